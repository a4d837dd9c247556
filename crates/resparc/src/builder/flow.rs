//! Blocks, and the exits that end them.

use rtl::builder as inner;

use super::Builder;
use crate::{Block, Operand, Result, symbol};

/// # Control flow
///
/// A jump, a branch or a return ends the current block. What follows it is unreachable until a block is started.
impl Builder {
    /// A block that is not started yet.
    pub fn new_block(&mut self) -> Block {
        Block { inner: self.inner.new_block(), owner: self.owner }
    }

    /// Goes on in a block, which may be started once. The current one falls into it, unless it has ended.
    pub fn start(&mut self, block: Block) -> Result<()> {
        let block = self.block(block)?;
        self.next_statement();
        self.step(|inner| inner.start(block))
    }

    /// The block that statements go into, or `None` if it has ended.
    pub fn current_block(&self) -> Option<Block> {
        self.inner.current_block().map(|inner| Block { inner, owner: self.owner })
    }

    /// Passes through an empty block that layout keeps.
    pub fn empty_block(&mut self) -> Block {
        self.next_statement();
        Block { inner: self.inner.empty_block(), owner: self.owner }
    }

    /// Always goes to a block.
    pub fn jump(&mut self, target: Block) -> Result<()> {
        let target = self.block(target)?;
        self.exit(|inner| Ok(inner.jump(target)))
    }

    /// Goes to one of two blocks.
    pub fn branch(&mut self, condition: impl Into<Operand>, taken: Block, otherwise: Block) -> Result<()> {
        let condition = self.operand(condition, Some(rtl::Type::BOOL))?;
        let (taken, otherwise) = (self.block(taken)?, self.block(otherwise)?);
        self.exit(|inner| inner.branch(condition, taken, otherwise))
    }

    /// Goes to a block if the condition holds, and otherwise goes on in a new one.
    pub fn jump_if(&mut self, condition: impl Into<Operand>, target: Block) -> Result<()> {
        let otherwise = self.new_block();
        self.branch(condition, target, otherwise)?;
        self.start(otherwise)
    }

    /// Builds two alternatives, and goes on where they join.
    pub fn if_else(
        &mut self,
        condition: impl Into<Operand>,
        if_true: impl FnOnce(&mut Builder) -> Result<()>,
        if_false: impl FnOnce(&mut Builder) -> Result<()>,
    ) -> Result<()> {
        let [taken, otherwise, join] = std::array::from_fn(|_| self.new_block());
        self.branch(condition, taken, otherwise)?;
        self.start(taken)?;
        if_true(self)?;
        if self.current_block().is_some() {
            self.jump(join)?;
        }
        self.start(otherwise)?;
        if_false(self)?;
        self.start(join)
    }

    /// Goes to the block of the case that equals an integer of at most 64 bits.
    pub fn switch(
        &mut self,
        operand: impl Into<Operand>,
        cases: impl IntoIterator<Item = (impl Into<i128>, Block)>,
        default: Block,
    ) -> Result<()> {
        let (value, default) = (self.operand(operand, None)?, self.block(default)?);
        let cases = cases.into_iter().map(|(case, target)| Ok((case.into(), self.block(target)?)));
        let cases = cases.collect::<Result<Vec<_>>>()?;
        self.exit(|inner| inner.switch(value, &cases, default))
    }

    /// Goes to an address, which must be the [label](Builder::label) of one of the targets.
    pub fn computed_jump(
        &mut self,
        address: impl Into<Operand>,
        targets: impl IntoIterator<Item = Block>,
    ) -> Result<()> {
        let address = self.operand(address, None)?;
        let targets = targets.into_iter().map(|target| self.block(target)).collect::<Result<Vec<_>>>()?;
        self.exit(|inner| inner.computed_jump(address, &targets))
    }

    /// Returns one operand for each result; [`Operand::NONE`] if there are none.
    pub fn ret(&mut self, operands: impl IntoIterator<Item = impl Into<Operand>>) -> Result<()> {
        let mut values = Vec::new();
        for operand in operands {
            let function = self.inner.function();
            let result = function.params[function.signature.results].get(values.len());
            values.push(self.operand(operand, Some(result.map_or(self.inner.word(), |result| result.ty)))?);
        }
        self.exit(|inner| inner.ret(&values))
    }

    /// Promises that control never gets here.
    pub fn unreachable(&mut self) {
        self.next_statement();
        let block = self.inner.unreachable();
        self.note_exit(block);
    }

    /// Lets data and other functions take a block's [address](crate::Address::label) by this name. Only a target of a
    /// [computed jump](Builder::computed_jump) has one.
    pub fn name_label(&mut self, block: Block, name: &str) -> Result<()> {
        let (block, name) = (self.block(block)?, symbol::name(name).map_err(|error| self.error(error))?);
        if !self.labels.insert(name.clone()) {
            return Err(self.error(format!("two labels are named `{name}`")));
        }
        self.inner.name_label(name, block);
        Ok(())
    }

    pub(super) fn block(&self, block: Block) -> Result<rtl::Block> {
        self.own(Some(block.owner), "block").and(Ok(block.inner))
    }

    pub(super) fn exit(
        &mut self,
        build: impl FnOnce(&mut inner::Builder) -> inner::Result<rtl::Block>,
    ) -> Result<()> {
        self.next_statement();
        self.step(build).map(|block| self.note_exit(block))
    }

    fn note_exit(&mut self, block: rtl::Block) {
        self.note_last();
        let data = &mut self.statements[self.inner.origin()];
        (data.block, data.is_exit) = (Some(block), true);
    }
}
