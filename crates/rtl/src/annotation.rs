//! Annotations: hints and client information attached to parts of a function.

use base::{Block, Frequency};

use crate::{Cell, Origin};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Subject {
    Function,
    Block(Block),
    /// The exit of this block.
    Exit(Block),
    /// The statements with this origin.
    Statement(Origin),
    Cell(Cell),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Annotation {
    /// On an exit: a weight for each successor, in the order of [`crate::Function::successors`].
    BranchProb(Box<[u32]>),
    /// On a block: replaces the estimate.
    ExecutionFreq(Frequency),
    /// On a function: no combining, hoisting, chaining or slot filling.
    NoOptimization,
}

impl Annotation {
    /// For a block that calls a cold function.
    pub fn cold() -> Annotation {
        Annotation::ExecutionFreq(Frequency::new(1.0 / 4096.0))
    }
}

/// Sorted by subject.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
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
}

impl From<Vec<(Subject, Annotation)>> for Annotations {
    fn from(mut annotations: Vec<(Subject, Annotation)>) -> Annotations {
        annotations.sort_by_key(|(subject, _)| *subject);
        Annotations(annotations)
    }
}
