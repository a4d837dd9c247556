//! Registers and sets of them.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// What stands for a register in an [`Inst`](super::Inst): a [`Reg`], or a placeholder for one.
pub trait Register: Copy + PartialEq + From<Reg> {}

/// 0 to 31 are `%g0`–`%g7`, `%o0`–`%o7`, `%l0`–`%l7` and `%i0`–`%i7`; 32 to 95 are `%f0`–`%f63`.
/// A pair or a quad goes by its lowest member.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u8);

impl Register for Reg {}

impl Reg {
    pub const COUNT: u8 = 96;
    pub const G0: Reg = Reg::g(0);
    pub const SP: Reg = Reg::o(6);
    pub const O7: Reg = Reg::o(7);
    pub const FP: Reg = Reg::i(6);
    pub const I7: Reg = Reg::i(7);

    pub const fn new(number: u8) -> Reg {
        Reg::in_bank(0, Reg::COUNT, number)
    }

    pub const fn g(index: u8) -> Reg {
        Reg::in_bank(0, 8, index)
    }

    pub const fn o(index: u8) -> Reg {
        Reg::in_bank(8, 8, index)
    }

    pub const fn l(index: u8) -> Reg {
        Reg::in_bank(16, 8, index)
    }

    pub const fn i(index: u8) -> Reg {
        Reg::in_bank(24, 8, index)
    }

    pub const fn f(index: u8) -> Reg {
        Reg::in_bank(32, 64, index)
    }

    const fn in_bank(first: u8, count: u8, index: u8) -> Reg {
        assert!(index < count, "no such register");
        Reg(first + index)
    }

    /// Reads a name without its `%`: `o3`, `sp`, `r17`, `f32`.
    pub fn parse(name: &str) -> Option<Reg> {
        let (first, count) = match name.as_bytes() {
            b"sp" => return Some(Reg::SP),
            b"fp" => return Some(Reg::FP),
            [b'g', b'0'..=b'9'] => (0, 8),
            [b'o', b'0'..=b'9'] => (8, 8),
            [b'l', b'0'..=b'9'] => (16, 8),
            [b'i', b'0'..=b'9'] => (24, 8),
            [b'r', b'0'..=b'9', ..] => (0, 32),
            [b'f', b'0'..=b'9', ..] => (32, 64),
            _ => return None,
        };
        name[1..].parse().ok().filter(|&index| index < count).map(|index: u8| Reg(first + index))
    }

    pub const fn number(self) -> u8 {
        self.0
    }

    pub const fn is_float(self) -> bool {
        self.0 >= 32
    }

    /// The same register as the caller names it: `%o2` for `%i2`. Others keep their names.
    pub const fn in_callers_window(self) -> Reg {
        if self.0 / 8 == 3 { Reg(self.0 - 16) } else { self }
    }

    /// Its five bits in an instruction. An upper float register keeps its sixth bit in the lowest.
    pub(crate) const fn field(self) -> u32 {
        (self.0 & 31 | self.0 >> 6) as u32
    }

    pub(super) fn from_field(field: u32, class: Class) -> Reg {
        let field = field as u8;
        match class {
            Class::Int | Class::IntPair => Reg(field),
            Class::Single => Reg::f(field),
            Class::Double | Class::Quad => Reg::f(field & 30 | (field & 1) << 5),
        }
    }
}

impl fmt::Display for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Reg::SP => f.write_str("%sp"),
            Reg::FP => f.write_str("%fp"),
            Reg(number @ 32..) => write!(f, "%f{}", number - 32),
            Reg(number) => write!(f, "%{}{}", ['g', 'o', 'l', 'i'][usize::from(number / 8)], number % 8),
        }
    }
}

impl fmt::Debug for Reg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What an operand's register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Int,
    IntPair,
    Single,
    Double,
    Quad,
}

impl Class {
    /// How many consecutive registers it takes, which is also its alignment.
    pub const fn width(self) -> u8 {
        match self {
            Class::Int | Class::Single => 1,
            Class::IntPair | Class::Double => 2,
            Class::Quad => 4,
        }
    }

    /// Whether an operand of this class can start at the register.
    pub fn admits(self, register: Reg) -> bool {
        let range = match self {
            Class::Int | Class::IntPair => 0..32,
            Class::Single => 32..64,
            Class::Double | Class::Quad => 32..96,
        };
        range.contains(&register.0) && register.0.is_multiple_of(self.width())
    }
}

/// Bit `n` is register number `n`. The bits above the registers are state that instructions use unnamed.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);
    pub const GLOBALS: RegSet = RegSet::run(Reg::G0, 8);
    pub const OUTS: RegSet = RegSet::run(Reg::o(0), 8);
    pub const LOCALS: RegSet = RegSet::run(Reg::l(0), 8);
    pub const INS: RegSet = RegSet::run(Reg::i(0), 8);
    pub const FLOATS: RegSet = RegSet::run(Reg::f(0), 64);
    /// `%icc` and `%xcc`, which are always set together.
    pub const CCR: RegSet = RegSet(1 << 96);
    pub const FCC0: RegSet = RegSet(1 << 97);
    /// `%fcc0` to `%fcc3`.
    pub const FCC: RegSet = RegSet(3 << 97);
    pub const Y: RegSet = RegSet(1 << 99);
    pub const GSR: RegSet = RegSet(1 << 100);
    /// Everything above the registers.
    pub const STATE: RegSet = RegSet(31 << 96);

    pub const fn of(register: Reg) -> RegSet {
        RegSet::run(register, 1)
    }

    pub const fn run(first: Reg, count: u8) -> RegSet {
        RegSet(((1 << count) - 1) << first.0)
    }

    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn contains(self, register: Reg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    pub const fn intersects(self, other: RegSet) -> bool {
        self.0 & other.0 != 0
    }

    /// The registers, lowest first.
    pub fn iter(self) -> impl Iterator<Item = Reg> {
        let mut rest = (self - RegSet::STATE).0;
        std::iter::from_fn(move || {
            let lowest = (rest != 0).then(|| Reg(rest.trailing_zeros() as u8))?;
            rest &= rest - 1;
            Some(lowest)
        })
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> RegSet {
        registers.into_iter().fold(RegSet::EMPTY, |set, register| set | RegSet::of(register))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    fn bitor(self, other: RegSet) -> RegSet {
        self.union(other)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        self.0 |= other.0;
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;

    fn sub(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }
}

impl fmt::Debug for RegSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut set = f.debug_set();
        set.entries(self.iter());
        for (state, name) in [(Self::CCR, "ccr"), (Self::FCC, "fcc"), (Self::Y, "y"), (Self::GSR, "gsr")] {
            if self.intersects(state) {
                set.entry(&format_args!("%{name}"));
            }
        }
        set.finish()
    }
}
