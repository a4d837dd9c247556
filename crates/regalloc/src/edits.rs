//! Turns a colouring into edits. Before each instruction come the stores, then the moves.

mod parallel_move;
mod remat;
mod slots;
mod stores;

use base::{Block, IndexVec};

use self::parallel_move::{Sequencer, Transfer};
use crate::color::{Assignment, Coloring, Eviction};
use crate::spill::Plan;
use crate::{Allocation, Function, Liveness, Location, Machine, Reg, RegSet, Slot, Value};

pub(crate) fn finish(
    function: &Function,
    liveness: &Liveness,
    plan: &Plan,
    machine: &Machine,
    mut coloring: Coloring,
) -> Allocation {
    let mut evictions = std::mem::take(&mut coloring.evictions);
    let edge = |block| match function.graph().successors(block) {
        &[join] if function.is_join(join) => Some(Edge { function, plan, coloring: &coloring, block, join }),
        _ => None,
    };
    let edges: Vec<Edge> =
        function.graph().blocks().filter_map(edge).filter(|edge| !edge.is_seamless()).collect();
    edges.iter().for_each(|edge| edge.add_evictions(&mut evictions));
    let dead = remat::choose(function, liveness, plan, machine, &coloring, &edges, &mut evictions);
    let (slot_of, shapes) = slots::assign(function, liveness, machine, &coloring, &evictions);
    let spill_slots = SpillSlots { function, slot_of };

    let mut sequencer = Sequencer::new(machine, shapes);
    for parallel_move in &coloring.parallel_moves {
        for load in coloring.loads_of(parallel_move) {
            spill_slots.transfer(&mut sequencer, load.value, load.from, Location::Reg(load.to));
        }
        sequencer.run(parallel_move.before, parallel_move.untouchable);
    }
    edges.iter().for_each(|edge| edge.sequence(&spill_slots, &mut sequencer, &mut evictions));
    let (moves, slots) = sequencer.finish();

    let mut edits = stores::place(function, liveness, plan, &coloring, &spill_slots.slot_of, evictions);
    edits.extend(moves);
    edits.sort_by_key(|edit| edit.before);
    let mut dropped = coloring.dropped;
    dropped.extend(dead);
    dropped.sort();
    dropped.dedup();
    Allocation { registers: coloring.registers, edits, slots, dropped }
}

/// Where values are kept while they are in no register.
struct SpillSlots<'a> {
    function: &'a Function,
    /// Empty if nothing has a slot.
    slot_of: IndexVec<Value, Option<Slot>>,
}

impl SpillSlots<'_> {
    fn slot(&self, value: Value) -> Option<Location> {
        self.slot_of.get(value).copied().flatten().map(Location::Slot)
    }

    #[inline]
    fn transfer(&self, sequencer: &mut Sequencer, value: Value, from: Option<Reg>, to: Location) {
        let from = from.map(Location::Reg).or_else(|| self.slot(value));
        let transfer = Transfer { value, class: self.function.class(value), from, to };
        if from.is_none() && !self.function.is_recomputable(value) {
            sequencer.add_last(transfer);
        } else {
            sequencer.add(transfer);
        }
    }
}

/// A jump to a join.
#[derive(Clone, Copy)]
struct Edge<'a> {
    function: &'a Function,
    plan: &'a Plan<'a>,
    coloring: &'a Coloring,
    block: Block,
    join: Block,
}

impl Edge<'_> {
    /// Whether the join finds everything as this block leaves it.
    fn is_seamless(&self) -> bool {
        let arrivals = &self.coloring.entry_assignments[self.plan.pieces.live_in.range(self.join)];
        self.coloring.exits(self.block).starts_with(arrivals)
            && self.passed().all(|(_, from, _, to)| from.reg == to.reg && to.reg.is_some())
    }

    /// The values that are meant to enter the join in a register, with their assignments before and after.
    fn carried(&self) -> impl Iterator<Item = (Value, Assignment, Assignment)> {
        let pieces = &self.plan.pieces;
        let arrivals = &self.coloring.entry_assignments[pieces.live_in.range(self.join)];
        let assignments = self.coloring.exits(self.block).iter().zip(arrivals);
        let values = pieces.live_in(self.join).iter().map(|&piece| self.plan.renaming.value(piece));
        values.zip(assignments).map(|(value, (&from, &to))| (value, from, to))
    }

    /// The defined arguments and their parameters, with their assignments.
    fn passed(&self) -> impl Iterator<Item = (Value, Assignment, Value, Assignment)> {
        let function = self.function;
        let exits = &self.coloring.exits(self.block)[self.plan.pieces.live_in(self.join).len()..];
        let arrivals = &self.coloring.parameter_assignments[function.blocks[self.join].parameters.range()];
        let arguments = function.arguments(self.block).iter().zip(exits);
        let parameters = function.parameters(self.join).iter().zip(arrivals);
        arguments
            .zip(parameters)
            .filter_map(|((&argument, &from), (&parameter, &to))| Some((argument?, from, parameter, to)))
    }

    fn eviction(&self, value: Value, assignment: Assignment) -> Option<Eviction> {
        let reg = assignment.reg.filter(|_| !assignment.is_stored)?;
        Some(Eviction { value, reg, block: self.block, before: self.function.terminator(self.block) })
    }

    /// Evicts the values that the join expects in their slots.
    fn add_evictions(&self, evictions: &mut Vec<Eviction>) {
        let expected = self.carried().filter(|(_, _, to)| to.is_stored);
        evictions.extend(expected.filter_map(|(value, from, _)| self.eviction(value, from)));
    }

    fn sequence(&self, spill_slots: &SpillSlots, sequencer: &mut Sequencer, evictions: &mut Vec<Eviction>) {
        let stays = |from: Assignment, to: Assignment| from.reg == to.reg;
        if self.carried().all(|(_, from, to)| stays(from, to))
            && self.passed().all(|(_, from, _, to)| stays(from, to) && to.reg.is_some())
        {
            return;
        }
        for (value, from, to) in self.carried() {
            if let Some(to) = to.reg {
                spill_slots.transfer(sequencer, value, from.reg, Location::Reg(to));
            }
        }
        for (argument, from, parameter, to) in self.passed() {
            match to.reg.map(Location::Reg).or_else(|| spill_slots.slot(parameter)) {
                // Nothing uses the parameter.
                None => {}
                to if to == spill_slots.slot(argument) => evictions.extend(self.eviction(argument, from)),
                Some(to) => spill_slots.transfer(sequencer, argument, from.reg, to),
            }
        }
        sequencer.run(self.function.terminator(self.block), RegSet::EMPTY);
    }
}
