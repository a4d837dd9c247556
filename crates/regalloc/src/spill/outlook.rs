//! Estimates what will happen next to a value that enters a block in a register.
//!
//! Either it is used, and the register saved a reload; or it is evicted first; or it is never needed on the
//! path taken. The chances flow backwards along the edges, weighted by frequency, and fade with distance.
//! Unlike the distance to the nearest use, this sees that one case of a hundred-way switch is unlikely, and
//! that what follows a loop is far away.
//!
//! A function with cycles takes three sweeps. The first finds the uses within one turn of each loop. The second
//! can then tell who loses at each squeeze, and so which values a loop does well to keep in registers. The third
//! lets the blocks inside the loop know that those values will be wanted at its next turn.

use base::{Block, Dominators, IndexVec, Loops, index_vec};

use super::pressure::{Limits, Squeeze};
use crate::groups::Groups;
use crate::{Function, Liveness, Value};

/// The number of instructions over which a chance fades to a half.
const HORIZON: f32 = 100.0;

/// Smaller chances count as this.
const NEGLIGIBLE: f32 = 1e-9;

/// A chance that is not worth preparing for.
pub(super) const UNLIKELY: f32 = 1e-6;

#[derive(Clone, Copy, Default)]
pub(super) struct Prospect {
    pub used: f32,
    pub evicted: f32,
}

impl Prospect {
    const EVICTED: Prospect = Prospect { used: 0.0, evicted: 1.0 };

    /// How many instructions away a certain use would be to have this chance.
    pub fn distance(self) -> f32 {
        HORIZON / self.used.max(NEGLIGIBLE) - HORIZON
    }

    /// Of a prospect at a loop's header. The header and the edges back to it must agree on this, or a
    /// parameter is stored and reloaded at every turn.
    pub fn is_kept_by_loop(self) -> bool {
        self.used > self.evicted || self.evicted < UNLIKELY
    }

    /// On an edge back to a loop's header, a value that the loop keeps is reloaded if it is missing,
    /// so arriving is as good as a use. The chances still rank those values.
    fn at_next_turn(self) -> Prospect {
        if self.is_kept_by_loop() {
            Prospect { used: 0.75 + self.used / 4.0, evicted: 0.0 }
        } else {
            Self::EVICTED
        }
    }
}

fn fading(instructions: usize) -> f32 {
    HORIZON / (HORIZON + instructions as f32)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    Uses,
    Evictions,
    LoopBodies,
}

pub(super) struct Outlook<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    /// Parallel to the lists of values that enter each block.
    live_in: Vec<Prospect>,
    /// Parallel to the function's parameters.
    parameters: Vec<Prospect>,
    definition_frequencies: IndexVec<Value, f32>,
}

impl<'a> Outlook<'a> {
    pub fn new(
        function: &'a Function,
        liveness: &'a Liveness,
        dominators: &Dominators,
        limits: &Limits,
        squeezes: &Groups<Block, Squeeze>,
    ) -> Outlook<'a> {
        let mut outlook = Outlook {
            function,
            liveness,
            live_in: vec![Prospect::default(); liveness.live_in.item_count()],
            parameters: vec![Prospect::default(); function.parameters.len()],
            definition_frequencies: definition_frequencies(function),
        };
        let is_header = |block| !function.split_predecessors(block).1.is_empty();
        let sweeps: &[Sweep] = match function.graph.blocks().any(is_header) {
            true => &[Sweep::Uses, Sweep::Evictions, Sweep::LoopBodies],
            false => &[Sweep::Evictions],
        };
        let mut current = index_vec![Prospect::default(); function.value_count()];
        let mut rivals = Vec::new();
        for &sweep in sweeps {
            for block in function.graph.blocks().rev() {
                let squeezes = if sweep == Sweep::Uses { &[] } else { &squeezes[block] };
                outlook.add_exit(block, sweep, fading(function.insts(block).len()), &mut current);
                outlook.through(block, squeezes, limits, &mut current, &mut rivals);
                outlook.take_entry(block, &mut current, sweep != Sweep::LoopBodies || !is_header(block));
            }
            if sweep == Sweep::Uses {
                outlook.inherit_from_outer_loops(&Loops::new(&function.graph, dominators), &mut current);
            }
        }
        outlook
    }

    /// One sweep does not show an inner loop what the next turn of the loop around it will use.
    fn inherit_from_outer_loops(&mut self, loops: &Loops, current: &mut IndexVec<Value, Prospect>) {
        let (function, liveness) = (self.function, self.liveness);
        for inner in loops.iter().rev() {
            let Some(outer) = loops.parent(inner) else { continue };
            let (inner, outer) = (loops.header(inner), loops.header(outer));
            let chance = (function.frequency(outer).get() / function.frequency(inner).get()).min(1.0) / 2.0;
            for (&value, &prospect) in liveness.live_in(outer).iter().zip(self.live_in(outer)) {
                current[value] = prospect;
            }
            let prospects = &mut self.live_in[liveness.live_in.range(inner)];
            for (&value, prospect) in liveness.live_in(inner).iter().zip(prospects) {
                prospect.used = prospect.used.max(chance * current[value].used);
            }
            liveness.live_in(outer).iter().for_each(|&value| current[value] = Prospect::default());
        }
    }

    pub fn live_in(&self, block: Block) -> &[Prospect] {
        &self.live_in[self.liveness.live_in.range(block)]
    }

    pub fn parameters(&self, block: Block) -> &[Prospect] {
        &self.parameters[self.function.blocks[block].parameters.range()]
    }

    /// Sets the prospects at the end of the block for the values that leave it.
    pub fn at_exit(&self, block: Block, prospects: &mut IndexVec<Value, Prospect>) {
        self.leaving(block).for_each(|value| prospects[value] = Prospect::default());
        self.add_exit(block, Sweep::LoopBodies, 1.0, prospects);
    }

    /// The instructions that evicting the value in this block costs each time, if it is used again.
    pub fn eviction_cost(&self, value: Value, block: Block, is_stored: bool) -> f32 {
        match self.function.values[value].recompute_cost {
            // Arithmetic is a little cheaper than as many loads.
            Some(cost) => f32::from(cost.max(1)) * 0.875,
            None if is_stored => 1.0,
            None => {
                1.0 + (self.definition_frequencies[value] / self.function.frequency(block).get()).min(1.0)
            }
        }
    }

    /// Some values come more than once.
    fn leaving(&self, block: Block) -> impl Iterator<Item = Value> {
        let successors = self.function.graph.successors(block).iter();
        let live_out = successors.flat_map(|&successor| self.liveness.live_in(successor));
        live_out.chain(self.function.arguments(block).iter().flatten()).copied()
    }

    fn add_exit(&self, block: Block, sweep: Sweep, scale: f32, current: &mut IndexVec<Value, Prospect>) {
        let function = self.function;
        let successors = function.graph.successors(block);
        let total: f32 = successors.iter().map(|&successor| function.frequency(successor).get()).sum();
        for &successor in successors {
            let chance = (scale * function.frequency(successor).get() / total).max(NEGLIGIBLE);
            let is_next_turn = successor <= block && sweep == Sweep::LoopBodies;
            let mut add = |value: Value, prospect: Prospect| {
                let prospect = if is_next_turn { prospect.at_next_turn() } else { prospect };
                let sum = &mut current[value];
                sum.used = (sum.used + chance * prospect.used).clamp(NEGLIGIBLE, 1.0);
                sum.evicted = (sum.evicted + chance * prospect.evicted).clamp(NEGLIGIBLE, 1.0);
            };
            for (&value, &prospect) in self.liveness.live_in(successor).iter().zip(self.live_in(successor)) {
                add(value, prospect);
            }
            for (argument, &prospect) in function.arguments(block).iter().zip(self.parameters(successor)) {
                argument.iter().for_each(|&argument| add(argument, prospect));
            }
        }
    }

    /// Carries the prospects from the end of the block to its start.
    fn through(
        &self,
        block: Block,
        mut squeezes: &[Squeeze],
        limits: &Limits,
        current: &mut IndexVec<Value, Prospect>,
        rivals: &mut Vec<(f32, Value)>,
    ) {
        let function = self.function;
        for (offset, inst) in function.insts(block).enumerate().rev() {
            while let [rest @ .., squeeze] = squeezes
                && squeeze.inst == inst
            {
                self.evict(block, *squeeze, limits, current, rivals);
                squeezes = rest;
            }
            let used = Prospect { used: fading(offset), evicted: 0.0 };
            for operand in function.operands(inst) {
                current[operand.value] = if operand.is_use() { used } else { Prospect::default() };
            }
        }
    }

    /// Marks the values that have least to lose at the squeeze.
    fn evict(
        &self,
        block: Block,
        squeeze: Squeeze,
        limits: &Limits,
        current: &mut IndexVec<Value, Prospect>,
        rivals: &mut Vec<(f32, Value)>,
    ) {
        let function = self.function;
        let earlier = function.insts(block).take_while(|&inst| inst < squeeze.inst);
        let defined = earlier.flat_map(|inst| function.operands(inst)).filter(|operand| !operand.is_use());
        let entering = self.liveness.live_in(block).iter().chain(function.parameters(block));
        rivals.clear();
        for &value in entering.chain(defined.map(|operand| &operand.value)) {
            let Prospect { used, evicted } = current[value];
            if used + evicted > 0.0 && limits.demand(value).on(squeeze.class) > 0 {
                rivals.push((used * self.eviction_cost(value, block, false), value));
            }
        }
        let most = rivals.len().min(squeeze.excess as usize);
        if most < rivals.len() {
            rivals.select_nth_unstable_by_key(most, |&(loss, value)| (loss.to_bits(), value));
        }
        let mut excess = squeeze.excess;
        for &(_, value) in &rivals[..most] {
            if excess > 0 {
                current[value] = Prospect::EVICTED;
                excess -= limits.demand(value).on(squeeze.class);
            }
        }
    }

    /// Leaves `current` blank for the next block.
    fn take_entry(&mut self, block: Block, current: &mut IndexVec<Value, Prospect>, record: bool) {
        let live_in = &mut self.live_in[self.liveness.live_in.range(block)];
        let parameters = &mut self.parameters[self.function.blocks[block].parameters.range()];
        for (values, prospects) in
            [(self.liveness.live_in(block), live_in), (self.function.parameters(block), parameters)]
        {
            for (&value, recorded) in values.iter().zip(prospects) {
                let prospect = std::mem::take(&mut current[value]);
                if record {
                    *recorded = prospect;
                }
            }
        }
    }
}

fn definition_frequencies(function: &Function) -> IndexVec<Value, f32> {
    let mut frequencies = index_vec![0.0; function.value_count()];
    for block in function.graph.blocks() {
        let operands = function.insts(block).flat_map(|inst| function.operands(inst));
        let defined = operands.filter(|operand| !operand.is_use()).map(|operand| &operand.value);
        for &value in defined.chain(function.parameters(block)) {
            frequencies[value] = function.frequency(block).get();
        }
    }
    frequencies
}
