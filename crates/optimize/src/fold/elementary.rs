//! Evaluates the elementary functions on constants.
//!
//! They are worked out to far more bits than a quad has, and not by the host's C library, so that the object is the
//! same on every host. A call that would set `errno` stays a call.

use astro_float_num::{BigFloat, Consts, RoundingMode, Sign, WORD_BIT_SIZE};
use rtl::{Draft, Type, Value};
use rustc_apfloat::Float;
use rustc_apfloat::ieee::{Double, Quad, Single};

use super::quads;

const PRECISION: usize = 320;

/// The bound on an argument's binary exponent, which bounds the work and the bits that cancel.
const WIDEST_ARGUMENT: i32 = 80;

/// The same for a power, past which any result is out of range.
const WIDEST_POWER: i32 = 14;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Elementary {
    Sqrt,
    Exp,
    Log,
    Log2,
    Log10,
    Pow,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
}

impl Elementary {
    pub fn evaluate(self, draft: &mut Draft, ty: Type, arguments: &[Value]) -> Option<Value> {
        use Elementary::*;
        let first = quads::exactly(draft, *arguments.first()?)?;
        let last = quads::exactly(draft, *arguments.last()?)?;
        if matches!(self, Exp | Pow) && last.ilogb() > WIDEST_POWER || self == Pow && first <= Quad::ZERO {
            return None;
        }
        let (first, last, constants) = (widen(first)?, widen(last)?, &mut Consts::new().ok()?);
        // Rounding correctly would never end for an exact result, such as that of `log2(8)`.
        let unrounded = RoundingMode::None;
        let result = match self {
            Sqrt => first.sqrt(PRECISION, unrounded),
            Exp => first.exp(PRECISION, unrounded, constants),
            Log => first.ln(PRECISION, unrounded, constants),
            Log2 => first.log2(PRECISION, unrounded, constants),
            Log10 => first.log10(PRECISION, unrounded, constants),
            Pow => first.pow(&last, PRECISION, unrounded, constants),
            Sin => first.sin(PRECISION, unrounded, constants),
            Cos => first.cos(PRECISION, unrounded, constants),
            Tan => first.tan(PRECISION, unrounded, constants),
            Asin => first.asin(PRECISION, unrounded, constants),
            Acos => first.acos(PRECISION, unrounded, constants),
            Atan => first.atan(PRECISION, unrounded, constants),
        };
        let normal = match ty {
            Type::F32 => Single::MIN_EXP..Single::MAX_EXP,
            Type::F64 => Double::MIN_EXP..Double::MAX_EXP,
            _ => Quad::MIN_EXP..Quad::MAX_EXP,
        };
        let quad = if result.is_zero() {
            Quad::ZERO
        } else {
            narrow(&result).filter(|it| normal.contains(&it.ilogb()))?
        };
        quads::nearest(draft, quad, ty)
    }
}

fn widen(quad: Quad) -> Option<BigFloat> {
    if quad.is_pos_zero() {
        return Some(BigFloat::new(PRECISION));
    }
    let exponent = Some(quad.ilogb()).filter(|it| (-WIDEST_ARGUMENT..=WIDEST_ARGUMENT).contains(it))?;
    let mut big = BigFloat::from_u128(quad.abs().scalbn(127 - exponent).to_u128(128).value, PRECISION);
    big.set_exponent(exponent + 1);
    Some(if quad.is_negative() { big.neg() } else { big })
}

/// `None` unless it is finite.
fn narrow(big: &BigFloat) -> Option<Quad> {
    let (words, _, sign, exponent, _) = big.as_raw_parts()?;
    let top = words
        .iter()
        .rev()
        .take(128 / WORD_BIT_SIZE)
        .fold(0, |high, &word| high << WORD_BIT_SIZE | u128::from(word));
    let has_more = words.iter().rev().skip(128 / WORD_BIT_SIZE).any(|&word| word != 0);
    let magnitude = Quad::from_u128(top | u128::from(has_more)).value.scalbn(exponent.saturating_sub(128));
    Some(if sign == Sign::Neg { -magnitude } else { magnitude })
}
