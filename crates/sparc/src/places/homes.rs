//! Names the allocator's registers and slots for a debugger, and gives the bits of [`Hazards`] their meanings.

use std::ops::Range;

use debug::{Hazards, Holding, Home, Places, Storage};
use regalloc::{Allocation, Location};
use rustc_hash::FxHashMap;

use crate::frame::Frame;
use crate::isa::{Class, Reg, RegSet};
use crate::registers::{TEMPORARY, register};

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

    fn add(&self, class: Class, location: Location, homes: &mut Vec<Home>) {
        let own = match location {
            Location::Reg(unit) if register(unit) == TEMPORARY => return,
            Location::Reg(unit) => register(unit),
            Location::Slot(slot) => {
                let (offset, bytes) = (self.frame.spill_from_top(slot), self.allocation.slots()[slot].size);
                return homes
                    .push(Home { storage: Storage::Frame { offset, bytes }, hazards: OUTSIDE_WINDOW });
            }
        };
        let home = |name, hazard| Home {
            storage: storage(name, class),
            hazards: RegSet::run(own, class.width()).0 | hazard,
        };
        if RegSet::GLOBALS.contains(own) || own.is_float() {
            return homes.push(home(own, 0));
        }
        homes.extend(self.code.windowed.then(|| home(own, OUTSIDE_WINDOW)));
        let stand_in = self.code.windowless.stand_in(own.number()).map(Reg::new);
        let outside = stand_in.or(RegSet::INS.contains(own).then_some(own));
        homes.extend(outside.map(|name| home(name.in_callers_window(), IN_WINDOW)));
    }
}

fn storage(register: Reg, class: Class) -> Storage {
    let number = u16::from(register.number());
    match class {
        // Compilers and debuggers disagree on the upper doubles. These are the numbers that gdb reads.
        _ if register >= Reg::f(32) => Storage::Register(32 + number / 2),
        Class::Double | Class::IntPair => Storage::Pair(number),
        _ => Storage::Register(number),
    }
}
