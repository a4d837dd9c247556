//! C and C++ files, seen through the IR that clang made of them.
//!
//! Any function may hold an inlined copy of any other, so [`analyse`] reads them all and keeps a digest. The
//! user types on meanwhile: [`Shown`] answers from the last digest, at the places where its text now is.

mod advice;
mod drift;
#[cfg(test)]
mod fixture;
mod functions;
mod hints;
mod homes;
mod hover;
mod preprocessed;
mod reading;
mod sites;
mod text;

use std::path::PathBuf;

use db::{Database, Entry, Treatment, WarningOptions, plain_name};
use debug::metadata::Metadata;
use rayon::prelude::*;
use syntax::TextRange;

pub use self::drift::Drift;
use self::functions::Function;
pub use self::functions::Lens;
use self::hints::{Placement, Variable};
pub use self::preprocessed::Preprocessed;
use self::reading::{Reading, Unit};
pub use self::sites::{Ir, Site, Sites};
pub use self::text::Text;
use crate::{Diagnostic, Lines, Severity};

/// Intermediate results are freed after each wave, so this bounds the memory.
const ENTRIES_PER_WAVE: usize = 64;

/// What became of one version of a file. Its ranges are of that version.
pub struct Analysis {
    text: Text,
    /// In the order of their heads.
    functions: Vec<Function>,
    /// In the order of their names.
    variables: Vec<Variable>,
    diagnostics: Vec<Diagnostic>,
}

/// An analysis, and the file as it is now. Offsets and ranges are of the latter.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub analysis: &'a Analysis,
    pub drift: &'a Drift,
    pub text: &'a str,
    pub lines: &'a Lines,
}

#[derive(Default)]
struct Findings {
    functions: Vec<Function>,
    copies: Vec<Placement>,
    diagnostics: Vec<Diagnostic>,
}

/// Gives the database the `ir` that clang made, with `-g`, of the `source` at an absolute `path`. Only functions
/// whose RTL is new to the database are compiled, on the current thread pool.
pub fn analyse(
    db: &mut Database,
    ir: &str,
    path: PathBuf,
    source: String,
    warnings: &WarningOptions,
) -> Analysis {
    db.keep_decisions();
    db.set_text(ir.to_owned());
    let (text, metadata) = (Text::new(path, source), Metadata::new(ir, db.outline()));
    let (unit, mut all) = (Unit { text: &text, metadata: &metadata }, Findings::default());
    let notice = crate::target_notice(db).map(|notice| Diagnostic { range: TextRange::default(), ..notice });
    let entries = if notice.is_none() { db.needed_entries() } else { Vec::new() };
    for wave in entries.chunks(ENTRIES_PER_WAVE) {
        let findings = wave.par_iter().map_with(db.clone(), |db, entry| read(db, unit, entry));
        for found in findings.collect::<Vec<_>>() {
            all.functions.extend(found.functions);
            all.copies.extend(found.copies);
            all.diagnostics.extend(found.diagnostics);
        }
        db.trim();
    }
    let Findings { mut functions, copies, mut diagnostics } = all;
    diagnostics.extend(notice);
    diagnostics.extend(faults(db, &text, warnings));
    functions.sort_by_key(|function| function.head.start());
    // Instances of a template often earn the same advice.
    diagnostics.sort_by(|a, b| (a.range.start(), &a.message).cmp(&(b.range.start(), &b.message)));
    diagnostics.dedup_by(|a, b| (a.range, &a.message) == (b.range, &b.message));
    Analysis { text, functions, variables: hints::merged(copies), diagnostics }
}

fn read(db: &Database, unit: Unit, entry: &Entry) -> Findings {
    let Some(reading) = Reading::new(db, unit, entry) else {
        return Findings { functions: Vec::from_iter(refused(db, unit, entry)), ..Findings::default() };
    };
    Findings {
        functions: functions::within(&reading),
        copies: hints::copies(&reading),
        diagnostics: advice::diagnostics(&reading),
    }
}

fn refused(db: &Database, unit: Unit, entry: &Entry) -> Option<Function> {
    db.faults(std::slice::from_ref(entry)).first()?;
    let own = unit.metadata.attachments(db.text()[entry.outline.range].lines().next()?).pop()?;
    Function::new(unit, own, crate::name(db, entry))
}

/// What the back end says of a file that clang accepts, which no other server can know.
fn faults(db: &Database, text: &Text, options: &WarningOptions) -> Vec<Diagnostic> {
    let found = db.diagnostics();
    if found.is_empty() {
        return Vec::new();
    }
    let ir = Ir { text: db.text(), outline: db.outline() };
    let preprocess = || Preprocessed::new(&text.path, text.text.clone());
    let sites = Sites::new(ir, ir, &preprocess);
    let place = |fault: db::Diagnostic| {
        let ranges = fault.range.iter().chain(fault.related.as_ref().map(|(range, _)| range));
        let chain: Vec<_> = ranges.flat_map(|range| sites.of(range.start)).collect();
        let range = chain.iter().filter(|site| site.file == text.path).find_map(|site| text.range(site));
        let shown = Diagnostic {
            range: range.unwrap_or_default(),
            related: None,
            ..crate::diagnostics::converted(fault)
        };
        let Severity::Warning(warning) = shown.severity else { return Some(shown) };
        let pragma = chain.first().and_then(|site| sites.preprocessed().pragma(warning, site));
        match options.treatment(warning, pragma) {
            Treatment::Ignore => None,
            Treatment::Warn => Some(shown),
            Treatment::Fail => Some(Diagnostic { severity: Severity::Error, ..shown }),
        }
    };
    found.into_iter().filter_map(place).collect()
}

impl Shown<'_> {
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let moved = self.analysis.diagnostics.iter().filter_map(|each| {
            let related = each.related.and_then(|(range, label)| Some((self.drift.moved(range)?, label)));
            Some(Diagnostic { range: self.drift.moved(each.range)?, related, ..each.clone() })
        });
        moved.collect()
    }

    /// Counts from 1.
    fn line(&self, range: TextRange) -> u32 {
        self.lines.number(self.drift.start(range.start()))
    }
}

/// Names the first `most` items, and counts the rest.
fn listed(items: &[impl AsRef<str>], most: usize, separator: &str) -> String {
    let named = items.iter().take(most).map(AsRef::as_ref).collect::<Vec<_>>().join(separator);
    if items.len() > most { format!("{named} and {} more", items.len() - most) } else { named }
}

/// Each item once, in the order of their first appearances.
fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = rustc_hash::FxHashSet::default();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
