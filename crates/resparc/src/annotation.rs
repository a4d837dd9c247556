//! Hints and client information for parts of a function.

use crate::{Block, Cell, Statement};

/// What an [`Annotation`] is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// The whole function.
    Function,
    /// A block.
    Block(Block),
    /// A cell that holds values.
    Cell(Cell),
    /// The statement, call, jump or branch that was built last.
    Last,
    /// An earlier one. A call takes the annotations for calls only until the next call is built.
    Statement(Statement),
}

impl From<Block> for Subject {
    fn from(block: Block) -> Subject {
        Subject::Block(block)
    }
}

impl From<Cell> for Subject {
    fn from(cell: Cell) -> Subject {
        Subject::Cell(cell)
    }
}

impl From<Statement> for Subject {
    fn from(statement: Statement) -> Subject {
        Subject::Statement(statement)
    }
}

/// For [`Builder::annotate`](crate::Builder::annotate). Each means what the one of the same name means in `.rtl`.
/// `empty_block` is a statement: [`Builder::empty_block`](crate::Builder::empty_block).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Annotation<'a> {
    /// On a branch: the weights of its taken and its other side. On a switch: of its default and then of each case.
    BranchProb(&'a [u32]),
    /// On a block: how often it runs for each call of the function, in place of the estimate.
    ExecutionFreq(f32),
    /// On anything: appears in the assembly, and leaves the code the same.
    Comment(&'a str),
    /// On a block: its instructions keep their order, and none moves into a delay slot.
    NoReorder,
    /// On a statement or a block: defines a [control cell](crate::Builder::new_control).
    CtrlDef(Cell),
    /// On a statement or a block: it is never hoisted above a definition of the control cell.
    CtrlUse(Cell),
    /// On the function: comments in the assembly say where its marked cells are.
    PrintCellInfo,
    /// On the function: its safepoints get stack maps.
    GcInfo,
    /// On a call, with a name for its stack map. The callee may change each marked cell that lives across it.
    GcSafepoint(&'a str),
    /// On a block: it calls the collector, so it is cold.
    CallGc,
    /// On a cell: your information about it, such as "pointer". Its copies inherit it.
    MarkReg(&'a str),
    /// On the function: no combining, hoisting, chaining or slot filling.
    NoOptimization,
    /// On a block: labels for it in the assembly.
    BlockNames(&'a [&'a str]),
    /// On a jump: it is not threaded through to its target's target.
    NoBranchChaining,
    /// On the function: reading the frame pointer gives a value worked out from the frame, also in a leaf.
    UsesVirtualFramePointer,
    /// On a call: it also assigns this cell, in the cell's own register or else as one more result.
    ReturnArg(Cell),
    /// On anything: a name of your own and perhaps its arguments, which appear in the assembly as a comment.
    Other(&'a str, Option<&'a str>),
    /// On the function: it has a frame of its own from its first instruction, even as a leaf.
    KeepsFramePointer,
    /// On the function: it has no prologue or epilogue, and its body is assembly.
    Naked,
    /// On the function: no exception will pass through it. One with a personality routine has its table anyway.
    NoUnwindTable,
    /// On the function: its size matters more than its speed.
    OptimizeForSize,
    /// On the function: even the speed of its loops matters less than its size.
    MinimizeSize,
    /// On the function: its switches become comparisons.
    NoJumpTables,
    /// On the function: it touches the stack as it takes it, so that it cannot step over a guard page.
    ProbeStack,
    /// On the function: it aligns the stack pointer to this power of two, up to 256.
    AlignStack(u64),
    /// On the function: its processor, as for [`Options::cpu`](crate::Options::cpu).
    Cpu(&'a str),
    /// On the function: the processor whose timings it should suit.
    TuneCpu(&'a str),
    /// On the function: features to add or remove, as for [`Options::features`](crate::Options::features).
    Features(&'a str),
}
