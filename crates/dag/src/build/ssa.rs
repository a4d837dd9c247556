//! Decides which blocks take which cells as parameters.
//!
//! Most RTL is in SSA form already: a cell is assigned once, or once on each way into one block. Those
//! cells need no analysis as long as every read is dominated, which the builder finds out. The others get
//! parameters on the iterated dominance frontier of their assignments. If one of those dominates the rest and every
//! read, as a local variable's first does, only the blocks below it need any.

use base::{Block, Dominators, IndexVec, index_vec};
use rtl::{Cell, Effect, Exit, Function};

use super::flow::{Flow, Role};
use crate::Homes;

/// Sorted by block. The `undominated` cells are read where no assignment dominates.
pub(super) fn block_params(
    function: &Function,
    homes: &Homes,
    flow: &Flow,
    dominators: &Dominators,
    undominated: &[Cell],
) -> Vec<(Block, Cell)> {
    let mut summaries = index_vec![Summary::default(); function.cells.count()];
    for block in flow.graph.blocks() {
        let next = if let &[next] = flow.graph.successors(block) { Some(next) } else { None };
        assignments(function, homes, flow.blocks[block].role, &mut |cell| summaries[cell].add(block, next));
    }
    for &cell in undominated {
        summaries[cell].irregular = true;
        summaries[cell].is_undominated = true;
    }

    let (mut params, mut any_irregular) = (Vec::new(), false);
    for (cell, summary) in summaries.iter_mut_enumerated() {
        if summary.blocks > 1 && !summary.irregular {
            match summary.join.filter(|&join| flow.graph.predecessors(join).len() == summary.blocks as usize)
            {
                Some(join) => params.push((join, cell)),
                None => summary.irregular = true,
            }
        }
        any_irregular |= summary.irregular;
    }
    if any_irregular {
        add_frontier_params(function, homes, flow, dominators, &summaries, &mut params);
    }
    params.sort_unstable();
    params
}

#[derive(Clone, Copy, Default)]
struct Summary {
    /// How many blocks assign the cell.
    blocks: u32,
    last: Option<Block>,
    /// The only successor of every one of them.
    join: Option<Block>,
    /// It needs parameters on its dominance frontier.
    irregular: bool,
    is_undominated: bool,
}

impl Summary {
    fn add(&mut self, block: Block, next: Option<Block>) {
        if self.last.replace(block) != Some(block) {
            self.join = next.filter(|_| self.blocks == 0 || self.join == next);
            self.blocks += 1;
        }
    }
}

fn add_frontier_params(
    function: &Function,
    homes: &Homes,
    flow: &Flow,
    dominators: &Dominators,
    summaries: &IndexVec<Cell, Summary>,
    params: &mut Vec<(Block, Cell)>,
) {
    let mut frontiers: IndexVec<Block, Vec<Block>> = index_vec![Vec::new(); flow.blocks.len()];
    let mut assigned = Vec::new();
    for block in flow.graph.blocks() {
        for &from in flow.graph.predecessors(block) {
            let mut runner = from;
            while runner != dominators.parent(block) && frontiers[runner].last() != Some(&block) {
                frontiers[runner].push(block);
                runner = dominators.parent(runner);
            }
        }
        assignments(function, homes, flow.blocks[block].role, &mut |cell| {
            assigned.extend(summaries[cell].irregular.then_some((cell, block)));
        });
    }
    assigned.sort_unstable();
    assigned.dedup();

    let mut last_param: IndexVec<Block, Option<Cell>> = index_vec![None; flow.blocks.len()];
    for group in assigned.chunk_by(|a, b| a.0 == b.0) {
        let cell = group[0].0;
        let mut pending: Vec<Block> = group.iter().map(|&(_, block)| block).collect();
        let first = pending.iter().copied().min_by_key(|&block| dominators.position(block));
        let scope = first.filter(|&first| {
            !summaries[cell].is_undominated && pending.iter().all(|&block| dominators.dominates(first, block))
        });
        let is_in_scope =
            |&&join: &&Block| scope.is_none_or(|top| top != join && dominators.dominates(top, join));
        while let Some(block) = pending.pop() {
            for &join in frontiers[block].iter().filter(is_in_scope) {
                if last_param[join].replace(cell) != Some(cell) {
                    params.push((join, cell));
                    pending.push(join);
                }
            }
        }
    }
}

fn assignments(function: &Function, homes: &Homes, role: Role, visit: &mut impl FnMut(Cell)) {
    let visit = &mut |cell| {
        if homes.pin(cell).is_none() {
            visit(cell);
        }
    };
    match role {
        Role::Entry => function.param_cells.iter().copied().for_each(visit),
        Role::Rtl(block) => {
            for statement in &function.statements[function.blocks[block].statements] {
                if let Effect::Call(call) = statement.effect {
                    homes.carried_by(call).iter().for_each(|each| visit(each.cell));
                }
                for &part in function.parts(&statement.effect) {
                    function.each_assigned(part, &mut *visit);
                }
            }
        }
        Role::After(block, position) => {
            exit_results(function, block, position).into_iter().for_each(|(_, cell)| visit(cell));
        }
        Role::Edge | Role::Dispatch | Role::Label(_) => {}
    }
}

/// The cells that a block's exit assigns on the way to one successor, each with its result number.
/// A call's exception and selector follow its ordinary results.
pub(super) fn exit_results(function: &Function, block: Block, successor: u32) -> Vec<(u32, Cell)> {
    match function.blocks[block].exit {
        Exit::Invoke { call, .. } if successor == 0 => {
            (0..).zip(function.cell_lists[function.calls[call].results].iter().copied()).collect()
        }
        Exit::Invoke { call, landing, .. } => {
            (function.calls[call].results.len() as u32..).zip(function.landings[landing].cells()).collect()
        }
        Exit::AsmGoto { asm, .. } => (0..).zip(function.asms[asm].outputs()).collect(),
        _ => Vec::new(),
    }
}
