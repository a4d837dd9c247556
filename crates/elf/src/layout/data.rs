//! Placing data: variables, constants and the lists of constructors.

use std::borrow::Cow;

use rtl::Align;
use rtl::unit::{Data, Header, Initializer, Linkage, Name, Piece, SectionNames, SymbolKind};

use super::{Builder, Contents, Definition, Fixup, ItemId, Section, SectionId, SymbolId};
use crate::section::{ALLOCATE, NOBITS, PROGBITS, STRINGS, THREAD_LOCAL, WRITE};
use crate::{Constant, RelocationKind};

const DEFAULT_PRIORITY: u16 = 65535;

impl<'a> Builder<'a> {
    pub(super) fn data(&mut self, header: &'a Header, data: &'a Data) {
        self.owner = Some(&header.name);
        let bytes = data.pieces.iter().map(Piece::bytes).fold(0, u64::saturating_add);
        let is_common = header.linkage == Linkage::Common;
        if is_common && header.section.is_none() && header.kind != SymbolKind::ThreadLocal {
            // To a linker, a common symbol of no size is an undefined one.
            self.define_common(&header.name, bytes.max(1), header.align);
            return;
        }

        let (section, align) = self
            .shared_section(header, data, bytes)
            .unwrap_or_else(|| (self.own_section(header, data), header.align));
        let item = self.item(section, align, bytes, Contents::Pieces(&data.pieces));
        self.layout.items[item].fixups = self.data_fixups(&data.pieces, align);
        let symbol = self.define_item(&header.name, item);
        if is_common {
            symbol.stated_linkage = Some(Linkage::Weak);
        }
    }

    /// Where the linker may merge the data with equal data, and the alignment that this takes.
    fn shared_section(&mut self, header: &Header, data: &Data, bytes: u64) -> Option<(SectionId, Align)> {
        let may_move = header.section.is_none()
            && data.sections.as_ref().is_none_or(|names| names.constant.is_none())
            && header.associated.is_none()
            && header.comdat.is_none()
            && header.kind == SymbolKind::Object
            && header.linkage != Linkage::Weak
            && !self.retained.contains(&header.name);
        let has_addresses = data.pieces.iter().any(|piece| matches!(piece, Piece::Address { .. }));
        if !(data.mergeable && data.read_only && may_move) || has_addresses {
            return None;
        }
        if let Some(element @ (1 | 2 | 4)) = data.element_bytes
            && is_one_string(&data.pieces, element as usize)
        {
            let align = header.align.max(Align::of(element.into()));
            let name = format!(".rodata.str{element}.{}", align.bytes());
            return Some((self.merged_section(&name, STRINGS, element), align));
        }
        (matches!(bytes, 4 | 8 | 16 | 32) && header.align.bytes() <= bytes)
            .then(|| (self.constant_section(bytes), Align::of(bytes)))
    }

    fn constant_section(&mut self, bytes: u64) -> SectionId {
        self.merged_section(&format!(".rodata.cst{bytes}"), 0, bytes as u32)
    }

    fn own_section(&mut self, header: &Header, data: &Data) -> SectionId {
        let options = self.layout.options;
        let is_zero = || !options.stores_zeros && Contents::Pieces(&data.pieces).is_zero();
        let loader_writes = || {
            options.position_independent
                && data.pieces.iter().any(|piece| matches!(piece, Piece::Address { minus: None, .. }))
        };
        let none = SectionNames::default();
        let names = data.sections.as_deref().unwrap_or(&none);
        let (usual, flags, renamed) = match header.kind {
            SymbolKind::ThreadLocal if is_zero() => (".tbss", WRITE | THREAD_LOCAL, &None),
            SymbolKind::ThreadLocal => (".tdata", WRITE | THREAD_LOCAL, &None),
            _ if data.read_only && loader_writes() => (".data.rel.ro", WRITE, &names.relocated_constant),
            _ if data.read_only => (".rodata", 0, &names.constant),
            _ if is_zero() => (".bss", WRITE, &names.zero),
            _ => (".data", WRITE, &names.data),
        };
        let name = header.section.as_ref().or(renamed.as_ref());
        let mut wanted = self.section_for(header, name, usual, ALLOCATE | flags, options.data_sections);
        if usual == ".bss" && wanted.kind == PROGBITS {
            // Zeros suit a section of either type. Only one that stands in for `.bss` starts without storage.
            let known = self.sections.get(&wanted.key()).map(|&known| self.layout.sections[known].kind);
            wanted.kind = known.unwrap_or(if header.section.is_none() { NOBITS } else { PROGBITS });
        }
        self.section(wanted)
    }

    fn data_fixups(&mut self, pieces: &'a [Piece], align: Align) -> Vec<Fixup> {
        let mut fixups = Vec::new();
        let mut end = 0u64;
        for piece in pieces {
            end = end.saturating_add(piece.bytes());
            let Piece::Address { bytes, target, minus, addend } = piece else { continue };
            // An address that is narrower than its field fills the field's low end.
            let bytes = if minus.is_some() { *bytes } else { self.layout.options.word_bytes().min(*bytes) };
            let offset = end - u64::from(bytes);
            fixups.push(Fixup {
                offset,
                kind: RelocationKind::data(bytes, align.at_offset(offset).bytes() >= bytes.into()),
                target: self.reference(target),
                minus: minus.as_ref().map(|minus| self.reference(minus)),
                addend: *addend,
            });
        }
        fixups
    }

    /// An entry of the constant pool, which all the unit's functions share.
    pub(super) fn constant(&mut self, constant: &'a Constant) -> SymbolId {
        if let Some(&symbol) = self.constants.get(constant) {
            return symbol;
        }
        let section = match constant.bytes.len() as u64 {
            bytes @ (4 | 8 | 16) if bytes == constant.align.bytes() => self.constant_section(bytes),
            _ => self.section(Section::named(Name::new(".rodata"), 0)),
        };
        let contents = Contents::Bytes(constant.bytes.clone().into());
        let item = self.item(section, constant.align, constant.bytes.len() as u64, contents);
        let symbol = self.label(item, 0);
        self.constants.insert(constant, symbol);
        symbol
    }

    /// The older list runs in the opposite direction to the array.
    pub(super) fn initializers(&mut self, [array, list]: [&str; 2], entries: &'a [Initializer]) {
        let uses_list = self.layout.options.use_ctors;
        let mut entries: Vec<_> = entries.iter().collect();
        if uses_list {
            entries.reverse();
        }
        for entry in entries {
            self.owner = Some(&entry.function);
            let mut group = None;
            if let Some(associated) = &entry.associated {
                let associated = self.symbol(associated);
                // Whichever unit defines the symbol initialises it.
                if self.layout.symbols[associated].definition == Definition::Undefined {
                    continue;
                }
                let section = self.layout.address_of(associated);
                group = section.and_then(|(section, _)| self.layout.sections[section].group);
            }
            let name = match entry.priority {
                DEFAULT_PRIORITY => Name::new(if uses_list { list } else { array }),
                priority if uses_list => {
                    Name::new(format!("{list}.{:05}", DEFAULT_PRIORITY.saturating_sub(priority)))
                }
                priority => Name::new(format!("{array}.{priority:05}")),
            };
            let section = self.section(Section { group, ..Section::named(name, ALLOCATE | WRITE) });
            let function = self.symbol(&entry.function);
            self.pointer(section, function);
        }
    }

    /// Appends a word that holds an address.
    pub(super) fn pointer(&mut self, section: SectionId, target: SymbolId) -> ItemId {
        let bytes = self.layout.options.word_bytes();
        let item = self.item(section, Align::of(bytes.into()), bytes.into(), Contents::ZEROS);
        self.layout.items[item].fixups.push(Fixup::new(0, RelocationKind::data(bytes, true), target));
        item
    }
}

impl Contents<'_> {
    pub(super) const ZEROS: Contents<'static> = Contents::Bytes(Cow::Borrowed(&[]));

    pub(super) fn is_zero(&self) -> bool {
        let all_zero = |bytes: &[u8]| bytes.iter().all(|&byte| byte == 0);
        match self {
            Contents::Code(code) => code.words.is_empty(),
            Contents::Pieces(pieces) => pieces.iter().all(|piece| match piece {
                Piece::Bytes(bytes) => all_zero(bytes),
                Piece::Zeros(_) => true,
                Piece::Address { .. } => false,
            }),
            Contents::Fragment(fragment) => all_zero(&fragment.bytes) && fragment.relocations.is_empty(),
            Contents::Bytes(bytes) => all_zero(bytes),
            Contents::ExceptionTable { .. } => false,
        }
    }
}

/// Whether the last element is zero, and no other is.
fn is_one_string(pieces: &[Piece], element: usize) -> bool {
    let mut bytes = Vec::new();
    for piece in pieces {
        match piece {
            Piece::Bytes(written) => bytes.extend_from_slice(written),
            // A longer run would hold a zero element before the last.
            _ if piece.bytes() < 2 * element as u64 => bytes.resize(bytes.len() + piece.bytes() as usize, 0),
            _ => return false,
        }
    }
    let is_zero = |unit: &[u8]| unit.iter().all(|&byte| byte == 0);
    match bytes.len().checked_sub(element).map(|length| bytes.split_at(length)) {
        Some((text, end)) if element == 1 => is_zero(end) && !text.contains(&0),
        Some((text, end)) => is_zero(end) && text.len() % element == 0 && !text.chunks(element).any(is_zero),
        None => false,
    }
}
