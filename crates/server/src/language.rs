//! What language an open file is in.

use std::path::Path;

use driver::language::{self, Kind};
use lsp_types::TextDocumentItem;

#[derive(Clone, Copy)]
pub enum Language {
    Ir(db::Language),
    C(Dialect),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    C,
    Cxx,
}

impl Language {
    /// The client's id decides, or else the extension.
    pub fn of(item: &TextDocumentItem) -> Language {
        let path = Path::new(item.uri.path().as_str());
        match (&*item.language_id, kind(path)) {
            ("llvm", _) => Language::Ir(db::Language::Llvm),
            ("resparc-rtl", _) => Language::Ir(db::Language::Rtl),
            ("c", _) => Language::C(Dialect::C),
            ("cpp", _) => Language::C(Dialect::Cxx),
            (_, Some(Kind::Ir(language))) => Language::Ir(language),
            (_, Some(Kind::Source | Kind::Header)) => Language::C(Dialect::of(path).unwrap_or(Dialect::C)),
            _ => Language::Ir(db::Language::Llvm),
        }
    }
}

impl Dialect {
    /// `None` for `.h`, which may be either.
    pub fn of(path: &Path) -> Option<Dialect> {
        match language::Language::of(path)?.name {
            "c" => Some(Dialect::C),
            "c++" | "c++-header" => Some(Dialect::Cxx),
            _ => None,
        }
    }
}

/// Included files have every kind of name, such as `.inc` and `.def`.
pub fn is_header(path: &Path) -> bool {
    kind(path) != Some(Kind::Source)
}

fn kind(path: &Path) -> Option<Kind> {
    language::Language::of(path).map(|language| language.kind)
}
