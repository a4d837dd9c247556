//! What the selector must know of a node's users before it takes the node into one of them.

use base::{IndexVec, index_vec};
use dag::{Dag, Node, Op};

use crate::selected::{only_promises, underlying};

/// A user that runs this much more often than a node would undo the node's hoisting.
const HOTTER: f32 = 1.4;

#[derive(Clone, Copy, Default)]
struct Summary {
    count: u8,
    is_placed: bool,
    /// Some user needs it as a value, and not only as an address or a condition.
    is_data: bool,
    has_hotter_user: bool,
}

pub(super) struct Uses(IndexVec<Node, Summary>);

impl Uses {
    pub fn new(dag: &Dag) -> Uses {
        let mut summaries = index_vec![Summary::default(); dag.nodes.len()];
        for (block, data) in dag.blocks.iter_enumerated() {
            dag.params(block).iter().for_each(|&param| summaries[param].is_placed = true);
            let frequency = data.frequency.get();
            for &user in dag.schedule(block) {
                summaries[user].is_placed = true;
                let op = dag[user].op;
                if only_promises(op) {
                    continue;
                }
                let takes_first = matches!(
                    op,
                    Op::Load(_) | Op::LoadInvariant(_) | Op::Store(_) | Op::Branch | Op::Select | Op::TrapIf
                );
                for (position, &operand) in dag.operands(user).iter().enumerate() {
                    let operand = underlying(dag, operand);
                    let (summary, home) = (&mut summaries[operand], dag[operand].block);
                    summary.count = summary.count.saturating_add(1);
                    summary.is_data |= position > 0 || !takes_first;
                    summary.has_hotter_user |=
                        home != block && frequency > HOTTER * dag.blocks[home].frequency.get();
                }
            }
        }
        Uses(summaries)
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
