//! What only the final code can tell: forbidden calls, frames that are too large, `.warning`, and the unsupported
//! intrinsics that the optimiser has left.
//!
//! Each build reads this off the code that goes into the object. So a function from the cache gets the diagnostics of
//! one that was compiled, and a call that was folded away or a function that was left out gets none.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use ::rtl::Origin;
use ::rtl::unit::{Bindings, Name, Reference};
use elf::{Code, Target};
use lower::{Checks, INTRINSIC_PREFIX};
use syntax::{ItemKind, TextRange};

use super::locate::{Locator, Outcome};
use super::unit::{ModuleAssembly, unit_target};
use crate::Language;
use crate::database::Database;
use crate::diagnostic::{Diagnostic, Severity};
use crate::input::{Db, Entry, Item};
use crate::lowered::{Part, mentions_checks};
use crate::module::{Module, is_optimized, symbol_item};
use crate::plain_name;
use crate::queries::optimizer::{surveyed, text_map};
use crate::queries::{inlined_from, lowered, rtl, written_at};
use crate::warning::Warning;

#[salsa::tracked]
fn checks(db: &dyn Db, item: Item) -> Checks {
    Checks::new(item.text(db), &Module::of(db))
}

/// Takes an outcome for each entry, and gives both errors and warnings.
pub(super) fn check_code(db: &Database, outcomes: &[Outcome]) -> Vec<Diagnostic> {
    [check_assembly(db, outcomes), check_attributes(db, outcomes), check_intrinsics(db, outcomes)].concat()
}

/// Lowering makes each unsupported one a call of its name, and notes what to say of it.
fn check_intrinsics(db: &Database, outcomes: &[Outcome]) -> Vec<Diagnostic> {
    let is_intrinsic =
        |reference: &Reference| reference.owner().bytes().starts_with(INTRINSIC_PREFIX.as_bytes());
    let (locator, mut found) = (LazyCell::new(|| Locator::new(db)), Vec::new());
    for (entry, outcome) in db.entries().iter().zip(outcomes).filter(|_| is_optimized(db)) {
        let Ok(Ok(Some(part))) = outcome else { continue };
        if !matches!(&**part, Part::Function { bindings, .. } if bindings.symbols.iter().any(is_intrinsic)) {
            continue;
        }
        let Ok(lowered) = lowered(db, entry.item) else { continue };
        let function = lowered.function();
        let values = function.flow().dominators.preorder().iter().flat_map(|&block| function.body(block));
        let calls = values.filter(|&&value| function[value].op.call().is_some());
        // Each once, however often its block was copied.
        let origins = BTreeSet::from_iter(calls.map(|&call| lowered.history.original(function[call].origin)));
        found.extend(origins.into_iter().filter_map(|origin| {
            let (callee, written) = written_at(db, entry.item, origin)?;
            let owner = callee.map_or(entry, |callee| locator.of(callee));
            let unsupported = &text_map(db, owner.item)?.unsupported;
            let position = unsupported.binary_search_by_key(&written, |&(origin, _)| origin).ok()?;
            let call = (lowered.source_map.origins[origin] + entry.outline.range.start()).into();
            let related = callee.map(|_| (call, "inlined here"));
            Some(Diagnostic { related, ..Diagnostic::within(owner, unsupported[position].1.clone()) })
        }));
    }
    found
}

/// Each `.warning` once, however often its statement was copied.
fn check_assembly(db: &Database, outcomes: &[Outcome]) -> Vec<Diagnostic> {
    let (severity, locator) = (Severity::Warning(Warning::Assembly), LazyCell::new(|| Locator::new(db)));
    let parts = db.entries().iter().zip(outcomes);
    let parts =
        parts.filter_map(|(entry, outcome)| Some((entry, outcome.as_ref().ok()?.as_ref().ok()?.as_deref()?)));
    let mut found = Vec::new();
    let module = ModuleAssembly::new(parts.clone());
    let assemble = || module.assemble(db, &unit_target(db, parts.clone().map(|(_, part)| part)));
    // The unit will not be written, but a file that is missing here may be why a function lacks a macro.
    if module.text.contains(".include") && outcomes.iter().any(|outcome| !matches!(outcome, Ok(Ok(_)))) {
        found.extend(assemble().err().into_iter().flatten());
    }
    if module.text.to_ascii_lowercase().contains(".warning")
        && let Ok(Some(code)) = assemble()
    {
        found.extend(code.texts[0].warnings.iter().map(|(offset, message)| Diagnostic {
            severity,
            ..Diagnostic::new(module.entry_at(*offset), message)
        }));
    }
    for (entry, part) in parts {
        let Part::Function { code, .. } = part else { continue };
        let warnings =
            code.texts.iter().flat_map(|text| text.warnings.iter().map(|warning| (text.origin, warning)));
        found.extend(BTreeSet::from_iter(warnings).into_iter().map(|(origin, (_, message))| {
            at_origin(db, &locator, entry, origin.unwrap_or(Origin::HEADER), severity, message.clone())
        }));
    }
    found
}

fn check_attributes(db: &Database, outcomes: &[Outcome]) -> Vec<Diagnostic> {
    let mentions = |(entry, outcome): (&Entry, &Outcome)| match (entry.outline.kind, outcome) {
        (_, Ok(Ok(Some(part)))) if let Part::Function { mentions_checks, .. } = **part => mentions_checks,
        // The optimiser has left it out, but has seen its text.
        (ItemKind::Function, Ok(Ok(None))) if let Ok(surveyed) = surveyed(db, entry.item) => {
            surveyed.mentions_checks
        }
        (ItemKind::Function | ItemKind::Declaration | ItemKind::AttributeGroup, _) => {
            mentions_checks(&db.text()[entry.outline.range])
        }
        _ => false,
    };
    let has_attributes = db.language() == Language::Llvm && db.entries().iter().zip(outcomes).any(mentions);
    let default_limit = db.options().frame_limit;
    if !has_attributes && default_limit.is_none() {
        return Vec::new();
    }
    let (locator, mut found) = (Locator::new(db), Vec::new());
    for (entry, outcome) in db.entries().iter().zip(outcomes) {
        let Ok(Ok(Some(part))) = outcome else { continue };
        let Part::Function { header, bindings, code, .. } = &**part else { continue };
        let own_limit = has_attributes.then(|| checks(db, entry.item).frame_limit).flatten();
        if let Some(limit) = own_limit.or(default_limit).filter(|&limit| code.frame_bytes > limit) {
            let (name, bytes) = (plain_name(&header.name.to_string()), code.frame_bytes);
            let message = format!("the frame of `{name}` has {bytes} bytes, and the limit is {limit}");
            let severity = Severity::Warning(Warning::FrameSize);
            found.push(Diagnostic { severity, ..Diagnostic::new(Some(entry), message) });
        }
        if has_attributes {
            let calls = forbidden_calls(db, code, bindings).into_iter();
            found.extend(calls.map(|(origin, severity, message)| {
                at_origin(db, &locator, entry, origin, severity, message)
            }));
        }
    }
    found
}

/// Each once, however often its block was copied.
fn forbidden_calls(db: &Database, code: &Code, bindings: &Bindings) -> Vec<(Origin, Severity, String)> {
    let mut found = Vec::new();
    for relocation in code.relocations.iter().filter(|each| each.kind.is_distance()) {
        let Target::Symbol(symbol) = relocation.target else { continue };
        let Reference::Symbol(name) = &bindings.symbols[symbol] else { continue };
        let Some(callee) = function_item(db, name) else { continue };
        let Checks { call_error, call_warning, .. } = checks(db, callee);
        for (reason, severity, attribute) in [
            (call_error, Severity::Error, "error"),
            (call_warning, Severity::Warning(Warning::Attribute), "warning"),
        ] {
            let Some(reason) = reason else { continue };
            let (name, colon) = (plain_name(&name.to_string()), if reason.is_empty() { "" } else { ": " });
            let message = format!("call of `{name}`, which has the `{attribute}` attribute{colon}{reason}");
            found.push((code.origin_at(relocation.offset), severity, message));
        }
    }
    found.sort();
    found.dedup();
    found
}

/// A diagnostic at an instruction of a function that compiled. An inlined one is shown where it was written.
fn at_origin(
    db: &Database,
    locator: &Locator,
    function: &Entry,
    origin: Origin,
    severity: Severity,
    message: String,
) -> Diagnostic {
    let place = |entry: &Entry, range: TextRange| (range + entry.outline.range.start()).into();
    let own = rtl(db, function.item).as_ref().ok().map(|lowered| place(function, lowered.origins[origin]));
    let original =
        || inlined_from(db, function.item, origin).map(|(callee, range)| place(locator.of(callee), range));
    let (range, related) = match original() {
        Some(original) => (Some(original), own.map(|call| (call, "inlined here"))),
        None => (own, None),
    };
    Diagnostic { message, range, related, severity }
}

fn function_item(db: &Database, name: &Name) -> Option<Item> {
    symbol_item(db, name).filter(|item| item.kind(db) != ItemKind::Variable)
}
