//! Keeps SSA form linear in size.
//!
//! A variable that lives through a join takes an argument on each edge into it, so thousands of them round a switch of
//! thousands of cases would take millions. So many would be spilled in any case, and are left in memory.

use base::{Block, IndexVec, index_vec};
use rtl::{Function, Op, Slot};

use super::partition::place;
use crate::analysis::graph;

/// How many arguments one join may have for each of the function's values.
const MOST_ARGUMENTS: usize = 16;

/// The slots that should stay, of those that could be promoted.
pub(super) fn excess(function: &Function, is_candidate: impl Fn(Slot) -> bool) -> Vec<Slot> {
    let (flow, budget) = (function.flow(), MOST_ARGUMENTS * function.values.len());
    let width = |block: Block| flow.graph.predecessors(block).len();
    let is_crowded = |block: &&Block| width(**block) * function.slots.len() > budget;
    let crowded = || flow.dominators.preorder().iter().filter(is_crowded);
    let room =
        crowded().map(|&join| (budget / width(join)).saturating_sub(function.block_params(join).len()));
    let Some(room) = room.min() else { return Vec::new() };

    let mut is_above_join: IndexVec<Block, bool> = index_vec![false; function.blocks.len()];
    crowded().for_each(|&join| is_above_join[join] = true);
    for &block in flow.dominators.preorder()[1..].iter().rev() {
        let is_above = is_above_join[block];
        is_above_join[flow.dominators.parent(block)] |= is_above;
    }
    // One that is written before all its other uses, and after any such join, lives through none.
    let mut homes: IndexVec<Slot, Option<Block>> = index_vec![None; function.slots.len()];
    let mut may_cross = index_vec![false; function.slots.len()];
    for &block in flow.dominators.preorder() {
        for value in graph::code(function, block) {
            let op = function[value].op;
            let accessed = function.operands(value).iter().filter(|_| op.as_binary().is_none());
            for slot in accessed.filter_map(|&address| Some(place(function, address)?.slot)) {
                may_cross[slot] |= match homes[slot] {
                    Some(home) => !flow.dominators.dominates(home, block),
                    None => is_above_join[block] || matches!(op, Op::Load(..)),
                };
                homes[slot].get_or_insert(block);
            }
        }
    }
    function.slots.indices().filter(|&slot| may_cross[slot] && is_candidate(slot)).skip(room).collect()
}
