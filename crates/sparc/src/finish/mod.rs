//! From an allocated [`Routine`] to machine code.
//!
//! Every pass sees registers by their names inside the window, also in blocks that run without one: only
//! [`output`] turns `%i` into `%o`. So `save` changes no value, and steps may move across it. Passes trade
//! size against speed at one rate, [`Body::word_cost`].

mod body;
mod compares;
mod duplicate;
mod effects;
mod emit;
mod hoist;
mod layout;
mod liveness;
mod merge;
mod output;
mod schedule;
mod simplify;
mod sink;
#[cfg(test)]
mod tests;
mod window;

use rtl::Problem;

use self::body::Body;
use self::liveness::Liveness;
use crate::Target;
use crate::routine::Routine;
use crate::target::Optimization;

pub fn finish(routine: Routine, target: &Target) -> Result<elf::Code, Problem> {
    let flags = routine.flags;
    let mut body = Body::new(routine, target);
    let order = if flags.no_optimization || flags.naked || target.optimization == Optimization::O0 {
        window::open_on_entry(&mut body);
        sink::pad_calls(&mut body);
        layout::as_written(&body)
    } else {
        optimize(&mut body)
    };
    emit::emit(body, &order)
}

/// Returns the blocks in their final order.
fn optimize(body: &mut Body) -> Vec<base::Block> {
    let entries = simplify::simplify(body);
    compares::fuse(body);
    window::place(body, &entries);
    let mut entries = merge::merge_tails(body);
    if duplicate::duplicate_tails(body, &entries) {
        entries = simplify::simplify(body);
    }
    compares::reuse(body, &entries);

    let live = Liveness::new(body, &entries);
    sink::fill_calls_and_branches(body, &entries);
    let order = layout::by_frequency(body, &entries, &live);
    let order = hoist::fill_from_successors(body, &order, entries, live);
    let order = sink::fill_other_exits(body, order);
    schedule::schedule(body, &order);
    order
}
