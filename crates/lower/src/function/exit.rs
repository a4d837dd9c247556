//! Terminators.

use base::Block;
use rtl::{Annotation, Case, Conversion, Exit, Expr, IntCondition, Subject, Type};
use rustc_hash::FxHashSet;
use syntax::llvm::{Cursor, SyntaxKind as K, key};

use crate::builder::Members;
use crate::module::MetadataOperand;
use crate::read::{Reader, Wanted};
use crate::types::Ty;
use crate::{Metadata, Result};

impl Reader<'_> {
    pub(super) fn terminator(&mut self, opcode: K) -> Result {
        let exit = match opcode {
            K::Br => self.branch()?,
            K::Ret => self.return_values()?,
            K::Switch => self.switch()?,
            K::IndirectBr => self.computed_jump()?,
            K::Invoke => self.invoke()?,
            K::CallBr => self.asm_goto()?,
            K::Resume => self.resume()?,
            _ => Exit::Unreachable,
        };
        self.rtl.exit(exit);
        while self.cursor.eat(K::Comma) {
            if self.cursor.expect_text(K::MetadataName)? == "!prof" {
                self.weigh_successors(self.cursor);
            }
            self.skip_metadata()?;
        }
        self.fill_edge_blocks();
        self.attachments()
    }

    fn branch(&mut self) -> Result<Exit> {
        if self.cursor.peek() == K::LabelType {
            let target = self.label(false)?;
            self.edge_without_block(target);
            return Ok(Exit::Jump(target));
        }
        let condition = self.typed_as(Ty::BOOL, Type::BOOL)?;
        self.cursor.expect(K::Comma)?;
        let taken = self.next_edge()?;
        self.cursor.expect(K::Comma)?;
        Ok(Exit::Branch { condition, taken, otherwise: self.next_edge()? })
    }

    #[inline]
    pub(super) fn next_edge(&mut self) -> Result<Block> {
        let target = self.label(false)?;
        Ok(self.edge(target))
    }

    fn return_values(&mut self) -> Result<Exit> {
        let (mark, result, mut values) = (self.cursor.mark(), self.body.result, Members::new());
        let ty = self.ty()?;
        if ty != result {
            let (ty, result) = (self.types.show(ty), self.types.show(result));
            return Err(self
                .cursor
                .error_since(mark, format!("this function returns `{result}`, not `{ty}`")));
        } else if ty != Ty::Void {
            self.value(ty, &mut values)?;
        }
        self.leave_frame();
        self.coerce_returned(&mut values);
        Ok(Exit::Return(self.rtl.function.expr_lists.list(values)))
    }

    /// RTL switches on at most 64 bits, so cases beyond that are tested one by one first.
    fn switch(&mut self) -> Result<Exit> {
        let (ty, value) = self.typed(Wanted::Int)?;
        let (shape, mut value) = (self.rtl.ty(value), self.rtl.share(value));
        self.cursor.expect(K::Comma)?;
        let default = self.next_edge()?;
        self.cursor.expect(K::OpenBracket)?;
        let (first_case, mut seen, mut seen_wide) =
            (self.rtl.function.cases.len(), FxHashSet::default(), FxHashSet::default());
        while !self.cursor.eat(K::CloseBracket) {
            let mark = self.cursor.mark();
            self.expect_type(ty)?;
            let case = self.scalar_constant(ty, shape)?;
            let number = self.rtl.as_int(case);
            let is_new = number.map(|number| seen.insert(number));
            match is_new.or_else(|| Some(seen_wide.insert(self.rtl.constant_bits(case)?))) {
                Some(true) => {}
                Some(false) => {
                    return Err(self.cursor.error_since(mark, "this `switch` has this case already"));
                }
                None => return Err(self.cursor.error_since(mark, "a case must be a plain number")),
            }
            self.cursor.expect(K::Comma)?;
            let target = self.next_edge()?;
            match number {
                Some(value) => self.rtl.function.cases.push(Case { value, target }),
                None => {
                    let matches = self.rtl.compare(IntCondition::Eq, value, case);
                    self.rtl.leave_if(matches, target);
                }
            }
        }
        if shape.bits() > 64 {
            value = self.low_bits_or_leave(value, default);
        }
        Ok(Exit::Switch { value, cases: self.rtl.function.cases.since(first_case), default })
    }

    fn low_bits_or_leave(&mut self, value: Expr, otherwise: Block) -> Expr {
        let is_large = self.rtl.exceeds(rtl::Extension::Sign, value, 64);
        self.rtl.leave_if(is_large, otherwise);
        self.rtl.convert(Conversion::Truncate, value, Type::I64)
    }

    fn computed_jump(&mut self) -> Result<Exit> {
        let address = self.address()?;
        self.cursor.expect_all(&[K::Comma, K::OpenBracket])?;
        let mut targets = Vec::new();
        while self.cursor.list_continues(K::CloseBracket, targets.is_empty())? {
            let target = self.label(false)?;
            if self.edge_without_block(target) {
                targets.push(target);
            }
        }
        Ok(Exit::ComputedJump { address, targets: self.rtl.function.block_lists.list(targets) })
    }

    /// Weights are only a hint, so any that do not fit the exit are ignored.
    fn weigh_successors(&mut self, mut node: Cursor) {
        let inline = Metadata::read_tuple(&mut { node }).ok();
        let named = || self.module.metadata(&key(node.expect_text(K::MetadataName).ok()?));
        let Some([MetadataOperand::Text(kind), weights @ ..]) =
            inline.as_ref().or_else(named).map(|it| &*it.operands)
        else {
            return;
        };
        let weights = weights.iter().filter_map(|weight| match weight {
            MetadataOperand::Int(weight) => Some(*weight as u32),
            _ => None,
        });
        let (block, weights, mut successors) =
            (self.rtl.current_block(), Box::<[u32]>::from_iter(weights), Vec::new());
        self.rtl.function.successors(block, &mut successors);
        if &**kind == b"branch_weights" && weights.len() == successors.len() && weights.len() > 1 {
            self.rtl.annotate(Subject::Exit(block), Annotation::BranchProb(weights));
        }
    }
}
