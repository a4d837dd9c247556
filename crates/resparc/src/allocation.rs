//! What the register allocator decided for one function.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use db::BuiltReport;
use report::{Fate, Location, Report, Summary, TransferKind, Window};
use rtl::Origin;

use crate::function::Provenance;
use crate::{Block, Cell, Properties, Statement, Subject};

/// Where one function's values are. It displays as a one-line summary.
#[derive(Clone, Debug)]
pub struct Allocation {
    summary: Summary,
    values: Vec<Placement>,
    arrivals: Vec<Arrival>,
    instructions: Vec<Instruction>,
    /// For a built function.
    provenance: Option<Arc<Provenance>>,
}

/// Where a parameter is, or the result of one instruction or assignment. It displays in a few words, such as
/// `%o0 → %l1` or `dead`.
#[derive(Clone, Debug)]
pub struct Placement {
    name: String,
    span: Option<Range<usize>>,
    registers: Vec<String>,
    is_spilled: bool,
    hint: String,
    explanation: String,
    cell: Option<Cell>,
    statement: Option<Statement>,
}

/// One value of a built function's cell gets a place.
#[derive(Clone, Debug)]
pub struct Arrival {
    cell: Cell,
    kind: ArrivalKind,
    place: String,
    statement: Option<Statement>,
}

/// How a value gets to a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArrivalKind {
    /// It starts there, or starts anew where paths join or after a safepoint.
    Definition,
    /// It is moved from another register.
    Copy,
    /// It is stored in the frame.
    Spill,
    /// It is loaded from there.
    Reload,
    /// It is computed again.
    Rematerialization,
}

/// One word of the function's code. It displays as in assembly.
#[derive(Clone, Debug)]
pub struct Instruction {
    text: String,
    statement: Option<Statement>,
    block: Option<Block>,
}

impl Allocation {
    pub(crate) fn new(report: &Report, span: impl Fn(&report::Value) -> Option<Range<usize>>) -> Allocation {
        let values = report.values.iter().map(|value| Placement::new(report, value, span(value)));
        let instructions = report.instructions.iter().map(|it| Instruction {
            text: it.text.clone(),
            statement: None,
            block: None,
        });
        Allocation {
            summary: report.allocation.summary,
            values: values.collect(),
            arrivals: Vec::new(),
            instructions: instructions.collect(),
            provenance: None,
        }
    }

    pub(crate) fn of_built(built: BuiltReport, provenance: &Arc<Provenance>) -> Allocation {
        let report = &built.report;
        let mut allocation =
            Allocation::new(report, |value| provenance.statements[value.statement].span.clone());
        for ((placement, value), &cell) in allocation.values.iter_mut().zip(&report.values).zip(&built.cells)
        {
            (placement.cell, placement.statement) =
                (Some(provenance.cells[cell]), provenance.statement(Origin::new(value.statement)));
        }
        for (instruction, source) in allocation.instructions.iter_mut().zip(&report.instructions) {
            let origin = Origin::new(source.statement);
            (instruction.statement, instruction.block) =
                (provenance.statement(origin), provenance.block(origin));
        }
        Allocation {
            arrivals: arrivals(&built, provenance),
            provenance: Some(provenance.clone()),
            ..allocation
        }
    }

    /// In the order of the source. For a built function, these are the parameters and the assignments to
    /// [named](crate::Builder::name_cell) cells.
    pub fn values(&self) -> &[Placement] {
        &self.values
    }

    /// The length of the function's code, in instructions.
    pub fn instruction_count(&self) -> usize {
        self.summary.instructions
    }

    /// The size of its frame.
    pub fn frame_bytes(&self) -> u64 {
        self.summary.frame_bytes
    }

    /// Whether it runs wholly in its caller's register window.
    pub fn is_leaf(&self) -> bool {
        self.summary.window == Window::Leaf
    }

    /// How many values, with the compiler's own, spend some time in memory.
    pub fn spill_count(&self) -> usize {
        self.summary.spills
    }

    /// For a built function, each place that each value of each cell gets, by cell. A value that several cells hold is
    /// listed for all of them. A pinned cell has none.
    pub fn arrivals(&self) -> &[Arrival] {
        &self.arrivals
    }

    /// The function's code, in order.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// As [`Function::properties`](crate::Function::properties), for the function that was defined last.
    pub fn properties(&self, subject: impl Into<Subject>) -> &Properties {
        self.provenance.as_ref().map_or(Properties::NONE, |provenance| provenance.properties(subject.into()))
    }
}

fn arrivals(BuiltReport { report, holders, .. }: &BuiltReport, provenance: &Provenance) -> Vec<Arrival> {
    let (mut arrivals, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for &(cell, id, origin) in holders.iter().filter(|&&(cell, id, _)| seen.insert((cell, id))) {
        let life = &report.allocation.lives[id];
        let start = life.ranges.first().filter(|_| life.reason != report::Reason::Rematerialized);
        let transfers = life.transfers.iter().map(|transfer| {
            let kind = match transfer.kind {
                TransferKind::Copy(_) => ArrivalKind::Copy,
                TransferKind::Store => ArrivalKind::Spill,
                TransferKind::Reload => ArrivalKind::Reload,
                TransferKind::Rematerialize => ArrivalKind::Rematerialization,
            };
            (kind, &transfer.to, Origin::new(report.allocation.operations[transfer.before]))
        });
        let all = start
            .map(|range| (ArrivalKind::Definition, &range.location, origin))
            .into_iter()
            .chain(transfers);
        arrivals.extend(all.map(|(kind, place, origin)| Arrival {
            cell: provenance.cells[cell],
            kind,
            place: place.name().into(),
            statement: provenance.statement(origin),
        }));
    }
    arrivals
}

impl Arrival {
    /// Its [properties](Allocation::properties) have the mark and the data, also those that it inherits.
    pub fn cell(&self) -> Cell {
        self.cell
    }

    /// How the value gets there.
    pub fn kind(&self) -> ArrivalKind {
        self.kind
    }

    /// Such as `%l3` or `[%fp+2023]`.
    pub fn place(&self) -> &str {
        &self.place
    }

    /// The one at which it happens, or `None` at the function's start.
    pub fn statement(&self) -> Option<Statement> {
        self.statement
    }
}

impl Instruction {
    /// In a built function, the one that it came from. Inlined code counts as its call, and a prologue has none.
    pub fn statement(&self) -> Option<Statement> {
        self.statement
    }

    /// In a built function, the block of that statement.
    pub fn block(&self) -> Option<Block> {
        self.block
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Placement {
    fn new(report: &Report, value: &report::Value, span: Option<Range<usize>>) -> Placement {
        let ids = value
            .parts
            .iter()
            .filter_map(|fate| if let Fate::Allocated(id) = fate { Some(*id) } else { None });
        let lives = ids.clone().map(|id| &report.allocation.lives[id]);
        let places = lives.clone().flat_map(|life| life.locations());
        Placement {
            name: value.name.clone(),
            span,
            registers: places
                .filter(|place| matches!(place, Location::Register(_)))
                .map(Location::to_string)
                .collect(),
            is_spilled: lives.clone().any(|life| life.is_in_memory()),
            hint: report.hint(value),
            explanation: ids.flat_map(|id| report.explain(id)).collect::<Vec<_>>().join(" "),
            cell: None,
            statement: None,
        }
    }

    /// As the source writes it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it is defined, as for [`Diagnostic::span`](crate::Diagnostic::span).
    pub fn span(&self) -> Option<Range<usize>> {
        self.span.clone()
    }

    /// The registers that it has at some time, in order, such as `%l3` or `%f2+%f3`. There is none for a value
    /// that is constant, dead or folded into another instruction.
    pub fn registers(&self) -> impl Iterator<Item = &str> {
        self.registers.iter().map(String::as_str)
    }

    /// Whether it spends some time in memory.
    pub fn is_spilled(&self) -> bool {
        self.is_spilled
    }

    /// Sentences on why it has those registers. The wording may change between versions.
    pub fn explanation(&self) -> &str {
        &self.explanation
    }

    /// In a built function, the cell that gets the value.
    pub fn cell(&self) -> Option<Cell> {
        self.cell
    }

    /// In a built function, the statement that assigns it. A parameter has none.
    pub fn statement(&self) -> Option<Statement> {
        self.statement
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.summary.fmt(f)
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.hint)
    }
}
