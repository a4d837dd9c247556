//! Turns a colouring into edits. Before each instruction come the stores, then the moves.

mod parallel_move;
mod slots;
mod stores;

use base::{Block, IndexVec};

use self::parallel_move::{Sequencer, Transfer};
use crate::color::{Coloring, Release, Seat};
use crate::spill::Plan;
use crate::{Allocation, Function, Liveness, Location, Machine, Reg, RegSet, Slot, Value};

pub(crate) fn finish(
    function: &Function,
    liveness: &Liveness,
    plan: &Plan,
    machine: &Machine,
    mut coloring: Coloring,
) -> Allocation {
    let mut releases = std::mem::take(&mut coloring.releases);
    let edge = |block| match function.graph.successors(block) {
        &[join] if function.is_join(join) => Some(Edge { function, plan, coloring: &coloring, block, join }),
        _ => None,
    };
    let edges: Vec<Edge> =
        function.graph.blocks().filter_map(edge).filter(|edge| !edge.is_seamless()).collect();
    edges.iter().for_each(|edge| edge.add_releases(&mut releases));
    let (slot_of, shapes) = slots::assign(function, liveness, machine, &coloring, &releases);
    let keeping = Keeping { function, slot_of };

    let mut sequencer = Sequencer::new(machine, shapes);
    for shuffle in &coloring.shuffles {
        for load in &coloring.loads[shuffle.loads.start as usize..shuffle.loads.end as usize] {
            sequencer.add(keeping.transfer(load.value, load.from, Location::Reg(load.to)));
        }
        sequencer.run(shuffle.before, shuffle.untouchable);
    }
    edges.iter().for_each(|edge| edge.sequence(&keeping, &mut sequencer, &mut releases));
    let (moves, slots) = sequencer.finish();

    let mut edits = stores::place(function, liveness, plan, &coloring, &keeping.slot_of, releases);
    edits.extend(moves);
    edits.sort_by_key(|edit| edit.before);
    Allocation { registers: coloring.registers, edits, slots, dropped: coloring.dropped }
}

/// Where values are kept while they are in no register.
struct Keeping<'a> {
    function: &'a Function,
    /// Empty if nothing has a slot.
    slot_of: IndexVec<Value, Option<Slot>>,
}

impl Keeping<'_> {
    fn slot(&self, value: Value) -> Option<Location> {
        self.slot_of.get(value).copied().flatten().map(Location::Slot)
    }

    fn transfer(&self, value: Value, from: Option<Reg>, to: Location) -> Transfer {
        let from = from.map(Location::Reg).or_else(|| self.slot(value));
        Transfer { value, class: self.function.class(value), from, to }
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
        let arrivals = &self.coloring.entry_seats[self.plan.pieces.live_in.range(self.join)];
        self.coloring.departures(self.block).starts_with(arrivals)
            && self.passed().all(|(_, from, _, to)| from.reg == to.reg && to.reg.is_some())
    }

    /// The values that are meant to enter the join in a register, with their seats before and after.
    fn carried(&self) -> impl Iterator<Item = (Value, Seat, Seat)> {
        let pieces = &self.plan.pieces;
        let arrivals = &self.coloring.entry_seats[pieces.live_in.range(self.join)];
        let seats = self.coloring.departures(self.block).iter().zip(arrivals);
        let values = pieces.live_in(self.join).iter().map(|&piece| self.plan.renaming.value(piece));
        values.zip(seats).map(|(value, (&from, &to))| (value, from, to))
    }

    /// The defined arguments and their parameters, with their seats.
    fn passed(&self) -> impl Iterator<Item = (Value, Seat, Value, Seat)> {
        let function = self.function;
        let departures = &self.coloring.departures(self.block)[self.plan.pieces.live_in(self.join).len()..];
        let arrivals = &self.coloring.parameter_seats[function.blocks[self.join].parameters.range()];
        let arguments = function.arguments(self.block).iter().zip(departures);
        let parameters = function.parameters(self.join).iter().zip(arrivals);
        arguments
            .zip(parameters)
            .filter_map(|((&argument, &from), (&parameter, &to))| Some((argument?, from, parameter, to)))
    }

    fn release(&self, value: Value, seat: Seat) -> Option<Release> {
        let reg = seat.reg.filter(|_| !seat.is_safe)?;
        Some(Release { value, reg, block: self.block, before: self.function.terminator(self.block) })
    }

    /// Releases the values that the join expects in their slots.
    fn add_releases(&self, releases: &mut Vec<Release>) {
        let expected = self.carried().filter(|(_, _, to)| to.is_safe);
        releases.extend(expected.filter_map(|(value, from, _)| self.release(value, from)));
    }

    fn sequence(&self, keeping: &Keeping, sequencer: &mut Sequencer, releases: &mut Vec<Release>) {
        let stays = |from: Seat, to: Seat| from.reg == to.reg;
        if self.carried().all(|(_, from, to)| stays(from, to))
            && self.passed().all(|(_, from, _, to)| stays(from, to) && to.reg.is_some())
        {
            return;
        }
        for (value, from, to) in self.carried() {
            if let Some(to) = to.reg {
                sequencer.add(keeping.transfer(value, from.reg, Location::Reg(to)));
            }
        }
        for (argument, from, parameter, to) in self.passed() {
            match to.reg.map(Location::Reg).or_else(|| keeping.slot(parameter)) {
                // Nothing uses the parameter.
                None => {}
                to if to == keeping.slot(argument) => releases.extend(self.release(argument, from)),
                Some(to) => sequencer.add(keeping.transfer(argument, from.reg, to)),
            }
        }
        sequencer.run(self.function.terminator(self.block), RegSet::EMPTY);
    }
}
