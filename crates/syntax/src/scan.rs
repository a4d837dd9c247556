//! Scans parts of a file, to keep an outline fresh through edits or to share the work.

use std::ops::Range;

use crate::{Item, TextRange, TextSize};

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
