//! Why a function cannot be compiled, in terms that hold no text positions.

use crate::{Cell, Origin};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub origin: Origin,
    pub message: String,
    /// For inline assembly, the byte of the template at fault.
    pub template_offset: Option<u32>,
    /// The cells that `{0}`, `{1}` and so on stand for in the message.
    pub cells: Vec<Cell>,
    /// A second place, and what it has to do with the problem.
    pub note: Option<(Origin, &'static str)>,
}

impl Problem {
    pub fn new(origin: Origin, message: impl Into<String>) -> Problem {
        Problem { origin, message: message.into(), template_offset: None, cells: Vec::new(), note: None }
    }

    /// The message, with the names that its cells have in the source.
    pub fn worded(&self, name: impl Fn(Cell) -> String) -> String {
        let cells = self.cells.iter().enumerate();
        cells.fold(self.message.clone(), |text, (index, &cell)| {
            text.replace(&format!("{{{index}}}"), &name(cell))
        })
    }
}
