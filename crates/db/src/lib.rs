//! The compiler's queries, and the database that holds them for one file.
//!
//! [`Database::set_text`] cuts the file into items and updates one input for each. `queries` lists what is
//! computed from an item, stage by stage. [`Database::object`] and the other products run those queries on
//! every core, and only then add what changes with every edit: the order of items, and positions in the file.

mod build;
mod built;
mod cache;
mod checks;
mod diagnostic;
mod dwarf;
mod edit;
mod editor;
mod hashed;
mod input;
mod link;
mod module;
mod novelty;
mod optimized;
mod options;
mod outline;
mod parallel;
mod pictures;
mod places;
mod queries;
mod report;
mod rtl_text;
mod show;
mod stack;
mod stage;
#[cfg(test)]
mod tests;
mod text;
mod transient;
mod unused;
mod warning;

use std::sync::Arc;

pub use sparc::Target;
pub use sparc::report::Assignment;
pub use sparc::target::{CodeModel, FramePointer, Optimization, RelocationModel};
pub use syntax::Language;

pub use self::built::{BuiltFault, BuiltFunction, BuiltUnit};
pub use self::cache::{Account, Cache, CacheError, Reason, Recomputed, Usage};
pub use self::diagnostic::{Diagnostic, Severity, plain_name};
pub use self::editor::{Traced, function_report, function_trace};
use self::input::File;
pub use self::input::{Entry, Item, MAX_FILE_BYTES};
pub use self::novelty::Novelty;
pub use self::options::{Options, named_platform};
pub use self::parallel::{STACK_BYTES, thread_pool};
pub use self::show::Line;
pub use self::stage::Stage;
pub use self::text::Text;
pub use self::warning::{Treatment, Warning, WarningOptions};

/// One file and all that is known about it. Files share nothing, so an edit cancels no other file's work, and
/// dropping the database frees its inputs. A clone is a snapshot for another thread.
#[salsa::db]
#[derive(Clone)]
pub struct Database {
    // Declared first, so that a snapshot lets go of it before a waiting edit resumes.
    file: Arc<File>,
    retention: Retention,
    ledger: Option<Arc<cache::Ledger>>,
    /// Those of the last object or assembly.
    warnings: Vec<Diagnostic>,
    storage: salsa::Storage<Database>,
}

/// What the database expects of its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retention {
    /// Each item has a copy of its own text, so that an edit replaces only that.
    ForEdits,
    /// The items share the first text, which is outlined on every thread. Edits still work, but keep it alive.
    OneShot,
}

impl Database {
    /// Starts with an empty file.
    pub fn new(options: Options, retention: Retention) -> Database {
        Database::with_storage(options, retention, salsa::Storage::default())
    }

    fn with_storage(options: Options, retention: Retention, storage: salsa::Storage<Database>) -> Database {
        let mut db =
            Database { file: Arc::default(), retention, ledger: None, warnings: Vec::new(), storage };
        input::Settings::new(&db, options, 0, false);
        if retention == Retention::OneShot {
            queries::never_evict(&mut db);
        }
        db
    }
}

/// What a query sees. The editor adds queries of its own.
#[salsa::db]
pub trait Db: salsa::Database {
    /// Salsa does not see this read, so a query may use it only through `input::find` and `input::nearest`.
    fn directory(&self) -> &input::Directory;

    fn ledger(&self) -> Option<&cache::Ledger>;
}

#[salsa::db]
impl Db for Database {
    fn directory(&self) -> &input::Directory {
        &self.file.directory
    }

    fn ledger(&self) -> Option<&cache::Ledger> {
        self.ledger.as_deref()
    }
}

#[salsa::db]
impl salsa::Database for Database {}
