//! The legal nodes that stand for each old one.

use base::low_mask;
use rtl::Type;
use smallvec::{SmallVec, smallvec};

use super::Legalizer;
use crate::{Area, Node, Op};

pub(super) type Parts = SmallVec<[Node; 4]>;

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
    pub(super) fn define(&mut self, node: Node, parts: &[Node]) {
        self.parts[node] = self.part_lists.list(parts.iter().copied());
    }

    /// All the legal nodes of an old one, lane after lane.
    pub(super) fn parts(&mut self, node: Node) -> Parts {
        if self.parts[node].is_empty() {
            return self.copy_leaf(node);
        }
        Parts::from_slice(&self.part_lists[self.parts[node]])
    }

    /// The only legal node of an old one.
    pub(super) fn word(&mut self, node: Node) -> Node {
        match self.part_lists[self.parts[node]].first() {
            Some(&part) => part,
            None => self.copy_leaf(node)[0],
        }
    }

    pub(super) fn scalar(&mut self, node: Node, lane: u32) -> Scalar {
        let (element, lanes) = shape(self.old[node].ty);
        if lanes == 1 {
            return Scalar { bits: element.bits(), parts: self.parts(node) };
        }
        if self.parts[node].is_empty() {
            self.copy_leaf(node);
        }
        self.lane_of(element, &self.part_lists[self.parts[node]], lane)
    }

    pub(super) fn lane_of(&self, element: Type, parts: &[Node], lane: u32) -> Scalar {
        let count = self.part_count(element);
        Scalar { bits: element.bits(), parts: Parts::from_slice(&parts[lane as usize * count..][..count]) }
    }

    fn copy_leaf(&mut self, node: Node) -> Parts {
        let ty = self.old[node].ty;
        let parts = match self.old[node].op {
            Op::Constant(value) => self.integer(ty.bits(), value).parts,
            Op::FloatConstant(bits) => self.float_constant(ty, bits.into()).parts,
            Op::Undefined => smallvec![self.out.undefined(self.part_type(ty)); self.part_count(ty)],
            Op::Address(reference, offset) => smallvec![self.address(reference, offset)],
            Op::Frame(Area::Slot(slot)) => smallvec![self.slot_address(slot)],
            frame @ Op::Frame(_) => smallvec![self.out.pure(frame, ty, &[])],
            other => unreachable!("{other:?} is used before it is defined"),
        };
        if parts.iter().all(|&part| self.out.dag[part].op.is_invariant()) {
            self.define(node, &parts);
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

/// The [`Op::Result`] nodes of an old node that does not end its block: they are numbered right after it.
pub(super) fn following(node: Node, count: usize) -> impl Iterator<Item = Node> {
    (1..=count).map(move |offset| node + offset)
}
