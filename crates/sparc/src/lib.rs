//! SPARC registers, ABIs, selection, frames, delay slots and encoding.

pub mod assembler;
pub mod finish;
pub mod isa;
pub mod listing;
pub mod routine;
pub mod target;

pub use target::Target;
