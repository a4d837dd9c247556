//! The symbol table: local symbols first, and private ones only where a relocation needs them.

use base::{IndexVec, index_vec};
use object::write::elf::{Encoder, Sym};
use object::{BigEndian, elf};
use rtl::unit::{Linkage, SymbolKind, Visibility};
use rustc_hash::FxHashMap;

use super::{add_name, group_index, section_index};
use crate::layout::{Definition, GroupId, Layout, SectionId, SymbolId};

/// What a relocation is counted from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Anchor {
    Symbol(SymbolId),
    Section(SectionId),
}

pub(super) struct SymbolTable {
    encoder: Encoder<BigEndian>,
    pub entries: Vec<u8>,
    pub names: Vec<u8>,
    pub local_count: u32,
    /// For each entry, its section's number if that does not fit in the entry, or else zero.
    large_indices: Vec<u32>,
    /// These three hold zero for what has no entry.
    symbols: IndexVec<SymbolId, u32>,
    sections: IndexVec<SectionId, u32>,
    signatures: IndexVec<GroupId, u32>,
}

impl SymbolTable {
    pub fn new(layout: &Layout, anchors: impl Iterator<Item = Anchor>, encoder: Encoder<BigEndian>) -> Self {
        let mut table = SymbolTable {
            encoder,
            entries: Vec::with_capacity(layout.symbols.len() * encoder.sym_size() as usize),
            names: vec![0],
            local_count: 0,
            large_indices: Vec::new(),
            symbols: index_vec![0; layout.symbols.len()],
            sections: index_vec![0; layout.sections.len()],
            signatures: index_vec![0; layout.groups.len()],
        };
        table.add(&[], blank(elf::STB_LOCAL, elf::STT_NOTYPE));
        if let Some(file) = layout.source_file {
            table
                .add(&[file.bytes()], Sym { st_shndx: elf::SHN_ABS, ..blank(elf::STB_LOCAL, elf::STT_FILE) });
        }
        let mut last = None;
        anchors
            .filter(|&anchor| last.replace(anchor) != Some(anchor))
            .for_each(|anchor| table.add_if_private(layout, anchor));

        let public = layout.symbols.indices().filter(|&symbol| layout.is_in_symbol_table(symbol));
        let (locals, globals): (Vec<_>, Vec<_>) =
            public.partition(|&symbol| layout.symbols[symbol].is_local());
        locals.iter().for_each(|&symbol| table.add_symbol(layout, symbol));
        let signature_symbols = table.add_signatures(layout, locals.iter().chain(&globals));
        table.local_count = table.large_indices.len() as u32;

        for (&number, _) in layout.registers.iter().filter(|&(_, &is_scratch)| is_scratch) {
            table
                .add(&[], Sym { st_value: number.into(), ..blank(elf::STB_GLOBAL, elf::STT_SPARC_REGISTER) });
        }
        globals.iter().for_each(|&symbol| table.add_symbol(layout, symbol));
        for (group, symbol) in signature_symbols {
            table.signatures[group] = table.symbols[symbol];
        }
        table
    }

    pub fn index(&self, anchor: Anchor) -> u32 {
        match anchor {
            Anchor::Symbol(symbol) => self.symbols[symbol],
            Anchor::Section(section) => self.sections[section],
        }
    }

    pub fn signature_index(&self, group: GroupId) -> u32 {
        self.signatures[group]
    }

    /// The contents of `.symtab_shndx`, if any entry needs it.
    pub fn large_section_indices(&self) -> Option<Vec<u8>> {
        let is_needed = self.large_indices.iter().any(|&index| index != 0);
        is_needed.then(|| self.large_indices.iter().flat_map(|index| index.to_be_bytes()).collect())
    }

    fn add_if_private(&mut self, layout: &Layout, anchor: Anchor) {
        match anchor {
            _ if self.index(anchor) != 0 => {}
            Anchor::Symbol(symbol) if layout.is_in_symbol_table(symbol) => {}
            Anchor::Symbol(symbol) => self.add_symbol(layout, symbol),
            Anchor::Section(id) => {
                let section = Some(section_index(layout, id));
                self.sections[id] = self.add(&[], Sym { section, ..blank(elf::STB_LOCAL, elf::STT_SECTION) });
            }
        }
    }

    /// A group is named by a symbol. This adds one where none has that name, and returns the others.
    fn add_signatures<'s>(
        &mut self,
        layout: &Layout,
        symbols: impl Iterator<Item = &'s SymbolId>,
    ) -> Vec<(GroupId, SymbolId)> {
        let mut unnamed: FxHashMap<_, _> =
            layout.groups.iter_enumerated().map(|(group, comdat)| (&comdat.signature, group)).collect();
        let named = symbols
            .filter_map(|&symbol| Some((unnamed.remove(layout.symbols[symbol].name.as_ref()?)?, symbol)))
            .collect();
        for (group, comdat) in layout.groups.iter_enumerated() {
            if unnamed.contains_key(&comdat.signature) {
                let entry =
                    Sym { section: Some(group_index(group)), ..blank(elf::STB_LOCAL, elf::STT_NOTYPE) };
                self.signatures[group] = self.add(&[comdat.signature.bytes()], entry);
            }
        }
        named
    }

    fn add_symbol(&mut self, layout: &Layout, id: SymbolId) {
        let symbol = &layout.symbols[id];
        let linkage = symbol.linkage();
        let mut entry = blank(binding(linkage), symbol_type(symbol.kind));
        entry.st_other = entry.st_other.with_visibility(visibility(symbol.visibility));
        entry.st_size = symbol.bytes.unwrap_or(0);
        let (root, addend) = layout.root_of(id);
        match (layout.address_of(id), layout.symbols[root].definition) {
            (Some((section, offset)), _) => {
                (entry.section, entry.st_value) = (Some(section_index(layout, section)), offset);
            }
            (_, Definition::Absolute(value)) => {
                (entry.st_shndx, entry.st_value) = (elf::SHN_ABS, value.wrapping_add(addend) as u64);
            }
            (_, Definition::Common(align)) => {
                (entry.st_shndx, entry.st_value) = (elf::SHN_COMMON, align.bytes())
            }
            _ => {}
        }
        // The prefix lets the linker discard the name.
        let prefix: &[u8] = if linkage == Linkage::Private { b".L" } else { b"" };
        let name = symbol.name.as_ref().map_or(&[][..], |name| name.bytes());
        self.symbols[id] = self.add(&[prefix, name.strip_prefix(prefix).unwrap_or(name)], entry);
    }

    fn add(&mut self, name_parts: &[&[u8]], mut entry: Sym) -> u32 {
        if !name_parts.is_empty() {
            entry.st_name = add_name(&mut self.names, name_parts);
        }
        self.large_indices.push(self.encoder.symbol(&mut self.entries, &entry).unwrap_or(0));
        self.large_indices.len() as u32 - 1
    }
}

fn blank(binding: elf::SymbolBind, kind: elf::SymbolType) -> Sym {
    Sym {
        section: None,
        st_name: 0,
        st_info: elf::SymbolInfo::new(binding, kind),
        st_other: elf::SymbolOther(0),
        st_shndx: elf::SHN_UNDEF,
        st_value: 0,
        st_size: 0,
    }
}

fn binding(linkage: Linkage) -> elf::SymbolBind {
    match linkage {
        Linkage::Private | Linkage::Internal => elf::STB_LOCAL,
        Linkage::Global | Linkage::Common => elf::STB_GLOBAL,
        Linkage::Weak => elf::STB_WEAK,
    }
}

fn symbol_type(kind: Option<SymbolKind>) -> elf::SymbolType {
    match kind {
        None => elf::STT_NOTYPE,
        Some(SymbolKind::Function) => elf::STT_FUNC,
        Some(SymbolKind::Object) => elf::STT_OBJECT,
        Some(SymbolKind::ThreadLocal) => elf::STT_TLS,
        Some(SymbolKind::IndirectFunction) => elf::STT_GNU_IFUNC,
    }
}

fn visibility(visibility: Visibility) -> elf::SymbolVisibility {
    match visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    }
}
