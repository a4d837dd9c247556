//! Counts the units that live values need, and finds where there are too few.

use std::array;
use std::ops::{Add, AddAssign, BitOr, Sub, SubAssign};

use base::{Block, Groups};

use crate::function::{InstData, ValueData};
use crate::{Class, Function, Inst, Liveness, Machine, RegSet, Role, Value};

/// For each class, a number of its units. A value counts against every class that has all the units of its own.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pressure([i32; Class::LIMIT]);

impl Pressure {
    #[inline]
    pub fn on(self, class: Class) -> i32 {
        self.0[class.index() % Class::LIMIT]
    }

    #[inline]
    pub fn exceeds(self, limit: Pressure) -> bool {
        (limit - self).is_negative()
    }

    #[inline]
    fn is_negative(self) -> bool {
        self.0.into_iter().fold(0, BitOr::bitor) < 0
    }

    #[inline]
    fn only_if(self, applies: bool) -> Pressure {
        Pressure(self.0.map(|units| units & -i32::from(applies)))
    }

    /// The classes on which this is above the limit.
    pub fn excesses(self, limit: Pressure) -> impl Iterator<Item = (Class, i32)> {
        let excesses =
            (0..Class::LIMIT as u8).map(move |class| (Class(class), (self - limit).on(Class(class))));
        excesses.filter(|&(_, excess)| excess > 0)
    }
}

impl Add for Pressure {
    type Output = Pressure;

    #[inline]
    fn add(self, other: Pressure) -> Pressure {
        Pressure(array::from_fn(|class| self.0[class] + other.0[class]))
    }
}

impl Sub for Pressure {
    type Output = Pressure;

    #[inline]
    fn sub(self, other: Pressure) -> Pressure {
        Pressure(array::from_fn(|class| self.0[class] - other.0[class]))
    }
}

impl AddAssign for Pressure {
    #[inline]
    fn add_assign(&mut self, other: Pressure) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline]
    fn sub_assign(&mut self, other: Pressure) {
        *self = *self - other;
    }
}

pub(crate) struct Limits<'a> {
    values: &'a [ValueData],
    demands: [Pressure; Class::LIMIT],
    /// What is left by each of the function's sets of clobbers.
    capacities: Vec<Pressure>,
    /// So many values have registers whatever their classes.
    pub always_fitting: usize,
}

impl<'a> Limits<'a> {
    pub fn new(function: &'a Function, machine: &Machine) -> Limits<'a> {
        let per_class = |units: &dyn Fn(Class) -> u32| {
            let mut pressure = Pressure::default();
            machine.classes().for_each(|class| pressure.0[class.index()] = units(class) as i32);
            pressure
        };
        let mut demands = [Pressure::default(); Class::LIMIT];
        for own in machine.classes() {
            let width = u32::from(machine[own].width);
            demands[own.index()] = per_class(&|class| {
                if (machine[own].units - machine[class].units).is_empty() { width } else { 0 }
            });
        }
        let capacity = |&clobbers: &RegSet| per_class(&|class| (machine[class].units - clobbers).len());
        let capacities: Vec<Pressure> = function.clobber_sets.iter().map(capacity).collect();
        let all = capacities[0];
        let fitting = |demand: Pressure| {
            (0..Class::LIMIT).filter_map(move |class| all.0[class].checked_div(demand.0[class]))
        };
        let always_fitting = demands.into_iter().flat_map(fitting).min().unwrap_or(0) as usize;
        Limits { values: &function.values.raw, demands, capacities, always_fitting }
    }

    /// Keeps the values with the highest gains that all have registers at once.
    pub fn keep_best(&self, candidates: &mut Vec<(f32, Value)>) {
        candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut pressure = Pressure::default();
        candidates.retain(|&(_, value)| {
            let fits = !(pressure + self.demand(value)).exceeds(self.capacity());
            pressure += self.demand(value).only_if(fits);
            fits
        });
    }

    #[inline]
    pub fn demand(&self, value: Value) -> Pressure {
        self.demands[self.values[value.index()].class.index() % Class::LIMIT]
    }

    #[inline]
    pub fn demand_on(&self, value: Value, class: Class) -> i32 {
        self.demand(value).on(class)
    }

    /// What a value of each class needs of this one.
    #[inline]
    pub fn demands_on(&self, class: Class) -> [i32; Class::LIMIT] {
        self.demands.map(|demand| demand.on(class))
    }

    #[inline]
    pub fn capacity(&self) -> Pressure {
        self.capacities[0]
    }

    /// The room for values that outlive the instruction.
    #[inline]
    pub fn capacity_across(&self, inst: &InstData) -> Pressure {
        self.capacities[usize::from(inst.clobber_set)]
    }
}

/// The instruction of a block at which a class is shortest of units.
#[derive(Clone, Copy)]
pub(super) struct Shortage {
    pub inst: Inst,
    pub class: Class,
    pub excess: i32,
}

pub(super) fn shortages(
    function: &Function,
    liveness: &Liveness,
    limits: &Limits,
) -> Groups<Block, Shortage> {
    let mut shortages = Groups::with_capacity(function.blocks.len(), 0);
    let mut worst: Vec<Shortage> = Vec::new();
    let mut suspects = &suspects(function, liveness, limits)[..];
    for block in function.graph().blocks() {
        let count = suspects.iter().take_while(|&&inst| inst <= function.terminator(block)).count();
        suspects = &suspects[count..];
        // A lone jump needs no more than the blocks around it.
        if count == 0 || function.is_lone_jump(block) {
            shortages.close();
            continue;
        }
        measure(function, liveness, limits, block, |inst, _, pressure, limit| {
            if pressure.exceeds(limit) {
                for (class, excess) in pressure.excesses(limit) {
                    keep_worse(&mut worst, Shortage { inst, class, excess });
                }
            }
        });
        shortages.extend(worst.drain(..));
        shortages.close();
    }
    shortages
}

/// The instructions that may be short of units, by a quick count of the segments at each point.
fn suspects(function: &Function, liveness: &Liveness, limits: &Limits) -> Vec<Inst> {
    let mut changes = vec![Pressure::default(); function.inst_count() * 2 + 1];
    for value in function.values.indices() {
        let demand = limits.demand(value);
        for segment in liveness.segments(value) {
            changes[segment.start.index()] += demand;
            changes[segment.end.index()] -= demand;
        }
    }
    // An unused recomputable value has no segment, but it counts where it is defined.
    let room = limits.demands.iter().fold(limits.capacity(), |room, &demand| room - demand);
    let (mut after, mut suspects) = (Pressure::default(), Vec::new());
    for ((inst, data), &[reading, writing]) in function.insts.iter_enumerated().zip(changes.as_chunks().0) {
        let before = after + reading;
        after = before + writing;
        let exceeds_across = |pressure: Pressure| pressure.exceeds(limits.capacity_across(data));
        if before.exceeds(room) | after.exceeds(room)
            || data.clobber_set != 0 && exceeds_across(before) && exceeds_across(after)
        {
            suspects.push(inst);
        }
    }
    suspects
}

/// The three times at which an instruction can be short of registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    Reading,
    Clobbering,
    Writing,
}

/// Reports the pressure and its limit in each phase of each instruction, as if nothing were spilled.
#[inline]
pub(crate) fn measure(
    function: &Function,
    liveness: &Liveness,
    limits: &Limits,
    block: Block,
    mut report: impl FnMut(Inst, Phase, Pressure, Pressure),
) {
    let capacity = limits.capacity();
    let mut pressure = Pressure::default();
    for &value in function.parameters(block) {
        pressure += limits.demand(value).only_if(liveness.is_ever_live(value));
    }
    for &value in liveness.live_in(block) {
        pressure += limits.demand(value);
    }
    for inst in function.insts(block) {
        let [mut early, mut ended, mut defined, mut unused] = [Pressure::default(); 4];
        let data = &function.insts[inst];
        for (operand, &ends) in
            function.operands[data.operands].iter().zip(&liveness.ranges.ends[data.operands.range()])
        {
            let demand = limits.demand(operand.value);
            ended += demand.only_if(ends & operand.is_use());
            unused += demand.only_if(ends & !operand.is_use());
            defined += demand.only_if(!operand.is_use());
            early += demand.only_if(operand.role == Role::EarlyDef);
        }
        report(inst, Phase::Reading, pressure, capacity - early);
        pressure -= ended;
        report(inst, Phase::Clobbering, pressure, limits.capacity_across(data));
        pressure += defined;
        report(inst, Phase::Writing, pressure, capacity);
        pressure -= unused;
    }
}

/// Keeps `worst` in the order of the instructions.
fn keep_worse(worst: &mut Vec<Shortage>, new: Shortage) {
    match worst.iter().position(|old| old.class == new.class) {
        Some(position) if worst[position].excess >= new.excess => return,
        Some(position) => _ = worst.remove(position),
        None => {}
    }
    worst.push(new);
}
