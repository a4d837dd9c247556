//! Evaluates a constant expression as far as an object file can express it.

use num_bigint::BigInt;
use rtl::unit::{Name, Reference};
use rtl::{BinaryOp, Conversion};

use crate::bits::{signed, unsigned};
use crate::ir::{Compound, Operand, Operation};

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
    pub(super) fn new(constant: &Operand) -> Option<Folded> {
        let ty = constant.shape();
        let address = |target| Some(Folded { target: Some(target), ..Folded::default() });
        let mut folded = match constant {
            Operand::Local(..) => return None,
            Operand::Undefined(_) => Folded::default(),
            Operand::Number(_, bits) => BigInt::from(*bits).into(),
            Operand::Global(_, info) => return address(Reference::Symbol(info.name.clone())),
            Operand::Compound(_, compound) => match &**compound {
                Compound::Wide(bits) => bits.clone().into(),
                Compound::Label(label, _) => return address(label.clone()),
                Compound::Splat(_) | Compound::Vector(_) => {
                    let append = |high: BigInt, position| {
                        Some((high << ty.bits()) | unsigned(&number(constant.lane(position)?)?, ty.bits()))
                    };
                    (0..ty.lanes()).try_fold(BigInt::ZERO, append)?.into()
                }
                Compound::Expression(Operation::Convert(Conversion::Bits, value, _)) => Folded::new(value)?,
                Compound::Expression(operation) if !ty.is_vector() => Folded::of_operation(operation)?,
                Compound::Expression(_) | Compound::Aggregate(_) => return None,
            },
        };
        folded.addend = signed(&folded.addend, ty.total_bits());
        Some(folded)
    }

    fn of_operation(operation: &Operation) -> Option<Folded> {
        Some(match operation {
            Operation::Convert(Conversion::Truncate, value, _) => Folded::new(value)?,
            Operation::Convert(Conversion::SignExtend, value, _) => number(value)?.into(),
            Operation::Convert(Conversion::ZeroExtend | Conversion::ExtendNonNegative, value, _) => {
                unsigned(&number(value)?, value.shape().bits()).into()
            }
            Operation::Convert(..) => return None,
            Operation::Binary(op, _, [left, right]) => match op {
                BinaryOp::Add => Folded::new(left)?.plus(Folded::new(right)?)?,
                BinaryOp::Sub => Folded::new(left)?.plus(Folded::new(right)?.negated())?,
                BinaryOp::Mul => (number(left)? * number(right)?).into(),
                BinaryOp::And => (number(left)? & number(right)?).into(),
                BinaryOp::Or => (number(left)? | number(right)?).into(),
                BinaryOp::Xor => (number(left)? ^ number(right)?).into(),
                BinaryOp::Shl => (number(left)? << u16::try_from(number(right)?).ok()?).into(),
                _ => return None,
            },
            Operation::ElementAddress { base, indices, offset, .. } => {
                let mut sum = Folded::new(base)?.plus(BigInt::from(*offset).into())?;
                for (index, stride) in indices.iter().filter(|(_, stride)| *stride != 0) {
                    let (index, stride) = (Folded::new(index)?, *stride);
                    sum =
                        sum.plus(if stride == 1 { index } else { (index.into_number()? * stride).into() })?;
                }
                sum
            }
        })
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

fn number(constant: &Operand) -> Option<BigInt> {
    Folded::new(constant)?.into_number()
}

impl From<BigInt> for Folded {
    fn from(addend: BigInt) -> Folded {
        Folded { addend, ..Folded::default() }
    }
}
