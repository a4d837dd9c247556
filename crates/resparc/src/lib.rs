//! An incremental compiler back end for SPARC.
//!
//! A [`Compiler`] holds units, each of which becomes one object file. A unit is the text of a file, in LLVM IR
//! or RTL, or a set of functions and data that you build. After an edit, only the functions that it changes are
//! compiled again.
//!
//! ```
//! use resparc::{BinaryOp, Builder, Compiler, Options, Signature, Symbol, Type};
//!
//! let mut compiler = Compiler::new(Options::new())?;
//!
//! let signature = Signature::new().param("x", Type::I64).result(Type::I64);
//! let mut b = Builder::new(compiler.machine(), &Symbol::function("next", signature))?;
//! let sum = b.binary(BinaryOp::Add, b.params()[0], 1)?;
//! b.ret([sum])?;
//! compiler.define("counter", b.finish()?)?;
//!
//! assert!(compiler.assembly("counter")?.contains("%o0, 1, %o0"));
//! assert!(compiler.object("counter")?.starts_with(b"\x7fELF"));
//! # Ok::<(), resparc::Error>(())
//! ```
//!
//! | To | See |
//! |---|---|
//! | Compile and edit | [`Compiler`], [`Options`], [`Allocation`], [`Error`] |
//! | Name functions, data and externals | [`Symbol`], [`Signature`], [`Passing`], [`Data`], [`Alias`], [`Directive`] |
//! | Build a function | [`Builder`], [`Type`], [`Operand`], [`Memory`], [`Annotation`], [`Asm`] |
//! | Make tail calls and catch exceptions | [`Call`], [`Landing`] |
//! | Work with registers | [`Cell`], [`CellKind`], [`CellSet`], [`Machine`], [`Liveness`] |
//! | Keep your own data | [`Properties`], [`Arrival`], [`Instruction`] |
//! | Describe your source to debuggers | [`Builder::describe`], [`Scope`], [`Variable`] |
//! | Add operators | [`Operators`] |

#![deny(missing_docs)]

mod allocation;
mod annotation;
mod builder;
mod call;
mod cell;
mod client;
mod compiler;
mod data;
mod error;
mod function;
mod item;
mod liveness;
mod machine;
mod mirror;
mod operand;
mod operator;
mod options;
mod properties;
mod signature;
mod symbol;
mod ty;

pub use allocation::{Allocation, Arrival, ArrivalKind, Instruction, Placement};
pub use annotation::{Annotation, Subject};
pub use builder::{Asm, Builder, Encoding, Scope, Variable};
pub use call::{Call, Clause, Landing};
pub use cell::{Cell, CellKind, CellSet};
pub use client::Operators;
pub use compiler::Compiler;
pub use data::{Address, Data};
pub use error::{Diagnostic, Error, Result};
pub use function::Function;
pub use item::{Alias, Directive, Initializer, Item};
pub use liveness::Liveness;
pub use machine::Machine;
pub use operand::{Argument, Block, Length, Memory, Operand, Place, Statement, Value};
pub use operator::{AtomicOp, BinaryOp, Condition, Conversion, NoWrap, Ordering, UnaryOp};
pub use options::{CodeModel, FramePointer, Optimization, Options};
pub use properties::Properties;
pub use signature::{Passing, Signature};
pub use symbol::{Linkage, Symbol, TlsModel, Visibility};
pub use ty::Type;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
