//! The cells that the target must keep in particular places, as data.

use rtl::{CallId, Cell, Type};

#[derive(Clone, Debug, Default)]
pub struct Homes {
    /// Sorted by cell. A pinned cell has no SSA value: reading and assigning it are effects.
    pub pins: Vec<(Cell, Pin)>,
    /// The pinned registers that a call may overwrite.
    pub volatile: Vec<(u8, Type)>,
    /// Sorted.
    pub carried: Vec<Carried>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pin {
    Register(u8),
    /// It is only read, and is worked out once the frame is known.
    FramePointer,
}

/// A cell that a call involves beyond its arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Carried {
    pub call: CallId,
    pub way: Carriage,
    pub cell: Cell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Carriage {
    /// It is one more result, after those with lower numbers.
    Result(u32),
    /// It is in this register during the call, which may change it there.
    Register(u8),
    /// The same for a word in the frame. These slots are numbered after the function's own.
    Slot(rtl::Slot),
    /// It is pinned, and gets its value back after the call.
    Saved,
}

impl Homes {
    #[inline]
    pub fn pin(&self, cell: Cell) -> Option<Pin> {
        self.pins.binary_search_by_key(&cell, |&(pinned, _)| pinned).ok().map(|at| self.pins[at].1)
    }

    #[inline]
    pub fn carried_by(&self, call: CallId) -> &[Carried] {
        let rest = &self.carried[self.carried.partition_point(|each| each.call < call)..];
        &rest[..rest.partition_point(|each| each.call == call)]
    }
}
