//! Follows one fragment of a variable through the code: from record to cells, to values, to their homes.

use std::cmp::Reverse;
use std::ops::Range;

use base::IndexVec;
use rtl::Cell;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Runs;
use super::bindings::{Bindings, Flow};
use super::describe::{Found, Piece, describe};
use super::survey::{Span, Steps, Stretch, Survey};
use crate::{Base, Change, Holding, Operand, Part, Places, Record, RecordKind, Tracks};

pub(super) struct Finder<'a> {
    tracks: &'a Tracks,
    places: &'a Places,
    survey: Survey,
    /// Each cell's, up to the last that has any.
    changes: IndexVec<Cell, &'a [Change]>,
    /// For each value that was asked about.
    holdings: FxHashMap<u32, Holdings<'a>>,
    /// For each guarded record that was asked about, by its address: whether it holds at each time.
    guarded: FxHashMap<*const Record, Steps<bool>>,
    /// Staying in a home keeps a list short.
    last_home: Option<u32>,
}

/// One value's, by point. The one that lasts longest comes first.
type Holdings<'a> = Steps<SmallVec<[&'a Holding; 2]>>;

/// Why a stretch has no one location.
enum Miss {
    Nowhere,
    Varies,
}

impl<'a> Finder<'a> {
    pub fn new(tracks: &'a Tracks, flow: &Flow) -> Finder<'a> {
        let places = &*tracks.places;
        let survey = Survey::new(&places.views, |view| flow.rank(view.origin));
        let mut changes = IndexVec::new();
        for own in places.changes.chunk_by(|a, b| a.cell == b.cell) {
            changes.resize(own[0].cell.index(), &[][..]);
            changes.push(own);
        }
        let (holdings, guarded) = Default::default();
        Finder { tracks, places, survey, changes, holdings, guarded, last_home: None }
    }

    pub fn follow(&mut self, bindings: &Bindings, scope: &[Range<u32>]) -> Runs<Vec<Piece>> {
        let (views, survey) = (&self.places.views, std::mem::take(&mut self.survey));
        let mut found: Vec<(Range<usize>, &Record, Found)> = Vec::new();
        self.last_home = None;
        for range in scope {
            let [start, end] =
                [range.start, range.end].map(|at| views.partition_point(|view| view.offset < at));
            survey.walk(&(start..end), &mut |stretch_views, stretch| {
                match (self.find(bindings, stretch), found.last_mut()) {
                    (Err(miss), _) => return matches!(miss, Miss::Nowhere),
                    (Ok((record, now)), Some((last_views, last_record, last)))
                        if last_views.end == stretch_views.start
                            && std::ptr::eq(record, *last_record)
                            && now == *last =>
                    {
                        last_views.end = stretch_views.end;
                    }
                    (Ok((record, now)), _) => found.push((stretch_views, record, now)),
                }
                true
            });
        }
        self.survey = survey;

        let described = found
            .into_iter()
            .filter_map(|(views, record, found)| Some((views, describe(record, &found, self.tracks)?)));
        let mut runs: Vec<_> = described.collect();
        runs.dedup_by(|(next, pieces), (kept, kept_pieces)| {
            let joins = kept.end == next.start && pieces == kept_pieces;
            kept.end = if joins { next.end } else { kept.end };
            joins
        });
        let runs = runs.into_iter().map(|(views, pieces)| (self.offsets(views), pieces));
        runs.filter(|(offsets, _)| !offsets.is_empty()).collect()
    }

    /// The code whose views are all among these.
    fn offsets(&self, among: Range<usize>) -> Range<u32> {
        let views = &self.places.views;
        let offset = |view: usize| views.get(view).map_or(self.places.code_bytes, |view| view.offset);
        let shared = among.start.checked_sub(1).map(offset);
        offset(among.start + views[among.start..].partition_point(|view| Some(view.offset) == shared))
            ..offset(among.end)
    }

    fn find<'r>(&mut self, bindings: &Bindings<'r>, stretch: &Stretch) -> Result<(&'r Record, Found), Miss> {
        let record = bindings.throughout(stretch.ranks).ok_or(Miss::Varies)?.ok_or(Miss::Nowhere)?;
        let (places, mut found) = (self.places, Found::default());
        if !record.guards.is_empty() {
            let holds =
                self.guarded.entry(record).or_insert_with(|| all_zero(&record.guards, &self.changes, places));
            holds.throughout(stretch.times).ok_or(Miss::Varies)?.then_some(()).ok_or(Miss::Nowhere)?;
        }
        for operand in &record.operands {
            let &Operand::Cell(cell) = operand else { continue };
            let content = self.content(cell, stretch.times, record.kind)?;
            found.contents.push(content);
            let parts = &places.contents[content as usize].parts;
            for &part in &places.parts[parts.start as usize..parts.end as usize] {
                found.parts.push(match part.base {
                    Base::Value(value) => {
                        let home = places.homes[self.home(value, stretch)? as usize];
                        Part { base: Base::Stored(home.storage), ..part }
                    }
                    _ => part,
                });
            }
        }
        Ok((record, found))
    }

    fn content(&self, cell: Cell, times: Span, kind: RecordKind) -> Result<u32, Miss> {
        let changes = self.changes.get(cell).copied().unwrap_or_default();
        // An object has its address even before the `alloca` that names it.
        let is_assigned_once = changes.iter().skip(1).take(2).all(|later| later.content.is_none());
        let done = match kind {
            RecordKind::Declare if is_assigned_once => changes.len().min(1),
            _ => {
                let done = changes.partition_point(|change| change.time <= times.least);
                changes
                    .get(done)
                    .is_none_or(|next| next.time > times.most)
                    .then_some(done)
                    .ok_or(Miss::Varies)?
            }
        };
        changes[..done].last().and_then(|change| change.content).ok_or(Miss::Nowhere)
    }

    fn home(&mut self, value: u32, stretch: &Stretch) -> Result<u32, Miss> {
        let (places, Span { least, most }) = (self.places, stretch.points);
        let steps = self.holdings.entry(value).or_insert_with(|| holdings_by_point(&places.holdings, value));
        let lasting = steps.at(least).iter().take_while(|holding| holding.points.end > most);
        let safe =
            lasting.filter(|holding| places.homes[holding.home as usize].hazards & stretch.hazards == 0);
        match safe.map(|holding| holding.home).min_by_key(|&home| Some(home) != self.last_home) {
            Some(home) => Ok(*self.last_home.insert(home)),
            None if steps.throughout(stretch.points).is_some_and(SmallVec::is_empty) => Err(Miss::Nowhere),
            None => Err(Miss::Varies),
        }
    }
}

/// By time.
fn all_zero(cells: &[Cell], changes: &IndexVec<Cell, &[Change]>, places: &Places) -> Steps<bool> {
    let is_zero = |content: u32| {
        places.parts[places.contents[content as usize].parts.start as usize]
            == Part { base: Base::Zero, addend: 0 }
    };
    let mut flips = Vec::new();
    for &cell in cells {
        let mut was_zero = false;
        for change in changes.get(cell).copied().unwrap_or_default() {
            let is_zero = change.content.is_some_and(is_zero);
            flips.extend(
                (std::mem::replace(&mut was_zero, is_zero) != is_zero).then_some((change.time, is_zero)),
            );
        }
    }
    flips.sort_by_key(|&(time, _)| time);
    let (mut steps, mut zeros) = (Steps(vec![(0, false)]), 0);
    for (time, is_zero) in flips {
        zeros = if is_zero { zeros + 1 } else { zeros - 1 };
        steps.set(time, zeros == cells.len());
    }
    steps.0.dedup_by_key(|&mut (_, holds)| holds);
    steps
}

fn holdings_by_point(holdings: &[Holding], value: u32) -> Holdings<'_> {
    let holdings = &holdings[holdings.partition_point(|each| each.value < value)..];
    let mut waiting: Vec<_> = holdings.iter().take_while(|each| each.value == value).collect();
    let mut cuts: Vec<u32> = waiting.iter().flat_map(|each| [each.points.start, each.points.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    waiting.sort_by_key(|each| Reverse(each.points.start));
    let (mut steps, mut current) = (Steps(vec![(0, SmallVec::new())]), Vec::<&Holding>::new());
    for cut in cuts {
        current.retain(|each| each.points.end > cut);
        current.extend(std::iter::from_fn(|| waiting.pop_if(|each| each.points.start == cut)));
        current.sort_by_key(|each| Reverse(each.points.end));
        steps.set(cut, SmallVec::from_slice(&current));
    }
    steps
}
