//! The [`Threats`] that branches carry to each block.

use base::{Block, IndexVec, index_vec};

use crate::finish::errata::Threats;

/// All lists are empty if the target has no threats.
pub struct Edges<'a> {
    pub on_entry: IndexVec<Block, Threats>,
    is_emitted: IndexVec<Block, bool>,
    /// Those from blocks that come later, which is all that the next attempt needs to know.
    from_later: &'a mut IndexVec<Block, Threats>,
    /// Whether a block was emitted without knowing them all.
    pub is_stale: bool,
}

impl<'a> Edges<'a> {
    pub fn new(from_later: &'a mut IndexVec<Block, Threats>) -> Edges<'a> {
        let (on_entry, is_emitted) = (from_later.clone(), index_vec![false; from_later.len()]);
        Edges { on_entry, is_emitted, from_later, is_stale: false }
    }

    #[inline]
    pub fn carry(&mut self, threats: &Threats, to: Block) {
        if !threats.is_empty() {
            self.is_stale |= self.on_entry[to].pool(threats) && self.is_emitted[to];
            if self.is_emitted[to] {
                self.from_later[to].pool(threats);
            }
        }
    }

    /// Adds what branches bring to the threats that fall into a block.
    #[inline]
    pub fn enter(&mut self, block: Block, threats: &mut Threats) {
        if let Some(on_entry) = self.on_entry.get_mut(block) {
            on_entry.pool(threats);
            (*threats, self.is_emitted[block]) = (on_entry.clone(), true);
        }
    }
}
