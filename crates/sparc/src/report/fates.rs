//! What became of each assignment to a cell.

use base::{IndexVec, index_vec};
use dag::{Dag, Node, Op};
use report::Fate;
use rtl::{BinaryOp, Cell, Conversion, Function, Origin, Problem};
use rustc_hash::FxHashMap;

use super::Stages;
use super::locations::bracketed;
use crate::Selected;
use crate::frame::Frame;
use crate::selected::{Area, underlying};

pub struct Assignment {
    pub cell: Cell,
    pub origin: Origin,
    /// It is no statement's, but what the cell holds where paths with different assignments join.
    pub is_join: bool,
    /// The lowest first.
    pub parts: Vec<(Node, Fate)>,
    /// If no code makes the value, the life of one from which a debugger works it out.
    pub follows_from: Option<usize>,
}

/// Sorted by cell, and then by origin, with the joins last.
pub fn assignments(
    function: &Function,
    Stages { dag, selected, allocation, .. }: Stages<'_>,
) -> Result<Vec<Assignment>, Problem> {
    let (frame, folds) = (Frame::new(selected, allocation)?, folds(dag, selected));
    let fate = |node: Node| match (selected.node_value(dag, node), dag[node].op) {
        (Some(value), _) => Fate::Allocated(value.index()),
        (_, Op::Frame(dag::Area::Slot(slot))) if selected.frame.objects[slot].is_some() => {
            Fate::FrameAddress(bracketed(frame.address(Area::Object(slot), 0)))
        }
        (_, Op::Frame(dag::Area::Incoming(offset))) => {
            Fate::FrameAddress(bracketed(frame.address(Area::Incoming, offset as i32)))
        }
        (_, Op::Frame(_)) => Fate::Eliminated,
        (_, op) if op.is_invariant() => Fate::Constant,
        _ => folds[node].clone().unwrap_or(Fate::Eliminated),
    };

    let mut is_seen: IndexVec<Node, bool> = index_vec![false; dag.nodes.len()];
    let mut assignments: Vec<Assignment> = Vec::new();
    for dag::CellValue { cell, origin, node, part, is_inferred } in dag.cell_values(function) {
        // A parameter goes to its own cell before it is copied to any other.
        let is_join =
            is_inferred || dag[node].op == Op::Param && !std::mem::replace(&mut is_seen[node], true);
        let node = underlying(dag, node);
        match assignments.last_mut() {
            Some(last) if part > 0 && last.is_join == is_join => {
                last.parts.push((node, fate(node)));
            }
            _ => assignments.push(Assignment {
                cell,
                origin,
                is_join,
                parts: vec![(node, fate(node))],
                follows_from: None,
            }),
        }
    }
    for &binding in function.flow().dominators.preorder().iter().flat_map(|&block| function.body(block)) {
        if let rtl::Op::Bind(cell) = function[binding].op
            && let Some(node) = base_of_unused(function, dag, function.operand(binding, 0))
            && let Fate::Allocated(life) = fate(node)
        {
            let (origin, parts) = (function[binding].origin, vec![(node, Fate::Eliminated)]);
            assignments.push(Assignment { cell, origin, is_join: false, parts, follows_from: Some(life) });
        }
    }
    assignments.sort_by_key(|assignment| (assignment.cell, assignment.is_join, assignment.origin));
    carry_constants(dag, &mut assignments);
    Ok(assignments)
}

/// For a value that has no node, the word that it adds a constant to or is part of.
fn base_of_unused(function: &Function, dag: &Dag, value: rtl::Value) -> Option<Node> {
    let base = match (function[value].op, function.operands(value)) {
        _ if !dag.handles.of(value).is_empty() => return None,
        (rtl::Op::Convert(Conversion::Truncate), &[wide]) => wide,
        (op, &[left, right]) if matches!(op.as_binary(), Some((BinaryOp::Add, _))) => {
            function.as_int(right).map(|_| left)?
        }
        _ => return None,
    };
    if let &[node] = dag.handles.of(base) { Some(underlying(dag, node)) } else { None }
}

/// A constant that a cell takes into a loop, or to any other join, is made in the cell's register there.
fn carry_constants(dag: &Dag, assignments: &mut [Assignment]) {
    let mut incoming = FxHashMap::<Node, Vec<Op>>::default();
    for block in dag.blocks.indices().filter(|&block| dag[dag.blocks[block].exit].op == Op::Jump) {
        let params = dag.params(dag.successors(block)[0].target);
        for (&param, &argument) in params.iter().zip(dag.operands(dag.blocks[block].exit)) {
            let op = dag[underlying(dag, argument)].op;
            incoming.entry(param).or_default().extend(op.is_invariant().then_some(op));
        }
    }
    for of_cell in assignments.chunk_by_mut(|one, other| one.cell == other.cell) {
        let (own, joins) = of_cell.split_at_mut(of_cell.partition_point(|assignment| !assignment.is_join));
        let mut carriers = FxHashMap::default();
        for (part, (param, fate)) in joins.iter().rev().flat_map(|join| join.parts.iter().enumerate()) {
            let ops =
                incoming.get(param).into_iter().flatten().filter(|_| matches!(fate, Fate::Allocated(_)));
            carriers.extend(ops.map(|&op| ((part, op), fate)));
        }
        for (part, (node, fate)) in
            own.iter_mut().flat_map(|assignment| assignment.parts.iter_mut().enumerate())
        {
            if let (Fate::Constant, Some(&carrier)) = (&*fate, carriers.get(&(part, dag[*node].op))) {
                *fate = carrier.clone();
            }
        }
    }
}

/// For each node, what it is if it has no value: part of the first instruction that uses it.
fn folds(dag: &Dag, selected: &Selected) -> IndexVec<Node, Option<Fate>> {
    let mut folds: IndexVec<Node, Option<Fate>> = index_vec![None; dag.nodes.len()];
    for &user in dag.blocks.indices().flat_map(|block| dag.schedule(block)).rev() {
        let (op, statement) = (dag[user].op, dag[user].origin.index());
        let is_emitted = op.has_effect() || selected.node_value(dag, user).is_some();
        let accesses = matches!(op, Op::Load(_) | Op::LoadInvariant(_) | Op::Store(_));
        for (position, &operand) in dag.operands(user).iter().enumerate() {
            let fate = match position {
                0 if accesses => Some(Fate::FoldedIntoAddress(statement)),
                _ if is_emitted => Some(Fate::Folded(statement)),
                _ => folds[user].clone(),
            };
            folds[operand] = fate.or(folds[operand].take());
        }
    }
    folds
}
