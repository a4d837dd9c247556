//! Where each value is still needed.
//!
//! From each use, a search runs backwards through the graph until it meets the definition. That needs no
//! iteration, copes with any cycle, and takes time in proportion to its result.

use base::{Block, IndexVec, index_vec};

use crate::groups::Groups;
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

fn live_in(function: &Function) -> Groups<Block, Value> {
    let graph = &function.graph;
    let (defined_in, mut distant_uses) = distant_uses(function);
    distant_uses.sort_unstable_by_key(|&(value, _)| value);

    let mut last_entered: IndexVec<Block, u32> = index_vec![u32::MAX; graph.block_count()];
    let mut entries = Vec::with_capacity(distant_uses.len() * 4);
    for uses in distant_uses.chunk_by(|a, b| a.0 == b.0) {
        let value = uses[0].0;
        last_entered[defined_in[value]] = value.raw();
        let mut next = entries.len();
        let mut enter = |block: Block, entries: &mut Vec<_>| {
            if std::mem::replace(&mut last_entered[block], value.raw()) != value.raw() {
                entries.push((block, value));
            }
        };
        uses.iter().for_each(|&(_, block)| enter(block, &mut entries));
        while let Some(&(block, _)) = entries.get(next) {
            graph.predecessors(block).iter().for_each(|&predecessor| enter(predecessor, &mut entries));
            next += 1;
        }
    }
    Groups::from_pairs(graph.block_count(), &entries)
}

/// Each value's block, and the other blocks that use it.
fn distant_uses(function: &Function) -> (IndexVec<Value, Block>, Vec<(Value, Block)>) {
    let mut defined_in = index_vec![Block::ENTRY; function.value_count()];
    let mut last_seen_in = defined_in.clone();
    let mut uses = Vec::with_capacity(function.inst_count() / 2);
    for block in function.graph.blocks() {
        let mut mention = |value: Value, is_use: bool| {
            if !is_use {
                defined_in[value] = block;
            } else if last_seen_in[value] != block {
                uses.push((value, block));
            }
            last_seen_in[value] = block;
        };
        function.parameters(block).iter().for_each(|&parameter| mention(parameter, false));
        let first = function.operand_range(function.first_inst(block)).start;
        let end = function.operand_range(function.terminator(block)).end;
        function.operands.items()[first..end]
            .iter()
            .for_each(|operand| mention(operand.value, operand.is_use()));
        function.arguments(block).iter().flatten().for_each(|&argument| mention(argument, true));
    }
    (defined_in, uses)
}
