//! The rules for constants and computations.

use super::{Checked, Verifier, entry, is_scalar_int, is_sign_extended, items, require, same_type, storable};
use crate::{Class, Conversion, Op, Type, UnaryOp, Value, ValueData};

impl Verifier<'_> {
    /// Returns the type that it must have.
    pub(super) fn constant(&self, ValueData { op, ty, .. }: ValueData) -> Checked<Type> {
        let function = self.function;
        match op {
            Op::Int(value) => {
                require!(is_scalar_int(ty) && ty.bits() <= 64, "an integer constant has type {ty}");
                require!(is_sign_extended(value, ty.bits()), "{value} is not sign-extended from {ty}");
            }
            Op::Float(bits) => {
                require!(ty.is_float() && !ty.is_vector() && ty.bits() <= 64, "a short float has type {ty}");
                require!(bits.unbounded_shr(ty.bits()) == 0, "{bits:#x} has more bits than {ty}");
            }
            Op::Wide(limbs) => {
                let count = items(&function.limbs, limbs)?.len();
                let fits = ty.bits() > 64 && count == ty.bits().div_ceil(64) as usize;
                require!(fits && !ty.is_vector(), "a constant of {count} limbs has type {ty}");
                storable(ty)?;
            }
            Op::Symbol(symbol, _) => return entry(&function.symbols, symbol).and(Ok(self.word)),
            Op::Label(block) => return entry(&function.blocks, block).and(Ok(self.word)),
            Op::String(bytes) => return items(&function.strings, bytes).and(Ok(self.word)),
            Op::Slot(slot) => return entry(&function.slots, slot).and(Ok(self.word)),
            _ => {}
        }
        value_type(ty)
    }

    /// Returns the type that it must have.
    pub(super) fn computation(
        &self,
        ValueData { op, ty, .. }: ValueData,
        operands: &[Value],
    ) -> Checked<Type> {
        let function = self.function;
        value_type(match (op, operands) {
            (Op::Unary(op), &[operand]) => {
                require!(unary_applies(op, ty), "`{}` does not apply to {ty}", op.name());
                function[operand].ty
            }
            (Op::Binary(op, _), &[left, right]) => {
                let class = if op.is_float() { Class::Float } else { Class::Int };
                require!(ty.class() == class, "`{}` does not apply to {ty}", op.name());
                self.pair(left, right)?
            }
            (Op::Offset { .. }, &[base, bytes]) => {
                same_type("an address", ty.element(), self.word).and(self.pair(base, bytes))?
            }
            (Op::Convert(conversion), &[operand]) => {
                let from = value_type(function[operand].ty)?;
                require!(
                    converts(conversion, from, ty),
                    "`{}` cannot make {ty} of {from}",
                    conversion.name()
                );
                ty
            }
            (Op::Slice(ranges), &[operand]) => {
                sliced(function[operand].ty, items(&function.bit_ranges, ranges)?)?
            }
            (Op::Compare(condition), &[left, right]) => {
                let compared = self.pair(left, right)?;
                let applies = compared.class() == condition.class();
                require!(applies, "`{}` does not apply to {compared}", condition.name());
                compared.with_element(Type::BOOL)
            }
            (Op::SetFlags, &[left, right]) => {
                let compared = storable(self.pair(left, right)?)?;
                require!(!compared.is_vector(), "{compared} sets no condition codes");
                compared.flags()
            }
            (Op::ReadFlags(condition), &[flags]) => {
                let flags = function[flags].ty;
                require!(condition.reads(flags), "`{}` cannot be read from {flags}", condition.name());
                Type::BOOL
            }
            (Op::Select, &[condition, if_true, if_false]) => {
                let condition = function[condition].ty;
                let chooses = condition == Type::BOOL || condition == ty.with_element(Type::BOOL);
                require!(chooses, "{condition} cannot choose between values of {ty}");
                self.pair(if_true, if_false)?
            }
            (Op::Vector, lanes) => {
                let count = lanes.len();
                require!(ty.is_vector() && count == ty.lanes() as usize, "{ty} is made of {count} lanes");
                lanes
                    .iter()
                    .try_for_each(|&lane| self.expect("a lane", lane, ty.element()))
                    .and(storable(ty))?
            }
            (Op::Lane(lane), &[vector]) => self.vector_with(vector, lane)?.element(),
            (Op::WithLane(lane), &[vector, value]) => {
                self.expect("a lane", value, ty.element()).and(self.vector_with(vector, lane))?
            }
            (Op::After, &[value, control]) => {
                require!(function[control].op == Op::Control, "{control} defines no control cell");
                function[value].ty
            }
            (Op::Expect, &[value, likely]) => self.pair(value, likely)?,
            (Op::Inquire(_), &[_, otherwise]) => function[otherwise].ty,
            _ => return Err(format!("{op:?} with {} operands is no instruction", operands.len())),
        })
    }

    /// The type that two operands share.
    fn pair(&self, left: Value, right: Value) -> Checked<Type> {
        let ty = self.function[left].ty;
        self.expect("the second operand", right, ty).and(value_type(ty))
    }

    fn vector_with(&self, vector: Value, lane: u32) -> Checked<Type> {
        let ty = self.function[vector].ty;
        require!(ty.is_vector() && lane < ty.lanes(), "{ty} has no lane {lane}");
        Ok(ty)
    }
}

fn value_type(ty: Type) -> Checked<Type> {
    require!(ty != Type::NOTHING, "a value is missing");
    require!(!ty.is_float() || matches!(ty.bits(), 16 | 32 | 64 | 128), "{ty} is no float format");
    Ok(ty)
}

pub(crate) fn unary_applies(op: UnaryOp, ty: Type) -> bool {
    use UnaryOp::*;
    match op {
        Neg | Not | CountOnes | LeadingZeros | TrailingZeros | ReverseBits => ty.is_int(),
        SwapBytes => ty.is_int() && ty.bits().is_multiple_of(8),
        Freeze => ty.is_int() || ty.is_float(),
        FNeg | FAbs | FSqrt | FSin | FCos => ty.is_float(),
    }
}

pub(crate) fn converts(conversion: Conversion, from: Type, to: Type) -> bool {
    use Conversion::*;
    let lanewise =
        |source, result| from.class() == source && to.class() == result && from.with_element(to) == to;
    match conversion {
        SignExtend | ZeroExtend | ExtendNonNegative => {
            lanewise(Class::Int, Class::Int) && from.bits() < to.bits()
        }
        Truncate => lanewise(Class::Int, Class::Int) && from.bits() > to.bits(),
        FloatExtend => lanewise(Class::Float, Class::Float) && from.bits() < to.bits(),
        FloatRound => lanewise(Class::Float, Class::Float) && from.bits() > to.bits(),
        FloatToSigned | FloatToUnsigned => lanewise(Class::Float, Class::Int),
        SignedToFloat | UnsignedToFloat => lanewise(Class::Int, Class::Float),
        Bits => storable(from).and(storable(to)).is_ok() && from.total_bits() == to.total_bits(),
    }
}

pub(crate) fn sliced(from: Type, ranges: &[(u32, u32)]) -> Checked<Type> {
    require!(is_scalar_int(from), "{from} cannot be sliced");
    let mut bits = 0;
    for &(highest, lowest) in ranges {
        require!(lowest <= highest && highest < from.bits(), "{from} has no bits {highest}:{lowest}");
        bits += highest - lowest + 1;
        require!(bits <= Type::MAX_BITS, "a slice is wider than {} bits", Type::MAX_BITS);
    }
    require!(bits > 0, "a slice is empty");
    Ok(Type::int(bits))
}
