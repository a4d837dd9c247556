//! The graph of one function.

use std::ops::{Index, Range};
use std::sync::Arc;

use base::{Block, ControlFlow, Frequency, Graph, IndexVec, List, Pool, Probability, index_vec};
use rtl::{AsmId, BinaryOp, CallId, LandingId, Slot, SlotData, Type};

use crate::{Handles, Node, NodeData, Op, SiteId};

/// No edge leads from a block with several successors to one with several predecessors, no block has a
/// successor twice, and the entry has no predecessor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dag {
    pub nodes: IndexVec<Node, NodeData>,
    pub blocks: IndexVec<Block, BlockData>,
    pub node_lists: Pool<Node>,
    pub edges: Pool<Edge>,
    /// Placement makes the edges final, and leaves its analyses here for the later stages.
    pub flow: Option<Arc<ControlFlow>>,
    pub cases: Pool<(i64, u32)>,
    pub sites: IndexVec<SiteId, Site>,
    pub slots: IndexVec<Slot, SlotData>,
    pub externals: Vec<String>,
    /// Each entry is the position of a successor of the block that jumps through the table.
    pub jump_tables: Vec<Vec<u32>>,
    /// The argument slots that the largest call needs.
    pub outgoing_bytes: u32,
    /// The function's own [`crate::Placement::result_bytes`].
    pub result_bytes: Option<u32>,
    pub handles: Handles,
    pub(crate) register_names: &'static [String],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockData {
    pub params: List<Node>,
    /// In order, with the exit last. An invariant node that no block lists is made wherever it is used.
    pub nodes: List<Node>,
    pub exit: Node,
    pub successors: List<Edge>,
    pub frequency: Frequency,
    /// Whether an annotation gave the frequency.
    pub frequency_is_given: bool,
    /// The RTL block that starts here.
    pub source: Option<Block>,
    /// The RTL block whose address leads here.
    pub label: Option<Block>,
}

impl BlockData {
    pub(crate) fn empty() -> BlockData {
        BlockData {
            params: List::EMPTY,
            nodes: List::EMPTY,
            exit: Node::START,
            successors: List::EMPTY,
            frequency: Frequency::ONCE,
            frequency_is_given: false,
            source: None,
            label: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    pub target: Block,
    pub probability: Probability,
}

impl Edge {
    pub fn always(target: Block) -> Edge {
        Edge { target, probability: Probability::ALWAYS }
    }

    pub fn fork(taken: Block, otherwise: Block, probability: Probability) -> [Edge; 2] {
        [
            Edge { target: taken, probability },
            Edge { target: otherwise, probability: probability.complement() },
        ]
    }
}

/// What a legal call or piece of inline assembly needs beyond its operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Site {
    /// The operands are the callee and a [`Op::CopyToRegister`] for each argument register.
    Call {
        results: List<Node>,
        landing: Option<LandingId>,
        returns_twice: bool,
        result_bytes: Option<u32>,
        source: Option<CallId>,
    },
    /// Its label operands are its block's successors after the first.
    Asm { asm: AsmId, operands: Vec<AsmOperandNodes> },
}

/// The parts of one operand of inline assembly, the lowest first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AsmOperandNodes {
    /// Its type in the RTL.
    pub ty: Type,
    /// Positions among the node's operands.
    pub inputs: Range<usize>,
    pub outputs: List<Node>,
}

impl Dag {
    #[inline]
    pub fn operands(&self, node: Node) -> &[Node] {
        &self.node_lists[self.nodes[node].operands]
    }

    #[inline]
    pub fn operand(&self, node: Node, position: usize) -> Node {
        self.operands(node)[position]
    }

    #[inline]
    pub fn successors(&self, block: Block) -> &[Edge] {
        &self.edges[self.blocks[block].successors]
    }

    #[inline]
    pub fn params(&self, block: Block) -> &[Node] {
        &self.node_lists[self.blocks[block].params]
    }

    #[inline]
    pub fn schedule(&self, block: Block) -> &[Node] {
        &self.node_lists[self.blocks[block].nodes]
    }

    #[inline]
    pub fn constant(&self, node: Node) -> Option<i64> {
        match self.nodes[node].op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The two operands, if the node is this operation.
    #[inline]
    pub fn as_binary(&self, node: Node, wanted: BinaryOp) -> Option<(Node, Node)> {
        matches!(self.nodes[node].op, Op::Binary(op, _) if op == wanted)
            .then(|| (self.operand(node, 0), self.operand(node, 1)))
    }

    /// The left operand and the constant, if the node is this operation with a constant on its right.
    #[inline]
    pub fn as_binary_constant(&self, node: Node, wanted: BinaryOp) -> Option<(Node, i64)> {
        let (left, right) = self.as_binary(node, wanted)?;
        Some((left, self.constant(right)?))
    }

    pub fn graph(&self) -> Graph {
        Graph::new(self.blocks.len(), |block, out| {
            out.extend(self.successors(block).iter().map(|edge| edge.target))
        })
    }

    /// Lists each node, in the order given, in the block that it names. Every exit is among them, and goes last.
    pub(crate) fn list_nodes(&mut self, nodes: &[Node]) {
        let mut sizes: IndexVec<Block, usize> = index_vec![0; self.blocks.len()];
        nodes.iter().for_each(|&node| sizes[self.nodes[node].block] += 1);
        let mut rest = self.node_lists.list(std::iter::repeat_n(Node::START, nodes.len()));
        // Each size turns into the place for its block's next node.
        let (items, mut places) = (self.node_lists.items_mut(), sizes);
        for (data, place) in self.blocks.iter_mut().zip(&mut places) {
            (data.nodes, rest) = rest.split_at(*place);
            *place = data.nodes.range().start;
            items[data.nodes.range().end - 1] = data.exit;
        }
        for &node in nodes {
            let block = self.nodes[node].block;
            if node != self.blocks[block].exit {
                items[places[block]] = node;
                places[block] += 1;
            }
        }
    }
}

impl Index<Node> for Dag {
    type Output = NodeData;

    #[inline]
    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}
