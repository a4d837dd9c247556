//! Decides which of a file's functions to read, and puts their findings together.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use db::{Account, Database, Entry, Interrupt, Item, Options, Retention, WarningOptions};
use debug::metadata::Metadata;
use rustc_hash::FxHashSet;
use syntax::{TextRange, TextSize};

use super::anchors::Unit;
use super::known::Known;
use super::{Analysis, Text, faults, hints, visible};
use crate::Diagnostic;

/// One version of a file.
pub struct Version {
    /// What clang made of it with `-g`.
    pub ir: String,
    /// Absolute.
    pub path: PathBuf,
    pub source: String,
    pub options: Options,
    pub warnings: WarningOptions,
}

/// It works on the current thread pool. What it had done before an interrupt is not done again.
pub struct Analyser {
    db: Database,
    text: Arc<Text>,
    warnings: WarningOptions,
    /// The ranges whose hints are known.
    covered: Vec<TextRange>,
    /// The functions that the object has.
    needed: OnceLock<Vec<Entry>>,
    known: Known,
}

impl Default for Analyser {
    fn default() -> Analyser {
        Analyser::new(Database::accounted(Options::default(), Retention::ForEdits, None, "".as_ref()))
    }
}

impl Analyser {
    pub(super) fn new(db: Database) -> Analyser {
        Analyser {
            db,
            text: Arc::new(Text::new(PathBuf::new(), String::new())),
            warnings: WarningOptions::default(),
            covered: Vec::new(),
            needed: OnceLock::new(),
            known: Known::default(),
        }
    }

    /// It goes with the analyses since the last [`Analyser::load`].
    pub fn db(&self) -> &Database {
        &self.db
    }

    /// What it has compiled since the last call.
    pub fn settle(&mut self) -> Account {
        self.db.settle()
    }

    /// Compiles nothing.
    pub fn load(&mut self, Version { ir, path, source, options, warnings }: Version) {
        let (db, old) = (&mut self.db, &self.text);
        let set_ir = move || {
            db.set_options(options);
            db.set_text(ir);
        };
        self.text = Arc::new(rayon::join(set_ir, || old.edited(path, source)).1);
        (self.warnings, self.covered, self.needed) = (warnings, Vec::new(), OnceLock::new());
        self.known.start_version();
    }

    /// An analysis that has the hints in these ranges too. It compiles only the functions that those are about.
    pub fn cover(&mut self, ranges: &[TextRange], interrupt: &Interrupt) -> Option<Analysis> {
        if !ranges.is_empty() {
            self.run(interrupt, |this, db, unit| this.read_for(db, unit, ranges))?;
            self.covered.extend(ranges);
        }
        Some(self.analysis(None))
    }

    /// The complete analysis.
    pub fn finish(&mut self, interrupt: &Interrupt) -> Option<Analysis> {
        let faults = self.run(interrupt, |this, db, unit| {
            this.known.read(db, unit, this.needed(db));
            faults::of_file(db, unit.text, &this.warnings)
        })?;
        self.known.forget_earlier();
        self.covered = vec![TextRange::up_to(TextSize::of(&self.text.text))];
        Some(self.analysis(Some(faults)))
    }

    fn run<T>(&mut self, interrupt: &Interrupt, work: impl FnOnce(&Self, &Database, Unit) -> T) -> Option<T> {
        let result = self.db.unless(interrupt, |db| {
            work(self, db, Unit { text: &self.text, metadata: &Metadata::new(db.text(), db.outline()) })
        });
        self.db.trim();
        result
    }

    /// A function's own code speaks for its variables, or failing that its inlined copies.
    fn read_for(&self, db: &Database, unit: Unit, ranges: &[TextRange]) {
        let declaring = crate::target_notice(db).is_none().then(|| visible::declaring(db, unit, ranges));
        if let Some(declaring) = declaring.flatten() {
            let is_needed = |function: &&Entry| {
                db.is_always_needed(function) || self.needed(db).iter().any(|it| it.item == function.item)
            };
            let (own, gone): (Vec<Entry>, Vec<Entry>) = declaring.iter().partition(is_needed);
            let gone: FxHashSet<Item> = gone.iter().map(|function| function.item).collect();
            let is_host = |host: &&Entry| db.inlined_in(host).iter().any(|callee| gone.contains(callee));
            let hosts = if gone.is_empty() { &[] } else { self.needed(db) }.iter().filter(is_host);
            let mut seen = FxHashSet::default();
            let both = own.iter().chain(hosts).filter(|function| seen.insert(function.item));
            self.known.read(db, unit, &both.copied().collect::<Vec<_>>());

            let known = self.known.current();
            if own.iter().all(|function| known[&function.item].is_compiled()) {
                return;
            }
        }
        self.known.read(db, unit, self.needed(db));
    }

    fn needed(&self, db: &Database) -> &[Entry] {
        self.needed.get_or_init(|| match crate::target_notice(db) {
            Some(_) => Vec::new(),
            None => crate::functions(&db.needed_entries()).copied().collect(),
        })
    }

    /// Of the functions that have been read. It is complete if it has the file's faults.
    fn analysis(&self, faults: Option<Vec<Diagnostic>>) -> Analysis {
        let known = self.known.current();
        let all: Vec<_> = self.db.entries().iter().filter_map(|entry| known.get(&entry.item)).collect();
        let mut functions: Vec<_> = all.iter().flat_map(|found| &found.functions).cloned().collect();
        functions.sort_by_key(|function| function.head.start());
        let mut loops: Vec<_> = all.iter().flat_map(|found| &found.loops).cloned().collect();
        loops.sort_by_key(|each| (each.start.start(), each.is_inlined));
        let diagnostics = faults.map(|faults| {
            let advice = all.iter().flat_map(|found| &found.diagnostics).cloned();
            let mut diagnostics: Vec<_> = advice.chain(faults).collect();
            // Instances of a template often earn the same advice.
            diagnostics.sort_by(|a, b| (a.range.start(), &a.message).cmp(&(b.range.start(), &b.message)));
            diagnostics.dedup_by(|a, b| (a.range, &a.message) == (b.range, &b.message));
            diagnostics
        });
        let variables = hints::merged(all.iter().flat_map(|found| &found.copies).collect());
        Analysis {
            text: self.text.clone(),
            covered: self.covered.clone(),
            functions,
            loops,
            variables,
            diagnostics,
        }
    }
}

#[cfg(test)]
mod tests;
