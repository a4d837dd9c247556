//! SPARC registers, ABIs, selection, frames, delay slots and encoding.
//!
//! V8 has no pass of its own before `code`. Its ABI is a `Convention` in `abi`, and the rest is data: `dag::Machine`
//! says what the legaliser may use, and [`Target::may_emit`] which instructions exist.

mod abi;
pub mod assembler;
mod cells;
mod finish;
mod frame;
pub mod isa;
pub mod listing;
mod notes;
mod places;
mod probe;
mod registers;
pub mod report;
mod rewrite;
mod routine;
mod select;
mod selected;
mod show;
mod stack_maps;
mod stages;
mod storage;
pub mod target;
mod timing;
mod transfers;

pub use places::{check_traced_code, places};
pub use selected::Selected;
pub use show::{Line, show_color, show_liveness, show_select};
pub use stages::{build_dag, check_allocation, code, color, generic_dag, liveness, select};
pub use target::Target;
pub use transfers::transfers;
