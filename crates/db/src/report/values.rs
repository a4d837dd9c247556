//! Finds the source's values among the cells, and what became of each.

use std::ops::Range;

use ::report::{Allocation, Fate, Value};
use lower::{SourceMap, ValueSource};
use rtl::{Annotation, Cell, Origin, Subject};
use rustc_hash::FxHashMap;
use sparc::report::Assignment;
use syntax::{Language, TextRange, TextSize};

/// The report's values. The source map has a cell of a `.rtl` file once, and this adds its later assignments.
pub(crate) fn sources(map: &SourceMap, text: &str) -> Vec<ValueSource> {
    let mut sources = map.values.clone();
    let (Language::Rtl, Some(function)) = (map.language, &map.cell_form) else { return sources };
    let declared: FxHashMap<Cell, &ValueSource> =
        map.values.iter().map(|value| (value.cells.start, value)).collect();
    let steps = function.blocks.indices().flat_map(|block| function.steps(block));
    for (cell, origin) in steps.flat_map(|step| step.assigns.into_iter().map(move |cell| (cell, step.origin)))
    {
        let statement = map.origins[origin];
        if let Some(&first) = declared.get(&cell).filter(|first| first.origin != origin)
            && let Some(start) = find_target(&text[statement], &text[first.name])
        {
            let name = TextRange::at(statement.start() + TextSize::new(start as u32), first.name.len());
            sources.push(ValueSource { name, origin, ..first.clone() });
        }
    }
    sources.sort_by_key(|source| (source.name.start(), source.cells.start));
    sources.dedup();
    sources
}

/// Where a statement assigns a cell. The same name may be in an address on the left too.
fn find_target(text: &str, word: &str) -> Option<usize> {
    let continues = |character: char| character.is_alphanumeric() || "_.$".contains(character);
    let starts = text.match_indices(word).map(|(start, _)| start).take_while(|_| !word.is_empty());
    let mut starts = starts.filter(|&start| {
        !text[..start].ends_with(continues) && !text[start + word.len()..].starts_with(continues)
    });
    let is_target = |&start: &usize| {
        let (before, after) = text.split_at(start);
        after.contains(":=") && before.matches(['[', '(']).count() == before.matches([']', ')']).count()
    };
    starts.clone().filter(is_target).last().or_else(|| starts.next())
}

/// Also tells each life which of the values it holds.
pub(super) fn values(
    function: &rtl::Function,
    sources: &[ValueSource],
    text: &str,
    assignments: &[Assignment],
    allocation: &mut Allocation,
) -> Vec<Value> {
    let tail_calls = allocation.calls.iter().filter(|call| allocation.leaves_function(call.operation));
    let mut tail_calls: Vec<_> = tail_calls.map(|call| allocation.operations[call.operation]).collect();
    tail_calls.sort_unstable();

    let pin = |cell| {
        function.annotations.on(Subject::Cell(cell)).find_map(|annotation| match annotation {
            Annotation::Pin(register) => Some(format!("%{register}")),
            _ => None,
        })
    };

    let mut values = Vec::with_capacity(sources.len());
    for source in sources {
        let parts =
            cells(&source.cells).flat_map(|cell| match definition(assignments, cell, source.origin) {
                _ if let Some(register) = pin(cell) => vec![Fate::Pinned(register)],
                _ if !source.is_read => vec![Fate::Dead],
                Some(assignment) => assignment.parts.iter().map(|(_, fate)| fate.clone()).collect(),
                None if tail_calls.binary_search(&source.origin.index()).is_ok() => vec![Fate::Forwarded],
                None => vec![Fate::Eliminated],
            });
        let (name, statement) = (text[source.name].into(), source.origin.index());
        values.push(Value { name, span: source.name.into(), statement, parts: parts.collect() });
    }

    let mut hold = |id: usize, fate: &Fate| {
        if let Fate::Allocated(life) = *fate
            && allocation.lives[life].values.last() != Some(&id)
        {
            allocation.lives[life].values.push(id);
        }
    };
    // What a cell holds where paths join goes by the cell's first name.
    let mut is_named = vec![false; function.cells.count()];
    for (id, (source, value)) in sources.iter().zip(&values).enumerate() {
        value.parts.iter().for_each(|fate| hold(id, fate));
        for cell in cells(&source.cells).filter(|cell| !std::mem::replace(&mut is_named[cell.index()], true))
        {
            let joins = assignments_to(assignments, cell).iter().filter(|assignment| assignment.is_join);
            joins.flat_map(|join| &join.parts).for_each(|(_, fate)| hold(id, fate));
        }
    }
    values
}

fn definition(assignments: &[Assignment], cell: Cell, origin: Origin) -> Option<&Assignment> {
    let all = assignments_to(assignments, cell);
    match (all.get(all.partition_point(|each| (each.is_join, each.origin) < (false, origin))), all) {
        (Some(own), _) if !own.is_join && own.origin == origin => Some(own),
        (_, [only]) => Some(only),
        _ => all.get(all.partition_point(|each| !each.is_join)),
    }
}

fn assignments_to(assignments: &[Assignment], cell: Cell) -> &[Assignment] {
    let rest = &assignments[assignments.partition_point(|assignment| assignment.cell < cell)..];
    &rest[..rest.partition_point(|assignment| assignment.cell == cell)]
}

pub(crate) fn cells(range: &Range<Cell>) -> impl Iterator<Item = Cell> + use<> {
    (range.start.index()..range.end.index()).map(Cell::new)
}
