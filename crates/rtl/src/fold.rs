//! Constant folding and algebraic identities, for RTL and for the DAG. The interpreter has its own account of the
//! operators, which tests this one.
//!
//! Integers have at most 64 bits, and are held sign-extended from their width.

use base::{sign_extend, zero_extend};

use crate::{BinaryOp, Condition, Conversion, Draft, FloatCondition, IntCondition, NoWrap, Op, Type, Value};

/// What an operator with a constant on its right comes to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    Left,
    Constant(i64),
    /// The left operand plus this constant, which is the canonical form of a subtraction.
    Add(NoWrap, i64),
}

impl Draft {
    /// Appends an instruction, unless a constant or one of its operands has the same value.
    #[inline]
    pub fn fold<const N: usize>(&mut self, mut op: Op, ty: Type, mut operands: [Value; N]) -> Value {
        self.simplify(&mut op, ty, &mut operands).unwrap_or_else(|| self.emit(op, ty, &operands))
    }

    /// A constant or an existing value that an operation equals. Failing that, it puts the operation in its
    /// canonical form, with any constant on the right. It adds no instruction.
    #[inline]
    pub fn simplify(&mut self, op: &mut Op, ty: Type, operands: &mut [Value]) -> Option<Value> {
        match (*op, operands) {
            (Op::Binary(..) | Op::Offset { .. }, [left, right]) => self.simplify_binary(op, ty, left, right),
            (Op::Convert(conversion), [value]) => self.simplify_conversion(conversion, ty, value),
            (Op::Compare(Condition::Int(condition)), [left, right]) => {
                let constant = self.as_int(*left)?;
                if let Some(right) = self.as_int(*right) {
                    return Some(self.int(ty, condition.holds(constant, right).into()));
                }
                std::mem::swap(left, right);
                *op = Op::Compare(Condition::Int(condition.swapped()));
                None
            }
            (Op::Select, &mut [condition, if_true, if_false]) => match self.as_int(condition) {
                Some(0) => Some(if_false),
                Some(_) => Some(if_true),
                None => (if_true == if_false).then_some(if_true),
            },
            _ => None,
        }
    }

    #[inline]
    fn simplify_binary(
        &mut self,
        op: &mut Op,
        ty: Type,
        left: &mut Value,
        right: &mut Value,
    ) -> Option<Value> {
        let (operator, no_wrap) = op.as_binary()?;
        let constant = match (self.as_int(*left), self.as_int(*right)) {
            (Some(left), Some(right)) => return Some(self.int(ty, operator.fold(left, right, ty.bits())?)),
            // An offset's base stays on the left.
            (Some(constant), None) if operator.is_commutative() && matches!(op, Op::Binary(..)) => {
                std::mem::swap(left, right);
                constant
            }
            (_, constant) => constant?,
        };
        let addend = match operator.identity(no_wrap, constant, ty.bits()) {
            Some(Identity::Left) => return Some(*left),
            Some(Identity::Constant(constant)) => return Some(self.int(ty, constant)),
            Some(Identity::Add(no_wrap, addend)) => {
                (*op, *right) = (Op::Binary(BinaryOp::Add, no_wrap), self.int(ty, addend));
                addend
            }
            None => (operator == BinaryOp::Add).then_some(constant)?,
        };
        let Op::Symbol(symbol, offset) = self[*left].op else { return None };
        Some(self.constant(Op::Symbol(symbol, i32::try_from(addend).ok()?.checked_add(offset)?), ty))
    }

    #[inline]
    fn simplify_conversion(&mut self, conversion: Conversion, ty: Type, value: &mut Value) -> Option<Value> {
        use Conversion::*;
        if conversion == Bits && self[*value].op == Op::Convert(Bits) {
            *value = self.resolved(self.operand(*value, 0));
        }
        let from = self[*value].ty;
        if from == ty {
            return Some(*value);
        }
        let constant = self.as_int(*value).filter(|_| ty.bits() <= 64)?;
        match conversion {
            SignExtend | Truncate | ExtendNonNegative => Some(self.int(ty, constant)),
            ZeroExtend => Some(self.int(ty, zero_extend(constant, from.bits()) as i64)),
            _ => None,
        }
    }
}

impl BinaryOp {
    /// `None` for a division that fails, and for the operators that may trap, round down or take floats.
    /// A shift takes its count modulo the width.
    #[inline]
    pub fn fold(self, left: i64, right: i64, bits: u32) -> Option<i64> {
        use BinaryOp::*;
        let (unsigned_left, unsigned_right) = (zero_extend(left, bits), zero_extend(right, bits));
        let count = || unsigned_right % u64::from(bits);
        let result = match self {
            Add => left.wrapping_add(right),
            Sub => left.wrapping_sub(right),
            Mul => left.wrapping_mul(right),
            MulHighS => ((i128::from(left) * i128::from(right)) >> bits) as i64,
            MulHighU => ((u128::from(unsigned_left) * u128::from(unsigned_right)) >> bits) as i64,
            DivS => left.checked_div(right)?,
            DivU => unsigned_left.checked_div(unsigned_right)? as i64,
            RemS => left.checked_rem(right)?,
            RemU => unsigned_left.checked_rem(unsigned_right)? as i64,
            And => left & right,
            Or => left | right,
            Xor => left ^ right,
            Eqv => !(left ^ right),
            Shl => left << count(),
            ShrU => (unsigned_left >> count()) as i64,
            ShrS => left >> count(),
            _ => return None,
        };
        Some(sign_extend(result, bits))
    }

    #[inline]
    pub fn identity(self, no_wrap: NoWrap, right: i64, bits: u32) -> Option<Identity> {
        use BinaryOp::*;
        Some(match (self, right) {
            (Add | Sub | Or | Xor | Shl | ShrU | ShrS, 0) | (Mul | DivS | DivU, 1) | (And, -1) => {
                Identity::Left
            }
            (And | Mul | MulHighS | MulHighU, 0) | (Or, -1) => Identity::Constant(right),
            (Sub, _) => {
                let negated = sign_extend(right.wrapping_neg(), bits);
                Identity::Add(NoWrap { signed: no_wrap.signed && negated != right, unsigned: false }, negated)
            }
            _ => return None,
        })
    }
}

impl IntCondition {
    /// The width does not matter, since sign extension keeps both orders.
    pub fn holds(self, left: i64, right: i64) -> bool {
        self.accepts(if self.is_signed() { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) })
    }
}

impl FloatCondition {
    pub fn holds(self, left: f64, right: f64) -> bool {
        self.outcomes().contains(left.partial_cmp(&right).into())
    }
}
