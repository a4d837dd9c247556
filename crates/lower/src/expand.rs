//! Spells out the operations that RTL lacks, for every width and lane by lane.
//!
//! An expansion may use an operand several times, so its operands are leaves unless it says otherwise.

mod float;
mod integer;
mod library;
mod memory;
mod vector;

pub(crate) use self::float::{Extreme, NanRule};
pub(crate) use self::vector::LaneAddresses;
