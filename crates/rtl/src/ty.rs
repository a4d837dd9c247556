//! The types of cells and expressions. Addresses are integers of the platform's word size.

use serde::{Deserialize, Serialize};

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Int,
    /// IEEE 754 binary16, 32, 64 or 128.
    Float,
    /// The outcome of comparing two integers of the type's width.
    IntFlags,
    /// The outcome of comparing two floats of the type's width.
    FloatFlags,
}

/// A scalar or a vector. A condition is a one-bit integer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type(u32);

impl Type {
    pub const MAX_BITS: u32 = 16_384;
    pub const MAX_LANES: u32 = 16_384;

    /// The type of an effect, which has no value.
    pub const NOTHING: Type = Type(0);
    pub const BOOL: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const I128: Type = Type::int(128);
    pub const F16: Type = Type::scalar(Class::Float, 16);
    pub const F32: Type = Type::scalar(Class::Float, 32);
    pub const F64: Type = Type::scalar(Class::Float, 64);
    pub const F128: Type = Type::scalar(Class::Float, 128);

    /// Twice [`Type::MAX_BITS`] does not fit, so whoever reads a width from a user checks it first.
    pub const fn scalar(class: Class, bits: u32) -> Type {
        debug_assert!(bits > 0 && bits < 1 << 15);
        Type((class as u32) << 30 | bits)
    }

    pub const fn int(bits: u32) -> Type {
        Type::scalar(Class::Int, bits)
    }

    pub const fn vector(self, lanes: u32) -> Type {
        debug_assert!(lanes > 0 && lanes <= Type::MAX_LANES);
        Type(self.element().0 | lanes << 15)
    }

    pub const fn class(self) -> Class {
        match self.0 >> 30 {
            0 => Class::Int,
            1 => Class::Float,
            2 => Class::IntFlags,
            _ => Class::FloatFlags,
        }
    }

    /// The width of a scalar, or of one lane.
    pub const fn bits(self) -> u32 {
        self.0 & 0x7fff
    }

    pub const fn is_vector(self) -> bool {
        self.0 >> 15 & 0x7fff != 0
    }

    /// One for a scalar.
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> 15 & 0x7fff } else { 1 }
    }

    pub const fn element(self) -> Type {
        Type(self.0 & !(0x7fff << 15))
    }

    /// The same number of lanes, of another scalar type.
    pub const fn with_element(self, element: Type) -> Type {
        Type(self.0 & 0x7fff << 15 | element.element().0)
    }

    /// The condition codes that comparing two scalars of this type sets.
    pub const fn flags(self) -> Type {
        Type::scalar(if self.is_int() { Class::IntFlags } else { Class::FloatFlags }, self.bits())
    }

    /// For condition codes, the type whose comparison sets them.
    pub const fn compared(self) -> Option<Type> {
        match self.class() {
            Class::Int | Class::Float => None,
            Class::IntFlags => Some(Type::int(self.bits())),
            Class::FloatFlags => Some(Type::scalar(Class::Float, self.bits())),
        }
    }

    pub const fn is_int(self) -> bool {
        matches!(self.class(), Class::Int)
    }

    pub const fn is_float(self) -> bool {
        matches!(self.class(), Class::Float)
    }

    pub const fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// The bytes that a load or store touches. Lanes are packed, the first in the most significant bits.
    pub const fn bytes(self) -> u32 {
        self.total_bits().div_ceil(8)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = match self.class() {
            Class::Int => "i",
            Class::Float => "f",
            Class::IntFlags => "icc",
            Class::FloatFlags => "fcc",
        };
        write!(f, "{prefix}{}", self.bits())?;
        if self.is_vector() { write!(f, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
