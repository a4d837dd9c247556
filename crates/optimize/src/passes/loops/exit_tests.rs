//! Linear-function test replacement: a counter that is sure to reach its bound exactly is tested for equality.
//!
//! The back end can then test any other counter in its place, and often drop this one.

use base::{IndexVec, index_vec};
use rtl::IntCondition::*;
use rtl::{BinaryOp, Condition, Draft, Op, Value};

use crate::analysis::counter::{ExitTest, Nest, Shape};
use crate::analysis::facts::Facts;
use crate::analysis::graph;
use crate::context::Context;
use crate::edit;

pub(crate) fn run(Context { draft, traits, .. }: &mut Context) -> bool {
    let Some(nest) = Nest::new(draft) else { return false };
    let shapes = nest.shapes(draft);
    let mut entered: IndexVec<base::Block, Option<&Shape>> = index_vec![None; draft.blocks.len()];
    let has_ordered_test = |shape: &&Shape| {
        shape
            .exits
            .iter()
            .any(|&exit| nest.exit_test(draft, shape, exit).is_some_and(|test| !test.stays.is_equality()))
    };
    let mut left = 0;
    for shape in shapes.iter().filter(|shape| shape.is_innermost).filter(has_ordered_test) {
        entered[shape.entry.source] = Some(shape);
        left += 1;
    }
    if left == 0 {
        return false;
    }
    let (mut facts, mut changes) = (Facts::new(draft, traits.is_null_valid), Vec::new());
    for &block in nest.flow.dominators.preorder() {
        if left == 0 {
            break;
        } else if !facts.enter(draft, block) {
            continue;
        }
        graph::code(draft, block).for_each(|value| facts.define(draft, value));
        if let Some(shape) = entered[block] {
            left -= 1;
            let tests = shape.exits.iter().filter_map(|&exit| nest.exit_test(draft, shape, exit));
            changes.extend(tests.filter_map(|test| Some((shape, test, last_value(draft, &facts, test)?))));
        }
        facts.leave(draft, block, None);
    }

    for &(shape, test, (base, addend)) in &changes {
        let exit = draft.blocks[test.exit.source].exit;
        draft.origin = draft[draft.operand(exit, 0)].origin;
        edit::reopen(draft, shape.entry.source);
        let last = edit::by(draft, BinaryOp::Add, base, addend);
        draft.close();
        edit::reopen(draft, test.exit.source);
        let tested = if test.is_stepped { test.counter.next } else { test.counter.param };
        let condition = edit::compare(draft, if test.exit.position() == 0 { Eq } else { Ne }, tested, last);
        draft.close();
        draft.rewrite(exit, Op::Branch, &[condition]);
    }
    !changes.is_empty()
}

/// The first value that fails the test, as an invariant plus a constant. The facts are those before the loop.
fn last_value(draft: &Draft, facts: &Facts, test: ExitTest) -> Option<(Value, i64)> {
    let ExitTest { counter, stays, bound, is_stepped, .. } = test;
    // A comparison with zero is free as it is.
    if stays.is_equality() || matches!((stays, draft.as_int(bound)), (GtS, Some(0 | -1)) | (LtS, Some(0 | 1)))
    {
        return None;
    } else if let Some(passes) = test.passes(draft).filter(|_| draft.as_int(bound).is_some()) {
        return Some((
            counter.start,
            counter.step.wrapping_mul(passes.wrapping_add(is_stepped.into()) as i64),
        ));
    }
    let step = if matches!(stays, LtS | LtU | LeS | LeU) { 1 } else { -1 };
    let is_strict = matches!(stays, LtS | LtU | GtS | GtU);
    let starts_inside = facts.decide(draft, Condition::Int(stays), counter.start, bound) == Some(true);
    (counter.step == step && starts_inside && (is_strict || counter.keeps_order(stays)))
        .then_some((bound, if is_strict { 0 } else { step }))
}
