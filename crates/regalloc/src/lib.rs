//! Liveness, spilling and colouring on SSA form, with an independent checker.

mod allocation;
pub mod function;
mod machine;

pub use allocation::{Action, Allocation, Edit, Error, ErrorKind, Location, Slot};
pub use function::{Constraint, Function, FunctionBuilder, Inst, Operand, Role, Value};
pub use machine::{Class, Machine, Reg, RegSet, RegisterClass, SlotShape};
