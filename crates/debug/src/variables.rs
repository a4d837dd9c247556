//! Joins what the records say of variables with where the cells are.
//!
//! Records lead from a variable to cells, over the text's own blocks; [`crate::Places`] leads on to registers and
//! slots. The join asks a tree of the words' coordinates, so its work grows with how often a variable moves and not
//! with how long it lives.

mod bindings;
mod describe;
mod finder;
mod survey;

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;

use self::bindings::Flow;
use self::describe::{Piece, complete, compose};
use self::finder::Finder;
use crate::description::{Description, Whereabouts};
use crate::{Location, Node, Record, RecordKind, Tracks};

/// Ranges of the code, sorted and disjoint, with what holds in each.
type Runs<T> = Vec<(Range<u32>, T)>;

/// Where each variable is, in the order of their first records.
///
/// `inlined_at` names the chain of inlined calls that the metadata gives a location, and `bytes` gives a
/// variable's size. `scope` gives the sorted ranges of the code in which a record's variable is visible: its
/// whereabouts mean nothing outside them. It is asked once for each variable, in order.
pub fn locate<'a, Key: Hash + Eq>(
    tracks: &'a Tracks,
    mut inlined_at: impl FnMut(&'a Location) -> Key,
    bytes: impl Fn(&'a Node) -> Option<u32>,
    mut scope: impl FnMut(&'a Record) -> Vec<Range<u32>>,
) -> Vec<Whereabouts> {
    let (mut numbers, mut instances) = (FxHashMap::default(), Vec::<Vec<&Record>>::new());
    for record in tracks.marks.records.iter().filter(|record| record.kind != RecordKind::Label) {
        let key = (&record.variable, record.location.inlining, inlined_at(&record.location));
        let number = *numbers.entry(key).or_insert(instances.len());
        instances.resize_with(instances.len().max(number + 1), Vec::new);
        instances[number].push(record);
    }
    if instances.is_empty() {
        return Vec::new();
    }
    let flow = Flow::new(&tracks.marks);
    let mut finder = Finder::new(tracks, &flow);
    let variable = |records: &Vec<&'a Record>| {
        let (first, scope) = (records[0], scope(records[0]));
        let mut runs = follow(records, &scope, &flow, &mut finder);
        let bytes = LazyCell::new(|| bytes(&first.variable));
        runs.retain_mut(|(_, description)| complete(description, || *bytes).is_some());
        whereabouts(bridge(runs, &scope), &scope)
    };
    instances.iter().map(variable).collect()
}

/// Each fragment that some record names is followed on its own. Where the whole is known too, that counts.
fn follow(records: &[&Record], scope: &[Range<u32>], flow: &Flow, finder: &mut Finder) -> Runs<Description> {
    let mut by_bits = records.to_vec();
    by_bits.sort_by_key(|record| (bits(record).start, Reverse(bits(record).end)));
    let fragments: Vec<_> = by_bits.chunk_by(|a, b| bits(a) == bits(b)).collect();
    let follow = |fragment: &&[&Record]| {
        let own = bits(fragment[0]);
        let overlaps = |record: &&Record| bits(record).start < own.end && own.start < bits(record).end;
        let bindings = flow.bindings(fragment, records.iter().copied().filter(overlaps));
        (own.start / 8, finder.follow(&bindings, scope))
    };
    let followed: Vec<_> = fragments.iter().take(MOST_FRAGMENTS).map(follow).collect();
    overlay(&followed)
}

fn whereabouts(runs: Runs<Description>, scope: &[Range<u32>]) -> Whereabouts {
    match (&runs[..], scope) {
        ([(range, description)], [first, .., last] | [first @ last]) if *range == (first.start..last.end) => {
            Whereabouts::Always(description.clone())
        }
        _ => Whereabouts::Ranges(runs),
    }
}

/// A description names every fragment, and there is one for each change of any: their size is quadratic.
pub const MOST_FRAGMENTS: usize = 64;

fn bits(record: &Record) -> Range<u32> {
    record.expression.fragment.clone().unwrap_or(0..u32::MAX)
}

/// Takes the runs of each fragment, with its first byte, in order.
fn overlay(fragments: &[(u32, Runs<Vec<Piece>>)]) -> Runs<Description> {
    let ranges = fragments.iter().flat_map(|(_, runs)| runs).map(|(range, _)| range);
    let mut cuts: Vec<u32> = ranges.flat_map(|range| [range.start, range.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let describe = |cut: &[u32]| {
        let present = fragments.iter().filter_map(|(first_byte, runs)| {
            let (range, pieces) = runs.get(runs.partition_point(|(range, _)| range.end <= cut[0]))?;
            range.contains(&cut[0]).then_some((*first_byte, &pieces[..]))
        });
        Some((cut[0]..cut[1], compose(present))).filter(|(_, description)| !description.is_empty())
    };
    cuts.windows(2).filter_map(describe).collect()
}

/// Joins equal runs that touch, or that only code outside the scope keeps apart.
fn bridge(mut runs: Runs<Description>, scope: &[Range<u32>]) -> Runs<Description> {
    runs.dedup_by(|(next, description), (kept, kept_description)| {
        let resumed = scope.get(scope.partition_point(|range| range.end <= kept.end));
        let joins =
            description == kept_description && resumed.is_some_and(|it| it.start.max(kept.end) == next.start);
        kept.end = if joins { next.end } else { kept.end };
        joins
    });
    runs
}
