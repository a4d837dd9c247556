//! From ordered blocks to [`Code`]. A draft is written again until every branch reaches, and every block knows the
//! threats that lead into it.

mod draft;
mod edges;
mod exits;
mod output;
mod steps;

use base::{Block, IndexVec, index_vec};
use elf::{Code, Frame};
use rtl::{Origin, Problem};

use self::draft::Draft;
use self::edges::Edges;
use super::body::{Body, Node, Slot, Window};
use super::errata::{LONGEST_THREAT, Sequel, Threats};
use crate::isa::Inst;
use crate::routine::{Action, Exit, Step};

/// The step before each call in `body` is the one for its delay slot.
pub fn emit(body: Body, order: &[Block]) -> Result<Code, Problem> {
    let mut is_far = index_vec![false; body.blocks.len()];
    let mut from_later =
        index_vec![Threats::default(); if Threats::exist(body.features) { body.blocks.len() } else { 0 }];
    loop {
        let mut emitter =
            Emitter { body: &body, draft: Draft::new(&body, order), edges: Edges::new(&mut from_later) };
        emitter.blocks(order, &is_far);
        let Emitter { mut draft, edges, .. } = emitter;
        if edges.is_stale {
            continue;
        }
        if draft.patch_branches() {
            return draft.into_code(body);
        }
        let strained = draft.strained_branches();
        if strained.is_empty() {
            return Err(Problem::new(Origin::HEADER, "the function is too large: a branch spans over 8 MiB"));
        }
        strained.into_iter().for_each(|block| is_far[block] = true);
    }
}

struct Emitter<'a> {
    body: &'a Body<'a>,
    draft: Draft,
    edges: Edges<'a>,
}

impl Emitter<'_> {
    fn blocks(&mut self, order: &[Block], is_far: &IndexVec<Block, bool>) {
        let body = self.body;
        self.draft.out.arrive();
        for (index, &block) in order.iter().enumerate() {
            let node = &body.blocks[block];
            if node.window == Window::Without && may_start_with_unimp(node) {
                self.close_call();
            }
            if index > 0 && node.frequency > body.blocks[order[index - 1]].frequency {
                self.pad_before_label(block);
            }
            self.draft.offsets[block] = self.draft.out.offset();
            self.edges.enter(block, &mut self.draft.out.threats);
            let is_within = node.window == Window::Within && !body.routine.flags.naked;
            self.draft.out.frame = if is_within { Frame::Window } else { Frame::ENTRY };
            self.steps(node);
            self.exit(block, order.get(index + 1).copied(), is_far[block]);
        }
        self.close_call();
    }

    /// In 32-bit code LLVM's unwinder steps over an `unimp` after a call, and looks up the frame there. So a call
    /// that never returns gets its own where the next word may be one with another frame, or zeros after the function.
    fn close_call(&mut self) {
        let (routine, target) = (&self.body.routine, self.body.target);
        let is_unwound = routine.flags.unwind_table || routine.personality.is_some();
        if is_unwound && !target.is_64_bit() && self.draft.ends_with_call() {
            self.inst(Inst::unimp(0));
        }
    }

    /// Keeps the `nop`s that only falling into a block needs off the other ways into it.
    fn pad_before_label(&mut self, block: Block) {
        let out = &mut self.draft.out;
        if !out.threats.is_empty() {
            let steps = self.body.blocks[block].steps.iter().take(LONGEST_THREAT);
            let insts: Vec<_> = steps.map_while(Step::inst).collect();
            let nops = out.threats.padding(&insts, Sequel::InSight);
            if nops > self.edges.on_entry[block].padding(&insts, Sequel::InSight) {
                (0..nops).for_each(|_| out.inst(&Inst::nop()));
            }
        }
    }

    /// Before a transfer, as no `nop` can come between it and its slot.
    fn prepare(&mut self, transfer: Inst, slot: Slot, sequel: Sequel) {
        if !self.draft.out.threats.is_empty() {
            self.draft.out.prepare(&[transfer, slot.inst()], sequel);
        }
    }

    fn slot(&mut self, slot: Slot) {
        if let Slot::Always(step) | Slot::IfTaken(step) = slot {
            self.draft.out.source = step.source;
        }
        self.inst(slot.inst());
    }

    fn padded(&mut self, inst: Inst) {
        self.draft.out.prepare(&[inst], Sequel::InSight);
        self.inst(inst);
    }

    fn inst(&mut self, inst: Inst) {
        self.draft.out.inst(&inst);
    }
}

fn may_start_with_unimp(node: &Node) -> bool {
    match node.steps.first() {
        Some(step) => matches!(step.action, Action::Fragment(_)),
        None => matches!(node.exit, Exit::Jump(_) | Exit::Unreachable),
    }
}
