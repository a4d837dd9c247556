//! Where each value is still needed.
//!
//! From each use, a search runs backwards through the graph until it meets the definition. That copes with any
//! cycle, and takes time in proportion to its result. Values that are defined near each other tend to live in the
//! same blocks, so one search serves a batch of them, with a bit for each.

use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

use base::{Block, Graph, Groups, IndexVec, id, index_vec};

use crate::ranges::{Ranges, Renaming};
use crate::{Function, Segment, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Liveness {
    pub(crate) live_in: Groups<Block, Value>,
    pub(crate) ranges: Ranges,
}

pub fn liveness(function: &Function) -> Liveness {
    let live_in = live_in(function);
    let ranges = Ranges::new(function, &live_in, &Renaming::default());
    Liveness { live_in, ranges }
}

impl Liveness {
    /// The values that enter the block, in order. Its parameters are not among them.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Value] {
        &self.live_in[block]
    }

    /// The value's life, in order. An unused parameter or recomputable value has none.
    #[inline]
    pub fn segments(&self, value: Value) -> &[Segment] {
        &self.ranges.segments[value]
    }

    #[inline]
    pub(crate) fn is_ever_live(&self, value: Value) -> bool {
        !self.ranges.segments.range(value).is_empty()
    }

    /// Whether nothing needs the operand's value after its instruction.
    /// Of several uses of one value there, only one says so.
    #[inline]
    pub(crate) fn ends_at(&self, operand: usize) -> bool {
        self.ranges.ends[operand]
    }
}

id! {
    struct Batch = "batch{}"
}

const BATCH: usize = u64::BITS as usize;

fn live_in(function: &Function) -> Groups<Block, Value> {
    let block_count = function.graph.block_count();
    let (defined_in, uses) = distant_uses(function);
    if uses.is_empty() {
        return Groups::from_pairs(block_count, std::iter::empty());
    }
    let (travellers, uses) = batches(function, &uses);

    let mut search = Search { marks: index_vec![Marks::default(); block_count], ..Search::default() };
    let (mut found, mut entry_count) = (Vec::with_capacity(block_count), 0);
    for (batch, values) in travellers.chunks(BATCH).enumerate() {
        for (bit, &value) in values.iter().enumerate() {
            search.marks[defined_in[value]].defined |= 1 << bit;
        }
        uses[Batch::new(batch)].iter().for_each(|&(block, bit)| search.enter(block, 1 << bit));
        search.spread(&function.graph);
        for block in search.reached.drain(..) {
            let entering = std::mem::take(&mut search.marks[block].entering);
            found.push((block, (batch * BATCH, entering)));
            entry_count += entering.count_ones() as usize;
        }
        values.iter().for_each(|&value| search.marks[defined_in[value]].defined = 0);
    }

    let found = Groups::from_pairs(block_count, found.iter().copied());
    let mut live_in = Groups::with_capacity(block_count, entry_count);
    for block in function.graph.blocks() {
        for &(first, mut entering) in &found[block] {
            live_in.extend((0..entering.count_ones()).map(|_| {
                let bit = entering.trailing_zeros() as usize;
                entering &= entering - 1;
                travellers[first + bit]
            }));
        }
        live_in.close();
    }
    live_in
}

/// The values that have distant uses, in order, and each batch's uses by block and bit.
fn batches(function: &Function, uses: &[(Value, Block)]) -> (Vec<Value>, Groups<Batch, (Block, u8)>) {
    let mut ranks: IndexVec<Value, u32> = index_vec![0; function.value_count()];
    uses.iter().for_each(|&(value, _)| ranks[value] = 1);
    let mut count = 0;
    for rank in &mut ranks {
        count += std::mem::replace(rank, count);
    }
    let mut travellers = vec![Value::new(0); count as usize];
    uses.iter().for_each(|&(value, _)| travellers[ranks[value] as usize] = value);
    let by_batch = uses.iter().map(|&(value, block)| {
        let rank = ranks[value] as usize;
        (Batch::new(rank / BATCH), (block, (rank % BATCH) as u8))
    });
    (travellers, Groups::from_pairs((count as usize).div_ceil(BATCH), by_batch))
}

/// Sets of the batch's values.
#[derive(Clone, Copy, Default)]
struct Marks {
    defined: u64,
    entering: u64,
    /// Those of `entering` that the predecessors have yet to hear of.
    fresh: u64,
}

#[derive(Default)]
struct Search {
    marks: IndexVec<Block, Marks>,
    reached: Vec<Block>,
    /// The last block goes first, so that only a cycle makes one come up twice.
    pending: BinaryHeap<Block>,
}

impl Search {
    #[inline]
    fn enter(&mut self, block: Block, values: u64) {
        let marks = &mut self.marks[block];
        let fresh = values & !(marks.defined | marks.entering);
        if fresh != 0 && marks.fresh == 0 {
            self.pending.push(block);
            if marks.entering == 0 {
                self.reached.push(block);
            }
        }
        marks.entering |= fresh;
        marks.fresh |= fresh;
    }

    fn spread(&mut self, graph: &Graph) {
        while let Some(block) = self.pending.pop() {
            let fresh = std::mem::take(&mut self.marks[block].fresh);
            graph.predecessors(block).iter().for_each(|&predecessor| self.enter(predecessor, fresh));
        }
    }
}

/// Each value's block, and the other blocks that use it.
fn distant_uses(function: &Function) -> (IndexVec<Value, Block>, Vec<(Value, Block)>) {
    let mut defined_in = index_vec![Block::ENTRY; function.value_count()];
    let mut last_seen_in = defined_in.clone();
    // Every mention is written down and only some are counted, since a branch would be mispredicted.
    let mut uses =
        vec![(Value::new(0), Block::ENTRY); function.operands.len() + function.arguments.len() + 1];
    let mut count = 0;
    for block in function.graph.blocks() {
        let mut mention = |value: Value, is_use: bool| {
            let is_first = std::mem::replace(&mut last_seen_in[value], block) != block;
            defined_in[value] = select_unpredictable(is_use, defined_in[value], block);
            uses[count] = (value, block);
            count += usize::from(is_use & is_first);
        };
        function.parameters(block).iter().for_each(|&parameter| mention(parameter, false));
        for operand in &function.operands.items()[function.block_operands(block)] {
            mention(operand.value, operand.is_use());
        }
        function.arguments(block).iter().flatten().for_each(|&argument| mention(argument, true));
    }
    uses.truncate(count);
    (defined_in, uses)
}
