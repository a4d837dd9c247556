//! Where each RTL cell's value is in one function's final code. It depends on the RTL alone.
//!
//! Code moves twice, so each instruction stands at three coordinates, which its [`View`] gives:
//!
//! | Coordinate | Counts | Decides |
//! |---|---|---|
//! | origin | the source's instructions | which cells a variable is made of |
//! | time | assignments to cells | which values a cell is made of |
//! | point | the allocator's instructions and moves | where a value is |

use std::ops::Range;
use std::sync::Arc;

use rtl::unit::Name;
use rtl::{Cell, Origin, Symbol};
use serde::{Deserialize, Serialize};

use crate::Marks;

/// All that is needed to find one function's variables, short of the module's metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tracks {
    pub marks: Marks,
    /// The name of each of the RTL's symbols, unless it is a label.
    pub symbols: Vec<Option<Name>>,
    pub places: Arc<Places>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Places {
    pub word_bytes: u32,
    pub code_bytes: u32,
    /// Sorted by offset. Code that several paths share has one for each, and all must agree.
    pub views: Vec<View>,
    /// Sorted by cell, and then by time.
    pub changes: Vec<Change>,
    pub contents: Vec<Content>,
    pub parts: Vec<Part>,
    /// Sorted by value.
    pub holdings: Vec<Holding>,
    pub homes: Vec<Home>,
}

/// A set of conditions under which a [`Home`] is not to be trusted. The target gives the bits their meanings.
pub type Hazards = u128;

/// The state of the machine from an offset up to the next that has a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct View {
    pub offset: u32,
    pub origin: Origin,
    pub time: u32,
    pub point: u32,
    pub hazards: Hazards,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub cell: Cell,
    pub time: u32,
    /// A position in [`Places::contents`], unless the value is lost.
    pub content: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Content {
    /// Of a scalar, or of each lane.
    pub bits: u32,
    pub lanes: u32,
    pub is_float: bool,
    /// Positions in [`Places::parts`]: lane after lane, and in each the lowest word first.
    pub parts: Range<u32>,
}

/// At most a word, or one float. The bits above a narrow integer are unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Part {
    pub base: Base,
    pub addend: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base {
    Zero,
    /// It moves, as its [`Holding`]s say.
    Value(u32),
    Stored(Storage),
    /// The address so far from the frame base, rounded up to a multiple of a power of two.
    Frame {
        offset: i64,
        align_log2: u8,
    },
    Symbol(Symbol),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holding {
    pub value: u32,
    pub points: Range<u32>,
    /// A position in [`Places::homes`].
    pub home: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Home {
    pub storage: Storage,
    pub hazards: Hazards,
}

/// Registers go by DWARF's numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Storage {
    Register(u16),
    /// This register and the next hold half each, the more significant first.
    Pair(u16),
    /// So far from the frame base.
    Frame {
        offset: i64,
        bytes: u8,
    },
}
