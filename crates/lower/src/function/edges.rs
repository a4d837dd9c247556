//! Phis, and the edges that they become.
//!
//! A phi's cell is assigned as the last statement of a block that jumps to the phi's; an edge out of a fork
//! gets a block for that. A computed jump's edges can have none, so the phis of its targets get a second cell,
//! which is safe to assign before the jump wherever that goes.

use base::{Block, IndexVec, List, Pool, index_vec};
use rtl::{Effect, Exit, LandingId, Origin};
use syntax::TextRange;
use syntax::llvm::SyntaxKind as K;

use crate::builder::Members;
use crate::read::Reader;
use crate::{Diagnostic, Result, error};

/// The control flow between the blocks of the text.
#[derive(Default)]
pub(super) struct Flow {
    pub(super) blocks: IndexVec<Block, FlowBlock>,
    pub(super) successors: Pool<Block>,
    pub(super) phis: Vec<Phi>,
    pub(super) phi_sources: Pool<(Block, TextRange)>,
    /// Some block's successors are unknown, because of an error.
    pub(super) has_gaps: bool,
    first_successor: usize,
    copies: Vec<PhiCopy>,
    /// The blocks on the current exit's edges, each with where it leads.
    unfilled: Vec<(Block, Block)>,
}

#[derive(Clone, Default)]
pub(super) struct FlowBlock {
    /// Without repeats, and without `normal`.
    pub(super) successors: List<Block>,
    /// Where its `invoke` returns to.
    pub(super) normal: Option<Block>,
    pub(super) is_landing_pad: bool,
    pub(super) landing: Option<LandingId>,
    has_phis: bool,
    /// The last block that branched here, and the block that it goes through.
    last_edge: Option<(Block, Block)>,
    /// The last phi that listed it, and the value's place.
    last_listed: Option<(Origin, TextRange)>,
}

pub(super) struct Phi {
    pub(super) origin: Origin,
    pub(super) block: Block,
    /// Without repeats.
    pub(super) sources: List<(Block, TextRange)>,
}

struct PhiCopy {
    /// `None` for the copy out of a second cell, on arrival.
    from: Option<Block>,
    to: Block,
    assignment: Effect,
}

impl Flow {
    pub(super) fn new(blocks: usize) -> Flow {
        Flow { blocks: index_vec![FlowBlock::default(); blocks], ..Flow::default() }
    }

    pub(super) fn sort_copies(&mut self) {
        self.copies.sort_by_key(|copy| copy.from);
    }

    pub(super) fn end_block(&mut self, block: Block, is_sound: bool) {
        self.blocks[block].successors = self.successors.since(self.first_successor);
        self.first_successor = self.successors.len();
        self.has_gaps |= !is_sound;
        self.unfilled.clear();
    }
}

impl Reader<'_> {
    pub(super) fn phi(&mut self, block: Block) -> Result {
        self.promises();
        let ty = self.value_type()?;
        let mut first = self.result_cells(ty);
        if self.locals.computed_targets.contains(&block) {
            let second = self.new_cells(ty);
            for (cell, second) in self.cells(first, ty).zip(self.cells(second, ty)) {
                let assignment = Effect::Assign(cell, self.rtl.read(second));
                self.body.flow.copies.push(PhiCopy { from: None, to: block, assignment });
            }
            first = second;
        }
        self.body.flow.blocks[block].has_phis = true;

        let (origin, first_source) = (self.rtl.origin, self.body.flow.phi_sources.len());
        let mut has_more = self.cursor.peek() == K::OpenBracket;
        while has_more {
            self.cursor.expect(K::OpenBracket)?;
            let (mark, first_use, mut values) = (self.cursor.mark(), self.locals.uses.len(), Members::new());
            self.value(ty, &mut values)?;
            let value_range = self.cursor.range_since(mark);
            self.cursor.expect(K::Comma)?;
            let (range, from) = (self.cursor.range(), self.block_name()?);
            self.cursor.expect(K::CloseBracket)?;
            for used in &mut self.locals.uses[first_use..] {
                (used.block, used.phi_block) = (from, Some(block));
            }
            if self.is_first_listing(from, value_range)? {
                self.body.flow.phi_sources.push((from, range));
                let assignments =
                    self.cells(first, ty).zip(values).map(|(cell, value)| Effect::Assign(cell, value));
                let copies =
                    assignments.map(|assignment| PhiCopy { from: Some(from), to: block, assignment });
                self.body.flow.copies.extend(copies);
            }
            has_more = self.eat_operand_comma();
        }
        if matches!(self.cursor.peek(), K::End | K::Comma) {
            let sources = self.body.flow.phi_sources.since(first_source);
            self.body.flow.phis.push(Phi { origin, block, sources });
            return Ok(());
        }
        Err(self.cursor.expected("a list such as `[ 0, %entry ], [ %next, %loop ]`"))
    }

    /// A phi lists a block once for each edge from it, always with the same value.
    fn is_first_listing(&mut self, from: Block, value: TextRange) -> Result<bool> {
        let source = self.cursor.source();
        match self.body.flow.blocks[from].last_listed.replace((self.rtl.origin, value)) {
            Some((origin, earlier)) if origin == self.rtl.origin && source[earlier] != source[value] => {
                let fault = Diagnostic::new(value, "this phi has two values for one block");
                Err(fault.with_related(earlier, "the other value").into())
            }
            earlier => Ok(earlier.is_none_or(|(origin, _)| origin != self.rtl.origin)),
        }
    }

    /// `label %name`
    #[inline]
    pub(super) fn label(&mut self, unwinds: bool) -> Result<Block> {
        self.cursor.expect(K::LabelType)?;
        let (range, target) = (self.cursor.range(), self.block_name()?);
        match (unwinds, self.body.flow.blocks[target].is_landing_pad) {
            _ if target == Block::ENTRY => {
                Err(error(range, "nothing may branch to a function's first block"))
            }
            (true, false) => {
                Err(error(range, "an `invoke` must unwind to a block that starts with `landingpad`"))
            }
            (false, true) => {
                Err(error(range, "only unwinding may reach a block that starts with `landingpad`"))
            }
            _ => Ok(target),
        }
    }

    pub(super) fn text_block(&self) -> Block {
        self.locals.using_block.unwrap_or(Block::ENTRY)
    }

    /// Notes one of an exit's edges, and gives the block to branch to.
    #[inline]
    pub(super) fn edge(&mut self, target: Block) -> Block {
        let from = self.text_block();
        if let Some((_, through)) = self.body.flow.blocks[target].last_edge.filter(|edge| edge.0 == from) {
            return through;
        }
        let through = self.block_on_edge(target);
        self.body.flow.blocks[target].last_edge = Some((from, through));
        self.body.flow.successors.push(target);
        through
    }

    /// The edge on which an `invoke` returns.
    pub(super) fn normal_edge(&mut self, target: Block) -> Block {
        let from = self.text_block();
        self.body.flow.blocks[from].normal = Some(target);
        self.block_on_edge(target)
    }

    fn block_on_edge(&mut self, target: Block) -> Block {
        if !self.body.flow.blocks[target].has_phis {
            return target;
        }
        let through = self.rtl.new_block();
        self.body.flow.unfilled.push((through, target));
        through
    }

    /// Notes an edge whose copies come before the exit, and tells whether it is new.
    pub(super) fn edge_without_block(&mut self, target: Block) -> bool {
        let edge = Some((self.text_block(), target));
        let is_new = std::mem::replace(&mut self.body.flow.blocks[target].last_edge, edge) != edge;
        if is_new {
            self.body.flow.successors.push(target);
            self.emit_copies(self.locals.using_block, target);
        }
        is_new
    }

    pub(super) fn fill_edge_blocks(&mut self) {
        while let Some((through, target)) = self.body.flow.unfilled.pop() {
            self.rtl.start(through);
            self.emit_copies(self.locals.using_block, target);
            self.rtl.exit(Exit::Jump(target));
        }
    }

    pub(super) fn receive_computed_jump(&mut self, block: Block) {
        if self.locals.computed_targets.contains(&block) {
            self.emit_copies(None, block);
        }
    }

    fn emit_copies(&mut self, from: Option<Block>, to: Block) {
        let flow = &self.body.flow;
        if !flow.blocks[to].has_phis {
            return;
        }
        let rest = &flow.copies[flow.copies.partition_point(|copy| (copy.from, copy.to) < (from, to))..];
        let count = rest.iter().take_while(|copy| (copy.from, copy.to) == (from, to)).count();
        match &rest[..count] {
            [] => {}
            [only] => self.rtl.emit(only.assignment),
            copies => {
                let assignments = self.rtl.function.effects.list(copies.iter().map(|copy| copy.assignment));
                self.rtl.emit(Effect::Parallel(assignments));
            }
        }
    }
}
