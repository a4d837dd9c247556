//! SPARC registers, ABIs, selection, frames, delay slots and encoding.

pub mod isa;
pub mod routine;
pub mod target;

pub use target::Target;
