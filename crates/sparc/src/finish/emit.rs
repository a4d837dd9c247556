//! Encodes ordered blocks as [`Code`].
//!
//! Branches are relaxed by iteration: all is written again until each reaches its target. The same loop carries
//! the [`Threats`] of errata along every edge until none grows, and `nop`s go wherever one would be completed.

mod edges;
mod exits;
mod fixups;
mod flat;
mod output;
mod steps;

use base::{Block, IndexVec, index_vec};
use elf::{Code, Frame};
use rtl::{Origin, Problem};

use self::edges::Edges;
use self::fixups::Fixups;
use self::flat::Flat;
use self::output::Output;
use super::errata::{LONGEST_THREAT, Sequel, Threats};
use crate::isa::Inst;
use crate::routine::{Action, BlockData, Exit, Routine, Step, Window};

/// The step before each call is the one for its delay slot.
pub fn emit(routine: Routine, order: &[Block]) -> Result<Code, Problem> {
    let mut is_far = index_vec![false; routine.blocks.len()];
    let mut from_later = index_vec![Threats::default(); if Threats::exist(routine.features) { routine.blocks.len() } else { 0 }];
    let flat = Flat::of(&routine)?;
    loop {
        let (out, fixups) = (Output::new(&routine, order), Fixups::new(&routine));
        let mut emitter =
            Emitter { routine: &routine, flat, out, fixups, edges: Edges::new(&mut from_later) };
        emitter.blocks(order, &is_far);
        let Emitter { mut out, fixups, edges, .. } = emitter;
        if edges.is_stale {
            continue;
        }
        if fixups.patch_branches(&mut out) {
            return fixups.complete(out.finish(), routine);
        }
        let strained = fixups.strained_branches();
        if strained.is_empty() {
            return Err(Problem::new(Origin::HEADER, "the function is too large: a branch spans over 8 MiB"));
        }
        strained.into_iter().for_each(|block| is_far[block] = true);
    }
}

struct Emitter<'a> {
    routine: &'a Routine,
    flat: Option<Flat>,
    out: Output,
    fixups: Fixups,
    edges: Edges<'a>,
}

impl Emitter<'_> {
    fn blocks(&mut self, order: &[Block], is_far: &IndexVec<Block, bool>) {
        let routine = self.routine;
        let inside = self.flat.map_or(Frame::Window, |flat| flat.inside(routine));
        self.out.arrive();
        for (index, &block) in order.iter().enumerate() {
            let data = &routine.blocks[block];
            if data.window == Window::Without && may_start_with_unimp(routine, data) {
                self.close_call();
            }
            if !self.out.threats.is_empty()
                && index > 0
                && data.frequency > routine.blocks[order[index - 1]].frequency
            {
                self.pad_before_label(block);
            }
            self.fixups.offsets[block] = self.out.offset();
            self.edges.enter(block, &mut self.out.threats);
            let is_within = data.window == Window::Within && !routine.flags.naked;
            self.out.set_frame(if is_within { inside } else { Frame::ENTRY });
            self.steps(data);
            self.exit(block, order.get(index + 1).copied(), is_far[block]);
        }
        self.close_call();
    }

    /// In 32-bit code LLVM's unwinder steps over an `unimp` after a call, and looks up the frame there. So a call
    /// that never returns gets its own where the next word may be one with another frame, or zeros after the function.
    fn close_call(&mut self) {
        let (routine, target) = (self.routine, &self.routine.target);
        let is_unwound = routine.flags.unwind_table || routine.personality.is_some();
        if is_unwound && !target.is_64_bit() && self.fixups.has_call_ending_at(self.out.offset()) {
            self.inst(Inst::unimp(0));
        }
    }

    /// Keeps the `nop`s that only falling into a block needs off the other ways into it.
    fn pad_before_label(&mut self, block: Block) {
        let steps = self.routine.steps_of(block).iter().take(LONGEST_THREAT);
        let insts: Vec<_> = steps.map_while(Step::inst).copied().collect();
        let nops = self.out.threats.padding(&insts, Sequel::InSight);
        if nops > self.edges.on_entry[block].padding(&insts, Sequel::InSight) {
            (0..nops).for_each(|_| self.inst(Inst::nop()));
        }
    }

    /// Before a transfer, as no `nop` can come between it and its slot.
    #[inline]
    fn prepare(&mut self, transfer: &Inst, slot: Option<&Step>, sequel: Sequel) {
        if !self.out.threats.is_empty() {
            self.out.prepare(&[*transfer, slot.and_then(Step::inst).copied().unwrap_or(Inst::nop())], sequel);
        }
    }

    #[inline]
    fn slot(&mut self, slot: Option<&Step>) {
        let Some(step) = slot else { return self.inst(Inst::nop()) };
        self.out.source = step.source;
        self.out.inst(step.inst().expect("a slot holds one instruction"));
    }

    fn padded(&mut self, inst: Inst) {
        self.out.prepare(&[inst], Sequel::InSight);
        self.inst(inst);
    }

    #[inline]
    fn inst(&mut self, inst: Inst) {
        self.out.inst(&inst);
    }
}

fn may_start_with_unimp(routine: &Routine, data: &BlockData) -> bool {
    match routine.steps[data.steps].first() {
        Some(step) => matches!(step.action, Action::Fragment(_)),
        None => matches!(data.exit, Exit::Jump(_) | Exit::Unreachable),
    }
}
