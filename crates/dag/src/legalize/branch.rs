//! The ends of blocks, and the control flow that expansions need.

use base::{Block, Probability};
use rtl::{BinaryOp, Extension, UnaryOp};
use smallvec::SmallVec;

use super::{Legalizer, Parts};
use crate::{Edge, Node, Op};

/// How deep a condition's `and`s and `or`s are turned into branches.
const SPLIT_DEPTH: u32 = 4;

impl Legalizer<'_> {
    pub(super) fn copy_exit(&mut self, block: Block, exit: Node) {
        let (operands, successors) = (self.old.operands(exit), self.old.successors(block));
        match self.old[exit].op {
            Op::Jump => self.copy_jump(successors[0].target, operands),
            Op::Branch => {
                let targets = [self.block(successors[0].target), self.block(successors[1].target)];
                let depth = if self.machine.optimize { SPLIT_DEPTH } else { 0 };
                self.branch_on(operands[0], targets, successors[0].probability.get(), depth);
            }
            Op::Switch(cases) => self.switch(block, operands[0], &self.old.cases[cases]),
            Op::ComputedJump => {
                let address = self.word(operands[0]);
                self.exit_like(block, Op::ComputedJump, &[address]);
            }
            Op::Return => {
                let values = self.scalars(operands);
                self.return_values(&values);
            }
            Op::Invoke(call, landing) => self.copy_invoke(block, exit, call, landing),
            Op::ReturnCall(call) => self.copy_return_call(exit, call),
            Op::Asm(asm) => self.copy_asm_goto(block, exit, asm),
            _ => _ = self.out.exit(Op::Unreachable, &[], &[]),
        }
    }

    /// Ends the current block with the copies of an old block's successors.
    pub(super) fn exit_like(&mut self, block: Block, op: Op, operands: &[Node]) -> Node {
        let edges =
            self.old.successors(block).iter().map(|edge| Edge { target: self.block(edge.target), ..*edge });
        let edges: SmallVec<[Edge; 2]> = edges.collect();
        self.out.exit(op, operands, &edges)
    }

    fn copy_jump(&mut self, target: Block, operands: &[Node]) {
        if self.continues_predecessor(target) {
            for (&param, &operand) in self.old.params(target).iter().zip(operands) {
                if self.uses[param] > 0 {
                    let parts = self.parts(operand);
                    self.define(param, &parts);
                }
            }
            return;
        }
        let mut arguments = Parts::new();
        for (&param, &operand) in self.old.params(target).iter().zip(operands) {
            match self.extensions[param] {
                _ if self.uses[param] == 0 => {}
                Some(extension) => {
                    let value = self.word(operand);
                    arguments.push(self.out.extend_in(extension, self.old[param].ty.bits(), value));
                }
                None => arguments.extend(self.parts(operand)),
            }
        }
        let target = self.block(target);
        self.out.jump(target, &arguments);
    }

    /// Branches on an old condition. Two branches cost less than computing two truth values.
    fn branch_on(&mut self, condition: Node, [yes, no]: [Block; 2], chance: f32, depth: u32) {
        let (old, here) = (self.old, self.out.block);
        let is_own = depth > 0 && self.uses[condition] == 1;
        let (first, second, is_and) = match (old[condition].op, old.operands(condition)) {
            (Op::Unary(UnaryOp::Not), &[inner]) if is_own => {
                return self.branch_on(inner, [no, yes], 1.0 - chance, depth);
            }
            (Op::Binary(BinaryOp::Xor, _), &[inner, ones]) if is_own && old.constant(ones) == Some(-1) => {
                return self.branch_on(inner, [no, yes], 1.0 - chance, depth - 1);
            }
            (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or), _), &[first, second]) if is_own => {
                (first, second, op == BinaryOp::And)
            }
            (Op::Select, &[first, second, rest]) if is_own && old.constant(rest) == Some(0) => {
                (first, second, true)
            }
            (Op::Select, &[first, rest, second]) if is_own && old.constant(rest) == Some(-1) => {
                (first, second, false)
            }
            _ => {
                let value = self.word(condition);
                let value = self.out.extend_in(Extension::Zero, 1, value);
                return self.branch(value, [yes, no], chance);
            }
        };
        let middle = self.out.new_block();
        let each = if is_and { chance.sqrt() } else { 1.0 - (1.0 - chance).sqrt() };
        self.branch_on(first, if is_and { [middle, no] } else { [yes, middle] }, each, depth - 1);
        self.out.enter(middle, here);
        self.branch_on(second, [yes, no], each, depth - 1);
    }

    /// Branches on a legal condition, to blocks without parameters.
    pub(super) fn branch(&mut self, condition: Node, [yes, no]: [Block; 2], chance: f32) {
        match self.out.dag.constant(condition) {
            Some(0) => self.out.jump(no, &[]),
            None if yes != no => {
                self.out.exit(Op::Branch, &[condition], &Edge::fork(yes, no, Probability::new(chance)));
            }
            _ => self.out.jump(yes, &[]),
        }
    }

    /// A loop over some words. The body gives the condition for another turn and the next state; the last
    /// state is returned.
    pub(super) fn repeat(
        &mut self,
        initial: &[Node],
        chance: f32,
        body: impl FnOnce(&mut Self, &[Node]) -> (Node, Parts),
    ) -> Parts {
        let before = self.out.block;
        let [header, back, after] = [(); 3].map(|()| self.out.new_block());
        let params = self.out.add_params(header, initial.iter().map(|_| self.machine.word));
        let state = Parts::from_slice(&self.out.dag.node_lists[params]);
        self.out.jump(header, initial);
        self.out.enter_join(header, before);
        let (again, next) = body(self, &state);
        let last = self.out.block;
        self.branch(again, [back, after], chance);
        self.out.enter(back, last);
        self.out.jump(header, &next);
        self.out.enter(after, last);
        next
    }
}
