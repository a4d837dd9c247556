//! Restores SSA form after edges have changed.

use base::{Block, IndexVec, List, index_vec};

use crate::{Cell, CellKind, Draft, Op, Value};

/// Gives each use that its definition no longer dominates the value from that definition's last run. Such values
/// go through temporary cells, which are then [renamed](super::rename) with any others.
pub fn repair(draft: &mut Draft) {
    draft.resolve_copies();
    let (flow, homes) = (draft.flow().clone(), draft.defining_blocks());
    let is_broken = |value: Value, block| !flow.dominators.dominates(homes[value], block);
    let mut cells: IndexVec<Value, Option<Cell>> = index_vec![None; draft.values.len()];
    for &block in flow.dominators.preorder() {
        let broken: Vec<Value> = (uses(draft, block).flat_map(|list| &draft.operands[list]).copied())
            .filter(|&value| is_broken(value, block))
            .collect();
        for value in broken {
            let ty = draft[value].ty;
            cells[value].get_or_insert_with(|| draft.cells.new_cell(ty, CellKind::Temporary));
        }
    }

    let read = |draft: &mut Draft, list: List<Value>, block| {
        for position in list.range() {
            let value = draft.operands.items()[position];
            if let Some(cell) = cells[value].filter(|_| is_broken(value, block)) {
                let ty = draft[value].ty;
                draft.operands.items_mut()[position] = draft.emit(Op::Read(cell), ty, &[]);
            }
        }
    };
    let mut defined = Vec::new();
    for &block in flow.dominators.preorder() {
        draft.start(block);
        defined.extend_from_slice(draft.block_params(block));
        for value in draft.instructions(block).collect::<Vec<_>>() {
            let data = draft[value];
            draft.origin = data.origin;
            // Nothing may come between results and their source.
            if !matches!(data.op, Op::Result(_)) {
                for (cell, earlier) in defined.drain(..).filter_map(|it: Value| Some((cells[it]?, it))) {
                    draft.effect(Op::Assign(cell), &[earlier]);
                }
            }
            read(draft, data.operands, block);
            if !data.op.is_exit() {
                draft.keep(value);
                defined.push(value);
            }
        }
        for position in 0..draft.edges(block).len() {
            let arguments = draft.edges(block)[position].arguments;
            read(draft, arguments, block);
        }
        draft.close();
    }
    super::rename(draft);
}

fn uses(draft: &Draft, block: Block) -> impl Iterator<Item = List<Value>> {
    let operands = draft.instructions(block).map(|value| draft[value].operands);
    operands.chain(draft.edges(block).iter().map(|edge| edge.arguments))
}
