//! Splits each value into its connected times in a register, and leaves out those that lead to no use.
//!
//! The forward walk evicts a value only when its register is needed. Letting it go at its last use instead frees
//! the register for longer, and removes reloads on edges that turn out to serve nothing.

use base::{Block, Groups, IndexVec, index_vec};

use super::columns::{ColumnSet, Columns};
use super::residents::{Presence, Residency};
use crate::ranges::{Piece, Ranges, Renaming};
use crate::union_find::UnionFind;
use crate::{Function, Liveness, Point};

const UNNAMED: Piece = Piece::from_raw_unchecked(u32::MAX);

pub(super) fn connect(
    function: &Function,
    liveness: &Liveness,
    columns: &Columns,
    residency: &Residency,
) -> (Liveness, Renaming) {
    let needed = needed_on_entry(function, residency);
    let mut namer = Namer {
        function,
        liveness,
        columns,
        residency,
        needed: &needed,
        live_in: Groups::filled(needed.iter().map(|set| set.len()), UNNAMED),
        renaming: Renaming {
            operands: Vec::with_capacity(function.operands.len()),
            arguments: vec![None; function.arguments.len()],
            values: function.values.indices().collect(),
            reloads: Vec::with_capacity(residency.reloads.len() * 2),
        },
        current: vec![UNNAMED; columns.index_count()],
        reloads: &residency.reloads,
        meetings: Vec::new(),
    };
    function.graph().blocks().for_each(|block| namer.block(block));

    let Namer { mut live_in, mut renaming, meetings, .. } = namer;
    let mut united = UnionFind::new(renaming.values.len());
    meetings.into_iter().for_each(|(a, b)| _ = united.unite(a, b));
    let names = united.into_names();
    let rename = |piece: &mut Piece| *piece = names[*piece];
    live_in.items_mut().iter_mut().for_each(rename);
    renaming.operands.iter_mut().for_each(rename);
    renaming.arguments.iter_mut().flatten().for_each(rename);
    renaming.reloads.iter_mut().for_each(|(_, piece)| rename(piece));
    let ranges = Ranges::new(function, &live_in, &renaming, &[]);
    (Liveness { live_in, ranges, globals: Vec::new(), far: Vec::new() }, renaming)
}

/// The values that enter each block in a register and reach a use in it, by backward data flow.
fn needed_on_entry(function: &Function, residency: &Residency) -> IndexVec<Block, ColumnSet> {
    let graph = function.graph();
    let mut needed = index_vec![ColumnSet::EMPTY; graph.block_count()];
    let mut pending = Vec::new();
    for block in graph.blocks().rev() {
        pending.push(block);
        while let Some(stale) = pending.pop() {
            let state = &residency.blocks[stale];
            let later =
                graph.successors(stale).iter().fold(ColumnSet::EMPTY, |set, &next| set | needed[next]);
            let set = state.used | state.kept & later;
            if std::mem::replace(&mut needed[stale], set) != set {
                pending.extend(graph.predecessors(stale).iter().filter(|&&visited| visited >= block));
            }
        }
    }
    needed
}

/// Starts a piece at each definition and reload, and carries it forwards.
struct Namer<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    columns: &'a Columns,
    residency: &'a Residency,
    needed: &'a IndexVec<Block, ColumnSet>,
    /// In the order of the columns in `needed`.
    live_in: Groups<Block, Piece>,
    renaming: Renaming,
    /// By [`Columns::index`].
    current: Vec<Piece>,
    /// Those still to come.
    reloads: &'a [(Point, u32)],
    /// Pieces that turn out to be one, as they reach the same join.
    meetings: Vec<(Piece, Piece)>,
}

impl Namer<'_> {
    fn block(&mut self, block: Block) {
        let (function, columns) = (self.function, self.columns);
        if !matches!(function.graph().predecessors(block), &[previous] if previous + 1 == block) {
            let (mut pieces, current) = (self.live_in[block].iter(), &mut self.current[..]);
            self.needed[block].for_each(|column| current[column] = *pieces.next().unwrap_or(&UNNAMED));
        }
        function.parameters(block).iter().for_each(|&value| self.current[columns.index(value)] = value);

        let end = function.block_operands(block).end;
        while let &[(point, operand), ref rest @ ..] = self.reloads
            && (operand as usize) < end
        {
            self.name_operands(operand as usize);
            let value = function.operands.items()[operand as usize].value;
            let piece = self.renaming.values.push(value);
            self.renaming.reloads.push((point, piece));
            self.current[columns.index(value)] = piece;
            self.reloads = rest;
        }
        self.name_operands(end);

        for index in function.blocks[block].arguments.range() {
            let present = function.arguments.items()[index]
                .filter(|_| self.residency.arguments[index] != Presence::Absent);
            self.renaming.arguments[index] = present.map(|value| self.current[columns.index(value)]);
        }
        function.graph().successors(block).iter().for_each(|&successor| self.edge(block, successor));
    }

    /// Those before `end` that have no piece yet.
    #[inline]
    fn name_operands(&mut self, end: usize) {
        let (columns, current) = (self.columns, &mut self.current[..]);
        let operands = &self.function.operands.items()[self.renaming.operands.len()..end];
        self.renaming.operands.extend(operands.iter().map(|operand| {
            let piece = &mut current[columns.index(operand.value)];
            *piece = std::hint::select_unpredictable(operand.is_use(), *piece, operand.value);
            *piece
        }));
    }

    fn edge(&mut self, block: Block, successor: Block) {
        let Namer { function, liveness, columns, live_in, renaming, current, meetings, .. } = self;
        let (needed, pieces, current) = (self.needed[successor], &mut live_in[successor], &mut current[..]);
        let missing = needed - self.residency.blocks[block].exit;
        if !missing.is_empty() {
            let edge = Point::after(function.terminator(block));
            for &value in
                liveness.live_in(successor).iter().filter(|&&it| missing.contains(columns.index(it)))
            {
                let piece = renaming.values.push(value);
                renaming.reloads.push((edge, piece));
                current[columns.index(value)] = piece;
            }
        }
        let is_first = function.graph().predecessors(successor)[0] == block;
        let mut position = 0;
        needed.for_each(|column| {
            if is_first {
                pieces[position] = current[column];
            } else if pieces[position] != current[column] {
                meetings.push((pieces[position], current[column]));
            }
            position += 1;
        });
    }
}
