//! How likely each edge is: by its weight, or else by static heuristics after Ball and Larus.

use base::{Block, IndexVec, Probability, index_vec};
use rtl::{Condition, FloatCondition, Function, IntCondition, Op, Value};

use super::Analysis;

/// An annotated frequency below this marks a block as cold.
const COLD_FREQUENCY: f32 = 0.01;
const COLD_WEIGHT: f32 = 1.0 / 4096.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 15.0;
const UNLIKELY: f32 = 0.375;
/// An edge of weight zero may still be taken.
const LEAST_WEIGHT: f32 = 1e-4;

/// For each edge of the graph. One that cannot be taken has none.
pub(super) fn probabilities(analysis: &Analysis<'_>) -> Vec<Probability> {
    let graph = &analysis.flow.graph;
    let mut probabilities = vec![Probability::new(0.0); graph.edge_count()];
    let (cold, mut weights) = (cold_blocks(analysis), Vec::new());
    for &block in &analysis.order {
        weights.clear();
        match analysis.edges(block) {
            [] => continue,
            [_] => weights.push(1.0),
            [rtl::Edge { weight: None, .. }, ..] => guess(analysis, block, &cold, &mut weights),
            edges => weights.extend(edges.iter().map(|it| (it.weight.unwrap_or(0) as f32).max(LEAST_WEIGHT))),
        }
        let total: f32 = weights.iter().sum();
        for (probability, weight) in probabilities[graph.edge_range(block)].iter_mut().zip(&weights) {
            *probability = Probability::new(weight / total);
        }
    }
    probabilities
}

fn guess(analysis: &Analysis<'_>, block: Block, cold: &IndexVec<Block, bool>, weights: &mut Vec<f32>) {
    let (function, loops) = (analysis.function, &analysis.flow.loops);
    let (exit, edges) = (analysis.exit(block), analysis.edges(block));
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
fn cold_blocks(analysis: &Analysis<'_>) -> IndexVec<Block, bool> {
    let mut cold = index_vec![false; analysis.function.blocks.len()];
    for &block in analysis.order.iter().rev() {
        let edges = analysis.edges(block);
        cold[block] = match analysis.function[analysis.exit(block)].op {
            _ if let Some(given) = analysis.given_frequency(block) => given.get() < COLD_FREQUENCY,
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
