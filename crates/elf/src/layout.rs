//! Where everything in a unit goes.
//!
//! A unit becomes a list of *items*: functions, data, tables and fragments of assembly, each at an offset in
//! a section. An item borrows its contents, and its *fixups* name the fields that depend on addresses. Every
//! address is a symbol plus an addend; a place that has no name gets a nameless symbol.
//!
//! Items are placed in one pass, in the unit's order. Then aliases are followed to their ends, after which
//! [`Layout::resolve`] can tell a fixup's value, or else the relocation that leaves it to the linker.

mod data;
mod directives;
mod dwarf;
mod eh_frame;
mod exceptions;
mod functions;
mod resolve;
mod sections;
mod symbols;
mod texts;

use std::borrow::Cow;
use std::collections::BTreeMap;

use base::{IndexVec, id};
use rtl::Align;
use rtl::unit::{Comdat, Global, Linkage, Name, Piece, SymbolKind, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::exceptions::{POINTER_ENCODING, TABLE_ENCODING};
pub use self::resolve::Resolution;
pub use self::texts::Texts;
use crate::assembly::{Fragment, Procedure};
use crate::{
    Capabilities, Code, Constant, Error, ErrorKind, Extension, GlobalRegisters, Options, RelocationKind, Unit,
};

id! {
    pub struct ItemId = "item{}"
}

id! {
    pub struct SectionId = "section{}"
}

id! {
    pub struct GroupId = "group{}"
}

id! {
    pub struct SymbolId = "symbol{}"
}

#[derive(Debug)]
pub struct Layout<'a> {
    pub options: Options,
    pub source_file: Option<&'a Name>,
    /// Those of one section are in the order of their offsets.
    pub items: IndexVec<ItemId, Item<'a>>,
    pub sections: IndexVec<SectionId, Section>,
    pub groups: IndexVec<GroupId, Comdat>,
    pub symbols: IndexVec<SymbolId, Symbol>,
    /// In the order of their items.
    pub unwinds: Vec<Unwind>,
    /// The global registers to declare, each with whether it is `#scratch`. A 32-bit unit declares none.
    pub registers: BTreeMap<u8, bool>,
    /// The arguments of each `.symver` that is still to be applied.
    pub versions: Vec<(SymbolId, &'a Name)>,
    /// Likewise the strings of `.ident`.
    pub identities: Vec<&'a [u8]>,
    /// For [`Layout::for_listing`]: those of each function that has any, and of module-level assembly.
    pub texts: BTreeMap<Option<ItemId>, Texts<'a>>,
    pub extension: Extension,
    /// With any of these, the rest is good only for showing.
    pub errors: Vec<Error>,
}

#[derive(Debug)]
pub struct Item<'a> {
    /// What it is or belongs to, for messages.
    pub owner: Option<&'a Name>,
    pub section: SectionId,
    pub offset: u64,
    /// Zeros follow the contents up to this size.
    pub bytes: u64,
    pub align: Align,
    pub contents: Contents<'a>,
    pub fixups: Vec<Fixup>,
    /// Assembly text that a listing repeats makes the item.
    pub is_made_by_text: bool,
}

#[derive(Debug)]
pub enum Contents<'a> {
    Code(&'a Code),
    Pieces(&'a [Piece]),
    Fragment(&'a Fragment),
    Bytes(Cow<'a, [u8]>),
    /// The bytes are complete. The distances say which of them an assembler should work out again.
    ExceptionTable {
        bytes: Vec<u8>,
        distances: Vec<Distance>,
    },
}

/// `to - from` as an unsigned LEB128 number of so many bytes, at an offset in its item.
#[derive(Clone, Copy, Debug)]
pub struct Distance {
    pub offset: u64,
    pub bytes: u8,
    pub to: SymbolId,
    pub from: SymbolId,
}

/// `target - minus + addend`, for the field at an offset in its item.
#[derive(Clone, Copy, Debug)]
pub struct Fixup {
    pub offset: u64,
    pub kind: RelocationKind,
    pub target: SymbolId,
    pub minus: Option<SymbolId>,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: Name,
    /// ELF's `sh_type`.
    pub kind: u32,
    /// ELF's `sh_flags`.
    pub flags: u32,
    pub entry_bytes: u32,
    pub group: Option<GroupId>,
    /// The linker keeps the section only if it keeps this symbol's.
    pub associated: Option<SymbolId>,
    pub align: Align,
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: Option<Name>,
    pub definition: Definition,
    /// `None` until something states it; see [`Symbol::linkage`].
    stated_linkage: Option<Linkage>,
    pub visibility: Visibility,
    pub kind: Option<SymbolKind>,
    pub bytes: Option<u64>,
    /// Assembly text that a listing repeats has the symbol's name in it, or also defines the symbol.
    pub is_named_by_text: bool,
    pub is_defined_by_text: bool,
    /// Whether a fixup or a directive names it.
    used: bool,
    is_in_fixup: bool,
    /// Assembly set it to different numbers, so no fixup may name it.
    is_ambiguous: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    At {
        item: ItemId,
        offset: u64,
    },
    /// In a finished layout the target is no alias itself.
    Alias {
        target: SymbolId,
        addend: i64,
    },
    Absolute(i64),
    Common(Align),
}

/// One entry of `.eh_frame`.
#[derive(Debug)]
pub struct Unwind {
    pub item: ItemId,
    pub procedure: Procedure,
    pub handling: Option<Handling>,
}

#[derive(Clone, Copy, Debug)]
pub struct Handling {
    /// A word that holds the address of the personality routine.
    pub personality: SymbolId,
    pub table: SymbolId,
}

impl<'a> Layout<'a> {
    /// The layout for an assembler, which builds `.eh_frame` itself from [`Layout::unwinds`], and `.gnu.attributes`
    /// from the instructions.
    pub fn for_listing(unit: &Unit<'a>) -> Layout<'a> {
        let mut builder = Builder::place(unit);
        builder.check(|_, _, _, _| {});
        builder.keep_texts();
        builder.layout
    }

    /// The same, with nothing left to assembly text.
    pub fn for_disassembly(unit: &Unit<'a>) -> Layout<'a> {
        let mut builder = Builder::place(unit);
        builder.check(|_, _, _, _| {});
        builder.layout
    }

    /// `resolved` is given each fixup that has no error.
    pub(crate) fn for_object(
        unit: &Unit<'a>,
        resolved: impl FnMut(&Layout, &Item, &Fixup, Resolution),
    ) -> Layout<'a> {
        let mut builder = Builder::place(unit);
        builder.eh_frame();
        builder.attributes();
        builder.comment();
        builder.check(resolved);
        builder.apply_versions();
        builder.layout
    }
}

impl Fixup {
    fn new(offset: u64, kind: RelocationKind, target: SymbolId) -> Fixup {
        Fixup { offset, kind, target, minus: None, addend: 0 }
    }
}

struct Builder<'a> {
    layout: Layout<'a>,
    /// What is being placed, for messages.
    owner: Option<&'a Name>,
    /// The bytes that the sections take in the file.
    stored_bytes: u64,
    capabilities: Capabilities,
    retained: FxHashSet<&'a Name>,
    symbols: FxHashMap<Name, SymbolId>,
    /// Blocks whose addresses are taken, by function and label.
    labels: FxHashMap<(&'a Name, &'a Name), SymbolId>,
    sections: FxHashMap<sections::Key, SectionId>,
    groups: FxHashMap<Name, GroupId>,
    constants: FxHashMap<&'a Constant, SymbolId>,
    /// For each symbol that exception tables name, the word that holds its address.
    pointers: FxHashMap<SymbolId, SymbolId>,
    used_registers: GlobalRegisters,
    /// Those that have assembly text.
    scopes: Vec<functions::Scope<'a>>,
}

impl<'a> Builder<'a> {
    fn place(unit: &Unit<'a>) -> Builder<'a> {
        let mut builder = Builder::new(unit.options, unit.functions.len() + unit.globals.len());
        unit.functions.iter().for_each(|function| builder.declare_definition(function.header));
        unit.globals.iter().for_each(|global| builder.declare(global));

        if let Some(assembly) = unit.assembly {
            builder.module_assembly(assembly);
        }
        let bodies: Vec<_> = unit.functions.iter().map(|&function| builder.function(function)).collect();
        for global in &unit.globals {
            match global {
                Global::Data(header, data) => builder.data(header, data),
                Global::Alias { header, target, offset } => builder.alias(header, target, *offset),
                _ => {}
            }
        }
        // These come last because an entry joins the group of a symbol, which must be placed by then.
        for global in &unit.globals {
            match global {
                Global::Constructors(entries) => builder.initializers([".init_array", ".ctors"], entries),
                Global::Destructors(entries) => builder.initializers([".fini_array", ".dtors"], entries),
                _ => {}
            }
        }
        if let Some(dwarf) = unit.dwarf {
            builder.dwarf(unit, dwarf, &bodies);
        }
        builder.stack_note();
        for (number, is_scratch) in builder.used_registers.declarations() {
            builder.layout.registers.entry(number).or_insert(is_scratch);
        }
        builder
    }

    fn new(options: Options, definitions: usize) -> Builder<'a> {
        Builder {
            layout: Layout {
                options,
                source_file: None,
                items: IndexVec::with_capacity(2 * definitions),
                sections: IndexVec::new(),
                groups: IndexVec::new(),
                symbols: IndexVec::with_capacity(2 * definitions),
                unwinds: Vec::new(),
                registers: BTreeMap::new(),
                versions: Vec::new(),
                identities: Vec::new(),
                texts: BTreeMap::new(),
                extension: Extension::None,
                errors: Vec::new(),
            },
            owner: None,
            stored_bytes: 0,
            capabilities: Capabilities::NONE,
            retained: FxHashSet::default(),
            symbols: FxHashMap::with_capacity_and_hasher(definitions, Default::default()),
            labels: FxHashMap::default(),
            sections: FxHashMap::default(),
            groups: FxHashMap::default(),
            constants: FxHashMap::default(),
            pointers: FxHashMap::default(),
            used_registers: GlobalRegisters::default(),
            scopes: Vec::new(),
        }
    }

    fn check(&mut self, resolved: impl FnMut(&Layout, &Item, &Fixup, Resolution)) {
        self.follow_aliases();
        self.check_fixups(resolved);
        let mut seen = FxHashSet::default();
        self.layout.errors.retain(|error| seen.insert(error.clone()));
    }

    fn fail(&mut self, kind: ErrorKind) {
        self.layout.errors.push(Error { symbol: self.owner.cloned(), kind });
    }
}
