//! An open file of LLVM IR or RTL.

use std::time::Duration;

use db::{Database, Options, Retention, Stage};
use ide::{Encoding, Lines};
use lsp_types::TextDocumentContentChangeEvent;
use syntax::{TextRange, TextSize};

use super::buffer::{Buffer, TooLarge};
use super::from_proto;
use super::sweep::{CHUNK_BYTES, Sweep};

pub struct Document {
    pub db: Database,
    pub lines: Lines,
    pub version: i32,
    /// Where the user last looked or typed. The sweep starts there.
    pub focus: TextSize,
    pub sweep: Sweep,
    pub has_published: bool,
    /// Whether a sweep has ever ended, after which the others are quick.
    pub has_swept: bool,
    /// What compiling has taken since one last ended.
    pub time: Duration,
    options: Options,
    /// `None` until the first edit after a save.
    saved: Option<Saved>,
}

/// The file as it was opened or last saved.
struct Saved {
    text: String,
    /// Takes over the text when a lens first needs it.
    db: Option<Database>,
}

impl Document {
    pub fn new(text: String, version: i32, options: Options, encoding: Encoding) -> Document {
        let lines = Lines::new(&text, encoding);
        let mut db = Database::accounted(options.clone(), Retention::ForEdits, None, "".as_ref());
        db.set_text(text);
        Document {
            db,
            lines,
            version,
            focus: TextSize::default(),
            sweep: Sweep::after_settling(),
            has_published: false,
            has_swept: false,
            time: Duration::ZERO,
            options,
            saved: None,
        }
    }

    pub fn change(&mut self, change: TextDocumentContentChangeEvent) -> Result<(), TooLarge> {
        let deleted = from_proto::deleted(self, &change)?;
        self.saved.get_or_insert_with(|| Saved { text: self.db.text().to_owned(), db: None });
        self.db.edit(deleted, &change.text);
        self.lines.edit(self.db.text(), deleted, TextSize::of(&change.text));
        self.focus = deleted.start();
        Ok(())
    }

    pub fn set_options(&mut self, options: Options) {
        if options != self.options {
            self.databases().for_each(|db| db.set_options(options.clone()));
            self.options = options;
        }
    }

    /// Whether a request may compile all of it.
    pub fn is_small(&self) -> bool {
        self.db.text().len() <= CHUNK_BYTES as usize
    }

    pub fn mark_saved(&mut self) {
        self.saved = None;
    }

    /// The file as it is, and as it was saved if it has been edited since.
    pub fn versions(&mut self) -> (&Database, Option<&Database>) {
        let saved = self.saved.as_mut().map(|Saved { text, db }| {
            &*db.get_or_insert_with(|| database(std::mem::take(text), self.options.clone()))
        });
        (&self.db, saved)
    }

    pub fn databases(&mut self) -> impl Iterator<Item = &mut Database> {
        [&mut self.db].into_iter().chain(self.saved.as_mut().and_then(|saved| saved.db.as_mut()))
    }
}

impl Buffer for Document {
    fn text(&self) -> &str {
        self.db.text()
    }

    fn lines(&self) -> &Lines {
        &self.lines
    }

    fn function_named(&self, name: &str) -> Option<(String, TextRange)> {
        Some((name.into(), self.db.function_named(name)?.outline.range))
    }

    fn function_at(&self, offset: TextSize) -> Option<(String, TextRange)> {
        ide::function_at(&self.db, offset)
            .map(|function| (ide::name(&self.db, function), function.outline.range))
    }

    fn view(&self, function: &str, stage: Stage) -> Result<ide::View, String> {
        let function = self.db.function_named(function).ok_or("the function is no longer defined")?;
        ide::view(&self.db, &self.lines, function, stage)
    }
}

fn database(text: String, options: Options) -> Database {
    let mut db = Database::new(options, Retention::ForEdits);
    db.set_text(text);
    db
}
