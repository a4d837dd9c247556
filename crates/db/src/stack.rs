//! The stack usage of a whole file. It needs only each function's code, so a cached function costs nothing more.

use report::stack::Usage;
use rtl::unit::{Global, SymbolKind};
use rustc_hash::FxHashMap;

use crate::queries::{Part, compile};
use crate::{Database, Diagnostic};

impl Database {
    /// Its functions are in the order of the text.
    pub fn stack_usage(&mut self) -> Result<Usage, Vec<Diagnostic>> {
        self.target()?;
        let entries = self.file.entries.clone();
        let parts = self.for_each(&entries, |db, item| compile(db, item))?;

        let (mut functions, mut aliases) = (Vec::new(), FxHashMap::default());
        for part in parts.iter().flatten() {
            match &**part {
                Part::Function { header, bindings, code, target } => {
                    functions.push((elf::Function { header, bindings, code }, target.features()));
                }
                Part::Global(Global::Alias { header, target, offset: 0 })
                    if header.kind != SymbolKind::IndirectFunction =>
                {
                    aliases.insert(&header.name, target);
                }
                Part::Global(_) => {}
            }
        }
        let ids: FxHashMap<_, _> = functions.iter().map(|(each, _)| &each.header.name).zip(0..).collect();
        let find = |name: &_| {
            let chain = std::iter::successors(Some(name), |name| aliases.get(name).copied());
            chain.take(aliases.len() + 1).find_map(|name| ids.get(name).copied())
        };
        let frames = functions.iter().map(|&(each, features)| sparc::report::frame(each, features, find));
        Ok(Usage::new(frames.collect()))
    }
}
