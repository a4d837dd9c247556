//! Tells which functions have code that was made since someone last asked.

use std::sync::{Arc, Weak};

use elf::Code;
use rtl::unit::Name;
use rustc_hash::FxHashMap;

use crate::lowered::Part;

/// Each run of the `code` query allocates its result, so code is new exactly if its address is. A weak pointer
/// keeps the address from being used again.
#[derive(Default)]
pub struct Novelty(FxHashMap<usize, Weak<Code>>);

impl Novelty {
    pub(crate) fn sift<'a>(&mut self, parts: impl Iterator<Item = &'a Part>) -> Vec<Name> {
        let functions = parts.filter_map(|part| match part {
            Part::Function { header, code, .. } => Some((header.name.clone(), code.clone())),
            Part::Global(_) => None,
        });
        self.0.retain(|_, code| code.strong_count() > 0);
        let new: Vec<_> =
            functions.filter(|(_, code)| !self.0.contains_key(&Arc::as_ptr(code).addr())).collect();
        self.0.extend(new.iter().map(|(_, code)| (Arc::as_ptr(code).addr(), Arc::downgrade(code))));
        new.into_iter().map(|(name, _)| name).collect()
    }
}
