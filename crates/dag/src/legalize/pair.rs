//! What a machine with [word pairs](crate::Machine::has_word_pairs) does on two words at once.

use rtl::{Access, BinaryOp, Extension, IntCondition, Type};

use super::{Legalizer, Scalar};
use crate::{Memory, Node, Op, PairOp};

/// The low word and the high one.
pub(super) type Words = [Node; 2];

impl Legalizer<'_> {
    pub(super) fn as_pair(&self, value: &Scalar) -> Option<Words> {
        Words::try_from(&value.parts[..]).ok().filter(|_| self.machine.has_word_pairs)
    }

    pub(super) fn of_words(&self, words: Words) -> Scalar {
        Scalar { bits: 2 * self.word_bits, parts: words[..].into() }
    }

    pub(super) fn add_pairs(&mut self, op: BinaryOp, left: Words, right: Words) -> Words {
        let constants = [left[0], right[0]].map(|word| self.out.dag.constant(word));
        let carry = match constants {
            [Some(_), None] if op == BinaryOp::Add => return self.add_pairs(op, right, left),
            [_, Some(0)] => false,
            [Some(left), Some(right)] if op == BinaryOp::Add => (left as u32).overflowing_add(right as u32).1,
            [Some(left), Some(right)] => (left as u32) < right as u32,
            _ => {
                let op = if op == BinaryOp::Add { PairOp::Add } else { PairOp::Subtract };
                return self.out.pair(op, &[left[0], right[0], left[1], right[1]]);
            }
        };
        let high = self.out.binary(op, left[1], right[1]);
        [self.out.binary(op, left[0], right[0]), self.out.with_constant(op, high, carry.into())]
    }

    pub(super) fn multiply_pairs(&mut self, left: Words, right: Words) -> Words {
        if self.is_sign_extended(left) && self.is_sign_extended(right) {
            return self.multiply_words(Extension::Sign, left[0], right[0]);
        }
        let [low, high] = self.whole_product(left[0], right[0]);
        let crossed = [self.multiply(left[0], right[1]), self.multiply(left[1], right[0])];
        [low, crossed.into_iter().fold(high, |sum, term| self.out.binary(BinaryOp::Add, sum, term))]
    }

    pub(super) fn multiply_words(&mut self, extension: Extension, left: Node, right: Node) -> Words {
        let operands = if self.out.dag.constant(left).is_some() { [right, left] } else { [left, right] };
        self.out.pair(PairOp::Multiply(extension), &operands)
    }

    /// Whether the low word alone holds the signed value.
    pub(super) fn is_sign_extended(&self, [low, high]: Words) -> bool {
        let (dag, top) = (&self.out.dag, i64::from(self.word_bits) - 1);
        match (dag.constant(low), dag.constant(high)) {
            (Some(low), Some(high)) => low >> top == high,
            (_, Some(0)) => self.is_non_negative(low),
            _ => dag.as_binary_constant(high, BinaryOp::ShrS) == Some((low, top)),
        }
    }

    /// For an order. `None` where one word of each side decides.
    pub(super) fn compare_pairs(
        &mut self,
        condition: IntCondition,
        left: Words,
        right: Words,
    ) -> Option<Node> {
        use IntCondition::*;
        let constant = self.constant_of(&self.of_words(right));
        if constant.is_none() && self.constant_of(&self.of_words(left)).is_some() {
            return self.compare_pairs(condition.swapped(), right, left);
        }
        // The carry tells only "less" from "not less".
        let (condition, left, right) = match (condition, constant.map(|value| value as u32)) {
            (LtS | GeS | LtU | GeU, Some(0)) | (GtS | LeS | GtU | LeU, Some(u32::MAX)) => return None,
            (LtS | GeS | LtU | GeU, _) => (condition, left, right),
            (_, Some(low)) => {
                let next = self.out.constant(i64::from(low) + 1);
                (condition.swapped().negated(), left, [next, right[1]])
            }
            (_, None) => (condition.swapped(), right, left),
        };
        let operands = [left[0], right[0], left[1], right[1]];
        Some(self.out.pure(Op::ComparePair(condition), self.machine.word, &operands))
    }

    pub(super) fn load_pair(&mut self, address: Node, access: Access) -> Words {
        let load = self.out.load(Memory::new(access, 8), Type::I64, address);
        self.out.words_of(load)
    }

    pub(super) fn store_pair(&mut self, address: Node, words: Words, access: Access) {
        match self.source_of(words).filter(|&source| self.out.dag[source].op == Op::Pair(PairOp::Split)) {
            Some(split) => self.store_chunk(address, self.out.dag.operand(split, 0), 8, access),
            None => {
                let operands = [address, words[0], words[1]];
                self.out.effect(Op::Store(Memory::new(access, 8)), Type::NOTHING, &operands);
            }
        }
    }

    pub(super) fn split_double(&mut self, double: Node) -> Words {
        match self.out.dag[double].op {
            Op::Undefined => [self.out.undefined(self.machine.word); 2],
            Op::JoinWords => [0, 1].map(|position| self.out.dag.operand(double, position)),
            _ => match self.out.reload(double, 8, Type::I64) {
                Some(load) => self.out.words_of(load),
                None => self.out.pair(PairOp::Split, &[double]),
            },
        }
    }

    pub(super) fn join_double(&mut self, words: Words) -> Node {
        if let Some(bits) = self.constant_of(&self.of_words(words)) {
            return self.float_constant(Type::F64, (bits as u64).into()).low();
        }
        let whole = self.source_of(words).and_then(|source| match self.out.dag[source].op {
            Op::Pair(PairOp::Split) => Some(self.out.dag.operand(source, 0)),
            _ => self.out.reload(source, 8, Type::F64),
        });
        whole.unwrap_or_else(|| self.out.pure(Op::JoinWords, Type::F64, &words))
    }

    /// The node that made both words, in this order.
    fn source_of(&self, [low, high]: Words) -> Option<Node> {
        (self.out.dag[low].op == Op::LowWord && high == low + 1).then(|| self.out.dag.operand(low, 0))
    }
}
