//! Calls of ordinary functions, and what every kind of call does with its arguments.

use std::ops::Deref;

use base::Block;
use rtl::{Annotation, CallFlags, CallHints, CallId, Effects, Op, Passing, Signature, Tail, Value};

use super::Emitter;
use super::coercion::CoercedResult;
use crate::attributes::Flags;
use crate::builder::Members;
use crate::ir::{Argument, Call, Callee};
use crate::types::Ty;
use crate::{Diagnostic, Result, error};

/// A call, with what its operands came to.
pub(super) struct Site<'c, 'a> {
    pub(super) call: &'c mut Call<'a>,
    /// Of an ordinary function.
    address: Option<Value>,
    /// The members of all the arguments.
    pub(super) values: Members,
    pub(super) coerced: Option<CoercedResult>,
}

impl<'a> Deref for Site<'_, 'a> {
    type Target = Call<'a>;

    fn deref(&self) -> &Call<'a> {
        self.call
    }
}

impl<'c, 'a> Site<'c, 'a> {
    pub(super) fn new(call: &'c mut Call<'a>) -> Site<'c, 'a> {
        Site { call, address: None, values: Members::new(), coerced: None }
    }

    /// Takes the positions, in rising order, of arguments that have one member each.
    pub(super) fn remove_arguments(&mut self, positions: &[usize]) {
        if positions.is_empty() {
            return;
        }
        let (arguments, values) =
            (std::mem::take(&mut self.call.arguments), std::mem::take(&mut self.values));
        for (position, &argument) in arguments.iter().enumerate() {
            if positions.binary_search(&position).is_err() {
                let end = arguments.get(position + 1).map_or(values.len(), |next| next.first_value);
                self.call.arguments.push(Argument { first_value: self.values.len(), ..argument });
                self.values.extend_from_slice(&values[argument.first_value..end]);
            }
        }
        self.call.fixed =
            self.fixed.map(|fixed| fixed - positions.partition_point(|&position| position < fixed));
    }
}

impl Emitter<'_> {
    pub(super) fn call(&mut self, call: &mut Call) -> Result {
        if call.tail == Tail::Allowed && self.flags.contains(Flags::NO_TAIL_CALLS) {
            call.tail = Tail::Never;
        }
        let mut site = Site::new(call);
        self.evaluate(&mut site);
        match &site.callee {
            Callee::Address(_) => {
                if site.tail == Tail::Required {
                    self.leave_frame_early();
                }
                let (call, operands) = self.add_call(&site)?;
                let call = self.rtl.effect(Op::Call(call), &operands);
                self.assign_results(call, &site);
                Ok(())
            }
            Callee::Intrinsic(name) => self.intrinsic(name, &site),
            Callee::Asm(asm) => self.inline_asm(asm, &site),
        }
    }

    /// Gives a new site its values, as they will travel.
    pub(super) fn evaluate(&mut self, site: &mut Site) {
        if let Callee::Address(address) = &site.call.callee {
            site.address = Some(self.scalar(address));
        }
        site.call.operands.iter().for_each(|operand| self.append_members(operand, &mut site.values));
        if site.address.is_some() {
            self.coerce_call(site);
            self.drop_false_padding(site);
        }
    }

    pub(super) fn assign_results(&mut self, call: Value, site: &Site) {
        if let Some(coerced) = site.coerced {
            let value = self.rtl.results(call, [coerced.scalar])[0];
            self.deliver(coerced, value, site.result, site.tail == Tail::Required);
        } else if let Some(shape) = site.result.cell_type() {
            let result = self.rtl.emit(Op::Result(0), shape, &[call]);
            self.assign(site.result, [result]);
        } else if site.result != Ty::Void {
            let results =
                self.rtl.results(call, self.types.members(site.result).iter().map(|member| member.cell_type));
            self.assign(site.result, results);
        }
    }

    /// Gives the call with its operands.
    pub(super) fn add_call(&mut self, site: &Site) -> Result<(CallId, Members)> {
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
        let mut call = rtl::Call { tail: site.tail, returns_twice, ..rtl::Call::new(signature) };
        if self.wants_hints {
            (call.effects, call.hints) = (effects(site), hints(site));
        }
        let mut operands = Members::from_slice(site.address.as_slice());
        operands.extend_from_slice(&site.values);
        Ok((self.rtl.calls.push(call), operands))
    }

    pub(super) fn wrong_argument(&self, argument: &Argument, wanted: &str) -> Box<Diagnostic> {
        argument.is_not(wanted, self.types)
    }
}

/// The attributes describe the callee. A `byval` argument is read by the call itself, whatever they say.
fn effects(call: &Call) -> Effects {
    let copies =
        call.arguments.iter().any(|argument| matches!(argument.attributes.passing, Passing::Copied { .. }));
    call.flags.effects() | if copies { Effects::READS_ARGUMENTS } else { Effects::empty() }
}

fn hints(site: &Site) -> CallHints {
    let mut hints = site.hints;
    let is_plain = site.flags.contains(Flags::NO_BUILTIN) && !site.flags.contains(Flags::BUILTIN);
    let follows_mode =
        site.flags.contains(Flags::STRICT_FLOATS) && matches!(site.result, Ty::Number(ty) if ty.is_float());
    hints.flags.set(CallFlags::NO_BUILTIN, is_plain || follows_mode);
    hints.flags.set(CallFlags::FRESH_RESULT, site.result_attributes.no_alias);
    hints.flags.set(CallFlags::NON_NULL_RESULT, site.result_attributes.non_null);
    // The positions count arguments, which must then be the values too.
    hints.size_arguments = hints.size_arguments.filter(|_| site.arguments.len() == site.values.len());
    hints
}
