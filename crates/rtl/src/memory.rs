//! How memory is accessed, and which accesses cannot meet.

use std::sync::Arc;

use base::id;
use serde::{Deserialize, Serialize};

use crate::named_enum;

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Align = Align(0);

    /// The largest power of two that divides `bytes`, up to 2³².
    pub const fn of(bytes: u64) -> Align {
        Align((bytes | 1 << 32).trailing_zeros() as u8)
    }

    /// Of a string of so many bytes, which may thus be a table of integers.
    pub fn of_string(bytes: usize) -> Align {
        Align::of(bytes as u64 | 8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// What is still known `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Align {
        self.min(Align::of(offset))
    }

    pub fn round_up(self, offset: u64) -> u64 {
        offset.next_multiple_of(self.bytes())
    }
}

/// Memory in two different numbered regions does not alias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Region(pub u8);

impl Region {
    /// May alias every region.
    pub const ANY: Region = Region(0);

    pub fn may_alias(self, other: Region) -> bool {
        self == other || self == Region::ANY || other == Region::ANY
    }
}

named_enum! {
    pub enum Ordering {
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        Sequential = "seq_cst",
    }
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Access {
    pub align: Align,
    pub volatile: bool,
    pub atomic: Option<Ordering>,
    pub region: Region,
}

impl Access {
    pub fn aligned(align: Align) -> Access {
        Access { align, ..Access::default() }
    }

    /// Aligned to its size, which is a power of two.
    pub fn natural(bytes: u32) -> Access {
        Access::aligned(Align::of(bytes.into()))
    }

    pub fn at_offset(self, offset: u64) -> Access {
        Access { align: self.align.at_offset(offset), ..self }
    }

    /// Neither volatile nor atomic, so it may be removed, merged or split.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.atomic.is_none()
    }
}

id! {
    /// The source-level type of an access. Tag `n` has entry `n - 1` of [`crate::Function::alias_paths`].
    #[derive(Serialize, Deserialize)]
    pub struct AliasTag = "tag{}"
}

impl AliasTag {
    /// May alias every access.
    pub const ANY: AliasTag = AliasTag::from_raw_unchecked(0);
}

/// The types that an access goes through, for struct-path type-based alias analysis: the outermost aggregate, each
/// member on the way, and then the scalar's ancestors up to the root. Each is a digest of the type's description,
/// with the offset of the access within it, so a path means the same in every function.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AliasPath(pub Arc<[(u64, u64)]>);

impl AliasPath {
    pub fn may_alias(&self, other: &AliasPath) -> bool {
        // Where one access goes through the other's outermost type, the two meet only at the same member of it.
        let meets = |outer: &AliasPath, inner: &AliasPath| {
            let (base, offset) = *inner.0.first()?;
            outer.0.iter().find(|step| step.0 == base).map(|step| step.1 == offset)
        };
        let root = |path: &AliasPath| path.0.last().map(|step| step.0);
        meets(self, other).or_else(|| meets(other, self)).unwrap_or_else(|| root(self) != root(other))
    }
}
