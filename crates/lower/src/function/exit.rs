//! Terminators.

use base::Block;
use rtl::{Case, Conversion, Edge, IntCondition, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};
use syntax::llvm::{Cursor, SyntaxKind as K, key};

use crate::builder::Members;
use crate::module::MetadataOperand;
use crate::read::{Reader, Wanted};
use crate::types::Ty;
use crate::{Metadata, Result};

impl Reader<'_> {
    pub(super) fn terminator(&mut self, opcode: K) -> Result {
        let first = self.rtl.block();
        match opcode {
            K::Br => self.branch()?,
            K::Ret => self.return_values()?,
            K::Switch => self.switch()?,
            K::IndirectBr => self.computed_jump()?,
            K::Invoke => self.invoke()?,
            K::CallBr => self.asm_goto()?,
            K::Resume => self.resume()?,
            _ => _ = self.rtl.exit(Op::Unreachable, &[], []),
        }
        while self.cursor.eat(K::Comma) {
            if self.cursor.expect_text(K::MetadataName)? == "!prof" {
                self.weigh_edges(if opcode == K::Switch { self.rtl.block() } else { first }, self.cursor);
            }
            self.skip_metadata()?;
        }
        self.attachments()
    }

    fn branch(&mut self) -> Result {
        if self.cursor.peek() == K::LabelType {
            let target = self.successor()?;
            self.jump(target, &[]);
            return Ok(());
        }
        let condition = self.typed_as(Ty::BOOL, Type::BOOL)?;
        self.cursor.expect(K::Comma)?;
        let taken = self.successor()?;
        self.cursor.expect(K::Comma)?;
        let edges = [taken, self.successor()?].map(|target| self.edge(target, &[]));
        self.rtl.exit(Op::Branch, &[condition], edges);
        Ok(())
    }

    #[inline]
    pub(super) fn successor(&mut self) -> Result<Block> {
        let target = self.label(false)?;
        self.note_successor(target);
        Ok(target)
    }

    fn return_values(&mut self) -> Result {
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
        self.rtl.exit(Op::Return, &values, []);
        Ok(())
    }

    /// RTL switches on at most 64 bits, so cases beyond that are tested one by one first.
    fn switch(&mut self) -> Result {
        let (ty, mut value) = self.typed(Wanted::Int)?;
        let shape = self.rtl.ty(value);
        self.cursor.expect(K::Comma)?;
        let default = self.successor()?;
        let (mut targets, mut positions) = (vec![default], FxHashMap::from_iter([(default, 0)]));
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
            let target = self.successor()?;
            match number {
                Some(value) => {
                    let edge = *positions.entry(target).or_insert_with(|| {
                        targets.push(target);
                        targets.len() as u32 - 1
                    });
                    self.rtl.function.cases.push(Case { value, edge });
                }
                None => {
                    let (matches, edge) =
                        (self.rtl.compare(IntCondition::Eq, value, case), self.edge(target, &[]));
                    self.rtl.leave_if(matches, edge);
                }
            }
        }
        if shape.bits() > 64 {
            let (is_large, edge) =
                (self.rtl.exceeds(rtl::Extension::Sign, value, 64), self.edge(default, &[]));
            self.rtl.leave_if(is_large, edge);
            value = self.rtl.convert(Conversion::Truncate, value, Type::I64);
        }
        let edges: Vec<Edge> = targets.into_iter().map(|target| self.edge(target, &[])).collect();
        let cases = self.rtl.cases.since(first_case);
        self.rtl.exit(Op::Switch(cases), &[value], edges);
        Ok(())
    }

    fn computed_jump(&mut self) -> Result {
        let address = self.address()?;
        self.cursor.expect_all(&[K::Comma, K::OpenBracket])?;
        let mut edges = Vec::new();
        while self.cursor.list_continues(K::CloseBracket, edges.is_empty())? {
            let target = self.label(false)?;
            if self.note_successor(target) {
                edges.push(self.edge(target, &[]));
            }
        }
        self.rtl.exit(Op::ComputedJump, &[address], edges);
        Ok(())
    }

    /// Weights are only a hint, so any that do not fit the exit are ignored.
    fn weigh_edges(&mut self, block: Block, mut node: Cursor) {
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
        let edges: Vec<u32> = match self.rtl.op(self.rtl.blocks[block].exit) {
            Op::Switch(cases) => {
                [0].into_iter().chain(self.rtl.cases[cases].iter().map(|it| it.edge)).collect()
            }
            _ => (0..self.rtl.edges(block).len() as u32).collect(),
        };
        if &**kind == b"branch_weights" && weights.clone().count() == edges.len() && edges.len() > 1 {
            for (edge, weight) in edges.into_iter().zip(weights) {
                let so_far = self.rtl.edges(block)[edge as usize].weight.unwrap_or(0);
                self.rtl.set_weight(block, edge as usize, Some(so_far.saturating_add(weight)));
            }
        }
    }
}
