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
    pub times: IndexVec<Origin, Option<u32>>,
}

impl History {
    pub(super) fn reach(&mut self, origin: Origin) {
        self.times.resize(self.times.len().max(origin.index() + 1), None);
        self.times[origin].get_or_insert(self.changes.len() as u32);
    }
}
