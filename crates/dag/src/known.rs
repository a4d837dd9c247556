//! What is known of a legal integer's bits.

use base::{IndexVec, low_mask};
use rtl::{BinaryOp, Conversion, Extension, Type, UnaryOp};

use crate::{Area, Dag, Node, Op};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Known {
    /// The bits that may be set.
    pub possible: u64,
    /// The value fits a signed integer of this width.
    pub signed_bits: u32,
}

impl Known {
    const NOTHING: Known = Known { possible: u64::MAX, signed_bits: 64 };

    pub fn of(dag: &Dag, known: &IndexVec<Node, Known>, op: Op, ty: Type, operands: &[Node]) -> Known {
        if !ty.is_int() || ty == Type::NOTHING {
            return Known::NOTHING;
        }
        let operand = |position: usize| known[operands[position]];
        let found = match op {
            Op::Constant(value) => {
                Known { possible: value as u64, signed_bits: 65 - (value ^ value >> 63).leading_zeros() }
            }
            Op::Frame(Area::Slot(slot)) => Known::possible(!(dag.slots[slot].align.bytes() - 1)),
            Op::Compare(_) | Op::CompareLow(_) | Op::ComparePair(_) => Known::possible(1),
            Op::Unary(UnaryOp::CountOnes) => Known::possible(127),
            Op::Convert(Conversion::Bits) => Known::possible(low_mask(dag[operands[0]].ty.bits())),
            Op::Load(memory) | Op::LoadInvariant(memory) => {
                Known::NOTHING.extended(memory.extension, u32::from(memory.bytes) * 8)
            }
            Op::ExtendIn(extension, bits) | Op::Assert(extension, bits) => {
                operand(0).extended(extension, bits.into())
            }
            Op::After => operand(0),
            Op::Select => operand(1).either(operand(2)),
            Op::ShiftLow(extension) => {
                let count = dag.constant(operands[1]).map(|count| count as u32 & 31);
                operand(0).extended(extension, 32).shifted_right(extension, count, 64)
            }
            Op::Binary(op, _) => {
                let count = dag.constant(operands[1]).map(|count| count as u32 & (ty.bits() - 1));
                Known::of_binary(op, operand(0), operand(1), count, ty.bits())
            }
            _ => Known::NOTHING,
        };
        let possible = found.possible & low_mask(ty.bits());
        Known { possible, signed_bits: found.signed_bits.min(65 - possible.leading_zeros()).min(ty.bits()) }
    }

    fn of_binary(op: BinaryOp, left: Known, right: Known, count: Option<u32>, width: u32) -> Known {
        let signed_bits = left.signed_bits.max(right.signed_bits);
        let aligned = |zeros: u32| !low_mask(zeros);
        let common_zeros = (left.possible | right.possible).trailing_zeros();
        match op {
            BinaryOp::And => Known { possible: left.possible & right.possible, signed_bits },
            BinaryOp::Or | BinaryOp::Xor => left.either(right),
            BinaryOp::Add => {
                let largest = left.possible.saturating_add(right.possible);
                let possible = low_mask(64 - largest.leading_zeros()) & aligned(common_zeros);
                Known { possible, signed_bits: signed_bits + 1 }
            }
            BinaryOp::Sub => Known { possible: aligned(common_zeros), signed_bits: signed_bits + 1 },
            BinaryOp::Mul => Known {
                possible: low_mask(left.unsigned_bits() + right.unsigned_bits())
                    & aligned(left.possible.trailing_zeros() + right.possible.trailing_zeros()),
                signed_bits: left.signed_bits + right.signed_bits,
            },
            BinaryOp::DivU => Known::possible(low_mask(left.unsigned_bits())),
            BinaryOp::DivS => Known { possible: u64::MAX, signed_bits: left.signed_bits + 1 },
            BinaryOp::Shl => count.map_or(Known::NOTHING, |count| Known {
                possible: left.possible << count,
                signed_bits: left.signed_bits + count,
            }),
            BinaryOp::ShrU => left.shifted_right(Extension::Zero, count, width),
            BinaryOp::ShrS => left.shifted_right(Extension::Sign, count, width),
            _ => Known::NOTHING,
        }
    }

    fn possible(possible: u64) -> Known {
        Known { possible, signed_bits: 64 }
    }

    fn either(self, other: Known) -> Known {
        Known {
            possible: self.possible | other.possible,
            signed_bits: self.signed_bits.max(other.signed_bits),
        }
    }

    fn extended(self, extension: Extension, bits: u32) -> Known {
        if extension == Extension::Zero || self.possible >> (bits - 1) & 1 == 0 {
            Known::possible(self.possible & low_mask(bits))
        } else {
            Known { possible: self.possible | !low_mask(bits), signed_bits: self.signed_bits.min(bits) }
        }
    }

    fn shifted_right(self, extension: Extension, count: Option<u32>, width: u32) -> Known {
        if extension == Extension::Zero || self.unsigned_bits() < width {
            Known::possible(count.map_or(low_mask(self.unsigned_bits()), |count| self.possible >> count))
        } else {
            Known {
                possible: u64::MAX,
                signed_bits: self.signed_bits.saturating_sub(count.unwrap_or(0)).max(1),
            }
        }
    }

    /// The value fits an unsigned integer of this width.
    pub fn unsigned_bits(self) -> u32 {
        64 - self.possible.leading_zeros()
    }

    pub fn is_extended(self, extension: Extension, bits: u32) -> bool {
        match extension {
            Extension::Sign => self.signed_bits <= bits,
            Extension::Zero => self.unsigned_bits() <= bits,
        }
    }
}
