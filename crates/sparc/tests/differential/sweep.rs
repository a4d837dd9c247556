//! Programs without control flow: each operator by itself, and trees of them.

use fastrand::Rng;
use rtl::{BinaryOp, Condition, Conversion, FloatCondition, IntCondition, Type, UnaryOp};

use crate::exprs::Generator;
use crate::samples::{self, pick};

#[derive(Clone, Copy)]
pub enum Operator {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Convert(Conversion),
    Compare(Condition),
    Slice,
    Select,
    /// Makes a vector, or takes or replaces a lane.
    Lanes,
}

pub fn operators() -> impl Iterator<Item = Operator> {
    (UnaryOp::ALL.iter().map(|&op| Operator::Unary(op)))
        .chain(BinaryOp::ALL.iter().map(|&op| Operator::Binary(op)))
        .chain(Conversion::ALL.iter().map(|&conversion| Operator::Convert(conversion)))
        .chain(IntCondition::ALL.iter().map(|&condition| Operator::Compare(Condition::Int(condition))))
        .chain(FloatCondition::ALL.iter().map(|&condition| Operator::Compare(Condition::Float(condition))))
        .chain([Operator::Slice, Operator::Select, Operator::Lanes])
}

impl Operator {
    /// One for a tree, weighted towards those that the combiner and the known bits look through.
    pub fn common(random: &mut Rng, ty: Type) -> Operator {
        use BinaryOp::*;
        use Conversion::*;
        match random.u32(..20) {
            0..12 if ty.bits() == 1 && !ty.is_float() => Operator::Compare(match random.u32(..4) {
                0 => Condition::Float(pick(random, FloatCondition::ALL)),
                _ => Condition::Int(pick(random, IntCondition::ALL)),
            }),
            0..4 => Operator::Convert(pick(random, &[SignExtend, ZeroExtend, Truncate])),
            4..14 => Operator::Binary(pick(random, &[Add, Sub, Mul, And, And, Or, Xor, Shl, ShrU, ShrS])),
            14 => Operator::Select,
            15 => Operator::Unary(pick(random, &[UnaryOp::Neg, UnaryOp::Not])),
            _ => match operators().nth(random.usize(..operators().count())).unwrap() {
                // A trap would hide the rest of the tree.
                Operator::Binary(op) if op.traps_on_overflow() && random.u32(..8) > 0 => {
                    Operator::Binary(Add)
                }
                any => any,
            },
        }
    }

    pub fn gives(self, ty: Type) -> bool {
        use Conversion::*;
        use UnaryOp::*;
        match self {
            Operator::Unary(Freeze) | Operator::Convert(Bits) | Operator::Select | Operator::Lanes => true,
            Operator::Unary(FNeg | FAbs | FSqrt | FSin | FCos) => ty.is_float(),
            Operator::Unary(SwapBytes) => ty.is_int() && ty.bits().is_multiple_of(8),
            Operator::Binary(op) => op.is_float() == ty.is_float(),
            Operator::Convert(SignExtend | ZeroExtend | ExtendNonNegative) => ty.is_int() && ty.bits() > 1,
            Operator::Convert(FloatExtend) => ty.is_float() && ty.bits() > 16,
            Operator::Convert(FloatRound) => ty.is_float() && ty.bits() < 128,
            Operator::Convert(SignedToFloat | UnsignedToFloat) => ty.is_float(),
            Operator::Unary(_) | Operator::Convert(_) => ty.is_int(),
            Operator::Compare(_) => ty.element() == Type::BOOL,
            Operator::Slice => ty.is_int() && !ty.is_vector(),
        }
    }

    pub fn is_inexact(self) -> bool {
        matches!(self, Operator::Unary(UnaryOp::FSin | UnaryOp::FCos))
    }
}

impl Generator {
    /// One operator at one type, with variable and with constant operands.
    pub fn sweep(&mut self, operator: Operator) {
        let types = std::iter::repeat_with(|| samples::any_type(&mut self.random));
        let ty = types.into_iter().find(|&ty| operator.gives(ty)).unwrap();
        let mut shapes = vec![[false, false], [false, true], [false, true], [true, false], [true, true]];
        self.random.shuffle(&mut shapes);
        // A trap ends the case, and the code for a very wide value is long.
        let is_costly =
            ty.total_bits() > 128 || matches!(operator, Operator::Binary(op) if op.traps_on_overflow());
        for is_constant in shapes.into_iter().take(if is_costly { 2 } else { 5 }) {
            let value =
                self.apply(operator, ty, &mut |this, ty, position| match is_constant[position as usize] {
                    true => this.constant(ty),
                    false => this.variable(ty),
                });
            self.observe(value);
        }
    }

    /// Expressions that share their parts.
    pub fn trees(&mut self) {
        self.is_total = self.random.bool();
        for _ in 0..self.random.u32(2..6) {
            let ty = self.some_type(|ty| ty.total_bits() <= 128);
            let depth = self.random.u32(1..=4);
            let value = self.value(ty, depth);
            let cell = self.draft.assigned(value);
            self.cells.push(cell);
        }
        for (position, cell) in self.cells.clone().into_iter().rev().enumerate() {
            if position == 0 || !self.one_in(3) {
                let value = self.draft.read(cell);
                self.observe(value);
            }
        }
    }
}
