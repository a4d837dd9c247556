//! What branches, conditional moves and traps test.

use super::{Reg, RegSet};

/// A complete condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test<R = Reg> {
    Int(IntCond, Codes),
    /// On `%fcc0`.
    Float(FloatCond),
    /// Compares all 64 bits of a register with zero. V9 only.
    Register(RegCond, R),
}

impl<R> Test<R> {
    pub fn negated(self) -> Test<R> {
        match self {
            Test::Int(cond, codes) => Test::Int(cond.negated(), codes),
            Test::Float(cond) => Test::Float(cond.negated()),
            Test::Register(cond, register) => Test::Register(cond.negated(), register),
        }
    }

    pub fn map<S>(self, rename: impl FnOnce(R) -> S) -> Test<S> {
        match self {
            Test::Int(cond, codes) => Test::Int(cond, codes),
            Test::Float(cond) => Test::Float(cond),
            Test::Register(cond, register) => Test::Register(cond, rename(register)),
        }
    }
}

impl Test {
    pub fn reads(self) -> RegSet {
        match self {
            Test::Int(..) => RegSet::CCR,
            Test::Float(_) => RegSet::FCC0,
            Test::Register(_, register) => RegSet::of(register),
        }
    }
}

/// The integer condition codes of the low 32 bits of a result, or of all 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codes {
    Icc,
    Xcc,
}

/// The conditions that one kind of `cond` field can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Int,
    Float,
    Register,
    Coprocessor,
}

impl Family {
    /// Each condition's encoding, and the mnemonic suffixes that stand for it, the usual one first.
    pub fn suffixes(self) -> &'static [(u32, &'static [&'static str])] {
        match self {
            Family::Int => IntCond::SUFFIXES,
            Family::Float => FloatCond::SUFFIXES,
            Family::Register => RegCond::SUFFIXES,
            Family::Coprocessor => COPROCESSOR_SUFFIXES,
        }
    }

    /// `None` for a reserved encoding.
    pub fn suffix(self, encoding: u32) -> Option<&'static str> {
        self.suffixes().iter().find(|(other, _)| *other == encoding).map(|(_, suffixes)| suffixes[0])
    }

    pub fn parse(self, suffix: &str) -> Option<u32> {
        self.suffixes().iter().find(|(_, suffixes)| suffixes.contains(&suffix)).map(|&(encoding, _)| encoding)
    }
}

/// Each row holds a condition and its negation.
macro_rules! conditions {
    ($(#[$attribute:meta])* $name:ident {
        $($yes:ident = $yes_code:literal $yes_text:expr, $no:ident = $no_code:literal $no_text:expr;)*
    }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $($yes = $yes_code, $no = $no_code,)*
        }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$yes, $name::$no,)*];
            const SUFFIXES: &[(u32, &[&str])] = &[$(($yes_code, &$yes_text), ($no_code, &$no_text),)*];

            pub fn negated(self) -> $name {
                match self {
                    $($name::$yes => $name::$no, $name::$no => $name::$yes,)*
                }
            }
        }
    };
}

conditions! {
    /// After `cmp a, b`, how `a` stands to `b`; or one flag.
    IntCond {
        Never = 0 ["n"], Always = 8 ["a"];
        Eq = 1 ["e", "z", "eq"], Ne = 9 ["ne", "nz"];
        Le = 2 ["le"], Gt = 10 ["g", "gt"];
        Lt = 3 ["l", "lt"], Ge = 11 ["ge"];
        LeU = 4 ["leu"], GtU = 12 ["gu"];
        LtU = 5 ["lu", "cs"], GeU = 13 ["geu", "cc"];
        Negative = 6 ["neg"], NotNegative = 14 ["pos"];
        Overflow = 7 ["vs"], NoOverflow = 15 ["vc"];
    }
}

conditions! {
    /// The outcomes of `fcmp` that satisfy it: less, greater, equal or unordered.
    FloatCond {
        Never = 0 ["n"], Always = 8 ["a"];
        Ne = 1 ["ne", "nz"], E = 9 ["e", "z"];
        Lg = 2 ["lg"], Ue = 10 ["ue"];
        Ul = 3 ["ul"], Ge = 11 ["ge"];
        L = 4 ["l"], Uge = 12 ["uge"];
        Ug = 5 ["ug"], Le = 13 ["le"];
        G = 6 ["g"], Ule = 14 ["ule"];
        Unordered = 7 ["u"], Ordered = 15 ["o"];
    }
}

conditions! {
    /// How a register stands to zero.
    RegCond {
        Eq = 1 ["z", "e"], Ne = 5 ["nz", "ne"];
        Le = 2 ["lez"], Gt = 6 ["gz"];
        Lt = 3 ["lz"], Ge = 7 ["gez"];
    }
}

#[rustfmt::skip]
const COPROCESSOR_SUFFIXES: &[(u32, &[&str])] = &[
    (0, &["n"]), (1, &["123"]), (2, &["12"]), (3, &["13"]), (4, &["1"]), (5, &["23"]), (6, &["2"]), (7, &["3"]),
    (8, &["a"]), (9, &["0"]), (10, &["03"]), (11, &["02"]), (12, &["023"]), (13, &["01"]), (14, &["013"]),
    (15, &["012"]),
];
