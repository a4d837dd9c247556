//! The allocation and the stack usage for scripts. The manual promises each name, so more may come but none may change.

use line_index::{LineIndex, TextSize};
use report::stack::{Cause, FunctionId, Usage};
use report::{
    Call, Callee, Fate, Life, LifeId, Location, Obstacle, Pressure, Purpose, Reason, Report, Span, Transfer,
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
        "calls": each(&allocation.calls, call),
        "loops": report.loops.iter().zip(report.costs()).map(|(code, cost)| json!({
            "header": code.header,
            "depth": code.depth,
            "turn": each(&code.turn, |issue| json!({ "instruction": issue.instruction, "wait": issue.wait })),
            "shortest": cost.shortest,
            "loads": cost.loads,
            "stores": cost.stores,
            "moves": cost.moves,
            "spills": cost.spills,
            "cycles": cost.cycles,
            "bound": cost.bound,
        })).collect::<Value>(),
        "instructions": each(&report.instructions, |instruction| json!({
            "text": instruction.text,
            "statement": instruction.statement,
            "operation": instruction.operation,
        })),
    })
}

fn call(call: &Call) -> Value {
    let (kind, callee) = match &call.callee {
        Callee::Function(name) => ("function", Some(name)),
        Callee::Library(name) => ("library", Some(name)),
        Callee::Indirect => ("indirect", None),
        Callee::Assembly => ("assembly", None),
    };
    json!({ "operation": call.operation, "kind": kind, "callee": callee })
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
        "calls_crossed": report.allocation.count_calls_crossed(life),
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
    json!({ "operation": transfer.before, "kind": kind, "location": transfer.to.name(), "purpose": purpose })
}

fn purpose(purpose: Purpose) -> Value {
    match purpose {
        Purpose::Operand(cause) => json!({ "kind": "operand", "obstacle": cause.map(obstacle) }),
        Purpose::Overwritten => json!({ "kind": "overwritten" }),
        Purpose::Join(life, cause) => {
            json!({ "kind": "join", "life": life, "obstacle": cause.map(obstacle) })
        }
        Purpose::Survive(operation) => json!({ "kind": "survives", "operation": operation }),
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

#[cfg(test)]
mod tests {
    use super::*;

    const MANUAL: &str = include_str!("../../../docs/pictures.md");

    /// Each object is to be written as its kind and its other fields, all of which the manual must have.
    fn check(objects: impl IntoIterator<Item = Value>, expected: &str) {
        let spell = |object: Value| {
            let fields =
                object.as_object().unwrap().keys().map(String::as_str).filter(|&name| name != "kind");
            let names: Vec<_> = object["kind"].as_str().into_iter().chain(fields).collect();
            names.iter().for_each(|name| assert!(MANUAL.contains(&format!("`{name}`")), "{name}"));
            names.join(" ")
        };
        assert_eq!(objects.into_iter().map(spell).collect::<Vec<_>>().join(", "), expected);
    }

    #[test]
    fn fates_keep_their_names() {
        use Fate::*;
        let place = String::new;
        let all = [
            Allocated(0),
            Pinned(place()),
            Constant,
            FrameAddress(place()),
            FoldedIntoAddress(0),
            Folded(0),
            Forwarded,
            Eliminated,
            Dead,
        ];
        check(
            all.iter().map(fate),
            "allocated life, pinned location, constant, frame-address location, folded-into-address statement, \
             folded statement, forwarded, eliminated, dead",
        );
    }

    #[test]
    fn reasons_keep_their_names() {
        use Reason::*;
        check(
            [Unused, Rematerialized, InMemory, Arrives(0), Needed(0), Coalesced(0), Survives(0), Free]
                .map(reason),
            "unused, rematerialized, in-memory, arrives operation, needed operation, coalesced life, \
             survives operation, free",
        );
    }

    #[test]
    fn transfers_keep_their_names() {
        use Purpose::*;
        let kinds = [
            TransferKind::Copy(Relocate),
            TransferKind::Store,
            TransferKind::Reload,
            TransferKind::Rematerialize,
        ];
        check(
            kinds.map(|kind| transfer(&Transfer { before: 0, kind, to: Location::Slot(String::new()) })),
            "copy location operation purpose, store location operation purpose, \
             reload location operation purpose, rematerialize location operation purpose",
        );
        check(
            [Operand(None), Overwritten, Join(0, None), Survive(0), MakeWay(0), Relocate].map(purpose),
            "operand obstacle, overwritten, join life obstacle, survives operation, make-way life, relocate",
        );
        check(
            [Obstacle::Call(0), Obstacle::Fixed(0), Obstacle::Occupied(0)].map(obstacle),
            "call operation, fixed operation, occupied life",
        );
    }

    #[test]
    fn calls_keep_their_names() {
        use Callee::*;
        check(
            [Function(String::new()), Library(String::new()), Indirect, Assembly]
                .map(|callee| call(&Call { operation: 0, callee })),
            "function callee operation, library callee operation, indirect callee operation, \
             assembly callee operation",
        );
    }
}
