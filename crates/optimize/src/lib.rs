//! The optimiser: passes on RTL in SSA form, one function at a time.
//!
//! `pipeline` lists the passes and their order, and each has a file in `passes`. They edit one draft in place, take
//! linear time, and run a bounded number of times. `compact` then copies out what is left.
//!
//! Debuggers are served without a say in the code:
//!
//! - No pass counts an [`rtl::Op::Bind`] or a name as a use. Either may go on pointing at a value that no block lists
//!   any more, until `compact` recovers that value or marks it as lost.
//! - Every binding stays, so that a debugger never sees a stale value.
//! - A function's own cells and origins keep their numbers. [`History`] tells the rest.

mod address;
mod compact;
mod context;
mod copy;
mod edit;
mod fold;
mod history;
mod inlinable;
mod passes;
mod pipeline;

use rtl::unit::{Bindings, Name};
use rtl::{Function, Inlining, Platform};

use self::context::Context;
pub use self::history::{History, Inlined, Promoted};
pub use self::inlinable::Inlinable;

/// A function as LLVM lowering leaves it. Only the function as a whole may have annotations.
pub struct Source<'a> {
    pub name: &'a Name,
    pub function: Function,
    pub bindings: Bindings,
    /// How many origins its text has.
    pub origins: usize,
    pub platform: Platform,
    pub observer: Option<Observer<'a>>,
}

/// Is given each pass's name, and the function as that pass leaves it.
pub type Observer<'a> = &'a dyn Fn(&'static str, &Function);

/// Is asked about each function that is called, also from inlined code.
pub type Callees<'a> = &'a dyn Fn(&Name) -> Option<&'a Inlinable>;

pub struct Optimized {
    pub function: Function,
    pub bindings: Bindings,
    pub history: History,
}

pub fn optimize<'a>(source: Source<'a>, callees: Callees<'a>) -> Optimized {
    let mut context = Context::new(source, callees);
    pipeline::run(pipeline::OG, &mut context);
    let compact::Compacted { function, bindings, blocks } = compact::compact(&context);
    Optimized { function, bindings, history: History { blocks, ..context.history } }
}

/// The form in which callers take a function in, if they should. Nothing is inlined into it, so it depends on no
/// other body, and recursion in the program makes no cycle here.
pub fn inlinable(source: Source, inlining: Inlining) -> Option<Inlinable> {
    let mut context = Context::new(source, &|_| None);
    pipeline::run(pipeline::CALLEE, &mut context);
    Inlinable::new(context, inlining)
}
