//! Writes a [`Layout`] as a relocatable ELF file.
//!
//! Sections are numbered: groups, which must precede their members; the layout's sections; their
//! relocations; then the tables of symbols and names. Every size is known before a byte is written, and the
//! file starts out as fresh zeroed memory, so a run of zeros costs nothing however long it is.

mod contents;
mod symbol_table;

use std::mem::take;

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, SectionHeader};
use object::{BigEndian, elf};
use rtl::Os;
use rtl::unit::SymbolKind;

use self::contents::Resolved;
use self::symbol_table::SymbolTable;
use crate::layout::{GroupId, Layout, SectionId};
use crate::section::{GROUP, NOBITS, RETAIN};
use crate::{Error, Extension, Options, Unit};

/// Linkers copy sections out of the file, so more than this would only waste space.
const FILE_ALIGN_LIMIT: u64 = 16;

pub fn object(unit: &Unit) -> Result<Vec<u8>, Vec<Error>> {
    let mut resolved = Resolved::default();
    let layout = Layout::for_object(unit, |layout, item, fixup, resolution| {
        resolved.add(layout, item, fixup, resolution)
    });
    if !layout.errors.is_empty() {
        return Err(layout.errors);
    }
    let encoder = Encoder::new(BigEndian, layout.options.is_64_bit(), machine(layout.options));
    resolved.sort();
    let mut symbols = SymbolTable::new(&layout, resolved.anchors(), encoder);

    let mut file = File::new(encoder);
    let plan = file.plan(&layout, &resolved, &mut symbols);
    let mut bytes = file.write(file_header(&layout));
    let offset_of = |index: u32| file.headers[index as usize - 1].sh_offset as usize;
    contents::write(&layout, &resolved, &mut bytes, |section| offset_of(section_index(&layout, section)));
    for (section, index) in plan.relocations {
        resolved.write(section, &symbols, encoder, &mut bytes[offset_of(index)..]);
    }
    for (index, table) in plan.tables {
        bytes[offset_of(index)..][..table.len()].copy_from_slice(&table);
    }
    Ok(bytes)
}

fn group_index(group: GroupId) -> u32 {
    1 + group.raw()
}

fn section_index(layout: &Layout, section: SectionId) -> u32 {
    1 + layout.groups.len() as u32 + section.raw()
}

/// The section headers, and the space that they claim.
struct File {
    encoder: Encoder<BigEndian>,
    /// All but the null one.
    headers: Vec<SectionHeader>,
    names: Vec<u8>,
    bytes: u64,
}

/// What the writer's own sections hold, by their numbers.
#[derive(Default)]
struct Plan {
    relocations: Vec<(SectionId, u32)>,
    tables: Vec<(u32, Vec<u8>)>,
}

impl File {
    fn new(encoder: Encoder<BigEndian>) -> File {
        File { encoder, headers: Vec::new(), names: vec![0], bytes: encoder.file_header_size() }
    }

    fn plan(&mut self, layout: &Layout, resolved: &Resolved, symbols: &mut SymbolTable) -> Plan {
        let mut plan = Plan::default();
        let relocated = layout.sections.indices().filter(|&section| resolved.count(section) > 0);
        let first = section_index(layout, layout.sections.next_idx());
        plan.relocations = relocated.zip(first..).collect();
        let symbols_index = first + plan.relocations.len() as u32;

        for (group, members) in layout.groups.indices().zip(group_members(layout, &plan.relocations)) {
            let header = SectionHeader {
                sh_link: symbols_index,
                sh_info: symbols.signature_index(group),
                ..self.encoder.comdat_section_header()
            };
            self.add_table(&mut plan, ".group", header, members);
        }
        self.add_sections(layout);
        for &(id, _) in &plan.relocations {
            let section = &layout.sections[id];
            let mut header = self.encoder.relocation_section_header(true);
            header.sh_flags.0 |= u64::from(section.flags & GROUP);
            header.sh_link = symbols_index;
            header.sh_info = section_index(layout, id);
            header.sh_size = resolved.count(id) as u64 * header.sh_entsize;
            self.add(&[b".rela", section.name.bytes()], header);
        }

        let header = self.encoder.symtab_section_header(symbols_index + 1, symbols.local_count);
        self.add_table(&mut plan, ".symtab", header, take(&mut symbols.entries));
        self.add_table(&mut plan, ".strtab", self.encoder.strtab_section_header(), take(&mut symbols.names));
        if let Some(indices) = symbols.large_section_indices() {
            let header = self.encoder.symtab_shndx_section_header(symbols_index);
            self.add_table(&mut plan, ".symtab_shndx", header, indices);
        }
        let names = [&self.names[..], b".shstrtab\0"].concat();
        self.add_table(&mut plan, ".shstrtab", self.encoder.strtab_section_header(), names);
        plan
    }

    fn add_sections(&mut self, layout: &Layout) {
        for section in &layout.sections {
            let header = SectionHeader {
                sh_type: elf::SectionType(section.kind),
                sh_flags: elf::SectionFlags(section.flags.into()),
                sh_size: section.bytes,
                sh_link: (section.associated.and_then(|symbol| layout.address_of(symbol)))
                    .map_or(0, |(linked, _)| section_index(layout, linked)),
                sh_addralign: section.align.bytes(),
                sh_entsize: section.entry_bytes.into(),
                ..SectionHeader::default()
            };
            self.add(&[section.name.bytes()], header);
        }
    }

    fn add_table(&mut self, plan: &mut Plan, name: &str, header: SectionHeader, contents: Vec<u8>) {
        self.add(&[name.as_bytes()], SectionHeader { sh_size: contents.len() as u64, ..header });
        plan.tables.push((self.headers.len() as u32, contents));
    }

    fn add(&mut self, name_parts: &[&[u8]], mut header: SectionHeader) {
        header.sh_name = add_name(&mut self.names, name_parts);
        header.sh_offset = self.bytes.next_multiple_of(header.sh_addralign.clamp(1, FILE_ALIGN_LIMIT));
        if header.sh_type.0 != NOBITS {
            self.bytes = header.sh_offset + header.sh_size;
        }
        self.headers.push(header);
    }

    /// The file, with its headers written and its sections still zero.
    fn write(&self, header: FileHeader) -> Vec<u8> {
        let last = self.headers.len() as u32;
        let places = FileHeaderLayout {
            e_shoff: self.bytes.next_multiple_of(self.encoder.address_size()),
            section_num: last + 1,
            shstrtab_index: last,
            ..FileHeaderLayout::default()
        };
        let size = places.e_shoff + u64::from(places.section_num) * self.encoder.section_header_size();
        let mut bytes = vec![0; size as usize];
        self.encoder.file_header(&mut &mut bytes[..], &header, &places).expect("an object has no segments");
        let mut rest = &mut bytes[places.e_shoff as usize..];
        self.encoder.null_section_header(&mut rest, &places);
        self.headers.iter().for_each(|header| self.encoder.section_header(&mut rest, header));
        bytes
    }
}

/// Appends to a string table, and returns the name's offset.
fn add_name(table: &mut Vec<u8>, parts: &[&[u8]]) -> u32 {
    let offset = table.len() as u32;
    parts.iter().for_each(|part| table.extend_from_slice(part));
    table.push(0);
    offset
}

/// The contents of each group's section: its flags, then its members' numbers.
fn group_members(layout: &Layout, relocations: &[(SectionId, u32)]) -> Vec<Vec<u8>> {
    let flags = |deduplicate| if deduplicate { elf::GRP_COMDAT.0 } else { 0 };
    let mut groups: Vec<_> =
        layout.groups.iter().map(|group| flags(group.deduplicate).to_be_bytes().to_vec()).collect();
    let sections = layout.sections.indices().map(|section| (section, section_index(layout, section)));
    for (section, index) in sections.chain(relocations.iter().copied()) {
        if let Some(group) = layout.sections[section].group {
            groups[group.index()].extend(index.to_be_bytes());
        }
    }
    groups
}

fn machine(options: Options) -> elf::Machine {
    match (options.is_64_bit(), options.v9) {
        (true, _) => elf::EM_SPARCV9,
        (false, true) => elf::EM_SPARC32PLUS,
        (false, false) => elf::EM_SPARC,
    }
}

fn file_header(layout: &Layout) -> FileHeader {
    let uses_gnu_extensions = layout.sections.iter().any(|section| section.has(RETAIN))
        || layout.symbols.iter().any(|symbol| symbol.kind == Some(SymbolKind::IndirectFunction));
    let os_abi = match layout.options.platform.os {
        Os::FreeBsd => elf::ELFOSABI_FREEBSD,
        Os::Linux | Os::Rtems | Os::None if uses_gnu_extensions => elf::ELFOSABI_GNU,
        _ => elf::ELFOSABI_NONE,
    };
    let e_machine = machine(layout.options);
    // No flag for the memory model asks for total store order, the strictest.
    let base = if e_machine == elf::EM_SPARC32PLUS { elf::EF_SPARC_32PLUS } else { elf::FileFlags(0) };
    let e_flags = match layout.extension {
        Extension::None => base,
        Extension::UltraSparc1 => base | elf::EF_SPARC_SUN_US1,
        Extension::UltraSparc3 => base | elf::EF_SPARC_SUN_US1 | elf::EF_SPARC_SUN_US3,
    };
    FileHeader { os_abi, e_type: elf::ET_REL, e_machine, e_flags, ..FileHeader::default() }
}
