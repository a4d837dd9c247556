//! Liveness, spilling and colouring on SSA form, with an independent checker.
//!
//! [`function`] states what the input must be like, and [`liveness`] finds its live ranges. On SSA form there is
//! no need for an interference graph, and [`allocate`] works in four steps:
//!
//! 1. `spill` counts registers without naming them, and splits each live range into the *pieces* that the value
//!    spends in one. Most functions have room for everything and pass through unchanged.
//! 2. `preferences` coalesces pieces that are copied to each other into *webs*, and reserves a register for each web.
//! 3. `color` walks the blocks in dominance order and gives each operand its register: the preferred one if it
//!    can, and otherwise whatever a local repair finds.
//! 4. `edits` rematerialises or assigns slots, places stores and puts parallel moves in sequence.
//!
//! The first two only advise. The walk is correct whatever they say, so they are free to estimate.
//!
//! [`check`] follows values through registers and slots to prove a result right, and shares no code with the four.
//! [`explain`] tells people what was decided and why.

mod allocation;
mod check;
mod coalesce;
mod color;
mod edits;
pub mod explain;
pub mod function;
mod liveness;
mod machine;
mod preferences;
mod ranges;
mod spill;
#[cfg(test)]
mod tests;
mod union_find;
mod verify;

pub use allocation::{Action, Allocation, Edit, Error, ErrorKind, Location, Slot};
pub use check::check;
pub use explain::Explanation;
pub use function::{Constraint, Function, Inst, Operand, Role, Value};
pub use liveness::{Liveness, liveness};
pub use machine::{Class, Machine, Reg, RegSet, RegisterClass, SlotShape};
pub use ranges::{Point, Segment};
pub use verify::Fault;

/// Finds a register for every operand, and the edits that bring the values there.
pub fn allocate(function: &Function, liveness: &Liveness, machine: &Machine) -> Result<Allocation, Error> {
    let plan = spill::plan(function, liveness, machine);
    let preferences = preferences::choose(function, &plan, machine);
    let coloring = color::color(function, liveness, &plan, &preferences, machine)?;
    Ok(edits::finish(function, liveness, &plan, machine, coloring))
}
