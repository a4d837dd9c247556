//! From the protocol's types to the compiler's.

use db::MAX_FILE_BYTES;
use lsp_types::{Position, Range, TextDocumentContentChangeEvent};
use syntax::{TextRange, TextSize};

use super::buffer::{Buffer, TooLarge};

pub fn offset(buffer: &dyn Buffer, Position { line, character }: Position) -> TextSize {
    buffer.lines().offset(buffer.text(), ide::Position { line, column: character })
}

pub fn range(buffer: &dyn Buffer, range: Range) -> TextRange {
    let (start, end) = (offset(buffer, range.start), offset(buffer, range.end));
    TextRange::new(start.min(end), start.max(end))
}

/// What a change replaces.
pub fn deleted(buffer: &dyn Buffer, change: &TextDocumentContentChangeEvent) -> Result<TextRange, TooLarge> {
    let whole = TextRange::up_to(TextSize::of(buffer.text()));
    let deleted = change.range.map_or(whole, |deleted| range(buffer, deleted));
    let length = u64::from(u32::from(whole.len() - deleted.len())) + change.text.len() as u64;
    if length <= MAX_FILE_BYTES { Ok(deleted) } else { Err(TooLarge) }
}
