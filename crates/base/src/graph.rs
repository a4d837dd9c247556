//! A control-flow graph's edges in both directions.

use crate::Block;

/// Parallel edges are kept, and predecessors are listed in block order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Graph {
    successor_starts: Vec<u32>,
    successors: Vec<Block>,
    predecessor_starts: Vec<u32>,
    predecessors: Vec<Block>,
}

impl Graph {
    /// `add_successors` appends one block's successors to the vector, and leaves the rest of it alone.
    pub fn new(block_count: usize, mut add_successors: impl FnMut(Block, &mut Vec<Block>)) -> Graph {
        let mut successor_starts = Vec::with_capacity(block_count + 1);
        let mut successors = Vec::with_capacity(block_count * 3 / 2);
        successor_starts.push(0);
        for block in 0..block_count {
            add_successors(Block::new(block), &mut successors);
            successor_starts.push(successors.len() as u32);
        }

        let mut predecessor_starts = vec![0; block_count + 1];
        for successor in &successors {
            predecessor_starts[successor.index()] += 1;
        }
        for block in 0..block_count {
            predecessor_starts[block + 1] += predecessor_starts[block];
        }
        let mut predecessors = vec![Block::ENTRY; successors.len()];
        for block in (0..block_count).rev() {
            for successor in run(&successors, &successor_starts, Block::new(block)) {
                predecessor_starts[successor.index()] -= 1;
                predecessors[predecessor_starts[successor.index()] as usize] = Block::new(block);
            }
        }
        Graph { successor_starts, successors, predecessor_starts, predecessors }
    }

    pub fn block_count(&self) -> usize {
        self.successor_starts.len() - 1
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.block_count()).map(Block::new)
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        run(&self.successors, &self.successor_starts, block)
    }

    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        run(&self.predecessors, &self.predecessor_starts, block)
    }

    /// The reachable blocks, each before its successors unless the edge closes a cycle.
    /// Where there is a choice, a block's first successor comes first.
    pub fn reverse_postorder(&self) -> Vec<Block> {
        let mut order = Vec::with_capacity(self.block_count());
        let mut seen = vec![false; self.block_count()];
        let mut stack = vec![(Block::ENTRY, self.successors(Block::ENTRY).iter())];
        seen[0] = true;
        while let Some((block, successors)) = stack.last_mut() {
            match successors.rfind(|next| !seen[next.index()]) {
                Some(&next) => {
                    seen[next.index()] = true;
                    stack.push((next, self.successors(next).iter()));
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
}

#[inline]
fn run<'a>(blocks: &'a [Block], starts: &[u32], block: Block) -> &'a [Block] {
    &blocks[starts[block.index()] as usize..starts[block.index() + 1] as usize]
}
