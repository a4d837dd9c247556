//! Counting ones, and leading and trailing zeros.
//!
//! None of these calls libgcc. An optimiser finds them in plain shifts and loops, also in a kernel that has no such
//! routine, and in the very routine that would be called.

use rtl::{BinaryOp, Condition, Conversion, Extension, IntCondition, NoWrap, UnaryOp, Value};

use super::bits::alternate_groups;
use super::{Legalizer, Scalar};
use crate::{Node, Op};

/// Two bits for each number below 16: the position of its highest one.
const NIBBLE_LOGARITHMS: i64 = 0xffff_aa50;

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Leading,
    Trailing,
}

impl Legalizer<'_> {
    pub(super) fn count_ones(&mut self, value: &Scalar) -> Scalar {
        let mut total = self.out.constant(0);
        for word in self.filled(value, Extension::Zero).parts {
            let ones = self.ones_in_word(word);
            total = self.out.binary(BinaryOp::Add, total, ones);
        }
        self.word_as(total, value.bits)
    }

    fn ones_in_word(&mut self, word: Node) -> Node {
        use BinaryOp::*;
        if self.machine.has_count_ones {
            return self.out.pure(Op::Unary(UnaryOp::CountOnes), self.machine.word, &[word]);
        }
        let width = self.out.known(word).unsigned_bits().next_power_of_two().max(8);
        let [bits, pairs, nibbles] = self.group_masks(width, self.out.dag.constant(word).is_some());
        let shifted_mask = |this: &mut Self, value, shift: i64, mask| {
            let shifted = this.out.with_constant(ShrU, value, shift);
            this.out.binary(And, shifted, mask)
        };
        let odd = shifted_mask(self, word, 1, bits);
        let sums = self.out.binary(Sub, word, odd);
        let (low, high) = (shifted_mask(self, sums, 0, pairs), shifted_mask(self, sums, 2, pairs));
        let mut sums = self.out.binary(Add, low, high);
        for shift in (2..width.ilog2()).map(|power| 1 << power) {
            let shifted = self.out.with_constant(ShrU, sums, shift);
            sums = self.out.binary(Add, sums, shifted);
            if shift == 4 {
                sums = shifted_mask(self, sums, 0, nibbles);
            }
        }
        self.out.with_constant(And, sums, 127)
    }

    /// 0x55.., 0x33.. and 0x0f... In 64 bits, each takes fewer instructions if it is made from the next.
    fn group_masks(&mut self, width: u32, must_fold: bool) -> [Node; 3] {
        let mut masks = [1, 2, 4].map(|group| self.out.constant(alternate_groups(group, width)));
        for position in (0..2).rev().filter(|_| width == 64 && !must_fold) {
            let operands = [masks[position + 1], self.out.constant(1 << position)];
            let shifted =
                self.out.pure(Op::Binary(BinaryOp::Shl, NoWrap::NONE), self.machine.word, &operands);
            masks[position] = self.out.binary(BinaryOp::Xor, shifted, masks[position + 1]);
        }
        masks
    }

    pub(super) fn leading_zeros(&mut self, value: &Scalar) -> Scalar {
        use BinaryOp::*;
        if !self.machine.has_count_ones {
            return self.search_zeros(End::Leading, value, 1);
        }
        let (mut smeared, last) = self.deciding_word(End::Leading, value);
        for power in 0..self.out.known(smeared).unsigned_bits().next_power_of_two().ilog2() {
            let shifted = self.out.with_constant(ShrU, smeared, 1 << power);
            smeared = self.out.binary(Or, smeared, shifted);
        }
        let (length, width) = (self.ones_in_word(smeared), self.out.with_constant(Add, last, 1));
        let zeros = self.out.binary(Sub, width, length);
        self.as_count(zeros, value.bits)
    }

    pub(super) fn trailing_zeros(&mut self, value: &Scalar) -> Scalar {
        // Only a 64-bit machine can move on whether a register is zero, which is what makes the search short.
        if !self.machine.has_count_ones && (self.word_bits == 64 || value.parts.len() > 1) {
            return self.search_zeros(End::Trailing, value, 1);
        }
        let (less, inverse) =
            (self.with_constant(BinaryOp::Add, value, -1), self.with_constant(BinaryOp::Xor, value, -1));
        let below_lowest = self.binary(BinaryOp::And, &less, &inverse);
        self.count_ones(&below_lowest)
    }

    /// A count of zeros that is shifted right, as to find the first byte that differs, needs no exact low bits.
    pub(super) fn shifted_count(&mut self, count: Value, shift: Value) -> Option<Scalar> {
        let (function, bits) = (self.function, self.function[count].ty.bits());
        let is_narrowed = function[count].op == rtl::Op::Convert(Conversion::Truncate) && bits >= 16;
        let source = if is_narrowed { function.operand(count, 0) } else { count };
        let end = match function[source].op {
            rtl::Op::Unary(UnaryOp::LeadingZeros) => End::Leading,
            rtl::Op::Unary(UnaryOp::TrailingZeros) => End::Trailing,
            _ => return None,
        };
        let (ty, shift) = (function[source].ty, function.as_int(shift).filter(|it| (2..5).contains(it))?);
        let is_alone = self.analysis.uses[count] == 1 && self.analysis.uses[source] == 1;
        let is_quick = self.machine.has_count_ones && end == End::Trailing;
        if !is_alone || is_quick || ty.is_vector() || ty.bits() % (1 << shift) != 0 || shift >= bits.into() {
            return None;
        }
        let value = self.scalar(function.operand(source, 0), 0);
        let zeros = self.search_zeros(end, &value, 1 << shift).low();
        let shifted = self.out.with_constant(BinaryOp::ShrU, zeros, shift);
        Some(self.word_as(shifted, bits))
    }

    /// Tests for a power of two, which optimisers write as a comparison of the number of ones.
    pub(super) fn compared_count(
        &mut self,
        condition: Condition,
        count: Value,
        bound: Value,
    ) -> Option<Node> {
        use IntCondition::*;
        let (function, ty) = (self.function, self.function[count].ty);
        let (Condition::Int(condition), rtl::Op::Unary(UnaryOp::CountOnes)) = (condition, function[count].op)
        else {
            return None;
        };
        let bound = function.as_int(bound).filter(|_| !ty.is_vector() && self.analysis.uses[count] == 1)?;
        let value = self.scalar(function.operand(count, 0), 0);
        // Both uses must see one value.
        let value = self.freeze(value);
        let less = self.with_constant(BinaryOp::Add, &value, -1);
        match (condition, bound) {
            (LtU, 2) | (LeU, 1) | (GeU, 2) | (GtU, 1) => {
                let others = self.binary(BinaryOp::And, &value, &less);
                Some(self.compare_constant(if matches!(condition, LtU | LeU) { Eq } else { Ne }, &others, 0))
            }
            (Eq | Ne, 1) => {
                let up_to_lowest = self.binary(BinaryOp::Xor, &value, &less);
                Some(self.compare(if condition == Eq { GtU } else { LeU }, &up_to_lowest, &less))
            }
            _ => None,
        }
    }

    /// A binary search for the longest shift away from that end which leaves a bit set. It stops at steps of
    /// `granule`, which divides the width, so the count's lower bits are unspecified.
    fn search_zeros(&mut self, end: End, value: &Scalar, granule: u32) -> Scalar {
        use BinaryOp::*;
        let (word, last) = self.deciding_word(end, value);
        let width = self.out.known(word).unsigned_bits().next_power_of_two();
        let (op, start) = if end == End::Leading { (ShrU, 0) } else { (Shl, self.word_bits - width) };
        // A 32-bit machine spends five instructions on a step.
        let has_table = self.word_bits == 32 && end == End::Leading && granule == 1 && width > 4;
        let mut longest = self.out.constant(start.into());
        for power in (if has_table { 2 } else { granule.ilog2() }..width.ilog2()).rev() {
            let longer = self.out.with_constant(Or, longest, 1 << power);
            let rest = self.out.binary(op, word, longer);
            let is_left = self.out.compare_constant(IntCondition::Ne, rest, 0);
            longest = self.out.select(is_left, longer, longest);
        }
        if has_table {
            let (nibble, table) =
                (self.out.binary(ShrU, word, longest), self.out.constant(NIBBLE_LOGARITHMS));
            let position = self.out.with_constant(Shl, nibble, 1);
            let entries = self.out.binary(ShrU, table, position);
            let entry = self.out.with_constant(And, entries, 3);
            longest = self.out.binary(Or, longest, entry);
        }
        let borrows = |last: i64| self.out.known(longest).possible & !last as u64 != 0;
        let difference = if self.out.dag.constant(last).is_none_or(borrows) { Sub } else { Xor };
        let (zeros, all) = (self.out.binary(difference, last, longest), self.out.constant(value.bits.into()));
        let is_zero = self.out.compare_constant(IntCondition::Eq, word, 0);
        let zeros = self.out.select(is_zero, all, zeros);
        self.as_count(zeros, value.bits)
    }

    /// The first word from that end which is not zero, and the count if only its farthest bit were set.
    fn deciding_word(&mut self, end: End, value: &Scalar) -> (Node, Node) {
        let (mut words, word_bits) = (self.filled(value, Extension::Zero).parts, i64::from(self.word_bits));
        let farthest = match end {
            End::Leading => i64::from(value.bits) - 1,
            End::Trailing => words.len() as i64 * word_bits - 1,
        };
        if end == End::Trailing {
            words.reverse();
        }
        let (mut word, mut last) = (words[0], self.out.constant(farthest));
        for (&nearer, index) in words.iter().zip(0..).skip(1) {
            let is_set = self.out.compare_constant(IntCondition::Ne, nearer, 0);
            let own_last = self.out.constant(farthest - index * word_bits);
            (word, last) = (self.out.select(is_set, nearer, word), self.out.select(is_set, own_last, last));
        }
        (word, last)
    }

    fn as_count(&mut self, zeros: Node, bits: u32) -> Scalar {
        let zeros = self.out.assert_extended(Extension::Zero, bits.ilog2() + 1, zeros);
        self.word_as(zeros, bits)
    }
}
