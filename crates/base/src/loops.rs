//! Natural loops and their nesting. A cycle with several entries is not a loop here.

use crate::{Block, Dominators, Graph, IndexVec, id, index_vec};

id! {
    /// Inner loops are numbered before the loops around them.
    pub struct Loop = "loop{}"
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loops {
    innermost: IndexVec<Block, Option<Loop>>,
    loops: IndexVec<Loop, LoopData>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct LoopData {
    header: Block,
    parent: Option<Loop>,
    depth: u32,
}

impl Loops {
    pub fn new(graph: &Graph, dominators: &Dominators) -> Loops {
        let mut innermost: IndexVec<Block, Option<Loop>> = index_vec![None; graph.block_count()];
        let mut loops: IndexVec<Loop, LoopData> = IndexVec::new();
        let mut outermost: IndexVec<Loop, Loop> = IndexVec::new();
        let mut pending = Vec::new();
        for &header in dominators.preorder().iter().rev() {
            pending.extend(
                graph.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)),
            );
            if pending.is_empty() {
                continue;
            }
            let this = loops.push(LoopData { header, parent: None, depth: 1 });
            outermost.push(this);
            innermost[header] = Some(this);
            while let Some(mut block) = pending.pop() {
                if let Some(mut inner) = innermost[block] {
                    while outermost[inner] != inner {
                        inner = std::mem::replace(&mut outermost[inner], this);
                    }
                    if inner == this {
                        continue;
                    }
                    outermost[inner] = this;
                    loops[inner].parent = Some(this);
                    block = loops[inner].header;
                } else {
                    innermost[block] = Some(this);
                }
                pending
                    .extend(graph.predecessors(block).iter().filter(|&&from| dominators.is_reachable(from)));
            }
        }
        for this in loops.indices().rev() {
            if let Some(parent) = loops[this].parent {
                loops[this].depth = loops[parent].depth + 1;
            }
        }
        Loops { innermost, loops }
    }

    pub fn count(&self) -> usize {
        self.loops.len()
    }

    /// Inner loops first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        (0..self.loops.len()).map(Loop::new)
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    pub fn header(&self, this: Loop) -> Block {
        self.loops[this].header
    }

    pub fn parent(&self, this: Loop) -> Option<Loop> {
        self.loops[this].parent
    }

    /// The loop that starts at this block.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&this| self.header(this) == block)
    }

    /// How many loops hold the block.
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |this| self.loops[this].depth)
    }

    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        std::iter::successors(self.innermost[block], |&this| self.parent(this)).find(|&this| this >= outer)
            == Some(outer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_loops_and_a_cycle_with_two_entries() {
        let edges: [&[usize]; 7] = [&[1], &[2], &[2, 3], &[1, 4], &[5, 6], &[6], &[5]];
        let graph =
            Graph::new(7, |block, out| out.extend(edges[block.index()].iter().map(|&to| Block::new(to))));
        let loops = Loops::new(&graph, &Dominators::new(&graph));
        let depths: Vec<u32> = graph.blocks().map(|block| loops.depth(block)).collect();
        assert_eq!(depths, [0, 1, 2, 1, 0, 0, 0]);
        let outer = loops.headed_by(Block::new(1)).unwrap();
        assert!(loops.contains(outer, Block::new(2)) && !loops.contains(outer, Block::new(4)));
    }
}
