//! The registers as the allocator sees them. Its units have the numbers of [`Reg`].

use std::sync::{LazyLock, OnceLock};

use regalloc::{Machine, RegisterClass, SlotShape};
use rtl::Type;

use crate::Target;
use crate::isa::{Class, Features, Reg, RegSet};

const INT: regalloc::Class = regalloc::Class(0);
const SINGLE: regalloc::Class = regalloc::Class(1);
const DOUBLE: regalloc::Class = regalloc::Class(2);

/// Never allocated, so that code added after allocation, such as a far spill, has a register.
pub(crate) const TEMPORARY: Reg = Reg::O7;

const GLOBALS: RegSet = RegSet::run(Reg::g(1), 7);
const OUTS: RegSet = RegSet::run(Reg::o(0), 6);
/// `%i0` to `%i5`.
pub(crate) const ARGUMENTS: RegSet = RegSet::run(Reg::i(0), 6);

/// Those whose upper halves survive a trap in 32-bit code on a V9. The system saves only 32 bits of a window.
pub(crate) const FULL_WIDTH: RegSet = GLOBALS.union(OUTS);

/// What a call may overwrite.
pub(crate) const VOLATILE: RegSet = GLOBALS.union(OUTS).union(RegSet::FLOATS);
/// What may hold a value.
pub(crate) const ALLOCATABLE: RegSet = VOLATILE.union(RegSet::LOCALS).union(ARGUMENTS);

/// What must be left for the allocator, of each kind.
pub(crate) const FEWEST_FREE: usize = 4;

/// The integer registers that may hold a value.
pub(crate) fn integers(target: &Target) -> RegSet {
    ALLOCATABLE - RegSet::FLOATS - target.reserved()
}

/// The float registers that the processor has.
pub(crate) fn floats(target: &Target) -> RegSet {
    if target.has(Features::V9) { RegSet::FLOATS } else { RegSet::run(Reg::f(0), 32) }
}

pub(crate) fn machine(target: &Target) -> Machine {
    // Nearly every function has the registers of the first.
    static FIRST: OnceLock<((RegSet, u32), Machine)> = OnceLock::new();
    let key = (integers(target) | (floats(target) - target.reserved()), target.word_bytes());
    let (first_key, first) = FIRST.get_or_init(|| (key, new_machine(target)));
    if key == *first_key { first.clone() } else { new_machine(target) }
}

/// Globals and incoming registers come first, since code that uses no others needs no window.
fn new_machine(target: &Target) -> Machine {
    let banks = [GLOBALS, ARGUMENTS, OUTS, RegSet::LOCALS];
    let integers = banks.into_iter().flat_map(|bank| (bank - target.reserved()).iter());
    // The upper doubles overlap no single.
    let doubles = (32..64).chain(0..32).step_by(2).map(Reg::f);
    let doubles = doubles.filter(|&first| {
        floats(target).contains(first) && !target.reserved().intersects(RegSet::run(first, 2))
    });
    let singles = (RegSet::run(Reg::f(0), 32) - target.reserved()).iter();
    let slot = |bytes| SlotShape { size: bytes, align: bytes };
    Machine::new([
        RegisterClass::new(1, integers.map(unit), slot(target.word_bytes() as u8))
            .with_temporary(unit(TEMPORARY)),
        RegisterClass::new(1, singles.map(unit), slot(4)),
        RegisterClass::new(2, doubles.map(unit), slot(8)),
    ])
}

/// By their numbers in the DAG.
pub(crate) fn names() -> &'static [String] {
    static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let state = (0..32).map(|number| if number == 0 { "%y".into() } else { format!("%asr{number}") });
        (0..Reg::COUNT).map(|number| Reg::new(number).to_string()).chain(state).collect()
    });
    &NAMES
}

pub(crate) fn unit(register: Reg) -> regalloc::Reg {
    regalloc::Reg(register.number())
}

pub(crate) fn units(registers: RegSet) -> regalloc::RegSet {
    regalloc::RegSet(registers.0)
}

pub(crate) fn register(unit: regalloc::Reg) -> Reg {
    Reg::new(unit.0)
}

/// The class for a legal type.
pub(crate) fn class_of(ty: Type) -> Class {
    match ty {
        Type::F32 => Class::Single,
        Type::F64 => Class::Double,
        _ => Class::Int,
    }
}

pub(crate) fn allocator_class(class: Class) -> regalloc::Class {
    match class {
        Class::Int | Class::IntPair => INT,
        Class::Single => SINGLE,
        Class::Double | Class::Quad => DOUBLE,
    }
}

pub(crate) fn class(class: regalloc::Class) -> Class {
    [Class::Int, Class::Single, Class::Double][class.index()]
}
