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
        let (op, first) = (self.for_precision(node, ops), self.register(self.operand(node, 0)));
        let inst = match self.dag.operands(node).len() {
            1 => Inst::unary(op, first, result),
            _ => Inst::binary(op, first, self.register(self.operand(node, 1)), result),
        };
        self.out.emit(inst);
    }

    pub(super) fn convert(&mut self, node: Node, result: Var) {
        let operand = self.operand(node, 0);
        let value = self.register(operand);
        // An integer that is converted lies in a float register of its own size.
        let by_sizes = |ops: [[Op; 2]; 2]| self.for_precision(node, self.for_precision(operand, ops));
        let op = match self.dag[node].op {
            dag::Op::Convert(Conversion::Bits) => {
                let [from, to] = [operand, node].map(|node| class_of(self.dag[node].ty));
                return self.move_bits(value, from, result, to);
            }
            dag::Op::FloatToInteger => by_sizes([[Op::Fstoi, Op::Fstox], [Op::Fdtoi, Op::Fdtox]]),
            dag::Op::IntegerToFloat => by_sizes([[Op::Fitos, Op::Fitod], [Op::Fxtos, Op::Fxtod]]),
            _ => self.for_precision(operand, [Op::Fstod, Op::Fdtos]),
        };
        self.out.emit(Inst::unary(op, value, result));
    }

    /// Picks by the precision of a node's value.
    pub(super) fn for_precision<T>(&self, node: Node, [single, double]: [T; 2]) -> T {
        if self.dag[node].ty == Type::F64 { double } else { single }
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
