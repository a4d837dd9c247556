//! The parts that an instruction is written with, and where each lies in its word.

use super::{Class, Family};

/// A suffix of the mnemonic, or one operand. A form lists its parts as they are written, suffixes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The suffix that names a condition.
    Condition(Family, Bits),
    /// `,a`, in [`Bits::ANNUL`].
    Annul,
    /// `,pt` or `,pn`, in [`Bits::LIKELY`].
    Prediction,

    Register(Position, Class, Access),
    /// `rs2`, or an immediate if [`Bits::I`] is set.
    Source(Bits),
    /// `rs1+rs2` or `rs1+immediate`.
    Sum(Bits),
    /// A sum in brackets.
    Address,
    /// `[rs1+rs2] asi` or `[rs1+simm13] %asi`.
    AlternateAddress,
    /// `[rs1] asi`, or `[rs1] %asi` if [`Bits::I`] is set.
    SwapAddress,
    Number(Bits),
    /// The upper 22 bits of a 32-bit value.
    High,
    /// A distance in words from the instruction.
    Displacement(Bits),
    /// `%icc`, or `%xcc` if the bit is set.
    IntCodes(Bits),
    /// `%fcc0` to `%fcc3`.
    FloatCodes(Bits),
    Special(Bank, Bits),
    /// A register that the opcode implies, such as `%fsr`.
    Literal(&'static str),
}

impl Part {
    /// The bits that it takes, if [`Bits::I`] is set or if it is clear.
    pub(super) const fn mask(self, immediate: bool) -> u32 {
        let (i, rs1) = (Bits::I.mask(), Position::Rs1.bits().mask());
        match self {
            Part::Annul => Bits::ANNUL.mask(),
            Part::Prediction => Bits::LIKELY.mask(),
            Part::Register(position, ..) => position.bits().mask(),
            Part::Source(bits) if immediate => i | bits.mask(),
            Part::Source(_) => i | Position::Rs2.bits().mask(),
            Part::Sum(bits) => rs1 | Part::Source(bits).mask(immediate),
            Part::Address => Part::Sum(Bits::SIMM13).mask(immediate),
            Part::AlternateAddress => Part::Address.mask(true),
            Part::SwapAddress if immediate => rs1 | i,
            Part::SwapAddress => rs1 | i | Bits::ASI.mask(),
            Part::High => Bits::IMM22.mask(),
            Part::Condition(_, bits)
            | Part::Number(bits)
            | Part::Displacement(bits)
            | Part::IntCodes(bits)
            | Part::FloatCodes(bits)
            | Part::Special(_, bits) => bits.mask(),
            Part::Literal(_) => 0,
        }
    }

    pub fn is_suffix(self) -> bool {
        matches!(self, Part::Condition(..) | Part::Annul | Part::Prediction)
    }
}

/// A register field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Rd,
    Rs1,
    Rs2,
    Rs3,
}

impl Position {
    pub const ALL: [Position; 4] = [Position::Rd, Position::Rs1, Position::Rs2, Position::Rs3];

    pub const fn bits(self) -> Bits {
        Bits::unsigned([25, 14, 0, 9][self as usize], 5)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Read and written, or written only sometimes.
    Modify,
}

/// A field of the instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    shift: u8,
    width: u8,
    signed: bool,
}

impl Bits {
    pub const I: Bits = Bits::unsigned(13, 1);
    pub const ANNUL: Bits = Bits::unsigned(29, 1);
    pub const LIKELY: Bits = Bits::unsigned(19, 1);
    pub const BRANCH_CONDITION: Bits = Bits::unsigned(25, 4);
    pub const MOVE_CONDITION: Bits = Bits::unsigned(14, 4);
    pub const ASI: Bits = Bits::unsigned(5, 8);
    pub const SIMM13: Bits = Bits::signed(13);
    pub const IMM22: Bits = Bits::unsigned(0, 22);
    /// The one field that lies in two pieces.
    pub const DISP16: Bits = Bits::signed(16);
    pub const DISP19: Bits = Bits::signed(19);
    pub const DISP22: Bits = Bits::signed(22);
    pub const DISP30: Bits = Bits::signed(30);

    pub(crate) const fn unsigned(shift: u8, width: u8) -> Bits {
        Bits { shift, width, signed: false }
    }

    pub(crate) const fn signed(width: u8) -> Bits {
        Bits { shift: 0, width, signed: true }
    }

    pub const fn width(self) -> u8 {
        self.width
    }

    pub const fn range(self) -> std::ops::RangeInclusive<i64> {
        let least = if self.signed { -1 << (self.width - 1) } else { 0 };
        least..=least + (1 << self.width) - 1
    }

    pub fn fits(self, value: i64) -> bool {
        self.range().contains(&value)
    }

    pub const fn mask(self) -> u32 {
        self.place(-1)
    }

    /// A word with the value's low bits in this field, and nothing else.
    pub const fn place(self, value: i32) -> u32 {
        let low = value as u32 & ((1 << self.width) - 1);
        if matches!(self, Bits::DISP16) { low >> 14 << 20 | low & 0x3fff } else { low << self.shift }
    }

    pub const fn get(self, word: u32) -> i32 {
        let low =
            if matches!(self, Bits::DISP16) { word >> 20 << 14 | word & 0x3fff } else { word >> self.shift };
        let spare = 32 - self.width;
        if self.signed { (low << spare) as i32 >> spare } else { (low << spare >> spare) as i32 }
    }
}

/// Special registers that an instruction selects by number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bank {
    /// Of `rd` and `wr`.
    State,
    /// Of `rdpr` and `wrpr`.
    Privileged,
    /// Of `rdhpr` and `wrhpr`.
    Hyperprivileged,
    Coprocessor,
}

impl Bank {
    /// Reads a name without its `%`.
    pub fn parse(self, name: &str) -> Option<u8> {
        let numbered = || name.strip_prefix(self.prefix()?)?.parse().ok().filter(|&number| number < 32);
        self.names().iter().find(|(other, _)| *other == name).map(|&(_, number)| number).or_else(numbered)
    }

    /// A name without its `%` that every assembler knows, or `None` if the number is reserved.
    pub fn name(self, number: u8) -> Option<String> {
        match self.prefix() {
            Some(prefix) => Some(format!("{prefix}{number}")),
            None => self.names().iter().find(|(_, other)| *other == number).map(|&(name, _)| name.into()),
        }
    }

    fn prefix(self) -> Option<&'static str> {
        match self {
            Bank::State => Some("asr"),
            Bank::Coprocessor => Some("c"),
            Bank::Privileged | Bank::Hyperprivileged => None,
        }
    }

    #[rustfmt::skip]
    fn names(self) -> &'static [(&'static str, u8)] {
        match self {
            Bank::State => &[
                ("entropy", 13), ("mcdper", 14), ("mwait", 28),
                ("pcr", 16), ("pic", 17), ("dcr", 18), ("softint_set", 20), ("set_softint", 20),
                ("softint_clear", 21), ("clear_softint", 21), ("softint", 22), ("tick_cmpr", 23), ("stick", 24),
                ("sys_tick", 24), ("stick_cmpr", 25), ("sys_tick_cmpr", 25), ("cfr", 26), ("pause", 27),
            ],
            Bank::Privileged => &[
                ("tpc", 0), ("tnpc", 1), ("tstate", 2), ("tt", 3), ("tick", 4), ("tba", 5), ("pstate", 6),
                ("tl", 7), ("pil", 8), ("cwp", 9), ("cansave", 10), ("canrestore", 11), ("cleanwin", 12),
                ("otherwin", 13), ("wstate", 14), ("fq", 15), ("gl", 16), ("pmcdper", 23), ("ver", 31),
            ],
            Bank::Hyperprivileged => &[
                ("hpstate", 0), ("htstate", 1), ("hintp", 3), ("htba", 5), ("hver", 6), ("hmcdper", 23),
                ("hmcddfr", 24), ("hva_mask_nz", 27), ("hstick_offset", 28), ("hstick_enable", 29), ("hstick_cmpr", 31),
            ],
            Bank::Coprocessor => &[],
        }
    }
}

/// The forms that several rows of the table share, and the parts that rows make their own forms from.
pub(crate) mod forms {
    use super::Access::{Modify, Read, Write};
    use super::Class::{Double, Int, Single};
    use super::Part::*;
    use super::Position::{Rd, Rs1, Rs2, Rs3};
    use super::{Bits, Class, Family, Part};

    pub const fn rs1(class: Class) -> Part {
        Register(Rs1, class, Read)
    }

    pub const fn rs2(class: Class) -> Part {
        Register(Rs2, class, Read)
    }

    pub const fn rd(class: Class) -> Part {
        Register(Rd, class, Write)
    }

    pub const fn stored(class: Class) -> Part {
        Register(Rd, class, Read)
    }

    pub const fn modified(class: Class) -> Part {
        Register(Rd, class, Modify)
    }

    pub const IN_RD: Bits = Rd.bits();
    pub const IN_RS1: Bits = Rs1.bits();
    pub const SOURCE: Part = Source(Bits::SIMM13);
    pub const SUM: Part = Sum(Bits::SIMM13);
    pub const TRAP_NUMBER: Part = Sum(Bits::unsigned(0, 8));
    pub const TRAP_CODES: Part = IntCodes(Bits::unsigned(12, 1));
    pub const BRANCH_ICC: Part = IntCodes(Bits::unsigned(21, 1));
    pub const BRANCH_FCC: Part = FloatCodes(Bits::unsigned(20, 2));

    pub const ALU: [Part; 3] = [rs1(Int), SOURCE, rd(Int)];
    pub const SHIFT32: [Part; 3] = [rs1(Int), Source(Bits::unsigned(0, 5)), rd(Int)];
    pub const SHIFT64: [Part; 3] = [rs1(Int), Source(Bits::unsigned(0, 6)), rd(Int)];
    pub const INTS: [Part; 3] = binary(Int, Int);
    pub const SINGLES: [Part; 3] = binary(Single, Single);
    pub const DOUBLES: [Part; 3] = binary(Double, Double);

    pub const fn unary(from: Class, to: Class) -> [Part; 2] {
        [rs2(from), rd(to)]
    }

    pub const fn binary(from: Class, to: Class) -> [Part; 3] {
        [rs1(from), rs2(from), rd(to)]
    }

    pub const fn fused(class: Class) -> [Part; 4] {
        [rs1(class), rs2(class), Register(Rs3, class, Read), rd(class)]
    }

    pub const fn compare_on(class: Class) -> [Part; 3] {
        [FloatCodes(Bits::unsigned(25, 2)), rs1(class), rs2(class)]
    }

    /// The condition of a branch or a trap.
    pub const fn when(family: Family) -> Part {
        Condition(family, Bits::unsigned(25, if matches!(family, Family::Register) { 3 } else { 4 }))
    }

    pub const fn branch(family: Family) -> [Part; 3] {
        [when(family), Annul, Displacement(Bits::DISP22)]
    }

    pub const fn predicted(family: Family, tested: Part, reach: Bits) -> [Part; 5] {
        [when(family), Annul, Prediction, tested, Displacement(reach)]
    }

    pub const fn move_if(family: Family, class: Class) -> [Part; 4] {
        let (cond, tested, immediate) = match family {
            Family::Int => (Bits::MOVE_CONDITION, IntCodes(Bits::unsigned(12, 1)), 11),
            Family::Float => (Bits::MOVE_CONDITION, FloatCodes(Bits::unsigned(11, 2)), 11),
            _ => (Bits::unsigned(10, 3), rs1(Int), 10),
        };
        let source = if matches!(class, Int) { Source(Bits::signed(immediate)) } else { rs2(class) };
        [Condition(family, cond), tested, source, modified(class)]
    }
}
