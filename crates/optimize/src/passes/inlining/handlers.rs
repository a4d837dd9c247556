//! Leads the exceptions of an inlined copy to the handler of its call.
//!
//! Each call that may unwind gets an edge towards that handler. One that has a handler of its own also stops for what
//! the outer one wants, and where that handler would go on unwinding it jumps to the outer one.

use base::Block;
use rtl::{CallFlags, Cell, Clause, Draft, Edge, Effects, Function, Landing, LandingId, Op, Type, Value};
use rustc_hash::FxHashSet;

use super::roots;
use crate::analysis::graph;
use crate::edit;

/// `handler` takes the exception and its selector as parameters, and then the roots.
pub(super) fn catch(
    draft: &mut Draft,
    copies: impl Iterator<Item = Block>,
    handler: Block,
    outer: LandingId,
    roots: &[Cell],
) {
    let mut extended = FxHashSet::default();
    for block in copies {
        if let Op::Invoke(_, inner) = draft[draft.blocks[block].exit].op
            && extended.insert(inner)
        {
            extend(draft, inner, outer);
        }
        // From the end, so that each split leaves the earlier calls where they are.
        for position in (0..draft.body(block).len()).rev() {
            let value = draft.body(block)[position];
            let Op::Call(id) = draft[value].op else { continue };
            draft.origin = draft[value].origin;
            if draft.calls[id].hints.flags.contains(CallFlags::RESUMES) {
                let caught: [Value; 2] = [1, 2].map(|position| draft.operand(value, position));
                draft.blocks[block].body = draft.blocks[block].body.split_at(position).0;
                edit::reopen(draft, block);
                draft.jump(handler, &caught);
            } else if draft.calls[id].effects.contains(Effects::UNWINDS) {
                let (normal, pad) = (edit::split(draft, block, position), draft.new_block());
                // The call itself becomes the exit, so that its results stay its own.
                draft.values[value].op = Op::Invoke(id, outer);
                draft.blocks[block].exit = value;
                draft.set_edges(block, [Edge::to(normal), Edge::to(pad)]);
                draft.start(pad);
                let mut caught = draft.results(value, [draft.word, Type::I32]);
                caught.extend(roots::read(draft, roots));
                draft.jump(handler, &caught);
            }
        }
    }
}

fn extend(draft: &mut Draft, inner: LandingId, outer: LandingId) {
    if catches_all(draft, &draft.landings[inner]) {
        return;
    }
    let mut outer = draft.landings[outer].clone();
    let inner = &mut draft.landings[inner];
    outer.clauses.retain(|clause| !inner.clauses.contains(clause));
    inner.clauses.extend(outer.clauses);
    inner.cleanup |= outer.cleanup;
}

fn catches_all(function: &Function, landing: &Landing) -> bool {
    let is_any =
        |clause: &Clause| matches!(*clause, Clause::Catch(at) if function.catch_types[at as usize].is_none());
    landing.clauses.iter().any(is_any)
}

/// Whether a function of RTL may be inlined despite its handlers. They know their selectors as constants, and cannot pass on
/// an exception that is meant for the caller's, so each must catch everything and never look at its selector.
pub fn has_movable_handlers(function: &Function) -> bool {
    if function.landings.is_empty() {
        return true;
    }
    let counts = graph::use_counts(function);
    function.blocks.indices().all(|block| {
        let Op::Invoke(_, landing) = function[function.blocks[block].exit].op else { return true };
        let handler = function.body(function.edges(block)[1].target).iter();
        let mut caught = handler.take_while(|&&value| matches!(function[value].op, Op::Result(_)));
        catches_all(function, &function.landings[landing])
            && caught.all(|&value| function[value].op != Op::Result(1) || counts[value] == 0)
    })
}
