//! Filling delay slots with a step from after the transfer.
//!
//! A step comes from the top of a successor. If nothing else enters that block the step moves; otherwise the
//! block is split after it, and the branch takes a copy and enters the second part. A slot is annulled
//! unless its step is harmless on the other path.

use base::{Block, IndexVec, Probability, index_vec};

use super::body::{Body, Node, Slot, Window};
use super::liveness::Liveness;
use super::movable::{Movable, is_save};
use crate::isa::RegSet;
use crate::routine::{Exit, Step};

/// What it costs, in instructions, to disturb the fetch of straight code by a short skip or an annulled slot.
const SKIP_COST: f32 = 0.1;

/// Returns the new order, in which every branch is followed by its `otherwise`.
pub fn fill_from_successors(
    body: &mut Body,
    order: &[Block],
    entries: IndexVec<Block, u32>,
    live: Liveness,
) -> Vec<Block> {
    let mut next = index_vec![None; body.blocks.len()];
    order.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
    let mut hoister = Hoister { body, entries, live, next };
    hoister.each_block(Hoister::orient);
    if !hoister.body.follows_source() {
        hoister.each_block(Hoister::fill_branch);
        hoister.each_block(Hoister::fill_jump);
    }
    let all = std::iter::successors(Some(hoister.body.entry), |&block| hoister.next[block]);
    all.filter(|&block| hoister.entries[block] > 0).collect()
}

struct Hoister<'a, 'b> {
    body: &'a mut Body<'b>,
    entries: IndexVec<Block, u32>,
    live: Liveness,
    /// The order, as a list. It keeps blocks that have lost all their entries.
    next: IndexVec<Block, Option<Block>>,
}

/// A way to fill the slot of a branch.
#[derive(Clone, Copy)]
enum Way {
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

impl Hoister<'_, '_> {
    fn each_block(&mut self, visit: fn(&mut Self, Block)) {
        let mut cursor = Some(self.body.entry);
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

    fn add_after(&mut self, block: Block, node: Node, live: RegSet) -> Block {
        self.entries.push(1);
        self.live.on_entry.push(live);
        self.next.push(self.next[block]);
        let added = self.body.blocks.push(node);
        self.next[block] = Some(added);
        added
    }

    /// Makes a branch fall through to `otherwise`.
    fn orient(&mut self, block: Block) {
        let Exit::Branch { taken, otherwise, chance, .. } = self.body.blocks[block].exit else { return };
        let following = self.following(block);
        if following == Some(taken) || following != Some(otherwise) && chance < Probability::EVEN {
            self.body.blocks[block].invert();
        }
        self.ensure_fall_through(block);
    }

    fn ensure_fall_through(&mut self, block: Block) {
        let following = self.following(block);
        let node = &self.body.blocks[block];
        let Exit::Branch { test, taken, otherwise, chance } = node.exit else { return };
        if following != Some(otherwise) {
            let frequency = node.frequency * chance.complement().get();
            let jump = Node::new(
                Vec::new(),
                Exit::Jump(otherwise),
                node.exit_source,
                frequency,
                node.window_at_exit(),
            );
            let otherwise = self.add_after(block, jump, self.live.on_entry[otherwise]);
            self.body.blocks[block].exit = Exit::Branch { test, taken, otherwise, chance };
        }
    }

    fn fill_branch(&mut self, block: Block) {
        let node = &self.body.blocks[block];
        let Exit::Branch { taken, otherwise, .. } = node.exit else { return };
        if node.slot != Slot::Empty || node.keep_order || taken == otherwise {
            return;
        }
        match self.best_way(block) {
            Some(Way::FromTarget { index, annuls }) => {
                let block = self.take_from_target(block, index, annuls);
                self.note_speculation(block, false);
            }
            Some(Way::FromFallThrough(index)) => {
                let step = self.remove(otherwise, index);
                self.body.blocks[block].slot = Slot::Always(step);
                self.note_speculation(block, true);
            }
            Some(Way::FromBoth { in_target, in_fall_through }) => {
                self.remove(otherwise, in_fall_through);
                self.take_from_target(block, in_target, false);
            }
            Some(Way::Inverted(index)) => {
                self.body.blocks[block].invert();
                let block = self.take_from_target(block, index, true);
                self.ensure_fall_through(block);
            }
            None => {}
        }
    }

    /// `when_taken` says on which way the slot's step runs unasked.
    fn note_speculation(&mut self, block: Block, when_taken: bool) {
        let node = &self.body.blocks[block];
        if let (Some(trace), Slot::Always(step)) = (&mut self.body.trace, &node.slot) {
            trace.speculate(node.exit_source, step, when_taken);
        }
    }

    /// The one that saves most, if any saves something.
    fn best_way(&mut self, block: Block) -> Option<Way> {
        let Exit::Branch { test, taken, otherwise, chance } = self.body.blocks[block].exit else {
            return None;
        };
        let (after_target, after_fall_through) = (self.following(taken), self.following(otherwise));
        let body = &*self.body;
        let [target, fall_through] =
            [taken, otherwise].map(|from| Movable::choices(body, from, &self.entries));
        let taken_frequency = body.blocks[block].frequency * chance.get();
        let fall_frequency = body.blocks[block].frequency - taken_frequency;

        let mut best = (None, 0.0);
        let mut offer = |way, gain: f32| {
            if gain > best.1 {
                best = (Some(way), gain);
            }
        };
        if self.entries[otherwise] == 1
            && let Some(index) = fall_through.harmless(body, self.live.on_entry[taken])
        {
            offer(Way::FromFallThrough(index), self.step_gain(otherwise, fall_frequency));
        }
        let harmless = target.harmless(body, self.live.on_entry[otherwise]);
        if let Some(index) = harmless.or_else(|| target.first_annulled(body, test)) {
            let (step_gain, jump_gain) = (
                self.step_gain(taken, taken_frequency),
                self.jump_gain(taken, after_target, taken_frequency),
            );
            offer(Way::FromTarget { index, annuls: harmless.is_none() }, step_gain + jump_gain);
            if self.entries[otherwise] == 1
                && let Some((in_target, in_fall_through)) = target.in_common(&fall_through)
            {
                let gain = step_gain + self.step_gain(otherwise, fall_frequency) + jump_gain;
                offer(Way::FromBoth { in_target, in_fall_through }, gain);
            }
        }
        if let Some(index) = fall_through.first_annulled(body, test) {
            let gain = self.step_gain(otherwise, fall_frequency)
                + self.jump_gain(otherwise, after_fall_through, fall_frequency);
            let needs_jump = !(self.would_vanish(otherwise) && after_fall_through == Some(taken));
            let loss = taken_frequency + body.word_cost + SKIP_COST * fall_frequency;
            offer(Way::Inverted(index), if needs_jump { gain - loss } else { gain });
        }
        best.0
    }

    /// What is saved on an edge of this frequency when a step of `from` replaces a `nop`.
    fn step_gain(&self, from: Block, frequency: f32) -> f32 {
        let node = &self.body.blocks[from];
        let returns = match node.exit {
            Exit::Jump(next) => self.body.blocks[next].only_returns(),
            exit => matches!(exit, Exit::Return { .. } | Exit::TailCall(_)),
        };
        // The only step before a return would have filled that slot.
        let issued = if returns && node.steps.len() == 1 { frequency / 1024.0 } else { frequency };
        issued + self.word_gain(from)
    }

    /// A word that is taken from a block is saved, unless other ways in still need it.
    fn word_gain(&self, from: Block) -> f32 {
        if self.entries[from] == 1 { self.body.word_cost } else { 0.0 }
    }

    /// What is saved because a branch that takes the only step of `from` goes straight to its successor.
    fn jump_gain(&self, from: Block, following: Option<Block>, frequency: f32) -> f32 {
        match self.bypass(from) {
            Some(to) if following != Some(to) => {
                let issued = if self.body.blocks[to].only_returns() { 0.0 } else { frequency };
                issued + self.word_gain(from)
            }
            _ => 0.0,
        }
    }

    /// Where a block of one step and a jump leads.
    fn bypass(&self, block: Block) -> Option<Block> {
        let node = &self.body.blocks[block];
        match node.exit {
            Exit::Jump(to) if node.steps.len() == 1 && node.slot == Slot::Empty => Some(to),
            _ => None,
        }
    }

    fn would_vanish(&self, block: Block) -> bool {
        self.entries[block] == 1 && self.bypass(block).is_some()
    }

    /// Returns the block that now ends in the branch, which is another if the branch leads to its own block.
    fn take_from_target(&mut self, block: Block, index: usize, annuls: bool) -> Block {
        let (Exit::Branch { taken: from, .. } | Exit::Jump(from)) = self.body.blocks[block].exit else {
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
            (self.body.blocks[from].steps[0], to)
        };
        let node = &mut self.body.blocks[owner];
        node.slot = if annuls { Slot::IfTaken(step) } else { Slot::Always(step) };
        if let Exit::Branch { taken: target, .. } | Exit::Jump(target) = &mut node.exit {
            *target = to;
        }
        owner
    }

    fn remove(&mut self, block: Block, index: usize) -> Step {
        let step = self.body.blocks[block].steps.remove(index);
        if let Some(trace) = &mut self.body.trace {
            trace.pass(&step, &self.body.blocks[block].steps[..index]);
        }
        self.live.on_entry[block] |= self.body.register_effects(&step).writes;
        if is_save(&step) {
            self.body.blocks[block].window = Window::Within;
        }
        step
    }

    /// Leaves one step in the block, and returns a new block with all the rest.
    fn split(&mut self, block: Block, index: usize) -> Block {
        let (window, live) = (self.body.blocks[block].window, self.live.on_entry[block]);
        let step = self.remove(block, index);
        let node = &mut self.body.blocks[block];
        let rest = Node { label: None, is_named: false, steps: std::mem::take(&mut node.steps), ..*node };
        let rest = self.add_after(block, rest, self.live.on_entry[block]);
        self.live.on_entry[block] = live;
        let node = &mut self.body.blocks[block];
        (node.steps, node.exit, node.slot) = (vec![step], Exit::Jump(rest), Slot::Empty);
        node.window = if window == Window::Opens && !is_save(&step) { Window::Without } else { window };
        rest
    }

    /// `ba,a` wastes a cycle but saves a word, so an empty block's jump takes a copy only inside a loop.
    fn fill_jump(&mut self, block: Block) {
        let following = self.following(block);
        let node = &self.body.blocks[block];
        let Some(to) = node.forwards_to().filter(|&to| following != Some(to) && !node.keep_order) else {
            return;
        };
        let pays = self.entries[to] == 1 || node.frequency * SKIP_COST > 4.0 * self.body.word_cost;
        if !pays || node.slot != Slot::Empty {
            return;
        }
        let first = Movable::of(self.body, &self.body.blocks[to], 1).first();
        if let Some(index) = first {
            self.take_from_target(block, index, false);
        }
    }
}
