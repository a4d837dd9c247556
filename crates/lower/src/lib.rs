//! From LLVM IR to RTL and data, one item at a time.
//!
//! [`function`] lowers a definition and [`global`] any other item. They see the rest of the file only through
//! [`Module`], so each depends on just the names that it uses.
//!
//! An instruction goes through three parts, with no tree of the function in between:
//!
//! - `parser` reads its tokens into the small typed forms of `ir`. Globals and types need no more.
//! - `scope` resolves local names for the parser, and checks their types and dominance.
//! - `emit` makes its RTL, and sees no token. `expand` spells out the operations that RTL lacks.
//!
//! `function` drives the three. The parser imports neither of the others, and the emitter only `ir`.
//!
//! [`rtl_text`] does the same for `.rtl` files.

mod attributes;
mod bits;
mod builder;
mod checks;
mod data_layout;
mod emit;
mod expand;
mod function;
mod global;
mod ir;
pub mod limits;
mod module;
mod parser;
mod producer;
pub mod rtl_text;
mod scope;
mod source_map;
mod symbol;
mod target;
mod traits;
mod types;

pub use attributes::AttributeGroup;
pub use checks::Checks;
pub use data_layout::wide_integer_align;
pub use function::{Definition, LoweredFunction, function, value_types};
pub use global::global;
pub use module::{ComdatInfo, Metadata, Module, TypeDefinition};
pub use parser::{alias_path, alias_type, named_type};
pub use producer::language_note;
pub use source_map::{LabelSource, SourceMap, ValueSource};
pub use symbol::{INTRINSIC_PREFIX, SymbolInfo, symbol_name};
pub use syntax::Diagnostic;
pub use target::{ModuleFlags, platform, triple};
pub use traits::traits;
pub use types::{EndlessTypes, NamedType};

/// The first fault ends the reading of an instruction or an item.
type Result<T = ()> = std::result::Result<T, Box<Diagnostic>>;

#[cold]
fn error(range: syntax::TextRange, message: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(range, message))
}
