//! The selection DAG: one hash-consed graph for a whole function, in SSA form.
//!
//! [`legalize`] makes it from RTL in the operations and types that a [`Machine`] has, through a builder that
//! combines as it goes. Placement then gives every pure node its block; nothing else rewrites the graph.
//!
//! Leaves that are only a few bits wide (a value type, a condition code, a register, a block, a source location) are
//! stored inside their users. A pinned cell has no node of its own: reading and writing it are ordered like memory. A
//! safepoint takes each root as one more argument and gives it back as one more result, so no pass can keep a stale
//! pointer.
//!
//! So that no breakpoint is missed, a machine that [follows the source](Machine::follows_source) gets no code motion
//! between blocks and no strength reduction.

mod analysis;
mod builder;
mod combine;
mod dispatch;
mod generic;
mod goal;
mod graph;
mod handles;
mod history;
mod homes;
mod induction;
mod known;
mod legalize;
mod machine;
mod node;
mod place;
mod print;
mod uses;

pub use generic::generic;
pub use goal::Goal;
pub use graph::{AsmOperandNodes, BlockData, Dag, Edge, Site};
pub use handles::{CellValue, Handles};
pub use history::{History, Moment};
pub use homes::{Carriage, Carried, Homes, Pin};
pub use legalize::legalize;
pub use machine::{
    Addressing, Convention, Machine, Piece, Place, Placement, QuadRoutines, Side, WordRoutines,
};
pub use node::{Area, Memory, Node, NodeData, Op, PairOp, Reference, SiteId};
pub use print::Leaf;
