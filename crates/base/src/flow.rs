//! The analyses of a control-flow graph, which travel with a function until its edges change.

use crate::{Dominators, Graph, Loops};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ControlFlow {
    pub graph: Graph,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl ControlFlow {
    pub fn new(graph: Graph) -> ControlFlow {
        let dominators = Dominators::new(&graph);
        ControlFlow { loops: Loops::new(&graph, &dominators), dominators, graph }
    }
}
