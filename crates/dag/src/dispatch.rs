//! Prepares computed jumps, whose edges cannot be split one by one.
//!
//! All of them meet in a single dispatch block, and a label's address becomes that of a new block between the
//! dispatch and the label. So no edge of a computed jump has arguments or is critical.

use base::{Block, IndexVec, index_vec};
use rtl::{Cell, CellKind, Draft, Edge, Function, Op, Type};

/// `None` if the function has no computed jump. Its blocks and values keep their numbers.
pub(crate) fn merge_computed_jumps(function: &Function, word: Type) -> Option<Function> {
    let jumps = function.flow().dominators.preorder().iter().copied();
    let jumps: Vec<Block> =
        jumps.filter(|&it| function[function.blocks[it].exit].op == Op::ComputedJump).collect();
    let first = function.blocks[*jumps.first()?].exit;
    let mut draft = Draft::of(function.clone(), word);
    draft.origin = function[first].origin;
    let (dispatch, mut labels) = (draft.new_block(), Vec::new());
    // A label's arguments wait in cells, which are safe to assign wherever the jump goes.
    let mut waiting: IndexVec<Block, Option<Vec<Cell>>> = index_vec![None; function.blocks.len()];
    for block in jumps {
        let exit = function.blocks[block].exit;
        draft.origin = function[exit].origin;
        for edge in function.edges(block) {
            waiting[edge.target].get_or_insert_with(|| add_label(&mut draft, edge.target, &mut labels));
        }
        draft.start(block);
        function.body(block).iter().for_each(|&value| draft.keep(value));
        for &edge in function.edges(block) {
            for (&cell, &argument) in waiting[edge.target].iter().flatten().zip(function.arguments(edge)) {
                draft.effect(Op::Assign(cell), &[argument]);
            }
        }
        draft.jump(dispatch, function.operands(exit));
    }
    draft.origin = function[first].origin;
    draft.add_params(dispatch, [word]);
    let address = draft.block_params(dispatch)[0];
    match labels[..] {
        [] => {}
        _ => _ = draft.set_exit(dispatch, Op::ComputedJump, &[address], labels),
    }
    rtl::ssa::repair(&mut draft);
    Some(draft.finish())
}

/// Gives the cells that the new block passes to `target`.
fn add_label(draft: &mut Draft, target: Block, labels: &mut Vec<Edge>) -> Vec<Cell> {
    let types: Vec<Type> = draft.block_params(target).iter().map(|&param| draft[param].ty).collect();
    let cells: Vec<Cell> = types.iter().map(|&ty| draft.cells.new_cell(ty, CellKind::Temporary)).collect();
    let label = draft.new_block();
    draft.start(label);
    let reads = cells.iter().zip(types).map(|(&cell, ty)| draft.emit(Op::Read(cell), ty, &[]));
    let arguments: Vec<_> = reads.collect();
    draft.jump(target, &arguments);
    labels.push(Edge { weight: Some(1), ..Edge::to(label) });
    cells
}
