//! Conversions between widths, and between integers and floats.

use rtl::{BinaryOp, Conversion, Extension, FloatCondition, IntCondition, Type, UnaryOp};

use super::float::format;
use super::routine::mode;
use super::{Legalizer, Scalar};
use crate::Op;

impl Legalizer<'_> {
    pub(super) fn convert(&mut self, conversion: Conversion, from: Type, value: &Scalar, to: Type) -> Scalar {
        match conversion {
            Conversion::SignExtend => self.resize(value, Extension::Sign, to.bits()),
            Conversion::ZeroExtend | Conversion::Truncate => self.resize(value, Extension::Zero, to.bits()),
            Conversion::ExtendNonNegative => {
                let is_signed = self.out.is_extended(
                    value.high(),
                    Extension::Sign,
                    (value.bits - 1) % self.word_bits + 1,
                );
                self.resize(value, if is_signed { Extension::Sign } else { Extension::Zero }, to.bits())
            }
            Conversion::FloatExtend | Conversion::FloatRound => {
                self.between_floats(conversion, from, value, to)
            }
            Conversion::FloatToSigned => self.float_to_integer(Extension::Sign, from, value, to.bits()),
            Conversion::FloatToUnsigned => self.float_to_integer(Extension::Zero, from, value, to.bits()),
            Conversion::SignedToFloat => self.integer_to_float(Extension::Sign, value, to),
            Conversion::UnsignedToFloat => self.integer_to_float(Extension::Zero, value, to),
            Conversion::Bits => Scalar { bits: to.bits(), parts: self.reinterpret(from, &value.parts, to) },
        }
    }

    fn between_floats(&mut self, conversion: Conversion, from: Type, value: &Scalar, to: Type) -> Scalar {
        match (from, to) {
            _ if from == to => value.clone(),
            _ if self.has_registers_for(from) && self.has_registers_for(to) => {
                Scalar::one(to.bits(), self.out.pure(Op::Convert(conversion), to, &[value.low()]))
            }
            (Type::F16, _) => {
                let single = self.widen_half(value);
                self.between_floats(conversion, Type::F32, &single, to)
            }
            _ if let Some(quad) = self.quad_routines(to) => {
                self.call_quad(quad.from_float[usize::from(from == Type::F64)], from, &[value], to)
            }
            (_, Type::F32 | Type::F64) if let Some(quad) = self.quad_routines(from) => {
                self.call_quad(quad.to_float[usize::from(to == Type::F64)], from, &[value], to)
            }
            _ => {
                let stem = if conversion == Conversion::FloatExtend { "extend" } else { "trunc" };
                self.call_on(&format!("__{stem}{}{}2", mode(from), mode(to)), from, &[value], to)
            }
        }
    }

    /// The narrowest integer that an instruction or routine converts and that holds such a value, and
    /// whether it is signed. A signed one is cheaper, so it is preferred.
    fn carrier(&self, extension: Extension, bits: u32) -> (u32, Extension) {
        let signed_bits =
            if extension == Extension::Zero { bits + 1 } else { bits }.next_power_of_two().max(32);
        if signed_bits <= self.word_bits {
            (signed_bits, Extension::Sign)
        } else {
            (bits.next_power_of_two(), extension)
        }
    }

    fn float_to_integer(&mut self, extension: Extension, from: Type, value: &Scalar, bits: u32) -> Scalar {
        if from == Type::F16 {
            let single = self.widen_half(value);
            return self.float_to_integer(extension, Type::F32, &single, bits);
        }
        let (width, extension) = self.carrier(extension, bits);
        let result = if width > 2 * self.word_bits {
            self.float_to_wide(from, value, bits.max(128))
        } else if let Some(quad) = self.quad_routines(from).filter(|_| width <= 64) {
            self.call_quad(quad.to_integer[quad_index(width, extension)], from, &[value], Type::int(width))
        } else if width > self.word_bits || !self.has_registers_for(from) {
            let sign = if extension == Extension::Zero { "uns" } else { "" };
            self.call_on(
                &format!("__fix{sign}{}{}", mode(from), mode(Type::int(width))),
                from,
                &[value],
                Type::int(width),
            )
        } else if extension == Extension::Zero {
            self.float_to_unsigned_word(from, value)
        } else {
            let holder = holder(width);
            let converted = self.out.pure(Op::FloatToInteger, holder, &[value.low()]);
            self.bits_of(holder, &Scalar::one(width, converted))
        };
        self.resize(&result, extension, bits)
    }

    fn float_to_unsigned_word(&mut self, from: Type, value: &Scalar) -> Scalar {
        let bits = self.word_bits;
        let half_range = self.power_of_two(from, bits - 1);
        let is_large = self.float_compare(FloatCondition::Ge, from, value, &half_range);
        let reduced = self.float_binary(BinaryOp::FSub, from, value, &half_range);
        let in_range = self.select(is_large, &reduced, value);
        let converted = self.float_to_integer(Extension::Sign, from, &in_range, bits);
        let top_bit = self.out.with_constant(BinaryOp::Shl, is_large, (bits - 1).into());
        self.binary(BinaryOp::Xor, &converted, &Scalar::one(bits, top_bit))
    }

    /// Shifts the significand by the exponent.
    fn float_to_wide(&mut self, from: Type, value: &Scalar, bits: u32) -> Scalar {
        use BinaryOp::*;
        let (fraction_bits, bias) = format(from);
        let raw = self.bits_of(from, value);
        let exponent = self.field(&raw, fraction_bits, from.bits() - 1 - fraction_bits);
        let exponent = self.resize(&exponent, Extension::Zero, bits);
        let pieces = [self.field(&raw, 0, fraction_bits), self.integer(bits - fraction_bits, 1)];
        let significand = self.join(&pieces);
        let up = self.with_constant(Add, &exponent, -i64::from(bias + fraction_bits));
        let down = self.negate(&up);
        let (raised, lowered) = (self.binary(Shl, &significand, &up), self.binary(ShrU, &significand, &down));
        let has_fraction = self.is_negative(&up);
        let magnitude = self.select(has_fraction, &lowered, &raised);
        let (is_below_one, zero) =
            (self.compare_constant(IntCondition::LtS, &exponent, bias.into()), self.integer(bits, 0));
        let magnitude = self.select(is_below_one, &zero, &magnitude);
        let negative = self.is_negative(&raw);
        self.negate_if(negative, &magnitude)
    }

    fn integer_to_float(&mut self, extension: Extension, value: &Scalar, to: Type) -> Scalar {
        if to == Type::F16 {
            // Whatever single precision has to round is far beyond half precision's range.
            let single = self.integer_to_float(extension, value, Type::F32);
            return self.between_floats(Conversion::FloatRound, Type::F32, &single, to);
        }
        let (width, carried) = self.carrier(extension, value.bits);
        if width > self.leading_bits(to) {
            return self.wide_to_float(extension, value, to);
        }
        let value = self.resize(value, extension, width);
        if width > 2 * self.word_bits {
            return self.halves_to_quad(carried, &value);
        }
        if let Some(quad) = self.quad_routines(to).filter(|_| width <= 64) {
            let filled = self.filled(&value, carried);
            self.call_quad(
                quad.from_integer[quad_index(width, carried)],
                Type::int(filled.bits),
                &[&filled],
                to,
            )
        } else if width > self.word_bits || !self.has_registers_for(to) {
            let (sign, filled) =
                (if carried == Extension::Zero { "un" } else { "" }, self.filled(&value, carried));
            let name = format!("__float{sign}{}{}", mode(Type::int(width)), mode(to));
            self.call_on(&name, Type::int(filled.bits), &[&filled], to)
        } else if carried == Extension::Zero && self.out.known(value.low()).unsigned_bits() == width {
            self.unsigned_word_to_float(&value, to)
        } else {
            let held = self.with_bits(holder(width), &value);
            Scalar::one(to.bits(), self.out.pure(Op::IntegerToFloat, to, &[held.low()]))
        }
    }

    fn unsigned_word_to_float(&mut self, value: &Scalar, to: Type) -> Scalar {
        use BinaryOp::*;
        let is_large = self.is_negative(value);
        let (converted, corrected);
        if format(to).0 >= value.bits {
            converted = self.integer_to_float(Extension::Sign, value, to);
            let range = self.power_of_two(to, value.bits);
            corrected = self.float_binary(FAdd, to, &converted, &range);
        } else {
            // The halved value keeps its last bit, so that it rounds as the whole would.
            let (half, last) = (self.with_constant(ShrU, value, 1), self.with_constant(And, value, 1));
            let halved = self.binary(Or, &half, &last);
            let in_range = self.select(is_large, &halved, value);
            converted = self.integer_to_float(Extension::Sign, &in_range, to);
            corrected = self.float_binary(FAdd, to, &converted, &converted);
        }
        self.select(is_large, &corrected, &converted)
    }

    /// The widest integer that is converted whole: enough for the float's precision and its rounding.
    fn leading_bits(&self, float: Type) -> u32 {
        float.bits().max(2 * self.word_bits)
    }

    /// Each half of 128 bits is exact as a quad, so only the sum rounds.
    fn halves_to_quad(&mut self, extension: Extension, value: &Scalar) -> Scalar {
        let [low, high] = [(0, Extension::Zero), (64, extension)].map(|(offset, extension)| {
            let half = self.field(value, offset, 64);
            self.integer_to_float(extension, &half, Type::F128)
        });
        let scale = self.power_of_two(Type::F128, 64);
        let high = self.float_binary(BinaryOp::FMul, Type::F128, &high, &scale);
        self.float_binary(BinaryOp::FAdd, Type::F128, &high, &low)
    }

    /// Converts the leading bits, with a last bit that stands for the rest, and scales the result.
    fn wide_to_float(&mut self, extension: Extension, value: &Scalar, to: Type) -> Scalar {
        use BinaryOp::*;
        let (bits, kept, (fraction_bits, bias)) = (value.bits, self.leading_bits(to), format(to));
        let (magnitude, negative) = match extension {
            Extension::Sign => self.magnitude_and_sign(value),
            Extension::Zero => (value.clone(), self.out.constant(0)),
        };
        let (zeros, most) = (self.leading_zeros(&magnitude).low(), self.out.constant((bits - kept).into()));
        let excess = self.out.binary(Sub, most, zeros);
        let (fits, zero) = (self.out.compare_constant(IntCondition::LtS, excess, 0), self.out.constant(0));
        let dropped = self.out.select(fits, zero, excess);

        let count = self.word_as(dropped, bits);
        let leading = self.binary(ShrU, &magnitude, &count);
        let restored = self.binary(Shl, &leading, &count);
        let inexact = self.compare(IntCondition::Ne, &restored, &magnitude);
        let mut leading = self.resize(&leading, Extension::Zero, kept);
        leading.parts[0] = self.out.binary(Or, leading.low(), inexact);
        let converted = self.integer_to_float(Extension::Zero, &leading, to);

        let exponent = self.out.with_constant(Add, dropped, bias.into());
        let infinite = self.out.constant((2 * bias + 1).into());
        let overflows = self.out.compare(IntCondition::GtU, exponent, infinite);
        let exponent = self.out.select(overflows, infinite, exponent);
        let pieces = [self.integer(fraction_bits, 0), self.word_as(exponent, to.bits() - fraction_bits)];
        let scale = self.join(&pieces);
        let scale = self.with_bits(to, &scale);
        let scaled = self.float_binary(FMul, to, &converted, &scale);
        let negated = self.float_unary(UnaryOp::FNeg, to, &scaled);
        self.select(negative, &negated, &scaled)
    }

    fn power_of_two(&mut self, ty: Type, exponent: u32) -> Scalar {
        let (fraction_bits, bias) = format(ty);
        self.float_constant(ty, u128::from(bias + exponent) << fraction_bits)
    }
}

/// The float type whose registers hold an integer of this width.
fn holder(bits: u32) -> Type {
    if bits == 32 { Type::F32 } else { Type::F64 }
}

fn quad_index(bits: u32, extension: Extension) -> usize {
    2 * usize::from(bits == 64) + extension as usize
}
