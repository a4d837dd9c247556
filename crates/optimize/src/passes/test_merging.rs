//! Makes one test of several on the same value.
//!
//! Two branches in a row that share a destination become one if a range or a mask covers both, as in
//! `c >= '0' && c <= '9'`. A longer chain of tests for equality becomes a switch.

use base::{Block, IndexVec, low_mask};
use rtl::IntCondition::{self, *};
use rtl::{BinaryOp, Case, Draft, Edge, Function, Op, Value};

use super::control_flow::are_alike;
use crate::analysis::facts::int_comparison;
use crate::analysis::graph::{self, exit_op};
use crate::analysis::range::Range;
use crate::analysis::{address, cost};
use crate::context::Context;
use crate::edit;
use crate::stale::Marker;

/// Shorter chains are quicker as they are: so many tests, or so many that lead to one place.
const FEWEST_CASES: usize = 6;
const FEWEST_ALIKE: usize = 4;

/// A set of values that one comparison picks out. It is neither empty nor all.
#[derive(Clone, Copy)]
pub(crate) enum Test {
    Within(Value, Range),
    /// Any of these bits is set, or with `true` any is clear.
    AnyBit(Value, i64, bool),
}

impl Test {
    /// For when a condition has this outcome.
    pub fn of(function: &Function, condition: Value, holds: bool) -> Option<Test> {
        let (test, left, right) = int_comparison(function, condition)?;
        let (test, constant) = (if holds { test } else { test.negated() }, function.as_int(right)?);
        let bits = function[left].ty.bits();
        if let (Op::Binary(BinaryOp::And, _), &[subject, mask]) = (function[left].op, function.operands(left))
            && let Some(mask) = function.as_int(mask).filter(|&mask| mask != 0)
        {
            match test {
                Ne if constant == 0 || constant == mask => {
                    return Some(Test::AnyBit(subject, mask, constant == mask));
                }
                Eq if constant == 0 && (mask as u64 & low_mask(bits)).is_power_of_two() => {
                    return Some(Test::AnyBit(subject, mask, true));
                }
                _ => {}
            }
        }
        let range = Range::passing(test, Range::single(constant, bits)).filter(|range| !range.is_full())?;
        let sum =
            address::constant_sum(function, left).filter(|_| matches!(function[left].op, Op::Binary(..)));
        let (subject, addend) = sum.unwrap_or((left, 0));
        Some(Test::Within(subject, range.shifted(addend.wrapping_neg())))
    }

    pub fn or(self, other: Test) -> Option<Test> {
        match (self, other) {
            (Test::Within(subject, first), Test::Within(same, second)) if subject == same => first
                .exact_union(second)
                .filter(|range| !range.is_full())
                .map(|range| Test::Within(subject, range)),
            (Test::AnyBit(subject, first, is_clear), Test::AnyBit(same, second, also))
                if (subject, is_clear) == (same, also) =>
            {
                Some(Test::AnyBit(subject, first | second, is_clear))
            }
            _ => None,
        }
    }

    /// As a comparison with a constant. `by` applies an operator with a constant on its right.
    pub fn spell(self, mut by: impl FnMut(BinaryOp, Value, i64) -> Value) -> (IntCondition, Value, i64) {
        let (subject, range) = match self {
            Test::AnyBit(subject, mask, is_clear) => {
                return (Ne, by(BinaryOp::And, subject, mask), if is_clear { mask } else { 0 });
            }
            Test::Within(subject, range) => (subject, range),
        };
        let (rest, (floor, ceiling)) =
            (range.complement().unwrap_or(range), Range::full(range.bits).signed());
        match (range.first(), range.last()) {
            (only, _) if range.span == 0 => (Eq, subject, only),
            _ if rest.span == 0 => (Ne, subject, rest.first()),
            (0, _) => (LtU, subject, rest.first()),
            (_, -1) => (GtU, subject, rest.last()),
            (first, _) if first == floor => (LtS, subject, rest.first()),
            (_, last) if last == ceiling => (GtS, subject, rest.last()),
            (first, _) if range.span <= rest.span => {
                (LtU, by(BinaryOp::Add, subject, first.wrapping_neg()), (range.span + 1) as i64)
            }
            _ => (GtU, by(BinaryOp::Add, subject, rest.first().wrapping_neg()), rest.span as i64),
        }
    }

    pub fn emit(self, draft: &mut Draft) -> Value {
        let (test, subject, bound) =
            self.spell(|operator, value, constant| edit::by(draft, operator, value, constant));
        let bound = draft.int(draft[subject].ty, bound);
        edit::compare(draft, test, subject, bound)
    }
}

pub(crate) fn run(context: &mut Context) -> bool {
    let draft = &mut context.draft;
    let flow = draft.flow().clone();
    let mut is_link: IndexVec<Block, bool> = flow.graph.blocks().map(|_| false).collect();
    let entrances = graph::entrances(draft);
    for &block in flow.dominators.preorder() {
        is_link[block] = entrances[block].len() == 1 && only_tests(draft, block);
    }
    let mut has_changed = false;
    for &block in flow.dominators.preorder() {
        while exit_op(draft, block) == Op::Branch
            && (0..2).any(|side| merge_pair(draft, &is_link, block, side).is_some())
        {
            has_changed = true;
        }
        has_changed |= make_switch(draft, &is_link, block).is_some();
    }
    has_changed
}

/// Whether all that it does may be done before the test that leads to it, at little cost.
fn only_tests(function: &Function, block: Block) -> bool {
    let mut code = graph::code(function, block);
    exit_op(function, block) == Op::Branch
        && function.block_params(block).is_empty()
        && function.blocks[block].frequency.is_none()
        && code
            .by_ref()
            .take(3)
            .all(|value| cost::is_speculable(function, value) && cost::of(function, value) <= 2)
        && code.next().is_none()
}

/// The test for which a branch takes an edge.
fn test_for(function: &Function, block: Block, position: usize) -> Option<Test> {
    Test::of(function, function.operand(function.blocks[block].exit, 0), position == 0)
}

/// Moves a block's body to the end of the one that is being written.
pub(crate) fn speculate(draft: &mut Draft, block: Block) {
    for position in draft.blocks[block].body.range() {
        let value = draft.definitions.items()[position];
        match Marker::of(draft, value) {
            // A gap may open on more paths than it must, but not close on them.
            Some(Marker::Closes(_)) => continue,
            None if matches!(draft[value].op, Op::Bind(_)) => edit::forget(draft, value),
            _ => {}
        }
        draft.keep(value);
    }
    edit::clear_block(draft, block);
}

fn merge_pair(draft: &mut Draft, is_link: &IndexVec<Block, bool>, block: Block, side: usize) -> Option<()> {
    let (shared, onward) = (draft.edges(block)[side], draft.edges(block)[1 - side]);
    let next = Some(onward.target).filter(|&next| is_link[next] && exit_op(draft, next) == Op::Branch)?;
    let position = draft.edges(next).iter().position(|&edge| are_alike(draft, edge, shared))?;
    let test = test_for(draft, block, side)?.or(test_for(draft, next, position)?)?;
    let other = draft.edges(next)[1 - position];
    draft.origin = draft[draft.blocks[block].exit].origin;
    edit::reopen(draft, block);
    speculate(draft, next);
    let condition = test.emit(draft);
    draft.exit(Op::Branch, &[condition], [shared, Edge { weight: onward.weight, ..other }]);
    Some(())
}

fn make_switch(draft: &mut Draft, is_link: &IndexVec<Block, bool>, block: Block) -> Option<()> {
    // The value, the constant, and the position of the edge that it takes.
    let link = |block: Block| {
        let is_plain = exit_op(draft, block) == Op::Branch && draft.edges(block)[0].weight.is_none();
        (0..2).filter(|_| is_plain).find_map(|position| match test_for(draft, block, position)? {
            Test::Within(subject, range) => Some((subject, range.constant()?, position)),
            Test::AnyBit(..) => None,
        })
    };
    let (subject, ..) = link(block)?;
    let (mut chain, mut edges, mut cases) = (Vec::new(), vec![Edge::to(block)], Vec::<Case>::new());
    while let Some((_, value, position)) = link(edges[0].target).filter(|it| it.0 == subject)
        && (chain.is_empty() || is_link[edges[0].target])
        && !cases.iter().take(256).any(|case| case.value == value)
        && cases.len() < 256
    {
        let next = edges[0].target;
        cases.push(Case { value, edge: edges.len() as u32 });
        edges.push(draft.edges(next)[position]);
        edges[0] = draft.edges(next)[1 - position];
        chain.push(next);
    }
    let alike = edges[1..].iter().filter(|&&edge| are_alike(draft, edge, edges[edges.len() - 1])).count();
    if cases.len() < FEWEST_CASES && alike < FEWEST_ALIKE {
        return None;
    }
    draft.origin = draft[draft.blocks[block].exit].origin;
    edit::reopen(draft, block);
    chain[1..].iter().for_each(|&next| speculate(draft, next));
    let cases = draft.cases.list(cases);
    draft.exit(Op::Switch(cases), &[subject], edges);
    Some(())
}
