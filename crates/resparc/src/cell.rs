//! Cells: the machine's registers, and a function's stand-ins for them.

use std::fmt;
use std::ops::Range;

use sparc::isa::Reg;

use crate::operand::Owner;
use crate::{Error, Result};

/// What a [`Cell`] stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum CellKind {
    /// 0 to 31 are `%g0`–`%g7`, `%o0`–`%o7`, `%l0`–`%l7` and `%i0`–`%i7`.
    Int,
    /// 0 to 63 are `%f0`–`%f63`. Above 31, only even ones can be used.
    Float,
    /// 0 is `%icc` and 1 is `%xcc`.
    IntFlags,
    /// 0 to 3 are `%fcc0`–`%fcc3`.
    FloatFlags,
    /// The ancillary state registers: 0 is `%y`; 2 to 6 are `%ccr`, `%asi`, `%tick`, `%pc` and `%fprs`; 16 to 31
    /// are `%asr16`–`%asr31`. The rest are reserved, and cannot be used.
    Special,
    /// A region of memory, which aliases no other. All are pseudo cells.
    Memory,
    /// A control dependence, which holds no value and only orders statements. All are pseudo cells.
    Control,
}

impl CellKind {
    /// Every kind.
    pub const ALL: &[CellKind] = {
        use CellKind::*;
        &[Int, Float, IntFlags, FloatFlags, Special, Memory, Control]
    };

    /// A few words, such as "integer register".
    pub fn description(self) -> &'static str {
        match self {
            CellKind::Int => "integer register",
            CellKind::Float => "float register",
            CellKind::IntFlags => "integer condition code",
            CellKind::FloatFlags => "float condition code",
            CellKind::Special => "special register",
            CellKind::Memory => "memory region",
            CellKind::Control => "control dependence",
        }
    }

    /// The numbers of its physical cells.
    pub fn encodings(self) -> Range<u32> {
        0..self.ids().len() as u32
    }

    /// The [ids](Cell::id) of its physical cells.
    pub fn ids(self) -> Range<u32> {
        match self {
            CellKind::Int => 0..32,
            CellKind::Float => 32..96,
            CellKind::IntFlags => 96..98,
            CellKind::FloatFlags => 98..102,
            CellKind::Special => 102..134,
            CellKind::Memory | CellKind::Control => 134..134,
        }
    }
}

/// A storage place.
///
/// A *pseudo* cell comes from a [`Builder`](crate::Builder) and belongs to it. It may be assigned any number of
/// times, and the compiler finds registers for it.
///
/// A *physical* cell is one register, and may be used in any builder. Its type there is the word for an integer
/// or special register, `f64` for an even float register and `f32` for an odd one, and the flags of `i32`, `i64`
/// and `f64` for `%icc`, `%xcc` and `%fcc`. [`Builder::new_pinned`](crate::Builder::new_pinned) gives it another.
///
/// ```
/// # use resparc::{Cell, CellKind};
/// assert_eq!(Cell::int(19)?.to_string(), "%l3");
/// assert_eq!(Cell::run(CellKind::Float, 0..6, 2)?, [Cell::float(0)?, Cell::float(2)?, Cell::float(4)?]);
/// assert!(Cell::int(32).is_err());
/// # Ok::<(), resparc::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub(crate) kind: CellKind,
    pub(crate) id: u32,
    /// `None` for a physical cell.
    pub(crate) owner: Option<Owner>,
}

impl Cell {
    /// The id of a function's first pseudo cell, which is above that of every physical cell.
    pub const FIRST_PSEUDO_ID: u32 = 256;

    /// The physical cell with one of the kind's [encodings](CellKind::encodings).
    pub fn physical(kind: CellKind, number: u32) -> Result<Cell> {
        if !kind.encodings().contains(&number) {
            return Err(Error::new(format!("there is no physical {} {number}", kind.description())));
        }
        Ok(Cell { kind, id: kind.ids().start + number, owner: None })
    }

    /// A physical integer register.
    pub fn int(number: u32) -> Result<Cell> {
        Cell::physical(CellKind::Int, number)
    }

    /// A physical float register.
    pub fn float(number: u32) -> Result<Cell> {
        Cell::physical(CellKind::Float, number)
    }

    /// The physical cell with this [id](Cell::id).
    pub fn from_id(id: u32) -> Result<Cell> {
        let kind = CellKind::ALL.iter().find(|kind| kind.ids().contains(&id));
        let &kind = kind.ok_or_else(|| Error::new(format!("no physical cell has the id {id}")))?;
        Ok(Cell { kind, id, owner: None })
    }

    /// The physical cells with every `step`th of these numbers.
    pub fn run(kind: CellKind, numbers: Range<u32>, step: usize) -> Result<Vec<Cell>> {
        if step == 0 {
            return Err(Error::new("a run of cells needs a step above zero"));
        }
        numbers.step_by(step).map(|number| Cell::physical(kind, number)).collect()
    }

    /// What it stores.
    pub fn kind(self) -> CellKind {
        self.kind
    }

    /// Unique among the physical cells and one function's pseudo cells.
    pub fn id(self) -> u32 {
        self.id
    }

    /// A physical cell's encoding, or `None` for a pseudo cell.
    pub fn number(self) -> Option<u32> {
        self.owner.is_none().then(|| self.id - self.kind.ids().start)
    }

    pub(crate) fn of(register: Reg) -> Cell {
        let kind = if register.is_float() { CellKind::Float } else { CellKind::Int };
        Cell { kind, id: register.number().into(), owner: None }
    }

    /// As the assembler spells it, without the `%`.
    pub(crate) fn register_name(self) -> Result<String> {
        Ok(match (self.kind, self.number()) {
            (CellKind::Int | CellKind::Float, Some(_)) => Reg::new(self.id as u8).to_string().split_off(1),
            (CellKind::IntFlags, Some(0)) => "icc".into(),
            (CellKind::IntFlags, Some(_)) => "xcc".into(),
            (CellKind::FloatFlags, Some(number)) => format!("fcc{number}"),
            (CellKind::Special, Some(0)) => "y".into(),
            (CellKind::Special, Some(number @ 2..=6)) => {
                ["ccr", "asi", "tick", "pc", "fprs"][number as usize - 2].into()
            }
            (CellKind::Special, Some(number)) => format!("asr{number}"),
            _ => return Err(Error::new(format!("c{} is not a physical cell", self.id))),
        })
    }
}

/// A physical cell displays as in assembly, and a pseudo cell as `c` and its id.
impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.register_name().map_or_else(|_| format!("c{}", self.id), |name| format!("%{name}")))
    }
}

impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A persistent set of cells: a change makes a new set, which shares most of its memory with the old one.
///
/// ```
/// # use resparc::{Cell, CellKind, CellSet};
/// let one = CellSet::new().with(Cell::int(16)?);
/// let two = one.with(Cell::float(2)?);
/// assert_eq!((one.len(), two.len()), (1, 2));
/// assert!(two.of_kind(CellKind::Float).eq([Cell::float(2)?]));
/// # Ok::<(), resparc::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct CellSet(im::OrdSet<Cell>);

impl CellSet {
    /// The empty set.
    pub fn new() -> CellSet {
        CellSet::default()
    }

    /// This set with a cell added.
    #[must_use]
    pub fn with(&self, cell: Cell) -> CellSet {
        CellSet(self.0.update(cell))
    }

    /// This set with a cell removed.
    #[must_use]
    pub fn without(&self, cell: Cell) -> CellSet {
        CellSet(self.0.without(&cell))
    }

    /// Its cells of one kind, in the order of their ids.
    pub fn of_kind(&self, kind: CellKind) -> impl Iterator<Item = Cell> + '_ {
        self.0.range(Cell { kind, id: 0, owner: None }..).copied().take_while(move |cell| cell.kind == kind)
    }

    /// This set with its cells of one kind replaced by others, which must be of that kind.
    pub fn with_kind(&self, kind: CellKind, cells: impl IntoIterator<Item = Cell>) -> Result<CellSet> {
        let rest = self.of_kind(kind).fold(self.clone(), |set, cell| set.without(cell));
        cells.into_iter().try_fold(rest, |set, cell| match cell.kind == kind {
            true => Ok(set.with(cell)),
            false => Err(Error::new(format!("{cell} is no {}", kind.description()))),
        })
    }

    /// Whether it has the cell.
    pub fn contains(&self, cell: Cell) -> bool {
        self.0.contains(&cell)
    }

    /// How many cells it has.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// By kind, and then by id.
    pub fn iter(&self) -> impl Iterator<Item = Cell> + '_ {
        self.0.iter().copied()
    }
}

impl FromIterator<Cell> for CellSet {
    fn from_iter<I: IntoIterator<Item = Cell>>(cells: I) -> CellSet {
        CellSet(cells.into_iter().collect())
    }
}

impl fmt::Debug for CellSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
