//! The nodes.

use base::{Block, List, id};
use rtl::{
    Access, AsmId, BinaryOp, CallId, Condition, Conversion, Extension, IntCondition, LandingId, NoWrap,
    Origin, Primitive, Slot, Symbol, TlsModel, Type, UnaryOp,
};

id! {
    /// Until placement, a node's operands have lower numbers than it has. Effects are numbered in their order.
    pub struct Node = "t{}"
}

id! {
    /// One of [`crate::Dag::sites`].
    pub struct SiteId = "site{}"
}

impl Node {
    /// The function's entry: the first token of every chain, and the source of the arguments.
    pub const START: Node = Node::from_raw_unchecked(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeData {
    pub op: Op,
    pub ty: Type,
    pub operands: List<Node>,
    /// For a load or an effect, the last effect before it. For other nodes, [`Node::START`].
    pub chain: Node,
    pub block: Block,
    pub origin: Origin,
}

/// In the legal DAG every integer is a word, and a narrower value lies in a word's low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Leaves.
    /// Sign-extended from its width.
    Constant(i64),
    /// A constant that never goes into a register.
    TargetConstant(i64),
    FloatConstant(u64),
    Undefined,
    /// An address and an offset.
    Address(Reference, i32),
    /// An address that stays symbolic, as a direct call's does.
    TargetAddress(Reference, i32),
    Frame(Area),
    /// A block's parameter.
    Param,

    // Values.
    Unary(UnaryOp),
    /// In the legal DAG, shifts take their count modulo the width.
    Binary(BinaryOp, NoWrap),
    Convert(Conversion),
    Compare(Condition),
    Select,
    /// `(value, token)`: the value, for users that must stay below an [`Op::Control`].
    After,
    /// What a pinned register holds at this point.
    ReadRegister(u8),

    // Only in the generic DAG.
    /// One of the results of a call, of inline assembly or of [`Op::Start`].
    Result(u32),
    /// Joins a low and a high integer, or the two sides of a comparison as condition codes.
    BuildPair,
    /// A lane of a vector, or a side of condition codes.
    ExtractElement(u32),
    InsertElement(u32),
    Vector,
    /// The several values that a function returns.
    MergeValues,
    Call(CallId),
    Invoke(CallId, LandingId),
    /// A call whose results, if the function has any, it returns.
    ReturnCall(CallId),
    Asm(AsmId),
    /// Each case's value and the position of its successor; the default is first.
    Switch(List<(i64, u32)>),

    // Only in the legal DAG.
    /// Compares the low 32 bits of two wider words.
    CompareLow(IntCondition),
    /// `(left low, right low, left high, right high)`: whether one pair of words is less than another, or not less.
    ComparePair(IntCondition),
    /// Makes two words. The next two nodes stand for them, as they do after a load of two words.
    Pair(PairOp),
    LowWord,
    HighWord,
    /// `(low, high)`: the double with these bits.
    JoinWords,
    /// Extends the low 32 bits of a wider word and shifts them right, by a count modulo 32.
    ShiftLow(Extension),
    /// Extends so many low bits to the whole word.
    ExtendIn(Extension, u8),
    /// Its operand, which is already extended from so many bits.
    Assert(Extension, u8),
    /// To a signed integer of the result's width, which stays in a float register.
    FloatToInteger,
    /// From a signed integer of the operand's width, held in a float register.
    IntegerToFloat,
    /// The base of the global offset table.
    GlobalBase,
    /// An address, found from [`Op::GlobalBase`].
    GlobalEntry(Reference),
    /// All but the last bits of an absolute address.
    AddressHigh(Reference, i32),
    /// Completes [`Op::AddressHigh`].
    AddressLow(Reference, i32),
    /// A thread-local address. All models but local-exec take [`Op::GlobalBase`].
    ThreadLocal(Symbol, TlsModel),
    /// Reads memory that is always there and never changes, so it is pure.
    LoadInvariant(Memory),
    /// The bits of a float, read from its operand, [`Reference::Pool`].
    LoadConstant(u64),
    /// What its operand, a site or [`Op::Start`], left in a register.
    CopyFromRegister(u8),
    /// Its operand, which a site or a return takes in a register.
    CopyToRegister(u8),
    /// An output of inline assembly.
    Output,
    /// A call, or inline assembly. It ends its block if that has other successors.
    Site(SiteId),
    TailCall(SiteId),
    /// `(table, byte offset)`, for the jump table of this number.
    JumpTable(u32),
    /// Traps unless its operand is zero.
    TrapIf,

    // Memory and other effects.
    Start,
    /// `(address)`
    Load(Memory),
    /// `(address, value)`, or `(address, low, high)` for two words.
    Store(Memory),
    Primitive(Primitive),
    WriteRegister(u8),
    /// The definition of a control cell.
    Control,

    // Exits.
    /// Its operands are the successor's parameters.
    Jump,
    /// To the first successor unless its operand is zero.
    Branch,
    ComputedJump,
    Return,
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PairOp {
    /// `(left low, right low, left high, right high)`
    Add,
    Subtract,
    /// The whole product of two words.
    Multiply(Extension),
    /// The bits of a double.
    Split,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    Symbol(Symbol),
    /// A run-time routine, in [`crate::Dag::externals`].
    External(u32),
    /// The function's float constants.
    Pool,
    /// One of [`crate::Dag::jump_tables`].
    Table(u32),
    /// Constant text, in [`rtl::Function::strings`].
    String(List<u8>),
    /// A block of the RTL.
    Label(Block),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Area {
    Slot(Slot),
    /// The value of the frame pointer.
    Pointer,
    /// So many bytes into the caller's argument slots.
    Incoming(u32),
    /// So many bytes into a callee's argument slots.
    Outgoing(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    pub access: Access,
    /// Zero in the generic DAG, where the value's type decides.
    pub bytes: u8,
    /// How a load fills the rest of the word.
    pub extension: Extension,
    /// The lowest byte is first in memory.
    pub is_swapped: bool,
}

impl Memory {
    pub fn new(access: Access, bytes: u32) -> Memory {
        Memory { access, bytes: bytes as u8, extension: Extension::Zero, is_swapped: false }
    }
}

impl Op {
    /// Whether it must happen even if nothing uses its value.
    #[inline]
    pub fn has_effect(self) -> bool {
        use Op::*;
        match self {
            Load(memory) => !memory.access.is_plain(),
            Binary(op, _) => op.traps_on_overflow(),
            Start | Store(_) | Primitive(_) | WriteRegister(_) | Control | TrapIf => true,
            Call(_) | Invoke(..) | ReturnCall(_) | Asm(_) | Site(_) | TailCall(_) => true,
            Jump | Branch | Switch(_) | JumpTable(_) | ComputedJump | Return | Unreachable => true,
            _ => false,
        }
    }

    /// Whether it has one value for the whole function, so that it belongs to no block until it is placed.
    #[inline]
    pub fn is_invariant(self) -> bool {
        use Op::*;
        matches!(self, Constant(_) | TargetConstant(_) | FloatConstant(_) | Undefined | Frame(_))
            || matches!(self, Address(..) | TargetAddress(..) | AddressHigh(..) | AddressLow(..))
            || matches!(
                self,
                GlobalBase | GlobalEntry(_) | ThreadLocal(..) | LoadInvariant(_) | LoadConstant(_)
            )
    }

    /// Whether it is a computation that can neither trap nor see memory, and so may move between blocks.
    #[inline]
    pub fn is_movable(self) -> bool {
        use Op::*;
        match self {
            Binary(op, _) => !op.divides() && !op.traps_on_overflow(),
            Unary(_) | Convert(_) | Compare(_) | Select | CompareLow(_) | ShiftLow(_) | ExtendIn(..) => true,
            Assert(..) | After | FloatToInteger | IntegerToFloat => true,
            ComparePair(_) | Pair(_) | LowWord | HighWord | JoinWords => true,
            _ => false,
        }
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Compare(_) | Op::CompareLow(_) | Op::ComparePair(_))
    }
}
