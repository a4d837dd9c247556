//! How large things may be. Past a limit, the input gets a diagnostic that states it.

use rtl::{Platform, Type};

/// Types within types, through names too, and constants within constants.
pub const NESTING: u32 = 256;

pub const INTEGER_BITS: u32 = Type::MAX_BITS;

pub const VECTOR_LANES: u32 = Type::MAX_LANES;

pub const VECTOR_BITS: u32 = 1 << 20;

/// The scalars and vectors in an aggregate that is used as a value. One that stays in memory has no such limit.
pub const AGGREGATE_MEMBERS: u64 = 4096;

/// The operators and operands of one constant expression.
pub const CONSTANT_NODES: usize = 1024;

/// The operators and operands of one function's RTL.
pub const FUNCTION_NODES: usize = 1 << 24;

/// A product of two must be an integer.
pub const FIXED_POINT_BITS: u32 = INTEGER_BITS / 2;

/// How far `llvm.frameaddress` and `llvm.returnaddress` walk the stack.
pub const CALLERS_UP: u32 = 4096;

/// Client operators within the expansions of others.
pub const EXPANSION_DEPTH: usize = 16;

/// The client operators that one use of one expands to.
pub const EXPANSIONS: u32 = 4096;

pub const ALIGNMENT: u64 = 1 << 32;

/// The size of a global variable or of an object in a frame.
pub fn object_bytes(platform: Platform) -> u64 {
    if platform.word_bits == 64 { 1 << 40 } else { (1 << 31) - 1 }
}
