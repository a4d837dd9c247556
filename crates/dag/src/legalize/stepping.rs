//! Carries out an [`induction::Plan`](crate::induction::Plan). Invariants are made where they are used, and
//! placement hoists them. It also drops the counters that are left without a use.

use std::ops::Range;

use base::Block;
use rtl::{BinaryOp, Extension, NoWrap, Value};

use super::{Legalizer, Parts};
use crate::analysis::EdgeId;
use crate::induction::{Rewrite, Sum};
use crate::{Node, Op};

/// The legal nodes of one of the plan's registers.
#[derive(Clone, Copy)]
pub(super) struct Stepped {
    now: Node,
    next: Node,
}

impl Stepped {
    pub const UNMADE: Stepped = Stepped { now: Node::START, next: Node::START };
}

impl<'a> Legalizer<'a> {
    fn registers_of(&self, header: Block) -> Range<usize> {
        let registers = &self.induction.registers;
        registers.partition_point(|each| each.shape.header < header)
            ..registers.partition_point(|each| each.shape.header <= header)
    }

    /// The registers that become further parameters of a block.
    pub(super) fn new_registers(&self, header: Block) -> impl Iterator<Item = usize> + use<'a> {
        let registers = &self.induction.registers;
        self.registers_of(header).filter(move |&register| registers[register].existing.is_none())
    }

    /// `params` are the block's further parameters.
    pub(super) fn receive_registers(&mut self, header: Block, mut params: Range<usize>) {
        for register in self.registers_of(header) {
            self.stepped[register].now = match self.induction.registers[register].existing {
                Some([param, _]) => self.word(param),
                None => self.out.dag.node_lists.items()[params.next().expect("it has a parameter")],
            };
        }
    }

    pub(super) fn pass_registers(&mut self, edge: EdgeId, header: Block, arguments: &mut Parts) {
        if !self.registers_of(header).is_empty() {
            arguments.iter_mut().for_each(|argument| *argument = self.settled(*argument));
        }
        for register in self.new_registers(header) {
            let planned = &self.induction.registers[register];
            let enters = edge == planned.shape.entry;
            arguments.push(if enters { self.sum(&planned.value.start) } else { self.stepped[register].next });
        }
    }

    /// Steps the registers if the block is the bottom of their loop, and replaces its branch's condition.
    pub(super) fn step_and_test(&mut self, block: Block, exit: Value) {
        let (function, plan) = (self.function, self.induction);
        if plan.registers.is_empty() {
            return;
        }
        for edge in function.edges(block) {
            // The header comes next, or after an empty latch.
            let beyond = function.edges(edge.target).first().map(|edge| edge.target);
            for header in [edge.target].into_iter().chain(beyond) {
                self.registers_of(header).for_each(|register| self.step(register, block));
            }
        }
        if let Some(&Rewrite { register, ref invariant, test: Some(condition) }) = plan.rewrites.get(&exit) {
            let Stepped { now, next } = self.stepped[register];
            let tested = if plan.registers[register].shape.bottom == block { next } else { now };
            let limit = self.sum(invariant);
            let outcome = self.out.compare(condition, tested, limit);
            self.define(function.operand(exit, 0), &[outcome]);
        }
    }

    fn step(&mut self, register: usize, block: Block) {
        let planned = &self.induction.registers[register];
        if planned.shape.bottom != block || self.stepped[register].next != Node::START {
            return;
        }
        self.stepped[register].next = match planned.existing {
            Some([_, next]) => self.word(next),
            None => {
                // An address that shared this node would need the step early, and then a second register.
                let operands = [self.stepped[register].now, self.sum(&planned.value.stride)];
                self.out.unique(Op::Binary(BinaryOp::Add, NoWrap::NONE), self.machine.word, &operands)
            }
        };
    }

    /// In order. Sunk to the back edge, they would cost the loop a block.
    pub(super) fn new_steps(&self) -> Vec<Node> {
        let new =
            self.induction.registers.iter().zip(&self.stepped).filter(|(each, _)| each.existing.is_none());
        let mut steps: Vec<Node> = new.map(|(_, stepped)| stepped.next).collect();
        steps.sort_unstable();
        steps
    }

    /// The address of a load or store.
    pub(super) fn accessed(&mut self, value: Value) -> Node {
        self.rewritten(value).unwrap_or_else(|| self.word(self.function.operand(value, 0)))
    }

    #[inline]
    pub(super) fn rewritten(&mut self, value: Value) -> Option<Node> {
        let rewrite = self.induction.rewrites.get(&value)?;
        let invariant = self.sum(&rewrite.invariant);
        Some(self.out.binary(BinaryOp::Add, invariant, self.stepped[rewrite.register].now))
    }

    fn sum(&mut self, sum: &Sum) -> Node {
        // Ordered by node, as the numbers of values depend on how the function was made.
        let mut terms = sum.terms.clone();
        for term in &mut terms {
            if let Some(times) = term.times.filter(|&times| self.word(times) < self.word(term.value)) {
                (term.value, term.times) = (times, Some(term.value));
            }
        }
        terms.sort_by_cached_key(|term| {
            (term.coefficient < 0, self.word(term.value), term.times.map(|times| self.word(times)))
        });
        let starts_with_constant = terms.first().is_none_or(|term| term.coefficient < 0);
        let [first, last] = if starts_with_constant { [sum.constant, 0] } else { [0, sum.constant] };
        let mut total = self.out.constant(first);
        for term in terms {
            let mut product = self.sign_extended(term.value);
            if let Some(times) = term.times {
                let times = self.sign_extended(times);
                product = self.multiply(product, times);
            }
            let size = self.out.constant(term.coefficient.wrapping_abs());
            let product = self.multiply(product, size);
            total = self.out.binary(
                if term.coefficient > 0 { BinaryOp::Add } else { BinaryOp::Sub },
                total,
                product,
            );
        }
        self.out.with_constant(BinaryOp::Add, total, last)
    }

    fn sign_extended(&mut self, value: Value) -> Node {
        let word = self.word(value);
        let word = self.settled(word);
        self.out.extend_in(Extension::Sign, self.function[value].ty.bits(), word)
    }

    /// A register's start cancels out of the values that it serves only if it reads the same each time.
    fn settled(&mut self, node: Node) -> Node {
        let data = &self.out.dag[node];
        if data.op == Op::Undefined && data.ty.is_int() { self.out.constant(0) } else { node }
    }
}
