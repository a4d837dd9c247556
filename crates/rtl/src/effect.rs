//! Effects: the statements of a block, and the exit that ends it.

use base::{Block, List, id};
use serde::{Deserialize, Serialize};

use crate::{Access, Align, AsmId, CallId, Cell, Expr, LandingId, Ordering, Type, named_enum};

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Statement {
    pub origin: Origin,
    pub effect: Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Nothing,
    Assign(Cell, Expr),
    Store {
        address: Expr,
        value: Expr,
        access: Access,
    },
    /// Assignments and stores whose reads all happen before any of their writes.
    Parallel(List<Effect>),
    Call(CallId),
    Asm(AsmId),
    Primitive {
        op: Primitive,
        results: List<Cell>,
        arguments: List<Expr>,
    },
}

/// Effects that the machine provides. Each comment gives the arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Primitive {
    /// `(address, operand) -> old`, on a scalar integer.
    Atomic(AtomicOp, Access),
    /// `(address, expected, new) -> old`, on a scalar integer. It never fails spuriously.
    CompareSwap(Access),
    /// Orders memory between threads.
    Fence(Ordering),
    /// Orders memory for this thread's signal handlers, which takes no instruction.
    CompilerFence,
    /// `(to, from, bytes)`. The count is a word. With `inline` it is a constant, and no routine is called.
    CopyMemory { to: Align, from: Align, may_overlap: bool, volatile: bool, inline: bool },
    /// `(to, byte, bytes)`
    FillMemory { to: Align, volatile: bool, inline: bool },
    /// `(bytes) -> address`
    AllocateStack(Align),
    /// `() -> mark`
    SaveStack,
    /// `(mark)`: frees what was allocated since the mark.
    RestoreStack,
    /// `() -> address` of the first variadic argument, which is all that a `va_list` holds.
    VariadicArguments,
    /// `(address of a va_list) -> argument`
    NextArgument,
    /// `() -> address`, so many callers up.
    FrameAddress(u32),
    /// `() -> address`, so many callers up.
    ReturnAddress(u32),
    /// `() -> address`
    ThreadPointer,
    /// `() -> i64`, which is zero on a processor that counts none.
    CycleCounter,
    /// `(address)`
    Prefetch { write: bool },
    /// Stops the program.
    Trap,
    /// Stops in a debugger, which may go on.
    Breakpoint,
}

impl Primitive {
    /// The types of the arguments and of the result. `value` is the result's, where that may vary.
    pub fn types(self, word: Type, value: Type) -> (Vec<Type>, Option<Type>) {
        use Primitive::*;
        match self {
            Atomic(..) => (vec![word, value], Some(value)),
            CompareSwap(_) => (vec![word, value, value], Some(value)),
            Fence(_) | CompilerFence | Trap | Breakpoint => (vec![], None),
            CopyMemory { .. } => (vec![word, word, word], None),
            FillMemory { .. } => (vec![word, Type::I8, word], None),
            AllocateStack(_) => (vec![word], Some(word)),
            SaveStack | VariadicArguments | FrameAddress(_) | ReturnAddress(_) | ThreadPointer => {
                (vec![], Some(word))
            }
            RestoreStack | Prefetch { .. } => (vec![word], None),
            CycleCounter => (vec![], Some(Type::I64)),
            NextArgument => (vec![word], Some(value)),
        }
    }
}

named_enum! {
    pub enum AtomicOp {
        Swap = "swap",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        MaxS = "max_s",
        MinS = "min_s",
        MaxU = "max_u",
        MinU = "min_u",
    }
}

/// How a block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    Jump(Block),
    Branch {
        condition: Expr,
        taken: Block,
        otherwise: Block,
    },
    /// On an integer of at most 64 bits. The cases are distinct.
    Switch {
        value: Expr,
        cases: List<Case>,
        default: Block,
    },
    ComputedJump {
        address: Expr,
        targets: List<Block>,
    },
    /// A call that may unwind. Its results are assigned on the way to `normal`, and the landing's cells on
    /// the way to `unwind`. Both may be any block.
    Invoke {
        call: CallId,
        normal: Block,
        unwind: Block,
        landing: LandingId,
    },
    /// Inline assembly that falls through or jumps to a label operand. Its outputs are assigned either way.
    AsmGoto {
        asm: AsmId,
        fallthrough: Block,
    },
    Return(List<Expr>),
    Unreachable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Case {
    /// Sign-extended from the switch's width.
    pub value: i64,
    pub target: Block,
}

impl Exit {
    /// What it does before it leaves.
    pub fn effect(self) -> Effect {
        match self {
            Exit::Invoke { call, .. } => Effect::Call(call),
            Exit::AsmGoto { asm, .. } => Effect::Asm(asm),
            _ => Effect::Nothing,
        }
    }
}
