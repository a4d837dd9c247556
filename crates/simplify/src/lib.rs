//! The essential optimisations, for RTL that comes straight from a front end.
//!
//! | Pass | Does |
//! |---|---|
//! | `facts` | Finds the cells that hold one constant or address, and the blocks that can run |
//! | `fold` | Writes those in, decides branches, and replaces loads whose values are at hand |
//! | `sweep` | Removes assignments that nothing needs |
//! | `promote` | Turns slots whose addresses go nowhere into cells |
//! | `inline` | Replaces calls with bodies |
//! | `flow` | Joins straight runs of blocks, and jumps past tests whose outcome is known |
//!
//! Each takes linear time, and they run a bounded number of times. None builds SSA form, shares expressions or
//! simplifies algebra: `dag` does all that afterwards.
//!
//! A function's own cells and origins keep their numbers, and every assignment to a promoted variable stays, so
//! that a debugger never sees a stale value. [`History`] tells the rest.

mod copy;
mod draft;
mod facts;
mod flow;
mod fold;
mod hints;
mod history;
mod inlinable;
mod inline;
mod promote;
mod relations;
mod sweep;
mod value;
mod walk;

use rtl::unit::{Bindings, Name};
use rtl::{Function, Hints, Inlining, Platform, Topic};

use self::draft::Draft;
pub use self::history::{History, Inlined, Promoted};
pub use self::inlinable::Inlinable;

/// Each promotion may bring another address to light, as with a pointer to a pointer to a local.
const MOST_ROUNDS: usize = 8;

/// Inlining may turn a call through a pointer into one that can be inlined too.
const MOST_INLINING_ROUNDS: usize = 3;

/// A function as lowering leaves it. Its blocks and exits may have frequencies and weights, and no other annotation.
pub struct Source {
    pub function: Function,
    pub bindings: Bindings,
    pub hints: Hints,
    /// How many origins its text has.
    pub origins: usize,
    pub platform: Platform,
}

pub struct Simplified {
    pub function: Function,
    pub bindings: Bindings,
    pub history: History,
}

/// `callees` is asked about each function that this one calls, and about those that the inlined ones call.
pub fn simplify<'a>(
    name: &Name,
    source: Source,
    callees: &dyn Fn(&Name) -> Option<&'a Inlinable>,
) -> Simplified {
    let mut draft = first_draft(source);
    for _ in 0..MOST_INLINING_ROUNDS {
        if !inline::inline(&mut draft, name, callees) {
            break;
        }
        settle(&mut draft);
    }
    // A program may ask whether a size is constant, so sizes are given up first.
    for topic in [Topic::ObjectSize, Topic::IsConstant] {
        if hints::give_up(&mut draft, topic) {
            settle(&mut draft);
        }
    }
    flow::join_runs(&mut draft);
    if draft.is_optimized() && flow::skip_tests(&mut draft) {
        flow::join_runs(&mut draft);
        sweep::sweep(&mut draft);
    }
    copy::compact(&draft).finish()
}

/// The form in which callers take a function in, if they should. Nothing is inlined into it, so it depends on no
/// other body, and recursion in the program makes no cycle here.
pub fn inlinable(source: Source, inlining: Inlining) -> Option<Inlinable> {
    let mut draft = first_draft(source);
    flow::join_runs(&mut draft);
    Inlinable::new(copy::compact(&draft), inlining)
}

fn first_draft(mut source: Source) -> Draft {
    let expected = std::mem::take(&mut source.hints.expected);
    let mut draft = Draft::new(source);
    hints::weigh_branches(&mut draft, &expected);
    settle(&mut draft);
    draft
}

/// Folds, sweeps and promotes for as long as one makes work for another.
fn settle(draft: &mut Draft) {
    for _ in 0..MOST_ROUNDS {
        let facts = facts::analyze(draft);
        let mut has_news = fold::fold(draft, &facts);
        has_news |= hints::answer(draft, &facts);
        let is_read = sweep::sweep(draft);
        has_news |= promote::promote(draft, &is_read);
        if !has_news {
            break;
        }
    }
}
