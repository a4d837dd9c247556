//! The typed builder. It adds names, places and ownership to the compiler's own.

mod annotate;
mod calls;
mod cells;
mod flow;
mod statements;
mod values;

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use rtl::Origin;
use rtl::unit::Header;

use self::cells::Pseudo;
use crate::operand::Owner;
use crate::{Cell, CellKind, Error, Function, Machine, Result, Symbol};

/// Builds one function, and checks the types of each step. After an error it is still usable.
///
/// Statements go into the current block, which starts as the entry. A [`Value`](crate::Value) is evaluated by each
/// statement that uses it. Lists of operands are ordinary iterators.
///
/// ```
/// use resparc::{BinaryOp::*, Builder, Compiler, Condition, Memory, Options, Signature, Symbol, Type};
///
/// # let mut compiler = Compiler::new(Options::new())?;
/// let signature = Signature::new().param("next", Type::I64).param("end", Type::I64).result(Type::F64);
/// let mut b = Builder::new(compiler.machine(), &Symbol::function("total", signature))?;
/// let (next, end, sum) = (b.params()[0], b.params()[1], b.new_cell(Type::F64));
/// let (again, done) = (b.new_block(), b.new_block());
///
/// let item = b.load(Memory::new(Type::F64, next))?;
/// let steps = [(sum, b.binary(FAdd, sum, item)?), (next, b.binary(Add, next, 8)?)];
/// let is_over = b.compare(Condition::Eq, next, end)?;
///
/// b.assign(sum, 0.0)?;
/// b.start(again)?;
/// b.jump_if(is_over, done)?;
/// b.parallel(steps)?;
/// b.jump(again)?;
/// b.start(done)?;
/// b.ret([sum])?;
/// compiler.define("sums", b.finish()?)?;
/// # assert!(compiler.assembly("sums")?.contains("faddd"));
/// # Ok::<(), resparc::Error>(())
/// ```
pub struct Builder {
    inner: rtl::builder::Builder,
    owner: Owner,
    machine: Machine,
    symbol: Symbol,
    params: Vec<Cell>,
    /// In the order of their ids.
    pseudos: Vec<Pseudo>,
    counts: BTreeMap<CellKind, u32>,
    /// The cells that stand for the physical ones that have been used.
    physical: BTreeMap<Cell, rtl::Cell>,
    names: BTreeMap<rtl::Cell, Box<str>>,
    uses: Vec<Header>,
    span: Option<Range<usize>>,
    /// For each origin.
    spans: Vec<Option<Range<usize>>>,
    last: Option<rtl::Subject>,
    open_expansions: u32,
}

impl Builder {
    /// Starts the definition of a function.
    pub fn new(machine: Machine, symbol: &Symbol) -> Result<Builder> {
        let prototype = symbol.signature()?.for_callee();
        let inner = rtl::builder::Builder::new(machine.0.platform, &prototype);
        let mut builder = Builder {
            inner: inner.map_err(|error| Error::new(error.to_string()).within(symbol.name(), None))?,
            owner: Owner::new(),
            machine,
            symbol: symbol.clone(),
            params: Vec::new(),
            pseudos: Vec::new(),
            counts: BTreeMap::new(),
            physical: BTreeMap::new(),
            names: BTreeMap::new(),
            uses: Vec::new(),
            span: None,
            spans: vec![None],
            last: None,
            open_expansions: 0,
        };
        builder.inner.attributes_mut().needs_unwind_table = true;
        for (cell, parameter) in builder.inner.params().to_vec().into_iter().zip(prototype.params) {
            builder.names.insert(cell, parameter.name);
            let cell = builder.adopt(cell);
            builder.params.push(cell);
        }
        Ok(builder)
    }

    /// Starts the function again, with no pseudo cells but its parameters. What was handed out before is refused.
    pub fn reset(&mut self) {
        *self = Builder::new(self.machine, &self.symbol).expect("this symbol was accepted before");
    }

    /// Says where in your source the steps that follow come from. Diagnostics and allocation results give the
    /// span back. It is no part of the code, so a function that only moves is not compiled again.
    pub fn locate(&mut self, span: Range<usize>) {
        self.spans[0].get_or_insert(span.clone());
        self.span = Some(span);
    }

    /// Ends the function. Control that runs off its end returns, if it has no results.
    ///
    /// It is an error if some path reads a cell before assigning it. Assigning [`Builder::undefined`] permits that.
    pub fn finish(mut self) -> Result<Function> {
        self.next_statement();
        let place = |error: Error| error.within(self.symbol.name(), self.span.as_ref());
        let header = self.symbol.header().map_err(place)?;
        let (function, bindings) =
            self.inner.finish().map_err(|error| place(Error::new(error.to_string())))?;
        if let Some(&cell) = function.unassigned_cells().first() {
            let (origin, complaint) = function.early_read(cell);
            let position = self.pseudos.iter().take_while(|&&pseudo| pseudo != Pseudo::Value(cell)).count();
            let id = Cell::FIRST_PSEUDO_ID as usize + position;
            let name = self.names.get(&cell).map_or(format!("c{id}"), |name| name.to_string());
            return Err(Error::new(format!("`{name}` {complaint}"))
                .within(self.symbol.name(), self.spans[origin.index()].as_ref()));
        }
        let built =
            db::BuiltFunction { function, header, bindings, names: self.names, origins: self.spans.len() };
        Ok(Function {
            built: Arc::new(built),
            machine: self.machine,
            uses: self.uses,
            spans: self.spans.into(),
        })
    }

    /// Gives what is built next an origin of its own.
    fn next_statement(&mut self) {
        self.inner.set_origin(Origin::new(self.spans.len()));
        self.spans.push(self.span.clone());
    }

    fn error(&self, message: impl fmt::Display) -> Error {
        Error::new(message.to_string()).within(self.symbol.name(), self.span.as_ref())
    }

    /// Runs a step of the inner builder, and places its error.
    fn step<T>(
        &mut self,
        step: impl FnOnce(&mut rtl::builder::Builder) -> rtl::builder::Result<T>,
    ) -> Result<T> {
        step(&mut self.inner).map_err(|error| self.error(error))
    }

    fn own(&self, owner: Option<Owner>, what: &str) -> Result<()> {
        match owner == Some(self.owner) {
            true => Ok(()),
            false => Err(self.error(format!("this {what} belongs to another function"))),
        }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("symbol", &self.symbol.name()).finish_non_exhaustive()
    }
}
