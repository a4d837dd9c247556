//! Arithmetic on the values that a loop does not change, and on those that it changes evenly.

use rtl::Value;
use smallvec::SmallVec;

/// Longer sums cost too much to set up.
const MOST_TERMS: usize = 5;

/// A polynomial in values from outside the loop, modulo the word. Equal sums have equal forms.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sum {
    pub constant: i64,
    /// Sorted by their values. No coefficient is zero.
    pub terms: SmallVec<[Term; 2]>,
}

/// A product. A narrow value stands for its sign extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Term {
    pub coefficient: i64,
    pub value: Value,
    pub times: Option<Value>,
}

impl Sum {
    pub fn constant(constant: i64) -> Sum {
        Sum { constant, terms: SmallVec::new() }
    }

    pub fn value(value: Value) -> Sum {
        Sum { constant: 0, terms: smallvec::smallvec![Term { coefficient: 1, value, times: None }] }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(0)
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: i64, other: &Sum) -> Sum {
        let constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor));
        let mut sum = Sum { constant, terms: SmallVec::from_slice(&self.terms) };
        for term in &other.terms {
            sum.add(Term { coefficient: term.coefficient.wrapping_mul(factor), ..*term });
        }
        sum
    }

    pub fn scaled(&self, factor: i64) -> Sum {
        Sum::default().plus(factor, self)
    }

    /// `None` if a term would have three values.
    fn times(&self, other: &Sum) -> Option<Sum> {
        let mut product = self.scaled(other.constant);
        for right in &other.terms {
            product.add(Term { coefficient: right.coefficient.wrapping_mul(self.constant), ..*right });
            for left in &self.terms {
                if left.times.or(right.times).is_some() {
                    return None;
                }
                product.add(Term {
                    coefficient: left.coefficient.wrapping_mul(right.coefficient),
                    value: left.value.min(right.value),
                    times: Some(left.value.max(right.value)),
                });
            }
        }
        Some(product)
    }

    fn add(&mut self, term: Term) {
        match self.terms.binary_search_by_key(&(term.value, term.times), |own| (own.value, own.times)) {
            Ok(at) => match self.terms[at].coefficient.wrapping_add(term.coefficient) {
                0 => _ = self.terms.remove(at),
                coefficient => self.terms[at].coefficient = coefficient,
            },
            Err(at) if term.coefficient != 0 => self.terms.insert(at, term),
            Err(_) => {}
        }
    }
}

/// The value `start + turn * stride`, where the first turn is number zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Recurrence {
    pub start: Sum,
    pub stride: Sum,
}

impl Recurrence {
    pub fn invariant(start: Sum) -> Recurrence {
        Recurrence { start, stride: Sum::default() }
    }

    /// `self + factor * other`
    pub fn plus(&self, factor: i64, other: &Recurrence) -> Recurrence {
        Recurrence {
            start: self.start.plus(factor, &other.start),
            stride: self.stride.plus(factor, &other.stride),
        }
    }

    pub fn scaled(&self, factor: i64) -> Recurrence {
        Recurrence { start: self.start.scaled(factor), stride: self.stride.scaled(factor) }
    }

    /// `None` if both change.
    pub fn times(&self, other: &Recurrence) -> Option<Recurrence> {
        let (changing, fixed) = if other.stride.is_zero() { (self, other) } else { (other, self) };
        let factor = fixed.stride.is_zero().then_some(&fixed.start)?;
        Some(Recurrence { start: changing.start.times(factor)?, stride: changing.stride.times(factor)? })
    }

    pub fn is_short(&self) -> bool {
        self.start.terms.len().max(self.stride.terms.len()) <= MOST_TERMS
    }
}
