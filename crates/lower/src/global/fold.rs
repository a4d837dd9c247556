//! Evaluates a constant expression as far as an object file can express it.

use num_bigint::BigInt;
use rtl::unit::{Name, Reference};
use rtl::{BinaryOp, Conversion, Op, Value};

use crate::builder::{Builder, signed, unsigned};

pub(super) const UNKNOWN_VALUE: &str =
    "data can hold only a number, an address plus a number, or the distance between two addresses";

/// `target - minus + addend`
#[derive(Default)]
pub(super) struct Folded {
    pub(super) target: Option<Reference>,
    pub(super) minus: Option<Reference>,
    /// Sign-extended from the expression's width. A vector's lanes are packed into one number.
    pub(super) addend: BigInt,
}

impl Folded {
    pub(super) fn new(rtl: &Builder, value: Value) -> Option<Folded> {
        let ty = rtl.ty(value);
        let number = |value| Folded::new(rtl, value)?.into_number();
        let operands = rtl.operands(value);
        let mut folded = match rtl.op(value) {
            Op::Undefined => Folded::default(),
            Op::Symbol(symbol, offset) => {
                return Some(Folded {
                    target: Some(rtl.references[symbol].clone()),
                    minus: None,
                    addend: offset.into(),
                });
            }
            Op::Vector => {
                let append =
                    |high: BigInt, &lane| Some((high << ty.bits()) | unsigned(&number(lane)?, ty.bits()));
                operands.iter().try_fold(BigInt::ZERO, append)?.into()
            }
            Op::Convert(Conversion::Bits) => Folded::new(rtl, operands[0])?,
            _ if ty.is_vector() => return None,
            Op::Convert(Conversion::Truncate) => Folded::new(rtl, operands[0])?,
            Op::Convert(Conversion::SignExtend) => number(operands[0])?.into(),
            Op::Convert(Conversion::ZeroExtend | Conversion::ExtendNonNegative) => {
                unsigned(&number(operands[0])?, rtl.ty(operands[0]).bits()).into()
            }
            op if let (Some((op, _)), &[left, right]) = (op.as_binary(), operands) => match op {
                BinaryOp::Add => Folded::new(rtl, left)?.plus(Folded::new(rtl, right)?)?,
                BinaryOp::Sub => Folded::new(rtl, left)?.plus(Folded::new(rtl, right)?.negated())?,
                BinaryOp::Mul => (number(left)? * number(right)?).into(),
                BinaryOp::And => (number(left)? & number(right)?).into(),
                BinaryOp::Or => (number(left)? | number(right)?).into(),
                BinaryOp::Xor => (number(left)? ^ number(right)?).into(),
                BinaryOp::Shl => (number(left)? << u16::try_from(number(right)?).ok()?).into(),
                _ => return None,
            },
            _ => rtl.constant_bits(value)?.into(),
        };
        folded.addend = signed(&folded.addend, ty.total_bits());
        Some(folded)
    }

    fn into_number(self) -> Option<BigInt> {
        (self.target.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    pub(super) fn symbol_plus_offset(&self) -> Option<(Name, i64)> {
        match (&self.target, &self.minus) {
            (Some(Reference::Symbol(name)), None) => Some((name.clone(), (&self.addend).try_into().ok()?)),
            _ => None,
        }
    }

    fn negated(self) -> Folded {
        Folded { target: self.minus, minus: self.target, addend: -self.addend }
    }

    fn plus(mut self, mut other: Folded) -> Option<Folded> {
        if self.target == other.minus {
            (self.target, other.minus) = (None, None);
        }
        if self.minus == other.target {
            (self.minus, other.target) = (None, None);
        }
        let either = |first: Option<Reference>, second: Option<Reference>| {
            (first.is_none() || second.is_none()).then(|| first.or(second))
        };
        let (target, minus) = (either(self.target, other.target)?, either(self.minus, other.minus)?);
        Some(Folded { target, minus, addend: self.addend + other.addend })
    }
}

impl From<BigInt> for Folded {
    fn from(addend: BigInt) -> Folded {
        Folded { addend, ..Folded::default() }
    }
}
