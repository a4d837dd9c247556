//! What an object file means, as sorted lines that leave out how its writer numbered things.

use std::collections::BTreeSet;

use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym};
use object::{
    BigEndian, Object, ObjectComdat, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind, elf,
};

use crate::tools::Folder;

const NOP: [u8; 4] = [1, 0, 0, 0];

fn digest(folder: &Folder, file: &str) -> BTreeSet<String> {
    let bytes = folder.read(file);
    let mut lines = match ElfFile::<elf::FileHeader64<BigEndian>>::parse(&bytes[..]) {
        Ok(file) => describe(&file),
        Err(_) => describe(&ElfFile::<elf::FileHeader32<BigEndian>>::parse(&bytes[..]).unwrap()),
    };
    lines.extend(unwind_rows(folder, file));
    lines
}

fn describe<Header: FileHeader<Endian = BigEndian>>(file: &ElfFile<Header>) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    let section_name = |index| file.section_by_index(index).unwrap().name().unwrap();
    for section in file.sections() {
        let (name, header) = (section.name().unwrap(), section.elf_section_header());
        let is_table = section.kind() == object::SectionKind::Metadata;
        if is_table || section.size() == 0 && matches!(name, ".text" | ".data" | ".bss") {
            continue;
        }
        let mut relocations = BTreeSet::new();
        for (offset, relocation) in section.relocations() {
            let RelocationTarget::Symbol(index) = relocation.target() else { panic!("{relocation:?}") };
            let symbol = file.symbol_by_index(index).unwrap();
            let (base, start) = match symbol.section_index().filter(|_| symbol.is_local()) {
                Some(section) => (section_name(section), symbol.address() as i64),
                None => (symbol.name().unwrap(), 0),
            };
            // The entries of `.eh_frame` may be padded differently.
            let offset = if name == ".eh_frame" { 0 } else { offset };
            relocations.insert(format!(
                "{name}+{offset}: {:?} {base}{:+}",
                relocation.flags(),
                start + relocation.addend()
            ));
        }
        lines.append(&mut relocations);
        if name != ".eh_frame" {
            // GNU as pads the end of code to its alignment.
            let mut data = section.data().unwrap();
            while let Some(rest) = data.strip_suffix(&NOP) {
                data = rest;
            }
            let bytes = if data.is_empty() { section.size() } else { data.len() as u64 };
            let entry = header.sh_entsize(BigEndian).into();
            let entry: u64 = if name.contains("_array") { 0 } else { entry };
            let kind = header.sh_type(BigEndian);
            lines.insert(format!("{name}: {kind:?}, {:?}, {} bytes by {entry}", section.flags(), bytes));
            let rows = data.chunks(4).enumerate();
            lines.extend(rows.map(|(row, bytes)| format!("{name}+{}: {bytes:02x?}", 4 * row)));
        }
    }
    for symbol in file.symbols() {
        let (name, entry) = (symbol.name().unwrap(), symbol.elf_symbol());
        let section = symbol.section_index().map(section_name);
        if symbol.kind() != SymbolKind::Section && !name.starts_with(".L") && section != Some(".group") {
            let (value, bytes) = (entry.st_value(BigEndian).into(), symbol.size());
            lines.insert(format!("{name}: {:?} {section:?}+{value}, {bytes} bytes", symbol.flags()));
        }
    }
    for group in file.comdats() {
        let members: BTreeSet<_> = group.sections().map(section_name).collect();
        lines.insert(format!("group {}: {members:?}", group.name().unwrap()));
    }
    lines
}

/// For each function, the state that GNU readelf works out at each place where it changes.
fn unwind_rows(folder: &Folder, file: &str) -> Vec<String> {
    let text = folder.tool("readelf", &["--debug-dump=frames-interp", file]);
    let entries = text.split("\n\n").filter_map(|entry| entry.split_once(" FDE ")?.1.split_once("pc="));
    entries.map(|(_, rows)| format!("unwind {}", rows.trim())).collect()
}

#[track_caller]
pub fn assert_same(folder: &Folder, one: &str, other: &str) {
    assert_same_except(folder, one, other, |_| false);
}

#[track_caller]
pub fn assert_same_except(folder: &Folder, one: &str, other: &str, may_differ: fn(&str) -> bool) {
    let [ours, theirs]: [BTreeSet<_>; 2] =
        [one, other].map(|file| digest(folder, file).into_iter().filter(|line| !may_differ(line)).collect());
    let only = |name: &str, these: &BTreeSet<String>, those| {
        these.difference(those).take(40).map(|line| format!("only in {name}: {line}\n")).collect::<String>()
    };
    assert!(ours == theirs, "\n{}{}", only(one, &ours, &theirs), only(other, &theirs, &ours));
}
