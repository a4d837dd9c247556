//! Extremes, classes and saturating conversions of floats.

use num_bigint::BigInt;
use rtl::FloatCondition::{self, *};
use rtl::{BinaryOp, Condition, Conversion, Extension, Op, Type, UnaryOp, Value};

use super::integer::range;
use crate::builder::Builder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extreme {
    Least,
    Greatest,
}

/// What an extreme makes of one NaN. Minus zero is below plus zero, unless the rule says otherwise.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NanRule {
    Ignore,
    IgnoreWithEitherZero,
    Propagate,
}

impl Builder {
    pub(crate) fn float_extreme(
        &mut self,
        extreme: Extreme,
        rule: NanRule,
        left: Value,
        right: Value,
    ) -> Value {
        let (keeps_left, merge) =
            if extreme == Extreme::Least { (Le, BinaryOp::Or) } else { (Ge, BinaryOp::And) };
        let keeps_left = self.compare_floats(keeps_left, left, right);
        let mut chosen = self.select(keeps_left, left, right);
        if rule != NanRule::IgnoreWithEitherZero {
            // Equal numbers differ at most in the sign of a zero.
            let [left_bits, right_bits] = [left, right].map(|value| self.float_bits(value));
            let merged = self.binary(merge, left_bits, right_bits);
            let merged = self.convert(Conversion::Bits, merged, self.ty(left));
            let are_equal = self.compare_floats(Eq, left, right);
            chosen = self.select(are_equal, merged, chosen);
        }
        let (is_nan, instead) = match rule {
            NanRule::Propagate => {
                (self.compare_floats(Unordered, left, right), self.binary(BinaryOp::FAdd, left, right))
            }
            _ => (self.compare_floats(Unordered, right, right), left),
        };
        self.select(is_nan, instead, chosen)
    }

    /// `classes` is LLVM's set: the two NaNs, and then from minus to plus infinity.
    ///
    /// Each class is a range of bit patterns, so each run of classes takes one test.
    pub(crate) fn is_in_classes(&mut self, value: Value, classes: u64) -> Value {
        const POSITIVE: [u32; 6] = [6, 7, 8, 9, 0, 1];
        const NEGATIVE: [u32; 6] = [5, 4, 3, 2, 0, 1];
        let ty = self.ty(value);
        let sign = BigInt::from(1) << (ty.bits() - 1);
        let normal = BigInt::from(1) << fraction_bits(ty);
        let infinity = &sign - &normal;
        let (signalling, quiet) = (&infinity + 1, &infinity + (&normal >> 1));
        // Where zero, the subnormals and so on start. The negative classes follow in the same order.
        let starts: [BigInt; 6] = [0.into(), 1.into(), normal, infinity, signalling, quiet];
        let start = |class: usize| &starts[class % 6] + &sign * (class / 6);
        let [positive, negative] =
            [POSITIVE, NEGATIVE].map(|order| order.map(|class| classes >> class & 1 != 0));

        let mut bits = self.float_bits(value);
        let mut wanted = positive.to_vec();
        if positive == negative {
            let magnitude = self.wide_constant(self.ty(bits), &(&sign - 1));
            bits = self.binary(BinaryOp::And, bits, magnitude);
        } else {
            wanted.extend(negative);
        }
        let (mut next, mut is_other) = (0, self.constant(ty.with_element(Type::BOOL), 1));
        for run in wanted.chunk_by(bool::eq) {
            if run[0] {
                let is_outside = self.is_outside(bits, &start(next), &(start(next + run.len()) - 1));
                is_other = self.binary(BinaryOp::And, is_other, is_outside);
            }
            next += run.len();
        }
        self.with_constant(BinaryOp::Xor, is_other, -1)
    }

    /// A NaN becomes zero.
    pub(crate) fn saturating_conversion(&mut self, sign: Extension, value: Value, to: Type) -> Value {
        let (from, is_signed) = (self.ty(value), sign == Extension::Sign);
        let end = self.power_of_two(from, to.bits() - u32::from(is_signed));
        let (conversion, start, too_low) = match sign {
            Extension::Sign => (Conversion::FloatToSigned, self.unary(UnaryOp::FNeg, end), Le),
            Extension::Zero => (Conversion::FloatToUnsigned, self.constant(from, 0), UnorderedOrLe),
        };
        let [least, greatest] = range(sign, to.bits());
        let mut result = self.convert(conversion, value, to);
        let nan = is_signed.then_some((Unordered, value, BigInt::ZERO));
        for (condition, bound, instead) in
            [(too_low, start, least), (Ge, end, greatest)].into_iter().chain(nan)
        {
            let (holds, instead) =
                (self.compare_floats(condition, value, bound), self.wide_constant(to, &instead));
            result = self.select(holds, instead, result);
        }
        result
    }

    /// Infinity, if it is too large for the type.
    pub(crate) fn power_of_two(&mut self, ty: Type, exponent: u32) -> Value {
        let fraction = fraction_bits(ty);
        let infinite = (1 << (ty.bits() - 1 - fraction)) - 1;
        self.wide_constant(ty, &(BigInt::from((infinite / 2 + exponent).min(infinite)) << fraction))
    }

    pub(crate) fn compare_floats(&mut self, condition: FloatCondition, left: Value, right: Value) -> Value {
        let ty = self.ty(left).with_element(Type::BOOL);
        self.emit(Op::Compare(Condition::Float(condition)), ty, &[left, right])
    }

    fn float_bits(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        self.convert(Conversion::Bits, value, ty.with_element(Type::int(ty.bits())))
    }
}

fn fraction_bits(ty: Type) -> u32 {
    match ty.bits() {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => 112,
    }
}
