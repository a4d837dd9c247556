//! A control-flow graph's edges in both directions.

use crate::{Block, Groups};

/// Parallel edges are kept, and predecessors are listed in block order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    successors: Groups<Block, Block>,
    predecessors: Groups<Block, Block>,
}

impl Graph {
    /// `add_successors` appends one block's successors to the vector, and leaves the rest of it alone.
    pub fn new(block_count: usize, add_successors: impl FnMut(Block, &mut Vec<Block>)) -> Graph {
        let successors = Groups::from_fn(block_count, block_count * 3 / 2, add_successors);
        let edges_from = |from: Block| successors[from].iter().map(move |&to| (to, from));
        let predecessors =
            Groups::from_pairs(block_count, (0..block_count).map(Block::new).flat_map(edges_from));
        Graph { successors, predecessors }
    }

    pub fn block_count(&self) -> usize {
        self.successors.key_count()
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.block_count()).map(Block::new)
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    pub fn edge_count(&self) -> usize {
        self.successors.item_count()
    }

    /// Where a block's edges are among all, for tables that run parallel to them.
    #[inline]
    pub fn edge_range(&self, block: Block) -> std::ops::Range<usize> {
        self.successors.range(block)
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    pub fn reverse_postorder(&self) -> Vec<Block> {
        reverse_postorder(self.block_count(), |block| self.successors(block).iter().copied())
    }
}

/// The reachable blocks, each before its successors unless the edge closes a cycle.
/// Where there is a choice, a block's first successor comes first.
pub fn reverse_postorder<I: DoubleEndedIterator<Item = Block>>(
    block_count: usize,
    successors: impl Fn(Block) -> I,
) -> Vec<Block> {
    let mut order = Vec::with_capacity(block_count);
    let mut seen = vec![false; block_count];
    let mut stack = Vec::with_capacity(block_count.min(64));
    stack.push((Block::ENTRY, successors(Block::ENTRY)));
    seen[0] = true;
    while let Some((block, rest)) = stack.last_mut() {
        match rest.rfind(|next| !seen[next.index()]) {
            Some(next) => {
                seen[next.index()] = true;
                stack.push((next, successors(next)));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
