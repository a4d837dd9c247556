//! From an allocated [`Routine`] to machine code.
//!
//! | Pass | Does |
//! |---|---|
//! | [`simplify`] | Threads jumps through empty blocks, and joins blocks |
//! | [`compares`] | Folds compares into arithmetic, and drops repeated ones |
//! | [`window`] | Places `save`: leaf procedures and shrink-wrapping |
//! | [`merge`], [`duplicate`] | Tail merging and tail duplication |
//! | [`sink`], [`hoist`] | Fill delay slots from before a transfer, and from its successors |
//! | [`layout`] | Orders blocks by frequency |
//! | [`schedule`] | List scheduling within blocks |
//! | [`cover`] | Moves useful steps to where [`errata`] would need `nop`s |
//! | [`emit`] | Relaxes branches, pads for errata, and encodes |
//!
//! Selection and allocation always assume a register window, and every pass here sees registers by their names
//! inside it, also in blocks that run without one: only [`emit`] turns `%i` into `%o`. So `save` changes no value,
//! steps may move across it, and the allocator needs only to prefer `%g` and `%i` registers.
//!
//! `-O0` and `no_optimization` only open the window and emit. So that no breakpoint is missed, `-Og` neither merges
//! nor copies tails, fills no slot from a successor, and does not schedule.

mod clobbers;
mod compares;
mod cover;
mod duplicate;
mod emit;
mod errata;
mod guard;
mod hoist;
mod layout;
mod liveness;
mod merge;
mod movable;
mod schedule;
mod simplify;
mod sink;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use self::errata::LONGEST_THREAT;
use rtl::Problem;

use self::liveness::Liveness;
use crate::routine::Routine;
use crate::routine::trace::Trace;
use crate::target::Optimization;

/// How many steps a search for one to move looks at.
const REACH: usize = 12;

pub fn finish(mut routine: Routine) -> Result<elf::Code, Problem> {
    let order = arrange(&mut routine);
    emit::emit(routine, &order)
}

/// Makes the same words, and completes a trace that has an entry for each of the routine's steps and exits.
pub(crate) fn traced(mut routine: Routine, trace: Trace) -> Result<(elf::Code, Trace), Problem> {
    routine.trace = Some(trace);
    clobbers::note_writes(&mut routine);
    let order = arrange(&mut routine);
    clobbers::find(&mut routine);
    let trace = routine.trace.take().unwrap_or_default();
    Ok((emit::emit(routine, &order)?, trace))
}

/// Returns the blocks in their final order.
fn arrange(routine: &mut Routine) -> Vec<base::Block> {
    let flags = routine.flags;
    if flags.no_optimization || flags.naked || routine.target.optimization == Optimization::O0 {
        window::open_on_entry(routine);
        clobbers::number_prologues(routine);
        sink::pad_calls(routine);
        layout::as_written(routine)
    } else {
        optimize(routine)
    }
}

fn optimize(routine: &mut Routine) -> Vec<base::Block> {
    let mut entries = simplify::simplify(routine);
    compares::fuse(routine);
    window::place(routine, &mut entries);
    clobbers::number_prologues(routine);
    let rearranges = !routine.follows_source();
    entries = if rearranges { merge::merge_tails(routine, &entries) } else { simplify::simplify(routine) };
    if rearranges && duplicate::duplicate_tails(routine, &entries) {
        entries = simplify::simplify(routine);
    }
    compares::reuse(routine, &entries);

    let live = Liveness::new(routine, &entries);
    sink::fill_calls_and_branches(routine, &entries);
    let order = layout::by_frequency(routine, &entries, &live);
    let order = hoist::fill_from_successors(routine, &order, entries, live);
    let order = sink::fill_other_exits(routine, order);
    if rearranges {
        schedule::schedule(routine, &order);
        cover::cover_blocks(routine, &order);
    }
    order
}
