//! The steps of a block that could be its first, and so fill the slot of a branch to it.

use base::{Block, IndexVec};
use smallvec::SmallVec;

use super::body::{Body, Node, is_call_slot};
use super::effects::{Effects, NEEDS_NO_WINDOW, REACH};
use super::errata::Transfer;
use crate::isa::{Inst, Op, RegSet, Test};
use crate::routine::{Action, Step};

/// How many of a block's steps a slot may choose from, if the block has no other entry.
const CHOICES: usize = 3;

pub struct Movable<'a> {
    node: &'a Node,
    /// Each with its index, and the registers that it writes.
    steps: SmallVec<[(usize, &'a Inst, RegSet); CHOICES]>,
}

impl<'a> Movable<'a> {
    /// A block with several entries can give up only one step, since it is split after that.
    pub fn choices(body: &'a Body, block: Block, entries: &IndexVec<Block, u32>) -> Movable<'a> {
        Movable::of(body, &body.blocks[block], if entries[block] > 1 { 1 } else { CHOICES })
    }

    /// At most so many.
    pub fn of(body: &Body, node: &'a Node, wanted: usize) -> Movable<'a> {
        let (mut steps, mut passed) = (SmallVec::new(), Effects::default());
        for (index, step) in node.steps.iter().enumerate().take(if node.is_frozen() { 0 } else { REACH }) {
            if is_save(step) {
                passed.writes |= (RegSet::OUTS | RegSet::LOCALS | RegSet::INS) - NEEDS_NO_WINDOW;
                continue;
            }
            if is_call_slot(&node.steps, index) {
                break;
            }
            let Some(effects) = body.ordering(step) else { break };
            if effects.commutes_with(passed)
                && let Some(inst) = body.slot_filler(step, effects, Transfer::Branch)
            {
                steps.push((index, inst, effects.writes));
                if steps.len() == wanted {
                    break;
                }
            }
            passed.add(effects);
        }
        Movable { node, steps }
    }

    pub fn first(&self) -> Option<usize> {
        let opens = !self.node.is_frozen() && self.node.steps.first().is_some_and(is_save);
        if opens { Some(0) } else { self.steps.first().map(|&(index, ..)| index) }
    }

    /// The first that may stand in the slot of a branch that annuls it.
    pub fn first_annulled(&self, body: &Body, test: Test) -> Option<usize> {
        let fits = |&index: &usize| match (self.node.steps[index].action, test) {
            (Action::Inst(inst), Test::Int(..)) => body.fits_slot(&inst, Transfer::AnnullingIntegerBranch),
            _ => true,
        };
        self.first().into_iter().chain(self.steps.iter().map(|&(index, ..)| index)).find(fits)
    }

    /// The first that may also run on a path where these registers are live.
    pub fn harmless(&self, body: &Body, live_elsewhere: RegSet) -> Option<usize> {
        self.steps.iter().find_map(|&(index, inst, writes)| {
            (!writes.intersects(live_elsewhere) && body.can_speculate(inst, self.node.window))
                .then_some(index)
        })
    }

    /// Where each has the same instruction.
    pub fn in_common(&self, other: &Movable) -> Option<(usize, usize)> {
        self.steps.iter().find_map(|&(index, inst, _)| {
            other.steps.iter().find(|(_, other, _)| *other == inst).map(|&(other, ..)| (index, other))
        })
    }
}

pub fn is_save(step: &Step) -> bool {
    matches!(step.action, Action::Inst(inst) if inst.op == Op::Save)
}
