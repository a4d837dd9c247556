//! Blocks and their exits. Each exit returns the block that it ends.

use base::{Block, sign_extend};
use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{require, same_count};
use super::values::fits;
use super::{Builder, Error, Formula, Result};
use crate::unit::Name;
use crate::{Annotation, Case, Edge, Op, Subject, Type, Value};

impl Builder {
    /// `None` after an exit. A statement there opens a block that nothing reaches.
    pub fn current_block(&self) -> Option<Block> {
        self.is_open.then(|| self.draft.block())
    }

    /// Goes on in a block. The one before falls into it unless it has ended.
    pub fn start(&mut self, block: Block) -> Result {
        require!(!self.is_started[block], "this block has been started before");
        if self.is_open {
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
        self.end(Op::Jump, &[], [target])
    }

    pub fn branch(&mut self, condition: Formula, taken: Block, otherwise: Block) -> Result<Block> {
        self.expect(condition, Type::BOOL, 0)?;
        let operands = self.evaluate(&[condition]);
        Ok(self.end(Op::Branch, &operands, [taken, otherwise]))
    }

    /// An error counts the cases from one, after the value.
    pub fn switch(&mut self, value: Formula, cases: &[(i128, Block)], default: Block) -> Result<Block> {
        let ty = self.ty(value);
        if !ty.is_int() || ty.is_vector() || ty.bits() > 64 {
            return Err(Error::new(format!("a switch needs an integer of at most 64 bits, not `{ty}`")).at(0));
        }
        let mut seen = FxHashSet::default();
        let (targets, edges) = distinct([default].into_iter().chain(cases.iter().map(|&(_, target)| target)));
        let cases = cases.iter().zip(1..).map(|(&(case, _), position)| {
            let value = sign_extend(case as i64, ty.bits());
            if !fits(case, ty.bits()) {
                Err(Error::new(format!("{case} does not fit in `{ty}`")).at(position))
            } else if !seen.insert(value) {
                Err(Error::new(format!("the case {case} appears twice")).at(position))
            } else {
                Ok(Case { value, edge: edges[position] })
            }
        });
        let cases = self.draft.cases.list(cases.collect::<Result<Vec<_>>>()?);
        let operands = self.evaluate(&[value]);
        let block = self.end(Op::Switch(cases), &operands, targets);
        self.shared_edges.insert(block, edges);
        Ok(block)
    }

    pub fn computed_jump(&mut self, address: Formula, targets: &[Block]) -> Result<Block> {
        self.expect(address, self.word(), 0)?;
        let (operands, (targets, edges)) = (self.evaluate(&[address]), distinct(targets.iter().copied()));
        let block = self.end(Op::ComputedJump, &operands, targets);
        self.shared_edges.insert(block, edges);
        Ok(block)
    }

    pub fn ret(&mut self, values: &[Formula]) -> Result<Block> {
        let results = &self.draft.params[self.draft.signature.results];
        same_count("returned value", values.len(), results.len())?;
        for (position, (&value, result)) in values.iter().zip(results).enumerate() {
            self.expect(value, result.ty, position)?;
        }
        let values = self.evaluate(values);
        Ok(self.end(Op::Return, &values, []))
    }

    pub fn unreachable(&mut self) -> Block {
        self.end(Op::Unreachable, &[], [])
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

    pub(super) fn end(
        &mut self,
        op: Op,
        operands: &[Value],
        targets: impl IntoIterator<Item = Block>,
    ) -> Block {
        self.open_block();
        self.draft.exit(op, operands, targets.into_iter().map(Edge::to));
        self.is_open = false;
        self.draft.block()
    }

    pub(super) fn open_block(&mut self) {
        if !self.is_open {
            let block = self.new_block();
            self.begin(block);
        }
    }

    fn begin(&mut self, block: Block) {
        (self.is_started[block], self.is_open) = (true, true);
        self.draft.start(block);
    }
}

/// Each target once, and for each that was given its position among those.
fn distinct(targets: impl Iterator<Item = Block>) -> (Vec<Block>, Vec<u32>) {
    let (mut distinct, mut positions) = (Vec::new(), FxHashMap::default());
    let edges = targets.map(|target| {
        *positions.entry(target).or_insert_with(|| {
            distinct.push(target);
            distinct.len() as u32 - 1
        })
    });
    let edges = edges.collect();
    (distinct, edges)
}
