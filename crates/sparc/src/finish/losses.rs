//! Which registers lose their values unknown to the allocator. These passes only add to a body's [`Trace`].

use std::collections::BTreeSet;

use base::{Block, IndexVec, index_vec};

use super::body::{Body, Slot};
use super::trace::{Trace, Traced};
use crate::isa::{Op, RegSet};
use crate::routine::{Action, Exit, Source, Step};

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
pub fn find(body: &mut Body) {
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
