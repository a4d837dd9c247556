//! Reads and writes of pinned registers. An instruction names such a register itself wherever it can.

use dag::{Dag, Node};
use rtl::Problem;
use rustc_hash::FxHashMap;

use super::{Selector, immediate};
use crate::cells::STATE_REGISTERS;
use crate::isa::{Inst, Op, Position, Reg, Simm13};
use crate::registers::class_of;
use crate::selected::Var;

/// For each read of a register, the next node in its block that may change that register.
pub(super) fn next_changes(dag: &Dag) -> FxHashMap<Node, Node> {
    let mut changes = FxHashMap::default();
    for block in dag.blocks.indices() {
        let mut reads: Vec<(u8, Node)> = Vec::new();
        for &node in dag.schedule(block) {
            let overwrites = |number: u8| match dag[node].op {
                // A double overlaps two singles.
                dag::Op::WriteRegister(written) => {
                    written == number || number >= 32 && written | 1 == number | 1
                }
                dag::Op::Site(_) | dag::Op::Primitive(_) => true,
                _ => false,
            };
            changes.extend(
                reads.extract_if(.., |(number, _)| overwrites(*number)).map(|(_, read)| (read, node)),
            );
            if let dag::Op::ReadRegister(number) = dag[node].op {
                reads.push((number, node));
            }
        }
    }
    changes
}

impl Selector<'_> {
    /// The register that a node read, if it still holds that value.
    pub(super) fn still_pinned(&mut self, node: Node, number: u8) -> Option<Var> {
        let is_current = self.dag[node].block == self.block
            && self.next_changes.get(&node).is_none_or(|&change| self.node <= change);
        (is_current && number < STATE_REGISTERS).then(|| self.pinned(number))
    }

    fn pinned(&mut self, number: u8) -> Var {
        let register = Reg::new(number);
        self.frame.needs_window |= (Reg::o(0)..=Reg::I7).contains(&register);
        self.frame.address_is_taken |= matches!(register, Reg::SP | Reg::FP);
        if register == Reg::FP { self.target.frame_base } else { register }.into()
    }

    pub(super) fn read_register(&mut self, node: Node, number: u8, result: Var) {
        let inst = match number.checked_sub(STATE_REGISTERS) {
            None => Inst::copy(class_of(self.dag[node].ty), self.pinned(number), result),
            Some(0) => Inst::unary(Op::RdY, Var::ZERO, result),
            Some(state) => Inst::unary(Op::RdAsr, Var::ZERO, result).with(Position::Rs1.bits(), state.into()),
        };
        self.out.emit(inst);
    }

    pub(super) fn write_register(&mut self, node: Node, number: u8) -> Result<(), Problem> {
        let value = self.operand(node, 0);
        if let Some(state) = number.checked_sub(STATE_REGISTERS) {
            let inst = Inst::compare(
                if state == 0 { Op::WrY } else { Op::WrAsr },
                self.register(value),
                immediate(0),
            );
            self.out.emit(if state == 0 { inst } else { inst.with(Position::Rd.bits(), state.into()) });
            return Ok(());
        }
        self.frame.moves_stack_pointer |= number == Reg::SP.number();
        let register = self.pinned(number);
        // These write their result last, and may do so here instead of where they stand.
        let is_one_step = match self.dag[value].op {
            dag::Op::Constant(constant) => Simm13::new(constant).is_some(),
            _ if !self.uses.is_private(value) || self.dag[value].block != self.block => false,
            dag::Op::Load(memory) => memory.access.is_plain() && value + 1 == node && register != Var::ZERO,
            dag::Op::Binary(..) | dag::Op::Unary(_) | dag::Op::ShiftLow(_) | dag::Op::ExtendIn(..) => true,
            dag::Op::LoadConstant(_) | dag::Op::GlobalEntry(_) | dag::Op::AddressLow(..) => true,
            _ => false,
        };
        // The stack pointer must be valid after every instruction.
        if is_one_step && number != Reg::SP.number() {
            return self.select_node(value, register);
        }
        let source = self.register(value);
        self.out.emit(Inst::copy(class_of(self.dag[value].ty), source, register));
        Ok(())
    }
}
