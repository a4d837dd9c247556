//! Rules for comparisons of integers.

use base::{sign_extend, zero_extend};
use rtl::BinaryOp::*;
use rtl::IntCondition::{self, *};
use rtl::{Condition, Conversion, NoWrap, Op, Type, Value};

use super::Combiner;
use crate::analysis::known::Known;
use crate::fold::is_small_int;

impl Combiner<'_, '_> {
    pub(super) fn comparison_rules(
        &mut self,
        test: IntCondition,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        if !is_small_int(self.ty(left)) {
            return None;
        } else if let Some(constant) = self.as_int(right) {
            return self.compare_constant(test, left, constant);
        } else if let (Op::Symbol(first, 0), Op::Symbol(second, 0)) = (self[left].op, self[right].op) {
            let are_apart =
                test.is_equality() && [first, second].iter().all(|&it| self.symbols.object(it).is_unique);
            return are_apart.then(|| self.draft.int(Type::BOOL, (test == Ne).into()));
        } else if let (Some((extension, first)), Some((other, second))) =
            (self.as_extension(left), self.as_extension(right))
        {
            let is_signed = [extension, other].contains(&Conversion::SignExtend);
            let is_unsigned = [extension, other].contains(&Conversion::ZeroExtend);
            return (self.ty(first) == self.ty(second) && !(is_signed && is_unsigned))
                .then(|| self.compare(if is_unsigned { test.unsigned() } else { test }, first, second));
        }
        self.cancel(test, left, right).or_else(|| self.cancel(test.swapped(), right, left))
    }

    /// Takes the same term from both sides.
    fn cancel(&mut self, test: IntCondition, left: Value, right: Value) -> Option<Value> {
        let terms = |value| {
            self.as_sum(value)
                .filter(|_| self[value].op.as_binary().is_some_and(|it| keeps_order(test, it.1)))
        };
        let [first, second] = terms(left)?;
        match terms(right) {
            _ if first == right => Some(self.compare_with(test, second, 0)),
            Some([base, other])
                if base == first
                    && (self.is_sole(left)
                        || self.as_int(second).is_some() && self.as_int(other).is_some()) =>
            {
                Some(self.compare(test, second, other))
            }
            _ => None,
        }
    }

    fn compare_constant(&mut self, test: IntCondition, left: Value, constant: i64) -> Option<Value> {
        let bits = self.ty(left).bits();
        // The ranges have decided the tests that would wrap here.
        match (test, constant) {
            _ if bits == 1 => return Some(if test.holds(-1, constant) { left } else { self.not(left) }),
            (LeS | LeU, _) => {
                return Some(self.compare_with(test.negated().swapped(), left, constant.wrapping_add(1)));
            }
            (GeS | GeU, _) => {
                return Some(self.compare_with(test.negated().swapped(), left, constant.wrapping_sub(1)));
            }
            (LtU, 1) => return Some(self.compare_with(Eq, left, 0)),
            (GtU, 0) => return Some(self.compare_with(Ne, left, 0)),
            _ => {}
        }
        match (self[left].op, self.operands(left)) {
            (Op::Convert(Conversion::SignExtend), &[narrow]) => {
                (sign_extend(constant, self.ty(narrow).bits()) == constant)
                    .then(|| self.compare_with(test, narrow, constant))
            }
            (Op::Convert(Conversion::ZeroExtend | Conversion::ExtendNonNegative), &[narrow]) => {
                let fits = zero_extend(constant, self.ty(narrow).bits()) as i64 == constant;
                fits.then(|| self.compare_with(test.unsigned(), narrow, constant))
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let right = self.like(left, constant);
                let [if_true, if_false] =
                    [if_true, if_false].map(|arm| self.facts.decide(self, Condition::Int(test), arm, right));
                let [if_true, if_false] =
                    [if_true?, if_false?].map(|holds| self.draft.int(Type::BOOL, holds.into()));
                Some(self.select(condition, if_true, if_false))
            }
            (Op::Binary(operator, no_wrap), &[first, second]) => match (operator, self.as_int(second)) {
                (Add, Some(addend)) if self.is_sole(left) && keeps_order(test, no_wrap) => {
                    let kept = Known::exactly(constant, bits).never_wraps(Sub, Known::exactly(addend, bits));
                    keeps_order(test, kept)
                        .then(|| self.compare_with(test, first, constant.wrapping_sub(addend)))
                }
                (Sub, _)
                    if constant == 0
                        && self.is_sole(left)
                        && (test.is_equality() || test.is_signed() && no_wrap.signed) =>
                {
                    Some(self.compare(test, first, second))
                }
                (Mul | DivS, Some(1..)) | (Shl, _) if constant == 0 && no_wrap.signed => {
                    Some(self.compare_with(test, first, 0))
                }
                _ if test.is_equality() => self.equality(test, left, constant),
                _ => None,
            },
            _ => None,
        }
    }

    /// `left` has two operands.
    fn equality(&mut self, test: IntCondition, left: Value, constant: i64) -> Option<Value> {
        let (Op::Binary(operator, no_wrap), &[first, second]) = (self[left].op, self.operands(left)) else {
            return None;
        };
        let bits = self.ty(left).bits();
        let is_one_bit = |mask| zero_extend(mask, bits).is_power_of_two();
        match (operator, self.as_int(second)) {
            (And, Some(mask)) if constant == mask && is_one_bit(mask) => {
                Some(self.compare_with(test.negated(), left, 0))
            }
            (Shl, _) | (Mul | DivU, Some(1..)) if constant == 0 && no_wrap.unsigned => {
                Some(self.compare_with(test, first, 0))
            }
            _ if !self.is_sole(left) => None,
            (Xor, Some(mask)) => Some(self.compare_with(test, first, constant ^ mask)),
            (Sub, _) if let Some(minuend) = self.as_int(first) => {
                Some(self.compare_with(test, second, minuend.wrapping_sub(constant)))
            }
            _ if constant != 0 => None,
            (Xor, None) => Some(self.compare(test, first, second)),
            (RemS, Some(divisor @ 1..)) if is_one_bit(divisor) => {
                let low = self.by(And, first, divisor - 1);
                Some(self.compare_with(test, low, 0))
            }
            (And, Some(mask)) if mask < 0 && is_one_bit(mask) && bits >= 32 => {
                Some(self.compare_with(if test == Eq { GeS } else { LtS }, first, 0))
            }
            (And, Some(mask @ 1..4096)) => {
                let (inner, count, _) =
                    self.as_by(first, ShrU).filter(|it| (1..12.min(bits.into())).contains(&it.1))?;
                (mask << count < 4096).then(|| {
                    let field = self.by(And, inner, mask << count);
                    self.compare_with(test, field, 0)
                })
            }
            _ => None,
        }
    }
}

/// Whether adding with these promises leaves a comparison as it is.
fn keeps_order(test: IntCondition, no_wrap: NoWrap) -> bool {
    test.is_equality() || if test.is_signed() { no_wrap.signed } else { no_wrap.unsigned }
}
