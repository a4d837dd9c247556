//! Integer operations of any width, and those that fit one word in full.

use base::sign_extend;
use rtl::{BinaryOp, Extension, IntCondition, NoWrap, Type, UnaryOp};

use super::{Legalizer, Scalar};
use crate::{Node, Op};

impl Legalizer<'_> {
    pub(super) fn integer_unary(&mut self, op: UnaryOp, value: &Scalar) -> Scalar {
        match op {
            UnaryOp::Neg => self.negate(value),
            UnaryOp::Not => self.with_constant(BinaryOp::Xor, value, -1),
            UnaryOp::CountOnes => self.count_ones(value),
            UnaryOp::LeadingZeros => self.leading_zeros(value),
            UnaryOp::TrailingZeros => self.trailing_zeros(value),
            UnaryOp::SwapBytes => self.swap_bytes(value),
            UnaryOp::ReverseBits => self.reverse(value, 1),
            _ => unreachable!("{op:?} on an integer"),
        }
    }

    pub(super) fn negate(&mut self, value: &Scalar) -> Scalar {
        let zero = self.integer(value.bits, 0);
        self.binary(BinaryOp::Sub, &zero, value)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: &Scalar, right: &Scalar) -> Scalar {
        self.promising_binary(op, NoWrap::NONE, left, right)
    }

    pub(super) fn with_constant(&mut self, op: BinaryOp, left: &Scalar, right: i64) -> Scalar {
        let right = self.integer(left.bits, right);
        self.binary(op, left, &right)
    }

    pub(super) fn promising_binary(
        &mut self,
        op: BinaryOp,
        no_wrap: NoWrap,
        left: &Scalar,
        right: &Scalar,
    ) -> Scalar {
        use BinaryOp::*;
        let bits = left.bits;
        match op {
            And | Or | Xor | Eqv => {
                let parts = left
                    .parts
                    .iter()
                    .zip(&right.parts)
                    .map(|(&left, &right)| self.out.binary(op, left, right));
                Scalar { bits, parts: parts.collect() }
            }
            Add | Sub | Mul | Shl | ShrU | ShrS if bits > self.word_bits => self.wide_binary(op, left, right),
            Add | Sub | Mul | Shl => {
                Scalar::one(bits, self.wrapping(op, no_wrap, bits, left.low(), right.low()))
            }
            ShrU => Scalar::one(bits, self.shift_right(Extension::Zero, bits, left.low(), right.low())),
            ShrS => Scalar::one(bits, self.shift_right(Extension::Sign, bits, left.low(), right.low())),
            MulHighU => self.multiply_high(Extension::Zero, left, right),
            MulHighS => self.multiply_high(Extension::Sign, left, right),
            DivS | DivU | RemS | RemU => self.divide(op, no_wrap == NoWrap::BOTH, left, right),
            DivFloor | RemFloor => self.divide_floor(op, left, right),
            AddTrap | SubTrap | MulTrap | DivTrap | DivFloorTrap => self.trapping(op, left, right),
            FAdd | FSub | FMul | FDiv | FCopySign => unreachable!("{op:?} on an integer"),
        }
    }

    /// An operation whose low bits depend on low bits alone.
    fn wrapping(&mut self, op: BinaryOp, no_wrap: NoWrap, bits: u32, left: Node, right: Node) -> Node {
        let mut result = match op {
            BinaryOp::Mul => self.multiply(left, right),
            BinaryOp::Shl => {
                let count = self.shift_count(bits, right);
                self.out.binary(op, left, count)
            }
            _ => self.out.binary(op, left, right),
        };
        // Without overflow, extended operands give an extended result.
        if bits == 32 && self.word_bits > 32 && self.machine.optimize {
            for (promised, extension) in
                [(no_wrap.signed, Extension::Sign), (no_wrap.unsigned, Extension::Zero)]
            {
                let is_extended = |node| self.out.is_extended(node, extension, bits);
                if promised && is_extended(left) && (op == BinaryOp::Shl || is_extended(right)) {
                    result = self.out.assert_extended(extension, bits, result);
                }
            }
        }
        result
    }

    fn shift_count(&mut self, bits: u32, count: Node) -> Node {
        let used = self.word_bits.ilog2();
        if bits < used {
            self.out.extend_in(Extension::Zero, bits, count)
        } else {
            self.out.low_bits(count, used)
        }
    }

    fn shift_right(&mut self, extension: Extension, bits: u32, value: Node, count: Node) -> Node {
        if bits == 32 && self.word_bits > 32 {
            return self.out.shift_low(extension, value, count);
        }
        let op = right_shift(extension);
        let count = self.shift_count(bits, count);
        if let Some(count) = self.out.dag.constant(count).filter(|count| (1..bits.into()).contains(count))
            && !self.out.is_extended(value, extension, bits)
        {
            let spare = i64::from(self.word_bits - bits);
            let raised = self.out.with_constant(BinaryOp::Shl, value, spare);
            return self.out.with_constant(op, raised, spare + count);
        }
        let value = self.out.extend_in(extension, bits, value);
        self.out.binary(op, value, count)
    }

    fn trapping(&mut self, op: BinaryOp, left: &Scalar, right: &Scalar) -> Scalar {
        use BinaryOp::*;
        let (result, overflows) = match op {
            AddTrap => self.checked_sum(Add, left, right),
            SubTrap => self.checked_sum(Sub, left, right),
            MulTrap => self.checked_product(left, right),
            _ => {
                let overflows = self.quotient_overflows(left, right);
                self.out.effect(Op::TrapIf, Type::NOTHING, &[overflows]);
                return self.binary(if op == DivTrap { DivS } else { DivFloor }, left, right);
            }
        };
        self.out.effect(Op::TrapIf, Type::NOTHING, &[overflows]);
        result
    }

    /// A sum or a difference, and whether it overflows: its sign is not `left`'s, though `right` moves
    /// it away from zero.
    fn checked_sum(&mut self, op: BinaryOp, left: &Scalar, right: &Scalar) -> (Scalar, Node) {
        use BinaryOp::*;
        let result = self.binary(op, left, right);
        let changed = self.binary(Xor, left, &result);
        let unexpected = self.binary(Xor, right, if op == Add { &result } else { left });
        let both = self.binary(And, &changed, &unexpected);
        (result, self.is_negative(&both))
    }

    /// A product overflows unless its high half only repeats the low half's sign.
    fn checked_product(&mut self, left: &Scalar, right: &Scalar) -> (Scalar, Node) {
        let low = self.binary(BinaryOp::Mul, left, right);
        let high = self.binary(BinaryOp::MulHighS, left, right);
        let sign = self.with_constant(BinaryOp::ShrS, &low, (left.bits - 1).into());
        (low, self.compare(IntCondition::Ne, &high, &sign))
    }

    fn quotient_overflows(&mut self, dividend: &Scalar, divisor: &Scalar) -> Node {
        // Only the least integer is negative together with its negation.
        let negated = self.negate(dividend);
        let both = self.binary(BinaryOp::And, dividend, &negated);
        let is_least = self.is_negative(&both);
        let by_minus_one = self.compare_constant(IntCondition::Eq, divisor, -1);
        self.out.binary(BinaryOp::And, is_least, by_minus_one)
    }

    pub(super) fn is_negative(&mut self, value: &Scalar) -> Node {
        self.compare_constant(IntCondition::LtS, value, 0)
    }

    pub(super) fn compare_constant(&mut self, condition: IntCondition, left: &Scalar, right: i64) -> Node {
        let right = self.integer(left.bits, right);
        self.compare(condition, left, &right)
    }

    /// Gives zero or one.
    pub(super) fn compare(&mut self, condition: IntCondition, left: &Scalar, right: &Scalar) -> Node {
        if left.bits > self.word_bits {
            return self.wide_compare(condition, left, right);
        }
        let (bits, left, right) = (left.bits, left.low(), right.low());
        let constant = self.out.dag.constant(right);
        if self.out.dag.constant(left).is_some() && constant.is_none() {
            return self.compare(condition.swapped(), &Scalar::one(bits, right), &Scalar::one(bits, left));
        }
        if let Some(test) = self.test_sign_bit(condition, bits, left, constant) {
            return test;
        }
        // Sign extension keeps both orders, and zero extension only the unsigned one.
        let cost = |extension| {
            let negative = constant.is_some_and(|value| value >> (bits - 1) & 1 != 0);
            let extends = |node| u32::from(!self.out.is_extended(node, extension, bits));
            let large_constant = extension == Extension::Zero && negative && bits > 12;
            extends(left) + if constant.is_some() { large_constant.into() } else { extends(right) }
        };
        let extension = if condition.is_signed() || cost(Extension::Sign) < cost(Extension::Zero) {
            Extension::Sign
        } else {
            Extension::Zero
        };
        let is_free = cost(extension) == 0 && constant.is_some_and(|value| (-1..=1).contains(&value));
        if bits == 32 && self.word_bits > 32 && !is_free && self.out.dag.constant(left).is_none() {
            let left = self.out.low_bits(left, 32);
            let right = match constant.map(|value| i64::from(value as i32)) {
                Some(small) if self.machine.immediates.contains(&small) => self.out.constant(small),
                _ => self.out.low_bits(right, 32),
            };
            return self.out.pure(Op::CompareLow(condition), self.machine.word, &[left, right]);
        }
        let (left, right) =
            (self.out.extend_in(extension, bits, left), self.out.extend_in(extension, bits, right));
        self.out.compare(condition, left, right)
    }

    /// A mask finds the sign of a small integer sooner than extending it would.
    fn test_sign_bit(
        &mut self,
        condition: IntCondition,
        bits: u32,
        value: Node,
        bound: Option<i64>,
    ) -> Option<Node> {
        use IntCondition::*;
        let is_negative = match (condition, sign_extend(bound?, bits)) {
            (LtS, 0) | (LeS, -1) => true,
            (GeS, 0) | (GtS, -1) => false,
            _ => return None,
        };
        let mask = 1i64 << (bits - 1);
        if !self.machine.immediates.contains(&mask) || self.out.is_extended(value, Extension::Sign, bits) {
            return None;
        }
        let (sign, zero) = (self.out.with_constant(BinaryOp::And, value, mask), self.out.constant(0));
        Some(self.out.compare(if is_negative { Ne } else { Eq }, sign, zero))
    }

    /// `condition` is zero or one.
    pub(super) fn select(&mut self, condition: Node, if_true: &Scalar, if_false: &Scalar) -> Scalar {
        let pairs = if_true.parts.iter().zip(&if_false.parts);
        Scalar {
            bits: if_true.bits,
            parts: pairs.map(|(&yes, &no)| self.out.select(condition, yes, no)).collect(),
        }
    }

    /// Truncates or extends.
    pub(super) fn resize(&mut self, value: &Scalar, extension: Extension, bits: u32) -> Scalar {
        let count = bits.div_ceil(self.word_bits) as usize;
        let mut parts =
            if bits > value.bits { self.filled(value, extension).parts } else { value.parts.clone() };
        if count > parts.len() {
            let fill = match extension {
                Extension::Zero => self.out.constant(0),
                Extension::Sign => self.sign_word(parts[parts.len() - 1]),
            };
            parts.resize(count, fill);
        }
        parts.truncate(count);
        Scalar { bits, parts }
    }

    /// The same value, extended to fill all its words.
    pub(super) fn filled(&mut self, value: &Scalar, extension: Extension) -> Scalar {
        let mut parts = value.parts.clone();
        let last = parts.len() - 1;
        parts[last] = self.out.extend_in(extension, value.bits - last as u32 * self.word_bits, parts[last]);
        Scalar { bits: parts.len() as u32 * self.word_bits, parts }
    }

    /// All ones for a negative word, and otherwise zero.
    pub(super) fn sign_word(&mut self, word: Node) -> Node {
        self.out.with_constant(BinaryOp::ShrS, word, i64::from(self.word_bits) - 1)
    }

    /// A word that is not negative, as an integer of some width.
    pub(super) fn word_as(&mut self, word: Node, bits: u32) -> Scalar {
        self.resize(&Scalar::one(self.word_bits, word), Extension::Zero, bits)
    }
}

pub(super) fn right_shift(extension: Extension) -> BinaryOp {
    match extension {
        Extension::Sign => BinaryOp::ShrS,
        Extension::Zero => BinaryOp::ShrU,
    }
}
