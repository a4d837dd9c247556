//! List scheduling: reordering the steps of each block, so that a slow result is not needed at once.
//!
//! This comes after delay slots are filled, leaves them alone and renames no register, so it changes neither the
//! instructions that are issued nor where a value lives. Origins and positions then need not rise within a block.
//!
//! The model issues one instruction a cycle, in order, and waits for operands as [`timing`](crate::timing) says.
//! It looks one step into the likeliest predecessor and successor, since a load in a delay slot is used in the next
//! block. Barriers, such as calls, inline assembly and writes of `%sp`, cut a block into *runs*. A run that never
//! stalls is left as it is. Another is scheduled by critical path, and takes the new order only if that ends sooner.

mod dependences;

use base::{Block, IndexVec, index_vec};

use self::dependences::Dependences;
use super::movable::members;
use crate::isa::RegSet;
use crate::routine::{Action, BlockData, DelaySlot, Exit, Routine, Step, callee_reads};

/// A longer run is cut, since finding its dependences is quadratic. A set of its steps is a `u32`.
const LONGEST_RUN: usize = 32;

pub fn schedule(routine: &mut Routine, order: &[Block]) {
    let (mut pipeline, mut reordered) = (Pipeline::default(), Vec::new());
    let likeliest = likeliest_predecessors(routine, order);
    for (index, &block) in order.iter().enumerate() {
        let data = &routine.blocks[block];
        if data.steps.len() < 2 || data.keep_order {
            continue;
        }
        let is_slow = |step: &&Step| step.latency > 1;
        let incoming =
            likeliest[block].0.and_then(|before| last_step(routine, before, block)).filter(is_slow);
        if incoming.or_else(|| routine.steps[data.steps].iter().find(is_slow)).is_none() {
            continue;
        }
        pipeline.rewind(Mark::default());
        incoming.inspect(|step| pipeline.issue(step));
        let (list, block_ending) = (data.steps, ending(routine, data, order.get(index + 1).copied()));
        let mut start = 0;
        while start < list.len() {
            let steps = &routine.steps[list][start..];
            let length = steps.iter().take(LONGEST_RUN).take_while(|step| !step.is_barrier).count();
            let (run, rest) = steps.split_at(length);
            let (mark, is_cut) = (pipeline.mark(), rest.first().is_some_and(|next| !next.is_barrier));
            let ending = || ending_before(routine, rest).unwrap_or(block_ending);
            if let Some(order) = better_order(run, &mut pipeline, ending) {
                let run = &mut routine.steps[list][start..start + length];
                reordered.clear();
                reordered.extend(order[..length].iter().map(|&index| run[usize::from(index)]));
                if let Some(trace) = &mut routine.trace {
                    for (place, step) in reordered.iter().enumerate() {
                        let passed = order[place..length].iter().filter(|&&index| index < order[place]);
                        trace.cross(step, passed.map(|&index| &run[usize::from(index)]));
                    }
                }
                run.copy_from_slice(&reordered);
            }
            if is_cut {
                pipeline.rewind(mark);
                routine.steps[list][start..start + length].iter().for_each(|step| pipeline.issue(step));
            } else {
                pipeline.rewind(Mark::default());
            }
            start += length;
            start += routine.steps[list][start..].iter().take_while(|step| step.is_barrier).count();
        }
    }
}

/// Each with the frequency of its edge.
fn likeliest_predecessors(routine: &Routine, order: &[Block]) -> IndexVec<Block, (Option<Block>, f32)> {
    let mut best = index_vec![(None, 0.0); routine.blocks.len()];
    for &block in order {
        routine.blocks[block].each_direct_edge(|next, frequency| {
            if frequency > best[next].1 {
                best[next] = (Some(block), frequency);
            }
        });
    }
    best
}

/// What runs just before `next`, coming from `block`.
fn last_step(routine: &Routine, block: Block, next: Block) -> Option<&Step> {
    let data = &routine.blocks[block];
    match (data.slot, data.exit) {
        (DelaySlot::Always(_), _) => routine.slot_step(data.slot),
        (DelaySlot::IfTaken(_), Exit::Branch { taken, .. }) if taken == next => routine.slot_step(data.slot),
        (DelaySlot::Empty, Exit::Jump(_)) => routine.steps[data.steps].last(),
        _ => None,
    }
}

/// The registers that are read in each of the cycles after a run.
type Ending = [RegSet; 3];

fn registers_read(step: Option<&Step>) -> RegSet {
    step.map_or(RegSet::EMPTY, |step| step.effects.on_registers().reads)
}

/// The transfer, its slot, and the start of the likelier successor.
fn ending(routine: &Routine, data: &BlockData, following: Option<Block>) -> Ending {
    let (mut successor, mut most) = (&[][..], 0.0);
    data.each_direct_edge(|next, frequency| {
        if frequency >= most {
            (successor, most) = (routine.steps_of(next), frequency);
        }
    });
    let next = |index| registers_read(successor.get(index));
    match routine.slot_step(data.slot) {
        None if matches!(data.exit, Exit::Jump(to) if Some(to) == following) => [next(0), next(1), next(2)],
        slot => [routine.transfer_reads(&data.exit), registers_read(slot), next(0)],
    }
}

/// `None` if the run is the block's last.
fn ending_before(routine: &Routine, rest: &[Step]) -> Option<Ending> {
    Some(match rest {
        [slot, Step { action: Action::Call(call), .. }, ..] => {
            let call = &routine.calls[*call];
            [callee_reads(call.callee), registers_read(Some(slot)), call.reads]
        }
        _ => [registers_read(Some(rest.first()?)), RegSet::EMPTY, RegSet::EMPTY],
    })
}

/// The modelled pipeline.
#[derive(Default)]
struct Pipeline {
    /// The first free cycle.
    now: u32,
    /// In the order of their issue. Those before `first_pending` are ready.
    slow_results: Vec<SlowResult>,
    first_pending: usize,
}

struct SlowResult {
    registers: RegSet,
    ready: u32,
}

/// An earlier state of a [`Pipeline`]. The default is an empty one.
#[derive(Clone, Copy, Default)]
struct Mark {
    now: u32,
    issued: usize,
    first_pending: usize,
}

impl Pipeline {
    fn mark(&self) -> Mark {
        Mark { now: self.now, issued: self.slow_results.len(), first_pending: self.first_pending }
    }

    fn rewind(&mut self, mark: Mark) {
        (self.now, self.first_pending) = (mark.now, mark.first_pending);
        self.slow_results.truncate(mark.issued);
    }

    fn pending(&self) -> &[SlowResult] {
        &self.slow_results[self.first_pending..]
    }

    #[inline]
    fn earliest(&self, reads: RegSet) -> u32 {
        let awaited = self.pending().iter().filter(|result| result.registers.intersects(reads));
        awaited.fold(self.now, |cycle, result| cycle.max(result.ready))
    }

    #[inline]
    fn issue(&mut self, step: &Step) {
        let mut cycle = self.now;
        if self.first_pending < self.slow_results.len() {
            cycle = self.earliest(step.effects.reads);
            self.first_pending +=
                self.pending().iter().take_while(|result| result.ready <= cycle + 1).count();
        }
        self.now = cycle + 1;
        if step.latency > 1 {
            let (registers, ready) = (step.effects.on_registers().writes, cycle + u32::from(step.latency));
            self.slow_results.push(SlowResult { registers, ready });
        }
    }

    /// The first free cycle after an ending.
    fn after(&self, ending: &Ending) -> u32 {
        ending.iter().fold(self.now, |cycle, &reads| cycle.max(self.earliest(reads)) + 1)
    }
}

/// The indices of the run's steps, in an order that ends sooner. Leaves the pipeline in some later state.
fn better_order(
    run: &[Step],
    pipeline: &mut Pipeline,
    ending: impl FnOnce() -> Ending,
) -> Option<[u8; LONGEST_RUN]> {
    let is_chain = run.windows(2).all(|pair| !pair[0].effects.on_registers().commutes_with(pair[1].effects));
    if is_chain {
        return None;
    }
    let start = pipeline.mark();
    run.iter().for_each(|step| pipeline.issue(step));
    let soonest = start.now + run.len() as u32;
    if pipeline.now == soonest && pipeline.pending().is_empty() {
        return None;
    }
    let ending = ending();
    let end = pipeline.after(&ending);
    if end == soonest + ending.len() as u32 {
        return None;
    }

    let mut graph = Dependences::new(run, &ending);
    pipeline.rewind(start);
    let (order, new_end) = list_schedule(run, &mut graph, pipeline, &ending);
    (new_end < end).then_some(order)
}

/// Issues the step that can start first, and of several the highest. Also returns the first free cycle after the ending.
fn list_schedule(
    run: &[Step],
    graph: &mut Dependences,
    start: &Pipeline,
    ending: &Ending,
) -> ([u8; LONGEST_RUN], u32) {
    let (mut order, mut operands_ready) = ([0; LONGEST_RUN], [0; LONGEST_RUN]);
    if !start.pending().is_empty() {
        operands_ready
            .iter_mut()
            .zip(run)
            .for_each(|(ready, step)| *ready = start.earliest(step.effects.reads));
    }
    let (mut now, mut end, mut ready) = (start.now, start.after(ending), graph.roots);
    for place in &mut order[..run.len()] {
        // The cycle, the height reversed, and the index, in that order of weight.
        let rank = |index: usize| {
            u64::from(operands_ready[index].max(now)) << 32
                | u64::from(!graph.nodes[index].height) << 8
                | index as u64
        };
        let best = members(ready).fold(u64::MAX, |best, index| best.min(rank(index)));
        let (cycle, index) = ((best >> 32) as u32, best as usize % LONGEST_RUN);
        let (node, done) = (graph.nodes[index], cycle + u32::from(run[index].latency));
        (*place, now, ready) = (index as u8, cycle + 1, ready & !(1 << index));
        end = end.max(node.awaited_in.map_or(0, |awaited| done + ending.len() as u32 - u32::from(awaited)));
        for later in members(node.successors) {
            let blockers = &mut graph.nodes[later].blockers;
            *blockers -= 1;
            ready |= u32::from(*blockers == 0) << later;
            operands_ready[later] =
                operands_ready[later].max(if node.users >> later & 1 != 0 { done } else { 0 });
        }
    }
    (order, end.max(now + ending.len() as u32))
}
