//! Says where each value went and why.
//!
//! Everything here is read back from the finished allocation, so a build pays nothing for it, and it cannot
//! disagree with the code.

mod pressure;
mod reasons;

use std::borrow::Cow;

use base::{Groups, IndexVec, index_vec};

pub use self::pressure::{Peak, Spill};
pub use self::reasons::{Move, Obstacle, Purpose, Reason};
use crate::{
    Allocation, Class, Edit, Fault, Function, Inst, Liveness, Location, Machine, Reg, RegSet, Segment, Value,
    check,
};

/// Making one takes about as long as [`check`]. A question about a value then takes time by the
/// number of its ranges and edits, and not by the function's size.
pub struct Explanation<'a> {
    function: &'a Function,
    liveness: Cow<'a, Liveness>,
    machine: &'a Machine,
    allocation: &'a Allocation,
    ranges: Groups<Value, LiveRange>,
    /// For each unit, the ranges that hold it, in order.
    occupants: Vec<Vec<(Segment, Value)>>,
    edits: Groups<Value, Edit>,
    mentions: Groups<Value, Mention>,
    /// The values that each is copied to or from: on an edge or for a reuse.
    relatives: Groups<Value, Value>,
    calls: Vec<Inst>,
    pressures: pressure::Table,
}

/// A stretch over which a location holds a value that will be read from there.
///
/// Edits run at the point before their instruction. So a range ends where a move reads it and the next begins,
/// and the range of a register that only edits use is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveRange {
    pub segment: Segment,
    pub location: Location,
}

/// An operand that names a value.
#[derive(Clone, Copy)]
struct Mention {
    inst: Inst,
    index: usize,
}

impl<'a> Explanation<'a> {
    /// Fails only if the allocation is wrong.
    pub fn new(
        function: &'a Function,
        liveness: &'a Liveness,
        machine: &'a Machine,
        allocation: &'a Allocation,
    ) -> Result<Explanation<'a>, Fault> {
        let count = function.value_count();
        let edits = allocation.edits().iter().map(|&edit| (edit.value, edit));
        let mentions = function.insts.indices().flat_map(|inst| {
            function
                .indexed_operands(inst)
                .map(move |(index, operand)| (operand.value, Mention { inst, index }))
        });
        let ranges = ranges(function, machine, allocation)?;
        let liveness = liveness.complete(function);
        Ok(Explanation {
            function,
            machine,
            allocation,
            occupants: occupants(function, machine, &ranges),
            ranges,
            edits: Groups::from_pairs(count, edits),
            mentions: Groups::from_pairs(count, mentions),
            relatives: reasons::relatives(function),
            calls: function.insts.indices().filter(|&inst| !function.clobbers(inst).is_empty()).collect(),
            pressures: pressure::Table::new(function, &liveness, machine),
            liveness,
        })
    }

    /// Where the value is live, in order.
    pub fn segments(&self, value: Value) -> &[Segment] {
        self.liveness.segments(value)
    }

    /// In the order of their starts. They overlap where the value is in two places, and leave a gap where it is
    /// nowhere because it can be recomputed.
    pub fn ranges(&self, value: Value) -> &[LiveRange] {
        &self.ranges[value]
    }

    /// The moves, stores, reloads and recomputations of the value, in order.
    pub fn edits(&self, value: Value) -> &[Edit] {
        &self.edits[value]
    }

    /// The instructions with clobbers that the value outlives, in order.
    pub fn calls_crossed(&self, value: Value) -> impl Iterator<Item = Inst> {
        self.liveness.segments(value).iter().flat_map(|&segment| self.calls_within(segment))
    }

    fn calls_within(&self, segment: Segment) -> impl Iterator<Item = Inst> {
        let insts = segment.crossed();
        let rest = &self.calls[self.calls.partition_point(|&call| call < insts.start)..];
        rest.iter().copied().take_while(move |&call| call < insts.end)
    }

    /// The interference graph: for each value, in order, those that are live at the same time and compete for
    /// the same units. It can be quadratic in size.
    pub fn interference(&self) -> IndexVec<Value, Vec<Value>> {
        let mut segments: Vec<(Segment, Value)> = Vec::new();
        for value in self.function.values.indices() {
            segments.extend(self.liveness.segments(value).iter().map(|&segment| (segment, value)));
        }
        segments.sort_unstable();
        let mut neighbors = index_vec![Vec::new(); self.function.value_count()];
        let mut live: Vec<(Segment, Value)> = Vec::new();
        for (segment, value) in segments {
            live.retain(|(other, _)| other.end > segment.start);
            for &(_, other) in live.iter().filter(|&&(_, other)| self.competes(other, self.class(value))) {
                neighbors[value].push(other);
                neighbors[other].push(value);
            }
            live.push((segment, value));
        }
        for list in &mut neighbors {
            list.sort_unstable();
            list.dedup();
        }
        neighbors
    }

    fn class(&self, value: Value) -> Class {
        self.function.class(value)
    }

    fn competes(&self, value: Value, class: Class) -> bool {
        self.machine[self.class(value)].units.overlaps(self.machine[class].units)
    }

    fn span(&self, value: Value, reg: Reg) -> RegSet {
        self.machine[self.class(value)].span(reg)
    }

    /// The values that have one of the units at some time in the segment.
    fn occupants(&self, units: RegSet, during: Segment) -> impl Iterator<Item = Value> {
        units.iter().flat_map(move |unit| {
            let all = &self.occupants[unit.index()];
            let rest = &all[all.partition_point(|(held, _)| held.end <= during.start)..];
            rest.iter().take_while(move |(held, _)| held.start < during.end).map(|&(_, value)| value)
        })
    }
}

fn occupants(
    function: &Function,
    machine: &Machine,
    ranges: &Groups<Value, LiveRange>,
) -> Vec<Vec<(Segment, Value)>> {
    let mut occupants = vec![Vec::new(); Reg::LIMIT];
    for value in function.values.indices() {
        for range in ranges[value].iter().filter(|range| range.segment.start < range.segment.end) {
            let Location::Reg(reg) = range.location else { continue };
            for unit in machine[function.class(value)].span(reg).iter() {
                occupants[unit.index()].push((range.segment, value));
            }
        }
    }
    occupants.iter_mut().for_each(|ranges| ranges.sort_unstable());
    occupants
}

/// Joins up what the checker finds block by block.
fn ranges(
    function: &Function,
    machine: &Machine,
    allocation: &Allocation,
) -> Result<Groups<Value, LiveRange>, Fault> {
    let mut found: Vec<(Value, LiveRange)> = Vec::new();
    check::trace(function, machine, allocation, &mut |value, location, segment| {
        found.push((value, LiveRange { segment, location }));
    })?;
    found.sort_unstable_by_key(|&(value, range)| (value, range.location, range.segment));
    found.dedup_by(|(value, next), (kept_value, kept)| {
        let continues =
            value == kept_value && next.location == kept.location && next.segment.start <= kept.segment.end;
        if continues {
            kept.segment.end = kept.segment.end.max(next.segment.end);
        }
        continues
    });
    found.sort_by_key(|&(_, range)| range.segment);
    Ok(Groups::from_pairs(function.value_count(), found.iter().copied()))
}
