//! What is kept of a function's reading, and how it is carried over to another version of the file.
//!
//! A reading follows from the function's trace and its anchors. Both have a form without positions: the fingerprint,
//! and the anchors with each offset replaced by its rank. While those stay the same, the findings only move.

use db::{Database, Entry, Fingerprint};
use syntax::{TextRange, TextSize};
use xxhash_rust::xxh3::xxh3_128;

use super::advice;
use super::anchors::{Anchors, Unit};
use super::functions::{self, Function};
use super::hints::{self, Placement};
use super::loops::{self, Loop};
use super::reading::Reading;
use crate::Diagnostic;

#[derive(Default)]
pub struct Findings {
    pub functions: Vec<Function>,
    pub loops: Vec<Loop>,
    pub copies: Vec<Placement>,
    pub diagnostics: Vec<Diagnostic>,
    /// Stands for all that they follow from. `None` if the function did not compile.
    key: Option<u128>,
    /// For each of [`Findings::ranges`].
    ranks: Vec<[u32; 2]>,
}

/// A function in one version of the file, before any code is made for it.
pub struct Located<'a> {
    fingerprint: &'a Fingerprint,
    anchors: Anchors,
    order: Order,
    key: u128,
}

impl<'a> Located<'a> {
    /// `None` if its text has an error, or no debug information.
    pub fn new(db: &'a Database, unit: Unit<'a>, entry: &Entry) -> Option<Located<'a>> {
        let fingerprint = db.guard(entry, db::function_fingerprint).ok()??;
        let anchors = Anchors::new(unit, fingerprint);
        let order = Order::new(anchors.ranges().flatten());

        let mut bytes = fingerprint.digest.to_ne_bytes().to_vec();
        let shape = anchors.shape().map(|id| id.map_or(u32::MAX, |id| id as u32));
        let ranks =
            anchors.ranges().flat_map(|range| range.map_or([u32::MAX; 2], |range| order.ranks(range)));
        shape.chain(ranks).for_each(|number| bytes.extend(number.to_ne_bytes()));
        for &name in anchors.names.iter().flatten() {
            bytes.extend(unit.text.text[name].bytes().chain([b' ']));
        }
        Some(Located { fingerprint, anchors, order, key: xxh3_128(&bytes) })
    }

    /// Whether the findings still hold. If so, it moves them to this version.
    pub fn carry(&self, findings: &mut Findings) -> bool {
        if findings.key != Some(self.key) {
            return false;
        }
        let ranks = std::mem::take(&mut findings.ranks);
        findings.ranges().zip(&ranks).for_each(|(range, &ranks)| *range = self.order.range(ranks));
        findings.ranks = ranks;
        true
    }

    /// Compiles the function. `None` if the back end refuses it.
    pub fn read(self, db: &Database, unit: Unit<'a>, entry: &Entry) -> Option<Findings> {
        let reading = Reading::anchored(db, &unit.text.text, entry, self.fingerprint, self.anchors)?;
        let mut findings = Findings {
            functions: functions::within(&reading),
            loops: loops::within(&reading),
            copies: hints::copies(&reading),
            diagnostics: advice::diagnostics(&reading),
            key: Some(self.key),
            ranks: Vec::new(),
        };
        findings.ranks = findings.ranges().map(|range| self.order.ranks(*range)).collect();
        Some(findings)
    }
}

impl Findings {
    /// For a function that has no reading.
    pub fn refused(db: &Database, unit: Unit, entry: &Entry) -> Findings {
        let has_faults = !db.faults(std::slice::from_ref(entry)).is_empty();
        let own =
            has_faults.then(|| unit.extent(unit.subprogram(&db.text()[entry.outline.range])?)).flatten();
        let functions = Vec::from_iter(own.map(|extent| Function::new(extent, crate::name(db, entry))));
        Findings { functions, ..Findings::default() }
    }

    pub fn is_compiled(&self) -> bool {
        self.key.is_some()
    }

    fn ranges(&mut self) -> impl Iterator<Item = &mut TextRange> {
        let functions = self.functions.iter_mut().flat_map(|each| [&mut each.head, &mut each.range]);
        let diagnostics = self.diagnostics.iter_mut().flat_map(|Diagnostic { range, related, .. }| {
            related.iter_mut().map(|(range, _)| range).chain([range])
        });
        functions
            .chain(self.copies.iter_mut().map(|copy| &mut copy.name))
            .chain(self.loops.iter_mut().map(|each| &mut each.start))
            .chain(diagnostics)
    }
}

/// The edges of some ranges, sorted. An end comes before a start at the same offset, so that the spaces between two
/// tokens change no rank.
struct Order(Vec<u64>);

impl Order {
    fn new(ranges: impl Iterator<Item = TextRange>) -> Order {
        let mut edges: Vec<_> = ranges.flat_map(Order::edges).collect();
        edges.sort_unstable();
        edges.dedup();
        Order(edges)
    }

    fn edges(range: TextRange) -> [u64; 2] {
        let [start, end] = [range.start(), range.end()].map(|offset| u64::from(u32::from(offset)));
        [2 * start + 1, 2 * end]
    }

    fn ranks(&self, range: TextRange) -> [u32; 2] {
        Order::edges(range).map(|edge| self.0.binary_search(&edge).expect("each range is an anchor's") as u32)
    }

    fn range(&self, ranks: [u32; 2]) -> TextRange {
        let [start, end] = ranks.map(|rank| TextSize::new((self.0[rank as usize] / 2) as u32));
        TextRange::new(start, end)
    }
}
