//! A routine's blocks in a form that passes can edit.

use base::{Block, IndexVec, index_vec};
use smallvec::SmallVec;

use super::trace::Trace;
use crate::Target;
use crate::isa::{Features, Inst, Reg, RegSet};
use crate::routine::{Action, CallId, Exit, Routine, Source, Step};
use crate::target::Optimization;

pub struct Body<'a> {
    /// Blocks keep their numbers, so some are unreachable. Simplifying empties those.
    pub blocks: IndexVec<Block, Node>,
    pub entry: Block,
    /// Everything but its blocks and steps.
    pub routine: Routine,
    pub target: &'a Target,
    pub features: Features,
    pub is_v9: bool,
    /// What one more word of code is worth, in instructions issued per call of the function.
    pub word_cost: f32,
    /// Kept only for debug information. A pass that moves, drops or speculates a step must note that here.
    pub trace: Option<Trace>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub steps: Vec<Step>,
    pub exit: Exit,
    pub exit_source: Source,
    /// The delay slot of the exit.
    pub slot: Slot,
    pub frequency: f32,
    pub window: Window,
    pub label: Option<Block>,
    /// Something other than an exit's own fields names it, so it must stay a block of this number.
    pub is_named: bool,
    pub keep_order: bool,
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
pub enum Slot {
    Empty,
    Always(Step),
    /// Annulled unless the branch is taken.
    IfTaken(Step),
}

impl Slot {
    pub fn inst(self) -> Inst {
        match self {
            Slot::Empty => Inst::nop(),
            Slot::Always(step) | Slot::IfTaken(step) => step.inst().expect("a slot holds one instruction"),
        }
    }
}

impl Step {
    pub(super) fn inst(&self) -> Option<Inst> {
        if let Action::Inst(inst) = self.action { Some(inst) } else { None }
    }
}

/// Once calls have their slots, each comes straight after the step for its own.
#[inline]
pub fn is_call_slot(steps: &[Step], index: usize) -> bool {
    matches!(steps.get(index + 1), Some(Step { action: Action::Call(_), .. }))
}

impl Node {
    pub fn new(steps: Vec<Step>, exit: Exit, exit_source: Source, frequency: f32, window: Window) -> Node {
        Node {
            steps,
            exit,
            exit_source,
            slot: Slot::Empty,
            frequency,
            window,
            label: None,
            is_named: false,
            keep_order: false,
            keep: false,
        }
    }

    /// `Without` or `Within`.
    pub fn window_at_exit(&self) -> Window {
        if self.window == Window::Without { Window::Without } else { Window::Within }
    }

    /// Whether an annotation forbids adding steps to it or taking them away.
    pub fn is_frozen(&self) -> bool {
        self.keep || self.keep_order
    }

    /// Where it leads, if that is all that it does.
    pub fn forwards_to(&self) -> Option<Block> {
        match self.exit {
            Exit::Jump(next) if self.steps.is_empty() && !self.keep => Some(next),
            _ => None,
        }
    }

    pub fn is_impossible(&self) -> bool {
        matches!(self.exit, Exit::Unreachable) && self.steps.is_empty() && !self.keep
    }

    pub fn only_returns(&self) -> bool {
        matches!(self.exit, Exit::Return { .. }) && self.steps.is_empty() && !self.keep
    }

    /// The edges of a jump or a branch, each with its frequency.
    pub fn direct_edges(&self) -> impl Iterator<Item = (Block, f32)> + use<> {
        let edges = match self.exit {
            Exit::Jump(next) => [Some((next, self.frequency)), None],
            Exit::Branch { taken, otherwise, chance, .. } => [
                Some((taken, self.frequency * chance.get())),
                Some((otherwise, self.frequency * chance.complement().get())),
            ],
            _ => [None, None],
        };
        edges.into_iter().flatten()
    }

    /// Changes the successors that the exit names itself, and not by a list.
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

    /// Swaps the successors of a branch.
    pub fn invert(&mut self) {
        if let Exit::Branch { test, taken, otherwise, chance } = self.exit {
            let (test, chance) = (test.negated(), chance.complement());
            self.exit = Exit::Branch { test, taken: otherwise, otherwise: taken, chance };
        }
    }
}

impl<'a> Body<'a> {
    pub fn new(mut routine: Routine, target: &'a Target) -> Body<'a> {
        let steps = std::mem::take(&mut routine.steps);
        let mut blocks = IndexVec::with_capacity(routine.blocks.len() * 5 / 4 + 2);
        blocks.extend(std::mem::take(&mut routine.blocks).into_iter().map(|block| Node {
            label: block.label,
            is_named: block.label.is_some(),
            keep_order: block.keep_order,
            keep: block.keep,
            ..Node::new(
                steps[block.steps].to_vec(),
                block.exit,
                block.exit_source,
                block.frequency.get(),
                Window::Within,
            )
        }));
        for step in steps.items() {
            if let Action::LoadLabel { block, .. } = step.action {
                blocks[block].is_named = true;
            }
        }
        for block in blocks.indices() {
            if let Exit::AsmGoto { targets, .. } | Exit::Computed { targets, .. } = blocks[block].exit {
                routine.block_lists[targets].iter().for_each(|&named| blocks[named].is_named = true);
            }
        }
        let word_cost = if routine.flags.optimize_for_size { 1e3 } else { 0.15 };
        Body {
            blocks,
            entry: Block::ENTRY,
            routine,
            target,
            features: target.features(),
            is_v9: target.has(Features::V9),
            word_cost,
            trace: None,
        }
    }

    /// Two different blocks.
    pub fn both_mut(&mut self, one: Block, other: Block) -> [&mut Node; 2] {
        self.blocks.raw.get_disjoint_mut([one.index(), other.index()]).expect("two blocks")
    }

    /// Visits each edge out of a block.
    #[inline]
    pub fn each_successor(&self, block: Block, mut visit: impl FnMut(Block)) {
        let lists = &self.routine.block_lists;
        match self.blocks[block].exit {
            Exit::Jump(next) => visit(next),
            Exit::Branch { taken: first, otherwise: second, .. }
            | Exit::Invoke { normal: first, unwind: second, .. } => {
                visit(first);
                visit(second);
            }
            Exit::Switch { table, .. } => {
                lists[self.routine.jump_tables[table]].iter().copied().for_each(visit)
            }
            Exit::Computed { targets, .. } => lists[targets].iter().copied().for_each(visit),
            Exit::AsmGoto { fallthrough, targets } => {
                visit(fallthrough);
                lists[targets].iter().copied().for_each(visit);
            }
            Exit::Return { .. } | Exit::TailCall(_) | Exit::Unreachable => {}
        }
    }

    /// Whether no step may be shared, copied or started early, as a breakpoint on its line could then be missed.
    pub fn follows_source(&self) -> bool {
        self.target.optimization == Optimization::Og
    }

    /// How many ways lead into each block; zero if it can be dropped. The entry and named blocks have one
    /// more than their edges.
    pub fn count_entries(&self) -> IndexVec<Block, u32> {
        let mut entries = index_vec![0; self.blocks.len()];
        let mut pending = SmallVec::<[Block; 32]>::new();
        let mut enter = |block: Block, pending: &mut SmallVec<_>| {
            entries[block] += 1;
            if entries[block] == 1 {
                pending.push(block);
            }
        };
        enter(self.entry, &mut pending);
        for (block, _) in self.blocks.iter_enumerated().filter(|(_, node)| node.is_named) {
            enter(block, &mut pending);
        }
        while let Some(block) = pending.pop() {
            self.each_successor(block, |next| enter(next, &mut pending));
        }
        entries
    }

    /// For a direct tail call without a window, a register to hold `%o7` while the `call` overwrites it.
    pub fn return_address_keeper(&self, call: CallId) -> Option<Reg> {
        (RegSet::run(Reg::g(1), 5) - self.target.reserved() - self.routine.calls[call].reads).iter().next()
    }
}
