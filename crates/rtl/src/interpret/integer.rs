//! The integer operators, on one lane of some width.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint};

use super::value::{field, ones};
use super::{Lane, Run, Stop};
use crate::{AtomicOp, BinaryOp, Extension, IntCondition, NoWrap, UnaryOp};

/// The number that some bits stand for.
pub(super) fn number(bits: &BigUint, width: u32, extension: Extension) -> BigInt {
    let is_negative = extension == Extension::Sign && bits.bit((width - 1).into());
    BigInt::from(bits.clone()) - (BigInt::from(is_negative) << width)
}

/// A number modulo two to the width.
pub(super) fn wrapped(number: &BigInt, width: u32) -> BigUint {
    (number & BigInt::from(ones(width))).into_parts().1
}

pub(super) fn fits(value: &BigInt, width: u32, extension: Extension) -> bool {
    number(&wrapped(value, width), width, extension) == *value
}

pub(super) fn unary(op: UnaryOp, width: u32, operand: &BigUint) -> BigUint {
    let reversed = |unit: u32| {
        let groups = (0..width).step_by(unit as usize).map(|lowest| field(operand, lowest, unit));
        groups.fold(BigUint::ZERO, |high, group| high << unit | group)
    };
    match op {
        UnaryOp::Neg => wrapped(&-BigInt::from(operand.clone()), width),
        UnaryOp::Not => operand ^ ones(width),
        UnaryOp::CountOnes => operand.count_ones().into(),
        UnaryOp::LeadingZeros => (u64::from(width) - operand.bits()).into(),
        UnaryOp::TrailingZeros => operand.trailing_zeros().unwrap_or(width.into()).into(),
        UnaryOp::SwapBytes => reversed(8),
        UnaryOp::ReverseBits => reversed(1),
        _ => unreachable!("{op:?} is no integer operator"),
    }
}

pub(super) fn binary(op: BinaryOp, promises: NoWrap, width: u32, left: &Lane, right: &Lane) -> Run<Lane> {
    use BinaryOp::*;
    if op.divides() && *right.bits().ok_or(Stop::Unspecified)? == BigUint::ZERO {
        return Err(Stop::Undefined("a division by zero"));
    }
    let (Some(left), Some(right)) = (left.bits(), right.bits()) else {
        return if op.traps_on_overflow() { Err(Stop::Unspecified) } else { Ok(Lane::Unspecified) };
    };
    if matches!(op, Shl | ShrU | ShrS) && *right >= width.into() {
        return Ok(Lane::Unspecified);
    }
    let exact = |op, extension| {
        let count_or_number = if matches!(op, Shl | ShrU | ShrS) { Extension::Zero } else { extension };
        unbounded(op, width, number(left, width, extension), number(right, width, count_or_number))
    };
    let overflows = |op, extension| !fits(&exact(op, extension), width, extension);
    if op.traps_on_overflow() && overflows(op, Extension::Sign) {
        return Err(Stop::Trap);
    }
    let extension =
        if matches!(op, MulHighU | DivU | RemU | ShrU) { Extension::Zero } else { Extension::Sign };
    let is_open = match op {
        Add | Sub | Mul | Shl => {
            promises.signed && overflows(op, Extension::Sign)
                || promises.unsigned && overflows(op, Extension::Zero)
        }
        Or => promises == NoWrap::BOTH && left & right != BigUint::ZERO,
        _ if op.divides() => {
            overflows(DivS, extension) || promises == NoWrap::BOTH && exact(RemS, extension) != BigInt::ZERO
        }
        _ => false,
    };
    Ok(if is_open { Lane::Unspecified } else { Lane::Bits(wrapped(&exact(op, extension), width)) })
}

/// The operators as mathematics has them.
fn unbounded(op: BinaryOp, width: u32, left: BigInt, right: BigInt) -> BigInt {
    use BinaryOp::*;
    let count = || u32::try_from(&right).expect("a count is below the width");
    let floor_remainder = || (&left % &right + &right) % &right;
    match op {
        Add | AddTrap => left + right,
        Sub | SubTrap => left - right,
        Mul | MulTrap => left * right,
        MulHighS | MulHighU => (left * right) >> width,
        DivS | DivU | DivTrap => left / right,
        RemS | RemU => left % right,
        DivFloor | DivFloorTrap => (&left - floor_remainder()) / &right,
        RemFloor => floor_remainder(),
        And => left & right,
        Or => left | right,
        Xor => left ^ right,
        Eqv => !(left ^ right),
        Shl => left << count(),
        ShrU | ShrS => left >> count(),
        FAdd | FSub | FMul | FDiv | FCopySign => unreachable!("{op:?} is no integer operator"),
    }
}

/// What an atomic operation leaves in memory.
pub(super) fn atomic(op: AtomicOp, width: u32, old: &BigUint, operand: &BigUint) -> BigUint {
    let is_signed = matches!(op, AtomicOp::MaxS | AtomicOp::MinS);
    let [old, operand] = [old, operand]
        .map(|bits| number(bits, width, if is_signed { Extension::Sign } else { Extension::Zero }));
    let new = match op {
        AtomicOp::Swap => operand,
        AtomicOp::Add => old + operand,
        AtomicOp::Sub => old - operand,
        AtomicOp::And => old & operand,
        AtomicOp::Nand => !(old & operand),
        AtomicOp::Or => old | operand,
        AtomicOp::Xor => old ^ operand,
        AtomicOp::MaxS | AtomicOp::MaxU => old.max(operand),
        AtomicOp::MinS | AtomicOp::MinU => old.min(operand),
    };
    wrapped(&new, width)
}

const EQUAL: u64 = 0;
const LESS: u64 = 1;
const BELOW: u64 = 2;

/// The condition codes that a comparison sets.
pub(super) fn flags(width: u32, left: &BigUint, right: &BigUint) -> BigUint {
    let signed = number(left, width, Extension::Sign).cmp(&number(right, width, Extension::Sign));
    let mut flags = BigUint::ZERO;
    flags.set_bit(EQUAL, signed == Ordering::Equal);
    flags.set_bit(LESS, signed == Ordering::Less);
    flags.set_bit(BELOW, left < right);
    flags
}

pub(super) fn holds(condition: IntCondition, flags: &BigUint) -> bool {
    let [equal, less, below] = [EQUAL, LESS, BELOW].map(|flag| flags.bit(flag));
    match condition {
        IntCondition::Eq => equal,
        IntCondition::Ne => !equal,
        IntCondition::LtS => less,
        IntCondition::LeS => less || equal,
        IntCondition::GtS => !less && !equal,
        IntCondition::GeS => !less,
        IntCondition::LtU => below,
        IntCondition::LeU => below || equal,
        IntCondition::GtU => !below && !equal,
        IntCondition::GeU => !below,
    }
}
