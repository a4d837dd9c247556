//! Finishes a legal DAG: tidies its control flow, drops what is dead, and gives every node its block.

mod edges;
mod invariants;
mod motion;
mod order;

use base::{Block, Dominators, IndexVec, Loops};

use crate::frequency::estimate_frequencies;
use crate::uses::{count_uses, list_uses};
use crate::{Dag, Machine, Node, Op};

/// What the passes that move nodes know of the control flow.
struct Flow {
    dominators: Dominators,
    loops: Loops,
}

/// `fixed` lists, in order, pure nodes that are where they should be.
pub(crate) fn place(mut dag: Dag, fixed: &[Node], function: &rtl::Function, machine: &Machine<'_>) -> Dag {
    let is_present = edges::normalize(&mut dag);
    let graph = dag.graph();
    let dominators = Dominators::new(&graph);
    let flow = Flow { loops: Loops::new(&graph, &dominators), dominators };
    estimate_frequencies(&mut dag, flow.dominators.preorder(), &flow.loops);

    let counts = count_uses(&dag, &graph, |node| is_present[node]);
    drop_dead_params(&mut dag, &counts);
    let alive: Vec<Node> =
        dag.nodes.indices().filter(|&node| counts[node] > 0 && dag[node].op != Op::Param).collect();
    let users = list_uses(&dag, &alive, &counts);
    let rigid = function.origins_where(|annotation| *annotation == rtl::Annotation::NoReorder);
    let is_movable = |&node: &Node| {
        machine.optimize
            && dag[node].op.is_movable()
            && rigid.binary_search(&dag[node].origin).is_err()
            && fixed.binary_search(&node).is_err()
    };
    let movable: Vec<Node> = alive.iter().copied().filter(is_movable).collect();
    if !machine.follows_source {
        motion::sink(&mut dag, &movable, &users, &flow);
        motion::hoist(&mut dag, &movable, &flow);
    }
    let first_copy = dag.nodes.next_idx();
    invariants::place(&mut dag, &alive, &users, &flow, machine);
    dag.list_nodes(&order::order(&dag, &alive, &movable, first_copy));
    dag.flow = Some(base::ControlFlow { graph, dominators: flow.dominators, loops: flow.loops }.into());
    dag
}

fn drop_dead_params(dag: &mut Dag, counts: &IndexVec<Node, u32>) {
    let mut kept = Vec::new();
    let has_dead: IndexVec<_, bool> =
        dag.blocks.indices().map(|block| dag.params(block).iter().any(|&param| counts[param] == 0)).collect();
    for block in dag.blocks.indices() {
        if let [edge] = *dag.successors(block)
            && has_dead[edge.target]
        {
            let jump = dag.blocks[block].exit;
            let pairs = dag.params(edge.target).iter().zip(dag.operands(jump));
            kept.extend(pairs.filter(|&(&param, _)| counts[param] > 0).map(|(_, &argument)| argument));
            dag.nodes[jump].operands = dag.node_lists.list(kept.drain(..));
        }
    }
    for block in dag.blocks.indices().filter(|&block| has_dead[block]) {
        kept.extend(dag.params(block).iter().filter(|&&param| counts[param] > 0));
        dag.blocks[block].params = dag.node_lists.list(kept.drain(..));
    }
}

impl Flow {
    /// The blocks to which code in `block` may be hoisted: one before each loop around it, from the inside out.
    fn before_loops(&self, block: Block) -> impl Iterator<Item = Block> {
        let before =
            |&block: &Block| Some(self.dominators.parent(self.loops.header(self.loops.innermost(block)?)));
        std::iter::successors(before(&block), before)
    }
}

/// Hoisting holds a register for a whole loop, so it must save clearly more than it costs.
fn pays_to_hoist(dag: &Dag, from: Block, to: Block) -> bool {
    const LEAST_GAIN: f32 = 1.5;
    dag.blocks[to].frequency.get() * LEAST_GAIN < dag.blocks[from].frequency.get()
}
