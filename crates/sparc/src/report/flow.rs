//! The control flow of the final code, read from its words.

use std::collections::BTreeMap;
use std::ops::Range;

use regalloc::Inst;

use super::Stages;
use crate::isa::{Bits, Op, decode};
use crate::selected::Exit;

pub struct CodeBlock {
    /// Delay slots included.
    pub words: Range<usize>,
    /// Positions among the blocks.
    pub successors: Vec<usize>,
}

/// In the order of their addresses.
pub fn code_blocks(stages: Stages<'_>) -> Vec<CodeBlock> {
    let count = stages.code.words.len();
    let exits: BTreeMap<usize, Vec<usize>> = (0..count).filter_map(|word| transfer(stages, word)).collect();
    let led_to = exits.iter().flat_map(|(&end, targets)| targets.iter().copied().chain([end]));
    let mut starts: Vec<usize> = led_to.chain([0]).filter(|&start| start < count).collect();
    starts.sort_unstable();
    starts.dedup();
    let ends = starts.iter().copied().skip(1).chain([count]);
    let blocks = starts.iter().zip(ends).map(|(&start, end)| {
        let targets = exits.get(&end).map_or(std::slice::from_ref(&end), Vec::as_slice);
        let mut successors: Vec<_> =
            targets.iter().filter_map(|word| starts.binary_search(word).ok()).collect();
        successors.sort_unstable();
        successors.dedup();
        CodeBlock { words: start..end, successors }
    });
    blocks.collect()
}

/// If the word ends a block: where the block ends, after any delay slot, and the words that may run next.
fn transfer(Stages { selected, code, .. }: Stages<'_>, word: usize) -> Option<(usize, Vec<usize>)> {
    let (inst, offset, next) =
        (decode(code.words[word], selected.target.features())?, word as u32 * 4, word + 2);
    let exit = || super::exit(selected, Inst::new(super::operation_at(code, offset)?));
    let word_at = |offset: u32| offset as usize / 4;
    if inst.is_call() {
        if let Some(Exit::TailCall(_)) = exit() {
            return Some((next, Vec::new()));
        }
        let calls = &code.exceptions.as_ref()?.calls;
        let handler = calls[calls.binary_search_by_key(&offset, |call| call.offset).ok()?].handler?;
        return Some((next, vec![next, word_at(handler.landing_pad)]));
    }
    if let Some(bits) = inst.displacement() {
        let target = word.wrapping_add_signed(inst.get(bits) as isize);
        return Some(match inst.always_branches() {
            true => (next - inst.get(Bits::ANNUL) as usize, vec![target]),
            false => (next, vec![target, next]),
        });
    }
    let targets = match matches!(inst.op, Op::Jmpl | Op::Return).then(exit)? {
        Some(Exit::Switch { table, .. }) => code.jump_tables[table].iter().copied().map(word_at).collect(),
        Some(Exit::Computed(_)) => code.block_offsets.iter().map(|&(_, offset)| word_at(offset)).collect(),
        _ => Vec::new(),
    };
    Some((next, targets))
}
