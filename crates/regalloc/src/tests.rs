//! Tests of the allocator as a whole. Every allocation in them goes through the checker.

mod checker;
mod explanations;
mod huge;
mod listings;
mod machines;
mod parse;
mod print;
mod random;

use self::print::listing;
use crate::verify::verify;
use crate::{Allocation, Function, Machine, allocate, check, liveness};

#[track_caller]
fn checked(function: &Function, machine: &Machine) -> Allocation {
    verify(function, machine).unwrap_or_else(|fault| panic!("{fault}\n{}", listing(function, None)));
    let allocation = allocate(function, &liveness(function), machine)
        .unwrap_or_else(|error| panic!("{}: {error}\n{}", error.inst, listing(function, None)));
    check(function, machine, &allocation)
        .unwrap_or_else(|fault| panic!("{fault}\n{machine:?}\n{}", listing(function, Some(&allocation))));
    allocation
}
