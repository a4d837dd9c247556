//! Constants, computations and loads.

use num_bigint::BigUint;

use super::integer::{fits, number, wrapped};
use super::value::field;
use super::{Frame, Lane, Run, Stop, Value, float, integer};
use crate::unit::Reference;
use crate::{Align, Condition, Conversion, Extension, Op, Symbol, Type, UnaryOp, ValueData};

impl Frame<'_, '_> {
    pub(super) fn values(&mut self, values: &[crate::Value]) -> Run<Vec<Value>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    /// A constant is worked out at its first use.
    pub(super) fn value(&mut self, value: crate::Value) -> Run<Value> {
        if let Some(known) = &self.values[value] {
            return Ok(known.clone());
        }
        let (function, ValueData { op, ty, .. }) = (self.function, self.function[value]);
        let constant = match op {
            Op::Int(value) => Value::from_bits(ty, wrapped(&value.into(), ty.bits())),
            Op::Float(bits) => Value::from_bits(ty, bits.into()),
            Op::Wide(limbs) => {
                let limbs = function.limbs[limbs].iter().rev();
                Value::from_bits(ty, limbs.fold(BigUint::ZERO, |high, &limb| (high << 64) + limb))
            }
            Op::Undefined => Value::unspecified(ty),
            Op::Symbol(symbol, offset) => self.word(self.symbol(symbol)?.wrapping_add_signed(offset.into())),
            Op::Label(block) => self.word(self.label(block)),
            Op::String(text) => {
                let bytes = [&function.strings[text], &[0][..]].concat();
                let address =
                    self.interpreter.memory.allocate_with(&bytes, Align::of_string(text.len()), false);
                self.word(address)
            }
            Op::Slot(slot) => self.word(self.slots[slot]),
            _ => unreachable!("{value}, {op:?}, is used before it is defined"),
        };
        Ok(self.values[value].insert(constant).clone())
    }

    pub(super) fn computation(&mut self, op: Op, ty: Type, operands: &[crate::Value]) -> Run<Value> {
        let (function, first) = (self.function, operands[0]);
        let (from, last) = (function[first].ty, operands[operands.len() - 1]);
        Ok(match op {
            _ if let Some((op, promises)) = op.as_binary() => {
                self.zip(ty, first, last, |left, right| match op.is_float() {
                    true => Ok(float::binary(op, ty.bits(), left, right)),
                    false => integer::binary(op, promises, ty.bits(), left, right),
                })?
            }
            Op::Load(access, _) => {
                let address = self.value(first)?.word()?;
                self.interpreter.memory.load(address, ty, access)?
            }
            Op::Unary(op) => self.map(ty, first, |lane| unary(op, ty, lane))?,
            Op::Convert(Conversion::Bits) => self.value(first)?.reinterpreted(ty),
            Op::Convert(conversion) => {
                self.map(ty, first, |lane| convert(conversion, from.bits(), lane, ty.bits()))?
            }
            Op::Slice(ranges) => self.map(ty, first, |lane| {
                lane.bits().map(|bits| slice(bits, &function.bit_ranges[ranges])).into()
            })?,
            Op::Compare(condition) => {
                self.zip(ty, first, last, |left, right| Ok(holds(condition, &flags(from, left, right))))?
            }
            Op::SetFlags => self.zip(ty, first, last, |left, right| Ok(flags(from, left, right)))?,
            Op::ReadFlags(condition) => self.map(ty, first, |flags| holds(condition, flags))?,
            Op::Select => {
                let conditions = self.value(first)?;
                let mut conditions = conditions.lanes().iter().cycle();
                self.zip(ty, operands[1], last, |if_true, if_false| {
                    let chosen = conditions.next().and_then(Lane::bits);
                    Ok(chosen
                        .map_or(Lane::Unspecified, |bit| if bit.bit(0) { if_true } else { if_false }.clone()))
                })?
            }
            Op::Vector => {
                Value::new(ty, self.values(operands)?.iter().map(|lane| lane.lanes()[0].clone()).collect())
            }
            Op::Lane(lane) => Value::new(ty, vec![self.value(first)?.lanes()[lane as usize].clone()]),
            Op::WithLane(lane) => {
                let mut lanes = self.value(first)?.lanes().to_vec();
                lanes[lane as usize] = self.value(last)?.lanes()[0].clone();
                Value::new(ty, lanes)
            }
            Op::After | Op::Expect => self.value(first)?,
            // Nothing is known without an optimiser.
            Op::Inquire(_) => self.value(last)?,
            _ => unreachable!("{op:?} is no computation"),
        })
    }

    fn map(&mut self, ty: Type, operand: crate::Value, each: impl Fn(&Lane) -> Lane) -> Run<Value> {
        Ok(Value::new(ty, self.value(operand)?.lanes().iter().map(each).collect()))
    }

    fn zip(
        &mut self,
        ty: Type,
        left: crate::Value,
        right: crate::Value,
        mut each: impl FnMut(&Lane, &Lane) -> Run<Lane>,
    ) -> Run<Value> {
        let (left, right) = (self.value(left)?, self.value(right)?);
        let lanes = left.lanes().iter().zip(right.lanes()).map(|(left, right)| each(left, right));
        Ok(Value::new(ty, lanes.collect::<Run<_>>()?))
    }

    fn symbol(&self, symbol: Symbol) -> Run<u64> {
        let Reference::Symbol(name) = &self.bindings.symbols[symbol] else {
            return Err(Stop::External("a label that is named by a symbol"));
        };
        let address = self.interpreter.addresses.get(name);
        address.copied().ok_or(Stop::External("a symbol that is defined elsewhere"))
    }
}

fn unary(op: UnaryOp, ty: Type, operand: &Lane) -> Lane {
    match op {
        // Which value it fixes is the compiler's choice, so that too is unspecified.
        UnaryOp::Freeze => operand.clone(),
        _ if ty.is_float() => float::unary(op, ty.bits(), operand),
        _ => operand.bits().map(|bits| integer::unary(op, ty.bits(), bits)).into(),
    }
}

fn convert(conversion: Conversion, from: u32, operand: &Lane, to: u32) -> Lane {
    use Conversion::*;
    let is_signed = matches!(conversion, SignExtend | FloatToSigned | SignedToFloat);
    let extension = if is_signed { Extension::Sign } else { Extension::Zero };
    match (conversion, operand) {
        (_, Lane::Unspecified) => Lane::Unspecified,
        (FloatExtend | FloatRound, _) => float::resize(from, operand, to),
        (FloatToSigned | FloatToUnsigned, _) => {
            let in_range = float::to_integer(from, operand).filter(|whole| fits(whole, to, extension));
            in_range.map(|whole| wrapped(&whole, to)).into()
        }
        (SignedToFloat | UnsignedToFloat, Lane::Bits(bits)) => {
            float::from_integer(&number(bits, from, extension), to)
        }
        (ExtendNonNegative, Lane::Bits(bits)) if bits.bit((from - 1).into()) => Lane::Unspecified,
        (SignExtend | ZeroExtend | ExtendNonNegative | Truncate, Lane::Bits(bits)) => {
            Lane::Bits(wrapped(&number(bits, from, extension), to))
        }
        _ => unreachable!("{conversion:?} of {operand:?}"),
    }
}

fn slice(bits: &BigUint, ranges: &[(u32, u32)]) -> BigUint {
    ranges.iter().fold(BigUint::ZERO, |high, &(highest, lowest)| {
        let width = highest - lowest + 1;
        high << width | field(bits, lowest, width)
    })
}

fn flags(compared: Type, left: &Lane, right: &Lane) -> Lane {
    if compared.is_float() {
        return float::flags(compared.bits(), left, right);
    }
    left.bits().zip(right.bits()).map(|(left, right)| integer::flags(compared.bits(), left, right)).into()
}

fn holds(condition: Condition, flags: &Lane) -> Lane {
    let outcome = flags.bits().map(|flags| match condition {
        Condition::Int(condition) => integer::holds(condition, flags),
        Condition::Float(condition) => float::holds(condition, flags),
    });
    outcome.map(BigUint::from).into()
}
