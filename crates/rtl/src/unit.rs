//! The named things in one object file: functions' headers, data, aliases and declarations.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use base::{Block, IndexVec};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Align, Symbol};

/// A symbol or section name: any bytes but NUL.
#[derive(Clone, PartialEq, Eq)]
pub struct Name(Spelling);

/// Most names are short. Holding those in place saves an allocation, and a cache miss in each lookup.
#[derive(Clone, PartialEq, Eq)]
enum Spelling {
    /// With its length, and padded with zeros.
    Short(u8, [u8; SHORT_NAME_BYTES]),
    Long(Arc<[u8]>),
}

const SHORT_NAME_BYTES: usize = 22;

impl Name {
    pub fn new(bytes: impl AsRef<[u8]>) -> Name {
        let (bytes, mut short) = (bytes.as_ref(), [0; SHORT_NAME_BYTES]);
        let Some(start) = short.get_mut(..bytes.len()) else { return Name(Spelling::Long(bytes.into())) };
        start.copy_from_slice(bytes);
        Name(Spelling::Short(bytes.len() as u8, short))
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        match &self.0 {
            Spelling::Short(length, bytes) => &bytes[..usize::from(*length)],
            Spelling::Long(bytes) => bytes,
        }
    }
}

impl Hash for Name {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes().hash(state);
    }
}

impl Ord for Name {
    fn cmp(&self, other: &Name) -> Ordering {
        self.bytes().cmp(other.bytes())
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Name) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

// The derived forms go byte by byte, and allocate three times.
impl Serialize for Name {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(self.bytes())
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Name, D::Error> {
        <&[u8]>::deserialize(from).map(Name::new)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.bytes()))
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.bytes().escape_ascii())
    }
}

/// What a symbol is to the linker, whether it is defined here or not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Header {
    pub name: Name,
    pub kind: SymbolKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub section: Option<Name>,
    /// The section group that holds the definition.
    pub comdat: Option<Comdat>,
    /// A linker that collects garbage keeps the definition along with this symbol's.
    pub associated: Option<Name>,
    /// The linker leaves the named section out of the program.
    pub is_excluded: bool,
    pub align: Align,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SymbolKind {
    Function,
    Object,
    ThreadLocal,
    /// An alias whose target is a resolver, run when the program is loaded.
    IndirectFunction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Linkage {
    /// Local, and absent from the symbol table where relocations allow it.
    Private,
    Internal,
    Global,
    Weak,
    Common,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Comdat {
    pub signature: Name,
    /// Whether the linker keeps only one group with this signature.
    pub deduplicate: bool,
}

/// The names behind the numbers in one function's RTL.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Bindings {
    #[serde(with = "base::as_vec")]
    pub symbols: IndexVec<Symbol, Reference>,
    /// The targets of the function's computed jumps, which [`Reference::Label`] may name.
    pub labels: Vec<(Name, Block)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reference {
    Symbol(Name),
    /// A block of a function. One that no computed jump reaches stands for the function's start.
    Label {
        function: Name,
        label: Name,
    },
}

impl Reference {
    /// The symbol, or the function that has the label.
    pub fn owner(&self) -> &Name {
        let (Reference::Symbol(name) | Reference::Label { function: name, .. }) = self;
        name
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Data {
    pub read_only: bool,
    /// Its address has no meaning, so the linker may merge it with equal data.
    pub mergeable: bool,
    /// For an array of integers, the size of one, which decides whether it can merge as a string.
    pub element_bytes: Option<u32>,
    /// Unless the header names a section.
    pub sections: Option<Box<SectionNames>>,
    pub pieces: Vec<Piece>,
}

/// What `#pragma clang section` puts in place of the usual sections. The relocation model helps to choose among them.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SectionNames {
    pub zero: Option<Name>,
    pub data: Option<Name>,
    pub constant: Option<Name>,
    pub relocated_constant: Option<Name>,
}

impl Data {
    pub fn bytes(&self) -> u64 {
        self.pieces.iter().map(Piece::bytes).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Piece {
    Bytes(Vec<u8>),
    Zeros(u64),
    /// `target - minus + addend`, in a field of 1, 2, 4 or 8 bytes that need not be aligned.
    Address {
        bytes: u8,
        target: Reference,
        minus: Option<Reference>,
        addend: i64,
    },
}

impl Piece {
    pub fn is_zero(&self) -> bool {
        match self {
            Piece::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
            Piece::Zeros(_) => true,
            Piece::Address { .. } => false,
        }
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Piece::Bytes(bytes) => bytes.len() as u64,
            Piece::Zeros(count) => *count,
            Piece::Address { bytes, .. } => u64::from(*bytes),
        }
    }
}

/// Everything at the top level but a function's definition.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Global {
    /// Defined elsewhere. It reaches the symbol table only if something uses it.
    Declaration(Header),
    Data(Header, Data),
    Alias {
        header: Header,
        target: Name,
        offset: i64,
    },
    Constructors(Vec<Initializer>),
    Destructors(Vec<Initializer>),
    /// Symbols that the linker must keep even if nothing uses them.
    Retained(Vec<Name>),
    /// Lines of module-level assembly.
    Assembly(Box<str>),
    SourceFile(Name),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Initializer {
    /// Lower runs first; 65535 is the default.
    pub priority: u16,
    pub function: Name,
    /// The entry is dropped along with this symbol's section group.
    pub associated: Option<Name>,
}
