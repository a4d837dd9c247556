//! Division and remainder.

use rtl::{BinaryOp, Extension, IntCondition, Type};

use super::routine::mode;
use super::{Legalizer, Parts, Scalar};
use crate::Node;

impl Legalizer<'_> {
    pub(super) fn divide(&mut self, op: BinaryOp, exact: bool, left: &Scalar, right: &Scalar) -> Scalar {
        use BinaryOp::*;
        let extension = if matches!(op, DivS | RemS) { Extension::Sign } else { Extension::Zero };
        let wants_quotient = matches!(op, DivS | DivU);
        let (dividend, divisor) = (self.filled(left, extension), self.filled(right, extension));
        let has_one_word =
            |value: &Scalar| value.parts[1..].iter().all(|&word| self.out.dag.constant(word) == Some(0));
        if dividend.parts.len() > 1 && has_one_word(&dividend) && has_one_word(&divisor) {
            let [left_word, right_word] = [left, right].map(|value| Scalar::one(self.word_bits, value.low()));
            let word = self.divide(if wants_quotient { DivU } else { RemU }, exact, &left_word, &right_word);
            return self.word_as(word.low(), left.bits);
        }
        let result = match wants_quotient {
            true => self.quotient(extension, exact, &dividend, &divisor),
            false => self.remainder(extension, &dividend, &divisor),
        };
        Scalar { bits: left.bits, ..result }
    }

    pub(super) fn divide_floor(&mut self, op: BinaryOp, left: &Scalar, right: &Scalar) -> Scalar {
        use BinaryOp::*;
        let quotient = self.binary(DivS, left, right);
        let product = self.binary(Mul, &quotient, right);
        let remainder = self.binary(Sub, left, &product);
        let signs = self.binary(Xor, &remainder, right);
        let (inexact, differ) =
            (self.compare_constant(IntCondition::Ne, &remainder, 0), self.is_negative(&signs));
        let rounded_up = self.out.binary(And, inexact, differ);
        let (corrected, truncated) = match op {
            DivFloor => (self.with_constant(Add, &quotient, -1), quotient),
            _ => (self.binary(Add, &remainder, right), remainder),
        };
        self.select(rounded_up, &corrected, &truncated)
    }

    fn remainder(&mut self, extension: Extension, dividend: &Scalar, divisor: &Scalar) -> Scalar {
        let constant = self.constant_of(divisor).filter(|&divisor| divisor > 0);
        if let Some(power) = constant.filter(|divisor| divisor.count_ones() == 1)
            && (extension == Extension::Zero || self.is_non_negative(dividend.high()))
        {
            return self.with_constant(BinaryOp::And, dividend, power - 1);
        }
        let quotient = self.quotient_by_constant(extension, false, dividend, divisor);
        let Some(quotient) = quotient.or_else(|| self.quotient_by_instruction(extension, dividend, divisor))
        else {
            return self.divide_slowly(extension, false, dividend, divisor);
        };
        let product = self.binary(BinaryOp::Mul, &quotient, divisor);
        let mut remainder = self.binary(BinaryOp::Sub, dividend, &product);
        if let [word] = &mut remainder.parts[..] {
            let divisor = self.out.known(divisor.low());
            let bits =
                if extension == Extension::Sign { divisor.signed_bits } else { divisor.unsigned_bits() };
            *word = self.out.assert_extended(extension, bits.max(1), *word);
        }
        remainder
    }

    pub(super) fn is_non_negative(&self, word: Node) -> bool {
        self.out.known(word).unsigned_bits() < self.word_bits
    }

    fn quotient(&mut self, extension: Extension, exact: bool, dividend: &Scalar, divisor: &Scalar) -> Scalar {
        (self.quotient_by_constant(extension, exact, dividend, divisor))
            .or_else(|| self.quotient_by_instruction(extension, dividend, divisor))
            .unwrap_or_else(|| self.divide_slowly(extension, true, dividend, divisor))
    }

    fn quotient_by_instruction(
        &mut self,
        extension: Extension,
        dividend: &Scalar,
        divisor: &Scalar,
    ) -> Option<Scalar> {
        let op = if extension == Extension::Sign { BinaryOp::DivS } else { BinaryOp::DivU };
        (dividend.parts.len() == 1 && self.machine.word_routines.is_none())
            .then(|| Scalar::one(dividend.bits, self.out.binary(op, dividend.low(), divisor.low())))
    }

    fn divide_slowly(
        &mut self,
        extension: Extension,
        wants_quotient: bool,
        dividend: &Scalar,
        divisor: &Scalar,
    ) -> Scalar {
        let ty = Type::int(dividend.bits);
        let name = match (dividend.parts.len(), self.machine.word_routines) {
            (1, Some(routines)) if wants_quotient => routines.quotient[extension as usize].into(),
            (1, Some(routines)) => routines.remainder[extension as usize].into(),
            (2, _) => {
                let sign = if extension == Extension::Zero { "u" } else { "" };
                format!("__{sign}{}{}3", if wants_quotient { "div" } else { "mod" }, mode(ty))
            }
            _ => return self.long_divide(extension, wants_quotient, dividend, divisor),
        };
        self.call_on(&name, ty, &[dividend, divisor], ty)
    }

    /// Shifts and subtracts, one bit for each turn of a loop.
    fn long_divide(
        &mut self,
        extension: Extension,
        wants_quotient: bool,
        left: &Scalar,
        right: &Scalar,
    ) -> Scalar {
        use BinaryOp::*;
        let (bits, count) = (left.bits, left.parts.len());
        let [(dividend, dividend_sign), (divisor, divisor_sign)] =
            [left, right].map(|value| match extension {
                Extension::Sign => self.magnitude_and_sign(value),
                Extension::Zero => (value.clone(), self.out.constant(0)),
            });
        let (zero, turns) = (self.integer(bits, 0), self.out.constant(bits.into()));
        let initial: Parts = dividend.parts.iter().chain(&zero.parts).copied().chain([turns]).collect();
        let last = self.repeat(&initial, 0.99, |this, state| {
            let both = Scalar { bits: 2 * bits, parts: Parts::from_slice(&state[..2 * count]) };
            let mut next = this.with_constant(Shl, &both, 1).parts;
            let remainder = Scalar { bits, parts: Parts::from_slice(&next[count..]) };
            let fits = this.compare(IntCondition::GeU, &remainder, &divisor);
            let reduced = this.binary(Sub, &remainder, &divisor);
            next[count..].copy_from_slice(&this.select(fits, &reduced, &remainder).parts);
            next[0] = this.out.binary(Or, next[0], fits);
            next.push(this.out.with_constant(Add, state[2 * count], -1));
            (this.out.compare_constant(IntCondition::Ne, next[2 * count], 0), next)
        });
        let (parts, negative) = match wants_quotient {
            true => (&last[..count], self.out.binary(Xor, dividend_sign, divisor_sign)),
            false => (&last[count..2 * count], dividend_sign),
        };
        self.negate_if(negative, &Scalar { bits, parts: Parts::from_slice(parts) })
    }

    /// The sign is zero or one.
    pub(super) fn magnitude_and_sign(&mut self, value: &Scalar) -> (Scalar, Node) {
        let negative = self.is_negative(value);
        (self.negate_if(negative, value), negative)
    }

    pub(super) fn negate_if(&mut self, condition: Node, value: &Scalar) -> Scalar {
        let negated = self.negate(value);
        self.select(condition, &negated, value)
    }
}
