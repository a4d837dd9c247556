//! A function: its blocks, and the arenas that they refer to.

use base::{Block, Graph, IndexVec, List, Pool, id};
use serde::{Deserialize, Serialize};

use crate::{
    Align, Annotations, Asm, AsmId, AsmOperand, Call, CallId, Case, Cell, Cells, Effect, Exit, Expr,
    ExprData, Landing, LandingId, Origin, Param, Signature, Statement, named_enum,
};

id! {
    /// One of the symbols that a function uses, numbered by first use. Its name is kept elsewhere.
    #[derive(Serialize, Deserialize)]
    pub struct Symbol = "sym{}"
}

id! {
    /// An object of fixed size in the frame.
    pub struct Slot = "slot{}"
}

/// Execution starts at [`Block::ENTRY`], which may have predecessors. Blocks may be unreachable.
/// A cell that is read before any assignment has an unspecified value.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Function {
    pub signature: Signature,
    /// The cell that receives each of the signature's parameters.
    pub param_cells: Vec<Cell>,
    pub attributes: Attributes,
    pub annotations: Annotations,
    pub blocks: IndexVec<Block, BlockData>,
    pub cells: Cells,
    pub symbols: IndexVec<Symbol, SymbolFacts>,
    pub slots: IndexVec<Slot, SlotData>,
    pub personality: Option<Symbol>,
    /// The type descriptors that landings name; `None` catches everything.
    pub catch_types: Vec<Option<Symbol>>,

    pub exprs: IndexVec<Expr, ExprData>,
    pub calls: IndexVec<CallId, Call>,
    pub landings: IndexVec<LandingId, Landing>,
    pub asms: IndexVec<AsmId, Asm>,
    pub statements: Pool<Statement>,
    pub effects: Pool<Effect>,
    pub expr_lists: Pool<Expr>,
    pub cell_lists: Pool<Cell>,
    pub block_lists: Pool<Block>,
    pub params: Pool<Param>,
    pub cases: Pool<Case>,
    pub limbs: Pool<u64>,
    pub strings: Pool<u8>,
    pub bit_ranges: Pool<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlockData {
    pub statements: List<Statement>,
    pub exit: Exit,
    pub exit_origin: Origin,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attributes {
    /// Has a frame of its own from its first instruction, even as a leaf.
    pub keeps_frame_pointer: bool,
    /// Has no prologue or epilogue: its body is inline assembly.
    pub naked: bool,
    pub needs_unwind_table: bool,
    pub optimize_for_size: bool,
    pub no_jump_tables: bool,
    /// Touches the stack as it takes it, so that it cannot step over a guard page.
    pub probes_stack: bool,
    /// Of the stack pointer within the function, where that is more than the ABI keeps.
    pub stack_align: Align,
    /// The target's name for the processor, if the function has its own.
    pub cpu: Option<Box<str>>,
    /// The processor whose timings the code should suit, if that is another.
    pub tune_cpu: Option<Box<str>>,
    /// The target's feature list, such as `+popc,-vis`.
    pub features: Option<Box<str>>,
}

impl Attributes {
    /// In bytes, as in LLVM.
    pub const MAX_STACK_ALIGN: u64 = 256;
}

/// All that code may depend on about a symbol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct SymbolFacts {
    /// It resolves within the linked image, and nothing at run time can replace it.
    pub local: bool,
    /// An undefined weak symbol, whose address may be null.
    pub weak: bool,
    /// The most general model that it may need, if it is thread-local.
    pub tls: Option<TlsModel>,
    pub align: Align,
}

named_enum! {
    /// From the most general to the cheapest.
    pub enum TlsModel {
        GeneralDynamic = "general_dynamic",
        LocalDynamic = "local_dynamic",
        InitialExec = "initial_exec",
        LocalExec = "local_exec",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SlotData {
    pub bytes: u64,
    pub align: Align,
    pub role: SlotRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SlotRole {
    Object,
    /// Holds the stack protector's canary, so it lies above every object.
    Guard,
}

impl Function {
    /// Appends a block's successors, repeats included: a branch's taken side first, a switch's default
    /// first, a call's normal return first, and inline assembly's fall-through first.
    pub fn successors(&self, block: Block, out: &mut Vec<Block>) {
        match self.blocks[block].exit {
            Exit::Jump(target) => out.push(target),
            Exit::Branch { taken, otherwise, .. } => out.extend([taken, otherwise]),
            Exit::Switch { cases, default, .. } => {
                out.push(default);
                out.extend(self.cases[cases].iter().map(|case| case.target));
            }
            Exit::ComputedJump { targets, .. } => out.extend(&self.block_lists[targets]),
            Exit::Invoke { normal, unwind, .. } => out.extend([normal, unwind]),
            Exit::AsmGoto { asm, fallthrough } => {
                out.push(fallthrough);
                out.extend(self.asms[asm].operands.iter().filter_map(|operand| match operand {
                    AsmOperand::Label(target) => Some(target),
                    _ => None,
                }));
            }
            Exit::Return(_) | Exit::Unreachable => {}
        }
    }

    pub fn graph(&self) -> Graph {
        Graph::new(self.blocks.len(), |block, out| self.successors(block, out))
    }
}
