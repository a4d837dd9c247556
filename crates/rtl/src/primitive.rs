//! Effects that the machine provides.

use serde::{Deserialize, Serialize};

use crate::{Access, Align, Ordering, Type, named_enum};

/// Each comment gives the arguments and results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
