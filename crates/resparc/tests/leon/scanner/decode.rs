//! What the rules need to know of a V8 instruction. The numbers are those of the V8 manual's appendix F.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Inst {
    pub kind: Kind,
    pub group: Group,
    /// The registers in `rs1`, `rs2` and `rd`. Bits 0 to 31 are the integer ones, and the rest the floats.
    pub left: u64,
    pub right: u64,
    pub data: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Plain,
    Load,
    Store,
    Atomic,
    WriteY,
    UseY,
    FloatMove,
    /// Addition, subtraction or multiplication.
    FloatArithmetic,
    FloatConversion,
    /// Or a square root.
    FloatDivision,
    FloatCompare,
    Branch {
        is_float: bool,
        outcome: Option<bool>,
        annuls: bool,
        words: i32,
    },
    Call {
        /// `None` for a call through a register.
        words: Option<i32>,
    },
    Jump,
    Unimplemented,
}

/// The instructions that a processor has or lacks together.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Group {
    #[default]
    V7,
    /// `stbar` and the `%asr` registers.
    V8,
    MultiplyDivide,
    Swap,
    CompareSwap,
    Accumulate,
    Float,
    SingleMultiply,
    WideningMultiply,
    SingleDivide,
    /// Also the quad floats and the coprocessor, which no LEON has.
    Illegal,
}

impl Inst {
    pub fn decode(word: u32) -> Inst {
        let field = |shift: u32, width: u32| word >> shift & ((1 << width) - 1);
        let fields = Fields {
            rd: field(25, 5),
            op3: field(19, 6),
            rs1: field(14, 5),
            rs2: (field(13, 1) == 0).then_some(field(0, 5)),
            opf: field(5, 9),
        };
        match (field(30, 2), field(22, 3)) {
            (0, 0) => Inst::of(Kind::Unimplemented, Group::V7),
            (0, 4) => Inst::default(),
            (0, op2 @ (2 | 6)) => {
                let outcome = (field(25, 3) == 0).then_some(field(28, 1) == 1);
                let (is_float, annuls, words) = (op2 == 6, field(29, 1) == 1, (word as i32) << 10 >> 10);
                let group = if is_float { Group::Float } else { Group::V7 };
                Inst::of(Kind::Branch { is_float, outcome, annuls, words }, group)
            }
            (0, _) => ILLEGAL,
            (1, _) => Inst::of(Kind::Call { words: Some((word as i32) << 2 >> 2) }, Group::V7),
            (2, _) if matches!(fields.op3, 0x34 | 0x35) => fields.float(),
            (2, _) => fields.integer(),
            _ => fields.memory(),
        }
    }

    const fn of(kind: Kind, group: Group) -> Inst {
        Inst { kind, group, left: 0, right: 0, data: 0 }
    }

    pub fn reads(&self) -> u64 {
        self.left | self.right | if matches!(self.kind, Kind::Store | Kind::Atomic) { self.data } else { 0 }
    }

    pub fn writes(&self) -> u64 {
        if self.kind == Kind::Store { 0 } else { self.data }
    }

    pub fn loads(&self) -> bool {
        matches!(self.kind, Kind::Load | Kind::Atomic)
    }

    pub fn stores(&self) -> bool {
        matches!(self.kind, Kind::Store | Kind::Atomic)
    }

    pub fn is_double(&self) -> bool {
        self.data.count_ones() == 2
    }

    pub fn has_float_data(&self) -> bool {
        self.data >> 32 != 0
    }

    pub fn is_float_operation(&self) -> bool {
        use Kind::*;
        matches!(self.kind, FloatMove | FloatArithmetic | FloatConversion | FloatDivision | FloatCompare)
    }

    pub fn is_float_branch(&self) -> bool {
        matches!(self.kind, Kind::Branch { is_float: true, .. })
    }

    /// Whether the next word may run as its delay slot.
    pub fn has_slot(&self) -> bool {
        match self.kind {
            Kind::Branch { outcome: Some(_), annuls: true, .. } => false,
            kind => matches!(kind, Kind::Branch { .. } | Kind::Call { .. } | Kind::Jump),
        }
    }
}

const ILLEGAL: Inst = Inst::of(Kind::Unimplemented, Group::Illegal);

struct Fields {
    rd: u32,
    op3: u32,
    rs1: u32,
    /// `None` with an immediate.
    rs2: Option<u32>,
    opf: u32,
}

impl Fields {
    fn integer(&self) -> Inst {
        let (kind, group) = match self.op3 {
            0x0a | 0x0b | 0x0e | 0x0f | 0x1a | 0x1b | 0x1e | 0x1f => (Kind::UseY, Group::MultiplyDivide),
            0x09 | 0x0d | 0x19 | 0x1d | 0x2c..=0x2f | 0x36 | 0x37 => return ILLEGAL,
            // V9's shifts of 64 bits.
            0x25..=0x27 if self.opf & 0xff != 0 => return ILLEGAL,
            0x24 => (Kind::UseY, Group::V7),
            0x28 if self.rs1 == 0 => (Kind::UseY, Group::V7),
            // V9's `membar`.
            0x28 if self.rs2.is_none() => return ILLEGAL,
            0x30 if self.rd == 0 => (Kind::WriteY, Group::V7),
            0x28 | 0x30 => (Kind::Plain, Group::V8),
            0x38 if self.rd == 15 => (Kind::Call { words: None }, Group::V7),
            0x38 | 0x39 => (Kind::Jump, Group::V7),
            0x3e | 0x3f => (Kind::UseY, Group::Accumulate),
            _ => (Kind::Plain, Group::V7),
        };
        self.with_integer_sources(Inst::of(kind, group))
    }

    fn memory(&self) -> Inst {
        let (kind, group, width) = match self.op3 {
            0x20 => (Kind::Load, Group::Float, 1),
            0x21 => (Kind::Load, Group::Float, 0),
            0x23 => (Kind::Load, Group::Float, 2),
            0x24 => (Kind::Store, Group::Float, 1),
            0x25 | 0x26 => (Kind::Store, Group::Float, 0),
            0x27 => (Kind::Store, Group::Float, 2),
            0x3c => (Kind::Atomic, Group::CompareSwap, 1),
            // The next bit chooses an address space.
            op3 => match op3 & !0x10 {
                0..=2 | 9 | 10 => (Kind::Load, Group::V7, 1),
                3 => (Kind::Load, Group::V7, 2),
                4..=6 => (Kind::Store, Group::V7, 1),
                7 => (Kind::Store, Group::V7, 2),
                13 | 15 => (Kind::Atomic, Group::Swap, 1),
                _ => return ILLEGAL,
            },
        };
        let Some(data) = run(self.rd + if group == Group::Float { 32 } else { 0 }, width) else {
            return ILLEGAL;
        };
        self.with_integer_sources(Inst { data, ..Inst::of(kind, group) })
    }

    fn with_integer_sources(&self, inst: Inst) -> Inst {
        Inst { left: 1 << self.rs1 & !1, right: 1 << self.rs2.unwrap_or(0) & !1, ..inst }
    }

    fn float(&self) -> Inst {
        use Kind::*;
        // How many registers `rs1`, `rs2` and `rd` each stand for.
        let (kind, group, widths) = match (self.op3, self.opf) {
            (0x34, 0x01 | 0x05 | 0x09) => (FloatMove, Group::Float, [0, 1, 1]),
            (0x34, 0x29) => (FloatDivision, Group::SingleDivide, [0, 1, 1]),
            (0x34, 0x2a) => (FloatDivision, Group::Float, [0, 2, 2]),
            (0x34, 0x41 | 0x45) => (FloatArithmetic, Group::Float, [1, 1, 1]),
            (0x34, 0x42 | 0x46 | 0x4a) => (FloatArithmetic, Group::Float, [2, 2, 2]),
            (0x34, 0x49) => (FloatArithmetic, Group::SingleMultiply, [1, 1, 1]),
            (0x34, 0x4d) => (FloatDivision, Group::SingleDivide, [1, 1, 1]),
            (0x34, 0x4e) => (FloatDivision, Group::Float, [2, 2, 2]),
            (0x34, 0x69) => (FloatArithmetic, Group::WideningMultiply, [1, 1, 2]),
            (0x34, 0xc4 | 0xd1) => (FloatConversion, Group::Float, [0, 1, 1]),
            (0x34, 0xc6 | 0xd2) => (FloatConversion, Group::Float, [0, 2, 1]),
            (0x34, 0xc8 | 0xc9) => (FloatConversion, Group::Float, [0, 1, 2]),
            (0x35, 0x51 | 0x55) if self.rd == 0 => (FloatCompare, Group::Float, [1, 1, 0]),
            (0x35, 0x52 | 0x56) if self.rd == 0 => (FloatCompare, Group::Float, [2, 2, 0]),
            _ => return ILLEGAL,
        };
        let numbers = [self.rs1, self.rs2.unwrap_or(0), self.rd];
        match [0, 1, 2].map(|at| run(32 + numbers[at], widths[at])) {
            [Some(left), Some(right), Some(data)] => Inst { kind, group, left, right, data },
            _ => ILLEGAL,
        }
    }
}

/// `None` for a pair that starts at an odd register.
fn run(first: u32, width: u32) -> Option<u64> {
    (width < 2 || first.is_multiple_of(2)).then(|| ((1 << width) - 1) << first)
}
