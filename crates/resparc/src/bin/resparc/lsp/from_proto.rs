//! From the protocol's types to the compiler's.

use std::path::{Path, PathBuf};

use db::{Language, MAX_FILE_BYTES};
use lsp_types::{Position, Range, TextDocumentContentChangeEvent, TextDocumentItem, Uri};
use percent_encoding::percent_decode_str;
use syntax::{TextRange, TextSize};

use super::c::Dialect;
use super::document::Buffer;

pub fn offset(buffer: &dyn Buffer, Position { line, character }: Position) -> TextSize {
    buffer.lines().offset(buffer.text(), ide::Position { line, column: character })
}

pub fn range(buffer: &dyn Buffer, range: Range) -> TextRange {
    let (start, end) = (offset(buffer, range.start), offset(buffer, range.end));
    TextRange::new(start.min(end), start.max(end))
}

/// What a change replaces. `None` if the text would pass [`MAX_FILE_BYTES`].
pub fn deleted(buffer: &dyn Buffer, change: &TextDocumentContentChangeEvent) -> Option<TextRange> {
    let whole = TextRange::up_to(TextSize::of(buffer.text()));
    let deleted = change.range.map_or(whole, |deleted| range(buffer, deleted));
    let length = u64::from(u32::from(whole.len() - deleted.len())) + change.text.len() as u64;
    (length <= MAX_FILE_BYTES).then_some(deleted)
}

/// Absolute. `None` unless it is a local file.
pub fn path(uri: &Uri) -> Option<PathBuf> {
    let path = percent_decode_str(uri.path().as_str()).decode_utf8_lossy();
    (uri.as_str().starts_with("file:") && path.starts_with('/')).then(|| super::c::normal(Path::new(&*path)))
}

/// `None` unless it is C or C++.
pub fn dialect(item: &TextDocumentItem) -> Option<Dialect> {
    let path = Path::new(item.uri.path().as_str());
    match &*item.language_id {
        "c" => Some(Dialect::C),
        "cpp" | "c++" => Some(Dialect::Cxx),
        "llvm" | "rtl" | "resparc-rtl" => None,
        _ => Dialect::of(path).or(path.extension().filter(|extension| *extension == "h").map(|_| Dialect::C)),
    }
}

pub fn language(item: &TextDocumentItem) -> Language {
    let is_rtl =
        matches!(&*item.language_id, "rtl" | "resparc-rtl") || item.uri.path().as_str().ends_with(".rtl");
    if is_rtl { Language::Rtl } else { Language::Llvm }
}
