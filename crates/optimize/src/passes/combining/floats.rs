//! Rules for floats. All but those for operations that allow it give the same bits, apart from those of a NaN.

use rtl::BinaryOp::{self, *};
use rtl::Conversion::{self, *};
use rtl::{Condition, FloatCondition, NoWrap, Op, Outcomes, Type, UnaryOp, Value};

use super::Combiner;
use crate::fold::{self, is_small_int, real};

impl Combiner<'_, '_> {
    pub(super) fn float_rules(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            (Op::Unary(UnaryOp::FNeg), &[operand]) => self.as_float_negation(operand),
            (Op::Unary(UnaryOp::FAbs), &[operand]) if self[operand].op == op => Some(operand),
            (Op::Unary(UnaryOp::FAbs), &[operand]) => {
                self.as_float_negation(operand).map(|it| self.make(op, ty, [it]))
            }
            (Op::Binary(operator @ (FAdd | FMul), no_wrap), &[left, right])
                if real(self, left).is_some() && real(self, right).is_none() =>
            {
                Some(self.promising(operator, no_wrap, right, left))
            }
            (Op::Binary(operator, no_wrap), &[left, right]) => self
                .exact_rules(operator, no_wrap, left, right)
                .or_else(|| (no_wrap == NoWrap::BOTH).then(|| self.real_rules(operator, left, right))?),
            _ => None,
        }
    }

    fn as_float_negation(&self, value: Value) -> Option<Value> {
        (self[value].op == Op::Unary(UnaryOp::FNeg)).then(|| self.operand(value, 0))
    }

    /// `None` for a NaN, and for types other than singles and doubles.
    fn float(&mut self, ty: Type, real: f64) -> Option<Value> {
        Some(self.draft.constant(fold::rounded(real, ty)?, ty))
    }

    fn exact_rules(
        &mut self,
        operator: BinaryOp,
        no_wrap: NoWrap,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        let ty = self.ty(left);
        if let (FAdd | FSub, Some(negated)) = (operator, self.as_float_negation(right)) {
            return Some(self.promising(if operator == FAdd { FSub } else { FAdd }, no_wrap, left, negated));
        } else if let (FAdd, Some(negated)) = (operator, self.as_float_negation(left)) {
            return Some(self.promising(FSub, no_wrap, right, negated));
        }
        match (operator, real(self, right)?) {
            (FAdd | FSub, zero @ 0.0) if zero.is_sign_negative() == (operator == FAdd) => Some(left),
            (FMul | FDiv, 1.0) => Some(left),
            (FMul | FDiv, -1.0) => Some(self.make(Op::Unary(UnaryOp::FNeg), ty, [left])),
            (FMul, 2.0) if no_wrap == NoWrap::NONE => Some(self.binary(FAdd, left, left)),
            (FDiv, divisor) if divisor.to_bits() << 12 == 0 && (1e-30..1e30).contains(&divisor.abs()) => {
                let reciprocal = self.float(ty, divisor.recip())?;
                Some(self.promising(FMul, no_wrap, left, reciprocal))
            }
            _ => None,
        }
    }

    /// What holds for real numbers.
    fn real_rules(&mut self, operator: BinaryOp, left: Value, right: Value) -> Option<Value> {
        let ty = self.ty(left);
        if left == right && matches!(operator, FSub | FDiv) {
            return self.float(ty, if operator == FSub { 0.0 } else { 1.0 });
        }
        let (operator, value, constant) = match (operator, real(self, right)?) {
            (FAdd | FSub, 0.0) => return Some(left),
            (FMul, 0.0) => return Some(right),
            (FSub, constant) => (FAdd, left, -constant),
            (FDiv, constant) => (FMul, left, constant.recip()),
            (FAdd | FMul, constant) => {
                let (inner, first, NoWrap::BOTH) = self.as_binary(left, operator)? else { return None };
                let first = real(self, first)?;
                (operator, inner, if operator == FAdd { first + constant } else { first * constant })
            }
            _ => return None,
        };
        let constant = (constant as f32).is_normal().then(|| self.float(ty, constant))??;
        Some(self.promising(operator, NoWrap::BOTH, value, constant))
    }

    /// The single that a double equals.
    pub(super) fn as_single(&mut self, value: Value) -> Option<Value> {
        (self.ty(value) == Type::F64).then(|| self.as_narrow(value, Type::F32))?
    }

    /// The float of a narrower type that a float equals.
    fn as_narrow(&mut self, value: Value, ty: Type) -> Option<Value> {
        match self.as_conversion(value) {
            Some((FloatExtend, narrow)) => Some(narrow).filter(|&narrow| self.ty(narrow) == ty),
            _ => fold::narrowed(self.draft, value, ty),
        }
    }

    pub(super) fn float_conversion_rules(
        &mut self,
        conversion: Conversion,
        ty: Type,
        operand: Value,
    ) -> Option<Value> {
        match (conversion, self[operand].op, self.operands(operand)) {
            (FloatExtend, Op::Convert(FloatExtend), &[narrow]) => Some(self.convert(FloatExtend, narrow, ty)),
            (FloatRound, Op::Convert(FloatExtend), &[narrow]) if self.ty(narrow) == ty => Some(narrow),
            // Each format has over twice the bits of the one before, so rounding twice gives the narrow result.
            (FloatRound, op @ Op::Binary(FAdd | FSub | FMul | FDiv, _), &[left, right])
                if matches!(ty, Type::F32 | Type::F64) && self.is_sole(operand) =>
            {
                let operands = [self.as_narrow(left, ty)?, self.as_narrow(right, ty)?];
                Some(self.make(op, ty, operands))
            }
            (FloatRound, op @ Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt), &[wide])
                if ty == Type::F32 && self.is_sole(operand) =>
            {
                let narrow = self.as_single(wide)?;
                Some(self.make(op, ty, [narrow]))
            }
            // SPARC converts only signed integers.
            (UnsignedToFloat, ..)
                if is_small_int(self.ty(operand)) && self.known(operand).is_non_negative() =>
            {
                Some(self.convert(SignedToFloat, operand, ty))
            }
            _ => None,
        }
    }

    pub(super) fn float_comparison_rules(
        &mut self,
        test: FloatCondition,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        // A value equals itself unless it is a NaN, which soft float tests for without a call.
        if left == right {
            let simplest = match [Outcomes::EQUAL, Outcomes::UNORDERED].map(|it| test.outcomes().contains(it))
            {
                [true, false] => FloatCondition::Ordered,
                [false, true] => FloatCondition::Unordered,
                [always, _] => return Some(self.draft.int(Type::BOOL, -i64::from(always))),
            };
            return (simplest != test)
                .then(|| self.make(Op::Compare(Condition::Float(simplest)), Type::BOOL, [left, right]));
        }
        let operands = [self.as_single(left)?, self.as_single(right)?];
        Some(self.make(Op::Compare(Condition::Float(test)), Type::BOOL, operands))
    }
}
