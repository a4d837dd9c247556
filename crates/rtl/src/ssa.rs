//! Puts cells into SSA form, by the method of Cytron and others.
//!
//! A cell gets a parameter at each join of its iterated dominance frontier from which a read can be reached
//! (`joins`). One walk of the dominator tree then replaces each read with the value that was last assigned, and folds
//! what has become constant.

mod annotations;
mod joins;
mod marks;
mod repair;
#[cfg(test)]
mod tests;

use base::{Block, Groups, IndexVec, ScopedTable, index_vec};
use smallvec::SmallVec;

pub use self::repair::repair;
use crate::{Annotation, Cell, CellKind, Class, Draft, Function, Op, Problem, Subject, Type, Value};

/// From the cell form that the [builder](crate::builder) makes to finished SSA form, with the same blocks.
///
/// Calls get their [safepoints](crate::Safepoint) and `return_arg` results, and control cells their
/// [`Op::Control`] and [`Op::After`]. A mark that a cell inherits becomes its own.
pub fn from_cells(function: Function, word: Type) -> Result<Function, Problem> {
    let mut draft = Draft::of(function, word);
    if draft.annotations.iter().next().is_some() {
        annotations::expand(&mut draft)?;
    }
    rename(&mut draft);
    Ok(draft.finish())
}

/// Leaves only pinned cells to be read and assigned. A read that no assignment reaches is undefined. Blocks that
/// cannot run are emptied.
pub fn rename(draft: &mut Draft) {
    clear_unreachable(draft);
    let flow = draft.flow().clone();
    let mut is_renamed = index_vec![true; draft.cells.count()];
    pinned_cells(draft).for_each(|cell| is_renamed[cell] = false);
    let joins = joins::joins(draft, &flow, &is_renamed);
    let values = ScopedTable::new(draft.cells.count());
    let mut renamer = Renamer { draft, joins, is_renamed, values };
    for &block in flow.dominators.preorder() {
        renamer.values.enter(&flow.dominators, block, |_, _| {});
        renamer.block(block);
    }
    draft.resolve_copies();
}

/// The cells that are always in a register, and so have no SSA value. Condition codes are not among them, since
/// their comparison is made again wherever they are read.
pub fn pinned_cells(function: &Function) -> impl Iterator<Item = Cell> {
    let cells = function.annotations.iter().filter_map(|annotation| match annotation {
        (Subject::Cell(cell), Annotation::Pin(_) | Annotation::Dedicated) => Some(*cell),
        _ => None,
    });
    cells.filter(|&cell| matches!(function.cells.ty(cell).class(), Class::Int | Class::Float))
}

/// Takes the instructions and the edges out of every block that cannot run.
pub fn clear_unreachable(draft: &mut Draft) {
    let flow = draft.flow().clone();
    for block in flow.graph.blocks().filter(|&block| !flow.dominators.is_reachable(block)) {
        let exit = draft.blocks[block].exit;
        draft.blocks[block].body = base::List::EMPTY;
        draft.rewrite(exit, Op::Unreachable, &[]);
        if !draft.edges(block).is_empty() {
            draft.set_edges(block, []);
        }
    }
}

struct Renamer<'a> {
    draft: &'a mut Draft,
    /// The cells that become further parameters of each block.
    joins: Groups<Block, Cell>,
    is_renamed: IndexVec<Cell, bool>,
    /// What each cell holds at this point of the walk.
    values: ScopedTable<Cell, Value>,
}

impl Renamer<'_> {
    fn block(&mut self, block: Block) {
        let data = self.draft.blocks[block];
        self.draft.start(block);
        // An exit's results must stay first, and their block has no parameters.
        self.receive(block);
        for position in data.body.range() {
            self.instruction(self.draft.definitions.items()[position]);
        }
        self.draft.close();
        for position in 0..self.draft.edges(block).len() {
            self.pass(block, position);
        }
    }

    fn receive(&mut self, block: Block) {
        if self.joins[block].is_empty() {
            return;
        }
        let first = self.draft.instructions(block).next().expect("a block has an exit");
        self.draft.origin = self.draft[first].origin;
        let cells: SmallVec<[_; 8]> =
            self.joins[block].iter().map(|&it| (it, self.draft.cells.ty(it))).collect();
        let params = self.draft.add_params(block, cells.iter().map(|&(_, ty)| ty));
        for ((cell, _), position) in cells.into_iter().zip(params.range()) {
            let param = self.draft.definitions.items()[position];
            self.values.set(cell, Some(param));
            if self.draft.cells.kind(cell) == CellKind::Variable {
                self.draft.effect(Op::Bind(cell), &[param]);
            }
        }
    }

    fn instruction(&mut self, value: Value) {
        let (mut op, ty) = (self.draft[value].op, self.draft[value].ty);
        let operands = self.draft.operands(value).iter().map(|&operand| self.draft.resolved(operand));
        let mut operands: SmallVec<[Value; 8]> = operands.collect();
        let replacement = match op {
            Op::Read(cell) if self.is_renamed[cell] => Some(self.get(cell)),
            Op::Assign(cell) if self.is_renamed[cell] => {
                self.values.set(cell, Some(operands[0]));
                if self.draft.cells.kind(cell) != CellKind::Variable {
                    return self.draft.rewrite(value, Op::Nothing, &[]);
                }
                op = Op::Bind(cell);
                None
            }
            _ => self.draft.simplify(&mut op, ty, &mut operands),
        };
        match replacement {
            Some(replacement) => self.draft.replace(value, replacement),
            None => {
                self.draft.rewrite(value, op, &operands);
                self.draft.keep(value);
            }
        }
    }

    fn pass(&mut self, block: Block, position: usize) {
        let edge = self.draft.edges(block)[position];
        let count = self.joins[edge.target].len();
        if count > 0 {
            let more: SmallVec<[Value; 8]> =
                (0..count).map(|at| self.get(self.joins[edge.target][at])).collect();
            let arguments = self.draft.operands.appended(edge.arguments, more);
            self.draft.set_arguments(block, position, arguments);
        }
    }

    fn get(&mut self, cell: Cell) -> Value {
        let ty = self.draft.cells.ty(cell);
        self.values.get(cell).unwrap_or_else(|| self.draft.undefined(ty))
    }
}
