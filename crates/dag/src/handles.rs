//! Leads from the RTL's values and cells to the nodes that stand for them.

use base::{IndexVec, List, Pool};
use rtl::{Cell, Function, Op, Origin, Value};

use crate::{Dag, Node};

/// A handle follows a value into the graph, and keeps no code alive.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Handles {
    pub(crate) lists: IndexVec<Value, List<Node>>,
    pub(crate) nodes: Pool<Node>,
}

impl Handles {
    /// Lane after lane, and in each the lowest word first. A value that no code uses has none.
    #[inline]
    pub fn of(&self, value: Value) -> &[Node] {
        &self.nodes[self.lists[value]]
    }
}

/// One part of what a cell was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CellValue {
    pub cell: Cell,
    pub origin: Origin,
    pub node: Node,
}

impl Dag {
    /// Every name and binding of the function that the graph was made from.
    pub fn cell_values(&self, function: &Function) -> impl Iterator<Item = CellValue> {
        let instructions =
            function.flow().dominators.preorder().iter().flat_map(|&block| function.body(block));
        let bindings = instructions.filter_map(|&value| match function[value].op {
            Op::Bind(cell) => Some((cell, function.operand(value, 0), function[value].origin)),
            _ => None,
        });
        function.cells.names().chain(bindings).flat_map(|(cell, value, origin)| {
            self.handles.of(value).iter().map(move |&node| CellValue { cell, origin, node })
        })
    }
}
