//! From text to tokens and trees. Nothing here gives meaning to what it reads, and nothing here fails:
//! any text has an outline and any item has a tree.

mod diagnostic;
pub mod llvm;

pub use diagnostic::Diagnostic;
pub use rowan::{TextRange, TextSize};
