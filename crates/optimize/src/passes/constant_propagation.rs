//! Sparse conditional constant propagation, by the method of Wegman and Zadeck.
//!
//! It assumes that a block does not run, and that a parameter is constant, until it sees otherwise. So it finds the
//! constants that go round loops, which simplification cannot. It replaces only parameters: simplification does the
//! rest. A use is noted only while it relies on an assumption, so there are no def-use chains to build.

use base::{Block, IndexVec, index_vec};
use rtl::{Draft, Value};

use crate::context::Context;
use crate::{edit, fold};

/// A value only moves down this list.
#[derive(Clone, Copy)]
enum State {
    Unseen,
    /// With the last of the uses that rely on it.
    Constant(Value, Option<u32>),
    Varying,
}

#[derive(Clone, Copy)]
enum Use {
    Instruction(Value),
    Argument { param: Value, argument: Value },
    Exit(Block),
}

struct Solver<'a> {
    draft: &'a mut Draft,
    lattice: Lattice,
    is_reached: IndexVec<Block, bool>,
    blocks: Vec<Block>,
    outdated: Vec<Use>,
}

struct Lattice {
    states: IndexVec<Value, State>,
    /// Each with the use of the same value before it.
    uses: Vec<(Use, Option<u32>)>,
}

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    if draft.flow().loops.count() == 0 {
        return false;
    }
    let lattice = Lattice { states: index_vec![State::Unseen; draft.values.len()], uses: Vec::new() };
    let is_reached = index_vec![false; draft.blocks.len()];
    let mut solver = Solver { draft, lattice, is_reached, blocks: vec![Block::ENTRY], outdated: Vec::new() };
    while let Some(block) = solver.blocks.pop() {
        solver.block(block);
        while let Some(user) = solver.outdated.pop() {
            solver.evaluate(user, None);
        }
    }

    let (states, mut has_replaced) = (solver.lattice.states, false);
    for block in draft.blocks.indices() {
        for position in draft.blocks[block].params.range() {
            let param = draft.definitions.items()[position];
            if let State::Constant(constant, _) = states[param] {
                draft.replace(param, constant);
                has_replaced = true;
            }
        }
    }
    if has_replaced {
        edit::drop_replaced_params(draft);
    }
    has_replaced
}

impl Solver<'_> {
    fn block(&mut self, block: Block) {
        for position in self.draft.blocks[block].body.range() {
            let value = self.draft.definitions.items()[position];
            if fold::is_foldable(self.draft[value].op) {
                self.visit(Use::Instruction(value));
            }
        }
        self.visit(Use::Exit(block));
    }

    fn visit(&mut self, user: Use) {
        self.evaluate(user, Some(user));
    }

    /// On its first evaluation a use is `noted`. Later it is still noted by whatever is still constant.
    fn evaluate(&mut self, user: Use, noted: Option<Use>) {
        match user {
            Use::Instruction(value) => {
                let result = fold::supposing(self.draft, value, |operand| self.lattice.read(operand, noted));
                self.meet(value, result.unwrap_or(value));
            }
            Use::Argument { param, argument } => {
                let argument = self.lattice.read(argument, noted);
                self.meet(param, argument);
            }
            Use::Exit(block) => {
                let tested = edit::tested(self.draft, block).map(|tested| self.lattice.read(tested, noted));
                match tested.and_then(|tested| self.draft.as_int(tested)) {
                    Some(value) => self.follow(block, edit::edge_taken(self.draft, block, value)),
                    None => (0..self.draft.edges(block).len()).for_each(|edge| self.follow(block, edge)),
                }
            }
        }
    }

    fn follow(&mut self, block: Block, position: usize) {
        let edge = self.draft.edges(block)[position];
        for position in 0..edge.arguments.len() {
            let param = self.draft.block_params(edge.target)[position];
            self.visit(Use::Argument { param, argument: self.draft.arguments(edge)[position] });
        }
        if !std::mem::replace(&mut self.is_reached[edge.target], true) {
            self.blocks.push(edge.target);
        }
    }

    fn meet(&mut self, value: Value, with: Value) {
        let state = &mut self.lattice.states[value];
        match *state {
            State::Unseen if self.draft[with].op.is_constant() => *state = State::Constant(with, None),
            State::Constant(constant, _) if constant == with => {}
            State::Constant(_, mut last) => {
                *state = State::Varying;
                while let Some((user, before)) = last.map(|last| self.lattice.uses[last as usize]) {
                    self.outdated.push(user);
                    last = before;
                }
            }
            _ => *state = State::Varying,
        }
    }
}

impl Lattice {
    /// The constant that a value is assumed to be, or else the value. Definitions are seen before their uses, so one
    /// that is unseen is never evaluated at all.
    fn read(&mut self, value: Value, user: Option<Use>) -> Value {
        let State::Constant(constant, last) = &mut self.states[value] else { return value };
        if let Some(user) = user {
            self.uses.push((user, last.replace(self.uses.len() as u32)));
        }
        *constant
    }
}
