//! What the passes find out about a function. Each analysis is made by the pass that wants it, and dies with it.

pub(crate) mod address;
pub(crate) mod alias;
pub(crate) mod cost;
pub(crate) mod counter;
pub(crate) mod facts;
pub(crate) mod graph;
pub(crate) mod known;
pub(crate) mod memory;
pub(crate) mod range;
