//! The grammar of terminators, and of the landing pads that `invoke` unwinds to.

use base::Block;
use rtl::{Tail, Type};
use rustc_hash::FxHashSet;
use syntax::llvm::SyntaxKind as K;

use super::instruction::Typed;
use super::{BlockNames, EdgeKind, Parser};
use crate::ir::{Call, Callee, Compound, Instruction, LandingClause, LandingPad, Operand};
use crate::module::MetadataOperand;
use crate::types::{Ty, Wanted};
use crate::{Result, error};

impl<'a, N: BlockNames<'a>> Parser<'a, N> {
    #[inline]
    pub(super) fn terminator<'c>(&mut self, opcode: K, call: &'c mut Call<'a>, returns: Ty) -> Typed<'c, 'a> {
        let instruction = match opcode {
            K::Br => self.branch()?,
            K::Ret => self.return_value(returns)?,
            K::Switch => self.switch()?,
            K::IndirectBr => {
                let address = self.address()?;
                self.cursor.expect(K::Comma)?;
                Instruction::ComputedJump(address, self.successors()?)
            }
            K::Invoke => return self.invoke(call),
            K::CallBr => return self.asm_goto(call),
            K::Resume => {
                let ty = self.exception_type()?;
                Instruction::Resume(self.value(ty)?)
            }
            _ => Instruction::Unreachable,
        };
        Ok((Ty::Void, instruction))
    }

    /// `label %name`
    #[inline]
    fn successor(&mut self, kind: EdgeKind) -> Result<Block> {
        self.cursor.expect(K::LabelType)?;
        let name = self.cursor;
        self.cursor.expect(K::LocalName)?;
        self.names.successor(&name, kind)
    }

    /// `[label %a, label %b]`
    fn successors(&mut self) -> Result<Vec<Block>> {
        self.cursor.expect(K::OpenBracket)?;
        let mut targets = Vec::new();
        while self.cursor.list_continues(K::CloseBracket, targets.is_empty())? {
            targets.push(self.successor(EdgeKind::Plain)?);
        }
        Ok(targets)
    }

    #[inline]
    fn branch<'c>(&mut self) -> Result<Instruction<'c, 'a>> {
        if self.cursor.peek() == K::LabelType {
            return Ok(Instruction::Jump(self.successor(EdgeKind::Plain)?));
        }
        let condition = self.typed_as(Ty::BOOL, Type::BOOL)?;
        self.cursor.expect(K::Comma)?;
        let taken = self.successor(EdgeKind::Plain)?;
        self.cursor.expect(K::Comma)?;
        Ok(Instruction::Branch(condition, [taken, self.successor(EdgeKind::Plain)?]))
    }

    fn return_value<'c>(&mut self, returns: Ty) -> Result<Instruction<'c, 'a>> {
        let (mark, ty) = (self.cursor.mark(), self.ty()?);
        if ty != returns {
            let (ty, returns) = (self.types.show(ty), self.types.show(returns));
            return Err(self
                .cursor
                .error_since(mark, format!("this function returns `{returns}`, not `{ty}`")));
        }
        Ok(Instruction::Return((ty != Ty::Void).then(|| self.value(ty)).transpose()?))
    }

    fn switch<'c>(&mut self) -> Result<Instruction<'c, 'a>> {
        let (ty, value) = self.typed(Wanted::Int)?;
        self.cursor.expect(K::Comma)?;
        let default = self.successor(EdgeKind::Plain)?;
        self.cursor.expect(K::OpenBracket)?;
        let (mut cases, mut seen, mut seen_wide) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        while !self.cursor.eat(K::CloseBracket) {
            let mark = self.cursor.mark();
            self.expect_type(ty)?;
            let case = self.scalar_constant(ty, value.shape())?;
            let is_new = match &case {
                Operand::Number(_, number) => seen.insert(*number),
                Operand::Compound(_, case) if let Compound::Wide(bits) = &**case => {
                    seen_wide.insert(bits.clone())
                }
                _ => return Err(self.cursor.error_since(mark, "a case must be a plain number")),
            };
            if !is_new {
                return Err(self.cursor.error_since(mark, "this `switch` has this case already"));
            }
            self.cursor.expect(K::Comma)?;
            cases.push((case, self.successor(EdgeKind::Plain)?));
        }
        Ok(Instruction::Switch { value, default, cases })
    }

    fn invoke<'c>(&mut self, call: &'c mut Call<'a>) -> Typed<'c, 'a> {
        self.call_site(Tail::Never, call)?;
        self.cursor.expect(K::To)?;
        let normal = self.successor(EdgeKind::Normal)?;
        self.cursor.expect(K::Unwind)?;
        let pad = self.successor(EdgeKind::Unwind)?;
        Ok((call.result, Instruction::Invoke { call, normal, pad }))
    }

    /// `callbr`
    fn asm_goto<'c>(&mut self, call: &'c mut Call<'a>) -> Typed<'c, 'a> {
        self.call_site(Tail::Never, call)?;
        if !matches!(call.callee, Callee::Asm(_)) {
            return Err(error(call.callee_range, "`callbr` takes only inline assembly"));
        }
        self.cursor.expect(K::To)?;
        let mut targets = vec![self.successor(EdgeKind::Plain)?];
        targets.extend(self.successors()?);
        Ok((call.result, Instruction::AsmGoto(call, targets)))
    }

    /// The node after `!prof`, which is left unread.
    pub(super) fn branch_weights(&self) -> Option<Box<[u32]>> {
        let node = self.metadata_argument();
        let [MetadataOperand::Text(kind), weights @ ..] = node.tuple(self.module)? else { return None };
        let weights = weights.iter().filter_map(|weight| match weight {
            MetadataOperand::Int(weight) => Some(*weight as u32),
            _ => None,
        });
        (**kind == *b"branch_weights").then(|| weights.collect())
    }

    /// `landingpad` and its type.
    pub(crate) fn landing_pad_type(&mut self) -> Result<Ty> {
        self.cursor.expect(K::LandingPad)?;
        self.exception_type()
    }

    /// The rest of a landing pad.
    pub(crate) fn landing_pad(&mut self) -> Result<LandingPad<'a>> {
        let (cleanup, mut clauses) = (self.cursor.eat(K::Cleanup), Vec::new());
        while let kind @ (K::Catch | K::Filter) = self.cursor.peek() {
            self.cursor.advance();
            let (mark, is_filter) = (self.cursor.mark(), kind == K::Filter);
            let (ty, descriptors) = self.typed_value()?;
            if is_filter == (ty == self.pointer()) {
                return Err(self.wrong_type(mark, if is_filter { "an array of `ptr`" } else { "`ptr`" }, ty));
            }
            clauses.push(LandingClause { is_filter, descriptors, range: self.cursor.range_since(mark) });
        }
        if !cleanup && clauses.is_empty() {
            return Err(self.cursor.expected("`cleanup`, `catch` or `filter`"));
        }
        Ok(LandingPad { cleanup, clauses })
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
}
