//! Loop rotation: a loop that tests at its head gets a copy of that test before it, and then tests at its end.
//!
//! A turn so saves its jump, and the body's first block is sure to run once the loop is entered, which lets loads
//! leave it.

use rtl::{Function, Op};

use crate::analysis::cost;
use crate::analysis::counter::{Nest, Shape};
use crate::analysis::graph::{self, exit_op};
use crate::context::Context;
use crate::duplicate::Duplicates;
use crate::edit;

/// Of the head that is copied, by goal.
const MOST_WEIGHT: [u32; 4] = [5, 12, 16, 24];

pub(crate) fn run(context: &mut Context) -> bool {
    let limit = context.by_goal(MOST_WEIGHT);
    let draft = &mut context.draft;
    let Some(nest) = Nest::new(draft) else { return false };
    let mut shapes = nest.shapes(draft);
    shapes.retain(|shape| {
        let is_exiting = |block| shape.exits.iter().any(|exit| exit.source == block);
        // One that goes round from a test is rotated already.
        let tests_at_end = matches!(shape.back_edges[..], [only] if is_exiting(only.source));
        exit_op(draft, shape.header) == Op::Branch
            && is_exiting(shape.header)
            && (!tests_at_end || only_counts(draft, &nest, shape))
            && shape.back_edges.iter().all(|edge| edge.source != shape.header)
            && cost::of_block(draft, shape.header) <= limit
            && cost::is_copyable(draft, shape.header)
    });
    let mut duplicates = Duplicates::default();
    for shape in &shapes {
        let guard = duplicates.copy(draft, shape.header);
        edit::redirect(draft, shape.entry, guard);
    }
    duplicates.restore(draft);
    !shapes.is_empty()
}

/// Whether the head only tests a counter that starts as a constant, as the second half of `i < n && i < 256` does.
/// Its copy then folds.
fn only_counts(function: &Function, nest: &Nest, shape: &Shape) -> bool {
    let exit = shape.exits.iter().find(|exit| exit.source == shape.header);
    let test = exit.and_then(|&exit| nest.exit_test(function, shape, exit));
    graph::code(function, shape.header).count() == 1
        && test.is_some_and(|test| {
            [test.counter.start, test.bound].iter().all(|&it| function[it].op.is_constant())
        })
}
