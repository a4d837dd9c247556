//! Estimates what will happen next to a value that enters a block in a register.
//!
//! Either it is used, and the register saved a reload; or it is evicted first; or it is never needed on the
//! path taken. The chances flow backwards along the edges, weighted by frequency, and fade with distance.
//! Unlike the distance to the nearest use, this sees that one case of a hundred-way switch is unlikely, and
//! that what follows a loop is far away.
//!
//! A function with cycles takes three sweeps. The first finds the uses within one turn of each loop. The second
//! can then tell who loses at each squeeze, and so which values a loop does well to keep in registers. The third
//! lets the blocks inside the loop know that those values will be wanted at its next turn. Each sweep leaves out the
//! blocks where it would change nothing, or nothing that lasts.

use std::cell::OnceCell;
use std::hint::select_unpredictable;
use std::ops::Range;

use base::{Block, Dominators, Groups, IndexVec, Loops, index_vec};

use super::pressure::{Limits, Squeeze};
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

    #[inline]
    fn plus(self, chance: f32, other: Prospect) -> Prospect {
        Prospect {
            used: (self.used + chance * other.used).clamp(NEGLIGIBLE, 1.0),
            evicted: (self.evicted + chance * other.evicted).clamp(NEGLIGIBLE, 1.0),
        }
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

/// A value at a squeeze. It orders by what it has to lose, in one comparison.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rival(u64);

impl Rival {
    fn new(loss: f32, value: Value) -> Rival {
        Rival(u64::from(loss.to_bits()) << 32 | u64::from(value.raw()))
    }

    fn value(self) -> Value {
        Value::from_raw(self.0 as u32)
    }
}

/// What a block leads to without going backwards.
#[derive(Clone, Copy, Default)]
struct Ahead {
    backward_edge: bool,
    squeeze: bool,
}

fn ahead(function: &Function, squeezes: &Groups<Block, Squeeze>) -> IndexVec<Block, Ahead> {
    let mut ahead = index_vec![Ahead::default(); function.blocks.len()];
    for block in function.graph.blocks().rev() {
        let mut own = Ahead { backward_edge: false, squeeze: !squeezes[block].is_empty() };
        for &successor in function.graph.successors(block) {
            own.backward_edge |= (successor <= block) | ahead[successor].backward_edge;
            own.squeeze |= ahead[successor].squeeze;
        }
        ahead[block] = own;
    }
    ahead
}

pub(super) struct Outlook<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    /// Parallel to the lists of values that enter each block.
    live_in: Vec<Prospect>,
    /// Parallel to the function's parameters.
    parameters: Vec<Prospect>,
    /// For each operand, the chance of its use as seen from the start of its block. Zero for a definition.
    uses: Vec<f32>,
    costs: IndexVec<Value, Costs>,
}

/// In instructions.
#[derive(Clone, Copy)]
struct Costs {
    /// For each call of the function, with one store after the definition.
    storing: f32,
    /// For each time.
    reloading: f32,
}

impl<'a> Outlook<'a> {
    pub fn new(
        function: &'a Function,
        liveness: &'a Liveness,
        dominators: &OnceCell<Dominators>,
        limits: &Limits,
        squeezes: &Groups<Block, Squeeze>,
    ) -> Outlook<'a> {
        let (uses, costs) = survey(function);
        let mut outlook = Outlook {
            function,
            liveness,
            live_in: vec![Prospect::default(); liveness.live_in.item_count()],
            parameters: vec![Prospect::default(); function.parameters.len()],
            uses,
            costs,
        };
        let mut current = index_vec![Prospect::default(); function.value_count()];
        let mut rivals = Vec::new();
        let mut visit = |outlook: &mut Outlook, current: &mut _, block: Block, sweep: Sweep| {
            let squeezes = if sweep == Sweep::Uses { &[] } else { &squeezes[block] };
            if !outlook.pass_on(block) {
                outlook.add_exit(block, sweep, fading(function.insts(block).len()), current);
                outlook.through(block, squeezes, limits, current, &mut rivals);
                outlook.take_entry(block, current);
            }
        };

        let blocks = || function.graph.blocks().rev();
        let is_header = |&block: &Block| !function.split_predecessors(block).1.is_empty();
        let headers: Vec<Block> = function.graph.blocks().filter(is_header).collect();
        let Some(&first_header) = headers.first() else {
            blocks().for_each(|block| visit(&mut outlook, &mut current, block, Sweep::Evictions));
            return outlook;
        };
        let (late, ahead) =
            (|| blocks().take_while(|&block| block >= first_header), ahead(function, squeezes));
        for block in late() {
            visit(&mut outlook, &mut current, block, Sweep::Uses);
        }
        if headers.len() > 1 {
            let dominators = dominators.get_or_init(|| Dominators::new(&function.graph));
            outlook.inherit_from_outer_loops(&Loops::new(&function.graph, dominators), &mut current);
        }
        for block in late().filter(|&block| ahead[block].backward_edge || ahead[block].squeeze) {
            visit(&mut outlook, &mut current, block, Sweep::Evictions);
        }
        for block in blocks() {
            if block < first_header || ahead[block].backward_edge && !is_header(&block) {
                visit(&mut outlook, &mut current, block, Sweep::LoopBodies);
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

    /// The instructions that evicting the value at this frequency costs each time, if it is used again.
    #[inline]
    pub fn eviction_cost(&self, value: Value, frequency: f32, is_stored: bool) -> f32 {
        let Costs { storing, reloading } = self.costs[value];
        if is_stored { reloading } else { reloading + (storing / frequency).min(1.0) }
    }

    /// Some values come more than once.
    fn leaving(&self, block: Block) -> impl Iterator<Item = Value> {
        let successors = self.function.graph.successors(block).iter();
        let live_out = successors.flat_map(|&successor| self.liveness.live_in(successor));
        live_out.chain(self.function.arguments(block).iter().flatten()).copied()
    }

    /// Each successor, with the chance of getting there.
    #[inline]
    fn edges(&self, block: Block, scale: f32) -> impl Iterator<Item = (Block, f32)> + use<'a> {
        let function = self.function;
        let successors = function.graph.successors(block).iter();
        let total: f32 = successors.clone().map(|&successor| function.frequency(successor).get()).sum();
        successors.map(move |&next| (next, (scale * function.frequency(next).get() / total).max(NEGLIGIBLE)))
    }

    /// Succeeds for a forward jump that the same values enter and leave, as most split edges are.
    fn pass_on(&mut self, block: Block) -> bool {
        let (function, lists) = (self.function, &self.liveness.live_in);
        let is_plain = function.is_lone_jump(block)
            && function.parameters(block).is_empty()
            && function.arguments(block).is_empty()
            && function.graph.successors(block)[0] > block;
        if is_plain {
            for (successor, chance) in self.edges(block, fading(1)) {
                let (earlier, later) = self.live_in.split_at_mut(lists.range(successor).start);
                for (own, &next) in earlier[lists.range(block)].iter_mut().zip(&*later) {
                    *own = Prospect::default().plus(chance, next);
                }
            }
        }
        is_plain
    }

    fn add_exit(&self, block: Block, sweep: Sweep, scale: f32, current: &mut IndexVec<Value, Prospect>) {
        let function = self.function;
        for (successor, chance) in self.edges(block, scale) {
            let is_next_turn = successor <= block && sweep == Sweep::LoopBodies;
            let seen = |prospect: Prospect| if is_next_turn { prospect.at_next_turn() } else { prospect };
            for (&value, &prospect) in self.liveness.live_in(successor).iter().zip(self.live_in(successor)) {
                current[value] = current[value].plus(chance, seen(prospect));
            }
            for (&argument, &prospect) in function.arguments(block).iter().zip(self.parameters(successor)) {
                if let Some(value) = argument {
                    current[value] = current[value].plus(chance, seen(prospect));
                }
            }
        }
    }

    /// Carries the prospects from the end of the block to its start.
    fn through(
        &self,
        block: Block,
        squeezes: &[Squeeze],
        limits: &Limits,
        current: &mut IndexVec<Value, Prospect>,
        rivals: &mut Vec<Rival>,
    ) {
        let mut rest = self.function.block_operands(block);
        for &squeeze in squeezes.iter().rev() {
            let end = self.function.operand_range(squeeze.inst).end;
            self.mention(end..rest.end, current);
            self.evict(block, squeeze, limits, current, rivals);
            rest.end = end;
        }
        self.mention(rest, current);
    }

    #[inline]
    fn mention(&self, operands: Range<usize>, current: &mut IndexVec<Value, Prospect>) {
        let uses = &self.uses[operands.clone()];
        for (operand, &used) in self.function.operands.items()[operands].iter().zip(uses).rev() {
            current[operand.value] = Prospect { used, evicted: 0.0 };
        }
    }

    /// Marks the values that have least to lose at the squeeze.
    fn evict(
        &self,
        block: Block,
        squeeze: Squeeze,
        limits: &Limits,
        current: &mut IndexVec<Value, Prospect>,
        rivals: &mut Vec<Rival>,
    ) {
        let function = self.function;
        let earlier = function.block_operands(block).start..function.operand_range(squeeze.inst).start;
        let defined = function.operands.items()[earlier].iter().filter(|operand| !operand.is_use());
        let entering = self.liveness.live_in(block).iter().chain(function.parameters(block));
        let frequency = function.frequency(block).get();
        rivals.clear();
        for &value in entering.chain(defined.map(|operand| &operand.value)) {
            let Prospect { used, evicted } = current[value];
            if used + evicted > 0.0 && limits.demand_on(value, squeeze.class) > 0 {
                rivals.push(Rival::new(used * self.eviction_cost(value, frequency, false), value));
            }
        }
        let most = rivals.len().min(squeeze.excess as usize);
        if most < rivals.len() {
            rivals.select_nth_unstable(most);
        }
        let mut excess = squeeze.excess;
        for value in rivals[..most].iter().map(|rival| rival.value()) {
            if excess > 0 {
                current[value] = Prospect::EVICTED;
                excess -= limits.demand_on(value, squeeze.class);
            }
        }
    }

    /// Leaves `current` blank for the next block.
    fn take_entry(&mut self, block: Block, current: &mut IndexVec<Value, Prospect>) {
        let live_in = &mut self.live_in[self.liveness.live_in.range(block)];
        let parameters = &mut self.parameters[self.function.blocks[block].parameters.range()];
        for (values, prospects) in
            [(self.liveness.live_in(block), live_in), (self.function.parameters(block), parameters)]
        {
            for (&value, recorded) in values.iter().zip(prospects) {
                *recorded = std::mem::take(&mut current[value]);
            }
        }
    }
}

/// Returns [`Outlook::uses`] and [`Outlook::costs`].
fn survey(function: &Function) -> (Vec<f32>, IndexVec<Value, Costs>) {
    let mut uses = vec![0.0; function.operands.len()];
    let mut frequencies = index_vec![0.0; function.value_count()];
    for block in function.graph.blocks() {
        let frequency = function.frequency(block).get();
        function.parameters(block).iter().for_each(|&parameter| frequencies[parameter] = frequency);
        for (offset, inst) in function.insts(block).enumerate() {
            let chance = fading(offset);
            for (index, operand) in function.indexed_operands(inst) {
                let known = &mut frequencies[operand.value];
                (uses[index], *known) =
                    select_unpredictable(operand.is_use(), (chance, *known), (0.0, frequency));
            }
        }
    }
    let costs =
        function.values.iter().zip(frequencies).map(|(value, frequency)| match value.recompute_cost {
            // Arithmetic is a little cheaper than as many loads.
            Some(cost) => Costs { storing: 0.0, reloading: f32::from(cost.max(1)) * 0.875 },
            None => Costs { storing: frequency, reloading: 1.0 },
        });
    (uses, costs.collect())
}
