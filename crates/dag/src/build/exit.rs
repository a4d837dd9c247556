//! Translates the ends of blocks.

use base::{Block, Probability};
use rtl::{Annotation, Exit, Subject, Type};
use smallvec::SmallVec;

use super::Translator;
use crate::{Edge, Op};

type Edges = SmallVec<[Edge; 2]>;

impl Translator<'_> {
    pub(super) fn exit(&mut self, source: Block) {
        let data = &self.function.blocks[source];
        self.reach(data.exit_origin);
        let successors = self.flow.graph.successors(self.out.block).len();
        let (op, operands) = match data.exit {
            Exit::Jump(_) => return self.jump_from(source),
            Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } if successors == 1 => {
                self.expr(value);
                return self.jump_from(source);
            }
            Exit::ComputedJump { address, .. } => {
                self.jump_address = Some(self.expr(address));
                return self.jump_from(source);
            }
            Exit::Branch { condition, .. } => (Op::Branch, smallvec::smallvec![self.expr(condition)]),
            Exit::Switch { value, cases, .. } => {
                let positions = &self.flow.positions[self.flow.blocks[self.out.block].positions][1..];
                let values = self.function.cases[cases].iter().map(|case| case.value);
                let cases = self.out.dag.cases.list(values.zip(positions.iter().copied()));
                (Op::Switch(cases), smallvec::smallvec![self.expr(value)])
            }
            Exit::Invoke { call, landing, .. } => {
                (Op::Invoke(call, landing), self.operands(data.exit.effect()))
            }
            Exit::AsmGoto { asm, .. } => (Op::Asm(asm), self.operands(data.exit.effect())),
            Exit::Return(values) if values.len() > 1 => {
                let values = self.exprs(values);
                (Op::Return, smallvec::smallvec![self.out.unique(Op::MergeValues, Type::NOTHING, &values)])
            }
            Exit::Return(values) => (Op::Return, self.exprs(values)),
            Exit::Unreachable => (Op::Unreachable, SmallVec::new()),
        };
        let edges = self.weighted_edges(source);
        self.define_controls(Subject::Exit(source));
        self.out.exit(op, &operands, &edges);
    }

    fn jump_from(&mut self, source: Block) {
        self.define_controls(Subject::Exit(source));
        self.jump();
    }

    pub(super) fn dispatch(&mut self) {
        let targets = self.flow.graph.successors(self.out.block);
        let probability = Probability::new(1.0 / targets.len().max(1) as f32);
        let edges: Edges = targets.iter().map(|&target| Edge { target, probability }).collect();
        let address =
            *self.out.dag.params(self.out.block).last().expect("the dispatch block takes an address");
        self.out.exit(if edges.is_empty() { Op::Unreachable } else { Op::ComputedJump }, &[address], &edges);
    }

    fn weighted_edges(&mut self, source: Block) -> Edges {
        let targets = self.flow.graph.successors(self.out.block);
        let positions = &self.flow.positions[self.flow.blocks[self.out.block].positions];
        let given =
            self.function.annotations.on(Subject::Exit(source)).find_map(|annotation| match annotation {
                Annotation::BranchProb(weights) if weights.len() == positions.len() => Some(weights),
                _ => None,
            });
        if given.is_none() && targets.len() > 1 {
            self.unweighted.push(self.out.block);
        }
        let mut weights: SmallVec<[f32; 2]> = smallvec::smallvec![0.0; targets.len()];
        for (index, &position) in positions.iter().enumerate() {
            weights[position as usize] += given.map_or(1.0, |given| (given[index] as f32).max(1e-4));
        }
        let total: f32 = weights.iter().sum();
        let edge =
            |(&target, weight): (&Block, f32)| Edge { target, probability: Probability::new(weight / total) };
        targets.iter().zip(weights).map(edge).collect()
    }
}
