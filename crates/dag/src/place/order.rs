//! Orders the nodes of each block. Most keep the source's order, and some wait for their first user.

use base::{IndexVec, index_vec};
use rtl::BinaryOp;

use crate::{Dag, Node, Op};

/// Every node that the blocks list. A copy of an invariant waits, and so does a movable step from a block
/// parameter: after the parameter's last use, the two can share a register. Those with no user in their block
/// go at its end.
pub(super) fn order(dag: &Dag, alive: &[Node], movable: &[Node], first_copy: Node) -> Vec<Node> {
    let mut waits: IndexVec<Node, bool> = index_vec![false; dag.nodes.len()];
    waits.raw[first_copy.index()..].fill(true);
    for &node in movable {
        waits[node] =
            is_step(dag, node) || matches!(dag[node].op, Op::Assert(..)) && waits[dag.operand(node, 0)];
    }
    let is_waiting = waits.clone();
    let mut order = Vec::with_capacity(alive.len() + dag.nodes.len() - first_copy.index());
    for &node in alive.iter().filter(|&&node| !dag[node].op.is_invariant() && !is_waiting[node]) {
        add(dag, node, &mut waits, &mut order);
    }
    for node in movable.iter().copied().chain((first_copy.index()..dag.nodes.len()).map(Node::new)) {
        if waits[node] {
            add(dag, node, &mut waits, &mut order);
        }
    }
    order
}

fn add(dag: &Dag, node: Node, waits: &mut IndexVec<Node, bool>, order: &mut Vec<Node>) {
    waits[node] = false;
    for &operand in dag.operands(node) {
        if waits[operand] && dag[operand].block == dag[node].block {
            add(dag, operand, waits, order);
        }
    }
    order.push(node);
}

/// Whether it adds a constant to a block parameter, as a loop's counter does.
pub(super) fn is_step(dag: &Dag, node: Node) -> bool {
    dag.as_binary_constant(node, BinaryOp::Add).is_some_and(|(from, _)| match dag[from].op {
        Op::Assert(..) => dag[dag.operand(from, 0)].op == Op::Param,
        op => op == Op::Param,
    })
}
