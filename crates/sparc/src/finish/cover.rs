//! Putting useful steps where [`errata`](super::errata) would need `nop`s.
//!
//! This only saves: it looks at one block at a time, and emitting pads whatever is left.

use base::{Block, IndexVec, index_vec};

use super::body::{Body, Node, Slot, is_call_slot};
use super::effects::{Effects, REACH};
use super::errata::{LONGEST_THREAT, Sequel, Threats, opens_threat, result_store};
use super::guard::{Guard, guard, is_guarded};
use crate::isa::{Inst, Op};
use crate::routine::{Action, Exit, Step};

pub fn cover_blocks(body: &mut Body, order: &[Block]) {
    if !Threats::exist(body.features) {
        return;
    }
    let mut on_entry: IndexVec<Block, Threats> = index_vec![Threats::default(); body.blocks.len()];
    for &block in order {
        let node = &body.blocks[block];
        if let Exit::Branch { taken, .. } = node.exit {
            let mut threats = Threats::default();
            ending(body, node).0.iter().for_each(|inst| _ = threats.issue(inst, body.features));
            on_entry[taken].pool(&threats);
        }
    }
    for &block in order {
        cover(body, block, &on_entry[block], true);
    }
}

/// Takes the step out of a branch's slot again if it saves a `nop` in the block, as a successor may fill the slot.
pub fn weigh_slot(body: &mut Body, block: Block) {
    let Slot::Always(step) = body.blocks[block].slot else { return };
    if !Threats::exist(body.features) || body.follows_source() {
        return;
    }
    let padding = cover(body, block, &Threats::default(), false);
    if padding > 0 {
        let filled = body.blocks[block].clone();
        body.blocks[block].slot = Slot::Empty;
        body.blocks[block].steps.push(step);
        if cover(body, block, &Threats::default(), false) >= padding {
            body.blocks[block] = filled;
        }
    }
}

/// Returns how many `nop`s the block still needs.
fn cover(body: &mut Body, block: Block, on_entry: &Threats, may_add: bool) -> usize {
    let node = &body.blocks[block];
    let is_threat = |step: &Step| step.inst().is_some_and(|inst| opens_threat(&inst, body.features));
    if on_entry.is_empty() && !node.steps.iter().any(is_threat) {
        return 0;
    }
    // A change is judged only by the steps near it, so two could undo each other.
    let mut changes_left = if node.keep_order { 0 } else { node.steps.len() };
    let (ending, sequel) = ending(body, node);
    let mut steps = std::mem::take(&mut body.blocks[block].steps);
    let (mut walk, mut at) = (Walk { threats: on_entry.clone(), nops: 0 }, 0);
    // The state before each step.
    let mut walks = Vec::with_capacity(steps.len() + 1);
    while at <= steps.len() {
        walks.push(walk.clone());
        walk.step(body, &steps, at, (&ending, sequel));
        if walk.nops > walks[at].nops
            && changes_left > 0
            && let Some(change) = best_change(body, &steps, at, &walks, (&ending, sequel), may_add)
        {
            (at, changes_left) = (change.start(), changes_left - 1);
            change.note(body, &steps);
            change.apply(&mut steps);
            walk = walks[at].clone();
            walks.truncate(at);
        } else {
            at += 1;
        }
    }
    body.blocks[block].steps = steps;
    walk.nops
}

/// The transfer that ends a block and its slot, as far as they matter.
type Ending<'a> = (&'a [Inst], Sequel);

fn ending(body: &Body, node: &Node) -> (Vec<Inst>, Sequel) {
    let slot = node.slot.inst();
    match node.exit {
        Exit::Branch { test, .. } => (vec![Inst::branch(test, body.features), slot], Sequel::InSight),
        Exit::Jump(_) if node.slot != Slot::Empty => (vec![Inst::branch_always(), slot], Sequel::InSight),
        Exit::Return { .. } | Exit::TailCall(_) | Exit::Switch { .. } | Exit::Computed { .. } => {
            (vec![Inst::new(Op::Jmpl), slot], Sequel::Unknown)
        }
        _ => (Vec::new(), Sequel::InSight),
    }
}

/// Counts the `nop`s that emitting would add.
#[derive(Clone)]
struct Walk {
    threats: Threats,
    nops: usize,
}

impl Walk {
    /// The index after the last step stands for the ending.
    fn step(&mut self, body: &Body, steps: &[Step], index: usize, (ending, sequel): Ending) {
        match steps.get(index).map(Step::inst) {
            None => self.issue(body, ending, sequel),
            Some(Some(slot)) if is_call_slot(steps, index) => {
                self.issue(body, &[Inst::new(Op::Call), slot], Sequel::Unknown);
            }
            Some(Some(inst)) if is_guarded(&inst, body.features) => {
                let Guard { branch, slot, .. } = guard(&inst, body.features);
                self.issue(body, &[branch, slot], Sequel::InSight);
            }
            Some(Some(inst)) => match result_store(&inst, body.target) {
                Some(store) => self.issue(body, &[inst, store], Sequel::InSight),
                None => self.issue(body, &[inst], Sequel::InSight),
            },
            Some(None) => self.threats = Threats::default(),
        }
    }

    fn issue(&mut self, body: &Body, insts: &[Inst], sequel: Sequel) {
        let (nops, nop) = (self.threats.padding(insts, sequel), Inst::nop());
        self.nops += nops;
        std::iter::repeat_n(&nop, nops)
            .chain(insts)
            .for_each(|inst| _ = self.threats.issue(inst, body.features));
    }
}

#[derive(Clone, Copy)]
enum Change {
    Move {
        from: usize,
        to: usize,
    },
    /// One `nop` early in a sequence can do the work of several at its end.
    Nop {
        before: usize,
    },
}

impl Change {
    fn start(self) -> usize {
        match self {
            Change::Move { from, to } => from.min(to),
            Change::Nop { before } => before,
        }
    }

    fn counted_from(self, start: usize) -> Change {
        match self {
            Change::Move { from, to } => Change::Move { from: from - start, to: to - start },
            Change::Nop { before } => Change::Nop { before: before - start },
        }
    }

    fn apply(self, steps: &mut Vec<Step>) {
        match self {
            Change::Move { from, to } if from < to => steps[from..=to].rotate_left(1),
            Change::Move { from, to } => steps[to..=from].rotate_right(1),
            Change::Nop { before } => {
                steps.insert(before, Step { action: Action::Inst(Inst::nop()), ..steps[before] })
            }
        }
    }

    fn note(self, body: &mut Body, steps: &[Step]) {
        if let (Some(trace), Change::Move { from, to }) = (&mut body.trace, self) {
            trace.pass(&steps[from], if from < to { &steps[from + 1..=to] } else { &steps[to..from] });
        }
    }
}

/// The change near the step at `at` that saves most.
fn best_change(
    body: &Body,
    steps: &[Step],
    at: usize,
    walks: &[Walk],
    ending: Ending,
    may_add: bool,
) -> Option<Change> {
    let effects =
        |index: usize| Some((index, body.ordering(&steps[index]).filter(|_| !is_call_slot(steps, index))?));
    let earlier: Vec<_> = (0..at).rev().take(REACH).map_while(effects).collect();
    let later: Vec<_> = (at..steps.len()).take(REACH).map_while(effects).collect();
    let mut changes = Vec::new();
    for (run, to) in [(&earlier, at.saturating_sub(1)), (&later, at)] {
        let mut passed = Effects::default();
        for &(from, effects) in run {
            changes
                .extend((from != to && effects.commutes_with(passed)).then_some(Change::Move { from, to }));
            passed.add(effects);
        }
    }
    if may_add {
        changes.extend(earlier.iter().take(LONGEST_THREAT).map(|&(before, _)| Change::Nop { before }));
    }

    // All are judged on the same steps: those that any of them could affect.
    let start = at - earlier.len();
    let end = steps.len().min(at + later.len() + 2 * LONGEST_THREAT);
    let nops = |change: Option<Change>| {
        let mut window = steps[start..end].to_vec();
        if let Some(change) = change {
            change.counted_from(start).apply(&mut window);
        }
        let mut walk = Walk { nops: window.len() - (end - start), ..walks[start].clone() };
        (0..window.len() + usize::from(end == steps.len()))
            .for_each(|index| walk.step(body, &window, index, ending));
        walk.nops
    };
    let present = nops(None);
    let savings = changes.into_iter().map(|change| (nops(Some(change)), change));
    savings.filter(|&(nops, _)| nops < present).min_by_key(|&(nops, _)| nops).map(|(_, change)| change)
}
