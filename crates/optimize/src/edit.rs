//! Small edits and walks that several passes share.

use base::{Block, Dominators, List};
use rtl::{Draft, Edge, Function, Op, Value};

/// What a branch or a switch looks at.
pub(crate) fn tested(function: &Function, block: Block) -> Option<Value> {
    let exit = function.blocks[block].exit;
    matches!(function[exit].op, Op::Branch | Op::Switch(_)).then(|| function.operand(exit, 0))
}

/// The position of the edge that a branch or a switch takes for a value.
pub(crate) fn edge_taken(function: &Function, block: Block, value: i64) -> usize {
    match function[function.blocks[block].exit].op {
        Op::Switch(cases) => {
            function.cases[cases].iter().find(|case| case.value == value).map_or(0, |case| case.edge as usize)
        }
        _ => usize::from(value == 0),
    }
}

/// Makes a jump of a branch or a switch.
pub(crate) fn keep_only_edge(draft: &mut Draft, block: Block, position: usize) {
    let (exit, edge) = (draft.blocks[block].exit, draft.edges(block)[position]);
    draft.rewrite(exit, Op::Jump, &[]);
    draft.set_edges(block, [Edge { weight: None, ..edge }]);
}

/// For a block that nothing reaches, so that it counts as no other's predecessor.
pub(crate) fn clear_block(draft: &mut Draft, block: Block) {
    let exit = draft.blocks[block].exit;
    draft.blocks[block].body = List::EMPTY;
    draft.rewrite(exit, Op::Unreachable, &[]);
    if !draft.edges(block).is_empty() {
        draft.set_edges(block, []);
    }
}

/// Removes the other parameters, with their arguments. The function's own must be accepted.
pub(crate) fn retain_params(function: &mut Function, keeps: impl Fn(&Function, Value) -> bool) {
    let mut kept = Vec::new();
    for block in function.blocks.indices() {
        for position in 0..function.edges(block).len() {
            let edge = function.edges(block)[position];
            kept.extend(function.block_params(edge.target).iter().map(|&param| keeps(function, param)));
            let mut kept = kept.drain(..);
            let arguments = function.operands.retain(edge.arguments, |_| kept.next() == Some(true));
            function.set_arguments(block, position, arguments);
        }
    }
    for block in function.blocks.indices() {
        kept.extend(function.block_params(block).iter().map(|&param| keeps(function, param)));
        let (mut kept, params) = (kept.drain(..), function.blocks[block].params);
        function.blocks[block].params = function.definitions.retain(params, |_| kept.next() == Some(true));
    }
}

/// Removes the parameters that [`Draft::replace`] was given.
pub(crate) fn drop_replaced_params(function: &mut Function) {
    retain_params(function, |function, param| function[param].op == Op::Param);
}

/// Divides a stack of facts among the blocks that dominate the current one, in a preorder walk.
#[derive(Default)]
pub(crate) struct Scopes(Vec<(Block, usize)>);

impl Scopes {
    /// Drops the facts of the blocks that are left. Tells where those of the immediate dominator start.
    pub fn enter<T>(&mut self, dominators: &Dominators, block: Block, facts: &mut Vec<T>) -> usize {
        while let Some((_, start)) = self.0.pop_if(|(top, _)| *top != dominators.parent(block)) {
            facts.truncate(start);
        }
        let inherited = self.0.last().map_or(0, |&(_, start)| start);
        self.0.push((block, facts.len()));
        inherited
    }
}
