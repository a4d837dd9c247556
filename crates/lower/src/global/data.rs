//! Turns the parts of an initialiser into pieces of big-endian data.

use rtl::Conversion;
use rtl::unit::Piece;

use super::fold::{Folded, UNKNOWN_VALUE};
use crate::bits::unsigned;
use crate::ir::{Compound, Operand, Operation};
use crate::parser::Part;

/// A shorter run of zeros between bytes is cheaper as bytes than as a piece.
const SHORTEST_ZERO_PIECE: u64 = 32;

/// Zeros are never written: they are the gaps between the things that are.
pub(super) struct DataWriter {
    pieces: Vec<Piece>,
    length: u64,
}

impl DataWriter {
    /// Most variables are one piece, and a build keeps them all.
    pub(super) fn new() -> DataWriter {
        DataWriter { pieces: Vec::with_capacity(1), length: 0 }
    }

    pub(super) fn write(&mut self, offset: u64, part: Part) -> Result<(), &'static str> {
        match part {
            Part::Scalar(scalar) => self.scalar(offset, &scalar).ok_or(UNKNOWN_VALUE)?,
            Part::Bytes(bytes) => self.bytes(offset, bytes),
            Part::Filled { .. } => {}
        }
        Ok(())
    }

    pub(super) fn finish(mut self, length: u64) -> Vec<Piece> {
        self.pad_to(length);
        self.pieces
    }

    fn scalar(&mut self, offset: u64, scalar: &Operand) -> Option<()> {
        let ty = scalar.shape();
        let end = offset + u64::from(ty.bytes());
        match scalar {
            &Operand::Number(_, bits) if ty.bits() <= 64 => {
                let bits = bits as u64 & u64::MAX >> (64 - ty.bits());
                self.bytes(offset, &bits.to_be_bytes()[8 - ty.bytes() as usize..]);
            }
            _ if scalar.lane(0).is_some() && ty.bits().is_multiple_of(8) => {
                let offsets = (offset..).step_by(ty.element().bytes() as usize);
                for (position, offset) in (0..ty.lanes()).zip(offsets) {
                    self.scalar(offset, scalar.lane(position)?)?;
                }
            }
            Operand::Compound(_, constant)
                if let Compound::Expression(Operation::Convert(Conversion::ZeroExtend, narrow, _)) =
                    &**constant
                    && !ty.is_vector() =>
            {
                self.scalar(end - u64::from(narrow.shape().bytes()), narrow)?;
            }
            _ => match Folded::new(scalar)? {
                Folded { target: None, minus: None, addend } => {
                    let (_, significant) = unsigned(&addend, ty.total_bits()).to_bytes_be();
                    self.bytes(end - significant.len() as u64, &significant);
                }
                Folded { target, minus, addend } if matches!(ty.total_bits(), 8 | 16 | 32 | 64) => {
                    self.pad_to(offset);
                    let (bytes, addend) = (ty.bytes() as u8, addend.try_into().ok()?);
                    self.pieces.push(Piece::Address { bytes, target: target?, minus, addend });
                    self.length = end;
                }
                _ => return None,
            },
        }
        Some(())
    }

    fn bytes(&mut self, offset: u64, bytes: &[u8]) {
        if bytes.iter().all(|&byte| byte == 0) {
            return;
        }
        self.pad_to(offset);
        match self.pieces.last_mut() {
            Some(Piece::Bytes(run)) => run.extend_from_slice(bytes),
            _ => self.pieces.push(Piece::Bytes(bytes.to_vec())),
        }
        self.length += bytes.len() as u64;
    }

    fn pad_to(&mut self, offset: u64) {
        match (offset - self.length, self.pieces.last_mut()) {
            (0, _) => {}
            (gap @ ..SHORTEST_ZERO_PIECE, Some(Piece::Bytes(run))) => run.resize(run.len() + gap as usize, 0),
            (gap, _) => self.pieces.push(Piece::Zeros(gap)),
        }
        self.length = offset;
    }
}
