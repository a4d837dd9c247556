//! The optimiser: passes on RTL in SSA form, one function at a time.
//!
//! A function goes through three phases, each of which reads no more than it must:
//!
//! | Phase | Reads | Gives |
//! |---|---|---|
//! | [`prepare`] | Only the function | A tidy body, and its [`Survey`]: whom it calls, and what it does with each global |
//! | [`optimize`] | Its [`Standing`] in the [`Program`], and what it asks the [`Unit`] | The body that callers take in, and its [`Summary`] |
//! | [`finish`] | Only that body | RTL for the back end |
//!
//! `pipeline` lists the passes and their order, and each has a file in `passes`. They edit one draft in place, take
//! linear time, and run a bounded number of times. `compact` then copies out what is left.
//!
//! Debuggers are served without a say in the code:
//!
//! - No pass counts an [`rtl::Op::Bind`] or a name as a use. Either may go on pointing at a value that no block lists
//!   any more, until `compact` recovers that value or marks it as lost.
//! - A binding that cannot stay true says that the value is lost, so that a debugger never sees a stale one.
//! - A pass that removes or moves a write marks where memory is `stale` for it.
//! - A function's own cells and origins keep their numbers. [`History`] tells the rest.

mod analysis;
mod compact;
mod context;
mod copy;
mod duplicate;
mod edit;
mod fold;
mod history;
mod passes;
mod pipeline;
mod program;
mod repeats;
mod stale;
mod summary;
mod survey;
mod symbols;
#[cfg(test)]
mod tests;
mod unit;

use rtl::unit::{Bindings, Name};
use rtl::{Annotation, Cell, Function, Op, Origin, Platform, Subject, Traits};
use serde::{Deserialize, Serialize};

pub use self::history::{Decision, History, Inlined, Promoted};
pub use self::passes::inlining::{Verdict, has_movable_handlers};
pub use self::pipeline::pass_names;
pub use self::program::{Member, Program, Standing};
pub use self::stale::StaleMemory;
pub use self::summary::Summary;
pub use self::survey::Survey;
pub use self::unit::{Contents, Object, Unit};

/// A function between the phases. It has no names of locals and no positions, so few edits change it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Body {
    pub function: Function,
    pub bindings: Bindings,
    pub history: History,
    name: Name,
    traits: Traits,
    /// How many there are, with those of the inlined copies.
    origins: usize,
    /// The names through which debug information may find an object: those of slots and of parameters.
    object_names: Vec<Cell>,
    /// A bit for each of the first parameters, if callers may leave it undefined.
    unpassed: u16,
}

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    pub platform: Platform,
    pub level: Level,
    /// After so many passes, only what a program may count on is done.
    pub limit: Option<u32>,
    pub observer: Option<Observer<'a>>,
}

/// A function's own attributes ask for small code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Nothing moves from its line, and only tiny functions are inlined.
    Og,
    O1,
    O2,
    O3,
}

/// Is given each pass's name, and the function as that pass leaves it.
pub type Observer<'a> = &'a dyn Fn(&'static str, &Body);

impl Body {
    /// Takes a function as lowering leaves it, and how many origins its text has.
    pub fn new(name: Name, function: Function, bindings: Bindings, traits: Traits, origins: usize) -> Body {
        let mut is_named = base::index_vec![false; function.slots.len()];
        let object_names = function.cells.names().filter(|&(_, value, origin)| match function[value].op {
            Op::Slot(slot) => !std::mem::replace(&mut is_named[slot], true),
            _ => origin == Origin::HEADER,
        });
        let object_names = object_names.map(|(cell, ..)| cell).collect();
        let history = History { blocks: function.blocks.indices().collect(), ..History::default() };
        Body { function, bindings, history, name, traits, origins, object_names, unpassed: 0 }
    }

    /// Whether the passes leave it alone, since they could not keep to its annotations or its condition codes.
    pub fn is_fixed(&self) -> bool {
        use Annotation::*;
        let is_kept = |it: &(Subject, Annotation)| {
            matches!(it.1, NoOptimization | GcInfo | PrintCellInfo | MarkReg(_) | CellInfo(_))
        };
        !self.function.annotations.iter().all(is_kept)
            || self.function.values.iter().any(|it| it.op == Op::SetFlags)
    }
}

pub fn prepare(body: Body, settings: Settings) -> Body {
    pipeline::run(pipeline::PREPARE, body, settings, &unit::Alone, &Standing::UNKNOWN)
}

pub fn optimize(body: Body, settings: Settings, unit: &dyn Unit, standing: &Standing) -> (Body, Summary) {
    let steps =
        if settings.level == Level::Og { pipeline::OPTIMIZE_FOR_DEBUGGING } else { pipeline::OPTIMIZE };
    let mut body = pipeline::run(steps, body, settings, unit, standing);
    let summary = Summary::new(&body, settings, unit, standing);
    body.unpassed = summary.unpassed;
    (body, summary)
}

pub fn finish(body: Body, settings: Settings) -> Body {
    let steps = if settings.level == Level::Og { pipeline::FINISH_FOR_DEBUGGING } else { pipeline::FINISH };
    let mut body = pipeline::run(steps, body, settings, &unit::Alone, &Standing::UNKNOWN);
    if !body.is_fixed() {
        repeats::separate(&mut body);
    }
    body
}
