//! From an allocated [`Routine`] to machine code.
//!
//! Every pass sees registers by their names inside the window, also in blocks that run without one: only
//! [`emit`] turns `%i` into `%o`. So `save` changes no value, and steps may move across it. Passes trade
//! size against speed at one rate, [`Body::word_cost`].

mod body;
mod compares;
mod cover;
mod duplicate;
mod effects;
mod emit;
mod errata;
mod guard;
mod hoist;
mod layout;
mod liveness;
mod losses;
mod merge;
mod movable;
mod schedule;
mod simplify;
mod sink;
#[cfg(test)]
mod tests;
mod trace;
mod window;

pub(crate) use self::errata::LONGEST_THREAT;
use rtl::Problem;

use self::body::Body;
use self::liveness::Liveness;
pub(crate) use self::trace::{Trace, Traced};
use crate::Target;
use crate::routine::Routine;
use crate::target::Optimization;

pub fn finish(routine: Routine, target: &Target) -> Result<elf::Code, Problem> {
    let mut body = Body::new(routine, target);
    let order = arrange(&mut body);
    emit::emit(body, &order)
}

/// Makes the same code, and a trace. `steps` has an entry for each of the routine's steps and exits.
pub(crate) fn traced(
    routine: Routine,
    target: &Target,
    steps: Vec<Traced>,
) -> Result<(elf::Code, Trace), Problem> {
    let mut body = Body { trace: Some(Trace::new(steps)), ..Body::new(routine, target) };
    losses::note_writes(&mut body);
    let order = arrange(&mut body);
    losses::find(&mut body);
    let trace = body.trace.take().unwrap_or_default();
    Ok((emit::emit(body, &order)?, trace))
}

/// Returns the blocks in their final order.
fn arrange(body: &mut Body) -> Vec<base::Block> {
    let flags = body.routine.flags;
    if flags.no_optimization || flags.naked || body.target.optimization == Optimization::O0 {
        window::open_on_entry(body);
        losses::number_prologues(body);
        sink::pad_calls(body);
        layout::as_written(body)
    } else {
        optimize(body)
    }
}

fn optimize(body: &mut Body) -> Vec<base::Block> {
    let mut entries = simplify::simplify(body);
    compares::fuse(body);
    window::place(body, &mut entries);
    losses::number_prologues(body);
    let rearranges = !body.follows_source();
    entries = if rearranges { merge::merge_tails(body, &entries) } else { simplify::simplify(body) };
    if rearranges && duplicate::duplicate_tails(body, &entries) {
        entries = simplify::simplify(body);
    }
    compares::reuse(body, &entries);

    let live = Liveness::new(body, &entries);
    sink::fill_calls_and_branches(body, &entries);
    let order = layout::by_frequency(body, &entries, &live);
    let order = hoist::fill_from_successors(body, &order, entries, live);
    let order = sink::fill_other_exits(body, order);
    if rearranges {
        schedule::schedule(body, &order);
        cover::cover_blocks(body, &order);
    }
    order
}
