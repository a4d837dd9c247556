//! All that goes into one object file.

use rtl::Platform;
use rtl::unit::{Bindings, Global, Header};

use crate::{Code, Dwarf};

#[derive(Clone, Debug)]
pub struct Unit<'a> {
    pub options: Options,
    /// In the order in which they are laid out.
    pub functions: Vec<Function<'a>>,
    /// The text of [`Global::Assembly`] is not read here.
    pub globals: Vec<&'a Global>,
    /// The module-level assembly, assembled.
    pub assembly: Option<&'a Code>,
    pub dwarf: Option<&'a Dwarf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    pub header: &'a Header,
    pub bindings: &'a Bindings,
    pub code: &'a Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub platform: Platform,
    /// Whether the processor has the V9 instructions, which makes a 32-bit object a V8+ one.
    pub v9: bool,
    pub position_independent: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Whether constructors and destructors go in `.ctors` and `.dtors`, and not in the arrays.
    pub use_ctors: bool,
    /// Keeps variables that are all zeros out of `.bss`.
    pub stores_zeros: bool,
}

impl Options {
    pub fn is_64_bit(self) -> bool {
        self.platform.word_bits == 64
    }

    pub fn word_bytes(self) -> u8 {
        (self.platform.word_bits / 8) as u8
    }

    /// How far `%sp` and `%fp` lie below the addresses that they stand for.
    pub fn stack_bias(self) -> i32 {
        if self.is_64_bit() { 2047 } else { 0 }
    }
}
