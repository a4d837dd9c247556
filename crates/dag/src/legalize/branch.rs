//! The ends of blocks, and the control flow that expansions need.

use base::{Block, Probability};
use rtl::{BinaryOp, Extension, NoWrap, UnaryOp, Value};
use smallvec::SmallVec;

use super::{Legalizer, Parts, Scalar};
use crate::analysis::EdgeId;
use crate::{Edge, Node, Op};

/// How deep a condition's `and`s and `or`s are turned into branches.
const SPLIT_DEPTH: u32 = 4;

/// A condition in terms of others, or as a node that is zero or one.
enum Logic {
    Node(Node),
    Not(Value),
    And(Value, Value),
    Or(Value, Value),
}

pub(super) type Edges = SmallVec<[Edge; 2]>;

impl Legalizer<'_> {
    pub(super) fn copy_exit(&mut self, block: Block, exit: Value) {
        use rtl::Op as R;
        let operands = self.function.operands(exit);
        match self.function[exit].op {
            R::Jump => {
                let edge = self.function.edges(block)[0];
                match self.continues_predecessor(edge.target) {
                    true => self.alias_params(edge),
                    false => self.copy_jump(EdgeId { from: block, position: 0 }),
                }
            }
            R::Branch => {
                let targets = [0, 1].map(|position| self.edge_target(EdgeId { from: block, position }));
                let chance = self.analysis.probabilities(block)[0].get();
                self.branch_on(operands[0], targets, chance, self.split_depth());
            }
            R::Switch(cases) => self.switch(block, operands[0], &self.function.cases[cases]),
            R::ComputedJump => {
                let address = self.word(operands[0]);
                self.exit_like(block, Op::ComputedJump, &[address]);
            }
            R::Return => {
                let values = self.scalars(operands);
                self.return_values(&values);
            }
            R::Invoke(call, landing) => self.copy_invoke(block, exit, call, landing),
            R::Call(call) => self.copy_tail_call(exit, call),
            R::AsmGoto(asm) => self.copy_asm_goto(block, exit, asm),
            _ => _ = self.out.exit(Op::Unreachable, &[], &[]),
        }
    }

    /// Ends the current block with the copies of an RTL block's edges.
    pub(super) fn exit_like(&mut self, block: Block, op: Op, operands: &[Node]) -> Node {
        let edges = self.copy_edges(block);
        self.out.exit(op, operands, &edges)
    }

    pub(super) fn copy_edges(&mut self, from: Block) -> Edges {
        let chances = self.analysis.probabilities(from).iter().zip(0..);
        chances
            .map(|(&probability, position)| Edge {
                target: self.edge_target(EdgeId { from, position }),
                probability,
            })
            .collect()
    }

    /// Only a jump passes arguments, so any other edge that has some gets a block for one.
    fn edge_target(&mut self, id: EdgeId) -> Block {
        let target = self.analysis.edge(id).target;
        if !self.has_params(target) {
            return self.block(target);
        }
        let through = self.out.new_block();
        self.edge_blocks.push((through, id));
        through
    }

    /// `fork` is the block in which the exit began.
    pub(super) fn fill_edge_blocks(&mut self, fork: Block) {
        for position in 0..self.edge_blocks.len() {
            let (through, id) = self.edge_blocks[position];
            self.out.enter(through, fork);
            self.copy_jump(id);
        }
        self.edge_blocks.clear();
    }

    /// Where there is only one way into a block, its parameters are simply their arguments.
    pub(super) fn alias_params(&mut self, edge: rtl::Edge) {
        for (param, argument) in self.analysis.passed(edge) {
            let parts = self.parts(argument);
            self.define(param, &parts);
        }
    }

    fn copy_jump(&mut self, id: EdgeId) {
        let (edge, mut arguments) = (self.analysis.edge(id), Parts::new());
        if self.has_params(edge.target) {
            for (param, argument) in self.analysis.passed(edge) {
                match self.extensions[param] {
                    Some(extension) => {
                        let word = self.word(argument);
                        arguments.push(self.out.extend_in(extension, self.function[param].ty.bits(), word));
                    }
                    None => arguments.extend_from_slice(&self.parts(argument)),
                }
            }
            self.pass_registers(id, edge.target, &mut arguments);
        }
        let target = self.block(edge.target);
        self.out.jump(target, &arguments);
    }

    pub(super) fn split_depth(&self) -> u32 {
        if self.machine.optimize { SPLIT_DEPTH } else { 0 }
    }

    /// Takes apart a condition that has no other use.
    fn logic_of(&mut self, condition: Value, depth: u32) -> Logic {
        use rtl::Op as R;
        let function = self.function;
        match (function[condition].op, function.operands(condition)) {
            _ if depth == 0 || self.analysis.uses[condition] != 1 => {}
            (R::Unary(UnaryOp::Not), &[inner]) => return Logic::Not(inner),
            (R::Binary(BinaryOp::Xor, _), &[inner, ones]) if function.as_int(ones) == Some(-1) => {
                return Logic::Not(inner);
            }
            (R::Binary(BinaryOp::And, _), &[first, second]) => return Logic::And(first, second),
            (R::Binary(BinaryOp::Or, _), &[first, second]) => return Logic::Or(first, second),
            (R::Select, &[first, second, rest]) if function.as_int(rest) == Some(0) => {
                return Logic::And(first, second);
            }
            (R::Select, &[first, rest, second]) if function.as_int(rest) == Some(-1) => {
                return Logic::Or(first, second);
            }
            _ => {}
        }
        let word = self.word(condition);
        Logic::Node(self.out.extend_in(Extension::Zero, 1, word))
    }

    /// Branches on one of the RTL's conditions. Two branches cost less than computing two truth values.
    fn branch_on(&mut self, condition: Value, [yes, no]: [Block; 2], chance: f32, depth: u32) {
        let (first, second, is_and) = match self.logic_of(condition, depth) {
            Logic::Node(value) => return self.branch(value, [yes, no], chance),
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

    /// Chooses on one of the RTL's conditions, with a conditional move for each of its parts.
    pub(super) fn select_on(&mut self, condition: Value, yes: &Scalar, no: &Scalar, depth: u32) -> Scalar {
        match self.logic_of(condition, depth) {
            Logic::Node(value) => self.select(value, yes, no),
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

    /// Adding a choice of something or zero takes one instruction less as a choice of the sum or the other term.
    pub(super) fn conditional_sum(&mut self, no_wrap: NoWrap, terms: &[Value]) -> Option<Scalar> {
        let (function, ty) = (self.function, self.function[terms[0]].ty);
        let is_choice = |term: Value| function[term].op == rtl::Op::Select && self.analysis.uses[term] == 1;
        let position = terms.iter().position(|&term| is_choice(term))?;
        let &[condition, yes, no] = function.operands(terms[position]) else { return None };
        let (other, adds_if_true) = (terms[1 - position], function.as_int(no) == Some(0));
        let is_word = !ty.is_vector() && (2..=self.word_bits).contains(&ty.bits());
        let has_zero = adds_if_true || function.as_int(yes) == Some(0);
        // A choice of one or zero can be added from the carry, and a constant would need a register.
        let addend = if adds_if_true { yes } else { no };
        let is_better = function.as_int(addend) != Some(1) && !function[other].op.is_constant();
        let is_here =
            self.handles.of(terms[position]).iter().all(|&it| self.out.dag[it].block == self.out.block);
        if !(self.machine.optimize && is_word && has_zero && is_better && is_here) {
            return None;
        }
        let (other, addend) = (self.scalar(other, 0), self.scalar(addend, 0));
        let sum = self.promising_binary(BinaryOp::Add, no_wrap, &other, &addend);
        let (yes, no) = if adds_if_true { (&sum, &other) } else { (&other, &sum) };
        Some(self.select_on(condition, yes, no, self.split_depth()))
    }

    /// Branches on a node, to blocks without parameters.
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
