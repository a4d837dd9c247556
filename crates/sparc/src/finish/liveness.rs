//! Which registers hold a needed value on entry to each block: backward dataflow with a worklist.

use base::{Block, IndexVec, index_vec};

use crate::isa::{Reg, RegSet};
use crate::routine::{MEMORY, Routine};

pub struct Liveness {
    /// The reserved registers and those that describe the frame are live everywhere.
    pub on_entry: IndexVec<Block, RegSet>,
}

#[derive(Clone, Default)]
struct Summary {
    killed: RegSet,
    /// The head of a linked list of the edges into the block.
    last_edge: Option<u32>,
    is_pending: bool,
}

struct Edge {
    from: Block,
    previous: Option<u32>,
}

impl Liveness {
    /// For the blocks that have entries.
    pub fn new(routine: &Routine, entries: &IndexVec<Block, u32>) -> Liveness {
        let count = routine.blocks.len();
        let always = routine.target.reserved() | [Reg::SP, Reg::FP, Reg::I7].into_iter().collect();
        let mut on_entry = index_vec![always; count];
        let mut summaries: IndexVec<Block, _> = index_vec![Summary::default(); count];
        let (mut edges, mut pending) = (Vec::with_capacity(2 * count), Vec::with_capacity(count));
        for (block, data) in routine.blocks.iter_enumerated().filter(|&(block, _)| entries[block] > 0) {
            let (mut live, mut killed) = (routine.exit_reads(&data.exit), RegSet::EMPTY);
            for step in routine.steps[data.steps].iter().rev() {
                live = step.effects.live_before(live);
                killed |= step.effects.writes;
            }
            on_entry[block] |= live - MEMORY;
            (summaries[block].killed, summaries[block].is_pending) = (killed, true);
            pending.push(block);
            routine.each_successor(block, |next| {
                let previous = summaries[next].last_edge.replace(edges.len() as u32);
                edges.push(Edge { from: block, previous });
            });
        }

        while let Some(block) = pending.pop() {
            summaries[block].is_pending = false;
            let (live, mut edge) = (on_entry[block], summaries[block].last_edge);
            while let Some(&Edge { from, previous }) = edge.map(|edge| &edges[edge as usize]) {
                let added = live - summaries[from].killed - on_entry[from];
                on_entry[from] |= added;
                if !summaries[from].is_pending && !added.is_empty() {
                    summaries[from].is_pending = true;
                    pending.push(from);
                }
                edge = previous;
            }
        }
        Liveness { on_entry }
    }
}
