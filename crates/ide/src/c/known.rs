//! The findings of each function, kept from one version of the file to the next.

use std::sync::{Mutex, MutexGuard, PoisonError};

use db::{Database, Entry, Item};
use rustc_hash::FxHashMap;

use super::anchors::Unit;
use super::findings::{Findings, Located};

type Table = FxHashMap<Item, Findings>;

/// Each thread adds its findings as it gets them, so an interrupt loses none.
#[derive(Default)]
pub struct Known {
    current: Mutex<Table>,
    /// Of earlier versions. They may still hold.
    earlier: Mutex<Table>,
    /// The functions whose findings were not carried over.
    #[cfg(test)]
    pub reads: Mutex<Vec<String>>,
}

impl Known {
    pub fn start_version(&mut self) {
        lock(&self.earlier).extend(self.current().drain());
    }

    pub fn forget_earlier(&mut self) {
        lock(&self.earlier).clear();
    }

    pub fn current(&self) -> MutexGuard<'_, Table> {
        lock(&self.current)
    }

    /// Gives these functions current findings.
    pub fn read(&self, db: &Database, unit: Unit, functions: &[Entry]) {
        let mut unread = functions.to_vec();
        unread.retain(|function| !self.current().contains_key(&function.item));
        db.in_parallel(&unread, |db, function| {
            let findings = self.findings(db, unit, function);
            let findings = findings.unwrap_or_else(|| Findings::refused(db, unit, function));
            self.current().insert(function.item, findings);
        });
    }

    fn findings(&self, db: &Database, unit: Unit, function: &Entry) -> Option<Findings> {
        let located = Located::new(db, unit, function)?;
        let earlier = lock(&self.earlier).remove(&function.item);
        if let Some(mut findings) = earlier
            && located.carry(&mut findings)
        {
            return Some(findings);
        }
        #[cfg(test)]
        self.reads.lock().unwrap().push(crate::name(db, function));
        located.read(db, unit, function)
    }
}

fn lock(table: &Mutex<Table>) -> MutexGuard<'_, Table> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}
