//! The reference interpreter, which defines what RTL means, in cell form and in SSA form.
//!
//! It is written to be read, not to be fast: integers are unbounded and then wrapped, and nothing is shared
//! with the compiler's constant folding. It never guesses. A value that RTL leaves open is
//! [`Lane::Unspecified`], and a run that reaches undefined behaviour or depends on such a value ends in a
//! [`Stop`].

mod computations;
mod effects;
mod float;
mod integer;
mod memory;
mod value;

use std::collections::HashMap;

use base::{Block, IndexVec, index_vec};

pub use self::memory::Memory;
pub use self::value::{Lane, Value};
use crate::unit::{Bindings, Name};
use crate::{Align, Cell, Edge, Function, Passing, Platform, Slot, Type};

/// Why a run did not return.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// An overflow in a trapping operator, or [`crate::Primitive::Trap`]. All earlier effects have happened.
    Trap,
    /// The program did this, so it has no meaning.
    Undefined(&'static str),
    /// What happens next depends on an unspecified value.
    Unspecified,
    /// Only the machine or the linker can say what this does.
    External(&'static str),
    /// Too many blocks were run, or calls nested too deeply.
    Exhausted,
}

type Run<T> = Result<T, Stop>;

const MOST_BLOCKS: u32 = 1 << 20;
const DEEPEST_CALL: u32 = 64;

/// Functions and data by name, and the memory that they work on.
pub struct Interpreter<'a> {
    pub memory: Memory,
    word: Type,
    addresses: HashMap<Name, u64>,
    functions: HashMap<u64, (&'a Function, &'a Bindings)>,
    blocks_left: u32,
    depth: u32,
}

/// One call in progress.
struct Frame<'i, 'a> {
    interpreter: &'i mut Interpreter<'a>,
    function: &'a Function,
    bindings: &'a Bindings,
    /// The function's address. Those of its blocks follow it.
    address: u64,
    /// What each parameter and instruction gave when it last ran.
    values: IndexVec<crate::Value, Option<Value>>,
    /// Those of the last call.
    results: Vec<Value>,
    cells: IndexVec<Cell, Option<Value>>,
    slots: IndexVec<Slot, u64>,
    /// The objects that die on return, oldest first.
    stack: Vec<u64>,
}

enum Next {
    Edge(Edge),
    Return(Vec<Value>),
}

impl<'a> Interpreter<'a> {
    pub fn new(platform: Platform) -> Interpreter<'a> {
        Interpreter {
            memory: Memory::default(),
            word: platform.word(),
            addresses: HashMap::new(),
            functions: HashMap::new(),
            blocks_left: 0,
            depth: 0,
        }
    }

    /// Adds a function that passes [`crate::verify`], and returns its address.
    pub fn define_function(&mut self, name: Name, function: &'a Function, bindings: &'a Bindings) -> u64 {
        let address = self.memory.reserve(function.blocks.len() as u64 + 1, Align::of(4));
        self.addresses.insert(name, address);
        self.functions.insert(address, (function, bindings));
        address
    }

    /// Adds a variable, and returns its address.
    pub fn define_data(&mut self, name: Name, bytes: &[u8], align: Align) -> u64 {
        let address = self.memory.allocate_with(bytes, align, true);
        self.addresses.insert(name, address);
        address
    }

    /// Calls the function at an address.
    pub fn run(&mut self, address: u64, arguments: Vec<Value>) -> Result<Vec<Value>, Stop> {
        self.blocks_left = MOST_BLOCKS;
        self.call(address, arguments)
    }

    fn call(&mut self, address: u64, arguments: Vec<Value>) -> Run<Vec<Value>> {
        let &(function, bindings) =
            self.functions.get(&address).ok_or(Stop::Undefined("a call of something that is no function"))?;
        if self.depth == DEEPEST_CALL {
            return Err(Stop::Exhausted);
        }
        self.depth += 1;
        let mut frame = Frame {
            interpreter: self,
            function,
            bindings,
            address,
            values: index_vec![None; function.values.len()],
            results: Vec::new(),
            cells: index_vec![None; function.cells.count()],
            slots: IndexVec::new(),
            stack: Vec::new(),
        };
        let results = frame.enter(arguments).and_then(|()| frame.run_blocks());
        frame.free_stack(0);
        self.depth -= 1;
        results
    }
}

impl Frame<'_, '_> {
    fn enter(&mut self, arguments: Vec<Value>) -> Run<()> {
        let function = self.function;
        let params = &function.params[function.signature.params];
        let named = if function.signature.fixed.is_some() { params.len() } else { arguments.len() };
        if !arguments.iter().take(named).map(Value::ty).eq(params.iter().map(|param| param.ty)) {
            return Err(Stop::Undefined("a call whose arguments are not of its callee's types"));
        }
        for ((param, &value), mut argument) in
            params.iter().zip(function.block_params(Block::ENTRY)).zip(arguments)
        {
            if let Passing::Copied { bytes, align } = param.passing {
                let copy = self.allocate(bytes.into(), align)?;
                self.interpreter.memory.copy((copy, align), (argument.word()?, align), bytes.into())?;
                argument = self.word(copy);
            }
            self.values[value] = Some(argument);
        }
        self.slots =
            function.slots.iter().map(|slot| self.allocate(slot.bytes, slot.align)).collect::<Run<_>>()?;
        Ok(())
    }

    fn run_blocks(&mut self) -> Run<Vec<Value>> {
        let (function, mut block) = (self.function, Block::ENTRY);
        loop {
            self.interpreter.blocks_left =
                self.interpreter.blocks_left.checked_sub(1).ok_or(Stop::Exhausted)?;
            for &value in function.body(block) {
                self.values[value] = self.instruction(value)?;
            }
            match self.exit(block)? {
                Next::Edge(edge) => {
                    block = edge.target;
                    let arguments = self.values(function.arguments(edge))?;
                    for (&param, argument) in function.block_params(block).iter().zip(arguments) {
                        self.values[param] = Some(argument);
                    }
                }
                Next::Return(values) => return Ok(values),
            }
        }
    }

    fn allocate(&mut self, bytes: u64, align: Align) -> Run<u64> {
        let address = self.interpreter.memory.allocate(bytes, align)?;
        self.stack.push(address);
        Ok(address)
    }

    fn free_stack(&mut self, kept: usize) {
        self.stack.drain(kept..).for_each(|object| self.interpreter.memory.free(object));
    }

    fn label(&self, block: Block) -> u64 {
        self.address + 1 + block.index() as u64
    }

    fn word(&self, value: u64) -> Value {
        Value::from_bits(self.interpreter.word, value.into())
    }
}

#[cfg(test)]
mod tests;
