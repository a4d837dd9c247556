//! Extremes, funnel shifts, and arithmetic that reports overflow or saturates.

use num_bigint::BigInt;
use rtl::BinaryOp::{self, *};
use rtl::Extension::{self, Sign, Zero};
use rtl::IntCondition::{self, *};
use rtl::{Conversion, Type, UnaryOp, Value};

use crate::bits::unsigned;
use crate::builder::Builder;

impl Builder {
    /// The left operand if the comparison holds, and otherwise the right.
    pub(crate) fn choose(&mut self, condition: IntCondition, left: Value, right: Value) -> Value {
        let holds = self.compare(condition, left, right);
        self.select(holds, left, right)
    }

    pub(crate) fn absolute(&mut self, value: Value) -> Value {
        let (is_negative, negated) = (self.compare_constant(LtS, value, 0), self.unary(UnaryOp::Neg, value));
        self.select(is_negative, negated, value)
    }

    /// Minus one, zero or one.
    pub(crate) fn three_way(&mut self, less: IntCondition, left: Value, right: Value, ty: Type) -> Value {
        let (is_less, is_greater) =
            (self.compare(less, left, right), self.compare(less.swapped(), left, right));
        let (minus_one, otherwise) =
            (self.constant(ty, -1), self.convert(Conversion::ZeroExtend, is_greater, ty));
        self.select(is_less, minus_one, otherwise)
    }

    pub(crate) fn funnel_shift(&mut self, leftwards: bool, [high, low, count]: [Value; 3]) -> Value {
        let bits = i64::from(self.ty(high).bits());
        let ((kept, towards), (entering, away)) =
            if leftwards { ((high, Shl), (low, ShrU)) } else { ((low, ShrU), (high, Shl)) };
        let known = if bits == 1 {
            Some(0)
        } else {
            self.as_unsigned(count).map(|count| (count % bits as u64) as i64)
        };
        let (kept, entering) = match known {
            Some(0) => return kept,
            Some(count) => {
                (self.with_constant(towards, kept, count), self.with_constant(away, entering, bits - count))
            }
            None if bits.count_ones() == 1 && high == low => {
                let opposite = self.unary(UnaryOp::Neg, count);
                let [count, opposite] =
                    [count, opposite].map(|count| self.with_constant(And, count, bits - 1));
                (self.binary(towards, kept, count), self.binary(away, entering, opposite))
            }
            // In two steps, since one shift by the whole width is unspecified.
            None => {
                let count = self.with_constant(RemU, count, bits);
                let (count, last) = (count, self.constant(self.ty(high), bits - 1));
                let rest = self.binary(if bits.count_ones() == 1 { Xor } else { Sub }, last, count);
                let entering = self.with_constant(away, entering, 1);
                (self.binary(towards, kept, count), self.binary(away, entering, rest))
            }
        };
        self.binary(Or, kept, entering)
    }

    /// The wrapped sum, difference or product as a leaf, and whether it wrapped.
    pub(crate) fn overflowing(
        &mut self,
        op: BinaryOp,
        sign: Extension,
        left: Value,
        right: Value,
    ) -> [Value; 2] {
        let (ty, known) = (self.ty(left), self.constant_bits(right));
        let exact_bits = if op == Mul { 2 * ty.bits() } else { ty.bits() + 1 };
        let compares_operands = op != Mul && (sign == Zero || known.is_some());
        if exact_bits <= self.word.bits() && !compares_operands {
            let [left, right] = [left, right].map(|operand| self.extend(sign, operand, self.word.bits()));
            let exact = self.binary(op, left, right);
            let wrapped = self.convert(Conversion::Truncate, exact, ty);
            return [wrapped, self.exceeds(sign, exact, ty.bits())];
        }
        let wrapped = self.binary(op, left, right);
        let overflows = match (op, sign, known) {
            (Add, Zero, _) => self.compare(LtU, wrapped, left),
            (Sub, Zero, _) => self.compare(LtU, left, right),
            (Add | Sub, Sign, Some(step)) => {
                self.compare(if (step < BigInt::ZERO) == (op == Sub) { LtS } else { GtS }, wrapped, left)
            }
            (Add | Sub, Sign, None) => {
                let changed = self.binary(Xor, wrapped, left);
                let unexpected = self.binary(Xor, right, if op == Add { wrapped } else { left });
                let both = self.binary(And, changed, unexpected);
                self.compare_constant(LtS, both, 0)
            }
            (_, _, Some(factor)) if factor > BigInt::ZERO => {
                let [least, greatest] = range(sign, ty.bits()).map(|bound| bound / &factor);
                self.is_outside(left, &least, &greatest)
            }
            (_, Zero, _) => {
                let high = self.binary(MulHighU, left, right);
                self.compare_constant(Ne, high, 0)
            }
            (_, Sign, _) => {
                let (high, expected) = (self.binary(MulHighS, left, right), self.sign_mask(wrapped));
                self.compare(Ne, high, expected)
            }
        };
        [wrapped, overflows]
    }

    /// A sum, difference or left shift that stops at the ends of its type.
    pub(crate) fn saturating(&mut self, op: BinaryOp, sign: Extension, left: Value, right: Value) -> Value {
        let ty = self.ty(left);
        let [wrapped, overflows] = if op == Shl {
            let shifted = self.binary(Shl, left, right);
            let restored = self.binary(if sign == Sign { ShrS } else { ShrU }, shifted, right);
            [shifted, self.compare(Ne, restored, left)]
        } else {
            self.overflowing(op, sign, left, right)
        };
        let end = match sign {
            Zero => self.constant(ty, if op == Sub { 0 } else { -1 }),
            // A result can overflow only on the left operand's side of zero.
            Sign => {
                let (side, greatest) =
                    (self.sign_mask(left), self.wide_constant(ty, &range(Sign, ty.bits())[1]));
                self.binary(Xor, side, greatest)
            }
        };
        self.select(overflows, end, wrapped)
    }

    /// A product or quotient of numbers with `scale` bits of fraction, rounded down.
    pub(crate) fn fixed_point(
        &mut self,
        op: BinaryOp,
        sign: Extension,
        operands: [Value; 2],
        scale: i64,
        saturates: bool,
    ) -> Value {
        let ty = self.ty(operands[0]);
        let [left, right] = operands.map(|operand| self.extend(sign, operand, 2 * ty.bits()));
        let exact = if op == Mul {
            let product = self.binary(Mul, left, right);
            self.with_constant(if sign == Sign { ShrS } else { ShrU }, product, scale)
        } else {
            let dividend = self.with_constant(Shl, left, scale);
            self.binary(op, dividend, right)
        };
        if saturates {
            self.clamped(sign, exact, ty.bits())
        } else {
            self.convert(Conversion::Truncate, exact, ty)
        }
    }

    /// The nearest number of another width, to any expression.
    pub(crate) fn clamped(&mut self, sign: Extension, mut value: Value, bits: u32) -> Value {
        let ty = self.ty(value);
        if bits < ty.bits() {
            let within = if sign == Sign { [GtS, LtS] } else { [GtU, LtU] };
            for (bound, within) in range(sign, bits).iter().zip(within) {
                let bound = self.wide_constant(ty, bound);
                let [number, bound] = [value, bound].map(|operand| operand);
                value = self.choose(within, number, bound);
            }
        }
        self.extend(sign, value, bits)
    }

    /// Whether a number needs more than so many bits.
    pub(crate) fn exceeds(&mut self, sign: Extension, value: Value, bits: u32) -> Value {
        let low = self.extend(sign, value, bits);
        let restored = self.extend(sign, low, self.ty(value).bits());
        self.compare(Ne, restored, value)
    }

    /// Takes any expression. The range may wrap around.
    pub(super) fn is_outside(&mut self, value: Value, least: &BigInt, greatest: &BigInt) -> Value {
        let ty = self.ty(value);
        let span = unsigned(&(greatest - least), ty.bits());
        let (least, span) = (self.wide_constant(ty, least), self.wide_constant(ty, &span));
        let distance = self.binary(Sub, value, least);
        self.compare(GtU, distance, span)
    }

    fn extend(&mut self, sign: Extension, value: Value, bits: u32) -> Value {
        self.resize(if sign == Sign { Conversion::SignExtend } else { Conversion::ZeroExtend }, value, bits)
    }

    /// All ones for a negative number, and otherwise zero.
    fn sign_mask(&mut self, value: Value) -> Value {
        self.with_constant(ShrS, value, i64::from(self.ty(value).bits()) - 1)
    }
}

/// The least and greatest numbers of a width.
pub(super) fn range(sign: Extension, bits: u32) -> [BigInt; 2] {
    let end = BigInt::from(1) << (bits - u32::from(sign == Sign));
    [if sign == Sign { -&end } else { BigInt::ZERO }, end - 1]
}
