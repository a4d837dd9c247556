//! Numbers the values that are live across blocks, so that a block's sets of them are single words.
//!
//! Two values share a *column* if no block has both live. On SSA form, the lowest free column at each definition
//! gives such a colouring. A column stands for the same value at both ends of an edge, so sets and rows of figures
//! pass along edges whole.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub, SubAssign};

use base::{Block, IndexVec};

use crate::{Function, Liveness, Value};

pub(super) const COLUMNS: usize = 128;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ColumnSet([u64; 2]);

impl ColumnSet {
    pub const EMPTY: ColumnSet = ColumnSet([0; 2]);

    /// Empty for an index that is no column.
    #[inline]
    pub fn of(index: usize) -> ColumnSet {
        static SETS: [ColumnSet; COLUMNS + 1] = {
            let (mut sets, mut column) = ([ColumnSet::EMPTY; COLUMNS + 1], 0);
            while column < COLUMNS {
                sets[column].0[column / 64] = 1 << (column % 64);
                column += 1;
            }
            sets
        };
        SETS[index.min(COLUMNS)]
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0[0] | self.0[1] == 0
    }

    #[inline]
    pub fn contains(self, index: usize) -> bool {
        !(self & ColumnSet::of(index)).is_empty()
    }

    #[inline]
    pub fn len(self) -> usize {
        self.bits().count_ones() as usize
    }

    /// One more than the highest column.
    #[inline]
    pub fn end(self) -> usize {
        COLUMNS - self.bits().leading_zeros() as usize
    }

    /// In order.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(usize)) {
        for (mut word, first) in self.0.into_iter().zip([0, 64]) {
            while word != 0 {
                visit(first + word.trailing_zeros() as usize);
                word &= word - 1;
            }
        }
    }

    #[inline]
    fn bits(self) -> u128 {
        u128::from(self.0[0]) | u128::from(self.0[1]) << 64
    }
}

impl BitOr for ColumnSet {
    type Output = ColumnSet;

    #[inline]
    fn bitor(self, other: ColumnSet) -> ColumnSet {
        ColumnSet([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl BitAnd for ColumnSet {
    type Output = ColumnSet;

    #[inline]
    fn bitand(self, other: ColumnSet) -> ColumnSet {
        ColumnSet([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl Sub for ColumnSet {
    type Output = ColumnSet;

    #[inline]
    fn sub(self, other: ColumnSet) -> ColumnSet {
        ColumnSet([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }
}

impl BitOrAssign for ColumnSet {
    #[inline]
    fn bitor_assign(&mut self, other: ColumnSet) {
        *self = *self | other;
    }
}

impl SubAssign for ColumnSet {
    #[inline]
    fn sub_assign(&mut self, other: ColumnSet) {
        *self = *self - other;
    }
}

pub(super) struct Columns {
    indices: IndexVec<Value, u32>,
    pub blocks: IndexVec<Block, BlockColumns>,
    /// Whether every value that leaves its block has a column. One that has none never enters a block in a register.
    pub is_complete: bool,
}

#[derive(Clone, Copy)]
pub(super) struct BlockColumns {
    pub live_in: ColumnSet,
    /// With the parameters.
    pub defined: ColumnSet,
    /// Those of `live_in` that an instruction reads.
    pub read: ColumnSet,
}

impl Columns {
    pub fn new(function: &Function, liveness: &Liveness) -> Columns {
        let mut columns = Columns {
            indices: (COLUMNS as u32..).take(function.value_count()).collect(),
            blocks: IndexVec::with_capacity(function.blocks.len()),
            is_complete: liveness.far.is_empty(),
        };
        let mut globals = &liveness.globals[..];
        for block in function.graph().blocks() {
            let live_in = columns.set(liveness.live_in(block).iter().copied());
            let mut taken = live_in;
            while let &[(defined_in, value), ref rest @ ..] = globals
                && defined_in == block
            {
                match taken.bits().trailing_ones() as usize {
                    COLUMNS => columns.is_complete = false,
                    column => {
                        columns.indices[value] = column as u32;
                        taken |= ColumnSet::of(column);
                    }
                }
                globals = rest;
            }
            let operands = &function.operands.items()[function.block_operands(block)];
            let read = live_in & columns.set(operands.iter().map(|operand| operand.value));
            columns.blocks.push(BlockColumns { live_in, defined: taken - live_in, read });
        }
        columns
    }

    /// The value's place in a table for one block: its column, or a place of its own after all columns.
    #[inline]
    pub fn index(&self, value: Value) -> usize {
        self.indices[value] as usize
    }

    /// The length of such a table.
    pub fn index_count(&self) -> usize {
        COLUMNS + self.indices.len()
    }

    /// Empty if the value has no column.
    #[inline]
    pub fn of(&self, value: Value) -> ColumnSet {
        ColumnSet::of(self.index(value))
    }

    #[inline]
    fn set(&self, values: impl Iterator<Item = Value>) -> ColumnSet {
        values.fold(ColumnSet::EMPTY, |set, value| set | self.of(value))
    }
}
