//! The allocation and the stack usage for scripts. The manual promises each field, so fields may be added but never changed.

use line_index::{LineIndex, TextSize};
use report::stack::{Cause, FunctionId, Usage};
use report::{
    Callee, Fate, Life, LifeId, Location, Obstacle, Pressure, Purpose, Reason, Report, Span, Transfer,
    TransferKind,
};
use serde_json::{Value, json};

/// One object for each function, a line each.
pub fn allocations(text: &str, reports: &[Report]) -> String {
    let lines = LineIndex::new(text);
    reports.iter().map(|report| format!("{}\n", function(report, &lines))).collect()
}

/// One object for each of these functions, a line each.
pub fn stack_usage(usage: &Usage, functions: impl Iterator<Item = FunctionId>) -> String {
    let name = |function: FunctionId| &usage.frames[function].function;
    let object = |function: FunctionId| {
        let depth = &usage.depths[function];
        json!({
            "function": name(function),
            "frame_bytes": usage.frames[function].bytes,
            "stack_bytes": depth.bytes,
            "windows": depth.windows,
            "deepest_callee": depth.deepest.map(name),
            "unbounded": each(&depth.unbounded, |(cause, at)| json!({
                "kind": cause.name(),
                "function": name(*at),
                "callee": if let Cause::External(callee) = cause { Some(callee) } else { None },
            })),
        })
    };
    functions.map(|function| format!("{}\n", object(function))).collect()
}

/// Lines and columns count from one, and a column counts bytes.
pub fn span(span: &Span, lines: &LineIndex) -> Value {
    let position = |offset: usize| {
        let position = lines.line_col(TextSize::new(offset as u32));
        json!({ "offset": offset, "line": position.line + 1, "column": position.col + 1 })
    };
    json!({ "start": position(span.start), "end": position(span.end) })
}

fn function(report: &Report, lines: &LineIndex) -> Value {
    let (allocation, summary) = (&report.allocation, &report.allocation.summary);
    json!({
        "function": report.name,
        "span": span(&report.span, lines),
        "summary": {
            "instructions": summary.instructions,
            "frame_bytes": summary.frame_bytes,
            "window": summary.window.name(),
            "spills": summary.spills,
            "integer_peak": summary.integer_peak.map(pressure),
            "float_peak": summary.float_peak.map(pressure),
        },
        "statements": each(&report.statements, |statement| json!({
            "span": span(&statement.span, lines),
            "instructions": statement.instructions,
        })),
        "values": each(&report.values, |value| json!({
            "name": value.name,
            "span": span(&value.span, lines),
            "statement": value.statement,
            "hint": report.hint(value),
            "parts": each(&value.parts, fate),
        })),
        "lives": (0..allocation.lives.len()).map(|id| life(report, id)).collect::<Value>(),
        "blocks": each(&allocation.blocks, |block| json!({
            "start": block.operations.start,
            "end": block.operations.end,
            "successors": block.successors,
            "loop_depth": block.loop_depth,
        })),
        "operations": each(&allocation.operations, |statement| json!({ "statement": statement })),
        "calls": each(&allocation.calls, |call| {
            let (kind, name) = match &call.callee {
                Callee::Function(name) => ("function", Some(name)),
                Callee::Library(name) => ("library", Some(name)),
                Callee::Indirect => ("indirect", None),
                Callee::Assembly => ("assembly", None),
            };
            json!({ "operation": call.operation, "kind": kind, "name": name })
        }),
        "instructions": each(&report.instructions, |instruction| json!({
            "text": instruction.text,
            "statement": instruction.statement,
            "operation": instruction.operation,
        })),
    })
}

fn fate(fate: &Fate) -> Value {
    match fate {
        Fate::Allocated(life) => json!({ "kind": "allocated", "life": life }),
        Fate::Pinned(register) => json!({ "kind": "pinned", "location": register }),
        Fate::Constant => json!({ "kind": "constant" }),
        Fate::FrameAddress(place) => json!({ "kind": "frame-address", "location": place }),
        Fate::FoldedIntoAddress(into) => json!({ "kind": "folded-into-address", "statement": into }),
        Fate::Folded(into) => json!({ "kind": "folded", "statement": into }),
        Fate::Forwarded => json!({ "kind": "forwarded" }),
        Fate::Eliminated => json!({ "kind": "eliminated" }),
        Fate::Dead => json!({ "kind": "dead" }),
    }
}

fn life(report: &Report, id: LifeId) -> Value {
    let life @ Life { values, extent, ranges, transfers, spill, .. } = &report.allocation.lives[id];
    json!({
        "values": values,
        "extent": each(extent, |points| json!({ "start": points.start, "end": points.end })),
        "ranges": each(ranges, |range| json!({
            "start": range.points.start,
            "end": range.points.end,
            "kind": if matches!(range.location, Location::Slot(_)) { "slot" } else { "register" },
            "location": range.location.name(),
        })),
        "calls_crossed": report.allocation.calls_crossed(life).map(<[_]>::len).sum::<usize>(),
        "reason": reason(life.reason),
        "transfers": each(transfers, transfer),
        "spill": spill.as_ref().map(|spill| json!({
            "pressure": pressure(spill.pressure),
            "across_call": spill.is_across_call,
            "winners": spill.winners,
        })),
        "explanation": report.explain(id),
    })
}

fn reason(reason: Reason) -> Value {
    match reason {
        Reason::Unused => json!({ "kind": "unused" }),
        Reason::Rematerialized => json!({ "kind": "rematerialized" }),
        Reason::InMemory => json!({ "kind": "in-memory" }),
        Reason::Arrives(operation) => json!({ "kind": "arrives", "operation": operation }),
        Reason::Needed(operation) => json!({ "kind": "needed", "operation": operation }),
        Reason::Coalesced(life) => json!({ "kind": "coalesced", "life": life }),
        Reason::Survives(operation) => json!({ "kind": "survives", "operation": operation }),
        Reason::Free => json!({ "kind": "free" }),
    }
}

fn transfer(transfer: &Transfer) -> Value {
    let (kind, purpose) = match transfer.kind {
        TransferKind::Copy(why) => ("copy", Some(purpose(why))),
        TransferKind::Store => ("store", None),
        TransferKind::Reload => ("reload", None),
        TransferKind::Rematerialize => ("rematerialize", None),
    };
    json!({ "before": transfer.before, "kind": kind, "location": transfer.to.name(), "purpose": purpose })
}

fn purpose(purpose: Purpose) -> Value {
    match purpose {
        Purpose::Operand(cause) => json!({ "kind": "operand", "obstacle": cause.map(obstacle) }),
        Purpose::Overwritten => json!({ "kind": "overwritten" }),
        Purpose::Join(life, cause) => {
            json!({ "kind": "join", "life": life, "obstacle": cause.map(obstacle) })
        }
        Purpose::Survive(operation) => json!({ "kind": "survive", "operation": operation }),
        Purpose::MakeWay(life) => json!({ "kind": "make-way", "life": life }),
        Purpose::Relocate => json!({ "kind": "relocate" }),
    }
}

fn obstacle(obstacle: Obstacle) -> Value {
    match obstacle {
        Obstacle::Call(operation) => json!({ "kind": "call", "operation": operation }),
        Obstacle::Fixed(operation) => json!({ "kind": "fixed", "operation": operation }),
        Obstacle::Occupied(life) => json!({ "kind": "occupied", "life": life }),
    }
}

fn pressure(Pressure { operation, needed, available }: Pressure) -> Value {
    json!({ "operation": operation, "needed": needed, "available": available })
}

fn each<T>(items: &[T], object: impl Fn(&T) -> Value) -> Value {
    items.iter().map(object).collect()
}
