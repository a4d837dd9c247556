//! The allocator's output: a description of where everything goes. The input stays as it was.

use std::fmt;

use base::{IndexVec, id};

use crate::{Class, Function, Inst, Reg, RegSet, SlotShape, Value};

id! {
    /// A spill slot. Slots do not overlap; where they lie in the frame is the caller's choice.
    pub struct Slot = "slot{}"
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    pub(crate) registers: Vec<Reg>,
    pub(crate) edits: Vec<Edit>,
    pub(crate) slots: IndexVec<Slot, SlotShape>,
    pub(crate) dropped: Vec<Inst>,
}

impl Allocation {
    /// The register of each of the instruction's operands. Meaningless for a dropped instruction.
    #[inline]
    pub fn registers(&self, function: &Function, inst: Inst) -> &[Reg] {
        &self.registers[function.operand_range(inst)]
    }

    /// In the order in which they run: by instruction, and one after the other before each.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    /// Takes logarithmic time; an emitter steps through [`edits`](Self::edits) instead.
    pub fn edits_before(&self, inst: Inst) -> &[Edit] {
        let rest = &self.edits[self.edits.partition_point(|edit| edit.before < inst)..];
        &rest[..rest.partition_point(|edit| edit.before == inst)]
    }

    pub fn slots(&self) -> &IndexVec<Slot, SlotShape> {
        &self.slots
    }

    /// The definitions of recomputable values that nothing reads, in order.
    /// They **must not** be emitted, though the edits before them must.
    pub fn dropped(&self) -> &[Inst] {
        &self.dropped
    }

    pub fn is_dropped(&self, inst: Inst) -> bool {
        self.dropped.binary_search(&inst).is_ok()
    }
}

/// An instruction to insert.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edit {
    pub before: Inst,
    /// What is moved. On the way to a block parameter, this is the argument.
    pub value: Value,
    pub class: Class,
    pub action: Action,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Move {
        from: Reg,
        to: Reg,
    },
    Store {
        from: Reg,
        to: Slot,
    },
    Reload {
        from: Slot,
        to: Reg,
    },
    /// Repeats the value's definition with another destination.
    Recompute {
        to: Reg,
    },
}

impl Action {
    pub fn source(self) -> Option<Location> {
        match self {
            Action::Move { from, .. } | Action::Store { from, .. } => Some(Location::Reg(from)),
            Action::Reload { from, .. } => Some(Location::Slot(from)),
            Action::Recompute { .. } => None,
        }
    }

    pub fn destination(self) -> Location {
        match self {
            Action::Move { to, .. } | Action::Reload { to, .. } | Action::Recompute { to } => {
                Location::Reg(to)
            }
            Action::Store { to, .. } => Location::Slot(to),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Location {
    Reg(Reg),
    Slot(Slot),
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Reg(reg) => write!(f, "{reg:?}"),
            Location::Slot(slot) => write!(f, "{slot}"),
        }
    }
}

/// An instruction whose operands cannot all have registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    pub inst: Inst,
    pub kind: ErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// It needs more registers of this class at once than there are.
    TooFewRegisters(Class),
    /// Two of its operands must be in these units at the same time.
    FixedConflict(RegSet),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            ErrorKind::TooFewRegisters(_) => "the instruction needs more registers than there are",
            ErrorKind::FixedConflict(_) => "two operands of the instruction need the same register",
        })
    }
}

impl std::error::Error for Error {}
