//! Goes through the function with the set of values that are in registers, and keeps it within the limits.
//!
//! Inside a block this is Belady's rule, weighted by cost: evict what is needed last. At a join, a value stays
//! if reloading it on the edges that lack it is cheaper than reloading it later.

use base::{Block, Groups, IndexVec, index_vec};

use super::columns::{COLUMNS, ColumnSet, Columns};
use super::next_use::{NextUses, Prospect, UNLIKELY};
use super::pressure::{Limits, Phase, Pressure, Shortage};
use crate::{Class, Constraint, Function, Inst, Liveness, Point, Role, Value};

/// Reloads on edges take more room than one after the join, and may need blocks of their own.
const COST_OF_EDGE_RELOAD: f32 = 1.3;

const NEVER: Inst = Inst::from_raw_unchecked(u32::MAX);
const ABSENT: u32 = u32::MAX;

/// When each value is in a register.
pub(super) struct Residency {
    pub blocks: IndexVec<Block, BlockState>,
    /// In order, each with the position of the operand that needs it.
    pub reloads: Vec<(Point, u32)>,
    /// Parallel to the function's arguments.
    pub arguments: Vec<Presence>,
}

/// Sets of values that are in registers.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// Those that enter in one and are read from it.
    pub used: ColumnSet,
    /// Those that enter in one and are not evicted.
    pub kept: ColumnSet,
    pub exit: ColumnSet,
    /// Those of `exit` that may not be in their slots.
    unstored: ColumnSet,
}

/// Whether a value is in a register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Absent,
    Stored,
    Unstored,
}

pub(super) fn choose(
    function: &Function,
    liveness: &Liveness,
    columns: &Columns,
    limits: &Limits,
    shortages: &Groups<Block, Shortage>,
    next_uses: &NextUses,
) -> Residency {
    let mut walk = Walk {
        function,
        liveness,
        columns,
        limits,
        next_uses,
        result: Residency {
            blocks: IndexVec::with_capacity(function.blocks.len()),
            reloads: Vec::new(),
            arguments: vec![Presence::Absent; function.arguments.len()],
        },
        block: Block::ENTRY,
        state: BlockState::default(),
        parameters: Vec::new(),
        residents: Vec::new(),
        pressure: Pressure::default(),
        positions: index_vec![ABSENT; function.value_count()],
        has_looked_ahead: false,
        next_use: index_vec![NEVER; function.value_count()],
        following_use: vec![NEVER; function.operands.len()],
        at_exit: vec![Prospect::default(); columns.index_count()],
    };
    for block in function.graph().blocks() {
        walk.block(block, !shortages[block].is_empty() || !columns.is_complete);
    }
    walk.result
}

#[derive(Clone, Copy)]
struct Resident {
    value: Value,
    is_stored: bool,
}

struct Walk<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    columns: &'a Columns,
    limits: &'a Limits<'a>,
    next_uses: &'a NextUses<'a>,
    result: Residency,
    block: Block,
    state: BlockState,
    /// Those that enter the block in a register, with what they gain from it.
    parameters: Vec<(f32, Value)>,
    residents: Vec<Resident>,
    pressure: Pressure,
    /// Each value's place in `residents`.
    positions: IndexVec<Value, u32>,
    /// Whether the next three hold for the rest of the block. Only the choice of a victim needs them.
    has_looked_ahead: bool,
    next_use: IndexVec<Value, Inst>,
    /// For each operand, the next use of its value after its instruction.
    following_use: Vec<Inst>,
    /// By [`Columns::index`].
    at_exit: Vec<Prospect>,
}

impl Walk<'_> {
    fn block(&mut self, block: Block, may_be_short: bool) {
        let (function, own) = (self.function, self.columns.blocks[block]);
        self.block = block;
        self.parameters.clear();
        let (entry, unstored) = match function.graph().predecessors(block) {
            _ if function.is_join(block) => self.enter_join(),
            &[predecessor] => {
                let before = &self.result.blocks[predecessor];
                (before.exit & own.live_in, before.unstored & own.live_in)
            }
            _ => Default::default(),
        };
        self.state = BlockState { used: ColumnSet::EMPTY, kept: entry, exit: entry, unstored };
        let lacks_input =
            !(own.read - entry).is_empty() || self.parameters.len() < function.parameters(block).len();
        if may_be_short || lacks_input {
            self.walk_insts(may_be_short);
        } else {
            self.state.used = own.read;
            self.state.exit |= own.defined;
            self.state.unstored |= own.defined;
            self.pass_arguments(|walk, index, _| match index < COLUMNS {
                true if !walk.state.exit.contains(index) => Presence::Absent,
                true if !walk.state.unstored.contains(index) => Presence::Stored,
                _ => Presence::Unstored,
            });
        }
        self.result.blocks.push(self.state);
    }

    /// `presence` gets each argument with its [index](Columns::index).
    #[inline]
    fn pass_arguments(&mut self, presence: impl Fn(&Self, usize, Value) -> Presence) {
        for position in self.function.blocks[self.block].arguments.range() {
            if let Some(value) = self.function.arguments.items()[position] {
                self.result.arguments[position] = presence(self, self.columns.index(value), value);
                self.state.used |= self.state.kept & self.columns.of(value);
            }
        }
    }

    /// Chooses the parameters that enter in a register. Returns the other values that do, and which are unstored.
    fn enter_join(&mut self) -> (ColumnSet, ColumnSet) {
        let (function, block, states) = (self.function, self.block, &self.result.blocks);
        let (earlier, later) = function.split_predecessors(block);
        let frequency = |block: &Block| function.frequency(*block).get();
        let (entering, is_header) = (earlier.iter().map(frequency).sum::<f32>(), !later.is_empty());
        let total = entering + later.iter().map(frequency).sum::<f32>();

        let live_in = self.columns.blocks[block].live_in;
        let (mut on_all, mut on_some, mut unstored) = (live_in, ColumnSet::EMPTY, ColumnSet::EMPTY);
        for state in earlier.iter().map(|&predecessor| &states[predecessor]) {
            on_all = on_all & state.exit;
            on_some |= state.exit;
            unstored |= state.unstored;
        }
        let prospects = self.next_uses.live_in(block);
        let cost = |column: usize| {
            let lacking = earlier.iter().filter(|&&predecessor| !states[predecessor].exit.contains(column));
            let lacking = lacking.map(frequency).sum::<f32>() / total;
            // A header's chance of a use looks two turns ahead.
            if is_header {
                2.0 * (lacking + prospects[column].evicted)
            } else {
                COST_OF_EDGE_RELOAD * lacking
            }
        };
        let (mut wanted, doubtful) =
            if is_header { (ColumnSet::EMPTY, live_in) } else { (on_all, (on_some & live_in) - on_all) };
        doubtful.for_each(|column| {
            let cost = cost(column);
            if prospects[column].used > cost || cost < UNLIKELY {
                wanted |= ColumnSet::of(column);
            }
        });

        let parameters = function.parameters(block).iter().zip(self.next_uses.parameters(block));
        for (position, (&value, prospect)) in parameters.enumerate() {
            // A parameter in memory needs its arguments stored. One in a register is itself stored if evicted.
            let (reloads, stores) = self.argument_traffic(earlier, position);
            let gain = prospect.used + (stores - COST_OF_EDGE_RELOAD * reloads) / total - prospect.evicted;
            let is_wanted = if is_header { prospect.is_kept_by_loop() } else { gain >= 0.0 };
            if is_wanted && self.liveness.is_ever_live(value) {
                self.parameters.push((gain, value));
            }
        }

        if wanted.len() + self.parameters.len() > self.limits.always_fitting {
            let values = self.liveness.live_in(block).iter().map(|&value| (self.columns.index(value), value));
            let gains = values.filter(|&(column, _)| wanted.contains(column));
            let gains = gains.map(|(column, value)| (prospects[column].used - cost(column), value));
            let mut candidates: Vec<(f32, Value)> = gains.chain(self.parameters.drain(..)).collect();
            self.limits.keep_best(&mut candidates);
            wanted = ColumnSet::EMPTY;
            for (gain, value) in candidates {
                match live_in.contains(self.columns.index(value)) {
                    true => wanted |= self.columns.of(value),
                    false => self.parameters.push((gain, value)),
                }
            }
        }
        (wanted, unstored & wanted)
    }

    /// How often the argument for a parameter is in no register, and how often it is in no slot.
    fn argument_traffic(&self, predecessors: &[Block], position: usize) -> (f32, f32) {
        let (function, mut reloads, mut stores) = (self.function, 0.0, 0.0);
        for data in predecessors.iter().map(|&predecessor| &function.blocks[predecessor]) {
            let index = data.arguments.range().start + position;
            let Some(argument) = function.arguments.items()[index] else { continue };
            let presence = self.result.arguments[index];
            if presence == Presence::Absent {
                reloads += data.frequency.get();
            }
            if presence == Presence::Unstored || function.is_recomputable(argument) {
                stores += data.frequency.get();
            }
        }
        (reloads, stores)
    }

    fn walk_insts(&mut self, may_be_short: bool) {
        let (block, columns, BlockState { kept, unstored, .. }) = (self.block, self.columns, self.state);
        for &value in self.liveness.live_in(block) {
            if kept.contains(columns.index(value)) {
                self.admit(value, !unstored.contains(columns.index(value)));
            }
        }
        (0..self.parameters.len()).for_each(|position| self.admit(self.parameters[position].1, false));
        self.has_looked_ahead = false;
        self.function.insts(block).for_each(|inst| self.inst(inst, may_be_short));
        self.pass_arguments(|walk, _, value| match walk.residents.get(walk.positions[value] as usize) {
            None => Presence::Absent,
            Some(resident) if resident.is_stored => Presence::Stored,
            Some(_) => Presence::Unstored,
        });

        let (mut exit, mut unstored) = (ColumnSet::EMPTY, ColumnSet::EMPTY);
        for Resident { value, is_stored } in self.residents.drain(..) {
            self.positions[value] = ABSENT;
            exit |= columns.of(value);
            unstored |= if is_stored { ColumnSet::EMPTY } else { columns.of(value) };
        }
        (self.state.exit, self.state.unstored, self.pressure) = (exit, unstored, Pressure::default());
    }

    #[inline]
    fn inst(&mut self, inst: Inst, may_be_short: bool) {
        let (function, liveness) = (self.function, self.liveness);
        let operands = function.indexed_operands(inst);
        let uses = operands.clone().filter(|(_, operand)| operand.is_use());
        let definitions = operands.clone().filter(|(_, operand)| !operand.is_use());
        let is_call = function.insts[inst].clobber_set != 0;
        let mut room = self.limits.capacity();
        for (index, operand) in operands {
            if operand.role == Role::EarlyDef {
                room -= self.limits.demand(operand.value);
            }
            self.state.used |= self.state.kept & self.columns.of(operand.value);
            if operand.is_use() & (self.positions[operand.value] == ABSENT) {
                self.result.reloads.push((Point::before(inst), index as u32));
                // Keeping a copy of a call's argument would cost as much as reloading it again.
                if !(is_call && matches!(operand.constraint, Constraint::Fixed(_))) {
                    self.admit(operand.value, true);
                }
            }
        }
        if may_be_short {
            self.make_room(inst, Phase::Reading, room);
        }
        for (index, operand) in uses {
            self.pass_operand(index, operand.value, liveness.ends_at(index));
        }
        if may_be_short && is_call {
            self.make_room(inst, Phase::Clobbering, self.limits.capacity_across(&function.insts[inst]));
        }
        definitions.clone().for_each(|(_, operand)| self.admit(operand.value, false));
        if may_be_short {
            self.make_room(inst, Phase::Writing, self.limits.capacity());
        }
        for (index, operand) in definitions {
            self.pass_operand(index, operand.value, liveness.ends_at(index));
        }
    }

    #[inline]
    fn pass_operand(&mut self, index: usize, value: Value, is_last: bool) {
        if self.has_looked_ahead {
            self.next_use[value] = self.following_use[index];
        }
        if is_last {
            self.dismiss(value);
        }
    }

    #[inline]
    fn make_room(&mut self, inst: Inst, phase: Phase, room: Pressure) {
        if self.pressure.exceeds(room) {
            self.evict(inst, phase, room);
        }
    }

    /// Spares the values whose next mention is this instruction. If they alone are too many, colouring says so.
    fn evict(&mut self, inst: Inst, phase: Phase, room: Pressure) {
        if !self.has_looked_ahead {
            self.look_ahead(inst, phase);
        }
        while let Some(victim) = self.pressure.excesses(room).find_map(|(class, _)| self.victim(inst, class))
        {
            self.dismiss(victim);
            self.state.kept -= self.columns.of(victim);
        }
    }

    fn look_ahead(&mut self, from: Inst, phase: Phase) {
        let function = self.function;
        self.has_looked_ahead = true;
        self.next_uses.at_exit(self.block, &mut self.at_exit);
        for inst in function.insts(self.block).rev().take_while(|&inst| inst >= from) {
            for (index, operand) in function.indexed_operands(inst) {
                self.following_use[index] = self.next_use[operand.value];
            }
            for operand in function.operands(inst) {
                if inst > from || phase == Phase::Reading || !operand.is_use() {
                    self.next_use[operand.value] = inst;
                }
            }
        }
    }

    fn victim(&self, inst: Inst, class: Class) -> Option<Value> {
        let remaining = (self.function.blocks[self.block].end.raw() - inst.raw()) as f32;
        let rarity = self.function.frequency(self.block).get().recip();
        let distance_per_cost = |&&Resident { value, is_stored }: &&Resident| {
            let distance = match self.next_use[value] {
                NEVER => remaining + self.at_exit[self.columns.index(value)].distance(),
                next => (next.raw() - inst.raw()) as f32,
            };
            (distance / self.next_uses.eviction_cost(value, rarity, is_stored)).to_bits()
        };
        let helps = |resident: &&Resident| {
            self.next_use[resident.value] != inst && self.limits.demand_on(resident.value, class) > 0
        };
        self.residents.iter().filter(helps).max_by_key(distance_per_cost).map(|resident| resident.value)
    }

    #[inline]
    fn admit(&mut self, value: Value, is_stored: bool) {
        self.positions[value] = self.residents.len() as u32;
        self.residents.push(Resident { value, is_stored });
        self.pressure += self.limits.demand(value);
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
