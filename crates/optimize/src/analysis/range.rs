//! Wrapped intervals, after Navas and others: a run of integers that may go round from the greatest to zero.
//!
//! One form thus holds a signed range, an unsigned range, and all values but one.

use base::{low_mask, sign_extend};
use rtl::IntCondition;

/// Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range {
    /// Zero-extended.
    pub start: u64,
    /// How many more values follow it.
    pub span: u64,
    pub bits: u32,
}

impl Range {
    #[inline]
    pub fn full(bits: u32) -> Range {
        Range { start: 0, span: low_mask(bits), bits }
    }

    #[inline]
    pub fn single(value: i64, bits: u32) -> Range {
        Range { start: value as u64 & low_mask(bits), span: 0, bits }
    }

    pub fn all_but(value: i64, bits: u32) -> Range {
        Range::between(value.wrapping_add(1), value.wrapping_sub(1), bits)
    }

    /// From `first` up to `last`, in their low bits.
    #[inline]
    pub fn between(first: i64, last: i64, bits: u32) -> Range {
        let mask = low_mask(bits);
        Range { start: first as u64 & mask, span: last.wrapping_sub(first) as u64 & mask, bits }
    }

    /// What these whole numbers wrap to.
    pub fn wrapping(least: i128, most: i128, bits: u32) -> Range {
        match most.checked_sub(least) {
            Some(span) if span < low_mask(bits).into() => Range::between(least as i64, most as i64, bits),
            _ => Range::full(bits),
        }
    }

    /// The values that pass a test against at least one of `other`.
    pub fn passing(condition: IntCondition, other: Range) -> Option<Range> {
        use IntCondition::*;
        let bits = other.bits;
        // With the sign flipped, signed values are in the order of unsigned ones.
        let (mask, flip) = (other.mask(), u64::from(condition.is_signed()) << (bits - 1));
        let bounds = || Range { start: other.start ^ flip, ..other }.unsigned();
        let (first, last) = match condition {
            Eq => return Some(other),
            Ne => return Some(other.constant().map_or(Range::full(bits), |it| Range::all_but(it, bits))),
            LtS | LtU => (0, bounds().1.checked_sub(1)?),
            LeS | LeU => (0, bounds().1),
            GtS | GtU => (Some(bounds().0).filter(|&least| least < mask)? + 1, mask),
            GeS | GeU => (bounds().0, mask),
        };
        Some(Range { start: first ^ flip, span: last - first, bits })
    }

    #[inline]
    fn mask(self) -> u64 {
        low_mask(self.bits)
    }

    #[inline]
    pub fn is_full(self) -> bool {
        self.span == self.mask()
    }

    /// Sign-extended, as are [`Range::first`] and [`Range::last`].
    #[inline]
    pub fn constant(self) -> Option<i64> {
        (self.span == 0).then(|| self.first())
    }

    pub fn first(self) -> i64 {
        sign_extend(self.start as i64, self.bits)
    }

    pub fn last(self) -> i64 {
        sign_extend(self.start.wrapping_add(self.span) as i64, self.bits)
    }

    /// The least and the greatest.
    #[inline]
    pub fn unsigned(self) -> (u64, u64) {
        let mask = self.mask();
        if self.span <= mask - self.start { (self.start, self.start + self.span) } else { (0, mask) }
    }

    #[inline]
    pub fn signed(self) -> (i64, i64) {
        let (first, last) = (self.first(), self.last());
        let greatest = (self.mask() >> 1) as i64;
        if first <= last { (first, last) } else { (!greatest, greatest) }
    }

    #[inline]
    pub fn bounds(self, is_signed: bool) -> (i128, i128) {
        if is_signed {
            let (least, most) = self.signed();
            (least.into(), most.into())
        } else {
            let (least, most) = self.unsigned();
            (least.into(), most.into())
        }
    }

    #[inline]
    fn distance_to(self, value: u64) -> u64 {
        value.wrapping_sub(self.start) & self.mask()
    }

    #[inline]
    pub fn contains(self, value: i64) -> bool {
        self.distance_to(value as u64) <= self.span
    }

    /// The span that it would need to hold the other too.
    #[inline]
    fn span_over(self, other: Range) -> u64 {
        self.distance_to(other.start).saturating_add(other.span).min(self.mask()).max(self.span)
    }

    pub fn includes(self, other: Range) -> bool {
        self.span_over(other) == self.span
    }

    pub fn meets(self, other: Range) -> bool {
        self.contains(other.start as i64) || other.contains(self.start as i64)
    }

    pub fn complement(self) -> Option<Range> {
        let (first, last) = (self.last().wrapping_add(1), self.first().wrapping_sub(1));
        (!self.is_full()).then(|| Range::between(first, last, self.bits))
    }

    /// The smallest range that holds both.
    #[inline]
    pub fn union(self, other: Range) -> Range {
        let (ours, theirs) = (self.span_over(other), other.span_over(self));
        if ours <= theirs { Range { span: ours, ..self } } else { Range { span: theirs, ..other } }
    }

    /// `None` if there would be a gap on both sides.
    pub fn exact_union(self, other: Range) -> Option<Range> {
        let leads_to =
            |first: Range, second: Range| first.distance_to(second.start) == first.span.wrapping_add(1);
        (self.meets(other) || leads_to(self, other) || leads_to(other, self)).then(|| self.union(other))
    }

    /// Holds all that both hold, and more only if that lies in two pieces.
    #[inline]
    pub fn intersection(self, other: Range) -> Option<Range> {
        let tail = |outer: Range, inner: Range| {
            let room = outer.span.checked_sub(outer.distance_to(inner.start))?;
            Some(Range { span: inner.span.min(room), ..inner })
        };
        match (tail(self, other), tail(other, self)) {
            (Some(_), Some(_)) => Some(if self.span < other.span { self } else { other }),
            (first, second) => first.or(second),
        }
    }

    #[inline]
    pub fn plus(self, other: Range) -> Range {
        let span = self.span.saturating_add(other.span).min(self.mask());
        Range { start: self.start.wrapping_add(other.start) & self.mask(), span, ..self }
    }

    pub fn shifted(self, addend: i64) -> Range {
        self.plus(Range::single(addend, self.bits))
    }

    pub fn negated(self) -> Range {
        Range { start: self.last().wrapping_neg() as u64 & self.mask(), ..self }
    }

    pub fn truncated(self, bits: u32) -> Range {
        Range { start: self.start & low_mask(bits), span: self.span.min(low_mask(bits)), bits }
    }

    pub fn extended(self, is_signed: bool, bits: u32) -> Range {
        let (least, most) = self.bounds(is_signed);
        Range::wrapping(least, most, bits)
    }

    /// Whether every pair of values passes the test, or none.
    pub fn decide(self, condition: IntCondition, other: Range) -> Option<bool> {
        if self.is_full() && condition.is_equality() {
            return None;
        }
        let may = |condition| Range::passing(condition, other).is_some_and(|passing| passing.meets(self));
        let may_hold = may(condition);
        (!may_hold || !may(condition.negated())).then_some(may_hold)
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn all(bits: u32) -> impl Iterator<Item = Range> + Clone {
        (0..1 << bits).flat_map(move |start| (0..1 << bits).map(move |span| Range { start, span, bits }))
    }

    pub fn values(range: Range) -> impl Iterator<Item = i64> + Clone {
        (0..=range.span).map(move |step| sign_extend((range.start + step) as i64, range.bits))
    }

    #[test]
    fn each_operation_agrees_with_the_sets_of_all_three_bit_ranges() {
        let set = |range: Range| values(range).fold(0u8, |set, value| set | 1 << (value & 7));
        for (first, second) in all(3).flat_map(|first| all(3).map(move |second| (first, second))) {
            let (both, either) = (set(first) & set(second), set(first) | set(second));
            assert_eq!(first.meets(second), both != 0);
            assert_eq!(first.includes(second), either == set(first));
            assert_eq!(set(first.union(second)) & either, either);
            assert_eq!(first.intersection(second).map_or(0, set) & both, both);
            let is_one_run = all(3).any(|range| set(range) == either);
            assert_eq!(first.exact_union(second).map(set), is_one_run.then_some(either));
            assert_eq!(first.complement().map_or(0, set), !set(first));
            for &condition in IntCondition::ALL {
                let mut outcomes =
                    values(first).flat_map(|l| values(second).map(move |r| condition.holds(l, r)));
                let one = outcomes.next();
                assert_eq!(first.decide(condition, second), one.filter(|&one| outcomes.all(|it| it == one)));
            }
        }
    }
}
