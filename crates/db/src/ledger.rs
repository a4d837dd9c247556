//! State that salsa does not see: the cache's store, and a journal of the work done. It decides how a query gets its
//! result, and never what that is.

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use elf::Code;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use syntax::Namespace;
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use crate::account::{Account, CacheError};
use crate::input::Db;

pub type Key = u128;

/// Keeps entries from one process to the next. It may lose any, but must never give back other bytes than it took.
pub trait Store: Send + Sync {
    /// Differs between any two builds of the compiler whose code differs.
    fn compiler(&self) -> &[u8];

    /// How many bytes it holds before it loses entries.
    fn limit(&self) -> u64 {
        u64::MAX
    }

    fn get(&self, key: Key) -> Option<Vec<u8>>;

    /// No lookup finds it before [`Store::save`], so what a build reuses does not depend on its threads' timing.
    fn put(&self, key: Key, value: Vec<u8>);

    /// Ends a build, and tells the first fault that it met.
    fn save(&self) -> Result<(), CacheError>;
}

pub struct Ledger {
    pub(crate) store: Option<Box<dyn Store>>,
    pub(crate) compiler: u128,
    pub(crate) history_key: Key,
    /// Whether any other build will be compared with this one.
    pub(crate) keeps_history: bool,
    journal: Mutex<Journal>,
    history: Mutex<Option<History>>,
    account: Mutex<Account>,
    /// How many functions the last build left out of the object.
    pub(crate) unused: AtomicUsize,
}

/// The work since the last save.
#[derive(Default)]
pub(crate) struct Journal {
    /// By the digest of the function's name.
    pub visits: FxHashMap<u64, Visit>,
    /// By address. Holding the code keeps the address from being used again.
    pub made: FxHashMap<usize, Arc<Code>>,
}

/// What a function's queries did.
#[derive(Default)]
pub(crate) struct Visit {
    /// If they looked at its text.
    pub text: Option<u128>,
    /// `None` if they found all that they wanted.
    pub miss: Option<Miss>,
    pub code: Option<Arc<Code>>,
}

/// Why a function was not found by its text.
pub(crate) enum Miss {
    Absent,
    /// What lowering asked about this item has another answer.
    Fact(Namespace, Box<[u8]>),
    /// This callee has another body to inline.
    Callee(Box<[u8]>),
    /// The rest of the unit calls it or refers to it in another way.
    Users,
}

/// The file as it was last built. It explains, and decides nothing.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct History {
    pub compiler: u128,
    pub settings: u128,
    /// Digests of each function's name and text.
    pub texts: FxHashMap<u64, u64>,
}

impl Ledger {
    pub(crate) fn new(store: Option<Box<dyn Store>>, source: &Path, expects_edits: bool) -> Ledger {
        Ledger {
            compiler: store.as_ref().map_or(0, |store| xxh3_128(store.compiler())),
            keeps_history: expects_edits || store.is_some(),
            store,
            history_key: xxh3_128(source.as_os_str().as_encoded_bytes()),
            journal: Mutex::default(),
            history: Mutex::default(),
            account: Mutex::default(),
            unused: AtomicUsize::new(0),
        }
    }

    pub(crate) fn has_store(&self) -> bool {
        self.store.is_some()
    }

    pub(crate) fn bytes(&self, key: Key) -> Option<Vec<u8>> {
        self.store.as_ref()?.get(key)
    }

    pub(crate) fn get<T: for<'a> Deserialize<'a>>(&self, key: Key) -> Option<T> {
        decode(&self.bytes(key)?)
    }

    pub(crate) fn put(&self, key: Key, value: &impl Serialize) {
        if let Some(store) = &self.store {
            store.put(key, postcard::to_allocvec(value).expect("plain data can be encoded"));
        }
    }

    // A pass that panics holds none of these locks, so what they guard is whole.
    pub(crate) fn journal(&self) -> MutexGuard<'_, Journal> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn visit(&self, name: &[u8], note: impl FnOnce(&mut Visit)) {
        note(self.journal().visits.entry(xxh3_64(name)).or_default());
    }

    /// What has been saved, and not yet told.
    pub(crate) fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn history(&self) -> MutexGuard<'_, Option<History>> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The ledger, if it has a store.
pub(crate) fn storing(db: &dyn Db) -> Option<&Ledger> {
    db.ledger().filter(|ledger| ledger.has_store())
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Option<T> {
    postcard::from_bytes(bytes).ok()
}
