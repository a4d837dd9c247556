//! Joins what the back end decided with the source's names and places.

use std::sync::Arc;

use dag::Dag;
use regalloc::Liveness;
use simplify::History;
use sparc::Selected;
use std::ops::Range;

use ::report::{Allocation, Callee, Fate, Instruction, Report, Statement, Value};
use lower::{SourceMap, ValueSource};
use rtl::{Annotation, Cell, Origin, Problem, Subject};
use rustc_hash::FxHashMap;
use sparc::report::{Assignment, CallSite, Stages};
use syntax::{Language, TextRange, TextSize};

use crate::input::{Entry, Item};
use crate::queries::{self, Body, Faults, Lowered, passed, result_of};
use crate::stage::Bug;
use crate::{Database, Db, Diagnostic, options};

impl Database {
    /// What became of a function's values and statements. Faults in other functions do not matter.
    pub fn report(&self, function: &str) -> Result<Report, Vec<Diagnostic>> {
        self.target()?;
        let entry = self.functions(Some(function))?[0];
        match Bug::catch(|| report(self, entry.item)) {
            Ok(Ok(report)) => {
                let mut report = report.clone();
                place(&mut report, &entry);
                Ok(report)
            }
            Ok(Err(Faults(faults))) => {
                Err(faults.iter().map(|fault| Diagnostic::within(&entry, fault.clone())).collect())
            }
            Err(bug) => Err(vec![Diagnostic::internal(self, Some(&entry), bug)]),
        }
    }

    /// Spends memory so that no report needs a function compiled again. It pays where most functions' text changes
    /// and their RTL does not, as when clang renumbers its metadata.
    pub fn keep_decisions(&mut self) {
        decisions::set_lru_capacity(self, usize::MAX);
    }

    /// The report of the named function, or of each.
    pub fn reports(&mut self, function: Option<&str>) -> Result<Vec<Report>, Vec<Diagnostic>> {
        self.target()?;
        let entries = self.functions(function)?;
        let mut reports = self.for_each(&entries, |db, item| report(db, item).clone())?;
        reports.iter_mut().zip(&entries).for_each(|(report, entry)| place(report, entry));
        Ok(reports)
    }
}

/// Its spans count from the item's start, so it survives whatever `rtl` does. No build asks for it.
#[salsa::tracked(lru = 32, no_eq)]
pub(crate) fn report(db: &dyn Db, item: Item) -> Result<Report, Faults> {
    let (lowered, text) = (passed(queries::rtl(db, item))?, item.text(db));
    join(db, lowered, text).map_err(|problem| lowered.locate(&problem, text))
}

/// The part of a report that needs the stages.
pub(crate) struct Decisions {
    allocation: Allocation,
    calls: Vec<CallSite>,
    pub assignments: Vec<Assignment>,
}

/// Survives whatever `code` does, so new names or numbers get a new report without running a stage.
#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn decisions<'db>(db: &'db dyn Db, body: Body<'db>) -> Result<Decisions, Problem> {
    let finished = finished(db, body)?;
    Ok(Decisions {
        allocation: sparc::report::allocation(finished.stages())?,
        calls: sparc::report::calls(&finished.selected),
        assignments: sparc::report::assignments(finished.stages())?,
    })
}

/// Holds each of a function's stages.
pub(crate) struct Finished<'db> {
    dag: Arc<Dag>,
    selected: Arc<Selected>,
    liveness: Arc<Liveness>,
    allocation: Arc<regalloc::Allocation>,
    code: &'db elf::Code,
}

impl Finished<'_> {
    pub fn stages(&self) -> Stages<'_> {
        let Finished { dag, selected, liveness, allocation, code } = self;
        Stages { dag, selected, liveness, allocation, code }
    }
}

pub(crate) fn finished<'db>(db: &'db dyn Db, body: Body<'db>) -> Result<Finished<'db>, Problem> {
    Ok(Finished {
        dag: result_of(queries::dag, db, body)?,
        selected: result_of(queries::select, db, body)?,
        liveness: result_of(queries::liveness, db, body)?,
        allocation: result_of(queries::color, db, body)?,
        code: passed(queries::code(db, body))?,
    })
}

pub(crate) fn listing(db: &dyn Db, lowered: &Lowered, code: &elf::Code) -> Vec<sparc::listing::Line> {
    let function = elf::Function { header: &lowered.header, bindings: &lowered.bindings, code };
    sparc::listing::function(function, options::object_options(db, lowered.body.target(db)))
}

/// Makes its spans count from the file's start.
pub(crate) fn place(report: &mut Report, entry: &Entry) {
    let start = usize::from(entry.outline.range.start());
    let statements = report.statements.iter_mut().map(|statement| &mut statement.span);
    let values = report.values.iter_mut().map(|value| &mut value.span);
    for span in statements.chain(values).chain([&mut report.span]) {
        *span = span.start + start..span.end + start;
    }
}

pub(crate) fn join<'db>(db: &'db dyn Db, lowered: &'db Lowered<'db>, text: &str) -> Result<Report, Problem> {
    let Decisions { allocation, calls, assignments } = passed(decisions(db, lowered.body))?;
    let (code, source_map) = (passed(queries::code(db, lowered.body))?, &lowered.source_map);
    let calls = calls.iter().map(|call| call.named(&lowered.bindings)).collect();
    let mut allocation = Allocation { calls, ..allocation.clone() };
    for call in &mut allocation.calls {
        let origin = Origin::new(allocation.operations[call.operation]);
        if let Callee::Function(name) = &call.callee
            && source_map.library_calls.binary_search(&origin).is_ok()
        {
            call.callee = Callee::Library(name.clone());
        }
    }
    let function = lowered.body.function(db);
    let mut values = values(
        function,
        &sources(function, source_map, text),
        text,
        assignments,
        &mut allocation,
        !lowered.history.blocks.is_empty(),
    );
    charge_to_calls(&lowered.history, &mut values, &mut allocation);

    let statement = |&range: &TextRange| Statement { span: range.into(), instructions: Vec::new() };
    let own =
        lowered.history.inlined.first().map_or(source_map.origins.len(), |copy| copy.origins.start.index());
    let mut statements: Vec<Statement> = source_map.origins.iter().take(own).map(statement).collect();
    let mut instructions = Vec::with_capacity(code.words.len());
    for line in listing(db, lowered, code) {
        let Some((offset, origin)) = line.offset.zip(line.origin) else { continue };
        let origin = lowered.history.outermost(origin);
        statements[origin.index()].instructions.push(instructions.len());
        instructions.push(Instruction {
            text: line.text.trim().replace('\t', " "),
            statement: origin.index(),
            operation: sparc::report::operation_at(code, offset),
        });
    }
    let name = lowered.header.name.to_string();
    Ok(Report { name, span: 0..text.len(), statements, values, allocation, instructions })
}

/// An inlined instruction has no statement in this function's text, so it counts as its call.
fn charge_to_calls(history: &History, values: &mut [Value], allocation: &mut Allocation) {
    let folded = values.iter_mut().flat_map(|value| &mut value.parts).filter_map(|fate| match fate {
        Fate::Folded(statement) | Fate::FoldedIntoAddress(statement) => Some(statement),
        _ => None,
    });
    for statement in folded.chain(&mut allocation.operations) {
        *statement = history.outermost(Origin::new(*statement)).index();
    }
}

/// The report's values. The source map has a cell of a `.rtl` file once, and this adds its later assignments.
pub(crate) fn sources(function: &rtl::Function, map: &SourceMap, text: &str) -> Vec<ValueSource> {
    let mut sources = map.values.clone();
    if map.language != Language::Rtl {
        return sources;
    }
    let declared: FxHashMap<Cell, &ValueSource> =
        map.values.iter().map(|value| (value.cells.start, value)).collect();
    for step in function.blocks.indices().flat_map(|block| function.steps(block)) {
        let statement = map.origins[step.origin];
        for first in step.assigns.iter().filter_map(|cell| declared.get(cell)) {
            if let Some(start) = find_word(&text[statement], &text[first.name]) {
                let name = TextRange::at(statement.start() + TextSize::new(start as u32), first.name.len());
                let is_later = step.origin != first.origin;
                sources.extend(is_later.then(|| ValueSource {
                    name,
                    origin: step.origin,
                    cells: first.cells.clone(),
                }));
            }
        }
    }
    sources.sort_by_key(|source| (source.name.start(), source.cells.start));
    sources.dedup();
    sources
}

fn find_word(text: &str, word: &str) -> Option<usize> {
    let continues = |character: char| character.is_alphanumeric() || "_.$".contains(character);
    let mut starts = text.match_indices(word).map(|(start, _)| start).take_while(|_| !word.is_empty());
    starts.find(|&start| {
        !text[..start].ends_with(continues) && !text[start + word.len()..].starts_with(continues)
    })
}

/// Also tells each life which of the values it holds.
fn values(
    function: &rtl::Function,
    sources: &[ValueSource],
    text: &str,
    assignments: &[Assignment],
    allocation: &mut Allocation,
    is_simplified: bool,
) -> Vec<Value> {
    let (mut is_read, mut is_assigned) =
        (vec![false; function.cells.count()], vec![false; function.cells.count()]);
    for step in function.blocks.indices().flat_map(|block| function.steps(block)) {
        step.reads.iter().for_each(|cell| is_read[cell.index()] = true);
        step.assigns.iter().for_each(|cell| is_assigned[cell.index()] = true);
    }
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
                _ if is_simplified && !is_assigned[cell.index()] && source.origin != Origin::HEADER => {
                    vec![Fate::Eliminated]
                }
                _ if !is_read[cell.index()] => vec![Fate::Dead],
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
        // A phi is assigned on its edges, and a landing pad on the way to it.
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
