//! Restores the rules of [`Dag`]'s control flow, which expansions and folded branches may have broken.

use base::{Block, IndexVec, List, index_vec};

use crate::{BlockData, Dag, Edge, Node, NodeData, Op};

/// Drops unreachable blocks, splits critical edges and numbers the blocks in reverse postorder.
/// Returns whether each node's block is still there.
pub(super) fn normalize(dag: &mut Dag) -> IndexVec<Node, bool> {
    let order = dag.graph().reverse_postorder();
    let mut entries: IndexVec<Block, u32> = index_vec![0; dag.blocks.len()];
    for &block in &order {
        dag.successors(block).iter().for_each(|edge| entries[edge.target] += 1);
    }

    let mut numbers: IndexVec<Block, Option<Block>> = index_vec![None; dag.blocks.len()];
    let mut blocks: IndexVec<Block, BlockData> = IndexVec::with_capacity(order.len());
    for &block in &order {
        numbers[block] = Some(blocks.push(dag.blocks[block]));
        let edges = dag.blocks[block].successors;
        for position in (0..edges.len()).filter(|_| edges.len() > 1) {
            if entries[dag.edges[edges][position].target] > 1 {
                let between = split_edge(dag, block, position);
                numbers.push(Some(blocks.push(dag.blocks[between])));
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

fn split_edge(dag: &mut Dag, from: Block, position: usize) -> Block {
    let (block, edges) = (dag.blocks.next_idx(), dag.blocks[from].successors);
    let target = std::mem::replace(&mut dag.edges[edges][position].target, block);
    let exit =
        dag.nodes.push(NodeData { op: Op::Jump, operands: List::EMPTY, block, ..dag[dag.blocks[from].exit] });
    dag.blocks.push(BlockData {
        exit,
        successors: dag.edges.list([Edge::always(target)]),
        ..BlockData::empty()
    })
}
