//! What annotations add to the assembly for its readers: comments, labels, and the marks of cells.

use base::Block;
use elf::{Code, Note};
use regalloc::{Allocation, Location, Value};
use rtl::{Annotation, Function, Origin, Problem, Subject};
use rustc_hash::FxHashMap;

use crate::report::Locations;
use crate::selected::Selected;

/// The label by which finishing reports where a named block is. A block whose address is taken has its own.
pub(crate) fn name_label(function: &Function, block: Block) -> Block {
    block + function.blocks.len()
}

pub(crate) fn add_notes(
    code: &mut Code,
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
) -> Result<(), Problem> {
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
                notes.extend(cell_info(code, function, selected, allocation)?);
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
    Ok(())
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

/// A comment wherever a marked value gets a place: by its definition, a copy, a spill or a reload.
fn cell_info(
    code: &Code,
    function: &Function,
    selected: &Selected,
    allocation: &Allocation,
) -> Result<Vec<(u32, Note)>, Problem> {
    let places = Locations::new(selected, allocation, code)?;
    let comment =
        |offset, place: &str, info: &str| (offset, Note::Comment(format!("{place}: {info}").into()));
    let text = |cell| function.cell_info(cell).or(function.mark(cell));
    let pinned = function
        .cells
        .iter()
        .filter_map(|cell| Some(comment(0, &selected.pins.home(cell)?.first()?.to_string(), text(cell)?)));
    let mut notes: Vec<_> = pinned.collect();

    let by_value: FxHashMap<Value, &str> =
        selected.cell_values.iter().filter_map(|&(cell, value)| Some((value, text(cell)?))).collect();
    let mut starts: Vec<(u32, u32)> =
        code.positions.iter().map(|&(offset, position)| (position, offset)).collect();
    starts.sort_unstable();
    for inst in selected.operations.indices() {
        let edited = allocation.edits_before(inst).iter().map(|edit| (edit.value, edit.action.destination()));
        let operands =
            selected.function.operands(inst).iter().zip(allocation.registers(&selected.function, inst));
        let defined = operands.filter(|(operand, _)| !operand.is_use() && !allocation.is_dropped(inst));
        let next = starts.get(starts.partition_point(|&(position, _)| position < inst.raw()));
        let offset = next.map_or(code.bytes(), |&(_, offset)| offset);
        for (value, location) in
            edited.chain(defined.map(|(operand, &unit)| (operand.value, Location::Reg(unit))))
        {
            let place = || places.at(inst, selected.function.class(value), location);
            notes.extend(by_value.get(&value).map(|info| comment(offset, place().name(), info)));
        }
    }
    Ok(notes)
}
