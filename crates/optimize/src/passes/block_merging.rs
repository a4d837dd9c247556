//! Control-flow simplification: appends each block to the one that jumps to it, if nothing else leads there.
//!
//! An empty block between two others stays. Its jump may be all that is left of a line, and the back end takes it
//! out if it costs anything.

use base::{Block, IndexVec, List, index_vec};
use rtl::{Draft, Op};

use crate::context::Context;
use crate::edit;

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let flow = draft.flow().clone();
    let order = flow.dominators.preorder();
    let mut entrances: IndexVec<Block, u32> = index_vec![0; draft.blocks.len()];
    order.iter().flat_map(|&block| flow.graph.successors(block)).for_each(|&next| entrances[next] += 1);
    let follower = |draft: &Draft, block: Block| {
        let &[edge] = draft.edges(block) else { return None };
        let is_jump = draft[draft.blocks[block].exit].op == Op::Jump;
        (is_jump && entrances[edge.target] == 1 && draft.blocks[edge.target].frequency.is_none())
            .then_some(edge)
    };

    let mut has_merged = false;
    for &head in order {
        if follower(draft, head).is_none() {
            continue;
        }
        draft.start(head);
        keep_body(draft, head);
        while let Some(edge) = follower(draft, head) {
            let tail = edge.target;
            for position in 0..edge.arguments.len() {
                draft.replace(draft.block_params(tail)[position], draft.arguments(edge)[position]);
            }
            keep_body(draft, tail);
            // The head takes over the tail's exit and edges.
            let old = draft.blocks[head];
            draft.blocks.swap(head, tail);
            (draft.blocks[head].params, draft.blocks[head].frequency) = (old.params, old.frequency);
            draft.blocks[tail].params = List::EMPTY;
            edit::clear_block(draft, tail);
        }
        draft.close();
        has_merged = true;
    }
    has_merged
}

fn keep_body(draft: &mut Draft, block: Block) {
    for position in draft.blocks[block].body.range() {
        draft.keep(draft.definitions.items()[position]);
    }
}
