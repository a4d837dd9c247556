//! What a front end must know of the machine to produce RTL.

use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Platform {
    /// The width of an address: 64 or 32.
    pub word_bits: u32,
    pub os: Os,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Os {
    Linux,
    FreeBsd,
    NetBsd,
    OpenBsd,
    Rtems,
    /// Bare metal, or a system with no conventions of its own.
    None,
}

impl Platform {
    pub fn word(self) -> Type {
        Type::int(self.word_bits)
    }
}
