//! Turns what is wrong with items into diagnostics, at their places in the file.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use syntax::{ItemKind, Namespace};

use crate::database::Database;
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item, Space};
use crate::lowered::{Faults, Part};
use crate::stage::Bug;

/// What came of compiling an item.
pub(crate) type Outcome = Result<Result<Option<Arc<Part>>, Faults>, Bug>;

/// Runs a query on one entry. A name that is defined twice is no fault of that.
pub(crate) fn of_entry<T>(
    db: &Database,
    entry: &Entry,
    query: impl Fn() -> Result<T, Faults>,
) -> Result<T, Vec<Diagnostic>> {
    let result = Bug::catch(query).map_err(|bug| vec![Diagnostic::internal(db.text(), Some(entry), bug)])?;
    result
        .map_err(|Faults(faults)| faults.into_iter().map(|fault| Diagnostic::within(entry, fault)).collect())
}

/// Takes a result for each entry, and gives their values if none has a fault.
pub(crate) fn gather<T>(
    db: &Database,
    entries: &[Entry],
    results: impl IntoIterator<Item = Result<Result<T, Faults>, Bug>>,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    let (mut values, mut diagnostics, mut locator) = (Vec::with_capacity(entries.len()), Vec::new(), None);
    for (entry, result) in entries.iter().zip(results) {
        if let Some(first) = entry.redefines {
            diagnostics.push(locator.get_or_insert_with(|| Locator::new(db)).redefinition(entry, first));
        }
        match result {
            Ok(Ok(value)) => values.push(value),
            Ok(Err(Faults(faults))) => {
                diagnostics.extend(faults.into_iter().map(|each| Diagnostic::within(entry, each)))
            }
            Err(bug) => diagnostics.push(Diagnostic::internal(db.text(), Some(entry), bug)),
        }
    }
    if diagnostics.is_empty() { Ok(values) } else { Err(diagnostics) }
}

/// Finds items' places, for errors that name an item.
pub(crate) struct Locator<'db> {
    db: &'db Database,
    entries: FxHashMap<Item, &'db Entry>,
}

impl<'db> Locator<'db> {
    pub fn new(db: &'db Database) -> Locator<'db> {
        Locator { db, entries: db.entries().iter().map(|entry| (entry.item, entry)).collect() }
    }

    pub fn of(&self, item: Item) -> &'db Entry {
        self.entries[&item]
    }

    pub fn redefinition(&self, entry: &Entry, first: Item) -> Diagnostic {
        let message = format!("`{}` is defined more than once", &self.db.text()[entry.outline.name]);
        let related = Some((self.of(first).head().into(), "first defined here"));
        Diagnostic { related, ..Diagnostic::new(Some(entry), message) }
    }

    pub fn layout_error(&self, error: &elf::Error) -> Diagnostic {
        let directory = self.db.directory();
        let item = match &error.symbol {
            Some(name) => directory.first(Space::Named(Namespace::Symbol), name.bytes()),
            None => directory.first(Space::Unnamed(ItemKind::Assembly), b""),
        };
        match item {
            Some(item) => Diagnostic::new(Some(self.of(item)), error.kind.to_string()),
            None => Diagnostic::placeless(error.to_string()),
        }
    }
}
