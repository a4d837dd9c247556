//! Answers about single items, on the caller's thread. They need no more than a snapshot, and faults in other
//! items do not matter to them.
//!
//! What they compute is kept until [`Database::trim`] or an edit, so a language server answers a request on its own
//! thread and trims when it is idle. It compiles whole files in waves on snapshots, and an edit cancels the wave.

use ::report::Report;
use syntax::{ItemKind, TextRange};

use crate::build::locate::gather;
use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item};
use crate::queries::{Parse, compile};
use crate::stage::Bug;
use crate::{build, module, report};

/// `None` unless the item is a function that compiles. Spans count from the item's start.
pub fn function_report(db: &dyn Db, item: Item) -> Option<&Report> {
    compiles(db, item).then(|| report::report(db, item).as_ref().ok())?
}

/// The name of each value where a function defines it, and its type. Ranges count from the item's start.
pub fn value_types(db: &dyn Db, item: Item) -> Vec<(TextRange, String)> {
    let module = module::Module::of(db);
    match &*Parse::of(db, item) {
        Parse::Llvm(parse) => lower::value_types(parse, &module),
        Parse::Rtl(parse) => {
            let map = lower::rtl_text::function(parse, &module).source_map;
            let (Some(function), sources) = (&map.cell_form, report::sources(&map, item.text(db))) else {
                return Vec::new();
            };
            let cells = sources.iter().filter(|source| !source.cells.is_empty());
            cells.map(|source| (source.name, function.cells.ty(source.cells.start).to_string())).collect()
        }
    }
}

/// Asking for the build's own result first saves running the stages again once they are dropped.
pub(crate) fn compiles(db: &dyn Db, item: Item) -> bool {
    item.kind(db) == ItemKind::Function && module::file_target(db).is_ok() && compile(db, item).is_ok()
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
        Bug::catch(|| query(self, entry.item))
            .map_err(|bug| Diagnostic::internal(self.text(), Some(entry), bug))
    }

    /// Runs `work` on each entry, on the current thread pool. An entry's stages are freed as soon as it is done.
    pub fn in_parallel<T: Send>(
        &self,
        entries: &[Entry],
        work: impl Fn(&Database, &Entry) -> T + Sync,
    ) -> Vec<T> {
        build::schedule::in_parallel(self, entries, |entry| entry.outline.range.len().into(), work)
    }

    /// Whether the object has the entry whatever the other functions do. It optimises nothing.
    pub fn is_always_needed(&self, entry: &Entry) -> bool {
        build::reachable::is_root(self, entry)
    }

    /// Those that the optimiser inlined into a function, at any depth.
    pub fn inlined_in(&self, function: &Entry) -> &[Item] {
        self.guard(function, build::reachable::links).ok().flatten().map_or(&[], |links| &links.inlined)
    }

    /// What a build finds wrong with these entries. The file must have a [`Database::target`].
    pub fn faults(&self, entries: &[Entry]) -> Vec<Diagnostic> {
        let results = entries.iter().map(|entry| Bug::catch(|| compile(self, entry.item)));
        gather(self, entries, results).err().unwrap_or_default()
    }

    /// What a build finds only when it puts the items together: its warnings, and the errors that no entry has by itself.
    pub fn unit_diagnostics(&self) -> Vec<Diagnostic> {
        build::diagnostics(self).1
    }

    /// All of a build's errors and warnings.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let (of_entries, of_unit) = build::diagnostics(self);
        [of_entries, of_unit].concat()
    }
}
