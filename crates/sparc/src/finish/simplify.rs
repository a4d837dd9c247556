//! Chaining branches through empty blocks, and joining blocks that always run together.

use base::{Block, IndexVec, index_vec};

use super::body::{Body, Window};
use crate::routine::Exit;

/// Returns [`Body::count_entries`].
pub fn simplify(body: &mut Body) -> IndexVec<Block, u32> {
    chain_branches(body);
    let mut entries = body.count_entries();
    join_blocks(body, &mut entries);
    entries
}

fn chain_branches(body: &mut Body) {
    let destinations = destinations(body);
    for &table in &body.routine.jump_tables {
        body.routine.block_lists[table].iter_mut().for_each(|block| *block = destinations[*block]);
    }
    for block in body.blocks.indices() {
        body.blocks[block].retarget(|next| destinations[next]);
        let Exit::Branch { taken, otherwise, .. } = body.blocks[block].exit else { continue };
        let is_impossible = |next: Block| body.blocks[next].is_impossible();
        if taken == otherwise || is_impossible(taken) {
            body.blocks[block].exit = Exit::Jump(otherwise);
        } else if is_impossible(otherwise) {
            body.blocks[block].exit = Exit::Jump(taken);
        }
    }
}

/// For each block, the first from it on that does something. An empty loop stands for itself.
fn destinations(body: &Body) -> IndexVec<Block, Block> {
    let mut destinations: IndexVec<Block, Block> = body.blocks.indices().collect();
    let mut is_visited: IndexVec<Block, bool> = index_vec![false; body.blocks.len()];
    let mut path = Vec::new();
    for start in body.blocks.indices() {
        if body.blocks[start].forwards_to().is_none() {
            continue;
        }
        let mut end = start;
        while let Some(next) = body.blocks[end].forwards_to()
            && !std::mem::replace(&mut is_visited[end], true)
        {
            path.push(std::mem::replace(&mut end, next));
        }
        let destination = destinations[end];
        path.drain(..).for_each(|block| destinations[block] = destination);
    }
    destinations
}

fn join_blocks(body: &mut Body, entries: &mut IndexVec<Block, u32>) {
    let mut joins_previous: IndexVec<Block, bool> = index_vec![false; body.blocks.len()];
    let mut heads = Vec::new();
    for (block, &count) in entries.iter_enumerated() {
        let node = &mut body.blocks[block];
        if count == 0 {
            node.steps.clear();
            node.exit = Exit::Unreachable;
        } else if let Exit::Jump(next) = node.exit
            && entries[next] == 1
            && !node.is_frozen()
            && !body.blocks[next].is_frozen()
        {
            joins_previous[next] = true;
            heads.push(block);
        }
    }
    // Starting only at the head of each run copies every step once.
    for block in heads.into_iter().filter(|&block| !joins_previous[block]) {
        while let Exit::Jump(next) = body.blocks[block].exit
            && joins_previous[next]
        {
            let [node, tail] = body.both_mut(block, next);
            node.steps.append(&mut tail.steps);
            (node.exit, node.exit_source) =
                (std::mem::replace(&mut tail.exit, Exit::Unreachable), tail.exit_source);
            if tail.window == Window::Opens {
                node.window = Window::Opens;
            }
            entries[next] = 0;
        }
    }
}
