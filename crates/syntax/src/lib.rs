//! From text to tokens and trees. Nothing here gives meaning to what it reads, and nothing here fails:
//! any text has an outline and any item has a tree.
//!
//! [`llvm`] and [`rtl`] hold the two grammars, and [`view`] shows their trees to the editor in one form.

mod compare;
mod diagnostic;
mod item;
mod language;
pub mod llvm;
pub mod rtl;
mod scan;
mod tree;
pub mod view;

pub use compare::{common_prefix, common_suffix};
pub use diagnostic::Diagnostic;
pub use item::{Item, ItemKind, Namespace};
pub use language::Language;
pub use rowan::{TextRange, TextSize};
pub use tree::{describe, describe_nodes};
