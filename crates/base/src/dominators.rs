//! The dominator tree, by Georgiadis's Semi-NCA algorithm.

use crate::{Block, Graph, IndexVec, index_vec};

const NONE: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dominators {
    nodes: IndexVec<Block, TreeNode>,
    preorder: Vec<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct TreeNode {
    parent: Block,
    /// The position in `preorder`, or `NONE` for an unreachable block.
    position: u32,
    /// Counts the block itself; zero if it is unreachable.
    descendants: u32,
}

impl Dominators {
    pub fn new(graph: &Graph) -> Dominators {
        let unreachable = TreeNode { parent: Block::ENTRY, position: NONE, descendants: 0 };
        let mut nodes = index_vec![unreachable; graph.block_count()];
        let (visits, postorder) = immediate_dominators(graph);
        for visit in &visits {
            nodes[visit.block].parent = visits[visit.parent as usize].block;
        }
        for &block in &postorder {
            nodes[block].descendants += 1;
            if block != Block::ENTRY {
                let TreeNode { parent, descendants, .. } = nodes[block];
                nodes[parent].descendants += descendants;
            }
        }

        let mut preorder = vec![Block::ENTRY; postorder.len()];
        let mut next_child = index_vec![1; graph.block_count()];
        nodes[Block::ENTRY].position = 0;
        for &block in postorder.iter().rev().skip(1) {
            let node = &mut nodes[block];
            node.position = next_child[node.parent];
            next_child[node.parent] += node.descendants;
            next_child[block] = node.position + 1;
            preorder[node.position as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// The reachable blocks, each followed by those that it dominates. Siblings are in reverse postorder,
    /// so a block also comes before its successors unless the edge closes a cycle.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].position != NONE
    }

    /// Where a reachable block is in [`Dominators::preorder`].
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.nodes[block].position
    }

    /// The positions of a reachable block and of all that it dominates.
    pub fn subtree(&self, block: Block) -> std::ops::Range<u32> {
        self.nodes[block].position..self.nodes[block].position + self.nodes[block].descendants
    }

    /// The immediate dominator. The entry is its own.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        self.nodes[block].parent
    }

    /// Every reachable block dominates itself; an unreachable one takes no part in the relation.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let above = self.nodes[above];
        self.nodes[below].position.wrapping_sub(above.position) < above.descendants
    }

    /// The lowest block that dominates two reachable blocks. It climbs from `first`.
    pub fn common(&self, mut first: Block, second: Block) -> Block {
        if self.dominates(second, first) {
            return second;
        }
        while !self.dominates(first, second) {
            first = self.parent(first);
        }
        first
    }
}

/// A block in depth-first order; the other fields are positions in that order.
#[derive(Clone, Copy)]
struct Visit {
    block: Block,
    /// The depth-first parent, and in the end the immediate dominator.
    parent: u32,
    semidominator: u32,
    ancestor: u32,
    lowest: u32,
}

fn immediate_dominators(graph: &Graph) -> (Vec<Visit>, Vec<Block>) {
    let mut numbers: IndexVec<Block, u32> = index_vec![NONE; graph.block_count()];
    let mut visits = Vec::with_capacity(graph.block_count());
    let mut postorder = Vec::with_capacity(graph.block_count());
    let mut stack = Vec::with_capacity(graph.block_count());
    stack.push((Block::ENTRY, graph.successors(Block::ENTRY).iter()));
    numbers[Block::ENTRY] = 0;
    visits.push(Visit { block: Block::ENTRY, parent: 0, semidominator: 0, ancestor: 0, lowest: 0 });
    while let Some((block, successors)) = stack.last_mut() {
        let Some(&next) = successors.rfind(|&&next| numbers[next] == NONE) else {
            postorder.push(*block);
            stack.pop();
            continue;
        };
        let (parent, number) = (numbers[*block], visits.len() as u32);
        numbers[next] = number;
        visits.push(Visit { block: next, parent, semidominator: number, ancestor: parent, lowest: number });
        stack.push((next, graph.successors(next).iter()));
    }

    let mut path = Vec::new();
    for number in (1..visits.len()).rev() {
        let mut semidominator = visits[number].parent;
        for &predecessor in graph.predecessors(visits[number].block) {
            if numbers[predecessor] != NONE {
                let lowest = compress(&mut visits, numbers[predecessor] as usize, number, &mut path);
                semidominator = semidominator.min(lowest);
            }
        }
        visits[number].semidominator = semidominator;
        visits[number].lowest = semidominator;
    }
    for number in 1..visits.len() {
        let mut dominator = visits[number].parent;
        while dominator > visits[number].semidominator {
            dominator = visits[dominator as usize].parent;
        }
        visits[number].parent = dominator;
    }
    (visits, postorder)
}

/// The lowest semidominator among `start` and its ancestors that come after `current`.
fn compress(visits: &mut [Visit], start: usize, current: usize, path: &mut Vec<usize>) -> u32 {
    let mut top = start;
    while visits[top].ancestor as usize > current {
        path.push(top);
        top = visits[top].ancestor as usize;
    }
    while let Some(below) = path.pop() {
        visits[below].lowest = visits[below].lowest.min(visits[top].lowest);
        visits[below].ancestor = visits[top].ancestor;
        top = below;
    }
    visits[start].lowest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches_avoiding(graph: &Graph, target: Block, avoided: Option<Block>) -> bool {
        let (mut seen, mut stack) = (vec![false; graph.block_count()], vec![Block::ENTRY]);
        while let Some(block) = stack.pop() {
            if Some(block) != avoided && !std::mem::replace(&mut seen[block.index()], true) {
                stack.extend(graph.successors(block));
            }
        }
        seen[target.index()]
    }

    #[test]
    fn random_graphs_agree_with_the_definition() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let count = random.usize(1..14);
            let graph = Graph::new(count, |_, out| {
                out.extend((0..random.usize(0..4)).map(|_| Block::new(random.usize(0..count))));
            });
            let dominators = Dominators::new(&graph);
            for above in graph.blocks() {
                for below in graph.blocks() {
                    let expected = reaches_avoiding(&graph, below, None)
                        && !reaches_avoiding(&graph, below, Some(above));
                    assert_eq!(
                        dominators.dominates(above, below),
                        expected,
                        "{above} over {below}: {graph:?}"
                    );
                }
            }
        }
    }
}
