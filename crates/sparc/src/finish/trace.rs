//! What finishing did to the allocator's order, for those who must say where a value is at each word.
//!
//! A step is known by its [`Source::position`], which here is a number of its own, counted from one. Copies of a
//! step share its number, so what is noted of one holds for all. That can only hide a value.

use std::collections::{BTreeSet, VecDeque};

use base::{Block, IndexVec, index_vec};
use rustc_hash::FxHashSet;

use super::body::{Body, Node, Slot};
use crate::isa::{Op, RegSet};
use crate::routine::{Action, Exit, Source, Step};

#[derive(Default)]
pub struct Trace {
    /// By number.
    pub steps: Vec<Traced>,
    /// Each step with a spill store that it changed places with.
    pub overtakings: Vec<(u32, u32)>,
    /// Each step that was dropped, after the one that does its work.
    pub merges: Vec<(u32, u32)>,
    /// A branch, the step in its slot, and whether the way on which that runs unasked is the taken one.
    speculations: FxHashSet<(u32, u32, bool)>,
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

    /// Notes that a block will jump to `tail` instead of running its own last steps. The jump stands where the
    /// first of those did.
    pub(super) fn share_tail(&mut self, node: &mut Node, tail: &Node) {
        let dropped = &node.steps[node.steps.len() - tail.steps.len()..];
        tail.steps.iter().zip(dropped).for_each(|(kept, dropped)| self.merge(kept.source, dropped.source));
        self.merge(tail.exit_source, node.exit_source);
        node.exit_source.position = dropped[0].source.position;
    }

    pub(super) fn speculate(&mut self, branch: Source, step: &Step, when_taken: bool) {
        self.speculations.insert((branch.position, step.source.position, when_taken));
    }
}

/// Gives numbers to the steps that opening the window added.
pub fn number_prologues(body: &mut Body) {
    let Some(mut trace) = body.trace.take() else { return };
    for block in body.blocks.indices() {
        let node = &body.blocks[block];
        let (Exit::Jump(next), Source::HEADER) = (node.exit, node.exit_source) else { continue };
        let next = &body.blocks[next];
        let leads_to = Some(next.steps.first().map_or(next.exit_source, |step| step.source).position);
        let first = trace.steps.len() as u32;
        let writes = node.steps.iter().map(|step| written(body, step)).chain([RegSet::EMPTY]);
        trace.steps.extend(writes.map(|writes| Traced { writes, leads_to, ..Traced::default() }));
        let node = &mut body.blocks[block];
        let sources = node.steps.iter_mut().map(|step| &mut step.source).chain([&mut node.exit_source]);
        sources.zip(first..).for_each(|(source, number)| source.position = number);
    }
    body.trace = Some(trace);
}

/// Finds the registers that were overwritten behind the allocator's back: by a step that ran unasked, as a
/// stand-in, or by `save`. It had no use for their values, but believes that they are still there.
pub fn find_losses(body: &mut Body) {
    let Some(mut trace) = body.trace.take() else { return };
    let mut on_entry: IndexVec<Block, Option<RegSet>> = index_vec![None; body.blocks.len()];
    let mut pending = BTreeSet::from([body.entry]);
    while let Some(block) = pending.pop_first() {
        let (node, mut lost) = (&body.blocks[block], on_entry[block].unwrap_or_default());
        for step in &node.steps {
            trace.steps[step.source.position as usize].disturbed |= lost;
            lost = lost_after(body, &trace, step, lost, false);
        }
        trace.steps[node.exit_source.position as usize].disturbed |= lost;
        let mut is_first = true;
        body.each_successor(block, |next| {
            let is_taken = std::mem::take(&mut is_first) || !matches!(node.exit, Exit::Branch { .. });
            let lost = match &node.slot {
                Slot::IfTaken(_) if !is_taken => lost,
                Slot::Always(step) | Slot::IfTaken(step) => {
                    let way = (node.exit_source.position, step.source.position, is_taken);
                    lost_after(body, &trace, step, lost, trace.speculations.contains(&way))
                }
                Slot::Empty => lost,
            };
            let grown = Some(on_entry[next].unwrap_or_default() | lost);
            if std::mem::replace(&mut on_entry[next], grown) != grown {
                pending.insert(next);
            }
        });
    }
    body.trace = Some(trace);
}

fn lost_after(body: &Body, trace: &Trace, step: &Step, lost: RegSet, is_unasked: bool) -> RegSet {
    let meant = trace.steps[step.source.position as usize].writes;
    let written = match step.action {
        Action::Inst(inst) if inst.op == Op::Save => RegSet::LOCALS | RegSet::OUTS,
        _ => written(body, step),
    };
    if is_unasked { lost | written | meant } else { (lost | written) - meant }
}

/// The registers that a step may write.
fn written(body: &Body, step: &Step) -> RegSet {
    match step.action {
        Action::Fragment(fragment) => body.routine.fragments[fragment].writes - RegSet::STATE,
        _ => body.register_effects(step).writes - RegSet::STATE,
    }
}

/// Notes what each step writes, before any register is renamed.
pub fn note_writes(body: &mut Body) {
    let Some(mut trace) = body.trace.take() else { return };
    for step in body.blocks.iter().flat_map(|node| &node.steps) {
        trace.steps[step.source.position as usize].writes = written(body, step);
    }
    body.trace = Some(trace);
}
