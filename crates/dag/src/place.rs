//! Finishes a legal DAG: tidies its control flow, drops what is dead, and gives every node its block.
//!
//! Pure nodes sink to rarer blocks and are hoisted out of loops (`motion`), as far as a loop has registers for them
//! (`budget`). Constants and addresses are then copied to where they pay (`invariants`).

mod budget;
mod edges;
mod invariants;
mod motion;
mod order;

use base::{Block, ControlFlow, IndexVec, Loop};

use self::budget::Budget;
use crate::uses::{count_uses, list_uses};
use crate::{Dag, Machine, Node, Op};

/// How many levels of the dominator tree a node may move, and how many loops it may leave. It keeps the passes linear.
const REACH: usize = 32;

/// `fixed` lists, in order, pure nodes that are where they should be.
pub(crate) fn place(mut dag: Dag, fixed: &[Node], function: &rtl::Function, machine: &Machine<'_>) -> Dag {
    let is_present = edges::normalize(&mut dag);
    let flow = ControlFlow::new(dag.graph());
    estimate_frequencies(&mut dag, &flow);

    let counts = count_uses(&dag, &flow.graph, |node| is_present[node]);
    drop_dead_params(&mut dag, &counts);
    let mut alive = Vec::with_capacity(dag.nodes.len());
    alive.extend(dag.nodes.indices().filter(|&node| counts[node] > 0 && !matches!(dag[node].op, Op::Param)));
    let users = list_uses(&dag, &alive, &counts);
    let rigid = function.origins_where(|annotation| *annotation == rtl::Annotation::NoReorder);
    let is_movable = |&node: &Node| {
        machine.optimize
            && dag[node].op.is_movable()
            && rigid.binary_search(&dag[node].origin).is_err()
            && fixed.binary_search(&node).is_err()
    };
    let mut movable = Vec::with_capacity(alive.len());
    movable.extend(alive.iter().copied().filter(is_movable));
    let travelling = if machine.follows_source { &[] } else { &movable[..] };
    motion::sink(&mut dag, travelling, &users, &flow);
    let mut budget = Budget::unlimited(&flow);
    if machine.optimize && flow.loops.count() > 0 {
        let mut moves = motion::hoisted_offsets(&dag, travelling, &users, &flow);
        let hoisted = motion::hoist(&mut dag, travelling, &flow, &budget);
        moves.retain(|&(node, _)| hoisted.binary_search_by_key(&node, |it| it.0).is_err());
        moves.extend(hoisted);
        budget = Budget::new(&dag, &alive, &moves, &users, &flow, machine);
        if budget.refuses_any() {
            moves.iter().for_each(|&(node, home)| dag.nodes[node].block = home);
            motion::hoist(&mut dag, travelling, &flow, &budget);
        }
    }
    let first_copy = dag.nodes.next_idx();
    invariants::place(&mut dag, &alive, &users, &flow, &budget, machine);
    dag.list_nodes(&order::order(&dag, &alive, &movable, first_copy));
    dag.flow = Some(flow.into());
    dag
}

fn estimate_frequencies(dag: &mut Dag, flow: &ControlFlow) {
    let mut probabilities = Vec::with_capacity(flow.graph.edge_count());
    for block in dag.blocks.indices() {
        probabilities.extend(dag.successors(block).iter().map(|edge| edge.probability));
    }
    for (data, estimate) in dag.blocks.iter_mut().zip(base::estimate_frequencies(flow, &probabilities)) {
        if !data.frequency_is_given {
            data.frequency = estimate;
        }
    }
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

/// From the inside out.
fn enclosing_loops(flow: &ControlFlow, block: Block) -> impl Iterator<Item = Loop> {
    let around = |&this: &Loop| flow.loops.innermost(before_loop(flow, this));
    std::iter::successors(flow.loops.innermost(block), around).take(REACH)
}

/// Where code that leaves a loop goes.
fn before_loop(flow: &ControlFlow, this: Loop) -> Block {
    flow.dominators.parent(flow.loops.header(this))
}

/// Hoisting holds a register for a whole loop, so it must save clearly more than it costs.
fn pays_to_hoist(dag: &Dag, from: Block, to: Block) -> bool {
    const LEAST_GAIN: f32 = 1.5;
    dag.blocks[to].frequency.get() * LEAST_GAIN < dag.blocks[from].frequency.get()
}
