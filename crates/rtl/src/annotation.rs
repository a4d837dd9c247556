//! Annotations: hints and client information attached to parts of a function.

use base::{Block, Frequency, IndexVec};
use serde::{Deserialize, Serialize};

use crate::{Cell, Function, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    Function,
    Block(Block),
    /// The exit of this block.
    Exit(Block),
    /// The statements with this origin.
    Statement(Origin),
    Cell(Cell),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Annotation {
    /// On an exit: a weight for each target. The builder moves them to [`crate::Edge::weight`].
    BranchProb(Box<[u32]>),
    /// On a block: replaces the estimate. The builder moves it to [`crate::BlockData::frequency`].
    ExecutionFreq(Frequency),
    /// On a function: no combining, hoisting, chaining or slot filling.
    NoOptimization,
    /// On anything: appears in the assembly.
    Comment(Box<str>),
    /// On a block: its instructions keep their order, and none moves into a delay slot.
    NoReorder,
    /// On a statement, an exit or a block.
    CtrlDef(Control),
    /// On a statement, an exit or a block: it is never hoisted above a definition of the control cell.
    CtrlUse(Control),
    /// On a function: comments in the assembly say which registers and slots hold marked cells.
    PrintCellInfo,
    /// On a function: its safepoints get stack maps.
    GcInfo,
    /// On a call, with a name for its map. The callee may change every marked cell that lives across it.
    /// SSA form has a [`crate::Safepoint`] instead.
    GcSafepoint(Box<str>),
    /// On a block: it calls the collector, so it is cold. SSA form has a frequency instead.
    CallGc,
    /// On a cell: the client's information about it. A cell that is assigned a copy inherits it.
    MarkReg(Box<str>),
    /// On a cell: what [`Annotation::PrintCellInfo`] says of it, in place of its mark. It is inherited as that is.
    CellInfo(Box<str>),
    /// On a block: labels for it in the assembly.
    BlockNames(Box<[Box<str>]>),
    /// On a block with no statements: layout keeps it.
    EmptyBlock,
    /// On an exit: it is not threaded through its targets.
    NoBranchChaining,
    /// On a function: a cell pinned to the frame pointer is worked out from the frame, so it needs no window.
    UsesVirtualFramePointer,
    /// On a call: it also assigns this cell, in its pinned register or else as one more result.
    ReturnArg(Cell),
    /// On a cell: it is always in this register, which the target names, as in `l3` or `f2`. No other value
    /// gets the register. The cell may be read before any assignment, and then has what the register holds.
    Pin(Box<str>),
    /// On a cell: it is pinned to a register of its own that the compiler picks.
    Dedicated,
    /// On anything: has no meaning, and appears in the assembly as a comment. The arguments are text.
    Other { name: Box<str>, arguments: Option<Box<str>> },
}

/// A control-dependence cell. It holds no value, and only orders what names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Control(pub u32);

impl Annotation {
    pub const COLD: Frequency = Frequency::new(1.0 / 4096.0);

    /// Whether it is only for readers, and so must leave the code as it is.
    pub fn is_remark(&self) -> bool {
        matches!(self, Annotation::Comment(_) | Annotation::Other { .. })
    }

    /// Whether it may be on this subject, and in words what it may be on.
    pub(crate) fn placement(&self, subject: Subject, is_call: bool) -> (bool, &'static str) {
        use Annotation::*;
        let on_block = matches!(subject, Subject::Block(_));
        let on_cell = matches!(subject, Subject::Cell(_));
        let on_function = subject == Subject::Function;
        match self {
            Comment(_) | Other { .. } => (true, "anything"),
            NoOptimization | PrintCellInfo | GcInfo | UsesVirtualFramePointer => (on_function, "a function"),
            ExecutionFreq(_) | NoReorder | CallGc | BlockNames(_) | EmptyBlock => (on_block, "a block"),
            BranchProb(_) | NoBranchChaining => (matches!(subject, Subject::Exit(_)), "a branch or a jump"),
            CtrlDef(_) | CtrlUse(_) => (!on_cell && !on_function, "a statement or a block"),
            GcSafepoint(_) | ReturnArg(_) => (is_call, "a call"),
            MarkReg(_) | CellInfo(_) | Pin(_) | Dedicated => (on_cell, "a cell"),
        }
    }
}

/// Sorted by subject.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Annotations(Vec<(Subject, Annotation)>);

impl Annotations {
    pub fn on(&self, subject: Subject) -> impl Iterator<Item = &Annotation> {
        let first = self.0.partition_point(|(other, _)| *other < subject);
        self.0[first..]
            .iter()
            .take_while(move |(other, _)| *other == subject)
            .map(|(_, annotation)| annotation)
    }

    pub fn has(&self, subject: Subject, annotation: &Annotation) -> bool {
        self.on(subject).any(|other| other == annotation)
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Subject, Annotation)> {
        self.0.iter()
    }

    /// It follows those that the subject has.
    pub fn add(&mut self, subject: Subject, annotation: Annotation) {
        self.0.insert(self.0.partition_point(|(other, _)| *other <= subject), (subject, annotation));
    }

    pub(crate) fn retain(&mut self, keeps: impl Fn(&Annotation) -> bool) {
        self.0.retain(|(_, annotation)| keeps(annotation));
    }

    pub(crate) fn renumber_blocks(&mut self, numbers: &IndexVec<Block, Block>) {
        for (subject, _) in &mut self.0 {
            if let Subject::Block(block) | Subject::Exit(block) = subject {
                *block = numbers[*block];
            }
        }
        self.0.sort_by_key(|(subject, _)| *subject);
    }
}

impl Function {
    pub fn mark(&self, cell: Cell) -> Option<&str> {
        self.annotations.on(Subject::Cell(cell)).find_map(|annotation| match annotation {
            Annotation::MarkReg(information) => Some(&**information),
            _ => None,
        })
    }

    pub fn cell_info(&self, cell: Cell) -> Option<&str> {
        self.annotations.on(Subject::Cell(cell)).find_map(|annotation| match annotation {
            Annotation::CellInfo(text) => Some(&**text),
            _ => None,
        })
    }

    pub fn is_pinned(&self, cell: Cell) -> bool {
        self.annotations
            .on(Subject::Cell(cell))
            .any(|it| matches!(it, Annotation::Pin(_) | Annotation::Dedicated))
    }

    pub fn return_args(&self, call: Subject) -> impl Iterator<Item = Cell> {
        let annotations = self.annotations.on(call);
        annotations.filter_map(|it| if let Annotation::ReturnArg(cell) = *it { Some(cell) } else { None })
    }

    /// The cells that a call's results go to, after those of its signature and before its roots.
    pub fn further_results(&self, call: Subject) -> impl Iterator<Item = Cell> {
        self.return_args(call).filter(|&cell| !self.is_pinned(cell))
    }

    /// The statements and exits that a subject covers.
    pub fn origins_of(&self, subject: Subject) -> Vec<Origin> {
        match subject {
            Subject::Function | Subject::Cell(_) => Vec::new(),
            Subject::Statement(origin) => vec![origin],
            Subject::Exit(block) => vec![self[self.blocks[block].exit].origin],
            Subject::Block(block) => self.instructions(block).map(|value| self[value].origin).collect(),
        }
    }

    /// Sorted: all that the accepted annotations cover.
    pub fn origins_where(&self, accepts: impl Fn(&Annotation) -> bool) -> Vec<Origin> {
        let subjects = self.annotations.iter().filter(|(_, annotation)| accepts(annotation));
        let mut origins: Vec<Origin> = subjects.flat_map(|&(subject, _)| self.origins_of(subject)).collect();
        origins.sort_unstable();
        origins
    }
}

impl From<Vec<(Subject, Annotation)>> for Annotations {
    fn from(mut annotations: Vec<(Subject, Annotation)>) -> Annotations {
        annotations.sort_by_key(|(subject, _)| *subject);
        Annotations(annotations)
    }
}
