//! A log of the code motion that finishing did, for those who must say where a value is at each word.
//!
//! A step is known by its [`Source::position`], which here is a number of its own, counted from one. Copies of a
//! step share its number, so what is noted of one holds for all. That can only hide a value.

use rustc_hash::FxHashSet;

use super::{Source, Step};
use crate::isa::RegSet;

#[derive(Clone, Default)]
pub struct Trace {
    /// By number.
    pub steps: Vec<TracedStep>,
    pub crossed_spills: Vec<CrossedSpill>,
    pub merges: Vec<Merge>,
    pub speculations: FxHashSet<Speculation>,
}

/// A step or an exit. Registers have the allocator's names.
#[derive(Clone, Copy, Default)]
pub struct TracedStep {
    pub writes: RegSet,
    pub is_spill: bool,
    /// The registers that may not hold, just before it, what they would in the allocator's order.
    pub untrusted: RegSet,
    /// For a part of a prologue, the step that follows the prologue.
    pub leads_to: Option<u32>,
}

/// A step that changed places with the store of a spilled value.
#[derive(Clone, Copy)]
pub struct CrossedSpill {
    pub step: u32,
    pub store: u32,
}

/// Tail merging dropped a step, and another does its work.
#[derive(Clone, Copy)]
pub struct Merge {
    pub kept: u32,
    pub dropped: u32,
}

/// The step in a branch's delay slot also runs on an edge that did not ask for it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Speculation {
    pub branch: u32,
    pub slot: u32,
    pub on_taken_edge: bool,
}

impl Speculation {
    pub fn new(branch: Source, slot: &Step, on_taken_edge: bool) -> Speculation {
        Speculation { branch: branch.position, slot: slot.source.position, on_taken_edge }
    }
}

impl Trace {
    /// Notes that a step has changed places with some others.
    pub fn cross<'a>(&mut self, step: &Step, others: impl IntoIterator<Item = &'a Step>) {
        for other in others {
            self.distrust(step.source, other);
            self.distrust(other.source, step);
        }
    }

    /// Notes that, at a step or an exit, what `moved` writes is out of date or early.
    pub fn distrust(&mut self, at: Source, moved: &Step) {
        let TracedStep { writes, is_spill, .. } = self.steps[moved.source.position as usize];
        self.steps[at.position as usize].untrusted |= writes;
        self.crossed_spills
            .extend(is_spill.then_some(CrossedSpill { step: at.position, store: moved.source.position }));
    }

    pub fn merge(&mut self, kept: Source, dropped: Source) {
        self.merges.push(Merge { kept: kept.position, dropped: dropped.position });
    }
}
