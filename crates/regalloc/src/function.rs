//! The allocator's input: a function in SSA form whose instructions are opaque.
//!
//! # Contract
//!
//! [`check`](crate::check) tests all of this; the other passes assume it.
//!
//! - Each value is defined at most once, by an operand or as a block parameter, and that dominates its uses.
//! - The entry block comes first and has neither predecessors nor parameters: incoming arguments are fixed
//!   definitions of its first instruction. Every other block comes after at least one of its predecessors.
//!   Code is best if only edges that close a cycle lead backwards. Cycles may have several entries.
//! - Every block has at least one instruction, and its last is the terminator.
//! - A *jump* is a terminator with one successor, no operands and no clobbers. Only a jump passes arguments,
//!   one for each parameter and of the same class. The moves for its edge go before it.
//! - The successors of any other terminator are distinct, and have no other predecessor and no parameters.
//!   What it defines counts as defined on every edge.
//!
//! An instruction writes its early definitions, reads its uses, destroys its clobbers and then writes its
//! other definitions. So any operand may be in a clobbered register; to keep all operands out of a register,
//! as inline assembly needs, give the instruction an unused early definition that is fixed there.
//!
//! Edits may go before any instruction, so they must leave alone all state that the allocator is not told of,
//! such as condition codes. Those before an instruction without uses never write a register that it defines
//! as fixed: it can stand for values that are already there, as at a landing pad.

use std::ops::Range;

use base::{Block, Frequency, Graph, IndexVec, List, Pool, id};
use rustc_hash::FxHashMap;

use crate::{Class, Reg, RegSet};

id! {
    pub struct Value = "v{}"
}

id! {
    /// Instructions are numbered through the function, in block order.
    pub struct Inst = "i{}"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub value: Value,
    pub role: Role,
    pub constraint: Constraint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Use,
    /// May take the register of an input that is not needed afterwards. It need not be used.
    Def,
    /// Shares its register with no other operand. Unused, it is a scratch register.
    EarlyDef,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// Any register in the order of the value's class.
    Any,
    /// This aligned register, which need not be in the class's order.
    /// Several uses of one value may name different ones.
    Fixed(Reg),
    /// For a [`Role::Def`]: the register of the use at this position among the instruction's operands.
    /// Both are of one class, and no two definitions name the same use.
    Reuse(u8),
}

impl Operand {
    pub const fn read(value: Value) -> Operand {
        Operand { value, role: Role::Use, constraint: Constraint::Any }
    }

    pub const fn write(value: Value) -> Operand {
        Operand { value, role: Role::Def, constraint: Constraint::Any }
    }

    pub const fn write_early(value: Value) -> Operand {
        Operand { value, role: Role::EarlyDef, constraint: Constraint::Any }
    }

    pub const fn fixed(self, reg: Reg) -> Operand {
        Operand { constraint: Constraint::Fixed(reg), ..self }
    }

    pub const fn reusing(self, input: u8) -> Operand {
        Operand { constraint: Constraint::Reuse(input), ..self }
    }

    #[inline]
    pub fn is_use(self) -> bool {
        self.role == Role::Use
    }
}

/// Made by a [`FunctionBuilder`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub(crate) graph: Graph,
    pub(crate) blocks: IndexVec<Block, BlockData>,
    pub(crate) insts: IndexVec<Inst, InstData>,
    pub(crate) values: IndexVec<Value, ValueData>,
    pub(crate) operands: Pool<Operand>,
    pub(crate) parameters: Pool<Value>,
    pub(crate) arguments: Pool<Option<Value>>,
    /// The distinct sets of clobbers, starting with the empty one.
    pub(crate) clobber_sets: Vec<RegSet>,
    pub(crate) shares_slots: bool,
    /// See [`FunctionBuilder::wish_for_pair`].
    pub(crate) pair_wishes: Vec<Inst>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockData {
    pub first: Inst,
    pub end: Inst,
    pub frequency: Frequency,
    pub parameters: List<Value>,
    pub arguments: List<Option<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InstData {
    pub operands: List<Operand>,
    pub clobber_set: u32,
    /// It has clobbers, an early definition or a constraint.
    pub is_constrained: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueData {
    pub class: Class,
    pub recompute_cost: Option<u8>,
}

impl Function {
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    pub fn value_count(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn inst_count(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    pub fn class(&self, value: Value) -> Class {
        self.values[value].class
    }

    #[inline]
    pub fn is_recomputable(&self, value: Value) -> bool {
        self.values[value].recompute_cost.is_some()
    }

    /// The recomputable value that the instruction defines. It then does nothing else.
    #[inline]
    pub(crate) fn recomputable_at(&self, inst: Inst) -> Option<Value> {
        match *self.operands(inst) {
            [only] if !only.is_use() && self.is_recomputable(only.value) => Some(only.value),
            _ => None,
        }
    }

    #[inline]
    pub fn frequency(&self, block: Block) -> Frequency {
        self.blocks[block].frequency
    }

    #[inline]
    pub fn parameters(&self, block: Block) -> &[Value] {
        &self.parameters[self.blocks[block].parameters]
    }

    /// What the block's jump passes; `None` is an undefined argument.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Option<Value>] {
        &self.arguments[self.blocks[block].arguments]
    }

    #[inline]
    pub fn insts(&self, block: Block) -> impl DoubleEndedIterator<Item = Inst> + ExactSizeIterator + use<> {
        (self.blocks[block].first.raw()..self.blocks[block].end.raw()).map(Inst::from_raw)
    }

    #[inline]
    pub fn first_inst(&self, block: Block) -> Inst {
        self.blocks[block].first
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Inst {
        self.blocks[block].end - 1
    }

    /// Takes logarithmic time.
    pub fn block_of(&self, inst: Inst) -> Block {
        Block::new(self.blocks.raw.partition_point(|block| block.end <= inst))
    }

    #[inline]
    pub fn operands(&self, inst: Inst) -> &[Operand] {
        &self.operands[self.insts[inst].operands]
    }

    /// Where the instruction's operands are among those of the whole function.
    #[inline]
    pub(crate) fn operand_range(&self, inst: Inst) -> Range<usize> {
        self.insts[inst].operands.range()
    }

    /// Where the operands of all the block's instructions are.
    #[inline]
    pub(crate) fn block_operands(&self, block: Block) -> Range<usize> {
        self.operand_range(self.first_inst(block)).start..self.operand_range(self.terminator(block)).end
    }

    #[inline]
    pub fn clobbers(&self, inst: Inst) -> RegSet {
        self.clobber_sets[self.insts[inst].clobber_set as usize]
    }

    /// Whether the block ends in a jump, in the contract's sense.
    #[inline]
    pub(crate) fn ends_in_jump(&self, block: Block) -> bool {
        let terminator = self.insts[self.terminator(block)];
        terminator.operands.is_empty()
            && terminator.clobber_set == 0
            && self.graph.successors(block).len() == 1
    }

    /// Whether the block is nothing but a jump, as one that splits an edge is.
    #[inline]
    pub(crate) fn is_lone_jump(&self, block: Block) -> bool {
        self.insts(block).len() == 1 && self.ends_in_jump(block)
    }

    /// Whether moves may be needed on the way into the block. If not, it carries on from its one predecessor.
    #[inline]
    pub(crate) fn is_join(&self, block: Block) -> bool {
        self.graph.predecessors(block).len() > 1 || !self.blocks[block].parameters.is_empty()
    }

    /// The predecessors that come earlier, and those that close a cycle.
    #[inline]
    pub(crate) fn split_predecessors(&self, block: Block) -> (&[Block], &[Block]) {
        let predecessors = self.graph.predecessors(block);
        predecessors.split_at(predecessors.partition_point(|&predecessor| predecessor < block))
    }

    /// Each operand with its position among those of the whole function.
    #[inline]
    pub(crate) fn indexed_operands(&self, inst: Inst) -> impl Iterator<Item = (usize, Operand)> + Clone {
        let range = self.operand_range(inst);
        let operands = self.operands.items()[range.clone()].iter().enumerate();
        operands.map(move |(position, &operand)| (range.start + position, operand))
    }
}

/// Takes blocks in their final order: [`start_block`](Self::start_block), the instructions with the
/// terminator last, then [`end_block`](Self::end_block). Values can be made at any time.
#[derive(Debug, Default)]
pub struct FunctionBuilder {
    blocks: IndexVec<Block, BlockData>,
    insts: IndexVec<Inst, InstData>,
    values: IndexVec<Value, ValueData>,
    operands: Pool<Operand>,
    parameters: Pool<Value>,
    arguments: Pool<Option<Value>>,
    successors: Pool<Block>,
    successor_lists: IndexVec<Block, List<Block>>,
    clobber_sets: FxHashMap<RegSet, u32>,
    keeps_slots_apart: bool,
    pair_wishes: Vec<Inst>,
}

impl FunctionBuilder {
    pub fn with_capacity(blocks: usize, insts: usize) -> FunctionBuilder {
        FunctionBuilder {
            blocks: IndexVec::with_capacity(blocks),
            insts: IndexVec::with_capacity(insts),
            values: IndexVec::with_capacity(insts),
            operands: Pool::with_capacity(insts * 5 / 2),
            successors: Pool::with_capacity(blocks * 3 / 2),
            successor_lists: IndexVec::with_capacity(blocks),
            ..FunctionBuilder::default()
        }
    }

    /// Values are numbered from zero. One that is never mentioned again does no harm.
    #[inline]
    pub fn new_value(&mut self, class: Class) -> Value {
        self.values.push(ValueData { class, recompute_cost: None })
    }

    #[inline]
    pub fn class(&self, value: Value) -> Class {
        self.values[value].class
    }

    /// Promises that the value can be made anywhere, in any register of its class or fixed by a use, by `cost`
    /// instructions that write nothing else. It is then never stored. Its definition must be an instruction's
    /// only operand, without constraint or clobbers, and not a terminator's.
    pub fn set_recomputable(&mut self, value: Value, cost: u8) {
        self.values[value].recompute_cost = Some(cost);
    }

    /// Gives each spilled value a slot of its own, as a function needs if a call in it returns twice.
    pub fn keep_slots_apart(&mut self) {
        self.keeps_slots_apart = true;
    }

    /// Says that the instruction is cheaper if its last two operands, of a class one unit wide, are in an even
    /// register and the one after it.
    pub fn wish_for_pair(&mut self, inst: Inst) {
        self.pair_wishes.push(inst);
    }

    pub fn start_block(
        &mut self,
        frequency: Frequency,
        parameters: impl IntoIterator<Item = Value>,
    ) -> Block {
        let first = self.insts.next_idx();
        let parameters = self.parameters.list(parameters);
        self.blocks.push(BlockData { first, end: first, frequency, parameters, arguments: List::EMPTY })
    }

    #[inline]
    pub fn push(&mut self, operands: impl IntoIterator<Item = Operand>) -> Inst {
        let operands = self.operands.list(operands);
        let is_constrained = self.operands[operands].iter().fold(false, |is, operand| {
            is | (operand.constraint != Constraint::Any) | (operand.role == Role::EarlyDef)
        });
        self.insts.push(InstData { operands, clobber_set: 0, is_constrained })
    }

    /// Adds an instruction, such as a call, that destroys the contents of some units.
    pub fn push_clobbering(&mut self, operands: impl IntoIterator<Item = Operand>, clobbers: RegSet) -> Inst {
        let inst = self.push(operands);
        if !clobbers.is_empty() {
            let fresh = self.clobber_sets.len() as u32 + 1;
            self.insts[inst].clobber_set = *self.clobber_sets.entry(clobbers).or_insert(fresh);
            self.insts[inst].is_constrained = true;
        }
        inst
    }

    /// Makes the last instruction the block's terminator. `None` is an undefined argument.
    ///
    /// # Panics
    /// If no block was started.
    pub fn end_block(
        &mut self,
        successors: impl IntoIterator<Item = Block>,
        arguments: impl IntoIterator<Item = Option<Value>>,
    ) {
        let block = &mut self.blocks[self.successor_lists.push(self.successors.list(successors))];
        block.end = self.insts.next_idx();
        block.arguments = self.arguments.list(arguments);
    }

    /// # Panics
    /// If a block was not ended, or a successor was never started.
    pub fn finish(self) -> Function {
        let graph = Graph::new(self.blocks.len(), |block, successors| {
            successors.extend(&self.successors[self.successor_lists[block]]);
        });
        let mut clobber_sets = vec![RegSet::EMPTY; self.clobber_sets.len() + 1];
        for (set, index) in self.clobber_sets {
            clobber_sets[index as usize] = set;
        }
        Function {
            graph,
            blocks: self.blocks,
            insts: self.insts,
            values: self.values,
            operands: self.operands,
            parameters: self.parameters,
            arguments: self.arguments,
            clobber_sets,
            shares_slots: !self.keeps_slots_apart,
            pair_wishes: self.pair_wishes,
        }
    }
}
