//! A table that follows a walk of the dominator tree: leaving a block undoes what was set in it.

use index_vec::Idx;

use crate::{Block, Dominators, IndexVec, index_vec};

pub struct ScopedTable<K: Idx, V> {
    entries: IndexVec<K, Option<V>>,
    undo: Vec<(K, Option<V>)>,
    /// The current block and its dominators, each with the start of its part of `undo`.
    scopes: Vec<(Block, usize)>,
}

impl<K: Idx, V: Copy> ScopedTable<K, V> {
    pub fn new(keys: usize) -> Self {
        ScopedTable { entries: index_vec![None; keys], undo: Vec::new(), scopes: Vec::new() }
    }

    /// Goes on to the next block of [`Dominators::preorder`], and reports each entry that this changes back.
    pub fn enter(&mut self, dominators: &Dominators, block: Block, mut restored: impl FnMut(K, Option<V>)) {
        while let Some((_, start)) = self.scopes.pop_if(|(top, _)| *top != dominators.parent(block)) {
            for (key, value) in self.undo.drain(start..).rev() {
                self.entries[key] = value;
                restored(key, value);
            }
        }
        self.scopes.push((block, self.undo.len()));
    }

    #[inline]
    pub fn get(&self, key: K) -> Option<V> {
        self.entries[key]
    }

    #[inline]
    pub fn set(&mut self, key: K, value: Option<V>) {
        self.undo.push((key, std::mem::replace(&mut self.entries[key], value)));
    }
}
