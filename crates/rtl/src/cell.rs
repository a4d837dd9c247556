//! Cells: the storage places that effects read and write.

use base::{IndexVec, id};
use serde::{Deserialize, Serialize};

use crate::Type;

id! {
    /// A pseudo register of one function. It may be assigned any number of times.
    #[derive(Serialize, Deserialize)]
    pub struct Cell = "c{}"
}

/// Persistent, so a copy is free.
pub type CellSet = im::OrdSet<Cell>;

/// One function's cells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cells {
    types: IndexVec<Cell, Type>,
}

impl Cells {
    pub fn new_cell(&mut self, ty: Type) -> Cell {
        self.types.push(ty)
    }

    #[inline]
    pub fn ty(&self, cell: Cell) -> Type {
        self.types[cell]
    }

    pub fn count(&self) -> usize {
        self.types.len()
    }
}
