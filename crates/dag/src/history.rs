//! What each cell holds at each of the RTL's instructions, for debuggers.

pub(crate) mod joins;

use base::{Block, IndexVec, ScopedTable};
use rtl::{Cell, Function, Op, Origin, Value};

/// A walk of the dominator tree, in which *time* counts the changes so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// Leaving a block changes its cells back.
    pub changes: Vec<(Cell, Option<Value>)>,
    /// When the first instruction of each origin began.
    moments: IndexVec<Origin, Option<Moment>>,
    steps: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub time: u32,
    /// Rises along the walk, even where nothing changes.
    pub step: u32,
}

impl History {
    pub fn new(function: &Function) -> History {
        let (dominators, joins) = (&function.flow().dominators, joins::held_at_joins(function));
        let mut history = History::default();
        history.changes.extend(function.cells.names().map(|(cell, value, _)| (cell, Some(value))));
        let mut held = ScopedTable::new(function.cells.count());
        for &block in dominators.preorder() {
            held.enter(dominators, block, |cell, value| history.changes.push((cell, value)));
            let mut set = |history: &mut History, cell: Cell, value| {
                held.set(cell, value);
                history.changes.push((cell, value));
            };
            joins[block].iter().for_each(|&(cell, value)| set(&mut history, cell, value));
            let (mut params, mut is_head) = (function.block_params(block), block != Block::ENTRY);
            for value in function.instructions(block) {
                let data = function[value];
                let bound = if let Op::Bind(cell) = data.op {
                    Some((cell, function.operand(value, 0)))
                } else {
                    None
                };
                let position = bound
                    .filter(|_| is_head)
                    .and_then(|(_, it)| params.iter().position(|&param| param == it));
                is_head = position.is_some();
                match position {
                    Some(position) => params = &params[position + 1..],
                    None => history.reach(data.origin),
                }
                bound.into_iter().for_each(|(cell, value)| set(&mut history, cell, Some(value)));
            }
        }
        history
    }

    /// An origin that has no instruction is before everything.
    pub fn moment(&self, origin: Origin) -> Moment {
        self.moments.get(origin).copied().flatten().unwrap_or_default()
    }

    fn reach(&mut self, origin: Origin) {
        self.steps += 1;
        self.moments.resize(self.moments.len().max(origin.index() + 1), None);
        self.moments[origin].get_or_insert(Moment { time: self.changes.len() as u32, step: self.steps });
    }
}
