//! Putting useful steps where [`errata`](super::errata) would need `nop`s.
//!
//! This only saves: it looks at one block at a time, and emitting pads whatever is left.

use base::{Block, IndexVec, index_vec};

use super::REACH;
use super::errata::{LONGEST_THREAT, Sequel, Threats, opens_threat, result_store};
use super::guard::{Guard, guard, is_guarded};
use crate::isa::{Inst, Op};
use crate::routine::{Action, BlockData, DelaySlot, Effects, Exit, Routine, Step};

pub fn cover_blocks(routine: &mut Routine, order: &[Block]) {
    if !Threats::exist(routine.features) {
        return;
    }
    let mut on_entry: IndexVec<Block, Threats> = index_vec![Threats::default(); routine.blocks.len()];
    for &block in order {
        let data = &routine.blocks[block];
        if let Exit::Branch { taken, .. } = data.exit {
            let mut threats = Threats::default();
            ending(routine, data).0.iter().for_each(|inst| _ = threats.issue(inst, routine.features));
            on_entry[taken].pool(&threats);
        }
    }
    for &block in order {
        cover(routine, block, &on_entry[block], true);
    }
}

/// Takes the step out of a branch's slot again if it saves a `nop` in the block, as a successor may fill the slot.
pub fn weigh_slot(routine: &mut Routine, block: Block) {
    let DelaySlot::Always(step) = routine.blocks[block].slot else { return };
    if !Threats::exist(routine.features) || routine.follows_source() {
        return;
    }
    let padding = cover(routine, block, &Threats::default(), false);
    if padding > 0 {
        let filled = routine.blocks[block];
        routine.blocks[block].slot = DelaySlot::Empty;
        let step = routine.steps.items()[step.index()];
        routine.blocks[block].steps = routine.steps.appended(filled.steps, [step]);
        if cover(routine, block, &Threats::default(), false) >= padding {
            routine.blocks[block] = filled;
        }
    }
}

/// Returns how many `nop`s the block still needs.
fn cover(routine: &mut Routine, block: Block, on_entry: &Threats, may_add: bool) -> usize {
    let data = &routine.blocks[block];
    let is_threat = |step: &Step| step.inst().is_some_and(|inst| opens_threat(inst, routine.features));
    if on_entry.is_empty() && !routine.steps[data.steps].iter().any(is_threat) {
        return 0;
    }
    // A change is judged only by the steps near it, so two could undo each other.
    let mut changes_left = if data.keep_order { 0 } else { data.steps.len() };
    let (ending, sequel) = ending(routine, data);
    let mut steps = routine.steps[data.steps].to_vec();
    let (mut walk, mut at) = (Walk { threats: on_entry.clone(), nops: 0 }, 0);
    // The state before each step.
    let mut walks = Vec::with_capacity(steps.len() + 1);
    while at <= steps.len() {
        walks.push(walk.clone());
        walk.step(routine, &steps, at, (&ending, sequel));
        if walk.nops > walks[at].nops
            && changes_left > 0
            && let Some(change) = best_change(routine, &steps, at, &walks, (&ending, sequel), may_add)
        {
            (at, changes_left) = (change.start(), changes_left - 1);
            change.note(routine, &steps);
            change.apply(routine, &mut steps);
            walk = walks[at].clone();
            walks.truncate(at);
        } else {
            at += 1;
        }
    }
    let list = &mut routine.blocks[block].steps;
    if list.len() == steps.len() {
        routine.steps[*list].copy_from_slice(&steps);
    } else {
        *list = routine.steps.list(steps);
    }
    walk.nops
}

/// The transfer that ends a block and its slot, as far as they matter.
type Ending<'a> = (&'a [Inst], Sequel);

fn ending(routine: &Routine, data: &BlockData) -> (Vec<Inst>, Sequel) {
    let slot = routine.slot_inst(data.slot);
    match data.exit {
        Exit::Branch { test, .. } => (vec![Inst::branch(test, routine.features), slot], Sequel::InSight),
        Exit::Jump(_) if data.slot != DelaySlot::Empty => {
            (vec![Inst::branch_always(), slot], Sequel::InSight)
        }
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
    fn step(&mut self, routine: &Routine, steps: &[Step], index: usize, (ending, sequel): Ending) {
        match steps.get(index).map(|step| step.inst().copied()) {
            None => self.issue(routine, ending, sequel),
            Some(Some(slot)) if steps.get(index + 1).is_some_and(Step::is_call) => {
                self.issue(routine, &[Inst::new(Op::Call), slot], Sequel::Unknown);
            }
            Some(Some(inst)) if is_guarded(&inst, routine.features) => {
                let Guard { branch, slot, .. } = guard(&inst, routine.features);
                self.issue(routine, &[branch, slot], Sequel::InSight);
            }
            Some(Some(inst)) => match result_store(&inst, &routine.target) {
                Some(store) => self.issue(routine, &[inst, store], Sequel::InSight),
                None => self.issue(routine, &[inst], Sequel::InSight),
            },
            Some(None) => self.threats = Threats::default(),
        }
    }

    fn issue(&mut self, routine: &Routine, insts: &[Inst], sequel: Sequel) {
        let (nops, nop) = (self.threats.padding(insts, sequel), Inst::nop());
        self.nops += nops;
        std::iter::repeat_n(&nop, nops)
            .chain(insts)
            .for_each(|inst| _ = self.threats.issue(inst, routine.features));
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

    fn apply(self, routine: &Routine, steps: &mut Vec<Step>) {
        match self {
            Change::Move { from, to } if from < to => steps[from..=to].rotate_left(1),
            Change::Move { from, to } => steps[to..=from].rotate_right(1),
            Change::Nop { before } => {
                steps.insert(before, routine.step(Action::Inst(Inst::nop()), steps[before].source))
            }
        }
    }

    fn note(self, routine: &mut Routine, steps: &[Step]) {
        if let (Some(trace), Change::Move { from, to }) = (&mut routine.trace, self) {
            trace.cross(&steps[from], if from < to { &steps[from + 1..=to] } else { &steps[to..from] });
        }
    }
}

/// The change near the step at `at` that saves most.
fn best_change(
    routine: &Routine,
    steps: &[Step],
    at: usize,
    walks: &[Walk],
    ending: Ending,
    may_add: bool,
) -> Option<Change> {
    let effects = |index: usize| (!steps[index].is_barrier).then(|| (index, steps[index].effects));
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
            change.counted_from(start).apply(routine, &mut window);
        }
        let mut walk = Walk { nops: window.len() - (end - start), ..walks[start].clone() };
        (0..window.len() + usize::from(end == steps.len()))
            .for_each(|index| walk.step(routine, &window, index, ending));
        walk.nops
    };
    let present = nops(None);
    let savings = changes.into_iter().map(|change| (nops(Some(change)), change));
    savings.filter(|&(nops, _)| nops < present).min_by_key(|&(nops, _)| nops).map(|(_, change)| change)
}
