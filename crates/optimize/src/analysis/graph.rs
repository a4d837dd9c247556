//! Views of the control-flow graph that passes share.

use base::{Block, ControlFlow, Groups, IndexVec, Loop, index_vec};
use rtl::{Edge, Function, Op, Value};

/// Names an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entrance {
    pub source: Block,
    position: u32,
}

impl Entrance {
    pub fn new(source: Block, position: usize) -> Entrance {
        Entrance { source, position: position as u32 }
    }

    pub fn position(self) -> usize {
        self.position as usize
    }

    #[inline]
    pub fn edge(self, function: &Function) -> Edge {
        function.edges(self.source)[self.position()]
    }

    #[inline]
    pub fn argument(self, function: &Function, position: usize) -> Value {
        function.arguments(self.edge(function))[position]
    }

    /// Whether a block may be put on it, or it may be led elsewhere.
    pub fn is_plain(self, function: &Function) -> bool {
        has_plain_exit(function, self.source)
    }
}

/// The edges into each block from those that can run.
pub(crate) fn entrances(function: &Function) -> Groups<Block, Entrance> {
    let leaving = |&source: &Block| {
        let edges = function.edges(source).iter().enumerate();
        edges.map(move |(position, edge)| (edge.target, Entrance::new(source, position)))
    };
    Groups::from_pairs(function.blocks.len(), function.flow().dominators.preorder().iter().flat_map(leaving))
}

#[inline]
pub(crate) fn exit_op(function: &Function, block: Block) -> Op {
    function[function.blocks[block].exit].op
}

#[inline]
pub(crate) fn has_plain_exit(function: &Function, block: Block) -> bool {
    matches!(exit_op(function, block), Op::Jump | Op::Branch | Op::Switch(_))
}

/// The instructions of a block's body that are not bindings.
#[inline]
pub(crate) fn code(function: &Function, block: Block) -> impl DoubleEndedIterator<Item = Value> + Clone {
    function.body(block).iter().copied().filter(|&value| !matches!(function[value].op, Op::Bind(_)))
}

/// Whether an edge closes a cycle there, of a loop or not.
pub(crate) fn cycle_heads(flow: &ControlFlow) -> IndexVec<Block, bool> {
    let mut is_head = index_vec![false; flow.graph.block_count()];
    for &block in flow.dominators.preorder() {
        for &next in flow.graph.successors(block) {
            is_head[next] |= flow.dominators.position(next) <= flow.dominators.position(block);
        }
    }
    is_head
}

/// How often each value is an operand or an argument, up to 255. Bindings do not count.
pub(crate) fn use_counts(function: &Function) -> IndexVec<Value, u8> {
    let mut counts: IndexVec<Value, u8> = index_vec![0; function.values.len()];
    let mut count =
        |values: &[Value]| values.iter().for_each(|&it| counts[it] = counts[it].saturating_add(1));
    for &block in function.flow().dominators.preorder() {
        code(function, block).for_each(|value| count(function.operands(value)));
        count(function.operands(function.blocks[block].exit));
        function.edges(block).iter().for_each(|&edge| count(function.arguments(edge)));
    }
    counts
}

/// How many levels of loops from the inside a loop pass looks at, so that deep nests cost linear time.
const DEEPEST_NEST: usize = 4;

/// Each loop's blocks, its inner loops' included, in dominance order. One around a deep nest has none.
pub(crate) fn loop_blocks(flow: &ControlFlow) -> Groups<Loop, Block> {
    let loops = &flow.loops;
    let mut heights: IndexVec<Loop, usize> = index_vec![1; loops.count()];
    for this in loops.iter() {
        if let Some(parent) = loops.parent(this) {
            heights[parent] = heights[parent].max(heights[this] + 1);
        }
    }
    let heights = &heights;
    let around = |&block: &Block| {
        let nest = std::iter::successors(loops.innermost(block), |&this| loops.parent(this));
        nest.take_while(|&this| heights[this] <= DEEPEST_NEST).map(move |this| (this, block))
    };
    Groups::from_pairs(loops.count(), flow.dominators.preorder().iter().flat_map(around))
}
