//! Leads edges past the blocks that only jump.

use base::{Block, IndexVec, index_vec};
use rtl::{Cell, Draft, Edge, Op, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::entrance_counts;
use crate::analysis::graph::{self, exit_op, has_plain_exit};
use crate::edit;
use crate::stale::Marker;

/// Each edge that goes past a block gets a copy of its arguments.
const MOST_ARGUMENTS: usize = 32;

pub(super) fn forward_edges(draft: &mut Draft) -> bool {
    let order = draft.order().clone();
    let entrances = entrance_counts(draft, &order);
    let mut is_empty = skippable(draft, &order, &entrances);
    // Merging gets rid of these as well, and keeps their bindings.
    for &block in order.iter().filter(|&&block| exit_op(draft, block) == Op::Jump) {
        let next = draft.edges(block)[0].target;
        is_empty[next] &= entrances[next] > 1 || is_empty[block];
    }
    for &block in order.iter().rev().filter(|&&block| exit_op(draft, block) == Op::Jump) {
        let next = draft.edges(block)[0].target;
        is_empty[block] &= entrances[next] > 1 || is_empty[next];
    }
    let (mut lost, mut is_noted) = (Vec::new(), index_vec![false; draft.blocks.len()]);
    // From the end, so that each empty block leads straight to one that is not.
    for &block in order.iter().rev() {
        for position in 0..if has_plain_exit(draft, block) { draft.edges(block).len() } else { 0 } {
            let edge = draft.edges(block)[position];
            if !is_empty[edge.target] {
                continue;
            }
            let (onward, params) = (draft.edges(edge.target)[0], draft.block_params(edge.target));
            let passed = |&value: &Value| {
                params.iter().position(|&it| it == value).map_or(value, |it| draft.arguments(edge)[it])
            };
            let arguments: SmallVec<[Value; 8]> = draft.arguments(onward).iter().map(passed).collect();
            let onward = Edge { weight: edge.weight, ..draft.edge(onward.target, &arguments) };
            draft.edges_mut(block)[position] = onward;
            if !std::mem::replace(&mut is_noted[edge.target], true) {
                let bindings = draft.body(edge.target).iter().filter_map(|&value| skipped(draft, value));
                lost.extend(bindings.map(|(cell, kept)| (onward.target, cell, kept)));
            }
        }
    }
    forget_cells(draft, lost);
    is_noted.iter().any(|&it| it)
}

fn bound_cell(draft: &Draft, value: Value) -> Option<Cell> {
    if let Op::Bind(cell) = draft[value].op { Some(cell) } else { None }
}

/// The cell of a binding that still matters once its block is skipped. One that opens a gap keeps its address.
fn skipped(draft: &Draft, value: Value) -> Option<(Cell, Option<Value>)> {
    match Marker::of(draft, value) {
        Some(Marker::Opens(opening)) => Some((opening.cell, Some(opening.base))),
        Some(Marker::Closes(_)) => None,
        None => Some((bound_cell(draft, value)?, None)),
    }
}

fn skippable(draft: &Draft, order: &[Block], entrances: &IndexVec<Block, u32>) -> IndexVec<Block, bool> {
    let mut positions = index_vec![0; draft.blocks.len()];
    order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
    let mut is_head = index_vec![false; draft.blocks.len()];
    for &block in order {
        draft
            .edges(block)
            .iter()
            .for_each(|edge| is_head[edge.target] |= positions[edge.target] <= positions[block]);
    }
    let mut is_empty = index_vec![false; draft.blocks.len()];
    let mut owners: Option<IndexVec<Value, Block>> = None;
    for &block in &order[1..] {
        let is_bare = exit_op(draft, block) == Op::Jump
            && !is_head[block]
            && graph::code(draft, block).next().is_none();
        // A loop keeps its one way in, and its one way round.
        is_empty[block] = is_bare && {
            let edge = draft.edges(block)[0];
            let is_shared =
                entrances[block] > 1 && (is_head[edge.target] || edge.arguments.len() > MOST_ARGUMENTS);
            !is_shared
                && draft.blocks[block].frequency.is_none()
                && draft.block_params(block).len() <= MOST_ARGUMENTS
        };
        for &param in draft.block_params(block).iter().filter(|_| is_empty[block]) {
            owners.get_or_insert_with(|| index_vec![Block::ENTRY; draft.values.len()])[param] = block;
        }
    }
    // A parameter that later blocks use must stay on their way.
    let Some(owners) = owners else { return is_empty };
    for &block in order {
        let instructions = graph::code(draft, block).chain([draft.blocks[block].exit]);
        let arguments = draft.edges(block).iter().flat_map(|&edge| draft.arguments(edge));
        for &used in instructions.flat_map(|value| draft.operands(value)).chain(arguments) {
            is_empty[owners[used]] &= owners[used] == block;
        }
    }
    is_empty
}

/// A variable that a skipped block assigned has no known value where that led, unless it is bound again there.
fn forget_cells(draft: &mut Draft, mut lost: Vec<(Block, Cell, Option<Value>)>) {
    lost.sort_unstable();
    lost.dedup();
    for run in lost.chunk_by(|first, second| first.0 == second.0) {
        let block = run[0].0;
        let bound: FxHashSet<Cell> =
            draft.body(block).iter().map_while(|&value| bound_cell(draft, value)).collect();
        if run.iter().all(|(_, cell, _)| bound.contains(cell)) {
            continue;
        }
        let first = draft.instructions(block).next().expect("a block has an exit");
        draft.origin = draft[first].origin;
        draft.start(block);
        for &(_, cell, kept) in run.iter().filter(|(_, cell, _)| !bound.contains(cell)) {
            let value = kept.unwrap_or_else(|| draft.undefined(draft.cells.ty(cell)));
            draft.emit(Op::Bind(cell), Type::NOTHING, &[value]);
        }
        edit::keep_body(draft, block);
        draft.close();
    }
}
