//! The passes on loops, and the form that they want: a block of its own before each loop, and one way round.

pub(crate) mod closed_forms;
pub(crate) mod exit_tests;
pub(crate) mod invariant_motion;
pub(crate) mod rotation;
pub(crate) mod unrolling;
pub(crate) mod widening;

use base::Block;
use rtl::{Draft, Op, Value};
use smallvec::SmallVec;

use crate::analysis::graph::{self, Entrance, exit_op};
use crate::context::Context;
use crate::edit;

/// An interpreter's many ways round are better left apart.
const MOST_JOINED_BACK_EDGES: usize = 4;

pub(crate) fn are_present(context: &Context) -> bool {
    context.draft.flow().loops.count() > 0
}

pub(crate) fn canonicalize(Context { draft, .. }: &mut Context) -> bool {
    let flow = draft.flow().clone();
    let entrances = graph::entrances(draft);
    for this in flow.loops.iter() {
        let header = flow.loops.header(this);
        let (inner, outer): (SmallVec<[Entrance; 4]>, _) =
            entrances[header].iter().copied().partition(|it| flow.loops.contains(this, it.source));
        if outer.len() > 1 || exit_op(draft, outer[0].source) != Op::Jump {
            gather(draft, header, &outer);
        }
        if (2..=MOST_JOINED_BACK_EDGES).contains(&inner.len()) {
            gather(draft, header, &inner);
        }
    }
    false
}

/// Leads some of the edges into a block through a new one.
fn gather(draft: &mut Draft, target: Block, entrances: &[Entrance]) {
    if !entrances.iter().all(|entrance| entrance.is_plain(draft)) {
        return;
    }
    draft.origin = draft[draft.blocks[entrances[0].source].exit].origin;
    let block = draft.new_block();
    let count = draft.block_params(target).len();
    let argument = |draft: &mut Draft, position| {
        let first = entrances[0].argument(draft, position);
        let is_common = entrances.iter().all(|entrance| entrance.argument(draft, position) == first);
        if is_common { Ok(first) } else { Err(draft[first].ty) }
    };
    let arguments: Vec<Result<Value, _>> = (0..count).map(|position| argument(draft, position)).collect();
    let mut params = draft.add_params(block, arguments.iter().filter_map(|it| it.err())).range();
    let values: Vec<Value> = arguments
        .iter()
        .map(|it| it.unwrap_or_else(|_| draft.definitions.items()[params.next().expect("each has one")]))
        .collect();
    draft.start(block);
    draft.jump(target, &values);
    for &entrance in entrances {
        let (list, mut kept) = (entrance.edge(draft).arguments, arguments.iter());
        let list = draft.operands.retain(list, |_| kept.next().is_some_and(Result::is_err));
        draft.set_arguments(entrance.source, entrance.position(), list);
        edit::redirect(draft, entrance, block);
    }
}
