//! Instruction simplification, with constant branches and redundant parameters.
//!
//! One walk in reverse postorder applies the rules of `fold` to each instruction. A branch on a constant becomes a
//! jump, and a block that no remaining edge reaches is emptied. A parameter that gets the same argument on every
//! remaining edge is replaced by it. What arrives round a loop is taken as it stands: to assume better of it is
//! constant propagation's job.

use base::{Block, IndexVec, index_vec};
use rtl::{Draft, Edge, Op, Value};

use crate::context::Context;
use crate::{edit, fold};

/// What a parameter has been given, apart from itself and undefined values.
#[derive(Clone, Copy)]
enum Arguments {
    None,
    Same(Value),
    Different,
}

#[derive(Clone, Copy)]
struct Incoming {
    arguments: Arguments,
    may_be_undefined: bool,
}

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let order = draft.order().clone();
    let mut incoming =
        index_vec![Incoming { arguments: Arguments::None, may_be_undefined: false }; draft.values.len()];
    let mut is_reached = index_vec![false; draft.blocks.len()];
    is_reached[Block::ENTRY] = true;
    let mut is_passed = index_vec![false; draft.blocks.len()];
    for &block in order.iter() {
        is_passed[block] = true;
        for &edge in draft.edges(block).iter().filter(|edge| is_passed[edge.target]) {
            pass_arguments(draft, edge, &mut incoming);
            // The second way into an irreducible loop would be seen too late.
            is_reached[edge.target] = true;
        }
    }

    let (mut has_changed, mut has_replaced_params) = (false, false);
    for &block in order.iter() {
        if !is_reached[block] {
            continue;
        } else if block != Block::ENTRY {
            has_replaced_params |= replace_params(draft, block, &incoming);
        }
        for position in draft.blocks[block].body.range() {
            has_changed |= fold::instruction(draft, draft.definitions.items()[position]);
        }
        if let Some(value) =
            edit::tested(draft, block).and_then(|tested| draft.as_int(draft.resolved(tested)))
        {
            edit::keep_only_edge(draft, block, edit::edge_taken(draft, block, value));
            has_changed = true;
        }
        for &edge in draft.edges(block) {
            is_reached[edge.target] = true;
            pass_arguments(draft, edge, &mut incoming);
        }
    }
    order.iter().filter(|&&block| !is_reached[block]).for_each(|&block| edit::clear_block(draft, block));
    if has_replaced_params {
        edit::drop_replaced_params(draft);
    }
    has_changed || has_replaced_params
}

fn pass_arguments(draft: &Draft, edge: Edge, incoming: &mut IndexVec<Value, Incoming>) {
    for (&param, &argument) in draft.block_params(edge.target).iter().zip(draft.arguments(edge)) {
        let (argument, incoming) = (draft.resolved(argument), &mut incoming[param]);
        match incoming.arguments {
            _ if argument == param => {}
            _ if draft[argument].op == Op::Undefined => incoming.may_be_undefined = true,
            Arguments::None => incoming.arguments = Arguments::Same(argument),
            Arguments::Same(earlier) if draft.resolved(earlier) == argument => {}
            _ => incoming.arguments = Arguments::Different,
        }
    }
}

fn replace_params(draft: &mut Draft, block: Block, incoming: &IndexVec<Value, Incoming>) -> bool {
    let mut has_replaced = false;
    for position in draft.blocks[block].params.range() {
        let param = draft.definitions.items()[position];
        let Incoming { arguments, may_be_undefined } = incoming[param];
        let replacement = match arguments {
            Arguments::None => draft.undefined(draft[param].ty),
            // An instruction need not dominate the edges that leave the parameter undefined.
            Arguments::Same(value) if !may_be_undefined || draft[value].op.is_constant() => value,
            _ => continue,
        };
        draft.replace(param, replacement);
        has_replaced = true;
    }
    has_replaced
}
