//! Expressions.

use base::List;
use num_bigint::BigUint;

use super::integer::{fits, number, wrapped};
use super::value::field;
use super::{Frame, Lane, Run, Stop, Value, float, integer};
use crate::unit::Reference;
use crate::{Align, Condition, Conversion, Expr, ExprData, ExprKind, Extension, Symbol, Type, UnaryOp};

impl Frame<'_, '_> {
    pub(super) fn values(&mut self, exprs: List<Expr>) -> Run<Vec<Value>> {
        self.function.expr_lists[exprs].iter().map(|&expr| self.value(expr)).collect()
    }

    pub(super) fn value(&mut self, expr: Expr) -> Run<Value> {
        let function = self.function;
        let ExprData { ty, kind } = function.exprs[expr];
        Ok(match kind {
            ExprKind::Int(value) => Value::from_bits(ty, wrapped(&value.into(), ty.bits())),
            ExprKind::Float(bits) => Value::from_bits(ty, bits.into()),
            ExprKind::Wide(limbs) => {
                let limbs = function.limbs[limbs].iter().rev();
                Value::from_bits(ty, limbs.fold(BigUint::ZERO, |high, &limb| (high << 64) + limb))
            }
            ExprKind::Undefined => Value::unspecified(ty),
            ExprKind::Cell(cell) => self.cells[cell].clone().unwrap_or_else(|| Value::unspecified(ty)),
            ExprKind::Symbol(symbol) => self.word(self.symbol(symbol)?),
            ExprKind::Label(block) => self.word(self.label(block)),
            ExprKind::String(text) => {
                let bytes = [&function.strings[text], &[0][..]].concat();
                let address = self.interpreter.memory.allocate_with(&bytes, Align::BYTE, false);
                self.word(address)
            }
            ExprKind::Slot(slot) => self.word(self.slots[slot]),
            ExprKind::Load(address, access) => {
                let address = self.value(address)?.word()?;
                self.interpreter.memory.load(address, ty, access)?
            }
            ExprKind::Unary(op, operand) => self.map(ty, operand, |lane| unary(op, ty, lane))?,
            ExprKind::Binary(op, _, left, right) if op.is_float() => {
                self.zip(ty, left, right, |left, right| Ok(float::binary(op, ty.bits(), left, right)))?
            }
            ExprKind::Binary(op, promises, left, right) => self
                .zip(ty, left, right, |left, right| integer::binary(op, promises, ty.bits(), left, right))?,
            ExprKind::Convert(Conversion::Bits, operand) => self.value(operand)?.reinterpreted(ty),
            ExprKind::Convert(conversion, operand) => {
                let from = function.exprs[operand].ty.bits();
                self.map(ty, operand, |lane| convert(conversion, from, lane, ty.bits()))?
            }
            ExprKind::Slice(operand, ranges) => self.map(ty, operand, |lane| {
                lane.bits().map(|bits| slice(bits, &function.bit_ranges[ranges])).into()
            })?,
            ExprKind::Compare(condition, left, right) => {
                let compared = function.exprs[left].ty;
                self.zip(ty, left, right, |left, right| Ok(holds(condition, &flags(compared, left, right))))?
            }
            ExprKind::SetFlags(left, right) => {
                let compared = function.exprs[left].ty;
                self.zip(ty, left, right, |left, right| Ok(flags(compared, left, right)))?
            }
            ExprKind::ReadFlags(condition, flags) => self.map(ty, flags, |flags| holds(condition, flags))?,
            ExprKind::Select(condition, if_true, if_false) => {
                let conditions = self.value(condition)?;
                let mut conditions = conditions.lanes().iter().cycle();
                self.zip(ty, if_true, if_false, |if_true, if_false| {
                    let chosen = conditions.next().and_then(Lane::bits);
                    Ok(chosen
                        .map_or(Lane::Unspecified, |bit| if bit.bit(0) { if_true } else { if_false }.clone()))
                })?
            }
            ExprKind::Vector(lanes) => {
                Value::new(ty, self.values(lanes)?.iter().map(|lane| lane.lanes()[0].clone()).collect())
            }
            ExprKind::Lane(vector, lane) => {
                Value::new(ty, vec![self.value(vector)?.lanes()[lane as usize].clone()])
            }
            ExprKind::WithLane(vector, lane, value) => {
                let mut lanes = self.value(vector)?.lanes().to_vec();
                lanes[lane as usize] = self.value(value)?.lanes()[0].clone();
                Value::new(ty, lanes)
            }
        })
    }

    fn map(&mut self, ty: Type, operand: Expr, each: impl Fn(&Lane) -> Lane) -> Run<Value> {
        Ok(Value::new(ty, self.value(operand)?.lanes().iter().map(each).collect()))
    }

    fn zip(
        &mut self,
        ty: Type,
        left: Expr,
        right: Expr,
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
