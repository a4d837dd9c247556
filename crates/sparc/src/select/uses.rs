//! What the selector must know of a node's users before it takes the node into one of them.

use base::IndexVec;
use dag::{Dag, Node, Op};

use crate::selected::only_promises;

/// A user that runs this much more often than a node would undo the node's hoisting.
const HOTTER: f32 = 1.4;

#[derive(Clone, Copy)]
struct Summary {
    /// See [`underlying`](crate::selected::underlying).
    underlying: Node,
    /// A user is hotter above this frequency.
    hot_above: f32,
    count: u8,
    is_placed: bool,
    /// Some user needs it as a value, and not only as an address or a condition.
    is_data: bool,
    has_hotter_user: bool,
}

pub(super) struct Uses(IndexVec<Node, Summary>);

impl Uses {
    pub fn new(dag: &Dag) -> Uses {
        let unused = |underlying| Summary {
            underlying,
            hot_above: f32::INFINITY,
            count: 0,
            is_placed: false,
            is_data: false,
            has_hotter_user: false,
        };
        let mut summaries: IndexVec<Node, Summary> = dag.nodes.indices().map(unused).collect();
        // A node comes before its users.
        for data in &dag.blocks {
            let frequency = data.frequency.get();
            let place =
                |summary: &mut Summary| (summary.is_placed, summary.hot_above) = (true, HOTTER * frequency);
            dag.node_lists[data.params].iter().for_each(|&param| place(&mut summaries[param]));
            for &user in &dag.node_lists[data.nodes] {
                place(&mut summaries[user]);
                let (op, operands) = (dag[user].op, dag.operands(user));
                if only_promises(op) {
                    summaries[user].underlying = summaries[operands[0]].underlying;
                    continue;
                }
                let mut is_data = !matches!(
                    op,
                    Op::Load(_) | Op::LoadInvariant(_) | Op::Store(_) | Op::Branch | Op::Select | Op::TrapIf
                );
                for &operand in operands {
                    let operand = summaries[operand].underlying;
                    let summary = &mut summaries[operand];
                    summary.count = summary.count.saturating_add(1);
                    summary.is_data |= std::mem::replace(&mut is_data, true);
                    summary.has_hotter_user |= frequency > summary.hot_above;
                }
            }
        }
        Uses(summaries)
    }

    /// The node itself, unless it only makes a promise about another.
    #[inline]
    pub fn underlying(&self, node: Node) -> Node {
        self.0[node].underlying
    }

    /// Whether a block lists it. Any other node is made where it is used.
    pub fn is_placed(&self, node: Node) -> bool {
        self.0[node].is_placed
    }

    pub fn is_data(&self, node: Node) -> bool {
        self.0[node].is_data
    }

    pub fn has_hotter_user(&self, node: Node) -> bool {
        self.0[node].has_hotter_user
    }

    /// Whether its only user can do its work at no loss.
    pub fn is_private(&self, node: Node) -> bool {
        self.0[node].count == 1 && !self.0[node].has_hotter_user
    }
}
