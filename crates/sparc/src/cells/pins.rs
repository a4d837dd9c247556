//! Pinned and dedicated cells. Their registers are taken from the allocator for the whole function.

use dag::{Homes, Pin};
use rtl::{Annotation, Cell, Class, Function, Liveness, Op, Problem, Subject, Type};

use crate::Target;
use crate::isa::{self, Features, Reg, RegSet};
use crate::registers::{ALLOCATABLE, FEWEST_FREE, VOLATILE, class_of, floats};

/// In the DAG, the state registers are numbered from here.
pub(crate) const STATE_REGISTERS: u8 = Reg::COUNT;

const TICK: u8 = 4;
const PC: u8 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Home {
    Registers(RegSet),
    /// An ancillary state register; `%y` is number 0.
    State(u8),
    /// The comparison is made again wherever the codes are read, so such a cell needs nothing kept.
    IntCodes,
    /// The same, with the number of its `%fcc`.
    FloatCodes(u8),
}

impl Home {
    fn overlaps(self, other: Home) -> bool {
        match (self, other) {
            (Home::Registers(own), Home::Registers(others)) => {
                (own & others) - RegSet::of(Reg::G0) != RegSet::EMPTY
            }
            (Home::State(own), Home::State(other)) => own == other,
            _ => false,
        }
    }

    /// Its name, if it may only be read.
    fn read_only(self) -> Option<&'static str> {
        match self {
            Home::State(TICK) => Some("%tick"),
            Home::State(PC) => Some("%pc"),
            _ => (self.first() == Some(Reg::FP)).then_some("%fp"),
        }
    }

    pub fn first(self) -> Option<Reg> {
        if let Home::Registers(registers) = self { registers.iter().next() } else { None }
    }
}

/// Sorted by cell.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Pins(Vec<(Cell, Home)>);

impl Pins {
    pub fn new(function: &Function, target: &Target) -> Result<Pins, Problem> {
        let (mut pins, mut dedicated) = (Pins::default(), Vec::new());
        let refuse = |cell, message| Problem {
            cells: vec![cell],
            ..Problem::new(function.first_mention(cell), message)
        };
        for (subject, annotation) in function.annotations.iter() {
            match (*subject, annotation) {
                (Subject::Cell(cell), Annotation::Pin(_)) if pins.home(cell).is_some() => {
                    return Err(refuse(cell, "`{0}` is pinned twice".into()));
                }
                (Subject::Cell(cell), Annotation::Pin(name)) => {
                    let home = named_home(name, function.cells.ty(cell), target);
                    pins.0.push((cell, home.map_err(|message| refuse(cell, message))?));
                }
                (Subject::Cell(cell), Annotation::Dedicated) => dedicated.push(cell),
                _ => {}
            }
        }
        dedicated.dedup();
        dedicated.retain(|&cell| pins.home(cell).is_none());
        for cell in dedicated {
            let home = free_home(function.cells.ty(cell), pins.registers() | target.reserved(), target);
            pins.0.push((cell, home.map_err(|message| refuse(cell, message.into()))?));
        }
        pins.0.sort_unstable_by_key(|&(cell, _)| cell);
        if let Some(&(cell, _)) = pins.0.last() {
            pins.check_room(function, target).map_err(|message| refuse(cell, message.into()))?;
        }
        Ok(pins)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn home(&self, cell: Cell) -> Option<Home> {
        self.0.binary_search_by_key(&cell, |&(pinned, _)| pinned).ok().map(|at| self.0[at].1)
    }

    pub fn cell_at(&self, home: Home) -> Option<Cell> {
        self.0.iter().find(|&&(_, other)| other == home).map(|&(cell, _)| cell)
    }

    /// Those that the allocator could otherwise use.
    pub fn registers(&self) -> RegSet {
        let held = self
            .0
            .iter()
            .map(|(_, home)| if let Home::Registers(held) = home { *held } else { RegSet::EMPTY });
        held.fold(RegSet::EMPTY, RegSet::union) & ALLOCATABLE
    }

    fn check_room(&self, function: &Function, target: &Target) -> Result<(), &'static str> {
        let (pinned, free) =
            (self.registers() - target.reserved(), ALLOCATABLE - self.registers() - target.reserved());
        let banks = [RegSet::run(Reg::G0, 32), RegSet::run(Reg::f(0), 32), RegSet::run(Reg::f(32), 32)];
        if banks.iter().any(|&bank| (free & bank).iter().count() < FEWEST_FREE) {
            return Err("too many cells are pinned: other values need four registers of each kind");
        }
        let forks =
            |block: &rtl::BlockData| matches!(function[block.exit].op, Op::Invoke(..) | Op::AsmGoto(_));
        if pinned.intersects(VOLATILE | RegSet::INS) && function.blocks.iter().any(forks) {
            return Err(
                "a function that catches exceptions or uses `asm goto` can pin cells only to `%l` registers",
            );
        }
        Ok(())
    }

    /// Cells in condition codes are checked before they are renamed.
    pub fn check_assignments(&self, function: &Function, liveness: &Liveness) -> Result<(), Problem> {
        liveness.try_for_each(|step, _| {
            match step.assigns.iter().find_map(|&cell| self.home(cell)?.read_only()) {
                Some(name) => {
                    Err(Problem::new(step.origin, format!("`{name}` can be read, and not assigned")))
                }
                None => Ok(()),
            }
        })?;
        let overlap =
            |first, second| self.home(first).zip(self.home(second)).is_some_and(|(a, b)| a.overlaps(b));
        liveness.check_overlaps(function, overlap)
    }

    pub fn homes(&self, function: &Function, target: &Target) -> Homes {
        let is_virtual = function.annotations.has(Subject::Function, &Annotation::UsesVirtualFramePointer);
        let mut homes = Homes::default();
        for &(cell, home) in &self.0 {
            let pin = match (home, home.first()) {
                (Home::State(number), _) => Pin::Register(STATE_REGISTERS + number),
                (_, Some(Reg::FP)) if is_virtual => Pin::FramePointer,
                (_, Some(first)) => Pin::Register(first.number()),
                (_, None) => continue,
            };
            homes.pins.push((cell, pin));
            if let Some(first) = home.first().filter(|&first| (VOLATILE - target.reserved()).contains(first))
            {
                let ty = if first.is_float() { function.cells.ty(cell) } else { target.word() };
                homes
                    .volatile
                    .extend(Some((first.number(), ty)).filter(|entry| !homes.volatile.contains(entry)));
            }
        }
        homes
    }
}

fn fits_word(ty: Type, target: &Target) -> bool {
    ty.is_int() && !ty.is_vector() && ty.bits() <= target.word().bits()
}

/// A state register's number, and what a processor needs to have it.
fn state_register(name: &str) -> Option<(u8, Features)> {
    Some(match name {
        "y" => (0, Features::V7),
        "ccr" => (2, Features::V9),
        "asi" => (3, Features::V9),
        "tick" => (TICK, Features::V9),
        "pc" => (PC, Features::V9),
        "fprs" => (6, Features::V9),
        _ => {
            (name.strip_prefix("asr")?.parse().ok().filter(|number| (16..32).contains(number))?, Features::V8)
        }
    })
}

fn named_home(name: &str, ty: Type, target: &Target) -> Result<Home, String> {
    let is_word = fits_word(ty, target);
    let lacking = || format!("`{{0}}` is pinned to `%{name}`, which this processor lacks");
    let (home, suits) = match (name, state_register(name), Reg::parse(name)) {
        ("icc" | "xcc", ..) => (Home::IntCodes, ty.class() == Class::IntFlags),
        ("fcc0" | "fcc1" | "fcc2" | "fcc3", ..) => {
            (Home::FloatCodes(name.as_bytes()[3] - b'0'), ty.class() == Class::FloatFlags)
        }
        (_, Some((_, needs)), _) if !target.has(needs) => return Err(lacking()),
        (_, Some((number, _)), _) => (Home::State(number), is_word),
        (.., Some(Reg::O7)) => {
            return Err("`{0}` cannot be pinned to `%o7`, which calls and far addresses overwrite".into());
        }
        (.., Some(register)) if register.is_float() && !floats(target).contains(register) => {
            return Err(lacking());
        }
        (.., Some(register)) if register.is_float() => {
            let class = class_of(ty);
            let suits = ty.is_float() && class.admits(register) && !target.has(Features::SOFT_FLOAT);
            (Home::Registers(RegSet::run(register, if suits { class.width() } else { 1 })), suits)
        }
        (.., Some(register)) => (Home::Registers(RegSet::of(register)), is_word),
        _ => return Err(format!("`{{0}}` is pinned to `%{name}`, which is not a register")),
    };
    if suits { Ok(home) } else { Err(format!("`{{0}}` has the type {ty}, which `%{name}` cannot hold")) }
}

/// Registers that calls leave alone come first, and the last of each bank, which the ABI uses least.
fn free_home(ty: Type, taken: RegSet, target: &Target) -> Result<Home, &'static str> {
    let class = class_of(ty);
    let banks = match class {
        isa::Class::Int if fits_word(ty, target) => [RegSet::LOCALS, RegSet::run(Reg::i(2), 4)],
        isa::Class::Int => {
            return Err("`{0}` cannot be dedicated: its type does not fit one register");
        }
        _ if target.has(Features::SOFT_FLOAT) => {
            return Err("`{0}` cannot be dedicated without float registers");
        }
        _ => [floats(target), RegSet::EMPTY],
    };
    let candidates = banks.into_iter().flat_map(|bank| bank.iter().collect::<Vec<_>>().into_iter().rev());
    let mut runs =
        candidates.filter(|&first| class.admits(first)).map(|first| RegSet::run(first, class.width()));
    runs.find(|run| !run.intersects(taken))
        .map(Home::Registers)
        .ok_or("no register is left to dedicate to `{0}`")
}
