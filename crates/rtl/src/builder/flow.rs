//! Blocks and their exits. Each exit returns the block that it ends.

use base::{Block, sign_extend};
use rustc_hash::FxHashSet;

use super::error::{require, same_count};
use super::values::fits;
use super::{Builder, Error, Result, Value};
use crate::unit::Name;
use crate::{Annotation, BlockData, Case, Exit, Subject, Type};

impl Builder {
    /// `None` after an exit. A statement there opens a block that nothing reaches.
    pub fn current_block(&self) -> Option<Block> {
        self.open.map(|(block, _)| block)
    }

    /// Goes on in a block. The one before falls into it unless it has ended.
    pub fn start(&mut self, block: Block) -> Result {
        require!(!self.is_started[block], "this block has been started before");
        if self.open.is_some() {
            self.jump(block);
        }
        self.begin(block);
        Ok(())
    }

    /// Lets data and other functions take the block's address by this name.
    pub fn name_label(&mut self, name: Name, block: Block) {
        self.bindings.labels.push((name, block));
    }

    pub fn jump(&mut self, target: Block) -> Block {
        self.end(Exit::Jump(target))
    }

    pub fn branch(&mut self, condition: Value, taken: Block, otherwise: Block) -> Result<Block> {
        self.expect(condition, Type::BOOL, 0)?;
        let condition = self.tree(condition);
        Ok(self.end(Exit::Branch { condition, taken, otherwise }))
    }

    /// An error counts the cases from one, after the value.
    pub fn switch(&mut self, value: Value, cases: &[(i128, Block)], default: Block) -> Result<Block> {
        let ty = self.ty(value);
        if !ty.is_int() || ty.is_vector() || ty.bits() > 64 {
            return Err(Error::new(format!("a switch needs an integer of at most 64 bits, not `{ty}`")).at(0));
        }
        let mut seen = FxHashSet::default();
        let cases = cases.iter().zip(1..).map(|(&(case, target), position)| {
            let value = sign_extend(case as i64, ty.bits());
            if !fits(case, ty.bits()) {
                Err(Error::new(format!("{case} does not fit in `{ty}`")).at(position))
            } else if !seen.insert(value) {
                Err(Error::new(format!("the case {case} appears twice")).at(position))
            } else {
                Ok(Case { value, target })
            }
        });
        let cases = self.function.cases.list(cases.collect::<Result<Vec<_>>>()?);
        let value = self.tree(value);
        Ok(self.end(Exit::Switch { value, cases, default }))
    }

    pub fn computed_jump(&mut self, address: Value, targets: &[Block]) -> Result<Block> {
        self.expect(address, self.word, 0)?;
        let (address, targets) =
            (self.tree(address), self.function.block_lists.list(targets.iter().copied()));
        Ok(self.end(Exit::ComputedJump { address, targets }))
    }

    pub fn ret(&mut self, values: &[Value]) -> Result<Block> {
        let results = &self.function.params[self.function.signature.results];
        same_count("returned value", values.len(), results.len())?;
        for (position, (&value, result)) in values.iter().zip(results).enumerate() {
            self.expect(value, result.ty, position)?;
        }
        let values = self.tree_list(values);
        Ok(self.end(Exit::Return(values)))
    }

    pub fn unreachable(&mut self) -> Block {
        self.end(Exit::Unreachable)
    }

    /// Passes through a block with no statements that layout keeps, and returns it.
    pub fn empty_block(&mut self) -> Block {
        let (empty, after) = (self.new_block(), self.new_block());
        self.annotations.insert(Subject::Block(empty), vec![Annotation::EmptyBlock]);
        for block in [empty, after] {
            self.jump(block);
            self.begin(block);
        }
        empty
    }

    pub(super) fn end(&mut self, exit: Exit) -> Block {
        let (block, first) = self.open_block();
        let statements = self.function.statements.since(first);
        self.function.blocks[block] = BlockData { statements, exit, exit_origin: self.origin };
        self.open = None;
        block
    }

    pub(super) fn open_block(&mut self) -> (Block, usize) {
        self.open.unwrap_or_else(|| {
            let block = self.new_block();
            self.begin(block)
        })
    }

    fn begin(&mut self, block: Block) -> (Block, usize) {
        self.is_started[block] = true;
        *self.open.insert((block, self.function.statements.len()))
    }
}
