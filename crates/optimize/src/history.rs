//! What became of a function's parts, for whoever leads the code back to the source.

use std::ops::Range;

use base::Block;
use rtl::unit::Name;
use rtl::{Cell, Origin};
use serde::{Deserialize, Serialize};

use crate::Verdict;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct History {
    /// The numbers that the first blocks had in the source. They rise, and the blocks after them are new.
    pub blocks: Vec<Block>,
    /// In the order of their origins, so each comes after the one that it lies in.
    pub inlined: Vec<Inlined>,
    /// How many of those lie in each other, at most.
    pub depth: u8,
    /// In a finished body, the origins from `first_repeat` on stand for these once more.
    pub repeats: Vec<Origin>,
    pub first_repeat: usize,
    pub promoted: Vec<Promoted>,
    /// For each of its own direct calls that the inliner saw, in the order of their origins.
    pub decisions: Vec<Decision>,
    /// Under a limit, how many passes were due, whether or not it let them run.
    pub steps: u32,
    /// The last that a limit let run.
    pub last_step: Option<Box<str>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Decision {
    pub call: Origin,
    pub callee: Name,
    pub verdict: Verdict,
}

/// One copy of a callee.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Inlined {
    pub callee: Name,
    pub call: Origin,
    /// Those of the callee's text, in order, from its header on.
    pub origins: Range<Origin>,
    /// The callee's cells follow this one in order.
    pub first_cell: Cell,
}

/// An object that has left memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Promoted {
    /// It named an address in the object, and has no value any more.
    pub address: Cell,
    /// From that address to the object's end.
    pub bytes: u64,
    /// Each cell with its distance in bytes from that address, in order. Bytes that nothing touches have none.
    pub pieces: Vec<(i64, Cell)>,
}

impl History {
    /// The origin that a repeat stands for, or any other itself.
    pub fn original(&self, origin: Origin) -> Origin {
        let repeat =
            origin.index().checked_sub(self.first_repeat).and_then(|position| self.repeats.get(position));
        repeat.copied().unwrap_or(origin)
    }

    /// The position in `inlined` of the copy that an origin belongs to.
    pub fn copy_of(&self, origin: Origin) -> Option<usize> {
        self.inlined.partition_point(|copy| copy.origins.start <= origin).checked_sub(1)
    }

    /// The copies that an origin lies in, from the inside out.
    pub fn copies_around(&self, origin: Origin) -> impl Iterator<Item = usize> {
        std::iter::successors(self.copy_of(origin), |&copy| self.copy_of(self.inlined[copy].call))
    }

    /// The function's own instruction that an origin is or stems from.
    pub fn outermost(&self, origin: Origin) -> Origin {
        let origin = self.original(origin);
        self.copies_around(origin).last().map_or(origin, |copy| self.inlined[copy].call)
    }
}
