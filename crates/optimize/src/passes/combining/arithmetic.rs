//! Rules for sums, products and quotients, and for addresses.

use base::{sign_extend, zero_extend};
use rtl::BinaryOp::{self, *};
use rtl::{NoWrap, Op, UnaryOp, Value};

use super::Combiner;
use crate::analysis::address::constant_sum;
use crate::analysis::known::Known;

impl Combiner<'_, '_> {
    pub(super) fn unary_rules(&mut self, operator: UnaryOp, operand: Value) -> Option<Value> {
        match operator {
            UnaryOp::Neg => Some(self.negate(operand)),
            UnaryOp::Not => Some(self.not(operand)),
            UnaryOp::SwapBytes | UnaryOp::ReverseBits if self[operand].op == Op::Unary(operator) => {
                Some(self.operand(operand, 0))
            }
            _ => None,
        }
    }

    pub(super) fn binary_rules(
        &mut self,
        operator: BinaryOp,
        no_wrap: NoWrap,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        // Any value will do for one that is undefined, and zero folds best.
        if self[left].op == Op::Undefined || self[right].op == Op::Undefined && !operator.divides() {
            let [left, right] =
                [left, right].map(|it| if self[it].op == Op::Undefined { self.like(it, 0) } else { it });
            return Some(self.binary(operator, left, right));
        }
        let constant = self.as_int(right);
        if let Some((condition, choices)) = self.as_choice(left).filter(|_| self.is_sole(left))
            && let [Some(if_true), Some(if_false)] =
                choices.map(|it| operator.fold(it, constant?, self.ty(left).bits()))
        {
            let [if_true, if_false] = [if_true, if_false].map(|it| self.like(left, it));
            return Some(self.select(condition, if_true, if_false));
        }
        match (operator, constant) {
            (Add, Some(addend)) => self.add_constant(no_wrap, left, addend),
            (Add, None) => self.add(left, right).or_else(|| self.add(right, left)),
            (Sub, _) => self.subtract(left, right),
            (Mul, Some(factor)) => self.multiply(no_wrap, left, factor),
            (DivS | DivU | RemS | RemU, _) => self.divide(operator, no_wrap, left, right),
            (And | Or | Xor, _) => self.logic_rules(operator, left, right),
            (Shl | ShrU | ShrS, _) => self.shift_rules(operator, no_wrap, left, right),
            _ => None,
        }
    }

    pub(super) fn negate(&mut self, value: Value) -> Value {
        let zero = self.like(value, 0);
        self.binary(Sub, zero, value)
    }

    fn as_negation(&self, value: Value) -> Option<Value> {
        let (zero, negated, _) = self.as_binary(value, Sub)?;
        (self.as_int(zero) == Some(0)).then_some(negated)
    }

    /// Whether it is as wide as an address, so that it needs no promise to stay extended.
    pub(super) fn is_word(&self, value: Value) -> bool {
        self.ty(value) == self.draft.word
    }

    /// One operator with the two constants joined, and the promises that both had and the constants keep.
    pub(super) fn joined(
        &mut self,
        operator: BinaryOp,
        promises: [NoWrap; 2],
        value: Value,
        constants: [i64; 2],
    ) -> Option<Value> {
        let bits = self.ty(value).bits();
        let kept =
            Known::exactly(constants[0], bits).never_wraps(operator, Known::exactly(constants[1], bits));
        let no_wrap = both(kept, both(promises[0], promises[1]));
        let constant = self.like(value, operator.fold(constants[0], constants[1], bits)?);
        Some(self.promising(operator, no_wrap, value, constant))
    }

    fn add_constant(&mut self, no_wrap: NoWrap, left: Value, addend: i64) -> Option<Value> {
        if let Some((inner, first, promised)) = self.as_by(left, Add) {
            return self.joined(Add, [no_wrap, promised], inner, [first, addend]);
        } else if let Some((inner, -1, _)) = self.as_by(left, Xor) {
            let constant = self.like(left, addend.wrapping_sub(1));
            return Some(self.binary(Sub, constant, inner));
        }
        let (minuend, subtrahend, _) = self.as_binary(left, Sub)?;
        let constant = self.like(left, self.as_int(minuend)?.wrapping_add(addend));
        self.is_sole(left).then(|| self.binary(Sub, constant, subtrahend))
    }

    fn add(&mut self, left: Value, right: Value) -> Option<Value> {
        if let Some(negated) = self.as_negation(right) {
            return Some(self.binary(Sub, left, negated));
        } else if let Some((minuend, _, _)) = self.as_binary(left, Sub).filter(|it| it.1 == right) {
            return Some(minuend);
        } else if let Some((inner, addend, _)) = self.as_by(left, Add)
            && (self.is_word(left) && self.is_sole(left)
                || self.as_by(right, Add).is_some() && self.is_sole(left) && self.is_sole(right))
        {
            // Constants move outwards, where they meet each other and the offsets of addresses.
            let sum = self.binary(Add, inner, right);
            return Some(self.by(Add, sum, addend));
        }
        let ((first, factor), (second, other)) =
            (self.as_multiple(left)?, self.as_multiple(right).unwrap_or((right, 1)));
        let total = factor.wrapping_add(other);
        (first == second
            && self.is_sole(left)
            && (total.count_ones() == 1 || self.as_by(left, Mul).is_some()))
        .then(|| self.by(Mul, first, total))
    }

    pub(super) fn as_multiple(&self, value: Value) -> Option<(Value, i64)> {
        let shifted = || {
            let (inner, count, _) = self.as_by(value, Shl)?;
            (0..self.ty(value).bits().into()).contains(&count).then(|| (inner, 1 << count))
        };
        self.as_by(value, Mul).map(|(inner, factor, _)| (inner, factor)).or_else(shifted)
    }

    /// The terms of a sum or an offset.
    pub(super) fn as_sum(&self, value: Value) -> Option<[Value; 2]> {
        let (Add, _) = self[value].op.as_binary()? else { return None };
        Some([self.operand(value, 0), self.operand(value, 1)])
    }

    fn subtract(&mut self, left: Value, right: Value) -> Option<Value> {
        let other_than = |terms: Option<[Value; 2]>, term| match terms? {
            [first, other] | [other, first] if first == term => Some(other),
            _ => None,
        };
        let (left_terms, right_terms) = (self.as_sum(left), self.as_sum(right));
        if let Some(rest) = other_than(left_terms, right) {
            return Some(rest);
        } else if let Some(rest) = other_than(right_terms, left) {
            return Some(self.negate(rest));
        } else if let Some(negated) = self.as_negation(right) {
            return Some(self.binary(Add, left, negated));
        } else if let Some([first, second]) = left_terms
            && let Some((ours, theirs)) = other_than(right_terms, first)
                .map(|it| (second, it))
                .or(other_than(right_terms, second).map(|it| (first, it)))
        {
            return Some(self.binary(Sub, ours, theirs));
        } else if let Some((_, subtrahend, _)) = self.as_binary(left, Sub).filter(|it| it.0 == right) {
            return Some(self.negate(subtrahend));
        } else if let Some((minuend, subtrahend, _)) = self.as_binary(right, Sub) {
            return match (self.as_int(left), self.as_int(minuend)) {
                _ if minuend == left => Some(subtrahend),
                (Some(first), Some(second)) => Some(self.by(Add, subtrahend, first.wrapping_sub(second))),
                (Some(0), _) if self.is_sole(right) => Some(self.binary(Sub, subtrahend, minuend)),
                _ => None,
            };
        }
        let (inner, addend, _) = self.as_by(right, Add)?;
        let constant = self.like(left, self.as_int(left)?.wrapping_sub(addend));
        self.is_sole(right).then(|| self.binary(Sub, constant, inner))
    }

    fn multiply(&mut self, no_wrap: NoWrap, left: Value, factor: i64) -> Option<Value> {
        let bits = self.ty(left).bits();
        if factor == -1 {
            return Some(self.negate(left));
        } else if zero_extend(factor, bits).is_power_of_two() {
            let count = self.like(left, factor.trailing_zeros().into());
            return Some(self.promising(
                Shl,
                NoWrap { signed: no_wrap.signed && factor > 0, ..no_wrap },
                left,
                count,
            ));
        }
        self.scale(no_wrap, left, factor)
    }

    /// What a multiplication by a constant and a left shift have in common.
    pub(super) fn scale(&mut self, no_wrap: NoWrap, left: Value, factor: i64) -> Option<Value> {
        if let Some((inner, first, promised)) = self.as_by(left, Mul).filter(|_| self.is_sole(left)) {
            let no_wrap = NoWrap { signed: no_wrap.signed && factor > 0, ..no_wrap };
            return self.joined(
                Mul,
                [no_wrap, promised],
                inner,
                [first, sign_extend(factor, self.ty(left).bits())],
            );
        } else if let Some((whole, divisor @ 1.., NoWrap::BOTH)) = self.as_by(left, DivS)
            && factor % divisor == 0
        {
            return Some(self.by(Mul, whole, factor / divisor));
        }
        let (inner, addend, _) =
            self.as_by(left, Add).filter(|_| self.is_word(left) && self.is_sole(left))?;
        let product = self.by(Mul, inner, factor);
        Some(self.by(Add, product, addend.wrapping_mul(factor)))
    }

    fn divide(&mut self, operator: BinaryOp, no_wrap: NoWrap, left: Value, right: Value) -> Option<Value> {
        let (dividend, bits) = (self.known(left), self.ty(left).bits());
        if operator == RemU && dividend.range.unsigned().1 < self.known(right).range.unsigned().0 {
            return Some(left);
        } else if let Some((one, count, _)) =
            self.as_binary(right, Shl).filter(|_| matches!(operator, DivU | RemU))
            && self.as_int(one) == Some(1)
        {
            let operand = if operator == DivU { count } else { self.by(Add, right, -1) };
            return Some(self.binary(if operator == DivU { ShrU } else { And }, left, operand));
        }
        let divisor = self.as_int(right).filter(|&divisor| divisor != 0)?;
        if let Some((inner, factor)) =
            self.as_multiple(left).filter(|it| it.1 > 0 && divisor > 0 && it.1 % divisor == 0)
            && let Op::Binary(_, promised) = self[left].op
            && sign_extend(factor, bits) == factor
            && if matches!(operator, DivS | RemS) { promised.signed } else { promised.unsigned }
        {
            return Some(self.by(
                Mul,
                inner,
                if matches!(operator, DivS | DivU) { factor / divisor } else { 0 },
            ));
        }
        let is_power = zero_extend(divisor, bits).is_power_of_two();
        match operator {
            DivU if is_power => Some(self.by(ShrU, left, divisor.trailing_zeros().into())),
            RemU if is_power => Some(self.by(And, left, divisor.wrapping_sub(1))),
            DivS if divisor == -1 => Some(self.negate(left)),
            DivS | RemS
                if divisor > 0 && dividend.is_non_negative() && (no_wrap == NoWrap::NONE || is_power) =>
            {
                Some(self.binary(if operator == DivS { DivU } else { RemU }, left, right))
            }
            _ => None,
        }
    }

    pub(super) fn offset_rules(&mut self, in_bounds: bool, base: Value, bytes: Value) -> Option<Value> {
        let word = self.draft.word;
        if let Some(second) = self.as_int(bytes) {
            let (Op::Offset { in_bounds: was_in_bounds }, (inner, first)) =
                (self[base].op, constant_sum(self, base)?)
            else {
                return None;
            };
            let total = self.like(base, first.wrapping_add(second));
            return Some(self.make(
                Op::Offset { in_bounds: in_bounds && was_in_bounds },
                word,
                [inner, total],
            ));
        }
        let (index, addend, _) = self.as_by(bytes, Add).filter(|_| self.is_sole(bytes))?;
        let indexed = self.make(Op::Offset { in_bounds: false }, word, [base, index]);
        Some(self.offset(indexed, addend))
    }
}

pub(super) fn both(first: NoWrap, second: NoWrap) -> NoWrap {
    NoWrap { signed: first.signed && second.signed, unsigned: first.unsigned && second.unsigned }
}
