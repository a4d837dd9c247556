//! Gives each operand its register, in one walk that reaches every block after a predecessor.
//!
//! The walk knows what each register holds. An ordinary instruction finds its inputs in place and its
//! definitions' preferred registers free; anything else goes to `constraints`. A value that turns up in another
//! register, such as a call's result, stays there until it is in the way, and often needs no move at all. It does
//! move to its preferred register before the flow forks, where one move serves every path, and at joins.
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
use crate::preferences::Preferences;
use crate::ranges::Piece;
use crate::spill::Plan;
use crate::{Error, Function, Inst, Liveness, Machine, Reg, RegSet, Value};

pub(crate) struct Coloring {
    /// Parallel to the function's operands.
    pub registers: Vec<Reg>,
    pub dropped: Vec<Inst>,
    pub parallel_moves: Vec<ParallelMove>,
    pub loads: Vec<Load>,
    pub evictions: Vec<Eviction>,
    /// Parallel to the lists of pieces that enter each block.
    pub entry_assignments: Vec<Assignment>,
    /// Parallel to the function's parameters.
    pub parameter_assignments: Vec<Assignment>,
    exits: Vec<Assignment>,
    exit_starts: IndexVec<Block, u32>,
}

/// Where a value is at the start or the end of a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Assignment {
    pub reg: Option<Reg>,
    /// It is in its slot or can be recomputed, so it could do without a register from here on.
    pub is_stored: bool,
}

impl Assignment {
    const MEMORY: Assignment = Assignment { reg: None, is_stored: true };
}

/// Loads that happen at once before an instruction.
pub(crate) struct ParallelMove {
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
pub(crate) struct Eviction {
    pub value: Value,
    pub reg: Reg,
    pub block: Block,
    pub before: Inst,
}

impl Coloring {
    pub fn loads_of(&self, parallel_move: &ParallelMove) -> &[Load] {
        &self.loads[parallel_move.loads.start as usize..parallel_move.loads.end as usize]
    }

    /// For a block that jumps to a join: the assignments of the pieces that enter the join, then of the arguments.
    pub fn exits(&self, block: Block) -> &[Assignment] {
        &self.exits[self.exit_starts[block] as usize..]
    }
}

pub(crate) fn color(
    function: &Function,
    liveness: &Liveness,
    plan: &Plan,
    preferences: &Preferences,
    machine: &Machine,
) -> Result<Coloring, Error> {
    let coloring = Coloring {
        registers: vec![Reg(0); function.operands.len()],
        dropped: Vec::new(),
        parallel_moves: Vec::with_capacity(function.inst_count() / 8),
        loads: Vec::with_capacity(function.inst_count() / 4),
        evictions: Vec::new(),
        entry_assignments: vec![Assignment::MEMORY; plan.pieces.live_in.item_count()],
        parameter_assignments: vec![Assignment::MEMORY; function.parameters.len()],
        exits: Vec::with_capacity(plan.pieces.live_in.item_count() / 2 + function.arguments.len()),
        exit_starts: index_vec![0; function.blocks.len()],
    };
    let registers = Registers::new(function, machine, preferences);
    let mut walk = Walk {
        function,
        liveness,
        plan,
        preferences,
        value_ends: &liveness.ranges.ends,
        piece_ends: &plan.pieces.ranges.ends,
        registers,
        coloring,
        block: Block::ENTRY,
        unwanted_next: RegSet::EMPTY,
    };
    function.graph().blocks().try_for_each(|block| walk.block(block))?;
    Ok(walk.coloring)
}

struct Walk<'a> {
    function: &'a Function,
    liveness: &'a Liveness,
    plan: &'a Plan<'a>,
    preferences: &'a Preferences<'a>,
    /// For each operand, whether it is the last of its value, and of its piece.
    value_ends: &'a [bool],
    piece_ends: &'a [bool],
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
            self.assign_join();
            self.load_entry_state();
        } else if matches!(function.graph().predecessors(block), &[predecessor] if predecessor + 1 == block) {
            self.registers.clear(self.unwanted_next);
        } else {
            self.load_entry_state();
        }
        let (terminator, is_jump) = (function.terminator(block), function.ends_in_jump(block));
        for inst in function.first_inst(block).raw()..terminator.raw() + u32::from(!is_jump) {
            self.inst(Inst::from_raw(inst))?;
        }
        if !is_jump {
            self.move_to_preferred_before(terminator);
        }
        function.graph().successors(block).iter().for_each(|&successor| self.leave_for(successor));
        Ok(())
    }

    fn load_entry_state(&mut self) {
        let (block, plan) = (self.block, self.plan);
        let entry_assignments = &self.coloring.entry_assignments[plan.pieces.live_in.range(block)];
        let entering = plan.pieces.live_in(block).iter().zip(entry_assignments);
        // The block before mostly leaves the same pieces in the same places.
        let (mut kept, mut are_all_kept) = (RegSet::EMPTY, true);
        for (&piece, &assignment) in entering.clone() {
            match assignment.reg {
                Some(reg) if self.registers.holds(reg, piece, assignment.is_stored) => {
                    kept |= RegSet::span(reg, 1)
                }
                _ => are_all_kept = false,
            }
        }
        self.registers.clear(self.registers.firsts() - kept);
        let mut assignment = |piece: Piece, assignment: Assignment| {
            if let Some(reg) = assignment.reg.filter(|&reg| !kept.contains(reg)) {
                self.registers.put(plan.renaming.value(piece), piece, reg, assignment.is_stored);
            }
        };
        if !are_all_kept {
            entering.for_each(|(&piece, &place)| assignment(piece, place));
        }
        let parameter_assignments =
            &self.coloring.parameter_assignments[self.function.blocks[block].parameters.range()];
        self.function
            .parameters(block)
            .iter()
            .zip(parameter_assignments)
            .for_each(|(&piece, &place)| assignment(piece, place));
    }

    #[inline(always)]
    fn inst(&mut self, inst: Inst) -> Result<(), Error> {
        let data = self.function.insts[inst];
        if !data.is_constrained && self.assign_plainly(inst, data.operands.range()) {
            return Ok(());
        }
        self.satisfy_constraints(inst)
    }

    /// Succeeds if each input is in a register and each definition can have its preferred register.
    #[inline(always)]
    fn assign_plainly(&mut self, inst: Inst, range: Range<usize>) -> bool {
        let (operands, piece_ends) =
            (&self.function.operands.items()[range.clone()], &self.piece_ends[range.clone()]);
        if let ([only], [true]) = (operands, piece_ends)
            && !only.is_use()
            && self.function.is_recomputable(only.value)
        {
            self.coloring.dropped.push(inst);
            return true;
        }
        if self.registers.has_strays() {
            return false;
        }
        let (chosen, preferences) =
            (&mut self.coloring.registers[range.clone()], &self.preferences.of.raw[..]);
        let (mut freed, mut wanted) = (RegSet::EMPTY, RegSet::EMPTY);
        for ((operand, &ends), chosen) in operands.iter().zip(piece_ends).zip(chosen) {
            let value = operand.value;
            if operand.is_use() {
                let Some(reg) = self.registers.assignment(value).reg else { return false };
                freed |= select_unpredictable(ends, self.registers.span(value, reg), RegSet::EMPTY);
                *chosen = reg;
            } else {
                let Some(reg) = preferences[value.index()].reg else { return false };
                wanted |= self.registers.span(value, reg);
                *chosen = reg;
            }
        }
        if (self.registers.occupied() - freed).overlaps(wanted) {
            return false;
        }
        self.registers.vacate(freed);
        for ((operand, &ends), index) in operands.iter().zip(piece_ends).zip(range) {
            let value = operand.value;
            if operand.is_use() {
                if ends & !self.value_ends[index] {
                    self.evict(value, inst);
                }
                self.registers.unassign_if(ends, value);
            } else if ends {
                self.define(inst, index, value);
            } else {
                let is_stored = self.function.is_recomputable(value);
                self.registers.put_in_preferred(value, value, self.coloring.registers[index], is_stored);
            }
        }
        true
    }

    /// Notes that the value, which is about to lose its register, is needed later.
    fn evict(&mut self, value: Value, before: Inst) {
        if let Assignment { reg: Some(reg), is_stored: false } = self.registers.assignment(value) {
            self.coloring.evictions.push(Eviction { value, reg, block: self.block, before });
        }
    }

    /// Takes the value out of its register, if it has one.
    #[inline]
    fn free(&mut self, value: Value, before: Inst, is_needed_later: bool) {
        if is_needed_later {
            self.evict(value, before);
        }
        if let Some(reg) = self.registers.assignment(value).reg {
            self.registers.remove(value, reg);
        }
    }

    #[inline]
    fn define(&mut self, inst: Inst, index: usize, value: Value) {
        if self.value_ends[index] {
            return;
        }
        self.registers.put(
            value,
            value,
            self.coloring.registers[index],
            self.function.is_recomputable(value),
        );
        // What a terminator defines is evicted on its edges.
        if self.piece_ends[index] && inst != self.function.terminator(self.block) {
            self.free(value, inst + 1, true);
        }
    }

    /// Moves each value that more than one successor takes over. The branch itself still reads the old
    /// register, so that the move does not depend on coming first.
    fn move_to_preferred_before(&mut self, branch: Inst) {
        let function = self.function;
        if self.registers.misplaced().is_empty()
            || function.insts[branch].is_constrained
            || function.operands(branch).iter().any(|operand| !operand.is_use())
        {
            return;
        }
        let (mut once, mut twice) = (RegSet::EMPTY, RegSet::EMPTY);
        for &successor in function.graph().successors(self.block) {
            let pieces = self.plan.pieces.live_in(successor).iter();
            let carried: RegSet = pieces
                .filter_map(|&piece| self.registers.assignment(self.plan.renaming.value(piece)).reg)
                .collect();
            twice |= once & carried;
            once |= carried;
        }
        let mut untouchable = self.registers.occupied();
        for (index, operand) in function.indexed_operands(branch) {
            untouchable |= self.registers.span(operand.value, self.coloring.registers[index]);
        }
        let first = self.coloring.loads.len();
        for from in (twice & self.registers.misplaced()).iter() {
            let value = self.registers.occupant(from);
            if let Some(to) = self.registers.preferred(value)
                && !untouchable.overlaps(self.registers.span(value, to))
            {
                untouchable |= self.registers.span(value, to);
                self.coloring.loads.push(Load { value, from: Some(from), to });
                self.registers.remove(value, from);
                self.registers.put_back(value, to);
            }
        }
        self.close_parallel_move(branch, first, untouchable);
    }

    /// Makes one parallel move of the loads from `first` on.
    fn close_parallel_move(&mut self, before: Inst, first: usize, untouchable: RegSet) {
        let loads = first as u32..self.coloring.loads.len() as u32;
        if !loads.is_empty() {
            self.coloring.parallel_moves.push(ParallelMove { before, loads, untouchable });
        }
    }

    /// Notes where the successor finds its values, and evicts the live ones that it does not take over.
    fn leave_for(&mut self, successor: Block) {
        let (function, plan, registers, coloring) =
            (self.function, self.plan, &self.registers, &mut self.coloring);
        let pieces = plan.pieces.live_in(successor);
        let (assignments, block, before) = if function.is_join(successor) {
            let (start, arguments) = (coloring.exits.len(), function.arguments(self.block));
            coloring.exit_starts[self.block] = start as u32;
            coloring.exits.resize(start + pieces.len(), Assignment::MEMORY);
            coloring.exits.extend(
                arguments
                    .iter()
                    .map(|value| value.map_or(Assignment::MEMORY, |value| registers.assignment(value))),
            );
            (&mut coloring.exits[start..], self.block, function.terminator(self.block))
        } else {
            let assignments = &mut coloring.entry_assignments[plan.pieces.live_in.range(successor)];
            (assignments, successor, function.first_inst(successor))
        };
        let left_behind = registers.describe(pieces, &plan.renaming, assignments);
        if successor == self.block + 1 {
            self.unwanted_next = left_behind;
        }
        // Where nothing is spilled, every live value is taken over.
        if plan.renaming.is_identity() {
            return;
        }
        for reg in left_behind.iter() {
            let value = registers.occupant(reg);
            if !registers.assignment(value).is_stored && self.liveness.may_enter(successor, value) {
                coloring.evictions.push(Eviction { value, reg, block, before });
            }
        }
    }
}
