//! Small edits and walks that several passes share.

use base::{Block, List};
use rtl::{BinaryOp, Condition, Conversion, Draft, Edge, Function, IntCondition, NoWrap, Op, Type, Value};

use crate::analysis::graph::{Entrance, exit_op};

/// What a branch or a switch looks at.
pub(crate) fn tested(function: &Function, block: Block) -> Option<Value> {
    let exit = function.blocks[block].exit;
    matches!(function[exit].op, Op::Branch | Op::Switch(_)).then(|| function.operand(exit, 0))
}

/// The position of the edge that a branch or a switch takes for a value.
pub(crate) fn edge_taken(function: &Function, block: Block, value: i64) -> usize {
    match function[function.blocks[block].exit].op {
        Op::Switch(cases) => {
            function.cases[cases].iter().find(|case| case.value == value).map_or(0, |case| case.edge as usize)
        }
        _ => usize::from(value == 0),
    }
}

/// Makes a jump of a branch or a switch.
pub(crate) fn keep_only_edge(draft: &mut Draft, block: Block, position: usize) {
    let (exit, edge) = (draft.blocks[block].exit, draft.edges(block)[position]);
    draft.rewrite(exit, Op::Jump, &[]);
    draft.set_edges(block, [Edge { weight: None, ..edge }]);
}

/// For a block that nothing reaches, so that it counts as no other's predecessor.
pub(crate) fn clear_block(draft: &mut Draft, block: Block) {
    let exit = draft.blocks[block].exit;
    draft.blocks[block].body = List::EMPTY;
    draft.rewrite(exit, Op::Unreachable, &[]);
    if !draft.edges(block).is_empty() {
        draft.set_edges(block, []);
    }
}

/// Removes the other parameters, with their arguments. The function's own must be accepted.
pub(crate) fn retain_params(function: &mut Function, keeps: impl Fn(&Function, Value) -> bool) {
    let mut kept = Vec::new();
    for block in function.blocks.indices() {
        for position in 0..function.edges(block).len() {
            let edge = function.edges(block)[position];
            if function.block_params(edge.target).iter().all(|&param| keeps(function, param)) {
                continue;
            }
            kept.extend(function.block_params(edge.target).iter().map(|&param| keeps(function, param)));
            let mut kept = kept.drain(..);
            let arguments = function.operands.retain(edge.arguments, |_| kept.next() == Some(true));
            function.set_arguments(block, position, arguments);
        }
    }
    for block in function.blocks.indices() {
        if function.blocks[block].params.is_empty() {
            continue;
        }
        kept.extend(function.block_params(block).iter().map(|&param| keeps(function, param)));
        let (mut kept, params) = (kept.drain(..), function.blocks[block].params);
        function.blocks[block].params = function.definitions.retain(params, |_| kept.next() == Some(true));
    }
}

/// Removes the parameters that [`Draft::replace`] was given.
pub(crate) fn drop_replaced_params(function: &mut Function) {
    retain_params(function, |function, param| function[param].op == Op::Param);
}

/// Starts a new body for a block with all of its old one.
pub(crate) fn reopen(draft: &mut Draft, block: Block) {
    draft.start(block);
    keep_body(draft, block);
}

/// Appends a block's body to the one that is being written.
pub(crate) fn keep_body(draft: &mut Draft, block: Block) {
    for position in draft.blocks[block].body.range() {
        draft.keep(draft.definitions.items()[position]);
    }
}

pub(crate) fn retain(function: &mut Function, block: Block, mut keeps: impl FnMut(Value) -> bool) {
    let body = function.blocks[block].body;
    function.blocks[block].body = function.definitions.retain(body, &mut keeps);
}

/// Takes one instruction out of a block, and moves what follows it to a new one. The first half is left without edges.
pub(crate) fn split(draft: &mut Draft, block: Block, position: usize) -> Block {
    let (old, rest) = (draft.blocks[block], draft.new_block());
    draft.blocks.swap(block, rest);
    let first = &mut draft.blocks[block];
    (first.params, first.body, first.frequency) = (old.params, old.body.split_at(position).0, old.frequency);
    let second = &mut draft.blocks[rest];
    (second.params, second.body, second.frequency) = (List::EMPTY, old.body.split_at(position + 1).1, None);
    rest
}

/// Puts an empty block on an edge, and gives it the arguments.
pub(crate) fn split_edge(draft: &mut Draft, entrance: Entrance) -> Block {
    let edge = entrance.edge(draft);
    draft.origin = draft[draft.blocks[entrance.source].exit].origin;
    let block = draft.new_block();
    draft.set_edges(block, [Edge { weight: None, ..edge }]);
    let exit = draft.blocks[block].exit;
    draft.rewrite(exit, Op::Jump, &[]);
    draft.edges_mut(entrance.source)[entrance.position()] = Edge { weight: edge.weight, ..Edge::to(block) };
    block
}

/// A block that only this edge leaves, so that code for the edge may go at its end.
pub(crate) fn block_on(draft: &mut Draft, entrance: Entrance) -> Block {
    if exit_op(draft, entrance.source) == Op::Jump { entrance.source } else { split_edge(draft, entrance) }
}

pub(crate) fn redirect(function: &mut Function, entrance: Entrance, target: Block) {
    function.edges_mut(entrance.source)[entrance.position()].target = target;
}

pub(crate) fn add_argument(function: &mut Function, entrance: Entrance, argument: Value) {
    let arguments = entrance.edge(function).arguments;
    let arguments = function.operands.appended(arguments, [argument]);
    function.set_arguments(entrance.source, entrance.position(), arguments);
}

pub(crate) fn add_param(draft: &mut Draft, block: Block, ty: Type) -> Value {
    let params = draft.add_params(block, [ty]);
    draft.definitions[params][0]
}

/// Makes a binding say that its variable's value is lost, for a place where the old one would not always be true.
pub(crate) fn forget(draft: &mut Draft, binding: Value) {
    let (op, ty) = (draft[binding].op, draft[draft.operand(binding, 0)].ty);
    let undefined = draft.undefined(ty);
    draft.rewrite(binding, op, &[undefined]);
}

/// Makes an instruction one that dead-code elimination drops.
pub(crate) fn delete(draft: &mut Draft, value: Value) {
    draft.rewrite(value, Op::Nothing, &[]);
}

/// The results that follow a call in a body.
pub(crate) fn results_after(
    function: &Function,
    block: Block,
    position: usize,
) -> impl Iterator<Item = Value> {
    function.body(block)[position + 1..]
        .iter()
        .copied()
        .take_while(|&it| matches!(function[it].op, Op::Result(_)))
}

/// The reachable blocks as they are now, each before those that it dominates.
pub(crate) fn blocks(function: &Function) -> impl DoubleEndedIterator<Item = Block> + use<> {
    let order = function.order().clone();
    (0..order.len()).map(move |position| order[position])
}

/// Appends an operation on integers, folded.
pub(crate) fn binary(draft: &mut Draft, operator: BinaryOp, left: Value, right: Value) -> Value {
    draft.fold(Op::Binary(operator, NoWrap::NONE), draft[left].ty, [left, right])
}

pub(crate) fn by(draft: &mut Draft, operator: BinaryOp, left: Value, right: i64) -> Value {
    let right = draft.int(draft[left].ty, right);
    binary(draft, operator, left, right)
}

/// Extends or truncates.
pub(crate) fn resize(draft: &mut Draft, extension: Conversion, value: Value, ty: Type) -> Value {
    draft.fold(
        Op::Convert(if ty.bits() < draft[value].ty.bits() { Conversion::Truncate } else { extension }),
        ty,
        [value],
    )
}

pub(crate) fn compare(draft: &mut Draft, test: IntCondition, left: Value, right: Value) -> Value {
    draft.fold(Op::Compare(Condition::Int(test)), Type::BOOL, [left, right])
}
