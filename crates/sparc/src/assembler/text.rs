//! Keeping the text for assembly output, and standing in for text that is left to GNU as.

use elf::assembly::{Reading, Text};

use super::expression::inline_operand;
use super::{Assembler, Result};
use crate::target::Target;

/// No instruction, so that nothing is assumed of what it does.
const UNKNOWN_WORD: u32 = u32::MAX;

impl Assembler<'_> {
    /// Notes that GNU as, given this text in the middle of its unit, would not do the same.
    pub(super) fn diverge(&mut self) {
        self.text.reading = Reading::Divergent;
    }
}

/// Completes the code's [`Text`]. If the target allows it, the text goes unread unless it assembles and has no
/// dealings with any other.
pub(super) fn keep(
    assembled: Result<elf::Code>,
    written: &str,
    target: &Target,
    is_inline: bool,
) -> Result<elf::Code> {
    let mut code = match assembled {
        Ok(code) if is_inline && is_self_contained(&code) => code,
        _ if target.defers_assembly => unread(written, is_inline),
        assembled => assembled?,
    };
    let (bytes, fragments) = (code.bytes(), code.fragment_count() as u32);
    let text = &mut code.texts[0];
    (text.bytes, text.fragments) = (0..bytes, 0..fragments);
    for (index, piece) in written.split('{').enumerate() {
        let operand = piece.split_once('}').filter(|_| is_inline && index > 0);
        match operand.and_then(|(word, rest)| Some((inline_operand(word)?, rest))) {
            Some((address, rest)) => {
                text.addresses.push((text.written.len() as u32, address));
                text.written.push_str(rest);
            }
            None => text.written.extend([if index > 0 { "{" } else { "" }, piece]),
        }
    }
    Ok(code)
}

fn is_self_contained(code: &elf::Code) -> bool {
    code.names.is_empty()
        && code.directives.is_none()
        && code.align_log2 == 0
        && code.texts == [Text::default()]
}

/// As GCC does, this guesses a word for each line. If a branch then fails to reach, GNU as says so.
fn unread(written: &str, is_inline: bool) -> elf::Code {
    let words = if is_inline { written.split(['\n', ';']).count() } else { 0 };
    let texts = vec![Text { reading: Reading::Unread, ..Text::default() }];
    let mut code = elf::Code { words: vec![UNKNOWN_WORD; words], texts, ..elf::Code::default() };
    let is_named = |number: &u8| written.contains(&format!("%g{number}"));
    // Where the text declares a register itself, a second declaration might contradict it.
    let is_declared = |number: u8| written.contains(&format!(".register %g{number}"));
    (2..8)
        .filter(is_named)
        .filter(|&number| !is_declared(number))
        .for_each(|number| code.global_registers.insert(number));
    code
}
