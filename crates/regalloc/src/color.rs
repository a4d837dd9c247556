//! Gives each operand its register, in one walk that reaches every block after a predecessor.
//!
//! The walk knows what each register holds. An ordinary instruction finds its inputs in place and its
//! definitions' homes free; anything else goes to `constraints`. A value that turns up away from home, such as a
//! call's result, stays there until it is in the way, and often needs no move at all. It does go home before the
//! flow forks, where one move serves every path, and at joins.
//!
//! A live value that is in no register is in its slot or can be recomputed. The walk only notes where that
//! starts to matter; slots and stores are settled afterwards.

mod constraints;
mod joins;
mod registers;

use std::hint::select_unpredictable;
use std::ops::Range;

use base::{Block, IndexVec, index_vec};

use self::registers::Registers;
use crate::homes::Homes;
use crate::ranges::Piece;
use crate::spill::Plan;
use crate::{Error, Function, Inst, Liveness, Machine, Reg, RegSet, Value};

pub(crate) struct Coloring {
    /// Parallel to the function's operands.
    pub registers: Vec<Reg>,
    pub dropped: Vec<Inst>,
    pub shuffles: Vec<Shuffle>,
    pub loads: Vec<Load>,
    pub releases: Vec<Release>,
    /// Parallel to the lists of pieces that enter each block.
    pub entry_seats: Vec<Seat>,
    /// Parallel to the function's parameters.
    pub parameter_seats: Vec<Seat>,
    departures: Vec<Seat>,
    departure_starts: IndexVec<Block, u32>,
}

/// Where a value is at the start or the end of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Seat {
    pub reg: Option<Reg>,
    /// It could do without a register from here on.
    pub is_safe: bool,
}

impl Seat {
    const MEMORY: Seat = Seat { reg: None, is_safe: true };
}

/// Loads that happen at once before an instruction.
pub(crate) struct Shuffle {
    pub before: Inst,
    pub loads: Range<u32>,
    /// What must not be used as a scratch register.
    pub untouchable: RegSet,
}

/// Brings a value into a register, from another or from wherever it is kept.
#[derive(Clone, Copy)]
pub(crate) struct Load {
    pub value: Value,
    pub from: Option<Reg>,
    pub to: Reg,
}

/// From here on the value must be in its slot. Before any edit at that place, it is still in `reg`.
#[derive(Clone, Copy)]
pub(crate) struct Release {
    pub value: Value,
    pub reg: Reg,
    pub block: Block,
    pub before: Inst,
}

impl Coloring {
    /// For a block that jumps to a join: the seats of the pieces that enter the join, then of the arguments.
    pub fn departures(&self, block: Block) -> &[Seat] {
        &self.departures[self.departure_starts[block] as usize..]
    }
}

pub(crate) fn color(
    function: &Function,
    liveness: &Liveness,
    plan: &Plan,
    homes: &Homes,
    machine: &Machine,
) -> Result<Coloring, Error> {
    let coloring = Coloring {
        registers: vec![Reg(0); function.operands.len()],
        dropped: Vec::new(),
        shuffles: Vec::with_capacity(function.inst_count() / 8),
        loads: Vec::with_capacity(function.inst_count() / 4),
        releases: Vec::new(),
        entry_seats: vec![Seat::MEMORY; plan.pieces.live_in.item_count()],
        parameter_seats: vec![Seat::MEMORY; function.parameters.len()],
        departures: Vec::with_capacity(plan.pieces.live_in.item_count() / 2 + function.arguments.len()),
        departure_starts: index_vec![0; function.blocks.len()],
    };
    let registers = Registers::new(function, machine, homes);
    let mut walk = Walk {
        function,
        liveness,
        plan,
        homes,
        registers,
        coloring,
        block: Block::ENTRY,
        unwanted_next: RegSet::EMPTY,
    };
    function.graph.blocks().try_for_each(|block| walk.block(block))?;
    Ok(walk.coloring)
}

struct Walk<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    plan: &'a Plan<'a>,
    homes: &'a Homes<'a>,
    registers: Registers<'a>,
    coloring: Coloring,
    block: Block,
    /// The registers whose values the next block does not take over, if it carries on from this one.
    unwanted_next: RegSet,
}

impl Walk<'_> {
    fn block(&mut self, block: Block) -> Result<(), Error> {
        let function = self.function;
        self.block = block;
        if function.is_join(block) {
            self.choose_seats();
            self.take_seats();
        } else if matches!(function.graph.predecessors(block), &[predecessor] if predecessor + 1 == block) {
            self.registers.clear(self.unwanted_next);
        } else {
            self.take_seats();
        }
        let terminator = function.terminator(block);
        for inst in function.insts(block).take_while(|&inst| inst != terminator) {
            self.inst(inst)?;
        }
        if !function.ends_in_jump(block) {
            self.inst(terminator)?;
            self.go_home_before(terminator);
        }
        function.graph.successors(block).iter().for_each(|&successor| self.leave_for(successor));
        Ok(())
    }

    fn take_seats(&mut self) {
        let (block, plan) = (self.block, self.plan);
        let entry_seats = &self.coloring.entry_seats[plan.pieces.live_in.range(block)];
        let entering = plan.pieces.live_in(block).iter().zip(entry_seats);
        // The block before mostly leaves the same pieces in the same places.
        let (mut kept, mut are_all_kept) = (RegSet::EMPTY, true);
        for (&piece, &seat) in entering.clone() {
            match seat.reg {
                Some(reg) if self.registers.holds(reg, piece, seat.is_safe) => kept |= RegSet::span(reg, 1),
                _ => are_all_kept = false,
            }
        }
        self.registers.clear(self.registers.firsts() - kept);
        let mut seat = |piece: Piece, seat: Seat| {
            if let Some(reg) = seat.reg.filter(|&reg| !kept.contains(reg)) {
                self.registers.put(plan.renaming.value(piece), piece, reg, seat.is_safe);
            }
        };
        if !are_all_kept {
            entering.for_each(|(&piece, &place)| seat(piece, place));
        }
        let parameter_seats = &self.coloring.parameter_seats[self.function.blocks[block].parameters.range()];
        self.function
            .parameters(block)
            .iter()
            .zip(parameter_seats)
            .for_each(|(&piece, &place)| seat(piece, place));
    }

    fn inst(&mut self, inst: Inst) -> Result<(), Error> {
        let function = self.function;
        if function.recomputable_at(inst).is_some_and(|value| !self.plan.pieces.is_ever_live(value)) {
            self.coloring.dropped.push(inst);
            return Ok(());
        }
        if function.insts[inst].is_constrained || self.registers.has_strays() || !self.assign_plainly(inst) {
            self.satisfy_constraints(inst)?;
            for (index, operand) in function.indexed_operands(inst).filter(|(_, operand)| !operand.is_use()) {
                self.define(inst, index, operand.value);
            }
        }
        Ok(())
    }

    /// Succeeds if each input is in a register and each definition can have its home.
    #[inline]
    fn assign_plainly(&mut self, inst: Inst) -> bool {
        let (liveness, pieces) = (self.liveness, &*self.plan.pieces);
        let operands = self.function.indexed_operands(inst);
        let (mut freed, mut wanted) = (RegSet::EMPTY, RegSet::EMPTY);
        for (index, operand) in operands.clone() {
            let (value, is_use) = (operand.value, operand.is_use());
            let reg = select_unpredictable(is_use, self.registers.seat(value).reg, self.homes.of[value].reg);
            let Some(reg) = reg else { return false };
            self.coloring.registers[index] = reg;
            let span = self.registers.span(value, reg);
            wanted |= select_unpredictable(is_use, RegSet::EMPTY, span);
            freed |= select_unpredictable(is_use & pieces.ends_at(index), span, RegSet::EMPTY);
        }
        if (self.registers.occupied() - freed).overlaps(wanted) {
            return false;
        }
        self.registers.vacate(freed);
        for (index, operand) in operands {
            if !operand.is_use() {
                self.define(inst, index, operand.value);
                continue;
            }
            if pieces.ends_at(index) & !liveness.ends_at(index) {
                self.release(operand.value, inst);
            }
            self.registers.unseat_if(pieces.ends_at(index), operand.value);
        }
        true
    }

    /// Notes that the value, which is about to lose its register, is needed later.
    fn release(&mut self, value: Value, before: Inst) {
        if let Seat { reg: Some(reg), is_safe: false } = self.registers.seat(value) {
            self.coloring.releases.push(Release { value, reg, block: self.block, before });
        }
    }

    /// Takes the value out of its register, if it has one.
    #[inline]
    fn let_go(&mut self, value: Value, before: Inst, is_needed_later: bool) {
        if is_needed_later {
            self.release(value, before);
        }
        if let Some(reg) = self.registers.seat(value).reg {
            self.registers.remove(value, reg);
        }
    }

    #[inline]
    fn define(&mut self, inst: Inst, index: usize, value: Value) {
        if self.liveness.ends_at(index) {
            return;
        }
        self.registers.put(
            value,
            value,
            self.coloring.registers[index],
            self.function.is_recomputable(value),
        );
        // What a terminator defines is released on its edges.
        if self.plan.pieces.ends_at(index) && inst != self.function.terminator(self.block) {
            self.let_go(value, inst + 1, true);
        }
    }

    /// Sends home each value that more than one successor takes over. The branch itself still reads the old
    /// register, so that the move does not depend on coming first.
    fn go_home_before(&mut self, branch: Inst) {
        let function = self.function;
        if self.registers.away().is_empty()
            || function.insts[branch].is_constrained
            || function.operands(branch).iter().any(|operand| !operand.is_use())
        {
            return;
        }
        let (mut once, mut twice) = (RegSet::EMPTY, RegSet::EMPTY);
        for &successor in function.graph.successors(self.block) {
            let pieces = self.plan.pieces.live_in(successor).iter();
            let carried: RegSet = pieces
                .filter_map(|&piece| self.registers.seat(self.plan.renaming.value(piece)).reg)
                .collect();
            twice |= once & carried;
            once |= carried;
        }
        let mut untouchable = self.registers.occupied();
        for (index, operand) in function.indexed_operands(branch) {
            untouchable |= self.registers.span(operand.value, self.coloring.registers[index]);
        }
        let first = self.coloring.loads.len();
        for from in (twice & self.registers.away()).iter() {
            let value = self.registers.occupant(from);
            if let Some(to) = self.registers.home(value)
                && !untouchable.overlaps(self.registers.span(value, to))
            {
                untouchable |= self.registers.span(value, to);
                self.coloring.loads.push(Load { value, from: Some(from), to });
                self.registers.remove(value, from);
                self.registers.put_back(value, to);
            }
        }
        self.close_shuffle(branch, first, untouchable);
    }

    /// Makes one shuffle of the loads from `first` on.
    fn close_shuffle(&mut self, before: Inst, first: usize, untouchable: RegSet) {
        let loads = first as u32..self.coloring.loads.len() as u32;
        if !loads.is_empty() {
            self.coloring.shuffles.push(Shuffle { before, loads, untouchable });
        }
    }

    /// Notes where the successor finds its values, and releases the live ones that it does not take over.
    fn leave_for(&mut self, successor: Block) {
        let (function, plan, registers, coloring) =
            (self.function, self.plan, &self.registers, &mut self.coloring);
        let mut left_behind = registers.firsts();
        let seats = plan.pieces.live_in(successor).iter().map(|&piece| {
            let seat = registers.seat(plan.renaming.value(piece));
            seat.reg.into_iter().for_each(|reg| left_behind -= RegSet::span(reg, 1));
            seat
        });
        let (block, before) = if function.is_join(successor) {
            coloring.departure_starts[self.block] = coloring.departures.len() as u32;
            coloring.departures.extend(seats);
            let arguments = function.arguments(self.block).iter();
            coloring
                .departures
                .extend(arguments.map(|value| value.map_or(Seat::MEMORY, |value| registers.seat(value))));
            (self.block, function.terminator(self.block))
        } else {
            let entry_seats = &mut coloring.entry_seats[plan.pieces.live_in.range(successor)];
            entry_seats.iter_mut().zip(seats).for_each(|(entry, seat)| *entry = seat);
            (successor, function.first_inst(successor))
        };
        if successor == self.block + 1 {
            self.unwanted_next = left_behind;
        }
        // Where nothing is spilled, every live value is taken over.
        if plan.renaming.is_identity() {
            return;
        }
        for reg in left_behind.iter() {
            let value = registers.occupant(reg);
            if !registers.seat(value).is_safe
                && self.liveness.live_in(successor).binary_search(&value).is_ok()
            {
                coloring.releases.push(Release { value, reg, block, before });
            }
        }
    }
}
