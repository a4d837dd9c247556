//! Which cells are live around each statement, and which are read too early.

use base::{Block, IndexVec, index_vec};

use crate::{Annotation, Cell, CellSet, Function, Origin, Problem, Step, Subject};

/// A cell is live where some path reads it before assigning it. Machine code has its own, faster analysis:
/// this one is for the checks and annotations that speak of cells.
pub struct Liveness {
    steps: IndexVec<Block, Vec<Step>>,
    live_out: IndexVec<Block, CellSet>,
}

impl Liveness {
    /// Follows only the cells that `is_tracked` accepts.
    pub fn new(function: &Function, is_tracked: impl Fn(Cell) -> bool) -> Liveness {
        let mut steps: IndexVec<Block, Vec<Step>> =
            function.blocks.indices().map(|block| function.steps(block)).collect();
        for step in steps.iter_mut().flatten() {
            step.reads.retain(|&cell| is_tracked(cell));
            step.assigns.retain(|&cell| is_tracked(cell));
        }
        let mut liveness = Liveness { live_out: index_vec![CellSet::new(); steps.len()], steps };
        let graph = &function.flow().graph;
        let mut pending = graph.reverse_postorder();
        let mut is_pending = index_vec![false; function.blocks.len()];
        pending.iter().for_each(|&block| is_pending[block] = true);
        while let Some(block) = pending.pop() {
            is_pending[block] = false;
            let live_in = liveness.live_in(block);
            for &before in graph.predecessors(block) {
                let live = &mut liveness.live_out[before];
                let count = live.len();
                if live.is_empty() {
                    live.clone_from(&live_in);
                } else {
                    live.extend(live_in.iter().copied());
                }
                if live.len() > count && !std::mem::replace(&mut is_pending[before], true) {
                    pending.push(before);
                }
            }
        }
        liveness
    }

    pub fn live_in(&self, block: Block) -> CellSet {
        let mut live = self.live_out[block].clone();
        self.steps[block].iter().rev().for_each(|step| step_back(step, &mut live));
        live
    }

    /// Visits each block's steps from the last, each with what is live after it.
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(&Step, &CellSet) -> Result<(), E>) -> Result<(), E> {
        for (steps, mut live) in self.steps.iter().zip(self.live_out.iter().cloned()) {
            for step in steps.iter().rev() {
                visit(step, &live)?;
                step_back(step, &mut live);
            }
        }
        Ok(())
    }

    /// For pinned cells: none may be assigned while another that shares its register is live.
    pub fn check_overlaps(
        &self,
        function: &Function,
        overlap: impl Fn(Cell, Cell) -> bool,
    ) -> Result<(), Problem> {
        self.try_for_each(|step, live| {
            for &cell in &step.assigns {
                let clashes = |&&other: &&Cell| other != cell && overlap(cell, other);
                let Some(&other) = live.iter().chain(&step.assigns).find(clashes) else { continue };
                let message =
                    "assigning `{0}` overwrites `{1}`, which is pinned to the same register and still live";
                let note = Some((function.first_mention(other), "the other cell first appears here"));
                return Err(Problem { cells: vec![cell, other], note, ..Problem::new(step.origin, message) });
            }
            Ok(())
        })
    }
}

fn step_back(step: &Step, live: &mut CellSet) {
    step.assigns.iter().for_each(|cell| _ = live.remove(cell));
    live.extend(step.reads.iter().copied());
}

impl Function {
    /// The cells that some path reads before anything assigns them. Pinned ones always hold something.
    pub fn unassigned_cells(&self) -> Vec<Cell> {
        let (graph, dominators) = (&self.flow().graph, &self.flow().dominators);
        // Most cells have a first assignment that dominates every read, and need no analysis.
        let mut assigned_in: IndexVec<Cell, Option<Block>> = index_vec![None; self.cells.count()];
        let mut is_doubtful = index_vec![false; self.cells.count()];
        for (subject, annotation) in self.annotations.iter() {
            if let (Subject::Cell(cell), Annotation::Pin(_)) = (*subject, annotation) {
                assigned_in[cell] = Some(Block::ENTRY);
            }
        }
        for block in graph.reverse_postorder() {
            for step in self.steps(block) {
                for cell in step.reads {
                    is_doubtful[cell] |=
                        !assigned_in[cell].is_some_and(|first| dominators.dominates(first, block));
                }
                step.assigns.into_iter().for_each(|cell| _ = assigned_in[cell].get_or_insert(block));
            }
        }
        if !is_doubtful.contains(&true) {
            return Vec::new();
        }
        Liveness::new(self, |cell| is_doubtful[cell]).live_in(Block::ENTRY).into_iter().collect()
    }

    /// For one of the unassigned cells, a read that some path reaches first, and words to follow the cell's name.
    pub fn early_read(&self, cell: Cell) -> (Origin, &'static str) {
        let mut steps = self.blocks.indices().flat_map(|block| self.steps(block));
        let is_ever_assigned = steps.any(|step| step.assigns.contains(&cell));
        let (mut pending, mut is_seen) = (vec![Block::ENTRY], index_vec![false; self.blocks.len()]);
        let mut reads = Vec::new();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut is_seen[block], true) {
                continue;
            }
            match self
                .steps(block)
                .iter()
                .find(|step| step.reads.contains(&cell) || step.assigns.contains(&cell))
            {
                Some(step) if step.reads.contains(&cell) => reads.push(step.origin),
                Some(_) => {}
                None => pending.extend(self.flow().graph.successors(block)),
            }
        }
        let complaint = if is_ever_assigned {
            "may be read here before it is assigned"
        } else {
            "is read, but never assigned"
        };
        (reads.into_iter().min().expect("the cell is live at the entry"), complaint)
    }
}
