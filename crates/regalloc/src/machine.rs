//! Registers as data.
//!
//! A machine has up to 128 *units*. A register is an aligned run of one, two or four of them, named by the
//! first, so that singles, doubles and quads overlap without further description.

use std::fmt;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Index, Not, Sub, SubAssign};
use std::sync::Arc;

/// A register, named by its first unit. Its width comes from the class of the value in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u8);

impl Reg {
    pub const LIMIT: usize = 128;

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "r{}", self.0)
    }
}

/// A set of units: bit `n` stands for unit `n`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const ALL: RegSet = RegSet(u128::MAX);

    /// So many units from the first: at most four.
    #[inline]
    pub fn span(first: Reg, width: u8) -> RegSet {
        // A shift of 128 bits takes several times the instructions of a load.
        static SPANS: [[RegSet; Reg::LIMIT]; 4] = {
            let (mut spans, mut index) = ([[RegSet::EMPTY; Reg::LIMIT]; 4], 0);
            while index < 4 * Reg::LIMIT {
                let (width, first) = (index / Reg::LIMIT + 1, index % Reg::LIMIT);
                spans[width % 4][first] = RegSet(((1 << width) - 1) << first);
                index += 1;
            }
            spans
        };
        SPANS[usize::from(width) % 4][first.index() % Reg::LIMIT]
    }

    #[inline]
    pub fn contains(self, unit: Reg) -> bool {
        self.overlaps(RegSet::span(unit, 1))
    }

    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn overlaps(self, other: RegSet) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    #[inline]
    pub fn first(self) -> Option<Reg> {
        (self.0 != 0).then(|| Reg(self.0.trailing_zeros() as u8))
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let unit = self.first()?;
            self.0 &= self.0 - 1;
            Some(unit)
        })
    }
}

macro_rules! set_operator {
    ($operator:ident $method:ident, $assign:ident $assign_method:ident, |$a:ident, $b:ident| $bits:expr) => {
        impl $operator for RegSet {
            type Output = RegSet;

            #[inline]
            fn $method(self, other: RegSet) -> RegSet {
                let ($a, $b) = (self.0, other.0);
                RegSet($bits)
            }
        }

        impl $assign for RegSet {
            #[inline]
            fn $assign_method(&mut self, other: RegSet) {
                *self = self.$method(other);
            }
        }
    };
}

set_operator!(BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b);
set_operator!(BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b);
set_operator!(Sub sub, SubAssign sub_assign, |a, b| a & !b);

impl Not for RegSet {
    type Output = RegSet;

    #[inline]
    fn not(self) -> RegSet {
        RegSet(!self.0)
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(units: I) -> RegSet {
        units.into_iter().fold(RegSet::EMPTY, |set, unit| set | RegSet::span(unit, 1))
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}

/// The position of a [`RegisterClass`] in its [`Machine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub u8);

impl Class {
    pub const LIMIT: usize = 4;

    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// The size and alignment of a spill slot, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotShape {
    pub size: u8,
    pub align: u8,
}

/// The registers that can hold one kind of value. Classes may overlap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RegisterClass {
    pub(crate) width: u8,
    pub(crate) order: Vec<Reg>,
    pub(crate) temporary: Option<Reg>,
    pub(crate) slot: SlotShape,
    /// The first unit of each register in `order`.
    pub(crate) starts: RegSet,
    pub(crate) units: RegSet,
    /// `order`, cut into runs that rise.
    tiers: Vec<RegSet>,
}

impl RegisterClass {
    /// `order` lists the registers to allocate, best first; it decides whenever nothing else does.
    ///
    /// # Panics
    /// Unless `width` is 1, 2 or 4, and `order` holds at least one register and only aligned ones.
    pub fn new(width: u8, order: impl IntoIterator<Item = Reg>, slot: SlotShape) -> RegisterClass {
        let order: Vec<Reg> = order.into_iter().collect();
        assert!(matches!(width, 1 | 2 | 4) && !order.is_empty());
        assert!(order.iter().all(|reg| reg.0 % width == 0 && reg.index() < Reg::LIMIT));
        let starts = order.iter().copied().collect();
        let units = order.iter().fold(RegSet::EMPTY, |units, &reg| units | RegSet::span(reg, width));
        let tiers = order.chunk_by(|a, b| a < b).map(|run| run.iter().copied().collect()).collect();
        RegisterClass { width, order, temporary: None, slot, starts, units, tiers }
    }

    /// Names a register, in no class's order, that edits may overwrite when no other is free.
    /// It carries a value only from one edit to a later one before the same instruction.
    pub fn with_temporary(self, temporary: Reg) -> RegisterClass {
        RegisterClass { temporary: Some(temporary), ..self }
    }

    pub fn width(&self) -> u8 {
        self.width
    }

    #[inline]
    pub fn span(&self, reg: Reg) -> RegSet {
        RegSet::span(reg, self.width)
    }

    /// The first units of the registers that have no unit in `taken`.
    #[inline]
    pub(crate) fn avoiding(&self, taken: RegSet) -> RegSet {
        let mut taken = taken.0;
        if self.width >= 2 {
            taken |= taken >> 1;
        }
        if self.width == 4 {
            taken |= taken >> 2;
        }
        self.starts - RegSet(taken)
    }

    /// The best of the registers whose first units are in `candidates`.
    #[inline]
    pub(crate) fn preferred(&self, candidates: RegSet) -> Option<Reg> {
        self.tiers.iter().find_map(|&tier| (tier & candidates).first())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Machine {
    classes: Arc<[RegisterClass]>,
}

impl Machine {
    /// The first class is `Class(0)`, and so on.
    ///
    /// # Panics
    /// If there are more than [`Class::LIMIT`] classes.
    pub fn new(classes: impl IntoIterator<Item = RegisterClass>) -> Machine {
        let classes: Arc<[RegisterClass]> = classes.into_iter().collect();
        assert!(classes.len() <= Class::LIMIT);
        Machine { classes }
    }

    pub fn classes(&self) -> impl Iterator<Item = Class> + use<> {
        (0..self.classes.len() as u8).map(Class)
    }

    pub(crate) fn temporaries(&self) -> RegSet {
        let spans = self.classes.iter().filter_map(|class| Some(class.span(class.temporary?)));
        spans.fold(RegSet::EMPTY, BitOr::bitor)
    }
}

impl Index<Class> for Machine {
    type Output = RegisterClass;

    #[inline]
    fn index(&self, class: Class) -> &RegisterClass {
        &self.classes[class.index()]
    }
}
