//! An instruction: its word, with the registers lifted out so that they can be placeholders.

use elf::RelocationKind;

use super::{Bits, Class, IntCond, Kind, Op, Part, Position, Reg, RegSet, Register};

/// A register field that the instruction does not use holds `%g0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst<R = Reg> {
    pub op: Op,
    pub rd: R,
    pub rs1: R,
    pub rs2: R,
    pub rs3: R,
    /// The operands that are not registers, each in its place in the word.
    pub(super) fields: u32,
    /// Fills the immediate or the displacement, or marks the instruction for the linker.
    pub symbolic: Option<Symbolic>,
    /// A load or store that keeps its order with every other, as a volatile or atomic one must. Not encoded.
    pub is_ordered: bool,
}

/// A value that the linker works out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbolic {
    pub kind: RelocationKind,
    pub target: elf::Target,
    pub addend: i32,
}

impl Symbolic {
    pub fn new(kind: RelocationKind, target: elf::Target) -> Symbolic {
        Symbolic { kind, target, addend: 0 }
    }

    pub fn is_marker(self) -> bool {
        self.kind.field() == elf::Field::Marker
    }
}

/// An immediate from -4096 to 4095.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Simm13(i16);

impl Simm13 {
    pub const ZERO: Simm13 = Simm13(0);

    pub const fn new(value: i64) -> Option<Simm13> {
        if -4096 <= value && value < 4096 { Some(Simm13(value as i16)) } else { None }
    }

    /// For a value that is known to fit.
    pub const fn of(value: i32) -> Simm13 {
        Simm13::new(value as i64).expect("an immediate of 13 bits")
    }

    pub const fn get(self) -> i32 {
        self.0 as i32
    }
}

/// The second source of an instruction, or the offset of an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand<R = Reg> {
    Reg(R),
    Imm(Simm13),
    Symbolic(Symbolic),
}

impl<R: Register> From<R> for Operand<R> {
    fn from(register: R) -> Operand<R> {
        Operand::Reg(register)
    }
}

impl<R> From<Simm13> for Operand<R> {
    fn from(value: Simm13) -> Operand<R> {
        Operand::Imm(value)
    }
}

impl<R> From<Symbolic> for Operand<R> {
    fn from(value: Symbolic) -> Operand<R> {
        Operand::Symbolic(value)
    }
}

impl<R: Register> Operand<R> {
    pub fn is_zero(self) -> bool {
        self == Operand::Reg(Reg::G0.into()) || self == Operand::Imm(Simm13::ZERO)
    }
}

impl Op {
    #[inline]
    pub fn kind(self) -> Kind {
        self.description().kind
    }

    /// Whether the value can be its second source.
    pub fn takes_immediate(self, value: i64) -> bool {
        self.description().immediate.is_some_and(|bits| bits.fits(value))
    }
}

impl<R: Register> Inst<R> {
    /// With every operand zero.
    pub fn new(op: Op) -> Inst<R> {
        let zero = Reg::G0.into();
        Inst { op, rd: zero, rs1: zero, rs2: zero, rs3: zero, fields: 0, symbolic: None, is_ordered: false }
    }

    /// The second source, or the offset of the address.
    pub fn operand(&self) -> Operand<R> {
        match (self.op.description().immediate, self.symbolic) {
            (Some(_), Some(symbolic)) if self.get(Bits::I) != 0 => Operand::Symbolic(symbolic),
            (Some(bits), _) if self.get(Bits::I) != 0 => Operand::Imm(Simm13(self.get(bits) as i16)),
            _ => Operand::Reg(self.rs2),
        }
    }

    /// Replaces the second source. An immediate must satisfy [`Op::takes_immediate`].
    #[inline]
    pub fn with_operand(self, operand: impl Into<Operand<R>>) -> Inst<R> {
        let immediate = self.op.description().immediate;
        let cleared = self.fields & !immediate.map_or(0, |bits| bits.mask() | Bits::I.mask());
        let holding = |value| {
            let bits = immediate.expect("an instruction that takes an immediate");
            cleared | Bits::I.mask() | field(self.op, bits, value)
        };
        let marker = self.symbolic.filter(|symbolic| symbolic.is_marker());
        let (rs2, fields, symbolic) = match operand.into() {
            Operand::Reg(rs2) => (rs2, cleared, marker),
            Operand::Imm(value) => (Reg::G0.into(), holding(value.get()), None),
            Operand::Symbolic(symbolic) => (Reg::G0.into(), holding(0), Some(symbolic)),
        };
        Inst { rs2, fields, symbolic, ..self }
    }

    /// Adds a marker such as `%gdop`, or the relocation for a displacement.
    pub fn marked(self, symbolic: Symbolic) -> Inst<R> {
        Inst { symbolic: Some(symbolic), ..self }
    }

    /// Sets a field that is not a register's. The value must fit.
    #[inline]
    pub fn with(self, bits: Bits, value: i32) -> Inst<R> {
        Inst { fields: self.fields & !bits.mask() | field(self.op, bits, value), ..self }
    }

    pub fn get(&self, bits: Bits) -> i32 {
        bits.get(self.fields)
    }

    /// The field that holds the distance of a branch or call.
    pub fn displacement(&self) -> Option<Bits> {
        match self.op.description().parts.last() {
            Some(&Part::Displacement(bits)) => Some(bits),
            _ => None,
        }
    }

    pub fn register(&self, position: Position) -> R {
        [self.rd, self.rs1, self.rs2, self.rs3][position as usize]
    }

    pub fn register_mut(&mut self, position: Position) -> &mut R {
        match position {
            Position::Rd => &mut self.rd,
            Position::Rs1 => &mut self.rs1,
            Position::Rs2 => &mut self.rs2,
            Position::Rs3 => &mut self.rs3,
        }
    }

    /// Replaces each register field, also those that hold `%g0` for want of an operand.
    #[inline]
    pub fn map<S>(self, mut rename: impl FnMut(R) -> S) -> Inst<S> {
        let Inst { op, rd, rs1, rs2, rs3, fields, symbolic, is_ordered } = self;
        Inst {
            op,
            rd: rename(rd),
            rs1: rename(rs1),
            rs2: rename(rs2),
            rs3: rename(rs3),
            fields,
            symbolic,
            is_ordered,
        }
    }
}

impl Inst {
    /// A field that a relocation fills is zero.
    #[inline]
    pub fn encode(&self) -> u32 {
        debug_assert!(self.has_valid_registers(), "{self:?} has a register of the wrong class");
        let fields = |field: fn(Reg) -> u32| {
            field(self.rd) << 25 | field(self.rs1) << 14 | field(self.rs3) << 9 | field(self.rs2)
        };
        let registers = if self.names_only_integers() {
            fields(|register| register.number().into())
        } else {
            fields(Reg::field)
        };
        self.op.description().opcode | self.fields | registers
    }

    pub fn has_valid_registers(&self) -> bool {
        Position::ALL.into_iter().all(|position| {
            let register = self.register(position);
            self.op.description().class(position).map_or(register == Reg::G0, |class| class.admits(register))
        })
    }

    /// Never holds `%g0`.
    #[inline]
    pub fn reads(&self) -> RegSet {
        let row = self.op.description();
        let [rd, rs1, rs2, rs3] = row.read_runs;
        if self.names_only_integers() {
            let run = |first: Reg, members: u8| u64::from(members) << (first.number() & 31);
            return row.reads
                | RegSet(((run(self.rd, rd) | run(self.rs1, rs1) | run(self.rs2, rs2)) & !1).into());
        }
        row.reads | run(self.rd, rd) | run(self.rs1, rs1) | run(self.rs2, rs2) | run(self.rs3, rs3)
    }

    /// Never holds `%g0`. What it writes only sometimes, it also reads.
    #[inline]
    pub fn writes(&self) -> RegSet {
        let row = self.op.description();
        if self.names_only_integers() {
            return row.writes | RegSet((u64::from(row.write_run) << (self.rd.number() & 31) & !1).into());
        }
        row.writes | run(self.rd, row.write_run)
    }

    /// Most do, and those registers' numbers are their fields, and their bits fit one machine word.
    #[inline]
    fn names_only_integers(&self) -> bool {
        (self.rd.number() | self.rs1.number() | self.rs2.number() | self.rs3.number()) < 32
    }

    pub fn is_call(&self) -> bool {
        self.op == Op::Call || self.op == Op::Jmpl && self.rd == Reg::O7
    }

    /// Whether it is `ba` or one of its kin. If such a branch annuls, its slot never runs.
    pub fn always_branches(&self) -> bool {
        let is_branch = matches!(self.op, Op::Bicc | Op::Bpcc | Op::Fbfcc | Op::Fbpfcc | Op::Cbccc);
        is_branch && self.get(Bits::BRANCH_CONDITION) == IntCond::Always as i32
    }

    /// The class of what it writes at `rd`.
    pub fn result(&self) -> Option<Class> {
        let row = self.op.description();
        row.class(Position::Rd).filter(|_| row.write_run != 0)
    }
}

/// The value in its place, which it must fit.
#[inline]
pub(super) fn field(op: Op, bits: Bits, value: i32) -> u32 {
    assert!(bits.fits(value.into()), "{value} does not fit its field in {op:?}");
    bits.place(value)
}

#[inline]
fn run(first: Reg, members: u8) -> RegSet {
    RegSet(u128::from(members) << first.number() & !1)
}
