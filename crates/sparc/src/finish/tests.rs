//! Routines written by hand with the code that they become, and random ones that are run before and after.

mod examples;
mod machine;
mod random;
mod scheduling;

use base::{Block, Probability};
use rtl::{Os, Platform, Symbol};

use crate::Target;
use crate::isa::{Codes, Inst, IntCond, Op, Operand, Reg, RegSet, Simm13, Test};
use crate::routine::{Action, BlockData, Call, CallId, Callee, Exit, Flags, Routine, Source, Window};

fn target(word_bits: u32) -> Target {
    Target::new(Platform { word_bits, os: Os::Linux })
}

fn new_routine(target: &Target) -> Routine {
    let mut routine = Routine::new(*target, Flags { unwind_table: true, ..Flags::default() });
    routine.frame_bytes = 176;
    routine
}

impl Routine {
    fn add(&mut self, frequency: f32, actions: &[Action], exit: Exit) -> &mut BlockData {
        let steps: Vec<_> = actions.iter().map(|&action| self.step(action, Source::HEADER)).collect();
        let data = BlockData::new(self.steps.list(steps), exit, Source::HEADER, frequency, Window::Within);
        let block = self.blocks.push(data);
        &mut self.blocks[block]
    }

    fn add_call(&mut self, callee: Callee, reads: &[Reg]) -> CallId {
        let reads = reads.iter().copied().collect();
        self.calls.push(Call { callee, reads, result_bytes: None, returns_twice: false, source: None })
    }
}

const RETURN: Exit = Exit::Return { reads: RegSet::of(Reg::i(0)), skips_unimp: false };

fn symbol(number: usize) -> Callee {
    Callee::Direct(elf::Target::Symbol(Symbol::new(number)))
}

fn imm(value: i32) -> Operand {
    Simm13::of(value).into()
}

fn op(op: Op, rs1: Reg, source: impl Into<Operand>, rd: Reg) -> Action {
    Action::Inst(Inst::binary(op, rs1, source, rd))
}

fn mov(source: impl Into<Operand>, rd: Reg) -> Action {
    Action::Inst(Inst::mov(source, rd))
}

/// A volatile access.
fn ordered(op: Op, base: Reg, offset: impl Into<Operand>, data: Reg) -> Action {
    let mut inst = Inst::binary(op, base, offset, data);
    inst.is_ordered = true;
    Action::Inst(inst)
}

fn cmp(rs1: Reg, source: impl Into<Operand>) -> Action {
    op(Op::Subcc, rs1, source, Reg::G0)
}

fn jump(to: usize) -> Exit {
    Exit::Jump(Block::new(to))
}

fn when(cond: IntCond) -> Test {
    Test::Int(cond, Codes::Xcc)
}

fn branch(test: Test, chance: f32, taken: usize, otherwise: usize) -> Exit {
    let (taken, otherwise) = (Block::new(taken), Block::new(otherwise));
    Exit::Branch { test, taken, otherwise, chance: Probability::new(chance) }
}
