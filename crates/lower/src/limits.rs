//! How large things may be. Past a limit, the input gets a diagnostic that states it.

use rtl::{Function, Platform, Type};
use syntax::TextRange;

use crate::{Result, error};

/// Types within types, through names too, and constants within constants.
pub(crate) const NESTING: u32 = 256;

pub(crate) fn too_deep() -> String {
    format!("this is nested more than {NESTING} levels deep")
}

pub const INTEGER_BITS: u32 = Type::MAX_BITS;

pub const VECTOR_LANES: u32 = Type::MAX_LANES;

pub const VECTOR_BITS: u32 = 1 << 20;

/// The scalars and vectors in an aggregate that is used as a value. One that stays in memory has no such limit.
pub(crate) const AGGREGATE_MEMBERS: u64 = 4096;

/// The operators and operands of one constant expression.
pub(crate) const CONSTANT_NODES: usize = 1024;

/// The operators and operands of one function's RTL.
pub(crate) const FUNCTION_NODES: usize = 1 << 24;

/// A product of two must be an integer.
pub(crate) const FIXED_POINT_BITS: u32 = INTEGER_BITS / 2;

/// How far `llvm.frameaddress` and `llvm.returnaddress` walk the stack.
pub const CALLERS_UP: u32 = 4096;

/// Client operators within the expansions of others.
pub(crate) const EXPANSION_DEPTH: usize = 16;

/// The client operators that one use of one expands to.
pub(crate) const EXPANSIONS: u32 = 4096;

pub const ALIGNMENT: u64 = 1 << 32;

/// The size of a global variable or of an object in a frame.
pub fn object_bytes(platform: Platform) -> u64 {
    if platform.word_bits == 64 { 1 << 40 } else { (1 << 31) - 1 }
}

pub(crate) fn require_object_size(platform: Platform, bytes: u64, place: TextRange) -> Result {
    match object_bytes(platform) {
        limit if bytes <= limit => Ok(()),
        limit => Err(error(place, format!("an object may have at most {limit} bytes"))),
    }
}

/// Holds a function to [`FUNCTION_NODES`]. `operands` counts any that are not in its lists.
#[inline]
pub(crate) fn require_room(
    function: &Function,
    operands: usize,
    place: impl FnOnce() -> TextRange,
) -> Result {
    require_nodes(function.values.len() + function.operands.len() + operands, place)
}

#[inline]
pub(crate) fn require_nodes(count: usize, place: impl FnOnce() -> TextRange) -> Result {
    if count <= FUNCTION_NODES {
        return Ok(());
    }
    Err(error(place(), format!("a function may have at most {FUNCTION_NODES} operators and operands")))
}
