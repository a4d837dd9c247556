//! Scans parts of a file, to keep an outline fresh through edits or to share the work.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Item, TextRange, TextSize, common_prefix};

/// One old item in so many can be found by its name.
const ITEMS_PER_LANDMARK: usize = 32;

/// Yields items. It carries no state from one to the next, and so it can start at any of them.
pub(crate) trait Scan<'a>: Iterator<Item = Item> {
    fn new(text: &'a str, start: usize) -> Self;

    /// Where the next item starts, or else the end of the text.
    fn next_start(&self) -> TextSize;
}

pub(crate) fn scan_part<'a, S: Scan<'a>>(text: &'a str, range: Range<usize>) -> Option<Vec<Item>> {
    let (mut scan, mut items) = (S::new(text, range.start), Vec::new());
    while usize::from(scan.next_start()) < range.end {
        items.push(scan.next()?);
    }
    (usize::from(scan.next_start()) == range.end).then_some(items)
}

/// Scans until it meets the name of a landmark, and takes the old items from there for as long as the texts agree.
pub(crate) fn scan_after<'a, S: Scan<'a>>(old: &str, items: &[Item], text: &'a str) -> Vec<Item> {
    let landmarks = (0..items.len()).step_by(ITEMS_PER_LANDMARK).rev();
    let landmarks: FxHashMap<_, _> = landmarks.map(|at| (&old[items[at].name], at)).collect();
    let (mut scan, mut found) = (S::new(text, 0), Vec::with_capacity(items.len()));
    while let Some(item) = scan.next() {
        let (rest, to) =
            (landmarks.get(&text[item.name]).map_or(&[][..], |&at| &items[at..]), item.range.start());
        let from = rest.first().map_or(TextSize::of(old), |first| first.range.start());
        let end = usize::from(from) + common_prefix(&old[from.into()..], &text[to.into()..]);
        match &rest[..rest.partition_point(|item| usize::from(item.range.end()) < end)] {
            // An item's end depends on the first tokens of the next, so the last is scanned again.
            [same @ .., last] if !same.is_empty() => {
                let moved = |range: TextRange| range - from + to;
                let name = |item: &Item| moved(item.name);
                found.extend(same.iter().map(|it| Item { range: moved(it.range), name: name(it), ..*it }));
                scan = S::new(text, moved(last.range).start().into());
            }
            _ => found.push(item),
        }
    }
    found
}

pub(crate) fn rescan<'a, S: Scan<'a>>(
    items: &mut Vec<Item>,
    text: &'a str,
    deleted: TextRange,
    inserted: TextSize,
) -> Range<usize> {
    // An item's end depends on the first tokens of the next, so start one item early.
    let first = items.partition_point(|item| item.range.end() < deleted.start()).saturating_sub(1);
    let restart = if first == 0 { 0 } else { items[first].range.start().into() };

    let mut kept = items.partition_point(|item| item.range.start() <= deleted.end());
    for item in &mut items[kept..] {
        item.range = item.range - deleted.len() + inserted;
        item.name = item.name - deleted.len() + inserted;
    }
    let mut scan = S::new(text, restart);
    let mut fresh = Vec::new();
    loop {
        let next_start = scan.next_start();
        kept += items[kept..].iter().take_while(|item| item.range.start() < next_start).count();
        if items.get(kept).is_some_and(|item| item.range.start() == next_start) {
            break;
        }
        let Some(item) = scan.next() else { break };
        fresh.push(item);
    }
    let scanned = first..first + fresh.len();
    items.splice(first..kept, fresh);
    scanned
}
