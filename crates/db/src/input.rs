//! The inputs: one for each top-level item, which keeps its identity while the text around it changes.

use std::mem;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use salsa::{Database as _, Setter};
use smallvec::SmallVec;
use syntax::{ItemKind, Namespace, TextRange};

use crate::{Database, Db, Options};

/// Positions are 32 bits wide.
pub const MAX_FILE_BYTES: u64 = u32::MAX as u64;

#[salsa::input(singleton)]
pub(crate) struct Settings {
    pub options: Options,
    /// Changes whenever the directory gains a name.
    #[returns(copy)]
    additions: u64,
}

#[salsa::input]
pub(crate) struct Item {
    /// Set, even to an equal value, whenever the item enters or leaves the directory.
    pub name: Arc<[u8]>,
    #[returns(copy)]
    pub kind: ItemKind,
    pub text: Arc<str>,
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

/// The items that have each name, in the file's order.
#[derive(Clone, Default)]
pub(crate) struct Directory(FxHashMap<Space, FxHashMap<Arc<[u8]>, Namesakes>>);

type Namesakes = SmallVec<[Item; 2]>;

impl Directory {
    pub fn first(&self, space: Space, name: &[u8]) -> Option<Item> {
        self.0.get(&space)?.get(name)?.first().copied()
    }

    fn namesakes(&mut self, space: Space, name: &Arc<[u8]>) -> &mut Namesakes {
        self.0.entry(space).or_default().entry(name.clone()).or_default()
    }
}

/// What queries must not see: order and positions.
#[derive(Clone, Default)]
pub(crate) struct File {
    pub text: String,
    pub entries: Vec<Entry>,
    pub directory: Directory,
    /// Salsa never frees an input, so those of removed items wait here for new ones.
    vacant: Vec<Item>,
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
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

    pub fn set_options(&mut self, options: Options) {
        let language = options.language;
        if Settings::get(self).set_options(self).to(options).language != language {
            self.set_text(self.text().to_owned());
        }
    }

    /// Takes at most [`MAX_FILE_BYTES`]. An item is matched with the one that had its name before.
    pub fn set_text(&mut self, text: String) {
        self.trigger_cancellation();
        let File { directory: mut before, mut vacant, .. } = Arc::unwrap_or_clone(mem::take(&mut self.file));
        let (mut directory, mut entries, mut has_additions) = (Directory::default(), Vec::new(), false);

        let language = Settings::get(self).options(self).language;
        for outline in language.outline(&text) {
            if matches!(outline.kind, ItemKind::DebugInfo | ItemKind::Ignored) {
                continue;
            }
            let namespace = outline.kind.namespace().filter(|_| !outline.name.is_empty());
            let space = namespace.map_or(Space::Unnamed(outline.kind), Space::Named);
            let name = Arc::from(language.key(&outline, &text));
            let namesakes = directory.namesakes(space, &name);
            let earlier = before.0.get(&space).and_then(|names| names.get(&name)?.get(namesakes.len()));
            let (kind, text) = (outline.kind, &text[outline.range]);
            has_additions |= earlier.is_none();
            let item = match earlier {
                Some(&item) => self.update(item, kind, text),
                None => match vacant.pop() {
                    Some(item) => {
                        item.set_name(self).to(name);
                        self.update(item, kind, text)
                    }
                    None => Item::new(self, name, kind, text.into()),
                },
            };
            entries.push(Entry { item, outline, redefines: namespace.and(namesakes.first().copied()) });
            namesakes.push(item);
        }

        for (space, names) in before.0.drain() {
            for (name, items) in names {
                let remaining = directory.0.get(&space).and_then(|names| names.get(&name));
                for &item in items.iter().skip(remaining.map_or(0, Namesakes::len)) {
                    item.set_name(self).to(Arc::default());
                    item.set_text(self).to(Arc::default());
                    vacant.push(item);
                }
            }
        }
        if has_additions {
            let settings = Settings::get(self);
            let additions = settings.additions(self) + 1;
            settings.set_additions(self).to(additions);
        }
        self.file = Arc::new(File { text, entries, directory, vacant });
    }

    /// Salsa's setters never compare.
    fn update(&mut self, item: Item, kind: ItemKind, text: &str) -> Item {
        if item.kind(self) != kind {
            item.set_kind(self).to(kind);
        }
        if **item.text(self) != *text {
            item.set_text(self).to(text.into());
        }
        item
    }
}
