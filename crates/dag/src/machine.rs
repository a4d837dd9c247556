//! What the target can do, as data.

use std::ops::RangeInclusive;

use rtl::{Align, Param, TlsModel, Type};

pub struct Machine<'a> {
    pub word: Type,
    pub optimize: bool,
    /// Optimising keeps loops' counters, and each computation in the block where the source has it.
    pub follows_source: bool,
    pub goal: crate::Goal,
    /// The constants that an arithmetic instruction or an address can hold.
    pub immediates: RangeInclusive<i64>,
    /// The constants that a conditional move can hold.
    pub select_immediates: RangeInclusive<i64>,
    /// Whether 32- and 64-bit floats have registers and instructions.
    pub has_floats: bool,
    /// Whether float zero takes one instruction and no memory.
    pub has_float_zero: bool,
    pub has_count_ones: bool,
    /// Whether it can load and store in the other byte order.
    pub has_swapped_accesses: bool,
    pub has_high_multiply: bool,
    /// Whether it adds, subtracts, orders, loads and stores two 32-bit words as one integer.
    pub has_word_pairs: bool,
    /// What stands in for the instructions, if it has none to multiply and divide.
    pub word_routines: Option<&'a WordRoutines>,
    /// Without these, the work is done in double precision, which rounds to the same result.
    pub has_single_multiply: bool,
    pub has_single_divide_and_root: bool,
    /// Whether words and 32-bit integers can be compared and swapped.
    pub has_compare_swap: bool,
    /// Whether 32-bit integers can be swapped.
    pub has_swap: bool,
    /// How many simple instructions a multiplication is worth.
    pub multiply_cost: u32,
    /// How many integer registers can hold values, and how many of those a call leaves alone.
    pub registers: usize,
    pub preserved_registers: usize,
    pub stack_align: u64,
    pub addressing: Addressing,
    /// The most general model that this kind of output needs for a local and for any other symbol.
    pub tls_models: [TlsModel; 2],
    /// Without these, 128-bit floats go to libgcc's routines as smaller soft floats do.
    pub quad: Option<&'a QuadRoutines>,
    pub convention: &'a dyn Convention,
    /// Whether inline assembly wants an operand with this constraint in a float register.
    pub wants_float_register: fn(&str, Type) -> bool,
    pub homes: &'a crate::Homes,
    /// By number, for those who read the graph.
    pub register_names: &'static [String],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    Absolute,
    GlobalOffsetTable,
}

pub struct WordRoutines {
    pub multiply: &'static str,
    /// Signed, then unsigned.
    pub quotient: [&'static str; 2],
    pub remainder: [&'static str; 2],
}

/// The routines for 128-bit floats. They take such a float by address, and return one as they would a structure.
pub struct QuadRoutines {
    pub add: &'static str,
    pub subtract: &'static str,
    pub multiply: &'static str,
    pub divide: &'static str,
    pub square_root: &'static str,
    /// Gives 0 for equal, 1 for less, 2 for greater and 3 for unordered.
    pub compare: &'static str,
    /// For 32- and 64-bit floats.
    pub from_float: [&'static str; 2],
    pub to_float: [&'static str; 2],
    /// For signed and unsigned 32-bit integers, then 64-bit ones.
    pub from_integer: [&'static str; 4],
    pub to_integer: [&'static str; 4],
}

/// A calling convention. To it a scalar is also a vector that travels whole.
pub trait Convention {
    /// Whether a vector travels as its bits. Otherwise each lane is a parameter.
    fn keeps_whole(&self, vector: Type) -> bool;

    /// Whether an argument travels as the address of a copy.
    fn passes_by_reference(&self, ty: Type) -> bool;

    /// The first `fixed` are named parameters, and the rest variadic.
    fn arguments(&self, scalars: &[Param], fixed: usize, side: Side) -> Placement;

    /// `None` if they do not fit the registers, so that they travel through memory.
    fn results(&self, scalars: &[Param], side: Side) -> Option<Placement>;

    /// The registers that may hold variadic arguments after so many bytes of named ones, each with the
    /// offset of its slot.
    fn variadic_registers(&self, named_bytes: u32) -> Vec<(u8, u32)>;

    /// How a variadic argument's slot is aligned.
    fn slot_align(&self, ty: Type) -> Align;

    /// Where the unwinder leaves the exception and its selector.
    fn exception_registers(&self) -> [u8; 2];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Caller,
    Callee,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    pub pieces: smallvec::SmallVec<[Piece; 6]>,
    /// The size of the slots that the values take, whether they are in registers or not.
    pub bytes: u32,
    /// The size of a result in memory, where the call must declare it and the callee must return its address.
    pub result_bytes: Option<u32>,
}

/// A scalar, or one word of its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Piece {
    pub scalar: u32,
    /// Which word, counted from the lowest.
    pub limb: u32,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register {
        number: u8,
        ty: Type,
    },
    /// 32 bits of an integer register that two values may share.
    Half {
        number: u8,
        high: bool,
    },
    Stack {
        offset: u32,
        bytes: u32,
    },
}
