//! Debug information: what the source says, and where its variables are in the code.

mod description;
pub mod dwarf;
mod function;
pub mod metadata;
mod places;
pub mod synthetic;
mod variables;

pub use function::{
    Arithmetic, Expression, Inlining, Location, Marks, Node, Operand, Record, RecordKind, SourceBlock, Step,
};
pub use places::{Base, Change, Content, Hazards, Holding, Home, Part, Places, Storage, Tracks, View};
