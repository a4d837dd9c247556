//! Lowers a function's definition, in three passes over its instructions.
//!
//! The first declares every name. The second reads the phis and landing pads at the heads of blocks, so that
//! a branch knows what its edges must do. The third lowers the rest, in the order of the text.

mod asm;
mod atomic;
mod call;
mod check;
mod coercion;
mod declare;
mod edges;
mod exception;
mod exit;
mod frame;
mod instruction;
mod intrinsic;
mod marks;
mod memory;
mod padding;
mod vector;

use base::Block;
use rtl::unit::{Bindings, Header};
use rtl::{Annotation, Attributes, Op, Origin, Signature, Subject};
use syntax::TextRange;
use syntax::llvm::{Parse, SyntaxKind as K, key};

use self::declare::Step;
use crate::attributes::{Flags, Setting};
use crate::read::{FunctionHeader, LocalId, Reader, State};
use crate::symbol::is_intrinsic;
use crate::types::Ty;
use crate::{Diagnostic, Module, Result, SourceMap, ValueSource, error};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoweredFunction {
    /// Present exactly when there are no diagnostics.
    pub definition: Option<Definition>,
    pub source_map: SourceMap,
    /// In the order of the text, syntax errors included.
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    pub function: rtl::Function,
    pub header: Header,
    pub bindings: Bindings,
}

/// Lowers an item of kind `Function`.
pub fn function(parse: &Parse, module: &dyn Module) -> LoweredFunction {
    let mut reader = Reader::new(module, parse.header());
    reader.body.diagnostics.extend_from_slice(parse.errors());
    let lowered = reader.definition(parse).map_err(|fault| reader.body.diagnostics.push(*fault));
    reader.map_values();

    let Body { mut diagnostics, mut source_map, .. } = reader.body;
    source_map.library_calls = std::mem::take(&mut reader.rtl.library_calls);
    source_map.library_calls.sort_unstable();
    diagnostics.sort_by_key(|diagnostic| diagnostic.range.start());
    let definition = lowered.ok().filter(|_| diagnostics.is_empty()).map(|(header, bindings)| {
        let (function, symbols) = reader.rtl.finish();
        Definition { function, header, bindings: Bindings { symbols, ..bindings } }
    });
    LoweredFunction { definition, source_map, diagnostics }
}

/// What the instructions of one function share.
#[derive(Default)]
pub(crate) struct Body {
    result: Ty,
    flags: Flags,
    personality: Option<rtl::Symbol>,
    catch_positions: rustc_hash::FxHashMap<Option<rtl::Symbol>, u32>,
    /// What the current instruction defines.
    defining: Option<LocalId>,
    coercions: coercion::Coercions,
    flow: edges::Flow,
    frame: frame::Frame,
    /// Some lifetime marker might be about any object.
    has_vague_lifetime: bool,
    source_map: SourceMap,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Reader<'a> {
    fn definition(&mut self, parse: &'a Parse) -> Result<(Header, Bindings)> {
        let header = self.function_header()?;
        let (token, name_range) = header.name;
        if is_intrinsic(token) {
            return Err(error(
                name_range,
                "names that start with `llvm.` are for intrinsics, which have no body",
            ));
        }
        self.locals.function = key(token);
        let layout = self.declare(parse, &header);
        if layout.blocks.is_empty() {
            self.rtl.new_block();
        }
        self.signature(&header)?;
        self.attributes(&header)?;
        if layout.blocks.is_empty() && parse.errors().is_empty() {
            return Err(error(name_range, "a function's body needs at least one instruction"));
        }

        self.body.flow = edges::Flow::new(layout.blocks.len());
        // What the constants of phis need goes in the entry.
        self.rtl.start(Block::ENTRY);
        if !layout.blocks.is_empty() {
            self.enter_frame(&header, &layout.steps);
            self.receive_coerced_params();
        }
        for (block, steps) in layout.blocks() {
            for step in &steps[..head_length(steps)] {
                self.step(step, |reader| reader.head_instruction(block))?;
            }
        }
        self.body.flow.sort_arguments();
        for (block, steps) in layout.blocks() {
            self.block(block, steps)?;
        }
        self.check_uses(parse.text());
        if self.body.diagnostics.is_empty() {
            self.body.source_map.marks = self.marks(parse);
        }
        if self.body.has_vague_lifetime {
            let markers = self.rtl.values.iter_mut().filter(|data| matches!(data.op, Op::Lifetime { .. }));
            markers.for_each(|marker| marker.op = Op::Nothing);
        }
        if !self.rtl.function.landings.is_empty() {
            self.rtl.function.personality = self.body.personality;
        }
        Ok((header.symbol, Bindings { labels: layout.computed_labels, ..Bindings::default() }))
    }

    fn signature(&mut self, header: &FunctionHeader) -> Result {
        for (position, param) in header.params.iter().enumerate() {
            self.body.defining = Some(LocalId::new(position));
            if !self.coerce_param(header, position) {
                self.add_params(param.ty, param.attributes);
                self.receive(Block::ENTRY, param.ty);
            }
            self.require_room(|| header.name.1)?;
        }
        let params = self.rtl.function.params.since(0);
        let result = self.coerce_own_result(header.result);
        self.add_params(result, header.result_attributes);
        let results = self.rtl.function.params.since(params.len());
        let fixed = header.is_variadic.then_some(params.len() as u32);
        self.rtl.function.signature = Signature { params, results, fixed };
        self.body.result = header.result;
        Ok(())
    }

    fn attributes(&mut self, header: &FunctionHeader) -> Result {
        let flags = header.attributes.flags;
        self.body.flags = flags;
        self.rtl.function.attributes = Attributes {
            keeps_frame_pointer: flags.contains(Flags::KEEP_FRAME_POINTER),
            naked: flags.contains(Flags::NAKED),
            needs_unwind_table: flags.contains(Flags::UNWIND_TABLE)
                || !flags.contains(Flags::NO_UNWIND)
                || header.personality.is_some(),
            optimize_for_size: flags.contains(Flags::OPTIMIZE_FOR_SIZE),
            no_jump_tables: flags.contains(Flags::NO_JUMP_TABLES),
            probes_stack: flags.contains(Flags::PROBE_STACK),
            stack_align: header.attributes.stack_align,
            cpu: header.attributes.setting(Setting::Cpu).map(Into::into),
            tune_cpu: header.attributes.setting(Setting::TuneCpu).map(Into::into),
            features: header.attributes.features(),
        };
        if flags.contains(Flags::NO_OPTIMIZATION) {
            self.rtl.annotations = vec![(Subject::Function, Annotation::NoOptimization)].into();
        }
        if let Some((personality, range)) = header.personality {
            self.body.personality = self.symbol_or_null(personality, range)?;
        }
        Ok(())
    }

    fn block(&mut self, block: Block, steps: &[Step<'a>]) -> Result {
        if block != Block::ENTRY {
            self.rtl.start(block);
        }
        self.locals.using_block = Some(block);
        let mut last_is_sound = true;
        for step in &steps[head_length(steps)..] {
            last_is_sound = self.step(step, Self::instruction)?;
        }
        let last = steps.last().map(|step| step.instruction);
        let is_ended = last.is_some_and(|last| last.opcode().is_terminator());
        if last_is_sound && !is_ended {
            let range = last.map_or(self.body.source_map.labels[block].name, |last| last.range());
            self.report(Diagnostic::new(range, "a block must end with a terminator, such as `br` or `ret`"));
        }
        self.body.flow.end_block(block, last_is_sound && is_ended);
        Ok(())
    }

    /// Reads one instruction, and tells whether it was sound. Only a function that has grown too large is given up.
    #[inline]
    fn step(&mut self, step: &Step<'a>, read: impl FnOnce(&mut Self) -> Result) -> Result<bool> {
        (self.cursor, self.rtl.origin, self.body.defining) =
            (step.instruction.cursor(), step.origin, step.defines);
        let mut outcome = read(self);
        self.require_room(|| step.instruction.range())?;
        if let Some(local) = step.defines.map(|id| &mut self.locals.values[id])
            && !matches!(local.state, State::Defined(..))
        {
            local.state = State::Broken;
            outcome = outcome.and(Err(error(local.name, "this instruction gives no value to name")));
        }
        Ok(outcome.map_err(|fault| self.report(*fault)).is_ok())
    }

    fn head_instruction(&mut self, block: Block) -> Result {
        if self.cursor.eat(K::Phi) { self.phi(block) } else { self.landing_pad(block) }?;
        self.attachments()
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) {
        self.body.diagnostics.push(diagnostic);
    }

    fn origin_range(&self, origin: Origin) -> TextRange {
        self.body.source_map.origins[origin]
    }

    fn map_values(&mut self) {
        let values = self.locals.values.iter().filter_map(|local| {
            let State::Defined(ty, first) = local.state else { return None };
            let cells = first..first + self.types.member_count(ty);
            Some(ValueSource { name: local.name, origin: local.origin, cells, is_read: local.is_read })
        });
        self.body.source_map.values.reserve_exact(self.locals.values.len());
        self.body.source_map.values.extend(values);
    }
}

/// How many instructions are a block's phis, and the landing pad after them.
fn head_length(steps: &[Step]) -> usize {
    let phis = steps.iter().take_while(|step| step.instruction.opcode() == K::Phi).count();
    phis + usize::from(steps.get(phis).is_some_and(|step| step.instruction.opcode() == K::LandingPad))
}
