//! The grammar that `call`, `invoke` and `callbr` share, and calls of ordinary functions.

use std::borrow::Cow;

use base::Block;
use rtl::{Annotation, Call, CallId, Op, Passing, Signature, Tail, Value};
use smallvec::SmallVec;
use syntax::TextRange;
use syntax::llvm::{Cursor, SyntaxKind as K, key};

use super::asm::InlineAsm;
use super::coercion::CoercedResult;
use crate::attributes::{Flags, Setting};
use crate::builder::Members;
use crate::read::{ParamAttributes, Reader};
use crate::symbol::{DeclaredParam, is_intrinsic};
use crate::types::{FieldTypes, Ty};
use crate::{AttributeGroup, Result, error};

pub(super) enum Callee<'a> {
    Address(Value),
    /// With its whole name.
    Intrinsic(Cow<'a, [u8]>),
    Asm(Box<InlineAsm>),
}

/// All of a call but its callee.
#[derive(Clone)]
pub(super) struct Site<'a> {
    pub(super) callee_range: TextRange,
    pub(super) result: Ty,
    result_attributes: ParamAttributes,
    pub(super) coerced: Option<CoercedResult>,
    pub(super) arguments: SmallVec<[Argument; 6]>,
    /// The members of all the arguments.
    pub(super) values: Members,
    /// At each `metadata` argument.
    pub(super) metadata: Vec<Cursor<'a>>,
    /// For a variadic function, how many arguments come before the `...`.
    pub(super) fixed: Option<usize>,
    flags: Flags,
    no_inline: bool,
    pub(super) no_signed_zeros: bool,
    /// What to call in place of trapping.
    pub(super) trap_routine: Option<Box<str>>,
}

#[derive(Clone, Copy)]
pub(super) struct Argument {
    pub(super) ty: Ty,
    pub(super) attributes: ParamAttributes,
    pub(super) range: TextRange,
    pub(super) first_value: usize,
}

impl Site<'_> {
    /// Takes the positions, in rising order, of arguments that have one member each.
    pub(super) fn remove_arguments(&mut self, positions: &[usize]) {
        if positions.is_empty() {
            return;
        }
        let (arguments, values) = (std::mem::take(&mut self.arguments), std::mem::take(&mut self.values));
        for (position, &argument) in arguments.iter().enumerate() {
            if positions.binary_search(&position).is_err() {
                let end = arguments.get(position + 1).map_or(values.len(), |next| next.first_value);
                self.arguments.push(Argument { first_value: self.values.len(), ..argument });
                self.values.extend_from_slice(&values[argument.first_value..end]);
            }
        }
        self.fixed = self.fixed.map(|fixed| fixed - positions.partition_point(|&position| position < fixed));
    }
}

impl<'a> Reader<'a> {
    /// From after the keyword that starts it.
    pub(super) fn call(&mut self, keyword: K) -> Result {
        if keyword != K::Call {
            self.cursor.expect(K::Call)?;
        }
        let tail = match keyword {
            K::MustTail => Tail::Required,
            K::Tail if !self.body.flags.contains(Flags::NO_TAIL_CALLS) => Tail::Allowed,
            _ => Tail::Never,
        };
        let (callee, site) = self.call_site(tail)?;
        self.emit_call(callee, &site, tail)
    }

    pub(super) fn emit_call(&mut self, callee: Callee, site: &Site, tail: Tail) -> Result {
        match callee {
            Callee::Address(address) => {
                if tail == Tail::Required {
                    self.leave_frame_early();
                }
                let (call, operands) = self.add_call(address, site, tail)?;
                let call = self.rtl.effect(Op::Call(call), &operands);
                self.assign_results(call, site, tail);
                Ok(())
            }
            Callee::Intrinsic(name) => self.intrinsic(&String::from_utf8_lossy(&name), site),
            Callee::Asm(asm) => self.inline_asm(*asm, site),
        }
    }

    pub(super) fn assign_results(&mut self, call: Value, site: &Site, tail: Tail) {
        if let Some(coerced) = site.coerced {
            let value = self.rtl.results(call, [coerced.scalar])[0];
            return self.deliver(coerced, value, site.result, tail == Tail::Required);
        }
        let results =
            self.rtl.results(call, self.types.members(site.result).iter().map(|member| member.cell_type));
        self.assign(site.result, results);
    }

    /// Gives the call with its operands.
    pub(super) fn add_call(&mut self, callee: Value, site: &Site, tail: Tail) -> Result<(CallId, Members)> {
        let first_param = self.rtl.function.params.len();
        for argument in &site.arguments {
            if argument.ty == Ty::Metadata {
                return Err(error(argument.range, "only an intrinsic can take metadata"));
            }
            self.add_params(argument.ty, argument.attributes);
        }
        let params = self.rtl.function.params.since(first_param);
        let result = site.coerced.map_or(site.result, |coerced| Ty::Number(coerced.scalar));
        self.add_params(result, site.result_attributes);
        let results = self.rtl.function.params.since(first_param + params.len());
        let members_before =
            |fixed| site.arguments.get(fixed).map_or(params.len(), |it: &Argument| it.first_value);
        let signature =
            Signature { params, results, fixed: site.fixed.map(|fixed| members_before(fixed) as u32) };

        let block = self.rtl.block();
        if site.flags.contains(Flags::COLD) && block != Block::ENTRY {
            self.rtl.blocks[block].frequency = Some(Annotation::COLD);
        }
        let returns_twice = site.flags.contains(Flags::RETURNS_TWICE);
        let call = Call { tail, returns_twice, no_inline: site.no_inline, ..Call::new(signature) };
        let mut operands = Members::from_slice(&[callee]);
        operands.extend_from_slice(&site.values);
        Ok((self.rtl.calls.push(call), operands))
    }

    pub(super) fn call_site(&mut self, tail: Tail) -> Result<(Callee<'a>, Site<'a>)> {
        let no_signed_zeros = self.promises().no_signed_zeros;
        let (result, result_attributes) = self.result_type()?;
        let stated = (self.cursor.peek() == K::OpenParen).then(|| self.param_types()).transpose()?;
        let mark = self.cursor.mark();
        let (callee, flags, declared) = self.callee()?;
        let mut site = Site {
            callee_range: self.cursor.range_since(mark),
            result,
            result_attributes,
            coerced: None,
            arguments: SmallVec::new(),
            values: Members::new(),
            metadata: Vec::new(),
            fixed: None,
            flags,
            no_inline: false,
            no_signed_zeros,
            trap_routine: None,
        };
        self.cursor.expect(K::OpenParen)?;
        while self.cursor.list_continues(K::CloseParen, site.arguments.is_empty())? {
            if self.cursor.peek() == K::Ellipsis {
                self.forwarded_arguments(tail, stated.as_ref().is_some_and(|(_, is_variadic)| *is_variadic))?;
                break;
            }
            let declared = declared.get(site.arguments.len()).copied().unwrap_or_default();
            self.argument(&mut site, declared)?;
        }
        if let Some((types, is_variadic)) = stated {
            self.check_arguments(&site, &types, is_variadic)?;
            site.fixed = is_variadic.then_some(types.len());
        }
        let mut attributes = AttributeGroup::default();
        while self.attribute(&mut attributes)? {}
        site.flags |= attributes.flags;
        site.trap_routine = attributes.setting(Setting::TrapRoutine).map(Into::into);
        site.no_inline = attributes.flags.contains(Flags::NO_INLINE) && self.module.wants_hints();
        if self.cursor.peek() == K::OpenBracket {
            if !matches!(&callee, Callee::Intrinsic(name) if **name == *b"llvm.assume") {
                return Err(self.cursor.error("operand bundles are not supported, except on `llvm.assume`"));
            }
            self.cursor.skip()?;
        }
        if let Callee::Address(_) = callee {
            self.coerce_call(&mut site);
            self.drop_false_padding(&mut site);
        }
        Ok((callee, site))
    }

    /// The parameters of a function type, and whether it is variadic.
    fn param_types(&mut self) -> Result<(FieldTypes, bool)> {
        self.cursor.advance();
        let mut types = FieldTypes::new();
        while self.cursor.list_continues(K::CloseParen, types.is_empty())? {
            if self.cursor.eat_pair(K::Ellipsis, K::CloseParen) {
                return Ok((types, true));
            }
            types.push(self.ty()?);
        }
        Ok((types, false))
    }

    fn callee(&mut self) -> Result<(Callee<'a>, Flags, &'a [DeclaredParam])> {
        let callee = match self.cursor.peek() {
            K::Asm => Callee::Asm(Box::new(self.asm_value()?)),
            K::GlobalName if is_intrinsic(self.cursor.text()) => Callee::Intrinsic(key(self.cursor.take())),
            K::GlobalName => {
                let global = self.global()?;
                let address = self.rtl.symbol_address(global.symbol);
                return Ok((Callee::Address(address), global.flags, &global.info.params));
            }
            _ => Callee::Address(self.scalar(self.pointer(), self.rtl.word)?),
        };
        Ok((callee, Flags::empty(), &[]))
    }

    /// `...)`, which adds nothing: a required tail call always passes on the variadic arguments.
    fn forwarded_arguments(&mut self, tail: Tail, is_variadic: bool) -> Result {
        if tail != Tail::Required || !is_variadic || self.rtl.function.signature.fixed.is_none() {
            return Err(self
                .cursor
                .error("only a `musttail` call from one variadic function to another passes on `...`"));
        }
        self.cursor.expect_all(&[K::Ellipsis, K::CloseParen])
    }

    fn argument(&mut self, site: &mut Site<'a>, declared: DeclaredParam) -> Result {
        let (mark, first_value) = (self.cursor.mark(), site.values.len());
        let ty = self.value_type_or(Some(Ty::Metadata))?;
        let mut attributes = self.param_attributes(ty)?;
        attributes.extension = attributes.extension.or(declared.extension);
        if declared.packed && attributes.passing == Passing::Plain {
            attributes.passing = Passing::Packed;
        }
        if ty == Ty::Metadata {
            site.metadata.push(self.cursor);
            self.cursor.skip_list_element()?;
        } else {
            self.value(ty, &mut site.values)?;
        }
        site.arguments.push(Argument { ty, attributes, range: self.cursor.range_since(mark), first_value });
        Ok(())
    }

    fn check_arguments(&self, site: &Site, types: &[Ty], is_variadic: bool) -> Result {
        let (given, wanted) = (site.arguments.len(), types.len());
        if given < wanted || given > wanted && !is_variadic {
            return Err(error(
                site.callee_range,
                format!("the call's type has {}", count_mismatch(wanted, given)),
            ));
        }
        match site.arguments.iter().zip(types).find(|(argument, ty)| argument.ty != **ty) {
            Some((argument, &ty)) => {
                Err(self.wrong_argument(argument, &format!("`{}`", self.types.show(ty))))
            }
            None => Ok(()),
        }
    }

    pub(super) fn wrong_argument(&self, argument: &Argument, wanted: &str) -> Box<crate::Diagnostic> {
        error(argument.range, format!("expected {wanted}, found `{}`", self.types.show(argument.ty)))
    }
}

pub(super) fn count_mismatch(wanted: usize, given: usize) -> String {
    format!("{wanted} parameter{}, but the call passes {given}", if wanted == 1 { "" } else { "s" })
}
