//! What people expect of any language server, for both languages.
//!
//! Everything here needs only the text and its outline, so it works on broken files and on IR for any target.
//! A request parses the items that it needs and reads their trees through [`syntax::view`], which is the same for both
//! languages. `resolve` binds the names in one item to their definitions, and `search` finds the few items that may
//! use a name. The features are written once on top of those; only what completion proposes and what a quick fix
//! writes differ by language. No tree outlives its request.

pub mod across;
mod completion;
mod fixes;
#[cfg(test)]
mod fixture;
mod folding;
mod references;
mod rename;
mod resolve;
mod search;
mod semantic_tokens;
mod signatures;
mod symbols;
#[cfg(test)]
mod tests;

pub use syntax::view::{Kind, Role};
use syntax::{Item, ItemKind, Language, Namespace, TextRange, TextSize};

pub use self::completion::{Completion, Completions, completions};
pub use self::fixes::{Fix, fixes};
pub use self::folding::{Fold, folds};
pub use self::references::{Reference, definition, highlights, references};
pub use self::rename::{prepare_rename, rename};
pub use self::semantic_tokens::{Token, semantic_tokens};
pub use self::signatures::{Signature, signature, signature_help};
pub use self::symbols::{Symbol, document_symbols, matching_symbols};

const LINE_ENDS: [char; 2] = ['\n', '\r'];

#[derive(Clone, Copy)]
pub struct File<'a> {
    language: Language,
    text: &'a str,
    /// The whole outline of the text.
    items: &'a [Item],
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: TextRange,
    pub text: String,
}

impl Edit {
    fn insert(at: TextSize, text: impl Into<String>) -> Edit {
        Edit { range: TextRange::empty(at), text: text.into() }
    }
}

impl<'a> File<'a> {
    pub fn of(db: &'a db::Database) -> File<'a> {
        File { language: db.language(), text: db.text(), items: db.outline() }
    }

    pub fn whole(self) -> TextRange {
        TextRange::up_to(TextSize::of(self.text))
    }

    /// The positions of the items that overlap or touch a range.
    fn items_in(self, range: TextRange) -> std::ops::Range<usize> {
        let first = self.items.partition_point(|item| item.range.end() < range.start());
        first..self.items.partition_point(|item| item.range.start() <= range.end())
    }

    fn item_kind(self, item: &Item) -> Option<Kind> {
        let is_function = || match self.language {
            Language::Llvm => item.kind != ItemKind::Variable,
            Language::Rtl => {
                self.text[TextRange::new(item.range.start(), item.name.start())].trim_end().ends_with("fn")
            }
        };
        match item.kind.namespace().filter(|_| !item.name.is_empty())? {
            Namespace::Symbol if is_function() => Some(Kind::Function),
            Namespace::Annotation => None,
            namespace => Some(Kind::Global(namespace)),
        }
    }

    fn line_start(self, at: TextSize) -> TextSize {
        let before = &self.text.as_bytes()[..at.into()];
        let after_mark = || self.text.len() - self.text.trim_start_matches('\u{feff}').len();
        let start = memchr::memrchr2(b'\n', b'\r', before).map_or_else(after_mark, |end| end + 1);
        at.min(TextSize::new(start as u32))
    }

    fn line_ending(self) -> &'static str {
        match self.text.find(LINE_ENDS).map(|end| &self.text.as_bytes()[end..]) {
            Some([b'\r', b'\n', ..]) => "\r\n",
            Some([b'\r', ..]) => "\r",
            _ => "\n",
        }
    }

    fn comment_start(self) -> &'static str {
        if self.language == Language::Llvm { ";" } else { "//" }
    }

    /// The start of what follows a name on its line, to tell what the name is.
    fn detail(self, name: TextRange) -> String {
        const LONGEST: usize = 100;
        let rest = &self.text[name.end().into()..];
        let rest = &rest[..rest.floor_char_boundary(LONGEST)];
        let line = rest.split(LINE_ENDS).next().unwrap_or_default();
        let code = line.split_once(self.comment_start()).map_or(line, |(code, _)| code);
        let cut = if code.len() + 4 > LONGEST { "…" } else { "" };
        format!("{}{cut}", code.trim_start_matches([' ', '\t', '=', ':']).trim_end_matches([' ', '\t', '{']))
    }
}

/// Lower is better: 0 for a prefix, 1 for a substring, 2 for letters in order. Case does not matter.
fn match_rank(query: &str, candidate: &str) -> Option<u8> {
    let mut rest = candidate.bytes();
    if !query.bytes().all(|wanted| rest.any(|byte| byte.eq_ignore_ascii_case(&wanted))) {
        return None;
    }
    let position = candidate.to_ascii_lowercase().find(&query.to_ascii_lowercase());
    Some(position.map_or(2, |position| u8::from(position > 0)))
}
