//! The ends of blocks, and the control flow that expansions need.

use base::{Block, Probability};
use rtl::{BinaryOp, Extension, UnaryOp};
use smallvec::SmallVec;

use super::{Legalizer, Parts, Scalar};
use crate::{Edge, Node, Op};

/// How deep a condition's `and`s and `or`s are turned into branches.
const SPLIT_DEPTH: u32 = 4;

/// A condition in terms of old ones, or as a legal zero or one.
enum Logic {
    Value(Node),
    Not(Node),
    And(Node, Node),
    Or(Node, Node),
}

impl Legalizer<'_> {
    pub(super) fn copy_exit(&mut self, block: Block, exit: Node) {
        let (operands, successors) = (self.old.operands(exit), self.old.successors(block));
        match self.old[exit].op {
            Op::Jump => self.copy_jump(block, successors[0].target, operands),
            Op::Branch => {
                let targets = [self.block(successors[0].target), self.block(successors[1].target)];
                self.branch_on(operands[0], targets, successors[0].probability.get(), self.split_depth());
            }
            Op::Switch(cases) => self.switch(block, operands[0], &self.old.cases[cases]),
            Op::ComputedJump => {
                let address = self.word(operands[0]);
                self.exit_like(block, Op::ComputedJump, &[address]);
            }
            Op::Return => {
                let values = self.scalars(self.old.returned(exit));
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

    fn copy_jump(&mut self, from: Block, target: Block, operands: &[Node]) {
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
        self.pass_registers(from, target, &mut arguments);
        let target = self.block(target);
        self.out.jump(target, &arguments);
    }

    pub(super) fn split_depth(&self) -> u32 {
        if self.machine.optimize { SPLIT_DEPTH } else { 0 }
    }

    /// Takes apart an old condition that has no other use.
    fn logic_of(&mut self, condition: Node, depth: u32) -> Logic {
        let old = self.old;
        match (old[condition].op, old.operands(condition)) {
            _ if depth == 0 || self.uses[condition] != 1 => {}
            (Op::Unary(UnaryOp::Not), &[inner]) => return Logic::Not(inner),
            (Op::Binary(BinaryOp::Xor, _), &[inner, ones]) if old.constant(ones) == Some(-1) => {
                return Logic::Not(inner);
            }
            (Op::Binary(BinaryOp::And, _), &[first, second]) => return Logic::And(first, second),
            (Op::Binary(BinaryOp::Or, _), &[first, second]) => return Logic::Or(first, second),
            (Op::Select, &[first, second, rest]) if old.constant(rest) == Some(0) => {
                return Logic::And(first, second);
            }
            (Op::Select, &[first, rest, second]) if old.constant(rest) == Some(-1) => {
                return Logic::Or(first, second);
            }
            _ => {}
        }
        let value = self.word(condition);
        Logic::Value(self.out.extend_in(Extension::Zero, 1, value))
    }

    /// Branches on an old condition. Two branches cost less than computing two truth values.
    fn branch_on(&mut self, condition: Node, [yes, no]: [Block; 2], chance: f32, depth: u32) {
        let (first, second, is_and) = match self.logic_of(condition, depth) {
            Logic::Value(value) => return self.branch(value, [yes, no], chance),
            Logic::Not(inner) => return self.branch_on(inner, [no, yes], 1.0 - chance, depth - 1),
            Logic::And(first, second) => (first, second, true),
            Logic::Or(first, second) => (first, second, false),
        };
        let (here, middle) = (self.out.block, self.out.new_block());
        let each = if is_and { chance.sqrt() } else { 1.0 - (1.0 - chance).sqrt() };
        self.branch_on(first, if is_and { [middle, no] } else { [yes, middle] }, each, depth - 1);
        self.out.enter(middle, here);
        self.branch_on(second, [yes, no], each, depth - 1);
    }

    /// Chooses on an old condition, with a conditional move for each of its parts.
    pub(super) fn select_on(&mut self, condition: Node, yes: &Scalar, no: &Scalar, depth: u32) -> Scalar {
        match self.logic_of(condition, depth) {
            Logic::Value(value) => self.select(value, yes, no),
            Logic::Not(inner) => self.select_on(inner, no, yes, depth - 1),
            Logic::And(first, second) => {
                let inner = self.select_on(second, yes, no, depth - 1);
                self.select_on(first, &inner, no, depth - 1)
            }
            Logic::Or(first, second) => {
                let inner = self.select_on(second, yes, no, depth - 1);
                self.select_on(first, yes, &inner, depth - 1)
            }
        }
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
