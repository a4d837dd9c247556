//! Operators. Each works at every width, and on vectors lane by lane.

use serde::{Deserialize, Serialize};

use crate::named_enum;

named_enum! {
    /// The result has the operand's type.
    pub enum UnaryOp {
        Neg = "neg",
        Not = "not",
        CountOnes = "count_ones",
        /// The width, for zero.
        LeadingZeros = "leading_zeros",
        /// The width, for zero.
        TrailingZeros = "trailing_zeros",
        SwapBytes = "swap_bytes",
        ReverseBits = "reverse_bits",
        /// Fixes an unspecified value, so that every later use sees the same one.
        Freeze = "freeze",
        FNeg = "fneg",
        FAbs = "fabs",
        FSqrt = "sqrt",
        FSin = "sin",
        FCos = "cos",
    }
}

named_enum! {
    /// Both operands and the result have one type. Division by zero is undefined. A shift by the width or
    /// more gives an unspecified value, and so does a signed division or remainder whose quotient overflows.
    pub enum BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        MulHighS = "mul_high_s",
        MulHighU = "mul_high_u",
        /// Rounds to zero.
        DivS = "div_s",
        DivU = "div_u",
        RemS = "rem_s",
        RemU = "rem_u",
        /// Rounds to minus infinity.
        DivFloor = "div_floor",
        /// Has the divisor's sign.
        RemFloor = "rem_floor",
        /// This and the other trapping operators trap on signed overflow.
        AddTrap = "add_trap",
        SubTrap = "sub_trap",
        MulTrap = "mul_trap",
        DivTrap = "div_trap",
        DivFloorTrap = "div_floor_trap",
        And = "and",
        Or = "or",
        Xor = "xor",
        Eqv = "eqv",
        Shl = "shl",
        ShrU = "shr_u",
        ShrS = "shr_s",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FCopySign = "copy_sign",
    }
}

impl BinaryOp {
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | MulHighS | MulHighU | And | Or | Xor | Eqv)
    }

    pub fn is_float(self) -> bool {
        use BinaryOp::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FCopySign)
    }

    pub fn traps_on_overflow(self) -> bool {
        use BinaryOp::*;
        matches!(self, AddTrap | SubTrap | MulTrap | DivTrap | DivFloorTrap)
    }

    pub fn divides(self) -> bool {
        use BinaryOp::*;
        matches!(self, DivS | DivU | RemS | RemU | DivFloor | RemFloor | DivTrap | DivFloorTrap)
    }
}

/// Promises about an addition, subtraction, multiplication or left shift. Where one is broken, the result
/// is unspecified. On an `or`, both together promise that the operands share no set bit,
/// and on a division that it leaves no remainder. On float arithmetic they let an optimiser treat the operands as real
/// numbers, as `-ffast-math` does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NoWrap {
    pub signed: bool,
    pub unsigned: bool,
}

impl NoWrap {
    pub const NONE: NoWrap = NoWrap { signed: false, unsigned: false };
    pub const BOTH: NoWrap = NoWrap { signed: true, unsigned: true };
}

named_enum! {
    /// From the operand's type to the expression's.
    pub enum Conversion {
        SignExtend = "sext",
        ZeroExtend = "zext",
        /// Either extension, for an operand that is promised not to be negative.
        ExtendNonNegative = "ext_nonneg",
        Truncate = "trunc",
        FloatExtend = "fext",
        FloatRound = "fround",
        /// Rounds to zero; out of range, the result is unspecified.
        FloatToSigned = "float_to_s",
        FloatToUnsigned = "float_to_u",
        SignedToFloat = "s_to_float",
        UnsignedToFloat = "u_to_float",
        /// The same bits as another type of the same total size.
        Bits = "bits",
    }
}
