//! The `.rtl` language, which `docs/rtl.md` describes.
//!
//! [`outline`] cuts a file into items, and [`parse`] gives one item's lossless tree. [`SyntaxKind`] says what
//! each node holds when the item has no errors.

mod kind;
mod lexer;
mod outline;
mod parser;
mod text;
mod tree;

pub use kind::{MODIFIERS, RESERVED, SyntaxKind};
pub use lexer::{is_name_char, is_word, tokens};
pub(crate) use outline::Items;
pub use outline::outline;
pub use parser::{Parse, parse, parse_head};
pub use text::{escaped_offset, key, spell, unescape};
pub use tree::{Node, Rtl, SyntaxNode, SyntaxToken};
