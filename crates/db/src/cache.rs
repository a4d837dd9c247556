//! What one process leaves for the next. Two queries look here before they do any work:
//!
//! | Query | Key | Entry | A hit skips |
//! |---|---|---|---|
//! | `compile` | the function's text | its names, the answers that lowering got, and the key of its code | everything |
//! | `code` | the function's RTL | its [`Code`] | the back end |
//!
//! Both keys include the settings and the build of the compiler. An entry of the first kind holds if the module
//! still gives the same answers. Asking for them also tells salsa what the function depends on, so a result from
//! the disk follows later edits as a computed one does.

mod account;
mod store;
#[cfg(test)]
mod tests;

use std::mem;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use elf::Code;
use rtl::Attributes;
use rtl::unit::{Bindings, Header};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use self::account::History;
pub use self::account::{Account, Reason, Recomputed};
pub use self::store::{Cache, CacheError, Usage};
use self::store::{Key, Store};
use crate::hashed::digest;
use crate::input::{Item, Settings};
use crate::module::{Question, Read};
use crate::options::language;
use crate::queries::{Body, Lowered, Part, context};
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
    answers: Vec<(Question, &'a [u8], u64)>,
    header: Header,
    bindings: Bindings,
    attributes: Attributes,
    code: Key,
}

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

fn recall(db: &dyn Db, store: &Store, key: Key) -> Result<Part, Miss> {
    let entry = store.get(key).ok_or(Miss::Absent)?;
    let Lowering { answers, header, bindings, attributes, code } = entry.decode().ok_or(Miss::Absent)?;
    let module = context(db).1;
    for (question, name, answer) in answers {
        if module.answer(question, name) != answer {
            return Err(Miss::Stale(question, name.into()));
        }
    }
    let code = store.get(code).and_then(|entry| entry.decode()).ok_or(Miss::Absent)?;
    Ok(Part::function(db, header, bindings, &attributes, Arc::new(code)))
}

impl<'a> Lowering<'a> {
    fn new(db: &dyn Db, lowered: &'a Lowered, code: Key) -> Lowering<'a> {
        let module = context(db).1;
        let answered =
            |Read { question, name }: &'a Read| (*question, &**name, module.answer(*question, name));
        Lowering {
            answers: lowered.reads.iter().map(answered).collect(),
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
    let (target, module) = context(db);
    digest(&(target, module.is_shared(), language(db), Settings::get(db).options(db).verify))
}

impl Ledger {
    /// Whether lowering must note what it asks the module.
    pub(crate) fn wants_reads(&self) -> bool {
        self.store.is_some()
    }

    fn code_key(&self, db: &dyn Db, body: Body) -> Key {
        digest(&("code", self.compiler, body.function(db), body.target(db), body.verify(db)))
    }

    fn take_journal(&self) -> Journal {
        mem::take(&mut lock(&self.journal))
    }
}

/// A pass that panics holds none of these locks, so what they guard is whole.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
