//! Terminators.

use base::Block;
use rtl::{Case, Conversion, Edge, IntCondition, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Emitter;
use crate::Result;
use crate::ir::{Hint, Instruction, Operand};

impl Emitter<'_> {
    pub(super) fn terminator(&mut self, terminator: &mut Instruction, hint: Option<&Hint>) -> Result {
        let mut deciding = self.rtl.block();
        match terminator {
            Instruction::Jump(target) => self.jump(*target, &[]),
            Instruction::Branch(condition, targets) => {
                let (condition, edges) =
                    (self.scalar(condition), targets.map(|target| self.edge(target, &[])));
                self.rtl.exit(Op::Branch, &[condition], edges);
            }
            Instruction::Return(value) => {
                let mut values = value.as_ref().map(|value| self.members(value)).unwrap_or_default();
                self.leave_frame();
                self.coerce_returned(&mut values);
                self.rtl.exit(Op::Return, &values, []);
            }
            Instruction::Switch { value, default, cases } => {
                self.switch(value, *default, cases);
                deciding = self.rtl.block();
            }
            Instruction::ComputedJump(address, targets) => {
                let (address, mut seen) = (self.scalar(address), FxHashSet::default());
                targets.retain(|&target| seen.insert(target));
                let edges: Vec<Edge> = targets.iter().map(|&target| self.edge(target, &[])).collect();
                self.rtl.exit(Op::ComputedJump, &[address], edges);
            }
            Instruction::Invoke { call, normal, pad } => self.invoke(call, *normal, *pad)?,
            Instruction::AsmGoto(call, targets) => self.asm_goto(call, targets)?,
            Instruction::Resume(exception) => self.resume(exception),
            _ => _ = self.rtl.exit(Op::Unreachable, &[], []),
        }
        if let Some(Hint::BranchWeights(weights)) = hint {
            self.weigh_edges(deciding, weights);
        }
        Ok(())
    }

    /// RTL switches on at most 64 bits, so cases beyond that are tested one by one first.
    fn switch(&mut self, value: &Operand, default: Block, cases: &[(Operand, Block)]) {
        let (shape, mut value, first_case) = (value.shape(), self.scalar(value), self.rtl.cases.len());
        let (mut targets, mut positions) = (vec![default], FxHashMap::from_iter([(default, 0)]));
        for &(ref case, target) in cases {
            if let Operand::Number(_, value) = *case {
                let edge = *positions.entry(target).or_insert_with(|| {
                    targets.push(target);
                    targets.len() as u32 - 1
                });
                self.rtl.cases.push(Case { value, edge });
            } else {
                let case = self.scalar(case);
                let (matches, edge) =
                    (self.rtl.compare(IntCondition::Eq, value, case), self.edge(target, &[]));
                self.rtl.leave_if(matches, edge);
            }
        }
        if shape.bits() > 64 {
            let (is_large, edge) =
                (self.rtl.exceeds(rtl::Extension::Sign, value, 64), self.edge(default, &[]));
            self.rtl.leave_if(is_large, edge);
            value = self.rtl.convert(Conversion::Truncate, value, Type::I64);
        }
        let edges: Vec<Edge> = targets.into_iter().map(|target| self.edge(target, &[])).collect();
        let cases = self.rtl.cases.since(first_case);
        self.rtl.exit(Op::Switch(cases), &[value], edges);
    }

    /// Weights are only a hint, so any that do not fit the exit are ignored.
    fn weigh_edges(&mut self, block: Block, weights: &[u32]) {
        let edges: Vec<u32> = match self.rtl.op(self.rtl.blocks[block].exit) {
            Op::Switch(cases) => {
                [0].into_iter().chain(self.rtl.cases[cases].iter().map(|it| it.edge)).collect()
            }
            _ => (0..self.rtl.edges(block).len() as u32).collect(),
        };
        if weights.len() == edges.len() && edges.len() > 1 {
            for (edge, &weight) in edges.into_iter().zip(weights) {
                let so_far = self.rtl.edges(block)[edge as usize].weight.unwrap_or(0);
                self.rtl.set_weight(block, edge as usize, Some(so_far.saturating_add(weight)));
            }
        }
    }
}
