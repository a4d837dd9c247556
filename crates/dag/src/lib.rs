//! The selection DAG: one hash-consed graph for a whole function, in SSA form.
//!
//! [`build`] makes it from RTL at any type, [`legalize`] copies it into the operations and types that a
//! [`Machine`] has, and placement gives every pure node its block. Both copies are made through one
//! builder, which combines as it goes, so no pass rewrites a graph in place until placement.

mod build;
mod builder;
mod combine;
mod frequency;
mod graph;
mod homes;
mod induction;
mod known;
mod legalize;
mod machine;
mod node;
mod place;
mod print;
mod uses;

pub use build::{History, Moment, build, build_with_history};
pub use graph::{AsmOperandNodes, BlockData, CellValue, Dag, Edge, Site};
pub use homes::{Carriage, Carried, Homes, Pin};
pub use legalize::legalize;
pub use machine::{
    Addressing, Convention, Machine, Piece, Place, Placement, QuadRoutines, Side, WordRoutines,
};
pub use node::{Area, Memory, Node, NodeData, Op, PairOp, Reference, SiteId};
pub use print::Leaf;
