//! Builds a function step by step, and checks each step. What it finishes is in cell form, and passes
//! [`crate::verify`].
//!
//! A [`Formula`] is not a result: each statement that uses it evaluates it anew, once, with what the
//! cells and memory hold then. [`Builder::hold`] keeps a result.
//!
//! An [`Error`] is about the call that returned it, and says which operand is at fault, so a front end can
//! place it. The builder stays usable afterwards.

mod annotate;
mod calls;
mod clones;
mod error;
mod finish;
mod flow;
mod formulas;
mod operators;
mod statements;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeMap;

use base::{Block, IndexVec, Pool};
use rustc_hash::FxHashMap;

pub use self::calls::{Argument, CallSite, Parameter, ParameterKind, Prototype};
pub use self::error::{Error, ErrorKind, Result};
pub use self::formulas::Formula;
use self::formulas::FormulaData;
pub use self::operators::{Binding, Operator, Operators};
pub use self::statements::{AsmArgument, Place};
use crate::unit::{Bindings, Reference};
use crate::{
    Annotation, Attributes, Cell, CellKind, Draft, Function, LandingId, Op, Origin, Platform, Subject,
    Symbol, Type,
};

#[derive(Clone, Debug)]
pub struct Builder {
    draft: Draft,
    bindings: Bindings,
    params: Vec<Cell>,
    symbols: FxHashMap<Reference, Symbol>,
    annotations: BTreeMap<Subject, Vec<Annotation>>,
    formulas: IndexVec<Formula, FormulaData>,
    operands: Pool<Formula>,
    /// Whether the draft's block is being filled.
    is_open: bool,
    is_started: IndexVec<Block, bool>,
    /// For each switch and computed jump, the edge of each target that it was given.
    shared_edges: FxHashMap<Block, Vec<u32>>,
    /// The cells that receive an exit's results, each list with its block and the position of its edge.
    receivers: Vec<(Block, usize, Vec<Cell>)>,
    /// The cells for the exception and its selector.
    landings: IndexVec<LandingId, [Cell; 2]>,
    /// For each clone and each cell that has one, the first of them.
    storages: BTreeMap<Cell, Cell>,
    /// What the last call's annotations go on.
    last_call: Option<Subject>,
}

impl Builder {
    /// Starts in the entry block, with a cell for each parameter.
    pub fn new(platform: Platform, prototype: &Prototype) -> Result<Builder> {
        let mut builder = Builder {
            draft: Draft::new(platform.word()),
            bindings: Bindings::default(),
            params: Vec::new(),
            symbols: FxHashMap::default(),
            annotations: BTreeMap::new(),
            formulas: IndexVec::new(),
            operands: Pool::default(),
            is_open: false,
            is_started: IndexVec::new(),
            shared_edges: FxHashMap::default(),
            receivers: Vec::new(),
            landings: IndexVec::new(),
            storages: BTreeMap::new(),
            last_call: None,
        };
        builder.draft.signature = builder.signature(prototype, &[])?;
        let entry = builder.new_block();
        builder.start(entry)?;
        builder.draft.add_params(entry, prototype.params.iter().map(|parameter| parameter.param.ty));
        for param in builder.draft.block_params(entry).to_vec() {
            let cell = builder.new_cell(builder.draft[param].ty);
            builder.draft.effect(Op::Assign(cell), &[param]);
            builder.params.push(cell);
        }
        Ok(builder)
    }

    /// What is built so far, without its annotations.
    pub fn function(&self) -> &Function {
        &self.draft
    }

    pub fn attributes_mut(&mut self) -> &mut Attributes {
        &mut self.draft.attributes
    }

    /// The type of an address.
    pub fn word(&self) -> Type {
        self.draft.word
    }

    pub fn origin(&self) -> Origin {
        self.draft.origin
    }

    /// Gives the statements and exits that follow this origin.
    pub fn set_origin(&mut self, origin: Origin) {
        self.draft.origin = origin;
    }

    pub fn params(&self) -> &[Cell] {
        &self.params
    }

    pub fn new_cell(&mut self, ty: Type) -> Cell {
        self.draft.cells.new_cell(ty, CellKind::Variable)
    }

    pub fn cell_type(&self, cell: Cell) -> Type {
        self.draft.cells.ty(cell)
    }

    pub fn new_block(&mut self) -> Block {
        self.is_started.push(false);
        self.draft.new_block()
    }
}
