//! A unit as assembly text that GNU as turns into the same object. Sections and symbols come from
//! [`elf::layout`], and instructions are decoded from the very words that the object holds. Inline and
//! module-level assembly keeps its text.

mod contents;
mod data;
mod directives;
mod names;
mod texts;

use std::fmt::{self, Write};

use base::{IndexVec, index_vec};
use elf::assembly::Reading;
use elf::layout::{Contents, Definition, Item, ItemId, Layout, SectionId};
use elf::{Error, Function, Options, Unit};
use rtl::{Align, Origin};

use self::names::Names;

pub fn unit(unit: &Unit) -> Result<String, Vec<Error>> {
    let layout = Layout::for_listing(unit);
    let mut listing = Listing::new(&layout);
    let errors: Vec<_> = layout.errors.iter().cloned().chain(listing.names.errors()).collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    listing.whole_unit();
    Ok(listing.out)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    /// Without its line end.
    pub text: String,
    /// For an instruction of the function, where it is and what it came from.
    pub offset: Option<u32>,
    pub origin: Option<Origin>,
}

/// One function with its tables and constants, for reading: it says nothing of sections or linkage.
pub fn function(function: Function, options: Options) -> Vec<Line> {
    let unit = Unit { options, functions: vec![function], globals: Vec::new(), assembly: None, dwarf: None };
    let layout = Layout::for_disassembly(&unit);
    let mut listing = Listing { instruction_lines: Some(Vec::new()), ..Listing::new(&layout) };
    layout.items.indices().for_each(|item| listing.contents(item));

    let mut instructions = listing.instruction_lines.into_iter().flatten().peekable();
    let mut end = 0;
    let lines = listing.out.split_terminator('\n').map(|text| {
        end += text.len() + 1;
        let offset = instructions.next_if(|&(start, _)| start < end).map(|(_, offset)| offset);
        Line { text: text.into(), offset, origin: offset.map(|offset| function.code.origin_at(offset)) }
    });
    lines.collect()
}

struct Listing<'a> {
    layout: &'a Layout<'a>,
    names: Names<'a>,
    out: String,
    /// When one function is listed, where in the text each instruction's line starts, and its offset.
    instruction_lines: Option<Vec<(usize, u32)>>,
    current: Option<SectionId>,
    /// For each section that has been entered, its size and alignment so far.
    section_ends: IndexVec<SectionId, Option<(u64, Align)>>,
    /// What `%=` stands for in the next text.
    next_unique: usize,
    /// Such text may define any symbol that seems undefined.
    has_unread_text: bool,
}

impl<'a> Listing<'a> {
    fn new(layout: &'a Layout<'a>) -> Listing<'a> {
        let mut texts = layout.texts.values().flat_map(|texts| &texts.all);
        Listing {
            layout,
            names: Names::new(layout),
            out: String::new(),
            instruction_lines: None,
            current: None,
            section_ends: index_vec![None; layout.sections.len()],
            next_unique: texts::FIRST_UNIQUE,
            has_unread_text: texts.any(|(text, _)| text.reading == Reading::Unread),
        }
    }

    fn whole_unit(&mut self) {
        let layout = self.layout;
        self.preamble();
        // The assembler must know that a name is a number before it meets a use.
        let is_absolute =
            |id| matches!(layout.symbols[layout.root_of(id).0].definition, Definition::Absolute(_));
        let placeless = layout.symbols.iter_enumerated().filter(|(_, symbol)| {
            symbol.name.is_some()
                && (symbol.is_defined_by_text || !matches!(symbol.definition, Definition::At { .. }))
        });
        let (numbers, others): (Vec<_>, Vec<_>) =
            placeless.map(|(id, _)| id).partition(|&id| is_absolute(id));
        numbers.into_iter().for_each(|id| self.symbol_without_place(id));

        self.module_text();
        for (id, item) in layout.items.iter_enumerated().filter(|(_, item)| !item.is_made_by_text) {
            self.paragraph();
            self.enter(item.section);
            self.item(id);
            self.note_end(item);
        }

        self.paragraph();
        others.into_iter().for_each(|id| self.symbol_without_place(id));
        for &(symbol, versioned) in &layout.versions {
            line(&mut self.out, format_args!(".symver {}, {versioned}", self.names.symbol(symbol)));
        }
        for string in &layout.identities {
            line(&mut self.out, format_args!(".ident {}", data::string(string)));
        }
        for section in layout.sections.indices() {
            if self.section_ends[section].is_none() {
                self.enter(section);
            }
        }
    }

    fn enter(&mut self, section: SectionId) {
        if self.current.replace(section) != Some(section) {
            self.section(section);
        }
    }

    fn note_end(&mut self, item: &Item) {
        let end = &mut self.section_ends[item.section];
        *end = Some((item.offset + item.bytes, end.map_or(item.align, |(_, align)| align.max(item.align))));
    }

    fn item(&mut self, id: ItemId) {
        let item = &self.layout.items[id];
        self.align(item);
        let symbols = self.names.symbols_in(id).to_vec();
        symbols.iter().for_each(|&(_, symbol)| self.attributes(symbol));
        self.contents(id);
        for (offset, symbol) in symbols {
            let reaches_end = self.layout.symbols[symbol].bytes == Some(item.bytes - offset);
            self.size(symbol, reaches_end && matches!(item.contents, Contents::Code(_)));
        }
    }

    fn paragraph(&mut self) {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
    }
}

/// Appends an indented line.
fn line(out: &mut String, text: fmt::Arguments) {
    writeln!(out, "\t{text}").expect("a string takes any text");
}
