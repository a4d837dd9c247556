//! A function: its blocks, and the arenas that they refer to.

use std::hash::{Hash, Hasher};
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use base::{Block, ControlFlow, Frequency, Graph, IndexVec, List, Pool, id};
use serde::{Deserialize, Serialize};

use crate::{
    AliasPath, Align, Annotations, Asm, AsmId, Call, CallId, Case, Cells, Effects, Landing, LandingId, Op,
    Param, Safepoint, SafepointId, Signature, Value, ValueData, named_enum,
};

id! {
    /// One of the symbols that a function uses, numbered by first use. Its name is kept elsewhere.
    #[derive(Serialize, Deserialize)]
    pub struct Symbol = "sym{}"
}

id! {
    /// An object of fixed size in the frame.
    #[derive(Serialize, Deserialize)]
    pub struct Slot = "slot{}"
}

/// Execution starts at [`Block::ENTRY`], which has no predecessor and whose parameters are the function's.
///
/// Blocks may be unreachable, and the arenas may hold what no block lists any more, so analyses walk the blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Function {
    pub signature: Signature,
    pub attributes: Attributes,
    pub annotations: Annotations,
    #[serde(with = "base::as_vec")]
    pub blocks: IndexVec<Block, BlockData>,
    #[serde(with = "base::as_vec")]
    pub values: IndexVec<Value, ValueData>,
    pub cells: Cells,
    #[serde(with = "base::as_vec")]
    pub symbols: IndexVec<Symbol, SymbolFacts>,
    #[serde(with = "base::as_vec")]
    pub slots: IndexVec<Slot, SlotData>,
    pub personality: Option<Symbol>,
    /// The type descriptors that landings name; `None` catches everything.
    pub catch_types: Vec<Option<Symbol>>,
    /// The parameters through which alone their objects are reached while the function runs, as with `restrict`.
    pub unaliased: Vec<Value>,

    #[serde(with = "base::as_vec")]
    pub calls: IndexVec<CallId, Call>,
    #[serde(with = "base::as_vec")]
    pub safepoints: IndexVec<SafepointId, Safepoint>,
    #[serde(with = "base::as_vec")]
    pub landings: IndexVec<LandingId, Landing>,
    #[serde(with = "base::as_vec")]
    pub asms: IndexVec<AsmId, Asm>,
    pub alias_paths: Vec<AliasPath>,
    /// Operands and edges' arguments. No two lists overlap, so each can be changed in place.
    pub operands: Pool<Value>,
    /// Blocks' parameters and bodies.
    pub definitions: Pool<Value>,
    pub params: Pool<Param>,
    pub cases: Pool<Case>,
    pub limbs: Pool<u64>,
    pub strings: Pool<u8>,
    pub bit_ranges: Pool<(u32, u32)>,
    /// Private, so that no edge changes while `flow` describes the old ones.
    edges: Pool<Edge>,
    #[serde(skip)]
    flow: Analyses,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlockData {
    pub params: List<Value>,
    /// In order, without the exit.
    pub body: List<Value>,
    pub exit: Value,
    /// Replaces the estimate.
    pub frequency: Option<Frequency>,
    edges: List<Edge>,
}

/// Several edges of one block may have the same target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Edge {
    pub target: Block,
    /// One for each of the target's parameters.
    pub arguments: List<Value>,
    /// How often it is taken, beside its block's other edges. All of those have a weight, or none.
    pub weight: Option<u32>,
}

impl Edge {
    pub fn to(target: Block) -> Edge {
        Edge { target, arguments: List::EMPTY, weight: None }
    }
}

/// Derived from the edges, and so no part of a function's identity.
#[derive(Clone, Debug, Default)]
struct Analyses {
    flow: OnceLock<Arc<ControlFlow>>,
    order: OnceLock<Arc<Vec<Block>>>,
}

impl PartialEq for Analyses {
    fn eq(&self, _: &Analyses) -> bool {
        true
    }
}

impl Eq for Analyses {}

impl Hash for Analyses {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Attributes {
    /// Has a frame of its own from its first instruction, even as a leaf.
    pub keeps_frame_pointer: bool,
    /// Has no prologue or epilogue: its body is inline assembly.
    pub naked: bool,
    pub needs_unwind_table: bool,
    pub optimize_for_size: bool,
    /// Goes further than that, and gives up speed in loops too.
    pub minimize_size: bool,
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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SlotData {
    pub bytes: u64,
    pub align: Align,
    pub role: SlotRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SlotRole {
    Object,
    /// Holds the stack protector's canary, so it lies above every object.
    Guard,
}

impl Function {
    #[inline]
    pub fn operands(&self, value: Value) -> &[Value] {
        &self.operands[self.values[value].operands]
    }

    #[inline]
    pub fn operand(&self, value: Value, position: usize) -> Value {
        self.operands(value)[position]
    }

    /// The value of an [`Op::Int`].
    #[inline]
    pub fn as_int(&self, value: Value) -> Option<i64> {
        if let Op::Int(constant) = self.values[value].op { Some(constant) } else { None }
    }

    /// The limbs of an [`Op::Wide`] of so many bits as words, the lowest first. Each lies in the low bits of its number.
    pub fn words(&self, limbs: List<u64>, bits: u32, word_bits: u32) -> impl Iterator<Item = i64> {
        let word = move |start: u32| (self.limbs[limbs][start as usize / 64] >> (start % 64)) as i64;
        (0..bits).step_by(word_bits as usize).map(word)
    }

    #[inline]
    pub fn block_params(&self, block: Block) -> &[Value] {
        &self.definitions[self.blocks[block].params]
    }

    #[inline]
    pub fn body(&self, block: Block) -> &[Value] {
        &self.definitions[self.blocks[block].body]
    }

    /// A block's body, and then its exit.
    #[inline]
    pub fn instructions(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + Clone {
        self.body(block).iter().copied().chain([self.blocks[block].exit])
    }

    /// In the order that the block's exit gives them.
    #[inline]
    pub fn edges(&self, block: Block) -> &[Edge] {
        &self.edges[self.blocks[block].edges]
    }

    #[inline]
    pub fn arguments(&self, edge: Edge) -> &[Value] {
        &self.operands[edge.arguments]
    }

    /// Computed on first use, and kept until an edge changes.
    pub fn flow(&self) -> &Arc<ControlFlow> {
        let targets =
            |block, out: &mut Vec<Block>| out.extend(self.edges(block).iter().map(|edge| edge.target));
        self.flow.flow.get_or_init(|| Arc::new(ControlFlow::new(Graph::new(self.blocks.len(), targets))))
    }

    /// The reachable blocks in reverse postorder. It is kept as [`Function::flow`] is, and costs much less.
    pub fn order(&self) -> &Arc<Vec<Block>> {
        let targets = |block| self.edges(block).iter().map(|edge| edge.target);
        self.flow.order.get_or_init(|| Arc::new(base::reverse_postorder(self.blocks.len(), targets)))
    }

    /// The block of each parameter and instruction that can run. Constants and the rest have the entry.
    pub fn defining_blocks(&self) -> IndexVec<Value, Block> {
        let mut blocks = base::index_vec![Block::ENTRY; self.values.len()];
        for &block in self.flow().dominators.preorder() {
            let values = self.block_params(block).iter().copied().chain(self.instructions(block));
            values.for_each(|value| blocks[value] = block);
        }
        blocks
    }

    /// Whether an exception may come out of one of its calls.
    pub fn may_be_unwound(&self) -> bool {
        self.calls.iter().any(|call| call.effects.contains(Effects::UNWINDS))
    }

    /// It has no parameters and no body, and ends with `exit`.
    pub(crate) fn push_block(&mut self, exit: Value) -> Block {
        self.flow = Analyses::default();
        let (params, body, edges) = Default::default();
        self.blocks.push(BlockData { params, body, exit, frequency: None, edges })
    }

    pub fn set_edges(&mut self, block: Block, edges: impl IntoIterator<Item = Edge>) {
        self.flow = Analyses::default();
        self.blocks[block].edges = self.edges.list(edges);
    }

    pub fn edges_mut(&mut self, block: Block) -> &mut [Edge] {
        self.flow = Analyses::default();
        &mut self.edges[self.blocks[block].edges]
    }

    /// Unlike [`Function::edges_mut`], this and [`Function::set_weight`] keep the analyses.
    pub fn set_arguments(&mut self, block: Block, edge: usize, arguments: List<Value>) {
        self.edges[self.blocks[block].edges][edge].arguments = arguments;
    }

    pub fn set_weight(&mut self, block: Block, edge: usize, weight: Option<u32>) {
        self.edges[self.blocks[block].edges][edge].weight = weight;
    }

    /// Gives each block the number of its place in `order`, which lists them all. Labels and annotations follow.
    /// The result has each block's new number.
    pub fn reorder_blocks(&mut self, order: impl Iterator<Item = Block>) -> IndexVec<Block, Block> {
        self.flow = Analyses::default();
        let mut numbers = base::index_vec![Block::ENTRY; self.blocks.len()];
        let old = std::mem::take(&mut self.blocks);
        order.for_each(|block| numbers[block] = self.blocks.push(old[block]));
        self.edges.items_mut().iter_mut().for_each(|edge| edge.target = numbers[edge.target]);
        for value in &mut self.values {
            if let Op::Label(block) = &mut value.op {
                *block = numbers[*block];
            }
        }
        self.annotations.renumber_blocks(&numbers);
        numbers
    }
}

impl Index<Value> for Function {
    type Output = ValueData;

    #[inline]
    fn index(&self, value: Value) -> &ValueData {
        &self.values[value]
    }
}
