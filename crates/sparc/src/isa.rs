//! The instruction set. One table describes every instruction, and drives the encoder, the decoder, the
//! printer and the assembler. Field names are those of the architecture manuals.

mod build;
mod capabilities;
mod condition;
mod decode;
mod description;
mod feature;
mod inst;
mod print;
mod register;
mod syntax;
mod table;
#[cfg(test)]
mod tests;

pub(crate) use self::description::opcodes;
pub(crate) use self::syntax::forms;
pub use condition::{Codes, Family, FloatCond, IntCond, RegCond, Test};
pub use decode::decode;
pub use description::{Description, Kind};
pub use feature::Features;
pub use inst::{Inst, Operand, Simm13, Symbolic};
pub use print::Wording;
pub use register::{Class, Reg, RegSet, Register};
pub use syntax::{Access, Bank, Bits, Part, Position};
pub use table::Op;
