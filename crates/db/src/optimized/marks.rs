//! Brings a function's debug information up to date with what the passes did.

use std::ops::Range;

use debug::{Expression, Location, Marks, Operand, Record, RecordKind, SourceBlock, Step};
use optimize::{Inlined, Promoted, StaleMemory};
use rtl::{Cell, CellKind, Function};
use rustc_hash::FxHashMap;

/// Adds a copy of a callee, which must be the next in the order of origins. One that has no debug information counts
/// as part of its call.
pub(super) fn add_copy(marks: &mut Marks, copy: &Inlined, callee: Option<&Marks>) {
    let call = marks.locations[copy.call].clone();
    let Some((call, callee)) = call.clone().zip(callee) else {
        marks.locations.resize(copy.origins.end.index(), call);
        marks
            .blocks
            .push(SourceBlock { origins: copy.origins.start + 1..copy.origins.end, successors: Vec::new() });
        return;
    };
    let (origins, first_block) = (copy.origins.start.index(), marks.blocks.len() as u32);
    let inlining = Some(marks.inlinings.push(call));
    let inlined = |location: &Location| Location { node: location.node.clone(), inlining };
    marks.locations.extend(callee.locations.iter().map(|location| location.as_ref().map(inlined)));
    marks.blocks.extend(callee.blocks.iter().map(|block| SourceBlock {
        origins: block.origins.start + origins..block.origins.end + origins,
        successors: block.successors.iter().map(|next| first_block + next).collect(),
    }));
    for mut record in callee.records.iter().cloned() {
        (record.before, record.location) = (record.before + origins, inlined(&record.location));
        for operand in &mut record.operands {
            if let Operand::Cell(cell) = operand {
                *cell += copy.first_cell.index();
            }
        }
        marks.records.push(record);
    }
}

/// A variable that was declared to be in a promoted object is now in its cells.
pub(super) fn follow_promotions(marks: &mut Marks, promoted: &[Promoted], function: &Function) {
    let by_address: FxHashMap<_, _> = promoted.iter().map(|object| (object.address, object)).collect();
    for record in std::mem::take(&mut marks.records) {
        let pieces = match (record.kind, &record.operands[..]) {
            (RecordKind::Declare, [Operand::Cell(address)]) if let Some(object) = by_address.get(address) => {
                in_pieces(&record, object, function)
            }
            _ => Vec::new(),
        };
        // With no pieces the record stays, so that the variable is known. Its cell has no value any more.
        marks.records.extend(pieces.is_empty().then_some(record));
        marks.records.extend(pieces);
    }
}

fn in_pieces(record: &Record, object: &Promoted, function: &Function) -> Vec<Record> {
    let Expression { steps, fragment, .. } = &record.expression;
    let in_cell = |cell, steps, fragment| Record {
        kind: RecordKind::Throughout,
        expression: Expression { steps, is_computed: false, fragment },
        operands: vec![Operand::Cell(cell)],
        ..record.clone()
    };
    match (&steps[..], &object.pieces[..]) {
        ([], &[(0, cell)]) if u64::from(function.cells.ty(cell).bytes()) == object.bytes => {
            vec![in_cell(cell, Vec::new(), fragment.clone())]
        }
        ([], pieces) if fragment.is_none() => {
            let piece = |&(offset, cell): &(i64, Cell)| {
                let start = u32::try_from(offset).ok()?.checked_mul(8)?;
                let end = start.checked_add(8 * function.cells.ty(cell).bytes())?;
                Some(in_cell(cell, Vec::new(), Some(start..end)))
            };
            pieces.iter().filter_map(piece).collect()
        }
        // The object held the variable's address. A step, even one that does nothing, says that the cell now does.
        ([Step::Load(None), rest @ ..], &[(0, cell)]) => {
            vec![in_cell(cell, [&[Step::Offset(0)], rest].concat(), fragment.clone())]
        }
        _ => Vec::new(),
    }
}

/// A variable in memory is hidden wherever that is stale. Its other members stay visible there.
pub(super) fn guard_stale_memory(marks: &mut Marks, function: &Function) {
    let Some(stale) = StaleMemory::new(function) else { return };
    for record in std::mem::take(&mut marks.records) {
        let Expression { steps, fragment, .. } = &record.expression;
        let is_in_memory =
            record.kind == RecordKind::Declare || steps.iter().any(|it| matches!(it, Step::Load(_)));
        let address = match record.operands[..] {
            [Operand::Cell(cell)]
                if is_in_memory && let CellKind::Name(address, _) = function.cells.kind(cell) =>
            {
                address
            }
            _ => {
                marks.records.push(record);
                continue;
            }
        };
        let gaps = stale.gaps(address);
        marks.records.push(Record { guards: guards(&gaps, &(0..u64::MAX)), ..record.clone() });
        if steps.is_empty() && fragment.is_none() {
            marks.records.extend(in_parts(&record, &gaps, stale.bytes_from(address)));
        }
    }
}

/// Cuts a declaration wherever a gap begins or ends. Of an object whose size is unknown, the last part is left out.
fn in_parts(whole: &Record, gaps: &[(Range<u64>, Cell)], size: Option<u64>) -> Vec<Record> {
    let mut cuts: Vec<u64> = gaps.iter().flat_map(|(bytes, _)| [bytes.start, bytes.end]).collect();
    cuts.extend([0, size.unwrap_or(u64::MAX)]);
    cuts.sort_unstable();
    cuts.dedup();
    let part = |cut: &[u64]| {
        let bit = |byte: u64| u32::try_from(byte).ok()?.checked_mul(8);
        let fragment = Some(bit(cut[0])?..bit(cut[1])?);
        let expression =
            Expression { steps: vec![Step::Offset(cut[0] as i64)], is_computed: false, fragment };
        Some(Record { expression, guards: guards(gaps, &(cut[0]..cut[1])), ..whole.clone() })
    };
    if cuts.len() > 2 {
        cuts.windows(2).take(debug::MOST_FRAGMENTS).filter_map(part).collect()
    } else {
        Vec::new()
    }
}

fn guards(gaps: &[(Range<u64>, Cell)], bytes: &Range<u64>) -> Vec<Cell> {
    let overlapping = gaps.iter().filter(|(gap, _)| gap.start < bytes.end && bytes.start < gap.end);
    overlapping.map(|&(_, cell)| cell).collect()
}
