//! A tree over a function's views. A question that has one answer for a whole stretch of them is asked once, so
//! the work for a variable grows with how often it moves, and not with how long it lives.

use std::ops::Range;

use crate::{Hazards, View};

/// A function of one coordinate. Each step holds from its start, and the first starts at zero.
pub(super) struct Steps<T>(pub Vec<(u32, T)>);

impl<T> Steps<T> {
    /// The start must not be before the last one.
    pub fn set(&mut self, start: u32, value: T) {
        self.0.pop_if(|(last, _)| *last == start);
        self.0.push((start, value));
    }

    pub fn at(&self, coordinate: u32) -> &T {
        &self.0[self.position(coordinate)].1
    }

    /// Its value, if one step covers the span.
    pub fn throughout(&self, span: Span) -> Option<&T> {
        let position = self.position(span.least);
        self.0.get(position + 1).is_none_or(|&(next, _)| next > span.most).then(|| &self.0[position].1)
    }

    fn position(&self, coordinate: u32) -> usize {
        self.0.partition_point(|&(start, _)| start <= coordinate) - 1
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub least: u32,
    pub most: u32,
}

/// What some consecutive views have among them.
#[derive(Clone, Copy, Default)]
pub(super) struct Stretch {
    pub ranks: Span,
    pub times: Span,
    pub points: Span,
    pub hazards: Hazards,
}

/// In preorder: the first half of a stretch comes straight after it.
#[derive(Default)]
pub(super) struct Survey(Vec<Stretch>);

impl Survey {
    pub fn new(views: &[View], rank: impl Fn(&View) -> u32) -> Survey {
        let mut survey = Survey(Vec::with_capacity(2 * views.len()));
        if !views.is_empty() {
            survey.add(views, &rank);
        }
        survey
    }

    fn add(&mut self, views: &[View], rank: &impl Fn(&View) -> u32) -> Stretch {
        let position = self.0.len();
        self.0.push(Stretch::default());
        self.0[position] = if let [view] = views {
            let [ranks, times, points] =
                [rank(view), view.time, view.point].map(|at| Span { least: at, most: at });
            Stretch { ranks, times, points, hazards: view.hazards }
        } else {
            let (first, second) = views.split_at(views.len() / 2);
            let (first, second) = (self.add(first, rank), self.add(second, rank));
            let cover = |a: Span, b: Span| Span { least: a.least.min(b.least), most: a.most.max(b.most) };
            Stretch {
                ranks: cover(first.ranks, second.ranks),
                times: cover(first.times, second.times),
                points: cover(first.points, second.points),
                hazards: first.hazards | second.hazards,
            }
        };
        self.0[position]
    }

    /// Offers stretches of the wanted views in order. One that `settle` refuses is offered again in halves, if it has any.
    pub fn walk(&self, wanted: &Range<usize>, settle: &mut impl FnMut(Range<usize>, &Stretch) -> bool) {
        self.descend(0, 0..self.0.len().div_ceil(2), wanted, settle);
    }

    fn descend(
        &self,
        position: usize,
        views: Range<usize>,
        wanted: &Range<usize>,
        settle: &mut impl FnMut(Range<usize>, &Stretch) -> bool,
    ) {
        let shared = views.start.max(wanted.start)..views.end.min(wanted.end);
        if shared.is_empty() || shared == views && settle(shared, &self.0[position]) || views.len() == 1 {
            return;
        }
        let half = views.len() / 2;
        self.descend(position + 1, views.start..views.start + half, wanted, settle);
        self.descend(position + 2 * half, views.start + half..views.end, wanted, settle);
    }
}
