//! Threading jumps through empty blocks, and joining blocks that always run together.

use base::{Block, IndexVec, List, index_vec};

use crate::routine::{Exit, Reachability, Routine, Window};

/// Returns [`Routine::count_entries`].
pub fn simplify(routine: &mut Routine) -> IndexVec<Block, u32> {
    let mut entries = thread_jumps(routine);
    join_blocks(routine, &mut entries);
    entries
}

/// Counts entries on the way, and so visits only the blocks that stay reachable.
fn thread_jumps(routine: &mut Routine) -> IndexVec<Block, u32> {
    let destinations = destinations(routine);
    for &table in &routine.jump_tables {
        routine.block_lists[table].iter_mut().for_each(|block| *block = destinations[*block]);
    }
    let mut walk = Reachability::new(routine);
    while let Some(block) = walk.next() {
        match routine.blocks[block].exit {
            Exit::Branch { test, taken, otherwise, chance } => {
                let (taken, otherwise) = (destinations[taken], destinations[otherwise]);
                let is_impossible = |next: Block| routine.blocks[next].is_impossible();
                routine.blocks[block].exit = if taken == otherwise || is_impossible(taken) {
                    Exit::Jump(otherwise)
                } else if is_impossible(otherwise) {
                    Exit::Jump(taken)
                } else {
                    Exit::Branch { test, taken, otherwise, chance }
                };
            }
            _ => routine.blocks[block].retarget(|next| destinations[next]),
        }
        routine.each_successor(block, |next| walk.enter(next));
    }
    walk.entries
}

/// For each block, the first from it on that does something. An empty loop stands for itself.
fn destinations(routine: &Routine) -> IndexVec<Block, Block> {
    let mut destinations: IndexVec<Block, Block> = routine.blocks.indices().collect();
    let mut is_visited: IndexVec<Block, bool> = index_vec![false; routine.blocks.len()];
    let mut path = Vec::new();
    for (start, data) in routine.blocks.iter_enumerated() {
        let Some(next) = data.forwards_to() else { continue };
        if routine.blocks[next].forwards_to().is_none() {
            (destinations[start], is_visited[start]) = (next, true);
            continue;
        }
        let mut end = start;
        while let Some(next) = routine.blocks[end].forwards_to()
            && !std::mem::replace(&mut is_visited[end], true)
        {
            path.push(std::mem::replace(&mut end, next));
        }
        let destination = destinations[end];
        path.drain(..).for_each(|block| destinations[block] = destination);
    }
    destinations
}

fn join_blocks(routine: &mut Routine, entries: &mut IndexVec<Block, u32>) {
    let mut joins_previous: IndexVec<Block, bool> = index_vec![false; routine.blocks.len()];
    let mut heads = Vec::new();
    for (block, &count) in entries.iter_enumerated() {
        let data = &mut routine.blocks[block];
        if count == 0 {
            (data.steps, data.exit) = (List::EMPTY, Exit::Unreachable);
        } else if let Exit::Jump(next) = data.exit
            && entries[next] == 1
            && !data.is_frozen()
            && !routine.blocks[next].is_frozen()
        {
            joins_previous[next] = true;
            heads.push(block);
        }
    }
    // Starting only at the head of each run copies every step once.
    for block in heads.into_iter().filter(|&block| !joins_previous[block]) {
        while let Exit::Jump(next) = routine.blocks[block].exit
            && joins_previous[next]
        {
            routine.append_block(block, next);
            let tail = &mut routine.blocks[next];
            (tail.steps, tail.exit) = (List::EMPTY, Exit::Unreachable);
            if tail.window == Window::Opens {
                routine.blocks[block].window = Window::Opens;
            }
            entries[next] = 0;
        }
    }
}
