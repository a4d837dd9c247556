//! The edges of an `invoke` whose call does not return, does not unwind, or has a handler with nothing to do.

use base::Block;
use rtl::{CallFlags, Draft, Edge, Effects, Function, Op, Type};

use crate::analysis::graph::{self, exit_op};
use crate::edit;

/// How many blocks an idle handler may have.
const LONGEST_HANDLER: usize = 16;

pub(super) fn simplify(draft: &mut Draft, block: Block) -> bool {
    let exit = draft.blocks[block].exit;
    let mut has_changed = false;
    if let Op::Invoke(call, landing) = draft[exit].op {
        let (effects, [normal, unwind]) =
            (draft.calls[call].effects, [0, 1].map(|it| draft.edges(block)[it].target));
        if !effects.contains(Effects::UNWINDS)
            || draft.landings[landing].clauses.is_empty() && only_resumes(draft, unwind)
        {
            let results =
                draft.body(normal).iter().take_while(|&&it| matches!(draft[it].op, Op::Result(_))).count();
            let (results, rest) = draft.blocks[normal].body.split_at(results);
            draft.blocks[normal].body = rest;
            draft.values[exit].op = Op::Call(call);
            draft.origin = draft[exit].origin;
            edit::reopen(draft, block);
            draft.keep(exit);
            results.range().for_each(|position| draft.keep(draft.definitions.items()[position]));
            draft.blocks[block].exit = draft.unlisted(Op::Jump, Type::NOTHING, &[]);
            draft.exit(Op::Jump, &[], [Edge::to(normal)]);
            has_changed = true;
        } else if !effects.contains(Effects::RETURNS) && exit_op(draft, normal) != Op::Unreachable {
            edit::clear_block(draft, normal);
            has_changed = true;
        }
    }
    has_changed
}

fn only_resumes(function: &Function, mut block: Block) -> bool {
    for _ in 0..LONGEST_HANDLER {
        if let Some(effect) = graph::code(function, block).find(|&value| function[value].op.has_effect()) {
            return matches!(function[effect].op, Op::Call(call) if function.calls[call].hints.flags.contains(CallFlags::RESUMES));
        } else if exit_op(function, block) != Op::Jump {
            break;
        }
        block = function.edges(block)[0].target;
    }
    false
}
