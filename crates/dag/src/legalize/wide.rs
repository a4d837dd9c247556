//! Integers of several words.

use rtl::{BinaryOp, Extension, IntCondition, Type};

use super::integer::right_shift;
use super::{Legalizer, Parts, Scalar};
use crate::Node;

impl Legalizer<'_> {
    pub(super) fn wide_binary(&mut self, op: BinaryOp, left: &Scalar, right: &Scalar) -> Scalar {
        let pairs = self.as_pair(left).zip(self.as_pair(right));
        let parts = match op {
            BinaryOp::Add | BinaryOp::Sub if let Some((left, right)) = pairs => {
                self.add_pairs(op, left, right)[..].into()
            }
            BinaryOp::Mul if pairs.is_some() && self.machine.word_routines.is_some() => {
                self.call_on("__muldi3", Type::I64, &[left, right], Type::I64).parts
            }
            BinaryOp::Mul if let Some((left, right)) = pairs => self.multiply_pairs(left, right)[..].into(),
            BinaryOp::Add | BinaryOp::Sub => self.ripple(op, &left.parts, &right.parts),
            BinaryOp::Mul => self.long_multiply(&left.parts, &right.parts),
            BinaryOp::Shl => self.wide_shift_left(&left.parts, right.low()),
            BinaryOp::ShrU => self.wide_shift_right(Extension::Zero, left, right.low()),
            _ => self.wide_shift_right(Extension::Sign, left, right.low()),
        };
        Scalar { bits: left.bits, parts }
    }

    /// Adds or subtracts word by word. What nothing reads, such as the last carry, is dropped later.
    fn ripple(&mut self, op: BinaryOp, left: &[Node], right: &[Node]) -> Parts {
        let mut carry = self.out.constant(0);
        let words = left.iter().zip(right).map(|(&left, &right)| {
            let (partial, first_carry) = self.with_carry_out(op, left, right);
            let (word, second_carry) = self.with_carry_out(op, partial, carry);
            carry = self.out.binary(BinaryOp::Or, first_carry, second_carry);
            word
        });
        words.collect()
    }

    fn with_carry_out(&mut self, op: BinaryOp, left: Node, right: Node) -> (Node, Node) {
        if self.machine.has_word_pairs && op == BinaryOp::Add {
            let zero = self.out.constant(0);
            return self.add_pairs(op, [left, zero], [right, zero]).into();
        }
        let result = self.out.binary(op, left, right);
        let carry = match op {
            _ if result == left || op == BinaryOp::Add && result == right => self.out.constant(0),
            BinaryOp::Add => self.out.compare(IntCondition::LtU, result, left),
            _ => self.out.compare(IntCondition::LtU, left, right),
        };
        (result, carry)
    }

    fn long_multiply(&mut self, left: &[Node], right: &[Node]) -> Parts {
        let zero = self.out.constant(0);
        let mut product: Parts = smallvec::smallvec![zero; left.len()];
        for (offset, &factor) in right.iter().enumerate().filter(|&(_, &factor)| factor != zero) {
            let mut carry = zero;
            for (word, &other) in product[offset..].iter_mut().zip(left) {
                let [low, high] = self.whole_product(other, factor);
                let (partial, first_carry) = self.with_carry_out(BinaryOp::Add, low, *word);
                let (sum, second_carry) = self.with_carry_out(BinaryOp::Add, partial, carry);
                let carries = self.out.binary(BinaryOp::Add, first_carry, second_carry);
                (*word, carry) = (sum, self.out.binary(BinaryOp::Add, high, carries));
            }
        }
        product
    }

    fn wide_shift_left(&mut self, words: &[Node], count: Node) -> Parts {
        let zero = self.out.constant(0);
        let from_high: Parts = words.iter().rev().copied().collect();
        let mut shifted = self.shift_towards_first(from_high, zero, count, BinaryOp::Shl);
        shifted.reverse();
        shifted
    }

    fn wide_shift_right(&mut self, extension: Extension, value: &Scalar, count: Node) -> Parts {
        let mut words = self.resize(value, extension, (value.parts.len() as u32 + 1) * self.word_bits).parts;
        let fill = words.pop().expect("one word was added");
        self.shift_towards_first(words, fill, count, right_shift(extension))
    }

    /// Shifts by the count's low bits within words, then moves whole words by each higher bit.
    fn shift_towards_first(&mut self, mut words: Parts, fill: Node, count: Node, last_op: BinaryOp) -> Parts {
        use BinaryOp::*;
        let (forward, back) = if last_op == Shl { (Shl, ShrU) } else { (ShrU, Shl) };
        let top = i64::from(self.word_bits) - 1;
        let within = self.out.dag.constant(count).map(|count| count & top);
        let small = within.map_or(count, |within| self.out.constant(within));
        for index in 0..words.len() {
            let Some(&next) = words.get(index + 1) else {
                words[index] = self.out.binary(last_op, words[index], small);
                break;
            };
            let entering = match within {
                Some(0) => continue,
                Some(within) => self.out.with_constant(back, next, top + 1 - within),
                // Two steps, since one of a whole word's width would do nothing.
                None => {
                    let (once, rest) =
                        (self.out.with_constant(back, next, 1), self.out.with_constant(Xor, count, -1));
                    self.out.binary(back, once, rest)
                }
            };
            let staying = self.out.binary(forward, words[index], small);
            words[index] = self.out.binary(Or, staying, entering);
        }
        for step in (0..words.len().next_power_of_two().ilog2()).map(|power| 1 << power) {
            let bit = self.out.with_constant(And, count, step as i64 * (top + 1));
            let moves = self.out.compare_constant(IntCondition::Ne, bit, 0);
            for index in 0..words.len() {
                words[index] =
                    self.out.select(moves, words.get(index + step).copied().unwrap_or(fill), words[index]);
            }
        }
        words
    }

    pub(super) fn wide_compare(&mut self, condition: IntCondition, left: &Scalar, right: &Scalar) -> Node {
        let extension = if condition.is_signed() { Extension::Sign } else { Extension::Zero };
        let (left, right) = (self.filled(left, extension), self.filled(right, extension));
        let pairs = left.parts.iter().copied().zip(right.parts.iter().copied());
        if condition.is_equality() {
            let mut differences = self.out.constant(0);
            for (left, right) in pairs {
                let difference = self.out.binary(BinaryOp::Xor, left, right);
                differences = self.out.binary(BinaryOp::Or, differences, difference);
            }
            return self.out.compare_constant(condition, differences, 0);
        }
        if let Some((left, right)) = self.as_pair(&left).zip(self.as_pair(&right))
            && let Some(outcome) = self.compare_pairs(condition, left, right)
        {
            return outcome;
        }
        let mut outcome = None;
        for (index, (left_word, right_word)) in pairs.enumerate() {
            let is_top = index + 1 == left.parts.len();
            // Where the low words cannot tell, as in a test of the sign, the higher ones decide alone.
            let undecided = match condition.unsigned() {
                IntCondition::LtU | IntCondition::GeU => 0,
                _ => -1,
            };
            if !is_top && outcome.is_none() && self.out.dag.constant(right_word) == Some(undecided) {
                continue;
            }
            let here = self.out.compare(
                if is_top { condition } else { condition.unsigned() },
                left_word,
                right_word,
            );
            outcome = Some(outcome.map_or(here, |lower| {
                let same = self.out.compare(IntCondition::Eq, left_word, right_word);
                self.out.select(same, lower, here)
            }));
        }
        outcome.expect("the top words are always compared")
    }
}
