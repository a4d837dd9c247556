//! All that is remembered of a C file's last translation.
//!
//! The symbols' texts are most of it. In the cache they lie in *packs*, which are keyed by their content, so that an
//! edit writes only the packs of the functions that it changed.

use std::sync::Arc;

use db::Key;
use serde::{Deserialize, Serialize};

use super::unit::Unit;
use crate::Reason;
use crate::files::Source;
use crate::ir::{Module, Text};
use crate::memory::{Memory, digest};

/// About so many symbols share a pack.
const PACK_SYMBOLS: usize = 64;

#[derive(Serialize, Deserialize)]
pub enum Record {
    Sliceable(Box<State>),
    Small,
    /// As [`Reason::Uses`].
    Uses(String),
}

#[derive(Serialize, Deserialize)]
pub struct State {
    pub identity: u128,
    pub sources: Vec<Source>,
    pub unit: Unit,
    pub module: Module,
    pub messages: Vec<u8>,
    /// Those that are in the cache.
    pub packs: Vec<Key>,
    /// Whether the module has its texts.
    #[serde(skip)]
    pub is_loaded: bool,
}

impl Record {
    /// Without the module's texts.
    pub fn take(memory: &mut Memory, key: Key) -> Option<Record> {
        let kept = memory.c.take().filter(|(own, _)| *own == key);
        kept.map(|(_, record)| record).or_else(|| memory.get(key))
    }

    pub fn state(&mut self) -> Result<&mut State, Reason> {
        match self {
            Record::Sliceable(state) => Ok(state),
            Record::Small => Err(Reason::Small),
            Record::Uses(what) => Err(Reason::Uses(what.clone())),
        }
    }

    pub fn keep(mut self, memory: &mut Memory, key: Key) {
        if self.state().map_or(true, |state| state.put_packs(memory)) {
            memory.put(key, &self);
        }
        memory.c = Some((key, self));
    }
}

impl State {
    /// `None` if a pack has left the cache.
    pub fn load(&mut self, memory: &Memory) -> Option<()> {
        if !self.is_loaded {
            // They are written again unless all are found.
            let keys = std::mem::take(&mut self.packs);
            for (&key, members) in keys.iter().zip(self.members()) {
                let texts: Vec<Arc<Text>> = memory.get(key)?;
                members
                    .into_iter()
                    .zip(texts)
                    .for_each(|(at, text)| self.module.symbols_mut()[at].text = text);
            }
            self.is_loaded = !keys.is_empty();
            self.packs = keys;
        }
        self.is_loaded.then_some(())
    }

    /// Whether they fit.
    fn put_packs(&mut self, memory: &Memory) -> bool {
        let (symbols, old) = (self.module.symbols(), std::mem::take(&mut self.packs));
        if !memory.has_room_for(symbols.iter().map(|symbol| symbol.text.bytes()).sum()) {
            return false;
        }
        for members in self.members() {
            let key = digest(&("pack", members.iter().map(|&at| symbols[at].digest).collect::<Vec<_>>()));
            if !old.contains(&key) {
                memory.put(key, &members.iter().map(|&at| &symbols[at].text).collect::<Vec<_>>());
            }
            self.packs.push(key);
        }
        true
    }

    /// The positions of each pack's symbols. They do not depend on the module's order.
    fn members(&self) -> Vec<Vec<usize>> {
        let symbols = self.module.symbols();
        let count = (symbols.len() / PACK_SYMBOLS).next_power_of_two();
        let mut packs = vec![Vec::new(); count];
        symbols.iter().enumerate().for_each(|(at, symbol)| packs[symbol.id() as usize % count].push(at));
        packs.iter_mut().for_each(|members| members.sort_by_key(|&at| symbols[at].id()));
        packs
    }
}
