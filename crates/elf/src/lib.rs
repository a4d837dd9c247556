//! Sections, symbols, relocations and unwind tables: from functions' [`Code`] and a unit's data to an ELF
//! object. Nothing here knows how the code was made.
//!
//! [`layout`] makes every decision about sections and symbols. [`object`] and the assembly listing only
//! spell out the result, so they cannot disagree.

pub mod assembly;
mod capabilities;
mod cfi;
mod code;
mod dwarf;
mod error;
pub mod layout;
mod reference;
mod relocation;
mod runs;
pub mod section;
mod unit;
mod writer;

pub use capabilities::Capabilities;
pub use cfi::{Cfi, FlatFrame, Frame, FrameRow};
pub use code::{
    Actions, CallSite, Code, Constant, Exceptions, Extension, FrameGrowth, GlobalRegisters, Handler, Note,
    Windowless,
};
pub use dwarf::{Dwarf, DwarfSection};
pub use error::{Error, ErrorKind};
pub use reference::{ConstantId, JumpTable, NameId, Relocation, Target};
pub use relocation::{Field, RelocationKind};
pub use runs::Runs;
pub use unit::{Function, Options, Unit};
pub use writer::object;
