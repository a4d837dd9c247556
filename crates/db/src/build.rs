//! The driver: from the queries on single items to the products of a whole file.
//!
//! A build asks `compile` of every item (`schedule`), drops the functions that lost their last user (`unused`), and
//! reads warnings off the code (`checks`). Only then does it add what changes with every edit: the order of the items
//! (`unit`), debug information (`dwarf`) and positions in the file (`locate`).

mod account;
mod checks;
mod dwarf;
pub(crate) mod locate;
mod novelty;
pub(crate) mod schedule;
pub(crate) mod unit;
mod unused;

use std::sync::Arc;

use syntax::ItemKind;

use self::locate::{Outcome, gather};
pub use self::novelty::Novelty;
pub use self::schedule::{STACK_BYTES, thread_pool};
use self::unit::Writer;
use crate::account::Account;
use crate::database::{Database, Retention};
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item};
use crate::lowered::{Faults, Part};
use crate::queries::{compile, global};
use crate::stage::Bug;

impl Database {
    /// A relocatable ELF file, or else every error, in the order of the text.
    pub fn object(&mut self) -> Result<Vec<u8>, Vec<Diagnostic>> {
        self.build(elf::object, true)
    }

    /// Text for GNU as, or else every error, in the order of the text.
    ///
    /// As with GCC, inline assembly need not be anything that could be assembled. So a unit that has no object is
    /// compiled again, with such text left unread.
    pub fn assembly(&mut self) -> Result<String, Vec<Diagnostic>> {
        self.build(sparc::listing::unit, false).or_else(|faults| {
            if !self.text().contains("asm") {
                return Err(faults);
            }
            self.set_defers_assembly(true);
            let text = self.build(sparc::listing::unit, false);
            self.set_defers_assembly(false);
            text
        })
    }

    /// Those that making the last object or assembly gave, whether or not it failed.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// Compiles what it can, and names the functions whose code `novelty` has not seen.
    pub fn recompiled(&mut self, novelty: &mut Novelty) -> Vec<rtl::unit::Name> {
        if self.target().is_err() {
            return Vec::new();
        }
        let parts =
            on_entries(self, self.entries(), |db, item| Bug::catch(|| compile(db, item)).ok()?.ok()?);
        novelty.sift(parts.iter().flatten().map(|part| &**part))
    }

    /// Saves the work since the last call in the cache, and tells what it was. The account is empty unless the
    /// database is [`Database::accounted`].
    pub fn settle(&mut self) -> Account {
        account::save_during(self, || ());
        self.ledger().map(|ledger| std::mem::take(&mut *ledger.account())).unwrap_or_default()
    }

    /// Writing the unit keeps only one thread busy. If `is_last`, so that nothing will be compiled again, another
    /// saves the cache meanwhile.
    fn build<T>(&mut self, write: Writer<T>, is_last: bool) -> Result<T, Vec<Diagnostic>> {
        self.warnings.clear();
        self.target()?;
        let (outcomes, tracks) = if dwarf::is_wanted(self) {
            let (outcomes, tracks) = outcomes(self, dwarf::item_tracks);
            (outcomes, Some(tracks))
        } else {
            (outcomes(self, |_, _| Ok(())).0, None)
        };
        let db = &*self;
        let finish = || {
            let found = checks::check_code(db, &outcomes);
            let parts = gather(db, db.entries(), outcomes);
            (found, parts.and_then(|parts| unit::write(db, &parts, tracks.as_deref(), write)))
        };
        let (found, product) = if is_last { account::save_during(db, finish) } else { finish() };

        let mut errors: Vec<_>;
        (self.warnings, errors) = found.into_iter().partition(Diagnostic::is_warning);
        if errors.is_empty() {
            return product;
        }
        errors.extend(product.err().into_iter().flatten());
        errors.sort_by_key(|error| error.range.as_ref().map(|range| range.start));
        Err(errors)
    }
}

/// What each entry adds to the object.
pub(crate) fn parts(db: &Database) -> Result<Vec<Option<Arc<Part>>>, Vec<Diagnostic>> {
    gather(db, db.entries(), outcomes(db, |_, _| Ok(())).0)
}

/// What a build would report of the entries, and what of the unit. It runs on the caller's thread.
pub(crate) fn diagnostics(db: &Database) -> (Vec<Diagnostic>, Vec<Diagnostic>) {
    if db.target().is_err() {
        return Default::default();
    }
    let mut outcomes: Vec<_> =
        db.entries().iter().map(|entry| Bug::catch(|| compile(db, entry.item))).collect();
    unused::discard_unused(db, &mut outcomes);
    let mut found = checks::check_code(db, &outcomes);
    let written = gather(db, db.entries(), outcomes).map(|parts| {
        found.extend(unit::write(db, &parts, None, elf::object).err().into_iter().flatten());
    });
    (written.err().unwrap_or_default(), found)
}

/// The result for each entry, if none has a fault.
pub(crate) fn for_each<T: Send>(
    db: &Database,
    entries: &[Entry],
    query: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
) -> Result<Vec<T>, Vec<Diagnostic>> {
    gather(db, entries, on_entries(db, entries, |db, item| Bug::catch(|| query(db, item))))
}

/// Asks more of each item at once, while its stages are still in memory.
fn outcomes<T: Default + Send>(
    db: &Database,
    more: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
) -> (Vec<Outcome>, Vec<T>) {
    let results = on_entries(db, db.entries(), |db, item| {
        // Most items are a line long, and a memo that nobody reads again would be much of their cost.
        let is_brief = db.retention() == Retention::OneShot && item.kind(db) != ItemKind::Function;
        let compile = if is_brief { global } else { compile };
        match Bug::catch(|| Ok((compile(db, item)?, more(db, item)?))) {
            Ok(Ok((part, more))) => (Ok(Ok(part)), more),
            failure => (failure.map(|faults| faults.map(|(part, _)| part)), T::default()),
        }
    });
    let (mut outcomes, more): (Vec<_>, _) = results.into_iter().unzip();
    unused::discard_unused(db, &mut outcomes);
    (outcomes, more)
}

fn on_entries<T: Send>(
    db: &Database,
    entries: &[Entry],
    work: impl Fn(&Database, Item) -> T + Sync,
) -> Vec<T> {
    let bytes = |entry: &Entry| usize::from(entry.outline.range.len());
    schedule::in_parallel(db, entries, bytes, |db, entry| work(db, entry.item))
}
