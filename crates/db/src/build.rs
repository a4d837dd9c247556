//! The products of a whole file.

use std::sync::Arc;

use crate::diagnostic::Locator;
use crate::input::Item;
use crate::link::Writer;
use crate::queries::{Faults, Part, compile};
use crate::stage::Bug;
use crate::{Database, Diagnostic, Target, dwarf, options};

type Parts = Vec<Option<Arc<Part>>>;

impl Database {
    /// A relocatable ELF file, or else every diagnostic, in the order of the text.
    pub fn object(&mut self) -> Result<Vec<u8>, Vec<Diagnostic>> {
        self.build(elf::object)
    }

    /// Text for GNU as, or else every diagnostic, in the order of the text.
    pub fn assembly(&mut self) -> Result<String, Vec<Diagnostic>> {
        self.build(sparc::listing::unit)
    }

    pub fn target(&self) -> Result<Target, Vec<Diagnostic>> {
        options::target(self).clone().map_err(|error| {
            vec![Diagnostic::new(error.item.map(|item| Locator::new(self).of(item)), error.message)]
        })
    }

    fn build<T>(&mut self, write: Writer<T>) -> Result<T, Vec<Diagnostic>> {
        let target = self.target()?;
        if !self.wants_dwarf() {
            let parts = self.parts()?;
            return self.link(target, &parts, None, write);
        }
        let (parts, tracks) = self.parts_with(dwarf::item_tracks)?;
        self.link(target, &parts, Some(&tracks), write)
    }

    /// What each entry adds to the object.
    pub(crate) fn parts(&mut self) -> Result<Parts, Vec<Diagnostic>> {
        Ok(self.parts_with(|_, _| Ok(()))?.0)
    }

    /// Asks more of each item at once, while its stages are still in memory.
    fn parts_with<T: Default + Send>(
        &mut self,
        more: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
    ) -> Result<(Parts, Vec<T>), Vec<Diagnostic>> {
        let entries = self.file.entries.clone();
        let results = self.in_parallel(&entries, |db, item| {
            match Bug::catch(|| Ok((compile(db, item)?, more(db, item)?))) {
                Ok(Ok((part, more))) => (Ok(Ok(part)), more),
                failure => (failure.map(|faults| faults.map(|(part, _)| part)), T::default()),
            }
        });
        let (mut outcomes, more): (Vec<_>, _) = results.into_iter().unzip();
        self.discard_unused(&mut outcomes);
        Ok((self.gather(&entries, outcomes)?, more))
    }
}
