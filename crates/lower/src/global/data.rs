//! Turns the parts of an initialiser into pieces of big-endian data.

use rtl::unit::Piece;
use rtl::{Conversion, Op, Value};

use super::fold::{Folded, UNKNOWN_VALUE};
use crate::builder::{Builder, unsigned};
use crate::read::Part;

/// A shorter run of zeros between bytes is cheaper as bytes than as a piece.
const SHORTEST_ZERO_PIECE: u64 = 32;

/// Zeros are never written: they are the gaps between the things that are.
#[derive(Default)]
pub(super) struct DataWriter {
    pieces: Vec<Piece>,
    length: u64,
}

impl DataWriter {
    pub(super) fn write(&mut self, rtl: &mut Builder, offset: u64, part: Part) -> Result<(), &'static str> {
        match part {
            Part::Scalar(scalar) => {
                self.scalar(rtl, offset, scalar).ok_or(UNKNOWN_VALUE)?;
                rtl.clear_values();
            }
            Part::Bytes(bytes) => self.bytes(offset, bytes),
            Part::Filled { .. } => {}
        }
        Ok(())
    }

    pub(super) fn finish(mut self, length: u64) -> Vec<Piece> {
        self.pad_to(length);
        self.pieces
    }

    fn scalar(&mut self, rtl: &Builder, offset: u64, scalar: Value) -> Option<()> {
        let ty = rtl.ty(scalar);
        let end = offset + u64::from(ty.bytes());
        let last_bytes = |bits: u64| (bits & u64::MAX >> (64 - ty.bits())).to_be_bytes();
        match rtl.op(scalar) {
            Op::Int(value) => self.bytes(offset, &last_bytes(value as u64)[8 - ty.bytes() as usize..]),
            Op::Float(bits) => self.bytes(offset, &last_bytes(bits)[8 - ty.bytes() as usize..]),
            Op::Vector if ty.bits().is_multiple_of(8) => {
                let offsets = (offset..).step_by(ty.element().bytes() as usize);
                for (&lane, offset) in rtl.operands(scalar).iter().zip(offsets) {
                    self.scalar(rtl, offset, lane)?;
                }
            }
            Op::Convert(Conversion::ZeroExtend) if !ty.is_vector() => {
                let narrow = rtl.operand(scalar, 0);
                self.scalar(rtl, end - u64::from(rtl.ty(narrow).bytes()), narrow)?;
            }
            _ => match Folded::new(rtl, scalar)? {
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
