//! Sees an address, or any other small integer, as a base plus a constant.

use base::sign_extend;
use rtl::{BinaryOp, Function, Op, Slot, Symbol, Value};

/// How many additions are looked through, which bounds the work for each use.
const DEEPEST: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Address {
    pub base: Base,
    /// Sign-extended from the value's width.
    pub offset: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Base {
    Zero,
    Slot(Slot),
    Symbol(Symbol),
    /// Of any type.
    Other(Value),
}

impl Address {
    #[inline]
    pub fn of(function: &Function, mut value: Value) -> Address {
        let mut offset = 0i64;
        value = resolved(function, value);
        for _ in 0..DEEPEST {
            let Some((base, addend)) = constant_sum(function, value) else { break };
            (value, offset) = (resolved(function, base), offset.wrapping_add(addend));
        }
        let (base, addend) = match function[value].op {
            Op::Int(constant) => (Base::Zero, constant),
            Op::Slot(slot) => (Base::Slot(slot), 0),
            Op::Symbol(symbol, addend) => (Base::Symbol(symbol), addend.into()),
            _ => (Base::Other(value), 0),
        };
        let offset = offset.wrapping_add(addend);
        Address { base, offset: if offset == 0 { 0 } else { sign_extend(offset, function[value].ty.bits()) } }
    }
}

/// The operands of an addition of a constant.
#[inline]
pub(crate) fn constant_sum(function: &Function, value: Value) -> Option<(Value, i64)> {
    let (BinaryOp::Add, _) = function[value].op.as_binary()? else { return None };
    Some((function.operand(value, 0), function.as_int(function.operand(value, 1))?))
}

#[inline]
pub(crate) fn resolved(function: &Function, mut value: Value) -> Value {
    while function[value].op == Op::Copy {
        value = function.operand(value, 0);
    }
    value
}
