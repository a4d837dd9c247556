//! Replacing a jump by a copy of the short block that it leads to.

use base::{Block, IndexVec, index_vec};

use super::body::{Body, Node, Window};
use crate::routine::{Action, Exit};

const LONGEST_COPY: usize = 8;

/// Whether it copied any.
pub fn duplicate_tails(body: &mut Body, entries: &IndexVec<Block, u32>) -> bool {
    let jumps = body.blocks.iter_enumerated().filter_map(|(block, node)| match node.exit {
        Exit::Jump(next) if entries[block] > 0 => Some((block, next)),
        _ => None,
    });
    let jumps: Vec<_> = jumps.collect();

    // Layout will remove the most frequent jump into each block.
    let mut falling: IndexVec<Block, Option<Block>> = index_vec![None; body.blocks.len()];
    for &(block, next) in &jumps {
        if falling[next].is_none_or(|other| body.blocks[other].frequency < body.blocks[block].frequency) {
            falling[next] = Some(block);
        }
    }
    let mut has_copied = false;
    for (block, next) in jumps {
        if falling[next] != Some(block)
            && block != next
            && pays(body, &body.blocks[block], &body.blocks[next])
        {
            let [node, tail] = body.both_mut(block, next);
            node.steps.extend_from_slice(&tail.steps);
            (node.exit, node.exit_source) = (tail.exit, tail.exit_source);
            tail.frequency = (tail.frequency - node.frequency).max(tail.frequency / 16.0);
            has_copied = true;
        }
    }
    has_copied
}

fn pays(body: &Body, node: &Node, tail: &Node) -> bool {
    let is_plain = |action: &Action| matches!(action, Action::Inst(_));
    if node.is_frozen()
        || tail.is_frozen()
        || tail.window == Window::Opens
        || tail.steps.len() > LONGEST_COPY
        || !tail.steps.iter().all(|step| is_plain(&step.action))
    {
        return false;
    }
    let (exit_words, jumps_saved) = match tail.exit {
        // Whether an empty one is worth copying is better decided once delay slots are filled.
        Exit::Return { .. } if tail.steps.is_empty() => return false,
        Exit::Return { .. } | Exit::TailCall(_) => (1, 1.0),
        // The copy may have neither successor after it.
        Exit::Branch { chance, .. } => (3, chance.get().max(chance.complement().get())),
        _ => return false,
    };
    node.frequency * jumps_saved > (tail.steps.len() + exit_words - 1) as f32 * body.word_cost * DOUBT
}

/// Frequencies are mostly guesses, and words are certain.
const DOUBT: f32 = 8.0;
