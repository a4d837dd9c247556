//! How likely each edge is: by its weight, or else by static heuristics after Ball and Larus.

use base::{Block, Frequency, IndexVec, Probability, estimate_frequencies, index_vec};

use crate::{Condition, Edge, FloatCondition, Function, IntCondition, Op, Value};

/// An annotated frequency below this marks a block as cold.
const COLD_FREQUENCY: f32 = 0.01;
const COLD_WEIGHT: f32 = 1.0 / 4096.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 15.0;
const UNLIKELY: f32 = 0.375;
/// An edge of weight zero may still be taken.
const LEAST_WEIGHT: f32 = 1e-4;

pub struct Prediction {
    /// For each edge of the graph. One that cannot be taken has none.
    pub probabilities: Vec<Probability>,
    pub frequencies: IndexVec<Block, Frequency>,
}

/// `order` has the blocks that can run, in dominance order. One that `ends_early`, as with a tail call, takes no edge.
pub fn predict(function: &Function, order: &[Block], ends_early: impl Fn(Block) -> bool) -> Prediction {
    let probabilities = probabilities(function, order, ends_early);
    let mut frequencies = estimate_frequencies(function.flow(), &probabilities);
    for &block in order {
        frequencies[block] = function.blocks[block].frequency.unwrap_or(frequencies[block]);
    }
    Prediction { probabilities, frequencies }
}

fn probabilities(
    function: &Function,
    order: &[Block],
    ends_early: impl Fn(Block) -> bool,
) -> Vec<Probability> {
    let graph = &function.flow().graph;
    let mut probabilities = vec![Probability::new(0.0); graph.edge_count()];
    let (cold, mut weights) = (cold_blocks(function, order, &ends_early), Vec::new());
    for &block in order {
        weights.clear();
        match function.edges(block) {
            _ if ends_early(block) => continue,
            [] => continue,
            [_] => weights.push(1.0),
            [Edge { weight: None, .. }, ..] => guess(function, block, &cold, &mut weights),
            edges => weights.extend(edges.iter().map(|it| (it.weight.unwrap_or(0) as f32).max(LEAST_WEIGHT))),
        }
        let total: f32 = weights.iter().sum();
        for (probability, weight) in probabilities[graph.edge_range(block)].iter_mut().zip(&weights) {
            *probability = Probability::new(weight / total);
        }
    }
    probabilities
}

fn guess(function: &Function, block: Block, cold: &IndexVec<Block, bool>, weights: &mut Vec<f32>) {
    let (loops, exit, edges) = (&function.flow().loops, function.blocks[block].exit, function.edges(block));
    let op = function[exit].op;
    weights.resize(edges.len(), 1.0);
    if let Op::Switch(cases) = op {
        weights[1..].fill(0.0);
        function.cases[cases].iter().for_each(|case| weights[case.edge as usize] += 1.0);
    }
    let mut is_decided = false;
    for (position, edge) in edges.iter().enumerate() {
        let leaves_loop = loops.innermost(block).is_some_and(|this| !loops.contains(this, edge.target));
        let unwinds = position == 1 && matches!(op, Op::Invoke(..));
        let scale = if cold[edge.target] || unwinds {
            COLD_WEIGHT
        } else if leaves_loop {
            LOOP_EXIT_WEIGHT
        } else {
            1.0
        };
        is_decided |= scale != 1.0;
        weights[position] *= scale;
    }
    if op == Op::Branch && !is_decided {
        let chance = chance_of(function, function.operand(exit, 0));
        weights.copy_from_slice(&[chance, 1.0 - chance]);
    }
}

/// The blocks from which every path leads to a cold block or ends the program.
fn cold_blocks(
    function: &Function,
    order: &[Block],
    ends_early: impl Fn(Block) -> bool,
) -> IndexVec<Block, bool> {
    let mut cold = index_vec![false; function.blocks.len()];
    for &block in order.iter().rev() {
        let edges = function.edges(block);
        cold[block] = match function[function.blocks[block].exit].op {
            _ if let Some(given) = function.blocks[block].frequency => given.get() < COLD_FREQUENCY,
            _ if ends_early(block) => false,
            Op::Unreachable => true,
            Op::Invoke(..) => cold[edges[0].target],
            _ => !edges.is_empty() && edges.iter().all(|edge| cold[edge.target]),
        };
    }
    cold
}

/// Values are seldom equal, negative or not numbers.
fn chance_of(function: &Function, condition: Value) -> f32 {
    use IntCondition::*;
    let Op::Compare(comparison) = function[condition].op else { return 0.5 };
    match (comparison, function.as_int(function.operand(condition, 1))) {
        (Condition::Int(Eq), _) | (Condition::Int(LtS | LeS), Some(0 | 1)) => UNLIKELY,
        (Condition::Int(Ne), _) | (Condition::Int(GtS | GeS), Some(0 | -1)) => 1.0 - UNLIKELY,
        (Condition::Float(FloatCondition::Eq), _) => UNLIKELY,
        (Condition::Float(FloatCondition::Ne), _) => 1.0 - UNLIKELY,
        (Condition::Float(FloatCondition::Unordered), _) => COLD_FREQUENCY,
        (Condition::Float(FloatCondition::Ordered), _) => 1.0 - COLD_FREQUENCY,
        _ => 0.5,
    }
}
