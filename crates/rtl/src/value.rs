//! Values: constants, block parameters and instructions, all in one arena.

use base::{Block, List, id};
use serde::{Deserialize, Serialize};

use crate::{
    Access, AliasTag, AsmId, BinaryOp, CallId, Cell, Condition, Conversion, LandingId, NoWrap, Primitive,
    Slot, Symbol, Topic, Type, UnaryOp,
};

id! {
    /// It has one definition, which dominates its uses. An instruction is named by the value that it defines.
    #[derive(Serialize, Deserialize)]
    pub struct Value = "v{}"
}

id! {
    /// The source instruction that something came from: its position in its function, not counting debug
    /// records. Every later stage carries it, so that each answer leads back to the source.
    #[derive(Serialize, Deserialize)]
    pub struct Origin = "o{}"
}

impl Origin {
    /// The function's header: its parameters and its prologue. Instructions count from one.
    pub const HEADER: Origin = Origin::from_raw_unchecked(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ValueData {
    pub op: Op,
    /// [`Type::NOTHING`] for an instruction that gives no value, or gives its values through [`Op::Result`].
    pub ty: Type,
    pub operands: List<Value>,
    pub origin: Origin,
}

/// A comment in parentheses lists the operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    // Constants, which belong to no block.
    /// A scalar integer of at most 64 bits, held sign-extended from its width: true is -1.
    Int(i64),
    /// The bits of a scalar float of at most 64 bits.
    Float(u64),
    /// The bits of a scalar integer or float wider than 64: one limb per 64 bits, the lowest first.
    Wide(List<u64>),
    Undefined,
    /// So many bytes past a symbol's address; for a thread-local one, this thread's.
    Symbol(Symbol, i32),
    /// A block's address, for [`Op::ComputedJump`].
    Label(Block),
    /// The address of these bytes, read-only and followed by a zero, and [aligned](crate::Align::of_string) for their count.
    String(List<u8>),
    /// The address of an object in the frame.
    Slot(Slot),

    Param,
    /// `(source)`: one of the values that a call or inline assembly gives. Results come in rising order, straight
    /// after their source, or first in a block that it leads to. Those that nothing uses may be missing.
    Result(u32),
    /// `(value)`: what [`crate::Draft::replace`] leaves behind. No finished function uses one.
    Copy,

    // Computations.
    Unary(UnaryOp),
    Binary(BinaryOp, NoWrap),
    /// `(base, bytes)`: an addition of words whose result can reach only the base's object. With `in_bounds` it
    /// also stays within that object.
    Offset {
        in_bounds: bool,
    },
    Convert(Conversion),
    /// Ranges of bits, each as its highest and lowest, joined with the first range most significant.
    Slice(List<(u32, u32)>),
    Compare(Condition),
    /// Compares two scalars, and gives the outcome as condition codes.
    SetFlags,
    ReadFlags(Condition),
    /// `(condition, if true, if false)`. A vector of conditions chooses lane by lane.
    Select,
    /// A vector from its lanes.
    Vector,
    Lane(u32),
    /// `(vector, value)`: the vector with one lane replaced.
    WithLane(u32),
    /// `(value, control)`: the value, for users that must stay below an [`Op::Control`].
    After,
    /// `(value, likely)`: the value, which probably equals that constant.
    Expect,
    /// `(subject, otherwise)`: what the optimiser knows of the subject, or else that constant.
    Inquire(Topic),

    // Memory and other effects.
    /// `(address)`
    Load(Access, AliasTag),
    /// `(address, value)`
    Store(Access, AliasTag),
    /// `(callee, arguments.., roots..)`. Its results are the signature's, then one for each unpinned `return_arg`
    /// cell, and then the roots again: the marked cells that live across it, if it is a safepoint.
    Call(CallId),
    Asm(AsmId),
    Primitive(Primitive),
    /// An object that has such markers holds nothing before one starts its life, or after one ends it.
    Lifetime {
        slot: Slot,
        starts: bool,
    },
    /// The definition of a control cell.
    Control,
    Nothing,

    // Cells. After [`crate::ssa::rename`], only pinned ones are read and assigned.
    Read(Cell),
    /// `(value)`
    Assign(Cell),
    /// `(value)`: from here on the cell stands for this value. It only informs debuggers and reports, and keeps
    /// no code alive.
    Bind(Cell),

    // Exits. Each comment gives the order of the block's edges.
    Jump,
    /// `(condition)`: taken, and otherwise.
    Branch,
    /// `(value)`, an integer of at most 64 bits. The default edge is first, and the cases are distinct.
    Switch(List<Case>),
    /// `(address)`: an edge for each label that it may be, and none twice.
    ComputedJump,
    /// A call that may unwind: returning, and unwinding. Each edge is the only way into a block without parameters.
    /// The results in the second are the exception, a word, and its selector, an `i32`. That is the position,
    /// counted from one, of the caught type in [`crate::Function::catch_types`]; negative for a filter and zero for
    /// a cleanup. A safepoint's roots follow the other results on both edges.
    Invoke(CallId, LandingId),
    /// Falling through, and then each label operand. Each edge is the only way into a block without parameters,
    /// and all of those may take the results.
    AsmGoto(AsmId),
    Return,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Case {
    /// Sign-extended from the switch's width.
    pub value: i64,
    /// A position among the block's edges.
    pub edge: u32,
}

impl Op {
    #[inline]
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Int(_) | Float(_) | Wide(_) | Undefined | Symbol(..) | Label(_) | String(_) | Slot(_))
    }

    #[inline]
    pub fn is_exit(self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Branch | Switch(_) | ComputedJump | Invoke(..) | AsmGoto(_) | Return | Unreachable
        )
    }

    /// Whether it must run even if nothing uses its value.
    #[inline]
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Load(access, _) => !access.is_plain(),
            Binary(op, _) => op.traps_on_overflow(),
            Store(..) | Call(_) | Asm(_) | Primitive(_) | Control | Assign(_) => true,
            _ => self.is_exit(),
        }
    }

    /// The call that it makes, if any.
    #[inline]
    pub fn call(self) -> Option<CallId> {
        if let Op::Call(call) | Op::Invoke(call, _) = self { Some(call) } else { None }
    }

    /// Its operator if it has two operands, with an offset taken as the addition that it is.
    #[inline]
    pub fn as_binary(self) -> Option<(BinaryOp, NoWrap)> {
        match self {
            Op::Binary(op, no_wrap) => Some((op, no_wrap)),
            Op::Offset { .. } => Some((BinaryOp::Add, NoWrap::NONE)),
            _ => None,
        }
    }
}
