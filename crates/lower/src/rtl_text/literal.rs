//! Types and numbers.

use num_bigint::BigInt;
use rtl::{Align, Class, Platform, Type};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, Round};
use syntax::TextRange;
use syntax::rtl::{Node, SyntaxKind as K, SyntaxNode, SyntaxToken};

use super::{bytes, fault};
use crate::bits::unsigned;
use crate::{Result, error, limits};

/// `None` if the word does not look like a type.
pub(super) fn opt_type(word: &str, platform: Platform) -> Option<std::result::Result<Type, String>> {
    if word == "word" {
        return Some(Ok(platform.word()));
    }
    opt_sized_type(word)
}

pub(super) fn opt_sized_type(word: &str) -> Option<std::result::Result<Type, String>> {
    let classes =
        [("icc", Class::IntFlags), ("fcc", Class::FloatFlags), ("i", Class::Int), ("f", Class::Float)];
    let (class, sizes) =
        classes.iter().find_map(|&(prefix, class)| Some((class, word.strip_prefix(prefix)?)))?;
    let number = |digits: &str| {
        let is_number = !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        is_number.then(|| digits.parse().unwrap_or(u32::MAX))
    };
    let (bits, lanes) = match sizes.split_once('x') {
        Some((bits, lanes)) => (number(bits)?, Some(number(lanes)?)),
        None => (number(sizes)?, None),
    };
    Some(sized(class, bits, lanes))
}

fn sized(class: Class, bits: u32, lanes: Option<u32>) -> std::result::Result<Type, String> {
    let is_float = matches!(class, Class::Float | Class::FloatFlags);
    match lanes {
        _ if is_float && !matches!(bits, 16 | 32 | 64 | 128) => {
            Err("a float has 16, 32, 64 or 128 bits".into())
        }
        _ if !(1..=limits::INTEGER_BITS).contains(&bits) => {
            Err(format!("an integer has from 1 to {} bits", limits::INTEGER_BITS))
        }
        None => Ok(Type::scalar(class, bits)),
        Some(_) if !matches!(class, Class::Int | Class::Float) => {
            Err("condition codes form no vector".into())
        }
        Some(lanes @ 1..=limits::VECTOR_LANES) if lanes * bits <= limits::VECTOR_BITS => {
            Ok(Type::scalar(class, bits).vector(lanes))
        }
        Some(_) => Err(format!(
            "a vector has from 1 to {} lanes, and at most {} bits",
            limits::VECTOR_LANES,
            limits::VECTOR_BITS
        )),
    }
}

pub(super) fn ty(word: &str, range: TextRange, platform: Platform) -> Result<Type> {
    let unknown = || match word.strip_prefix('u').filter(|bits| bits.parse::<u32>().is_ok()) {
        Some(bits) => {
            format!("there is no type `{word}`; operators have signs and types do not, so use `i{bits}`")
        }
        None => format!("there is no type `{word}`; types look like `i32`, `f64`, `word` or `i16x4`"),
    };
    opt_type(word, platform).unwrap_or_else(|| Err(unknown())).map_err(|message| error(range, message))
}

/// Of a node that has a `Type`.
pub(super) fn declared_type(node: &SyntaxNode, platform: Platform) -> Result<Type> {
    let node = node.part(K::Type);
    ty(node.token().text(), node.text_range(), platform)
}

/// The type after the dot, as in `mem.i64`.
pub(super) fn dotted_type(token: &SyntaxToken, platform: Platform) -> Result<Type> {
    ty(token.text().split_once('.').map_or("", |(_, ty)| ty), token.text_range(), platform)
}

/// A number's digits and its type, as in `5_i32`.
pub(super) fn split_suffix(number: &str) -> (&str, Option<&str>) {
    let is_hexadecimal = number.starts_with("0x");
    match number.rsplit_once('_') {
        Some((digits, suffix))
            if suffix.starts_with(['i', 'w', 'u']) || suffix.starts_with('f') && !is_hexadecimal =>
        {
            (digits, Some(suffix))
        }
        _ => (number, None),
    }
}

pub(super) fn is_float(digits: &str) -> bool {
    !digits.starts_with("0x") && digits.contains(['.', 'e', 'E'])
}

fn integer(digits: &str) -> Option<BigInt> {
    let prefixed = |prefix, radix| Some((digits.strip_prefix(prefix)?, radix));
    let (digits, radix) = prefixed("0x", 16).or(prefixed("0b", 2)).unwrap_or((digits, 10));
    BigInt::parse_bytes(digits.as_bytes(), radix)
}

/// A size, a position or a weight.
pub(super) fn count(token: &SyntaxToken, most: u64) -> Result<u64> {
    let is_short = token.kind() == K::Number && token.text().len() <= 80;
    let value = is_short.then(|| u64::try_from(integer(token.text())?).ok()).flatten();
    let wanted = || error(token.text_range(), format!("expected a whole number from 0 to {most}"));
    value.filter(|&value| value <= most).ok_or_else(wanted)
}

/// The same, from an expression.
pub(super) fn counted(node: &SyntaxNode, most: u64) -> Result<u64> {
    if node.kind() == K::Literal { count(&node.token(), most) } else { Err(fault(node, "expected a number")) }
}

pub(super) fn alignment(token: &SyntaxToken) -> Result<Align> {
    let bytes = count(token, limits::ALIGNMENT)?;
    if !bytes.is_power_of_two() {
        return Err(error(token.text_range(), "an alignment must be a power of two"));
    }
    Ok(Align::of(bytes))
}

/// A number, character or truth value, as its type and its bits. A number with no suffix is `wanted`, or
/// failing that a word or an `f64`.
pub(super) fn constant(
    node: &SyntaxNode,
    wanted: Option<Type>,
    platform: Platform,
) -> Result<(Type, BigInt)> {
    let last = node.last_token().filter(|_| node.kind() == K::Literal);
    let Some(token) = last else { return Err(fault(node, "expected a number")) };
    let wanted = wanted.filter(|ty| ty.is_int() || ty.is_float());
    let (ty, value) = match (token.kind(), token.text()) {
        (K::Keyword, truth @ ("true" | "false")) => (Type::BOOL, u8::from(truth == "true").into()),
        (K::Character, _) => match bytes(&token)?[..] {
            [byte] => (wanted.filter(|ty| ty.is_int()).unwrap_or(platform.word()), byte.into()),
            _ => return Err(fault(node, "a character must be one byte")),
        },
        (K::Number, text) if text.len() > 2 * limits::INTEGER_BITS as usize => {
            return Err(fault(node, "this number is longer than any type"));
        }
        (K::Number, text) => {
            let (digits, suffix) = split_suffix(text);
            let suffix = suffix.map(|suffix| ty(suffix, token.text_range(), platform)).transpose()?;
            let ty = suffix.or(wanted).unwrap_or(if is_float(digits) { Type::F64 } else { platform.word() });
            (ty, number(digits, node.token().text() == "-", ty).map_err(|message| fault(node, message))?)
        }
        _ => return Err(fault(node, "expected a number")),
    };
    let magnitude = if value < BigInt::ZERO { (!&value).bits() + 1 } else { value.bits() };
    if magnitude > ty.bits().into() {
        return Err(fault(node, format!("this number does not fit in `{}`", ty.element())));
    }
    Ok((ty, unsigned(&value, ty.bits())))
}

fn number(digits: &str, is_negative: bool, ty: Type) -> std::result::Result<BigInt, String> {
    fn bits<F: Float>(text: &str) -> Option<Option<u128>> {
        let value = F::from_str_r(text, Round::NearestTiesToEven).ok()?.value;
        Some(value.is_finite().then(|| value.to_bits()))
    }
    let malformed =
        || "this is not a number; numbers look like `12`, `0xff`, `0b101`, `1.5e3` or `7_i32`".to_owned();
    if !ty.is_float() && is_float(digits) && digits.replace('_', "").parse::<f64>().is_ok() {
        return Err(format!("expected `{ty}`, found a float"));
    } else if !ty.is_float() {
        return integer(digits).map(|value| if is_negative { -value } else { value }).ok_or_else(malformed);
    } else if digits.starts_with("0x") {
        return Err(format!("a float's bits are written `bits.{ty}({digits}_i{})`", ty.bits()));
    }
    let text = format!("{}{}", if is_negative { "-" } else { "" }, digits.replace('_', ""));
    text.parse::<f64>().map_err(|_| malformed())?;
    let bits = match ty.bits() {
        16 => bits::<Half>(&text),
        32 => bits::<Single>(&text),
        64 => bits::<Double>(&text),
        _ => bits::<Quad>(&text),
    };
    Ok(bits.ok_or_else(malformed)?.ok_or_else(|| format!("this number is too large for `{ty}`"))?.into())
}
