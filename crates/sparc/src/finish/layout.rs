//! The order of blocks. Edges are made to fall through in the order of what that saves, as Pettis and Hansen
//! do. A jump saves more than a branch, so a loop that ends in one is rotated until it ends in a branch.

use base::{Block, IndexVec, index_vec};

use super::body::{Body, Node, Slot};
use super::liveness::Liveness;
use super::movable::Movable;
use crate::routine::Exit;

/// What taking a branch costs over falling through it, in instructions.
const TAKEN_COST: f32 = 0.05;

/// A chain that runs less often than this goes to the end.
const COLD: f32 = 1.0 / 128.0;

pub fn as_written(body: &Body) -> Vec<Block> {
    let entries = body.count_entries();
    let rest = body.blocks.indices().filter(|&block| entries[block] > 0 && block != body.entry);
    std::iter::once(body.entry).chain(rest).collect()
}

pub fn by_frequency(body: &Body, entries: &IndexVec<Block, u32>, live: &Liveness) -> Vec<Block> {
    let rank = ranks(body, entries);
    let mut edges = Vec::with_capacity(body.blocks.len() * 2);
    for (block, node) in body.blocks.iter_enumerated().filter(|&(block, _)| entries[block] > 0) {
        let mut add = |to: Block, saving: f32| {
            // The bits of a positive float order as it does.
            edges.push((!saving.max(0.0).to_bits(), rank[block], block, to));
        };
        match node.exit {
            Exit::Jump(to) | Exit::Invoke { normal: to, .. } | Exit::AsmGoto { fallthrough: to, .. } => {
                let is_avoidable = body.blocks[to].only_returns() && matches!(node.exit, Exit::Jump(_));
                add(to, body.word_cost + if is_avoidable { TAKEN_COST } else { 1.0 } * node.frequency);
            }
            Exit::Branch { taken, otherwise, chance, .. } => {
                let sides = [(taken, otherwise, chance.get()), (otherwise, taken, chance.complement().get())];
                for (to, other, chance) in sides {
                    let closes_loop = rank[to] <= rank[block];
                    let saving = branch_saving(body, entries, live, node, [to, other], chance);
                    add(to, if closes_loop { 0.0 } else { saving });
                }
            }
            _ => {}
        }
    }
    edges.sort_unstable();

    let mut chains = Chains::new(body.blocks.len());
    for (_, _, from, to) in edges {
        if to != body.entry {
            chains.link(from, to);
        }
    }
    let heads = body.blocks.indices().filter(|&block| entries[block] > 0 && !chains.has_previous[block]);
    let place = |head: Block| {
        let is_cold = chains.from(head).all(|block| body.blocks[block].frequency < COLD);
        (head != body.entry, is_cold, rank[head], head)
    };
    let mut heads: Vec<_> = heads.map(place).collect();
    heads.sort_unstable();
    heads.into_iter().flat_map(|(.., head)| chains.from(head)).collect()
}

/// What a branch gains by falling into `to`, which it does with the given chance, and not into `other`.
fn branch_saving(
    body: &Body,
    entries: &IndexVec<Block, u32>,
    live: &Liveness,
    node: &Node,
    [to, other]: [Block; 2],
    chance: f32,
) -> f32 {
    // With neither successor next, the rarer edge needs a jump. One that nothing else enters can always be next.
    let jump =
        if entries[other] > 1 { chance.min(1.0 - chance) * node.frequency + body.word_cost } else { 0.0 };
    // Only the taken edge can fill the slot with a step that the other path must not run.
    let wants_other_taken = node.slot == Slot::Empty
        && (0.05..0.5).contains(&chance)
        && entries[to] == 1
        && needs_annulling(body, entries, live, other, to);
    let preference = if wants_other_taken { 1.0 } else { chance };
    jump + TAKEN_COST * preference * node.frequency
}

/// Whether a branch can fill its slot from `from` only by annulling it on the way to `other`.
fn needs_annulling(
    body: &Body,
    entries: &IndexVec<Block, u32>,
    live: &Liveness,
    from: Block,
    other: Block,
) -> bool {
    let movable = Movable::choices(body, from, entries);
    movable.first().is_some() && (entries[from] > 1 || movable.harmless(body, live.on_entry[other]).is_none())
}

/// Each block's place in a reverse postorder.
fn ranks(body: &Body, entries: &IndexVec<Block, u32>) -> IndexVec<Block, u32> {
    const UNSEEN: u32 = u32::MAX;
    let mut rank = index_vec![UNSEEN; entries.len()];
    let mut next_rank = entries.len() as u32;
    let mut stack = vec![(body.entry, false)];
    while let Some((block, is_done)) = stack.pop() {
        if is_done {
            next_rank -= 1;
            rank[block] = next_rank;
        } else if rank[block] == UNSEEN {
            rank[block] = 0;
            stack.push((block, true));
            body.each_successor(block, |next| stack.push((next, false)));
        }
    }
    rank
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
