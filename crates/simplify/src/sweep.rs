//! Removes the assignments to temporaries that no effect needs.

use base::{IndexVec, index_vec};
use rtl::{Cell, Effect, Expr, Function};

use crate::draft::{Draft, Role};
use crate::walk;

struct Marks {
    is_read: IndexVec<Cell, bool>,
    /// Read, but their assignments have not been looked at.
    pending: Vec<Cell>,
}

/// Tells which cells are still read.
pub(crate) fn sweep(draft: &mut Draft) -> IndexVec<Cell, bool> {
    let cell_count = draft.function.cells.count();
    let mut marks = Marks { is_read: index_vec![false; cell_count], pending: Vec::new() };
    let mut is_kept: IndexVec<Cell, bool> = draft.roles.iter().map(|&role| role != Role::Temporary).collect();
    draft.inquiries.iter().for_each(|inquiry| is_kept[inquiry.subject] = true);
    let is_optional =
        |function: &Function, cell: Cell, value: Expr| !is_kept[cell] && walk::is_pure(function, value);

    // For each cell, a chain of the values that it is given.
    let (mut last, mut values) = (index_vec![None; cell_count], Vec::new());
    for block in draft.function.blocks.indices() {
        let function = &draft.function;
        for statement in &function.statements[function.blocks[block].statements] {
            for &part in function.parts(&statement.effect) {
                match part {
                    Effect::Assign(cell, value) if is_optional(function, cell, value) => {
                        let last: &mut Option<u32> = &mut last[cell];
                        values.push((value, last.replace(values.len() as u32)));
                    }
                    _ => function.each_root(part, |root| _ = marks.need(draft, root)),
                }
            }
        }
        walk::exit(draft, block, &mut |draft: &mut Draft, expr| marks.need(draft, expr));
    }
    while let Some(cell) = marks.pending.pop() {
        while let Some((value, before)) = last[cell].map(|last| values[last as usize]) {
            marks.need(draft, value);
            last[cell] = before;
        }
    }

    remove(draft, |function, cell, value| !marks.is_read[cell] && is_optional(function, cell, value));
    marks.is_read
}

fn remove(draft: &mut Draft, is_dead: impl Fn(&Function, Cell, Expr) -> bool) {
    let mut kept = Vec::new();
    for block in draft.function.blocks.indices() {
        for position in draft.function.blocks[block].statements.range() {
            let (function, effect) = (&draft.function, draft.statement(position).effect);
            let stays = |part: &&Effect| match **part {
                Effect::Assign(cell, value) => !is_dead(function, cell, value),
                _ => true,
            };
            let parts = function.parts(&effect);
            kept.clear();
            kept.extend(parts.iter().filter(stays));
            let rest = match kept[..] {
                _ if kept.len() == parts.len() => continue,
                [] => Effect::Nothing,
                [only] => only,
                _ => Effect::Parallel(draft.function.effects.list(kept.iter().copied())),
            };
            draft.replace(position, rest);
        }
    }
}

impl Marks {
    fn need(&mut self, draft: &Draft, expr: Expr) -> Expr {
        draft.function.each_read(expr, &mut |cell| {
            if !std::mem::replace(&mut self.is_read[cell], true) {
                self.pending.push(cell);
            }
        });
        expr
    }
}
