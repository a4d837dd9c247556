//! The dependence graph of a run, built backwards from each register's next writer and its readers up to that.
//!
//! Beyond what [`Effects`](crate::routine::Effects) allow, two plain accesses may pass each other if they reach
//! different bytes from the same register.

use std::ops::Range;

use super::{Ending, LONGEST_RUN};
use crate::finish::movable::members;
use crate::isa::{Inst, Op, Operand, Reg, RegSet};
use crate::routine::{MEMORY, Step};

pub struct Dependences {
    pub nodes: [Node; LONGEST_RUN],
    /// The steps that wait for no other.
    pub roots: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    /// The steps that must come later, and of those the ones that read its result.
    pub successors: u32,
    pub users: u32,
    /// The fewest cycles from its issue to the end of the run.
    pub height: u16,
    /// How many steps have it as a successor.
    pub blockers: u8,
    /// The first cycle of the ending that reads its result.
    pub awaited_in: Option<u8>,
}

/// The later steps that use a register.
#[derive(Clone, Copy, Default)]
struct Uses {
    writer: u32,
    readers: u32,
}

impl Dependences {
    pub fn new(run: &[Step], ending: &Ending) -> Dependences {
        let mut nodes = [Node::default(); LONGEST_RUN];
        let mut uses = [Uses::default(); u128::BITS as usize];
        let (mut accesses, mut blocked) = (Accesses::default(), 0);
        let read_by_ending = ending[0] | ending[1] | ending[2];
        for (index, step) in run.iter().enumerate().rev() {
            let (own, effects) = (1 << index, step.effects.on_registers());
            let (mut successors, mut users) = (accesses.add(run, index), 0);
            each_bit(effects.writes, |register| {
                let later = std::mem::replace(&mut uses[register], Uses { writer: own, readers: 0 });
                (successors, users) = (successors | later.writer, users | later.readers);
            });
            each_bit(effects.reads, |register| {
                successors |= uses[register].writer;
                uses[register].readers |= own;
            });
            successors = (successors | users) & !own;
            blocked |= successors;

            let awaited_in = (step.latency > 1 && read_by_ending.intersects(effects.writes))
                .then(|| ending.iter().take_while(|reads| !reads.intersects(effects.writes)).count() as u8);
            let mut height = awaited_in.map_or(1, |cycle| step.latency.saturating_sub(cycle).max(1)).into();
            for later in members(successors) {
                let delay = if users >> later & 1 != 0 { step.latency.into() } else { 1 };
                height = u16::max(height, nodes[later].height + delay);
                nodes[later].blockers += 1;
            }
            nodes[index] = Node { successors, users, height, blockers: 0, awaited_in };
        }
        Dependences { nodes, roots: u32::MAX >> (LONGEST_RUN - run.len()) & !blocked }
    }
}

#[inline]
fn each_bit(set: RegSet, mut visit: impl FnMut(usize)) {
    for (first, mut half) in [(0, set.0 as u64), (64, (set.0 >> 64) as u64)] {
        while half != 0 {
            visit(first + half.trailing_zeros() as usize);
            half &= half - 1;
        }
    }
}

/// The later steps that have an effect on memory.
#[derive(Default)]
struct Accesses {
    all: u32,
    writers: u32,
    extents: [Option<Extent>; LONGEST_RUN],
}

/// The bytes that a plain load or store reaches.
struct Extent {
    base: Reg,
    offsets: Range<i16>,
}

impl Accesses {
    /// Returns those that must stay after the step.
    #[inline]
    fn add(&mut self, run: &[Step], index: usize) -> u32 {
        let step = &run[index];
        if !step.effects.named().intersects(MEMORY) {
            return 0;
        }
        let (writes, extent) = (step.effects.writes.intersects(MEMORY), step.inst().and_then(Extent::of));
        let conflicts = |&later: &usize| {
            let both = extent.as_ref().zip(self.extents[later].as_ref());
            step.effects.conflicts(run[later].effects).intersects(MEMORY)
                && !both.is_some_and(|(own, other)| own.misses(other))
        };
        let ordered = members(if writes { self.all } else { self.writers }).filter(conflicts);
        let ordered = ordered.fold(0, |set, later| set | 1 << later);
        self.all |= 1 << index;
        self.writers |= u32::from(writes) << index;
        self.extents[index] = extent;
        ordered
    }
}

impl Extent {
    #[inline]
    fn of(inst: &Inst) -> Option<Extent> {
        use Op::*;
        let bytes = match inst.op {
            _ if inst.is_ordered => return None,
            Ldub | Ldsb | Stb => 1,
            Lduh | Ldsh | Sth => 2,
            Ld | Ldsw | Ldf | St | Stf => 4,
            Ldx | Ldd | Lddf | Stx | Std | Stdf => 8,
            _ => return None,
        };
        let start = match inst.operand() {
            Operand::Imm(offset) => offset.get() as i16,
            operand => operand.is_zero().then_some(0)?,
        };
        Some(Extent { base: inst.rs1, offsets: start..start + bytes })
    }

    /// If a step between the two changes the base, both depend on it, and so keep their order anyway.
    fn misses(&self, other: &Extent) -> bool {
        self.base == other.base
            && (self.offsets.end <= other.offsets.start || other.offsets.end <= self.offsets.start)
    }
}
