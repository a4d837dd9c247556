//! Assembles the text of inline and module-level assembly, in the dialect of GNU as.

use crate::target::Target;

/// Stands for `${:uid}`. A label with this in its name belongs to its statement alone, so that equal
/// statements need not differ in their text.
pub const UNIQUE: &str = "1999999973";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Error {
    /// In bytes from the start of the text.
    pub offset: usize,
    pub message: String,
}

/// One statement of inline assembly, with its operands written out. `{sym3}` is symbol 3 of the function, and
/// `{label2}` becomes `elf::Target::Label(2)`.
pub fn inline(text: &str, target: &Target) -> Result<elf::Code, Error> {
    module(text, target)
}

/// All the module-level assembly of a unit, for [`elf::Unit::assembly`].
pub fn module(text: &str, _: &Target) -> Result<elf::Code, Error> {
    match text.find(|character: char| !character.is_whitespace()) {
        Some(offset) => Err(Error { offset, message: "assembly text is not supported".into() }),
        None => Ok(elf::Code::default()),
    }
}
