//! Reversing and regrouping bits.

use base::{low_mask, sign_extend, zero_extend};
use rtl::{BinaryOp, Conversion, Extension, Type};

use super::{Legalizer, Parts, Scalar};
use crate::{Node, Op};

impl Legalizer<'_> {
    /// Reverses the order of the groups of `unit` bits.
    pub(super) fn reverse(&mut self, value: &Scalar, unit: u32) -> Scalar {
        use BinaryOp::*;
        let width = value.bits.next_power_of_two().min(self.word_bits);
        let mut parts: Parts = value.parts.iter().rev().copied().collect();
        for word in &mut parts {
            for group in (unit.ilog2()..width.ilog2()).map(|power| 1 << power) {
                let mask = alternate_groups(group, width);
                let shifted = self.out.with_constant(ShrU, *word, group.into());
                let down = self.out.with_constant(And, shifted, mask);
                // The last step moves the upper half to where no bit matters.
                let kept = if 2 * group == width { *word } else { self.out.with_constant(And, *word, mask) };
                let up = self.out.with_constant(Shl, kept, group.into());
                *word = self.out.binary(Or, up, down);
            }
        }
        let padded = Scalar { bits: width * parts.len() as u32, parts };
        self.field(&padded, padded.bits - value.bits, value.bits)
    }

    /// The `bits` bits of a value from `offset` up.
    pub(super) fn field(&mut self, value: &Scalar, offset: u32, bits: u32) -> Scalar {
        let word = self.word_bits;
        let parts = (offset..offset + bits).step_by(word as usize).map(|start| {
            let (index, shift) = ((start / word) as usize, start % word);
            let low = self.out.with_constant(BinaryOp::ShrU, value.parts[index], shift.into());
            if shift == 0 || offset + bits <= start + word - shift {
                return low;
            }
            let high = self.out.with_constant(BinaryOp::Shl, value.parts[index + 1], (word - shift).into());
            self.out.binary(BinaryOp::Or, low, high)
        });
        Scalar { bits, parts: parts.collect() }
    }

    /// One integer from several, the lowest first.
    pub(super) fn join(&mut self, pieces: &[Scalar]) -> Scalar {
        let (word, bits) = (self.word_bits, pieces.iter().map(|piece| piece.bits).sum());
        let mut joined = self.integer(bits, 0);
        let mut offset = 0;
        for piece in pieces {
            let end = offset + piece.bits;
            let clean = if end == bits { piece.clone() } else { self.filled(piece, Extension::Zero) };
            for (start, &part) in (offset..end).step_by(word as usize).zip(&clean.parts) {
                let (index, shift) = ((start / word) as usize, start % word);
                let low = self.out.with_constant(BinaryOp::Shl, part, shift.into());
                joined.parts[index] = self.out.binary(BinaryOp::Or, joined.parts[index], low);
                if shift > 0 && end > start + word - shift {
                    joined.parts[index + 1] =
                        self.out.with_constant(BinaryOp::ShrU, part, (word - shift).into());
                }
            }
            offset = end;
        }
        joined
    }

    /// The same integer with zeros above it, for one that will share a word with others. A broken promise
    /// makes its known bits wrong, and must not spoil its neighbours.
    pub(super) fn confined(&mut self, value: &Scalar) -> Scalar {
        if value.bits.is_multiple_of(self.word_bits) {
            return value.clone();
        }
        let frozen = self.freeze(value.clone());
        Scalar { bits: value.bits, ..self.filled(&frozen, Extension::Zero) }
    }

    pub(super) fn reinterpret(&mut self, from: Type, parts: &[Node], to: Type) -> Parts {
        let whole = self.pack(from, parts);
        self.unpack(&whole, to)
    }

    /// A value of any type as one integer. The first lane gives the most significant bits.
    pub(super) fn pack(&mut self, ty: Type, parts: &[Node]) -> Scalar {
        let lanes = (0..ty.lanes()).rev().map(|index| {
            let lane = self.lane_of(ty.element(), parts, index);
            let bits = self.bits_of(ty.element(), &lane);
            if index == 0 { bits } else { self.confined(&bits) }
        });
        let lanes: Vec<Scalar> = lanes.collect();
        self.join(&lanes)
    }

    pub(super) fn unpack(&mut self, whole: &Scalar, ty: Type) -> Parts {
        let fields = (0..ty.lanes()).rev().flat_map(|lane| {
            let field = self.field(whole, lane * ty.bits(), ty.bits());
            self.with_bits(ty.element(), &field).parts
        });
        fields.collect()
    }

    /// A scalar of any type as an integer.
    pub(super) fn bits_of(&mut self, ty: Type, value: &Scalar) -> Scalar {
        if !self.has_registers_for(ty) {
            return value.clone();
        }
        if let Some(bits) = self.float_constant_bits(value.low()) {
            return self.integer(ty.bits(), sign_extend(bits as i64, ty.bits()));
        }
        if ty.bits() > self.word_bits {
            let words = self.split_double(value.low());
            return self.of_words(words);
        }
        Scalar::one(ty.bits(), self.change_registers(value.low(), ty.bytes(), self.machine.word))
    }

    /// The scalar of any type that has these bits.
    pub(super) fn with_bits(&mut self, ty: Type, bits: &Scalar) -> Scalar {
        if !self.has_registers_for(ty) {
            return bits.clone();
        }
        if ty.bits() > self.word_bits {
            return Scalar::one(ty.bits(), self.join_double([bits.low(), bits.high()]));
        }
        let word = self.out.low_bits(bits.low(), ty.bits());
        match self.out.dag.constant(word) {
            Some(constant) => self.float_constant(ty, zero_extend(constant, ty.bits()).into()),
            None => Scalar::one(ty.bits(), self.change_registers(word, ty.bytes(), ty)),
        }
    }

    /// Moves so many low bytes between an integer and a float register.
    fn change_registers(&mut self, value: Node, bytes: u32, to: Type) -> Node {
        match self.out.dag[value].op {
            Op::Undefined => self.out.undefined(to),
            Op::Convert(Conversion::Bits) if self.out.ty(self.out.dag.operand(value, 0)) == to => {
                self.out.dag.operand(value, 0)
            }
            _ => (self.out.reload(value, bytes, to))
                .unwrap_or_else(|| self.out.pure(Op::Convert(Conversion::Bits), to, &[value])),
        }
    }
}

/// The low `group` bits of every `2 * group`, within `width` bits: 0x5555, 0x3333, 0x0f0f and so on.
pub(super) fn alternate_groups(group: u32, width: u32) -> i64 {
    ((u64::MAX / ((1 << group) + 1)) & low_mask(width)) as i64
}
