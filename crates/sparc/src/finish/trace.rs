//! What finishing did to the allocator's order, for those who must say where a value is at each word.
//!
//! A step is known by its [`Source::position`], which here is a number of its own, counted from one. Copies of a
//! step share its number, so what is noted of one holds for all. That can only hide a value.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::isa::RegSet;
use crate::routine::{Source, Step};

#[derive(Default)]
pub struct Trace {
    /// By number.
    pub steps: Vec<Traced>,
    /// Each step with a spill store that it changed places with.
    pub overtakings: Vec<(u32, u32)>,
    /// Each step that was dropped, after the one that does its work.
    pub merges: Vec<(u32, u32)>,
    /// A branch, the step in its slot, and whether the way on which that runs unasked is the taken one.
    pub(super) speculations: FxHashSet<(u32, u32, bool)>,
}

/// A step or an exit. Registers have the allocator's names.
#[derive(Clone, Copy, Default)]
pub struct Traced {
    pub writes: RegSet,
    pub is_spill: bool,
    /// What may not hold, just before it, what it would in the allocator's order.
    pub disturbed: RegSet,
    /// For a part of a prologue, the step that follows the prologue.
    pub leads_to: Option<u32>,
}

impl Trace {
    pub(super) fn new(steps: Vec<Traced>) -> Trace {
        Trace { steps, ..Trace::default() }
    }

    /// Notes that a step has changed places with some others.
    pub(super) fn pass<'a>(&mut self, step: &Step, others: impl IntoIterator<Item = &'a Step>) {
        for other in others {
            self.disturb(step.source, other);
            self.disturb(other.source, step);
        }
    }

    pub(super) fn disturb(&mut self, source: Source, by: &Step) {
        let Traced { writes, is_spill, .. } = self.steps[by.source.position as usize];
        self.steps[source.position as usize].disturbed |= writes;
        self.overtakings.extend(is_spill.then_some((source.position, by.source.position)));
    }

    pub(super) fn reorder(&mut self, old: Vec<Step>, new: &[Step]) {
        let mut waiting = VecDeque::from(old);
        for step in new {
            let index = waiting.iter().position(|other| other == step).expect("the same steps");
            self.pass(step, waiting.range(..index));
            waiting.remove(index);
        }
    }

    pub(super) fn merge(&mut self, kept: Source, dropped: Source) {
        self.merges.push((kept.position, dropped.position));
    }

    pub(super) fn speculate(&mut self, branch: Source, step: &Step, when_taken: bool) {
        self.speculations.insert((branch.position, step.source.position, when_taken));
    }
}
