//! A function while it is being made or edited.
//!
//! Edits append to the arenas and leave the old entries behind, so each takes time only for what it adds. A block's
//! body is written in one go, between [`Draft::start`] and [`Draft::exit`] or [`Draft::close`].

use std::ops::{Deref, DerefMut};

use base::{Block, List, sign_extend};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{CellKind, Edge, Function, Op, Origin, Type, Value, ValueData};

#[derive(Clone, Debug)]
pub struct Draft {
    pub function: Function,
    /// The type of an address.
    pub word: Type,
    /// Given to whatever is added.
    pub origin: Origin,
    /// Most constants are integers, whose keys are quicker to hash.
    integers: FxHashMap<(Type, i64), Value>,
    other_constants: FxHashMap<(Type, Op), Value>,
    block: Block,
    body: Vec<Value>,
    has_copies: bool,
}

impl Draft {
    /// Has no block yet. The first one is the entry.
    pub fn new(word: Type) -> Draft {
        Draft::of(Function::default(), word)
    }

    pub fn of(function: Function, word: Type) -> Draft {
        let (mut integers, mut other_constants) = (FxHashMap::default(), FxHashMap::default());
        for (value, data) in function.values.iter_enumerated() {
            match data.op {
                Op::Int(constant) => _ = integers.insert((data.ty, constant), value),
                op if op.is_constant() => _ = other_constants.insert((data.ty, op), value),
                _ => {}
            }
        }
        let (origin, block) = (Origin::HEADER, Block::ENTRY);
        Draft {
            function,
            word,
            origin,
            integers,
            other_constants,
            block,
            body: Vec::new(),
            has_copies: false,
        }
    }

    pub fn finish(mut self) -> Function {
        self.resolve_copies();
        self.function
    }

    /// Makes room for about so many blocks and instructions.
    pub fn reserve(&mut self, blocks: usize, instructions: usize) {
        self.function.blocks.reserve(blocks);
        self.function.values.reserve(instructions * 3 / 2 + 4);
        self.function.operands.reserve(instructions * 2);
        self.function.definitions.reserve(instructions * 5 / 4);
        self.integers.reserve(instructions / 8);
    }

    /// A scalar integer of at most 64 bits, from the low bits.
    #[inline]
    pub fn int(&mut self, ty: Type, bits: i64) -> Value {
        let constant = sign_extend(bits, ty.bits());
        let values = &mut self.function.values;
        *self.integers.entry((ty, constant)).or_insert_with(|| values.push(leaf(Op::Int(constant), ty)))
    }

    /// Equal constants are one value, except those whose contents are in a pool.
    #[inline]
    pub fn constant(&mut self, op: Op, ty: Type) -> Value {
        if let Op::Int(bits) = op {
            return self.int(ty, bits);
        }
        let values = &mut self.function.values;
        *self.other_constants.entry((ty, op)).or_insert_with(|| values.push(leaf(op, ty)))
    }

    pub fn undefined(&mut self, ty: Type) -> Value {
        self.constant(Op::Undefined, ty)
    }

    /// It is empty, and ends with [`Op::Unreachable`].
    pub fn new_block(&mut self) -> Block {
        let exit = self.unlisted(Op::Unreachable, Type::NOTHING, &[]);
        self.function.push_block(exit)
    }

    /// Appends parameters to a block, and gives the new ones. The edges into it are the caller's to complete.
    pub fn add_params(&mut self, block: Block, types: impl IntoIterator<Item = Type>) -> List<Value> {
        let (Function { values, definitions, blocks, .. }, origin) = (&mut self.function, self.origin);
        let params = types.into_iter().map(|ty| values.push(ValueData { origin, ..leaf(Op::Param, ty) }));
        let old = blocks[block].params;
        blocks[block].params = definitions.appended(old, params);
        blocks[block].params.split_at(old.len()).1
    }

    /// Begins a new body for the block. The old one stays until this one ends.
    pub fn start(&mut self, block: Block) {
        self.block = block;
        self.body.clear();
    }

    /// The block that was last started.
    pub fn block(&self) -> Block {
        self.block
    }

    /// What the new body has so far.
    pub fn emitted(&self) -> &[Value] {
        &self.body
    }

    /// Appends an instruction as it is given. [`Draft::fold`] simplifies it first.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.unlisted(op, ty, operands);
        self.body.push(value);
        value
    }

    /// Appends an instruction that gives no value of its own.
    #[inline]
    pub fn effect(&mut self, op: Op, operands: &[Value]) -> Value {
        self.emit(op, Type::NOTHING, operands)
    }

    /// Appends an instruction that exists already. No other body may go on listing it.
    #[inline]
    pub fn keep(&mut self, value: Value) {
        self.body.push(value);
    }

    /// Appends the results of a call or of inline assembly.
    pub fn results(&mut self, source: Value, types: impl IntoIterator<Item = Type>) -> SmallVec<[Value; 4]> {
        types
            .into_iter()
            .zip(0..)
            .map(|(ty, position)| self.emit(Op::Result(position), ty, &[source]))
            .collect()
    }

    /// A value that no block lists yet. With [`Op::Param`] it can stand for one that comes later, until
    /// [`Draft::replace`] puts that in its place.
    #[inline]
    pub fn unlisted(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let operands = self.function.operands.short_list(operands);
        self.function.values.push(ValueData { op, ty, operands, origin: self.origin })
    }

    pub fn edge(&mut self, target: Block, arguments: &[Value]) -> Edge {
        Edge { arguments: self.function.operands.short_list(arguments), ..Edge::to(target) }
    }

    /// Ends the new body, and leaves the block's exit as it is.
    pub fn close(&mut self) {
        self.function.blocks[self.block].body = self.function.definitions.list(self.body.iter().copied());
        self.body.clear();
    }

    /// Ends the new body with a new exit.
    pub fn exit(&mut self, op: Op, operands: &[Value], edges: impl IntoIterator<Item = Edge>) -> Value {
        self.close();
        self.set_exit(self.block, op, operands, edges)
    }

    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        let edge = self.edge(target, arguments);
        self.exit(Op::Jump, &[], [edge]);
    }

    /// The exit stays the same value, and gets the current origin.
    pub fn set_exit(
        &mut self,
        block: Block,
        op: Op,
        operands: &[Value],
        edges: impl IntoIterator<Item = Edge>,
    ) -> Value {
        let exit = self.function.blocks[block].exit;
        self.rewrite(exit, op, operands);
        self.function.values[exit].origin = self.origin;
        self.function.set_edges(block, edges);
        exit
    }

    /// Changes an instruction where it stands.
    pub fn rewrite(&mut self, value: Value, op: Op, operands: &[Value]) {
        let Function { values, operands: pool, .. } = &mut self.function;
        let data = &mut values[value];
        data.op = op;
        if operands.len() <= data.operands.len() {
            data.operands = data.operands.split_at(operands.len()).0;
            pool[data.operands].copy_from_slice(operands);
        } else {
            data.operands = pool.short_list(operands);
        }
    }

    /// Makes every use of an instruction or a parameter mean another value. The uses themselves change in
    /// [`Draft::resolve_copies`]; until then, look through them with [`Draft::resolved`].
    pub fn replace(&mut self, old: Value, new: Value) {
        let mut new = self.resolved(new);
        // Only code that cannot run can define a value by itself.
        if new == old {
            new = self.undefined(self.function[old].ty);
        }
        self.rewrite(old, Op::Copy, &[new]);
        self.has_copies = true;
    }

    #[inline]
    pub fn resolved(&self, mut value: Value) -> Value {
        while self.function[value].op == Op::Copy {
            value = self.function.operand(value, 0);
        }
        value
    }

    /// Points every operand, argument and name past the replaced values, and takes those out of their bodies.
    /// A replaced parameter stays in its list, as do the arguments for it: dropping both is its replacer's job.
    pub fn resolve_copies(&mut self) {
        if !std::mem::take(&mut self.has_copies) {
            return;
        }
        let Function { values, operands, definitions, blocks, cells, .. } = &mut self.function;
        let operands = operands.items_mut();
        let source =
            |value: Value| (values[value].op == Op::Copy).then(|| values[value].operands.range().start);
        // Shortening each chain as it is followed keeps the pass linear.
        let resolve = |operands: &mut [Value], first: Value| {
            let mut last = first;
            while let Some(position) = source(last) {
                last = operands[position];
            }
            let mut value = first;
            while let Some(position) = source(value) {
                value = std::mem::replace(&mut operands[position], last);
            }
            last
        };
        for position in 0..operands.len() {
            operands[position] = resolve(operands, operands[position]);
        }
        for cell in cells.iter() {
            if let CellKind::Name(value, origin) = cells.kind(cell) {
                cells.set_kind(cell, CellKind::Name(resolve(operands, value), origin));
            }
        }
        for block in blocks {
            block.body = definitions.retain(block.body, |value| values[value].op != Op::Copy);
        }
    }
}

fn leaf(op: Op, ty: Type) -> ValueData {
    ValueData { op, ty, operands: List::EMPTY, origin: Origin::HEADER }
}

impl Deref for Draft {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        &self.function
    }
}

impl DerefMut for Draft {
    #[inline]
    fn deref_mut(&mut self) -> &mut Function {
        &mut self.function
    }
}
