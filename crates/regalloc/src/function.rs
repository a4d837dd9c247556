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
use std::sync::Arc;

use base::{Block, ControlFlow, Frequency, Graph, IndexVec, List, Pool, id};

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

    /// Whether it has no constraint, and is no early definition.
    #[inline]
    pub fn is_plain(self) -> bool {
        (self.constraint == Constraint::Any) & (self.role != Role::EarlyDef)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    pub flow: Arc<ControlFlow>,
    pub blocks: IndexVec<Block, BlockData>,
    pub insts: IndexVec<Inst, InstData>,
    /// A value that nothing mentions does no harm.
    pub values: IndexVec<Value, ValueData>,
    /// In the order of the instructions, with nothing between them.
    pub operands: Pool<Operand>,
    pub parameters: Pool<Value>,
    /// `None` is an undefined argument.
    pub arguments: Pool<Option<Value>>,
    /// The units that instructions destroy. Only the first set is empty.
    pub clobber_sets: Vec<RegSet>,
    /// If a call returns twice, each spilled value needs a slot of its own.
    pub shares_slots: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockData {
    pub first: Inst,
    pub end: Inst,
    pub frequency: Frequency,
    pub parameters: List<Value>,
    pub arguments: List<Option<Value>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InstData {
    pub operands: List<Operand>,
    /// A position in [`Function::clobber_sets`].
    pub clobber_set: u16,
    /// Whether it has clobbers, or an operand that is not [plain](Operand::is_plain).
    pub is_constrained: bool,
    /// It is cheaper if its last two operands, of a class one unit wide, are in an even register and the next.
    pub wants_pair: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueData {
    pub class: Class,
    pub recipe: Recipe,
}

/// Whether a value can be rematerialised: made again anywhere, in any register of its class or fixed by a use, by
/// so many instructions. Its definition then has no clobbers and no other effect, and is not a terminator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipe {
    None,
    /// The instructions write nothing else, and the value is never stored. It is its definition's only operand,
    /// and has no constraint there.
    Cheap(u8),
    /// They may also overwrite the machine's [temporaries](crate::RegisterClass::with_temporary). The value is
    /// stored instead where that costs less. The definition's other results are unused, and its inputs have recipes.
    Costly(u8),
}

impl Function {
    #[inline]
    pub fn graph(&self) -> &Graph {
        &self.flow.graph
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

    /// Whether it has a [cheap recipe](Recipe::Cheap).
    #[inline]
    pub fn is_recomputable(&self, value: Value) -> bool {
        matches!(self.values[value].recipe, Recipe::Cheap(_))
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
            && self.graph().successors(block).len() == 1
    }

    /// Whether the block is nothing but a jump, as one that splits an edge is.
    #[inline]
    pub(crate) fn is_lone_jump(&self, block: Block) -> bool {
        self.insts(block).len() == 1 && self.ends_in_jump(block)
    }

    /// Whether moves may be needed on the way into the block. If not, it carries on from its one predecessor.
    #[inline]
    pub(crate) fn is_join(&self, block: Block) -> bool {
        self.graph().predecessors(block).len() > 1 || !self.blocks[block].parameters.is_empty()
    }

    /// The predecessors that come earlier, and those that close a cycle.
    #[inline]
    pub(crate) fn split_predecessors(&self, block: Block) -> (&[Block], &[Block]) {
        let predecessors = self.graph().predecessors(block);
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
