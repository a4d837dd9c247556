//! Control-flow simplification.
//!
//! Exits that decide nothing become jumps, edges go past empty blocks, and each block is appended to the one that
//! jumps to it if nothing else leads there. For debugging, an empty block between two others stays: its jump may be
//! all that is left of a line, and the back end takes it out if it costs anything.

mod calls;
mod forwarding;
mod switches;

use base::{Block, IndexVec, List, index_vec};
use rtl::{BinaryOp, Draft, Edge, Function, Op};

use crate::analysis::graph::{self, exit_op};
use crate::context::Context;
use crate::edit;

pub(crate) fn run(context: &mut Context) -> bool {
    let (may_forward, draft) = (context.may_optimize && !context.is_for_debugging(), &mut context.draft);
    let mut has_changed = false;
    for block in edit::blocks(draft) {
        has_changed |= calls::simplify(draft, block);
    }
    if may_forward {
        let order = edit::blocks(draft);
        has_changed |= forwarding::forward_edges(draft);
        for block in order {
            has_changed |= simplify_test(draft, block);
        }
    }
    merge_blocks(draft) || has_changed
}

/// Takes out the edges that only `__builtin_unreachable` follows, once the ranges have had the use of their tests.
pub(crate) fn drop_impossible_edges(Context { draft, .. }: &mut Context) -> bool {
    let mut has_changed = false;
    for block in edit::blocks(draft).rev() {
        let is_impossible = |edge: &Edge| {
            let is_idle = |value| !draft[value].op.has_effect();
            exit_op(draft, edge.target) == Op::Unreachable && graph::code(draft, edge.target).all(is_idle)
        };
        if exit_op(draft, block) == Op::Branch
            && let Some(position) = draft.edges(block).iter().position(is_impossible)
        {
            edit::keep_only_edge(draft, block, 1 - position);
            has_changed = true;
        }
    }
    has_changed
}

fn entrance_counts(function: &Function, order: &[Block]) -> IndexVec<Block, u32> {
    let mut counts: IndexVec<Block, u32> = index_vec![0; function.blocks.len()];
    order.iter().flat_map(|&block| function.edges(block)).for_each(|edge| counts[edge.target] += 1);
    counts
}

pub(crate) fn are_alike(function: &Function, first: Edge, second: Edge) -> bool {
    first.target == second.target && function.arguments(first) == function.arguments(second)
}

fn simplify_test(draft: &mut Draft, block: Block) -> bool {
    let exit = draft.blocks[block].exit;
    match (draft[exit].op, draft.edges(block)) {
        (Op::Branch, &[first, second]) if are_alike(draft, first, second) => {
            edit::keep_only_edge(draft, block, 0)
        }
        (Op::Branch, _) => {
            let condition = draft.operand(exit, 0);
            let (Op::Binary(BinaryOp::Xor, _), &[opposite, ones]) =
                (draft[condition].op, draft.operands(condition))
            else {
                return false;
            };
            if draft.as_int(ones) != Some(-1) {
                return false;
            }
            draft.rewrite(exit, Op::Branch, &[opposite]);
            draft.edges_mut(block).swap(0, 1);
        }
        (Op::Switch(_), _) => return switches::simplify(draft, block),
        _ => return false,
    }
    true
}

fn merge_blocks(draft: &mut Draft) -> bool {
    let order = draft.order().clone();
    let entrances = entrance_counts(draft, &order);
    let follower = |draft: &Draft, block: Block| {
        let &[edge] = draft.edges(block) else { return None };
        let may_be_cold = block != Block::ENTRY || draft.blocks[edge.target].frequency.is_none();
        (exit_op(draft, block) == Op::Jump && entrances[edge.target] == 1 && may_be_cold).then_some(edge)
    };

    let mut has_merged = false;
    for &head in order.iter() {
        if follower(draft, head).is_none() {
            continue;
        }
        edit::reopen(draft, head);
        while let Some(edge) = follower(draft, head) {
            let tail = edge.target;
            for position in 0..edge.arguments.len() {
                draft.replace(draft.block_params(tail)[position], draft.arguments(edge)[position]);
            }
            edit::keep_body(draft, tail);
            // The head takes over the tail's exit and edges.
            let old = draft.blocks[head];
            draft.blocks.swap(head, tail);
            let new = &mut draft.blocks[head];
            (new.params, new.frequency) = (old.params, old.frequency.or(new.frequency));
            draft.blocks[tail].params = List::EMPTY;
            edit::clear_block(draft, tail);
        }
        draft.close();
        has_merged = true;
    }
    has_merged
}
