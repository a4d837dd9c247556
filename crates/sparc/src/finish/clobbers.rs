//! Which registers are clobbered unknown to the allocator. These passes only add to a routine's [`Trace`].

use std::collections::BTreeSet;

use base::{Block, IndexVec, index_vec};

use crate::isa::{Op, RegSet};
use crate::routine::trace::{Speculation, Trace, TracedStep};
use crate::routine::{Action, DelaySlot, Exit, Routine, Source, Step};

/// Gives numbers to the steps that opening the window added.
pub fn number_prologues(routine: &mut Routine) {
    let Some(mut trace) = routine.trace.take() else { return };
    for block in routine.blocks.indices() {
        let data = &routine.blocks[block];
        let (Exit::Jump(next), Source::HEADER) = (data.exit, data.exit_source) else { continue };
        let start =
            routine.steps_of(next).first().map_or(routine.blocks[next].exit_source, |step| step.source);
        let leads_to = Some(start.position);
        let first = trace.steps.len() as u32;
        let writes = routine.steps_of(block).iter().map(|step| written(routine, step)).chain([RegSet::EMPTY]);
        trace.steps.extend(writes.map(|writes| TracedStep { writes, leads_to, ..TracedStep::default() }));
        let data = &mut routine.blocks[block];
        let sources =
            routine.steps[data.steps].iter_mut().map(|step| &mut step.source).chain([&mut data.exit_source]);
        sources.zip(first..).for_each(|(source, number)| source.position = number);
    }
    routine.trace = Some(trace);
}

/// Finds the registers that were overwritten by a speculative step, as a stand-in, or by `save`. The
/// allocator had no use for their values, but believes that they are still there.
pub fn find(routine: &mut Routine) {
    let Some(mut trace) = routine.trace.take() else { return };
    let mut on_entry: IndexVec<Block, Option<RegSet>> = index_vec![None; routine.blocks.len()];
    let mut pending = BTreeSet::from([routine.entry]);
    while let Some(block) = pending.pop_first() {
        let (data, mut lost) = (&routine.blocks[block], on_entry[block].unwrap_or_default());
        for step in routine.steps_of(block) {
            trace.steps[step.source.position as usize].untrusted |= lost;
            lost = lost_after(routine, &trace, step, lost, false);
        }
        trace.steps[data.exit_source.position as usize].untrusted |= lost;
        let mut is_first = true;
        routine.each_successor(block, |next| {
            let is_taken = std::mem::take(&mut is_first) || !matches!(data.exit, Exit::Branch { .. });
            let lost = match routine.slot_step(data.slot) {
                Some(step) if is_taken || matches!(data.slot, DelaySlot::Always(_)) => {
                    let edge = Speculation::new(data.exit_source, step, is_taken);
                    lost_after(routine, &trace, step, lost, trace.speculations.contains(&edge))
                }
                _ => lost,
            };
            let grown = Some(on_entry[next].unwrap_or_default() | lost);
            if std::mem::replace(&mut on_entry[next], grown) != grown {
                pending.insert(next);
            }
        });
    }
    routine.trace = Some(trace);
}

fn lost_after(routine: &Routine, trace: &Trace, step: &Step, lost: RegSet, is_speculative: bool) -> RegSet {
    let meant = trace.steps[step.source.position as usize].writes;
    let written = match step.action {
        Action::Inst(inst) if inst.op == Op::Save => RegSet::LOCALS | RegSet::OUTS,
        _ => written(routine, step),
    };
    if is_speculative { lost | written | meant } else { (lost | written) - meant }
}

/// The registers that a step may write.
fn written(routine: &Routine, step: &Step) -> RegSet {
    match step.action {
        Action::Fragment(fragment) => routine.fragments[fragment].writes - RegSet::STATE,
        _ => step.effects.on_registers().writes - RegSet::STATE,
    }
}

/// Notes what each step writes, before any register is renamed.
pub fn note_writes(routine: &mut Routine) {
    let Some(mut trace) = routine.trace.take() else { return };
    for step in routine.steps.items() {
        trace.steps[step.source.position as usize].writes = written(routine, step);
    }
    routine.trace = Some(trace);
}
