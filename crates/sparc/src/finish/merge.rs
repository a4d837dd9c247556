//! Sharing the steps that blocks with the same exit end in.

use std::hash::BuildHasher;

use base::{Block, IndexVec};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::{SmallVec, smallvec};

use super::body::{Body, Node};
use super::effects::{Effects, REACH};
use super::simplify::simplify;
use super::trace::Trace;
use crate::isa::Kind;
use crate::routine::{Action, CallId, Exit, Step};

type Group = SmallVec<[Block; 6]>;

/// Leaves the body simplified, and returns [`Body::count_entries`].
pub fn merge_tails(body: &mut Body, entries: &IndexVec<Block, u32>) -> IndexVec<Block, u32> {
    number_calls_by_value(body);
    let first_tail = body.blocks.next_idx();
    merge_among(body, |block, _| entries[block] > 0);
    let entries = simplify(body);
    if body.blocks.next_idx() == first_tail {
        return entries;
    }
    // Blocks that were merged whole can leave their predecessors with the same exit.
    merge_among(body, |block, node| {
        let last_successor = match node.exit {
            Exit::Invoke { normal, unwind, .. } => Some(normal.max(unwind)),
            _ => node.direct_edges().map(|(next, _)| next).max(),
        };
        entries[block] > 0 && last_successor >= Some(first_tail)
    });
    simplify(body)
}

fn merge_among(body: &mut Body, is_candidate: impl Fn(Block, &Node) -> bool) {
    let candidates =
        body.blocks.iter_enumerated().filter(|&(block, node)| is_candidate(block, node) && !node.is_frozen());
    let mut groups = Vec::new();
    let mut keyed = Vec::with_capacity(body.blocks.len());
    keyed.extend(candidates.filter_map(|(block, node)| Some((exit_hash(node)?, block))));
    add_groups(keyed, &mut groups);
    while let Some(mut group) = groups.pop() {
        let first = &body.blocks[group[0]];
        group.retain(|&mut block| same_exit(&body.blocks[block], first));
        share_exit(body, &group);
        let hottest = group.iter().map(|&block| body.blocks[block].frequency).fold(0.0, f32::max);
        if group.iter().filter(|&&block| !body.blocks[block].steps.is_empty()).count() < 2 {
            continue;
        }
        let mut alike = Vec::new();
        add_groups(commonest_endings(body, &group), &mut alike);
        for mut blocks in alike {
            share_steps(body, &mut blocks, hottest);
            if blocks.len() > 1 {
                groups.push(blocks);
            }
        }
    }
}

/// Makes equal calls have equal ids.
fn number_calls_by_value(body: &mut Body) {
    let mut first = FxHashMap::with_capacity_and_hasher(body.routine.calls.len(), FxBuildHasher);
    let ids: Vec<CallId> =
        body.routine.calls.iter_enumerated().map(|(id, call)| *first.entry(call).or_insert(id)).collect();
    if first.len() == ids.len() {
        return;
    }
    for node in &mut body.blocks {
        for step in &mut node.steps {
            if let Action::Call(call) = &mut step.action {
                *call = ids[call.index()];
            }
        }
        if let Exit::TailCall(call) = &mut node.exit {
            *call = ids[call.index()];
        }
    }
}

/// Collects the runs of two or more blocks with one key.
fn add_groups(mut keyed: Vec<(u64, Block)>, groups: &mut Vec<Group>) {
    keyed.sort_unstable();
    let runs = keyed.chunk_by(|a, b| a.0 == b.0).filter(|run| run.len() > 1);
    groups.extend(runs.map(|run| run.iter().map(|&(_, block)| block).collect()));
}

/// For each block, the hash of the step that could end it and that most of the others could end in too.
fn commonest_endings(body: &Body, group: &[Block]) -> Vec<(u64, Block)> {
    let mut endings = SmallVec::<[(u64, usize); 32]>::new();
    for (member, &block) in group.iter().enumerate() {
        let steps = &body.blocks[block].steps;
        for index in could_be_last(body, steps) {
            endings.push((FxBuildHasher.hash_one(steps[index].action), member));
        }
    }
    endings.sort_unstable();
    let mut best: SmallVec<[(usize, u64); 8]> = smallvec![(1, 0); group.len()];
    for run in endings.chunk_by(|a, b| a.0 == b.0) {
        for &(hash, member) in run {
            if run.len() > best[member].0 {
                best[member] = (run.len(), hash);
            }
        }
    }
    let shared = best.into_iter().zip(group).filter(|((count, _), _)| *count > 1);
    shared.map(|((_, hash), &block)| (hash, block)).collect()
}

/// The indices of the steps that could run after all the others, latest first.
fn could_be_last<'a>(body: &'a Body, steps: &'a [Step]) -> impl Iterator<Item = usize> + 'a {
    let (mut later, mut index) = (Effects::default(), steps.len());
    let mut limit = steps.len().saturating_sub(REACH);
    std::iter::from_fn(move || {
        while index > limit {
            index -= 1;
            let Some(effects) = body.ordering(&steps[index]) else {
                limit = index;
                return Some(index).filter(|index| index + 1 == steps.len());
            };
            let can_move = effects.commutes_with(later);
            later.add(effects);
            if can_move {
                return Some(index);
            }
        }
        None
    })
}

fn exit_hash(node: &Node) -> Option<u64> {
    let key = match node.exit {
        Exit::Jump(next) => (0, next.raw(), 0),
        Exit::Branch { taken, otherwise, .. } => (1, taken.raw(), otherwise.raw()),
        Exit::Invoke { normal, unwind, .. } => (2, normal.raw(), unwind.raw()),
        Exit::TailCall(call) => (3, call.raw(), 0),
        Exit::Return { .. } => (4, 0, 0),
        Exit::Unreachable => (5, 0, 0),
        Exit::Switch { .. } | Exit::Computed { .. } | Exit::AsmGoto { .. } => return None,
    };
    Some(FxBuildHasher.hash_one((key, node.window_at_exit())))
}

fn same_exit(a: &Node, b: &Node) -> bool {
    let without_chance = |mut exit| {
        if let Exit::Branch { chance, .. } = &mut exit {
            *chance = base::Probability::EVEN;
        }
        exit
    };
    without_chance(a.exit) == without_chance(b.exit) && a.window_at_exit() == b.window_at_exit()
}

/// Keeps one of the blocks that are nothing but the exit.
fn share_exit(body: &mut Body, group: &[Block]) {
    let mut kept = None;
    for &block in group {
        let node = &body.blocks[block];
        if node.steps.is_empty() && !matches!(node.exit, Exit::Jump(_)) {
            let (kept, frequency) = (*kept.get_or_insert(block), node.frequency);
            if kept != block {
                if let Some(trace) = &mut body.trace {
                    trace.merge(body.blocks[kept].exit_source, node.exit_source);
                }
                body.blocks[block].exit = Exit::Jump(kept);
                body.blocks[kept].frequency += frequency;
            }
        }
    }
}

/// Moves the blocks' common tail to a new block, and leaves in `blocks` those that now jump to it.
/// `hottest` is the frequency of the block with their exit that can be expected to fall into the successor.
fn share_steps(body: &mut Body, blocks: &mut Group, hottest: f32) {
    blocks.sort_by(|&a, &b| body.blocks[b].frequency.total_cmp(&body.blocks[a].frequency));
    let (owner, length) = (blocks[0], align_tails(body, blocks));
    if length == 0 {
        return blocks.clear();
    }
    let model = &body.blocks[owner];
    let tail = &model.steps[model.steps.len() - length..];
    let (exit_words, jumps_anyway) = match model.exit {
        Exit::Jump(_) => (1, model.frequency >= hottest),
        Exit::Unreachable => (0, false),
        // The last step would have filled the delay slot.
        _ => (1, false),
    };
    // A call at the start has nothing for its delay slot, and then the owner pays too.
    let lost_slot = f32::from(matches!(tail[0].action, Action::Call(_)));
    let gain = |block: Block| {
        let node = &body.blocks[block];
        let needs_jump = node.steps.len() > length;
        let words = length + exit_words - usize::from(needs_jump);
        let issued = if needs_jump { f32::from(!jumps_anyway) + lost_slot } else { 0.0 };
        words as f32 * body.word_cost - issued * node.frequency
    };
    blocks.retain(|&mut block| block == owner || gain(block) > 0.0);
    let owners_loss =
        if model.steps.len() > length { lost_slot * (model.frequency + body.word_cost) } else { 0.0 };
    if blocks[1..].iter().map(|&block| gain(block)).sum::<f32>() <= owners_loss {
        return blocks.clear();
    }

    let frequency = blocks.iter().map(|&block| body.blocks[block].frequency).sum();
    let shared = Node::new(tail.to_vec(), model.exit, model.exit_source, frequency, model.window_at_exit());
    let next = body.blocks.next_idx();
    for &block in blocks.iter() {
        let node = &mut body.blocks[block];
        if let Some(trace) = &mut body.trace {
            note_shared_tail(trace, node, &shared);
        }
        node.steps.truncate(node.steps.len() - length);
        node.exit = Exit::Jump(next);
    }
    body.blocks.push(shared);
}

/// The jump to `tail` will stand where the first of the block's dropped steps did.
fn note_shared_tail(trace: &mut Trace, node: &mut Node, tail: &Node) {
    let dropped = &node.steps[node.steps.len() - tail.steps.len()..];
    tail.steps.iter().zip(dropped).for_each(|(kept, dropped)| trace.merge(kept.source, dropped.source));
    trace.merge(tail.exit_source, node.exit_source);
    node.exit_source.position = dropped[0].source.position;
}

/// Reorders the blocks' steps so that they end alike, and says for how many steps.
fn align_tails(body: &mut Body, blocks: &[Block]) -> usize {
    let mut depth = 0;
    while let Some(indices) = common_ending(body, blocks, depth) {
        for (&block, index) in blocks.iter().zip(indices) {
            let steps = &mut body.blocks[block].steps;
            let end = steps.len() - depth;
            if let Some(trace) = &mut body.trace {
                trace.pass(&steps[index], &steps[index + 1..end]);
            }
            steps[index..end].rotate_left(1);
        }
        depth += 1;
    }
    depth
}

/// Where each block has a step that all could run just before their last `depth` steps.
fn common_ending(body: &Body, blocks: &[Block], depth: usize) -> Option<SmallVec<[usize; 8]>> {
    let rest = |block: Block| &body.blocks[block].steps[..body.blocks[block].steps.len() - depth];
    could_be_last(body, rest(blocks[0])).find_map(|index| {
        let action = rest(blocks[0])[index].action;
        let can_share = match action {
            Action::Inst(inst) => inst.op.kind() != Kind::Barrier,
            Action::Call(call) => !body.routine.calls[call].returns_twice,
            _ => true,
        };
        if !can_share {
            return None;
        }
        let find = |&block: &Block| match rest(block) {
            [earlier @ .., last] if last.action == action => Some(earlier.len()),
            steps => could_be_last(body, steps).find(|&at| steps[at].action == action),
        };
        blocks.iter().map(find).collect()
    })
}
