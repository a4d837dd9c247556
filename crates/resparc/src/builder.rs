//! The typed builder. It adds names, places and ownership to the compiler's own.

mod annotate;
mod assembly;
mod calls;
mod cells;
mod describe;
mod effects;
mod exceptions;
mod finish;
mod flow;
mod statements;
mod values;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;
use std::ops::Range;

use base::{IndexVec, index_vec};
use db::Use;
use rtl::Origin;
use rtl::unit::Name;

pub use self::assembly::Asm;
use self::cells::Pseudo;
pub use self::describe::{Encoding, Scope, Variable};
use crate::function::StatementData;
use crate::operand::Owner;
use crate::properties::Key;
use crate::{Cell, CellKind, Error, Function, Machine, Properties, Result, Symbol};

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
    pseudos: Vec<(Cell, Pseudo)>,
    counts: BTreeMap<CellKind, u32>,
    /// The cells that stand for the physical ones that have been used.
    physical: BTreeMap<Cell, rtl::Cell>,
    names: BTreeMap<rtl::Cell, Box<str>>,
    /// Only the data. Names are in `names`, and marks in the annotations.
    data: HashMap<Key, Properties>,
    printer: Option<annotate::Printer>,
    description: Option<describe::Description>,
    labels: HashSet<Name>,
    uses: Vec<Use>,
    span: Option<Range<usize>>,
    statements: IndexVec<Origin, StatementData>,
    last: Option<Origin>,
    open_expansions: u32,
}

impl Builder {
    /// Starts the definition of a function.
    pub fn new(machine: Machine, symbol: &Symbol) -> Result<Builder> {
        let prototype =
            symbol.signature()?.for_callee().map_err(|error| error.within(symbol.name(), None))?;
        let prototype = crate::signature::fitted(prototype, machine.word().0);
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
            data: HashMap::new(),
            printer: None,
            description: None,
            labels: HashSet::new(),
            uses: Vec::new(),
            span: None,
            statements: index_vec![StatementData {
                span: None,
                block: Some(rtl::Block::ENTRY),
                is_exit: false
            }],
            last: None,
            open_expansions: 0,
        };
        builder.inner.attributes_mut().needs_unwind_table = true;
        for (cell, parameter) in builder.inner.params().to_vec().into_iter().zip(&prototype.params) {
            builder.names.insert(cell, parameter.name.clone());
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
        self.statements[Origin::HEADER].span.get_or_insert(span.clone());
        self.span = Some(span);
    }

    /// Ends the function. Control that runs off its end returns, if it has no results.
    ///
    /// It is an error if some path reads a cell before assigning it. Assigning [`Builder::undefined`] permits that.
    pub fn finish(mut self) -> Result<Function> {
        self.next_statement();
        self.into_function()
    }

    /// Gives what is built next an origin of its own.
    fn next_statement(&mut self) {
        let data =
            StatementData { span: self.span.clone(), block: self.inner.current_block(), is_exit: false };
        self.inner.set_origin(self.statements.push(data));
    }

    /// What has just been built is what [`crate::Subject::Last`] means.
    fn note_last(&mut self) {
        self.last = Some(self.inner.origin());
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
        self.owner.check(owner, what).map_err(|error| self.error(error))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("symbol", &self.symbol.name()).finish_non_exhaustive()
    }
}
