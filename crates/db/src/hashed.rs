//! Digests, wide enough to stand for a value in the cache.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use xxhash_rust::xxh3::xxh3_128;

/// A large value that is hashed once.
#[derive(Clone)]
pub(crate) struct Hashed<T> {
    digest: u128,
    value: T,
}

impl<T: Hash> Hashed<T> {
    pub fn new(value: T) -> Hashed<T> {
        Hashed { digest: digest(&value), value }
    }
}

impl<T> Hashed<T> {
    /// Takes a digest that stands for the value.
    pub fn with(digest: u128, value: T) -> Hashed<T> {
        Hashed { digest, value }
    }

    pub fn digest(&self) -> u128 {
        self.digest
    }
}

impl<T> PartialEq for Hashed<T> {
    fn eq(&self, other: &Hashed<T>) -> bool {
        self.digest == other.digest
    }
}

impl<T> Eq for Hashed<T> {}

impl<T> Deref for Hashed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// It holds only within one build of the compiler, as [`Hash`] promises no more.
pub(crate) fn digest(value: &impl Hash) -> u128 {
    let mut gathered = Gathered { bytes: [0; RUN_BYTES], length: 0 };
    value.hash(&mut gathered);
    gathered.digest()
}

const RUN_BYTES: usize = 1024;

/// A derived `Hash` writes a few bytes at a time, and XXH3 is fast only on long runs. A full run gives way to
/// its own digest.
struct Gathered {
    bytes: [u8; RUN_BYTES],
    length: usize,
}

impl Gathered {
    fn digest(&self) -> u128 {
        xxh3_128(&self.bytes[..self.length])
    }

    #[cold]
    fn overflow(&mut self, bytes: &[u8]) {
        let digests = [self.digest(), xxh3_128(bytes)];
        self.length = 0;
        digests.into_iter().for_each(|digest| self.write_u128(digest));
    }
}

impl Hasher for Gathered {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let Some(room) = self.bytes.get_mut(self.length..self.length + bytes.len()) else {
            return self.overflow(bytes);
        };
        room.copy_from_slice(bytes);
        self.length += bytes.len();
    }

    /// Tags of enums come this way, and nearly all fit a byte.
    #[inline]
    fn write_isize(&mut self, tag: isize) {
        match u8::try_from(tag) {
            Ok(small) if small < u8::MAX => self.write_u8(small),
            _ => {
                self.write_u8(u8::MAX);
                self.write_i64(tag as i64);
            }
        }
    }

    fn finish(&self) -> u64 {
        self.digest() as u64
    }
}

#[cfg(test)]
mod tests {
    use rustc_hash::FxHashSet;

    use super::*;

    #[test]
    fn each_byte_of_a_long_value_counts() {
        let changed = |place| (0..3 * RUN_BYTES).map(|index| Some(index == place)).collect::<Vec<_>>();
        let digests: FxHashSet<_> =
            (0..3 * RUN_BYTES).step_by(7).map(|place| digest(&changed(place))).collect();
        assert_eq!(digests.len(), (3 * RUN_BYTES).div_ceil(7));
    }
}
