//! Filling delay slots with a step from after the transfer.
//!
//! A step comes from the top of a successor. If nothing else enters that block the step moves; otherwise the
//! block is split after it, and the branch takes a copy and enters the second part. A slot is annulled
//! unless its step is harmless on the other path.

use base::{Block, IndexVec, List, Probability, index_vec};

use super::errata::Threats;
use super::liveness::Liveness;
use super::movable::{Movable, is_save};
use crate::isa::RegSet;
use crate::routine::trace::Speculation;
use crate::routine::{BlockData, DelaySlot, Exit, Routine, StepId, Window};

/// What it costs, in instructions, to disturb the fetch of straight code by a short skip or an annulled slot.
const SKIP_COST: f32 = 0.1;

/// The share of its frequency that a gain keeps if it only moves a `nop` elsewhere: enough to break a tie.
const TIE_BREAK: f32 = 1.0 / 1024.0;

/// How many words' worth of skips a copy in the slot of a jump must save, which it does only in a loop.
const JUMP_COPY_MARGIN: f32 = 4.0;

/// Returns the new order, in which every branch is followed by its `otherwise`.
pub fn fill_from_successors(
    routine: &mut Routine,
    order: &[Block],
    entries: IndexVec<Block, u32>,
    live: Liveness,
) -> Vec<Block> {
    let mut next = index_vec![None; routine.blocks.len()];
    order.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
    let mut hoister = Hoister { routine, entries, live, next };
    hoister.each_block(Hoister::orient);
    if !hoister.routine.follows_source() {
        hoister.each_block(Hoister::fill_branch);
        hoister.each_block(Hoister::fill_jump);
    }
    let all = std::iter::successors(Some(hoister.routine.entry), |&block| hoister.next[block]);
    let mut order = Vec::with_capacity(hoister.next.len());
    order.extend(all.filter(|&block| hoister.entries[block] > 0));
    order
}

struct Hoister<'a> {
    routine: &'a mut Routine,
    entries: IndexVec<Block, u32>,
    live: Liveness,
    /// The order, as a list. It keeps blocks that have lost all their entries.
    next: IndexVec<Block, Option<Block>>,
}

/// A way to fill the slot of a branch.
#[derive(Clone, Copy)]
enum Fill {
    FromTarget {
        index: usize,
        annuls: bool,
    },
    FromFallThrough(usize),
    /// Both successors can start with the same step.
    FromBoth {
        in_target: usize,
        in_fall_through: usize,
    },
    /// Inverts the branch, to take the step from what was the fall-through.
    Inverted(usize),
}

impl Hoister<'_> {
    fn each_block(&mut self, visit: impl Fn(&mut Self, Block)) {
        let mut cursor = Some(self.routine.entry);
        while let Some(block) = cursor {
            if self.entries[block] > 0 {
                visit(self, block);
            }
            cursor = self.next[block];
        }
    }

    /// The next block in the order that still has an entry.
    fn following(&mut self, block: Block) -> Option<Block> {
        while let Some(next) = self.next[block].filter(|&next| self.entries[next] == 0) {
            self.next[block] = self.next[next];
        }
        self.next[block]
    }

    fn add_after(&mut self, block: Block, data: BlockData, live: RegSet) -> Block {
        self.entries.push(1);
        self.live.on_entry.push(live);
        self.next.push(self.next[block]);
        let added = self.routine.blocks.push(data);
        self.next[block] = Some(added);
        added
    }

    /// Makes a branch fall through to `otherwise`.
    fn orient(&mut self, block: Block) {
        let Exit::Branch { taken, otherwise, chance, .. } = self.routine.blocks[block].exit else { return };
        let following = self.following(block);
        if following == Some(taken) || following != Some(otherwise) && chance < Probability::EVEN {
            self.routine.blocks[block].invert();
        }
        self.ensure_fall_through(block);
    }

    fn ensure_fall_through(&mut self, block: Block) {
        let following = self.following(block);
        let data = &self.routine.blocks[block];
        let Exit::Branch { test, taken, otherwise, chance } = data.exit else { return };
        if following != Some(otherwise) {
            let frequency = data.frequency * chance.complement().get();
            let jump = BlockData::new(
                List::EMPTY,
                Exit::Jump(otherwise),
                data.exit_source,
                frequency,
                data.window_at_exit(),
            );
            let otherwise = self.add_after(block, jump, self.live.on_entry[otherwise]);
            self.routine.blocks[block].exit = Exit::Branch { test, taken, otherwise, chance };
        }
    }

    fn fill_branch(&mut self, block: Block) {
        let data = &self.routine.blocks[block];
        let Exit::Branch { taken, otherwise, .. } = data.exit else { return };
        if data.keep_order || taken == otherwise {
            return;
        }
        let fill =
            if data.slot == DelaySlot::Empty { self.best_fill(block, 0.0) } else { self.better_fill(block) };
        match fill {
            Some(Fill::FromTarget { index, annuls }) => {
                let block = self.take_from_target(block, index, annuls);
                self.note_speculation(block, false);
            }
            Some(Fill::FromFallThrough(index)) => {
                let step = self.remove(otherwise, index);
                self.routine.blocks[block].slot = DelaySlot::Always(step);
                self.note_speculation(block, true);
            }
            Some(Fill::FromBoth { in_target, in_fall_through }) => {
                self.remove(otherwise, in_fall_through);
                self.take_from_target(block, in_target, false);
            }
            Some(Fill::Inverted(index)) => {
                self.routine.blocks[block].invert();
                let block = self.take_from_target(block, index, true);
                self.ensure_fall_through(block);
            }
            None => {}
        }
    }

    fn note_speculation(&mut self, block: Block, on_taken_edge: bool) {
        let Routine { blocks, steps, trace, .. } = self.routine;
        if let (Some(trace), DelaySlot::Always(step)) = (trace, blocks[block].slot) {
            let step = &steps.items()[step.index()];
            trace.speculations.insert(Speculation::new(blocks[block].exit_source, step, on_taken_edge));
        }
    }

    /// Puts a step that was sunk into the slot back, if a successor's saves more: it can save a jump or a twin too.
    fn better_fill(&mut self, block: Block) -> Option<Fill> {
        let BlockData { exit, slot, steps, frequency, .. } = self.routine.blocks[block];
        let (Exit::Branch { taken, otherwise, .. }, DelaySlot::Always(sunk)) = (exit, slot) else {
            return None;
        };
        let may_save_two = self.would_vanish(taken)
            || self.would_vanish(otherwise)
            || self.entries[taken] == 1 && self.entries[otherwise] == 1;
        // A loop of one block has taken its own first step already.
        if !may_save_two || taken == block || Threats::exist(self.routine.features) {
            return None;
        }
        let fill = self.best_fill(block, (frequency + self.routine.word_cost()) * (1.0 + TIE_BREAK))?;
        let step = self.routine.steps.items()[sunk.index()];
        let data = &mut self.routine.blocks[block];
        (data.steps, data.slot) = (self.routine.steps.appended(steps, [step]), DelaySlot::Empty);
        Some(fill)
    }

    /// The one that saves most, if any saves more than `least`.
    fn best_fill(&mut self, block: Block, least: f32) -> Option<Fill> {
        let Exit::Branch { test, taken, otherwise, chance } = self.routine.blocks[block].exit else {
            return None;
        };
        let (after_target, after_fall_through) = (self.following(taken), self.following(otherwise));
        let routine = &*self.routine;
        let [target, fall_through] =
            [taken, otherwise].map(|from| Movable::choices(routine, from, &self.entries));
        let taken_frequency = routine.blocks[block].frequency * chance.get();
        let fall_frequency = routine.blocks[block].frequency - taken_frequency;

        let mut best = (None, least);
        let mut offer = |fill, gain: f32| {
            if gain > best.1 {
                best = (Some(fill), gain);
            }
        };
        if self.entries[otherwise] == 1
            && let Some(index) = fall_through.speculable(routine, self.live.on_entry[taken])
        {
            offer(Fill::FromFallThrough(index), self.step_gain(otherwise, fall_frequency));
        }
        let speculable = target.speculable(routine, self.live.on_entry[otherwise]);
        if let Some(index) = speculable.or_else(|| target.first_annulled(routine, test)) {
            let (step_gain, jump_gain) = (
                self.step_gain(taken, taken_frequency),
                self.jump_gain(taken, after_target, taken_frequency),
            );
            offer(Fill::FromTarget { index, annuls: speculable.is_none() }, step_gain + jump_gain);
            if self.entries[otherwise] == 1
                && let Some((in_target, in_fall_through)) = target.in_common(&fall_through)
            {
                let gain = step_gain + self.step_gain(otherwise, fall_frequency) + jump_gain;
                offer(Fill::FromBoth { in_target, in_fall_through }, gain);
            }
        }
        if let Some(index) = fall_through.first_annulled(routine, test) {
            let gain = self.step_gain(otherwise, fall_frequency)
                + self.jump_gain(otherwise, after_fall_through, fall_frequency);
            let needs_jump = !(self.would_vanish(otherwise) && after_fall_through == Some(taken));
            let loss = taken_frequency + routine.word_cost() + SKIP_COST * fall_frequency;
            offer(Fill::Inverted(index), if needs_jump { gain - loss } else { gain });
        }
        best.0
    }

    /// What is saved on an edge of this frequency when a step of `from` replaces a `nop`.
    fn step_gain(&self, from: Block, frequency: f32) -> f32 {
        let data = &self.routine.blocks[from];
        let returns = match data.exit {
            Exit::Jump(next) => self.routine.blocks[next].only_returns(),
            exit => matches!(exit, Exit::Return { .. } | Exit::TailCall(_)),
        };
        // The only step before a return would have filled that slot.
        let issued = if returns && data.steps.len() == 1 { frequency * TIE_BREAK } else { frequency };
        issued + self.word_gain(from)
    }

    /// A word that is taken from a block is saved, unless other ways in still need it.
    fn word_gain(&self, from: Block) -> f32 {
        if self.entries[from] == 1 { self.routine.word_cost() } else { 0.0 }
    }

    /// What is saved because a branch that takes the only step of `from` goes straight to its successor.
    fn jump_gain(&self, from: Block, following: Option<Block>, frequency: f32) -> f32 {
        match self.bypass(from) {
            Some(to) if following != Some(to) => {
                let issued = if self.routine.blocks[to].only_returns() { 0.0 } else { frequency };
                issued + self.word_gain(from)
            }
            _ => 0.0,
        }
    }

    /// Where a block of one step and a jump leads.
    fn bypass(&self, block: Block) -> Option<Block> {
        let data = &self.routine.blocks[block];
        match data.exit {
            Exit::Jump(to) if data.steps.len() == 1 && data.slot == DelaySlot::Empty => Some(to),
            _ => None,
        }
    }

    fn would_vanish(&self, block: Block) -> bool {
        self.entries[block] == 1 && self.bypass(block).is_some()
    }

    /// Returns the block that now ends in the branch, which is another if the branch leads to its own block.
    fn take_from_target(&mut self, block: Block, index: usize, annuls: bool) -> Block {
        let (Exit::Branch { taken: from, .. } | Exit::Jump(from)) = self.routine.blocks[block].exit else {
            unreachable!("only jumps and branches have a target")
        };
        let mut owner = block;
        let (step, to) = if self.entries[from] == 1 && !self.would_vanish(from) {
            (self.remove(from, index), from)
        } else {
            let to = self.bypass(from).unwrap_or_else(|| self.split(from, index));
            if from == block {
                owner = to;
            }
            self.entries[from] -= 1;
            self.entries[to] += u32::from(self.entries[from] > 0);
            let copy = self.routine.steps.appended(self.routine.blocks[from].steps, []);
            (StepId::new(copy.range().start), to)
        };
        let data = &mut self.routine.blocks[owner];
        data.slot = if annuls { DelaySlot::IfTaken(step) } else { DelaySlot::Always(step) };
        if let Exit::Branch { taken: target, .. } | Exit::Jump(target) = &mut data.exit {
            *target = to;
        }
        owner
    }

    fn remove(&mut self, block: Block, index: usize) -> StepId {
        let step = &self.routine.steps_of(block)[index];
        self.live.on_entry[block] |= step.effects.on_registers().writes;
        if is_save(step) {
            self.routine.blocks[block].window = Window::Within;
        }
        self.routine.hoist_step(block, index)
    }

    /// Leaves one step in the block, and returns a new block with all the rest.
    fn split(&mut self, block: Block, index: usize) -> Block {
        let (BlockData { steps, window, .. }, live) = (self.routine.blocks[block], self.live.on_entry[block]);
        self.remove(block, index);
        let rest = BlockData { label: None, is_named: false, ..self.routine.blocks[block] };
        let rest = self.add_after(block, rest, self.live.on_entry[block]);
        self.live.on_entry[block] = live;
        let is_before_save = window == Window::Opens && !is_save(&self.routine.steps[steps][0]);
        let data = &mut self.routine.blocks[block];
        (data.steps, data.exit, data.slot) = (steps.split_at(1).0, Exit::Jump(rest), DelaySlot::Empty);
        data.window = if is_before_save { Window::Without } else { window };
        rest
    }

    /// `ba,a` wastes a cycle but saves a word, so an empty block's jump takes a copy only inside a loop.
    fn fill_jump(&mut self, block: Block) {
        let following = self.following(block);
        let data = &self.routine.blocks[block];
        let Some(to) = data.forwards_to().filter(|&to| following != Some(to) && !data.keep_order) else {
            return;
        };
        let pays =
            self.entries[to] == 1 || data.frequency * SKIP_COST > JUMP_COPY_MARGIN * self.routine.word_cost();
        if !pays || data.slot != DelaySlot::Empty {
            return;
        }
        let first = Movable::of(self.routine, &self.routine.blocks[to], 1).first();
        if let Some(index) = first {
            self.take_from_target(block, index, false);
        }
    }
}
