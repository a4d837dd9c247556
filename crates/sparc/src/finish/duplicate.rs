//! Tail duplication: replacing a jump by a copy of the short block that it leads to.

use base::{Block, IndexVec, index_vec};

use crate::routine::{BlockData, Exit, Routine, Window};

const LONGEST_COPY: usize = 8;

/// By what factor the saving must exceed the cost: frequencies are mostly guesses, and words are certain.
const SAFETY_MARGIN: f32 = 8.0;

/// Whether it copied any.
pub fn duplicate_tails(routine: &mut Routine, entries: &IndexVec<Block, u32>) -> bool {
    let jumps = routine.blocks.iter_enumerated().filter_map(|(block, data)| match data.exit {
        Exit::Jump(next) if entries[block] > 0 => Some((block, next)),
        _ => None,
    });
    let jumps: Vec<_> = jumps.collect();

    // Layout will remove the most frequent jump into each block.
    let mut falling: IndexVec<Block, Option<Block>> = index_vec![None; routine.blocks.len()];
    for &(block, next) in &jumps {
        if falling[next].is_none_or(|other| routine.blocks[other].frequency < routine.blocks[block].frequency)
        {
            falling[next] = Some(block);
        }
    }
    let mut has_copied = false;
    for (block, next) in jumps {
        if falling[next] != Some(block)
            && block != next
            && pays(routine, &routine.blocks[block], &routine.blocks[next])
        {
            routine.append_block(block, next);
            let diverted = routine.blocks[block].frequency;
            routine.blocks[next].divert(diverted);
            has_copied = true;
        }
    }
    has_copied
}

fn pays(routine: &Routine, data: &BlockData, tail: &BlockData) -> bool {
    if data.is_frozen()
        || tail.is_frozen()
        || tail.window == Window::Opens
        || tail.steps.len() > LONGEST_COPY
        || routine.steps[tail.steps].iter().any(|step| step.inst().is_none())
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
    data.frequency * jumps_saved
        > (tail.steps.len() + exit_words - 1) as f32 * routine.word_cost() * SAFETY_MARGIN
}
