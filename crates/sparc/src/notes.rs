//! What annotations add to the assembly for its readers: comments, labels, and the marks of cells.

use base::Block;
use elf::{Code, Note};
use regalloc::{Action, Allocation, Location, Value};
use rtl::{Annotation, Function, Origin, Subject};
use rustc_hash::FxHashMap;

use crate::cells::{Marks, Pins};
use crate::isa::{Kind, Reg, decode};
use crate::registers::register;
use crate::selected::Selected;

/// The label by which finishing reports where a named block is. A block whose address is taken has its own.
pub(crate) fn name_label(function: &Function, block: Block) -> Block {
    block + function.blocks.len()
}

pub(crate) fn add_notes(code: &mut Code, function: &Function, selected: &Selected, allocation: &Allocation) {
    let mut starts: Option<Vec<(Origin, u32)>> = None;
    let mut notes = Vec::new();
    for (subject, annotation) in function.annotations.iter() {
        let comment = match annotation {
            Annotation::Comment(text) => text.to_string(),
            Annotation::Other { name, arguments: None } => format!("@{name}"),
            Annotation::Other { name, arguments: Some(arguments) } => format!("@{name}({arguments})"),
            Annotation::BlockNames(_) | Annotation::EmptyBlock => {
                notes.extend(labels(code, function, *subject, annotation));
                continue;
            }
            Annotation::PrintCellInfo => {
                notes.extend(cell_info(code, function, selected, allocation));
                continue;
            }
            _ => continue,
        };
        let origin = match *subject {
            Subject::Function => None,
            Subject::Cell(cell) => Some(function.first_mention(cell)),
            _ => function.origins_of(*subject).first().copied(),
        };
        // What has no instruction of its own goes with the next thing that has.
        let starts = starts.get_or_insert_with(|| first_words(code));
        let next = origin.map(|origin| starts.get(starts.partition_point(|&(other, _)| other < origin)));
        let offset = next.map_or(0, |next| next.map_or(code.bytes(), |&(_, offset)| offset));
        notes.push((offset, Note::Comment(comment.into())));
    }
    code.block_offsets.retain(|(block, _)| block.index() < function.blocks.len());
    notes.sort_by_key(|(offset, note)| (*offset, matches!(note, Note::Comment(_))));
    code.notes = notes;
}

/// Each origin with the offset of its first word, sorted.
fn first_words(code: &Code) -> Vec<(Origin, u32)> {
    let mut starts: Vec<_> = code.origins.iter().map(|&(offset, origin)| (origin, offset)).collect();
    starts.sort_unstable();
    starts
}

fn labels(code: &Code, function: &Function, subject: Subject, annotation: &Annotation) -> Vec<(u32, Note)> {
    let Subject::Block(block) = subject else { return Vec::new() };
    let names = match annotation {
        Annotation::BlockNames(names) => names.to_vec(),
        _ => vec![format!("empty{}", block.index()).into()],
    };
    let place = code.block_offsets.iter().find(|(label, _)| *label == name_label(function, block));
    place.map_or(Vec::new(), |&(_, offset)| {
        names.into_iter().map(|name| (offset, Note::Label(name))).collect()
    })
}

/// A comment for each instruction that puts a marked value in a register, or spills it.
fn cell_info(
    code: &Code,
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
) -> Vec<(u32, Note)> {
    let marks = Marks::new(function);
    let by_value: FxHashMap<Value, &str> =
        selected.cell_values.iter().filter_map(|&(cell, value)| Some((value, marks.info(cell)?))).collect();
    let pins = Pins::new(function, &selected.target).unwrap_or_default();
    let pinned = function.annotations.iter().filter_map(|(subject, _)| match *subject {
        Subject::Cell(cell) => Some((pins.home(cell)?.first()?, marks.info(cell)?, false)),
        _ => None,
    });
    let pinned: Vec<(Reg, &str, bool)> = pinned.collect();

    let mut notes = Vec::new();
    for (offset, &word) in (0..).step_by(4).zip(&code.words) {
        let Some(inst) = decode(word, selected.target.features()) else { continue };
        let position = code.positions[code.positions.partition_point(|&(start, _)| start <= offset) - 1].1;
        let operation = regalloc::Inst::from_raw(position);
        let operands = selected
            .function
            .operands(operation)
            .iter()
            .zip(allocation.registers(&selected.function, operation));
        let defined = operands
            .filter(|(operand, _)| !operand.is_use())
            .map(|(operand, &unit)| (operand.value, unit, false));
        let edited = allocation.edits_before(operation).iter().filter_map(|edit| {
            match (edit.action, edit.action.destination()) {
                (Action::Store { from, .. }, _) => Some((edit.value, from, true)),
                (_, Location::Reg(to)) => Some((edit.value, to, false)),
                _ => None,
            }
        });
        let marked = defined
            .chain(edited)
            .filter_map(|(value, unit, is_spill)| Some((register(unit), *by_value.get(&value)?, is_spill)));
        let is_store = inst.op.kind() == Kind::Store;
        let mut held = marked.chain(pinned.iter().copied()).filter(|&(.., is_spill)| is_spill == is_store);
        if let Some((_, info, _)) =
            held.find(|(named, ..)| [*named, named.in_callers_window()].contains(&inst.rd))
        {
            let text =
                if is_store { format!("spills {}: {info}", inst.rd) } else { format!("{}: {info}", inst.rd) };
            notes.push((offset, Note::Comment(text.into())));
        }
    }
    notes
}
