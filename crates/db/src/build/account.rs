//! What a build recomputed, and why.

use std::fmt;
use std::sync::Arc;

use syntax::{ItemKind, Language, Namespace};
use xxhash_rust::xxh3::xxh3_64;

use crate::cache::settings;
use crate::database::Database;
use crate::ledger::{CacheError, History, Journal, Ledger, Miss, Visit};
use crate::stage::Stage;

#[derive(Debug, Default)]
pub struct Account {
    pub functions: usize,
    /// In the order of the text.
    pub recomputed: Vec<Recomputed>,
    /// The first thing that went wrong with the cache. It did the build no harm.
    pub fault: Option<CacheError>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recomputed {
    pub function: String,
    pub reason: Reason,
    /// The last stage that ran: [`Stage::Rtl`] if there was already code for the RTL.
    pub through: Stage,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    FirstBuild,
    Compiler,
    New,
    Text,
    Options,
    /// Another item changed. Only a cache knows which.
    Uses(Option<String>),
    /// The body of this function changed, or it started or stopped being inlined.
    Inlines(String),
    Evicted,
}

pub(super) fn account(db: &Database, ledger: &Ledger) -> Account {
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
        now.texts.extend(visit.map(|visit| visit.text as u64).or(earlier).map(|text| (name_digest, text)));

        let Some(Visit { text, lowered: Some((miss, code)) }) = visit else { continue };
        let reason = match (&before, miss) {
            (None, _) => Reason::FirstBuild,
            (Some(before), _) if before.compiler != now.compiler => Reason::Compiler,
            _ if earlier.is_none() => Reason::New,
            _ if earlier != Some(*text as u64) => Reason::Text,
            (Some(before), _) if before.settings != now.settings => Reason::Options,
            (_, Miss::Callee(name)) => Reason::Inlines(spelled(db.language(), Namespace::Symbol, name)),
            (_, Miss::Fact(namespace, name)) => Reason::Uses(Some(spelled(db.language(), *namespace, name))),
            (_, Miss::Absent) if !ledger.has_store() => Reason::Uses(None),
            (_, Miss::Absent) => Reason::Evicted,
        };
        let through = if made.contains_key(&Arc::as_ptr(code).addr()) { Stage::Code } else { Stage::Rtl };
        account.recomputed.push(Recomputed { function: printable(name), reason, through });
    }

    if before.as_ref() != Some(&now) {
        ledger.put(ledger.history_key, &now);
    }
    *history = ledger.keeps_history.then_some(now);
    account
}

impl Reason {
    /// The first stage whose input changed or whose result was lost.
    pub fn stage(&self) -> Stage {
        match self {
            Reason::Options | Reason::Uses(_) | Reason::Inlines(_) => Stage::Rtl,
            Reason::FirstBuild | Reason::Compiler | Reason::New | Reason::Text | Reason::Evicted => {
                Stage::Parse
            }
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Reason::FirstBuild => "first-build",
            Reason::Compiler => "compiler",
            Reason::New => "new",
            Reason::Text => "text",
            Reason::Options => "options",
            Reason::Uses(_) => "uses",
            Reason::Inlines(_) => "inlines",
            Reason::Evicted => "evicted",
        }
    }

    /// The other item that changed.
    pub fn item(&self) -> Option<&str> {
        match self {
            Reason::Uses(Some(item)) | Reason::Inlines(item) => Some(item),
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Reason::FirstBuild => "no earlier build of the file is known",
            Reason::Compiler => "the compiler changed",
            Reason::New => "it is new",
            Reason::Text => "its text changed",
            Reason::Options => "the target or the options changed",
            Reason::Uses(Some(item)) => return write!(f, "it uses `{item}`, which changed"),
            Reason::Inlines(item) => return write!(f, "it inlines or inlined `{item}`, which changed"),
            Reason::Uses(None) => "something that it uses changed",
            Reason::Evicted => "it is no longer in the cache",
        })
    }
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
