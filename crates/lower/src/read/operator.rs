//! The operators that are both instructions and constant expressions. Each is read from after its flags.

use rtl::{BinaryOp, Conversion, NoWrap, Op, Type, Value};
use syntax::llvm::SyntaxKind as K;

use super::{Reader, Wanted};
use crate::Result;
use crate::types::{Shape, Ty};

#[derive(Clone, Copy, Default)]
pub(crate) struct Promises {
    no_wrap: NoWrap,
    /// `disjoint` or `exact`: no bit is lost.
    lossless: bool,
    non_negative: bool,
    in_bounds: bool,
    pub(crate) no_signed_zeros: bool,
}

/// The sum that a `getelementptr` has reached.
struct ElementAddress {
    variable: Value,
    /// Added last, where an addressing mode can take it.
    constant: u64,
}

impl Reader<'_> {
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
                K::Flag => promises.no_signed_zeros |= matches!(self.cursor.text(), "nsz" | "fast"),
                _ => return promises,
            }
            self.cursor.advance();
        }
    }

    /// Any binary opcode but `frem`.
    pub(crate) fn binary(&mut self, opcode: K, promises: Promises) -> Result<(Ty, Value)> {
        let lossless = if promises.lossless { NoWrap::BOTH } else { NoWrap::NONE };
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
            K::FAdd => (BinaryOp::FAdd, NoWrap::NONE),
            K::FSub => (BinaryOp::FSub, NoWrap::NONE),
            K::FMul => (BinaryOp::FMul, NoWrap::NONE),
            _ => (BinaryOp::FDiv, NoWrap::NONE),
        };
        let (ty, left, right) =
            self.operand_pair(if op.is_float() { Wanted::Floats } else { Wanted::Ints })?;
        Ok((ty, self.rtl.apply(Op::Binary(op, no_wrap), [left, right])))
    }

    /// Two operands of one type, which only a constant expression repeats.
    #[inline]
    pub(crate) fn operand_pair(&mut self, wanted: Wanted) -> Result<(Ty, Value, Value)> {
        let (ty, left) = self.typed(wanted)?;
        self.cursor.expect(K::Comma)?;
        if self.nesting > 0 {
            self.expect_type(ty)?;
        }
        Ok((ty, left, self.scalar(ty, self.rtl.ty(left))?))
    }

    pub(crate) fn cast(&mut self, opcode: K, promises: Promises) -> Result<(Ty, Value)> {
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
            _ => cast_fault(conversion, resizes, self.rtl.ty(value), shape),
        };
        if let Some(fault) = fault {
            let (opcode, from, to) = (opcode.description(), self.types.show(from), self.types.show(to));
            return Err(self
                .cursor
                .error_since(mark, format!("{opcode} cannot make `{to}` of `{from}`: {fault}")));
        }
        let converted = match resizes {
            true => self.rtl.resize(conversion, value, shape.bits()),
            false => self.rtl.convert(conversion, value, shape),
        };
        Ok((to, converted))
    }

    /// `getelementptr`
    pub(crate) fn element_address(&mut self, promises: Promises) -> Result<(Ty, Value)> {
        let (mut ty, layout) = self.sized_type()?;
        self.cursor.expect(K::Comma)?;
        let base = self.typed(Wanted::Pointers)?.1;
        let mut sum = ElementAddress { variable: base, constant: 0 };
        let mut is_first = true;
        while self.eat_operand_comma() {
            let mark = self.cursor.mark();
            let (_, index) = self.typed(Wanted::Ints)?;
            let known = self.uniform_constant(index);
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
                    (ty, sum.constant) = (field.ty, sum.constant.wrapping_add(field.offset));
                    0
                }
            };
            is_first = false;
            self.add_index(&mut sum, index, known, stride)
                .map_err(|fault| self.cursor.error_since(mark, fault))?;
        }
        // The parts are added in another order, so only the whole is known to stay in the object.
        let address =
            self.rtl.displace(sum.variable, sum.constant, promises.in_bounds && sum.variable == base);
        Ok((Ty::Pointer(self.rtl.ty(address)), address))
    }

    #[inline]
    fn add_index(
        &mut self,
        sum: &mut ElementAddress,
        index: Value,
        known: Option<i64>,
        stride: u64,
    ) -> std::result::Result<(), &'static str> {
        if self.rtl.ty(index).is_vector() {
            sum.variable = self.in_lanes_of(index, sum.variable)?;
        }
        if let Some(index) = known {
            sum.constant = sum.constant.wrapping_add(stride.wrapping_mul(index as u64));
        } else if stride != 0 {
            let index = self.in_lanes_of(sum.variable, index)?;
            let index = self.rtl.resize(Conversion::SignExtend, index, self.rtl.word.bits());
            let offset = self.rtl.scale(index, stride);
            sum.variable = self.rtl.apply(Op::Offset { in_bounds: false }, [sum.variable, offset]);
        }
        Ok(())
    }

    /// Repeats a scalar to go with a vector.
    fn in_lanes_of(&mut self, other: Value, value: Value) -> std::result::Result<Value, &'static str> {
        let (wanted, shape) = (self.rtl.ty(other), self.rtl.ty(value));
        if wanted.with_element(shape) == shape {
            Ok(value)
        } else if shape.is_vector() {
            Err("the vectors in a `getelementptr` must all have the same number of lanes")
        } else {
            Ok(self.rtl.splat(wanted, value))
        }
    }

    /// An integer constant, or a vector that repeats one.
    #[inline]
    fn uniform_constant(&self, value: Value) -> Option<i64> {
        let Op::Vector = self.rtl.op(value) else { return self.rtl.as_int(value) };
        let mut lanes = self.rtl.operands(value).iter().map(|&lane| self.rtl.as_int(lane));
        lanes.next()?.filter(|&first| lanes.all(|lane| lane == Some(first)))
    }

    /// Passes a comma, unless metadata follows it.
    #[inline]
    pub(crate) fn eat_operand_comma(&mut self) -> bool {
        self.cursor.peek_ahead(1) != K::MetadataName && self.cursor.eat(K::Comma)
    }
}

/// Why a conversion cannot go from one type to the other.
pub(crate) fn cast_fault(
    conversion: Conversion,
    any_width: bool,
    from: Type,
    to: Type,
) -> Option<&'static str> {
    use Conversion::*;
    match conversion {
        Bits => (from.total_bits() != to.total_bits()).then_some("their sizes differ"),
        _ if from.with_element(to) != to => Some("their lanes differ"),
        _ if any_width => None,
        Truncate | FloatRound => (to.bits() >= from.bits()).then_some("the result must be narrower"),
        SignExtend | ZeroExtend | ExtendNonNegative | FloatExtend => {
            (to.bits() <= from.bits()).then_some("the result must be wider")
        }
        FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat => None,
    }
}
