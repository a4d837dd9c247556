//! Finds registers for an instruction that is not ordinary, and the parallel move that prepares it.
//!
//! An instruction has two sides. Inputs claim units on the side that is read, definitions on the side that is
//! written, and early definitions, reused inputs and the values that outlive it (*survivors*) on both.
//!
//! Fixed operands claim first, then the inputs that can stay where they are, then the other operands. Survivors
//! hold on to their registers unless an operand needs them; the displaced take what is left or go to memory.
//! If inputs that stayed leave no room for an operand, a second attempt packs all operands tightly.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::{Load, Walk};
use crate::ranges::Piece;
use crate::{Constraint, Error, ErrorKind, Inst, Operand, Point, Reg, RegSet, RegisterClass, Role, Value};

impl Walk<'_> {
    #[inline(never)]
    pub(super) fn satisfy_constraints(&mut self, inst: Inst) -> Result<(), Error> {
        let mut claims = Claims::new(self, inst);
        if claims.solve(Tactic::FewMoves).is_err() {
            claims = Claims::new(self, inst);
            claims.solve(Tactic::Packed).map_err(|kind| Error { inst, kind })?;
        }
        let Claims { read, written, held, chosen, inputs, movers, .. } = claims;

        let first_load = self.coloring.loads.len();
        let moved = movers.iter().filter_map(|mover| Some((mover.value, mover.to?)));
        for (value, to) in inputs.iter().copied().chain(moved.filter(|copy| !inputs.contains(copy))) {
            let from = self.registers.assignment(value).reg;
            if from != Some(to) {
                self.coloring.loads.push(Load { value, from, to });
            }
        }
        self.close_parallel_move(inst, first_load, read | written | held);

        for ((index, operand), reg) in self.function.indexed_operands(inst).zip(chosen.iter()) {
            self.coloring.registers[index] = reg.unwrap_or(Reg(0));
            if operand.is_use() && self.plan.pieces.ends_at(index) {
                let ends = |(index, other): (usize, Operand)| {
                    other.value == operand.value && self.liveness.ends_at(index)
                };
                let is_needed_later =
                    !self.liveness.ends_at(index) && !self.function.indexed_operands(inst).any(ends);
                self.free(operand.value, inst, is_needed_later);
            }
        }
        movers.iter().for_each(|mover| self.free(mover.value, inst, mover.to.is_none()));
        for &Mover { value, piece, is_stored, to } in &movers {
            if let Some(to) = to {
                self.registers.put(value, piece, to, is_stored);
            }
        }
        for (index, operand) in self.function.indexed_operands(inst).filter(|(_, operand)| !operand.is_use())
        {
            self.define(inst, index, operand.value);
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tactic {
    FewMoves,
    Packed,
}

/// A survivor that has no register to stay in.
#[derive(Clone, Copy)]
struct Mover {
    value: Value,
    piece: Piece,
    is_stored: bool,
    to: Option<Reg>,
}

struct Claims<'a> {
    walk: &'a Walk<'a>,
    inst: Inst,
    operands: &'a [Operand],
    has_reuse: bool,
    clobbers: RegSet,
    read: RegSet,
    written: RegSet,
    /// The units of the survivors that stay where they are.
    held: RegSet,
    /// For each operand.
    chosen: SmallVec<[Option<Reg>; 16]>,
    /// What the instruction reads, without repeats.
    inputs: SmallVec<[(Value, Reg); 8]>,
    movers: SmallVec<[Mover; 8]>,
}

impl<'a> Claims<'a> {
    fn new(walk: &'a Walk<'a>, inst: Inst) -> Claims<'a> {
        let operands = walk.function.operands(inst);
        Claims {
            walk,
            inst,
            operands,
            has_reuse: operands.iter().any(|operand| matches!(operand.constraint, Constraint::Reuse(_))),
            clobbers: walk.function.clobbers(inst),
            read: RegSet::EMPTY,
            written: RegSet::EMPTY,
            held: walk.registers.occupied(),
            chosen: SmallVec::from_elem(None, operands.len()),
            inputs: SmallVec::new(),
            movers: SmallVec::new(),
        }
    }

    fn solve(&mut self, tactic: Tactic) -> Result<(), ErrorKind> {
        self.claim_fixed()?;
        self.find_survivors(tactic);
        let mut open: SmallVec<[usize; 8]> = SmallVec::new();
        for (position, operand) in self.operands.iter().enumerate() {
            if operand.constraint == Constraint::Any && !(tactic == Tactic::FewMoves && self.stay(position)) {
                open.push(position);
            }
        }
        // The hardest to place go first.
        open.sort_by_key(|&position| {
            let (class, is_read) = (self.class(position), self.is_read(position));
            let needs_both_sides = is_read && self.is_written(position);
            (!needs_both_sides, class.units.len(), Reverse(class.width), !is_read)
        });
        for position in open {
            let class = self.walk.function.class(self.operands[position].value);
            let reg = self.choose(position, tactic).ok_or(ErrorKind::TooFewRegisters(class))?;
            self.claim(position, reg);
            if tactic == Tactic::FewMoves {
                self.settle_in_inputs();
            }
        }
        self.settle_in_inputs();
        self.displace_along_chains();
        self.settle_elsewhere();
        Ok(())
    }

    fn class(&self, position: usize) -> &'a RegisterClass {
        self.walk.registers.class(self.operands[position].value)
    }

    fn piece(&self, position: usize) -> Piece {
        let index = self.walk.function.operand_range(self.inst).start + position;
        self.walk.plan.renaming.operand(index, self.operands[position].value)
    }

    /// The definition that reuses this operand.
    fn reuser(&self, position: usize) -> Option<usize> {
        let reuse = Constraint::Reuse(u8::try_from(position).ok().filter(|_| self.has_reuse)?);
        self.operands.iter().position(|operand| operand.constraint == reuse)
    }

    /// Whether the operand needs its register on the side that is read.
    fn is_read(&self, position: usize) -> bool {
        self.operands[position].role != Role::Def
    }

    /// The same for the side that is written.
    fn is_written(&self, position: usize) -> bool {
        !self.operands[position].is_use() || self.reuser(position).is_some()
    }

    /// The units that other claims close to the operand.
    fn closed_to(&self, position: usize) -> RegSet {
        let mut closed = if self.is_read(position) { self.read } else { RegSet::EMPTY };
        let value = self.operands[position].value;
        for &(_, copy) in self.inputs.iter().filter(|&&(input, _)| input == value) {
            closed -= self.class(position).span(copy);
        }
        if self.is_written(position) { closed | self.written } else { closed }
    }

    fn claim(&mut self, position: usize, reg: Reg) {
        let operand = self.operands[position];
        let span = self.walk.registers.span(operand.value, reg);
        let is_read_already = self.read.overlaps(span);
        self.chosen[position] = Some(reg);
        if operand.role != Role::Def {
            self.read |= span;
        }
        if !operand.is_use() {
            self.written |= span;
            return;
        }
        if !(is_read_already && self.inputs.contains(&(operand.value, reg))) {
            self.inputs.push((operand.value, reg));
        }
        if let Some(reuser) = self.reuser(position) {
            self.chosen[reuser] = Some(reg);
            self.written |= span;
        }
    }

    fn claim_fixed(&mut self) -> Result<(), ErrorKind> {
        for (position, operand) in self.operands.iter().enumerate() {
            if let Constraint::Fixed(reg) = operand.constraint {
                let span = self.walk.registers.span(operand.value, reg);
                if span.overlaps(self.read | self.written) && span.overlaps(self.closed_to(position)) {
                    return Err(ErrorKind::FixedConflict(self.closed_to(position) & span));
                }
                self.claim(position, reg);
            }
        }
        Ok(())
    }

    /// Sorts the survivors into those that hold a register and those that must find one.
    fn find_survivors(&mut self, tactic: Tactic) {
        let Walk { function, plan, registers, .. } = self.walk;
        let uses = function.indexed_operands(self.inst).filter(|(_, operand)| operand.is_use());
        for (index, Operand { value, .. }) in uses.clone() {
            let (reg, piece) = (registers.assignment(value).reg, plan.renaming.operand(index, value));
            let ends = |(other, operand): (usize, Operand)| {
                plan.pieces.ends_at(other) && plan.renaming.operand(other, operand.value) == piece
            };
            match reg {
                Some(reg) if plan.pieces.ends_at(index) => self.held -= registers.span(value, reg),
                None if !uses.clone().any(ends) && self.movers.iter().all(|mover| mover.value != value) => {
                    self.movers.push(Mover { value, piece, is_stored: true, to: None });
                }
                _ => {}
            }
        }
        let mut read_as_others = self.read;
        for &(value, reg) in
            self.inputs.iter().filter(|&&(value, reg)| registers.assignment(value).reg == Some(reg))
        {
            read_as_others -= registers.span(value, reg);
        }
        self.displace(match tactic {
            Tactic::FewMoves => read_as_others | self.written | self.clobbers | registers.strays(),
            Tactic::Packed => RegSet::ALL,
        });
    }

    fn displace(&mut self, units: RegSet) {
        let registers = &self.walk.registers;
        for (value, reg) in registers.overlapping(units & self.held) {
            self.held -= registers.span(value, reg);
            let is_stored = registers.assignment(value).is_stored;
            self.movers.push(Mover { value, piece: registers.piece(value), is_stored, to: None });
        }
    }

    /// Lets an input be read where it is, if it can.
    fn stay(&mut self, position: usize) -> bool {
        let operand = self.operands[position];
        let Some(reg) = self.walk.registers.assignment(operand.value).reg.filter(|_| operand.is_use()) else {
            return false;
        };
        let overwritten = if self.is_written(position) { self.held } else { RegSet::EMPTY };
        let can_stay = self.class(position).avoiding(self.closed_to(position) | overwritten).contains(reg);
        if can_stay {
            self.claim(position, reg);
        }
        can_stay
    }

    /// Finds an operand a register, and displaces whoever holds it.
    fn choose(&mut self, position: usize, tactic: Tactic) -> Option<Reg> {
        let (class, closed) = (self.class(position), self.closed_to(position));
        let possible = class.avoiding(closed);
        let value = self.operands[position].value;
        let mut copies =
            self.inputs.iter().filter(|&&(input, copy)| input == value && possible.contains(copy));
        if let Some(&(_, copy)) =
            copies.find(|&&(_, copy)| !self.held.contains(copy) || !self.is_written(position))
        {
            return Some(copy);
        }
        if tactic == Tactic::Packed {
            let others = (0..self.operands.len()).map(|other| self.class(other).units);
            let scarce = others.filter(|units| units.len() < class.units.len()).fold(closed, |a, b| a | b);
            return class.avoiding(scarce).first().or(possible.first());
        }
        let piece = self.piece(self.reuser(position).unwrap_or(position));
        let survives = self.movers.iter().any(|mover| mover.value == value);
        let unsafe_units = if survives { self.written | self.clobbers } else { RegSet::EMPTY };
        let point = if self.is_read(position) { Point::before(self.inst) } else { Point::after(self.inst) };
        let preferred = self.walk.preferences.of[piece];
        let reg = (preferred.reg)
            .filter(|&reg| possible.contains(reg) && self.can_vacate(class.span(reg), preferred.matters))
            .or_else(|| self.free_register(class, piece, closed | unsafe_units, point))
            .or_else(|| self.free_register(class, piece, closed, point))
            .or_else(|| possible.iter().min_by_key(|&reg| self.eviction_cost(class.span(reg))))?;
        self.displace(class.span(reg));
        Some(reg)
    }

    /// Whether those who hold the units can move to their preferred registers or, if `worth_a_move`, to any.
    fn can_vacate(&self, units: RegSet, worth_a_move: bool) -> bool {
        let registers = &self.walk.registers;
        registers.overlapping(units & self.held).all(|(value, _)| {
            let free = registers.class(value).avoiding(self.closed_to_survivors() | units);
            registers.preferred(value).is_some_and(|preferred| free.contains(preferred))
                || worth_a_move && !free.is_empty()
        })
    }

    fn eviction_cost(&self, units: RegSet) -> u32 {
        let registers = &self.walk.registers;
        let cost = |(value, _)| if registers.assignment(value).is_stored { 1 } else { 2 };
        registers.overlapping(units & self.held).map(cost).sum()
    }

    fn free_register(&self, class: &RegisterClass, piece: Piece, closed: RegSet, from: Point) -> Option<Reg> {
        let free = class.avoiding(closed | self.held);
        if free.is_empty() {
            return None;
        }
        class.preferred(self.walk.preferences.most_lasting(class, free, piece, from))
    }

    fn closed_to_survivors(&self) -> RegSet {
        self.read | self.written | self.held | self.clobbers
    }

    /// Lets movers stay in the registers from which they are read.
    fn settle_in_inputs(&mut self) {
        for mover in self.movers.iter_mut().filter(|mover| mover.to.is_none()) {
            let class = self.walk.registers.class(mover.value);
            let lasting = class.avoiding(self.written | self.clobbers);
            let copy =
                self.inputs.iter().find(|&&(input, copy)| input == mover.value && lasting.contains(copy));
            if let Some(&(_, copy)) = copy {
                mover.to = Some(copy);
                self.written |= class.span(copy);
            }
        }
    }

    /// A loop variable that is due to move on leaves its register to the mover that wants it.
    fn displace_along_chains(&mut self) {
        let (Walk { registers, preferences, .. }, point) = (self.walk, Point::after(self.inst));
        let mut position = 0;
        while let Some(&Mover { piece, to, .. }) = self.movers.get(position) {
            position += 1;
            if to.is_none()
                && let Some(wanted) = preferences.handed_over(piece, point)
                && (self.held & registers.firsts()).contains(wanted)
                && let holder = registers.piece(registers.occupant(wanted))
                && preferences.handed_over(holder, point).is_some_and(|own| own != wanted)
            {
                self.displace(RegSet::span(wanted, 1));
            }
        }
    }

    /// Movers whose old or preferred register is free go first, so that no other takes it.
    fn settle_elsewhere(&mut self) {
        for is_last_chance in [false, true] {
            for position in 0..self.movers.len() {
                let Mover { value, piece, to: None, .. } = self.movers[position] else { continue };
                let (class, closed) = (self.walk.registers.class(value), self.closed_to_survivors());
                let to = if is_last_chance {
                    self.free_register(class, piece, closed, Point::before(self.inst))
                } else {
                    let known = [
                        self.walk.registers.assignment(value).reg,
                        self.walk.preferences.at(piece, Point::after(self.inst)),
                    ];
                    known.into_iter().flatten().find(|&reg| class.avoiding(closed).contains(reg))
                };
                self.movers[position].to = to;
                self.written |= to.map_or(RegSet::EMPTY, |to| class.span(to));
            }
        }
    }
}
