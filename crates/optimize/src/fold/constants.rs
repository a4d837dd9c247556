//! Evaluates unary operators and float arithmetic on constants.

use base::zero_extend;
use rtl::{BinaryOp, Condition, Conversion, Function, Op, Outcomes, Type, UnaryOp, Value};

/// The result's type is a scalar of at most 64 bits. An integer comes back with any bits above its width.
#[inline]
pub(super) fn evaluate(function: &Function, op: Op, ty: Type, operands: &[Value]) -> Option<Op> {
    let (first, from) = (function[operands[0]].op, function[operands[0]].ty);
    let reals = || Some((real(function, operands[0])?, real(function, operands[1])?));
    match op {
        _ if !matches!(first, Op::Int(_) | Op::Float(_)) => None,
        Op::Unary(operator) => unary(operator, ty, first),
        Op::Binary(operator, _) => reals().and_then(|(left, right)| arithmetic(operator, ty, left, right)),
        Op::Convert(conversion) => convert(conversion, from, ty, first, real(function, operands[0])),
        Op::Compare(Condition::Float(condition)) => {
            reals().map(|(left, right)| Op::Int(condition.holds(left, right).into()))
        }
        _ => None,
    }
}

/// The value of a constant single or double.
pub(crate) fn real(function: &Function, value: Value) -> Option<f64> {
    match (function[value].op, function[value].ty) {
        (Op::Float(bits), Type::F32) => Some(f32::from_bits(bits as u32).into()),
        (Op::Float(bits), Type::F64) => Some(f64::from_bits(bits)),
        _ => None,
    }
}

fn unary(operator: UnaryOp, ty: Type, operand: Op) -> Option<Op> {
    use UnaryOp::*;
    let (spare, sign) = (64 - ty.bits(), 1 << (ty.bits() - 1));
    Some(match (operator, operand) {
        (Freeze, _) => operand,
        (FSqrt, Op::Float(bits)) if ty == Type::F64 => rounded(f64::from_bits(bits).sqrt(), ty)?,
        (FSqrt, Op::Float(bits)) if ty == Type::F32 => {
            rounded(f32::from_bits(bits as u32).sqrt().into(), ty)?
        }
        (FNeg, Op::Float(bits)) => Op::Float(bits ^ sign),
        (FAbs, Op::Float(bits)) => Op::Float(bits & !sign),
        (Neg, Op::Int(value)) => Op::Int(value.wrapping_neg()),
        (Not, Op::Int(value)) => Op::Int(!value),
        (CountOnes, Op::Int(value)) => Op::Int(zero_extend(value, ty.bits()).count_ones().into()),
        (LeadingZeros, Op::Int(value)) => {
            Op::Int((zero_extend(value, ty.bits()).leading_zeros() - spare).into())
        }
        (TrailingZeros, Op::Int(value)) => Op::Int(value.trailing_zeros().min(ty.bits()).into()),
        (SwapBytes, Op::Int(value)) => Op::Int(value.swap_bytes() >> spare),
        (ReverseBits, Op::Int(value)) => Op::Int(value.reverse_bits() >> spare),
        _ => return None,
    })
}

/// A double has enough bits that rounding its result again gives the single's.
fn arithmetic(operator: BinaryOp, ty: Type, left: f64, right: f64) -> Option<Op> {
    match operator {
        BinaryOp::FAdd => rounded(left + right, ty),
        BinaryOp::FSub => rounded(left - right, ty),
        BinaryOp::FMul => rounded(left * right, ty),
        BinaryOp::FDiv => rounded(left / right, ty),
        _ => None,
    }
}

/// The bits of a NaN are the machine's choice.
pub(crate) fn rounded(real: f64, ty: Type) -> Option<Op> {
    match ty {
        _ if real.is_nan() => None,
        Type::F32 => Some(Op::Float((real as f32).to_bits().into())),
        Type::F64 => Some(Op::Float(real.to_bits())),
        _ => None,
    }
}

fn convert(conversion: Conversion, from: Type, to: Type, operand: Op, real: Option<f64>) -> Option<Op> {
    use Conversion::*;
    let from_whole =
        |whole: i128| rounded(if to == Type::F32 { (whole as f32).into() } else { whole as f64 }, to);
    let to_whole = |least: i128| {
        let whole = real.filter(|real| !real.is_nan())? as i128;
        (least..least + (1 << to.bits())).contains(&whole).then_some(Op::Int(whole as i64))
    };
    match (conversion, operand) {
        (SignedToFloat, Op::Int(value)) => from_whole(value.into()),
        (UnsignedToFloat, Op::Int(value)) => from_whole(zero_extend(value, from.bits()).into()),
        (FloatExtend | FloatRound, _) => rounded(real?, to),
        (FloatToSigned, _) => to_whole(-1 << (to.bits() - 1)),
        (FloatToUnsigned, _) => to_whole(0),
        (Bits, Op::Int(value)) if to.is_float() => Some(Op::Float(zero_extend(value, from.bits()))),
        (Bits, Op::Float(bits)) if to.is_int() => Some(Op::Int(bits as i64)),
        _ => None,
    }
}

/// How two floats may compare, from what they are alone.
pub(crate) fn float_outcomes(function: &Function, left: Value, right: Value) -> Outcomes {
    let against = |other: Value, constant| {
        Some(match (real(function, constant)?, function[other].op) {
            (real, _) if real.is_nan() => Outcomes::UNORDERED,
            (f64::INFINITY, _) => !Outcomes::GREATER,
            (f64::NEG_INFINITY, _) | (..=0.0, Op::Unary(UnaryOp::FAbs)) => !Outcomes::LESS,
            _ => return None,
        })
    };
    let known = against(left, right).or_else(|| against(right, left).map(Outcomes::swapped));
    known.unwrap_or(if left == right { Outcomes::EQUAL | Outcomes::UNORDERED } else { Outcomes::all() })
}
