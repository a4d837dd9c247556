//! Puts transfers that are meant to happen at once in sequence.
//!
//! A transfer can go when no other still reads its destination. When none can, those left form cycles, and one
//! source is parked: in a free register, the temporary or a scratch slot. Units and slots are counted alike, so
//! overlapping widths need no case of their own.

use std::ops::Range;

use base::IndexVec;
use smallvec::SmallVec;

use crate::{Action, Class, Edit, Inst, Location, Machine, Reg, RegSet, Slot, SlotShape, Value};

#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub value: Value,
    pub class: Class,
    /// `None` recomputes the value.
    pub from: Option<Location>,
    /// Overlaps no other transfer's.
    pub to: Location,
}

/// A unit or a slot.
#[derive(Clone, Copy, Default)]
struct Resource {
    /// Among the transfers that are still to go.
    readers: u32,
    writer: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Blocked,
    Ready,
    Done,
}

pub(super) struct Sequencer<'a> {
    machine: &'a Machine,
    edits: Vec<Edit>,
    slots: IndexVec<Slot, SlotShape>,
    /// Slots from here on are scratch slots.
    first_scratch: Slot,
    idle_scratch: Vec<Slot>,
    resources: Vec<Resource>,
    transfers: Vec<(Transfer, Progress)>,
    last: Vec<Transfer>,
    ready: Vec<u32>,
    /// The transfers that start or end in a register.
    in_registers: Vec<u32>,
    before: Inst,
    untouchable: RegSet,
}

impl<'a> Sequencer<'a> {
    pub fn new(machine: &'a Machine, slots: IndexVec<Slot, SlotShape>) -> Sequencer<'a> {
        Sequencer {
            machine,
            edits: Vec::new(),
            first_scratch: slots.next_idx(),
            idle_scratch: Vec::new(),
            resources: Vec::new(),
            slots,
            transfers: Vec::new(),
            last: Vec::new(),
            ready: Vec::new(),
            in_registers: Vec::new(),
            before: Inst::new(0),
            untouchable: RegSet::EMPTY,
        }
    }

    /// If anything goes to a slot, the registers that keep their values must be added too, as transfers to
    /// themselves: one of them may have to be borrowed.
    #[inline]
    pub fn add(&mut self, transfer: Transfer) {
        let progress = if transfer.from == Some(transfer.to) { Progress::Done } else { Progress::Blocked };
        self.transfers.push((transfer, progress));
    }

    /// Adds a recomputation into a register that may overwrite the temporaries.
    pub fn add_last(&mut self, transfer: Transfer) {
        self.last.push(transfer);
    }

    /// Emits what was added, using no register in `untouchable` as a scratch register.
    pub fn run(&mut self, before: Inst, untouchable: RegSet) {
        (self.before, self.untouchable) = (before, untouchable);
        self.sequence();
        while let Some(transfer) = self.last.pop() {
            self.emit(transfer);
        }
    }

    fn sequence(&mut self) {
        if let [(only, Progress::Blocked)] = self.transfers[..]
            && matches!(only.to, Location::Reg(_))
        {
            self.emit(only);
            return self.transfers.clear();
        }
        self.count_readers();
        (0..self.transfers.len() as u32).for_each(|index| self.wake(index));
        let (mut next, mut next_to_park) = (0, 0);
        while next_to_park < self.transfers.len() {
            while let Some(&index) = self.ready.get(next) {
                self.complete(index as usize);
                next += 1;
            }
            if self.is_in_the_way(next_to_park) {
                self.park(next_to_park);
            } else {
                next_to_park += 1;
            }
        }
        self.transfers.clear();
        self.ready.clear();
        self.in_registers.clear();
    }

    pub fn finish(self) -> (Vec<Edit>, IndexVec<Slot, SlotShape>) {
        (self.edits, self.slots)
    }

    fn resources(&self, location: Option<Location>, class: Class) -> Range<usize> {
        match location {
            None => 0..0,
            Some(Location::Reg(reg)) => reg.index()..reg.index() + usize::from(self.machine[class].width),
            Some(Location::Slot(slot)) => Reg::LIMIT + slot.index()..Reg::LIMIT + slot.index() + 1,
        }
    }

    fn count_readers(&mut self) {
        self.resources.resize(Reg::LIMIT + self.slots.len(), Resource::default());
        for index in 0..self.transfers.len() {
            let (Transfer { class, from, to, .. }, progress) = self.transfers[index];
            if let Location::Reg(reg) = to {
                self.untouchable |= self.machine[class].span(reg);
            }
            if matches!((from, to), (Some(Location::Reg(_)), _) | (_, Location::Reg(_))) {
                self.in_registers.push(index as u32);
            }
            if progress != Progress::Done {
                self.resources(from, class).for_each(|resource| self.resources[resource].readers += 1);
                self.resources(Some(to), class)
                    .for_each(|resource| self.resources[resource].writer = Some(index as u32));
            }
        }
    }

    fn is_read(&self, location: Location, class: Class) -> bool {
        self.resources[self.resources(Some(location), class)].iter().any(|resource| resource.readers > 0)
    }

    fn is_in_the_way(&self, index: usize) -> bool {
        let (Transfer { class, from, .. }, progress) = self.transfers[index];
        progress == Progress::Blocked
            && self.resources[self.resources(from, class)].iter().any(|resource| resource.writer.is_some())
    }

    fn wake(&mut self, index: u32) {
        let (transfer, progress) = self.transfers[index as usize];
        if progress == Progress::Blocked && !self.is_read(transfer.to, transfer.class) {
            self.transfers[index as usize].1 = Progress::Ready;
            self.ready.push(index);
        }
    }

    fn stop_reading(&mut self, transfer: Transfer) {
        let read = self.resources(transfer.from, transfer.class);
        read.clone().for_each(|resource| self.resources[resource].readers -= 1);
        for resource in read {
            self.resources[resource].writer.into_iter().for_each(|writer| self.wake(writer));
        }
        if let Some(Location::Slot(slot)) = transfer.from
            && slot >= self.first_scratch
        {
            self.idle_scratch.push(slot);
        }
    }

    fn complete(&mut self, index: usize) {
        let (transfer, _) = self.transfers[index];
        self.emit(transfer);
        self.transfers[index].1 = Progress::Done;
        self.resources(Some(transfer.to), transfer.class)
            .for_each(|resource| self.resources[resource].writer = None);
        self.stop_reading(transfer);
    }

    fn park(&mut self, index: usize) {
        let (transfer, _) = self.transfers[index];
        let place = match self.free_register(transfer.class) {
            Some(reg) => Location::Reg(reg),
            None => Location::Slot(self.scratch_slot(transfer.class)),
        };
        self.emit(Transfer { to: place, ..transfer });
        self.transfers[index].0.from = Some(place);
        if matches!(place, Location::Reg(_)) {
            self.in_registers.push(index as u32);
        }
        self.resources(Some(place), transfer.class)
            .for_each(|resource| self.resources[resource].readers += 1);
        self.stop_reading(transfer);
    }

    fn free_register(&self, class: Class) -> Option<Reg> {
        let registers = &self.machine[class];
        registers.order.iter().copied().chain(registers.temporary).find(|&reg| {
            !registers.span(reg).overlaps(self.untouchable) && !self.is_read(Location::Reg(reg), class)
        })
    }

    fn scratch_slot(&mut self, class: Class) -> Slot {
        let shape = self.machine[class].slot;
        if let Some(position) = self.idle_scratch.iter().position(|&slot| self.slots[slot] == shape) {
            return self.idle_scratch.swap_remove(position);
        }
        self.resources.push(Resource::default());
        self.slots.push(shape)
    }

    fn emit(&mut self, transfer: Transfer) {
        let action = match (transfer.from, transfer.to) {
            (None, Location::Reg(to)) => Action::Recompute { to },
            (Some(Location::Reg(from)), Location::Reg(to)) => Action::Move { from, to },
            (Some(Location::Reg(from)), Location::Slot(to)) => Action::Store { from, to },
            (Some(Location::Slot(from)), Location::Reg(to)) => Action::Reload { from, to },
            (_, Location::Slot(_)) => return self.emit_through_register(transfer),
        };
        self.edits.push(Edit { before: self.before, value: transfer.value, class: transfer.class, action });
    }

    /// If no register is free, the contents of one wait in scratch slots.
    fn emit_through_register(&mut self, transfer: Transfer) {
        let free = self.free_register(transfer.class);
        let reg = free.unwrap_or(self.machine[transfer.class].order[0]);
        let saves =
            if free.is_some() { SmallVec::new() } else { self.saves(self.machine[transfer.class].span(reg)) };
        saves.iter().for_each(|&(save, _)| self.emit(save));
        self.emit(Transfer { to: Location::Reg(reg), ..transfer });
        self.emit(Transfer { from: Some(Location::Reg(reg)), ..transfer });
        for (save, reg) in saves {
            self.emit(Transfer { from: Some(save.to), to: Location::Reg(reg), ..save });
            if let Location::Slot(slot) = save.to {
                self.idle_scratch.push(slot);
            }
        }
    }

    /// The stores that free these units, each with the register that it empties.
    fn saves(&mut self, mut units: RegSet) -> SmallVec<[(Transfer, Reg); 4]> {
        let mut saves = SmallVec::new();
        for position in 0..self.in_registers.len() {
            let (transfer, progress) = self.transfers[self.in_registers[position] as usize];
            let from = if progress == Progress::Done { Some(transfer.to) } else { transfer.from };
            if let Some(Location::Reg(reg)) = from
                && units.overlaps(self.machine[transfer.class].span(reg))
            {
                units -= self.machine[transfer.class].span(reg);
                let to = Location::Slot(self.scratch_slot(transfer.class));
                saves.push((Transfer { from, to, ..transfer }, reg));
            }
        }
        saves
    }
}
