//! Gives each direct call what is known of its callee, from its summary or from the C standard.

use rtl::{CallFlags, Effects, Op, Passing, Tail};

use super::library;
use crate::analysis::graph::exit_op;
use crate::context::Context;
use crate::edit;

/// Tells whether a call became simpler.
pub(crate) fn run(Context { draft, symbols, traits, .. }: &mut Context) -> bool {
    let (mut has_changed, mut results, mut ends) = (false, Vec::new(), Vec::new());
    for block in edit::blocks(draft) {
        let body = draft.blocks[block].body.range().map(Some);
        for position in body.chain([None]) {
            let value =
                position.map_or(draft.blocks[block].exit, |position| draft.definitions.items()[position]);
            let Some(id) = draft[value].op.call() else { continue };
            let mut call = draft.calls[id];
            // A collector writes to the roots, whatever the callee's own code does.
            if call.safepoint.is_some() {
                continue;
            }
            let Some((symbol, name)) =
                symbols.callee(draft, value).filter(|_| !call.hints.flags.contains(CallFlags::EXAMINED))
            else {
                continue;
            };
            call.hints.flags |= CallFlags::EXAMINED;
            let is_builtin = |entry: &&library::Entry| {
                !call.hints.flags.contains(CallFlags::NO_BUILTIN)
                    && !traits.no_library
                    && call.tail != Tail::Required
                    && entry.fits(draft, draft.word, &call)
                    && !symbols.object(symbol).is_internal
            };
            if let Some(entry) = library::find(name).filter(is_builtin) {
                entry.describe(&mut call);
            } else if let Some(summary) =
                symbols.unit.summary(name).filter(|summary| summary.fits(draft, &call))
            {
                let copies = draft.params[call.signature.params]
                    .iter()
                    .any(|it| matches!(it.passing, Passing::Copied { .. }));
                call.effects &=
                    summary.effects | if copies { Effects::READS_ARGUMENTS } else { Effects::empty() };
                call.hints.uncaptured |= summary.uncaptured;
                call.hints.unwritten |= summary.unwritten;
                if call.tail != Tail::Required {
                    for (position, bit) in draft[value].operands.range().skip(1).zip(0..u16::BITS) {
                        if summary.unpassed >> bit & 1 != 0 {
                            draft.operands.items_mut()[position] =
                                draft.undefined(draft[draft.operands.items()[position]].ty);
                        }
                    }
                    results
                        .extend(summary.result.as_ref().map(|constant| (value, block, position, constant)));
                }
            }
            has_changed |= call.effects != draft.calls[id].effects;
            draft.calls[id] = call;
            let is_end = !call.effects.contains(Effects::RETURNS) && call.tail != Tail::Required;
            ends.extend(
                position.filter(|_| is_end && exit_op(draft, block) != Op::Unreachable).map(|it| (block, it)),
            );
        }
    }
    for &(call, block, position, constant) in &results {
        let next = match position {
            Some(position) => {
                draft.definitions.items()[..draft.blocks[block].body.range().end].get(position + 1)
            }
            None => draft.body(draft.edges(block)[0].target).first(),
        };
        if let Some(&result) =
            next.filter(|&&it| draft[it].op == Op::Result(0) && draft.operand(it, 0) == call)
        {
            let constant = constant.value(draft, symbols);
            draft.replace(result, constant);
        }
    }
    for &(block, position) in ends.iter().rev() {
        let body = draft.blocks[block].body;
        edit::clear_block(draft, block);
        draft.blocks[block].body = body.split_at(position + 1 - body.range().start).0;
    }
    has_changed || !results.is_empty() || !ends.is_empty()
}
