//! Which nodes matter, and who uses them.

use base::{Graph, Groups, IndexVec, index_vec};

use crate::{Dag, Node, Op};

/// Counts each node's uses by nodes that an effect depends on. An effect counts as its own use, so zero
/// means dead. A jump's operand is used only if the parameter that receives it is.
pub(crate) fn count_uses(dag: &Dag, graph: &Graph, is_present: impl Fn(Node) -> bool) -> IndexVec<Node, u32> {
    let mut counts: IndexVec<Node, u32> = index_vec![0; dag.nodes.len()];
    let mut pending = Vec::with_capacity(32);
    // Operands come before their users, so a sweep from the end finds most of what is used. The rest are the
    // arguments that it has passed before it learns that their parameter is.
    for (node, data) in dag.nodes.iter_enumerated().rev() {
        counts[node] += u32::from(data.op.has_effect() && is_present(node));
        if counts[node] == 0 {
            continue;
        }
        pending.push(node);
        while let Some(user) = pending.pop() {
            let data = &dag[user];
            let mut count = |operand: Node| {
                counts[operand] += 1;
                if operand >= node && counts[operand] == 1 {
                    pending.push(operand);
                }
            };
            match data.op {
                Op::Jump => {}
                Op::Param => {
                    // A block's parameters are numbered consecutively.
                    let position = user.index() - dag.params(data.block)[0].index();
                    let jumps = graph.predecessors(data.block).iter().map(|&from| dag.blocks[from].exit);
                    jumps.for_each(|jump| count(dag.operand(jump, position)));
                }
                _ => dag.operands(user).iter().copied().for_each(count),
            }
        }
    }
    counts
}

/// One operand of one node.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Use {
    pub user: Node,
    pub position: u32,
}

/// Each node's uses. `alive` lists every user, and `counts` is from [`count_uses`].
pub(crate) fn list_uses(dag: &Dag, alive: &[Node], counts: &IndexVec<Node, u32>) -> Groups<Node, Use> {
    let without_own =
        |(node, &count): (Node, &u32)| count - u32::from(count > 0 && dag[node].op.has_effect());
    let uses = alive.iter().flat_map(|&user| {
        dag.operands(user).iter().zip(0..).map(move |(&operand, position)| (operand, Use { user, position }))
    });
    Groups::with_sizes(counts.iter_enumerated().map(without_own), uses)
}
