//! What an editor shows, as plain data: byte ranges and strings. Nothing here knows JSON or the protocol.
//!
//! Each feature is a function of a [`db::Database`], and compiles only the functions that it is asked about.
//! If the database is a snapshot, an edit unwinds the call with [`salsa::Cancelled`].

mod advice;
pub mod c;
mod diagnostics;
mod digest;
#[cfg(test)]
mod fixture;
mod hints;
mod hover;
mod labels;
mod lens;
mod lines;
pub mod navigation;
mod view;

use std::ops::Range;

use db::{Database, Entry};
use syntax::{ItemKind, TextRange, TextSize};

pub use self::advice::Advice;
pub use self::diagnostics::{
    Burden, Diagnostic, Severity, diagnostics, target_notice, unit_diagnostics, worst_first,
};
pub use self::hints::hints;
pub use self::hover::{Hover, Paragraph, hover};
pub use self::labels::{Hint, HintKind};
pub use self::lens::{lens, loop_lens, loops};
pub use self::lines::{Encoding, Lines, Position};
pub use self::view::{View, view};

/// The function that holds an offset, or ends there.
pub fn function_at(db: &Database, offset: TextSize) -> Option<&Entry> {
    functions(db.entries_in(TextRange::empty(offset))).next()
}

pub fn functions(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    entries.iter().filter(|entry| entry.outline.kind == ItemKind::Function)
}

/// Without `@`, quotes or escapes.
pub fn name(db: &Database, entry: &Entry) -> String {
    String::from_utf8_lossy(entry.item.name(db)).into_owned()
}

fn text_range(span: &Range<usize>) -> TextRange {
    TextRange::new(TextSize::new(span.start as u32), TextSize::new(span.end as u32))
}
