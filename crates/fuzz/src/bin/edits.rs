//! Edits as the language server applies them. Afterwards each feature must answer as for a freshly opened file.
//!
//! The byte 0xFF, which no text holds, comes before each edit: a line, a column, how many of each it deletes, and new text.

#![no_main]

use db::{Database, Stage};
use ide::navigation::{self, File};
use ide::{Encoding, Lines, Position};
use resparc_fuzz::{check_range, database, text_and_options};
use syntax::{TextRange, TextSize};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let mut pieces = input.split(|&byte| byte == 0xFF);
    let Some((text, options)) = pieces.next().and_then(text_and_options) else { return };
    let (mut db, mut lines) = (database(text, options.clone()), Lines::new(text, Encoding::Utf16));
    let mut cursor = TextSize::default();
    for (&[line, column, down, right], inserted) in pieces.take(8).filter_map(<[u8]>::split_first_chunk) {
        // An edit must meet results that it makes stale.
        ide::diagnostics(&db, db.entries());
        let offset = |line, column| lines.offset(db.text(), Position { line, column });
        cursor = offset(line.into(), column.into());
        let end = offset(u32::from(line) + u32::from(down % 3), u32::from(column) + u32::from(right % 16));
        let (deleted, inserted) =
            (TextRange::new(cursor, end.max(cursor)), String::from_utf8_lossy(inserted));
        db.edit(deleted, &inserted);
        lines.edit(db.text(), deleted, TextSize::of(&*inserted));
    }

    let (text, fresh) = (db.text(), database(db.text(), options));
    let whole = TextRange::up_to(TextSize::of(text));
    assert_eq!(db.outline(), fresh.outline());
    assert_eq!(lines.position(text, cursor), Lines::new(text, Encoding::Utf16).position(text, cursor));
    assert_eq!(ide::hints(&db, whole), ide::hints(&fresh, whole));
    let diagnostics = ide::diagnostics(&db, db.entries());
    assert_eq!(diagnostics, ide::diagnostics(&fresh, fresh.entries()));
    diagnostics.iter().for_each(|diagnostic| check_range(text, diagnostic.range));
    ask_at(&db, &lines, cursor);
});

fn ask_at(db: &Database, lines: &Lines, cursor: TextSize) {
    let file = File::of(db);
    ide::hover(db, lines, cursor);
    if let Some(function) = ide::function_at(db, cursor) {
        ide::lens(db, function, None);
        _ = ide::view(db, lines, function, Stage::Code);
    }
    navigation::completions(file, cursor);
    navigation::references(file, cursor);
    navigation::document_symbols(file);
    navigation::folds(file);
    navigation::semantic_tokens(file, file.whole());
    let fixes = navigation::fixes(file, file.whole()).into_iter().map(|fix| fix.edit);
    let renames = navigation::rename(file, cursor, "new é").unwrap_or_default();
    fixes.chain(renames).for_each(|edit| check_range(db.text(), edit.range));
}
