//! Unrolling of innermost loops whose number of turns is a constant.
//!
//! A short one is peeled until nothing is left, after which its counter is a constant in each copy. That pays best
//! where the counter indexes a local array or a constant table, since those then leave memory. A longer one with a
//! small body runs several turns for each test.

use base::Block;
use rtl::{Draft, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cost;
use crate::analysis::counter::{ExitTest, Nest, Shape};
use crate::analysis::graph::{self, Entrance, has_plain_exit};
use crate::context::Context;
use crate::duplicate::Duplicates;
use crate::edit;
use crate::symbols::Symbols;

const MOST_TURNS: u64 = 64;

/// What all the turns of a loop may weigh, and what a body of several turns may, by goal.
const MOST_PEELED: [u32; 4] = [0, 24, 80, 300];
const MOST_REPEATED: [u32; 4] = [0, 0, 32, 96];

/// What a turn costs only because it is one: the step, the comparison and the branch.
const TURN_WEIGHT: u32 = 3;

pub(crate) fn fully(context: &mut Context) -> bool {
    let limit = context.by_goal(MOST_PEELED);
    unroll(context, |draft, symbols, shape, turns| {
        let whole: u32 = shape.blocks.iter().map(|&block| cost::of_block(draft, block)).sum();
        let (rest, frees_object) = weight_of_turn(draft, symbols, shape);
        let limit = limit * if frees_object { 3 } else { 1 };
        (turns <= MOST_TURNS && turns * u64::from(rest) <= u64::from(limit.max(whole + TURN_WEIGHT)))
            .then_some(turns)
    })
}

pub(crate) fn partly(context: &mut Context) -> bool {
    let limit = context.by_goal(MOST_REPEATED);
    unroll(context, |draft, _, shape, turns| {
        let &[block] = shape.blocks else { return None };
        let has_call = graph::code(draft, block).any(|value| draft[value].op.call().is_some());
        let weight = u64::from(cost::of_block(draft, block));
        [8, 4, 2].into_iter().find(|&factor| {
            !has_call && turns > factor && turns % factor == 0 && factor * weight <= limit.into()
        })
    })
}

/// `factor` takes how often a loop's test runs, and tells how many copies of the body there should be.
fn unroll(context: &mut Context, factor: impl Fn(&Draft, &Symbols, &Shape, u64) -> Option<u64>) -> bool {
    let Context { draft, symbols, traits: rtl::Traits { no_unrolling: false, .. }, .. } = context else {
        return false;
    };
    let Some(nest) = Nest::new(draft) else { return false };
    let plan = |shape: &Shape| {
        let may_copy = |&block: &Block| has_plain_exit(draft, block) && cost::is_copyable(draft, block);
        let tests = shape.exits.iter().filter_map(|&exit| nest.exit_test(draft, shape, exit));
        let (test, passes) =
            tests.filter_map(|test| Some((test, test.passes(draft)?))).min_by_key(|it| it.1)?;
        let turns =
            passes.checked_add(1).filter(|_| shape.is_innermost && shape.blocks.iter().all(may_copy))?;
        factor(draft, symbols, shape, turns).map(|copies| (test, copies, copies == turns))
    };
    let shapes = nest.shapes(draft);
    let plans: Vec<_> = shapes.iter().filter_map(|shape| Some((shape, plan(shape)?))).collect();
    let mut duplicates = Duplicates::default();
    for &(shape, (test, copies, is_whole)) in &plans {
        // The original is the last turn, and each copy goes before the one that was made last.
        let mut first = shape.header;
        (1..copies).for_each(|_| first = copy_turn(draft, &mut duplicates, shape, test, first));
        edit::redirect(draft, shape.entry, first);
        if is_whole {
            edit::keep_only_edge(draft, test.exit.source, test.exit.position());
        } else {
            shape.back_edges.iter().for_each(|&edge| edit::redirect(draft, edge, first));
        }
    }
    duplicates.restore(draft);
    !plans.is_empty()
}

/// Gives the head of a copy that passes the test, and goes on to `next`.
fn copy_turn(
    draft: &mut Draft,
    duplicates: &mut Duplicates,
    shape: &Shape,
    test: ExitTest,
    next: Block,
) -> Block {
    let copies: FxHashMap<Block, Block> =
        shape.blocks.iter().map(|&block| (block, duplicates.copy(draft, block))).collect();
    for block in shape.blocks {
        for edge in draft.edges_mut(copies[block]) {
            edge.target = if edge.target == shape.header {
                next
            } else {
                copies.get(&edge.target).copied().unwrap_or(edge.target)
            };
        }
    }
    let staying = Entrance::new(copies[&test.exit.source], 1 - test.exit.position());
    edit::keep_only_edge(draft, staying.source, staying.position());
    copies[&shape.header]
}

/// What is left of a turn once the counters are constants, and whether one indexes a local or a constant table.
fn weight_of_turn(draft: &Draft, symbols: &Symbols, shape: &Shape) -> (u32, bool) {
    let counters = draft.block_params(shape.header).iter().filter_map(|&param| shape.counter(draft, param));
    let (mut constants, mut places) = (FxHashSet::default(), FxHashMap::<Value, Op>::default());
    for counter in counters {
        match draft[counter.start].op {
            Op::Int(_) => _ = constants.insert(counter.param),
            start => _ = places.insert(counter.param, start),
        }
    }
    let (mut weight, mut frees_object) = (0, false);
    for value in shape.blocks.iter().flat_map(|&block| draft.instructions(block)) {
        let is_constant = |value: &Value| draft.as_int(*value).is_some() || constants.contains(value);
        let (op, operands) = (draft[value].op, draft.operands(value));
        let place = operands.first().and_then(|address| places.get(address));
        let is_table = matches!(place, Some(&Op::Symbol(symbol, _)) if symbols.object(symbol).is_constant);
        match op {
            Op::Bind(_) => {}
            Op::Offset { .. }
                if is_constant(&operands[1]) && (place.is_some() || constants.contains(&operands[1])) =>
            {
                let base = crate::analysis::address::constant_sum(draft, operands[0])
                    .map_or(operands[0], |sum| sum.0);
                places.insert(value, place.copied().unwrap_or(draft[base].op));
            }
            Op::Load(..) if is_table => {
                constants.insert(value);
                frees_object = true;
            }
            Op::Load(..) | Op::Store(..) if matches!(place, Some(Op::Slot(_))) => {
                weight += 1;
                frees_object = true;
            }
            _ if (cost::is_speculable(draft, value) || op.is_exit()) && operands.iter().all(is_constant) => {
                _ = constants.insert(value)
            }
            _ => weight += cost::of(draft, value),
        }
    }
    (weight, frees_object)
}
