//! One row of the instruction table, with what follows from its form worked out at compile time.

use super::{Access, Bits, Class, Features, Part, Position, RegSet};

/// The first register of an address.
const BASE: Part = Part::Register(Position::Rs1, Class::Int, Access::Read);

#[derive(Debug)]
pub struct Description {
    /// Separated by spaces, the usual one first. A condition's suffix is not part of them.
    mnemonics: &'static str,
    /// The word with every operand zero.
    pub opcode: u32,
    pub parts: &'static [Part],
    /// A processor has the instruction if it has any of these.
    pub needs: Features,
    pub kind: Kind,
    /// Beyond its register operands.
    pub(super) reads: RegSet,
    pub(super) writes: RegSet,
    /// For each [`Position`], the operand's class.
    pub(super) classes: [Option<Class>; 4],
    /// For each [`Position`], a bit for each consecutive register that is read.
    pub(super) read_runs: [u8; 4],
    /// The same for what is written at `rd`.
    pub(super) write_run: u8,
    /// The field that stands in for `rs2` when [`Bits::I`] is set.
    pub immediate: Option<Bits>,
    /// The bits that operands take, with [`Bits::I`] clear and set.
    pub(super) operand_masks: [u32; 2],
}

/// What an instruction does besides reading and writing registers, which decides how it may move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Pure,
    /// It may trap or raise a float flag, so it must not run on a path that did not ask for it.
    MayTrap,
    Load,
    /// It writes memory, and may read it too.
    Store,
    /// A transfer of control with a delay slot.
    Transfer,
    /// It stays where it is, and nothing moves past it.
    Barrier,
}

impl Description {
    pub(super) const fn new(
        mnemonics: &'static str,
        opcode: u32,
        parts: &'static [Part],
        needs: Features,
        kind: Kind,
    ) -> Description {
        let mut row = Description {
            mnemonics,
            opcode,
            parts,
            needs,
            kind,
            reads: RegSet::EMPTY,
            writes: RegSet::EMPTY,
            classes: [None; 4],
            read_runs: [0; 4],
            write_run: 0,
            immediate: None,
            operand_masks: [0; 2],
        };
        let mut rest = parts;
        while let [part, others @ ..] = rest {
            row.add(*part);
            rest = others;
        }
        row
    }

    const fn add(&mut self, part: Part) {
        self.operand_masks[0] |= part.mask(false);
        self.operand_masks[1] |= part.mask(true);
        match part {
            Part::Register(position, class, access) => {
                let run = (1 << class.width()) - 1;
                self.classes[position as usize] = Some(class);
                if !matches!(access, Access::Write) {
                    self.read_runs[position as usize] = run;
                }
                if !matches!(access, Access::Read) {
                    self.write_run = run;
                }
            }
            Part::Source(bits) => {
                self.immediate = Some(bits);
                self.add(Part::Register(Position::Rs2, Class::Int, Access::Read));
            }
            Part::Sum(bits) => {
                self.add(BASE);
                self.add(Part::Source(bits));
            }
            Part::Address | Part::AlternateAddress => self.add(Part::Sum(Bits::SIMM13)),
            Part::SwapAddress => self.add(BASE),
            _ => {}
        }
    }

    pub(super) const fn reading(mut self, state: RegSet) -> Description {
        self.reads = self.reads.union(state);
        self
    }

    pub(super) const fn writing(mut self, state: RegSet) -> Description {
        self.writes = self.writes.union(state);
        self
    }

    pub fn mnemonic(&self) -> &'static str {
        self.mnemonics.split_once(' ').map_or(self.mnemonics, |(first, _)| first)
    }

    /// Every spelling that assemblers accept.
    pub fn mnemonics(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.mnemonics.split(' ')
    }

    /// The class of the register operand at a position, if it has one there.
    pub fn class(&self, position: Position) -> Option<Class> {
        self.classes[position as usize]
    }
}

/// Declares [`Op`](super::Op) and the description of each.
macro_rules! instructions {
    ($([$($feature:ident)+, $kind:ident] $rows:tt)*) => {
        instructions!(@rows $(Features::all_of(&[$(Features::$feature),+]), $kind $rows)*);
    };
    (@rows $($needs:expr, $kind:ident {$(
        $name:ident = $mnemonics:literal, $opcode:expr, $form:expr
        $(, reads $($read:ident)+)? $(, writes $($written:ident)+)?;
    )*})*) => {
        /// A row of the instruction table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($($name,)*)*
        }

        static TABLE: [Description; Op::ALL.len()] = [$($(
            Description::new($mnemonics, $opcode, &$form, $needs, Kind::$kind)
                $($(.reading(state::$read))+)? $($(.writing(state::$written))+)?,
        )*)*];

        impl Op {
            pub const ALL: &[Op] = &[$($(Op::$name,)*)*];

            #[inline]
            pub fn description(self) -> &'static Description {
                &TABLE[self as usize]
            }
        }
    };
}
pub(super) use instructions;

/// The names that rows use for what they read and write.
pub(super) mod state {
    use crate::isa::{Reg, RegSet};

    pub const CCR: RegSet = RegSet::CCR;
    pub const FCC0: RegSet = RegSet::FCC0;
    pub const FCC: RegSet = RegSet::FCC;
    pub const Y: RegSet = RegSet::Y;
    pub const GSR: RegSet = RegSet::GSR;
    pub const O7: RegSet = RegSet::of(Reg::O7);
}

/// The manuals' instruction formats.
pub(crate) mod opcodes {
    use crate::isa::{Bits, Position};

    pub const I: u32 = Bits::I.mask();

    pub const fn format2(op2: u32) -> u32 {
        op2 << 22
    }

    pub const fn arith(op3: u32) -> u32 {
        2 << 30 | op3 << 19
    }

    pub const fn memory(op3: u32) -> u32 {
        3 << 30 | op3 << 19
    }

    pub const fn fpop1(opf: u32) -> u32 {
        arith(0x34) | opf << 5
    }

    pub const fn fpop2(opf: u32) -> u32 {
        arith(0x35) | opf << 5
    }

    pub const fn vis(opf: u32) -> u32 {
        arith(0x36) | opf << 5
    }

    pub const fn in_rd(number: i32) -> u32 {
        Position::Rd.bits().place(number)
    }

    pub const fn in_rs1(number: i32) -> u32 {
        Position::Rs1.bits().place(number)
    }
}
