//! The folding rules that only an optimiser applies, on top of those in [`Draft::simplify`].

mod constants;
mod elementary;
mod quads;
mod wide;

use std::cmp::Ordering;

use rtl::{
    BinaryOp, Condition, Conversion, Draft, IntCondition, NoWrap, Op, Topic, Type, UnaryOp, Value, ValueData,
};

pub(crate) use self::constants::{float_outcomes, real, rounded};
pub(crate) use self::elementary::Elementary;
pub(crate) use self::quads::narrowed;
pub(crate) use self::wide::constant;
use crate::analysis::address::{Address, Base, constant_sum};

/// Whether any rule is about it. All such operations have at most three operands.
#[inline]
pub(crate) fn is_foldable(op: Op) -> bool {
    use Op::*;
    matches!(op, Unary(_) | Binary(..) | Offset { .. } | Convert(_) | Compare(_) | Select | Inquire(_))
}

/// A scalar of at most 64 bits.
pub(crate) fn is_small(ty: Type) -> bool {
    !ty.is_vector() && ty.bits() <= 64
}

/// One that [`Op::Int`] can hold.
#[inline]
pub(crate) fn is_small_int(ty: Type) -> bool {
    ty.is_int() && !ty.is_vector() && (1..=64).contains(&ty.bits())
}

/// Points an instruction past the replaced values and simplifies it where it stands. Tells whether it was replaced.
#[inline]
pub(crate) fn instruction(draft: &mut Draft, value: Value) -> bool {
    let ValueData { mut op, ty, operands: list, .. } = draft[value];
    if !is_foldable(op) {
        return false;
    }
    for position in list.range() {
        draft.operands.items_mut()[position] = draft.resolved(draft.operands.items()[position]);
    }
    let operands = &mut [value; 3][..list.len()];
    operands.copy_from_slice(&draft.operands[list]);
    let replacement = operation(draft, &mut op, ty, operands);
    match replacement {
        Some(replacement) => draft.replace(value, replacement),
        None => draft.rewrite(value, op, operands),
    }
    replacement.is_some()
}

/// The constant or existing value that an instruction would equal with other operands. It stays as it is.
#[inline]
pub(crate) fn supposing(
    draft: &mut Draft,
    value: Value,
    mut substitute: impl FnMut(Value) -> Value,
) -> Option<Value> {
    let ValueData { mut op, ty, operands: list, .. } = draft[value];
    if !is_foldable(op) {
        return None;
    }
    let operands = &mut [value; 3][..list.len()];
    operands.iter_mut().zip(&draft.operands[list]).for_each(|(new, &old)| *new = substitute(old));
    operation(draft, &mut op, ty, operands)
}

/// Does what [`Draft::simplify`] does, with more rules.
pub(crate) fn operation(draft: &mut Draft, op: &mut Op, ty: Type, operands: &mut [Value]) -> Option<Value> {
    if let Some(value) = draft.simplify(op, ty, operands) {
        return Some(value);
    } else if (wide::is_wide(ty) || wide::is_wide(draft[operands[0]].ty))
        && let Some(value) = wide::operation(draft, op, ty, operands)
    {
        return Some(value);
    } else if (ty == Type::F128 || draft[operands[0]].ty == Type::F128)
        && let Some(value) = quads::evaluate(draft, *op, ty, operands)
    {
        return Some(value);
    } else if !is_small(ty) {
        return None;
    } else if let Op::Inquire(topic) = *op {
        return answer(draft, topic, operands[0]).map(|it| draft.int(ty, it));
    } else if let Some(constant) = constants::evaluate(draft, *op, ty, operands) {
        return Some(draft.constant(constant, ty));
    }
    match (*op, operands) {
        (Op::Binary(operator, _), &mut [left, right]) => binary(draft, operator, ty, left, right),
        (Op::Offset { in_bounds }, [base, bytes]) => {
            // One step from its slot, so that scalar replacement sees an address however it was reached.
            let (Op::Offset { in_bounds: was_in_bounds }, (slot, first)) =
                (draft[*base].op, constant_sum(draft, *base)?)
            else {
                return None;
            };
            let Op::Slot(_) = draft[slot].op else { return None };
            let sum = first.wrapping_add(draft.as_int(*bytes)?);
            (*op, *base, *bytes) =
                (Op::Offset { in_bounds: in_bounds && was_in_bounds }, slot, draft.int(ty, sum));
            draft.simplify(op, ty, &mut [*base, *bytes])
        }
        (Op::Unary(UnaryOp::FSin), operands) => Elementary::Sin.evaluate(draft, ty, operands),
        (Op::Unary(UnaryOp::FCos), operands) => Elementary::Cos.evaluate(draft, ty, operands),
        (Op::Convert(outer), [operand]) => conversion(draft, op, outer, ty, operand),
        (Op::Compare(Condition::Int(condition)), [left, right]) => {
            if let Some(holds) = compare_addresses(draft, condition, *left, *right) {
                return Some(draft.int(ty, holds.into()));
            }
            let ((chooser, choices), constant) = (choice(draft, *left)?, draft.as_int(*right)?);
            match choices.map(|choice| condition.holds(choice, constant)) {
                [false, true] => Some(chooser),
                [true, false] => {
                    (*op, *left, *right) =
                        (Op::Binary(BinaryOp::Xor, NoWrap::NONE), chooser, draft.int(ty, -1));
                    binary(draft, BinaryOp::Xor, ty, *left, *right)
                }
                [always, _] => Some(draft.int(ty, always.into())),
            }
        }
        _ => None,
    }
}

fn binary(draft: &mut Draft, operator: BinaryOp, ty: Type, left: Value, right: Value) -> Option<Value> {
    use BinaryOp::*;
    match (operator, draft[left].op) {
        (Shl | ShrU | ShrS, Op::Int(0)) | (ShrS, Op::Int(-1)) => Some(left),
        (Xor, Op::Binary(Xor, _)) if draft.operand(left, 1) == right => Some(draft.operand(left, 0)),
        (Sub, _) => {
            let [left, right] = [left, right].map(|side| Address::of(draft, side));
            (left.base == right.base).then(|| draft.int(ty, left.offset.wrapping_sub(right.offset)))
        }
        _ => None,
    }
}

/// An extension that is undone, or taken further.
fn conversion(draft: &Draft, op: &mut Op, outer: Conversion, ty: Type, operand: &mut Value) -> Option<Value> {
    use Conversion::*;
    let Op::Convert(inner @ (SignExtend | ZeroExtend)) = draft[*operand].op else { return None };
    let narrow = draft.operand(*operand, 0);
    if outer == SignExtend || outer == inner {
        (*op, *operand) = (Op::Convert(inner), narrow);
    }
    (outer == Truncate && draft[narrow].ty == ty).then_some(narrow)
}

fn compare_addresses(draft: &Draft, condition: IntCondition, left: Value, right: Value) -> Option<bool> {
    let [left, right] = [left, right].map(|side| Address::of(draft, side));
    let is_within = |address: Address| match address.base {
        Base::Slot(slot) => (address.offset as u64) < draft.slots[slot].bytes,
        _ => false,
    };
    let order = match (left.base, right.base) {
        (Base::Slot(slot), other) if other == left.base && !condition.is_signed() => {
            let [left, right] = [left, right].map(|side| side.offset as u64);
            let is_ordered = condition.is_equality() || left.max(right) <= draft.slots[slot].bytes;
            return is_ordered.then(|| condition.accepts(left.cmp(&right)));
        }
        (Base::Slot(_), Base::Slot(_)) if left.base != right.base && is_within(left) && is_within(right) => {
            Ordering::Less
        }
        (Base::Slot(_), Base::Symbol(_)) if is_within(left) && right.offset == 0 => Ordering::Less,
        (Base::Symbol(_), Base::Slot(_)) if is_within(right) && left.offset == 0 => Ordering::Less,
        (base, other) if base == other => left.offset.cmp(&right.offset),
        (Base::Slot(slot), Base::Zero)
            if right.offset == 0 && left.offset as u64 <= draft.slots[slot].bytes =>
        {
            Ordering::Greater
        }
        _ => return None,
    };
    (condition.is_equality() || order.is_eq()).then(|| condition.accepts(order))
}

/// For a value that is one of two constants: the condition that chooses, and the constants if it is false and true.
fn choice(draft: &Draft, value: Value) -> Option<(Value, [i64; 2])> {
    let choices = match (draft[value].op, draft.operands(value)) {
        (Op::Convert(Conversion::ZeroExtend), _) => [0, 1],
        (Op::Convert(Conversion::SignExtend), _) => [0, -1],
        (Op::Select, &[_, if_true, if_false]) => [draft.as_int(if_false)?, draft.as_int(if_true)?],
        _ => return None,
    };
    let condition = draft.operand(value, 0);
    (draft[condition].ty == Type::BOOL).then_some((condition, choices))
}

/// The sizes of objects take a pass of their own.
fn answer(draft: &Draft, topic: Topic, subject: Value) -> Option<i64> {
    (topic == Topic::IsConstant && matches!(draft[subject].op, Op::Int(_) | Op::Float(_) | Op::Wide(_)))
        .then_some(1)
}
