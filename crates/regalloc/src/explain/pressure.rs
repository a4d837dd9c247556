//! Where registers are scarce, and who gets them there.

use std::cmp::Reverse;

use base::IndexVec;

use super::Explanation;
use crate::spill::pressure::{Limits, Phase, Pressure, measure};
use crate::{Action, Class, Function, Inst, Liveness, Location, Machine, Point, Value};

/// The units of a class that live values need at an instruction, as if nothing were spilled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peak {
    pub inst: Inst,
    pub class: Class,
    pub needed: u32,
    pub available: u32,
}

/// Why a value spends part of its life in no register.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spill {
    /// The greatest shortage in that part. There may be none: a value also gives way to fixed operands, or to
    /// a wider value, or waits in memory on a path that joins one with a shortage.
    pub peak: Peak,
    /// Only the registers that the instruction does not clobber count as available.
    pub is_across_call: bool,
    /// The values that have those registers there, in order.
    pub winners: Vec<Value>,
}

const PHASES: [Phase; 3] = [Phase::Reading, Phase::Clobbering, Phase::Writing];

/// The pressure and its limit in each phase.
pub(super) struct Table(IndexVec<Inst, [(Pressure, Pressure); 3]>);

impl Table {
    pub fn new(function: &Function, liveness: &Liveness, machine: &Machine) -> Table {
        let limits = Limits::new(function, machine);
        let mut table: IndexVec<Inst, [_; 3]> = base::index_vec![Default::default(); function.inst_count()];
        for block in function.graph.blocks() {
            measure(function, liveness, &limits, block, |inst, phase, pressure, limit| {
                table[inst][phase as usize] = (pressure, limit);
            });
        }
        Table(table)
    }

    fn at(&self, inst: Inst, phase: Phase, class: Class) -> Peak {
        let (pressure, limit) = self.0[inst][phase as usize];
        Peak { inst, class, needed: pressure.on(class) as u32, available: limit.on(class).max(0) as u32 }
    }
}

impl Explanation<'_> {
    /// The first place where most units of the class are needed, if any ever is.
    /// Values of a class whose registers are all among this one's count too.
    pub fn peak(&self, class: Class) -> Option<Peak> {
        let insts = self.function.insts.indices();
        insts
            .flat_map(|inst| {
                [Phase::Reading, Phase::Writing].map(|phase| self.pressures.at(inst, phase, class))
            })
            .filter(|peak| peak.needed > 0)
            .min_by_key(|peak| Reverse(peak.needed))
    }

    /// Whether the value is ever in a slot. One that is recomputed instead is not.
    pub fn is_in_memory(&self, value: Value) -> bool {
        self.ranges(value).iter().any(|range| matches!(range.location, Location::Slot(_)))
    }

    /// For a value that is in memory at some time, or is recomputed.
    pub fn spill(&self, value: Value) -> Option<Spill> {
        let is_recomputed =
            self.edits(value).iter().any(|edit| matches!(edit.action, Action::Recompute { .. }));
        if !is_recomputed && !self.is_in_memory(value) {
            return None;
        }
        let (peak, phase, _) = self.shortages(value).min_by_key(|&(peak, _, has_register)| {
            (has_register, i64::from(peak.available) - i64::from(peak.needed))
        })?;
        let holds = |other: Value, point| self.register_at(other, point).is_some();
        let (before, after) = (Point::before(peak.inst), Point::after(peak.inst));
        let is_defined = |other: Value| {
            self.function
                .operands(peak.inst)
                .iter()
                .any(|operand| operand.value == other && !operand.is_use())
        };
        let wins = |&other: &Value| match phase {
            _ if other == value || !self.competes(other, peak.class) => false,
            Phase::Reading => holds(other, before),
            Phase::Clobbering => holds(other, after) && !is_defined(other),
            Phase::Writing => holds(other, after) || is_defined(other),
        };
        let is_across_call = phase == Phase::Clobbering && !self.function.clobbers(peak.inst).is_empty();
        Some(Spill { peak, is_across_call, winners: self.function.values.indices().filter(wins).collect() })
    }

    /// Each pressure that the value adds to, and whether it has a register at that time.
    fn shortages(&self, value: Value) -> impl Iterator<Item = (Peak, Phase, bool)> {
        let units = self.machine[self.class(value)].units;
        let classes = move || {
            let wider =
                self.machine.classes().filter(move |&class| (units - self.machine[class].units).is_empty());
            std::iter::once(self.class(value)).chain(wider)
        };
        let mut in_register = vec![false; self.function.inst_count() * 2];
        for range in self.ranges(value).iter().filter(|range| matches!(range.location, Location::Reg(_))) {
            in_register[range.segment.indices()].fill(true);
        }
        let times = self.liveness.segments(value).iter().flat_map(|&segment| {
            let insts = (segment.start.inst().raw()..segment.end.next().inst().raw()).map(Inst::from_raw);
            insts.flat_map(|inst| PHASES.map(|phase| (inst, phase))).filter_map(move |(inst, phase)| {
                let point = if phase == Phase::Reading { Point::before(inst) } else { Point::after(inst) };
                let is_live = segment.contains(point)
                    && (phase != Phase::Clobbering || segment.crossed().contains(&inst));
                is_live.then_some((inst, phase, point))
            })
        });
        times.flat_map(move |(inst, phase, point)| {
            let has_register = in_register[point.index()];
            classes().map(move |class| (self.pressures.at(inst, phase, class), phase, has_register))
        })
    }
}
