//! Rules for `and`, `or`, `xor` and shifts.

use base::{low_mask, zero_extend};
use rtl::BinaryOp::{self, *};
use rtl::{NoWrap, Op, Type, Value};

use super::Combiner;
use super::arithmetic::both;
use crate::passes::test_merging::Test;

/// How many operations are looked through for the bits that matter.
const DEEPEST: u32 = 4;

impl Combiner<'_, '_> {
    pub(super) fn logic_rules(&mut self, operator: BinaryOp, left: Value, right: Value) -> Option<Value> {
        if left == right {
            return Some(if operator == Xor { self.like(left, 0) } else { left });
        } else if let Some(constant) = self.as_int(right) {
            return self.logic_with_constant(operator, left, constant);
        } else if let Some(value) =
            self.absorb(operator, left, right).or_else(|| self.absorb(operator, right, left))
        {
            return Some(value);
        } else if self.ty(left) == Type::BOOL && operator != Xor {
            // Either passes, or for `and` either fails.
            let [first, second] = [left, right].map(|it| Test::of(self, it, operator == Or));
            let (test, subject, bound) =
                first?.or(second?)?.spell(|operator, value, by| self.by(operator, value, by));
            return Some(self.compare_with(
                if operator == Or { test } else { test.negated() },
                subject,
                bound,
            ));
        } else if let (Some((first, mask, _)), Some((second, other, _))) =
            (self.as_by(left, And), self.as_by(right, And))
        {
            let joined = operator.fold(mask, other, self.ty(left).bits())?;
            return (first == second).then(|| self.by(And, first, joined));
        }
        let ((extension, first), (other, second)) = (self.as_extension(left)?, self.as_extension(right)?);
        (extension == other && self.ty(first) == self.ty(second) && self.is_sole(left) && self.is_sole(right))
            .then(|| {
                let narrow = self.binary(operator, first, second);
                self.convert(extension, narrow, self.ty(left))
            })
    }

    /// For a `compound` that has the other operand as one of its own.
    fn absorb(&mut self, operator: BinaryOp, compound: Value, other: Value) -> Option<Value> {
        let Op::Binary(inner, _) = self[compound].op else { return None };
        let rest = match *self.operands(compound) {
            [first, rest] | [rest, first] if first == other => rest,
            _ => return None,
        };
        match (operator, inner) {
            (And, And) | (Or, Or) => Some(compound),
            (And, Or) | (Or, And) => Some(other),
            (Xor, Xor) => Some(rest),
            (And | Or, Xor) if self.as_int(rest) == Some(-1) => {
                Some(self.like(other, -i64::from(operator == Or)))
            }
            _ => None,
        }
    }

    fn logic_with_constant(&mut self, operator: BinaryOp, left: Value, constant: i64) -> Option<Value> {
        let bits = self.ty(left).bits();
        let (mask, possible) = (zero_extend(constant, bits), self.known(left).possible);
        if let Some((inner, first, _)) = self.as_by(left, operator) {
            return Some(self.by(operator, inner, operator.fold(first, constant, bits)?));
        }
        let demanded = match operator {
            And if possible & !mask == 0 => return Some(left),
            And if self.as_by(left, Or).is_some_and(|it| it.1 & constant == constant) => {
                return Some(self.like(left, constant));
            }
            And => mask,
            Or if possible & !mask == 0 => return Some(self.like(left, constant)),
            Or => !mask & low_mask(bits),
            _ => {
                let (Op::Compare(test), &[first, second]) = (self[left].op, self.operands(left)) else {
                    return None;
                };
                return Some(self.make(Op::Compare(test.negated()), Type::BOOL, [first, second]));
            }
        };
        let needed = self.demanded(left, demanded);
        (needed != left).then(|| self.by(operator, needed, constant))
    }

    /// An existing value that agrees with this one in some bits, without the work that only sets the others.
    pub(super) fn demanded(&self, mut value: Value, bits: u64) -> Value {
        for _ in 0..DEEPEST {
            let (Op::Binary(operator, _), &[left, right]) = (self[value].op, self.operands(value)) else {
                break;
            };
            // A carry only goes upwards.
            let reach = if operator == Add { low_mask(64 - bits.leading_zeros()) } else { bits };
            value = match operator {
                And if self.as_int(right).is_some_and(|mask| bits & !mask as u64 == 0) => left,
                Or | Xor | Add if self.known(right).possible & reach == 0 => left,
                Or | Xor | Add if self.known(left).possible & reach == 0 => right,
                _ => break,
            };
        }
        value
    }

    pub(super) fn shift_rules(
        &mut self,
        operator: BinaryOp,
        no_wrap: NoWrap,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let bits = i64::from(self.ty(left).bits());
        if operator == ShrS && self.known(left).is_non_negative() {
            return Some(self.binary(ShrU, left, right));
        }
        let count = self.as_int(right).filter(|count| (1..bits).contains(count))?;
        let all = low_mask(bits as u32);
        let needed = self.demanded(left, if operator == Shl { all >> count } else { all << count & all });
        if needed != left {
            return Some(self.binary(operator, needed, right));
        } else if let Op::Binary(inner @ (Shl | ShrU | ShrS), promised) = self[left].op
            && let Some(first) = self.as_int(self.operand(left, 1)).filter(|first| (1..bits).contains(first))
        {
            let value = self.operand(left, 0);
            let is_lossless = if operator == ShrS { promised.signed } else { promised.unsigned };
            return match (inner, operator) {
                (ShrS, ShrS) => Some(self.by(ShrS, value, (first + count).min(bits - 1))),
                (Shl, Shl) | (ShrU, ShrU) if first + count < bits => {
                    let total = self.like(left, first + count);
                    Some(self.promising(operator, both(no_wrap, promised), value, total))
                }
                (ShrS, ShrU) if count == bits - 1 => Some(self.by(ShrU, value, count)),
                (Shl, ShrU | ShrS) if is_lossless && first >= count => {
                    Some(self.by(Shl, value, first - count))
                }
                (Shl, ShrU | ShrS) if is_lossless => Some(self.by(operator, value, count - first)),
                // A mask beyond the immediate field costs more than the two shifts.
                (Shl, ShrU) if first == count && (all >> count < 4096 || count == 32) => {
                    Some(self.by(And, value, (all >> count) as i64))
                }
                (ShrU | ShrS, Shl) if first == count && count <= 12 => Some(self.by(And, value, -1 << count)),
                _ => None,
            };
        }
        if operator == Shl { self.scale(no_wrap, left, 1 << count) } else { None }
    }
}
