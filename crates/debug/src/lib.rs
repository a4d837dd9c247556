//! Debug information: what the source says, and where its variables are in the code.
//!
//! Nothing here is an instruction or an operand, so nothing can change the code. Each word carries its origin, and the
//! function's [`Marks`] lead from that to a `DILocation`, and so to a row of the line table. A label is a record that
//! names an origin, and becomes a `DW_TAG_label` at the first stop from there on.
//!
//! Functions' scopes and rows are worked out in parallel, and one thread gathers them into gimli's units. A listing
//! spells out the very bytes that the object gets, and has no `.loc` directives.

mod description;
pub mod dwarf;
mod function;
pub mod metadata;
mod places;
pub mod source;
pub mod synthetic;
mod variables;

pub use function::{
    Arithmetic, Composed, Expression, Inlining, Location, Marks, Node, Operand, Record, RecordKind,
    SourceBlock, Step,
};
pub use places::{Base, Change, Content, Hazards, Holding, Home, Part, Places, Storage, Tracks, View};
pub use variables::MOST_FRAGMENTS;
