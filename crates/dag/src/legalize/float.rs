//! Float arithmetic: instructions where the machine has them, and otherwise routines.

use rtl::{BinaryOp, Condition, Conversion, FloatCondition, IntCondition, NoWrap, Type, UnaryOp};

use super::routine::mode;
use super::{Legalizer, Scalar};
use crate::{Node, Op, QuadRoutines, Reference};

impl<'a> Legalizer<'a> {
    pub(super) fn quad_routines(&self, ty: Type) -> Option<&'a QuadRoutines> {
        self.machine.quad.filter(|_| ty == Type::F128)
    }

    pub(super) fn float_constant(&mut self, ty: Type, bits: u128) -> Scalar {
        if !self.has_registers_for(ty) {
            let shifts = (0..ty.bits()).step_by(self.word_bits as usize);
            return Scalar {
                bits: ty.bits(),
                parts: shifts.map(|shift| self.out.constant((bits >> shift) as i64)).collect(),
            };
        }
        if bits == 0 && self.machine.has_float_zero {
            return Scalar::one(ty.bits(), self.out.pure(Op::FloatConstant(0), ty, &[]));
        }
        let pool = self.address(Reference::Pool, 0);
        Scalar::one(ty.bits(), self.out.pure(Op::LoadConstant(bits as u64), ty, &[pool]))
    }

    /// The bits of a node that [`Self::float_constant`] made.
    pub(super) fn float_constant_bits(&self, node: Node) -> Option<u64> {
        match self.out.dag[node].op {
            Op::FloatConstant(bits) | Op::LoadConstant(bits) => Some(bits),
            _ => None,
        }
    }

    pub(super) fn float_unary(&mut self, op: UnaryOp, ty: Type, value: &Scalar) -> Scalar {
        let widened = |this: &mut Self| {
            this.in_wider_precision(ty, &[value], |this, wider, wide| this.float_unary(op, wider, &wide[0]))
        };
        match op {
            UnaryOp::FSqrt if self.lacks_single(ty, self.machine.has_single_divide_and_root) => widened(self),
            UnaryOp::FNeg | UnaryOp::FAbs | UnaryOp::FSqrt if self.has_registers_for(ty) => {
                Scalar::one(ty.bits(), self.out.pure(Op::Unary(op), ty, &[value.low()]))
            }
            UnaryOp::FNeg => self.with_sign_bit(BinaryOp::Xor, value, false),
            UnaryOp::FAbs => self.with_sign_bit(BinaryOp::And, value, true),
            _ if ty == Type::F16 => widened(self),
            UnaryOp::FSqrt if let Some(quad) = self.quad_routines(ty) => {
                self.call_quad(quad.square_root, ty, &[value], ty)
            }
            _ => {
                let suffix = ["f", "", "l"][ty.bits().ilog2() as usize - 5];
                self.call_on(&format!("{}{suffix}", op.name()), ty, &[value], ty)
            }
        }
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, ty: Type, left: &Scalar, right: &Scalar) -> Scalar {
        if op == BinaryOp::FCopySign {
            return self.copy_sign(ty, left, right);
        }
        let has_single = match op {
            BinaryOp::FMul => self.machine.has_single_multiply,
            BinaryOp::FDiv => self.machine.has_single_divide_and_root,
            _ => true,
        };
        if ty == Type::F16 || self.lacks_single(ty, has_single) {
            return self.in_wider_precision(ty, &[left, right], |this, wider, wide| {
                this.float_binary(op, wider, &wide[0], &wide[1])
            });
        }
        if self.has_registers_for(ty) {
            return Scalar::one(
                ty.bits(),
                self.out.pure(Op::Binary(op, NoWrap::NONE), ty, &[left.low(), right.low()]),
            );
        }
        let quad = self.quad_routines(ty);
        let (stem, for_quads) = match op {
            BinaryOp::FAdd => ("add", quad.map(|quad| quad.add)),
            BinaryOp::FSub => ("sub", quad.map(|quad| quad.subtract)),
            BinaryOp::FMul => ("mul", quad.map(|quad| quad.multiply)),
            BinaryOp::FDiv => ("div", quad.map(|quad| quad.divide)),
            _ => unreachable!("{op:?} on a float"),
        };
        match for_quads {
            Some(name) => self.call_quad(name, ty, &[left, right], ty),
            None => self.call_on(&format!("__{stem}{}3", mode(ty)), ty, &[left, right], ty),
        }
    }

    fn copy_sign(&mut self, ty: Type, magnitude: &Scalar, sign: &Scalar) -> Scalar {
        let sign = self.bits_of(ty, sign);
        let negative = self.is_negative(&sign);
        let positive = self.float_unary(UnaryOp::FAbs, ty, magnitude);
        let negated = self.float_unary(UnaryOp::FNeg, ty, &positive);
        self.select(negative, &negated, &positive)
    }

    /// Combines a float's bits with its sign bit, or with all the others.
    fn with_sign_bit(&mut self, op: BinaryOp, value: &Scalar, inverted: bool) -> Scalar {
        let sign = 1i64 << ((value.bits - 1) % self.word_bits);
        let mut result = value.clone();
        result.parts[value.parts.len() - 1] =
            self.out.with_constant(op, value.high(), if inverted { !sign } else { sign });
        result
    }

    fn lacks_single(&self, ty: Type, has_instruction: bool) -> bool {
        ty == Type::F32 && self.machine.has_floats && !has_instruction
    }

    /// The next precision has enough bits that rounding twice gives what rounding once would.
    fn in_wider_precision(
        &mut self,
        ty: Type,
        values: &[&Scalar],
        compute: impl FnOnce(&mut Self, Type, &[Scalar]) -> Scalar,
    ) -> Scalar {
        let wider = if ty == Type::F16 { Type::F32 } else { Type::F64 };
        let wide: Vec<Scalar> =
            values.iter().map(|value| self.convert(Conversion::FloatExtend, ty, value, wider)).collect();
        let result = compute(self, wider, &wide);
        self.convert(Conversion::FloatRound, wider, &result, ty)
    }

    pub(super) fn widen_half(&mut self, value: &Scalar) -> Scalar {
        self.call_on("__extendhfsf2", Type::F16, &[value], Type::F32)
    }

    /// Gives zero or one.
    pub(super) fn float_compare(
        &mut self,
        condition: FloatCondition,
        ty: Type,
        left: &Scalar,
        right: &Scalar,
    ) -> Node {
        if self.has_registers_for(ty) {
            // Only a NaN is unordered with itself, which spares loading the constant.
            let tests_nan = matches!(condition, FloatCondition::Ordered | FloatCondition::Unordered);
            let is_zero = self.float_constant_bits(right.low()) == Some(0);
            let operands = [left.low(), if tests_nan && is_zero { left.low() } else { right.low() }];
            return self.out.pure(Op::Compare(Condition::Float(condition)), self.machine.word, &operands);
        }
        match ty {
            Type::F16 => {
                let (left, right) = (self.widen_half(left), self.widen_half(right));
                self.float_compare(condition, Type::F32, &left, &right)
            }
            _ if let Some(quad) = self.quad_routines(ty) => {
                let outcome = self.call_quad(quad.compare, ty, &[left, right], Type::I32).low();
                // The routine numbers less before greater, which is the order of the swapped condition.
                let accepted = self.out.constant(condition.swapped().outcomes().bits().into());
                let shifted = self.out.binary(BinaryOp::ShrU, accepted, outcome);
                self.out.with_constant(BinaryOp::And, shifted, 1)
            }
            _ => self.compare_by_routine(condition, ty, left, right),
        }
    }

    /// Each of these routines answers its own question by the sign of its result, and "no" for a NaN.
    fn compare_by_routine(
        &mut self,
        condition: FloatCondition,
        ty: Type,
        left: &Scalar,
        right: &Scalar,
    ) -> Node {
        let (stem, test) = match condition {
            FloatCondition::Eq => ("eq", IntCondition::Eq),
            FloatCondition::Gt => ("gt", IntCondition::GtS),
            FloatCondition::Ge => ("ge", IntCondition::GeS),
            FloatCondition::Lt => ("lt", IntCondition::LtS),
            FloatCondition::Le => ("le", IntCondition::LeS),
            // No call: clang turns the test inside `__unordsf2` into this very comparison.
            FloatCondition::Unordered => {
                let [left, right] = [left, right].map(|value| self.is_nan(ty, value));
                return self.out.binary(BinaryOp::Or, left, right);
            }
            FloatCondition::LessOrGreater => {
                let [less, greater] = [FloatCondition::Lt, FloatCondition::Gt]
                    .map(|side| self.compare_by_routine(side, ty, left, right));
                return self.out.binary(BinaryOp::Or, less, greater);
            }
            _ => {
                let opposite = self.compare_by_routine(condition.negated(), ty, left, right);
                return self.out.with_constant(BinaryOp::Xor, opposite, 1);
            }
        };
        let answer = self.call_on(&format!("__{stem}{}2", mode(ty)), ty, &[left, right], Type::I32);
        self.compare_constant(test, &answer, 0)
    }

    /// For a float without registers.
    fn is_nan(&mut self, ty: Type, value: &Scalar) -> Node {
        let (fraction_bits, bias) = format(ty);
        let infinity = self.float_constant(ty, u128::from(2 * bias + 1) << fraction_bits);
        let magnitude = self.float_unary(UnaryOp::FAbs, ty, value);
        self.compare(IntCondition::GtU, &magnitude, &infinity)
    }
}

/// A float's fraction bits and exponent bias.
pub(super) fn format(ty: Type) -> (u32, u32) {
    [(10, 15), (23, 127), (52, 1023), (112, 16383)][ty.bits().ilog2() as usize - 4]
}
