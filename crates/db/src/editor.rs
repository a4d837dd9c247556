//! Answers about single items, on the caller's thread. They need no more than a snapshot, and faults in other
//! items do not matter to them.

use ::report::Report;
use sparc::report::Assignment;
use syntax::{ItemKind, TextRange};

use crate::input::{Entry, Item};
use crate::queries::{self, Faults, compile};
use crate::stage::Bug;
use crate::{Database, Db, Diagnostic, Line, Stage, options, report, show};

/// `None` unless the item is a function that compiles. Spans count from the item's start.
pub fn function_report(db: &dyn Db, item: Item) -> Option<&Report> {
    let is_compiled = item.kind(db) == ItemKind::Function && options::target(db).is_ok();
    // Asking for the build's own result now saves running the stages again once they are dropped.
    is_compiled.then(|| compile(db, item).ok())??;
    report::report(db, item).as_ref().ok()
}

/// What joins a function's variables with their registers.
pub struct Traced<'db> {
    pub report: &'db Report,
    pub marks: &'db debug::Marks,
    /// By cell.
    pub assignments: &'db [Assignment],
}

/// `None` unless the item is a function that compiles, and has debug information.
pub fn function_trace(db: &dyn Db, item: Item) -> Option<Traced<'_>> {
    let (report, lowered) = (function_report(db, item)?, queries::rtl(db, item).as_ref().ok()?);
    let assignments = &report::decisions(db, lowered.body).as_ref().ok()?.assignments;
    Some(Traced { report, marks: lowered.source_map.marks.as_ref()?, assignments })
}

impl Database {
    /// The entries that touch a range.
    pub fn entries_in(&self, range: TextRange) -> &[Entry] {
        let entries = self.entries();
        let rest = &entries[entries.partition_point(|entry| entry.outline.range.end() < range.start())..];
        &rest[..rest.partition_point(|entry| entry.outline.range.start() <= range.end())]
    }

    /// The first function with this name.
    pub fn function_named(&self, name: &str) -> Option<&Entry> {
        let is_named = |entry: &&Entry| **entry.item.name(self) == *name.as_bytes();
        self.entries().iter().filter(|entry| entry.outline.kind == ItemKind::Function).find(is_named)
    }

    /// Runs a query on an item, and reports a panic in it as the compiler's fault.
    pub fn guard<'db, T>(
        &'db self,
        entry: &Entry,
        query: impl Fn(&'db dyn Db, Item) -> T,
    ) -> Result<T, Diagnostic> {
        Bug::catch(|| query(self, entry.item)).map_err(|bug| Diagnostic::internal(self, Some(entry), bug))
    }

    /// What a build finds wrong with these entries. The file must have a [`Database::target`].
    pub fn faults(&self, entries: &[Entry]) -> Vec<Diagnostic> {
        let results = entries.iter().map(|entry| Bug::catch(|| compile(self, entry.item)));
        self.gather(entries, results).err().unwrap_or_default()
    }

    /// What a build finds only when it puts the items together: its warnings, and the errors that no entry has by itself.
    pub fn unit_diagnostics(&self) -> Vec<Diagnostic> {
        self.diagnostics_apart().1
    }

    /// All of a build's errors and warnings.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let (of_entries, of_unit) = self.diagnostics_apart();
        [of_entries, of_unit].concat()
    }

    fn diagnostics_apart(&self) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
        let Ok(target) = self.target() else { return Default::default() };
        let mut outcomes: Vec<_> =
            self.entries().iter().map(|entry| Bug::catch(|| compile(self, entry.item))).collect();
        self.discard_unused(&mut outcomes);
        let mut found = self.check_code(&outcomes);
        let linked = self.gather(self.entries(), outcomes).map(|parts| {
            found.extend(self.link(target, &parts, None, elf::object).err().into_iter().flatten());
        });
        (linked.err().unwrap_or_default(), found)
    }

    /// One stage of a function.
    pub fn lines(&self, function: &Entry, stage: Stage) -> Result<Vec<Line>, Vec<Diagnostic>> {
        if stage != Stage::Parse {
            self.target()?;
        }
        let lines = self.guard(function, |db, item| stage.run(|| show::lines(db, item, stage)));
        lines.map_err(|bug| vec![bug])?.map_err(|Faults(faults)| {
            faults.into_iter().map(|fault| Diagnostic::within(function, fault)).collect()
        })
    }
}
