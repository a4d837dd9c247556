//! Leads the exceptions of an inlined copy to the handler of its call.
//!
//! Each call that may unwind gets an edge towards that handler. One that has a handler of its own also stops for what
//! the outer one wants, and where that handler would go on unwinding it jumps to the outer one.

use base::Block;
use rtl::{CallFlags, Clause, Draft, Edge, Effects, LandingId, Op, Type, Value};
use rustc_hash::FxHashSet;

use crate::edit;

/// `handler` takes the exception and its selector as parameters.
pub(super) fn catch(
    draft: &mut Draft,
    copies: impl Iterator<Item = Block>,
    handler: Block,
    outer: LandingId,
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
                let caught = draft.results(value, [draft.word, Type::I32]);
                draft.jump(handler, &caught);
            }
        }
    }
}

fn extend(draft: &mut Draft, inner: LandingId, outer: LandingId) {
    let catches_all = |clause: &Clause| matches!(*clause, Clause::Catch(position) if draft.catch_types[position as usize].is_none());
    if draft.landings[inner].clauses.iter().any(catches_all) {
        return;
    }
    let mut outer = draft.landings[outer].clone();
    let inner = &mut draft.landings[inner];
    outer.clauses.retain(|clause| !inner.clauses.contains(clause));
    inner.clauses.extend(outer.clauses);
    inner.cleanup |= outer.cleanup;
}
