//! The allocator's explanation of each value, in the report's terms.

use regalloc::explain::{self, Peak};
use regalloc::{Action, Explanation, Value};
use report::{Life, Obstacle, Pressure, Purpose, Reason, Spill, Transfer, TransferKind};

use super::{Locations, Stages};

pub(super) fn lives(
    stages: Stages<'_>,
    explanation: &Explanation<'_>,
    locations: &Locations<'_>,
) -> Vec<Life> {
    let function = &stages.selected.function;
    let life = |value: Value| {
        let (class, mut ranges) = (function.class(value), Vec::new());
        explanation.ranges(value).iter().for_each(|&range| locations.ranges(class, range, &mut ranges));
        // Nothing reads a scratch register, but its instruction still takes it.
        if let (true, Some(location), &[segment]) =
            (ranges.is_empty(), explanation.first_location(value), explanation.segments(value))
        {
            locations.ranges(class, explain::LiveRange { segment, location }, &mut ranges);
        }
        // Of the places that a value has from the same point, the one that it was defined in comes first.
        let first = explanation.first_location(value).zip(explanation.ranges(value).first());
        let first = first.map(|(location, range)| locations.at(range.segment.start.inst(), class, location));
        ranges.sort_by_key(|range| (range.points.start, Some(&range.location) != first.as_ref()));

        let mut moves = explanation.moves(value);
        let transfers = explanation.edits(value).iter().map(|edit| Transfer {
            before: edit.before.index(),
            to: locations.at(edit.before, class, edit.action.destination()),
            kind: match edit.action {
                Action::Move { .. } => TransferKind::Copy(purpose(moves.next().expect("a move").purpose)),
                Action::Store { .. } => TransferKind::Store,
                Action::Reload { .. } => TransferKind::Reload,
                Action::Recompute { .. } => TransferKind::Rematerialize,
            },
        });
        let extent: Vec<_> = explanation.segments(value).iter().map(|segment| segment.indices()).collect();
        Life {
            values: Vec::new(),
            ranges,
            reason: reason(explanation.reason(value), extent.first().map_or(0, |points| points.start / 2)),
            extent,
            transfers: transfers.collect(),
            spill: explanation.spill(value).map(|spill| Spill {
                pressure: pressure(spill.peak),
                is_across_call: spill.is_across_call,
                winners: spill.winners.iter().map(|winner| winner.index()).collect(),
            }),
        }
    };
    (0..function.value_count()).map(Value::new).map(life).collect()
}

pub(super) fn pressure(peak: Peak) -> Pressure {
    Pressure { operation: peak.inst.index(), needed: peak.needed, available: peak.available }
}

fn reason(reason: explain::Reason, definition: report::OperationId) -> Reason {
    match reason {
        explain::Reason::Unused => Reason::Unused,
        explain::Reason::Recomputed => Reason::Rematerialized,
        explain::Reason::InMemory => Reason::InMemory,
        explain::Reason::DefinedThere => Reason::Arrives(definition),
        explain::Reason::NeededThere(inst) => Reason::Needed(inst.index()),
        explain::Reason::Coalesced(other) => Reason::Coalesced(other.index()),
        explain::Reason::Survives(call) => Reason::Survives(call.index()),
        explain::Reason::Free => Reason::Free,
    }
}

fn purpose(purpose: explain::Purpose) -> Purpose {
    match purpose {
        explain::Purpose::Operand(cause) => Purpose::Operand(cause.map(obstacle)),
        explain::Purpose::Reuse => Purpose::Overwritten,
        explain::Purpose::Parameter(into, cause) => Purpose::Join(into.index(), cause.map(obstacle)),
        explain::Purpose::Survive(call) => Purpose::Survive(call.index()),
        explain::Purpose::MakeWay(other) => Purpose::MakeWay(other.index()),
        explain::Purpose::Relocate => Purpose::Relocate,
    }
}

fn obstacle(obstacle: explain::Obstacle) -> Obstacle {
    match obstacle {
        explain::Obstacle::Call(call) => Obstacle::Call(call.index()),
        explain::Obstacle::FixedElsewhere(inst, _) => Obstacle::Fixed(inst.index()),
        explain::Obstacle::Occupied(other) => Obstacle::Occupied(other.index()),
    }
}
