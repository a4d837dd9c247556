//! Clones: several cells, each with annotations of its own, that stand for one storage place.
//!
//! In a finished function they are ordinary cells. The storage's reads and assignments fall into webs, as for live-range
//! splitting, and each web goes to one of the cells: a marked one that it mentions, or else the first that it assigns.

use base::Block;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use super::Builder;
use crate::{Annotation, Cell, Function, Op, Subject, Value};

impl Builder {
    /// It starts with a copy of the cell's annotations.
    pub fn clone_cell(&mut self, cell: Cell) -> Cell {
        let (clone, storage) = (self.new_cell(self.cell_type(cell)), self.storage(cell));
        self.annotations
            .insert(Subject::Cell(clone), self.annotations_on(Subject::Cell(cell)).cloned().collect());
        self.storages.extend([(cell, storage), (clone, storage)]);
        clone
    }

    /// The first of the cells that share this one's.
    pub(super) fn storage(&self, cell: Cell) -> Cell {
        self.storages.get(&cell).copied().unwrap_or(cell)
    }

    /// The annotations are in the function by now.
    pub(super) fn resolve_clones(&mut self) {
        if self.storages.is_empty() {
            return;
        }
        let fixed = self.fixed_storages();
        let mut chosen: FxHashMap<usize, (Cell, (bool, bool))> = FxHashMap::default();
        let mentions = webs(&self.draft, |cell| self.storages.get(&cell).copied());
        for &Mention { cell, value, web } in &mentions {
            let rank = (self.draft.mark(cell).is_some(), self.draft[value].op == Op::Assign(cell));
            let best = chosen.entry(web).or_insert((cell, rank));
            *best = if rank > best.1 { (cell, rank) } else { *best };
        }
        for Mention { cell, value, web } in mentions {
            let cell = fixed.get(&self.storage(cell)).copied().unwrap_or(chosen[&web].0);
            let op = &mut self.draft.values[value].op;
            *op = if matches!(op, Op::Read(_)) { Op::Read(cell) } else { Op::Assign(cell) };
        }
        let stand_in = |cell| fixed.get(&self.storage(cell)).copied().unwrap_or(cell);
        let annotations =
            self.draft.annotations.iter().filter_map(|(subject, annotation)| match (*subject, annotation) {
                (Subject::Cell(cell), Annotation::Pin(_) | Annotation::Dedicated)
                    if stand_in(cell) != cell =>
                {
                    None
                }
                (_, &Annotation::ReturnArg(cell)) => Some((*subject, Annotation::ReturnArg(stand_in(cell)))),
                _ => Some((*subject, annotation.clone())),
            });
        self.draft.annotations = Vec::from_iter(annotations).into();
    }

    /// A storage that has a register, or that a call assigns unseen, goes wholly to one cell.
    fn fixed_storages(&self) -> FxHashMap<Cell, Cell> {
        let cells = self.draft.annotations.iter().filter_map(|entry| match *entry {
            (Subject::Cell(cell), Annotation::Pin(_) | Annotation::Dedicated)
            | (_, Annotation::ReturnArg(cell)) => self.storages.get(&cell),
            _ => None,
        });
        let mut fixed: FxHashMap<Cell, Cell> = cells.map(|&storage| (storage, storage)).collect();
        for (&cell, storage) in
            self.storages.iter().rev().filter(|(cell, _)| self.draft.mark(**cell).is_some())
        {
            fixed.entry(*storage).and_modify(|chosen| *chosen = cell);
        }
        fixed
    }
}

struct Mention {
    cell: Cell,
    /// The read or the assignment.
    value: Value,
    web: usize,
}

/// A read is in the web of each assignment that reaches it.
fn webs(function: &Function, storage: impl Fn(Cell) -> Option<Cell>) -> Vec<Mention> {
    let (mut sets, mut mentions) = (UnionFind::<usize>::new(0), Vec::new());
    // What a storage holds at the start of a block that needs it, and at the end of one that mentions it.
    let (mut at_start, mut at_end) = (FxHashMap::default(), FxHashMap::default());
    let mut pending: Vec<(Block, Cell)> = Vec::new();
    for block in function.blocks.indices() {
        for &value in function.body(block) {
            let op = function[value].op;
            let (Op::Read(cell) | Op::Assign(cell)) = op else { continue };
            let Some(place) = storage(cell).map(|storage| (block, storage)) else { continue };
            if op == Op::Assign(cell) {
                at_end.insert(place, sets.new_set());
            }
            let web = *at_end.entry(place).or_insert_with(|| {
                pending.push(place);
                *at_start.entry(place).or_insert(sets.new_set())
            });
            mentions.push(Mention { cell, value, web });
        }
    }
    while let Some(place @ (block, storage)) = pending.pop() {
        for &before in function.flow().graph.predecessors(block) {
            let web = *at_end.entry((before, storage)).or_insert_with(|| {
                pending.push((before, storage));
                *at_start.entry((before, storage)).or_insert(sets.new_set())
            });
            sets.union(web, at_start[&place]);
        }
    }
    mentions.iter_mut().for_each(|mention| mention.web = sets.find_mut(mention.web));
    mentions
}
