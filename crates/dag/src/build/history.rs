//! What each cell holds at each of the RTL's instructions, for debuggers.

use base::IndexVec;
use rtl::{Cell, Origin};

use crate::Node;

/// The builder's walk of the dominator tree, in which *time* counts the changes so far.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// Leaving a block changes its cells back.
    pub changes: Vec<(Cell, Option<Node>)>,
    /// When the first statement of each origin began.
    moments: IndexVec<Origin, Option<Moment>>,
    steps: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub time: u32,
    /// Rises along the walk, even where nothing changes.
    pub step: u32,
}

impl History {
    /// An origin that has no statement is before everything.
    pub fn moment(&self, origin: Origin) -> Moment {
        self.moments.get(origin).copied().flatten().unwrap_or_default()
    }

    pub(super) fn reach(&mut self, origin: Origin) {
        self.steps += 1;
        self.moments.resize(self.moments.len().max(origin.index() + 1), None);
        self.moments[origin].get_or_insert(Moment { time: self.changes.len() as u32, step: self.steps });
    }
}
