//! The types of cells and values.

use std::fmt;

use lower::limits;
use rtl::Class;

use crate::{CellKind, Error, Result};

/// An integer of any width, an IEEE float, a vector of either, or condition codes. It displays as in `.rtl`.
///
/// Integers have no sign: operators do. An address is an integer of type [`Machine::word`](crate::Machine::word).
///
/// ```
/// # use resparc::Type;
/// assert_eq!(Type::int(24)?.vector(4)?.to_string(), "i24x4");
/// assert!(Type::int(0).is_err());
/// # Ok::<(), resparc::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(pub(crate) rtl::Type);

impl Type {
    /// A condition, which is a one-bit integer.
    pub const BOOL: Type = Type(rtl::Type::BOOL);
    /// An 8-bit integer.
    pub const I8: Type = Type(rtl::Type::I8);
    /// A 16-bit integer.
    pub const I16: Type = Type(rtl::Type::I16);
    /// A 32-bit integer.
    pub const I32: Type = Type(rtl::Type::I32);
    /// A 64-bit integer.
    pub const I64: Type = Type(rtl::Type::I64);
    /// A 128-bit integer.
    pub const I128: Type = Type(rtl::Type::I128);
    /// IEEE binary16.
    pub const F16: Type = Type(rtl::Type::F16);
    /// IEEE binary32.
    pub const F32: Type = Type(rtl::Type::F32);
    /// IEEE binary64.
    pub const F64: Type = Type(rtl::Type::F64);
    /// IEEE binary128.
    pub const F128: Type = Type(rtl::Type::F128);

    /// An integer of 1 to 16,384 bits.
    pub fn int(bits: u32) -> Result<Type> {
        if !(1..=limits::INTEGER_BITS).contains(&bits) {
            return Err(Error::new(format!(
                "an integer has from 1 to {} bits, not {bits}",
                limits::INTEGER_BITS
            )));
        }
        Ok(Type(rtl::Type::int(bits)))
    }

    /// A vector of this scalar, with at most 16,384 lanes and 2²⁰ bits.
    pub fn vector(self, lanes: u32) -> Result<Type> {
        let most = limits::VECTOR_LANES.min(limits::VECTOR_BITS / self.scalar()?.bits());
        if !(1..=most).contains(&lanes) {
            return Err(Error::new(format!("a vector of `{self}` has from 1 to {most} lanes, not {lanes}")));
        }
        Ok(Type(self.0.vector(lanes)))
    }

    /// The condition codes that come from comparing two of this scalar.
    pub fn flags(self) -> Result<Type> {
        let class = if self.scalar()?.is_int() { Class::IntFlags } else { Class::FloatFlags };
        Ok(Type(rtl::Type::scalar(class, self.bits())))
    }

    /// The width of a scalar, or of one lane.
    pub fn bits(self) -> u32 {
        self.0.bits()
    }

    /// One for a scalar.
    pub fn lanes(self) -> u32 {
        self.0.lanes()
    }

    /// The kind of the cells that hold it.
    pub fn kind(self) -> CellKind {
        match self.0.class() {
            Class::Int => CellKind::Int,
            Class::Float => CellKind::Float,
            Class::IntFlags => CellKind::IntFlags,
            Class::FloatFlags => CellKind::FloatFlags,
        }
    }

    fn scalar(self) -> Result<rtl::Type> {
        let is_scalar = !self.0.is_vector() && (self.0.is_int() || self.0.is_float());
        is_scalar.then_some(self.0).ok_or_else(|| Error::new(format!("`{self}` is not a scalar")))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
