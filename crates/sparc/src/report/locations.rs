//! Spells the [`Storage`] of a value at each of the allocator's points, which decide the side of `save`.

use std::ops::Range;

use base::{Block, IndexVec, index_vec};
use regalloc::explain::LiveRange;
use regalloc::{Allocation, Inst, Point};
use report::{Location, Window};
use rtl::Problem;

use crate::Selected;
use crate::frame::{Address, Frame};
use crate::isa::Reg;
use crate::registers;
use crate::selected::Exit;
use crate::storage::{Side, Storage};

pub(crate) struct Locations<'a> {
    pub allocation: &'a Allocation,
    frame: Frame,
    code: &'a elf::Code,
    /// The points from which each holds.
    sides: Vec<(usize, Sides)>,
}

/// On which sides of the `save` a block runs. Shrink-wrapping may copy it to both.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Sides {
    before: bool,
    after: bool,
}

impl Sides {
    const BEFORE: Sides = Sides { before: true, after: false };
    const AFTER: Sides = Sides { before: false, after: true };
}

impl<'a> Locations<'a> {
    pub fn new(
        selected: &'a Selected,
        allocation: &'a Allocation,
        code: &'a elf::Code,
    ) -> Result<Locations<'a>, Problem> {
        let sides = match super::window(code) {
            Window::Leaf => vec![(0, Sides::BEFORE)],
            Window::Windowed | Window::Flat => vec![(0, Sides::AFTER)],
            Window::ShrinkWrapped => shrink_wrapped(selected, allocation, &code.windowless.positions),
        };
        let frame = Frame::new(selected, allocation)?;
        Ok(Locations { allocation, frame, code, sides })
    }

    /// In code that runs both with a window and without, this is the name with one.
    pub fn at(&self, inst: Inst, class: regalloc::Class, location: regalloc::Location) -> Location {
        let (_, sides) = self.sides[self.run_at(Point::before(inst).index())];
        self.name(class, location, if sides.after { Side::InWindow } else { Side::Windowless })
    }

    /// Cuts a range wherever the name of its register changes.
    pub fn ranges(&self, class: regalloc::Class, range: LiveRange, out: &mut Vec<report::LiveRange>) {
        let (Range { start, end }, first) = (range.segment.indices(), out.len());
        for run in self.run_at(start)..=self.run_at(start.max(end.saturating_sub(1))) {
            let (from, sides) = self.sides[run];
            let points = from.max(start)..self.sides.get(run + 1).map_or(end, |&(next, _)| next.min(end));
            for side in [sides.before.then_some(Side::Windowless), sides.after.then_some(Side::InWindow)]
                .into_iter()
                .flatten()
            {
                let location = self.name(class, range.location, side);
                let continues =
                    |old: &&mut report::LiveRange| old.location == location && old.points.end >= points.start;
                match out[first..].iter_mut().rev().take(2).find(continues) {
                    Some(old) => old.points.end = points.end,
                    None => out.push(report::LiveRange { points: points.clone(), location }),
                }
            }
        }
    }

    fn run_at(&self, point: usize) -> usize {
        self.sides.partition_point(|&(start, _)| start <= point) - 1
    }

    fn name(&self, class: regalloc::Class, location: regalloc::Location, side: Side) -> Location {
        let class = registers::class(class);
        match Storage::of(self.code, class, location, side).unwrap_or(Storage::in_window(class, location)) {
            Storage::Register(register) => Location::Register(register.to_string()),
            Storage::Pair(first) => Location::Register(format!("{first}+{}", Reg::new(first.number() + 1))),
            Storage::Slot(slot) => Location::Slot(bracketed(self.frame.spill(slot))),
        }
    }
}

pub(super) fn bracketed((base, offset): Address) -> String {
    if offset == 0 { format!("[{base}]") } else { format!("[{base}{offset:+}]") }
}

fn shrink_wrapped(
    selected: &Selected,
    allocation: &Allocation,
    early: &[(u32, bool)],
) -> Vec<(usize, Sides)> {
    let function = &selected.function;
    let mut known: IndexVec<Block, Option<Sides>> = index_vec![None; selected.blocks.len()];
    known[Block::ENTRY] = Some(Sides::BEFORE);
    for &(position, after) in early {
        known[function.block_of(Inst::from_raw(position))] = Some(Sides { before: true, after });
    }
    let mut runs = Vec::new();
    for block in function.graph().blocks() {
        let first = function.first_inst(block);
        // A block that only jumps has left no trace, and runs as the code before it does.
        let only_jumps = function.insts(block).all(|inst| {
            allocation.edits_before(inst).is_empty()
                && (selected.operations[inst].steps.is_empty() || allocation.is_dropped(inst))
        }) && selected.blocks[block].exit == Exit::Jump;
        let inherited = || function.graph().predecessors(block).iter().find_map(|&earlier| known[earlier]);
        let sides = known[block].or_else(|| inherited().filter(|_| only_jumps)).unwrap_or(Sides::AFTER);
        known[block] = Some(sides);
        runs.push((Point::before(first).index(), sides));
    }
    runs.dedup_by_key(|&mut (_, sides)| sides);
    runs
}
