//! Proves an allocation right. It shares no code with the allocator, and needs no liveness.
//!
//! Each use makes a *demand*: this value must be in this location. Demands travel backwards. A move turns one
//! for its destination into one for its source, and an edge turns one for a parameter into one for the argument.
//! A definition or recomputation of the right value in the right register meets it. Any other write to the
//! location is a fault, and so is reaching the start of the function.

mod rules;

use std::collections::BinaryHeap;

use base::{Block, IndexVec, index_vec};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::verify::{require, verify};
use crate::{
    Allocation, Edit, Fault, Function, Inst, Location, Machine, Point, Reg, RegSet, Segment, Slot, Value,
};

/// Checks the function against its contract, and then that every use reads the right value on every path.
pub fn check(function: &Function, machine: &Machine, allocation: &Allocation) -> Result<(), Fault> {
    verify(function, machine)?;
    rules::check(function, machine, allocation)?;
    trace(function, machine, allocation, &mut |_, _, _| {})
}

/// Reports where each value is found, from each write to the last read. Segments may overlap or be empty.
pub(crate) fn trace(
    function: &Function,
    machine: &Machine,
    allocation: &Allocation,
    report: &mut dyn FnMut(Value, Location, Segment),
) -> Result<(), Fault> {
    let mut tracer = Tracer {
        function,
        machine,
        allocation,
        report,
        in_registers: Vec::new(),
        in_slots: FxHashMap::default(),
        slot_owners: FxHashMap::default(),
    };
    let mut at_exit: IndexVec<Block, Vec<(Value, Location)>> = index_vec![Vec::new(); function.blocks.len()];
    let mut is_visited = index_vec![false; function.blocks.len()];
    let mut passed_on = FxHashSet::default();
    let mut pending: BinaryHeap<Block> = function.graph().blocks().collect();
    while let Some(block) = pending.pop() {
        let is_first_visit = !std::mem::replace(&mut is_visited[block], true);
        let mut demands = tracer.block(block, std::mem::take(&mut at_exit[block]), is_first_visit)?;
        if let (Block::ENTRY, Some((value, location))) = (block, demands.first()) {
            let message = format!("nothing puts {value} in {location}");
            return Err(Fault { inst: function.first_inst(block), message });
        }
        // Every cycle has a block with several predecessors.
        let predecessors = function.graph().predecessors(block);
        demands.retain(|&demand| predecessors.len() == 1 || passed_on.insert((block, demand)));
        if demands.is_empty() {
            continue;
        }
        let positions: FxHashMap<Value, usize> =
            function.parameters(block).iter().copied().zip(0..).collect();
        for &predecessor in predecessors {
            let was_idle = at_exit[predecessor].is_empty() && is_visited[predecessor];
            at_exit[predecessor].extend(demands.iter().filter_map(|&(value, location)| {
                let argument =
                    positions.get(&value).map(|&position| function.arguments(predecessor)[position]);
                Some((argument.unwrap_or(Some(value))?, location))
            }));
            if was_idle && !at_exit[predecessor].is_empty() {
                pending.push(predecessor);
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Demand {
    value: Value,
    until: Point,
}

struct Tracer<'a> {
    function: &'a Function,
    machine: &'a Machine,
    allocation: &'a Allocation,
    report: &'a mut dyn FnMut(Value, Location, Segment),
    in_registers: Vec<(Reg, RegSet, Demand)>,
    in_slots: FxHashMap<Slot, SmallVec<[Demand; 1]>>,
    /// Kept if the function may not share slots.
    slot_owners: FxHashMap<Slot, Value>,
}

impl Tracer<'_> {
    /// Takes demands from the end of the block to its start. The block's own are made on the first visit.
    fn block(
        &mut self,
        block: Block,
        at_exit: Vec<(Value, Location)>,
        is_first_visit: bool,
    ) -> Result<Vec<(Value, Location)>, Fault> {
        let function = self.function;
        let terminator = function.terminator(block);
        for (value, location) in at_exit {
            self.demand(value, location, Point::after(terminator).next());
        }
        let all = self.allocation.edits();
        let mut edits = &all[..all.partition_point(|edit| edit.before <= terminator)];
        for inst in function.insts(block).rev() {
            let is_jump = inst == terminator && function.ends_in_jump(block);
            if !is_jump && !self.allocation.is_dropped(inst) {
                self.inst(inst, is_first_visit)?;
            }
            while let [rest @ .., edit] = edits
                && edit.before == inst
            {
                self.edit(*edit)?;
                edits = rest;
            }
        }

        let registers = self.in_registers.drain(..).map(|(reg, _, demand)| (Location::Reg(reg), demand));
        let slots = std::mem::take(&mut self.in_slots).into_iter();
        let slots =
            slots.flat_map(|(slot, all)| all.into_iter().map(move |demand| (Location::Slot(slot), demand)));
        let start = Point::before(function.first_inst(block));
        let mut at_entry = Vec::new();
        for (location, Demand { value, until }) in registers.chain(slots) {
            (self.report)(value, location, Segment { start, end: until });
            at_entry.push((value, location));
        }
        Ok(at_entry)
    }

    fn inst(&mut self, inst: Inst, makes_demands: bool) -> Result<(), Fault> {
        let function = self.function;
        let operands = function.operands(inst).iter().zip(self.allocation.registers(function, inst));
        for (operand, &reg) in operands.clone().filter(|(operand, _)| !operand.is_use()) {
            self.write(operand.value, Location::Reg(reg), Point::after(inst))?;
        }
        let clobbers = function.clobbers(inst);
        for &(reg, units, Demand { value, .. }) in &self.in_registers {
            require!(!units.overlaps(clobbers), inst, "this destroys {value} in {reg:?}");
            let is_allowed = self.machine[function.class(value)].starts.contains(reg);
            require!(is_allowed, inst, "{value} stays in {reg:?}, which is outside its class");
        }
        if !function.shares_slots && !clobbers.is_empty() {
            for (&slot, demands) in &self.in_slots {
                for &Demand { value, .. } in demands {
                    let owner = *self.slot_owners.entry(slot).or_insert(value);
                    require!(owner == value, inst, "{owner} and {value} share {slot}");
                }
            }
        }
        for (operand, &reg) in operands.filter(|(operand, _)| makes_demands && operand.is_use()) {
            self.demand(operand.value, Location::Reg(reg), Point::after(inst));
        }
        Ok(())
    }

    fn edit(&mut self, edit: Edit) -> Result<(), Fault> {
        let point = Point::before(edit.before);
        if self.write(edit.value, edit.action.destination(), point)?
            && let Some(source) = edit.action.source()
        {
            self.demand(edit.value, source, point);
        }
        if edit.action.source().is_none() && !self.function.is_recomputable(edit.value) {
            for &(reg, units, Demand { value, .. }) in &self.in_registers {
                let is_spared = !units.overlaps(self.machine.temporaries());
                require!(is_spared, edit.before, "recomputing {} destroys {value} in {reg:?}", edit.value);
            }
        }
        Ok(())
    }

    fn units(&self, value: Value, reg: Reg) -> RegSet {
        self.machine[self.function.class(value)].span(reg)
    }

    fn demand(&mut self, value: Value, location: Location, until: Point) {
        let demand = Demand { value, until };
        match location {
            Location::Reg(reg) => {
                if !self.in_registers.iter().any(|&(other, _, demand)| other == reg && demand.value == value)
                {
                    self.in_registers.push((reg, self.units(value, reg), demand));
                }
            }
            Location::Slot(slot) => {
                let demands = self.in_slots.entry(slot).or_default();
                if demands.iter().all(|demand| demand.value != value) {
                    demands.push(demand);
                }
            }
        }
    }

    /// Returns whether the write met a demand.
    fn write(&mut self, value: Value, location: Location, start: Point) -> Result<bool, Fault> {
        let affected: SmallVec<[(Location, Demand); 2]> = match location {
            Location::Reg(reg) => {
                let written = self.units(value, reg);
                let affected = self.in_registers.extract_if(.., |(_, units, _)| units.overlaps(written));
                affected.map(|(reg, _, demand)| (Location::Reg(reg), demand)).collect()
            }
            Location::Slot(slot) => {
                self.in_slots.remove(&slot).into_iter().flatten().map(|demand| (location, demand)).collect()
            }
        };
        for &(place, Demand { value: wanted, until }) in &affected {
            let is_met = (wanted, place) == (value, location);
            require!(is_met, start.inst(), "{value} in {location} overwrites {wanted} in {place}");
            (self.report)(value, location, Segment { start, end: until });
        }
        Ok(!affected.is_empty())
    }
}
