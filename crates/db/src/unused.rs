//! Under `-Og`, leaves out the functions that inlining and folding have left without a user.
//!
//! A program may count on that: such a function may name a symbol that nothing defines, or have assembly that is
//! valid only with its callers' constants.

use std::sync::Arc;

use rtl::unit::{Global, Header, Name, Piece, Reference};
use rustc_hash::FxHashMap;
use syntax::ItemKind;
use syntax::llvm::{SyntaxKind, key, tokens};

use crate::Database;
use crate::input::Entry;
use crate::module::Module;
use crate::queries::{self, Faults, Part};
use crate::stage::Bug;

pub(crate) type Outcome = Result<Result<Option<Arc<Part>>, Faults>, Bug>;

impl Database {
    /// Takes an outcome for each entry. What is wrong with the text of an unused function stays wrong.
    pub(crate) fn discard_unused(&self, outcomes: &mut [Outcome]) {
        if !Module::of(self).is_optimized() {
            return;
        }
        let (mut unused, mut wanted) = (FxHashMap::default(), Vec::new());
        for (position, (entry, outcome)) in self.entries().iter().zip(&*outcomes).enumerate() {
            match self.discardable(entry, outcome) {
                Some(name) => _ = unused.insert(name, position),
                None => self.add_uses(entry, outcome, &mut wanted),
            }
        }
        while let Some(name) = wanted.pop() {
            if let Some(position) = unused.remove(&name) {
                self.add_uses(&self.entries()[position], &outcomes[position], &mut wanted);
            }
        }
        unused.into_values().for_each(|position| outcomes[position] = Ok(Ok(None)));
    }

    fn discardable(&self, entry: &Entry, outcome: &Outcome) -> Option<Name> {
        if entry.outline.kind != ItemKind::Function || !lower::is_discardable(entry.item.text(self)) {
            return None;
        }
        let header = match outcome.as_ref().ok()? {
            Ok(Some(part)) if let Part::Function { header, .. } = &**part => header,
            _ => &queries::rtl(self, entry.item).as_ref().ok()?.header,
        };
        // The linker takes a group whole from one object, so it must have the same members in each.
        header
            .comdat
            .as_ref()
            .is_none_or(|comdat| comdat.signature == header.name)
            .then(|| header.name.clone())
    }

    fn add_uses(&self, entry: &Entry, outcome: &Outcome, names: &mut Vec<Name>) {
        let group = |header: &Header| header.comdat.as_ref().map(|comdat| comdat.signature.clone());
        let Ok(Ok(part)) = outcome else { return };
        match part.as_deref() {
            Some(Part::Function { header, bindings, .. }) => {
                names.extend(bindings.symbols.iter().map(owner).chain(group(header)));
            }
            Some(Part::Global(Global::Data(header, data))) => {
                names.extend(group(header));
                for piece in &data.pieces {
                    if let Piece::Address { target, minus, .. } = piece {
                        names.extend(minus.iter().chain([target]).map(owner));
                    }
                }
            }
            Some(Part::Global(Global::Declaration(_))) => {}
            // Aliases and LLVM's own arrays, of which `@llvm.compiler.used` leaves nothing but its text.
            _ if entry.outline.kind == ItemKind::Variable => {
                let text: &str = entry.item.text(self);
                let symbols = tokens(text).filter(|token| token.kind == SyntaxKind::GlobalName);
                names.extend(symbols.map(|token| lower::symbol_name(&key(token.text(text)))));
            }
            _ => {}
        }
    }
}

fn owner(reference: &Reference) -> Name {
    let (Reference::Symbol(name) | Reference::Label { function: name, .. }) = reference;
    name.clone()
}
