//! What is known of a scalar integer of at most 64 bits: its range, and which of its bits may be set.
//!
//! A value whose promise is broken is unspecified, so anything may be said of it.

use base::low_mask;
use rtl::{BinaryOp, Conversion, IntCondition, NoWrap};

use super::range::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Known {
    pub range: Range,
    /// Zero-extended.
    pub possible: u64,
}

impl Known {
    #[inline]
    pub fn any(bits: u32) -> Known {
        Known { range: Range::full(bits), possible: low_mask(bits) }
    }

    #[inline]
    pub fn exactly(value: i64, bits: u32) -> Known {
        let range = Range::single(value, bits);
        Known { range, possible: range.start }
    }

    /// Lets each of the two sharpen the other.
    #[inline]
    pub fn new(range: Range, possible: u64) -> Known {
        let most = range.unsigned().1;
        let possible = possible & if range.span == 0 { most } else { low_mask(64 - most.leading_zeros()) };
        let is_tighter = possible < most && possible <= low_mask(range.bits) >> 1;
        let cut = is_tighter.then(|| range.intersection(Range::between(0, possible as i64, range.bits)));
        Known { range: cut.flatten().unwrap_or(range), possible }
    }

    pub fn within(range: Range) -> Known {
        Known::new(range, u64::MAX)
    }

    pub fn bits(self) -> u32 {
        self.range.bits
    }

    #[inline]
    pub fn constant(self) -> Option<i64> {
        self.range.constant()
    }

    pub fn is_non_negative(self) -> bool {
        self.possible >> (self.bits() - 1) == 0
    }

    pub fn trailing_zeros(self) -> u32 {
        self.possible.trailing_zeros().min(self.bits())
    }

    #[inline]
    pub fn union(self, other: Known) -> Known {
        Known { range: self.range.union(other.range), possible: self.possible | other.possible }
    }

    /// It stays as it is if nothing would be left, which happens only in code that cannot run.
    #[inline]
    pub fn limited(self, range: Range) -> Known {
        self.range.intersection(range).map_or(self, |range| Known::new(range, self.possible))
    }

    pub fn decide(self, condition: IntCondition, other: Known) -> Option<bool> {
        let lacks = |known: Known, constant: Known| {
            constant.range.span == 0 && constant.possible & !known.possible != 0
        };
        if condition.is_equality() && (lacks(self, other) || lacks(other, self)) {
            return Some(condition == IntCondition::Ne);
        }
        self.range.decide(condition, other.range)
    }

    pub fn convert(self, conversion: Conversion, bits: u32) -> Known {
        let high = low_mask(bits) & !low_mask(self.bits());
        match conversion {
            Conversion::Truncate => Known::new(self.range.truncated(bits), self.possible),
            Conversion::ZeroExtend => Known::new(self.range.extended(false, bits), self.possible),
            Conversion::ExtendNonNegative => {
                let positive = Range::between(0, (low_mask(self.bits()) >> 1) as i64, self.bits());
                self.limited(positive).convert(Conversion::ZeroExtend, bits)
            }
            Conversion::SignExtend => {
                let possible = if self.is_non_negative() { self.possible } else { self.possible | high };
                Known::new(self.range.extended(true, bits), possible)
            }
            _ => Known::any(bits),
        }
    }

    pub fn binary(self, operator: BinaryOp, no_wrap: NoWrap, other: Known) -> Known {
        use BinaryOp::*;
        let (bits, mask) = (self.bits(), low_mask(self.bits()));
        let ((least, most), (other_least, other_most)) = (self.range.unsigned(), other.range.unsigned());
        let unsigned = |least: u64, most: u64| Range::between(least as i64, most as i64, bits);
        let count = Some(other_most as u32).filter(|_| other.range.span == 0 && other_most < bits.into());
        let divisor = other.constant().filter(|&divisor| divisor > 0);
        let (signed_least, signed_most) = self.range.signed();
        match operator {
            Add | Sub | Mul | Shl => self.arithmetic(operator, no_wrap, other, count),
            And => Known::new(unsigned(0, most.min(other_most)), self.possible & other.possible),
            Or => {
                let is_non_zero = !self.range.contains(0) || !other.range.contains(0);
                let least = least.max(other_least).max(is_non_zero.into());
                Known::new(unsigned(least, mask), self.possible | other.possible)
            }
            Xor if other.constant() == Some(-1) => Known::within(self.range.negated().shifted(-1)),
            Xor => Known::new(Range::full(bits), self.possible | other.possible),
            ShrU if let Some(count) = count => {
                Known::new(unsigned(least >> count, most >> count), self.possible >> count)
            }
            ShrS if let Some(count) = count => {
                Known::within(Range::between(signed_least >> count, signed_most >> count, bits))
            }
            ShrU => Known::within(unsigned(0, most)),
            ShrS => Known::within(Range::between(signed_least.min(0), signed_most.max(0), bits)),
            DivU => Known::within(unsigned(least / other_most.max(1), most / other_least.max(1))),
            RemU => Known::within(unsigned(0, most.min(other_most.saturating_sub(1)))),
            DivS if let Some(divisor) = divisor => {
                Known::within(Range::between(signed_least / divisor, signed_most / divisor, bits))
            }
            RemS => {
                let greatest = divisor.map_or(i64::MAX, |divisor| divisor - 1);
                let first = if divisor.is_some() { signed_least.max(-greatest) } else { signed_least };
                Known::within(Range::between(first.min(0), signed_most.clamp(0, greatest), bits))
            }
            _ => Known::any(bits),
        }
    }

    fn arithmetic(self, operator: BinaryOp, no_wrap: NoWrap, other: Known, count: Option<u32>) -> Known {
        use BinaryOp::*;
        let (bits, zeros) = (self.bits(), [self.trailing_zeros(), other.trailing_zeros()]);
        let (mut range, possible) = match operator {
            Add if self.possible & other.possible == 0 => {
                (self.range.plus(other.range), self.possible | other.possible)
            }
            Add => (self.range.plus(other.range), !low_mask(zeros[0].min(zeros[1]))),
            Sub => (self.range.plus(other.range.negated()), !low_mask(zeros[0].min(zeros[1]))),
            Mul => (Range::full(bits), !low_mask(zeros[0] + zeros[1])),
            _ => (Range::full(bits), count.map_or(!low_mask(zeros[0]), |count| self.possible << count)),
        };
        let is_product = matches!(operator, Mul | Shl);
        for (is_signed, is_promised) in [(true, no_wrap.signed), (false, no_wrap.unsigned)] {
            if (is_promised || is_product && !self.range.is_full())
                && let Some((mut least, mut most)) = self.exact_bounds(operator, other, is_signed)
            {
                if is_promised {
                    let (floor, ceiling) = Range::full(bits).bounds(is_signed);
                    (least, most) = (least.clamp(floor, ceiling), most.clamp(floor, ceiling));
                }
                range = range.intersection(Range::wrapping(least, most, bits)).unwrap_or(range);
            }
        }
        Known::new(range, possible)
    }

    /// Of a sum, difference, product or left shift, in whole numbers.
    fn exact_bounds(self, operator: BinaryOp, other: Known, is_signed: bool) -> Option<(i128, i128)> {
        let ((a, b), (mut c, mut d)) = (self.range.bounds(is_signed), other.range.bounds(is_signed));
        match operator {
            BinaryOp::Add => return Some((a + c, b + d)),
            BinaryOp::Sub => return Some((a - d, b - c)),
            BinaryOp::Shl => {
                let (least, most) =
                    Some(other.range.unsigned()).filter(|counts| counts.1 < self.bits().into())?;
                (c, d) = (1 << least, 1 << most);
            }
            _ => {}
        }
        let products = [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
        products.into_iter().min().zip(products.into_iter().max())
    }

    /// The promises that a sum, difference, product or left shift keeps in any case.
    pub fn never_wraps(self, operator: BinaryOp, other: Known) -> NoWrap {
        if self.range.is_full() && operator != BinaryOp::Sub {
            return NoWrap::NONE;
        }
        let fits = |is_signed| {
            let (floor, ceiling) = Range::full(self.bits()).bounds(is_signed);
            self.exact_bounds(operator, other, is_signed)
                .is_some_and(|(least, most)| floor <= least && most <= ceiling)
        };
        NoWrap { signed: fits(true), unsigned: fits(false) }
    }
}

#[cfg(test)]
mod tests {
    use base::{sign_extend, zero_extend};

    use super::super::range::tests::{all, values};
    use super::*;

    const BITS: u32 = 3;

    /// Every range, with the fewest possible bits that suit it.
    fn samples() -> impl Iterator<Item = Known> + Clone {
        all(BITS)
            .map(|range| Known::new(range, values(range).fold(0, |bits, it| bits | zero_extend(it, BITS))))
    }

    fn allows(known: Known, value: i64) -> bool {
        known.range.contains(value) && zero_extend(value, known.bits()) & !known.possible == 0
    }

    /// Which promises these operands keep.
    fn kept(operator: BinaryOp, left: i64, right: i64) -> NoWrap {
        let exact = |left: i64, right: i64, count: u64| match operator {
            BinaryOp::Add => left + right,
            BinaryOp::Sub => left - right,
            BinaryOp::Mul => left * right,
            BinaryOp::Shl => left << count,
            _ => 0,
        };
        let [unsigned_left, count] = [left, right].map(|it| zero_extend(it, BITS));
        let (signed, unsigned) =
            (exact(left, right, count), exact(unsigned_left as i64, count as i64, count));
        NoWrap { signed: sign_extend(signed, BITS) == signed, unsigned: unsigned >> BITS == 0 }
    }

    #[test]
    fn a_result_is_among_those_that_are_foreseen() {
        use BinaryOp::*;
        for operator in [Add, Sub, Mul, Shl, And, Or, Xor, ShrU, ShrS, DivU, RemU, DivS, RemS] {
            for (left, right) in samples().flat_map(|left| samples().map(move |right| (left, right))) {
                let flags = [(false, false), (true, false), (false, true), (true, true)];
                let foreseen =
                    flags.map(|(signed, unsigned)| left.binary(operator, NoWrap { signed, unsigned }, right));
                let sure = if matches!(operator, Add | Sub | Mul | Shl) {
                    left.never_wraps(operator, right)
                } else {
                    NoWrap::NONE
                };
                for (x, y) in values(left.range).flat_map(|x| values(right.range).map(move |y| (x, y))) {
                    let is_open =
                        matches!(operator, Shl | ShrU | ShrS) && zero_extend(y, BITS) >= BITS.into();
                    let Some(result) = operator.fold(x, y, BITS).filter(|_| !is_open) else { continue };
                    let kept = kept(operator, x, y);
                    assert!(sure.signed <= kept.signed && sure.unsigned <= kept.unsigned);
                    for ((signed, unsigned), known) in flags.into_iter().zip(foreseen) {
                        let is_broken = signed && !kept.signed || unsigned && !kept.unsigned;
                        assert!(
                            is_broken || allows(known, result),
                            "{operator:?} {x} {y} {left:?} {right:?}"
                        );
                    }
                }
            }
        }
    }

    #[test]
    fn a_conversion_is_among_those_that_are_foreseen() {
        for (known, value) in samples().flat_map(|known| values(known.range).map(move |value| (known, value)))
        {
            assert!(allows(known.convert(Conversion::SignExtend, 5), value));
            assert!(allows(known.convert(Conversion::ZeroExtend, 5), zero_extend(value, BITS) as i64));
            assert!(value < 0 || allows(known.convert(Conversion::ExtendNonNegative, 5), value));
            assert!(allows(known.convert(Conversion::Truncate, 2), value));
        }
    }
}
