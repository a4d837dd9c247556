//! Lowers a function's definition, by passing each instruction from the parser to the emitter.
//!
//! There are three passes over the instructions. The first declares every name. The second reads the phis and
//! landing pads at the heads of blocks, so that a branch knows what its edges must do. The third lowers the rest, in
//! the order of the text. A fault costs one diagnostic and one instruction. Last come the scope's checks, and the
//! debug information.

mod declare;
mod guard;
mod marks;

use base::Block;
use rtl::unit::{Bindings, Header};
use syntax::TextRange;
use syntax::llvm::{Parse, SyntaxKind as K};

use self::declare::Step;
use crate::emit::Emitter;
use crate::ir::{Call, LocalId};
use crate::parser::Parser;
use crate::scope::{Scope, State};
use crate::symbol::is_intrinsic;
use crate::types::{Ty, Types};
use crate::{Diagnostic, Module, Result, SourceMap, ValueSource, error, limits};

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

/// The name of each value that a function defines, and its type as LLVM writes it.
pub fn value_types(parse: &Parse, module: &dyn Module) -> Vec<(TextRange, String)> {
    let types = Types::new(module);
    let mut lowering = Lowering::new(parse, module, &types);
    _ = lowering.definition(parse);
    let typed = lowering.parser.names.values.iter().filter_map(|local| match local.state {
        State::Defined(ty) => Some((local.name, types.show(ty))),
        _ => None,
    });
    typed.collect()
}

/// Lowers an item of kind `Function`.
pub fn function(parse: &Parse, module: &dyn Module) -> LoweredFunction {
    let types = Types::new(module);
    let mut lowering = Lowering::new(parse, module, &types);
    let lowered = lowering.definition(parse).map_err(|fault| lowering.diagnostics.push(*fault));
    lowering.map_values();

    let Lowering { mut emitter, mut diagnostics, mut source_map, .. } = lowering;
    source_map.templates = std::mem::take(&mut emitter.templates);
    source_map.unsupported = std::mem::take(&mut emitter.unsupported);
    source_map.library_calls = std::mem::take(&mut emitter.rtl.library_calls);
    source_map.library_calls.sort_unstable();
    diagnostics.sort_by_key(|diagnostic| diagnostic.range.start());
    let definition = lowered.ok().filter(|_| diagnostics.is_empty()).map(|(header, bindings)| {
        let (function, bindings) = emitter.finish(bindings);
        Definition { function, header, bindings }
    });
    LoweredFunction { definition, source_map, diagnostics }
}

struct Lowering<'a> {
    /// It holds the scope, as its `names`.
    parser: Parser<'a, Scope<'a>>,
    emitter: Emitter<'a>,
    call: Call<'a>,
    /// The function's.
    result: Ty,
    source_map: SourceMap,
    diagnostics: Vec<Diagnostic>,
}

impl<'a> Lowering<'a> {
    fn new(parse: &'a Parse, module: &'a dyn Module, types: &'a Types<'a>) -> Self {
        Lowering {
            parser: Parser::new(module, types, parse.header(), Scope::new(types)),
            emitter: Emitter::new(module, types),
            call: Call::default(),
            result: Ty::Void,
            source_map: SourceMap::default(),
            diagnostics: parse.errors().to_vec(),
        }
    }

    fn definition(&mut self, parse: &'a Parse) -> Result<(Header, Bindings)> {
        let header = self.parser.function_header()?;
        let (token, name_range) = header.name;
        if is_intrinsic(token) {
            return Err(error(
                name_range,
                "names that start with `llvm.` are for intrinsics, which have no body",
            ));
        }
        (self.result, self.parser.names.function) = (header.result, header.key.clone());
        let layout = self.declare(parse, &header);
        if layout.blocks.is_empty() {
            self.emitter.rtl.new_block();
        }
        for (position, param) in header.params.iter().enumerate() {
            self.define(Some(LocalId::new(position)), param.ty);
        }
        self.emitter.header(&header)?;
        if !layout.blocks.is_empty() {
            self.emitter.prologue(&header, guard::needs_guard(&mut self.parser, &header, &layout.steps));
        } else if parse.errors().is_empty() {
            return Err(error(name_range, "a function's body needs at least one instruction"));
        }

        for (block, steps) in layout.blocks() {
            for step in &steps[..head_length(steps)] {
                self.step(step, |lowering| lowering.head_instruction(block, step))?;
            }
        }
        for (block, steps) in layout.blocks() {
            self.block(block, steps)?;
        }
        let (scope, emitter) = (&self.parser.names, &self.emitter);
        scope.check_phis(&self.source_map, parse.text(), &mut self.diagnostics);
        scope.check_uses(&emitter.rtl, &emitter.returns, parse.text(), &mut self.diagnostics);
        if self.diagnostics.is_empty() {
            self.source_map.marks = marks::marks(parse, scope, emitter);
        }
        Ok((header.symbol, Bindings { labels: layout.computed_labels, ..Bindings::default() }))
    }

    fn block(&mut self, block: Block, steps: &[Step<'a>]) -> Result {
        self.emitter.start_block(block);
        self.parser.names.using_block = Some(block);
        let mut last_is_sound = true;
        for step in &steps[head_length(steps)..] {
            last_is_sound = self.step(step, |lowering| lowering.instruction(step))?;
        }
        let last = steps.last().map(|step| step.instruction);
        let is_ended = last.is_some_and(|last| last.opcode().is_terminator());
        if last_is_sound && !is_ended {
            let range = last.map_or(self.source_map.labels[block].name, |last| last.range());
            self.report(Diagnostic::new(range, "a block must end with a terminator, such as `br` or `ret`"));
        }
        if !last_is_sound || !is_ended {
            self.parser.names.flow.add_gap();
        }
        Ok(())
    }

    /// Lowers one instruction, and tells whether it was sound. Only a function that has grown too large is given up.
    #[inline]
    fn step(&mut self, step: &Step<'a>, lower: impl FnOnce(&mut Self) -> Result) -> Result<bool> {
        self.parser.cursor = step.instruction.cursor();
        self.emitter.start_instruction(step.origin, step.defines);
        let mut outcome = lower(self);
        limits::require_room(&self.emitter.rtl, self.parser.members_read, || step.instruction.range())?;
        if let Some(local) = step.defines.map(|id| &mut self.parser.names.values[id])
            && !matches!(local.state, State::Defined(_))
        {
            local.state = State::Broken;
            outcome = outcome.and(Err(error(local.name, "this instruction gives no value to name")));
        }
        Ok(outcome.map_err(|fault| self.report(*fault)).is_ok())
    }

    /// A fault in the attachments leaves the result defined.
    #[inline]
    fn instruction(&mut self, step: &Step<'a>) -> Result {
        let (ty, mut instruction) = self.parser.instruction(&mut self.call, self.result)?;
        let hint = self.parser.attachments(step.instruction.opcode());
        self.emitter.instruction(ty, &mut instruction, hint.as_ref().ok().and_then(Option::as_ref))?;
        drop(instruction);
        self.define(step.defines, ty);
        hint.map(drop)
    }

    /// Its result is defined first: a phi may use its own, and no later fault affects it.
    fn head_instruction(&mut self, block: Block, step: &Step<'a>) -> Result {
        let (is_phi, keyword) = (self.parser.cursor.peek() == K::Phi, self.parser.cursor.range());
        if !is_phi {
            self.parser.names.flow.add_landing_pad(block);
        }
        let ty = if is_phi { self.parser.phi_type() } else { self.parser.landing_pad_type() }?;
        self.emitter.receive(block, ty);
        self.define(step.defines, ty);
        if is_phi {
            self.parser.names.start_phi();
            let mut is_first = true;
            while let Some(entry) = self.parser.incoming(ty, std::mem::take(&mut is_first))? {
                let from = entry.from;
                if let Some(value) = self.parser.names.add_incoming(step.origin, block, entry)? {
                    self.emitter.add_phi_argument(from, block, value);
                }
            }
            self.parser.names.end_phi(step.origin, block);
        } else {
            self.emitter.landing_pad(block, &self.parser.landing_pad()?, keyword)?;
        }
        self.parser.attachments(step.instruction.opcode()).map(drop)
    }

    #[inline]
    fn define(&mut self, local: Option<LocalId>, ty: Ty) {
        if let Some(id) = local.filter(|_| ty != Ty::Void) {
            self.parser.names.values[id].state = State::Defined(ty);
        }
    }

    #[cold]
    fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic);
    }

    fn map_values(&mut self) {
        let (locals, none) = (&self.parser.names.values, rtl::Cell::new(0));
        self.source_map.values.reserve_exact(locals.len());
        self.source_map.values.extend(locals.iter_enumerated().filter_map(|(id, local)| {
            let State::Defined(ty) = local.state else { return None };
            let first = self.emitter.locals.first_cell(id);
            let cells = first.map_or(none..none, |first| first..first + self.parser.types.member_count(ty));
            Some(ValueSource { name: local.name, origin: local.origin, cells, is_read: local.is_read })
        }));
    }
}

/// How many instructions are a block's phis, and the landing pad after them.
fn head_length(steps: &[Step]) -> usize {
    let phis = steps.iter().take_while(|step| step.instruction.opcode() == K::Phi).count();
    phis + usize::from(steps.get(phis).is_some_and(|step| step.instruction.opcode() == K::LandingPad))
}
