//! Restores the rules of [`Dag`]'s control flow, which expansions and folded branches may have broken.

use base::{Block, IndexVec, List, index_vec};

use crate::{BlockData, Dag, Edge, Node, NodeData, Op};

/// Drops unreachable blocks, splits critical edges and numbers the blocks in reverse postorder.
/// Returns whether each node's block is still there.
pub(super) fn normalize(dag: &mut Dag) -> IndexVec<Node, bool> {
    let order = base::reverse_postorder(dag.blocks.len(), |block| {
        dag.successors(block).iter().map(|edge| edge.target)
    });
    let mut entries: IndexVec<Block, u32> = index_vec![0; dag.blocks.len()];
    for &block in &order {
        dag.successors(block).iter().for_each(|edge| entries[edge.target] += 1);
    }

    let mut numbers: IndexVec<Block, Option<Block>> = IndexVec::with_capacity(dag.blocks.len() * 3 / 2);
    numbers.resize(dag.blocks.len(), None);
    let mut blocks: IndexVec<Block, BlockData> = IndexVec::with_capacity(order.len() * 3 / 2);
    for &block in &order {
        numbers[block] = Some(blocks.push(dag.blocks[block]));
        let edges = dag.blocks[block].successors;
        for position in (0..edges.len()).filter(|_| edges.len() > 1) {
            if entries[dag.edges[edges][position].target] > 1 {
                let between = split_edge(dag, block, position, numbers.next_idx());
                numbers.push(Some(blocks.push(between)));
            }
        }
    }
    for data in &blocks {
        for edge in &mut dag.edges[data.successors] {
            edge.target = numbers[edge.target].expect("a reachable block's successors are reachable");
        }
    }
    dag.blocks = blocks;
    let renumber = |data: &mut NodeData| {
        let number = numbers[data.block];
        data.block = number.unwrap_or(data.block);
        number.is_some()
    };
    dag.nodes.iter_mut().map(renumber).collect()
}

/// Gives the new block, whose number for now is `block`.
fn split_edge(dag: &mut Dag, from: Block, position: usize, block: Block) -> BlockData {
    let edges = dag.blocks[from].successors;
    let target = std::mem::replace(&mut dag.edges[edges][position].target, block);
    let exit =
        dag.nodes.push(NodeData { op: Op::Jump, operands: List::EMPTY, block, ..dag[dag.blocks[from].exit] });
    BlockData { exit, successors: dag.edges.list([Edge::always(target)]), ..BlockData::empty() }
}
