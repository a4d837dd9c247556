//! Finding or opening sections, and appending items to them.

use rtl::Align;
use rtl::unit::{Comdat, Header, Linkage, Name};

use super::{Builder, Contents, GroupId, Item, ItemId, Section, SectionId, SymbolId};
use crate::section::{self, EXCLUDE, GROUP, LINK_ORDER, MERGE, NOBITS, RETAIN, STRINGS, THREAD_LOCAL};
use crate::{Capabilities, ErrorKind};

/// The most that the sections may take in the file.
const STORED_BYTES_LIMIT: u64 = 1 << 31;

/// Sections of one name stay apart if their groups or associated symbols differ, or if only one is retained.
pub(super) type Key = (Name, Option<GroupId>, Option<SymbolId>, bool);

impl Section {
    /// An empty section with these flags, and with the type and flags that its name implies.
    pub(super) fn named(name: Name, flags: u32) -> Section {
        let (kind, flags) = section::with_flags(name.bytes(), flags);
        Section {
            name,
            kind,
            flags,
            entry_bytes: 0,
            group: None,
            associated: None,
            align: Align::BYTE,
            bytes: 0,
        }
    }

    pub(super) fn key(&self) -> Key {
        (self.name.clone(), self.group, self.associated, self.flags & RETAIN != 0)
    }

    pub fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

impl<'a> Builder<'a> {
    /// The section for a definition: the one that is named for it, or else the usual one for its kind.
    pub(super) fn section_for(
        &mut self,
        header: &Header,
        name: Option<&Name>,
        usual: &str,
        mut flags: u32,
        separate: bool,
    ) -> Section {
        let is_retained = self.retained.contains(&header.name);
        flags |= if is_retained { RETAIN } else { 0 };
        // A section can depend only on another of this unit.
        let associated = header.associated.as_ref().map(|name| self.symbol(name)).filter(|&symbol| {
            let symbol = &self.layout.symbols[symbol];
            symbol.kind.is_some() && symbol.linkage() != Linkage::Common
        });
        flags |= if associated.is_some() { LINK_ORDER } else { 0 };
        let Some(name) = name else {
            let separate = separate || is_retained || associated.is_some();
            return Section { associated, ..self.section_beside(header, usual, flags, separate) };
        };
        let mut wanted = Section::named(name.clone(), flags);
        if header.is_excluded {
            wanted.flags = wanted.flags & (RETAIN | LINK_ORDER) | EXCLUDE;
        }
        if wanted.has(THREAD_LOCAL) && flags & THREAD_LOCAL == 0 {
            self.fail(ErrorKind::SectionConflict(name.clone()));
        }
        Section { group: self.group(header.comdat.as_ref()), associated, ..wanted }
    }

    /// A section for something that the linker should keep or drop along with a definition.
    pub(super) fn section_beside(
        &mut self,
        header: &Header,
        usual: &str,
        flags: u32,
        separate: bool,
    ) -> Section {
        let group = self.group(header.comdat.as_ref());
        let name = if separate || group.is_some() {
            Name::new([usual.as_bytes(), b".", header.name.bytes()].concat())
        } else {
            Name::new(usual)
        };
        Section { group, ..Section::named(name, flags) }
    }

    /// A section whose entries the linker shares between objects.
    pub(super) fn merged_section(&mut self, name: &str, flags: u32, entry_bytes: u32) -> SectionId {
        self.section(Section { entry_bytes, ..Section::named(Name::new(name), MERGE | flags) })
    }

    pub(super) fn stack_note(&mut self) {
        self.section(Section::named(Name::new(section::STACK_NOTE), 0));
    }

    pub(super) fn attributes(&mut self) {
        if self.capabilities != Capabilities::NONE {
            self.owner = None;
            let wanted = Section::named(Name::new(".gnu.attributes"), 0);
            let section = self.section(Section { kind: section::ATTRIBUTES, ..wanted });
            let bytes = self.capabilities.attributes();
            self.item(section, Align::BYTE, bytes.len() as u64, Contents::Bytes(bytes.into()));
        }
    }

    /// Finds or opens a section. One that is shared allows whatever any of its contents needs.
    pub(super) fn section(&mut self, mut wanted: Section) -> SectionId {
        wanted.flags = wanted.flags & !GROUP | if wanted.group.is_some() { GROUP } else { 0 };
        let next = self.layout.sections.next_idx();
        let id = *self.sections.entry(wanted.key()).or_insert(next);
        let Some(section) = self.layout.sections.get_mut(id) else {
            return self.layout.sections.push(wanted);
        };
        let differing = section.flags ^ wanted.flags;
        section.flags |= wanted.flags;
        if differing & (MERGE | STRINGS) != 0 || section.entry_bytes != wanted.entry_bytes {
            section.flags &= !(MERGE | STRINGS);
            section.entry_bytes = 0;
        }
        if differing & (THREAD_LOCAL | EXCLUDE) != 0 || section.kind != wanted.kind {
            self.fail(ErrorKind::SectionConflict(wanted.name));
        }
        id
    }

    /// What every size and alignment must stay below, to fit the object's fields.
    pub(super) fn address_limit(&self) -> u64 {
        1 << self.layout.options.platform.word_bits.min(62)
    }

    pub(super) fn group(&mut self, comdat: Option<&Comdat>) -> Option<GroupId> {
        let comdat = comdat?;
        let groups = &mut self.layout.groups;
        Some(*self.groups.entry(comdat.signature.clone()).or_insert_with(|| groups.push(comdat.clone())))
    }

    pub(super) fn item(
        &mut self,
        section: SectionId,
        align: Align,
        bytes: u64,
        contents: Contents<'a>,
    ) -> ItemId {
        let Section { kind, bytes: start, .. } = self.layout.sections[section];
        if kind == NOBITS && !contents.is_zero() {
            self.fail(ErrorKind::InitializedWithoutStorage(self.layout.sections[section].name.clone()));
        }
        let (used, limit) = match kind {
            NOBITS => (start, self.address_limit()),
            _ => (self.stored_bytes, STORED_BYTES_LIMIT),
        };
        let offset = start.next_multiple_of(align.bytes());
        let growth = bytes.saturating_add(offset - start);
        if align.bytes() >= self.address_limit() {
            self.fail(ErrorKind::TooLarge { limit: self.address_limit() });
        } else if used.saturating_add(growth) >= limit {
            self.fail(ErrorKind::TooLarge { limit });
        } else {
            self.stored_bytes += if kind == NOBITS { 0 } else { growth };
            let section = &mut self.layout.sections[section];
            section.bytes += growth;
            section.align = section.align.max(align);
        }
        let owner = self.owner;
        let (fixups, is_made_by_text) = (Vec::new(), false);
        self.layout.items.push(Item {
            owner,
            section,
            offset,
            bytes,
            align,
            contents,
            fixups,
            is_made_by_text,
        })
    }
}
