//! Rules for extensions and truncations, and for lanes.

use base::low_mask;
use rtl::BinaryOp::*;
use rtl::Conversion::{self, *};
use rtl::{Op, Type, Value};

use super::Combiner;
use crate::analysis::range::Range;
use crate::fold::is_small_int;

impl Combiner<'_, '_> {
    pub(super) fn conversion_rules(
        &mut self,
        conversion: Conversion,
        ty: Type,
        operand: Value,
    ) -> Option<Value> {
        if let Some((condition, choices)) =
            self.as_choice(operand).filter(|_| self.is_sole(operand) && is_small_int(ty))
        {
            let [if_true, if_false] = choices.map(|choice| {
                let choice = self.like(operand, choice);
                self.convert(conversion, choice, ty)
            });
            return Some(self.select(condition, if_true, if_false));
        }
        match conversion {
            Bits | Truncate if self[operand].op == Op::Undefined => Some(self.draft.undefined(ty)),
            SignExtend | ZeroExtend | ExtendNonNegative => self.extension(conversion, ty, operand),
            Truncate => self.truncation(ty, operand),
            _ => self.float_conversion_rules(conversion, ty, operand),
        }
    }

    pub(super) fn as_extension(&self, value: Value) -> Option<(Conversion, Value)> {
        self.as_conversion(value).filter(|it| matches!(it.0, SignExtend | ZeroExtend | ExtendNonNegative))
    }

    pub(super) fn resize(&mut self, extension: Conversion, value: Value, ty: Type) -> Value {
        self.convert(if ty.bits() < self.ty(value).bits() { Truncate } else { extension }, value, ty)
    }

    fn extension(&mut self, extension: Conversion, ty: Type, operand: Value) -> Option<Value> {
        if let Some((inner, narrow)) = self.as_extension(operand) {
            return (inner != SignExtend || extension != ZeroExtend).then(|| self.convert(inner, narrow, ty));
        } else if !is_small_int(ty) {
            return None;
        } else if self[operand].op == Op::Undefined {
            return Some(self.draft.int(ty, 0));
        } else if let Some((Truncate, wide)) =
            self.as_conversion(operand).filter(|it| is_small_int(self.ty(it.1)))
        {
            let (bits, known) = (self.ty(operand).bits(), self.known(wide));
            let fits = |is_signed| Range::full(bits).extended(is_signed, known.bits()).includes(known.range);
            return match extension {
                SignExtend | ExtendNonNegative if fits(true) => Some(self.resize(SignExtend, wide, ty)),
                ZeroExtend | ExtendNonNegative if fits(false) => Some(self.resize(ZeroExtend, wide, ty)),
                ZeroExtend if self.ty(wide) == ty && bits <= 12 => {
                    Some(self.by(And, wide, low_mask(bits) as i64))
                }
                _ => None,
            };
        }
        // `a[i + 1]` then shares all but its offset with `a[i]`.
        let (inner, addend, no_wrap) =
            self.as_by(operand, Add).filter(|_| ty == self.draft.word && self.is_sole(operand))?;
        let extension = match extension {
            SignExtend | ExtendNonNegative if no_wrap.signed => SignExtend,
            ZeroExtend | ExtendNonNegative if no_wrap.unsigned && addend > 0 => ZeroExtend,
            _ => return None,
        };
        let wide = self.convert(extension, inner, ty);
        Some(self.by(Add, wide, addend))
    }

    fn truncation(&mut self, ty: Type, operand: Value) -> Option<Value> {
        if let Some((inner @ (SignExtend | ZeroExtend | ExtendNonNegative | Truncate), source)) =
            self.as_conversion(operand)
        {
            return Some(self.resize(inner, source, ty));
        } else if !is_small_int(self.ty(operand)) {
            return None;
        }
        let needed = self.demanded(operand, low_mask(ty.bits()));
        if needed != operand {
            return Some(self.convert(Truncate, needed, ty));
        }
        // Arithmetic that C widened goes back to the width that it had.
        let (Op::Binary(operator @ (Add | Sub | Mul | And | Or | Xor), _), &[left, right]) =
            (self[operand].op, self.operands(operand))
        else {
            return None;
        };
        let is_narrow = |side| {
            self.as_int(side).is_some() || self.as_extension(side).is_some_and(|it| self.ty(it.1) == ty)
        };
        (self.is_sole(operand) && is_narrow(left) && is_narrow(right) && ty.bits() != 32).then(|| {
            let [left, right] = [left, right].map(|side| self.convert(Truncate, side, ty));
            self.binary(operator, left, right)
        })
    }

    pub(super) fn lane(&mut self, vector: Value, lane: u32) -> Option<Value> {
        match (self[vector].op, self.operands(vector)) {
            (Op::Vector, lanes) => Some(lanes[lane as usize]),
            (Op::WithLane(set), &[_, value]) if set == lane => Some(value),
            (Op::WithLane(_), &[rest, _]) => {
                Some(self.make(Op::Lane(lane), self.ty(vector).element(), [rest]))
            }
            _ => None,
        }
    }
}
