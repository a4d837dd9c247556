//! Turns `#dbg_assign` records into ordinary ones.
//!
//! Such a record gives a value and an address, and is linked to the store that puts the one at the other. Where
//! every store is still beside its record, the variable simply lives in its object. The bits for which a store
//! was moved or deleted are *unsettled*: they are the record's value, until memory is written again.

use std::ops::Range;

use debug::{Node, Operand, Record, RecordKind, Step};
use rtl::{Cell, Origin};
use rustc_hash::FxHashMap;
use syntax::llvm::SyntaxKind as K;
use syntax::llvm::ast::Instruction;

use super::{Reader, attachment};

const ALL_BITS: Range<u32> = 0..u32::MAX;

#[derive(Default)]
pub(super) struct Assignments {
    records: Vec<Assignment>,
    /// The instructions that have each `!DIAssignID`, in order.
    linked: FxHashMap<Node, Vec<Origin>>,
    /// By the cell that holds the address of a linked `alloca`.
    objects: FxHashMap<Cell, Object>,
}

struct Assignment {
    /// Among the function's records.
    position: usize,
    link: Node,
    /// A declaration of the address.
    in_memory: Record,
    /// The linked instruction that precedes it in its block.
    follows: Option<Origin>,
}

struct Object {
    origin: Origin,
    bits: u32,
    /// The points from which a call that was given its address may have written to it.
    after_calls: Vec<Origin>,
}

impl Assignments {
    pub fn note_instruction<'a>(
        &mut self,
        reader: &Reader<'_, 'a>,
        instruction: Instruction<'a>,
        origin: Origin,
    ) {
        let (text, opcode) = (reader.text, instruction.opcode());
        if !matches!(opcode, K::Alloca | K::Store | K::Call | K::Invoke) {
            return;
        }
        let names = instruction.tokens().iter().filter(|token| token.kind == K::LocalName);
        let mut cells = names.filter_map(|name| reader.only_cell(name.text(text)));
        if let Some(link) = attachment(instruction.tokens(), "!DIAssignID", text) {
            self.linked.entry(link).or_default().push(origin);
            if opcode == K::Alloca
                && let Some(cell) = cells.next()
                && let rtl::CellKind::Name(address, _) = reader.emitter.rtl.cells.kind(cell)
                && let rtl::Op::Slot(slot) = reader.emitter.rtl.op(address)
            {
                let bits = reader.emitter.rtl.function.slots[slot].bytes.saturating_mul(8);
                let bits = bits.try_into().unwrap_or(ALL_BITS.end);
                self.objects.insert(cell, Object { origin, bits, after_calls: Vec::new() });
            }
        } else if opcode != K::Store && !self.objects.is_empty() && !marks_lifetime(instruction, text) {
            for cell in cells {
                if let Some(object) = self.objects.get_mut(&cell) {
                    object.after_calls.push(origin + usize::from(opcode == K::Call));
                }
            }
        }
    }

    pub fn note_record(&mut self, position: usize, link: Node, in_memory: Record, block_start: Origin) {
        let last = self.linked.get(&link).and_then(|origins| origins.last().copied());
        let follows = last.filter(|&origin| origin >= block_start && !in_memory.operands.is_empty());
        self.records.push(Assignment { position, link, in_memory, follows });
    }

    /// Each of the records that were noted starts as the one for its value.
    pub fn resolve(self, records: &mut Vec<Record>) {
        if self.objects.is_empty() {
            return;
        }
        let unsettled = self.unsettled_bits(records);
        let (mut added, mut is_needless) = (Vec::new(), vec![false; records.len()]);
        for assignment in &self.records {
            let record = &mut records[assignment.position];
            let unsettled = unsettled.get(&record.variable).map_or(&[][..], Vec::as_slice);
            let (bits, mut in_memory) = (bits(record), assignment.in_memory.clone());
            in_memory.expression.fragment = record.expression.fragment.clone();
            if let Some(object) = self.object_of(assignment) {
                let bits = bits.start..bits.end.min(bits.start.saturating_add(object.bits));
                describe_object(&in_memory, bits, object, unsettled, &mut added);
                is_needless[assignment.position] = true;
            } else if assignment.follows.is_some() {
                is_needless[assignment.position] =
                    unsettled.iter().all(|other| overlap(other, &bits).is_empty());
                *record = loaded(in_memory, record.before);
            } else if !in_memory.operands.is_empty() {
                let stores = self.linked.get(&assignment.link).into_iter().flatten();
                added.extend(stores.map(|&store| loaded(in_memory.clone(), store + 1)));
            }
        }
        let mut verdicts = is_needless.into_iter();
        records.retain(|_| verdicts.next() == Some(false));
        added.append(records);
        added.sort_by_key(|record| record.before);
        *records = added;
    }

    /// The object, if this is the record of its `alloca`.
    fn object_of(&self, assignment: &Assignment) -> Option<&Object> {
        let [Operand::Cell(cell)] = &assignment.in_memory.operands[..] else { return None };
        self.objects.get(cell).filter(|object| assignment.follows == Some(object.origin))
    }

    /// For each variable, sorted and disjoint.
    fn unsettled_bits(&self, records: &[Record]) -> FxHashMap<Node, Vec<Range<u32>>> {
        let mut is_settled = vec![false; records.len()];
        self.records.iter().for_each(|each| is_settled[each.position] = each.follows.is_some());
        let mut unsettled = FxHashMap::<Node, Vec<_>>::default();
        for (record, is_settled) in records.iter().zip(is_settled) {
            if record.kind == RecordKind::Value && !is_settled {
                unsettled.entry(record.variable.clone()).or_default().push(bits(record));
            }
        }
        for ranges in unsettled.values_mut() {
            ranges.sort_unstable_by_key(|range| range.start);
            ranges.dedup_by(|next, kept| {
                let joins = next.start < kept.end;
                kept.end = if joins { kept.end.max(next.end) } else { kept.end };
                joins
            });
        }
        unsettled
    }
}

/// Declares the settled stretches of an object. The others are in it at first, and after calls.
fn describe_object(
    whole: &Record,
    bits: Range<u32>,
    object: &Object,
    unsettled: &[Range<u32>],
    out: &mut Vec<Record>,
) {
    let part = |part: Range<u32>| {
        let mut record = whole.clone();
        if part != bits {
            record.expression.steps.push(Step::Offset(((part.start - bits.start) / 8).into()));
            record.expression.fragment = Some(part);
        }
        record
    };
    let mut start = bits.start;
    for stretch in unsettled.iter().map(|each| overlap(each, &bits)).filter(|each| !each.is_empty()) {
        out.extend((start < stretch.start).then(|| part(start..stretch.start)));
        start = stretch.end;
        let points = object.after_calls.iter().copied().chain([whole.before]);
        out.extend(points.map(|point| loaded(part(stretch.clone()), point)));
    }
    out.extend((start < bits.end).then(|| part(start..bits.end)));
}

/// Says that from a point on, the value is at the address that `declaration` gives.
fn loaded(mut declaration: Record, before: Origin) -> Record {
    declaration.expression.steps.push(Step::Load(None));
    Record { before, kind: RecordKind::Value, ..declaration }
}

fn bits(record: &Record) -> Range<u32> {
    record.expression.fragment.clone().unwrap_or(ALL_BITS)
}

fn overlap(first: &Range<u32>, second: &Range<u32>) -> Range<u32> {
    first.start.max(second.start)..first.end.min(second.end)
}

fn marks_lifetime(call: Instruction<'_>, text: &str) -> bool {
    let callee = call.tokens().iter().find(|token| token.kind == K::GlobalName);
    callee.is_some_and(|callee| callee.text(text).starts_with("@llvm.lifetime."))
}
