//! `invoke`, `landingpad` and `resume`.

use base::Block;
use rtl::{Clause, Edge, Landing, Op, Symbol, Tail, Type, Value};
use syntax::TextRange;
use syntax::llvm::SyntaxKind as K;

use super::call::Callee;
use crate::builder::Members;
use crate::read::Reader;
use crate::types::Ty;
use crate::{Result, error};

impl Reader<'_> {
    pub(super) fn invoke(&mut self) -> Result {
        let (callee, site) = self.call_site(Tail::Never)?;
        self.cursor.expect(K::To)?;
        let normal = self.label(false)?;
        self.cursor.expect(K::Unwind)?;
        let (pad, from) = (self.label(true)?, self.text_block());
        self.body.flow.blocks[from].normal = Some(normal);
        self.note_successor(pad);
        match (callee, self.body.flow.blocks[pad].landing) {
            (Callee::Address(address), Some(landing)) => {
                let (call, operands) = self.add_call(address, &site, Tail::Never)?;
                let [returned, unwound] = [(); 2].map(|()| self.rtl.new_block());
                let invoke =
                    self.rtl.exit(Op::Invoke(call, landing), &operands, [returned, unwound].map(Edge::to));
                self.rtl.start(unwound);
                let types = [self.rtl.word, Type::I32];
                let exception = self.rtl.results(invoke, types);
                self.jump(pad, &exception);
                self.rtl.start(returned);
                self.assign_results(invoke, &site, Tail::Never);
            }
            // Intrinsics and inline assembly do not unwind.
            (callee, _) => self.emit_call(callee, &site, Tail::Never)?,
        }
        self.jump(normal, &[]);
        Ok(())
    }

    pub(super) fn landing_pad(&mut self, block: Block) -> Result {
        self.body.flow.blocks[block].is_landing_pad = true;
        let range = self.cursor.range();
        self.cursor.expect(K::LandingPad)?;
        let ty = self.exception_type()?;
        self.receive(block, ty);
        let (cleanup, mut clauses) = (self.cursor.eat(K::Cleanup), Vec::new());
        while let kind @ (K::Catch | K::Filter) = self.cursor.peek() {
            self.cursor.advance();
            let mark = self.cursor.mark();
            let (ty, descriptors) = self.typed_value()?;
            if (kind == K::Catch) != (ty == self.pointer()) {
                return Err(self.wrong_type(
                    mark,
                    if kind == K::Catch { "`ptr`" } else { "an array of `ptr`" },
                    ty,
                ));
            }
            let range = self.cursor.range_since(mark);
            let types =
                descriptors.iter().map(|&it| self.catch_type(it, range)).collect::<Result<Vec<_>>>()?;
            clauses.push(if kind == K::Catch { Clause::Catch(types[0]) } else { Clause::Filter(types) });
        }
        if !cleanup && clauses.is_empty() {
            return Err(self.cursor.expected("`cleanup`, `catch` or `filter`"));
        } else if self.body.personality.is_none() {
            return Err(error(range, "a function with a `landingpad` needs a `personality`"));
        }
        let landing = Landing { clauses, cleanup };
        self.body.flow.blocks[block].landing = Some(self.rtl.function.landings.push(landing));
        Ok(())
    }

    pub(super) fn resume(&mut self) -> Result {
        let (ty, mut members) = (self.exception_type()?, Members::new());
        self.value(ty, &mut members)?;
        self.rtl.call_routine("_Unwind_Resume", &members[..1], None);
        self.rtl.exit(Op::Unreachable, &[], []);
        Ok(())
    }

    fn exception_type(&mut self) -> Result<Ty> {
        let mark = self.cursor.mark();
        let ty = self.value_type()?;
        let members = self.types.members(ty).into_iter().map(|member| member.ty);
        match members.eq([self.pointer(), Ty::Number(Type::I32)]) {
            true => Ok(ty),
            false => Err(self.wrong_type(mark, "`{ ptr, i32 }`", ty)),
        }
    }

    /// A type descriptor's position in the function's table.
    pub(super) fn catch_type(&mut self, descriptor: Value, range: TextRange) -> Result<u32> {
        let descriptor = self.symbol_or_null(descriptor, range)?;
        let types = &mut self.rtl.function.catch_types;
        Ok(*self.body.catch_positions.entry(descriptor).or_insert_with(|| {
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
