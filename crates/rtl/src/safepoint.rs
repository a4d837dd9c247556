//! Safepoints: calls during which a collector may move objects.
//!
//! A root is an operand of the call, and comes back as a result, as with LLVM's statepoints. No pass can then keep an
//! old address for a new one, since it takes them for two values.

use base::{Block, id};
use serde::{Deserialize, Serialize};

use crate::{CallId, Cell, Draft, Function, Op, Subject, Value};

id! {
    #[derive(Serialize, Deserialize)]
    pub struct SafepointId = "safepoint{}"
}

/// Copies of one call may share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Safepoint {
    /// For its stack map.
    pub name: Box<str>,
    /// The marked cells that live across it.
    pub roots: Vec<Cell>,
}

/// The results before the roots where a call unwinds: the exception and its selector.
const CAUGHT: usize = 2;

impl Function {
    pub fn safepoint(&self, call: CallId) -> Option<&Safepoint> {
        self.calls[call].safepoint.map(|id| &self.safepoints[id])
    }

    /// The cells that are a call's last operands, and its last results.
    pub fn roots(&self, call: CallId) -> &[Cell] {
        self.safepoint(call).map_or(&[], |safepoint| &safepoint.roots)
    }

    /// A call's arguments, and then its roots.
    pub fn call_operands(&self, call: Value) -> (&[Value], &[Value]) {
        let id = self[call].op.call().expect("it is a call");
        self.operands(call)[1..].split_at(self.calls[id].signature.params.len())
    }

    /// The position of the first root among the results that a call gives in a block.
    pub fn first_root(&self, call: Value, block: Block) -> usize {
        let unwinds_here =
            |&from: &Block| self.blocks[from].exit == call && self.edges(from)[1].target == block;
        let unwinds =
            self[call].op.is_exit() && self.flow().graph.predecessors(block).iter().any(unwinds_here);
        self.results_before_roots(call, unwinds)
    }

    fn results_before_roots(&self, call: Value, unwinds: bool) -> usize {
        let signature = self.calls[self[call].op.call().expect("it is a call")].signature;
        let further = self.further_results(Subject::Statement(self[call].origin));
        if unwinds { CAUGHT } else { signature.results.len() + further.count() }
    }
}

impl Draft {
    /// Gives the block's calls the roots that they list and lack. Each is read from its cell before the call, and
    /// assigned after it, on both edges if it may unwind. Those cells are then to be [renamed](crate::ssa::rename).
    pub fn carry_roots(&mut self, block: Block) {
        if self.instructions(block).all(|value| self.missing_roots(value).is_empty()) {
            return;
        }
        let (body, exit) = (self.body(block).to_vec(), self.blocks[block].exit);
        self.start(block);
        let mut rest = &body[..];
        while let Some((&value, after)) = rest.split_first() {
            let count = self.read_roots(value);
            self.keep(value);
            rest = self.assign_roots(value, count, false, after);
        }
        let count = self.read_roots(exit);
        self.close();
        for position in (0..2).filter(|_| count > 0) {
            let target = self.edges(block)[position].target;
            let body = self.body(target).to_vec();
            self.start(target);
            self.assign_roots(exit, count, position == 1, &body).iter().for_each(|&value| self.keep(value));
            self.close();
        }
    }

    fn missing_roots(&self, value: Value) -> &[Cell] {
        let call = self[value].op.call().filter(|&call| self.calls[call].safepoint.is_some());
        call.map_or(&[], |call| &self.roots(call)[self.call_operands(value).1.len()..])
    }

    /// Tells how many it added.
    fn read_roots(&mut self, value: Value) -> usize {
        let cells = self.missing_roots(value).to_vec();
        if !cells.is_empty() {
            let (word, mut operands) = (self.word, self.operands(value).to_vec());
            self.origin = self[value].origin;
            operands.extend(cells.iter().map(|&cell| self.emit(Op::Read(cell), word, &[])));
            self.rewrite(value, self[value].op, &operands);
        }
        cells.len()
    }

    /// Assigns the last `count` roots after the results with which `following` starts, and gives the rest of that.
    fn assign_roots<'a>(
        &mut self,
        call: Value,
        count: usize,
        unwinds: bool,
        following: &'a [Value],
    ) -> &'a [Value] {
        let Some(id) = self[call].op.call().filter(|_| count > 0) else { return following };
        let (results, rest) = following
            .split_at(following.iter().take_while(|&&it| matches!(self[it].op, Op::Result(_))).count());
        results.iter().for_each(|&result| self.keep(result));
        let (roots, first, word) =
            (self.roots(id).to_vec(), self.results_before_roots(call, unwinds), self.word);
        let added = roots.len() - count..roots.len();
        let values: Vec<Value> =
            added.clone().map(|root| self.emit(Op::Result((first + root) as u32), word, &[call])).collect();
        roots[added]
            .iter()
            .zip(values)
            .for_each(|(&cell, value)| _ = self.effect(Op::Assign(cell), &[value]));
        rest
    }
}
