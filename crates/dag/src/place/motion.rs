//! Moves pure nodes to blocks that run less often. A node that gains nothing keeps the source's order,
//! which tends to keep few values alive.

use base::{Block, ControlFlow, Groups, IndexVec, index_vec};
use rtl::BinaryOp;

use super::order::is_step;
use super::{Budget, REACH, before_loop, enclosing_loops, pays_to_hoist};
use crate::uses::Use;
use crate::{Dag, Node, Op};

/// With so many uses, a base is worth the one register that replaces those of its offsets.
const MANY_USES: usize = 8;

/// Frequencies that differ by a smaller share count as equal.
const TOLERANCE: f32 = 0.01;

/// Sinks nodes towards their users.
pub(super) fn sink(dag: &mut Dag, movable: &[Node], users: &Groups<Node, Use>, flow: &ControlFlow) {
    let mut has_sunk: IndexVec<Node, bool> = index_vec![false; dag.nodes.len()];
    for &node in movable.iter().rev() {
        let home = dag[node].block;
        let uses = &users[node];
        if uses.iter().any(|each| dag[each.user].block == home) {
            continue;
        }
        // Moving a whole tree would keep all its leaves alive in place of its root.
        let inputs = dag.operands(node).iter().filter(|&&operand| !dag[operand].op.is_invariant()).count();
        let is_free = |user: Node| {
            matches!(dag[user].op, Op::Assert(..) | Op::LowWord | Op::HighWord)
                || dag[user].op.is_comparison()
        };
        if inputs > 1 && uses.iter().any(|each| has_sunk[each.user] && !is_free(each.user)) {
            continue;
        }
        if let Some(block) = rarest_place(dag, flow, node, uses.iter().map(|each| dag[each.user].block)) {
            dag.nodes[node].block = block;
            has_sunk[node] = true;
        }
    }
}

/// The block below the node's that dominates all the uses and runs least often, if that is less than now.
/// A counter's step also moves where it runs as often, to get past the old value's uses.
fn rarest_place(
    dag: &Dag,
    flow: &ControlFlow,
    node: Node,
    uses: impl Iterator<Item = Block> + Clone,
) -> Option<Block> {
    let (home, first) = (dag[node].block, uses.clone().next()?);
    let upwards = std::iter::successors(Some(first), |&block| Some(flow.dominators.parent(block)));
    let candidates = upwards.take(REACH).take_while(|&block| block != home);
    let dominating =
        candidates.skip_while(|&block| !uses.clone().all(|used| flow.dominators.dominates(block, used)));
    let is_in_other_loop =
        |block| flow.loops.innermost(block).is_some_and(|this| !flow.loops.contains(this, home));
    let best = dominating
        .filter(|&block| !is_in_other_loop(block))
        .min_by_key(|&block| dag.blocks[block].frequency)?;
    let is_step =
        is_step(dag, node) || matches!(dag[node].op, Op::Assert(..)) && is_step(dag, dag.operand(node, 0));
    let limit = dag.blocks[home].frequency.get() * if is_step { 1.0 + TOLERANCE } else { 1.0 - TOLERANCE };
    (dag.blocks[best].frequency.get() < limit).then_some(best)
}

/// Hoists nodes out of the loops in which their operands do not change. Gives each that moved, with its old block.
pub(super) fn hoist(
    dag: &mut Dag,
    movable: &[Node],
    flow: &ControlFlow,
    budget: &Budget,
) -> Vec<(Node, Block)> {
    let mut moves = Vec::new();
    for &node in movable {
        // A comparison is made again wherever it is used.
        if dag[node].op.is_comparison() {
            continue;
        }
        let home = dag[node].block;
        for from in enclosing_loops(flow, home) {
            let before = before_loop(flow, from);
            // What an exit defines is not there yet at the end of its block.
            let is_ready = |&operand: &Node| flow.dominators.dominates(dag[operand].block, before);
            if !dag.operands(node).iter().all(is_ready)
                || matches!(dag[dag.blocks[before].exit].op, Op::Site(_))
                || !budget.allows(from, node)
            {
                break;
            }
            if pays_to_hoist(dag, dag[node].block, before) {
                dag.nodes[node].block = before;
            }
        }
        moves.extend((dag[node].block != home).then_some((node, home)));
    }
    moves
}

/// The offsets from a much used base that the front end has hoisted already, each with the one block in a loop that
/// uses it. Going back there frees a register, at the price of an addition.
pub(super) fn hoisted_offsets(
    dag: &Dag,
    movable: &[Node],
    users: &Groups<Node, Use>,
    flow: &ControlFlow,
) -> Vec<(Node, Block)> {
    let used_in_loop = |&node: &Node| {
        let (base, _) = dag.as_binary_constant(node, BinaryOp::Add)?;
        let mut blocks = users[node].iter().map(|each| dag[each.user].block);
        let block = blocks.next().filter(|&first| blocks.all(|other| other == first))?;
        let is_outside = !flow.loops.contains(flow.loops.innermost(block)?, dag[node].block);
        (is_outside && users[base].len() >= MANY_USES).then_some((node, block))
    };
    movable.iter().filter_map(used_in_loop).collect()
}
