//! Tests of the allocator as a whole. Every allocation in them goes through the checker.

mod builder;
mod checker;
mod explanations;
mod huge;
mod listings;
mod machines;
mod parse;
mod print;
mod random;

use std::cell::Cell;

use self::print::listing;
use crate::verify::verify;
use crate::{Allocation, Function, Liveness, Machine, allocate, check, liveness};

thread_local! {
    /// The steps of liveness's searches.
    static WORK: Cell<usize> = const { Cell::new(0) };
}

pub(crate) fn count_work(steps: usize) {
    WORK.set(WORK.get() + steps);
}

#[track_caller]
fn checked(function: &Function, machine: &Machine) -> Allocation {
    verify(function, machine).unwrap_or_else(|fault| panic!("{fault}\n{}", listing(function, None)));
    checked_with(function, &liveness(function), machine)
}

#[track_caller]
fn checked_with(function: &Function, liveness: &Liveness, machine: &Machine) -> Allocation {
    let allocation = allocate(function, liveness, machine)
        .unwrap_or_else(|error| panic!("{}: {error}\n{}", error.inst, listing(function, None)));
    check(function, machine, &allocation)
        .unwrap_or_else(|fault| panic!("{fault}\n{machine:?}\n{}", listing(function, Some(&allocation))));
    allocation
}
