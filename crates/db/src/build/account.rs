//! Explains the journal of a build, by comparing the file with its history.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use syntax::{ItemKind, Language, Namespace};
use xxhash_rust::xxh3::xxh3_64;

use crate::account::{Account, Reason, Recomputed};
use crate::cache::settings;
use crate::database::Database;
use crate::input::Db;
use crate::ledger::{History, Journal, Ledger, Miss, Visit};
use crate::module::is_optimized;
use crate::stage::Stage;

/// Adds the work since the last call to the ledger's account and saves it in the cache, while `meanwhile` runs.
pub(super) fn save_during<T>(db: &Database, meanwhile: impl FnOnce() -> T) -> T {
    let Some(ledger) = db.ledger() else { return meanwhile() };
    let note = |db: &Database| {
        if db.target().is_ok() {
            let Account { functions, recomputed, .. } = explain(db, ledger);
            let mut account = ledger.account();
            account.functions = functions;
            account.recomputed.extend(recomputed);
        }
    };
    let Some(store) = &ledger.store else {
        note(db);
        return meanwhile();
    };
    let snapshot = db.clone();
    rayon::in_place_scope(|scope| {
        scope.spawn(move |_| {
            note(&snapshot);
            if let Err(fault) = store.save() {
                ledger.account().fault.get_or_insert(fault);
            }
        });
        meanwhile()
    })
}

fn explain(db: &Database, ledger: &Ledger) -> Account {
    let Journal { visits, made } = std::mem::take(&mut *ledger.journal());
    let mut history = ledger.history();
    let before: Option<History> = history.take().or_else(|| ledger.get(ledger.history_key));
    let mut now = History { compiler: ledger.compiler, settings: settings(db), texts: Default::default() };

    let mut account = Account::default();
    for entry in db.entries().iter().filter(|entry| entry.outline.kind == ItemKind::Function) {
        account.functions += 1;
        let name = entry.item.name(db);
        let name_digest = xxh3_64(name);
        let earlier = before.as_ref().and_then(|before| before.texts.get(&name_digest).copied());
        let visit = visits.get(&name_digest);
        let text = visit.and_then(|visit| visit.text).map(|text| text as u64).or(earlier);
        now.texts.extend(text.map(|text| (name_digest, text)));

        let Some(Visit { miss: Some(miss), code, .. }) = visit else { continue };
        let reason = match (&before, miss) {
            (None, _) => Reason::FirstBuild,
            (Some(before), _) if before.compiler != now.compiler => Reason::Compiler,
            _ if earlier.is_none() => Reason::New,
            _ if earlier != text => Reason::Text,
            (Some(before), _) if before.settings != now.settings => Reason::Options,
            (_, Miss::Callee(name)) => Reason::Inlines(spelled(db.language(), Namespace::Symbol, name)),
            (_, Miss::Fact(namespace, name)) => Reason::Uses(Some(spelled(db.language(), *namespace, name))),
            (_, Miss::Users) => Reason::Callers,
            (_, Miss::Absent) if !ledger.has_store() => Reason::Uses(None),
            (_, Miss::Absent) => Reason::Evicted,
        };
        let through = if code.as_ref().is_some_and(|code| made.contains_key(&Arc::as_ptr(code).addr())) {
            Stage::Code
        } else {
            Stage::Rtl
        };
        account.recomputed.push(Recomputed { function: printable(name), reason, through });
    }

    if is_optimized(db) {
        account.functions = account.functions.saturating_sub(ledger.unused.load(Relaxed));
    }
    if before.as_ref() != Some(&now) {
        ledger.put(ledger.history_key, &now);
    }
    *history = ledger.keeps_history.then_some(now);
    account
}

fn spelled(language: Language, namespace: Namespace, name: &[u8]) -> String {
    let sigil = match (language, namespace) {
        (Language::Llvm, Namespace::Symbol) => "@",
        (Language::Llvm, Namespace::Type) => "%",
        (Language::Llvm, Namespace::Comdat) => "$",
        (Language::Llvm, Namespace::AttributeGroup) => "#",
        (Language::Llvm, Namespace::Metadata) => "!",
        _ => "",
    };
    format!("{sigil}{}", printable(name))
}

fn printable(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
