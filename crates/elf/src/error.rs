//! Why a unit has no object file.

use std::fmt;

use rtl::unit::Name;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    /// The function, data or alias at fault; `None` for module-level assembly.
    pub symbol: Option<Name>,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    DefinedTwice(Name),
    /// A private symbol, an assembler's local label or an alias's target has no definition.
    Undefined(Name),
    AliasCycle(Name),
    /// Assembly text has no spelling for a name with a control character or a stray byte, or for a section's name.
    Unspellable(Name),
    /// No relocation can express the difference between two addresses.
    DifferenceAcrossSections,
    SectionConflict(Name),
    /// The section stores no bytes, and the data is not all zero.
    InitializedWithoutStorage(Name),
    OutOfRange {
        value: i64,
        bits: u8,
    },
    Misaligned {
        value: i64,
    },
    TooLarge {
        limit: u64,
    },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.symbol {
            Some(symbol) => write!(f, "in `{symbol}`: {}", self.kind),
            None => write!(f, "in module-level assembly: {}", self.kind),
        }
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ErrorKind::DefinedTwice(name) => write!(f, "`{name}` is defined more than once"),
            ErrorKind::Undefined(name) => write!(f, "`{name}` must be defined in this unit, and is not"),
            ErrorKind::AliasCycle(name) => write!(f, "`{name}` is defined in terms of itself"),
            ErrorKind::Unspellable(name) => {
                write!(f, "the name {name:?} cannot be written in assembly, only in an object file")
            }
            ErrorKind::DifferenceAcrossSections => f.write_str(
                "a subtracted address must be in the section of the other address or of the field itself",
            ),
            ErrorKind::SectionConflict(name) => {
                write!(f, "section `{name}` already holds contents of another type")
            }
            ErrorKind::InitializedWithoutStorage(name) => write!(f, "section `{name}` can hold only zeros"),
            ErrorKind::OutOfRange { value, bits } => write!(f, "{value} is beyond a field of {bits} bits"),
            ErrorKind::Misaligned { value } => {
                write!(f, "a branch by {value} bytes misses every instruction")
            }
            ErrorKind::TooLarge { limit } => write!(f, "the object would exceed its limit of {limit} bytes"),
        }
    }
}

impl std::error::Error for Error {}
