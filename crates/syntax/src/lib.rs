//! From text to tokens and trees. Nothing here gives meaning to what it reads, and nothing here fails:
//! any text has an outline and any item has a tree.

mod describe;
mod diagnostic;
mod item;
pub mod llvm;
mod rescan;
pub mod rtl;

pub use describe::{describe, describe_nodes};
pub use diagnostic::Diagnostic;
pub use item::{Item, ItemKind, Language, Namespace};
pub use rowan::{TextRange, TextSize};
