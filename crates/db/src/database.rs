//! The database of one file: its text, where its items are, and salsa's storage.

mod assembly;
mod edit;
mod outline;

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;

use salsa::{Cancelled, Durability};
use syntax::{ItemKind, Language};

use crate::diagnostic::Diagnostic;
use crate::input::{Db, Directory, Entry, Item, Settings};
use crate::interrupt::Interrupt;
use crate::ledger::{Ledger, Store};
use crate::options::Options;
use crate::stage::Work;
use crate::text::Text;
use crate::{Target, module, queries};

/// One file and all that is known about it. Files share nothing, so an edit cancels no other file's work, and
/// dropping the database frees its inputs. A clone is a snapshot for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    // Declared first, so that a snapshot lets go of it before a waiting edit resumes.
    file: Arc<File>,
    retention: Retention,
    ledger: Option<Arc<Ledger>>,
    pub(crate) interrupt: Interrupt,
    /// Those of the last object or assembly.
    pub(crate) warnings: Vec<Diagnostic>,
    #[cfg(test)]
    pub(crate) runs: Arc<std::sync::Mutex<Vec<(Work, salsa::Id)>>>,
    storage: salsa::Storage<Database>,
}

/// What the database expects of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    /// Each item has a copy of its own text, so that an edit replaces only that.
    ForEdits,
    /// The items share one text, and salsa records no dependencies. Any change starts from nothing.
    OneShot,
}

/// What queries must not see: order and positions.
#[derive(Clone, Default)]
struct File {
    text: Text,
    outline: Vec<syntax::Item>,
    entries: Vec<Entry>,
    directory: Directory,
    /// Salsa never frees an input, so those of removed items wait here for new ones.
    vacant: Vec<Item>,
}

impl Database {
    /// Starts with an empty file.
    pub fn new(options: Options, retention: Retention) -> Database {
        Database::with_storage(options, retention, salsa::Storage::default())
    }

    /// A database that keeps an account of its work, and uses the cache if given a store. `source` only tells
    /// which earlier build to compare with when explaining: any file may reuse any other's functions.
    pub fn accounted(
        options: Options,
        retention: Retention,
        store: Option<Box<dyn Store>>,
        source: &Path,
    ) -> Database {
        let ledger = Ledger::new(store, source, retention == Retention::ForEdits);
        Database { ledger: Some(Arc::new(ledger)), ..Database::new(options, retention) }
    }

    pub(crate) fn with_storage(
        options: Options,
        retention: Retention,
        storage: salsa::Storage<Database>,
    ) -> Database {
        let mut db = Database {
            file: Arc::default(),
            retention,
            ledger: None,
            interrupt: Interrupt::default(),
            warnings: Vec::new(),
            #[cfg(test)]
            runs: Arc::default(),
            storage,
        };
        db.start(options, false, Default::default());
        db
    }

    /// Sets up a new storage.
    fn start(&mut self, options: Options, defers_assembly: bool, assembly: rtl::AsmContext) {
        _ = Settings::builder(options, 0, 0, defers_assembly, assembly)
            .durability(self.durability())
            .new(self);
        if self.retention == Retention::OneShot {
            queries::never_evict(self);
        }
    }

    fn durability(&self) -> Durability {
        match self.retention {
            Retention::ForEdits => Durability::LOW,
            Retention::OneShot => Durability::NEVER_CHANGE,
        }
    }

    pub(crate) fn retention(&self) -> Retention {
        self.retention
    }

    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub(crate) fn options(&self) -> &Options {
        Settings::get(self).options(self)
    }

    pub(crate) fn assembly_context(&self) -> &rtl::AsmContext {
        Settings::get(self).assembly(self)
    }

    pub fn language(&self) -> Language {
        self.options().language
    }

    /// Every item of the text, in order.
    pub fn outline(&self) -> &[syntax::Item] {
        &self.file.outline
    }

    /// The items that matter to the compiler, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.file.entries
    }

    /// Without the functions and the data that the optimiser leaves out of the object.
    pub fn needed_entries(&self) -> Vec<Entry> {
        crate::build::reachable::needed(self)
    }

    /// The definitions of the named function, of which there must be one, or of all that the object needs.
    pub fn functions(&self, name: Option<&str>) -> Result<Vec<Entry>, Vec<Diagnostic>> {
        match name {
            None => self.functions_among(&self.needed_entries(), None),
            Some(_) => self.functions_among(self.entries(), name),
        }
    }

    pub(crate) fn functions_among(
        &self,
        entries: &[Entry],
        name: Option<&str>,
    ) -> Result<Vec<Entry>, Vec<Diagnostic>> {
        let is_wanted = |entry: &&Entry| {
            entry.outline.kind == ItemKind::Function
                && name.is_none_or(|name| **entry.item.name(self) == *name.as_bytes())
        };
        let entries: Vec<Entry> = entries.iter().filter(is_wanted).copied().collect();
        if let (Some(name), []) = (name, &entries[..]) {
            return Err(vec![Diagnostic::placeless(format!("no function named `{name}` is defined"))]);
        }
        Ok(entries)
    }

    /// The one that the options and the file give.
    pub fn triple(&self) -> String {
        let own = module::triple_item(self).and_then(|item| module::triple(self, item));
        self.options().triple_over(own.as_deref())
    }

    pub fn target(&self) -> Result<Target, Vec<Diagnostic>> {
        module::file_target(self).clone().map_err(|error| {
            let entry = self.entries().iter().find(|entry| Some(entry.item) == error.item);
            vec![Diagnostic::new(entry, error.message)]
        })
    }

    /// Runs `work` on a snapshot, and gives `None` if the interrupt stopped it, which it does before the next item or
    /// stage. The queries that had finished stay.
    pub fn unless<T>(&self, interrupt: &Interrupt, work: impl FnOnce(&Database) -> T) -> Option<T> {
        let snapshot = Database { interrupt: interrupt.clone(), ..self.clone() };
        Cancelled::catch(AssertUnwindSafe(|| work(&snapshot))).ok()
    }
}

#[salsa::db]
impl Db for Database {
    fn directory(&self) -> &Directory {
        &self.file.directory
    }

    fn ledger(&self) -> Option<&Ledger> {
        self.ledger.as_deref()
    }

    fn is_one_shot(&self) -> bool {
        self.retention == Retention::OneShot
    }

    fn note_run(&self, _work: Work, _subject: salsa::Id) {
        self.interrupt.unwind_if_raised();
        #[cfg(test)]
        self.runs.lock().unwrap().push((_work, _subject));
    }
}

#[salsa::db]
impl salsa::Database for Database {}
