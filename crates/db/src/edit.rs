//! Brings the inputs up to date. Each change first cancels the snapshots' queries, and waits for the snapshots
//! to be dropped.

use std::mem;
use std::sync::Arc;

use salsa::{Database as _, Setter};
use syntax::{ItemKind, TextRange, TextSize};

use crate::input::{Directory, Entry, File, Item, Namesakes, Settings, Space};
use crate::text::{Excerpt, Text};
use crate::{Database, Options, Retention, outline};

impl Database {
    pub fn set_options(&mut self, options: Options) {
        let language = options.language;
        if Settings::get(self).set_options(self).to(options).language != language {
            self.set_text(self.text().to_owned());
        }
    }

    /// Takes at most [`crate::MAX_FILE_BYTES`]. An item is matched with the one that had its name before.
    pub fn set_text(&mut self, text: impl Into<Text>) {
        let text = text.into();
        let outline = match self.retention {
            Retention::OneShot => outline::in_parallel(self.language(), &text),
            Retention::ForEdits => self.language().outline(&text),
        };
        let mut file = File { outline, text, ..self.take_file() };
        self.match_by_name(&mut file);
        self.file = Arc::new(file);
    }

    /// Replaces a range of the text. Unless items gain or lose names, it reads only the items around the range.
    pub fn edit(&mut self, deleted: TextRange, inserted: &str) {
        let mut file = self.take_file();
        let growth = TextSize::of(inserted);
        let moved = |range: TextRange| range - deleted.len() + growth;
        file.text.replace(deleted, inserted);
        let scanned = self.language().reoutline(&mut file.outline, &file.text, deleted, growth);

        let before = |offset| file.entries.partition_point(|entry| entry.outline.range.start() < offset);
        let first = file.outline[..scanned.start].last().map_or(0, |item| before(item.range.end()));
        let kept = file.outline.get(scanned.end).map(|item| item.range.start() - growth + deleted.len());
        let kept = kept.map_or(file.entries.len(), before);
        let (touched, later) = file.entries[first..].split_at_mut(kept - first);

        let fresh = || file.outline[scanned.clone()].iter().filter(|item| is_compiled(item));
        let keeps_name = |(entry, outline): (&Entry, &syntax::Item)| {
            Space::of(&entry.outline) == Space::of(outline)
                && **entry.item.name(self) == *self.language().key(outline, &file.text)
        };
        if fresh().count() == touched.len() && touched.iter().zip(fresh()).all(keeps_name) {
            for (entry, outline) in touched.iter_mut().zip(fresh()) {
                self.update(entry.item, outline.kind, &file.text[outline.range]);
                entry.outline = *outline;
            }
            for Entry { outline, .. } in later {
                (outline.range, outline.name) = (moved(outline.range), moved(outline.name));
            }
        } else {
            self.match_by_name(&mut file);
        }
        self.file = Arc::new(file);
    }

    /// Frees the intermediate results of all but the functions that were last used. A change does so too.
    pub fn trim(&mut self) {
        self.trigger_lru_eviction();
    }

    fn take_file(&mut self) -> File {
        self.trigger_cancellation();
        Arc::unwrap_or_clone(mem::take(&mut self.file))
    }

    /// Makes the entries and the directory agree with the outline.
    fn match_by_name(&mut self, file: &mut File) {
        let File { text: whole, outline, entries, directory, vacant } = file;
        let Directory(before) = mem::take(directory);
        let (language, mut has_additions) = (self.language(), false);
        // An item keeps alive the whole text that it shares, so only a text that no edit should follow is shared.
        let shares_text = self.retention == Retention::OneShot && before.is_empty();
        entries.clear();

        for &outline in outline.iter().filter(|item| is_compiled(item)) {
            let space = Space::of(&outline);
            let name = Arc::from(language.key(&outline, whole));
            let namesakes = directory.namesakes(space, &name);
            let earlier = before.get(&space).and_then(|names| names.get(&name)?.get(namesakes.len()));
            let (kind, text) = (outline.kind, &whole[outline.range]);
            has_additions |= earlier.is_none();
            let item = match earlier {
                Some(&item) => self.update(item, kind, text),
                None => match vacant.pop() {
                    Some(item) => {
                        item.set_name(self).to(name);
                        self.update(item, kind, text)
                    }
                    None if shares_text => Item::new(self, name, kind, Excerpt::shared(whole, outline.range)),
                    None => Item::new(self, name, kind, text.into()),
                },
            };
            let redefines = namesakes.first().copied().filter(|_| matches!(space, Space::Named(_)));
            entries.push(Entry { item, outline, redefines });
            namesakes.push(item);
        }

        for (space, names) in before {
            for (name, items) in names {
                let remaining = directory.0.get(&space).and_then(|names| names.get(&name));
                for &item in items.iter().skip(remaining.map_or(0, Namesakes::len)) {
                    item.set_name(self).to(Arc::default());
                    item.set_text(self).to(Excerpt::default());
                    vacant.push(item);
                }
            }
        }
        if has_additions {
            let settings = Settings::get(self);
            let additions = settings.additions(self) + 1;
            settings.set_additions(self).to(additions);
        }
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

fn is_compiled(item: &syntax::Item) -> bool {
    !matches!(item.kind, ItemKind::DebugInfo | ItemKind::Ignored)
}
