//! Many short lists in one allocation.

use serde::{Deserialize, Serialize};

use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::ops::{Index, IndexMut, Range};

/// A run of items in a [`Pool`].
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct List<T> {
    start: u32,
    len: u32,
    items: PhantomData<fn() -> T>,
}

impl<T> List<T> {
    pub const EMPTY: List<T> = List { start: 0, len: 0, items: PhantomData };

    pub fn len(self) -> usize {
        self.len as usize
    }

    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// The first `count` items, and the rest.
    pub fn split_at(self, count: usize) -> (List<T>, List<T>) {
        assert!(count <= self.len());
        let count = count as u32;
        (List { len: count, ..self }, List { start: self.start + count, len: self.len - count, ..self })
    }

    /// Where the items are in their pool, for tables that run parallel to it.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

impl<T> Clone for List<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for List<T> {}

impl<T> Hash for List<T> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(u64::from(self.start) | u64::from(self.len) << 32);
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        List::EMPTY
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pool<T>(Vec<T>);

impl<T> Pool<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Pool(Vec::with_capacity(capacity))
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve(more);
    }

    #[inline]
    pub fn list(&mut self, items: impl IntoIterator<Item = T>) -> List<T> {
        let start = self.0.len();
        self.0.extend(items);
        self.since(start)
    }

    /// Adds one item to a list that [`Pool::since`] will close.
    pub fn push(&mut self, item: T) {
        self.0.push(item);
    }

    /// The items added since the pool had `start` of them.
    pub fn since(&self, start: usize) -> List<T> {
        List { start: start as u32, len: (self.0.len() - start) as u32, items: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn items(&self) -> &[T] {
        &self.0
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Copy> Pool<T> {
    /// Moves the items that are kept to the front of the list, and gives the shorter list.
    pub fn retain(&mut self, list: List<T>, mut keep: impl FnMut(T) -> bool) -> List<T> {
        let (items, mut count) = (&mut self.0[list.range()], 0);
        for position in 0..items.len() {
            if keep(items[position]) {
                items[count] = items[position];
                count += 1;
            }
        }
        list.split_at(count).0
    }

    /// Most lists have an item or two, for which a loop beats a call of `memcpy`.
    #[inline]
    pub fn short_list(&mut self, items: &[T]) -> List<T> {
        let start = self.0.len();
        items.iter().for_each(|&item| self.0.push(item));
        self.since(start)
    }

    /// A new list: the items of an old one, and then more.
    pub fn appended(&mut self, list: List<T>, more: impl IntoIterator<Item = T>) -> List<T> {
        let start = self.0.len();
        self.0.extend_from_within(list.range());
        self.0.extend(more);
        self.since(start)
    }
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Pool(Vec::new())
    }
}

impl<T> Index<List<T>> for Pool<T> {
    type Output = [T];

    fn index(&self, list: List<T>) -> &[T] {
        &self.0[list.range()]
    }
}

impl<T> IndexMut<List<T>> for Pool<T> {
    fn index_mut(&mut self, list: List<T>) -> &mut [T] {
        &mut self.0[list.range()]
    }
}
