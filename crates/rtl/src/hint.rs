//! What a front end tells an optimiser beside the RTL.

use crate::{Cell, Origin};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Hints {
    pub inquiries: Vec<Inquiry>,
    /// Each cell probably holds the number.
    pub expected: Vec<(Cell, i64)>,
    /// Sorted: the calls that must not be inlined.
    pub kept_calls: Vec<Origin>,
}

/// The program asks what the compiler knows of a value. Nothing assigns `answer`: the optimiser replaces its reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inquiry {
    pub subject: Cell,
    pub topic: Topic,
    pub answer: Cell,
    /// The answer if nothing is known.
    pub otherwise: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Topic {
    /// How many bytes lie between an address and the end of its object.
    ObjectSize,
    IsConstant,
}

/// Whether a function's body may replace a call of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Inlining {
    Never,
    IfTiny,
    /// The body is there only to be inlined.
    IfSmall,
    Always,
}
