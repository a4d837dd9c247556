//! What can be known of a value before the program runs, and what the operators make of that.

use std::cmp::Ordering;

use base::{Block, sign_extend, zero_extend};
use rtl::{
    BinaryOp, Cell, Condition, Conversion, Exit, Expr, ExprData, ExprKind, Function, Slot, Symbol, Type,
    UnaryOp,
};
use smallvec::SmallVec;

use crate::draft::Draft;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Value {
    /// Sign-extended from its width.
    Int(i64),
    /// Its bits.
    Float(u64),
    Offset(Base, i64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Slot(Slot),
    Symbol(Symbol),
    /// Some value of any type, known only to equal itself.
    Opaque(u32),
}

pub(crate) type Operands = SmallVec<[Option<Value>; 3]>;

impl Value {
    pub fn is_opaque(self) -> bool {
        matches!(self, Value::Offset(Base::Opaque(_), _))
    }

    pub fn spell(self, draft: &mut Draft, ty: Type) -> Option<Expr> {
        let (kind, offset) = match self {
            Value::Int(value) => (ExprKind::Int(value), 0),
            Value::Float(bits) => (ExprKind::Float(bits), 0),
            Value::Offset(Base::Slot(slot), offset) => (ExprKind::Slot(slot), offset),
            Value::Offset(Base::Symbol(symbol), offset) => (ExprKind::Symbol(symbol), offset),
            Value::Offset(Base::Opaque(_), _) => return None,
        };
        let leaf = draft.expr(ty, kind);
        Some(draft.with_constant(BinaryOp::Add, leaf, offset))
    }
}

/// Asks for every cell in the expression, whatever the answers.
pub(crate) fn evaluate(
    function: &Function,
    expr: Expr,
    read: &mut impl FnMut(Cell) -> Option<Value>,
) -> Option<Value> {
    let data = function.exprs[expr];
    if let ExprKind::Cell(cell) = data.kind {
        return read(cell);
    }
    let mut operands = Operands::new();
    data.kind.each_operand(&function.expr_lists, |operand| operands.push(evaluate(function, operand, read)));
    operate(function, data, &operands)
}

/// What a branch or a switch looks at.
pub(crate) fn tested(exit: Exit) -> Option<Expr> {
    match exit {
        Exit::Branch { condition: value, .. } | Exit::Switch { value, .. } => Some(value),
        _ => None,
    }
}

/// Where a branch or a switch goes for a value.
pub(crate) fn destination(function: &Function, exit: Exit, value: Option<Value>) -> Option<Block> {
    let Value::Int(value) = value? else { return None };
    match exit {
        Exit::Branch { taken, otherwise, .. } => Some(if value != 0 { taken } else { otherwise }),
        Exit::Switch { cases, default, .. } => Some(
            function.cases[cases].iter().find(|case| case.value == value).map_or(default, |it| it.target),
        ),
        _ => None,
    }
}

pub(crate) fn operate(function: &Function, data: ExprData, operands: &[Option<Value>]) -> Option<Value> {
    let ExprData { ty, kind } = data;
    let type_of = |operand: Expr| function.exprs[operand].ty;
    match kind {
        _ if !is_small(ty) => None,
        ExprKind::Int(value) => Some(Value::Int(value)),
        ExprKind::Float(bits) => Some(Value::Float(bits)),
        ExprKind::Slot(slot) => Some(Value::Offset(Base::Slot(slot), 0)),
        ExprKind::Symbol(symbol) => Some(Value::Offset(Base::Symbol(symbol), 0)),
        ExprKind::Unary(op, _) => unary(op, ty, operands[0]?),
        ExprKind::Binary(op, ..) => binary(op, ty, operands[0], operands[1]),
        ExprKind::Convert(conversion, operand) => convert(conversion, type_of(operand), ty, operands[0]?),
        ExprKind::Compare(condition, left, _) => {
            let holds = compare(function, condition, type_of(left), operands[0]?, operands[1]?)?;
            Some(Value::Int(-i64::from(holds)))
        }
        ExprKind::Select(..) => match operands[0]? {
            Value::Int(condition) => operands[if condition != 0 { 1 } else { 2 }],
            _ => None,
        },
        _ => None,
    }
}

pub(crate) fn is_small(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= 64
}

fn unary(op: UnaryOp, ty: Type, operand: Value) -> Option<Value> {
    let (spare, sign) = (64 - ty.bits(), 1 << (ty.bits() - 1));
    let value = match (op, operand) {
        (UnaryOp::Freeze, _) => return Some(operand).filter(|value| !value.is_opaque()),
        (UnaryOp::FNeg, Value::Float(bits)) => return Some(Value::Float(bits ^ sign)),
        (UnaryOp::FAbs, Value::Float(bits)) => return Some(Value::Float(bits & !sign)),
        (_, Value::Int(value)) => value,
        _ => return None,
    };
    let result = match op {
        UnaryOp::Neg => value.wrapping_neg(),
        UnaryOp::Not => !value,
        UnaryOp::CountOnes => zero_extend(value, ty.bits()).count_ones().into(),
        UnaryOp::LeadingZeros => (zero_extend(value, ty.bits()).leading_zeros() - spare).into(),
        UnaryOp::TrailingZeros => value.trailing_zeros().min(ty.bits()).into(),
        UnaryOp::SwapBytes => value.swap_bytes() >> spare,
        UnaryOp::ReverseBits => value.reverse_bits() >> spare,
        _ => return None,
    };
    Some(Value::Int(sign_extend(result, ty.bits())))
}

fn binary(op: BinaryOp, ty: Type, left: Option<Value>, right: Option<Value>) -> Option<Value> {
    use BinaryOp::*;
    use Value::{Float, Int, Offset};
    let either_is = |value| left == Some(Int(value)) || right == Some(Int(value));
    Some(match op {
        And | Mul if either_is(0) => Int(0),
        Or if either_is(-1) => Int(-1),
        Shl | ShrU | ShrS if left == Some(Int(0)) => Int(0),
        ShrS if left == Some(Int(-1)) => Int(-1),
        _ => match (op, left?, right?) {
            // What is unspecified is left to the machine.
            (Shl | ShrU | ShrS, _, Int(count)) if zero_extend(count, ty.bits()) >= ty.bits().into() => {
                return None;
            }
            (_, Int(left), Int(right)) => Int(op.fold(left, right, ty.bits())?),
            (_, Float(left), Float(right)) => float_arithmetic(op, ty, real(left, ty)?, real(right, ty)?)?,
            (Or | Xor | Shl | ShrU | ShrS, same, Int(0))
            | (Mul | DivS | DivU, same, Int(1))
            | (And, same, Int(-1)) => same,
            (Add, Offset(base, offset), Int(more)) | (Add, Int(more), Offset(base, offset)) => {
                Offset(base, sign_extend(offset.wrapping_add(more), ty.bits()))
            }
            (Sub, Offset(base, offset), Int(less)) => {
                Offset(base, sign_extend(offset.wrapping_sub(less), ty.bits()))
            }
            (Sub, Offset(base, left), Offset(other, right)) if base == other => {
                Int(sign_extend(left.wrapping_sub(right), ty.bits()))
            }
            _ => return None,
        },
    })
}

/// A double has enough bits that rounding its result again gives the single's.
fn float_arithmetic(op: BinaryOp, ty: Type, left: f64, right: f64) -> Option<Value> {
    match op {
        BinaryOp::FAdd => rounded(left + right, ty),
        BinaryOp::FSub => rounded(left - right, ty),
        BinaryOp::FMul => rounded(left * right, ty),
        BinaryOp::FDiv => rounded(left / right, ty),
        _ => None,
    }
}

pub(crate) fn real(bits: u64, ty: Type) -> Option<f64> {
    match ty {
        Type::F32 => Some(f32::from_bits(bits as u32).into()),
        Type::F64 => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// The bits of a NaN are the machine's choice.
fn rounded(real: f64, ty: Type) -> Option<Value> {
    match ty {
        _ if real.is_nan() => None,
        Type::F32 => Some(Value::Float((real as f32).to_bits().into())),
        Type::F64 => Some(Value::Float(real.to_bits())),
        _ => None,
    }
}

fn convert(conversion: Conversion, from: Type, to: Type, operand: Value) -> Option<Value> {
    use Conversion::*;
    let integer = |value| Some(Value::Int(sign_extend(value, to.bits())));
    let from_whole =
        |whole: i128| rounded(if to == Type::F32 { (whole as f32).into() } else { whole as f64 }, to);
    let to_whole = |bits, least: i128| {
        let whole = real(bits, from).filter(|real| !real.is_nan())? as i128;
        integer((least..least + (1 << to.bits())).contains(&whole).then_some(whole as i64)?)
    };
    match (conversion, operand) {
        (SignExtend | ExtendNonNegative | Truncate, Value::Int(value)) => integer(value),
        (ZeroExtend, Value::Int(value)) => integer(zero_extend(value, from.bits()) as i64),
        (SignedToFloat, Value::Int(value)) => from_whole(value.into()),
        (UnsignedToFloat, Value::Int(value)) => from_whole(zero_extend(value, from.bits()).into()),
        (FloatExtend | FloatRound, Value::Float(bits)) => rounded(real(bits, from)?, to),
        (FloatToSigned, Value::Float(bits)) => to_whole(bits, -1 << (to.bits() - 1)),
        (FloatToUnsigned, Value::Float(bits)) => to_whole(bits, 0),
        (Bits, Value::Int(value)) if to.is_float() => Some(Value::Float(zero_extend(value, from.bits()))),
        (Bits, Value::Float(bits)) if to.is_int() => integer(bits as i64),
        _ => None,
    }
}

fn compare(function: &Function, condition: Condition, ty: Type, left: Value, right: Value) -> Option<bool> {
    use Value::{Float, Int, Offset};
    let is_inside = |slot: Slot, offset: i64| offset as u64 <= function.slots[slot].bytes;
    match (condition, left, right) {
        (Condition::Int(condition), Int(left), Int(right)) => Some(condition.holds(left, right)),
        (Condition::Int(condition), Offset(base, left), Offset(other, right)) if base == other => {
            (condition.is_equality() || left == right).then(|| condition.accepts(left.cmp(&right)))
        }
        (Condition::Int(condition), Offset(Base::Slot(slot), offset), Int(0)) => {
            (condition.is_equality() && is_inside(slot, offset)).then(|| condition.accepts(Ordering::Greater))
        }
        (Condition::Float(condition), Float(left), Float(right)) => {
            Some(condition.holds(real(left, ty)?, real(right, ty)?))
        }
        _ => None,
    }
}
