//! The values of numeric literals.

use num_bigint::BigInt;
use rtl::Type;
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::bits::signed;
use crate::limits;

/// Decimal, or hexadecimal after `u0x` or `s0x`.
pub(super) fn integer(literal: &str) -> Result<BigInt, String> {
    let parse = |digits: &str, radix| BigInt::parse_bytes(digits.as_bytes(), radix);
    let value = match literal.split_at_checked(3) {
        _ if literal.len() > limits::INTEGER_BITS as usize => None,
        Some(("u0x", digits)) => parse(digits, 16),
        // Its highest set bit is its sign.
        Some(("s0x", digits)) => parse(digits, 16).map(|value| signed(&value, value.bits().max(1) as u32)),
        _ => parse(literal, 10),
    };
    value.ok_or_else(|| "this number is longer than any integer".to_owned())
}

/// The bits of a float. Plain hexadecimal is the bits of a double, whatever the type.
pub(crate) fn float(literal: &str, ty: Type) -> Result<u128, String> {
    let hex = |digits: &str, bits: u32| {
        let value = u128::from_str_radix(digits, 16).ok().filter(|value| value.unbounded_shr(bits) == 0);
        value.ok_or_else(|| format!("this constant has more than {bits} bits"))
    };
    match (literal.strip_prefix("0x").map(|rest| (rest.split_at(1), rest)), ty) {
        (Some((("H", digits), _)), Type::F16) => hex(digits, 16),
        // The low half is written first.
        (Some((("L", digits), _)), Type::F128) if digits.len() == 32 => Ok(hex(digits, 128)?.rotate_left(64)),
        (Some((("L", _), _)), Type::F128) => Err("an `fp128` constant needs all 32 digits".to_owned()),
        (Some((("H" | "K" | "L" | "M" | "R", _), _)), _) => {
            Err("this constant is in another type's format".to_owned())
        }
        (Some((_, digits)), _) => from_double(hex(digits, 64)? as u64, ty),
        (None, Type::F128) => literal.parse().map(Quad::to_bits).map_err(|fault| fault.0.to_owned()),
        (None, _) => from_double(literal.parse::<f64>().map_err(|fault| fault.to_string())?.to_bits(), ty),
    }
}

fn from_double(bits: u64, ty: Type) -> Result<u128, String> {
    let double = Double::from_bits(bits.into());
    match ty {
        Type::F16 => exactly::<Half>(double),
        Type::F32 => exactly::<Single>(double),
        Type::F128 => exactly::<Quad>(double),
        _ => Ok(bits.into()),
    }
}

fn exactly<Target: Float + FloatConvert<Double>>(double: Double) -> Result<u128, String>
where
    Double: FloatConvert<Target>,
{
    let mut is_inexact = false;
    let converted: Target = double.convert(&mut is_inexact).value;
    if is_inexact {
        let nearest: Double = converted.convert(&mut false).value;
        return Err(format!(
            "this type cannot hold the number exactly; its nearest is 0x{:016X}",
            nearest.to_bits()
        ));
    }
    // Converting makes a signalling NaN quiet, but a constant must stay as it is written.
    Ok(converted.to_bits() & !(u128::from(double.is_signaling()) << (Target::PRECISION - 2)))
}
