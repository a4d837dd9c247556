//! From the instructions of [`crate::ir`] to RTL, straight into SSA form. It sees no token.
//!
//! Each block of the text keeps its number, and the blocks that an expansion needs come after them all. Phis become
//! parameters of blocks, an aggregate becomes its scalar and vector members, and an intrinsic becomes operators or
//! what [`crate::expand`] spells out. The few faults that it finds depend on what an operand came to, as when an
//! intrinsic needs a constant.

mod asm;
mod atomic;
mod call;
mod coercion;
mod edges;
mod exception;
mod exit;
mod frame;
mod instruction;
mod intrinsic;
mod memory;
mod padding;
mod values;

use base::Block;
use rtl::unit::Bindings;
use rtl::{
    AliasPath, AliasTag, Annotation, Attributes, LandingId, Op, Origin, Param, Signature, Subject, Symbol,
    Value,
};
use rustc_hash::FxHashMap;
use syntax::TextRange;

use crate::attributes::{Flags, Setting};
use crate::builder::Builder;
use crate::ir::{FunctionHeader, LocalId, ParamAttributes};
use crate::types::{Ty, Types};
use crate::{Diagnostic, Module, Result, SymbolInfo, limits};

pub(crate) struct Emitter<'a> {
    module: &'a dyn Module,
    types: &'a Types<'a>,
    pub(crate) rtl: Builder,
    pub(crate) locals: values::Locals,
    /// The string of each piece of inline assembly.
    pub(crate) templates: Vec<(Origin, TextRange)>,
    pub(crate) unsupported: Vec<(Origin, Diagnostic)>,
    /// For each block that ends with an `invoke`, the RTL's block in which the call has returned.
    pub(crate) returns: FxHashMap<Block, Block>,
    wants_hints: bool,
    flags: Flags,
    /// The block of the text that is being emitted.
    text_block: Block,
    /// What the current instruction defines.
    defining: Option<LocalId>,
    addresses: FxHashMap<*const SymbolInfo, Value>,
    alias_tags: FxHashMap<AliasPath, AliasTag>,
    personality: Option<Symbol>,
    catch_positions: FxHashMap<Option<Symbol>, u32>,
    landings: FxHashMap<Block, LandingId>,
    phi_arguments: Vec<edges::Argument>,
    coercions: coercion::Coercions,
    frame: frame::Frame,
    /// Some lifetime marker might be about any object.
    has_vague_lifetime: bool,
}

impl<'a> Emitter<'a> {
    pub(crate) fn new(module: &'a dyn Module, types: &'a Types<'a>) -> Emitter<'a> {
        Emitter {
            module,
            types,
            rtl: Builder::new(types.word),
            wants_hints: module.wants_hints(),
            flags: Flags::empty(),
            text_block: Block::ENTRY,
            defining: None,
            personality: None,
            has_vague_lifetime: false,
            locals: Default::default(),
            templates: Default::default(),
            unsupported: Default::default(),
            returns: Default::default(),
            addresses: Default::default(),
            alias_tags: Default::default(),
            catch_positions: Default::default(),
            landings: Default::default(),
            phi_arguments: Default::default(),
            coercions: Default::default(),
            frame: Default::default(),
        }
    }

    /// Gives the function its signature and attributes, and starts its entry.
    pub(crate) fn header(&mut self, header: &FunctionHeader) -> Result {
        self.signature(header)?;
        self.attributes(header)?;
        self.rtl.start(Block::ENTRY);
        Ok(())
    }

    /// The entry is started already: it holds the prologue, and what the constants of phis need.
    pub(crate) fn start_block(&mut self, block: Block) {
        self.text_block = block;
        if block == Block::ENTRY { self.sort_phi_arguments() } else { self.rtl.start(block) }
    }

    #[inline]
    pub(crate) fn start_instruction(&mut self, origin: Origin, defines: Option<LocalId>) {
        (self.rtl.origin, self.defining) = (origin, defines);
    }

    pub(crate) fn finish(mut self, bindings: Bindings) -> (rtl::Function, Bindings) {
        if self.has_vague_lifetime {
            let markers = self.rtl.values.iter_mut().filter(|data| matches!(data.op, Op::Lifetime { .. }));
            markers.for_each(|marker| marker.op = Op::Nothing);
        }
        if !self.rtl.landings.is_empty() {
            self.rtl.personality = self.personality;
        }
        let (function, symbols) = self.rtl.finish();
        (function, Bindings { symbols, ..bindings })
    }

    fn pointer(&self) -> Ty {
        Ty::Pointer(self.types.word)
    }

    fn signature(&mut self, header: &FunctionHeader) -> Result {
        for (position, param) in header.params.iter().enumerate() {
            self.defining = Some(LocalId::new(position));
            if !self.coerce_param(header, position) {
                self.add_params(param.ty, param.attributes);
                self.receive(Block::ENTRY, param.ty);
                if self.wants_hints && param.attributes.no_alias && param.ty == self.pointer() {
                    let received = self.rtl.block_params(Block::ENTRY).last().copied();
                    self.rtl.unaliased.extend(received);
                }
            }
            limits::require_room(&self.rtl, 0, || header.name.1)?;
        }
        let params = self.rtl.params.since(0);
        let result = self.coerce_own_result(header.result);
        self.add_params(result, header.result_attributes);
        let results = self.rtl.params.since(params.len());
        let fixed = header.is_variadic.then_some(params.len() as u32);
        self.rtl.signature = Signature { params, results, fixed };
        Ok(())
    }

    /// Appends to the function's pool one parameter for each member of a value.
    #[inline]
    fn add_params(&mut self, ty: Ty, attributes: ParamAttributes) {
        let ParamAttributes { extension, passing, .. } = attributes;
        if let Some(ty) = ty.cell_type() {
            let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < self.rtl.word.bits();
            self.rtl.function.params.push(Param { ty, extension: extension.filter(|_| is_narrow), passing });
        } else {
            for member in self.types.members(ty) {
                self.add_params(member.ty, attributes);
            }
        }
    }

    fn attributes(&mut self, header: &FunctionHeader) -> Result {
        let flags = header.attributes.flags;
        self.flags = flags;
        self.rtl.function.attributes = Attributes {
            keeps_frame_pointer: flags.contains(Flags::KEEP_FRAME_POINTER),
            naked: flags.contains(Flags::NAKED),
            needs_unwind_table: flags.contains(Flags::UNWIND_TABLE)
                || !flags.contains(Flags::NO_UNWIND)
                || header.personality.is_some(),
            optimize_for_size: flags.contains(Flags::OPTIMIZE_FOR_SIZE),
            minimize_size: flags.contains(Flags::MINIMIZE_SIZE),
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
        if let Some((personality, range)) = &header.personality {
            let personality = self.scalar(personality);
            self.personality = self.symbol_or_null(personality, *range)?;
        }
        Ok(())
    }
}
