//! `invoke`, `landingpad` and `resume`.

use base::Block;
use rtl::{CallFlags, Clause, Edge, Landing, Op, Symbol, Type, Value};
use syntax::TextRange;

use super::Emitter;
use super::call::Site;
use crate::ir::{Call, Callee, LandingPad, Operand};
use crate::{Result, error};

impl Emitter<'_> {
    pub(super) fn invoke(&mut self, call: &mut Call, normal: Block, pad: Block) -> Result {
        if let (Callee::Address(_), Some(&landing)) = (&call.callee, self.landings.get(&pad)) {
            let mut site = Site::new(call);
            self.evaluate(&mut site);
            let (call, operands) = self.add_call(&site)?;
            let [returned, unwound] = [(); 2].map(|()| self.rtl.new_block());
            let invoke =
                self.rtl.exit(Op::Invoke(call, landing), &operands, [returned, unwound].map(Edge::to));
            self.rtl.start(unwound);
            let exception = self.rtl.results(invoke, [self.types.word, Type::I32]);
            self.jump(pad, &exception);
            self.rtl.start(returned);
            self.returns.insert(self.text_block, returned);
            self.assign_results(invoke, &site);
        } else {
            // Intrinsics and inline assembly do not unwind.
            self.call(call)?;
        }
        self.jump(normal, &[]);
        Ok(())
    }

    /// `keyword` is the place of `landingpad`.
    pub(crate) fn landing_pad(&mut self, block: Block, pad: &LandingPad, keyword: TextRange) -> Result {
        let mut clauses = Vec::new();
        for clause in &pad.clauses {
            let descriptors = self.members(&clause.descriptors);
            let types = descriptors
                .iter()
                .map(|&it| self.catch_type(it, clause.range))
                .collect::<Result<Vec<_>>>()?;
            clauses.push(if clause.is_filter { Clause::Filter(types) } else { Clause::Catch(types[0]) });
        }
        if self.personality.is_none() {
            return Err(error(keyword, "a function with a `landingpad` needs a `personality`"));
        }
        self.landings.insert(block, self.rtl.landings.push(Landing { clauses, cleanup: pad.cleanup }));
        Ok(())
    }

    pub(super) fn resume(&mut self, exception: &Operand) {
        let members = self.members(exception);
        // Once inlined, it may lead to a caller's handler, which wants the selector too.
        let is_hinted = self.wants_hints && members.len() == 2 && self.rtl.ty(members[1]) == Type::I32;
        self.rtl.call_routine("_Unwind_Resume", &members[..1 + usize::from(is_hinted)], None);
        if is_hinted && let Some(call) = self.rtl.calls.last_mut() {
            call.hints.flags |= CallFlags::RESUMES;
        }
        self.rtl.exit(Op::Unreachable, &[], []);
    }

    /// A type descriptor's position in the function's table.
    pub(super) fn catch_type(&mut self, descriptor: Value, range: TextRange) -> Result<u32> {
        let descriptor = self.symbol_or_null(descriptor, range)?;
        let types = &mut self.rtl.function.catch_types;
        Ok(*self.catch_positions.entry(descriptor).or_insert_with(|| {
            types.push(descriptor);
            types.len() as u32 - 1
        }))
    }

    pub(super) fn symbol_or_null(&self, value: Value, range: TextRange) -> Result<Option<Symbol>> {
        match self.rtl.op(value) {
            Op::Symbol(symbol, 0) => Ok(Some(symbol)),
            Op::Int(0) => Ok(None),
            _ => Err(error(range, "expected a symbol or `null`")),
        }
    }
}
