//! Block frequencies from edge probabilities, after Wu and Larus.

use base::{Block, Frequency, IndexVec, Loop, Loops, index_vec};

use crate::Dag;

/// A loop is taken to end at last, however its branches lean.
const MOST_ITERATIONS: f32 = 4096.0;
/// Measuring a loop walks all the blocks in it, so loops nested deeper than this get a guess.
const DEEPEST_MEASURED: u32 = 12;
const GUESSED_ITERATIONS: f32 = 2.0;

/// `order` has each block before its successors, unless the edge closes a cycle.
pub(crate) fn estimate_frequencies(dag: &mut Dag, order: &[Block], loops: &Loops) {
    let mut iterations: IndexVec<Loop, f32> = index_vec![GUESSED_ITERATIONS; loops.count()];
    let mut inflow: IndexVec<Block, f32> = index_vec![0.0; dag.blocks.len()];
    let members = members(order, loops);
    for (this, blocks) in members.iter_enumerated().filter(|(_, blocks)| !blocks.is_empty()) {
        blocks.iter().for_each(|&block| inflow[block] = 0.0);
        for &block in blocks {
            let runs = match loops.headed_by(block) {
                Some(headed) if headed == this => 1.0,
                headed => inflow[block] * headed.map_or(1.0, |inner| iterations[inner]),
            };
            spread(dag, block, runs, &mut inflow);
        }
        iterations[this] = 1.0 / (1.0 - inflow[loops.header(this)]).max(1.0 / MOST_ITERATIONS);
    }

    inflow.iter_mut().for_each(|runs| *runs = 0.0);
    inflow[Block::ENTRY] = 1.0;
    for &block in order {
        let data = &mut dag.blocks[block];
        let estimate =
            Frequency::new(inflow[block] * loops.headed_by(block).map_or(1.0, |this| iterations[this]));
        if !data.frequency_is_given {
            data.frequency = estimate;
        }
        spread(dag, block, estimate.get(), &mut inflow);
    }
}

fn spread(dag: &Dag, block: Block, runs: f32, inflow: &mut IndexVec<Block, f32>) {
    for edge in dag.successors(block) {
        inflow[edge.target] += runs * edge.probability.get();
    }
}

fn members(order: &[Block], loops: &Loops) -> IndexVec<Loop, Vec<Block>> {
    let mut measured: IndexVec<Loop, Loop> = loops.iter().collect();
    for this in loops.iter().rev() {
        if let Some(parent) =
            loops.parent(this).filter(|_| loops.depth(loops.header(this)) > DEEPEST_MEASURED)
        {
            measured[this] = measured[parent];
        }
    }
    let mut members = index_vec![Vec::new(); loops.count()];
    for &block in order {
        let innermost = loops.innermost(block).map(|this| measured[this]);
        for this in std::iter::successors(innermost, |&this| loops.parent(this)) {
            members[this].push(block);
        }
    }
    members
}
