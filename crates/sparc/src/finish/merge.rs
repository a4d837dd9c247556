//! Tail merging: sharing the steps that blocks with the same exit end in.

use std::hash::BuildHasher;

use base::{Block, IndexVec, index_vec};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::REACH;
use super::simplify::simplify;
use crate::isa::Kind;
use crate::routine::{Action, BlockData, CallId, Effects, Exit, Routine, Step};

/// Each round merges one more level of branches, and visits every block.
const MOST_ROUNDS: usize = 16;

type Group = SmallVec<[Block; 6]>;

/// Leaves the routine simplified, and returns [`Routine::count_entries`].
pub fn merge_tails(routine: &mut Routine, entries: &IndexVec<Block, u32>) -> IndexVec<Block, u32> {
    number_calls_by_value(routine);
    let mut joins = merge_among(routine, entries, |_| true);
    let mut entries = simplify(routine);
    // Blocks that were merged whole can leave their predecessors with the same exit.
    for _ in 1..MOST_ROUNDS {
        if joins.is_empty() {
            break;
        }
        let mut is_join: IndexVec<Block, bool> = index_vec![false; routine.blocks.len()];
        joins.iter().for_each(|&block| is_join[block] = true);
        let leads_there = |data: &BlockData| match data.exit {
            Exit::Jump(next) => is_join[next],
            Exit::Branch { taken: first, otherwise: second, .. }
            | Exit::Invoke { normal: first, unwind: second, .. } => is_join[first] || is_join[second],
            _ => false,
        };
        joins = merge_among(routine, &entries, leads_there);
        if !joins.is_empty() {
            entries = simplify(routine);
        }
    }
    entries
}

/// Returns the blocks that others were merged into.
fn merge_among(
    routine: &mut Routine,
    entries: &IndexVec<Block, u32>,
    is_candidate: impl Fn(&BlockData) -> bool,
) -> Vec<Block> {
    let (first_tail, mut joins) = (routine.blocks.len(), Vec::new());
    let may_share_exit = |data: &BlockData| match data.exit {
        Exit::Jump(next) => entries[next] > 1,
        Exit::Branch { taken, otherwise, .. } => entries[taken] > 1 && entries[otherwise] > 1,
        _ => true,
    };
    let candidates = (routine.blocks.iter_enumerated()).filter(|&(block, data)| {
        entries[block] > 0 && may_share_exit(data) && is_candidate(data) && !data.is_frozen()
    });
    let (mut groups, mut alike) = (Vec::new(), Vec::new());
    let mut keyed = Vec::with_capacity(routine.blocks.len());
    keyed.extend(candidates.filter_map(|(block, data)| Some((exit_hash(data)?, block))));
    add_groups(&mut keyed, &mut groups);
    while let Some(mut group) = groups.pop() {
        let first = &routine.blocks[group[0]];
        group.retain(|&mut block| same_exit(&routine.blocks[block], first));
        joins.extend(share_exit(routine, &group));
        let hottest = group.iter().map(|&block| routine.blocks[block].frequency).fold(0.0, f32::max);
        if group.iter().filter(|&&block| !routine.blocks[block].steps.is_empty()).count() < 2 {
            continue;
        }
        commonest_endings(routine, &group, &mut keyed);
        add_groups(&mut keyed, &mut alike);
        for mut blocks in alike.drain(..) {
            share_steps(routine, &mut blocks, hottest);
            if blocks.len() > 1 {
                groups.push(blocks);
            }
        }
    }
    joins.extend((first_tail..routine.blocks.len()).map(Block::new));
    joins
}

/// Makes equal calls have equal ids.
fn number_calls_by_value(routine: &mut Routine) {
    let mut first = FxHashMap::with_capacity_and_hasher(routine.calls.len(), FxBuildHasher);
    let ids: Vec<CallId> =
        routine.calls.iter_enumerated().map(|(id, call)| *first.entry(call).or_insert(id)).collect();
    if first.len() == ids.len() {
        return;
    }
    for step in routine.steps.items_mut() {
        if let Action::Call(call) = &mut step.action {
            *call = ids[call.index()];
        }
    }
    for data in &mut routine.blocks {
        if let Exit::TailCall(call) = &mut data.exit {
            *call = ids[call.index()];
        }
    }
}

/// Collects the runs of two or more blocks with one key, and empties `keyed`.
fn add_groups(keyed: &mut Vec<(u64, Block)>, groups: &mut Vec<Group>) {
    keyed.sort_unstable();
    let runs = keyed.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
    groups.extend(runs.map(|run| run.iter().map(|&(_, block)| block).collect()));
    keyed.clear();
}

/// For each block, the hash of the step that could end it and that most of the others could end in too.
fn commonest_endings(routine: &Routine, group: &[Block], out: &mut Vec<(u64, Block)>) {
    let mut endings = SmallVec::<[(u64, usize); 32]>::new();
    for (member, &block) in group.iter().enumerate() {
        let steps = routine.steps_of(block);
        for index in could_be_last(steps) {
            endings.push((FxBuildHasher.hash_one(steps[index].action), member));
        }
    }
    endings.sort_unstable_by_key(|&(hash, _)| hash);
    let mut best: SmallVec<[(usize, u64); 8]> = smallvec![(1, 0); group.len()];
    for run in endings.chunk_by(|a, b| a.0 == b.0) {
        for &(hash, member) in run {
            if run.len() > best[member].0 {
                best[member] = (run.len(), hash);
            }
        }
    }
    let shared = best.into_iter().zip(group).filter(|((count, _), _)| *count > 1);
    out.extend(shared.map(|((_, hash), &block)| (hash, block)));
}

/// The indices of the steps that could run after all the others, latest first.
#[inline]
fn could_be_last(steps: &[Step]) -> impl Iterator<Item = usize> {
    let (mut later, mut index) = (Effects::default(), steps.len());
    let mut limit = steps.len().saturating_sub(REACH);
    std::iter::from_fn(move || {
        while index > limit {
            index -= 1;
            let Step { effects, is_barrier, .. } = steps[index];
            if is_barrier {
                limit = index;
                return Some(index).filter(|index| index + 1 == steps.len());
            }
            let can_move = effects.commutes_with(later);
            later.add(effects);
            if can_move {
                return Some(index);
            }
        }
        None
    })
}

fn exit_hash(data: &BlockData) -> Option<u64> {
    let key = match data.exit {
        Exit::Jump(next) => (0, next.raw(), 0),
        Exit::Branch { taken, otherwise, .. } => (1, taken.raw(), otherwise.raw()),
        Exit::Invoke { normal, unwind, .. } => (2, normal.raw(), unwind.raw()),
        Exit::TailCall(call) => (3, call.raw(), 0),
        Exit::Return { .. } => (4, 0, 0),
        Exit::Unreachable => (5, 0, 0),
        Exit::Switch { .. } | Exit::Computed { .. } | Exit::AsmGoto { .. } => return None,
    };
    Some(FxBuildHasher.hash_one((key, data.window_at_exit())))
}

fn same_exit(a: &BlockData, b: &BlockData) -> bool {
    let without_chance = |mut exit| {
        if let Exit::Branch { chance, .. } = &mut exit {
            *chance = base::Probability::EVEN;
        }
        exit
    };
    without_chance(a.exit) == without_chance(b.exit) && a.window_at_exit() == b.window_at_exit()
}

/// Keeps one of the blocks that are nothing but the exit, and returns it if it stands for others.
fn share_exit(routine: &mut Routine, group: &[Block]) -> Option<Block> {
    let (mut kept, mut join) = (None, None);
    for &block in group {
        let data = &routine.blocks[block];
        if data.steps.is_empty() && !matches!(data.exit, Exit::Jump(_)) {
            let (kept, frequency) = (*kept.get_or_insert(block), data.frequency);
            if kept != block {
                if let Some(trace) = &mut routine.trace {
                    trace.merge(routine.blocks[kept].exit_source, data.exit_source);
                }
                routine.blocks[block].exit = Exit::Jump(kept);
                routine.blocks[kept].frequency += frequency;
                join = Some(kept);
            }
        }
    }
    join
}

/// Moves the blocks' common tail to a new block, and leaves in `blocks` those that now jump to it.
/// `hottest` is the frequency of the block with their exit that can be expected to fall into the successor.
fn share_steps(routine: &mut Routine, blocks: &mut Group, hottest: f32) {
    blocks.sort_by(|&a, &b| routine.blocks[b].frequency.total_cmp(&routine.blocks[a].frequency));
    let (owner, length) = (blocks[0], align_tails(routine, blocks));
    if length == 0 {
        return blocks.clear();
    }
    let model = &routine.blocks[owner];
    let (_, tail) = model.steps.split_at(model.steps.len() - length);
    let (exit_words, jumps_anyway) = match model.exit {
        Exit::Jump(_) => (1, model.frequency >= hottest),
        Exit::Unreachable => (0, false),
        // The last step would have filled the delay slot.
        _ => (1, false),
    };
    // A call at the start has nothing for its delay slot, and then the owner pays too.
    let lost_slot = f32::from(routine.steps[tail][0].is_call());
    let gain = |block: Block| {
        let data = &routine.blocks[block];
        let needs_jump = data.steps.len() > length;
        let words = length + exit_words - usize::from(needs_jump);
        let issued = if needs_jump { f32::from(!jumps_anyway) + lost_slot } else { 0.0 };
        words as f32 * routine.word_cost() - issued * data.frequency
    };
    blocks.retain(|&mut block| block == owner || gain(block) > 0.0);
    let owners_loss =
        if model.steps.len() > length { lost_slot * (model.frequency + routine.word_cost()) } else { 0.0 };
    if blocks[1..].iter().map(|&block| gain(block)).sum::<f32>() <= owners_loss {
        return blocks.clear();
    }

    let frequency = blocks.iter().map(|&block| routine.blocks[block].frequency).sum();
    let shared = BlockData::new(tail, model.exit, model.exit_source, frequency, model.window_at_exit());
    let next = routine.blocks.next_idx();
    for &block in blocks.iter() {
        let data = &mut routine.blocks[block];
        let (kept, dropped) = data.steps.split_at(data.steps.len() - length);
        if let Some(trace) = &mut routine.trace {
            let pairs = routine.steps[tail].iter().zip(&routine.steps[dropped]);
            pairs.for_each(|(kept, dropped)| trace.merge(kept.source, dropped.source));
            trace.merge(shared.exit_source, data.exit_source);
            // The jump stands where the first of the dropped steps did.
            data.exit_source.position = routine.steps[dropped][0].source.position;
        }
        data.steps = kept;
        data.exit = Exit::Jump(next);
    }
    routine.blocks.push(shared);
}

/// Reorders the blocks' steps so that they end alike, and says for how many steps.
fn align_tails(routine: &mut Routine, blocks: &[Block]) -> usize {
    let mut depth = 0;
    while let Some(indices) = common_ending(routine, blocks, depth) {
        for (&block, index) in blocks.iter().zip(indices) {
            routine.move_step(block, index, routine.blocks[block].steps.len() - 1 - depth);
        }
        depth += 1;
    }
    depth
}

/// Where each block has a step that all could run just before their last `depth` steps.
fn common_ending(routine: &Routine, blocks: &[Block], depth: usize) -> Option<SmallVec<[usize; 8]>> {
    let rest = |block: Block| &routine.steps_of(block)[..routine.blocks[block].steps.len() - depth];
    could_be_last(rest(blocks[0])).find_map(|index| {
        let action = rest(blocks[0])[index].action;
        let can_share = match action {
            Action::Inst(inst) => inst.kind() != Kind::Barrier,
            Action::Call(call) => !routine.calls[call].returns_twice,
            _ => true,
        };
        if !can_share {
            return None;
        }
        let find = |&block: &Block| match rest(block) {
            [earlier @ .., last] if last.action == action => Some(earlier.len()),
            steps => could_be_last(steps).find(|&at| steps[at].action == action),
        };
        blocks.iter().map(find).collect()
    })
}
