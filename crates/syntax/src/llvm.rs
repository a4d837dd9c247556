//! LLVM IR.
//!
//! [`outline`] cuts a file into items without parsing them. [`parse`] finds one item's tokens, blocks and
//! instructions. An instruction stays a flat run of tokens, which lowering reads through a [`Cursor`];
//! [`Parse::syntax`] gives the same structure as a lossless tree.

pub mod ast;
mod cursor;
mod kind;
mod lexer;
mod outline;
mod parser;
mod skip;
mod text;
mod tree;

pub use cursor::Cursor;
pub use kind::SyntaxKind;
pub use lexer::{Token, tokens};
pub(crate) use outline::Items;
pub use outline::outline;
pub use parser::{Parse, parse, parse_shallow};
pub use text::{Name, escaped_offset, key, spell, unescape};
pub(crate) use tree::skeleton;
pub use tree::{Llvm, SyntaxNode, SyntaxToken};

pub use crate::{Item, ItemKind, Namespace};
