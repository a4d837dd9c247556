//! The code in a 32-bit ELF object.

use std::collections::HashMap;

const SYMBOL_TABLE: u32 = 2;
const RELOCATIONS: u32 = 4;
const EXECUTABLE: u32 = 4;
const FUNCTION: u8 = 2;

pub struct Section {
    pub words: Vec<u32>,
    pub align: u32,
    /// The type of the relocation at a word's index.
    pub relocations: HashMap<usize, u8>,
    /// The index of the first word of each function, in order, and its name.
    pub functions: Vec<(usize, String)>,
}

pub fn code_sections(file: &[u8]) -> Vec<Section> {
    assert!(file.starts_with(b"\x7fELF\x01\x02"), "not a 32-bit big-endian ELF file");
    let headers: Vec<_> =
        file[word(file, 32) as usize..].chunks(40).take(half(file, 48)).map(Header::read).collect();
    let entries = |header: &Header, size| file[header.start..header.end].chunks_exact(size);
    let of_kind = |kind| headers.iter().filter(move |header| header.kind == kind);

    let mut sections = Vec::new();
    for (index, header) in headers.iter().enumerate().filter(|(_, header)| header.flags & EXECUTABLE != 0) {
        let tables = of_kind(RELOCATIONS).filter(|table| table.info == index);
        let relocations = tables.flat_map(|table| entries(table, 12));
        let mut functions = Vec::new();
        for table in of_kind(SYMBOL_TABLE) {
            let is_here = |symbol: &&[u8]| symbol[12] & 15 == FUNCTION && half(symbol, 14) == index;
            for symbol in entries(table, 16).filter(is_here) {
                let name = file[headers[table.link].start + word(symbol, 0) as usize..].iter();
                let name = name.take_while(|&&byte| byte != 0).map(|&byte| char::from(byte));
                functions.push((word(symbol, 4) as usize / 4, name.collect()));
            }
        }
        functions.sort();
        sections.push(Section {
            words: entries(header, 4).map(|bytes| word(bytes, 0)).collect(),
            align: header.align,
            relocations: relocations.map(|entry| (word(entry, 0) as usize / 4, entry[7])).collect(),
            functions,
        });
    }
    sections
}

struct Header {
    kind: u32,
    flags: u32,
    start: usize,
    end: usize,
    link: usize,
    info: usize,
    align: u32,
}

impl Header {
    fn read(bytes: &[u8]) -> Header {
        let [start, size, link, info] = [16, 20, 24, 28].map(|at| word(bytes, at) as usize);
        let [kind, flags, align] = [4, 8, 32].map(|at| word(bytes, at));
        Header { kind, flags, start, end: start + size, link, info, align }
    }
}

fn word(bytes: &[u8], at: usize) -> u32 {
    u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap())
}

fn half(bytes: &[u8], at: usize) -> usize {
    u16::from_be_bytes([bytes[at], bytes[at + 1]]).into()
}
