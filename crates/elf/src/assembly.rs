//! What assembly text adds to a unit, once assembled.
//!
//! A statement of inline assembly becomes a small [`Code`] of its own, which [`Code::place`] merges into its
//! function's. Module-level assembly becomes a [`Code`] with no words.
//!
//! [`Code`]: crate::Code
//! [`Code::place`]: crate::Code::place

use std::ops::Range;

use rtl::Origin;
use rtl::unit::{Comdat, Name, SymbolKind, Visibility};
use serde::{Deserialize, Serialize};

use crate::{Cfi, NameId, Relocation, Target};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Directives {
    pub fragments: Vec<Fragment>,
    /// In the order written.
    pub symbols: Vec<(NameId, SymbolDirective)>,
    /// The parts of the function's own words that were written as data.
    pub data: Vec<Range<u32>>,
    /// Additions to the function's own unwind table, each with its offset.
    pub cfi: Vec<(u32, Cfi)>,
    /// The number of each global register that `.register` names, and whether it is `#scratch`.
    pub registers: Vec<(u8, bool)>,
    /// The strings of `.ident`.
    pub identities: Vec<Vec<u8>>,
}

/// The text of one statement, or of all module-level assembly, for assembly output to repeat.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Text {
    /// With its operands written out, but for those that are addresses.
    pub written: String,
    /// Each with its offset in `written`, in order.
    pub addresses: Vec<(u32, Target)>,
    /// The function's bytes that it made.
    pub bytes: Range<u32>,
    /// Those of [`Directives::fragments`] that it made.
    pub fragments: Range<u32>,
    /// The macros that it leaves defined.
    pub macros: Vec<String>,
    /// Whether it says `.text` to get back to its function's section.
    pub returns_to_text: bool,
    pub reading: Reading,
    /// The message of each `.warning` that was reached, with its offset in the text as it was assembled.
    pub warnings: Vec<(usize, String)>,
    /// The statement's. One that makes no bytes has no other record of it.
    pub origin: Option<Origin>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Reading {
    /// GNU as makes the same of it.
    #[default]
    Portable,
    /// GNU as would refuse it, or make other bytes of it among the rest of the unit.
    Divergent,
    /// It is left to GNU as, and its words only stand in for an unknown number of others. It has no object.
    Unread,
}

/// A run of bytes for some section.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fragment {
    /// `None` is the function's own section, after the function.
    pub section: Option<SectionRequest>,
    pub align_log2: u8,
    pub bytes: Vec<u8>,
    /// How many zeros follow the bytes.
    pub zeros: u32,
    /// Each with the target to subtract, if its value is a difference.
    pub relocations: Vec<(Relocation, Option<Target>)>,
    /// The parts of the bytes that were not written as instructions, in order.
    pub data: Vec<Range<u32>>,
    pub procedures: Vec<Procedure>,
}

/// What lies between `.cfi_startproc` and `.cfi_endproc`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Procedure {
    pub range: Range<u32>,
    /// Each with the offset from which it holds, counted as the range is.
    pub cfi: Vec<(u32, Cfi)>,
    pub signal_frame: bool,
}

/// The arguments of `.section`. What is left out follows from the name, or from an earlier request.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SectionRequest {
    pub name: Name,
    /// ELF's `sh_flags`.
    pub flags: Option<u32>,
    /// ELF's `sh_type`.
    pub kind: Option<u32>,
    pub entry_bytes: u32,
    pub group: Option<Comdat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SymbolDirective {
    /// A label, or `.set` to an address.
    Define {
        target: Target,
        addend: i64,
    },
    /// `.set` to a number.
    Absolute(i64),
    Common {
        bytes: u64,
        align_log2: u8,
    },
    Global,
    Weak,
    Local,
    Visibility(Visibility),
    Kind(SymbolKind),
    Size(u64),
    /// `.symver`: gives the symbol a second name, such as `name@VERSION`.
    Version(NameId),
}
