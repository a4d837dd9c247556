//! What each register holds at the walk's current place.

use std::hint::select_unpredictable;

use base::IndexVec;

use super::Seat;
use crate::homes::Homes;
use crate::ranges::Piece;
use crate::{Function, Machine, Reg, RegSet, RegisterClass, Value};

/// A value is in at most one register.
pub(super) struct Registers<'a> {
    function: &'a Function,
    machine: &'a Machine,
    homes: &'a Homes<'a>,
    values: IndexVec<Value, Whereabouts>,
    /// By the first unit of each occupied register.
    occupants: [Value; Reg::LIMIT],
    occupied: RegSet,
    firsts: RegSet,
    away: RegSet,
    strays: RegSet,
}

#[derive(Clone, Copy)]
struct Whereabouts {
    piece: Piece,
    reg: Option<Reg>,
    is_safe: bool,
    /// Of its class.
    width: u8,
}

impl<'a> Registers<'a> {
    pub fn new(function: &'a Function, machine: &'a Machine, homes: &'a Homes) -> Registers<'a> {
        let nowhere = |class| Whereabouts {
            piece: Piece::new(0),
            reg: None,
            is_safe: true,
            width: machine[class].width,
        };
        Registers {
            function,
            machine,
            homes,
            values: function.values.iter().map(|value| nowhere(value.class)).collect(),
            occupants: [Value::new(0); Reg::LIMIT],
            occupied: RegSet::EMPTY,
            firsts: RegSet::EMPTY,
            away: RegSet::EMPTY,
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
    pub fn seat(&self, value: Value) -> Seat {
        let Whereabouts { reg, is_safe, .. } = self.values[value];
        Seat { reg, is_safe: is_safe || reg.is_none() }
    }

    /// Of a value that is in a register.
    #[inline]
    pub fn piece(&self, value: Value) -> Piece {
        self.values[value].piece
    }

    /// Of a value that is in a register.
    #[inline]
    pub fn home(&self, value: Value) -> Option<Reg> {
        self.homes.of[self.piece(value)].reg
    }

    #[inline]
    pub fn occupant(&self, first: Reg) -> Value {
        self.occupants[first.index()]
    }

    #[inline]
    pub fn holds(&self, reg: Reg, piece: Piece, is_safe: bool) -> bool {
        let occupant = self.values[self.occupant(reg)];
        (occupant.reg, occupant.piece, occupant.is_safe) == (Some(reg), piece, is_safe)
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

    /// The registers whose values are not at home.
    #[inline]
    pub fn away(&self) -> RegSet {
        self.away
    }

    /// The registers that a fixed definition filled and that are not in the value's class.
    pub fn strays(&self) -> RegSet {
        self.strays
    }

    #[inline]
    pub fn has_strays(&self) -> bool {
        !self.strays.is_empty()
    }

    #[inline]
    pub fn put(&mut self, value: Value, piece: Piece, reg: Reg, is_safe: bool) {
        self.values[value] = Whereabouts { piece, reg: Some(reg), is_safe, ..self.values[value] };
        self.occupants[reg.index()] = value;
        let first = RegSet::span(reg, 1);
        self.occupied |= self.span(value, reg);
        self.firsts |= first;
        if self.homes.of[piece].reg != Some(reg) {
            self.away |= first;
            self.strays |= first - self.class(value).starts;
        }
    }

    /// Undoes [`remove`](Self::remove), in another register.
    pub fn put_back(&mut self, value: Value, reg: Reg) {
        let Whereabouts { piece, is_safe, .. } = self.values[value];
        self.put(value, piece, reg, is_safe);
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
        self.away -= units;
        self.strays -= units;
    }

    /// The other half.
    #[inline]
    pub fn unseat_if(&mut self, applies: bool, value: Value) {
        let reg = &mut self.values[value].reg;
        *reg = select_unpredictable(applies, None, *reg);
    }

    /// Empties the registers that start at these units.
    pub fn clear(&mut self, firsts: RegSet) {
        firsts.iter().for_each(|reg| self.remove(self.occupant(reg), reg));
    }
}
