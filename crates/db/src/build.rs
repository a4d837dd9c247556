//! The products of a whole file.

use std::sync::Arc;

use salsa::Setter;

use crate::diagnostic::Locator;
use crate::input::{Item, Settings};
use crate::link::Writer;
use crate::queries::{Faults, Part, compile};
use crate::stage::Bug;
use crate::unused::Outcome;
use crate::{Database, Diagnostic, Target, dwarf, options};

type Parts = Vec<Option<Arc<Part>>>;

impl Database {
    /// A relocatable ELF file, or else every error, in the order of the text.
    pub fn object(&mut self) -> Result<Vec<u8>, Vec<Diagnostic>> {
        self.build(elf::object)
    }

    /// Text for GNU as, or else every error, in the order of the text.
    ///
    /// As with GCC, inline assembly need not be anything that could be assembled. So a unit that has no object is
    /// compiled again, with such text left unread.
    pub fn assembly(&mut self) -> Result<String, Vec<Diagnostic>> {
        self.build(sparc::listing::unit).or_else(|faults| {
            if !self.text().contains("asm") {
                return Err(faults);
            }
            Settings::get(self).set_defers_assembly(self).to(true);
            let text = self.build(sparc::listing::unit);
            Settings::get(self).set_defers_assembly(self).to(false);
            text
        })
    }

    /// Those that making the last object or assembly gave, whether or not it failed.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    pub fn target(&self) -> Result<Target, Vec<Diagnostic>> {
        options::target(self).clone().map_err(|error| {
            vec![Diagnostic::new(error.item.map(|item| Locator::new(self).of(item)), error.message)]
        })
    }

    fn build<T>(&mut self, write: Writer<T>) -> Result<T, Vec<Diagnostic>> {
        self.warnings.clear();
        let target = self.target()?;
        let (outcomes, tracks) = if self.wants_dwarf() {
            let (outcomes, tracks) = self.outcomes(dwarf::item_tracks);
            (outcomes, Some(tracks))
        } else {
            (self.outcomes(|_, _| Ok(())).0, None)
        };
        let found = self.check_code(&outcomes);
        let parts = self.gather(self.entries(), outcomes);
        let product = parts.and_then(|parts| self.link(target, &parts, tracks.as_deref(), write));

        let mut errors: Vec<_>;
        (self.warnings, errors) = found.into_iter().partition(Diagnostic::is_warning);
        if errors.is_empty() {
            return product;
        }
        errors.extend(product.err().into_iter().flatten());
        errors.sort_by_key(|error| error.range.as_ref().map(|range| range.start));
        Err(errors)
    }

    /// What each entry adds to the object.
    pub(crate) fn parts(&mut self) -> Result<Parts, Vec<Diagnostic>> {
        let (outcomes, _) = self.outcomes(|_, _| Ok(()));
        self.gather(self.entries(), outcomes)
    }

    /// Asks more of each item at once, while its stages are still in memory.
    fn outcomes<T: Default + Send>(
        &mut self,
        more: impl Fn(&Database, Item) -> Result<T, Faults> + Sync,
    ) -> (Vec<Outcome>, Vec<T>) {
        let entries = self.file.entries.clone();
        let results = self.in_parallel(&entries, |db, item| {
            match Bug::catch(|| Ok((compile(db, item)?, more(db, item)?))) {
                Ok(Ok((part, more))) => (Ok(Ok(part)), more),
                failure => (failure.map(|faults| faults.map(|(part, _)| part)), T::default()),
            }
        });
        let (mut outcomes, more): (Vec<_>, _) = results.into_iter().unzip();
        self.discard_unused(&mut outcomes);
        (outcomes, more)
    }
}
