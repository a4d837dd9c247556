//! The inputs: one for each top-level item, which keeps its identity while the text around it changes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use syntax::{ItemKind, Language, Namespace, TextRange};

use crate::text::{Excerpt, Text};
use crate::{Database, Db, Options};

/// Positions are 32 bits wide.
pub const MAX_FILE_BYTES: u64 = u32::MAX as u64;

#[salsa::input(singleton)]
pub(crate) struct Settings {
    pub options: Options,
    /// Changes whenever the directory gains a name.
    #[returns(copy)]
    pub additions: u64,
    /// See [`Database::assembly`].
    #[returns(copy)]
    pub defers_assembly: bool,
}

#[salsa::input]
pub struct Item {
    /// Set, even to an equal value, whenever the item enters or leaves the directory.
    pub name: Arc<[u8]>,
    #[returns(copy)]
    pub kind: ItemKind,
    pub text: Excerpt,
}

/// The first item with this name. The caller comes to depend on that one item staying in the directory, or,
/// if there is none, on the directory gaining no name. So other items come and go without disturbing it.
pub(crate) fn find(db: &dyn Db, space: Space, name: &[u8]) -> Option<Item> {
    let item = db.directory().first(space, name);
    match item {
        Some(item) => _ = item.name(db),
        None => _ = Settings::get(db).additions(db),
    }
    item
}

/// The name that an unknown one is most likely a slip for. Only a new name or the loss of that one changes it.
pub(crate) fn nearest(db: &dyn Db, namespace: Namespace, name: &str) -> Option<String> {
    Settings::get(db).additions(db);
    let space = Space::Named(namespace);
    let names = db.directory().0.get(&space)?.keys().filter_map(|name| str::from_utf8(name).ok());
    let nearest = lower::text::nearest(name, names)?;
    find(db, space, nearest.as_bytes()).map(|_| nearest.to_owned())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Named(Namespace),
    /// Items that have no name, such as the triple, are found by their kind and an empty name.
    Unnamed(ItemKind),
}

impl Space {
    pub fn of(outline: &syntax::Item) -> Space {
        let namespace = outline.kind.namespace().filter(|_| !outline.name.is_empty());
        namespace.map_or(Space::Unnamed(outline.kind), Space::Named)
    }
}

/// The items that have each name, in the file's order.
#[derive(Clone, Default)]
pub struct Directory(pub(crate) FxHashMap<Space, FxHashMap<Arc<[u8]>, Namesakes>>);

pub(crate) type Namesakes = SmallVec<[Item; 2]>;

impl Directory {
    pub(crate) fn first(&self, space: Space, name: &[u8]) -> Option<Item> {
        self.0.get(&space)?.get(name)?.first().copied()
    }

    pub(crate) fn namesakes(&mut self, space: Space, name: &Arc<[u8]>) -> &mut Namesakes {
        self.0.entry(space).or_default().entry(name.clone()).or_default()
    }
}

/// What queries must not see: order and positions.
#[derive(Clone, Default)]
pub(crate) struct File {
    pub text: Text,
    pub outline: Vec<syntax::Item>,
    pub entries: Vec<Entry>,
    pub directory: Directory,
    /// Salsa never frees an input, so those of removed items wait here for new ones.
    pub vacant: Vec<Item>,
}

/// An item and its place.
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

impl Database {
    pub fn text(&self) -> &str {
        &self.file.text
    }

    pub fn language(&self) -> Language {
        Settings::get(self).options(self).language
    }

    /// Every item of the text, in order.
    pub fn outline(&self) -> &[syntax::Item] {
        &self.file.outline
    }

    /// The items that matter to the compiler, in order.
    pub fn entries(&self) -> &[Entry] {
        &self.file.entries
    }
}
