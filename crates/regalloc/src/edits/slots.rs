//! Assigns spill slots.
//!
//! A value owns its slot for its whole life, so it can be stored at any time. A parameter that arrives in memory
//! shares a slot with its arguments where it can, and then passing them costs nothing. Webs share a slot if one
//! is over before the other begins.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use base::{IndexVec, index_vec};

use crate::coalesce::{Affinity, Webs};
use crate::color::{Coloring, Eviction};
use crate::{Function, Liveness, Machine, Point, Segment, Slot, SlotShape, Value};

/// Returns each value's slot, or an empty table if none has one, and each slot's shape.
pub(super) fn assign(
    function: &Function,
    liveness: &Liveness,
    machine: &Machine,
    coloring: &Coloring,
    evictions: &[Eviction],
) -> (IndexVec<Value, Option<Slot>>, IndexVec<Slot, SlotShape>) {
    let mut spilled: Vec<Value> = evictions.iter().map(|evict| evict.value).collect();
    let mut affinities = parameters_in_memory(function, liveness, coloring, &mut spilled);
    if spilled.is_empty() {
        return Default::default();
    }
    let mut webs = Webs::new(&liveness.ranges.segments, &affinities);
    affinities.sort_by_key(|affinity| Reverse(affinity.frequency));
    for Affinity { ends: [a, b], .. } in affinities {
        webs.unite(a, b);
    }
    let webs = webs.into_names();

    let mut extents: IndexVec<Value, Option<Segment>> = index_vec![None; function.value_count()];
    spilled.iter().for_each(|&value| extents[webs[value]] = Some(extent(liveness, value)));
    for (value, &web) in webs.iter_enumerated() {
        if let Some(whole) = &mut extents[web] {
            let part = extent(liveness, value);
            *whole = Segment { start: whole.start.min(part.start), end: whole.end.max(part.end) };
        }
    }
    let mut by_start: Vec<_> =
        extents.iter_enumerated().filter_map(|(web, &extent)| Some((extent?, web))).collect();
    by_start.sort_unstable();

    let mut slot_of: IndexVec<Value, Option<Slot>> = index_vec![None; function.value_count()];
    let mut shapes: IndexVec<Slot, SlotShape> = IndexVec::new();
    let mut busy_until: BTreeMap<SlotShape, BinaryHeap<Reverse<(Point, Slot)>>> = BTreeMap::new();
    for (extent, web) in by_start {
        let shape = machine[function.class(web)].slot;
        let busy = busy_until.entry(shape).or_default();
        let has_free =
            function.shares_slots && busy.peek().is_some_and(|&Reverse((end, _))| end <= extent.start);
        let free = if has_free { busy.pop() } else { None };
        let slot = free.map_or_else(|| shapes.push(shape), |Reverse((_, slot))| slot);
        busy.push(Reverse((extent.end, slot)));
        slot_of[web] = Some(slot);
    }
    for (value, &web) in webs.iter_enumerated() {
        slot_of[value] = slot_of[web];
    }
    (slot_of, shapes)
}

fn extent(liveness: &Liveness, value: Value) -> Segment {
    let segments = liveness.segments(value);
    Segment { start: segments[0].start, end: segments[segments.len() - 1].end }
}

/// Adds those parameters to `spilled`, and returns their affinities with their arguments.
fn parameters_in_memory(
    function: &Function,
    liveness: &Liveness,
    coloring: &Coloring,
    spilled: &mut Vec<Value>,
) -> Vec<Affinity> {
    let mut affinities = Vec::new();
    for (block, data) in function.blocks.iter_enumerated() {
        let assignments = &coloring.parameter_assignments[data.parameters.range()];
        for (position, (&parameter, assignment)) in
            function.parameters(block).iter().zip(assignments).enumerate()
        {
            if assignment.reg.is_some() || !liveness.is_ever_live(parameter) {
                continue;
            }
            spilled.push(parameter);
            for &predecessor in function.graph().predecessors(block) {
                if let Some(argument) = function.arguments(predecessor)[position]
                    && function.shares_slots
                    && !function.is_recomputable(argument)
                {
                    affinities.push(Affinity {
                        ends: [parameter, argument],
                        frequency: function.frequency(predecessor),
                    });
                }
            }
        }
    }
    affinities
}
