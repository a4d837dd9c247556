//! Phis, which become blocks' parameters and edges' arguments.

use base::{Block, IndexVec, List, Pool, index_vec};
use rtl::{Cell, Edge, LandingId, Origin, Value};
use syntax::TextRange;
use syntax::llvm::SyntaxKind as K;

use crate::builder::Members;
use crate::read::Reader;
use crate::types::Ty;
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
    arguments: Vec<Argument>,
}

#[derive(Clone, Default)]
pub(super) struct FlowBlock {
    /// Without repeats, and without `normal`.
    pub(super) successors: List<Block>,
    /// Where its `invoke` returns to.
    pub(super) normal: Option<Block>,
    pub(super) is_landing_pad: bool,
    pub(super) landing: Option<LandingId>,
    /// The last block that branched here.
    last_from: Option<Block>,
    /// The last phi that listed it, and the value's place.
    last_listed: Option<(Origin, TextRange)>,
}

pub(super) struct Phi {
    pub(super) origin: Origin,
    pub(super) block: Block,
    /// Without repeats.
    pub(super) sources: List<(Block, TextRange)>,
}

struct Argument {
    from: Block,
    to: Block,
    source: Source,
}

/// A local is looked up only on its edge, by when it is mostly defined.
#[derive(Clone, Copy)]
enum Source {
    Local(Cell),
    Constant(Value),
}

impl Flow {
    pub(super) fn new(blocks: usize) -> Flow {
        Flow { blocks: index_vec![FlowBlock::default(); blocks], ..Flow::default() }
    }

    pub(super) fn sort_arguments(&mut self) {
        self.arguments.sort_by_key(|argument| argument.from);
    }

    pub(super) fn end_block(&mut self, block: Block, is_sound: bool) {
        self.blocks[block].successors = self.successors.since(self.first_successor);
        self.first_successor = self.successors.len();
        self.has_gaps |= !is_sound;
    }
}

impl Reader<'_> {
    pub(super) fn phi(&mut self, block: Block) -> Result {
        self.promises();
        let ty = self.value_type()?;
        self.receive(block, ty);
        let (origin, first_source) = (self.rtl.origin, self.body.flow.phi_sources.len());
        let mut has_more = self.cursor.peek() == K::OpenBracket;
        while has_more {
            self.cursor.expect(K::OpenBracket)?;
            let (mark, first_use) = (self.cursor.mark(), self.locals.uses.len());
            let sources = self.incoming(ty)?;
            let value_range = self.cursor.range_since(mark);
            self.cursor.expect(K::Comma)?;
            let (range, from) = (self.cursor.range(), self.block_name()?);
            self.cursor.expect(K::CloseBracket)?;
            for used in &mut self.locals.uses[first_use..] {
                (used.block, used.phi_block) = (from, Some(block));
            }
            if self.is_first_listing(from, value_range)? {
                self.body.flow.phi_sources.push((from, range));
                self.body.flow.arguments.extend(sources.into_iter().map(|source| Argument {
                    from,
                    to: block,
                    source,
                }));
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

    fn incoming(&mut self, ty: Ty) -> Result<smallvec::SmallVec<[Source; 2]>> {
        if self.cursor.peek() == K::LocalName {
            return Ok(self
                .local(ty)?
                .into_iter()
                .flat_map(|first| self.cells(first, ty))
                .map(Source::Local)
                .collect());
        }
        let mut members = Members::new();
        self.value(ty, &mut members)?;
        Ok(members.into_iter().map(Source::Constant).collect())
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

    /// Notes that the text's current block leads to another, and tells whether that is new.
    #[inline]
    pub(super) fn note_successor(&mut self, target: Block) -> bool {
        let from = self.text_block();
        let is_new = self.body.flow.blocks[target].last_from.replace(from) != Some(from);
        if is_new {
            self.body.flow.successors.push(target);
        }
        is_new
    }

    /// An edge from the text's current block, with what the target's phis take and then `more`.
    #[inline]
    pub(super) fn edge(&mut self, target: Block, more: &[Value]) -> Edge {
        if self.rtl.blocks[target].params.is_empty() {
            return Edge::to(target);
        }
        let (all, key) = (&self.body.flow.arguments, (self.text_block(), target));
        let rest = &all[all.partition_point(|argument| (argument.from, argument.to) < key)..];
        let arguments = rest.iter().take_while(|argument| (argument.from, argument.to) == key);
        let arguments = arguments.map(|argument| match argument.source {
            Source::Local(cell) => self.rtl.read(cell),
            Source::Constant(value) => value,
        });
        let arguments: Members = arguments.chain(more.iter().copied()).collect();
        self.rtl.edge(target, &arguments)
    }

    /// Ends the RTL's current block with a jump along an [`edge`](Self::edge).
    pub(super) fn jump(&mut self, target: Block, more: &[Value]) {
        let edge = self.edge(target, more);
        self.rtl.exit(rtl::Op::Jump, &[], [edge]);
    }
}
