//! Reordering the steps of each block, so that a slow result is not needed at once.
//!
//! This comes after delay slots are filled and leaves them alone, so the same instructions are issued. The model
//! issues one instruction a cycle, in order, and waits for operands. Steps between two that cannot move form a
//! run. A run that never waits is left as it is, and another is list-scheduled, longest path first.

use base::{Block, IndexVec, index_vec};
use smallvec::SmallVec;

use super::body::{Body, Node, Slot, is_call_slot};
use super::effects::{Effects, MEMORY, callee_reads};
use crate::isa::{Inst, Kind, Op, Operand, RegSet};
use crate::routine::{Action, Exit, Step};
use crate::timing::Timing;

/// A longer run is cut, since finding its dependences is quadratic. A set of its steps is a `u32`.
const LONGEST_RUN: usize = 32;

pub fn schedule(body: &mut Body, order: &[Block]) {
    let mut scheduler = Scheduler { timing: body.target.timing(), run: Vec::with_capacity(LONGEST_RUN) };
    let likeliest_predecessors = likeliest_predecessors(body, order);
    for (index, &block) in order.iter().enumerate() {
        let node = &body.blocks[block];
        if node.steps.len() < 2 || node.keep_order {
            continue;
        }
        let mut clock = Clock::default();
        if let Some(before) = likeliest_predecessors[block]
            && let Some(Step { action: Action::Inst(inst), .. }) = last_step(&body.blocks[before], block)
        {
            clock.issue(RegSet::EMPTY, inst.writes(), scheduler.timing.latency(inst));
        }
        let is_slow = |step: &Step| latency(scheduler.timing, step) > 1;
        if clock.pending.is_empty() && !node.steps.iter().any(is_slow) {
            continue;
        }
        let ending = ending(body, node, order.get(index + 1).copied());
        let mut steps = std::mem::take(&mut body.blocks[block].steps);
        let before = body.trace.is_some().then(|| steps.clone());
        scheduler.block(body, &mut steps, &mut clock, &ending);
        if let Some((trace, before)) = body.trace.as_mut().zip(before) {
            trace.reorder(before, &steps);
        }
        body.blocks[block].steps = steps;
    }
}

fn likeliest_predecessors(body: &Body, order: &[Block]) -> IndexVec<Block, Option<Block>> {
    let mut best = index_vec![(None, 0.0); body.blocks.len()];
    for &block in order {
        for (next, frequency) in body.blocks[block].direct_edges() {
            if frequency > best[next].1 {
                best[next] = (Some(block), frequency);
            }
        }
    }
    best.into_iter().map(|(block, _)| block).collect()
}

/// What runs just before `next`, coming from `node`.
fn last_step(node: &Node, next: Block) -> Option<&Step> {
    match (&node.slot, node.exit) {
        (Slot::Always(step), _) => Some(step),
        (Slot::IfTaken(step), Exit::Branch { taken, .. }) if taken == next => Some(step),
        (Slot::Empty, Exit::Jump(_)) => node.steps.last(),
        _ => None,
    }
}

/// What is read in each of the cycles after a run.
type Ending = [RegSet; 3];

/// The transfer, its slot, and the start of the likelier successor.
fn ending(body: &Body, node: &Node, following: Option<Block>) -> Ending {
    let reads = |step: Option<&Step>| step.map_or(RegSet::EMPTY, |step| body.register_effects(step).reads);
    let likelier = node.direct_edges().max_by(|a, b| a.1.total_cmp(&b.1));
    let next = |index| reads(likelier.and_then(|(next, _)| body.blocks[next].steps.get(index)));
    match &node.slot {
        Slot::Always(slot) | Slot::IfTaken(slot) => {
            [body.transfer_reads(&node.exit), reads(Some(slot)), next(0)]
        }
        Slot::Empty if matches!(node.exit, Exit::Jump(to) if Some(to) == following) => [0, 1, 2].map(next),
        Slot::Empty => [body.transfer_reads(&node.exit), RegSet::EMPTY, next(0)],
    }
}

/// The state of the modelled pipeline.
#[derive(Default)]
struct Clock {
    /// The first free cycle.
    now: u32,
    /// The registers that are still being computed, each with the cycle in which it is ready.
    pending: SmallVec<[(RegSet, u32); 4]>,
}

impl Clock {
    #[inline]
    fn earliest(&self, reads: RegSet) -> u32 {
        let awaited = self.pending.iter().filter(|(registers, _)| registers.intersects(reads));
        awaited.fold(self.now, |cycle, &(_, ready)| cycle.max(ready))
    }

    #[inline]
    fn issue(&mut self, reads: RegSet, writes: RegSet, latency: u8) {
        let cycle = self.earliest(reads);
        self.now = cycle + 1;
        if !self.pending.is_empty() {
            self.pending.retain(|(_, ready)| *ready > cycle + 1);
        }
        if latency > 1 {
            self.pending.push((writes - MEMORY, cycle + u32::from(latency)));
        }
    }

    /// The first free cycle after an ending.
    fn after(&self, ending: &Ending) -> u32 {
        ending.iter().fold(self.now, |cycle, &reads| cycle.max(self.earliest(reads)) + 1)
    }
}

#[derive(Clone, Copy)]
struct Item {
    effects: Effects,
    latency: u8,
}

struct Scheduler {
    timing: &'static Timing,
    run: Vec<Item>,
}

impl Scheduler {
    fn block(&mut self, body: &Body, steps: &mut [Step], clock: &mut Clock, block_ending: &Ending) {
        let mut start = 0;
        while start < steps.len() {
            self.run.clear();
            while self.run.len() < LONGEST_RUN
                && let Some(item) = item(body, self.timing, steps, start + self.run.len())
            {
                self.run.push(item);
            }
            let end = start + self.run.len();
            if self.run.is_empty() {
                start += 1;
                clock.pending.clear();
                continue;
            }
            let reads = |step: &Step| body.register_effects(step).reads;
            let (run, rest) = steps.split_at_mut(end);
            let ending = || match &*rest {
                [] => *block_ending,
                [slot, Step { action: Action::Call(call), .. }, ..] => {
                    let call = &body.routine.calls[*call];
                    [callee_reads(call.callee), reads(slot), call.reads]
                }
                [next, ..] => [reads(next), RegSet::EMPTY, RegSet::EMPTY],
            };
            reorder(&mut run[start..], &self.run, clock, ending);
            start = end;
        }
    }
}

/// `None` for a step that stays where it is.
#[inline]
fn item(body: &Body, timing: &Timing, steps: &[Step], index: usize) -> Option<Item> {
    if is_call_slot(steps, index) {
        return None;
    }
    let step = steps.get(index)?;
    Some(Item { effects: body.ordering(step)?, latency: latency(timing, step) })
}

#[inline]
fn latency(timing: &Timing, step: &Step) -> u8 {
    if let Action::Inst(inst) = &step.action { timing.latency(inst) } else { 1 }
}

/// Takes a new order only if it ends sooner, and advances the clock past the run.
fn reorder(steps: &mut [Step], run: &[Item], clock: &mut Clock, ending: impl FnOnce() -> Ending) {
    let mut other = Clock { now: clock.now, pending: SmallVec::from_slice(&clock.pending) };
    for item in run {
        clock.issue(item.effects.reads, item.effects.writes, item.latency);
    }
    let soonest = other.now + run.len() as u32;
    if run.len() < 2 || clock.now == soonest && clock.pending.is_empty() {
        return;
    }
    let ending = ending();
    let end = clock.after(&ending);
    if end == soonest + ending.len() as u32 {
        return;
    }

    let graph = Dependences::new(steps, run, &ending);
    if graph.is_chain(run.len()) {
        return;
    }
    let mut order = [0; LONGEST_RUN];
    let mut waiting = u32::MAX >> (LONGEST_RUN - run.len());
    for place in &mut order[..run.len()] {
        let ready = members(waiting)
            .fold(0, |ready, index| ready | u32::from(graph.before[index] & waiting == 0) << index);
        let rank = |&index: &usize| {
            (other.earliest(run[index].effects.reads), std::cmp::Reverse(graph.heights[index]))
        };
        let index = members(ready).min_by_key(rank).expect("the first waiting step is ready");
        let Item { effects, latency } = run[index];
        other.issue(effects.reads, effects.writes, latency);
        (*place, waiting) = (index as u8, waiting & !(1 << index));
    }
    if other.after(&ending) < end {
        let original = SmallVec::<[Step; 8]>::from_slice(steps);
        steps.iter_mut().zip(order).for_each(|(step, index)| *step = original[usize::from(index)]);
        *clock = other;
    }
}

fn members(mut set: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(lowest)
    })
}

struct Dependences {
    /// For each step, those that must come before it.
    before: [u32; LONGEST_RUN],
    /// The fewest cycles from each step's issue to the end of the run.
    heights: [u16; LONGEST_RUN],
}

impl Dependences {
    fn new(steps: &[Step], run: &[Item], ending: &Ending) -> Dependences {
        let (mut before, mut heights) = ([0; LONGEST_RUN], [0; LONGEST_RUN]);
        for (later, item) in run.iter().enumerate().rev() {
            let awaited = ending.iter().position(|reads| reads.intersects(item.effects.writes));
            let own = awaited.map_or(1, |cycle| item.latency.saturating_sub(cycle as u8).max(1));
            let height = heights[later].max(own.into());
            heights[later] = height;
            for (earlier, other) in run[..later].iter().enumerate() {
                let conflicts = other.effects.conflicts(item.effects);
                if conflicts.is_empty()
                    || (conflicts - MEMORY).is_empty() && are_disjoint(&steps[earlier], &steps[later])
                {
                    continue;
                }
                let feeds = (other.effects.writes - MEMORY).intersects(item.effects.reads);
                before[later] |= 1 << earlier;
                heights[earlier] =
                    heights[earlier].max(height + if feeds { other.latency.into() } else { 1 });
            }
        }
        Dependences { before, heights }
    }

    /// Whether they allow only the present order.
    fn is_chain(&self, length: usize) -> bool {
        (1..length).all(|index| self.before[index] >> (index - 1) != 0)
    }
}

/// Whether two plain accesses reach different bytes from one register. If a step between them changes that
/// register, both depend on it, and so keep their order anyway.
fn are_disjoint(first: &Step, second: &Step) -> bool {
    let (Action::Inst(first), Action::Inst(second)) = (&first.action, &second.action) else { return false };
    first.rs1 == second.rs1
        && extent(first).zip(extent(second)).is_some_and(|(a, b)| a.end <= b.start || b.end <= a.start)
}

/// The bytes that a plain load or store reaches, counted from `rs1`.
fn extent(inst: &Inst) -> Option<std::ops::Range<i32>> {
    use Op::*;
    let bytes = match inst.op {
        _ if inst.is_ordered || !matches!(inst.op.kind(), Kind::Load | Kind::Store) => return None,
        Ldub | Ldsb | Stb => 1,
        Lduh | Ldsh | Sth => 2,
        Ld | Ldsw | Ldf | St | Stf => 4,
        Ldx | Ldd | Lddf | Stx | Std | Stdf => 8,
        _ => return None,
    };
    match inst.operand() {
        Operand::Imm(offset) => Some(offset.get()..offset.get() + bytes),
        operand => operand.is_zero().then_some(0..bytes),
    }
}
