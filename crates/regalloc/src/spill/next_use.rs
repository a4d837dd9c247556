//! Estimates what will happen next to a value that enters a block in a register.
//!
//! Either it is used, and the register saved a reload; or it is evicted first; or it is never needed on the
//! path taken. The chances flow backwards along the edges, weighted by frequency, and fade with distance.
//! Unlike the distance to the nearest use, this sees that one case of a hundred-way switch is unlikely, and
//! that what follows a loop is far away.
//!
//! A function with cycles takes three sweeps. The first finds the uses within one turn of each loop. The second
//! can then tell who loses at each shortage, and so which values a loop does well to keep in registers. The third
//! lets the blocks inside the loop know that those values will be wanted at its next turn. Each sweep leaves out the
//! blocks where it would change nothing, or nothing that lasts.

use std::hint::select_unpredictable;
use std::ops::Range;

use base::{Block, Groups, IndexVec, index_vec};

use super::columns::{ColumnSet, Columns};
use super::pressure::{Limits, Shortage};
use crate::function::Recipe;
use crate::{Class, Function, Liveness, Value};

/// The number of instructions over which a chance fades to a half.
const HORIZON: f32 = 100.0;

/// Smaller chances count as this, so that no product is subnormal and slow.
const NEGLIGIBLE: f32 = 1e-9;

/// A chance that is not worth preparing for.
pub(super) const UNLIKELY: f32 = 1e-6;

/// A row has a multiple of so many prospects, which makes whole vector operations.
const LANES: usize = 8;

/// The chances that a value in a register is used next, and that it is evicted first.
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
        Prospect { used: self.used + chance * other.used, evicted: self.evicted + chance * other.evicted }
    }

    #[inline]
    fn clamped(self) -> Prospect {
        Prospect { used: self.used.clamp(NEGLIGIBLE, 1.0), evicted: self.evicted.clamp(NEGLIGIBLE, 1.0) }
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
    HORIZON / (HORIZON + instructions as u32 as f32)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sweep {
    Uses,
    Evictions,
    LoopBodies,
}

/// A value at a shortage. It orders by what it has to lose, in one comparison.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate(u64);

impl Candidate {
    /// `demand` is at most four.
    #[inline]
    fn new(loss: f32, index: u32, demand: i32) -> Candidate {
        Candidate(u64::from(loss.to_bits()) << 32 | u64::from(index << 3 | demand as u32))
    }

    /// See [`Columns::index`].
    fn index(self) -> usize {
        self.0 as u32 as usize >> 3
    }

    fn demand(self) -> i32 {
        self.0 as i32 & 7
    }
}

/// What a block leads to without going backwards.
#[derive(Clone, Copy, Default)]
struct Ahead {
    backward_edge: bool,
    shortage: bool,
}

fn ahead(function: &Function, shortages: &Groups<Block, Shortage>) -> IndexVec<Block, Ahead> {
    let mut ahead = index_vec![Ahead::default(); function.blocks.len()];
    for block in function.graph().blocks().rev() {
        let mut own = Ahead { backward_edge: false, shortage: !shortages[block].is_empty() };
        for &successor in function.graph().successors(block) {
            own.backward_edge |= (successor <= block) | ahead[successor].backward_edge;
            own.shortage |= ahead[successor].shortage;
        }
        ahead[block] = own;
    }
    ahead
}

pub(super) struct NextUses<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    columns: &'a Columns,
    /// Each successor, with the chance of getting there. They lead past the blocks that only split an edge.
    edges: Groups<Block, (Block, f32)>,
    /// At the start of each block, by column. A column with no live value has a negligible prospect.
    rows: Groups<Block, Prospect>,
    /// Parallel to the function's parameters.
    parameters: Vec<Prospect>,
    /// For each operand, its index and the chance of its use as seen from the start of its block, or zero for a
    /// definition.
    mentions: Vec<(u32, f32)>,
    costs: IndexVec<Value, Costs>,
}

/// What eviction costs a value, in instructions, with all else that weighing it takes.
#[derive(Clone, Copy)]
struct Costs {
    /// For each call of the function, with one store after the definition.
    storing: f32,
    /// For each time.
    reloading: f32,
    /// See [`Columns::index`].
    index: u32,
    class: Class,
}

impl Costs {
    #[inline]
    fn of_eviction(&self, rarity: f32) -> f32 {
        self.reloading + if self.storing * rarity < 1.0 { self.storing * rarity } else { 1.0 }
    }
}

impl<'a> NextUses<'a> {
    pub fn new(
        function: &'a Function,
        liveness: &'a Liveness,
        columns: &'a Columns,
        limits: &Limits,
        shortages: &Groups<Block, Shortage>,
    ) -> NextUses<'a> {
        let graph = function.graph();
        let is_skipped: IndexVec<Block, bool> =
            graph.blocks().map(|block| splits_edge(function, block)).collect();
        let lengths = columns.blocks.iter().zip(&is_skipped);
        let lengths = lengths.map(|(own, &is_skipped)| if is_skipped { 0 } else { row_length(own.live_in) });
        let (mentions, costs) = survey(function, columns);
        let mut this = NextUses {
            function,
            liveness,
            columns,
            edges: edges(function, &is_skipped),
            rows: Groups::filled(lengths, Prospect::default()),
            parameters: vec![Prospect::default(); function.parameters.len()],
            mentions,
            costs,
        };
        let (mut current, mut candidates) = (vec![Prospect::default(); columns.index_count()], Vec::new());
        let mut visit = |this: &mut NextUses, block: Block, sweep: Sweep| {
            let shortages = if sweep == Sweep::Uses { &[] } else { &shortages[block] };
            this.set_exit(block, sweep, fading(function.insts(block).len()), &mut current);
            this.through(block, shortages, limits, &mut current, &mut candidates);
            this.take_entry(block, &mut current);
        };

        let blocks = || graph.blocks().rev().filter(|&block| !is_skipped[block]);
        let is_header = |&block: &Block| graph.predecessors(block).last().is_some_and(|&last| last >= block);
        let Some(first_header) = graph.blocks().find(is_header) else {
            blocks().for_each(|block| visit(&mut this, block, Sweep::Evictions));
            return this;
        };
        let (late, ahead) =
            (|| blocks().take_while(|&block| block >= first_header), ahead(function, shortages));
        late().for_each(|block| visit(&mut this, block, Sweep::Uses));
        this.inherit_from_outer_loops();
        for block in late().filter(|&block| ahead[block].backward_edge || ahead[block].shortage) {
            visit(&mut this, block, Sweep::Evictions);
        }
        for block in blocks() {
            if block < first_header || ahead[block].backward_edge && !is_header(&block) {
                visit(&mut this, block, Sweep::LoopBodies);
            }
        }
        this
    }

    /// One sweep does not show an inner loop what the next turn of the loop around it will use.
    fn inherit_from_outer_loops(&mut self) {
        let (function, loops, rows) = (self.function, &self.function.flow.loops, &mut self.rows);
        for inner in loops.iter().rev() {
            let Some(outer) = loops.parent(inner) else { continue };
            let (inner, outer) = (loops.header(inner), loops.header(outer));
            let chance = (function.frequency(outer).get() / function.frequency(inner).get()).min(1.0) / 2.0;
            // What enters a loop is live in all of it.
            self.columns.blocks[outer].live_in.for_each(|column| {
                rows[inner][column].used = rows[inner][column].used.max(chance * rows[outer][column].used);
            });
        }
    }

    /// For a join, by column.
    pub fn live_in(&self, block: Block) -> &[Prospect] {
        &self.rows[block]
    }

    pub fn parameters(&self, block: Block) -> &[Prospect] {
        &self.parameters[self.function.blocks[block].parameters.range()]
    }

    /// Sets the prospects at the end of the block for the values that leave it, by [`Columns::index`].
    pub fn at_exit(&self, block: Block, prospects: &mut [Prospect]) {
        for &argument in self.function.arguments(block).iter().flatten() {
            prospects[self.columns.index(argument)] = Prospect::default();
        }
        self.set_exit(block, Sweep::LoopBodies, 1.0, prospects);
    }

    /// The instructions that evicting the value costs each time, if it is used again.
    /// `rarity` is the reciprocal of the block's frequency.
    #[inline]
    pub fn eviction_cost(&self, value: Value, rarity: f32, is_stored: bool) -> f32 {
        if is_stored { self.costs[value].reloading } else { self.costs[value].of_eviction(rarity) }
    }

    /// Leaves the default prospect to the block's values that do not leave it.
    fn set_exit(&self, block: Block, sweep: Sweep, scale: f32, current: &mut [Prospect]) {
        let own = &self.columns.blocks[block];
        let mut dead = own.live_in | own.defined;
        let current_row = &mut current[..row_length(dead)];
        current_row.fill(Prospect::default());
        let seen = |successor: Block, prospect: Prospect| {
            if successor <= block && sweep == Sweep::LoopBodies { prospect.at_next_turn() } else { prospect }
        };
        for &(successor, chance) in &self.edges[block] {
            let (row, live_in) = (&self.rows[successor], self.columns.blocks[successor].live_in);
            let chance = chance * scale;
            dead -= live_in;
            if successor > block {
                add_row(current_row, chance, row);
                continue;
            }
            live_in.for_each(|column| {
                current_row[column] =
                    current_row[column].plus(chance, seen(successor, row[column])).clamped();
            });
        }
        dead.for_each(|column| current[column] = Prospect::default());
        if let &[(successor, _)] = &self.edges[block] {
            for (&argument, &prospect) in
                self.function.arguments(block).iter().zip(self.parameters(successor))
            {
                if let Some(value) = argument {
                    let sum = &mut current[self.columns.index(value)];
                    *sum = sum.plus(scale, seen(successor, prospect)).clamped();
                }
            }
        }
    }

    /// Carries the prospects from the end of the block to its start.
    fn through(
        &self,
        block: Block,
        shortages: &[Shortage],
        limits: &Limits,
        current: &mut [Prospect],
        candidates: &mut Vec<Candidate>,
    ) {
        let mut rest = self.function.block_operands(block);
        for &shortage in shortages.iter().rev() {
            let end = self.function.operand_range(shortage.inst).end;
            self.mention(end..rest.end, current);
            self.evict(block, shortage, limits, current, candidates);
            rest.end = end;
        }
        self.mention(rest, current);
    }

    #[inline]
    fn mention(&self, operands: Range<usize>, current: &mut [Prospect]) {
        for &(index, used) in self.mentions[operands].iter().rev() {
            current[index as usize] = Prospect { used, evicted: 0.0 };
        }
    }

    /// Marks the values that have least to lose at the shortage.
    fn evict(
        &self,
        block: Block,
        Shortage { inst, class, mut excess }: Shortage,
        limits: &Limits,
        current: &mut [Prospect],
        candidates: &mut Vec<Candidate>,
    ) {
        let (function, costs) = (self.function, &self.costs.raw[..]);
        let (rarity, demands) = (function.frequency(block).get().recip(), limits.demands_on(class));
        let (entering, parameters) = (self.liveness.live_in(block), function.parameters(block));
        let earlier = &function.operands.items()
            [function.block_operands(block).start..function.operand_range(inst).start];
        candidates
            .resize(candidates.len().max(entering.len() + parameters.len() + earlier.len()), Candidate(0));
        let (candidates, mut count) = (&mut candidates[..], 0);
        // Every value is written down and only some are counted, since a branch would be mispredicted.
        let mut consider = |value: Value, applies: bool| {
            let own = &costs[value.index()];
            let (Prospect { used, evicted }, demand) =
                (current[own.index as usize], demands[own.class.index() % Class::LIMIT]);
            candidates[count] = Candidate::new(used * own.of_eviction(rarity), own.index, demand);
            count += usize::from(applies & (used + evicted > 0.0) & (demand > 0));
        };
        for &value in entering {
            consider(value, true);
        }
        for &value in parameters {
            consider(value, true);
        }
        for operand in earlier {
            consider(operand.value, !operand.is_use());
        }
        let most = count.min(excess as usize);
        if most < count {
            candidates[..count].select_nth_unstable(most);
        }
        for candidate in &candidates[..most] {
            if excess > 0 {
                current[candidate.index()] = Prospect::EVICTED;
                excess -= candidate.demand();
            }
        }
    }

    /// Leaves the default prospect to the block's own values.
    fn take_entry(&mut self, block: Block, current: &mut [Prospect]) {
        let recorded = &mut self.parameters[self.function.blocks[block].parameters.range()];
        for (&parameter, recorded) in self.function.parameters(block).iter().zip(recorded) {
            *recorded = std::mem::take(&mut current[self.columns.index(parameter)]);
        }
        copy_row(&mut self.rows[block], current);
    }
}

fn add_row(sums: &mut [Prospect], chance: f32, terms: &[Prospect]) {
    for (sums, terms) in sums.as_chunks_mut::<LANES>().0.iter_mut().zip(terms.as_chunks::<LANES>().0) {
        sums.iter_mut().zip(terms).for_each(|(sum, &term)| *sum = sum.plus(chance, term));
    }
}

fn copy_row(to: &mut [Prospect], from: &[Prospect]) {
    for (to, from) in to.as_chunks_mut::<LANES>().0.iter_mut().zip(from.as_chunks::<LANES>().0) {
        to.iter_mut().zip(from).for_each(|(to, from)| *to = from.clamped());
    }
}

fn row_length(columns: ColumnSet) -> usize {
    columns.end().next_multiple_of(LANES)
}

/// Whether the block only leads from its one predecessor forwards to a join, and passes nothing.
fn splits_edge(function: &Function, block: Block) -> bool {
    function.is_lone_jump(block)
        && function.arguments(block).is_empty()
        && !function.is_join(block)
        && matches!(function.graph().successors(block), &[join] if join > block && function.is_join(join))
}

fn edges(function: &Function, is_skipped: &IndexVec<Block, bool>) -> Groups<Block, (Block, f32)> {
    let (graph, frequency) = (function.graph(), |block: &Block| function.frequency(*block).get());
    Groups::from_fn(graph.block_count(), graph.block_count() * 3 / 2, |block, edges| {
        let total: f32 = graph.successors(block).iter().map(frequency).sum();
        edges.extend(graph.successors(block).iter().map(|next| {
            let chance = (frequency(next) / total).max(NEGLIGIBLE);
            if is_skipped[*next] { (graph.successors(*next)[0], chance * fading(1)) } else { (*next, chance) }
        }));
    })
}

/// Returns [`NextUses::mentions`] and [`NextUses::costs`].
fn survey(function: &Function, columns: &Columns) -> (Vec<(u32, f32)>, IndexVec<Value, Costs>) {
    let costs = function.values.iter_enumerated().map(|(value, data)| {
        let reloading = match data.recipe {
            // Arithmetic is a little cheaper than as many loads.
            Recipe::Cheap(cost) => f32::from(cost.max(1)) * 0.875,
            Recipe::None | Recipe::Costly(_) => 1.0,
        };
        let storing = if matches!(data.recipe, Recipe::Cheap(_)) { 0.0 } else { 1.0 };
        Costs { storing, reloading, index: columns.index(value) as u32, class: data.class }
    });
    let mut costs: IndexVec<Value, Costs> = costs.collect();
    let (mut mentions, operands) = (vec![(0, 0.0); function.operands.len()], function.operands.items());
    for block in &function.blocks {
        let frequency = block.frequency.get();
        function.parameters[block.parameters]
            .iter()
            .for_each(|&parameter| costs[parameter].storing *= frequency);
        for (offset, inst) in function.insts.raw[block.first.index()..block.end.index()].iter().enumerate() {
            let (chance, range) = (fading(offset), inst.operands.range());
            for (operand, mention) in operands[range.clone()].iter().zip(&mut mentions[range]) {
                let (chance, factor) =
                    select_unpredictable(operand.is_use(), (chance, 1.0), (0.0, frequency));
                let own = &mut costs[operand.value];
                own.storing *= factor;
                *mention = (own.index, chance);
            }
        }
    }
    (mentions, costs)
}
