//! Where the parts of a function's RTL came from. Ranges count from the start of the item.

use std::ops::Range;

use base::{Block, IndexVec};
use rtl::{Cell, Origin, Problem};
use syntax::{Diagnostic, Language, TextRange, TextSize};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    pub language: Language,
    /// The function's name for [`Origin::HEADER`], and then each instruction.
    pub origins: IndexVec<Origin, TextRange>,
    /// The parameters, and then the results of instructions.
    pub values: Vec<ValueSource>,
    /// The blocks of the text. Those that lowering adds come after them.
    pub labels: IndexVec<Block, LabelSource>,
    /// The string token of each piece of inline assembly, in order.
    pub templates: Vec<(Origin, TextRange)>,
    /// The instructions that became calls of library routines, in order.
    pub library_calls: Vec<Origin>,
    /// For the optimiser, the unsupported intrinsics in order, each with what to say if its call is still in the object.
    pub unsupported: Vec<(Origin, Diagnostic)>,
    /// Present if the function has debug information.
    pub marks: Option<debug::Marks>,
    /// For `.rtl` text and the library, the function as it was written. Renaming keeps its cells, blocks and origins.
    pub cell_form: Option<Box<rtl::Function>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueSource {
    /// The name at its definition; for an unnamed value, an empty range where the name would be.
    pub name: TextRange,
    pub origin: Origin,
    /// One cell for each scalar or vector member. A large aggregate that shares its members with another has none.
    pub cells: Range<Cell>,
    pub is_read: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LabelSource {
    /// With its colon; for an unnamed block, an empty range at its start.
    pub name: TextRange,
}

impl SourceMap {
    /// Places what a later stage found. `item` is the function's text.
    pub fn locate(&self, problem: &Problem, item: &str) -> Diagnostic {
        let template = self.templates.iter().find(|(origin, _)| *origin == problem.origin);
        let range = match template.zip(problem.template_offset) {
            Some((&(_, string), offset)) => {
                let at = |offset| TextSize::new(self.language.escaped_offset(&item[string], offset) as u32);
                TextRange::new(at(offset as usize), at(offset as usize + 1)) + string.start()
            }
            None => self.origins[problem.origin],
        };
        let name = |cell: Cell| {
            let value =
                self.values.iter().find(|value| value.cells.contains(&cell) && !value.name.is_empty());
            value.map_or_else(|| cell.to_string(), |value| item[value.name].to_owned())
        };
        let related = problem.note.map(|(origin, label)| (self.origins[origin], label));
        Diagnostic { related, ..Diagnostic::new(range, problem.worded(name)) }
    }
}
