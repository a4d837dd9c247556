//! How two values compare, and what follows from several such facts.

use std::ops::RangeInclusive;

use rtl::{Condition, Conversion, Function, Op, Outcomes, Type, UnaryOp, Value};

use crate::address::{Address, Base};
use crate::fold;

/// How many relations are consulted, which bounds the work for each comparison.
const CONSULTED: usize = 8;

const EQUAL: Outcomes = Outcomes::EQUAL;
const GREATER: Outcomes = Outcomes::GREATER;
const LESS: Outcomes = Outcomes::LESS;
const UNORDERED: Outcomes = Outcomes::UNORDERED;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Signed,
    Unsigned,
    Float,
}

/// The left side stands to the right one in one of these ways.
#[derive(Clone, Copy)]
pub(super) struct Relation {
    order: Order,
    ty: Type,
    sides: [Address; 2],
    outcomes: Outcomes,
}

impl Relation {
    /// What it means for a comparison of small scalars to be true.
    #[inline]
    pub fn of(function: &Function, value: Value) -> Option<Relation> {
        let (Op::Compare(condition), &[left, right]) = (function[value].op, function.operands(value)) else {
            return None;
        };
        let (order, outcomes) = match condition {
            Condition::Float(condition) => (Order::Float, condition.outcomes()),
            Condition::Int(condition) if condition.is_signed() => (Order::Signed, condition.outcomes()),
            Condition::Int(condition) => (Order::Unsigned, condition.outcomes()),
        };
        let ty = Some(function[left].ty).filter(|&ty| fold::is_small(ty))?;
        Some(Relation { order, ty, sides: [left, right].map(|side| Address::of(function, side)), outcomes })
    }

    pub fn is_true(function: &Function, condition: Value) -> Relation {
        let sides = [Address::of(function, condition), constant(0)];
        Relation { order: Order::Unsigned, ty: Type::BOOL, sides, outcomes: LESS | GREATER }
    }

    pub fn negated(self) -> Relation {
        Relation { outcomes: !self.outcomes, ..self }
    }

    /// Whether it holds, if that is certain. The newest of `known` is last.
    pub fn decide(self, function: &Function, known: &[Relation]) -> Option<bool> {
        let known = &known[known.len().saturating_sub(CONSULTED)..];
        let mut possible = match self.order {
            Order::Float => float_outcomes(function, self.sides),
            order => {
                integer_outcomes(order, self.sides.map(|side| range(function, side, self.ty, known, true)))
            }
        };
        known.iter().for_each(|relation| possible &= relation.allows(self.order, self.ty, self.sides));
        let may_hold = possible.intersects(self.outcomes);
        (!may_hold || self.outcomes.contains(possible)).then_some(may_hold)
    }

    /// The outcomes that it leaves open for a comparison.
    fn allows(&self, order: Order, ty: Type, sides: [Address; 2]) -> Outcomes {
        let outcomes = match sides {
            _ if ty != self.ty => return Outcomes::all(),
            _ if sides == self.sides => self.outcomes,
            [left, right] if [right, left] == self.sides => self.outcomes.swapped(),
            _ => return Outcomes::all(),
        };
        // The two orders of integers agree only on what is equal.
        let differs = order != self.order && outcomes.intersects(LESS | GREATER);
        if differs { outcomes | LESS | GREATER } else { outcomes }
    }
}

fn constant(offset: i64) -> Address {
    Address { base: Base::Zero, offset }
}

/// The signed numbers that an integer may be. With `looks_inside`, an extension has the range of its operand.
fn range(
    function: &Function,
    value: Address,
    ty: Type,
    known: &[Relation],
    looks_inside: bool,
) -> RangeInclusive<i64> {
    let any = i64::MIN >> (64 - ty.bits())..=i64::MAX >> (64 - ty.bits());
    let (mut least, mut most) = match value.base {
        Base::Zero => return value.offset..=value.offset,
        Base::Other(base)
            if looks_inside
                && let Op::Convert(extension @ (Conversion::SignExtend | Conversion::ZeroExtend)) =
                    function[base].op =>
        {
            let narrow = function.operand(base, 0);
            let from = function[narrow].ty;
            match range(function, Address::of(function, narrow), from, known, false).into_inner() {
                (..0, _) if extension == Conversion::ZeroExtend => (0, i64::MAX >> (63 - from.bits())),
                ends => ends,
            }
        }
        _ => any.clone().into_inner(),
    };
    let base = Address { offset: 0, ..value };
    for relation in known {
        let [left, Address { base: Base::Zero, offset: bound }] = relation.sides else { continue };
        if left != base {
            continue;
        }
        let outcomes = relation.allows(Order::Signed, ty, [base, constant(bound)]);
        let step = i64::from(!outcomes.contains(EQUAL));
        if !outcomes.contains(LESS) {
            least = least.max(bound.saturating_add(step));
        }
        if !outcomes.contains(GREATER) {
            most = most.min(bound.saturating_sub(step));
        }
    }
    let moved = |end: i64| end.checked_add(value.offset).filter(|end| any.contains(end));
    moved(least).zip(moved(most)).map_or(any.clone(), |(least, most)| least..=most)
}

fn integer_outcomes(order: Order, [left, right]: [RangeInclusive<i64>; 2]) -> Outcomes {
    let outcome = |is_possible, outcome| if is_possible { outcome } else { Outcomes::empty() };
    let is_ordered = order == Order::Signed || *left.start() >= 0 && *right.start() >= 0;
    outcome(left.start() <= right.end() && right.start() <= left.end(), EQUAL)
        | outcome(!is_ordered || left.end() > right.start(), GREATER)
        | outcome(!is_ordered || left.start() < right.end(), LESS)
}

fn float_outcomes(function: &Function, sides: [Address; 2]) -> Outcomes {
    let [Base::Other(left), Base::Other(right)] = sides.map(|side| side.base) else { return Outcomes::all() };
    let against = |other: Value, constant| {
        Some(match (fold::real(function, constant)?, function[other].op) {
            (real, _) if real.is_nan() => UNORDERED,
            (f64::INFINITY, _) => LESS | EQUAL | UNORDERED,
            (f64::NEG_INFINITY, _) | (..=0.0, Op::Unary(UnaryOp::FAbs)) => GREATER | EQUAL | UNORDERED,
            _ => return None,
        })
    };
    let known = against(left, right).or_else(|| against(right, left).map(Outcomes::swapped));
    known.unwrap_or(Outcomes::all())
}
