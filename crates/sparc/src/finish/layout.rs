//! The order of blocks. Edges are made to fall through in the order of what that saves, as Pettis and Hansen
//! do. A jump saves more than a branch, so a loop that ends in one is rotated until it ends in a branch.

use base::{Block, IndexVec, index_vec};

use super::liveness::Liveness;
use super::movable::Movable;
use crate::routine::{BlockData, DelaySlot, Exit, Routine};

/// What taking a branch costs over falling through it, in instructions.
const TAKEN_COST: f32 = 0.05;

/// The chances of an edge that should fall through all the same, if that lets the branch fill its delay slot.
const UNLIKELY_BUT_NOT_RARE: std::ops::Range<f32> = 0.05..0.5;

/// A chain that runs less often than this goes to the end.
const COLD: f32 = 1.0 / 128.0;

pub fn as_written(routine: &Routine) -> Vec<Block> {
    let entries = routine.count_entries();
    let rest = routine.blocks.indices().filter(|&block| entries[block] > 0 && block != routine.entry);
    std::iter::once(routine.entry).chain(rest).collect()
}

pub fn by_frequency(routine: &Routine, entries: &IndexVec<Block, u32>, live: &Liveness) -> Vec<Block> {
    let ranked = reverse_postorder(routine, entries);
    let mut is_earlier: IndexVec<Block, bool> = index_vec![false; routine.blocks.len()];
    let (mut edges, mut keys) = (Vec::with_capacity(2 * ranked.len()), Vec::with_capacity(2 * ranked.len()));
    for &block in &ranked {
        let data = &routine.blocks[block];
        is_earlier[block] = true;
        // By falling saving, and then in this order. The bits of a positive float order as it does.
        let mut add = |to: Block, saving: f32| {
            keys.push(u64::from(!saving.max(0.0).to_bits()) << 32 | edges.len() as u64);
            edges.push((block, to));
        };
        match data.exit {
            Exit::Jump(to) | Exit::Invoke { normal: to, .. } | Exit::AsmGoto { fallthrough: to, .. } => {
                let is_avoidable = routine.blocks[to].only_returns() && matches!(data.exit, Exit::Jump(_));
                add(to, routine.word_cost() + if is_avoidable { TAKEN_COST } else { 1.0 } * data.frequency);
            }
            Exit::Branch { taken, otherwise, chance, .. } => {
                let (low, high) = (taken.min(otherwise), taken.max(otherwise));
                for (to, other) in [(low, high), (high, low)] {
                    let chance = if to == taken { chance } else { chance.complement() }.get();
                    let saving = || branch_saving(routine, entries, live, data, [to, other], chance);
                    add(to, if is_earlier[to] { 0.0 } else { saving() });
                }
            }
            _ => {}
        }
    }
    keys.sort_unstable();

    let mut chains = Chains::new(routine.blocks.len());
    for (from, to) in keys.into_iter().map(|key| edges[key as u32 as usize]) {
        if to != routine.entry {
            chains.link(from, to);
        }
    }
    let (mut order, mut cold) = (Vec::with_capacity(ranked.len()), Vec::new());
    for head in ranked.into_iter().filter(|&block| !chains.has_previous[block]) {
        let is_cold =
            head != routine.entry && chains.from(head).all(|block| routine.blocks[block].frequency < COLD);
        if is_cold { &mut cold } else { &mut order }.extend(chains.from(head));
    }
    order.append(&mut cold);
    order
}

/// What a branch gains by falling into `to`, which it does with the given chance, and not into `other`.
fn branch_saving(
    routine: &Routine,
    entries: &IndexVec<Block, u32>,
    live: &Liveness,
    data: &BlockData,
    [to, other]: [Block; 2],
    chance: f32,
) -> f32 {
    // With neither successor next, the rarer edge needs a jump. One that nothing else enters can always be next.
    let jump = if entries[other] > 1 {
        chance.min(1.0 - chance) * data.frequency + routine.word_cost()
    } else {
        0.0
    };
    // Only the taken edge can fill the slot with a step that the other path must not run.
    let wants_other_taken = data.slot == DelaySlot::Empty
        && UNLIKELY_BUT_NOT_RARE.contains(&chance)
        && entries[to] == 1
        && needs_annulling(routine, entries, live, other, to);
    let preference = if wants_other_taken { 1.0 } else { chance };
    jump + TAKEN_COST * preference * data.frequency
}

/// Whether a branch can fill its slot from `from` only by annulling it on the way to `other`.
fn needs_annulling(
    routine: &Routine,
    entries: &IndexVec<Block, u32>,
    live: &Liveness,
    from: Block,
    other: Block,
) -> bool {
    let movable = Movable::choices(routine, from, entries);
    movable.first().is_some()
        && (entries[from] > 1 || movable.speculable(routine, live.on_entry[other]).is_none())
}

/// Blocks that are named but never reached come last. Finishing has changed the edges, so no earlier order will do.
fn reverse_postorder(routine: &Routine, entries: &IndexVec<Block, u32>) -> Vec<Block> {
    let mut is_seen: IndexVec<Block, bool> = index_vec![false; entries.len()];
    let (mut order, mut stack) = (Vec::with_capacity(entries.len()), Vec::with_capacity(2 * entries.len()));
    stack.push((routine.entry, false));
    while let Some((block, is_done)) = stack.pop() {
        if is_done {
            order.push(block);
        } else if !std::mem::replace(&mut is_seen[block], true) {
            stack.push((block, true));
            routine.each_successor(block, |next| stack.push((next, false)));
        }
    }
    order.reverse();
    order.extend(entries.indices().filter(|&block| !is_seen[block] && entries[block] > 0));
    order
}

struct Chains {
    next: IndexVec<Block, Option<Block>>,
    has_previous: IndexVec<Block, bool>,
    /// For the first block of a chain its last, and for the last its first.
    other_end: IndexVec<Block, Block>,
}

impl Chains {
    fn new(count: usize) -> Chains {
        let other_end = (0..count).map(Block::new).collect();
        Chains { next: index_vec![None; count], has_previous: index_vec![false; count], other_end }
    }

    fn link(&mut self, from: Block, to: Block) {
        let (first, last) = (self.other_end[from], self.other_end[to]);
        if self.next[from].is_none() && !self.has_previous[to] && first != to {
            (self.next[from], self.has_previous[to]) = (Some(to), true);
            (self.other_end[first], self.other_end[last]) = (last, first);
        }
    }

    fn from(&self, head: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(head), |&block| self.next[block])
    }
}
