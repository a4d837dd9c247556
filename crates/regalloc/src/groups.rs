//! A list for each of a dense range of keys, in two allocations.

use std::marker::PhantomData;
use std::ops::{Index, Range};

use index_vec::Idx;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Groups<K, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    keys: PhantomData<fn(K)>,
}

impl<K: Idx, T: Copy> Groups<K, T> {
    /// To be filled key by key, with [`push`](Self::push) and [`close`](Self::close).
    pub fn with_capacity(keys: usize, items: usize) -> Self {
        let mut starts = Vec::with_capacity(keys + 1);
        starts.push(0);
        Groups { starts, items: Vec::with_capacity(items), keys: PhantomData }
    }

    /// Each key's items keep their order.
    pub fn from_pairs(key_count: usize, pairs: &[(K, T)]) -> Self {
        let mut starts = vec![0u32; key_count + 2];
        for (key, _) in pairs {
            starts[key.index() + 2] += 1;
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut items = pairs.first().map_or(Vec::new(), |&(_, filler)| vec![filler; pairs.len()]);
        for &(key, item) in pairs {
            let next = &mut starts[key.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        starts.pop();
        Groups { starts, items, keys: PhantomData }
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.items.push(item);
    }

    #[inline]
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.items.extend(items);
    }

    #[inline]
    pub fn extend_from_slice(&mut self, items: &[T]) {
        self.items.extend_from_slice(items);
    }

    /// Ends the current key's list.
    #[inline]
    pub fn close(&mut self) {
        self.starts.push(self.items.len() as u32);
    }

    #[inline]
    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    /// Where the key's items are among all, for tables that run parallel to them.
    #[inline]
    pub fn range(&self, key: K) -> Range<usize> {
        self.starts[key.index()] as usize..self.starts[key.index() + 1] as usize
    }
}

impl<K: Idx, T: Copy> Index<K> for Groups<K, T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: K) -> &[T] {
        &self.items[self.range(key)]
    }
}
