//! The inputs: one for each top-level item, which keeps its identity while the text around it changes.

use std::collections::hash_map;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use syntax::{ItemKind, Namespace, TextRange};
use xxhash_rust::xxh3::xxh3_128;

use crate::ledger::Ledger;
use crate::options::Options;
use crate::stage::Work;
use crate::text::Excerpt;

/// Positions are 32 bits wide.
pub const MAX_FILE_BYTES: u64 = u32::MAX as u64;

/// What a query sees. The editor adds queries of its own.
#[salsa::db]
pub trait Db: salsa::Database {
    /// Salsa does not see this read, so a query may use it only through `find`, `find_all` and `nearest`.
    fn directory(&self) -> &Directory;

    fn ledger(&self) -> Option<&Ledger>;

    /// If so, no result is wanted twice, and a query may hand its own on.
    fn is_one_shot(&self) -> bool;

    /// A pass is about to run on an item or on RTL. An interrupt stops it here, and tests count it: salsa's events
    /// miss the runs that only make a freed result again.
    fn note_run(&self, work: Work, subject: salsa::Id);
}

#[salsa::input(singleton)]
pub(crate) struct Settings {
    pub options: Options,
    /// Changes whenever the directory gains a symbol.
    #[returns(copy)]
    pub new_symbols: u64,
    /// The same for any other name. Metadata comes and goes far more often.
    #[returns(copy)]
    pub new_others: u64,
    /// Leaves inline assembly unread, for a listing of a unit that has no object.
    #[returns(copy)]
    pub defers_assembly: bool,
    /// What the pieces of assembly share.
    pub assembly: rtl::AsmContext,
}

#[salsa::input]
pub struct Item {
    /// Set, even to an equal value, whenever the item enters or leaves the directory.
    pub name: Arc<[u8]>,
    #[returns(copy)]
    pub kind: ItemKind,
    pub text: Excerpt,
}

/// An item and its place, which no query may see.
#[derive(Clone, Copy)]
pub struct Entry {
    pub item: Item,
    pub outline: syntax::Item,
    /// An earlier item that has the same name.
    pub redefines: Option<Item>,
}

impl Entry {
    /// Where to point at the item as a whole.
    pub fn head(&self) -> TextRange {
        if self.outline.name.is_empty() { self.outline.range } else { self.outline.name }
    }
}

/// The first item with this name. The caller comes to depend on that one item staying in the directory, or,
/// if there is none, on the directory gaining no such name. So other items come and go without disturbing it.
pub(crate) fn find(db: &dyn Db, space: Space, name: &[u8]) -> Option<Item> {
    let item = db.directory().first(space, name);
    match item {
        Some(item) => _ = item.name(db),
        None => depend_on_additions(db, space),
    }
    item
}

fn depend_on_additions(db: &dyn Db, space: Space) {
    let settings = Settings::get(db);
    _ = if space == Space::SYMBOLS { settings.new_symbols(db) } else { settings.new_others(db) };
}

/// The first item of each name in a namespace, in an order that no query's result may depend on.
pub(crate) fn find_all(db: &dyn Db, namespace: Namespace) -> impl Iterator<Item = Item> {
    let space = Space::Named(namespace);
    depend_on_additions(db, space);
    let names = db.directory().names.iter().filter(move |(own, _)| *own == space);
    names.filter_map(move |(_, name)| find(db, space, name))
}

/// The name that an unknown one is most likely a slip for. Only a new name or the loss of that one changes it.
pub(crate) fn nearest(db: &dyn Db, namespace: Namespace, name: &str) -> Option<String> {
    let space = Space::Named(namespace);
    depend_on_additions(db, space);
    let names = db.directory().names.iter().filter(|(own, _)| *own == space);
    let nearest = lower::rtl_text::nearest(name, names.filter_map(|(_, name)| str::from_utf8(name).ok()))?;
    find(db, space, nearest.as_bytes()).map(|_| nearest.to_owned())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Named(Namespace),
    /// Items that have no name, such as the triple, are found by their kind and an empty name.
    Unnamed(ItemKind),
}

impl Space {
    pub const SYMBOLS: Space = Space::Named(Namespace::Symbol);

    pub fn of(outline: &syntax::Item) -> Space {
        let namespace = outline.kind.namespace().filter(|_| !outline.name.is_empty());
        namespace.map_or(Space::Unnamed(outline.kind), Space::Named)
    }
}

/// Holds a digest in place of the name, so that a lookup follows no pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct NameKey {
    space: Space,
    digest: (u64, u64),
}

impl NameKey {
    pub fn new(space: Space, name: &[u8]) -> NameKey {
        let digest = xxh3_128(name);
        NameKey { space, digest: (digest as u64, (digest >> 64) as u64) }
    }
}

/// The items that have each name, in the file's order.
#[derive(Clone, Default)]
pub struct Directory {
    first: FxHashMap<NameKey, Item>,
    later: FxHashMap<NameKey, Vec<Item>>,
    names: Vec<(Space, Arc<[u8]>)>,
}

impl Directory {
    pub(crate) fn with_capacity(items: usize) -> Directory {
        Directory {
            first: FxHashMap::with_capacity_and_hasher(items, Default::default()),
            later: FxHashMap::default(),
            names: Vec::with_capacity(items),
        }
    }

    pub(crate) fn first(&self, space: Space, name: &[u8]) -> Option<Item> {
        self.nth(NameKey::new(space, name), 0)
    }

    pub(crate) fn nth(&self, key: NameKey, rank: usize) -> Option<Item> {
        if rank == 0 { self.first.get(&key) } else { self.later.get(&key)?.get(rank - 1) }.copied()
    }

    pub(crate) fn count(&self, key: NameKey) -> usize {
        self.first.get(&key).map_or(0, |_| 1 + self.later.get(&key).map_or(0, Vec::len))
    }

    /// Gives the first item of that name, if this is not it.
    pub(crate) fn add(&mut self, key: NameKey, name: Arc<[u8]>, item: Item) -> Option<Item> {
        match self.first.entry(key) {
            hash_map::Entry::Occupied(first) => {
                self.later.entry(key).or_default().push(item);
                Some(*first.get())
            }
            hash_map::Entry::Vacant(first) => {
                first.insert(item);
                self.names.push((key.space, name));
                None
            }
        }
    }

    /// Those for which the other has no item of the same name and rank.
    pub(crate) fn missing_from<'a>(&'a self, other: &'a Directory) -> impl Iterator<Item = Item> + 'a {
        self.first.iter().flat_map(move |(&key, first)| {
            let later = self.later.get(&key).into_iter().flatten();
            std::iter::once(first).chain(later).skip(other.count(key)).copied()
        })
    }
}
