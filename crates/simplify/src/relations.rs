//! What the branches on the way to a point say about how values compare.

use std::ops::RangeInclusive;

use rtl::{Condition, Outcomes, Type};

use crate::value::{self, Base, Value};

/// How many relations are remembered, which bounds the work for each comparison.
const REMEMBERED: usize = 8;

const EQUAL: Outcomes = Outcomes::EQUAL;
const GREATER: Outcomes = Outcomes::GREATER;
const LESS: Outcomes = Outcomes::LESS;
const UNORDERED: Outcomes = Outcomes::UNORDERED;

#[derive(Clone, Copy)]
pub(crate) struct Test {
    pub condition: Condition,
    pub ty: Type,
    pub sides: [Value; 2],
}

/// What is known of an opaque value from how it was made.
#[derive(Clone, Copy)]
pub(crate) enum Making {
    Unknown,
    /// The first if the test fails, and the second if it passes.
    Either(Test, [Value; 2]),
    /// A signed integer, from the least to the most.
    Between(i64, i64),
    /// A float's.
    Magnitude,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy)]
struct Relation {
    order: Order,
    sides: [Value; 2],
    outcomes: Outcomes,
}

/// The oldest first.
#[derive(Clone, Default)]
pub(crate) struct Relations(Vec<Relation>);

impl Making {
    /// `makings` has one for each opaque value.
    pub fn of(value: Value, makings: &[Making]) -> Making {
        if let Value::Offset(Base::Opaque(id), 0) = value { makings[id as usize] } else { Making::Unknown }
    }
}

impl Relations {
    pub fn learn(&mut self, test: Test, passes: bool) {
        if self.0.len() == REMEMBERED {
            self.0.remove(0);
        }
        let relation = Relation::passing(test);
        self.0.push(if passes { relation } else { Relation { outcomes: !relation.outcomes, ..relation } });
    }

    /// Whether the test passes, if that is certain.
    pub fn decide(&self, test: Test, makings: &[Making]) -> Option<bool> {
        let Relation { order, sides, outcomes: passing } = Relation::passing(test);
        let mut possible = match order {
            Order::Float => float_outcomes(test.ty, sides, makings),
            _ => integer_outcomes(order, sides.map(|side| self.range(side, test.ty, makings))),
        };
        self.0.iter().for_each(|relation| possible &= relation.allows(order, sides));
        let may_pass = possible.intersects(passing);
        (!may_pass || passing.contains(possible)).then_some(may_pass)
    }

    /// The signed numbers that an integer of at most 64 bits may be.
    pub fn range(&self, value: Value, ty: Type, makings: &[Making]) -> RangeInclusive<i64> {
        let any = i64::MIN >> (64 - ty.bits())..=i64::MAX >> (64 - ty.bits());
        let (base, offset) = match value {
            Value::Int(number) => return number..=number,
            Value::Offset(base, offset) => (Value::Offset(base, 0), offset),
            Value::Float(_) => return any,
        };
        let (mut least, mut most) = match Making::of(base, makings) {
            Making::Between(least, most) => (least, most),
            _ => any.clone().into_inner(),
        };
        for relation in &self.0 {
            let [_, Value::Int(bound)] = relation.sides else { continue };
            let outcomes = relation.allows(Order::Signed, [base, Value::Int(bound)]);
            let step = i64::from(!outcomes.contains(EQUAL));
            if !outcomes.contains(LESS) {
                least = least.max(bound.saturating_add(step));
            }
            if !outcomes.contains(GREATER) {
                most = most.min(bound.saturating_sub(step));
            }
        }
        let moved = |end: i64| end.checked_add(offset).filter(|end| any.contains(end));
        moved(least).zip(moved(most)).map_or(any.clone(), |(least, most)| least..=most)
    }
}

impl Relation {
    fn passing(Test { condition, sides, .. }: Test) -> Relation {
        let (order, outcomes) = match condition {
            Condition::Float(condition) => (Order::Float, condition.outcomes()),
            Condition::Int(condition) => {
                let order = if condition.is_signed() { Order::Signed } else { Order::Unsigned };
                (order, condition.outcomes())
            }
        };
        Relation { order, sides, outcomes }
    }

    /// The outcomes that it leaves open for a comparison.
    fn allows(&self, order: Order, sides: [Value; 2]) -> Outcomes {
        let outcomes = match sides {
            _ if sides == self.sides => self.outcomes,
            [left, right] if [right, left] == self.sides => self.outcomes.swapped(),
            _ => return Outcomes::all(),
        };
        // The two orders of integers agree only on what is equal.
        let differs = order != self.order && outcomes.intersects(LESS | GREATER);
        if differs { outcomes | LESS | GREATER } else { outcomes }
    }
}

fn integer_outcomes(order: Order, [left, right]: [RangeInclusive<i64>; 2]) -> Outcomes {
    let outcome = |is_possible, outcome| if is_possible { outcome } else { Outcomes::empty() };
    let is_ordered = order == Order::Signed || *left.start() >= 0 && *right.start() >= 0;
    outcome(left.start() <= right.end() && right.start() <= left.end(), EQUAL)
        | outcome(!is_ordered || left.end() > right.start(), GREATER)
        | outcome(!is_ordered || left.start() < right.end(), LESS)
}

fn float_outcomes(ty: Type, [left, right]: [Value; 2], makings: &[Making]) -> Outcomes {
    let against = |other, constant| {
        let Value::Float(bits) = constant else { return None };
        Some(match (value::real(bits, ty)?, Making::of(other, makings)) {
            (real, _) if real.is_nan() => UNORDERED,
            (f64::INFINITY, _) => LESS | EQUAL | UNORDERED,
            (f64::NEG_INFINITY, _) | (..=0.0, Making::Magnitude) => GREATER | EQUAL | UNORDERED,
            _ => return None,
        })
    };
    let known = against(left, right).or_else(|| against(right, left).map(Outcomes::swapped));
    known.unwrap_or(Outcomes::all())
}
