//! Places the stores of spilled values.
//!
//! A value never changes, so it needs storing once on each path to a place where it is evicted. The choice is
//! between a store at each of those places, and one store that dominates them all.

use base::{Block, Dominators, IndexVec};

use crate::color::{Coloring, Eviction};
use crate::spill::Plan;
use crate::{Action, Edit, Function, Liveness, Slot, Value};

/// One store may run this much more often than several together, for the sake of size.
const WORTH_OF_BREVITY: f32 = 1.25;

pub(super) fn place(
    function: &Function,
    liveness: &Liveness,
    plan: &Plan,
    coloring: &Coloring,
    slot_of: &IndexVec<Value, Option<Slot>>,
    mut evictions: Vec<Eviction>,
) -> Vec<Edit> {
    if evictions.is_empty() {
        return Vec::new();
    }
    evictions.sort_unstable_by_key(|evict| (evict.value, evict.before));
    evictions.dedup_by_key(|evict| (evict.value, evict.before));
    let dominators = &function.flow.dominators;
    let frequency = |evict: &Eviction| function.frequency(evict.block).get();

    let mut stores = Vec::with_capacity(evictions.len());
    for sites in evictions.chunk_by(|a, b| a.value == b.value) {
        let value = sites[0].value;
        let (Some(definition), Some(to)) = (definition(function, liveness, coloring, value), slot_of[value])
        else {
            continue;
        };
        let mut single = Some(definition).filter(|site| site.before <= function.terminator(site.block));
        if sites.iter().any(|site| site.block != definition.block) {
            let above = dominating_blocks(dominators, definition.block, sites);
            for block in above {
                let is_cheaper = single.is_none_or(|best| function.frequency(block).get() < frequency(&best));
                if is_cheaper {
                    single = at_entry(function, plan, coloring, block, value).or(single);
                }
            }
        }
        let single = single
            .filter(|site| frequency(site) <= sites.iter().map(frequency).sum::<f32>() * WORTH_OF_BREVITY);
        for site in if single.is_some() { single.as_slice() } else { sites } {
            let action = Action::Store { from: site.reg, to };
            stores.push(Edit { before: site.before, value, class: function.class(value), action });
        }
    }
    stores
}

/// The blocks below the definition's that dominate every site. The value is live in all of them.
fn dominating_blocks(
    dominators: &Dominators,
    definition: Block,
    sites: &[Eviction],
) -> impl Iterator<Item = Block> {
    let lowest = sites.iter().map(|site| site.block).reduce(|common, block| dominators.common(common, block));
    std::iter::successors(lowest, |&block| Some(dominators.parent(block)))
        .take_while(move |&block| block != definition)
}

fn at_entry(
    function: &Function,
    plan: &Plan,
    coloring: &Coloring,
    block: Block,
    value: Value,
) -> Option<Eviction> {
    let position =
        plan.pieces.live_in(block).iter().position(|&piece| plan.renaming.value(piece) == value)?;
    let reg = coloring.entry_assignments[plan.pieces.live_in.range(block)][position].reg?;
    Some(Eviction { value, reg, block, before: function.first_inst(block) })
}

/// Where the value first is in a register. After a terminator, that is outside its block.
fn definition(
    function: &Function,
    liveness: &Liveness,
    coloring: &Coloring,
    value: Value,
) -> Option<Eviction> {
    let inst = liveness.segments(value)[0].start.inst();
    let block = function.block_of(inst);
    let mut operands = function.indexed_operands(inst);
    if let Some((index, _)) = operands.find(|(_, operand)| operand.value == value && !operand.is_use()) {
        return Some(Eviction { value, reg: coloring.registers[index], block, before: inst + 1 });
    }
    let position = function.parameters(block).iter().position(|&parameter| parameter == value)?;
    let assignment = coloring.parameter_assignments[function.blocks[block].parameters.range()][position];
    Some(Eviction { value, reg: assignment.reg?, block, before: inst })
}
