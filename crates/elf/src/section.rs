//! Sections' types and flags, their spellings in assembly, and what a section's name implies.

use object::elf;

pub const WRITE: u32 = elf::SHF_WRITE.0 as u32;
pub const ALLOCATE: u32 = elf::SHF_ALLOC.0 as u32;
pub const EXECUTE: u32 = elf::SHF_EXECINSTR.0 as u32;
pub const MERGE: u32 = elf::SHF_MERGE.0 as u32;
pub const STRINGS: u32 = elf::SHF_STRINGS.0 as u32;
pub const GROUP: u32 = elf::SHF_GROUP.0 as u32;
pub const THREAD_LOCAL: u32 = elf::SHF_TLS.0 as u32;
pub const RETAIN: u32 = elf::SHF_GNU_RETAIN.0 as u32;
pub const EXCLUDE: u32 = elf::SHF_EXCLUDE.0 as u32;

pub const FLAG_LETTERS: [(char, u32); 9] = [
    ('a', ALLOCATE),
    ('e', EXCLUDE),
    ('w', WRITE),
    ('x', EXECUTE),
    ('M', MERGE),
    ('S', STRINGS),
    ('G', GROUP),
    ('T', THREAD_LOCAL),
    ('R', RETAIN),
];

pub const PROGBITS: u32 = elf::SHT_PROGBITS.0;
pub const NOBITS: u32 = elf::SHT_NOBITS.0;
pub const NOTE: u32 = elf::SHT_NOTE.0;
pub const INIT_ARRAY: u32 = elf::SHT_INIT_ARRAY.0;
pub const FINI_ARRAY: u32 = elf::SHT_FINI_ARRAY.0;
pub const PREINIT_ARRAY: u32 = elf::SHT_PREINIT_ARRAY.0;

pub const KIND_NAMES: [(&str, u32); 6] = [
    ("progbits", PROGBITS),
    ("nobits", NOBITS),
    ("note", NOTE),
    ("init_array", INIT_ARRAY),
    ("fini_array", FINI_ARRAY),
    ("preinit_array", PREINIT_ARRAY),
];

/// Tells the linker that the stack need not be executable, unless the section itself is.
pub(crate) const STACK_NOTE: &str = ".note.GNU-stack";

/// The first entry that is the name, or the part of it before a dot, applies.
const CONVENTIONS: [(&str, u32, u32); 19] = [
    (".text", PROGBITS, ALLOCATE | EXECUTE),
    (".rodata", PROGBITS, ALLOCATE),
    (".data", PROGBITS, ALLOCATE | WRITE),
    (".bss", NOBITS, ALLOCATE | WRITE),
    (".tdata", PROGBITS, ALLOCATE | WRITE | THREAD_LOCAL),
    (".tbss", NOBITS, ALLOCATE | WRITE | THREAD_LOCAL),
    (".sbss", NOBITS, ALLOCATE | WRITE),
    (".noinit", NOBITS, ALLOCATE | WRITE),
    (".gnu.linkonce.b", NOBITS, ALLOCATE | WRITE),
    (".gnu.linkonce.t", PROGBITS, ALLOCATE | EXECUTE),
    (".init", PROGBITS, ALLOCATE | EXECUTE),
    (".fini", PROGBITS, ALLOCATE | EXECUTE),
    (".init_array", INIT_ARRAY, ALLOCATE | WRITE),
    (".fini_array", FINI_ARRAY, ALLOCATE | WRITE),
    (".preinit_array", PREINIT_ARRAY, ALLOCATE | WRITE),
    (".ctors", PROGBITS, ALLOCATE | WRITE),
    (".dtors", PROGBITS, ALLOCATE | WRITE),
    (STACK_NOTE, PROGBITS, 0),
    (".note", NOTE, 0),
];

/// The type and the flags that a section has by its name alone.
pub fn conventional(name: &[u8]) -> (u32, u32) {
    let applies = |stem: &str| matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..]));
    CONVENTIONS
        .iter()
        .find(|(stem, ..)| applies(stem))
        .map_or((PROGBITS, 0), |&(_, kind, flags)| (kind, flags))
}
