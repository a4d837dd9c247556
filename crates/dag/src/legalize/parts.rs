//! The nodes that stand for each of the RTL's values.

use base::{List, low_mask};
use rtl::{Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Legalizer, address_of};
use crate::Node;

pub(super) type Parts = SmallVec<[Node; 4]>;

/// The parts of each of several values, in [`crate::Handles::nodes`].
pub(super) type Results = SmallVec<[List<Node>; 4]>;

/// The legal nodes that hold a scalar.
#[derive(Clone, Debug)]
pub(super) struct Scalar {
    pub bits: u32,
    pub parts: Parts,
}

impl Scalar {
    pub fn one(bits: u32, node: Node) -> Scalar {
        Scalar { bits, parts: smallvec![node] }
    }

    pub fn low(&self) -> Node {
        self.parts[0]
    }

    pub fn high(&self) -> Node {
        self.parts[self.parts.len() - 1]
    }
}

impl Legalizer<'_> {
    #[inline]
    pub(super) fn define(&mut self, value: Value, parts: &[Node]) {
        self.handles.lists[value] = self.handles.nodes.short_list(parts);
    }

    /// All the nodes of a value, lane after lane.
    #[inline]
    pub(super) fn parts(&mut self, value: Value) -> Parts {
        match self.handles.of(value) {
            [] => self.copy_constant(value),
            &[only] => smallvec![only],
            parts => Parts::from_slice(parts),
        }
    }

    /// The only node of a value.
    #[inline]
    pub(super) fn word(&mut self, value: Value) -> Node {
        match self.handles.of(value).first() {
            Some(&part) => part,
            None => self.copy_constant(value)[0],
        }
    }

    #[inline]
    pub(super) fn scalar(&mut self, value: Value, lane: u32) -> Scalar {
        let (element, lanes) = shape(self.function[value].ty);
        if lanes == 1 {
            return Scalar { bits: element.bits(), parts: self.parts(value) };
        }
        if self.handles.of(value).is_empty() {
            self.copy_constant(value);
        }
        self.lane_of(element, self.handles.of(value), lane)
    }

    pub(super) fn lane_of(&self, element: Type, parts: &[Node], lane: u32) -> Scalar {
        let count = self.part_count(element);
        Scalar { bits: element.bits(), parts: Parts::from_slice(&parts[lane as usize * count..][..count]) }
    }

    fn copy_constant(&mut self, value: Value) -> Parts {
        use rtl::Op as R;
        let ty = self.function[value].ty;
        let parts = match self.function[value].op {
            R::Int(constant) => self.integer(ty.bits(), constant).parts,
            R::Float(bits) => self.float_constant(ty, bits.into()).parts,
            R::Wide(limbs) => {
                let words = self.function.words(limbs, ty.bits(), self.word_bits);
                words.map(|word| self.out.constant(word)).collect()
            }
            R::Undefined => smallvec![self.out.undefined(self.part_type(ty)); self.part_count(ty)],
            R::Slot(slot) => smallvec![self.slot_address(slot)],
            op if let Some((reference, offset)) = address_of(op) => {
                smallvec![self.address(reference, offset)]
            }
            other => unreachable!("{other:?} is used before it is defined"),
        };
        if parts.iter().all(|&part| self.out.dag[part].op.is_invariant()) {
            self.define(value, &parts);
        }
        parts
    }

    /// An integer constant, from its sign-extended value.
    pub(super) fn integer(&mut self, bits: u32, value: i64) -> Scalar {
        // With no sign bits above it, a large constant often takes fewer instructions.
        let as_unsigned = bits == 1 || bits < self.word_bits && !self.machine.immediates.contains(&value);
        let value = if as_unsigned { value & low_mask(bits) as i64 } else { value };
        let shifts = (0..bits).step_by(self.word_bits as usize);
        Scalar { bits, parts: shifts.map(|shift| self.out.constant(value >> shift.min(63))).collect() }
    }

    /// The sign-extended value of a constant that fills its words, if those are at most 64 bits.
    pub(super) fn constant_of(&self, value: &Scalar) -> Option<i64> {
        let word = |node| self.out.dag.constant(node);
        match value.parts[..] {
            [only] => word(only),
            [low, high] if self.word_bits == 32 => Some(word(high)? << 32 | word(low)? & low_mask(32) as i64),
            _ => None,
        }
    }

    pub(super) fn has_registers_for(&self, float: Type) -> bool {
        self.machine.has_floats && matches!(float, Type::F32 | Type::F64)
    }

    pub(super) fn part_type(&self, ty: Type) -> Type {
        let (element, _) = shape(ty);
        if self.has_registers_for(element) { element } else { self.machine.word }
    }

    pub(super) fn part_count(&self, ty: Type) -> usize {
        let (element, lanes) = shape(ty);
        let each = if self.has_registers_for(element) { 1 } else { element.bits().div_ceil(self.word_bits) };
        (each * lanes) as usize
    }
}

/// A type as lanes of a scalar. Condition codes are kept as the two values that were compared.
pub(super) fn shape(ty: Type) -> (Type, u32) {
    ty.compared().map_or((ty.element(), ty.lanes()), |compared| (compared, 2))
}
