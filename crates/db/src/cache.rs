//! What one process leaves for the next. Four queries look here before they do any work:
//!
//! | Query | Key | Entry | A hit skips |
//! |---|---|---|---|
//! | `compile` | the function's text | its names, the answers that lowering got, and the key of its code | everything |
//! | `code` | the function's RTL | its [`Code`] | the back end |
//! | `tracks` | the function's text | the same answers, its [`Marks`], and the key of its places | everything |
//! | `places` | the function's RTL | its [`Places`] | the back end |
//!
//! All keys include the settings and the build of the compiler. An entry for a text holds if the module
//! still gives the same answers. Asking for them also tells salsa what the function depends on, so a result from
//! the disk follows later edits as a computed one does.

mod account;
mod store;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::mem;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use debug::{Marks, Places, Tracks};
use elf::Code;
use rtl::Attributes;
use rtl::unit::{Bindings, Header, Name};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use self::account::History;
pub use self::account::{Account, Reason, Recomputed};
pub use self::store::{Cache, CacheError, Usage};
use self::store::{Key, Store};
use crate::hashed::digest;
use crate::input::{Item, Settings};
use crate::module::{Module, Question, Read};
use crate::options::{known_target, language};
use crate::queries::{Body, Lowered, Part};
use crate::{Database, Db, Options, Retention};

impl Database {
    /// A database that keeps an [`Account`] of its work, and uses the cache if given one. `source` only tells
    /// which earlier build to compare with when explaining: any file may reuse any other's functions.
    pub fn accounted(
        options: Options,
        retention: Retention,
        cache: Option<Cache>,
        source: &Path,
    ) -> Database {
        let ledger = Ledger {
            compiler: cache.as_ref().map_or(0, |cache| xxh3_128(&cache.compiler)),
            store: cache.map(Store::new),
            history_key: xxh3_128(source.as_os_str().as_encoded_bytes()),
            journal: Mutex::default(),
            history: Mutex::default(),
        };
        Database { ledger: Some(Arc::new(ledger)), ..Database::new(options, retention) }
    }
}

/// State that salsa does not see. It decides how a query gets its result, and never what that is.
pub struct Ledger {
    store: Option<Store>,
    compiler: u128,
    history_key: Key,
    journal: Mutex<Journal>,
    history: Mutex<Option<History>>,
}

/// The work since the last account.
#[derive(Default)]
struct Journal {
    visits: FxHashMap<Item, Visit>,
    /// By address. Holding the code keeps the address from being used again.
    made: FxHashMap<usize, Arc<Code>>,
}

/// A run of `compile` that gave a function its code.
struct Visit {
    text: u128,
    /// `None` if the function was found by its text.
    lowered: Option<(Miss, Arc<Code>)>,
}

/// Why a function was not found by its text.
enum Miss {
    Absent,
    /// This question has another answer now.
    Stale(Question, Box<[u8]>),
}

/// An entry that is keyed by a function's text.
#[derive(Serialize, Deserialize)]
struct Lowering<'a> {
    #[serde(borrow)]
    answers: Answers<'a>,
    header: Header,
    bindings: Bindings,
    attributes: Attributes,
    code: Key,
}

/// Another, for debug information.
#[derive(Serialize, Deserialize)]
struct Tracking<'a> {
    #[serde(borrow)]
    answers: Answers<'a>,
    tracks: Option<(Cow<'a, Marks>, Vec<Option<Name>>)>,
    places: Key,
}

/// Each question that lowering asked, with the name that it was about and a digest of the answer.
type Answers<'a> = Vec<(Question, &'a [u8], u64)>;

/// The function as an earlier build left it, or else what `compile` makes of it.
pub(crate) fn function<'db, E>(
    db: &'db dyn Db,
    item: Item,
    compile: impl FnOnce() -> Result<(&'db Lowered<'db>, &'db Arc<Code>), E>,
) -> Result<Part, E> {
    let part = |(lowered, code): (&Lowered, &Arc<Code>)| {
        let attributes = &lowered.body.function(db).attributes;
        Part::function(db, lowered.header.clone(), lowered.bindings.clone(), attributes, code.clone())
    };
    let Some(ledger) = db.ledger() else { return compile().map(part) };
    let text = xxh3_128(item.text(db).as_bytes());
    let key = digest(&("text", ledger.compiler, settings(db), text));
    let visit = |lowered| lock(&ledger.journal).visits.insert(item, Visit { text, lowered });

    let miss = match ledger.store.as_ref().map_or(Err(Miss::Absent), |store| recall(db, store, key)) {
        Ok(part) => {
            visit(None);
            return Ok(part);
        }
        Err(miss) => miss,
    };
    let (lowered, code) = compile()?;
    if let Some(store) = &ledger.store {
        store.put(key, &Lowering::new(db, lowered, ledger.code_key(db, lowered.body)));
    }
    visit(Some((miss, code.clone())));
    Ok(part((lowered, code)))
}

/// The code that an earlier build made of this RTL, or else what `generate` makes of it.
pub(crate) fn code<E>(
    db: &dyn Db,
    body: Body,
    generate: impl FnOnce() -> Result<Code, E>,
) -> Result<Arc<Code>, E> {
    let Some(ledger) = db.ledger() else { return generate().map(Arc::new) };
    let key = ledger.code_key(db, body);
    if let Some(code) = ledger.store.as_ref().and_then(|store| store.get(key)?.decode()) {
        return Ok(Arc::new(code));
    }
    let code = Arc::new(generate()?);
    if let Some(store) = &ledger.store {
        store.put(key, &*code);
    }
    lock(&ledger.journal).made.insert(Arc::as_ptr(&code).addr(), code.clone());
    Ok(code)
}

/// The tracks that an earlier build left, or else what `follow` makes.
pub(crate) fn tracks<'db, E>(
    db: &'db dyn Db,
    item: Item,
    follow: impl FnOnce() -> Result<(&'db Lowered<'db>, Option<Tracks>), E>,
) -> Result<Option<Tracks>, E> {
    let Some(ledger @ Ledger { store: Some(store), .. }) = db.ledger() else { return Ok(follow()?.1) };
    let key = digest(&("tracks", ledger.compiler, settings(db), xxh3_128(item.text(db).as_bytes())));
    let recall = || {
        let entry = store.get(key)?;
        let Tracking { answers, tracks, places } = entry.decode()?;
        check(db, answers).ok()?;
        let Some((marks, symbols)) = tracks else { return Some(None) };
        Some(Some(Tracks { marks: marks.into_owned(), symbols, places: store.get(places)?.decode()? }))
    };
    if let Some(tracks) = recall() {
        return Ok(tracks);
    }
    let (lowered, found) = follow()?;
    let tracks = found.as_ref().map(|tracks| (Cow::Borrowed(&tracks.marks), tracks.symbols.clone()));
    store.put(
        key,
        &Tracking { answers: answers(db, lowered), tracks, places: ledger.places_key(db, lowered.body) },
    );
    Ok(found)
}

/// The places that an earlier build found for this RTL, or else what `find` gives.
pub(crate) fn places<E>(
    db: &dyn Db,
    body: Body,
    find: impl FnOnce() -> Result<Places, E>,
) -> Result<Arc<Places>, E> {
    let Some(ledger @ Ledger { store: Some(store), .. }) = db.ledger() else { return find().map(Arc::new) };
    let key = ledger.places_key(db, body);
    if let Some(places) = store.get(key).and_then(|entry| entry.decode()) {
        return Ok(places);
    }
    let places = find()?;
    store.put(key, &places);
    Ok(Arc::new(places))
}

fn answers<'a>(db: &dyn Db, lowered: &'a Lowered) -> Answers<'a> {
    let module = Module::of(db);
    lowered
        .reads
        .iter()
        .map(|Read { question, name }| (*question, &**name, module.answer(*question, name)))
        .collect()
}

fn check(db: &dyn Db, answers: Answers) -> Result<(), Miss> {
    let module = Module::of(db);
    let stale = answers.into_iter().find(|&(question, name, answer)| module.answer(question, name) != answer);
    stale.map_or(Ok(()), |(question, name, _)| Err(Miss::Stale(question, name.into())))
}

fn recall(db: &dyn Db, store: &Store, key: Key) -> Result<Part, Miss> {
    let entry = store.get(key).ok_or(Miss::Absent)?;
    let Lowering { answers, header, bindings, attributes, code } = entry.decode().ok_or(Miss::Absent)?;
    check(db, answers)?;
    let code = store.get(code).and_then(|entry| entry.decode()).ok_or(Miss::Absent)?;
    Ok(Part::function(db, header, bindings, &attributes, Arc::new(code)))
}

impl<'a> Lowering<'a> {
    fn new(db: &dyn Db, lowered: &'a Lowered, code: Key) -> Lowering<'a> {
        Lowering {
            answers: answers(db, lowered),
            header: lowered.header.clone(),
            bindings: lowered.bindings.clone(),
            attributes: lowered.body.function(db).attributes.clone(),
            code,
        }
    }
}

/// All that lowering knows without asking about a name.
#[salsa::tracked(returns(copy))]
fn settings(db: &dyn Db) -> u128 {
    let (target, module) = (known_target(db), Module::of(db));
    digest(&(
        target,
        module.is_shared(),
        crate::module::wide_integer_align(db),
        language(db),
        Settings::get(db).options(db).verify,
    ))
}

impl Ledger {
    /// Whether lowering must note what it asks the module.
    pub(crate) fn wants_reads(&self) -> bool {
        self.store.is_some()
    }

    fn code_key(&self, db: &dyn Db, body: Body) -> Key {
        digest(&("code", self.compiler, body.function(db), body.target(db), body.verify(db)))
    }

    fn places_key(&self, db: &dyn Db, body: Body) -> Key {
        digest(&("places", self.code_key(db, body)))
    }

    fn take_journal(&self) -> Journal {
        mem::take(&mut lock(&self.journal))
    }
}

/// A pass that panics holds none of these locks, so what they guard is whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
