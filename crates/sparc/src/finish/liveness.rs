//! Which registers hold a needed value on entry to each block.

use base::{Block, Graph, IndexVec, index_vec};

use super::body::Body;
use crate::isa::{Reg, RegSet};

pub struct Liveness {
    /// The reserved registers and those that describe the frame are live everywhere.
    pub on_entry: IndexVec<Block, RegSet>,
}

impl Liveness {
    /// For the blocks that have entries.
    pub fn new(body: &Body, entries: &IndexVec<Block, u32>) -> Liveness {
        let always = body.target.reserved() | [Reg::SP, Reg::FP, Reg::I7].into_iter().collect();
        let mut on_entry = index_vec![always; body.blocks.len()];
        let mut ended = index_vec![RegSet::EMPTY; body.blocks.len()];
        let mut pending: Vec<Block> = body.blocks.indices().filter(|&block| entries[block] > 0).collect();
        for &block in &pending {
            let node = &body.blocks[block];
            let mut live = body.exit_reads(&node.exit);
            for step in node.steps.iter().rev() {
                let effects = body.register_effects(step);
                live = effects.live_before(live);
                ended[block] |= effects.writes;
            }
            on_entry[block] |= live;
        }

        let graph = Graph::new(body.blocks.len(), |block, out| {
            if entries[block] > 0 {
                body.each_successor(block, |next| out.push(next));
            }
        });
        let mut is_pending: IndexVec<Block, bool> = index_vec![true; body.blocks.len()];
        while let Some(block) = pending.pop() {
            is_pending[block] = false;
            for &before in graph.predecessors(block) {
                let live = on_entry[before] | (on_entry[block] - ended[before]);
                if live != std::mem::replace(&mut on_entry[before], live)
                    && !std::mem::replace(&mut is_pending[before], true)
                {
                    pending.push(before);
                }
            }
        }
        Liveness { on_entry }
    }
}
