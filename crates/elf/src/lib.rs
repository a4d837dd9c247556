//! Sections, symbols, relocations and unwind tables: from functions' [`Code`] and a unit's data to an ELF
//! object. Nothing here knows how the code was made.

pub mod assembly;
mod code;
mod error;
mod relocation;
mod unit;

pub use code::{
    Actions, CallSite, Code, Constant, ConstantId, Exceptions, Frame, FrameRow, GlobalRegisters, Handler,
    JumpTable, NameId, Relocation, Target,
};
pub use error::{Error, ErrorKind};
pub use relocation::{Field, RelocationKind};
pub use unit::{Function, Options, Unit};
