//! The driver: from the queries on single items to the products of a whole file.
//!
//! A build asks `compile` of every item (`schedule`), or with the optimiser of those that are needed (`reachable`), and
//! reads warnings off the code (`checks`). Only then does it add what changes with every edit: the order of the items
//! (`unit`), debug information (`dwarf`) and positions in the file (`locate`).

mod account;
mod checks;
pub(crate) mod dwarf;
pub(crate) mod locate;
mod novelty;
pub(crate) mod reachable;
pub(crate) mod schedule;
pub(crate) mod unit;

use std::sync::Arc;

use syntax::ItemKind;

use self::locate::{Outcome, gather};
pub use self::novelty::Novelty;
use self::schedule::Runner;
pub use self::schedule::{STACK_BYTES, thread_pool};
use self::unit::Writer;
use crate::account::Account;
use crate::database::{Database, Retention};
use crate::diagnostic::Diagnostic;
use crate::input::{Db, Entry, Item};
use crate::lowered::{Faults, Part};
use crate::module::is_optimized;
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
        let outcomes = outcomes(self, |_, _| Ok(())).0;
        novelty.sift(outcomes.iter().filter_map(|outcome| outcome.as_ref().ok()?.as_ref().ok()?.as_deref()))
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
    let outcomes = outcomes_by(db, Runner::ThisThread, |_, _| Ok(())).0;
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
    gather(
        db,
        entries,
        Runner::EveryThread.run(db, entries, |db, entry| Bug::catch(|| query(db, entry.item))),
    )
}

/// Asks more of each item at once, while its stages are still in memory.
fn outcomes<T: Default + Send>(
    db: &Database,
    more: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
) -> (Vec<Outcome>, Vec<T>) {
    outcomes_by(db, Runner::EveryThread, more)
}

fn outcomes_by<T: Default + Send>(
    db: &Database,
    runner: Runner,
    more: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
) -> (Vec<Outcome>, Vec<T>) {
    let is_brief = db.retention() == Retention::OneShot && !is_optimized(db);
    let outcome = |db: &Database, &Entry { item, .. }: &Entry| {
        // Most items are a line long, and a memo that nobody reads again would be much of their cost.
        let compile = if is_brief && item.kind(db) != ItemKind::Function { global } else { compile };
        match Bug::catch(|| Ok((compile(db, item)?, more(db, item)?))) {
            Ok(Ok((part, more))) => (Ok(Ok(part)), more),
            failure => (failure.map(|faults| faults.map(|(part, _)| part)), T::default()),
        }
    };
    let results = if is_optimized(db) {
        reachable::outcomes(db, runner, outcome)
    } else {
        runner.run(db, db.entries(), outcome)
    };
    results.into_iter().unzip()
}
