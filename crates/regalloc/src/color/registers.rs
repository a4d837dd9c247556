//! What each register holds at the walk's current place.

use std::hint::select_unpredictable;

use base::IndexVec;

use super::Assignment;
use crate::preferences::Preferences;
use crate::ranges::{Piece, Renaming};
use crate::{Function, Machine, Reg, RegSet, RegisterClass, Value};

/// A value is in at most one register.
pub(super) struct Registers<'a> {
    function: &'a Function,
    machine: &'a Machine,
    preferences: &'a Preferences<'a>,
    values: IndexVec<Value, ValueState>,
    /// By the first unit of each occupied register.
    occupants: [Value; Reg::LIMIT],
    occupied: RegSet,
    firsts: RegSet,
    misplaced: RegSet,
    strays: RegSet,
}

#[derive(Clone, Copy)]
struct ValueState {
    piece: Piece,
    reg: Option<Reg>,
    is_stored: bool,
    /// Of its class.
    width: u8,
}

impl<'a> Registers<'a> {
    pub fn new(function: &'a Function, machine: &'a Machine, preferences: &'a Preferences) -> Registers<'a> {
        let nowhere = |class| ValueState {
            piece: Piece::new(0),
            reg: None,
            is_stored: true,
            width: machine[class].width,
        };
        Registers {
            function,
            machine,
            preferences,
            values: function.values.iter().map(|value| nowhere(value.class)).collect(),
            occupants: [Value::new(0); Reg::LIMIT],
            occupied: RegSet::EMPTY,
            firsts: RegSet::EMPTY,
            misplaced: RegSet::EMPTY,
            strays: RegSet::EMPTY,
        }
    }

    #[inline]
    pub fn class(&self, value: Value) -> &'a RegisterClass {
        &self.machine[self.function.class(value)]
    }

    #[inline]
    pub fn span(&self, value: Value, reg: Reg) -> RegSet {
        RegSet::span(reg, self.values[value].width)
    }

    #[inline]
    pub fn assignment(&self, value: Value) -> Assignment {
        let ValueState { reg, is_stored, .. } = self.values[value];
        Assignment { reg, is_stored: is_stored | reg.is_none() }
    }

    /// Writes down where each piece's value is. Returns the registers of the other values.
    pub fn describe(&self, pieces: &[Piece], renaming: &Renaming, assignments: &mut [Assignment]) -> RegSet {
        let mut described = RegSet::EMPTY;
        for (&piece, assignment) in pieces.iter().zip(assignments) {
            *assignment = self.assignment(renaming.value(piece));
            if let Some(reg) = assignment.reg {
                described |= RegSet::span(reg, 1);
            }
        }
        self.firsts - described
    }

    /// Of a value that is in a register.
    #[inline]
    pub fn piece(&self, value: Value) -> Piece {
        self.values[value].piece
    }

    /// Of a value that is in a register.
    #[inline]
    pub fn preferred(&self, value: Value) -> Option<Reg> {
        self.preferences.of[self.piece(value)].reg
    }

    #[inline]
    pub fn occupant(&self, first: Reg) -> Value {
        self.occupants[first.index() % Reg::LIMIT]
    }

    #[inline]
    pub fn holds(&self, reg: Reg, piece: Piece, is_stored: bool) -> bool {
        let occupant = self.values[self.occupant(reg)];
        (occupant.reg, occupant.piece, occupant.is_stored) == (Some(reg), piece, is_stored)
    }

    /// The values that have a unit in the set, with their registers.
    pub fn overlapping(&self, units: RegSet) -> impl Iterator<Item = (Value, Reg)> {
        let mut left = units & self.occupied;
        std::iter::from_fn(move || {
            let reg = (0..=left.first()?.0).rev().map(Reg).find(|&unit| self.firsts.contains(unit))?;
            let value = self.occupant(reg);
            left -= self.span(value, reg);
            Some((value, reg))
        })
    }

    /// Every unit in use.
    #[inline]
    pub fn occupied(&self) -> RegSet {
        self.occupied
    }

    /// The first unit of each register in use.
    #[inline]
    pub fn firsts(&self) -> RegSet {
        self.firsts
    }

    /// The registers whose values prefer another.
    #[inline]
    pub fn misplaced(&self) -> RegSet {
        self.misplaced
    }

    /// The registers that a fixed definition filled and that are not in the value's class.
    pub fn strays(&self) -> RegSet {
        self.strays
    }

    #[inline]
    pub fn has_strays(&self) -> bool {
        !self.strays.is_empty()
    }

    #[inline(always)]
    pub fn put(&mut self, value: Value, piece: Piece, reg: Reg, is_stored: bool) {
        self.put_in_preferred(value, piece, reg, is_stored);
        if self.preferences.of[piece].reg != Some(reg) {
            self.misplaced |= RegSet::span(reg, 1);
            self.strays |= RegSet::span(reg, 1) - self.class(value).starts;
        }
    }

    #[inline(always)]
    pub fn put_in_preferred(&mut self, value: Value, piece: Piece, reg: Reg, is_stored: bool) {
        let state = &mut self.values[value];
        (state.piece, state.reg, state.is_stored) = (piece, Some(reg), is_stored);
        self.occupied |= RegSet::span(reg, state.width);
        self.firsts |= RegSet::span(reg, 1);
        self.occupants[reg.index() % Reg::LIMIT] = value;
    }

    /// Undoes [`remove`](Self::remove), in another register.
    pub fn put_back(&mut self, value: Value, reg: Reg) {
        let ValueState { piece, is_stored, .. } = self.values[value];
        self.put(value, piece, reg, is_stored);
    }

    #[inline]
    pub fn remove(&mut self, value: Value, reg: Reg) {
        self.values[value].reg = None;
        self.vacate(self.span(value, reg));
    }

    /// Half of [`remove`](Self::remove), which can be done for several values at once.
    #[inline]
    pub fn vacate(&mut self, units: RegSet) {
        self.occupied -= units;
        self.firsts -= units;
        self.misplaced -= units;
        self.strays -= units;
    }

    /// The other half.
    #[inline]
    pub fn unassign_if(&mut self, applies: bool, value: Value) {
        let reg = &mut self.values[value].reg;
        *reg = select_unpredictable(applies, None, *reg);
    }

    /// Empties the registers that start at these units.
    pub fn clear(&mut self, firsts: RegSet) {
        firsts.iter().for_each(|reg| self.remove(self.occupant(reg), reg));
    }
}
