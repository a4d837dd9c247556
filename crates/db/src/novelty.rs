//! Tells which functions have code that was made since someone last asked.

use std::sync::{Arc, Weak};

use elf::Code;
use rtl::unit::Name;
use rustc_hash::FxHashMap;

use crate::Database;
use crate::queries::{Part, compile};
use crate::stage::Bug;

/// Each run of the `code` query allocates its result, so code is new exactly if its address is. A weak pointer
/// keeps the address from being used again.
#[derive(Default)]
pub struct Novelty(FxHashMap<usize, Weak<Code>>);

impl Novelty {
    pub(crate) fn sift(&mut self, functions: impl Iterator<Item = (Name, Arc<Code>)>) -> Vec<Name> {
        self.0.retain(|_, code| code.strong_count() > 0);
        let new: Vec<_> =
            functions.filter(|(_, code)| !self.0.contains_key(&Arc::as_ptr(code).addr())).collect();
        self.0.extend(new.iter().map(|(_, code)| (Arc::as_ptr(code).addr(), Arc::downgrade(code))));
        new.into_iter().map(|(name, _)| name).collect()
    }
}

impl Database {
    /// Compiles what it can, and names the functions whose code `novelty` has not seen.
    pub fn recompiled(&mut self, novelty: &mut Novelty) -> Vec<Name> {
        if self.target().is_err() {
            return Vec::new();
        }
        let entries = self.file.entries.clone();
        let parts = self.in_parallel(&entries, |db, item| Bug::catch(|| compile(db, item)).ok()?.ok()?);
        novelty.sift(parts.into_iter().flatten().filter_map(|part| match &*part {
            Part::Function { header, code, .. } => Some((header.name.clone(), code.clone())),
            Part::Global(_) => None,
        }))
    }
}
