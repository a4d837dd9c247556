//! The operators.

use rtl::Condition::{Float, Int};
use rtl::{FloatCondition, IntCondition};

use crate::mirror::mirror;

mirror! {
    /// The result has the operand's type. On a vector, an operator works lane by lane.
    UnaryOp => rtl::UnaryOp {
        /// Integer negation.
        Neg,
        /// Inverts each bit, and so a condition.
        Not,
        /// The number of set bits.
        CountOnes,
        /// The width, for zero.
        LeadingZeros,
        /// The width, for zero.
        TrailingZeros,
        /// Reverses the order of the bytes.
        SwapBytes,
        /// Reverses the order of the bits.
        ReverseBits,
        /// Fixes an undefined value, so that a cell that holds it reads the same each time.
        Freeze,
        /// Float negation.
        FNeg,
        /// Float absolute value.
        FAbs,
        /// Square root.
        FSqrt,
        /// Sine, from the C library.
        FSin,
        /// Cosine, from the C library.
        FCos,
    }
}

mirror! {
    /// Both operands and the result have one type. Integers wrap unless the operator traps. Integer division by
    /// zero is undefined, and a shift by the width or more gives an unspecified value.
    BinaryOp => rtl::BinaryOp {
        /// Integer addition.
        Add,
        /// Integer subtraction.
        Sub,
        /// The low half of the product, signed or unsigned.
        Mul,
        /// The high half of the signed product.
        MulHighS,
        /// The high half of the unsigned product.
        MulHighU,
        /// Signed division that rounds to zero.
        DivS,
        /// Unsigned division.
        DivU,
        /// The signed remainder that has the dividend's sign.
        RemS,
        /// The unsigned remainder.
        RemU,
        /// Signed division that rounds to minus infinity.
        DivFloor,
        /// The signed remainder that has the divisor's sign.
        RemFloor,
        /// Addition that traps on signed overflow.
        AddTrap,
        /// Subtraction that traps on signed overflow.
        SubTrap,
        /// Multiplication that traps on signed overflow.
        MulTrap,
        /// Division that rounds to zero, and traps on overflow.
        DivTrap,
        /// Division that rounds to minus infinity, and traps on overflow.
        DivFloorTrap,
        /// And, of bits or of conditions. Both sides are evaluated.
        And,
        /// Or, of bits or of conditions. Both sides are evaluated.
        Or,
        /// Exclusive or.
        Xor,
        /// Equivalence: the inverse of exclusive or.
        Eqv,
        /// Shift left.
        Shl,
        /// Logical shift right.
        ShrU,
        /// Arithmetic shift right.
        ShrS,
        /// Float addition.
        FAdd,
        /// Float subtraction.
        FSub,
        /// Float multiplication.
        FMul,
        /// Float division.
        FDiv,
        /// The first float with the sign of the second.
        FCopySign,
    }
}

mirror! {
    /// A way from one type to another.
    Conversion => rtl::Conversion {
        /// To a wider integer, repeating the sign bit.
        SignExtend,
        /// To a wider integer, adding zeros.
        ZeroExtend,
        /// To a narrower integer.
        Truncate,
        /// To a wider float.
        FloatExtend,
        /// To a narrower float.
        FloatRound,
        /// Rounds to zero. Out of range, the result is unspecified.
        FloatToSigned,
        /// Rounds to zero. Out of range, the result is unspecified.
        FloatToUnsigned,
        /// From a signed integer to the nearest float.
        SignedToFloat,
        /// From an unsigned integer to the nearest float.
        UnsignedToFloat,
        /// The same bits, as another type of the same size.
        Bits,
        /// To a wider integer in whichever way is cheaper, for one that is promised not to be negative.
        ExtendNonNegative,
    }
}

mirror! {
    /// A promise about integer arithmetic. Where it is broken, the result is unspecified.
    NoWrap => rtl::NoWrap {
        /// There is no signed overflow.
        Signed = rtl::NoWrap { signed: true, unsigned: false },
        /// There is no unsigned overflow.
        Unsigned = rtl::NoWrap { signed: false, unsigned: true },
        /// There is neither. The operands of an `Or` share no set bit, and a division leaves no remainder.
        Both = rtl::NoWrap::BOTH,
    }
}

mirror! {
    /// The ten comparisons of integers and the fourteen of floats. Floats are unordered if either is a NaN.
    Condition => rtl::Condition {
        /// Integers are equal.
        Eq = Int(IntCondition::Eq),
        /// Integers differ.
        Ne = Int(IntCondition::Ne),
        /// Signed `<`.
        LtS = Int(IntCondition::LtS),
        /// Signed `<=`.
        LeS = Int(IntCondition::LeS),
        /// Signed `>`.
        GtS = Int(IntCondition::GtS),
        /// Signed `>=`.
        GeS = Int(IntCondition::GeS),
        /// Unsigned `<`.
        LtU = Int(IntCondition::LtU),
        /// Unsigned `<=`.
        LeU = Int(IntCondition::LeU),
        /// Unsigned `>`.
        GtU = Int(IntCondition::GtU),
        /// Unsigned `>=`.
        GeU = Int(IntCondition::GeU),
        /// Floats are equal.
        FEq = Float(FloatCondition::Eq),
        /// Less, greater or unordered, as `!=` in C.
        FNe = Float(FloatCondition::Ne),
        /// Less.
        FLt = Float(FloatCondition::Lt),
        /// Less or equal.
        FLe = Float(FloatCondition::Le),
        /// Greater.
        FGt = Float(FloatCondition::Gt),
        /// Greater or equal.
        FGe = Float(FloatCondition::Ge),
        /// Less or greater.
        LessOrGreater = Float(FloatCondition::LessOrGreater),
        /// Neither is a NaN.
        Ordered = Float(FloatCondition::Ordered),
        /// Either is a NaN.
        Unordered = Float(FloatCondition::Unordered),
        /// Unordered or equal.
        UnorderedOrEq = Float(FloatCondition::UnorderedOrEq),
        /// Unordered or less.
        UnorderedOrLt = Float(FloatCondition::UnorderedOrLt),
        /// Unordered, less or equal.
        UnorderedOrLe = Float(FloatCondition::UnorderedOrLe),
        /// Unordered or greater.
        UnorderedOrGt = Float(FloatCondition::UnorderedOrGt),
        /// Unordered, greater or equal.
        UnorderedOrGe = Float(FloatCondition::UnorderedOrGe),
    }
}

mirror! {
    /// What an atomic update stores, given the old value and its operand.
    AtomicOp => rtl::AtomicOp {
        /// The operand.
        Swap,
        /// Their sum.
        Add,
        /// The old value minus the operand.
        Sub,
        /// Their bitwise and.
        And,
        /// The inverse of their bitwise and.
        Nand,
        /// Their bitwise or.
        Or,
        /// Their exclusive or.
        Xor,
        /// The greater, signed.
        MaxS,
        /// The lesser, signed.
        MinS,
        /// The greater, unsigned.
        MaxU,
        /// The lesser, unsigned.
        MinU,
    }
}

mirror! {
    /// How an atomic access or a fence orders other accesses, as in C11.
    Ordering => rtl::Ordering {
        /// It orders none.
        Relaxed,
        /// Later accesses stay after it.
        Acquire,
        /// Earlier accesses stay before it.
        Release,
        /// Both.
        AcquireRelease,
        /// Both, and all threads agree on one order.
        Sequential,
    }
}
