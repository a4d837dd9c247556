//! Numbers each [`Storage`] for a debugger, and gives the bits of [`Hazards`] their meanings.

use std::ops::Range;

use debug::{Hazards, Holding, Home, Places};
use regalloc::{Allocation, Location};
use rustc_hash::FxHashMap;

use crate::frame::Frame;
use crate::isa::{Class, Reg, RegSet};
use crate::registers::{TEMPORARY, register};
use crate::storage::{Side, Storage};

/// The bits below are the registers, as the allocator names them.
pub(super) const IN_WINDOW: Hazards = 1 << Reg::COUNT;
pub(super) const OUTSIDE_WINDOW: Hazards = IN_WINDOW << 1;

pub(super) struct Homes<'a> {
    code: &'a elf::Code,
    frame: &'a Frame,
    allocation: &'a Allocation,
    /// Positions in [`Places::homes`].
    numbers: FxHashMap<(Location, Class), Range<u32>>,
}

impl<'a> Homes<'a> {
    pub fn new(code: &'a elf::Code, frame: &'a Frame, allocation: &'a Allocation) -> Homes<'a> {
        Homes { code, frame, allocation, numbers: FxHashMap::default() }
    }

    pub fn hold(
        &mut self,
        value: u32,
        class: Class,
        location: Location,
        points: Range<u32>,
        places: &mut Places,
    ) {
        if points.is_empty() {
            return;
        }
        let homes = self.numbers.get(&(location, class)).cloned().unwrap_or_else(|| {
            let first = places.homes.len() as u32;
            self.add(class, location, &mut places.homes);
            self.numbers.insert((location, class), first..places.homes.len() as u32);
            first..places.homes.len() as u32
        });
        places.holdings.extend(homes.map(|home| Holding { value, points: points.clone(), home }));
    }

    /// One home if the location has one name on both sides of `save`, and otherwise one for each side.
    fn add(&self, class: Class, location: Location, homes: &mut Vec<Home>) {
        let registers = match location {
            Location::Reg(unit) if register(unit) == TEMPORARY => return,
            Location::Reg(unit) => RegSet::run(register(unit), class.width()),
            Location::Slot(_) => RegSet::EMPTY,
        };
        let home = |storage, hazard| Home { storage: self.numbered(storage), hazards: registers.0 | hazard };
        let inside = Storage::in_window(class, location);
        let outside = Storage::of(self.code, class, location, Side::Windowless);
        if outside == Some(inside) {
            return homes.push(home(inside, 0));
        }
        homes.extend(self.code.windowed.then(|| home(inside, OUTSIDE_WINDOW)));
        homes.extend(outside.map(|outside| home(outside, IN_WINDOW)));
    }

    fn numbered(&self, storage: Storage) -> debug::Storage {
        let number = |register: Reg| u16::from(register.number());
        match storage {
            // Compilers and debuggers disagree on the upper doubles. These are the numbers that gdb reads.
            Storage::Register(upper) if upper >= Reg::f(32) => {
                debug::Storage::Register(32 + number(upper) / 2)
            }
            Storage::Register(register) => debug::Storage::Register(number(register)),
            Storage::Pair(first) => debug::Storage::Pair(number(first)),
            Storage::Slot(slot) => debug::Storage::Frame {
                offset: self.frame.spill_from_top(slot),
                bytes: self.allocation.slots()[slot].size,
            },
        }
    }
}
