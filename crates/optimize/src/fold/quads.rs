//! Folding for floats of 128 bits, on which nearly every operation would be a call.

use base::zero_extend;
use rtl::{BinaryOp, Condition, Conversion, Draft, Function, Op, Outcomes, Type, UnaryOp, Value};
use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::{Elementary, is_small_int};

/// The value of a constant single, double or quad that is not a NaN.
pub(super) fn exactly(function: &Function, value: Value) -> Option<Quad> {
    let quad = match (function[value].op, function[value].ty) {
        (Op::Float(bits), Type::F32) => Single::from_bits(bits.into()).convert(&mut false).value,
        (Op::Float(bits), Type::F64) => Double::from_bits(bits.into()).convert(&mut false).value,
        (Op::Wide(limbs), Type::F128) => Quad::from_bits(
            function.limbs[limbs].iter().rev().fold(0, |high, &limb| high << 64 | u128::from(limb)),
        ),
        _ => return None,
    };
    (!quad.is_nan()).then_some(quad)
}

/// The nearest single, double or quad. The bits of a NaN are the machine's choice.
pub(super) fn nearest(draft: &mut Draft, quad: Quad, ty: Type) -> Option<Value> {
    let op = match ty {
        _ if quad.is_nan() => return None,
        Type::F32 => Op::Float(FloatConvert::<Single>::convert(quad, &mut false).value.to_bits() as u64),
        Type::F64 => Op::Float(FloatConvert::<Double>::convert(quad, &mut false).value.to_bits() as u64),
        Type::F128 => Op::Wide(draft.limbs.list([quad.to_bits() as u64, (quad.to_bits() >> 64) as u64])),
        _ => return None,
    };
    Some(draft.constant(op, ty))
}

/// The result or the first operand is a quad.
pub(super) fn evaluate(draft: &mut Draft, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
    use Conversion::*;
    let operand = |position: usize| exactly(draft, operands[position]);
    let result = match op {
        Op::Unary(UnaryOp::FNeg) => -operand(0)?,
        Op::Unary(UnaryOp::FAbs) => operand(0)?.abs(),
        Op::Unary(UnaryOp::FSqrt) => return Elementary::Sqrt.evaluate(draft, ty, operands),
        Op::Binary(BinaryOp::FAdd, _) => (operand(0)? + operand(1)?).value,
        Op::Binary(BinaryOp::FSub, _) => (operand(0)? - operand(1)?).value,
        Op::Binary(BinaryOp::FMul, _) => (operand(0)? * operand(1)?).value,
        Op::Binary(BinaryOp::FDiv, _) => (operand(0)? / operand(1)?).value,
        Op::Convert(FloatExtend | FloatRound) => operand(0)?,
        Op::Convert(SignedToFloat) => Quad::from_i128(draft.as_int(operands[0])?.into()).value,
        Op::Convert(UnsignedToFloat) => {
            Quad::from_u128(zero_extend(draft.as_int(operands[0])?, draft[operands[0]].ty.bits()).into())
                .value
        }
        Op::Convert(conversion @ (FloatToSigned | FloatToUnsigned)) if is_small_int(ty) => {
            let (quad, bits) = (operand(0)?, ty.bits() as usize);
            let whole = match conversion {
                FloatToSigned => quad.to_i128(bits).map(|it| it as i64),
                _ => quad.to_u128(bits).map(|it| it as i64),
            };
            return (!whole.status.contains(Status::INVALID_OP)).then(|| draft.int(ty, whole.value));
        }
        Op::Compare(Condition::Float(condition)) if ty == Type::BOOL => {
            let outcomes = [Outcomes::LESS, Outcomes::EQUAL, Outcomes::GREATER];
            let outcome = outcomes[(operand(0)?.partial_cmp(&operand(1)?)? as isize + 1) as usize];
            return Some(draft.int(ty, condition.outcomes().contains(outcome).into()));
        }
        _ => return None,
    };
    nearest(draft, result, ty)
}

/// The constant of a narrower type that equals this one.
pub(crate) fn narrowed(draft: &mut Draft, value: Value, ty: Type) -> Option<Value> {
    let quad = exactly(draft, value)?;
    nearest(draft, quad, ty).filter(|&narrow| exactly(draft, narrow) == Some(quad))
}
