//! Typed ids, pooled lists and control-flow analyses, shared by every stage.

pub mod as_bytes;
pub mod as_vec;
mod bits;
mod dominators;
mod estimate;
mod flow;
mod frequency;
mod frontiers;
mod graph;
mod groups;
mod loops;
mod pool;
mod scoped;

use serde::{Deserialize, Serialize};

pub use bits::{low_mask, sign_extend, zero_extend};
pub use dominators::Dominators;
pub use estimate::estimate_frequencies;
pub use flow::ControlFlow;
pub use frequency::{Frequency, Probability};
pub use frontiers::Frontiers;
pub use graph::{Graph, reverse_postorder};
pub use groups::Groups;
pub use index_vec::{IndexVec, index_vec};
pub use loops::{Loop, Loops};
pub use pool::{List, Pool};
pub use scoped::ScopedTable;

/// Declares a `u32` index type that prints by the given format, such as `"b{}"`.
#[macro_export]
macro_rules! id {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident = $format:literal) => {
        ::index_vec::define_index_type! {
            $(#[$attribute])*
            $visibility struct $name = u32;
            DISABLE_MAX_INDEX_CHECK = true;
            DISPLAY_FORMAT = $format;
            DEBUG_FORMAT = $format;
        }
    };
}

id! {
    /// A basic block. Each stage numbers its own.
    #[derive(Serialize, Deserialize)]
    pub struct Block = "b{}"
}

impl Block {
    pub const ENTRY: Block = Block::from_raw_unchecked(0);
}
