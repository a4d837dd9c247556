//! Decides which blocks take which cells as parameters, for pruned SSA form.
//!
//! The candidates are a cell's iterated dominance frontier. Those that no read can see are dropped, by following
//! each read to its nearest dominating definition. Unlike liveness, that costs nothing for the blocks that a cell
//! merely passes through.

use base::{Block, ControlFlow, Dominators, Frontiers, Groups, IndexVec, index_vec};

use crate::{Cell, Function, Op};

/// Each block's cells are in rising order.
pub(super) fn joins(
    function: &Function,
    flow: &ControlFlow,
    is_renamed: &IndexVec<Cell, bool>,
) -> Groups<Block, Cell> {
    let (assigned, exposed) = mentions(function, flow, is_renamed);
    let (mut frontiers, mut candidates, mut joins) = (None, Vec::new(), Vec::new());
    let mut definitions = Definitions::default();
    for cell in function.cells.iter() {
        let is_dominated = |only: Block| {
            exposed[cell].iter().all(|&read| read != only && flow.dominators.dominates(only, read))
        };
        if exposed[cell].is_empty() || matches!(assigned[cell], [only] if is_dominated(only)) {
            continue;
        }
        frontiers.get_or_insert_with(|| Frontiers::new(flow)).iterated(&assigned[cell], &mut candidates);
        definitions.reset(&flow.dominators, &assigned[cell], &candidates);
        definitions.find_needed(flow, &exposed[cell], |join| joins.push((join, cell)));
    }
    Groups::from_pairs(function.blocks.len(), joins.iter().copied())
}

/// The blocks that assign each cell, and those that read it before they assign it.
fn mentions(
    function: &Function,
    flow: &ControlFlow,
    is_renamed: &IndexVec<Cell, bool>,
) -> (Groups<Cell, Block>, Groups<Cell, Block>) {
    let count = function.cells.count();
    let (mut assigned, mut exposed) = (Vec::new(), Vec::new());
    let (mut last_assigned, mut last_mention) = (index_vec![None; count], index_vec![None; count]);
    for &block in flow.dominators.preorder() {
        for &value in function.body(block) {
            let op = function[value].op;
            let (Op::Read(cell) | Op::Assign(cell)) = op else { continue };
            if !is_renamed[cell] {
                continue;
            }
            let is_first = last_mention[cell].replace(block) != Some(block);
            if op == Op::Read(cell) {
                exposed.extend(is_first.then_some((cell, block)));
            } else if last_assigned[cell].replace(block) != Some(block) {
                assigned.push((cell, block));
            }
        }
    }
    (Groups::from_pairs(count, assigned.iter().copied()), Groups::from_pairs(count, exposed.iter().copied()))
}

/// The blocks that define one cell, by an assignment, a parameter or both.
#[derive(Default)]
struct Definitions {
    /// In the dominator tree's preorder.
    blocks: Vec<Definition>,
    /// From each position in the preorder up to the next entry's, the nearest dominating one of `blocks`.
    nearest: Vec<(u32, Option<usize>)>,
}

struct Definition {
    block: Block,
    assigns: bool,
    /// It may get a parameter, and has none yet.
    is_candidate: bool,
}

impl Definitions {
    fn reset(&mut self, dominators: &Dominators, assigned: &[Block], candidates: &[Block]) {
        let definition = |assigns: bool| move |&block| Definition { block, assigns, is_candidate: !assigns };
        self.blocks.clear();
        self.blocks
            .extend(assigned.iter().map(definition(true)).chain(candidates.iter().map(definition(false))));
        self.blocks.sort_unstable_by_key(|each| dominators.position(each.block));
        self.blocks.dedup_by(|second, first| {
            let is_both = first.block == second.block;
            (first.assigns, first.is_candidate) = (first.assigns || is_both, first.is_candidate || is_both);
            is_both
        });

        self.nearest.clear();
        let mut open: Vec<(u32, usize)> = Vec::new();
        let subtrees = self.blocks.iter().map(|each| dominators.subtree(each.block));
        for (index, subtree) in subtrees.chain(std::iter::once(u32::MAX..u32::MAX)).enumerate() {
            while let Some((end, _)) = open.pop_if(|(end, _)| *end <= subtree.start) {
                self.nearest.push((end, open.last().map(|&(_, outer)| outer)));
            }
            open.push((subtree.end, index));
            self.nearest.push((subtree.start, Some(index)));
        }
    }

    /// Reports the candidates that the reads at the starts of `exposed` depend on.
    fn find_needed(&mut self, flow: &ControlFlow, exposed: &[Block], mut report: impl FnMut(Block)) {
        let dominators = &flow.dominators;
        // Each entry is a block, and whether the cell is wanted at its end and not at its start.
        let mut pending: Vec<(Block, bool)> = exposed.iter().map(|&block| (block, false)).collect();
        while let Some((block, at_end)) = pending.pop() {
            let passed = self.nearest.partition_point(|&(start, _)| start <= dominators.position(block));
            let Some(index) = self.nearest[..passed].last().and_then(|&(_, index)| index) else { continue };
            let definition = &mut self.blocks[index];
            let is_before_assignment = definition.block == block && !at_end;
            if definition.assigns && !is_before_assignment {
                continue;
            }
            if std::mem::take(&mut definition.is_candidate) {
                report(definition.block);
                let sources = flow.graph.predecessors(definition.block).iter();
                pending
                    .extend(sources.filter(|&&from| dominators.is_reachable(from)).map(|&from| (from, true)));
            } else if definition.assigns && block != Block::ENTRY {
                pending.push((dominators.parent(block), true));
            }
        }
    }
}
