//! How symbols are spelled, and labels for the places that have no name.

use std::fmt::{self, Display, Write};

use base::{IndexVec, index_vec};
use elf::layout::{Definition, ItemId, Layout, SymbolId};
use elf::{Error, ErrorKind};
use rtl::unit::{Linkage, Name};
use rustc_hash::FxHashSet;

use super::contents::branch_targets;

pub(super) struct Names<'a> {
    layout: &'a Layout<'a>,
    /// Starts every name that the assembler should keep to itself, and no other.
    prefix: String,
    spellings: IndexVec<SymbolId, String>,
    block_labels: FxHashSet<String>,
    /// For each item, the offsets that need a label, sorted.
    labels: IndexVec<ItemId, Vec<u64>>,
    /// For each item, the named symbols in it, sorted by their offsets.
    symbols: IndexVec<ItemId, Vec<(u64, SymbolId)>>,
}

impl<'a> Names<'a> {
    pub fn new(layout: &'a Layout<'a>) -> Names<'a> {
        let mut names = Names {
            layout,
            prefix: local_prefix(layout),
            spellings: IndexVec::new(),
            block_labels: FxHashSet::default(),
            labels: layout.items.indices().map(|item| branch_targets(layout, item)).collect(),
            symbols: index_vec![Vec::new(); layout.items.len()],
        };
        let mut taken = FxHashSet::default();
        for (id, symbol) in layout.symbols.iter_enumerated() {
            match (&symbol.name, symbol.definition) {
                (Some(_), Definition::At { item, offset }) if !symbol.is_defined_by_text => {
                    names.symbols[item].push((offset, id))
                }
                (Some(_), _) => {}
                (None, _) => {
                    if let Some((item, offset)) = layout.item_of(id) {
                        names.labels[item].push(offset);
                    }
                }
            }
            let spelling = match &symbol.name {
                Some(name) if symbol.linkage() == Linkage::Private && !symbol.is_named_by_text => {
                    names.private(id, name, &mut taken)
                }
                Some(name) => quoted(name),
                None => String::new(),
            };
            names.spellings.push(spelling);
        }
        for labels in &mut names.labels {
            labels.sort_unstable();
            labels.dedup();
        }
        names.symbols.iter_mut().for_each(|symbols| symbols.sort_unstable());
        names
    }

    /// A private name is only a hint, so an awkward one gives way to a number.
    fn private(&self, id: SymbolId, name: &'a Name, taken: &mut FxHashSet<&'a [u8]>) -> String {
        let stem = name.bytes().strip_prefix(b".L").unwrap_or(name.bytes());
        if is_plain(stem) && taken.insert(stem) {
            format!("{}{}", self.prefix, stem.escape_ascii())
        } else {
            format!("{}{}", self.prefix, id.index())
        }
    }

    /// In a symbol's name, GNU as knows no escapes but those of the quote and the backslash. It also has a symbol
    /// of its own for each section, the usual three included, and would take another of that name for it.
    pub fn errors(&self) -> impl Iterator<Item = Error> {
        let sections = self.layout.sections.iter().map(|section| section.name.bytes());
        let taken: FxHashSet<_> =
            sections.chain(["", ".", ".text", ".data", ".bss"].map(str::as_bytes)).collect();
        let is_spellable = move |name: &Name| {
            !taken.contains(name.bytes())
                && str::from_utf8(name.bytes()).is_ok_and(|text| !text.contains(char::is_control))
        };
        let public =
            self.layout.symbols.iter_enumerated().filter(|&(id, _)| self.layout.is_in_symbol_table(id));
        (public.filter_map(|(_, symbol)| symbol.name.as_ref()))
            .filter(move |name| !is_spellable(name))
            .map(|name| Error { symbol: Some(name.clone()), kind: ErrorKind::Unspellable(name.clone()) })
    }

    pub fn symbol(&self, id: SymbolId) -> impl Display {
        fmt::from_fn(move |f| match (&self.layout.symbols[id].name, self.layout.item_of(id)) {
            (Some(_), _) => f.write_str(&self.spellings[id]),
            (None, Some((item, offset))) => self.label(item, offset).fmt(f),
            // A function that is listed alone may take the address of another's block.
            (None, None) => write!(f, "{}{}", self.prefix, id.index()),
        })
    }

    /// GNU as looks for the end of an operand without regard to quotes, so some names need another there.
    pub fn stand_in(&self, id: SymbolId) -> Option<String> {
        let is_awkward = self.spellings[id].contains([',', '(', ')', ']']);
        (is_awkward && self.layout.is_in_symbol_table(id)).then(|| format!("{}{}", self.prefix, id.index()))
    }

    pub fn label(&self, item: ItemId, offset: u64) -> impl Display {
        let number = self.labels[item].partition_point(|&other| other < offset);
        fmt::from_fn(move |f| write!(f, "{}{}_{number}", self.prefix, item.index()))
    }

    /// `None` if the name cannot be a label, or the function has one of that name already.
    pub fn block_label(&mut self, item: ItemId, name: &str) -> Option<String> {
        let label = format!("{}{}.{name}", self.prefix, item.index());
        (is_plain(label.as_bytes()) && self.block_labels.insert(label.clone())).then_some(label)
    }

    pub fn labels_in(&self, item: ItemId) -> &[u64] {
        &self.labels[item]
    }

    pub fn symbols_in(&self, item: ItemId) -> &[(u64, SymbolId)] {
        &self.symbols[item]
    }
}

fn local_prefix(layout: &Layout) -> String {
    let fixed = layout
        .symbols
        .iter()
        .filter(|symbol| symbol.linkage() != Linkage::Private || symbol.is_named_by_text);
    let texts = layout.texts.values().filter(|texts| texts.are_kept).flat_map(|texts| &texts.all);
    let written = texts.flat_map(|(text, _)| text.written.split(".L").skip(1)).map(str::as_bytes);
    let clashes = fixed.filter_map(|symbol| symbol.name.as_ref()?.bytes().strip_prefix(b".L")).chain(written);
    let underscores = clashes.map(|rest| 1 + rest.iter().take_while(|&&byte| byte == b'_').count()).max();
    format!(".L{}", "_".repeat(underscores.unwrap_or(0)))
}

pub(super) fn is_plain(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
}

fn quoted(name: &Name) -> String {
    if is_plain(name.bytes()) {
        return name.to_string();
    }
    let mut text = String::from('"');
    for character in name.to_string().chars() {
        _ = match character {
            '"' | '\\' => write!(text, "\\{character}"),
            _ if character.is_control() => write!(text, "{}", character.escape_default()),
            _ => text.write_char(character),
        };
    }
    text + "\""
}
