//! Division and remainder. Constant divisors become multiplications, after Granlund and Montgomery.

use rtl::{BinaryOp, Extension, IntCondition, Param, Type};

use super::integer::right_shift;
use super::{Legalizer, Parts, Scalar};
use crate::Node;

impl Legalizer<'_> {
    pub(super) fn divide(&mut self, op: BinaryOp, exact: bool, left: &Scalar, right: &Scalar) -> Scalar {
        use BinaryOp::*;
        let extension = if matches!(op, DivS | RemS) { Extension::Sign } else { Extension::Zero };
        let wants_quotient = matches!(op, DivS | DivU);
        let (dividend, divisor) = (self.filled(left, extension), self.filled(right, extension));
        let result = match dividend.parts.len() {
            1 if wants_quotient => {
                Scalar::one(left.bits, self.quotient(extension, exact, dividend.low(), divisor.low()))
            }
            1 => Scalar::one(left.bits, self.remainder(extension, dividend.low(), divisor.low())),
            2 => {
                let stem =
                    [["mod", "div"], ["umod", "udiv"]][extension as usize][usize::from(wants_quotient)];
                let ty = Type::int(dividend.bits);
                let name = format!("__{stem}{}3", super::float::mode(ty));
                self.call_routine(
                    &name,
                    &[(Param::plain(ty), dividend), (Param::plain(ty), divisor)],
                    Some(ty),
                )
            }
            _ => self.long_divide(extension, wants_quotient, &dividend, &divisor),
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

    fn remainder(&mut self, extension: Extension, dividend: Node, divisor: Node) -> Node {
        let constant = self.out.dag.constant(divisor).filter(|&divisor| divisor > 0);
        if let Some(power) = constant.filter(|divisor| divisor.count_ones() == 1)
            && (extension == Extension::Zero || self.is_non_negative(dividend))
        {
            return self.out.with_constant(BinaryOp::And, dividend, power - 1);
        }
        let quotient = self.quotient(extension, false, dividend, divisor);
        let product = self.multiply(quotient, divisor);
        let remainder = self.out.binary(BinaryOp::Sub, dividend, product);
        let divisor = self.out.known(divisor);
        let bits = if extension == Extension::Sign { divisor.signed_bits } else { divisor.unsigned_bits() };
        self.out.assert_extended(extension, bits.max(1), remainder)
    }

    fn is_non_negative(&self, word: Node) -> bool {
        self.out.known(word).unsigned_bits() < self.word_bits
    }

    fn quotient(&mut self, extension: Extension, exact: bool, dividend: Node, divisor: Node) -> Node {
        let cheap = self.out.dag.constant(divisor).filter(|_| self.machine.optimize).and_then(|divisor| {
            let magnitude = divisor.checked_abs().filter(|&magnitude| magnitude > 0)? as u64;
            let quotient = match extension {
                Extension::Zero if divisor < 0 => return None,
                _ if exact => self.exact_quotient(extension, dividend, magnitude),
                Extension::Sign if !self.is_non_negative(dividend) => {
                    self.signed_quotient(dividend, magnitude)?
                }
                _ => self.unsigned_quotient(dividend, magnitude)?,
            };
            Some(if divisor < 0 { self.out.negate(quotient) } else { quotient })
        });
        let op = if extension == Extension::Sign { BinaryOp::DivS } else { BinaryOp::DivU };
        cheap.unwrap_or_else(|| self.out.binary(op, dividend, divisor))
    }

    /// Multiplies by the inverse of the divisor's odd part, found by Newton's method.
    fn exact_quotient(&mut self, extension: Extension, dividend: Node, divisor: u64) -> Node {
        let odd = divisor >> divisor.trailing_zeros();
        let inverse =
            (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        let shifted =
            self.out.with_constant(right_shift(extension), dividend, divisor.trailing_zeros().into());
        self.times(shifted, inverse)
    }

    fn unsigned_quotient(&mut self, dividend: Node, divisor: u64) -> Option<Node> {
        use BinaryOp::*;
        if divisor.is_power_of_two() {
            return Some(self.out.with_constant(ShrU, dividend, divisor.ilog2().into()));
        }
        let (bits, half) = (self.out.known(dividend).unsigned_bits(), self.word_bits / 2);
        let (multiplier, shift) = reciprocal(divisor, bits, half)?;
        if bits + multiplier.ilog2() < self.word_bits {
            let product = self.times(dividend, multiplier);
            return Some(self.out.with_constant(ShrU, product, shift.into()));
        }
        // The multiplier's top bit would overflow the product, so its share is added after a first shift.
        let product = self.times(dividend, multiplier - (1 << half));
        let high = self.out.with_constant(ShrU, product, half.into());
        let sum = self.out.binary(Add, high, dividend);
        Some(self.out.with_constant(ShrU, sum, (shift - half).into()))
    }

    fn signed_quotient(&mut self, dividend: Node, divisor: u64) -> Option<Node> {
        use BinaryOp::*;
        let sign = self.sign_word(dividend);
        if divisor == 1 {
            return Some(dividend);
        }
        if divisor.is_power_of_two() {
            let source = if divisor == 2 { dividend } else { sign };
            let bias = self.out.with_constant(ShrU, source, (self.word_bits - divisor.ilog2()).into());
            let biased = self.out.binary(Add, dividend, bias);
            return Some(self.out.with_constant(ShrS, biased, divisor.ilog2().into()));
        }
        let magnitude_bits = self.out.known(dividend).signed_bits - 1;
        let (multiplier, shift) = reciprocal(divisor, magnitude_bits, self.word_bits / 2 - 1)?;
        let product = self.times(dividend, multiplier);
        let floor = self.out.with_constant(ShrS, product, shift.into());
        Some(self.out.binary(Sub, floor, sign))
    }

    fn times(&mut self, value: Node, factor: u64) -> Node {
        let factor = self.out.constant(factor as i64);
        self.multiply(value, factor)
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

/// The least shift, with its multiplier, for which `n * multiplier >> shift` is `n / divisor` for every `n`
/// below 2^`bits`. `None` where `bits` is past the limit, or the divisor exceeds all such `n`.
fn reciprocal(divisor: u64, bits: u32, limit: u32) -> Option<(u64, u32)> {
    if bits > limit || divisor >> bits != 0 {
        return None;
    }
    (bits..2 * limit).find_map(|shift| {
        let multiplier = (1u128 << shift) / u128::from(divisor) + 1;
        let error = multiplier * u128::from(divisor) - (1 << shift);
        (error <= 1 << (shift - bits)).then_some((multiplier as u64, shift))
    })
}
