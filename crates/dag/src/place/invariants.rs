//! Places constants and addresses. They belong to no block, so each gets as many copies as pay off:
//! outside the loops that use it, shared by the uses that a copy dominates, and absent from other paths.

use base::{Block, ControlFlow, Groups};
use rtl::BinaryOp;
use rustc_hash::FxHashMap;

use super::{Budget, REACH, before_loop, enclosing_loops, pays_to_hoist};
use crate::uses::Use;
use crate::{Dag, Goal, Machine, Node, NodeData, Op, Reference};

/// Adds the copies to the graph's nodes.
pub(super) fn place(
    dag: &mut Dag,
    alive: &[Node],
    users: &Groups<Node, Use>,
    flow: &ControlFlow,
    budget: &Budget,
    machine: &Machine<'_>,
) {
    let mut uses_by_copies: FxHashMap<Node, Vec<Use>> = FxHashMap::default();
    let (mut wanted, mut groups) = (Vec::new(), Vec::new());
    // Users come first, so an operand is placed for the copies that were made of its users.
    for &node in alive.iter().rev() {
        if !dag[node].op.is_invariant() {
            continue;
        }
        let direct = users[node].iter().copied().filter(|each| !dag[each.user].op.is_invariant());
        let indirect = (!matches!(dag[node].op, Op::Constant(_) | Op::TargetAddress(..)))
            .then(|| uses_by_copies.remove(&node))
            .flatten();
        let uses = direct.chain(indirect.into_iter().flatten());
        wanted.clear();
        wanted.extend(uses.filter(|&each| needs_register(dag, node, each, machine)).map(|each| {
            let block = dag[each.user].block;
            (if machine.optimize { best_block(dag, flow, budget, node, block) } else { block }, each)
        }));
        if wanted.is_empty() {
            continue;
        }
        wanted.sort_by_key(|&(block, _)| flow.dominators.position(block));

        // Each group is a copy's block, and the first of the wanted uses that it serves.
        groups.clear();
        for (index, &(block, _)) in wanted.iter().enumerate() {
            groups.push((block, index));
            while let [.., (first, start), (second, _)] = groups[..]
                && let Some(shared) = meeting_place(dag, flow, budget, node, [first, second], machine)
            {
                groups.truncate(groups.len() - 2);
                groups.push((shared, start));
            }
        }
        for &(block, start) in groups.iter().rev() {
            let operand = dag.operands(node).first().copied();
            let origin = dag[wanted[start].1.user].origin;
            let copy = dag.nodes.push(NodeData {
                block,
                origin,
                operands: dag.node_lists.list(operand),
                ..dag.nodes[node]
            });
            if let Some(operand) = operand {
                uses_by_copies.entry(operand).or_default().push(Use { user: copy, position: 0 });
            }
            for (_, each) in wanted.drain(start..) {
                dag.node_lists[dag.nodes[each.user].operands][each.position as usize] = copy;
            }
        }
    }
}

/// Whether a use is better served by a placed copy than by making the value on the spot.
pub(super) fn needs_register(
    dag: &Dag,
    node: Node,
    Use { user, position }: Use,
    machine: &Machine<'_>,
) -> bool {
    match (dag[node].op, dag[user].op) {
        (Op::Undefined | Op::TargetAddress(..) | Op::TargetConstant(_) | Op::Constant(0), _) => false,
        (Op::Constant(_), Op::Site(_)) => false,
        (Op::Constant(value), Op::Select) if position == 1 => !machine.select_immediates.contains(&value),
        (Op::Constant(value), Op::Binary(BinaryOp::Add, _))
            if machine.immediates.contains(&value.wrapping_neg()) =>
        {
            false
        }
        (Op::Constant(_), Op::Binary(BinaryOp::Add, _))
            if matches!(dag[dag.operand(user, 0)].op, Op::Frame(_)) =>
        {
            false
        }
        (Op::Constant(value), _) if !machine.immediates.contains(&value) => true,
        (Op::Constant(_), Op::Binary(..) | Op::ShiftLow(_)) => position == 0,
        (Op::Constant(_), user) => matches!(user, Op::Store(_)),
        (Op::Frame(_), Op::Binary(..) | Op::Compare(_)) => dag.constant(dag.operand(user, 1)).is_none(),
        (Op::Frame(_), _) => false,
        _ => true,
    }
}

/// The block itself, or one before a loop around it.
fn best_block(dag: &Dag, flow: &ControlFlow, budget: &Budget, node: Node, block: Block) -> Block {
    // One such base serves all the addresses or constants that are made in a loop.
    let is_base = matches!(
        dag[node].op,
        Op::GlobalBase
            | Op::GlobalEntry(Reference::Pool)
            | Op::AddressLow(Reference::Pool, _)
            | Op::AddressHigh(Reference::Pool, _)
    );
    let loops = enclosing_loops(flow, block).take_while(|&from| is_base || budget.allows(from, node));
    let outwards = loops.map(|from| before_loop(flow, from));
    outwards.fold(block, |best, place| if pays_to_hoist(dag, best, place) { place } else { best })
}

/// The block in which one copy serves better than one in each of two blocks, which are in preorder.
fn meeting_place(
    dag: &Dag,
    flow: &ControlFlow,
    budget: &Budget,
    node: Node,
    [first, second]: [Block; 2],
    machine: &Machine<'_>,
) -> Option<Block> {
    if first == second || !machine.optimize {
        return (first == second).then_some(first);
    }
    // What a copy's bytes are worth, in executions. The shared copy holds a register for longer, so this is far less
    // than a word's cost. At one or more, what only rare paths need would be made on entry.
    let is_long = |value| !machine.immediates.contains(&value) && !flow.dominators.dominates(first, second);
    let size = match (dag[node].op, machine.goal) {
        (Op::Constant(value), Goal::Size | Goal::LeastSize) if is_long(value) => 0.3,
        (Op::Constant(_) | Op::Frame(_) | Op::FloatConstant(_), _) => {
            return flow.dominators.dominates(first, second).then_some(first);
        }
        (_, Goal::LeastSize) => 4.0,
        (_, Goal::Size) => 0.8,
        // A 32-bit machine finds it by a call, and so opens its window wherever that is.
        (Op::GlobalBase, _) if machine.word.bits() == 32 => 0.2,
        (Op::GlobalBase, _) => 0.8,
        _ => 0.01,
    };
    let upwards = std::iter::successors(Some(first), |&block| Some(flow.dominators.parent(block)));
    let common = match flow.dominators.dominates(second, first) {
        true => second,
        false => upwards.take(REACH).find(|&block| flow.dominators.dominates(block, second))?,
    };
    let (shared, frequency) =
        (best_block(dag, flow, budget, node, common), |block: Block| dag.blocks[block].frequency.get());
    (frequency(shared) <= frequency(first) + frequency(second) + size).then_some(shared)
}
