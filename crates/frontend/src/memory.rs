//! What a session keeps of a file: in its own memory, and in the cache for the next process.

use std::hash::Hash;
use std::sync::Arc;

use db::{CacheError, Key, Store};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::{Job, c, clang, cxx};

/// One file's entries may take one part in so many of the cache. More would push out the functions' own.
const SHARE_OF_CACHE: u64 = 3;

pub struct Memory {
    store: Option<Box<dyn Store>>,
    /// Each with the key of its job.
    pub c: Option<(Key, c::Record)>,
    pub cxx: Option<(Key, cxx::Record)>,
    fault: Option<CacheError>,
}

/// Bytes that a record keeps in an entry of their own, which the next version replaces.
#[derive(Serialize, Deserialize)]
pub struct Blob {
    key: Key,
    digest: u128,
    #[serde(skip)]
    bytes: Option<Arc<Vec<u8>>>,
    #[serde(skip)]
    is_new: bool,
}

impl Blob {
    pub fn new(key: Key, bytes: Arc<Vec<u8>>) -> Blob {
        Blob { key, digest: xxh3_128(&bytes), bytes: Some(bytes), is_new: true }
    }

    /// `None` if they have left the cache, or another process has replaced them.
    pub fn load(&mut self, memory: &Memory) -> Option<Arc<Vec<u8>>> {
        if self.bytes.is_none() {
            self.bytes = memory.bytes(self.key).filter(|bytes| xxh3_128(bytes) == self.digest).map(Arc::new);
        }
        self.bytes.clone()
    }

    pub fn save(&mut self, memory: &Memory) {
        if let (true, Some(bytes), Some(store)) =
            (std::mem::take(&mut self.is_new), &self.bytes, &memory.store)
            && memory.has_room_for(bytes.len())
        {
            store.put(self.key, bytes.to_vec());
        }
    }
}

pub fn digest(value: &impl Hash) -> Key {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

impl Memory {
    pub fn new(store: Option<Box<dyn Store>>) -> Memory {
        Memory { store, c: None, cxx: None, fault: None }
    }

    /// It leads to the last translation of the file with these options. Its record says whether that still holds.
    pub fn key(&self, job: &Job) -> Key {
        let compiler = self.store.as_ref().map(|store| store.compiler());
        digest(&("front end", compiler, &job.options, job.language, &job.path, clang::absolute(".".as_ref())))
    }

    pub fn has_room_for(&self, bytes: usize) -> bool {
        self.store.as_ref().is_some_and(|store| bytes as u64 <= store.limit() / SHARE_OF_CACHE)
    }

    fn bytes(&self, key: Key) -> Option<Vec<u8>> {
        self.store.as_ref()?.get(key)
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.bytes(key)?).ok()
    }

    pub fn put(&self, key: Key, value: &impl Serialize) {
        if let Some(store) = &self.store {
            store.put(key, postcard::to_allocvec(value).expect("plain data can be encoded"));
        }
    }

    pub fn save(&mut self) {
        if let Some(Err(fault)) = self.store.as_ref().map(|store| store.save()) {
            self.fault.get_or_insert(fault);
        }
    }

    pub fn settle(&mut self) -> Result<(), CacheError> {
        self.save();
        self.fault.take().map_or(Ok(()), Err)
    }
}
