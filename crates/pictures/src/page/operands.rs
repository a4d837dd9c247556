//! Which life an operand of a final instruction is.

use std::ops::Range;

use report::{LifeId, OperationId, Point, Report};
use rustc_hash::FxHashMap;

pub(super) struct Operands<'a> {
    report: &'a Report,
    /// For each slot, and each register by the name that an instruction gives it, its ranges in order.
    holders: FxHashMap<&'a str, Vec<(Range<Point>, LifeId)>>,
}

impl<'a> Operands<'a> {
    pub fn new(report: &'a Report) -> Operands<'a> {
        let mut holders = FxHashMap::<_, Vec<_>>::default();
        for (id, life) in report.allocation.lives.iter().enumerate() {
            for range in &life.ranges {
                holders.entry(range.location.operand()).or_default().push((range.points.clone(), id));
            }
        }
        holders.values_mut().for_each(|ranges| ranges.sort_by_key(|(points, _)| (points.start, points.end)));
        Operands { report, holders }
    }

    /// An instruction's last operand is the one that it writes, unless it compares.
    pub fn life(&self, instruction: usize, operand: &str, is_last: bool) -> Option<LifeId> {
        let instructions = &self.report.instructions;
        let (text, operation) = (&instructions[instruction].text, instructions[instruction].operation?);
        let mnemonic = text.split(' ').next()?;
        let is_written = is_last && !mnemonic.contains("cmp");

        // A `restore` writes in the caller's window, and the slot of a `return` runs there.
        let follows_return =
            instructions[..instruction].last().is_some_and(|last| last.text.starts_with("return"));
        let inner = operand.replace("%o", "%i");
        let operand = if follows_return || mnemonic == "restore" && is_last { &inner } else { operand };

        let transferred = || {
            let (_, operands) = text.split_once(' ')?;
            let mut ends = operands.split(", ").map(str::trim).filter(|&end| end != "%g0" && end != "0");
            let source = ends.next().filter(|_| mnemonic.contains("mov") || text.contains('['))?;
            let (lives, destination) = (&self.report.allocation.lives, ends.next()?);
            let is_moved = |life: LifeId| {
                lives[life].transfers.binary_search_by_key(&operation, |transfer| transfer.before).is_ok()
                    && self.near(destination, operation).any(|&(_, other)| other == life)
            };
            self.near(source, operation).map(|&(_, life)| life).find(|&life| is_moved(life))
        };
        let (before, after) = (2 * operation, 2 * operation + 1);
        let order = if is_written { [after, before] } else { [before, after] };
        let rank = |points: &Range<Point>| order.iter().position(|point| points.contains(point)).unwrap_or(2);
        let likeliest = self.near(operand, operation).min_by_key(|(points, _)| rank(points))?.1;
        Some(transferred().unwrap_or(likeliest))
    }

    /// The ranges of a place that an operation or the transfers before it may touch.
    fn near(&self, place: &str, operation: OperationId) -> impl Iterator<Item = &(Range<Point>, LifeId)> {
        let ranges = self.holders.get(place).map_or(&[][..], Vec::as_slice);
        let started = &ranges[..ranges.partition_point(|(points, _)| points.start <= 2 * operation + 1)];
        started.iter().rev().take_while(move |(points, _)| points.end >= 2 * operation)
    }
}
