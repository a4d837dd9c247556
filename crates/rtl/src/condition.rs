//! What a comparison asks.

use std::cmp::Ordering;

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use crate::{Class, Type, named_enum};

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
    pub fn accepts(self, order: Ordering) -> bool {
        self.outcomes().contains(Some(order).into())
    }

    pub fn outcomes(self) -> Outcomes {
        use IntCondition::*;
        match self {
            Eq => Outcomes::EQUAL,
            Ne => Outcomes::LESS | Outcomes::GREATER,
            LtS | LtU => Outcomes::LESS,
            LeS | LeU => Outcomes::LESS | Outcomes::EQUAL,
            GtS | GtU => Outcomes::GREATER,
            GeS | GeU => Outcomes::GREATER | Outcomes::EQUAL,
        }
    }
}

named_enum! {
    /// A member's position, counted from one, is the set of [`Outcomes`] that it accepts.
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
    pub fn outcomes(self) -> Outcomes {
        Outcomes::from_bits_retain(self as u8 + 1)
    }

    pub fn negated(self) -> FloatCondition {
        FloatCondition::accepting(!self.outcomes())
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> FloatCondition {
        FloatCondition::accepting(self.outcomes().swapped())
    }

    /// There is one for each set but the empty and the full one.
    fn accepting(outcomes: Outcomes) -> FloatCondition {
        FloatCondition::ALL[usize::from(outcomes.bits()) - 1]
    }
}

bitflags! {
    /// A set of the ways in which a left operand may stand to a right one.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Outcomes: u8 {
        const EQUAL = 1;
        const GREATER = 2;
        const LESS = 4;
        const UNORDERED = 8;
    }
}

impl Outcomes {
    /// With the operands exchanged.
    pub fn swapped(self) -> Outcomes {
        let mut swapped = self;
        swapped.set(Outcomes::LESS, self.contains(Outcomes::GREATER));
        swapped.set(Outcomes::GREATER, self.contains(Outcomes::LESS));
        swapped
    }
}

impl From<Option<Ordering>> for Outcomes {
    fn from(order: Option<Ordering>) -> Outcomes {
        match order {
            Some(Ordering::Equal) => Outcomes::EQUAL,
            Some(Ordering::Greater) => Outcomes::GREATER,
            Some(Ordering::Less) => Outcomes::LESS,
            None => Outcomes::UNORDERED,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

    /// Of the values that it compares.
    pub(crate) fn class(self) -> Class {
        match self {
            Condition::Int(_) => Class::Int,
            Condition::Float(_) => Class::Float,
        }
    }

    /// Whether it can be read from a value of this type.
    pub(crate) fn reads(self, flags: Type) -> bool {
        flags.compared().is_some_and(|compared| compared.class() == self.class())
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
