//! Under `-Og`, leaves out the functions that inlining and folding have left without a user.
//!
//! A program may count on that: such a function may name a symbol that nothing defines, or have assembly that is
//! valid only with its callers' constants.

use rtl::unit::{Global, Header, Name, Piece, Reference};
use rustc_hash::FxHashMap;
use syntax::ItemKind;
use syntax::llvm::{SyntaxKind, key, tokens};

use super::locate::Outcome;
use crate::database::Database;
use crate::input::Entry;
use crate::lowered::Part;
use crate::module::Module;
use crate::queries;

/// Takes an outcome for each entry. What is wrong with the text of an unused function stays wrong.
pub(super) fn discard_unused(db: &Database, outcomes: &mut [Outcome]) {
    if !Module::of(db).is_optimized() {
        return;
    }
    let (mut unused, mut wanted) = (FxHashMap::default(), Vec::new());
    for (position, (entry, outcome)) in db.entries().iter().zip(&*outcomes).enumerate() {
        match discardable(db, entry, outcome) {
            Some(name) => _ = unused.insert(name, position),
            None => add_uses(db, entry, outcome, &mut wanted),
        }
    }
    while let Some(name) = wanted.pop() {
        if let Some(position) = unused.remove(&name) {
            add_uses(db, &db.entries()[position], &outcomes[position], &mut wanted);
        }
    }
    unused.into_values().for_each(|position| outcomes[position] = Ok(Ok(None)));
}

fn discardable(db: &Database, entry: &Entry, outcome: &Outcome) -> Option<Name> {
    if entry.outline.kind != ItemKind::Function || !lower::is_discardable(entry.item.text(db)) {
        return None;
    }
    let header = match outcome.as_ref().ok()? {
        Ok(Some(part)) if let Part::Function { header, .. } = &**part => header,
        _ => &queries::rtl(db, entry.item).as_ref().ok()?.header,
    };
    // The linker takes a group whole from one object, so it must have the same members in each.
    header.comdat.as_ref().is_none_or(|comdat| comdat.signature == header.name).then(|| header.name.clone())
}

fn add_uses(db: &Database, entry: &Entry, outcome: &Outcome, names: &mut Vec<Name>) {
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
            let text: &str = entry.item.text(db);
            let symbols = tokens(text).filter(|token| token.kind == SyntaxKind::GlobalName);
            names.extend(symbols.map(|token| lower::symbol_name(&key(token.text(text)))));
        }
        _ => {}
    }
}

fn owner(reference: &Reference) -> Name {
    let (Reference::Symbol(name) | Reference::Label { function: name, .. }) = reference;
    name.clone()
}
