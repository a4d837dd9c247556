//! What the register allocator decided for one function.

use std::fmt;
use std::ops::Range;

use report::{Fate, Location, Report, Summary, Window};

/// Where one function's values are. It displays as a one-line summary.
#[derive(Clone, Debug)]
pub struct Allocation {
    summary: Summary,
    values: Vec<Placement>,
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
}

impl Allocation {
    pub(crate) fn new(report: &Report, span: impl Fn(&report::Value) -> Option<Range<usize>>) -> Allocation {
        let values = report.values.iter().map(|value| Placement::new(report, value, span(value)));
        Allocation { summary: report.allocation.summary, values: values.collect() }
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
