//! Sections' types and flags, their spellings in assembly, and what a section's name implies.

use object::elf;

pub const WRITE: u32 = elf::SHF_WRITE.0 as u32;
pub const ALLOCATE: u32 = elf::SHF_ALLOC.0 as u32;
pub const EXECUTE: u32 = elf::SHF_EXECINSTR.0 as u32;
pub const MERGE: u32 = elf::SHF_MERGE.0 as u32;
pub const STRINGS: u32 = elf::SHF_STRINGS.0 as u32;
pub const LINK_ORDER: u32 = elf::SHF_LINK_ORDER.0 as u32;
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
pub const ATTRIBUTES: u32 = elf::SHT_GNU_ATTRIBUTES.0;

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

const WRITABLE: u32 = ALLOCATE | WRITE;

/// The first entry that matches applies. A name with `.*` matches with or without a dot and more after it, and
/// one with `*` whatever follows.
const CONVENTIONS: [(&str, u32, u32); 23] = [
    (".text.*", PROGBITS, ALLOCATE | EXECUTE),
    (".rodata.*", PROGBITS, ALLOCATE),
    (".rodata1", PROGBITS, ALLOCATE),
    (".data.*", PROGBITS, WRITABLE),
    (".data1", PROGBITS, WRITABLE),
    (".bss.*", NOBITS, WRITABLE),
    (".tdata.*", PROGBITS, WRITABLE | THREAD_LOCAL),
    (".tbss.*", NOBITS, WRITABLE | THREAD_LOCAL),
    (".sbss.*", NOBITS, WRITABLE),
    (".noinit.*", NOBITS, WRITABLE),
    (".persistent.bss", NOBITS, WRITABLE),
    (".persistent.*", PROGBITS, WRITABLE),
    (".gnu.linkonce.b.*", NOBITS, WRITABLE),
    (".gnu.linkonce.sb.*", NOBITS, WRITABLE),
    (".gnu.linkonce.tb.*", NOBITS, WRITABLE | THREAD_LOCAL),
    (".gnu.linkonce.td.*", PROGBITS, WRITABLE | THREAD_LOCAL),
    (".init", PROGBITS, ALLOCATE | EXECUTE),
    (".fini", PROGBITS, ALLOCATE | EXECUTE),
    (".init_array.*", INIT_ARRAY, WRITABLE),
    (".fini_array.*", FINI_ARRAY, WRITABLE),
    (".preinit_array.*", PREINIT_ARRAY, WRITABLE),
    (STACK_NOTE, PROGBITS, 0),
    (".note*", NOTE, 0),
];

/// The type and the flags that a section has by its name alone.
pub fn conventional(name: &[u8]) -> (u32, u32) {
    let matches = |pattern: &str| match (pattern.strip_suffix(".*"), pattern.strip_suffix('*')) {
        (Some(stem), _) => matches!(name.strip_prefix(stem.as_bytes()), Some([] | [b'.', ..])),
        (_, Some(stem)) => name.starts_with(stem.as_bytes()),
        _ => name == pattern.as_bytes(),
    };
    CONVENTIONS
        .iter()
        .find(|(pattern, ..)| matches(pattern))
        .map_or((PROGBITS, 0), |&(_, kind, flags)| (kind, flags))
}

/// The type and the flags of a section that is asked for with these flags. As in GNU as, those of its name are
/// added only if they allow all that is asked, so that a variable does not make `.text.x` writable code.
pub fn with_flags(name: &[u8], flags: u32) -> (u32, u32) {
    let (kind, implied) = conventional(name);
    let is_allowed = flags & (WRITABLE | EXECUTE | THREAD_LOCAL) & !implied == 0;
    (kind, if is_allowed { flags | implied } else { flags })
}
