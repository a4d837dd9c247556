//! Where each value is still needed.
//!
//! From each use, a search runs backwards through the graph until it meets the definition. That copes with any
//! cycle, and takes time in proportion to its result. Values that are defined near each other tend to live in the
//! same blocks, so one search serves a batch of them, with a bit for each.
//!
//! Many values that are each live in many blocks would make that result quadratic. So no block lists more than
//! [`MOST_LIVE_IN`], and `far` chooses the values to leave out. [`Liveness::complete`] has them all.

mod far;

use std::borrow::Cow;
use std::collections::BinaryHeap;
use std::hint::select_unpredictable;

use base::{Block, Graph, Groups, IndexVec, id, index_vec};

use crate::ranges::{Ranges, Renaming};
use crate::{Function, Point, Segment, Value};

/// Well above any machine's registers, and the 80 that SQLite and Duktape reach at most. It leaves a few of the
/// spiller's columns to each block's definitions.
pub(crate) const MOST_LIVE_IN: usize = 112;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Liveness {
    pub(crate) live_in: Groups<Block, Value>,
    pub(crate) ranges: Ranges,
    /// The values of `live_in`, each after the block that defines it. Sorted.
    pub(crate) globals: Vec<(Block, Value)>,
    /// The values that are left out of `live_in`, in order. Each has one segment, which covers its life and ends at
    /// this point, and no operand says that it ends.
    pub(crate) far: Vec<(Value, Point)>,
}

pub fn liveness(function: &Function) -> Liveness {
    bounded(function, MOST_LIVE_IN)
}

pub(crate) fn bounded(function: &Function, most_live_in: usize) -> Liveness {
    let (defined_in, mut uses) = distant_uses(function);
    let mut far = Vec::new();
    let (live_in, globals) = live_in(function, &defined_in, &uses, most_live_in).unwrap_or_else(|| {
        far = far::remove(function, &defined_in, &mut uses, most_live_in);
        live_in(function, &defined_in, &uses, most_live_in).expect("the values that are left fit")
    });
    let mut globals: Vec<_> = globals.into_iter().map(|value| (defined_in[value], value)).collect();
    globals.sort_unstable();
    let ranges = Ranges::new(function, &live_in, &Renaming::default(), &far);
    Liveness { live_in, ranges, globals, far }
}

impl Liveness {
    /// With exact sets and segments for every value, as people want to see them. It can be quadratic in size.
    pub fn complete(&self, function: &Function) -> Cow<'_, Liveness> {
        if self.far.is_empty() { Cow::Borrowed(self) } else { Cow::Owned(bounded(function, usize::MAX)) }
    }

    /// Whether the value may be needed in the block or after it.
    pub(crate) fn may_enter(&self, block: Block, value: Value) -> bool {
        self.live_in(block).binary_search(&value).is_ok()
            || self.far.binary_search_by_key(&value, |&(far, _)| far).is_ok()
    }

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

/// Also returns all the values that enter some block. Gives up as soon as a block has too many.
fn live_in(
    function: &Function,
    defined_in: &IndexVec<Value, Block>,
    uses: &[(Value, Block)],
    most_live_in: usize,
) -> Option<(Groups<Block, Value>, Vec<Value>)> {
    let block_count = function.graph().block_count();
    if uses.is_empty() {
        return Some((Groups::from_pairs(block_count, std::iter::empty()), Vec::new()));
    }
    let (mut globals, uses) = batches(function, uses);

    let mut search = Search {
        marks: &mut vec![Marks::default(); block_count],
        reached: Vec::with_capacity(block_count),
        pending: &mut vec![0; block_count.div_ceil(64)],
        pending_words: BinaryHeap::new(),
        current_word: None,
    };
    let (mut found, mut counts) = (Vec::with_capacity(block_count), index_vec![0; block_count]);
    for (batch, values) in globals.chunks(BATCH).enumerate() {
        for (bit, &value) in values.iter().enumerate() {
            search.marks[defined_in[value].index()].defined |= 1 << bit;
        }
        uses[Batch::new(batch)].iter().for_each(|&(block, bit)| search.enter(block, 1 << bit));
        search.spread(function.graph());
        for block in search.reached.drain(..) {
            let entering = std::mem::take(&mut search.marks[block.index()].entering);
            let (earlier, count) = (counts[block], entering.count_ones());
            found.push((block, batch as u32, entering, earlier..earlier + count));
            counts[block] += count;
            if counts[block] as usize > most_live_in {
                return None;
            }
        }
        values.iter().for_each(|&value| search.marks[defined_in[value].index()].defined = 0);
    }

    let mut live_in = Groups::filled(counts.into_iter().map(|count| count as usize), Value::new(0));
    let count = globals.len();
    globals.resize(count.next_multiple_of(BATCH), Value::new(0));
    for (block, batch, mut entering, places) in found {
        let values = &globals.as_chunks::<BATCH>().0[batch as usize];
        for entry in &mut live_in[block][places.start as usize..places.end as usize] {
            *entry = values[entering.trailing_zeros() as usize % BATCH];
            entering &= entering - 1;
        }
    }
    globals.truncate(count);
    Some((live_in, globals))
}

/// The values that have distant uses, in order, and each batch's uses by block and bit.
fn batches(function: &Function, uses: &[(Value, Block)]) -> (Vec<Value>, Groups<Batch, (Block, u8)>) {
    let mut ranks: IndexVec<Value, u32> = index_vec![0; function.value_count()];
    uses.iter().for_each(|&(value, _)| ranks[value] = 1);
    let mut count = 0;
    for rank in &mut ranks {
        count += std::mem::replace(rank, count);
    }
    let mut globals = vec![Value::new(0); count as usize];
    uses.iter().for_each(|&(value, _)| globals[ranks[value] as usize] = value);
    let by_batch = uses.iter().map(|&(value, block)| {
        let rank = ranks[value] as usize;
        (Batch::new(rank / BATCH), (block, (rank % BATCH) as u8))
    });
    (globals, Groups::from_pairs((count as usize).div_ceil(BATCH), by_batch))
}

/// Sets of the batch's values.
#[derive(Clone, Copy, Default)]
struct Marks {
    defined: u64,
    entering: u64,
    /// Those of `entering` that the predecessors have yet to hear of.
    fresh: u64,
}

struct Search<'a> {
    /// For each block.
    marks: &'a mut [Marks],
    reached: Vec<Block>,
    /// A bit for each block with fresh values. The last goes first, so that only a cycle makes one come up twice.
    pending: &'a mut [u64],
    /// The words of `pending` that have a bit, but for the current one.
    pending_words: BinaryHeap<usize>,
    current_word: Option<usize>,
}

impl Search<'_> {
    #[inline(always)]
    fn enter(&mut self, block: Block, values: u64) {
        let marks = &mut self.marks[block.index()];
        let fresh = values & !(marks.defined | marks.entering);
        if fresh == 0 {
            return;
        }
        if marks.entering == 0 {
            self.reached.push(block);
        }
        marks.entering |= fresh;
        marks.fresh |= fresh;
        let word = block.index() / 64;
        if self.pending[word] == 0 && self.current_word != Some(word) {
            self.pending_words.push(word);
        }
        self.pending[word] |= 1 << (block.index() % 64);
    }

    #[inline]
    fn spread(&mut self, graph: &Graph) {
        while let Some(word) = self.pending_words.pop() {
            self.current_word = Some(word);
            while let Some(bit) = self.pending[word].checked_ilog2() {
                #[cfg(test)]
                crate::tests::count_work(1);
                self.pending[word] ^= 1 << bit;
                let block = Block::new(word * 64 + bit as usize);
                let fresh = std::mem::take(&mut self.marks[block.index()].fresh);
                for &predecessor in graph.predecessors(block) {
                    self.enter(predecessor, fresh);
                }
            }
        }
        self.current_word = None;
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
    for block in function.graph().blocks() {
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
