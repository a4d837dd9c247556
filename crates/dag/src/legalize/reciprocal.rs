//! Division by constants, as multiplications and shifts, after Granlund and Montgomery.

use rtl::{BinaryOp, Extension};

use super::integer::right_shift;
use super::{Legalizer, Scalar};
use crate::{Goal, Node};

/// How many simple instructions a division is worth.
const DIVISION_COST: f32 = 30.0;

impl Legalizer<'_> {
    /// Both fill their words. `None` where dividing is cheaper.
    pub(super) fn quotient_by_constant(
        &mut self,
        extension: Extension,
        exact: bool,
        dividend: &Scalar,
        divisor: &Scalar,
    ) -> Option<Scalar> {
        let divisor = self.constant_of(divisor).filter(|_| self.machine.optimize)?;
        let magnitude = divisor.checked_abs().filter(|&magnitude| magnitude > 0)? as u64;
        let quotient = match extension {
            Extension::Zero if divisor < 0 => return None,
            _ if exact || magnitude == 1 => self.exact_quotient(extension, dividend, magnitude),
            _ if self.prefers_dividing(extension, dividend, magnitude) => return None,
            Extension::Sign if !self.is_non_negative(dividend.high()) => {
                self.signed_quotient(dividend, magnitude)?
            }
            _ => self.unsigned_quotient(dividend, magnitude)?,
        };
        Some(if divisor < 0 { self.negate(&quotient) } else { quotient })
    }

    /// Only a 64-bit machine divides in one word of code.
    fn prefers_dividing(&self, extension: Extension, dividend: &Scalar, divisor: u64) -> bool {
        let is_signed = extension == Extension::Sign && !self.is_non_negative(dividend.high());
        let expanded: f32 = match (divisor.is_power_of_two(), is_signed) {
            (true, false) => 1.0,
            (true, true) | (false, false) => 4.0,
            (false, true) => 6.0,
        };
        let words = if self.machine.immediates.contains(&(divisor as i64)) { 1.0 } else { 3.0 };
        self.word_bits == 64
            && dividend.parts.len() == 1
            && self.prefers_size(expanded - words, DIVISION_COST - expanded)
    }

    /// Multiplies by the inverse of the divisor's odd part, found by Newton's method.
    fn exact_quotient(&mut self, extension: Extension, dividend: &Scalar, divisor: u64) -> Scalar {
        let odd = divisor >> divisor.trailing_zeros();
        let inverse =
            (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
        let shifted = self.with_constant(right_shift(extension), dividend, divisor.trailing_zeros().into());
        if odd == 1 { shifted } else { self.with_constant(BinaryOp::Mul, &shifted, inverse as i64) }
    }

    fn unsigned_quotient(&mut self, dividend: &Scalar, divisor: u64) -> Option<Scalar> {
        use BinaryOp::*;
        if divisor.is_power_of_two() {
            return Some(self.with_constant(ShrU, dividend, divisor.ilog2().into()));
        }
        let width = dividend.bits;
        let bits = width - self.word_bits + self.out.known(dividend.high()).unsigned_bits();
        if let Some(quotient) = self.small_unsigned_quotient(dividend.low(), bits, divisor) {
            return Some(Scalar::one(width, quotient));
        }
        self.affords_high_product(dividend).then_some(())?;
        if let Some((multiplier, shift)) = reciprocal(divisor, bits, width..=width + divisor.ilog2()) {
            let high = self.with_constant(MulHighU, dividend, multiplier as i64);
            return Some(self.with_constant(ShrU, &high, (shift - width).into()));
        }
        // The multiplier has one bit too many. That bit's share is the dividend, added without overflow.
        let multiplier =
            (((2u128 << divisor.ilog2()) - u128::from(divisor)) << width) / u128::from(divisor) + 1;
        let high = self.with_constant(MulHighU, dividend, multiplier as i64);
        let difference = self.binary(Sub, dividend, &high);
        let half = self.with_constant(ShrU, &difference, 1);
        let mean = self.binary(Add, &half, &high);
        Some(self.with_constant(ShrU, &mean, divisor.ilog2().into()))
    }

    /// For a dividend of at most half a word, whose product fits one.
    fn small_unsigned_quotient(&mut self, dividend: Node, bits: u32, divisor: u64) -> Option<Node> {
        use BinaryOp::*;
        let half = self.word_bits / 2;
        let (multiplier, shift) = small_reciprocal(divisor, bits, half)?;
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

    fn signed_quotient(&mut self, dividend: &Scalar, divisor: u64) -> Option<Scalar> {
        use BinaryOp::*;
        let width = dividend.bits;
        let sign = self.with_constant(ShrS, dividend, (width - 1).into());
        if divisor.is_power_of_two() {
            let source = if divisor == 2 { dividend } else { &sign };
            let bias = self.with_constant(ShrU, source, (width - divisor.ilog2()).into());
            let biased = self.binary(Add, dividend, &bias);
            return Some(self.with_constant(ShrS, &biased, divisor.ilog2().into()));
        }
        let bits = width - self.word_bits + self.out.known(dividend.high()).signed_bits - 1;
        let (product, shift) = match small_reciprocal(divisor, bits, self.word_bits / 2 - 1) {
            Some((multiplier, shift)) => (self.with_constant(Mul, dividend, multiplier as i64), shift),
            None => {
                self.affords_high_product(dividend).then_some(())?;
                let (multiplier, shift) = reciprocal(divisor, bits, width..=width + divisor.ilog2())?;
                let high = self.with_constant(MulHighS, dividend, multiplier as i64);
                // A multiplier with its top bit set was taken for a negative one.
                let is_large = multiplier >> (width - 1) != 0;
                (if is_large { self.binary(Add, &high, dividend) } else { high }, shift - width)
            }
        };
        let floor = self.with_constant(ShrS, &product, shift.into());
        Some(self.binary(Sub, &floor, &sign))
    }

    fn affords_high_product(&self, dividend: &Scalar) -> bool {
        self.machine.has_high_multiply && (dividend.parts.len() == 1 || self.machine.goal == Goal::Speed)
    }

    fn times(&mut self, value: Node, factor: u64) -> Node {
        let factor = self.out.constant(factor as i64);
        self.multiply(value, factor)
    }
}

/// `None` where `bits` is past the limit, or the divisor exceeds every dividend.
fn small_reciprocal(divisor: u64, bits: u32, limit: u32) -> Option<(u64, u32)> {
    (bits <= limit && divisor >> bits == 0).then(|| reciprocal(divisor, bits, bits..2 * limit))?
}

/// The least of the shifts, with its multiplier, for which `n * multiplier >> shift` is `n / divisor` for
/// every `n` below 2^`bits`.
fn reciprocal(divisor: u64, bits: u32, mut shifts: impl Iterator<Item = u32>) -> Option<(u64, u32)> {
    shifts.find_map(|shift| {
        let multiplier = (1u128 << shift) / u128::from(divisor) + 1;
        let error = multiplier * u128::from(divisor) - (1 << shift);
        (error <= 1 << (shift - bits)).then_some((multiplier as u64, shift))
    })
}
