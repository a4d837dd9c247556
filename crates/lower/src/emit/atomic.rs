//! Atomic instructions. RTL has them for integers, so other types travel as their bits.

use rtl::{Access, BinaryOp, Conversion, IntCondition, Ordering, Primitive, Type, Value};

use super::Emitter;
use crate::builder::Builder;
use crate::expand::{Extreme, NanRule};
use crate::ir::{ComputedUpdate, Operand, Update};
use crate::types::Ty;

impl Emitter<'_> {
    /// `pair` is the type of the result.
    pub(super) fn compare_exchange(&mut self, pair: Ty, operands: &[Operand; 3], access: Access) {
        let [address, expected, new] = self.scalars(operands);
        let shape = self.rtl.ty(expected);
        let bits = Type::int(shape.total_bits());
        let [expected, new] = [expected, new].map(|value| self.rtl.convert(Conversion::Bits, value, bits));
        let old = self.rtl.primitive_value(Primitive::CompareSwap(access), bits, &[address, expected, new]);
        let members = [
            self.rtl.convert(Conversion::Bits, old, shape),
            self.rtl.compare(IntCondition::Eq, old, expected),
        ];
        self.assign(pair, members);
    }

    pub(super) fn read_modify_write(
        &mut self,
        update: Update,
        [address, operand]: [Value; 2],
        access: Access,
    ) -> Value {
        let (shape, rtl) = (self.rtl.ty(operand), &mut self.rtl);
        let bits = Type::int(shape.total_bits());
        let old = match update {
            Update::Primitive(op) => {
                let operand = rtl.convert(Conversion::Bits, operand, bits);
                rtl.primitive_value(Primitive::Atomic(op, access), bits, &[address, operand])
            }
            Update::Computed(computation) => swap_until_unchanged(rtl, address, bits, access, |rtl, old| {
                let old = rtl.convert(Conversion::Bits, old, shape);
                let new = compute(rtl, computation, old, operand);
                rtl.convert(Conversion::Bits, new, bits)
            }),
        };
        rtl.convert(Conversion::Bits, old, shape)
    }
}

fn compute(rtl: &mut Builder, update: ComputedUpdate, old: Value, operand: Value) -> Value {
    match update {
        ComputedUpdate::Float(op) => rtl.binary(op, old, operand),
        ComputedUpdate::FloatExtreme { is_greatest, propagates_nan } => {
            let extreme = if is_greatest { Extreme::Greatest } else { Extreme::Least };
            let rule = if propagates_nan { NanRule::Propagate } else { NanRule::Ignore };
            rtl.float_extreme(extreme, rule, old, operand)
        }
        ComputedUpdate::SubtractSaturating => {
            rtl.saturating(BinaryOp::Sub, rtl::Extension::Zero, old, operand)
        }
        ComputedUpdate::SubtractIfFits => {
            let (fits, less) =
                (rtl.compare(IntCondition::GeU, old, operand), rtl.binary(BinaryOp::Sub, old, operand));
            rtl.select(fits, less, old)
        }
        ComputedUpdate::IncrementWrapping => {
            let (wraps, zero) = (rtl.compare(IntCondition::GeU, old, operand), rtl.constant(rtl.ty(old), 0));
            let next = rtl.with_constant(BinaryOp::Add, old, 1);
            rtl.select(wraps, zero, next)
        }
        // One less than zero is never below the limit.
        ComputedUpdate::DecrementWrapping => {
            let previous = rtl.with_constant(BinaryOp::Add, old, -1);
            rtl.choose(IntCondition::LtU, previous, operand)
        }
    }
}

/// Gives the value that was replaced.
fn swap_until_unchanged(
    rtl: &mut Builder,
    address: Value,
    ty: Type,
    access: Access,
    compute: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let first = rtl.load(ty, address, Access { atomic: Some(Ordering::Relaxed), ..access });
    let (attempt, old) = rtl.enter_loop(first);
    let new = compute(rtl, old);
    let seen = rtl.primitive_value(Primitive::CompareSwap(access), ty, &[address, old, new]);
    let (has_changed, again) = (rtl.compare(IntCondition::Ne, seen, old), rtl.edge(attempt, &[seen]));
    rtl.leave_if(has_changed, again);
    seen
}
