//! What became of one function's values and statements, as plain data.
//!
//! A [`Report`] joins three views of a function: the source's statements and values, the allocator's operations
//! and lives, and the final instructions. Its parts refer to each other by their positions in its lists.
//! Registers and slots are spelled as the assembly spells them.

mod loops;
mod names;
mod prose;
pub mod stack;

use std::ops::{Range, RangeInclusive};

pub use self::loops::{Bound, Cost, Issue, Loop, Work};
pub use self::names::plain_name;
pub use self::prose::{counted, distinct};

/// Bytes of the file.
pub type Span = Range<usize>;
/// A position in [`Report::statements`].
pub type StatementId = usize;
/// A position in [`Report::values`].
pub type ValueId = usize;
/// A position in [`Allocation::operations`].
pub type OperationId = usize;
/// A position in [`Allocation::lives`], which the stages print as `v0`, `v1` and so on.
pub type LifeId = usize;
/// A moment: `2 * n` is just before operation `n`, and `2 * n + 1` just after it.
pub type Point = usize;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub name: String,
    pub span: Span,
    /// The first stands for the function's head, and has the prologue.
    pub statements: Vec<Statement>,
    /// In the order of the text.
    pub values: Vec<Value>,
    pub allocation: Allocation,
    /// The whole of the function's code: a word each, but for data in assembly.
    pub instructions: Vec<Instruction>,
    /// In the order of their headers.
    pub loops: Vec<Loop>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub span: Span,
    /// Positions in [`Report::instructions`].
    pub instructions: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub text: String,
    pub statement: StatementId,
    /// The operation that it is part of, or that it moves a value for. `None` in a prologue.
    pub operation: Option<OperationId>,
}

/// A parameter, an instruction's result, or what one assignment gives a cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// As the source writes it. Empty if the source gives it none.
    pub name: String,
    /// Of the name, where the value is defined.
    pub span: Span,
    pub statement: StatementId,
    /// One for each member, lane or word, the lowest first.
    pub parts: Vec<Fate>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fate {
    /// Values that are equal share a life.
    Allocated(LifeId),
    /// An annotation keeps its cell in this register.
    Pinned(String),
    /// A number or an address that is known before the function runs, and is made where it is used.
    Constant,
    /// The address of this place in the frame.
    FrameAddress(String),
    /// A load or a store of this statement adds it up itself.
    FoldedIntoAddress(StatementId),
    /// An instruction of this statement does its work too.
    Folded(StatementId),
    /// A tail call returns it straight to the caller.
    Forwarded,
    /// What reads it was simplified, and does without it.
    Eliminated,
    /// Nothing reads it.
    Dead,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub summary: Summary,
    /// In the allocator's order, which is not the order of the final code.
    pub blocks: Vec<Block>,
    /// The statement of each selected operation: the instructions that the allocator takes as one.
    pub operations: Vec<StatementId>,
    /// In order.
    pub calls: Vec<Call>,
    pub lives: Vec<Life>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Summary {
    pub instructions: usize,
    pub frame_bytes: u64,
    pub window: Window,
    /// The lives that are in memory at some time.
    pub spills: usize,
    /// `None` if no such register is needed.
    pub integer_peak: Option<Pressure>,
    pub float_peak: Option<Pressure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Window {
    /// It runs in its caller's window.
    Leaf,
    /// Only some paths take a window.
    ShrinkWrapped,
    Windowed,
    /// It saves registers in place of taking a window.
    Flat,
}

/// The registers that live values would need if none were spilled. A double counts as two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pressure {
    pub operation: OperationId,
    pub needed: u32,
    pub available: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    pub operations: Range<OperationId>,
    /// Positions in [`Allocation::blocks`].
    pub successors: Vec<usize>,
    pub loop_depth: u32,
}

/// A call, or inline assembly that destroys registers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub operation: OperationId,
    pub callee: Callee,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Callee {
    Function(String),
    /// A routine that the compiler chose, for an operation that has no instruction.
    Library(String),
    Indirect,
    Assembly,
}

/// One word or float, from its definition to its last use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Life {
    /// The source's values that it holds. There is none for the compiler's temporaries.
    pub values: Vec<ValueId>,
    /// Where it is still needed, in order.
    pub extent: Vec<Range<Point>>,
    /// In the order of their starts. They overlap where it is in two places, or in code that runs both with and
    /// without a window, and leave a gap where it can be made again.
    pub ranges: Vec<LiveRange>,
    /// Why it starts where it does.
    pub reason: Reason,
    /// In order.
    pub transfers: Vec<Transfer>,
    /// If it spends part of its extent in no register.
    pub spill: Option<Spill>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LiveRange {
    /// Empty for a register that only transfers use.
    pub points: Range<Point>,
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// Such as `%l3` or `%f2+%f3`.
    Register(String),
    /// Such as `[%fp+2023]`.
    Slot(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// No other operation reads it: it is dead, or a scratch register.
    Unused,
    /// It is made only where it is needed.
    Rematerialized,
    /// The paths that join leave it in its slot.
    InMemory,
    /// It arrives there, as an argument or a call's result does.
    Arrives(OperationId),
    /// The operation needs it there, as an outgoing argument or a returned value.
    Needed(OperationId),
    /// Sharing the register saves a copy.
    Coalesced(LifeId),
    /// The register keeps its contents across this call.
    Survives(OperationId),
    Free,
}

/// Code that the allocator added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub before: OperationId,
    pub kind: TransferKind,
    pub to: Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    Copy(Purpose),
    Store,
    Reload,
    Rematerialize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// The operation needs it in that register.
    Operand(Option<Obstacle>),
    /// The operation overwrites an input that is needed afterwards.
    Overwritten,
    /// It becomes this life where paths join.
    Join(LifeId, Option<Obstacle>),
    /// This call would destroy the old register.
    Survive(OperationId),
    /// This operand of the operation takes the old register.
    MakeWay(LifeId),
    /// The old register is needed later, or other paths have it in the new one.
    Relocate,
}

/// What kept a life from being in a register all along.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// This call destroys the register.
    Call(OperationId),
    /// This operation fixes it in another.
    Fixed(OperationId),
    /// This life has the register meanwhile.
    Occupied(LifeId),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spill {
    /// The worst while it has no register. There need be no shortage: a life also gives way to fixed operands,
    /// and waits in memory on a path that joins one with a shortage.
    pub pressure: Pressure,
    /// Only the registers that survive the operation count as available.
    pub is_across_call: bool,
    /// The lives that have those registers there.
    pub winners: Vec<LifeId>,
}

impl Allocation {
    /// The calls that a life outlives, in order, as one run for each part of its extent.
    pub fn calls_crossed<'a>(&'a self, life: &'a Life) -> impl Iterator<Item = &'a [Call]> {
        life.extent.iter().map(|points| {
            let rest = &self.calls[self.calls.partition_point(|call| 2 * call.operation < points.start)..];
            &rest[..rest.partition_point(|call| 2 * call.operation + 1 < points.end)]
        })
    }

    pub fn count_calls_crossed(&self, life: &Life) -> usize {
        self.calls_crossed(life).map(<[_]>::len).sum()
    }

    /// A position in [`Allocation::blocks`].
    pub fn block_position(&self, operation: OperationId) -> usize {
        self.blocks.partition_point(|block| block.operations.end <= operation)
    }

    pub fn block_of(&self, operation: OperationId) -> &Block {
        &self.blocks[self.block_position(operation)]
    }

    /// Whether the operation is a return or a tail call.
    pub fn leaves_function(&self, operation: OperationId) -> bool {
        let block = self.block_of(operation);
        block.successors.is_empty() && block.operations.end == operation + 1
    }

    /// The stores and reloads that are inside loops.
    pub fn spills_in_loops(&self) -> impl Iterator<Item = (LifeId, &Transfer)> {
        let lives = self.lives.iter().enumerate();
        let transfers = lives.flat_map(|(id, life)| life.transfers.iter().map(move |each| (id, each)));
        transfers.filter(|(_, transfer)| {
            matches!(transfer.kind, TransferKind::Store | TransferKind::Reload)
                && self.block_of(transfer.before).loop_depth > 0
        })
    }
}

impl Life {
    /// Each place that it has, once, in order.
    pub fn locations(&self) -> Vec<&Location> {
        let mut locations = Vec::new();
        for range in &self.ranges {
            if !locations.contains(&&range.location) {
                locations.push(&range.location);
            }
        }
        locations
    }

    pub fn is_in_memory(&self) -> bool {
        self.ranges.iter().any(|range| matches!(range.location, Location::Slot(_)))
    }
}

impl Fate {
    pub fn life(&self) -> Option<LifeId> {
        if let Fate::Allocated(life) = *self { Some(life) } else { None }
    }
}

impl LiveRange {
    /// An empty range has the operation that its transfers precede.
    pub fn operations(&self) -> RangeInclusive<OperationId> {
        let Range { start, end } = self.points;
        start / 2..=start.max(end.saturating_sub(1)) / 2
    }
}

impl Location {
    /// As an instruction names it: a double goes by its first register.
    pub fn operand(&self) -> &str {
        self.name().split_once("+%").map_or(self.name(), |(first, _)| first)
    }

    /// As a hint names it.
    pub fn hint(&self) -> String {
        match self {
            Location::Register(name) => name.clone(),
            Location::Slot(name) => format!("spill {name}"),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Location::Register(name) | Location::Slot(name) => name,
        }
    }
}
