//! What the final code calls the allocator's registers and slots. Reports, listings and DWARF all ask here.
//!
//! The allocator assumes a window. Where the code has none, `%i` registers are named `%o`, spare registers stand in
//! for `%l` and `%o`, and there is no frame.

use regalloc::{Location, Slot};

use crate::isa::{Class, Reg, RegSet};
use crate::registers::register;

/// On which side of its `save` a function is running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Windowless,
    InWindow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Storage {
    Register(Reg),
    /// This register and the next, each of which has a name of its own.
    Pair(Reg),
    Slot(Slot),
}

impl Storage {
    pub fn in_window(class: Class, location: Location) -> Storage {
        match location {
            Location::Slot(slot) => Storage::Slot(slot),
            Location::Reg(unit) if class.width() > 1 && register(unit) < Reg::f(32) => {
                Storage::Pair(register(unit))
            }
            Location::Reg(unit) => Storage::Register(register(unit)),
        }
    }

    /// `None` if the location does not exist on that side.
    pub fn of(code: &elf::Code, class: Class, location: Location, side: Side) -> Option<Storage> {
        match (Storage::in_window(class, location), side) {
            (Storage::Slot(_), Side::Windowless) => None,
            (Storage::Register(own), Side::Windowless)
                if (RegSet::OUTS | RegSet::LOCALS | RegSet::INS).contains(own) =>
            {
                let stand_in = code.windowless.stand_in(own.number()).map(Reg::new);
                let name = stand_in.or(RegSet::INS.contains(own).then_some(own))?;
                Some(Storage::Register(name.in_callers_window()))
            }
            (storage, _) => Some(storage),
        }
    }
}
