//! Integer arithmetic on words.

use dag::Node;
use rtl::{BinaryOp, Conversion, Extension, Problem, UnaryOp};

use super::{Selector, immediate};
use crate::isa::{Features, Inst, Op, Simm13};
use crate::selected::Var;

impl Selector<'_> {
    pub(super) fn integer(&mut self, node: Node, result: Var) -> Result<(), Problem> {
        let left = self.operand(node, 0);
        if matches!(self.dag[node].op, dag::Op::Binary(op, _) if self.needs_y(op)) {
            self.overwrite_y()?;
        }
        match self.dag[node].op {
            dag::Op::Binary(op, _) => self.binary(op, left, self.operand(node, 1), result),
            dag::Op::ShiftLow(extension) => {
                self.shift(low_shift(extension), left, self.operand(node, 1), 31, result);
            }
            dag::Op::ExtendIn(extension, bits) => self.extend(extension, bits.into(), left, 0, result),
            dag::Op::Unary(UnaryOp::CountOnes) => {
                let mut value = self.register(left);
                if !self.target.is_64_bit() {
                    // The register's upper half counts too.
                    value = self.compute(Op::Srl, value, immediate(0));
                }
                self.out.emit(Inst::unary(Op::Popc, value, result));
            }
            other => unreachable!("{other:?} is not legal on integers"),
        }
        Ok(())
    }

    fn needs_y(&self, op: BinaryOp) -> bool {
        !self.target.is_64_bit() && op.divides() || op == BinaryOp::Mul && !self.features.has(Features::V9)
    }

    fn binary(&mut self, op: BinaryOp, left: Node, right: Node, result: Var) {
        let (constant, top) = (self.dag.constant(right), self.for_word(63, 31));
        let op = match op {
            BinaryOp::Add if let Some(place) = self.frame_place(left, constant) => {
                return self.frame_address(place, result);
            }
            BinaryOp::Add if constant == Some(4096) => {
                let left = self.register(left);
                return self.out.emit(Inst::binary(Op::Sub, left, immediate(-4096), result));
            }
            BinaryOp::And if let Some(bits) = self.costly_low_mask(right) => {
                return self.extend(Extension::Zero, bits, left, 0, result);
            }
            BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                let (op, left, right) = self.logic(op, left, right);
                return self.simple(op, left, right, result);
            }
            BinaryOp::Shl => {
                if let (dag::Op::ExtendIn(extension, bits), Some(count @ 1..64)) =
                    (self.dag[left].op, constant)
                    && bits != 32
                    && count + i64::from(bits) <= top
                    && self.uses.is_private(left)
                {
                    return self.extend(extension, bits.into(), self.operand(left, 0), count as i32, result);
                }
                return self.shift(self.for_word(Op::Sllx, Op::Sll), left, right, top, result);
            }
            BinaryOp::ShrU => return self.shift(self.right_shift(Extension::Zero), left, right, top, result),
            BinaryOp::ShrS => return self.shift(self.right_shift(Extension::Sign), left, right, top, result),
            BinaryOp::MulHighU => {
                let (left, right) = (self.register(left), self.register(right));
                return self.out.emit(Inst::binary(Op::Umulxhi, left, right, result));
            }
            BinaryOp::Add | BinaryOp::Sub if self.add_carry(op, left, right, result) => return,
            BinaryOp::Mul if self.needs_y(op) => Op::Smul,
            BinaryOp::DivS if self.needs_y(op) => {
                return self.divide_word(Extension::Sign, left, right, result);
            }
            BinaryOp::DivU if self.needs_y(op) => {
                return self.divide_word(Extension::Zero, left, right, result);
            }
            BinaryOp::Add => Op::Add,
            BinaryOp::Sub => Op::Sub,
            BinaryOp::Eqv => Op::Xnor,
            BinaryOp::Mul => Op::Mulx,
            BinaryOp::DivS => Op::Sdivx,
            BinaryOp::DivU => Op::Udivx,
            other => unreachable!("{other:?} is not legal on integers"),
        };
        self.simple(op, left, right, result);
    }

    fn simple(&mut self, op: Op, left: Node, right: Node, result: Var) {
        let (left, right) = (self.register(left), self.source(right));
        self.out.emit(Inst::binary(op, left, right, result));
    }

    /// The instruction for `and`, `or` or `xor` and its sources, with a complement of either taken in.
    pub(super) fn logic(&self, op: BinaryOp, left: Node, right: Node) -> (Op, Node, Node) {
        let (plain, complemented) = match op {
            BinaryOp::And => (Op::And, Op::Andn),
            BinaryOp::Or => (Op::Or, Op::Orn),
            _ => (Op::Xor, Op::Xnor),
        };
        let complement_of = |node| {
            let is_complement = matches!(self.dag.as_binary_constant(node, BinaryOp::Xor), Some((_, -1)));
            (is_complement && !self.uses.has_hotter_user(node)).then(|| self.operand(node, 0))
        };
        let is_immediate = self.dag.constant(right).and_then(Simm13::new).is_some();
        match (complement_of(left), complement_of(right)) {
            (_, Some(inner)) => (complemented, left, inner),
            (Some(inner), None) if !is_immediate => (complemented, right, inner),
            _ => (plain, left, right),
        }
    }

    /// The width of a mask that is made for one use, and takes more instructions than two shifts would.
    fn costly_low_mask(&self, mask: Node) -> Option<i32> {
        let value = self.dag.constant(mask)?;
        let is_low = value >= 1 << 12 && value & value.wrapping_add(1) == 0;
        (is_low && self.uses.is_private(mask)).then_some(value.trailing_ones() as i32)
    }

    fn shift(&mut self, op: Op, value: Node, count: Node, top: i64, result: Var) {
        let value = self.register(value);
        let count = match self.dag.constant(count) {
            Some(count) => immediate((count & top) as i32),
            None => self.register(count).into(),
        };
        self.out.emit(Inst::binary(op, value, count, result));
    }

    /// Extends so many low bits, and shifts them left by `raised`.
    fn extend(&mut self, extension: Extension, bits: i32, node: Node, raised: i32, result: Var) {
        if bits == 32 && self.dag[node].op == dag::Op::Convert(Conversion::Bits) && self.uses.is_private(node)
        {
            let float = self.operand(node, 0);
            if self.dag[float].ty == rtl::Type::F32 {
                let float = self.register(float);
                return self.single_to_integer(float, extension, result);
            }
        }
        let value = self.register(node);
        if bits == 32 {
            return self.out.emit(Inst::binary(low_shift(extension), value, immediate(0), result));
        }
        let spare = self.for_word(64, 32) - bits;
        let high = self.compute(self.for_word(Op::Sllx, Op::Sll), value, immediate(spare));
        self.out.emit(Inst::binary(self.right_shift(extension), high, immediate(spare - raised), result));
    }

    pub(super) fn right_shift(&self, extension: Extension) -> Op {
        self.for_word(if extension == Extension::Sign { Op::Srax } else { Op::Srlx }, low_shift(extension))
    }
}

fn low_shift(extension: Extension) -> Op {
    if extension == Extension::Sign { Op::Sra } else { Op::Srl }
}
