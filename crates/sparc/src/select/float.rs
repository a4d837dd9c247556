//! Float arithmetic, conversions, and moves between integer and float registers.

use dag::Node;
use rtl::{BinaryOp, Conversion, Extension, Type, UnaryOp};

use super::Selector;
use crate::isa::{Class, Features, Inst, Op};
use crate::registers::class_of;
use crate::selected::Var;

impl Selector<'_> {
    pub(super) fn float(&mut self, node: Node, result: Var) {
        let ops = match self.dag[node].op {
            dag::Op::Unary(UnaryOp::FNeg) => [Op::Fnegs, Op::Fnegd],
            dag::Op::Unary(UnaryOp::FAbs) => [Op::Fabss, Op::Fabsd],
            dag::Op::Unary(UnaryOp::FSqrt) => [Op::Fsqrts, Op::Fsqrtd],
            dag::Op::Binary(BinaryOp::FAdd, _) => [Op::Fadds, Op::Faddd],
            dag::Op::Binary(BinaryOp::FSub, _) => [Op::Fsubs, Op::Fsubd],
            dag::Op::Binary(BinaryOp::FMul, _) => [Op::Fmuls, Op::Fmuld],
            dag::Op::Binary(BinaryOp::FDiv, _) => [Op::Fdivs, Op::Fdivd],
            other => unreachable!("{other:?} is not legal on floats"),
        };
        let (op, first) = (ops[self.is_double(node)], self.register(self.operand(node, 0)));
        let inst = match self.dag.operands(node).len() {
            1 => Inst::unary(op, first, result),
            _ => Inst::binary(op, first, self.register(self.operand(node, 1)), result),
        };
        self.out.emit(inst);
    }

    pub(super) fn convert(&mut self, node: Node, result: Var) {
        let operand = self.operand(node, 0);
        let (from, to, value) = (self.is_double(operand), self.is_double(node), self.register(operand));
        let op = match self.dag[node].op {
            dag::Op::Convert(Conversion::Bits) => {
                return self.move_bits(
                    value,
                    class_of(self.dag[operand].ty),
                    result,
                    class_of(self.dag[node].ty),
                );
            }
            dag::Op::FloatToInteger => [[Op::Fstoi, Op::Fstox], [Op::Fdtoi, Op::Fdtox]][from][to],
            dag::Op::IntegerToFloat => [[Op::Fitos, Op::Fitod], [Op::Fxtos, Op::Fxtod]][from][to],
            _ => [Op::Fstod, Op::Fdtos][from],
        };
        self.out.emit(Inst::unary(op, value, result));
    }

    /// One for a double and zero for a single.
    pub(super) fn is_double(&self, node: Node) -> usize {
        usize::from(self.dag[node].ty == Type::F64)
    }

    /// One of the two classes is [`Class::Int`].
    pub(super) fn move_bits(&mut self, value: Var, from: Class, result: Var, to: Class) {
        let ops = match (from, to) {
            (Class::Single, _) => return self.single_to_integer(value, Extension::Zero, result),
            (Class::Double, _) => [Op::Movdtox, Op::Stdf, Op::Ldx],
            (_, Class::Single) => [Op::Movwtos, Op::St, Op::Ldf],
            _ => [Op::Movxtod, Op::Stx, Op::Lddf],
        };
        self.cross(ops, value, result);
    }

    pub(super) fn single_to_integer(&mut self, value: Var, extension: Extension, result: Var) {
        match extension {
            Extension::Sign => self.cross([Op::Movstosw, Op::Stf, Op::Ldsw], value, result),
            Extension::Zero => self.cross([Op::Movstouw, Op::Stf, Op::Ld], value, result),
        }
    }

    fn cross(&mut self, [direct, store, load]: [Op; 3], value: Var, result: Var) {
        if self.features.has(Features::VIS3) {
            return self.out.emit(Inst::unary(direct, value, result));
        }
        let scratch = self.scratch();
        self.out.sequence(&[scratch.access(store, value), scratch.access(load, result)], None);
    }
}
