//! Operators. Each works at every width, and on vectors lane by lane.

/// Declares an operator enum together with each member's name in text.
#[macro_export]
macro_rules! named_enum {
    ($(#[$outer:meta])* $visibility:vis enum $name:ident {
        $($(#[$inner:meta])* $member:ident = $text:literal,)*
    }) => {
        $(#[$outer])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility enum $name {
            $($(#[$inner])* $member,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$member,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $($name::$member => $text,)*
                }
            }
        }
    };
}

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
/// and on a division that it leaves no remainder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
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

named_enum! {
    pub enum IntCondition {
        Eq = "eq",
        Ne = "ne",
        LtS = "lt_s",
        LeS = "le_s",
        GtS = "gt_s",
        GeS = "ge_s",
        LtU = "lt_u",
        LeU = "le_u",
        GtU = "gt_u",
        GeU = "ge_u",
    }
}

impl IntCondition {
    pub fn negated(self) -> IntCondition {
        use IntCondition::*;
        [Ne, Eq, GeS, GtS, LeS, LtS, GeU, GtU, LeU, LtU][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> IntCondition {
        use IntCondition::*;
        [Eq, Ne, GtS, GeS, LtS, LeS, GtU, GeU, LtU, LeU][self as usize]
    }

    pub fn unsigned(self) -> IntCondition {
        use IntCondition::*;
        [Eq, Ne, LtU, LeU, GtU, GeU, LtU, LeU, GtU, GeU][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }

    pub fn is_equality(self) -> bool {
        matches!(self, IntCondition::Eq | IntCondition::Ne)
    }

    /// Whether operands in this order, taken with the condition's signedness, pass the test.
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        use IntCondition::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            LtS | LtU => order.is_lt(),
            LeS | LeU => order.is_le(),
            GtS | GtU => order.is_gt(),
            GeS | GeU => order.is_ge(),
        }
    }
}

named_enum! {
    /// A member's position, counted from one, is the set of outcomes that it accepts:
    /// 1 for equal, 2 for greater, 4 for less and 8 for unordered.
    pub enum FloatCondition {
        Eq = "feq",
        Gt = "fgt",
        Ge = "fge",
        Lt = "flt",
        Le = "fle",
        LessOrGreater = "flg",
        Ordered = "ordered",
        Unordered = "unordered",
        UnorderedOrEq = "fueq",
        UnorderedOrGt = "fugt",
        UnorderedOrGe = "fuge",
        UnorderedOrLt = "fult",
        UnorderedOrLe = "fule",
        Ne = "fne",
    }
}

impl FloatCondition {
    pub fn outcomes(self) -> u8 {
        self as u8 + 1
    }

    pub fn negated(self) -> FloatCondition {
        Self::ALL[(self.outcomes() ^ 15) as usize - 1]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> FloatCondition {
        let outcomes = self.outcomes();
        Self::ALL[(outcomes & 9 | (outcomes & 2) << 1 | (outcomes & 4) >> 1) as usize - 1]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    Int(IntCondition),
    Float(FloatCondition),
}

impl Condition {
    pub fn name(self) -> &'static str {
        match self {
            Condition::Int(condition) => condition.name(),
            Condition::Float(condition) => condition.name(),
        }
    }

    pub fn negated(self) -> Condition {
        match self {
            Condition::Int(condition) => Condition::Int(condition.negated()),
            Condition::Float(condition) => Condition::Float(condition.negated()),
        }
    }

    pub fn swapped(self) -> Condition {
        match self {
            Condition::Int(condition) => Condition::Int(condition.swapped()),
            Condition::Float(condition) => Condition::Float(condition.swapped()),
        }
    }
}
