//! Guesses which way branches go, where no annotation says.

use base::{Block, IndexVec, Loops, Probability, index_vec};
use rtl::{Condition, FloatCondition, IntCondition};

use crate::{Dag, Node, Op};

/// An annotated frequency below this marks a block as cold.
const COLD_FREQUENCY: f32 = 0.01;
const COLD_WEIGHT: f32 = 1.0 / 4096.0;
const LOOP_EXIT_WEIGHT: f32 = 1.0 / 15.0;
const UNLIKELY: f32 = 0.375;

/// Scales the edges of the blocks in `unweighted`, which so far hold each successor's share of the cases.
pub(super) fn predict(dag: &mut Dag, unweighted: &[Block], order: &[Block], loops: &Loops) {
    let cold = cold_blocks(dag, order);
    let mut weights = Vec::new();
    for &block in unweighted {
        let exit = dag.blocks[block].exit;
        weights.clear();
        let mut is_decided = false;
        for (position, edge) in dag.successors(block).iter().enumerate() {
            let leaves_loop = loops.innermost(block).is_some_and(|this| !loops.contains(this, edge.target));
            let unwinds = position == 1 && matches!(dag[exit].op, Op::Invoke(..));
            let scale = if cold[edge.target] || unwinds {
                COLD_WEIGHT
            } else if leaves_loop {
                LOOP_EXIT_WEIGHT
            } else {
                1.0
            };
            is_decided |= scale != 1.0;
            weights.push(edge.probability.get() * scale);
        }
        if dag[exit].op == Op::Branch && !is_decided {
            let chance = chance_of(dag, dag.operand(exit, 0));
            weights.copy_from_slice(&[chance, 1.0 - chance]);
        }
        let total: f32 = weights.iter().sum();
        for (edge, weight) in dag.edges[dag.blocks[block].successors].iter_mut().zip(&weights) {
            edge.probability = Probability::new(weight / total);
        }
    }
}

/// The blocks from which every path leads to a cold block or ends the program.
fn cold_blocks(dag: &Dag, order: &[Block]) -> IndexVec<Block, bool> {
    let mut cold = index_vec![false; dag.blocks.len()];
    for &block in order.iter().rev() {
        let (data, successors) = (&dag.blocks[block], dag.successors(block));
        cold[block] = match dag[data.exit].op {
            _ if data.frequency_is_given => data.frequency.get() < COLD_FREQUENCY,
            Op::Unreachable => true,
            Op::Invoke(..) => cold[successors[0].target],
            _ => !successors.is_empty() && successors.iter().all(|edge| cold[edge.target]),
        };
    }
    cold
}

/// Values are seldom equal, negative or not numbers.
fn chance_of(dag: &Dag, condition: Node) -> f32 {
    use IntCondition::*;
    let Op::Compare(comparison) = dag[condition].op else { return 0.5 };
    match (comparison, dag.constant(dag.operand(condition, 1))) {
        (Condition::Int(Eq), _) | (Condition::Int(LtS | LeS), Some(0 | 1)) => UNLIKELY,
        (Condition::Int(Ne), _) | (Condition::Int(GtS | GeS), Some(0 | -1)) => 1.0 - UNLIKELY,
        (Condition::Float(FloatCondition::Eq), _) => UNLIKELY,
        (Condition::Float(FloatCondition::Ne), _) => 1.0 - UNLIKELY,
        (Condition::Float(FloatCondition::Unordered), _) => COLD_FREQUENCY,
        (Condition::Float(FloatCondition::Ordered), _) => 1.0 - COLD_FREQUENCY,
        _ => 0.5,
    }
}
