//! From the protocol's types to the compiler's.

use db::Language;
use lsp_types::{Position, Range, TextDocumentItem};
use syntax::{TextRange, TextSize};

use super::document::Document;

pub fn offset(document: &Document, Position { line, character }: Position) -> TextSize {
    document.lines.offset(document.db.text(), ide::Position { line, column: character })
}

pub fn range(document: &Document, range: Range) -> TextRange {
    let (start, end) = (offset(document, range.start), offset(document, range.end));
    TextRange::new(start.min(end), start.max(end))
}

pub fn language(item: &TextDocumentItem) -> Language {
    let is_rtl =
        matches!(&*item.language_id, "rtl" | "resparc-rtl") || item.uri.path().as_str().ends_with(".rtl");
    if is_rtl { Language::Rtl } else { Language::Llvm }
}
