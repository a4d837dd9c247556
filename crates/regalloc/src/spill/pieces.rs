//! Joins stays in registers into pieces, and leaves out those that lead to no use.
//!
//! The forward walk evicts a value only when its register is needed. Letting it go at its last use instead frees
//! the register for longer, and removes reloads on edges that turn out to serve nothing.

use base::{Block, Groups, IndexVec, id, index_vec};

use crate::ranges::{Piece, Ranges, Renaming};
use crate::union_find::UnionFind;
use crate::{Function, Liveness, Point, Value};

id! {
    /// A value's time in a register within one block: from its definition, a reload or the block's start.
    pub(super) struct Stay = "stay{}"
}

impl Stay {
    pub const NONE: Stay = Stay::from_raw_unchecked(u32::MAX);

    pub fn of_definition(value: Value) -> Stay {
        Stay::from_raw(value.raw())
    }
}

#[derive(Clone, Copy)]
struct StayData {
    value: Value,
    /// The stay in the block's only predecessor that this one continues.
    previous: Stay,
}

pub(super) struct Stays {
    stays: IndexVec<Stay, StayData>,
    /// The stays that start with each block, apart from those of its parameters.
    pub entries: Groups<Block, Stay>,
    /// A stay at the start of a join, and one that it continues.
    joined: Vec<(Stay, Stay)>,
    reloads: Vec<(Point, Stay)>,
    pub operands: Vec<Stay>,
    pub arguments: Vec<Option<Stay>>,
}

impl Stays {
    pub fn new(function: &Function, liveness: &Liveness) -> Stays {
        let entry_count = liveness.live_in.item_count();
        let mut stays = IndexVec::with_capacity(function.value_count() * 5 / 4 + entry_count);
        stays.extend(function.values.indices().map(|value| StayData { value, previous: Stay::NONE }));
        Stays {
            stays,
            entries: Groups::with_capacity(function.blocks.len(), entry_count),
            joined: Vec::with_capacity(entry_count / 2),
            reloads: Vec::new(),
            operands: vec![Stay::NONE; function.operands.len()],
            arguments: Vec::with_capacity(function.arguments.len()),
        }
    }

    #[inline]
    fn value(&self, stay: Stay) -> Value {
        self.stays[stay].value
    }

    #[inline]
    pub fn enter(&mut self, value: Value, previous: Option<Stay>) -> Stay {
        let stay = self.stays.push(StayData { value, previous: previous.unwrap_or(Stay::NONE) });
        self.entries.push(stay);
        stay
    }

    /// Tells the stays that enter a join which ones they continue on an edge, and reloads the others there.
    #[inline]
    pub fn link(&mut self, join: Block, edge: Point, at_exit: impl Fn(Value) -> Option<Stay>) {
        for &stay in &self.entries[join] {
            match at_exit(self.stays[stay].value) {
                Some(previous) => self.joined.push((stay, previous)),
                None => self.reloads.push((edge, stay)),
            }
        }
    }

    pub fn reload(&mut self, value: Value, point: Point) -> Stay {
        let stay = self.stays.push(StayData { value, previous: Stay::NONE });
        self.reloads.push((point, stay));
        stay
    }
}

pub(super) fn connect(function: &Function, stays: Stays) -> (Liveness, Renaming) {
    let (pieces, values) = name_pieces(function, &stays);
    let piece = |stay: Stay| Some(pieces[stay]).filter(|&piece| piece != UNNEEDED);
    let live_in = Groups::from_fn(function.blocks.len(), stays.entries.item_count(), |block, entering| {
        entering.extend(stays.entries[block].iter().filter_map(|&stay| piece(stay)));
    });
    let mut reloads: Vec<_> =
        stays.reloads.iter().filter_map(|&(at, stay)| Some((at, piece(stay)?))).collect();
    reloads.sort_by_key(|&(point, _)| point);
    let renaming = Renaming {
        operands: stays.operands.iter().map(|&stay| pieces[stay]).collect(),
        arguments: stays.arguments.iter().map(|stay| stay.map(|stay| pieces[stay])).collect(),
        values,
        reloads,
    };
    let ranges = Ranges::new(function, &live_in, &renaming);
    (Liveness { live_in, ranges }, renaming)
}

const UNNEEDED: Piece = Piece::from_raw_unchecked(u32::MAX);

/// Searches backwards from each operand and argument. Returns each stay's piece, and each piece's value.
fn name_pieces(function: &Function, stays: &Stays) -> (IndexVec<Stay, Piece>, IndexVec<Piece, Value>) {
    let joined = Groups::from_pairs(stays.stays.len(), stays.joined.iter().copied());
    // Each search makes a provisional piece, and unites it with those that it runs into.
    let mut values: IndexVec<Piece, Value> = function.values.indices().collect();
    let mut pieces: IndexVec<Stay, Piece> = index_vec![UNNEEDED; stays.stays.len()];
    pieces.raw[..values.len()].copy_from_slice(&values.raw);
    let (mut meetings, mut pending) = (Vec::new(), Vec::new());
    for &used in stays.operands.iter().chain(stays.arguments.iter().flatten()) {
        if pieces[used] != UNNEEDED {
            continue;
        }
        let piece = values.push(stays.value(used));
        pending.push(used);
        while let Some(mut stay) = pending.pop() {
            while pieces[stay] == UNNEEDED {
                pieces[stay] = piece;
                match stays.stays[stay].previous {
                    Stay::NONE => pending.extend_from_slice(&joined[stay]),
                    previous => stay = previous,
                }
            }
            if pieces[stay] != piece {
                meetings.push((piece, pieces[stay]));
            }
        }
    }

    let mut united = UnionFind::new(values.len());
    for (a, b) in meetings {
        united.unite(a, b);
    }
    let mut names = united.into_names();
    let mut final_values = IndexVec::with_capacity(values.len());
    for piece in names.indices() {
        names[piece] =
            if names[piece] == piece { final_values.push(values[piece]) } else { names[names[piece]] };
    }
    pieces.iter_mut().filter(|piece| **piece != UNNEEDED).for_each(|piece| *piece = names[*piece]);
    (pieces, final_values)
}
