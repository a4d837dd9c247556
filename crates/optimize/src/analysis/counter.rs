//! Induction variables: the parameters of a loop's head that change by a constant on each turn, and the tests on them.

use base::{Block, ControlFlow, Groups, IndexVec, Loop, low_mask, sign_extend, zero_extend};
use rtl::IntCondition::{self, *};
use rtl::{Function, NoWrap, Op, Value};
use smallvec::SmallVec;

use super::address::{Address, constant_sum};
use super::facts::int_comparison;
use super::graph::{self, Entrance, exit_op};
use super::range::Range;
use crate::fold::is_small_int;

/// A function's loops, as they were when this was made.
pub(crate) struct Nest {
    pub flow: std::sync::Arc<ControlFlow>,
    blocks: Groups<Loop, Block>,
    entrances: Groups<Block, Entrance>,
    pub homes: IndexVec<Value, Block>,
}

/// A loop that has a block of its own before it.
pub(crate) struct Shape<'a> {
    pub this: Loop,
    pub header: Block,
    /// With those of its inner loops, in dominance order.
    pub blocks: &'a [Block],
    /// A jump.
    pub entry: Entrance,
    pub back_edges: SmallVec<[Entrance; 2]>,
    pub exits: SmallVec<[Entrance; 2]>,
    pub is_innermost: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Counter {
    /// Among the head's parameters.
    pub position: usize,
    pub param: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
    /// An address that stays in its object does not wrap either.
    pub no_wrap: NoWrap,
}

/// A branch that every turn comes to, and that stays in the loop while a counter passes a test against an invariant.
#[derive(Clone, Copy)]
pub(crate) struct ExitTest {
    pub exit: Entrance,
    pub counter: Counter,
    /// Whether it looks at the counter's next value, and not at the parameter.
    pub is_stepped: bool,
    pub stays: IntCondition,
    pub bound: Value,
}

impl Nest {
    pub fn new(function: &Function) -> Option<Nest> {
        let flow = Some(function.flow()).filter(|flow| flow.loops.count() > 0)?.clone();
        Some(Nest {
            blocks: graph::loop_blocks(&flow),
            entrances: graph::entrances(function),
            homes: function.defining_blocks(),
            flow,
        })
    }

    /// Inner loops first.
    pub fn shapes(&self, function: &Function) -> Vec<Shape<'_>> {
        let loops = &self.flow.loops;
        let shape = |this: Loop| {
            let (header, blocks) =
                (loops.header(this), Some(&self.blocks[this]).filter(|blocks| !blocks.is_empty())?);
            let (back_edges, outer): (SmallVec<[Entrance; 2]>, _) =
                self.entrances[header].iter().copied().partition(|it| loops.contains(this, it.source));
            let &[entry] = &outer[..] else { return None };
            let edges = blocks
                .iter()
                .flat_map(|&block| (0..function.edges(block).len()).map(move |it| Entrance::new(block, it)));
            let exits = edges.filter(|edge| !loops.contains(this, edge.edge(function).target)).collect();
            let is_innermost = blocks.iter().all(|&block| loops.innermost(block) == Some(this));
            (exit_op(function, entry.source) == Op::Jump).then_some(Shape {
                this,
                header,
                blocks,
                entry,
                back_edges,
                exits,
                is_innermost,
            })
        };
        loops.iter().filter_map(shape).collect()
    }

    /// A value that is newer than this analysis is taken to vary.
    pub fn is_invariant(&self, function: &Function, shape: &Shape, value: Value) -> bool {
        function[value].op.is_constant()
            || self.homes.get(value).is_some_and(|&home| !self.flow.loops.contains(shape.this, home))
    }

    /// Whether each turn that goes round has come through a block.
    pub fn is_on_every_turn(&self, shape: &Shape, block: Block) -> bool {
        shape.back_edges.iter().all(|edge| self.flow.dominators.dominates(block, edge.source))
    }

    pub fn exit_test(&self, function: &Function, shape: &Shape, exit: Entrance) -> Option<ExitTest> {
        let block = exit.source;
        let is_own =
            self.flow.loops.innermost(block) == Some(shape.this) && self.is_on_every_turn(shape, block);
        let branch =
            Some(function.blocks[block].exit).filter(|&it| is_own && function[it].op == Op::Branch)?;
        let (test, left, right) = int_comparison(function, function.operand(branch, 0))?;
        let test = if exit.position() == 0 { test.negated() } else { test };
        [(test, left, right), (test.swapped(), right, left)].into_iter().find_map(|(stays, tested, bound)| {
            let counter = shape
                .counter(function, tested)
                .or_else(|| shape.counter(function, constant_sum(function, tested)?.0))?;
            let is_stepped = tested != counter.param;
            ((!is_stepped || tested == counter.next) && self.is_invariant(function, shape, bound))
                .then_some(ExitTest { exit, counter, is_stepped, stays, bound })
        })
    }
}

impl Shape<'_> {
    pub fn counter(&self, function: &Function, param: Value) -> Option<Counter> {
        let params = Some(function.block_params(self.header)).filter(|_| function[param].op == Op::Param)?;
        let position =
            params.iter().position(|&it| it == param).filter(|_| is_small_int(function[param].ty))?;
        let next = self.back_edges[0].argument(function, position);
        let (_, step) = constant_sum(function, next).filter(|&(base, step)| base == param && step != 0)?;
        let no_wrap = match function[next].op {
            Op::Binary(_, no_wrap) => NoWrap { unsigned: no_wrap.unsigned && step > 0, ..no_wrap },
            op => NoWrap { signed: false, unsigned: op == Op::Offset { in_bounds: true } },
        };
        let start = self.entry.argument(function, position);
        let is_steady = self.back_edges.iter().all(|edge| edge.argument(function, position) == next);
        is_steady.then_some(Counter { position, param, start, next, step, no_wrap })
    }
}

impl Counter {
    pub fn keeps_order(self, test: IntCondition) -> bool {
        if test.is_signed() { self.no_wrap.signed } else { self.no_wrap.unsigned }
    }
}

impl ExitTest {
    /// How often it lets the loop go round, if that is a constant.
    pub fn passes(self, function: &Function) -> Option<u64> {
        let (Counter { start, step, .. }, bits) = (self.counter, function[self.bound].ty.bits());
        let [start, bound] = [start, self.bound].map(|it| Address::of(function, it));
        let first = sign_extend(start.offset.wrapping_add(if self.is_stepped { step } else { 0 }), bits);
        // Offsets from one base are in the order of their addresses, as long as they stay in its object.
        let stays = match start.base {
            base if base != bound.base => return None,
            super::address::Base::Zero => self.stays,
            _ if self.stays.is_equality() => self.stays,
            _ if self.counter.no_wrap.unsigned
                && matches!(function[self.counter.next].op, Op::Offset { .. })
                && start.offset.min(bound.offset) >= 0 =>
            {
                [(LtU, LtS), (LeU, LeS), (GtU, GtS), (GeU, GeS)]
                    .into_iter()
                    .find(|pair| pair.0 == self.stays)?
                    .1
            }
            _ => return None,
        };
        let Some(staying) =
            Range::passing(stays, Range::single(bound.offset, bits)).filter(|range| range.contains(first))
        else {
            return Some(0);
        };
        let room = zero_extend(
            if step > 0 { staying.last().wrapping_sub(first) } else { first.wrapping_sub(staying.first()) },
            bits,
        );
        let passes = (room / step.unsigned_abs()).checked_add(1)?;
        let last = first.wrapping_add(step.wrapping_mul(passes as i64));
        (!staying.contains(last) && passes <= low_mask(bits)).then_some(passes)
    }
}
