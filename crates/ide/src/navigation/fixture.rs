//! A file for a test, with `‸` for the cursor.

use syntax::{Item, Language, TextRange, TextSize};

use super::{Edit, File};

pub(super) struct Fixture {
    language: Language,
    pub text: String,
    items: Vec<Item>,
    pub cursor: TextSize,
}

impl Fixture {
    pub fn new(language: Language, marked: &str) -> Fixture {
        let marked = marked.strip_prefix('\n').unwrap_or(marked);
        let (text, cursor) = (marked.replace('‸', ""), marked.find('‸').unwrap_or_default());
        Fixture { language, items: language.outline(&text), text, cursor: TextSize::new(cursor as u32) }
    }

    pub fn llvm(marked: &str) -> Fixture {
        Fixture::new(Language::Llvm, marked)
    }

    pub fn rtl(marked: &str) -> Fixture {
        Fixture::new(Language::Rtl, marked)
    }

    pub fn file(&self) -> File<'_> {
        File { language: self.language, text: &self.text, items: &self.items }
    }

    /// The lines that have marks, each above its carets and their notes. An empty range is a bar.
    pub fn underline(&self, marks: impl IntoIterator<Item = (TextRange, String)>) -> String {
        let marks: Vec<_> = marks.into_iter().collect();
        let line_of = |range: TextRange| usize::from(self.file().line_start(range.start()));
        let mut picture = String::new();
        for marks in marks.chunk_by(|one, other| line_of(one.0) == line_of(other.0)) {
            let (start, mut carets) = (line_of(marks[0].0), String::new());
            for (range, _) in marks {
                carets += &" ".repeat(usize::from(range.start()) - start - carets.len());
                carets += &if range.is_empty() { "|".into() } else { "^".repeat(range.len().into()) };
            }
            let notes: Vec<_> = marks.iter().map(|(_, note)| note.as_str()).collect();
            let line = self.text[start..].lines().next().unwrap_or_default();
            let indent = line.len() - line.trim_start().len();
            picture += &format!("{}\n{} {}\n", &line[indent..], &carets[indent..], notes.join(", "));
        }
        picture
    }

    pub fn edited(&self, edits: &[Edit]) -> String {
        assert!(edits.is_sorted_by(|one, next| one.range.end() <= next.range.start()), "{edits:?}");
        let mut text = self.text.clone();
        edits
            .iter()
            .rev()
            .for_each(|edit| text.replace_range(std::ops::Range::<usize>::from(edit.range), &edit.text));
        text
    }

    /// The object file, or the first error.
    pub fn compile(&self) -> Result<Vec<u8>, String> {
        let options = db::Options { language: self.language, ..db::Options::default() };
        let mut db = db::Database::new(options, db::Retention::OneShot);
        db.set_text(self.text.clone());
        db.object().map_err(|errors| errors[0].message.clone())
    }
}
