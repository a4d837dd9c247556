//! Multiplication by constants, and the high half of a product.

use rtl::{BinaryOp, Extension};
use smallvec::SmallVec;

use super::integer::right_shift;
use super::pair::Words;
use super::{Legalizer, Scalar};
use crate::{Goal, Node};

impl Legalizer<'_> {
    /// The low word of the product of two words.
    pub(super) fn multiply(&mut self, left: Node, right: Node) -> Node {
        let (value, factor) = match (self.out.dag.constant(left), self.out.dag.constant(right)) {
            (None, Some(factor)) => (left, factor),
            (Some(factor), None) => (right, factor),
            (Some(_), Some(_)) => return self.out.binary(BinaryOp::Mul, left, right),
            (None, None) => return self.multiply_in_full(left, right),
        };
        let terms = signed_digits(factor, self.word_bits);
        let shifts = terms.iter().filter(|term| term.shift > 0).count();
        let additions = terms.len() - usize::from(terms.first().is_some_and(|term| !term.negative));
        let constant_cost = if self.machine.immediates.contains(&factor) { 0 } else { 2 };
        let (expanded, issued) = (shifts + additions, self.machine.multiply_cost as usize + constant_cost);
        // A multiplication may need a register that a cell is pinned to. Its user also waits for it, which is dear in
        // a block that only looks rare, such as a case of an interpreter's switch.
        let may_shorten = self.machine.goal != Goal::Speed
            && self.machine.word_routines.is_none()
            && self.machine.homes.pins.is_empty();
        let saved = expanded.saturating_sub(1 + constant_cost);
        if expanded >= issued || may_shorten && self.prefers_size(saved as f32, (issued - expanded) as f32) {
            return self.multiply_in_full(left, right);
        }
        terms.iter().fold(self.out.constant(0), |sum, term| {
            let shifted = self.out.with_constant(BinaryOp::Shl, value, term.shift.into());
            self.out.binary(if term.negative { BinaryOp::Sub } else { BinaryOp::Add }, sum, shifted)
        })
    }

    fn multiply_in_full(&mut self, left: Node, right: Node) -> Node {
        let Some(routines) = self.machine.word_routines else {
            return self.out.binary(BinaryOp::Mul, left, right);
        };
        let arguments = [left, right].map(|word| self.word_argument(word));
        self.call_routine(routines.multiply, &arguments, Some(self.machine.word)).low()
    }

    fn has_whole_product(&self) -> bool {
        self.machine.has_word_pairs && self.machine.has_high_multiply
    }

    pub(super) fn multiply_high(&mut self, extension: Extension, left: &Scalar, right: &Scalar) -> Scalar {
        let bits = left.bits;
        match extension {
            Extension::Zero if bits == self.word_bits => {
                return Scalar::one(bits, self.multiply_high_words(left.low(), right.low()));
            }
            Extension::Sign if bits == self.word_bits && self.has_whole_product() => {
                return Scalar::one(bits, self.multiply_words(extension, left.low(), right.low())[1]);
            }
            Extension::Sign if bits.is_multiple_of(self.word_bits) => {
                return self.signed_from_unsigned_high(left, right);
            }
            _ => {}
        }
        let double = (2 * bits).next_multiple_of(self.word_bits);
        let (left, right) = (self.resize(left, extension, double), self.resize(right, extension, double));
        let product = self.binary(BinaryOp::Mul, &left, &right);
        let high = self.with_constant(right_shift(extension), &product, bits.into());
        self.resize(&high, extension, bits)
    }

    fn signed_from_unsigned_high(&mut self, left: &Scalar, right: &Scalar) -> Scalar {
        let mut high = self.multiply_high(Extension::Zero, left, right);
        for (signed, other) in [(left, right), (right, left)] {
            let sign = self.with_constant(BinaryOp::ShrS, signed, (signed.bits - 1).into());
            let excess = self.binary(BinaryOp::And, &sign, other);
            high = self.binary(BinaryOp::Sub, &high, &excess);
        }
        high
    }

    /// The unsigned product of two words.
    pub(super) fn whole_product(&mut self, left: Node, right: Node) -> Words {
        if self.has_whole_product() && !self.product_fits_word(left, right) {
            return self.multiply_words(Extension::Zero, left, right);
        }
        [self.multiply(left, right), self.multiply_high_words(left, right)]
    }

    fn product_fits_word(&self, left: Node, right: Node) -> bool {
        self.out.known(left).unsigned_bits() + self.out.known(right).unsigned_bits() <= self.word_bits
    }

    /// The high word of the unsigned product of two words.
    fn multiply_high_words(&mut self, left: Node, right: Node) -> Node {
        use BinaryOp::*;
        if self.product_fits_word(left, right) {
            return self.out.constant(0);
        }
        if self.has_whole_product() {
            return self.multiply_words(Extension::Zero, left, right)[1];
        }
        if self.machine.has_high_multiply {
            return self.out.binary(MulHighU, left, right);
        }
        let half = self.word_bits / 2;
        let split = |this: &mut Self, word: Node| {
            (this.out.extend_in(Extension::Zero, half, word), this.out.with_constant(ShrU, word, half.into()))
        };
        let multiply_add = |this: &mut Self, left: Node, right: Node, addend: Node| {
            let product = this.multiply(left, right);
            this.out.binary(Add, product, addend)
        };
        let ((left_low, left_high), (right_low, right_high)) = (split(self, left), split(self, right));
        let lowest = self.multiply(left_low, right_low);
        let (_, carried) = split(self, lowest);
        let first_cross = multiply_add(self, left_high, right_low, carried);
        let (first_low, first_high) = split(self, first_cross);
        let second_cross = multiply_add(self, left_low, right_high, first_low);
        let (_, second_high) = split(self, second_cross);
        let carried = self.out.binary(Add, first_high, second_high);
        multiply_add(self, left_high, right_high, carried)
    }
}

#[derive(Clone, Copy)]
struct Term {
    negative: bool,
    shift: u32,
}

/// The fewest signed powers of two that sum to `factor`, modulo the word. Positive ones come first.
fn signed_digits(factor: i64, word_bits: u32) -> SmallVec<[Term; 8]> {
    let (mut rest, mut terms) = (factor as u64, SmallVec::<[Term; 8]>::new());
    while rest.trailing_zeros() < word_bits {
        let shift = rest.trailing_zeros();
        let negative = rest >> shift & 3 == 3 && rest >> shift != 3;
        rest = if negative { rest.wrapping_add(1 << shift) } else { rest - (1 << shift) };
        terms.push(Term { negative, shift });
    }
    terms.sort_by_key(|term| term.negative);
    terms
}
