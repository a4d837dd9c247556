//! What attributes add on entry and before each return: the stack protector, and profiling hooks.

use base::Block;
use rtl::unit::Reference;
use rtl::{Access, Edge, IntCondition, Op, Os, Primitive, SlotRole, SymbolFacts, Value};

use super::Emitter;
use crate::attributes::{Flags, Setting};
use crate::ir::FunctionHeader;

/// Where glibc keeps the canary: so many words past the thread pointer.
const CANARY_WORD: u64 = 5;

#[derive(Default)]
pub(super) struct Frame {
    /// The canary's slot, and the block that reports damage to it.
    guard: Option<(Value, Block)>,
    /// Each with the function's own address.
    exit_hooks: Vec<(Box<str>, Value)>,
    /// A `musttail` call has done the next return's work.
    is_left: bool,
}

impl Emitter<'_> {
    /// What comes before the first instruction.
    pub(crate) fn prologue(&mut self, header: &FunctionHeader, needs_guard: bool) {
        self.enter_frame(header, needs_guard);
        self.receive_coerced_params();
    }

    fn enter_frame(&mut self, header: &FunctionHeader, needs_guard: bool) {
        if self.flags.contains(Flags::NAKED) {
            return;
        }
        if needs_guard {
            self.place_guard();
        }
        // A hook takes the function's address, and one that is only for inlining may have none.
        if header.is_only_for_inlining {
            return;
        }
        let named =
            |hooks: [Setting; 2]| hooks.into_iter().filter_map(|hook| header.attributes.setting(hook));
        for hook in named([Setting::EntryHook, Setting::EarlyEntryHook]) {
            let function = self.own_address(header);
            self.call_hook(hook, function);
        }
        for hook in named([Setting::EarlyExitHook, Setting::ExitHook]) {
            let function = self.own_address(header);
            self.frame.exit_hooks.push((hook.into(), function));
        }
    }

    fn own_address(&mut self, header: &FunctionHeader) -> Value {
        let facts = self.module.symbol(&header.key).map(|info| info.facts(self.module));
        let symbol =
            self.rtl.symbol(Reference::Symbol(header.symbol.name.clone()), facts.unwrap_or_default());
        self.rtl.symbol_address(symbol)
    }

    pub(super) fn leave_frame(&mut self) {
        if std::mem::take(&mut self.frame.is_left) {
            return;
        }
        for (hook, function) in self.frame.exit_hooks.clone() {
            self.call_hook(&hook, function);
        }
        if let Some((slot, failure)) = self.frame.guard {
            let (kept, canary) = (self.rtl.load(self.rtl.word, slot, self.guard_access()), self.canary());
            let is_damaged = self.rtl.compare(IntCondition::Ne, kept, canary);
            self.rtl.leave_if(is_damaged, Edge::to(failure));
        }
    }

    pub(super) fn leave_frame_early(&mut self) {
        self.leave_frame();
        self.frame.is_left = true;
    }

    fn call_hook(&mut self, hook: &str, function: Value) {
        if matches!(hook, "__cyg_profile_func_enter" | "__cyg_profile_func_exit") {
            let caller = self.rtl.primitive_value(Primitive::ReturnAddress(0), self.rtl.word, &[]);
            self.rtl.call_routine(hook, &[function, caller], None);
        } else {
            self.rtl.call_routine(hook.trim_start_matches('\x01'), &[], None);
        }
    }

    fn place_guard(&mut self) {
        let (word, access) = (self.rtl.word, self.guard_access());
        let slot = self.rtl.new_slot(word.bytes().into(), access.align, SlotRole::Guard);
        // Nothing is in the entry block yet, so it can start again.
        let failure = self.rtl.new_block();
        self.rtl.start(failure);
        if self.module.platform().os == Os::OpenBsd {
            // The handler takes the function's name, which code may not depend on. It gets an empty one.
            let zero = self.rtl.constant(word, 0);
            self.rtl.store(slot, zero, access);
            self.rtl.call_routine("__stack_smash_handler", &[slot, zero], None);
        } else {
            self.rtl.call_routine("__stack_chk_fail", &[], None);
        }
        self.rtl.exit(Op::Unreachable, &[], []);
        self.rtl.start(Block::ENTRY);
        let canary = self.canary();
        self.rtl.store(slot, canary, access);
        self.frame.guard = Some((slot, failure));
    }

    fn canary(&mut self) -> Value {
        let (word, access) = (self.rtl.word, self.guard_access());
        let facts = |local| SymbolFacts { local, align: access.align, ..SymbolFacts::default() };
        let address = match self.module.platform().os {
            Os::Linux => {
                let thread = self.rtl.primitive_value(Primitive::ThreadPointer, word, &[]);
                self.rtl.offset(thread, CANARY_WORD * u64::from(word.bytes()))
            }
            Os::OpenBsd => self.rtl.external("__guard_local", facts(true)),
            Os::FreeBsd | Os::NetBsd | Os::Rtems | Os::None => {
                self.rtl.external("__stack_chk_guard", facts(false))
            }
        };
        self.rtl.load(word, address, access)
    }

    /// Volatile, so that the check reads both copies again.
    fn guard_access(&self) -> Access {
        Access { volatile: true, ..self.rtl.word_access() }
    }
}
