//! Keeps the live-in sets small, by leaving out the values whose next use is farthest.
//!
//! One breadth-first search runs backwards from all uses at once, and each block admits the first
//! few values that reach it. A value that any block turns away is *far*. It is spilled everywhere: it
//! is stored in the block that defines it, and reloaded in each block that uses it. So its life need not be
//! known, except for an interval that covers it and reserves its slot.

use std::cmp::Reverse;
use std::collections::VecDeque;

use base::{Block, Graph, IndexVec, index_vec};

use crate::{Function, Point, Value};

/// Removes the uses of the far values, and returns those values in order, each with the end of its interval.
pub(super) fn remove(
    function: &Function,
    defined_in: &IndexVec<Value, Block>,
    uses: &mut Vec<(Value, Block)>,
    most_live_in: usize,
) -> Vec<(Value, Point)> {
    let is_far = search(function.graph(), defined_in, uses, most_live_in);
    let mut last_use = defined_in.clone();
    for (value, block) in uses.extract_if(.., |&mut (value, _)| is_far[value]) {
        last_use[value] = last_use[value].max(block);
    }

    let mut far: Vec<Value> = is_far.indices().filter(|&value| is_far[value]).collect();
    far.sort_by_key(|&value| Reverse(defined_in[value]));
    let mut cycles = Cycles::new(function.graph());
    let interval = |value: Value| {
        let (first, mut last) = (defined_in[value], last_use[value]);
        // What a terminator defines is stored on every edge.
        if function.operands(function.terminator(first)).iter().any(|it| it.value == value && !it.is_use()) {
            last = function.graph().successors(first).iter().fold(last, |last, &next| last.max(next));
        }
        (value, Point::after(function.terminator(cycles.extend(first, last))).next())
    };
    let mut far: Vec<_> = far.into_iter().map(interval).collect();
    far.sort_unstable();
    far
}

fn search(
    graph: &Graph,
    defined_in: &IndexVec<Value, Block>,
    uses: &[(Value, Block)],
    most_live_in: usize,
) -> IndexVec<Value, bool> {
    let mut is_far = index_vec![false; defined_in.len()];
    // How many values each block has admitted, and those of them that may reach it again.
    let mut admitted: IndexVec<Block, (usize, Vec<Value>)> =
        index_vec![Default::default(); graph.block_count()];
    // Of two values at the same distance, the one defined later takes up fewer blocks.
    let mut pending: Vec<_> = uses.iter().map(|&(value, block)| (value, block, true)).collect();
    pending.sort_by_key(|&(value, ..)| Reverse(defined_in[value]));
    let mut pending = VecDeque::from(pending);
    while let Some((value, block, is_use)) = pending.pop_front() {
        #[cfg(test)]
        crate::tests::count_work(1);
        let (count, repeatable) = &mut admitted[block];
        if is_far[value] || block == defined_in[value] || repeatable.contains(&value) {
            continue;
        }
        if *count == most_live_in {
            is_far[value] = true;
            continue;
        }
        *count += 1;
        if is_use || graph.successors(block).len() > 1 {
            repeatable.push(value);
        }
        pending.extend(graph.predecessors(block).iter().map(|&predecessor| (value, predecessor, false)));
    }
    is_far
}

/// For each block, the first and last block of the latest-starting backward edge that spans the block's end.
struct Cycles(IndexVec<Block, (Block, Block)>);

impl Cycles {
    fn new(graph: &Graph) -> Cycles {
        let mut open: Vec<(Block, Block)> = Vec::new();
        let spanning = |block: Block| {
            open.extend(graph.predecessors(block).last().map(|&latch| (block, latch)));
            while open.pop_if(|&mut (_, latch)| latch <= block).is_some() {}
            open.last().copied().unwrap_or((Block::ENTRY, block))
        };
        Cycles(graph.blocks().map(spanning).collect())
    }

    /// The last block from which `last` can be reached through blocks after `first`, or a later one.
    /// It compresses paths, so `first` must not rise from one call to the next.
    fn extend(&mut self, first: Block, mut last: Block) -> Block {
        while let (header, latch) = self.0[last]
            && header > first
        {
            if self.0[latch].0 > first {
                self.0[last].1 = self.0[latch].1;
            }
            last = latch;
        }
        last
    }
}
