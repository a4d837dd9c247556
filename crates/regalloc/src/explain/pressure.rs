//! Where registers are scarce, and who gets them there.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;

use base::IndexVec;

use super::Explanation;
use crate::spill::pressure::{Limits, Phase, Pressure, measure};
use crate::{Action, Class, Function, Inst, Liveness, Location, Machine, Point, Segment, Value};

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

pub(super) struct Table {
    /// The pressure and its limit in each phase.
    pressures: IndexVec<Inst, [(Pressure, Pressure); 3]>,
    /// For each class, a tournament tree that finds the fewest spare units in any run of moments.
    tightest: [OnceCell<Vec<(i32, Moment)>>; Class::LIMIT],
}

/// Numbers the phases of all instructions, in order.
type Moment = u32;

impl Table {
    pub fn new(function: &Function, liveness: &Liveness, machine: &Machine) -> Table {
        let limits = Limits::new(function, machine);
        let mut table: IndexVec<Inst, [_; 3]> = base::index_vec![Default::default(); function.inst_count()];
        for block in function.graph().blocks() {
            measure(function, liveness, &limits, block, |inst, phase, pressure, limit| {
                table[inst][phase as usize] = (pressure, limit);
            });
        }
        Table { pressures: table, tightest: Default::default() }
    }

    fn at(&self, inst: Inst, phase: Phase, class: Class) -> Peak {
        let (pressure, limit) = self.pressures[inst][phase as usize];
        Peak { inst, class, needed: pressure.on(class) as u32, available: limit.on(class).max(0) as u32 }
    }

    fn at_moment(&self, moment: Moment, class: Class) -> (Peak, Phase) {
        let phase = PHASES[moment as usize % PHASES.len()];
        (self.at(Inst::new(moment as usize / PHASES.len()), phase, class), phase)
    }

    /// The fewest spare units, and the first moment that has so few.
    fn tightest(&self, moments: Range<Moment>, class: Class) -> Option<(i32, Moment)> {
        let count = self.pressures.len() * PHASES.len();
        let tree = self.tightest[class.index()].get_or_init(|| {
            let mut tree = vec![(0, 0); count];
            tree.extend((0..count as Moment).map(|moment| {
                let (peak, _) = self.at_moment(moment, class);
                (peak.available as i32 - peak.needed as i32, moment)
            }));
            (1..count).rev().for_each(|parent| tree[parent] = tree[2 * parent].min(tree[2 * parent + 1]));
            tree
        });
        let (mut start, mut end) = (count + moments.start as usize, count + moments.end as usize);
        let levels = std::iter::from_fn(|| {
            let edges = (start < end).then(|| tree[start].min(tree[end - 1]));
            (start, end) = (start.div_ceil(2), end / 2);
            edges
        });
        levels.min()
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
        let life = || self.liveness.segments(value).iter().map(|&segment| moments(segment)).collect();
        let (peak, phase) =
            self.worst(value, self.without_register(value)).or_else(|| self.worst(value, life()))?;

        let point = if phase == Phase::Reading { Point::before(peak.inst) } else { Point::after(peak.inst) };
        let now = Segment { start: point, end: point.next() };
        let mut winners: Vec<Value> = self.occupants(self.machine[peak.class].units, now).collect();
        let results = self.function.operands(peak.inst).iter().filter(|operand| !operand.is_use());
        let results: Vec<Value> = results.map(|operand| operand.value).collect();
        match phase {
            Phase::Reading => {}
            Phase::Clobbering => winners.retain(|winner| !results.contains(winner)),
            Phase::Writing => winners.extend(results),
        }
        winners.retain(|&winner| winner != value && self.competes(winner, peak.class));
        winners.sort_unstable();
        winners.dedup();
        let is_across_call = phase == Phase::Clobbering && !self.function.clobbers(peak.inst).is_empty();
        Some(Spill { peak, is_across_call, winners })
    }

    /// The greatest of the pressures that the value adds to at those times.
    fn worst(&self, value: Value, times: Vec<Range<Moment>>) -> Option<(Peak, Phase)> {
        let own = self.class(value);
        let is_wider = |&class: &Class| (self.machine[own].units - self.machine[class].units).is_empty();
        let classes = std::iter::once(own).chain(self.machine.classes().filter(is_wider));
        let candidates = classes.flat_map(|class| {
            times.iter().filter_map(move |run| Some((self.pressures.tightest(run.clone(), class)?, class)))
        });
        let ((_, moment), class) = candidates.min_by_key(|&(tightness, _)| tightness)?;
        Some(self.pressures.at_moment(moment, class))
    }

    /// When the value is live and has no register.
    fn without_register(&self, value: Value) -> Vec<Range<Moment>> {
        let in_registers = self.ranges(value).iter().filter(|range| {
            matches!(range.location, Location::Reg(_)) && range.segment.start < range.segment.end
        });
        let mut in_register = in_registers.map(|range| moments(range.segment)).peekable();
        let (mut gaps, mut now) = (Vec::new(), 0);
        for life in self.liveness.segments(value).iter().map(|&segment| moments(segment)) {
            now = life.start.max(now);
            while let Some(next) = in_register.next_if(|next| next.start < life.end) {
                gaps.push(now..next.start);
                now = next.end.max(now);
            }
            gaps.push(now..life.end);
        }
        gaps
    }
}

/// An instruction's clobbering counts only if the segment crosses it.
fn moments(Segment { start, end }: Segment) -> Range<Moment> {
    let moment = |point: Point, later: Phase| {
        point.inst().raw() * PHASES.len() as Moment + if point.is_after() { later as Moment } else { 0 }
    };
    moment(start, Phase::Writing)..moment(end, Phase::Clobbering)
}
