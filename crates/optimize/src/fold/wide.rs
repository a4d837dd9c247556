//! Folding for the integers of 65 to 128 bits.

use base::zero_extend;
use rtl::{BinaryOp, Condition, Conversion, Draft, Function, NoWrap, Op, Type, Value};

pub(super) fn is_wide(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector() && (65..=128).contains(&ty.bits())
}

/// An integer of at most 128 bits, from the low bits.
pub(crate) fn constant(draft: &mut Draft, ty: Type, bits: u128) -> Value {
    if ty.bits() <= 64 {
        return draft.int(ty, bits as i64);
    }
    let bits = bits & u128::MAX >> (128 - ty.bits());
    let limbs = draft.limbs.list([bits as u64, (bits >> 64) as u64]);
    draft.constant(Op::Wide(limbs), ty)
}

fn unsigned(function: &Function, value: Value) -> Option<u128> {
    match (function[value].op, function[value].ty) {
        (Op::Int(constant), ty) => Some(zero_extend(constant, ty.bits()).into()),
        (Op::Wide(limbs), ty) if is_wide(ty) => {
            Some(function.limbs[limbs].iter().rev().fold(0, |high, &limb| high << 64 | u128::from(limb)))
        }
        _ => None,
    }
}

fn signed(function: &Function, value: Value) -> Option<i128> {
    let (bits, spare) = (unsigned(function, value)?, 128 - function[value].ty.bits());
    Some((bits << spare) as i128 >> spare)
}

/// Does what [`Draft::simplify`] does, where the result or the first operand is wide.
pub(super) fn operation(draft: &mut Draft, op: &mut Op, ty: Type, operands: &mut [Value]) -> Option<Value> {
    use Conversion::*;
    let bits = match (*op, operands) {
        _ if !ty.is_int() || ty.is_vector() || ty.bits() > 128 => return None,
        (Op::Convert(SignExtend), &mut [value]) => signed(draft, value)? as u128,
        (Op::Convert(ZeroExtend | ExtendNonNegative | Truncate), &mut [value]) => unsigned(draft, value)?,
        (Op::Compare(Condition::Int(test)), &mut [left, right]) => {
            let order = match test.is_signed() {
                true => signed(draft, left)?.cmp(&signed(draft, right)?),
                false => unsigned(draft, left)?.cmp(&unsigned(draft, right)?),
            };
            test.accepts(order).into()
        }
        (Op::Binary(operator, _), [left, right]) => return binary(draft, op, operator, left, right),
        _ => return None,
    };
    Some(constant(draft, ty, bits))
}

fn binary(
    draft: &mut Draft,
    op: &mut Op,
    operator: BinaryOp,
    left: &mut Value,
    right: &mut Value,
) -> Option<Value> {
    use BinaryOp::*;
    if operator.is_commutative() && unsigned(draft, *right).is_none() && unsigned(draft, *left).is_some() {
        std::mem::swap(left, right);
    }
    let (ty, second) = (draft[*left].ty, unsigned(draft, *right)?);
    let count = u32::try_from(second).ok().filter(|&count| count < ty.bits());
    let Some(first) = unsigned(draft, *left) else {
        let (operator, operand) = match (operator, second) {
            (Add | Sub | Or | Xor | Shl | ShrU | ShrS, 0) | (Mul | DivS | DivU, 1) => return Some(*left),
            (And | Mul, 0) => return Some(*right),
            (Mul, _) if second.is_power_of_two() => (Shl, second.ilog2().into()),
            (DivU, _) if second.is_power_of_two() => (ShrU, second.ilog2().into()),
            (RemU, _) if second.is_power_of_two() => (And, second - 1),
            _ => return None,
        };
        (*op, *right) = (Op::Binary(operator, NoWrap::NONE), constant(draft, ty, operand));
        return None;
    };
    let bits = match operator {
        Add => first.wrapping_add(second),
        Sub => first.wrapping_sub(second),
        Mul => first.wrapping_mul(second),
        DivU => first.checked_div(second)?,
        RemU => first.checked_rem(second)?,
        DivS => signed(draft, *left)?.checked_div(signed(draft, *right)?)? as u128,
        RemS => signed(draft, *left)?.checked_rem(signed(draft, *right)?)? as u128,
        And => first & second,
        Or => first | second,
        Xor => first ^ second,
        Shl => first << count?,
        ShrU => first >> count?,
        ShrS => (signed(draft, *left)? >> count?) as u128,
        _ => return None,
    };
    Some(constant(draft, ty, bits))
}
