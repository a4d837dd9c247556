//! Dominance frontiers, by the method of Cooper, Harvey and Kennedy.

use crate::{Block, ControlFlow, Groups, IndexVec, index_vec};

pub struct Frontiers {
    frontiers: Groups<Block, Block>,
    /// The number of the last search that found each block.
    found_by: IndexVec<Block, u32>,
    searches: u32,
}

impl Frontiers {
    pub fn new(ControlFlow { graph, dominators, .. }: &ControlFlow) -> Frontiers {
        let mut last_join: IndexVec<Block, Option<Block>> = index_vec![None; graph.block_count()];
        let mut pairs = Vec::new();
        for &join in dominators.preorder() {
            for &from in graph.predecessors(join).iter().filter(|&&from| dominators.is_reachable(from)) {
                let mut runner = from;
                while runner != dominators.parent(join) && last_join[runner].replace(join) != Some(join) {
                    pairs.push((runner, join));
                    runner = dominators.parent(runner);
                }
            }
        }
        let frontiers = Groups::from_pairs(graph.block_count(), pairs.iter().copied());
        Frontiers { frontiers, found_by: index_vec![0; graph.block_count()], searches: 0 }
    }

    /// Replaces `joins` with the iterated frontier: the blocks where definitions in `blocks` meet others.
    pub fn iterated(&mut self, blocks: &[Block], joins: &mut Vec<Block>) {
        self.searches += 1;
        joins.clear();
        let mut next = 0;
        while let Some(&block) = blocks.get(next).or_else(|| joins.get(next - blocks.len())) {
            next += 1;
            for &join in &self.frontiers[block] {
                if std::mem::replace(&mut self.found_by[join], self.searches) != self.searches {
                    joins.push(join);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Graph;

    #[test]
    fn a_definition_in_one_arm_of_a_loop_meets_others_at_the_latch_and_the_header() {
        let edges: [&[usize]; 6] = [&[1], &[2, 3], &[4], &[4], &[1, 5], &[]];
        let graph =
            Graph::new(6, |block, out| out.extend(edges[block.index()].iter().map(|&to| Block::new(to))));
        let mut joins = Vec::new();
        Frontiers::new(&ControlFlow::new(graph)).iterated(&[Block::new(2)], &mut joins);
        assert_eq!(joins, [4, 1]);
    }
}
