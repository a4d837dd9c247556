//! The operators that are both instructions and constant expressions. Each is read from after its flags.

use rtl::{BinaryOp, Conversion, NoWrap};
use smallvec::SmallVec;
use syntax::llvm::SyntaxKind as K;

use super::{Names, Parser};
use crate::Result;
use crate::ir::{Compound, Operand, Operation, cast_fault};
use crate::types::{Shape, Ty, Wanted};

#[derive(Clone, Copy, Default)]
pub(crate) struct Promises {
    no_wrap: NoWrap,
    /// `disjoint` or `exact`: no bit is lost.
    lossless: bool,
    non_negative: bool,
    in_bounds: bool,
    pub(crate) no_signed_zeros: bool,
    /// How many of the fast-math flags it has that together make floats real numbers.
    liberties: u32,
}

const ALL_LIBERTIES: u32 = 5;

impl<'a, N: Names<'a>> Parser<'a, N> {
    #[inline]
    pub(crate) fn promises(&mut self) -> Promises {
        let mut promises = Promises::default();
        loop {
            match self.cursor.peek() {
                K::Nsw => promises.no_wrap.signed = true,
                K::Nuw => promises.no_wrap.unsigned = true,
                K::Disjoint | K::Exact => promises.lossless = true,
                K::NonNeg => promises.non_negative = true,
                K::InBounds => promises.in_bounds = true,
                K::Flag => {
                    promises.no_signed_zeros |= matches!(self.cursor.text(), "nsz" | "fast");
                    let is_needed =
                        matches!(self.cursor.text(), "reassoc" | "nnan" | "ninf" | "nsz" | "arcp");
                    promises.liberties +=
                        if self.cursor.text() == "fast" { ALL_LIBERTIES } else { is_needed.into() };
                }
                _ => return promises,
            }
            self.cursor.advance();
        }
    }

    /// Any binary opcode but `frem`.
    pub(crate) fn binary(&mut self, opcode: K, promises: Promises) -> Result<(Ty, Operation<'a>)> {
        let lossless = if promises.lossless { NoWrap::BOTH } else { NoWrap::NONE };
        let is_fast = promises.liberties >= ALL_LIBERTIES && self.module.wants_hints();
        let fast = if is_fast { NoWrap::BOTH } else { NoWrap::NONE };
        let (op, no_wrap) = match opcode {
            K::Add => (BinaryOp::Add, promises.no_wrap),
            K::Sub => (BinaryOp::Sub, promises.no_wrap),
            K::Mul => (BinaryOp::Mul, promises.no_wrap),
            K::Shl => (BinaryOp::Shl, promises.no_wrap),
            K::Or => (BinaryOp::Or, lossless),
            K::And => (BinaryOp::And, NoWrap::NONE),
            K::Xor => (BinaryOp::Xor, NoWrap::NONE),
            K::LShr => (BinaryOp::ShrU, NoWrap::NONE),
            K::AShr => (BinaryOp::ShrS, NoWrap::NONE),
            K::UDiv => (BinaryOp::DivU, lossless),
            K::SDiv => (BinaryOp::DivS, lossless),
            K::URem => (BinaryOp::RemU, NoWrap::NONE),
            K::SRem => (BinaryOp::RemS, NoWrap::NONE),
            K::FAdd => (BinaryOp::FAdd, fast),
            K::FSub => (BinaryOp::FSub, fast),
            K::FMul => (BinaryOp::FMul, fast),
            _ => (BinaryOp::FDiv, fast),
        };
        let (ty, operands) = self.operand_pair(if op.is_float() { Wanted::Floats } else { Wanted::Ints })?;
        Ok((ty, Operation::Binary(op, no_wrap, operands)))
    }

    /// Two operands of one type, which only a constant expression repeats.
    #[inline]
    pub(crate) fn operand_pair(&mut self, wanted: Wanted) -> Result<(Ty, [Operand<'a>; 2])> {
        let (ty, left) = self.typed(wanted)?;
        self.cursor.expect(K::Comma)?;
        if self.nesting > 0 {
            self.expect_type(ty)?;
        }
        let right = self.scalar(ty, left.shape())?;
        Ok((ty, [left, right]))
    }

    pub(crate) fn cast(&mut self, opcode: K, promises: Promises) -> Result<(Ty, Operation<'a>)> {
        use Conversion::*;
        use Wanted::{Floats, Ints, OneCell, Pointers};
        let (source, conversion, result) = match opcode {
            K::Trunc => (Ints, Truncate, Ints),
            K::ZExt if promises.non_negative => (Ints, ExtendNonNegative, Ints),
            K::ZExt => (Ints, ZeroExtend, Ints),
            K::SExt => (Ints, SignExtend, Ints),
            K::FpTrunc => (Floats, FloatRound, Floats),
            K::FpExt => (Floats, FloatExtend, Floats),
            K::FpToUi => (Floats, FloatToUnsigned, Ints),
            K::FpToSi => (Floats, FloatToSigned, Ints),
            K::UiToFp if !promises.non_negative => (Ints, UnsignedToFloat, Floats),
            K::UiToFp | K::SiToFp => (Ints, SignedToFloat, Floats),
            K::PtrToInt | K::PtrToAddr => (Pointers, ZeroExtend, Ints),
            K::IntToPtr => (Ints, ZeroExtend, Pointers),
            K::AddrSpaceCast => (Pointers, Bits, Pointers),
            _ => (OneCell, Bits, OneCell),
        };
        let mark = self.cursor.mark();
        let (from, value) = self.typed(source)?;
        self.cursor.expect(K::To)?;
        let (to, shape) = self.cell_type(result)?;
        let resizes = matches!(opcode, K::PtrToInt | K::PtrToAddr | K::IntToPtr);
        let fault = match conversion {
            Bits if Pointers.accepts(from) != Pointers.accepts(to) => {
                Some("that takes `ptrtoint` or `inttoptr`")
            }
            _ => cast_fault(conversion, resizes, value.shape(), shape),
        };
        if let Some(fault) = fault {
            let (opcode, from, to) = (opcode.description(), self.types.show(from), self.types.show(to));
            return Err(self
                .cursor
                .error_since(mark, format!("{opcode} cannot make `{to}` of `{from}`: {fault}")));
        }
        let conversion = if resizes && shape.bits() < value.shape().bits() { Truncate } else { conversion };
        Ok((to, Operation::Convert(conversion, value, shape)))
    }

    /// `getelementptr`
    pub(crate) fn element_address(&mut self, promises: Promises) -> Result<(Ty, Operation<'a>)> {
        let (mut ty, layout) = self.sized_type()?;
        self.cursor.expect(K::Comma)?;
        let base = self.typed(Wanted::Pointers)?.1;
        let (mut result, mut indices, mut offset) = (base.shape(), SmallVec::new(), 0_u64);
        let mut is_first = true;
        while self.eat_operand_comma() {
            let mark = self.cursor.mark();
            let (_, index) = self.typed(Wanted::Ints)?;
            let known = uniform_constant(&index);
            let stride = match (ty, self.types.shape(ty)) {
                _ if is_first => layout.bytes,
                (_, Some(Shape::Array { element, .. })) => {
                    ty = element;
                    self.types.layout(element).bytes
                }
                // Unlike an array's elements, lanes have no padding.
                (Ty::Number(shape) | Ty::Pointer(shape), _) if shape.is_vector() => {
                    ty = ty.reshaped(shape.element());
                    shape.element().bytes().into()
                }
                _ => {
                    let Some(field) = known.and_then(|index| self.types.field(ty, index as u64)) else {
                        let message = format!("`{}` has no such field", self.types.show(ty));
                        return Err(self.cursor.error_since(mark, message));
                    };
                    (ty, offset) = (field.ty, offset.wrapping_add(field.offset));
                    0
                }
            };
            is_first = false;
            let shape = index.shape();
            if shape.is_vector() {
                if result.is_vector() && result.lanes() != shape.lanes() {
                    let message = "the vectors in a `getelementptr` must all have the same number of lanes";
                    return Err(self.cursor.error_since(mark, message));
                }
                result = shape.with_element(result);
            }
            match index {
                Operand::Number(_, index) => offset = offset.wrapping_add(stride.wrapping_mul(index as u64)),
                index => indices.push((index, stride)),
            }
        }
        let in_bounds = promises.in_bounds;
        Ok((Ty::Pointer(result), Operation::ElementAddress { base, indices, offset, in_bounds }))
    }

    /// Passes a comma, unless metadata follows it.
    #[inline]
    pub(crate) fn eat_operand_comma(&mut self) -> bool {
        self.cursor.peek_ahead(1) != K::MetadataName && self.cursor.eat(K::Comma)
    }
}

/// An integer constant, or a vector that repeats one.
#[inline]
fn uniform_constant(operand: &Operand) -> Option<i64> {
    match operand {
        Operand::Number(_, number) => Some(*number),
        Operand::Compound(_, constant) if let Compound::Splat(Operand::Number(_, number)) = **constant => {
            Some(number)
        }
        _ => None,
    }
}
