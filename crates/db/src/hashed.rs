//! Digests, wide enough to stand for a value in the cache.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

/// A large key that is hashed once. Salsa hashes an interned value again whenever its table grows, and when it
/// frees the value.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Hashed<T> {
    digest: u128,
    value: T,
}

impl<T: Hash> Hashed<T> {
    pub fn new(value: T) -> Hashed<T> {
        Hashed { digest: digest(&value), value }
    }
}

impl<T> Hash for Hashed<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u128(self.digest);
    }
}

impl<T> Deref for Hashed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// It holds only within one build of the compiler, as [`Hash`] promises no more.
pub(crate) fn digest(value: &impl Hash) -> u128 {
    let mut gathered = Gathered(Vec::with_capacity(256));
    value.hash(&mut gathered);
    xxh3_128(&gathered.0)
}

/// A derived `Hash` writes a few bytes at a time, and XXH3 is fast only on long runs.
struct Gathered(Vec<u8>);

impl Hasher for Gathered {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Tags of enums come this way, and nearly all fit a byte.
    #[inline]
    fn write_isize(&mut self, tag: isize) {
        match u8::try_from(tag) {
            Ok(small) if small < u8::MAX => self.0.push(small),
            _ => {
                self.0.push(u8::MAX);
                self.write_i64(tag as i64);
            }
        }
    }

    fn finish(&self) -> u64 {
        xxh3_64(&self.0)
    }
}
