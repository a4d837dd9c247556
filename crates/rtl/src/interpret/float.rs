//! The float operators, on one lane: IEEE 754, rounding to nearest and ties to even.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};

use super::Lane;
use super::value::field;
use crate::{BinaryOp, FloatCondition, UnaryOp};

/// Calls a generic function for the format of a width.
macro_rules! in_format {
    ($width:expr, $function:ident($($argument:expr),*)) => {
        match $width {
            16 => $function::<Half>($($argument),*),
            32 => $function::<Single>($($argument),*),
            64 => $function::<Double>($($argument),*),
            _ => $function::<Quad>($($argument),*),
        }
    };
}

/// A float of any format, exactly.
enum Real {
    Nan,
    Infinite {
        negative: bool,
    },
    /// The magnitude is `significand` times two to the `exponent`.
    Finite {
        negative: bool,
        significand: BigUint,
        exponent: i32,
    },
}

pub(super) fn unary(op: UnaryOp, width: u32, operand: &Lane) -> Lane {
    let Some(bits) = operand.bits() else { return operand.clone() };
    match (op, in_format!(width, real(operand))) {
        (UnaryOp::FNeg, _) => with_sign(operand, width, !bits.bit((width - 1).into())),
        (UnaryOp::FAbs, _) => with_sign(operand, width, false),
        (_, Real::Nan) => Lane::Nan,
        (_, Real::Finite { significand, .. }) if significand == BigUint::ZERO => match op {
            UnaryOp::FCos => from_integer(&1.into(), width),
            _ => operand.clone(),
        },
        (UnaryOp::FSqrt, Real::Infinite { negative: false }) => operand.clone(),
        (UnaryOp::FSqrt, Real::Finite { negative: false, significand, exponent }) => {
            in_format!(width, rounded(square_root(significand, exponent)))
        }
        (UnaryOp::FSqrt, _) | (_, Real::Infinite { .. }) => Lane::Nan,
        // Sine and cosine are the C library's, and no standard fixes their last bits.
        _ => Lane::Unspecified,
    }
}

/// To more bits than any format has, the last of which stands for all that would follow.
fn square_root(significand: BigUint, exponent: i32) -> Real {
    let raised = 256 + exponent.rem_euclid(2);
    let square = significand << raised;
    let root = square.sqrt();
    let is_inexact = &root * &root != square;
    let significand = root << 1 | BigUint::from(is_inexact);
    Real::Finite { negative: false, significand, exponent: (exponent - raised) / 2 - 1 }
}

pub(super) fn binary(op: BinaryOp, width: u32, left: &Lane, right: &Lane) -> Lane {
    match (op, left, right) {
        (BinaryOp::FCopySign, _, Lane::Bits(sign)) => with_sign(left, width, sign.bit((width - 1).into())),
        (BinaryOp::FCopySign, ..) | (_, Lane::Unspecified, _) | (_, _, Lane::Unspecified) => {
            Lane::Unspecified
        }
        _ => in_format!(width, arithmetic(op, left, right)),
    }
}

fn arithmetic<F: Float>(op: BinaryOp, left: &Lane, right: &Lane) -> Lane {
    let (left, right) = (read::<F>(left), read::<F>(right));
    let result = match op {
        BinaryOp::FAdd => left + right,
        BinaryOp::FSub => left - right,
        BinaryOp::FMul => left * right,
        BinaryOp::FDiv => left / right,
        _ => unreachable!("{op:?} is no float arithmetic"),
    };
    if result.value.is_nan() { Lane::Nan } else { Lane::of(result.value.to_bits()) }
}

/// Keeps every other bit, also of a NaN.
fn with_sign(lane: &Lane, width: u32, negative: bool) -> Lane {
    let mut lane = lane.clone();
    if let Lane::Bits(bits) = &mut lane {
        bits.set_bit((width - 1).into(), negative);
    }
    lane
}

/// The outcomes of a comparison, which condition codes hold by position.
const OUTCOMES: [Option<Ordering>; 4] =
    [Some(Ordering::Equal), Some(Ordering::Less), Some(Ordering::Greater), None];

pub(super) fn flags(width: u32, left: &Lane, right: &Lane) -> Lane {
    if *left == Lane::Unspecified || *right == Lane::Unspecified {
        return Lane::Unspecified;
    }
    let order = in_format!(width, order(left, right));
    OUTCOMES.iter().position(|&outcome| outcome == order).map(BigUint::from).into()
}

fn order<F: Float>(left: &Lane, right: &Lane) -> Option<Ordering> {
    read::<F>(left).partial_cmp(&read(right))
}

pub(super) fn holds(condition: FloatCondition, flags: &BigUint) -> bool {
    let [equal, less, greater, unordered] = [0u8, 1, 2, 3].map(|outcome| *flags == outcome.into());
    match condition {
        FloatCondition::Eq => equal,
        FloatCondition::Gt => greater,
        FloatCondition::Ge => greater || equal,
        FloatCondition::Lt => less,
        FloatCondition::Le => less || equal,
        FloatCondition::LessOrGreater => less || greater,
        FloatCondition::Ordered => !unordered,
        FloatCondition::Unordered => unordered,
        FloatCondition::UnorderedOrEq => unordered || equal,
        FloatCondition::UnorderedOrGt => unordered || greater,
        FloatCondition::UnorderedOrGe => !less,
        FloatCondition::UnorderedOrLt => unordered || less,
        FloatCondition::UnorderedOrLe => !greater,
        FloatCondition::Ne => !equal,
    }
}

pub(super) fn is_nan(width: u32, lane: &Lane) -> bool {
    matches!(in_format!(width, real(lane)), Real::Nan)
}

pub(super) fn resize(from: u32, operand: &Lane, to: u32) -> Lane {
    in_format!(to, rounded(in_format!(from, real(operand))))
}

pub(super) fn from_integer(number: &BigInt, width: u32) -> Lane {
    let (negative, significand) = (number.sign() == Sign::Minus, number.magnitude().clone());
    in_format!(width, rounded(Real::Finite { negative, significand, exponent: 0 }))
}

/// Rounds to zero. `None` for an infinity or a NaN.
pub(super) fn to_integer(width: u32, operand: &Lane) -> Option<BigInt> {
    let Real::Finite { negative, significand, exponent } = in_format!(width, real(operand)) else {
        return None;
    };
    let magnitude =
        BigInt::from(if exponent < 0 { significand >> -exponent } else { significand << exponent });
    Some(if negative { -magnitude } else { magnitude })
}

fn read<F: Float>(lane: &Lane) -> F {
    lane.bits().map_or(F::NAN, |bits| F::from_bits(bits.try_into().expect("a float has at most 128 bits")))
}

fn real<F: Float>(lane: &Lane) -> Real {
    let float = read::<F>(lane);
    let negative = float.is_negative();
    if !float.is_finite() {
        return if float.is_nan() { Real::Nan } else { Real::Infinite { negative } };
    }
    let fraction_bits = F::PRECISION as u32 - 1;
    let mut significand = field(&float.to_bits().into(), 0, fraction_bits);
    significand.set_bit(fraction_bits.into(), float.is_normal());
    let exponent = if float.is_normal() { float.ilogb() } else { F::MIN_EXP };
    Real::Finite { negative, significand, exponent: exponent - fraction_bits as i32 }
}

fn rounded<F: Float>(real: Real) -> Lane {
    let (negative, magnitude) = match real {
        Real::Nan => return Lane::Nan,
        Real::Infinite { negative } => (negative, F::INFINITY),
        // Hexadecimal text is the one form in which the library takes a significand of any length.
        Real::Finite { negative, significand, exponent } => {
            (negative, format!("{significand:#x}p{exponent}").parse().expect("a hexadecimal float"))
        }
    };
    Lane::of(if negative { -magnitude } else { magnitude }.to_bits())
}
