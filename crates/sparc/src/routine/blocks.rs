//! Basic blocks, and the edits that passes make to them.

use base::{Block, IndexVec, List, index_vec};

use super::{Exit, Routine, Source, Step, StepId};
use crate::isa::Inst;

#[derive(Clone, Copy, Debug)]
pub struct BlockData {
    pub steps: List<Step>,
    pub exit: Exit,
    pub exit_source: Source,
    /// That of the exit.
    pub slot: DelaySlot,
    pub frequency: f32,
    pub window: Window,
    /// The RTL block that this one starts, if its address is taken.
    pub label: Option<Block>,
    /// Set by [`Routine::name_block`]. It must then stay a block of this number.
    pub is_named: bool,
    /// Its steps stay as they are, and none moves into a delay slot.
    pub keep_order: bool,
    /// Jumps to it are not threaded through it, and it is neither copied nor merged.
    pub keep: bool,
}

/// Whether a block runs in the function's own register window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Window {
    Without,
    /// One of its steps is the `save`.
    Opens,
    Within,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DelaySlot {
    Empty,
    Always(StepId),
    /// Annulled unless the branch is taken.
    IfTaken(StepId),
}

impl BlockData {
    #[inline]
    pub fn new(
        steps: List<Step>,
        exit: Exit,
        exit_source: Source,
        frequency: f32,
        window: Window,
    ) -> BlockData {
        BlockData {
            steps,
            exit,
            exit_source,
            slot: DelaySlot::Empty,
            frequency,
            window,
            label: None,
            is_named: false,
            keep_order: false,
            keep: false,
        }
    }

    /// `Without` or `Within`.
    #[inline]
    pub fn window_at_exit(&self) -> Window {
        if self.window == Window::Without { Window::Without } else { Window::Within }
    }

    /// Whether an annotation forbids adding steps to it or taking them away.
    #[inline]
    pub fn is_frozen(&self) -> bool {
        self.keep || self.keep_order
    }

    /// Where it leads, if that is all that it does.
    #[inline]
    pub fn forwards_to(&self) -> Option<Block> {
        match self.exit {
            Exit::Jump(next) if self.steps.is_empty() && !self.keep => Some(next),
            _ => None,
        }
    }

    #[inline]
    pub fn is_impossible(&self) -> bool {
        matches!(self.exit, Exit::Unreachable) && self.steps.is_empty() && !self.keep
    }

    #[inline]
    pub fn only_returns(&self) -> bool {
        matches!(self.exit, Exit::Return { .. }) && self.steps.is_empty() && !self.keep
    }

    /// Visits the edges of a jump or a branch, each with its frequency.
    #[inline]
    pub fn each_direct_edge(&self, mut visit: impl FnMut(Block, f32)) {
        match self.exit {
            Exit::Jump(next) => visit(next, self.frequency),
            Exit::Branch { taken, otherwise, chance, .. } => {
                visit(taken, self.frequency * chance.get());
                visit(otherwise, self.frequency * chance.complement().get());
            }
            _ => {}
        }
    }

    /// Changes the successors that the exit names itself, and not by a list.
    #[inline]
    pub fn retarget(&mut self, mut change: impl FnMut(Block) -> Block) {
        match &mut self.exit {
            Exit::Jump(next) | Exit::AsmGoto { fallthrough: next, .. } => *next = change(*next),
            Exit::Branch { taken: first, otherwise: second, .. }
            | Exit::Invoke { normal: first, unwind: second, .. } => {
                (*first, *second) = (change(*first), change(*second));
            }
            _ => {}
        }
    }

    /// Lowers its frequency by that of a copy.
    pub fn divert(&mut self, frequency: f32) {
        /// Frequencies are guesses, so the original is never taken to be dead.
        const LEAST_SHARE: f32 = 1.0 / 16.0;
        self.frequency = (self.frequency - frequency).max(self.frequency * LEAST_SHARE);
    }

    /// Swaps the successors of a branch.
    #[inline]
    pub fn invert(&mut self) {
        if let Exit::Branch { test, taken, otherwise, chance } = self.exit {
            let (test, chance) = (test.negated(), chance.complement());
            self.exit = Exit::Branch { test, taken: otherwise, otherwise: taken, chance };
        }
    }
}

impl Routine {
    #[inline]
    pub fn steps_of(&self, block: Block) -> &[Step] {
        &self.steps[self.blocks[block].steps]
    }

    #[inline]
    pub fn slot_step(&self, slot: DelaySlot) -> Option<&Step> {
        match slot {
            DelaySlot::Empty => None,
            DelaySlot::Always(step) | DelaySlot::IfTaken(step) => Some(&self.steps.items()[step.index()]),
        }
    }

    pub fn slot_inst(&self, slot: DelaySlot) -> Inst {
        self.slot_step(slot).map_or(Inst::nop(), |step| *step.inst().expect("a slot holds one instruction"))
    }

    /// Says that something other than an exit's own fields names the block.
    pub fn name_block(&mut self, block: Block) {
        if !std::mem::replace(&mut self.blocks[block].is_named, true) {
            self.named_blocks.push(block);
        }
    }

    /// Moves a step within its block, past those in between.
    #[inline]
    pub fn move_step(&mut self, block: Block, from: usize, to: usize) {
        if from == to {
            return;
        }
        let steps = &mut self.steps[self.blocks[block].steps];
        let (step, passed, shifted) =
            if from < to { (steps[from], from + 1..to + 1, from) } else { (steps[from], to..from, to + 1) };
        if let Some(trace) = &mut self.trace {
            trace.cross(&step, &steps[passed.clone()]);
        }
        steps.copy_within(passed, shifted);
        steps[to] = step;
    }

    /// Takes a step out of its block, to run before all the rest.
    pub fn hoist_step(&mut self, block: Block, index: usize) -> StepId {
        self.move_step(block, index, 0);
        let taken;
        (taken, self.blocks[block].steps) = self.blocks[block].steps.split_at(1);
        StepId::new(taken.range().start)
    }

    /// Takes a step out of its block, to run after all the rest.
    pub fn sink_step(&mut self, block: Block, index: usize) -> StepId {
        let steps = self.blocks[block].steps;
        self.move_step(block, index, steps.len() - 1);
        self.blocks[block].steps = steps.split_at(steps.len() - 1).0;
        StepId::new(steps.range().end - 1)
    }

    /// Ends `block` with copies of the steps and the exit of `tail`.
    pub fn append_block(&mut self, block: Block, tail: Block) {
        let (own, BlockData { steps, exit, exit_source, .. }) = (self.blocks[block].steps, self.blocks[tail]);
        if !steps.is_empty() {
            let is_last = own.range().end == self.steps.len();
            let start = if is_last { own } else { self.steps.appended(own, []) }.range().start;
            self.steps.appended(steps, []);
            self.blocks[block].steps = self.steps.since(start);
        }
        (self.blocks[block].exit, self.blocks[block].exit_source) = (exit, exit_source);
    }

    /// Visits each edge out of a block.
    #[inline]
    pub fn each_successor(&self, block: Block, mut visit: impl FnMut(Block)) {
        let lists = &self.block_lists;
        match self.blocks[block].exit {
            Exit::Jump(next) => visit(next),
            Exit::Branch { taken: first, otherwise: second, .. }
            | Exit::Invoke { normal: first, unwind: second, .. } => {
                visit(first);
                visit(second);
            }
            Exit::Switch { table, .. } => lists[self.jump_tables[table]].iter().copied().for_each(visit),
            Exit::Computed { targets, .. } => lists[targets].iter().copied().for_each(visit),
            Exit::AsmGoto { fallthrough, targets } => {
                visit(fallthrough);
                lists[targets].iter().copied().for_each(visit);
            }
            Exit::Return { .. } | Exit::TailCall(_) | Exit::Unreachable => {}
        }
    }

    /// How many ways lead into each block; zero if it can be dropped. The entry and named blocks have one
    /// more than their edges.
    pub fn count_entries(&self) -> IndexVec<Block, u32> {
        let mut walk = Reachability::new(self);
        while let Some(block) = walk.next() {
            self.each_successor(block, |next| walk.enter(next));
        }
        walk.entries
    }
}

/// A walk that yields each block once something has entered it, starting with the entry and the named blocks.
pub struct Reachability {
    pub entries: IndexVec<Block, u32>,
    pending: Vec<Block>,
}

impl Reachability {
    pub fn new(routine: &Routine) -> Reachability {
        let count = routine.blocks.len();
        let mut walk = Reachability { entries: index_vec![0; count], pending: Vec::with_capacity(count) };
        walk.enter(routine.entry);
        routine.named_blocks.iter().for_each(|&block| walk.enter(block));
        walk
    }

    #[inline]
    pub fn enter(&mut self, block: Block) {
        self.entries[block] += 1;
        if self.entries[block] == 1 {
            self.pending.push(block);
        }
    }

    #[inline]
    pub fn next(&mut self) -> Option<Block> {
        self.pending.pop()
    }
}
