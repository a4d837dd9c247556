//! Block frequencies from edge probabilities, after Wu and Larus.

use crate::{Block, ControlFlow, Frequency, Groups, IndexVec, Loop, Loops, Probability, index_vec};

/// A loop is taken to end at last, however its branches lean.
const MOST_ITERATIONS: f32 = 4096.0;
/// Measuring a loop walks all the blocks in it, so loops nested deeper than this get a guess.
const DEEPEST_MEASURED: u32 = 12;
const GUESSED_ITERATIONS: f32 = 2.0;

/// `probabilities` has an entry for each edge of the graph.
pub fn estimate_frequencies(flow: &ControlFlow, probabilities: &[Probability]) -> IndexVec<Block, Frequency> {
    let (graph, loops, order) = (&flow.graph, &flow.loops, flow.dominators.preorder());
    let spread = |block, runs: f32, inflow: &mut IndexVec<Block, f32>| {
        for (&target, chance) in graph.successors(block).iter().zip(&probabilities[graph.edge_range(block)]) {
            inflow[target] += runs * chance.get();
        }
    };
    let mut iterations: IndexVec<Loop, f32> = index_vec![GUESSED_ITERATIONS; loops.count()];
    let mut inflow: IndexVec<Block, f32> = index_vec![0.0; graph.block_count()];
    let members = members(order, loops);
    for (this, blocks) in
        loops.iter().map(|this| (this, &members[this])).filter(|(_, blocks)| !blocks.is_empty())
    {
        blocks.iter().for_each(|&block| inflow[block] = 0.0);
        for &block in blocks {
            let runs = match loops.headed_by(block) {
                Some(headed) if headed == this => 1.0,
                headed => inflow[block] * headed.map_or(1.0, |inner| iterations[inner]),
            };
            spread(block, runs, &mut inflow);
        }
        iterations[this] = 1.0 / (1.0 - inflow[loops.header(this)]).max(1.0 / MOST_ITERATIONS);
    }

    inflow.iter_mut().for_each(|runs| *runs = 0.0);
    inflow[Block::ENTRY] = 1.0;
    let mut frequencies = index_vec![Frequency::ONCE; graph.block_count()];
    for &block in order {
        frequencies[block] =
            Frequency::new(inflow[block] * loops.headed_by(block).map_or(1.0, |this| iterations[this]));
        spread(block, frequencies[block].get(), &mut inflow);
    }
    frequencies
}

fn members(order: &[Block], loops: &Loops) -> Groups<Loop, Block> {
    let mut measured: IndexVec<Loop, Loop> = loops.iter().collect();
    for this in loops.iter().rev() {
        if let Some(parent) =
            loops.parent(this).filter(|_| loops.depth(loops.header(this)) > DEEPEST_MEASURED)
        {
            measured[this] = measured[parent];
        }
    }
    let around = |&block: &Block| {
        let innermost = loops.innermost(block).map(|this| measured[this]);
        std::iter::successors(innermost, |&this| loops.parent(this)).map(move |this| (this, block))
    };
    Groups::from_pairs(loops.count(), order.iter().filter(|_| loops.count() > 0).flat_map(around))
}
