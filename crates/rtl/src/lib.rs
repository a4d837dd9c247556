//! The register-transfer language: effects that move the values of expressions between cells.
//!
//! A [`Function`] holds no text positions and no names, so it stays equal under edits that only rename or
//! move things. Names live in [`unit`], which says what goes into an object file.

mod annotation;
mod asm;
pub mod builder;
mod call;
mod cell;
mod condition;
mod effect;
mod expr;
mod fold;
mod function;
mod hint;
pub mod interpret;
mod liveness;
mod named;
mod operator;
mod platform;
pub mod print;
mod problem;
mod step;
mod ty;
pub mod unit;
mod verify;

pub use annotation::{Annotation, Annotations, Control, Subject};
pub use asm::{Asm, AsmId, AsmOperand, GLOBAL_REGISTER};
pub use base::Block;
pub use call::{Call, CallId, Clause, Extension, Landing, LandingId, Param, Passing, Signature, Tail};
pub use cell::{Cell, CellSet, Cells};
pub use condition::{Condition, FloatCondition, IntCondition, Outcomes};
pub use effect::{AtomicOp, Case, Effect, Exit, Origin, Primitive, Statement};
pub use expr::{Access, Align, Expr, ExprData, ExprKind, Ordering, Region};
pub use function::{
    Attributes, BlockData, Function, Slot, SlotData, SlotRole, Symbol, SymbolFacts, TlsModel,
};
pub use hint::{Hints, Inlining, Inquiry, Topic};
pub use liveness::Liveness;
pub use operator::{BinaryOp, Conversion, NoWrap, UnaryOp};
pub use platform::{Os, Platform};
pub use problem::Problem;
pub use step::Step;
pub use ty::{Class, Type};
pub use verify::verify;
