//! The grammar that `call`, `invoke` and `callbr` share.

use std::borrow::Cow;

use rtl::{CallFlags, CallHints, Passing, Tail};
use syntax::llvm::{SyntaxKind as K, key};

use super::instruction::Typed;
use super::{BlockNames, Parser};
use crate::attributes::{Flags, Setting};
use crate::ir::{Argument, Call, Callee, InlineAsm, Instruction, MetadataArgument, Operand, count_mismatch};
use crate::module::MetadataOperand;
use crate::symbol::{DeclaredParam, is_intrinsic};
use crate::types::{FieldTypes, Ty};
use crate::{AttributeGroup, Metadata, Result, error};

impl<'a, N: BlockNames<'a>> Parser<'a, N> {
    /// From after the keyword that starts it.
    pub(super) fn call<'c>(&mut self, keyword: K, call: &'c mut Call<'a>) -> Typed<'c, 'a> {
        if keyword != K::Call {
            self.cursor.expect(K::Call)?;
        }
        let tail = match keyword {
            K::MustTail => Tail::Required,
            K::Tail => Tail::Allowed,
            _ => Tail::Never,
        };
        self.call_site(tail, call)?;
        call.hints.flags.set(CallFlags::NO_TAIL, keyword == K::NoTail);
        Ok((call.result, Instruction::Call(call)))
    }

    /// Writes every field of `call`.
    pub(super) fn call_site(&mut self, tail: Tail, call: &mut Call<'a>) -> Result {
        (call.tail, call.no_signed_zeros) = (tail, self.promises().no_signed_zeros);
        (call.result, call.result_attributes) = self.result_type()?;
        let stated = (self.cursor.peek() == K::OpenParen).then(|| self.param_types()).transpose()?;
        let mark = self.cursor.mark();
        let declared;
        (call.callee, call.flags, declared) = self.callee()?;
        call.callee_range = self.cursor.range_since(mark);
        self.arguments(call, declared, stated.as_ref().is_some_and(|(_, is_variadic)| *is_variadic))?;
        call.fixed = None;
        if let Some((types, is_variadic)) = stated {
            self.check_arguments(call, &types, is_variadic)?;
            call.fixed = is_variadic.then_some(types.len());
        }
        self.call_attributes(call)?;
        if self.cursor.peek() == K::OpenBracket {
            if !matches!(&call.callee, Callee::Intrinsic(name) if name == "llvm.assume") {
                return Err(self.cursor.error("operand bundles are not supported, except on `llvm.assume`"));
            }
            self.cursor.skip()?;
        }
        Ok(())
    }

    fn call_attributes(&mut self, call: &mut Call<'a>) -> Result {
        (call.hints, call.trap_routine) = (CallHints::default(), None);
        let mut include = |group: &AttributeGroup| {
            call.flags |= group.flags;
            if group.flags.contains(Flags::NO_INLINE) {
                call.hints.flags |= CallFlags::NO_INLINE;
            } else if group.flags.contains(Flags::ALWAYS_INLINE) {
                call.hints.flags |= CallFlags::ALWAYS_INLINE;
            }
            call.hints.size_arguments = group.size_arguments.or(call.hints.size_arguments);
            if let Some(routine) = group.written(Setting::TrapRoutine) {
                call.trap_routine = (!routine.is_empty()).then(|| routine.into());
            }
        };
        loop {
            let mut written = AttributeGroup::default();
            match self.cursor.peek() {
                K::GroupName => self.group().into_iter().for_each(&mut include),
                K::End | K::Comma => return Ok(()),
                _ if written.read_one(&mut self.cursor)? => include(&written),
                _ => return Ok(()),
            }
        }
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
            K::GlobalName if is_intrinsic(self.cursor.text()) => {
                Callee::Intrinsic(match self.cursor.take() {
                    quoted if quoted.ends_with('"') => {
                        String::from_utf8_lossy(&key(quoted)).into_owned().into()
                    }
                    bare => Cow::Borrowed(&bare[1..]),
                })
            }
            K::GlobalName => {
                let (info, flags) = self.global(true)?;
                return Ok((Callee::Address(Operand::Global(self.types.word, info)), flags, &info.params));
            }
            _ => Callee::Address(self.scalar(self.pointer(), self.types.word)?),
        };
        Ok((callee, Flags::empty(), &[]))
    }

    /// From `asm` to the arguments.
    fn asm_value(&mut self) -> Result<InlineAsm> {
        self.cursor.advance();
        // Every statement is taken to have effects, and the stack is always aligned for a call.
        while matches!(self.cursor.text(), "sideeffect" | "alignstack") {
            self.cursor.advance();
        }
        if matches!(self.cursor.text(), "inteldialect" | "unwind") {
            return Err(self.cursor.error(format!("`asm {}` is not supported", self.cursor.text())));
        }
        let template_range = self.cursor.range();
        let template = self.text()?;
        self.cursor.expect(K::Comma)?;
        let constraints_range = self.cursor.range();
        Ok(InlineAsm { template, template_range, constraints: self.text()?, constraints_range })
    }

    fn arguments(&mut self, call: &mut Call<'a>, declared: &[DeclaredParam], is_variadic: bool) -> Result {
        call.arguments.clear();
        call.operands.clear();
        call.metadata.clear();
        let mut first_value = 0;
        self.cursor.expect(K::OpenParen)?;
        while self.cursor.list_continues(K::CloseParen, call.arguments.is_empty())? {
            if self.cursor.peek() == K::Ellipsis {
                return self.forwarded_arguments(call.tail, is_variadic);
            }
            let mark = self.cursor.mark();
            let ty = self.value_type_or(Some(Ty::Metadata))?;
            let mut attributes = self.param_attributes(ty)?;
            let declared = declared.get(call.arguments.len()).copied().unwrap_or_default();
            attributes.extension = attributes.extension.or(declared.extension);
            if declared.packed && attributes.passing == Passing::Plain {
                attributes.passing = Passing::Packed;
            }
            if ty == Ty::Metadata {
                call.metadata.push(self.metadata_argument());
                self.cursor.skip_list_element()?;
            } else {
                call.operands.push(self.value(ty)?);
            }
            call.arguments.push(Argument {
                ty,
                attributes,
                range: self.cursor.range_since(mark),
                first_value,
            });
            first_value += self.types.member_count(ty);
        }
        Ok(())
    }

    /// The metadata that is next, which is left unread.
    pub(super) fn metadata_argument(&self) -> MetadataArgument {
        let is_tuple = self.cursor.peek_ahead(1) == K::OpenBrace;
        match is_tuple.then(|| Metadata::read_tuple(&mut { self.cursor })) {
            Some(Ok(tuple)) => MetadataArgument::Tuple(tuple),
            _ => MetadataArgument::Operand(MetadataOperand::peek(self.cursor)),
        }
    }

    /// `...)`, which adds nothing: a required tail call always passes on the variadic arguments.
    fn forwarded_arguments(&mut self, tail: Tail, is_variadic: bool) -> Result {
        if tail != Tail::Required || !is_variadic || !self.in_variadic_function {
            return Err(self
                .cursor
                .error("only a `musttail` call from one variadic function to another passes on `...`"));
        }
        self.cursor.expect_all(&[K::Ellipsis, K::CloseParen])
    }

    fn check_arguments(&self, call: &Call, types: &[Ty], is_variadic: bool) -> Result {
        let (given, wanted) = (call.arguments.len(), types.len());
        if given < wanted || given > wanted && !is_variadic {
            return Err(error(
                call.callee_range,
                format!("the call's type has {}", count_mismatch(wanted, given)),
            ));
        }
        match call.arguments.iter().zip(types).find(|(argument, ty)| argument.ty != **ty) {
            Some((argument, &ty)) => Err(argument.is_not(&format!("`{}`", self.types.show(ty)), self.types)),
            None => Ok(()),
        }
    }
}
