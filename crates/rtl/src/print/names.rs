//! How cells, blocks and symbols are spelled.

use std::collections::HashSet;
use std::fmt::Display;

use base::IndexVec;
use index_vec::Idx;

use super::Declared;
use crate::unit::{Bindings, Header, Name, Reference};
use crate::{Block, Cell, Function, Slot, Symbol, SymbolFacts, Type};

/// The names that a function's source gave to its parts. What has none is printed by its number.
#[derive(Clone, Debug, Default)]
pub struct Names<'a> {
    pub header: Option<&'a Header>,
    pub bindings: Option<&'a Bindings>,
    /// Local names are only suggestions: each is changed as far as it must be to be valid and unique.
    pub cells: Vec<(Cell, &'a str)>,
    pub slots: Vec<(Slot, &'a str)>,
    pub blocks: Vec<(Block, &'a str)>,
    /// The facts about the function's own symbol that its header does not imply.
    pub stated: SymbolFacts,
    pub declared: IndexVec<Symbol, Declared>,
    /// An `i64` unless it says otherwise.
    pub word: Option<Type>,
}

/// The parser's reserved words, and `mem`. `resparc/tests/rtl.rs` keeps the two lists in step.
const KEYWORDS: [&str; 16] = [
    "as",
    "asm",
    "by",
    "call",
    "else",
    "false",
    "goto",
    "if",
    "in",
    "mem",
    "return",
    "switch",
    "true",
    "undefined",
    "unwind",
    "while",
];

pub(super) struct Spellings {
    pub cells: IndexVec<Cell, String>,
    pub slots: IndexVec<Slot, String>,
    pub blocks: IndexVec<Block, String>,
    /// As addresses, so with the `&`.
    pub symbols: IndexVec<Symbol, String>,
}

impl Spellings {
    pub fn new(function: &Function, names: &Names<'_>) -> Spellings {
        let reserved = || KEYWORDS.map(String::from).into();
        let mut values = reserved();
        let symbols = function.symbols.indices().map(|symbol| {
            let bound = names.bindings.and_then(|bindings| bindings.symbols.get(symbol));
            bound.map_or_else(|| format!("&{symbol}"), address)
        });
        Spellings {
            cells: spell(function.cells.count(), &names.cells, "t", &mut values),
            slots: spell(function.slots.len(), &names.slots, "s", &mut values),
            blocks: spell(function.blocks.len(), &names.blocks, "b", &mut reserved()),
            symbols: symbols.collect(),
        }
    }
}

/// Suggested names come first, so that a made-up one never displaces them.
fn spell<I: Idx + Display>(
    count: usize,
    suggestions: &[(I, &str)],
    number_prefix: &str,
    taken: &mut HashSet<String>,
) -> IndexVec<I, String> {
    let mut unique = |mut name: String, id: I| {
        while !taken.insert(name.clone()) {
            name = format!("{name}_{}", id.index());
        }
        name
    };
    let mut spellings = IndexVec::from_vec(vec![String::new(); count]);
    for &(id, suggestion) in suggestions.iter().filter(|(_, suggestion)| !suggestion.is_empty()) {
        if spellings.get(id).is_some_and(String::is_empty) {
            let prefix =
                if suggestion.starts_with(|c: char| c.is_ascii_digit()) { number_prefix } else { "" };
            let valid = suggestion
                .replace(|c: char| !is_name_char(c) && !c.is_alphanumeric(), "_")
                .replace("..", "._");
            let valid = if is_dotted_operator(&valid) { valid.replacen('.', "_", 1) } else { valid };
            spellings[id] = unique(format!("{prefix}{valid}"), id);
        }
    }
    for (id, spelling) in spellings.iter_mut_enumerated().filter(|(_, spelling)| spelling.is_empty()) {
        *spelling = unique(id.to_string(), id);
    }
    spellings
}

/// These two are not followed by a parenthesis, so a cell must not look like them.
fn is_dotted_operator(name: &str) -> bool {
    name.starts_with("mem.") || name.starts_with("undefined.")
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

pub(super) fn address(reference: &Reference) -> String {
    match reference {
        Reference::Symbol(name) => format!("&{}", symbol_name(name)),
        Reference::Label { function, label } => {
            format!("&&{}::{}", symbol_name(function), quoted(label.bytes()))
        }
    }
}

/// The linker sees a symbol's name, so an awkward one is quoted and never changed.
pub(super) fn symbol_name(name: &Name) -> String {
    let is_plain = name.bytes().first().is_some_and(|first| !first.is_ascii_digit())
        && name.bytes().iter().all(|&byte| is_name_char(byte.into()))
        && !name.bytes().starts_with(b"..");
    if is_plain { name.to_string() } else { quoted(name.bytes()) }
}

pub(super) fn quoted(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        match byte {
            0 => text.push_str("\\0"),
            b'\'' => text.push('\''),
            _ => text.extend(byte.escape_ascii().map(char::from)),
        }
    }
    text + "\""
}
