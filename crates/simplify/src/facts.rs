//! Finds the blocks that can run, and the cells to which they all assign one value.
//!
//! This is conditional constant propagation on cells instead of SSA values. It may ignore the order of a cell's
//! assignments, because a read before the first one is unspecified.

use base::{Block, IndexVec, index_vec};
use rtl::{Cell, Effect, Expr, Function};

use crate::draft::Draft;
use crate::value::{self, Value};
use crate::walk;

pub(crate) struct Facts {
    pub is_reached: IndexVec<Block, bool>,
    cells: IndexVec<Cell, State>,
}

/// A cell only moves down this list.
#[derive(Clone, Copy)]
enum State {
    Unseen,
    /// With the last of the readers that rely on it.
    Known(Value, Option<u32>),
    Varying,
}

#[derive(Clone, Copy)]
enum Site {
    Assignment(Cell, Expr),
    Exit(Block),
}

struct Analysis<'a> {
    function: &'a Function,
    facts: Facts,
    /// Each with the reader of the same cell before it.
    readers: Vec<(Site, Option<u32>)>,
    blocks: Vec<Block>,
    outdated: Vec<Site>,
}

impl Facts {
    pub fn value(&self, cell: Cell) -> Option<Value> {
        if let State::Known(value, _) = self.cells[cell] { Some(value) } else { None }
    }
}

pub(crate) fn analyze(draft: &Draft) -> Facts {
    let function = &draft.function;
    let mut facts = Facts {
        is_reached: index_vec![false; function.blocks.len()],
        cells: index_vec![State::Unseen; function.cells.count()],
    };
    function.param_cells.iter().for_each(|&cell| facts.cells[cell] = State::Varying);
    draft
        .answers
        .iter()
        .for_each(|&(cell, answer)| facts.cells[cell] = State::Known(Value::Int(answer), None));
    facts.is_reached[Block::ENTRY] = true;

    let blocks = vec![Block::ENTRY];
    let mut analysis = Analysis { function, facts, readers: Vec::new(), blocks, outdated: Vec::new() };
    while let Some(block) = analysis.blocks.pop() {
        analysis.block(block);
        while let Some(site) = analysis.outdated.pop() {
            analysis.site(site, false);
        }
    }
    analysis.facts
}

impl Analysis<'_> {
    fn block(&mut self, block: Block) {
        let function = self.function;
        for statement in &function.statements[function.blocks[block].statements] {
            for &effect in function.parts(&statement.effect) {
                match effect {
                    Effect::Assign(cell, value) => self.site(Site::Assignment(cell, value), true),
                    _ => function.each_assigned(effect, |cell| self.assign(cell, None)),
                }
            }
        }
        walk::exit_results(function, function.blocks[block].exit, |cell| self.assign(cell, None));
        self.site(Site::Exit(block), true);
    }

    fn site(&mut self, site: Site, is_first_visit: bool) {
        let function = self.function;
        let mut read = |cell: Cell| match &mut self.facts.cells[cell] {
            State::Known(value, last) => {
                if is_first_visit {
                    self.readers.push((site, last.replace(self.readers.len() as u32)));
                }
                Some(*value)
            }
            state => {
                *state = State::Varying;
                None
            }
        };
        match site {
            Site::Assignment(cell, value) => {
                let value = value::evaluate(function, value, &mut read);
                self.assign(cell, value);
            }
            Site::Exit(block) => {
                let exit = function.blocks[block].exit;
                let value =
                    value::tested(exit).and_then(|tested| value::evaluate(function, tested, &mut read));
                self.leave(block, value::destination(function, exit, value));
            }
        }
    }

    fn assign(&mut self, cell: Cell, value: Option<Value>) {
        match (self.facts.cells[cell], value) {
            (State::Unseen, Some(value)) => self.facts.cells[cell] = State::Known(value, None),
            (State::Known(old, _), Some(value)) if old == value => {}
            (State::Known(_, mut last), _) => {
                self.facts.cells[cell] = State::Varying;
                while let Some((site, before)) = last.map(|last| self.readers[last as usize]) {
                    self.outdated.push(site);
                    last = before;
                }
            }
            _ => self.facts.cells[cell] = State::Varying,
        }
    }

    fn leave(&mut self, block: Block, only: Option<Block>) {
        let waiting = self.blocks.len();
        match only {
            Some(target) => self.blocks.push(target),
            None => self.function.successors(block, &mut self.blocks),
        }
        let mut kept = waiting;
        for position in waiting..self.blocks.len() {
            let next = self.blocks[position];
            if !std::mem::replace(&mut self.facts.is_reached[next], true) {
                self.blocks[kept] = next;
                kept += 1;
            }
        }
        self.blocks.truncate(kept);
    }
}
