//! Cells: the places that the source names. They lead from its variables and values to the function's values.

use base::{IndexVec, id};
use serde::{Deserialize, Serialize};

use crate::{Origin, Type, Value};

id! {
    /// A pseudo register of one function.
    #[derive(Serialize, Deserialize)]
    pub struct Cell = "c{}"
}

/// Persistent, so a copy is free.
pub type CellSet = im::OrdSet<Cell>;

/// One function's cells.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cells(#[serde(with = "base::as_vec")] IndexVec<Cell, (Type, CellKind)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CellKind {
    /// It may be assigned any number of times. Renaming leaves an [`crate::Op::Bind`] for each.
    Variable,
    /// A variable that only the compiler knows of, so renaming leaves nothing.
    Temporary,
    /// The name that a source in SSA form gives to a value, at this origin. No instruction mentions it, and it
    /// keeps no code alive.
    Name(Value, Origin),
    /// For debuggers. While an [`crate::Op::Bind`] gives it an address, so many bytes at this offset from there may lack
    /// the source's value, since a write was removed or moved. While it is zero they are up to date.
    Stale { offset: i32, bytes: u32 },
}

impl Cells {
    pub fn reserve(&mut self, count: usize) {
        self.0.reserve(count);
    }

    #[inline]
    pub fn new_cell(&mut self, ty: Type, kind: CellKind) -> Cell {
        self.0.push((ty, kind))
    }

    #[inline]
    pub fn ty(&self, cell: Cell) -> Type {
        self.0[cell].0
    }

    #[inline]
    pub fn kind(&self, cell: Cell) -> CellKind {
        self.0[cell].1
    }

    #[inline]
    pub fn is_stale(&self, cell: Cell) -> bool {
        matches!(self.kind(cell), CellKind::Stale { .. })
    }

    #[inline]
    pub fn set_kind(&mut self, cell: Cell, kind: CellKind) {
        self.0[cell].1 = kind;
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = Cell> + use<> {
        (0..self.count()).map(Cell::new)
    }

    /// The cells of kind [`CellKind::Name`].
    pub fn names(&self) -> impl Iterator<Item = (Cell, Value, Origin)> {
        self.0.iter_enumerated().filter_map(|(cell, &(_, kind))| match kind {
            CellKind::Name(value, origin) => Some((cell, value, origin)),
            CellKind::Variable | CellKind::Temporary | CellKind::Stale { .. } => None,
        })
    }
}
