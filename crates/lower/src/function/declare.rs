//! The first pass: numbers a function's blocks and instructions, and binds their names.

use std::ops::Range;

use base::{Block, IndexVec};
use rtl::{Origin, unit};
use syntax::TextRange;
use syntax::llvm::ast::Instruction;
use syntax::llvm::{Name, Parse, SyntaxKind as K};

use super::Lowering;
use crate::ir::{FunctionHeader, LocalId};
use crate::scope::{Binding, Local, State};
use crate::{Diagnostic, LabelSource};

pub(super) struct Step<'a> {
    pub(super) instruction: Instruction<'a>,
    pub(super) origin: Origin,
    pub(super) defines: Option<LocalId>,
}

pub(super) struct Layout<'a> {
    pub(super) steps: Vec<Step<'a>>,
    /// Positions in `steps`.
    pub(super) blocks: IndexVec<Block, Range<usize>>,
    /// The blocks that some `indirectbr` lists.
    pub(super) computed_labels: Vec<(unit::Name, Block)>,
}

impl<'a> Layout<'a> {
    pub(super) fn blocks(&self) -> impl Iterator<Item = (Block, &[Step<'a>])> {
        self.blocks.iter_enumerated().map(|(block, steps)| (block, &self.steps[steps.clone()]))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn declare(&mut self, parse: &'a Parse, header: &FunctionHeader<'a>) -> Layout<'a> {
        let (text, block_count, step_count) = (parse.text(), parse.blocks().len(), parse.instruction_count());
        self.parser.names.reserve(block_count, header.params.len() + step_count);
        self.emitter.locals.reserve(header.params.len() + step_count);
        self.emitter.rtl.reserve(block_count, step_count);
        self.emitter.rtl.cells.reserve(header.params.len() + step_count);
        self.source_map.labels.reserve(block_count);
        self.source_map.origins.reserve(step_count + 1);
        self.source_map.origins.push(header.name.1);
        for param in &header.params {
            self.declare_value(
                param.name.map(Name::new),
                param.range,
                Origin::HEADER,
                Block::ENTRY,
                K::Define,
            );
        }

        let (mut steps, mut blocks) = (Vec::with_capacity(step_count), IndexVec::with_capacity(block_count));
        for source in parse.blocks() {
            let (block, first_step) = (self.emitter.rtl.new_block(), steps.len());
            let (name, range) = match source.label() {
                Some(label) => (Name::of_label(label.text(text)), label.range()),
                None => (self.parser.names.next_name(), TextRange::empty(source.head().start())),
            };
            self.source_map.labels.push(LabelSource { name: range });
            self.bind(name, range, Binding::Block(block));
            for instruction in source.instructions() {
                let origin = self.source_map.origins.push(instruction.range());
                let result = instruction.result();
                let defines = (result.is_some() || instruction.has_value()).then(|| {
                    let range =
                        result.map_or(TextRange::empty(instruction.range().start()), |name| name.range());
                    self.declare_value(
                        result.map(|name| {
                            name.small_number().map_or_else(|| Name::new(name.text(text)), Name::Number)
                        }),
                        range,
                        origin,
                        block,
                        instruction.opcode(),
                    )
                });
                steps.push(Step { instruction, origin, defines });
            }
            blocks.push(first_step..steps.len());
        }
        let computed_labels = self.find_computed_targets(&steps, text);
        Layout { steps, blocks, computed_labels }
    }

    #[inline]
    fn declare_value(
        &mut self,
        written: Option<Name<'a>>,
        name: TextRange,
        origin: Origin,
        block: Block,
        opcode: K,
    ) -> LocalId {
        let id = self.parser.names.values.push(Local {
            name,
            origin,
            block,
            is_invoke: opcode == K::Invoke,
            is_read: false,
            state: State::Unseen,
        });
        if opcode == K::CallBr {
            self.emitter.locals.varying.insert(id);
        }
        self.bind(written.unwrap_or_else(|| self.parser.names.next_name()), name, Binding::Value(id));
        id
    }

    #[inline]
    fn bind(&mut self, name: Name<'a>, range: TextRange, binding: Binding) {
        if let Some(earlier) = self.parser.names.bind(&name, binding) {
            self.report_duplicate(name, range, earlier);
        }
    }

    #[cold]
    fn report_duplicate(&mut self, name: Name<'a>, range: TextRange, earlier: Binding) {
        let earlier = match earlier {
            Binding::Value(id) => self.parser.names.values[id].name,
            Binding::Block(block) => self.source_map.labels[block].name,
        };
        let message = format!("`%{}` is defined twice", String::from_utf8_lossy(&name.into_bytes()));
        let note = if earlier.is_empty() {
            "this has no name, so it takes that number"
        } else {
            "first defined here"
        };
        self.report(Diagnostic::new(range, message).with_related(earlier, note));
    }

    fn find_computed_targets(&mut self, steps: &[Step<'a>], text: &'a str) -> Vec<(unit::Name, Block)> {
        let jumps = steps.iter().filter(|step| step.instruction.opcode() == K::IndirectBr);
        let names =
            jumps.flat_map(|step| step.instruction.tokens()).filter(|token| token.kind == K::LocalName);
        let mut labels = Vec::new();
        for token in names.map(|token| token.text(text)) {
            if let Some(Binding::Block(block)) = self.parser.names.lookup(token)
                && self.parser.names.computed_targets.insert(block)
            {
                labels.push((unit::Name::new(Name::new(token).into_bytes()), block));
            }
        }
        labels
    }
}
