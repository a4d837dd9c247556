//! Why a value starts where it does, and why it is moved.

use base::Groups;

use super::{Explanation, Mention};
use crate::{Action, Constraint, Edit, Function, Inst, Location, Point, Reg, Segment, Value};

/// How many calls after a move may be the reason for it.
const CALLS_AHEAD: usize = 8;

/// Why a value starts its life where it does. The first that applies is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Nothing reads it.
    Unused,
    /// Its definition is dropped, and repeated where it is needed.
    Recomputed,
    /// It is a parameter that arrives in its slot.
    InMemory,
    /// Its definition is fixed there, as an incoming argument or a call's result is.
    DefinedThere,
    /// This instruction needs it there, as an outgoing argument or a returned value.
    NeededThere(Inst),
    /// It shares the register with this value, which saves a copy.
    Coalesced(Value),
    /// The register keeps its contents across this call.
    Survives(Inst),
    /// The register was free.
    Free,
}

/// A move between registers that the allocator inserted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub before: Inst,
    pub from: Reg,
    pub to: Reg,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The instruction needs the value in that register. The obstacle kept it from being there already.
    Operand(Option<Obstacle>),
    /// The instruction overwrites an input that is needed afterwards.
    Reuse,
    /// The value is the argument for this parameter.
    Parameter(Value, Option<Obstacle>),
    /// This call would destroy it in the old register.
    Survive(Inst),
    /// This operand of the instruction takes the old register.
    MakeWay(Value),
    /// The old register is needed later, or other paths have the value in the new one.
    Relocate,
}

/// What keeps a value from spending its life in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// It outlives this call, which destroys the register.
    Call(Inst),
    /// This instruction fixes it in another register.
    FixedElsewhere(Inst, Reg),
    /// This value has the register meanwhile.
    Occupied(Value),
}

impl Explanation<'_> {
    /// Where the value is defined, unless nothing is emitted for it.
    pub fn first_location(&self, value: Value) -> Option<Location> {
        match self.definition(value) {
            Some(Mention { inst, .. }) if self.allocation.is_dropped(inst) => None,
            Some(Mention { index, .. }) => Some(Location::Reg(self.allocation.registers[index])),
            None => {
                let start = self.liveness.segments(value).first()?.start;
                let first = self.ranges(value).iter().filter(|range| range.segment.start == start);
                // The others were written by the edits before the block's first instruction.
                let is_edited = |location| {
                    self.edits(value)
                        .iter()
                        .any(|edit| edit.before == start.inst() && edit.action.destination() == location)
                };
                first.map(|range| range.location).min_by_key(|&location| is_edited(location))
            }
        }
    }

    pub fn reason(&self, value: Value) -> Reason {
        let reg = match self.first_location(value) {
            _ if self.ranges(value).is_empty() => return Reason::Unused,
            None => return Reason::Recomputed,
            Some(Location::Slot(_)) => return Reason::InMemory,
            Some(Location::Reg(reg)) => reg,
        };
        if let Some((inst, _)) = self.fixed_mentions(value).find(|&(_, fixed)| fixed == reg) {
            let is_definition = self.definition(value).is_some_and(|definition| definition.inst == inst);
            return if is_definition { Reason::DefinedThere } else { Reason::NeededThere(inst) };
        }
        let shares =
            |&&other: &&Value| self.ranges(other).iter().any(|range| range.location == Location::Reg(reg));
        if let Some(&other) = self.relatives[value].iter().find(shares) {
            return Reason::Coalesced(other);
        }
        let kept = self.ranges(value).iter().filter(|range| range.location == Location::Reg(reg));
        let survived = kept.flat_map(|range| self.calls_within(range.segment)).next();
        survived.map_or(Reason::Free, Reason::Survives)
    }

    /// In order.
    pub fn moves(&self, value: Value) -> impl Iterator<Item = Move> {
        self.edits(value).iter().filter_map(move |&Edit { before, action, .. }| match action {
            Action::Move { from, to } => {
                Some(Move { before, from, to, purpose: self.purpose(value, before, from, to) })
            }
            _ => None,
        })
    }

    fn purpose(&self, value: Value, before: Inst, from: Reg, to: Reg) -> Purpose {
        let function = self.function;
        let (operands, registers) = (function.operands(before), self.allocation.registers(function, before));
        for (operand, &reg) in operands.iter().zip(registers) {
            match operand.constraint {
                Constraint::Fixed(_) if reg == to && operand.value == value => {
                    return Purpose::Operand(self.obstacle(value, to));
                }
                Constraint::Reuse(input) if reg == to && operands[usize::from(input)].value == value => {
                    return Purpose::Reuse;
                }
                _ => {}
            }
        }
        let block = function.block_of(before);
        if before == function.terminator(block)
            && let &[join] = function.graph().successors(block)
        {
            for (&parameter, &argument) in function.parameters(join).iter().zip(function.arguments(block)) {
                if argument == Some(value) && self.first_location(parameter) == Some(Location::Reg(to)) {
                    return Purpose::Parameter(parameter, self.obstacle(value, to));
                }
            }
        }
        let destroys = |call: Inst, reg| function.clobbers(call).overlaps(self.span(value, reg));
        let (now, life) = (Point::before(before), self.liveness.segments(value));
        let later = life[life.partition_point(|segment| segment.end <= now)..].iter();
        let calls = later
            .flat_map(|&Segment { start, end }| self.calls_within(Segment { start: start.max(now), end }));
        if let Some(call) = calls.take(CALLS_AHEAD).find(|&call| destroys(call, from) && !destroys(call, to))
        {
            return Purpose::Survive(call);
        }
        let mut others = operands.iter().map(|operand| operand.value).zip(registers);
        let taker = others
            .find(|&(other, &reg)| other != value && self.span(other, reg).overlaps(self.span(value, from)));
        taker.map_or(Purpose::Relocate, |(other, _)| Purpose::MakeWay(other))
    }

    fn obstacle(&self, value: Value, reg: Reg) -> Option<Obstacle> {
        let units = self.span(value, reg);
        let call = || self.calls_crossed(value).find(|&call| self.function.clobbers(call).overlaps(units));
        let elsewhere = || self.fixed_mentions(value).find(|&(_, fixed)| fixed != reg);
        let life = self.liveness.segments(value).iter();
        let mut occupants = life.flat_map(|&segment| self.occupants(units, segment));
        call()
            .map(Obstacle::Call)
            .or_else(|| elsewhere().map(|(inst, fixed)| Obstacle::FixedElsewhere(inst, fixed)))
            .or_else(|| occupants.find(|&other| other != value).map(Obstacle::Occupied))
    }

    fn definition(&self, value: Value) -> Option<Mention> {
        let first = self.mentions[value].first().copied();
        first.filter(|mention| !self.function.operands.items()[mention.index].is_use())
    }

    fn fixed_mentions(&self, value: Value) -> impl Iterator<Item = (Inst, Reg)> {
        self.mentions[value].iter().filter_map(|&Mention { inst, index }| {
            match self.function.operands.items()[index].constraint {
                Constraint::Fixed(reg) => Some((inst, reg)),
                Constraint::Any | Constraint::Reuse(_) => None,
            }
        })
    }
}

pub(super) fn relatives(function: &Function) -> Groups<Value, Value> {
    let mut pairs = Vec::new();
    let mut relate = |a: Value, b: Value| pairs.extend([(a, b), (b, a)].into_iter().filter(|_| a != b));
    for block in function.graph().blocks() {
        for inst in function.insts(block) {
            let operands = function.operands(inst);
            for operand in operands {
                if let Constraint::Reuse(input) = operand.constraint {
                    relate(operand.value, operands[usize::from(input)].value);
                }
            }
        }
        if let &[join] = function.graph().successors(block) {
            for (&parameter, argument) in function.parameters(join).iter().zip(function.arguments(block)) {
                argument.iter().for_each(|&argument| relate(parameter, argument));
            }
        }
    }
    Groups::from_pairs(function.value_count(), pairs.iter().copied())
}
