//! How cells, blocks and symbols are spelled.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use base::IndexVec;
use index_vec::Idx;

use super::Declared;
use super::plan::Plan;
use crate::unit::{Bindings, Header, Name, Reference};
use crate::{Block, Cell, Function, Op, Slot, Symbol, SymbolFacts, Type, Value};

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
    pub cells_by_name: HashMap<String, Cell>,
    pub values: IndexVec<Value, String>,
    pub slots: IndexVec<Slot, String>,
    pub blocks: IndexVec<Block, String>,
    /// As addresses, so with the `&`.
    pub symbols: IndexVec<Symbol, String>,
    taken: HashSet<String>,
    taken_labels: HashSet<String>,
}

impl Spellings {
    pub fn new(function: &Function, names: &Names<'_>, plan: &Plan) -> Spellings {
        let reserved = || KEYWORDS.map(String::from).into();
        let (mut taken, mut taken_labels) = (reserved(), reserved());
        let symbols = function.symbols.indices().map(|symbol| {
            let bound = names.bindings.and_then(|bindings| bindings.symbols.get(symbol));
            bound.map_or_else(|| format!("&{symbol}"), address)
        });
        let cells = spell(function.cells.count(), &names.cells, "t", &mut taken);
        Spellings {
            slots: spell(function.slots.len(), &names.slots, "s", &mut taken),
            values: spell_values(function, &cells, plan, &mut taken),
            blocks: spell(function.blocks.len(), &names.blocks, "b", &mut taken_labels),
            symbols: symbols.collect(),
            cells_by_name: cells.iter_enumerated().map(|(cell, name)| (name.clone(), cell)).collect(),
            cells,
            taken,
            taken_labels,
        }
    }

    /// For a cell that only the text has.
    pub fn fresh(&mut self, name: &str) -> String {
        unique(name.into(), self.taken.len(), &mut self.taken)
    }

    pub fn fresh_label(&mut self, name: &str) -> String {
        unique(name.into(), self.taken_labels.len(), &mut self.taken_labels)
    }
}

fn unique(mut name: String, number: usize, taken: &mut HashSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name = format!("{name}_{number}");
    }
    name
}

/// A value goes by the cell that receives or names it, or else after a variable that is bound to it.
fn spell_values(
    function: &Function,
    cells: &IndexVec<Cell, String>,
    plan: &Plan,
    taken: &mut HashSet<String>,
) -> IndexVec<Value, String> {
    let mut spellings = IndexVec::from_vec(vec![String::new(); function.values.len()]);
    plan.receivers.iter().for_each(|(&value, &cell)| spellings[value].clone_from(&cells[cell]));
    for (cell, value, origin) in function.cells.names() {
        if spellings[value].is_empty() || origin == function[value].origin {
            spellings[value].clone_from(&cells[cell]);
        }
    }
    let mut is_bound = HashSet::new();
    for &bind in function.blocks.indices().flat_map(|block| function.body(block)) {
        let (Op::Bind(cell), &[value]) = (function[bind].op, function.operands(bind)) else { continue };
        if spellings[value].is_empty() && !plan.is_inline[value] && !function.cells.is_stale(cell) {
            let name = cells[cell].clone();
            spellings[value] = if is_bound.insert(cell) { name } else { unique(name, value.index(), taken) };
        }
    }
    for (value, spelling) in spellings.iter_mut_enumerated().filter(|(_, spelling)| spelling.is_empty()) {
        *spelling = unique(value.to_string(), value.index(), taken);
    }
    spellings
}

/// Suggested names come first, so that a made-up one never displaces them.
fn spell<I: Idx + Display>(
    count: usize,
    suggestions: &[(I, &str)],
    number_prefix: &str,
    taken: &mut HashSet<String>,
) -> IndexVec<I, String> {
    let mut spellings = IndexVec::from_vec(vec![String::new(); count]);
    for &(id, suggestion) in suggestions.iter().filter(|(_, suggestion)| !suggestion.is_empty()) {
        if spellings.get(id).is_some_and(String::is_empty) {
            let prefix =
                if suggestion.starts_with(|c: char| c.is_ascii_digit()) { number_prefix } else { "" };
            let valid = suggestion
                .replace(|c: char| !is_name_char(c) && !c.is_alphanumeric(), "_")
                .replace("..", "._");
            let valid = if is_dotted_operator(&valid) { valid.replacen('.', "_", 1) } else { valid };
            spellings[id] = unique(format!("{prefix}{valid}"), id.index(), taken);
        }
    }
    for (id, spelling) in spellings.iter_mut_enumerated().filter(|(_, spelling)| spelling.is_empty()) {
        *spelling = unique(id.to_string(), id.index(), taken);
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
