//! Joins what the back end decided with the source's names and places.

mod values;

use std::sync::Arc;

use ::report::{Allocation, Callee, Fate, Instruction, Loop, Report, Statement, Value};
use dag::Dag;
use regalloc::Liveness;
use rtl::{Origin, Problem};
use sparc::Selected;
use sparc::report::{Assignment, CallSite, Stages};
use syntax::TextRange;

pub(crate) use self::values::{cells, sources};
use crate::input::{Db, Entry, Item};
use crate::lowered::{Faults, Lowered, RtlId, passed};
use crate::module::object_options;
use crate::queries::{self, result_of};

/// Its spans count from the item's start, so it survives whatever `rtl` does. No build asks for it.
#[salsa::tracked(lru = 32, no_eq)]
pub(crate) fn report(db: &dyn Db, item: Item) -> Result<Report, Faults> {
    let (lowered, text) = (&queries::lowered(db, item)?, item.text(db));
    join(db, lowered, text).map_err(|problem| lowered.locate(&problem, text))
}

/// What a report makes of an inlined instruction, which has no statement in the function's text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Copies {
    AsCalls,
    /// It is a statement of its own, with the span of its call.
    Apart,
}

/// The part of a report that needs the stages.
pub(crate) struct Decisions {
    allocation: Allocation,
    calls: Vec<CallSite>,
    loops: Vec<Loop>,
    pub assignments: Vec<Assignment>,
}

/// Survives whatever `code` does, so new names or numbers get a new report without running a stage.
#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn decisions<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Result<Decisions, Problem> {
    Decisions::new(db, id)
}

impl Decisions {
    pub fn new<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Result<Decisions, Problem> {
        let finished = finished(db, id)?;
        Ok(Decisions {
            allocation: sparc::report::allocation(finished.stages())?,
            calls: sparc::report::calls(&finished.selected),
            loops: sparc::report::loops(finished.stages()),
            assignments: sparc::report::assignments(&id.function(db), finished.stages())?,
        })
    }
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

pub(crate) fn finished<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Result<Finished<'db>, Problem> {
    Ok(Finished {
        dag: result_of(queries::dag, db, id)?,
        selected: result_of(queries::select, db, id)?,
        liveness: result_of(queries::liveness, db, id)?,
        allocation: result_of(queries::color, db, id)?,
        code: passed(queries::code(db, id))?,
    })
}

pub(crate) fn listing(db: &dyn Db, lowered: &Lowered, code: &elf::Code) -> Vec<sparc::listing::Line> {
    let function = elf::Function { header: &lowered.header, bindings: &lowered.bindings, code };
    sparc::listing::function(function, object_options(db, lowered.id.target(db)))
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

pub(crate) fn join<'db>(db: &'db dyn Db, lowered: &Lowered<'db>, text: &str) -> Result<Report, Problem> {
    join_with(db, lowered, passed(decisions(db, lowered.id))?, text, Copies::AsCalls)
}

pub(crate) fn join_with<'db>(
    db: &'db dyn Db,
    lowered: &Lowered<'db>,
    Decisions { allocation, calls, loops, assignments }: &Decisions,
    text: &str,
    copies: Copies,
) -> Result<Report, Problem> {
    let (code, source_map) = (passed(queries::code(db, lowered.id))?, &lowered.source_map);
    let calls = calls.iter().map(|call| call.named(&lowered.bindings)).collect();
    let mut allocation = Allocation { calls, ..allocation.clone() };
    for call in &mut allocation.calls {
        let origin = lowered.history.original(Origin::new(allocation.operations[call.operation]));
        if let Callee::Function(name) = &call.callee
            && source_map.library_calls.binary_search(&origin).is_ok()
        {
            call.callee = Callee::Library(name.clone());
        }
    }
    let function = lowered.function();
    let mut values = values::values(function, &sources(source_map, text), text, assignments, &mut allocation);
    let history = &lowered.history;
    let charged =
        |origin| if copies == Copies::Apart { history.original(origin) } else { history.outermost(origin) };
    charge(charged, &mut values, &mut allocation);

    let statement = |&range: &TextRange| Statement { span: range.into(), instructions: Vec::new() };
    let first_copy = history.inlined.first().filter(|_| copies == Copies::AsCalls);
    let own = first_copy
        .map_or(source_map.origins.len() - history.repeats.len(), |copy| copy.origins.start.index());
    let mut statements: Vec<Statement> = source_map.origins.iter().take(own).map(statement).collect();
    let (mut instructions, mut words) = (Vec::new(), Vec::new());
    for line in listing(db, lowered, code) {
        let Some((offset, origin)) = line.offset.zip(line.origin) else { continue };
        let origin = charged(origin);
        statements[origin.index()].instructions.push(instructions.len());
        words.push(offset as usize / 4);
        instructions.push(Instruction {
            text: line.text.trim().replace('\t', " "),
            statement: origin.index(),
            operation: sparc::report::operation_at(code, offset),
        });
    }
    let name = lowered.header.name.to_string();
    Ok(Report {
        name,
        span: 0..text.len(),
        statements,
        values,
        allocation,
        instructions,
        loops: loops.iter().map(|each| each.over_lines(&words)).collect(),
    })
}

/// Turns origins into the statements that they count as.
fn charge(charged: impl Fn(Origin) -> Origin, values: &mut [Value], allocation: &mut Allocation) {
    let folded = values.iter_mut().flat_map(|value| &mut value.parts).filter_map(|fate| match fate {
        Fate::Folded(statement) | Fate::FoldedIntoAddress(statement) => Some(statement),
        _ => None,
    });
    for statement in folded.chain(&mut allocation.operations) {
        *statement = charged(Origin::new(*statement)).index();
    }
}
