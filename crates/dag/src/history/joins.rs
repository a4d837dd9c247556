//! What a cell holds where different bindings of it meet.
//!
//! It holds a parameter of the block if on every edge it holds that parameter's argument, and any other value if it
//! holds that on every edge. Renaming binds the parameters that it makes, but a pass that copies blocks does not.
//! Joins depend on each other round loops, so each is first guessed from the edges that are known, and a guess that
//! the others do not bear out is withdrawn.

use base::{Block, Frontiers, Groups, IndexVec, ScopedTable, index_vec};
use rtl::{Cell, Function, Op, Value};

/// How many arguments may be compared in guessing, for each value of the function.
const WORK_PER_VALUE: usize = 64;

#[derive(Clone, Copy)]
enum Held {
    Value(Value),
    /// Whatever it does at this join.
    AsAt(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Guess {
    Open,
    Param(usize),
    Same(Value),
    Lost,
}

struct Join<'a> {
    block: Block,
    cell: Cell,
    /// For each edge into the block, its arguments and what the cell holds there.
    edges: Vec<(&'a [Value], Option<Held>)>,
    guess: Guess,
}

struct Joins<'a> {
    function: &'a Function,
    all: Vec<Join<'a>>,
}

/// For each block, the cells whose bindings may differ between the ways into it, and what they hold at its start.
pub(crate) fn held_at_joins(function: &Function) -> Groups<Block, (Cell, Option<Value>)> {
    let cells = joining_cells(function);
    let mut joins = Joins::new(function, &cells);
    let mut work = WORK_PER_VALUE * function.values.len();
    for block in function.flow().graph.reverse_postorder() {
        cells.range(block).for_each(|join| joins.all[join].guess = joins.guess(join, &mut work));
    }
    joins.withdraw_wrong_guesses();
    Groups::from_fn(function.blocks.len(), cells.item_count(), |block, held| {
        held.extend(
            cells[block]
                .iter()
                .zip(cells.range(block))
                .map(|(&cell, join)| (cell, joins.value(Held::AsAt(join)))),
        );
    })
}

fn joining_cells(function: &Function) -> Groups<Block, Cell> {
    let flow = function.flow();
    let mut bindings = Vec::new();
    for &block in flow.dominators.preorder() {
        for &value in function.body(block) {
            if let Op::Bind(cell) = function[value].op {
                bindings.push((cell, block));
            }
        }
    }
    let blocks = Groups::from_pairs(function.cells.count(), bindings.iter().copied());
    let (mut frontiers, mut found, mut joins) = (None, Vec::new(), Vec::new());
    for cell in function.cells.iter().filter(|&cell| blocks[cell].len() > 1) {
        frontiers.get_or_insert_with(|| Frontiers::new(flow)).iterated(&blocks[cell], &mut found);
        joins.extend(found.iter().map(|&join| (join, cell)));
    }
    Groups::from_pairs(function.blocks.len(), joins.iter().copied())
}

impl<'a> Joins<'a> {
    fn new(function: &'a Function, cells: &Groups<Block, Cell>) -> Joins<'a> {
        let (dominators, mut all) = (&function.flow().dominators, Vec::new());
        // The joins that need an answer, which those that are bound again at once do not.
        let mut open: IndexVec<Block, Vec<(Cell, usize)>> = index_vec![Vec::new(); function.blocks.len()];
        let mut bound_in: IndexVec<Cell, Option<Block>> = index_vec![None; function.cells.count()];
        for block in function.blocks.indices() {
            let cell =
                |&value: &Value| if let Op::Bind(cell) = function[value].op { Some(cell) } else { None };
            let is_param =
                |value: &&Value| function.operands(**value).iter().all(|&it| function[it].op == Op::Param);
            function
                .body(block)
                .iter()
                .take_while(is_param)
                .map_while(cell)
                .for_each(|cell| bound_in[cell] = Some(block));
            for &cell in &cells[block] {
                open[block].extend((bound_in[cell] != Some(block)).then_some((cell, all.len())));
                all.push(Join { block, cell, edges: Vec::new(), guess: Guess::Open });
            }
        }
        let mut held = ScopedTable::new(function.cells.count());
        for &block in dominators.preorder() {
            held.enter(dominators, block, |_, _| {});
            cells[block]
                .iter()
                .zip(cells.range(block))
                .for_each(|(&cell, join)| held.set(cell, Some(Held::AsAt(join))));
            for &value in function.body(block) {
                if let Op::Bind(cell) = function[value].op {
                    held.set(cell, Some(Held::Value(function.operand(value, 0))));
                }
            }
            for &edge in function.edges(block) {
                for &(cell, join) in &open[edge.target] {
                    all[join].edges.push((function.arguments(edge), held.get(cell)));
                }
            }
        }
        Joins { function, all }
    }

    fn value(&self, held: Held) -> Option<Value> {
        match held {
            Held::Value(value) => Some(value),
            Held::AsAt(join) => match self.all[join].guess {
                Guess::Param(position) => Some(self.function.block_params(self.all[join].block)[position]),
                Guess::Same(value) => Some(value),
                Guess::Open | Guess::Lost => None,
            },
        }
    }

    fn is_open(&self, held: Option<Held>) -> bool {
        matches!(held, Some(Held::AsAt(join)) if self.all[join].guess == Guess::Open)
    }

    /// Whether no edge that is known speaks against it.
    fn fits(&self, join: usize, guess: Guess) -> bool {
        let mut known = self.all[join].edges.iter().filter(|&&(_, held)| !self.is_open(held));
        known.all(|&(arguments, held)| {
            let wanted = match guess {
                Guess::Param(position) => arguments.get(position).copied(),
                Guess::Same(value) => Some(value),
                Guess::Open | Guess::Lost => return true,
            };
            wanted.is_some() && held.and_then(|held| self.value(held)) == wanted
        })
    }

    fn guess(&self, join: usize, work: &mut usize) -> Guess {
        let Join { block, cell, ref edges, .. } = self.all[join];
        let first =
            edges.iter().find(|&&(_, held)| !self.is_open(held)).and_then(|&(_, held)| self.value(held?));
        // The zero that says that memory is up to date must not be taken for the start of a counter.
        let params = if self.function.cells.is_stale(cell) { &[] } else { self.function.block_params(block) };
        let (Some(first), Some(rest)) = (first, work.checked_sub(params.len() + edges.len())) else {
            return Guess::Lost;
        };
        *work = rest;
        // Counters often start alike. The one that comes round a loop as another join's parameter is the likeliest.
        let comes_round = |&position: &usize| {
            edges.iter().all(|&(arguments, held)| match held {
                Some(Held::AsAt(other)) if self.is_open(held) => {
                    arguments.get(position).is_some_and(|&argument| self.may_be(other, argument))
                }
                _ => true,
            })
        };
        let fitting = || (0..params.len()).filter(|&position| self.fits(join, Guess::Param(position)));
        let same = Some(Guess::Same(first)).filter(|&same| self.fits(join, same));
        let param = fitting().find(comes_round).or_else(|| fitting().next());
        param.map(Guess::Param).or(same).unwrap_or(Guess::Lost)
    }

    /// Whether a value is a parameter whose arguments agree with the bindings that reach an open join directly.
    fn may_be(&self, join: usize, value: Value) -> bool {
        let position =
            self.function.block_params(self.all[join].block).iter().position(|&param| param == value);
        position.is_some_and(|position| self.fits(join, Guess::Param(position)))
    }

    fn withdraw_wrong_guesses(&mut self) {
        let mut readers = vec![Vec::new(); self.all.len()];
        for (reader, join) in self.all.iter().enumerate() {
            for &(_, held) in &join.edges {
                if let Some(Held::AsAt(other)) = held {
                    readers[other].push(reader);
                }
            }
        }
        let is_lost =
            |&join: &usize| self.all[join].guess == Guess::Lost || !self.fits(join, self.all[join].guess);
        let mut lost: Vec<usize> = (0..self.all.len()).filter(is_lost).collect();
        while let Some(join) = lost.pop() {
            self.all[join].guess = Guess::Lost;
            lost.append(&mut readers[join]);
        }
    }
}
