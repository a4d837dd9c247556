//! Translates expression trees.

use base::List;
use rtl::{BinaryOp, Conversion, Effect, Expr, ExprData, ExprKind, Type};

use super::{Operands, Translator};
use crate::{Area, Memory, Node, Op, Reference};

impl Translator<'_> {
    /// What an effect that is not parallel reads.
    pub(super) fn operands(&mut self, effect: Effect) -> Operands {
        let mut operands = Operands::new();
        self.function.each_root(effect, |root| operands.push(self.expr(root)));
        operands
    }

    pub(super) fn exprs(&mut self, exprs: List<Expr>) -> Operands {
        self.function.expr_lists[exprs].iter().map(|&expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: Expr) -> Node {
        let ExprData { ty, kind } = self.function.exprs[expr];
        match kind {
            ExprKind::Cell(cell) => self.read(cell),
            ExprKind::Int(value) => self.out.integer(ty, value),
            ExprKind::Float(bits) => self.out.pure(Op::FloatConstant(bits), ty, &[]),
            ExprKind::Wide(limbs) => self.wide_constant(ty, &self.function.limbs[limbs]),
            ExprKind::Undefined => self.out.undefined(ty),
            ExprKind::Symbol(symbol) => self.out.pure(Op::Address(Reference::Symbol(symbol), 0), ty, &[]),
            ExprKind::Label(block) => self.out.pure(Op::Address(Reference::Label(block), 0), ty, &[]),
            ExprKind::String(bytes) => self.out.pure(Op::Address(Reference::String(bytes), 0), ty, &[]),
            ExprKind::Slot(slot) => self.out.pure(Op::Frame(Area::Slot(slot)), ty, &[]),
            ExprKind::Load(address, access) => {
                let address = self.expr(address);
                self.out.load(Memory::new(access, 0), ty, address)
            }
            ExprKind::Unary(op, operand) => self.apply(Op::Unary(op), ty, [operand]),
            ExprKind::Binary(op, no_wrap, left, right) => {
                let (left, right) = (self.expr(left), self.expr(right));
                if op.traps_on_overflow() {
                    self.out.effect(Op::Binary(op, no_wrap), ty, &[left, right])
                } else {
                    self.out.promising_binary(op, no_wrap, left, right)
                }
            }
            ExprKind::Convert(conversion, operand) => {
                let operand = self.expr(operand);
                self.out.convert(conversion, ty, operand)
            }
            ExprKind::Slice(operand, ranges) => {
                let operand = self.expr(operand);
                self.slice(operand, &self.function.bit_ranges[ranges])
            }
            ExprKind::Compare(condition, left, right) => {
                self.apply(Op::Compare(condition), ty, [left, right])
            }
            ExprKind::SetFlags(left, right) => self.apply(Op::BuildPair, ty, [left, right]),
            ExprKind::ReadFlags(condition, flags) => {
                let flags = self.expr(flags);
                let compared = self.out.ty(flags).compared().expect("only condition codes are read");
                let sides = [0, 1].map(|side| self.out.pure(Op::ExtractElement(side), compared, &[flags]));
                self.out.pure(Op::Compare(condition), ty, &sides)
            }
            ExprKind::Select(condition, if_true, if_false) => {
                self.apply(Op::Select, ty, [condition, if_true, if_false])
            }
            ExprKind::Vector(lanes) => {
                let lanes = self.exprs(lanes);
                self.out.pure(Op::Vector, ty, &lanes)
            }
            ExprKind::Lane(vector, lane) => self.apply(Op::ExtractElement(lane), ty, [vector]),
            ExprKind::WithLane(vector, lane, value) => {
                self.apply(Op::InsertElement(lane), ty, [vector, value])
            }
        }
    }

    fn apply<const N: usize>(&mut self, op: Op, ty: Type, operands: [Expr; N]) -> Node {
        let operands = operands.map(|operand| self.expr(operand));
        self.out.pure(op, ty, &operands)
    }

    fn wide_constant(&mut self, ty: Type, limbs: &[u64]) -> Node {
        let mut pieces = Operands::new();
        for (low, &limb) in (0..ty.bits()).step_by(64).zip(limbs) {
            pieces.push(self.out.integer(Type::int((ty.bits() - low).min(64)), limb as i64));
        }
        let joined = self.join(&pieces);
        self.out.convert(Conversion::Bits, ty, joined)
    }

    fn slice(&mut self, value: Node, ranges: &[(u32, u32)]) -> Node {
        let ty = self.out.ty(value);
        let mut pieces = Operands::new();
        for &(high, low) in ranges.iter().rev() {
            let count = self.out.integer(Type::I64, low.into());
            let fit = if ty.bits() < 64 { Conversion::Truncate } else { Conversion::ZeroExtend };
            let count = self.out.convert(fit, ty, count);
            let shifted = self.out.binary(BinaryOp::ShrU, value, count);
            pieces.push(self.out.convert(Conversion::Truncate, Type::int(high - low + 1), shifted));
        }
        self.join(&pieces)
    }

    /// One integer from several, the lowest first.
    fn join(&mut self, pieces: &[Node]) -> Node {
        if let [only] = pieces {
            return *only;
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let halves = [self.join(low), self.join(high)];
        let bits = halves.iter().map(|&half| self.out.ty(half).bits()).sum();
        self.out.pure(Op::BuildPair, Type::int(bits), &halves)
    }
}
