//! The register-transfer language: typed values in SSA form, in blocks with parameters.
//!
//! LLVM IR lowers straight into it. The [`builder`], and so `.rtl` text, also reads and assigns [`Cell`]s, which
//! [`ssa::rename`] turns into values. A [`Draft`] makes and edits a function.
//!
//! A [`Function`] holds no text positions and no names, so it stays equal under edits that only rename or
//! move things. Names live in [`unit`], which says what goes into an object file.

mod annotation;
mod asm;
pub mod builder;
mod call;
mod cell;
mod condition;
mod draft;
mod fold;
mod function;
mod hint;
pub mod interpret;
mod liveness;
mod memory;
mod named;
mod operator;
mod platform;
mod predict;
mod primitive;
pub mod print;
mod problem;
mod pure;
mod safepoint;
mod slots;
pub mod ssa;
mod step;
mod ty;
pub mod unit;
mod value;
mod verify;

pub use annotation::{Annotation, Annotations, Control, Subject};
pub use asm::{Asm, AsmContext, AsmId, AsmOperand, GLOBAL_REGISTER};
pub use base::Block;
pub use call::{
    Call, CallId, Clause, Effects, Extension, Landing, LandingId, Param, Passing, RETURN_TWICE, Signature,
    Tail,
};
pub use cell::{Cell, CellKind, CellSet, Cells};
pub use condition::{Condition, FloatCondition, IntCondition, Outcomes};
pub use draft::Draft;
pub use fold::Identity;
pub use function::{
    Attributes, BlockData, Edge, Function, Slot, SlotData, SlotRole, Symbol, SymbolFacts, TlsModel,
};
pub use hint::{CallFlags, CallHints, Finality, Inlining, Topic, Traits};
pub use liveness::Liveness;
pub use memory::{Access, AliasPath, AliasTag, Align, Ordering, Region};
pub use operator::{BinaryOp, Conversion, NoWrap, UnaryOp};
pub use platform::{Os, Platform};
pub use predict::{Prediction, predict};
pub use primitive::{AtomicOp, Primitive};
pub use problem::Problem;
pub use pure::hoist_and_share;
pub use safepoint::{Safepoint, SafepointId};
pub use slots::share_slots;
pub use step::Step;
pub use ty::{Class, Type};
pub use value::{Case, Op, Origin, Value, ValueData};
pub use verify::verify;
