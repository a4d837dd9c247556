//! Puts a [`Function`] together, block by block.

use std::sync::Arc;

use base::{Block, ControlFlow, Frequency, Graph, IndexVec, List, Pool};

use crate::function::{BlockData, InstData, Recipe, ValueData};
use crate::{Class, Function, Inst, Operand, RegSet, Value};

#[derive(Default)]
pub struct FunctionBuilder {
    blocks: IndexVec<Block, BlockData>,
    insts: IndexVec<Inst, InstData>,
    pub values: IndexVec<Value, ValueData>,
    operands: Pool<Operand>,
    parameters: Pool<Value>,
    arguments: Pool<Option<Value>>,
    successors: IndexVec<Block, Vec<Block>>,
    clobber_sets: Vec<RegSet>,
    pub keeps_slots_apart: bool,
}

impl FunctionBuilder {
    pub fn new_value(&mut self, class: Class) -> Value {
        self.values.push(ValueData { class, recipe: Recipe::None })
    }

    pub fn class(&self, value: Value) -> Class {
        self.values[value].class
    }

    pub fn start_block(&mut self, frequency: Frequency, parameters: impl IntoIterator<Item = Value>) {
        let (first, parameters) = (self.insts.next_idx(), self.parameters.list(parameters));
        self.blocks.push(BlockData { first, end: first, frequency, parameters, arguments: List::EMPTY });
    }

    pub fn push(&mut self, operands: impl IntoIterator<Item = Operand>) -> Inst {
        self.push_clobbering(operands, RegSet::EMPTY)
    }

    pub fn push_clobbering(&mut self, operands: impl IntoIterator<Item = Operand>, clobbers: RegSet) -> Inst {
        let (operands, mut clobber_set) = (self.operands.list(operands), 0);
        if !clobbers.is_empty() {
            clobber_set = 1 + self.clobber_sets.iter().take_while(|&&known| known != clobbers).count();
            self.clobber_sets.extend((clobber_set > self.clobber_sets.len()).then_some(clobbers));
        }
        let is_constrained = clobber_set != 0 || self.operands[operands].iter().any(|each| !each.is_plain());
        self.insts.push(InstData {
            operands,
            clobber_set: clobber_set as u16,
            is_constrained,
            wants_pair: false,
        })
    }

    /// Makes the last instruction the block's terminator.
    pub fn end_block(
        &mut self,
        successors: impl IntoIterator<Item = Block>,
        arguments: impl IntoIterator<Item = Option<Value>>,
    ) {
        let block = &mut self.blocks[self.successors.push(successors.into_iter().collect())];
        block.end = self.insts.next_idx();
        block.arguments = self.arguments.list(arguments);
    }

    pub fn finish(self) -> Function {
        let graph = Graph::new(self.blocks.len(), |block, out| out.extend(&self.successors[block]));
        Function {
            flow: Arc::new(ControlFlow::new(graph)),
            blocks: self.blocks,
            insts: self.insts,
            values: self.values,
            operands: self.operands,
            parameters: self.parameters,
            arguments: self.arguments,
            clobber_sets: [RegSet::EMPTY].into_iter().chain(self.clobber_sets).collect(),
            shares_slots: !self.keeps_slots_apart,
        }
    }
}
