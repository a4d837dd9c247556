//! The edges between the blocks of the text, and the blocks that each phi lists.

use base::{Block, IndexVec, List, Pool, index_vec};
use rtl::Origin;
use syntax::TextRange;

use super::Scope;
use crate::ir::{Incoming, Operand};
use crate::parser::EdgeKind;
use crate::{Diagnostic, Result};

#[derive(Default)]
pub(crate) struct Flow<'a> {
    pub(super) blocks: IndexVec<Block, FlowBlock>,
    pub(super) phis: Vec<Phi>,
    pub(super) phi_sources: Pool<(Block, TextRange)>,
    /// Some block's successors are unknown, because of an error.
    pub(super) has_gaps: bool,
    /// Without repeats. Those of one block are together.
    edges: Vec<FlowEdge>,
    /// The values of the phi that is being read, one for each of its sources.
    listed: Vec<(Operand<'a>, TextRange)>,
    /// Where the uses of its next entry start.
    first_use: usize,
}

#[derive(Clone, Default)]
pub(super) struct FlowBlock {
    /// Where its `invoke` returns to.
    pub(super) normal: Option<Block>,
    is_landing_pad: bool,
    /// The last of the edges into it.
    last_edge: Option<u32>,
    /// The last phi that listed it, and where in [`Flow::listed`].
    last_listed: Option<(Origin, u32)>,
}

struct FlowEdge {
    from: Block,
    to: Block,
    /// The edge into the same block before this one.
    previous: Option<u32>,
}

pub(super) struct Phi {
    pub(super) origin: Origin,
    pub(super) block: Block,
    /// Without repeats.
    pub(super) sources: List<(Block, TextRange)>,
}

impl<'a> Flow<'a> {
    pub(super) fn new(blocks: usize) -> Flow<'a> {
        let edges = Vec::with_capacity(2 * blocks.saturating_sub(1));
        Flow { blocks: index_vec![FlowBlock::default(); blocks], edges, ..Flow::default() }
    }

    pub(crate) fn add_landing_pad(&mut self, block: Block) {
        self.blocks[block].is_landing_pad = true;
    }

    /// Notes that a block's terminator is missing or broken.
    pub(crate) fn add_gap(&mut self) {
        self.has_gaps = true;
    }

    #[inline]
    pub(super) fn add_edge(
        &mut self,
        from: Block,
        to: Block,
        kind: EdgeKind,
    ) -> std::result::Result<(), &'static str> {
        match (kind == EdgeKind::Unwind, self.blocks[to].is_landing_pad) {
            _ if to == Block::ENTRY => return Err("nothing may branch to a function's first block"),
            (true, false) => return Err("an `invoke` must unwind to a block that starts with `landingpad`"),
            (false, true) => return Err("only unwinding may reach a block that starts with `landingpad`"),
            _ if kind == EdgeKind::Normal => self.blocks[from].normal = Some(to),
            _ => {}
        }
        if self.predecessors(to).next() != Some(from) {
            let previous = self.blocks[to].last_edge.replace(self.edges.len() as u32);
            self.edges.push(FlowEdge { from, to, previous });
        }
        Ok(())
    }

    /// From the last in the text to the first.
    pub(super) fn predecessors(&self, block: Block) -> impl Iterator<Item = Block> {
        let edge = |position: Option<u32>| Some(&self.edges[position? as usize]);
        std::iter::successors(edge(self.blocks[block].last_edge), move |last| edge(last.previous))
            .map(|it| it.from)
    }

    /// Where an `invoke` returns to comes last.
    pub(crate) fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        let (first, normal) =
            (self.edges.partition_point(|edge| edge.from < block), self.blocks[block].normal);
        let edges = self.edges[first..].iter().take_while(move |edge| edge.from == block);
        edges.map(|edge| edge.to).filter(move |&to| Some(to) != normal).chain(normal)
    }
}

impl<'a> Scope<'a> {
    pub(crate) fn start_phi(&mut self) {
        self.flow.listed.clear();
        self.flow.first_use = self.uses.len();
    }

    /// A phi lists a block once for each edge from it, always with the same value. This gives the value the first time.
    #[inline]
    pub(crate) fn add_incoming(
        &mut self,
        phi: Origin,
        block: Block,
        entry: Incoming<'a>,
    ) -> Result<Option<&Operand<'a>>> {
        let flow = &mut self.flow;
        for used in &mut self.uses[flow.first_use..] {
            (used.block, used.phi_block) = (entry.from, Some(block));
        }
        flow.first_use = self.uses.len();
        let last_listed = &mut flow.blocks[entry.from].last_listed;
        if let Some((_, position)) = last_listed.filter(|&(origin, _)| origin == phi) {
            let (earlier, range) = &flow.listed[position as usize];
            if *earlier == entry.value {
                return Ok(None);
            }
            let fault = Diagnostic::new(entry.value_range, "this phi has two values for one block");
            return Err(fault.with_related(*range, "the other value").into());
        }
        *last_listed = Some((phi, flow.listed.len() as u32));
        flow.phi_sources.push((entry.from, entry.from_range));
        flow.listed.push((entry.value, entry.value_range));
        Ok(flow.listed.last().map(|(value, _)| value))
    }

    pub(crate) fn end_phi(&mut self, origin: Origin, block: Block) {
        let sources = self.flow.phi_sources.since(self.flow.phi_sources.len() - self.flow.listed.len());
        self.flow.phis.push(Phi { origin, block, sources });
    }
}
