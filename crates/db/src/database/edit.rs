//! Brings the inputs up to date. Each change first cancels the snapshots' queries, and waits for the snapshots
//! to be dropped.
//!
//! An edit splices the text, scans the items around it again, and sets their inputs. The rest of the file is only
//! moved, unless an item gained or lost a name: then all items are matched by name again.

use std::mem;
use std::sync::Arc;

use salsa::{Database as _, Setter};
use syntax::{ItemKind, TextRange, TextSize};

use super::{Database, File, Retention, outline};
use crate::input::{Directory, Entry, Item, NameKey, Settings, Space};
use crate::options::Options;
use crate::text::{Excerpt, Text};

impl Database {
    pub fn set_options(&mut self, options: Options) {
        if self.retention == Retention::OneShot {
            return self.start_again(options, false, self.file.text.clone());
        }
        if *self.options() == options {
            return;
        }
        let language = options.language;
        if Settings::get(self).set_options(self).to(options).language != language {
            let old = self.take_file();
            self.set_file(File { outline: language.outline(&old.text), ..old });
        }
    }

    pub(crate) fn set_defers_assembly(&mut self, defers: bool) {
        match self.retention {
            Retention::OneShot => self.start_again(self.options().clone(), defers, self.file.text.clone()),
            Retention::ForEdits => _ = Settings::get(self).set_defers_assembly(self).to(defers),
        }
    }

    /// Takes at most [`crate::MAX_FILE_BYTES`]. An item is matched with the one that had its name before. Long
    /// stretches that the old text has too are only compared.
    pub fn set_text(&mut self, text: impl Into<Text>) {
        let text = text.into();
        if self.retention == Retention::OneShot {
            return self.start_again(self.options().clone(), false, text);
        }
        let old = self.take_file();
        let outline = self.language().outline_after(&old.text, &old.outline, &text);
        self.set_file(File { outline, text, ..old });
    }

    fn set_file(&mut self, mut file: File) {
        self.match_by_name(&mut file);
        if self.retention == Retention::ForEdits {
            self.refresh_assembly(&file, TextRange::up_to(TextSize::of(&*file.text)));
        }
        self.file = Arc::new(file);
    }

    /// The inputs of a one-shot build cannot change, so a change takes a new storage.
    fn start_again(&mut self, options: Options, defers_assembly: bool, text: Text) {
        let file = File { outline: outline::in_parallel(options.language, &text), text, ..File::default() };
        self.storage = salsa::Storage::default();
        let assembly = super::assembly::context(&options, &file);
        self.start(options, defers_assembly, assembly);
        self.set_file(file);
    }

    /// Replaces a range of the text. Unless items gain or lose names, it reads only the items around the range.
    pub fn edit(&mut self, deleted: TextRange, inserted: &str) {
        if self.retention == Retention::OneShot {
            let mut text = self.file.text.clone();
            text.replace(deleted, inserted);
            return self.set_text(text);
        }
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
        let changed = file.outline[scanned].iter().map(|item| item.range).reduce(TextRange::cover);
        self.refresh_assembly(&file, changed.unwrap_or_default());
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
        let compiled = outline.iter().filter(|item| is_compiled(item));
        let count = compiled.clone().count();
        let before = mem::replace(directory, Directory::with_capacity(count));
        let (language, mut has_new_symbols, mut has_new_others) = (self.language(), false, false);
        entries.clear();
        entries.reserve(count);

        for &outline in compiled {
            let (space, name) = (Space::of(&outline), language.key(&outline, whole));
            let key = NameKey::new(space, &name);
            let (kind, text) = (outline.kind, &whole[outline.range]);
            let earlier = before.nth(key, directory.count(key));
            has_new_symbols |= earlier.is_none() && space == Space::SYMBOLS;
            has_new_others |= earlier.is_none() && space != Space::SYMBOLS;
            let name = earlier.map_or_else(|| Arc::from(name), |item| item.name(self).clone());
            let item = if let Some(item) = earlier {
                self.update(item, kind, text)
            } else if let Some(item) = vacant.pop() {
                item.set_name(self).to(name.clone());
                self.update(item, kind, text)
            } else {
                // An item keeps alive the whole text that it shares.
                let text = match self.retention {
                    Retention::OneShot => Excerpt::shared(whole, outline.range),
                    Retention::ForEdits => text.into(),
                };
                Item::builder(name.clone(), kind, text).durability(self.durability()).new(self)
            };
            let redefines = directory.add(key, name, item).filter(|_| matches!(space, Space::Named(_)));
            entries.push(Entry { item, outline, redefines });
        }

        for item in before.missing_from(directory) {
            item.set_name(self).to(Arc::default());
            item.set_text(self).to(Excerpt::default());
            vacant.push(item);
        }
        if self.retention == Retention::ForEdits {
            let settings = Settings::get(self);
            let (symbols, others) = (settings.new_symbols(self), settings.new_others(self));
            if has_new_symbols {
                settings.set_new_symbols(self).to(symbols + 1);
            }
            if has_new_others {
                settings.set_new_others(self).to(others + 1);
            }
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
