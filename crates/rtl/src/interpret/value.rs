//! What an instruction gives.

use num_bigint::BigUint;

use super::{Run, Stop};
use crate::Type;

/// A scalar or a vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    ty: Type,
    lanes: Vec<Lane>,
}

/// A scalar, or one lane of a vector.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lane {
    Bits(BigUint),
    /// A NaN that arithmetic made. Its sign and payload are the machine's choice.
    Nan,
    /// Any value, and perhaps another at each use. It spreads to whatever is computed from it, except through
    /// the side that a selection does not choose.
    Unspecified,
}

impl Value {
    pub(super) fn new(ty: Type, lanes: Vec<Lane>) -> Value {
        Value { ty, lanes }
    }

    /// Takes the low bits. A vector's first lane gets the most significant of them.
    pub fn from_bits(ty: Type, bits: BigUint) -> Value {
        let lanes = (0..ty.lanes()).rev().map(|lane| Lane::Bits(field(&bits, lane * ty.bits(), ty.bits())));
        Value { ty, lanes: lanes.collect() }
    }

    pub fn unspecified(ty: Type) -> Value {
        Value { ty, lanes: vec![Lane::Unspecified; ty.lanes() as usize] }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    /// The bits of all lanes, if every one is specified.
    pub fn bits(&self) -> Option<BigUint> {
        self.lanes.iter().try_fold(BigUint::ZERO, |high, lane| Some(high << self.ty.bits() | lane.bits()?))
    }

    /// For an address, a count or a condition, which decides what happens next.
    pub(super) fn word(&self) -> Run<u64> {
        Ok(self.lanes[0].bits().ok_or(Stop::Unspecified)?.iter_u64_digits().next().unwrap_or(0))
    }

    /// The same bits as another type. A lane is specified if all those that it overlaps are.
    pub(super) fn reinterpreted(&self, to: Type) -> Value {
        if to.element() == self.ty.element() {
            return Value::new(to, self.lanes.clone());
        }
        let (old, new) = (self.ty.bits(), to.bits());
        let lanes = (0..to.lanes()).map(|lane| {
            let (first, end) = (lane * new / old, ((lane + 1) * new).div_ceil(old));
            let overlapped = Value::new(self.ty, self.lanes[first as usize..end as usize].to_vec());
            overlapped.bits().map(|bits| field(&bits, end * old - (lane + 1) * new, new)).into()
        });
        Value::new(to, lanes.collect())
    }
}

impl Lane {
    pub fn bits(&self) -> Option<&BigUint> {
        match self {
            Lane::Bits(bits) => Some(bits),
            Lane::Nan | Lane::Unspecified => None,
        }
    }

    pub(super) fn of(bits: impl Into<BigUint>) -> Lane {
        Lane::Bits(bits.into())
    }
}

impl From<Option<BigUint>> for Lane {
    fn from(bits: Option<BigUint>) -> Lane {
        bits.map_or(Lane::Unspecified, Lane::Bits)
    }
}

pub(super) fn ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

pub(super) fn field(bits: &BigUint, lowest: u32, width: u32) -> BigUint {
    bits >> lowest & ones(width)
}
