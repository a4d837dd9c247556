//! Which values each register and slot surely holds, in the allocator's order. A value stays until it is
//! overwritten, whether or not it is still needed.
//!
//! *Points* count the allocator's edits and instructions together, and each is the moment before one of them.

use std::collections::BTreeSet;
use std::ops::Range;

use base::{Block, IndexVec, index_vec};
use regalloc::{Allocation, Edit, Function, Inst, Location, Value};
use smallvec::SmallVec;

use crate::Selected;
use crate::isa::{Reg, RegSet};
use crate::registers::{self, register};

/// A call needs a second point, for the time that the callee runs.
pub(super) const POINTS_PER_STEP: u32 = 2;

/// Reports each stretch of points for which a value is in a location.
pub(super) fn follow(
    selected: &Selected,
    allocation: &Allocation,
    mut report: impl FnMut(Value, Location, Range<u32>),
) {
    let (function, graph) = (&selected.function, selected.function.graph());
    let mut on_exit: IndexVec<Block, Option<Vec<Fact>>> = index_vec![None; graph.block_count()];
    let mut pending: BTreeSet<Block> = [Block::ENTRY].into();
    while let Some(block) = pending.pop_first() {
        let facts = agreed(graph.predecessors(block), &on_exit);
        let mut walker = Walker { function, allocation, facts, point: 0, report: |_, _, _| {} };
        walker.block(block);
        // Facts only ever get fewer.
        if on_exit[block].as_ref().is_none_or(|old| old.len() != walker.facts.len()) {
            on_exit[block] = Some(walker.facts);
            pending.extend(graph.successors(block));
        }
    }

    let mut walker = Walker { function, allocation, facts: Vec::new(), point: 0, report: &mut report };
    for block in graph.blocks() {
        walker.replace_facts(agreed(graph.predecessors(block), &on_exit));
        walker.block(block);
    }
    walker.replace_facts(Vec::new());
}

#[derive(Clone, Copy)]
struct Fact {
    location: Location,
    value: Value,
    since: u32,
}

impl Fact {
    /// Slots come first, so that a change to a register shifts few facts.
    fn key(&self) -> (u32, Value) {
        (order(self.location), self.value)
    }
}

const FIRST_REGISTER: u32 = 1 << 31;

fn order(location: Location) -> u32 {
    match location {
        Location::Slot(slot) => slot.raw(),
        Location::Reg(unit) => FIRST_REGISTER + u32::from(unit.0),
    }
}

/// What holds after all of the predecessors that have been visited.
fn agreed(predecessors: &[Block], on_exit: &IndexVec<Block, Option<Vec<Fact>>>) -> Vec<Fact> {
    let mut visited = predecessors.iter().filter_map(|&block| on_exit[block].as_ref());
    let mut facts = visited.next().cloned().unwrap_or_default();
    for others in visited {
        let mut others = &others[..];
        facts.retain(|fact| seek(&mut others, fact).is_some());
    }
    facts
}

/// Finds a fact among sorted ones, and drops those before it.
fn seek<'a>(facts: &mut &'a [Fact], wanted: &Fact) -> Option<&'a Fact> {
    *facts = &facts[facts.iter().take_while(|fact| fact.key() < wanted.key()).count()..];
    facts.first().filter(|fact| fact.key() == wanted.key())
}

struct Walker<'a, Report> {
    function: &'a Function,
    allocation: &'a Allocation,
    /// Sorted.
    facts: Vec<Fact>,
    point: u32,
    report: Report,
}

impl<Report: FnMut(Value, Location, Range<u32>)> Walker<'_, Report> {
    fn block(&mut self, block: Block) {
        let (function, all) = (self.function, self.allocation.edits());
        let mut edits = &all[all.partition_point(|edit| edit.before < function.first_inst(block))..];
        for inst in function.insts(block) {
            while let Some(edit) = edits.first().filter(|edit| edit.before == inst) {
                self.edit(edit);
                edits = &edits[1..];
            }
            match self.allocation.is_dropped(inst) {
                true => self.point += POINTS_PER_STEP,
                false => self.inst(inst),
            }
        }
        if let &[next] = function.graph().successors(block) {
            self.pass(function.arguments(block), function.parameters(next));
        }
    }

    fn edit(&mut self, edit: &Edit) {
        let copied = edit.action.source().map_or(&[][..], |source| &self.facts[self.within(source)]);
        let values: SmallVec<[Value; 4]> = copied.iter().map(|fact| fact.value).chain([edit.value]).collect();
        self.point += POINTS_PER_STEP;
        self.overwrite(edit.action.destination(), edit.value);
        values.into_iter().for_each(|value| self.add(edit.action.destination(), value));
    }

    fn inst(&mut self, inst: Inst) {
        let function = self.function;
        let operands = function.operands(inst).iter().zip(self.allocation.registers(function, inst));
        // This finds the parameters that are undefined on some way in.
        for (operand, &unit) in operands.clone().filter(|(operand, _)| operand.is_use()) {
            self.add(Location::Reg(unit), operand.value);
        }
        self.point += POINTS_PER_STEP;
        self.clobber(RegSet(function.clobbers(inst).0));
        for (operand, &unit) in operands.filter(|(operand, _)| !operand.is_use()) {
            self.overwrite(Location::Reg(unit), operand.value);
            self.add(Location::Reg(unit), operand.value);
        }
    }

    /// Each parameter is wherever its argument is, and nowhere else.
    fn pass(&mut self, arguments: &[Option<Value>], parameters: &[Value]) {
        let (Some(&first), Some(&last)) = (parameters.first(), parameters.last()) else { return };
        let pairs = arguments.iter().zip(parameters).filter_map(|(&argument, &to)| Some((argument?, to)));
        let mut pairs: SmallVec<[(Value, Value); 8]> = pairs.collect();
        pairs.sort_unstable();
        // A block's parameters are numbered in a row.
        let mut facts: Vec<_> =
            self.facts.iter().filter(|it| !(first..=last).contains(&it.value)).copied().collect();
        for fact in &self.facts {
            let rest = pairs[pairs.partition_point(|&(argument, _)| argument < fact.value)..].iter();
            let received = rest.take_while(|&&(argument, _)| argument == fact.value);
            facts.extend(received.map(|&(_, value)| Fact { value, ..*fact }));
        }
        facts.sort_by_key(Fact::key);
        self.replace_facts(facts);
    }

    /// Replaces the facts. Those that it had already go on.
    fn replace_facts(&mut self, mut facts: Vec<Fact>) {
        let mut old = &self.facts[..];
        facts
            .iter_mut()
            .for_each(|fact| fact.since = seek(&mut old, fact).map_or(self.point, |old| old.since));
        let mut new = &facts[..];
        for fact in self.facts.iter().filter(|fact| seek(&mut new, fact).is_none()) {
            (self.report)(fact.value, fact.location, fact.since..self.point);
        }
        self.facts = facts;
    }

    fn within(&self, location: Location) -> Range<usize> {
        let start = self.facts.partition_point(|fact| order(fact.location) < order(location));
        start..start + self.facts[start..].iter().take_while(|fact| fact.location == location).count()
    }

    fn add(&mut self, location: Location, value: Value) {
        let fact = Fact { location, value, since: self.point };
        if let Err(position) = self.facts.binary_search_by_key(&fact.key(), Fact::key) {
            self.facts.insert(position, fact);
        }
    }

    fn overwrite(&mut self, location: Location, by: Value) {
        match location {
            Location::Reg(unit) if register(unit).is_float() => {
                self.clobber(span(self.function, register(unit), by))
            }
            _ => {
                for fact in self.facts.drain(self.within(location)) {
                    (self.report)(fact.value, location, fact.since..self.point);
                }
            }
        }
    }

    fn clobber(&mut self, registers: RegSet) {
        if registers.is_empty() {
            return;
        }
        let function = self.function;
        let start = self.facts.partition_point(|fact| order(fact.location) < FIRST_REGISTER);
        let is_hit = |fact: &mut Fact| match fact.location {
            Location::Reg(unit) => span(function, register(unit), fact.value).intersects(registers),
            Location::Slot(_) => false,
        };
        for fact in self.facts.extract_if(start.., is_hit) {
            (self.report)(fact.value, fact.location, fact.since..self.point);
        }
    }
}

fn span(function: &Function, first: Reg, value: Value) -> RegSet {
    RegSet::run(first, registers::class(function.class(value)).width())
}
