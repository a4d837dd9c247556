//! Reads each function of a unit in the file that defines it, which an editor, with one file in view, need not do.

use std::path::Path;

use db::{Database, Entry};
use debug::metadata::Metadata;
use rustc_hash::FxHashMap;

use super::anchors::Unit;
use super::reading::Reading;
use super::sections::normal;
use super::{Text, advice};
use crate::{Burden, Diagnostic, Severity};

pub type Read<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// Gives `main` and then each header that defines one of the functions, and for each function that has a reading, the
/// position of its file and what `work` makes of it.
pub(super) fn read_each<T: Send>(
    db: &Database,
    functions: &[Entry],
    (main, read): (Text, Read),
    work: impl Fn(&Reading, &Text) -> T + Sync,
) -> (Vec<Text>, Vec<Option<(usize, T)>>) {
    let (metadata, mut texts) = (&Metadata::new(db.text(), db.outline()), vec![main]);
    let (mut headers, mut homes) = (FxHashMap::default(), FxHashMap::default());
    for function in functions {
        let subprogram = Unit { text: &texts[0], metadata }.subprogram(&db.text()[function.outline.range]);
        let path = subprogram.and_then(|it| Some(metadata.file(metadata.subprogram(it)?.file?)?.path()));
        let home = path.filter(|path| texts[0].shift(path).is_none()).and_then(|path| {
            *headers.entry(normal(&path)).or_insert_with_key(|path| {
                texts.push(Text::new(path.clone(), read(path)?));
                Some(texts.len() - 1)
            })
        });
        homes.insert(function.item, home.unwrap_or(0));
    }
    let results = db.in_parallel(functions, |db, function| {
        let home = homes[&function.item];
        let text = &texts[home];
        Some((home, work(&Reading::new(db, Unit { text, metadata }, function)?, text)))
    });
    (texts, results)
}

/// The advice on each file's functions, `main` first. The IR must have debug information.
pub fn advice_by_file(db: &Database, main: Text, read: Read) -> Vec<(Text, Vec<Diagnostic>)> {
    let functions: Vec<_> = crate::functions(&db.needed_entries()).copied().collect();
    let (texts, found) = read_each(db, &functions, (main, read), |reading, _| all_advice(reading));
    let mut files: Vec<_> = texts.into_iter().map(|text| (text, Vec::new())).collect();
    found.into_iter().flatten().for_each(|(home, found)| files[home].1.extend(found));
    files
}

/// What has no place in the file stands at its start, so that a check misses nothing.
fn all_advice(reading: &Reading) -> Vec<Diagnostic> {
    let (mut found, remarks) = (advice::diagnostics(reading), crate::advice::remarks(reading.report()));
    for (kind, message) in
        [(crate::Advice::SpillInLoop, "a loop spills"), (crate::Advice::LargeFrame, "the frame is large")]
    {
        let severity = Severity::Advice(kind);
        let all: u64 = remarks.iter().filter(|it| it.kind == kind).filter_map(|it| it.weight).sum();
        let own = found.iter().filter(|it| it.severity == severity);
        let placed: u64 = own.filter_map(|it| Some(it.burden.as_ref()?.weight)).sum();
        if all > placed {
            let burden = Some(Burden { function: reading.symbol.to_string(), weight: all - placed });
            let message = format!("{message}, in code that has no line in this file");
            found.push(Diagnostic { burden, ..Diagnostic::new(Default::default(), severity, message) });
        }
    }
    found
}
