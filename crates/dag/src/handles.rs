//! Leads from the RTL's values and cells to the nodes that stand for them.

use base::{IndexVec, List, Pool};
use rtl::{Cell, Function, Op, Origin, Value};

use crate::history::joins::held_at_joins;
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
    /// Counts from zero in each assignment.
    pub part: usize,
    /// No binding says so, but it is a parameter of a join, whose argument the cell holds on each edge.
    pub is_inferred: bool,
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
        let (joins, mut inferred) = (held_at_joins(function), Vec::new());
        for block in function.blocks.indices() {
            let params = joins[block].iter().filter_map(|&(cell, value)| Some((cell, value?)));
            let params = params.filter(|(_, value)| function.block_params(block).contains(value));
            inferred.extend(params.map(|(cell, value)| ((cell, value, function[value].origin), true)));
        }
        let stated = function.cells.names().chain(bindings).map(|binding| (binding, false));
        stated.chain(inferred).flat_map(|((cell, value, origin), is_inferred)| {
            self.handles.of(value).iter().enumerate().map(move |(part, &node)| CellValue {
                cell,
                origin,
                node,
                part,
                is_inferred,
            })
        })
    }
}
