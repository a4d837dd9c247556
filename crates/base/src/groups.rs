//! A list for each of a dense range of keys, in two allocations.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

use index_vec::Idx;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups<K, T> {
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

    /// Each key's items keep their order. The pairs are gone through twice.
    pub fn from_pairs(key_count: usize, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let mut sizes = vec![0; key_count + 1];
        pairs.clone().for_each(|(key, _)| sizes[key.index() + 1] += 1);
        Groups::sorted(sizes, pairs)
    }

    /// The same in one pass, where it is known how many items each key has.
    pub fn with_sizes(sizes: impl Iterator<Item = u32>, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        Groups::sorted(std::iter::once(0).chain(sizes).collect(), pairs)
    }

    /// `starts` comes with a zero and then each key's size. Each size turns into the place for the key's next item,
    /// and so ends as the start of the key after it.
    fn sorted(mut starts: Vec<u32>, pairs: impl Iterator<Item = (K, T)> + Clone) -> Self {
        let mut total = 0;
        for start in &mut starts {
            total += std::mem::replace(start, total);
        }
        let mut items = pairs.clone().next().map_or(Vec::new(), |(_, filler)| vec![filler; total as usize]);
        pairs.for_each(|(key, item)| {
            let next = &mut starts[key.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Groups { starts, items, keys: PhantomData }
    }

    /// Lists of these lengths, to be changed in place.
    pub fn filled(lengths: impl Iterator<Item = usize>, item: T) -> Self {
        let mut total = 0;
        let ends = lengths.map(|length| {
            total += length;
            total as u32
        });
        let starts = std::iter::once(0).chain(ends).collect();
        Groups { starts, items: vec![item; total], keys: PhantomData }
    }

    /// `add` appends one key's items to the vector, and leaves the rest of it alone.
    pub fn from_fn(key_count: usize, expected_items: usize, mut add: impl FnMut(K, &mut Vec<T>)) -> Self {
        let mut groups = Groups::with_capacity(key_count, expected_items);
        for key in 0..key_count {
            add(K::from_usize(key), &mut groups.items);
            groups.close();
        }
        groups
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

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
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

impl<K: Idx, T: Copy> IndexMut<K> for Groups<K, T> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut [T] {
        let range = self.range(key);
        &mut self.items[range]
    }
}
