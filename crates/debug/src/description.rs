//! Where a variable is in the final code, in DWARF's terms.

use std::ops::Range;

use rtl::unit::Name;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Whereabouts {
    Always(Description),
    /// Sorted and disjoint ranges of byte offsets in the function; none if it was optimised out. A range may
    /// start or end inside a call's delay slot, whose last byte stands for the time that the callee runs.
    Ranges(Vec<(Range<u32>, Description)>),
}

/// A DWARF location description.
pub type Description = Vec<Operation>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `DW_OP_reg`, by DWARF's number.
    Register(u16),
    /// `DW_OP_breg`
    RegisterOffset(u16, i64),
    /// `DW_OP_fbreg`. The frame base is the canonical frame address.
    FrameOffset(i64),
    /// `DW_OP_addr`, of a symbol that the code itself may never mention.
    Address(Name),
    /// `DW_OP_constu` or `DW_OP_consts`
    Constant(i64),
    /// `DW_OP_plus_uconst`
    Plus(u64),
    /// `DW_OP_deref_size`, or `DW_OP_deref` for a word.
    Load(Option<u8>),
    /// An operation that has no operands, by its code.
    Arithmetic(u8),
    StackValue,
    ImplicitValue(Box<[u8]>),
    /// `DW_OP_piece`, of so many bytes.
    Piece(u32),
}
