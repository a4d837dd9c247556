//! What legalisation must know of the RTL beforehand: which blocks run and how often, and which values matter.

mod tail_call;

use base::{Block, ControlFlow, Frequency, Groups, IndexVec, Probability, index_vec};
use rtl::{Function, Op, Value};
use rustc_hash::FxHashMap;

use crate::Machine;

/// One of a block's edges.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct EdgeId {
    pub from: Block,
    pub position: u32,
}

pub(crate) struct Analysis<'a> {
    pub function: &'a Function,
    pub flow: &'a ControlFlow,
    /// The blocks that can run, in the dominator tree's preorder.
    pub order: Vec<Block>,
    /// The edges that can be taken into each block.
    pub incoming: Groups<Block, EdgeId>,
    /// How often each value is used by code that matters. An effect counts as its own use, so zero means dead.
    pub uses: IndexVec<Value, u32>,
    pub frequencies: IndexVec<Block, Frequency>,
    /// For each block that ends with a tail call, the call's position in its body.
    tail_calls: IndexVec<Block, Option<u32>>,
    /// For each edge of `flow.graph`.
    probabilities: Vec<Probability>,
}

impl<'a> Analysis<'a> {
    pub fn new(function: &'a Function, machine: &Machine<'_>) -> Analysis<'a> {
        let flow = &**function.flow();
        let tail_calls = tail_call::find(function, machine);
        let (mut order, mut edges) =
            (Vec::with_capacity(function.blocks.len()), Vec::with_capacity(flow.graph.edge_count()));
        let mut is_reached = index_vec![false; function.blocks.len()];
        is_reached[Block::ENTRY] = true;
        // A tail call cuts off only blocks that lead straight to a return, so one pass finds the rest.
        for &from in flow.dominators.preorder() {
            if is_reached[from] {
                order.push(from);
                let targets = flow.graph.successors(from).iter().filter(|_| tail_calls[from].is_none());
                for (&target, position) in targets.zip(0..) {
                    is_reached[target] = true;
                    edges.push((target, EdgeId { from, position }));
                }
            }
        }
        let incoming = Groups::from_pairs(function.blocks.len(), edges.iter().copied());
        let (uses, frequencies, probabilities) = Default::default();
        let mut analysis =
            Analysis { function, flow, order, incoming, uses, frequencies, tail_calls, probabilities };
        analysis.uses = analysis.count_uses();
        let rtl::Prediction { probabilities, frequencies } =
            rtl::predict(function, &analysis.order, |block| analysis.tail_calls[block].is_some());
        (analysis.probabilities, analysis.frequencies) = (probabilities, frequencies);
        analysis
    }

    /// The instructions of a block that run before [`Self::exit`].
    #[inline]
    pub fn body(&self, block: Block) -> &'a [Value] {
        let body = self.function.body(block);
        self.tail_calls[block].map_or(body, |position| &body[..position as usize])
    }

    /// The instruction that ends a block: its exit, or an [`Op::Call`] in the place of that.
    #[inline]
    pub fn exit(&self, block: Block) -> Value {
        let tail_call = self.tail_calls[block].map(|position| self.function.body(block)[position as usize]);
        tail_call.unwrap_or(self.function.blocks[block].exit)
    }

    /// The body and the exit, without what is dead.
    #[inline]
    pub fn used(&self, block: Block) -> impl Iterator<Item = Value> {
        self.body(block).iter().copied().filter(|&value| self.uses[value] > 0).chain([self.exit(block)])
    }

    /// Those that can be taken.
    #[inline]
    pub fn edges(&self, block: Block) -> &'a [rtl::Edge] {
        if self.tail_calls[block].is_some() { &[] } else { self.function.edges(block) }
    }

    #[inline]
    pub fn edge(&self, id: EdgeId) -> rtl::Edge {
        self.function.edges(id.from)[id.position as usize]
    }

    /// Each parameter that matters, with what the edge passes for it.
    #[inline]
    pub fn passed(&self, edge: rtl::Edge) -> impl Iterator<Item = (Value, Value)> {
        let params = self.function.block_params(edge.target).iter().copied();
        params.zip(self.function.arguments(edge).iter().copied()).filter(|&(param, _)| self.uses[param] > 0)
    }

    /// For each of the block's edges.
    #[inline]
    pub fn probabilities(&self, block: Block) -> &[Probability] {
        &self.probabilities[self.flow.graph.edge_range(block)]
    }

    pub fn edge_frequency(&self, id: EdgeId) -> f32 {
        self.frequencies[id.from].get() * self.probabilities(id.from)[id.position as usize].get()
    }

    /// An argument is used only if its parameter is.
    fn count_uses(&self) -> IndexVec<Value, u32> {
        let function = self.function;
        let mut places: FxHashMap<Value, (Block, usize)> = FxHashMap::default();
        for &block in &self.order[1..] {
            let params = function.block_params(block).iter().enumerate();
            places.extend(params.map(|(position, &param)| (param, (block, position))));
        }
        let is_root = |value: Value| function[value].op.has_effect() && !function.is_pure(value);
        let (mut counts, mut pending) = (index_vec![0; function.values.len()], Vec::with_capacity(32));
        for &block in &self.order {
            for &root in self.body(block).iter().chain(&[self.exit(block)]) {
                if !is_root(root) {
                    continue;
                }
                counts[root] += 1;
                function.operands(root).iter().for_each(|&operand| pending.push(operand));
                while let Some(value) = pending.pop() {
                    counts[value] += 1;
                    match function[value].op {
                        _ if counts[value] > 1 => {}
                        Op::Param if let Some(&(block, position)) = places.get(&value) => {
                            let edges = self.incoming[block].iter().map(|&id| self.edge(id));
                            pending.extend(edges.map(|edge| function.arguments(edge)[position]));
                        }
                        _ if is_root(value) => {}
                        _ => function.operands(value).iter().for_each(|&operand| pending.push(operand)),
                    }
                }
            }
        }
        counts
    }
}
