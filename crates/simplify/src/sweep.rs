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
    let mut parts = Vec::new();
    for block in draft.function.blocks.indices() {
        for position in draft.function.blocks[block].statements.range() {
            parts.extend_from_slice(walk::parts(&draft.function, &draft.statement(position).effect));
            for part in parts.drain(..) {
                match part {
                    Effect::Assign(cell, value) if is_optional(&draft.function, cell, value) => {
                        let last: &mut Option<u32> = &mut last[cell];
                        values.push((value, last.replace(values.len() as u32)));
                    }
                    _ => _ = walk::effect(draft, part, &mut |it: &mut Draft, expr| marks.need(it, expr)),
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

    for block in draft.function.blocks.indices() {
        for position in draft.function.blocks[block].statements.range() {
            let (function, effect) = (&draft.function, draft.statement(position).effect);
            let is_dead = |part: &Effect| matches!(*part, Effect::Assign(cell, value) if !marks.is_read[cell] && is_optional(function, cell, value));
            if walk::parts(function, &effect).iter().any(is_dead) {
                parts.extend(walk::parts(function, &effect).iter().filter(|part| !is_dead(part)));
                let rest = match parts.len() {
                    0 | 1 => parts.pop().unwrap_or(Effect::Nothing),
                    _ => Effect::Parallel(draft.function.effects.list(parts.drain(..))),
                };
                draft.replace(position, rest);
            }
        }
    }
    marks.is_read
}

impl Marks {
    fn need(&mut self, draft: &Draft, expr: Expr) -> Expr {
        walk::reads(&draft.function, expr, &mut |cell| {
            if !std::mem::replace(&mut self.is_read[cell], true) {
                self.pending.push(cell);
            }
        });
        expr
    }
}
