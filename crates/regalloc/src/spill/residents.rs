//! Goes through the function with the set of values that are in registers, and keeps it within the limits.
//!
//! Inside a block this is Belady's rule, weighted by cost: evict what is needed last. At a join, a value stays
//! if reloading it on the edges that lack it is cheaper than reloading it later.

use base::{Block, Groups, IndexVec, index_vec};

use super::outlook::{Outlook, Prospect, UNLIKELY};
use super::pieces::{Stay, Stays};
use super::pressure::{Limits, Pressure, Squeeze};
use crate::{Class, Constraint, Function, Inst, Liveness, Point, Role, Value};

/// Reloads on edges take more room than one after the join, and may need blocks of their own.
const COST_OF_EDGE_RELOAD: f32 = 1.3;

const NEVER: Inst = Inst::from_raw_unchecked(u32::MAX);
const ABSENT: u32 = u32::MAX;

pub(super) fn choose(
    function: &Function,
    liveness: &Liveness,
    limits: &Limits,
    squeezes: &Groups<Block, Squeeze>,
    outlook: &Outlook,
) -> Stays {
    let value_count = function.value_count();
    let mut walk = Walk {
        function,
        liveness,
        limits,
        outlook,
        stays: Stays::new(function, liveness),
        exits: Groups::with_capacity(function.blocks.len(), liveness.live_in.item_count()),
        residents: Vec::new(),
        pressure: Pressure::default(),
        positions: index_vec![ABSENT; value_count],
        last_entered: index_vec![Block::ENTRY; value_count],
        next_use: index_vec![NEVER; value_count],
        following_use: vec![NEVER; function.operands.len()],
        at_exit: index_vec![Prospect::default(); value_count],
        arrivals: index_vec![Arrival::default(); value_count],
        candidates: Vec::new(),
    };
    for block in function.graph.blocks() {
        walk.block(block, !squeezes[block].is_empty());
    }
    for join in function.graph.blocks().filter(|&block| function.is_join(block)) {
        function.graph.predecessors(join).iter().for_each(|&predecessor| walk.link(predecessor, join));
    }
    walk.stays
}

#[derive(Clone, Copy)]
struct Resident {
    value: Value,
    stay: Stay,
    is_stored: bool,
}

/// How often a value reaches a join in a register, and how often it is also missing from memory.
#[derive(Clone, Copy, Default)]
struct Arrival {
    present: f32,
    unstored: f32,
}

struct Walk<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    limits: &'a Limits<'a>,
    outlook: &'a Outlook<'a>,
    stays: Stays,
    exits: Groups<Block, Resident>,
    residents: Vec<Resident>,
    pressure: Pressure,
    /// Each value's place in `residents`.
    positions: IndexVec<Value, u32>,
    /// The latest block, other than a join, that each value is live in.
    last_entered: IndexVec<Value, Block>,
    /// Within the current block. Like the next two, it is kept only in blocks with a squeeze.
    next_use: IndexVec<Value, Inst>,
    /// For each operand, the next use of its value after its instruction.
    following_use: Vec<Inst>,
    at_exit: IndexVec<Value, Prospect>,
    arrivals: IndexVec<Value, Arrival>,
    /// Who wants a register at the current join, and how much.
    candidates: Vec<(f32, Resident)>,
}

impl Walk<'_> {
    fn block(&mut self, block: Block, is_squeezed: bool) {
        let function = self.function;
        match function.graph.predecessors(block) {
            _ if function.is_join(block) => self.enter_join(block),
            &[predecessor] => self.carry_on(predecessor, block),
            _ => {}
        }
        self.stays.entries.close();
        if is_squeezed {
            self.look_ahead(block);
        }
        function.insts(block).for_each(|inst| self.inst(block, inst, is_squeezed));
        for &argument in function.arguments(block) {
            let stay = argument.and_then(|argument| self.resident(argument)).map(|resident| resident.stay);
            self.stays.arguments.push(stay);
        }
        self.residents.iter().for_each(|resident| self.positions[resident.value] = ABSENT);
        self.exits.extend_from_slice(&self.residents);
        self.residents.clear();
        self.exits.close();
        self.pressure = Pressure::default();
    }

    /// Notes who is in a register at the end of the block, or with `false` forgets it again.
    fn recall_exit(&mut self, block: Block, remember: bool) {
        for (position, resident) in self.exits[block].iter().enumerate() {
            self.positions[resident.value] = if remember { position as u32 } else { ABSENT };
        }
    }

    fn at_recalled_exit(&self, block: Block, value: Value) -> Option<Resident> {
        self.exits[block].get(self.positions[value] as usize).copied()
    }

    fn carry_on(&mut self, predecessor: Block, block: Block) {
        self.liveness.live_in(block).iter().for_each(|&value| self.last_entered[value] = block);
        let Walk { limits, stays, exits, residents, pressure, positions, last_entered, .. } = self;
        for &resident in exits[predecessor].iter().filter(|resident| last_entered[resident.value] == block) {
            positions[resident.value] = residents.len() as u32;
            residents.push(Resident { stay: stays.enter(resident.value, Some(resident.stay)), ..resident });
            *pressure += limits.demand(resident.value);
        }
    }

    fn enter_join(&mut self, block: Block) {
        let mut candidates = std::mem::take(&mut self.candidates);
        self.weigh_candidates(block, &mut candidates);
        let mut wanted = Pressure::default();
        candidates.iter().for_each(|(_, candidate)| wanted += self.limits.demand(candidate.value));
        if wanted.exceeds(self.limits.capacity()) {
            candidates.sort_by(|a, b| b.0.total_cmp(&a.0));
        }
        for (_, mut candidate) in candidates.drain(..) {
            if !self.pressure.exceeds(self.limits.capacity() - self.limits.demand(candidate.value)) {
                if candidate.stay == Stay::NONE {
                    candidate.stay = self.stays.enter(candidate.value, None);
                }
                self.admit(candidate);
            }
        }
        self.candidates = candidates;
    }

    /// Lists the values that gain from entering the join in a register.
    fn weigh_candidates(&mut self, block: Block, candidates: &mut Vec<(f32, Resident)>) {
        let function = self.function;
        let (earlier, later) = function.split_predecessors(block);
        let sum = |blocks: &[Block]| blocks.iter().map(|&block| function.frequency(block).get()).sum::<f32>();
        let (entering, is_header) = (sum(earlier), !later.is_empty());
        let total = entering + sum(later);
        self.count_arrivals(block, earlier);

        for (&value, prospect) in self.liveness.live_in(block).iter().zip(self.outlook.live_in(block)) {
            let Arrival { present, unstored } = self.arrivals[value];
            let lacking = (entering - present) / total;
            // A header's chance of a use looks two turns ahead.
            let cost =
                if is_header { 2.0 * (lacking + prospect.evicted) } else { COST_OF_EDGE_RELOAD * lacking };
            if prospect.used > cost || cost < UNLIKELY {
                candidates.push((
                    prospect.used - cost,
                    Resident { value, stay: Stay::NONE, is_stored: unstored == 0.0 },
                ));
            }
        }
        for (&value, prospect) in function.parameters(block).iter().zip(self.outlook.parameters(block)) {
            // A parameter in memory needs its arguments stored. One in a register is itself stored if evicted.
            let Arrival { present, unstored } = self.arrivals[value];
            let cost = COST_OF_EDGE_RELOAD * (entering - present) / total + prospect.evicted;
            let gain = prospect.used + unstored / total - cost;
            let is_wanted = if is_header { prospect.is_kept_by_loop() } else { gain >= 0.0 };
            if is_wanted && self.liveness.is_ever_live(value) {
                candidates
                    .push((gain, Resident { value, stay: Stay::of_definition(value), is_stored: false }));
            }
        }
    }

    fn count_arrivals(&mut self, block: Block, predecessors: &[Block]) {
        let function = self.function;
        for &value in self.liveness.live_in(block).iter().chain(function.parameters(block)) {
            self.arrivals[value] = Arrival::default();
        }
        for &predecessor in predecessors {
            let frequency = function.frequency(predecessor).get();
            let share = |applies: bool| if applies { frequency } else { 0.0 };
            for resident in &self.exits[predecessor] {
                self.arrivals[resident.value].present += frequency;
                self.arrivals[resident.value].unstored += share(!resident.is_stored);
            }
            if function.parameters(block).is_empty() {
                continue;
            }
            self.recall_exit(predecessor, true);
            for (&parameter, &argument) in
                function.parameters(block).iter().zip(function.arguments(predecessor))
            {
                let resident = argument.and_then(|argument| self.at_recalled_exit(predecessor, argument));
                let is_unstored = resident.is_some_and(|resident| !resident.is_stored)
                    || argument.is_some_and(|argument| function.is_recomputable(argument));
                self.arrivals[parameter].present += share(resident.is_some() || argument.is_none());
                self.arrivals[parameter].unstored += share(is_unstored);
            }
            self.recall_exit(predecessor, false);
        }
    }

    fn link(&mut self, predecessor: Block, join: Block) {
        self.recall_exit(predecessor, true);
        let edge = Point::after(self.function.terminator(predecessor));
        let (exit, positions) = (&self.exits[predecessor], &self.positions);
        self.stays.link(join, edge, |value| Some(exit.get(positions[value] as usize)?.stay));
        self.recall_exit(predecessor, false);
    }

    fn look_ahead(&mut self, block: Block) {
        self.outlook.at_exit(block, &mut self.at_exit);
        for inst in self.function.insts(block).rev() {
            for (index, operand) in self.function.indexed_operands(inst) {
                self.following_use[index] = self.next_use[operand.value];
            }
            for operand in self.function.operands(inst) {
                self.next_use[operand.value] = inst;
            }
        }
    }

    fn inst(&mut self, block: Block, inst: Inst, is_squeezed: bool) {
        let function = self.function;
        let operands = function.indexed_operands(inst);
        let uses = operands.clone().filter(|(_, operand)| operand.is_use());
        let definitions = operands.clone().filter(|(_, operand)| !operand.is_use());
        let is_call = function.insts[inst].clobber_set != 0;
        for (index, operand) in uses.clone() {
            let value = operand.value;
            self.stays.operands[index] = match self.resident(value) {
                Some(resident) => resident.stay,
                None => {
                    let stay = self.stays.reload(value, Point::before(inst));
                    // Keeping a copy of a call's argument would cost as much as reloading it again.
                    if !(is_call && matches!(operand.constraint, Constraint::Fixed(_))) {
                        self.admit(Resident { value, stay, is_stored: true });
                    }
                    stay
                }
            };
        }
        if is_squeezed {
            let mut room = self.limits.capacity();
            for (_, early) in definitions.clone().filter(|(_, operand)| operand.role == Role::EarlyDef) {
                room -= self.limits.demand(early.value);
            }
            self.make_room(block, inst, room);
            uses.clone()
                .for_each(|(index, operand)| self.next_use[operand.value] = self.following_use[index]);
        }
        for (_, operand) in uses.filter(|&(index, _)| self.liveness.ends_at(index)) {
            self.dismiss(operand.value);
        }
        if is_squeezed && is_call {
            self.make_room(block, inst, self.limits.capacity_across(inst));
        }
        let mut has_unused = false;
        for (index, operand) in definitions.clone() {
            let stay = Stay::of_definition(operand.value);
            self.stays.operands[index] = stay;
            self.admit(Resident { value: operand.value, stay, is_stored: false });
            has_unused |= self.liveness.ends_at(index);
        }
        if is_squeezed {
            self.make_room(block, inst, self.limits.capacity());
        } else if !has_unused {
            return;
        }
        for (index, operand) in definitions {
            self.next_use[operand.value] = self.following_use[index];
            if self.liveness.ends_at(index) {
                self.dismiss(operand.value);
            }
        }
    }

    /// Spares the values whose next mention is this instruction. If they alone are too many, colouring says so.
    #[inline]
    fn make_room(&mut self, block: Block, inst: Inst, room: Pressure) {
        while self.pressure.exceeds(room) {
            match self.pressure.excesses(room).find_map(|(class, _)| self.victim(block, inst, class)) {
                Some(victim) => self.dismiss(victim),
                None => break,
            }
        }
    }

    fn victim(&self, block: Block, inst: Inst, class: Class) -> Option<Value> {
        let remaining = (self.function.blocks[block].end.raw() - inst.raw()) as f32;
        let frequency = self.function.frequency(block).get();
        let distance_per_cost = |resident: &&Resident| {
            let distance = match self.next_use[resident.value] {
                NEVER => remaining + self.at_exit[resident.value].distance(),
                next => (next.raw() - inst.raw()) as f32,
            };
            (distance / self.outlook.eviction_cost(resident.value, frequency, resident.is_stored)).to_bits()
        };
        let helps = |resident: &&Resident| {
            self.next_use[resident.value] != inst && self.limits.demand_on(resident.value, class) > 0
        };
        self.residents.iter().filter(helps).max_by_key(distance_per_cost).map(|resident| resident.value)
    }

    #[inline]
    fn resident(&self, value: Value) -> Option<Resident> {
        self.residents.get(self.positions[value] as usize).copied()
    }

    #[inline]
    fn admit(&mut self, resident: Resident) {
        self.positions[resident.value] = self.residents.len() as u32;
        self.residents.push(resident);
        self.pressure += self.limits.demand(resident.value);
    }

    #[inline]
    fn dismiss(&mut self, value: Value) {
        let position = std::mem::replace(&mut self.positions[value], ABSENT);
        if position != ABSENT {
            self.residents.swap_remove(position as usize);
            if let Some(moved) = self.residents.get(position as usize) {
                self.positions[moved.value] = position;
            }
            self.pressure -= self.limits.demand(value);
        }
    }
}
