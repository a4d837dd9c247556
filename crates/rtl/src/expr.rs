//! Expressions. They form trees, evaluated left to right; only leaves may be shared.

use base::{Block, List, Pool, id};
use serde::{Deserialize, Serialize};

use crate::{BinaryOp, Cell, Condition, Conversion, NoWrap, Slot, Symbol, Type, UnaryOp, named_enum};

id! {
    pub struct Expr = "e{}"
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExprData {
    pub ty: Type,
    pub kind: ExprKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExprKind {
    /// A scalar integer, held sign-extended from its width: true is -1.
    Int(i64),
    /// The bits of a scalar float of at most 64 bits.
    Float(u64),
    /// The bits of a scalar integer or float wider than 64: one limb per 64 bits, the lowest first.
    Wide(List<u64>),
    Undefined,
    Cell(Cell),
    /// A symbol's address; for a thread-local one, this thread's.
    Symbol(Symbol),
    /// A block's address, for [`crate::Exit::ComputedJump`].
    Label(Block),
    /// The address of these bytes, read-only and followed by a zero.
    String(List<u8>),
    /// The address of an object in the frame.
    Slot(Slot),
    Load(Expr, Access),
    Unary(UnaryOp, Expr),
    Binary(BinaryOp, NoWrap, Expr, Expr),
    Convert(Conversion, Expr),
    /// Ranges of bits, each as its highest and lowest, joined with the first range most significant.
    Slice(Expr, List<(u32, u32)>),
    Compare(Condition, Expr, Expr),
    /// Compares two scalars, and gives the outcome as condition codes.
    SetFlags(Expr, Expr),
    ReadFlags(Condition, Expr),
    /// The condition, then the values if it is true and false; all three are evaluated.
    /// A vector of conditions chooses lane by lane.
    Select(Expr, Expr, Expr),
    /// A vector from its lanes.
    Vector(List<Expr>),
    Lane(Expr, u32),
    /// A vector with one lane replaced.
    WithLane(Expr, u32, Expr),
}

impl ExprKind {
    /// In the order of evaluation. `lanes` is the pool that a vector's list is in.
    pub fn each_operand(self, lanes: &Pool<Expr>, visit: impl FnMut(Expr)) {
        use ExprKind::*;
        let operands: &[Expr] = match self {
            Int(_) | Float(_) | Wide(_) | Undefined | Cell(_) | Symbol(_) | Label(_) | String(_)
            | Slot(_) => &[],
            Load(only, _)
            | Unary(_, only)
            | Convert(_, only)
            | Slice(only, _)
            | ReadFlags(_, only)
            | Lane(only, _) => &[only],
            Binary(_, _, left, right)
            | Compare(_, left, right)
            | SetFlags(left, right)
            | WithLane(left, _, right) => &[left, right],
            Select(condition, if_true, if_false) => &[condition, if_true, if_false],
            Vector(list) => &lanes[list],
        };
        operands.iter().copied().for_each(visit);
    }

    /// The same operator on other operands. A vector's lanes are in a pool, and are left to the caller.
    #[inline]
    pub fn map_operands(self, mut map: impl FnMut(Expr) -> Expr) -> ExprKind {
        use ExprKind::*;
        match self {
            Int(_) | Float(_) | Wide(_) | Undefined | Cell(_) | Symbol(_) | Label(_) | String(_)
            | Slot(_) | Vector(_) => self,
            Load(address, access) => Load(map(address), access),
            Unary(op, operand) => Unary(op, map(operand)),
            Binary(op, promises, left, right) => Binary(op, promises, map(left), map(right)),
            Convert(conversion, operand) => Convert(conversion, map(operand)),
            Slice(operand, ranges) => Slice(map(operand), ranges),
            Compare(condition, left, right) => Compare(condition, map(left), map(right)),
            SetFlags(left, right) => SetFlags(map(left), map(right)),
            ReadFlags(condition, flags) => ReadFlags(condition, map(flags)),
            Select(condition, if_true, if_false) => Select(map(condition), map(if_true), map(if_false)),
            Lane(vector, lane) => Lane(map(vector), lane),
            WithLane(vector, lane, value) => WithLane(map(vector), lane, map(value)),
        }
    }

    /// Whether evaluating the operator matters even if its value does not.
    pub fn is_observable(self) -> bool {
        match self {
            ExprKind::Load(_, access) => !access.is_plain(),
            ExprKind::Binary(op, ..) => op.traps_on_overflow(),
            _ => false,
        }
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Align = Align(0);

    /// The largest power of two that divides `bytes`, up to 2³².
    pub const fn of(bytes: u64) -> Align {
        Align((bytes | 1 << 32).trailing_zeros() as u8)
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    /// What is still known `offset` bytes further on.
    pub fn at_offset(self, offset: u64) -> Align {
        self.min(Align::of(offset))
    }

    pub fn round_up(self, offset: u64) -> u64 {
        offset.next_multiple_of(self.bytes())
    }
}

/// Memory in two different numbered regions does not alias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Region(pub u8);

impl Region {
    /// May alias every region.
    pub const ANY: Region = Region(0);

    pub fn may_alias(self, other: Region) -> bool {
        self == other || self == Region::ANY || other == Region::ANY
    }
}

named_enum! {
    pub enum Ordering {
        Relaxed = "relaxed",
        Acquire = "acquire",
        Release = "release",
        AcquireRelease = "acq_rel",
        Sequential = "seq_cst",
    }
}

/// How memory is read or written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub volatile: bool,
    pub atomic: Option<Ordering>,
    pub region: Region,
}

impl Access {
    pub fn aligned(align: Align) -> Access {
        Access { align, ..Access::default() }
    }

    /// Aligned to its size, which is a power of two.
    pub fn natural(bytes: u32) -> Access {
        Access::aligned(Align::of(bytes.into()))
    }

    pub fn at_offset(self, offset: u64) -> Access {
        Access { align: self.align.at_offset(offset), ..self }
    }

    /// Neither volatile nor atomic, so it may be removed, merged or split.
    pub fn is_plain(self) -> bool {
        !self.volatile && self.atomic.is_none()
    }
}
