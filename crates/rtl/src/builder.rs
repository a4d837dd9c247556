//! Builds a function step by step, and checks each step. What it finishes passes [`crate::verify`].
//!
//! A [`Value`] is a formula, not a result: each statement that uses it evaluates it anew, once, with what the
//! cells and memory hold then. [`Builder::hold`] keeps a result.
//!
//! An [`Error`] is about the call that returned it, and says which operand is at fault, so a front end can
//! place it. The builder stays usable afterwards.

mod annotate;
mod calls;
mod error;
mod flow;
mod operators;
mod statements;
#[cfg(test)]
mod tests;
mod trees;
mod values;

use std::collections::BTreeMap;

use base::{Block, IndexVec, List, Pool, id};
use rustc_hash::FxHashMap;

pub use self::calls::{Argument, CallSite, Parameter, ParameterKind, Prototype};
pub use self::error::{Error, ErrorKind, Result};
pub use self::operators::{Binding, Operator, Operators};
pub use self::statements::{AsmArgument, Place};
use self::trees::Formula;
use crate::unit::{Bindings, Reference};
use crate::{
    Annotation, Attributes, BlockData, Cell, Exit, Expr, Function, Origin, Platform, Subject, Symbol, Type,
};

id! {
    /// A typed formula over cells, memory and constants. It may be used any number of times.
    pub struct Value = "v{}"
}

#[derive(Clone, Debug)]
pub struct Builder {
    function: Function,
    bindings: Bindings,
    word: Type,
    origin: Origin,
    symbols: FxHashMap<Reference, Symbol>,
    annotations: BTreeMap<Subject, Vec<Annotation>>,
    formulas: IndexVec<Value, Formula>,
    /// The lanes of vector formulas.
    lanes: Pool<Expr>,
    /// The block that is being filled, and where its statements start.
    open: Option<(Block, usize)>,
    is_started: IndexVec<Block, bool>,
    /// What the last call's annotations go on.
    last_call: Option<Subject>,
}

impl Builder {
    /// Starts in the entry block, with a cell for each parameter.
    pub fn new(platform: Platform, prototype: &Prototype) -> Result<Builder> {
        let mut builder = Builder {
            function: Function::default(),
            bindings: Bindings::default(),
            word: platform.word(),
            origin: Origin::HEADER,
            symbols: FxHashMap::default(),
            annotations: BTreeMap::new(),
            formulas: IndexVec::new(),
            lanes: Pool::default(),
            open: None,
            is_started: IndexVec::new(),
            last_call: None,
        };
        builder.function.signature = builder.signature(prototype, &[])?;
        let cells = prototype.params.iter().map(|parameter| builder.new_cell(parameter.param.ty));
        builder.function.param_cells = cells.collect();
        let entry = builder.new_block();
        builder.start(entry)?;
        Ok(builder)
    }

    /// Control that runs off the end returns, if the function has no results.
    pub fn finish(mut self) -> Result<(Function, Bindings)> {
        let last = self.current_block();
        let returns_nothing = self.function.signature.results.is_empty();
        if last.is_some() {
            self.end(if returns_nothing { Exit::Return(List::EMPTY) } else { Exit::Unreachable });
        }
        for block in self.function.graph().reverse_postorder() {
            if !self.is_started[block] {
                return Err(ErrorKind::BlockNotStarted(block).into());
            }
            if last == Some(block) && !returns_nothing {
                return Err(ErrorKind::MissingReturn.into());
            }
        }
        let annotations =
            self.annotations.into_iter().flat_map(|(subject, all)| std::iter::repeat(subject).zip(all));
        self.function.annotations = Vec::from_iter(annotations).into();
        Ok((self.function, self.bindings))
    }

    /// What is built so far, without its annotations.
    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn attributes_mut(&mut self) -> &mut Attributes {
        &mut self.function.attributes
    }

    /// The type of an address.
    pub fn word(&self) -> Type {
        self.word
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// Gives the statements and exits that follow this origin.
    pub fn set_origin(&mut self, origin: Origin) {
        self.origin = origin;
    }

    pub fn params(&self) -> &[Cell] {
        &self.function.param_cells
    }

    pub fn new_cell(&mut self, ty: Type) -> Cell {
        self.function.cells.new_cell(ty)
    }

    pub fn cell_type(&self, cell: Cell) -> Type {
        self.function.cells.ty(cell)
    }

    pub fn new_block(&mut self) -> Block {
        self.is_started.push(false);
        let empty = BlockData { statements: List::EMPTY, exit: Exit::Unreachable, exit_origin: self.origin };
        self.function.blocks.push(empty)
    }
}
