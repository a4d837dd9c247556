//! Rules for conditional values.

use rtl::{BinaryOp, Conversion, IntCondition, Op, Type, Value};

use super::Combiner;
use crate::analysis::facts::int_comparison;
use crate::fold::is_small_int;

impl Combiner<'_, '_> {
    pub(super) fn select_rules(
        &mut self,
        ty: Type,
        condition: Value,
        if_true: Value,
        if_false: Value,
    ) -> Option<Value> {
        let within = |arm: Value, position| {
            (self[arm].op == Op::Select && self.operand(arm, 0) == condition)
                .then(|| self.operand(arm, position))
        };
        if self[if_false].op == Op::Undefined {
            return Some(if_true);
        } else if self[if_true].op == Op::Undefined {
            return Some(if_false);
        } else if self.ty(condition) != Type::BOOL {
            return None;
        } else if let Some((opposite, -1, _)) = self.as_by(condition, BinaryOp::Xor) {
            return Some(self.select(opposite, if_false, if_true));
        } else if let arms @ ([Some(_), _] | [_, Some(_)]) = [within(if_true, 1), within(if_false, 2)] {
            return Some(self.select(condition, arms[0].unwrap_or(if_true), arms[1].unwrap_or(if_false)));
        } else if !is_small_int(ty) {
            return None;
        }
        // With a constant on one side, the result is not some other object's address.
        if let Some((test, left, right)) = int_comparison(self, condition).filter(|it| it.0.is_equality())
            && self.as_int(right).is_some()
            && ([if_true, if_false] == [left, right] || [if_true, if_false] == [right, left])
        {
            return Some(if test == IntCondition::Eq { if_false } else { if_true });
        }
        let (condition, constant) = match (self.as_int(if_true)?, self.as_int(if_false)?) {
            (constant @ (1 | -1), 0) => (condition, constant),
            (0, constant @ (1 | -1)) => (self.not(condition), constant),
            _ => return None,
        };
        Some(self.convert(
            if constant == 1 { Conversion::ZeroExtend } else { Conversion::SignExtend },
            condition,
            ty,
        ))
    }

    /// For a choice between two integer constants, the condition and what it gives if it is true and false.
    pub(super) fn as_choice(&self, value: Value) -> Option<(Value, [i64; 2])> {
        let (Op::Select, &[condition, if_true, if_false]) = (self[value].op, self.operands(value)) else {
            return None;
        };
        Some((condition, [self.as_int(if_true)?, self.as_int(if_false)?]))
    }
}
