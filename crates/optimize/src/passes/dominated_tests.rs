//! Dominated-test elimination: decides a comparison from the branches that lead to it.
//!
//! A walk of the dominator tree keeps a stack of relations. A block whose only way in is one edge of a branch adds
//! what that edge implies. A comparison or a branch is decided if the newest relations, with the ranges that follow
//! from them and from extensions, leave it one outcome.

mod relations;

use base::Block;
use rtl::{BinaryOp, Draft, Function, Op, Value};

use self::relations::Relation;
use crate::context::Context;
use crate::edit::{self, Scopes};
use crate::fold;

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let flow = draft.flow().clone();
    let (mut scopes, mut known, mut has_decided) = (Scopes::default(), Vec::new(), false);
    for &block in flow.dominators.preorder() {
        scopes.enter(&flow.dominators, block, &mut known);
        if let &[source] = flow.graph.predecessors(block)
            && let Some(passing) = branch_relation(draft, source)
        {
            known.push(if draft.edges(source)[0].target == block { passing } else { passing.negated() });
        }
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            if !(has_decided && fold::instruction(draft, value))
                && let Some(holds) = Relation::of(draft, value).and_then(|it| it.decide(draft, &known))
            {
                let outcome = draft.int(draft[value].ty, holds.into());
                draft.replace(value, outcome);
                has_decided = true;
            }
        }
        if let Some(holds) = branch_relation(draft, block).and_then(|it| it.decide(draft, &known)) {
            edit::keep_only_edge(draft, block, usize::from(!holds));
            has_decided = true;
        }
    }
    has_decided
}

/// What holds if the block ends with a branch, and that is taken.
fn branch_relation(draft: &Draft, block: Block) -> Option<Relation> {
    let exit = draft.blocks[block].exit;
    let condition = (draft[exit].op == Op::Branch).then(|| draft.resolved(draft.operand(exit, 0)))?;
    let holding =
        |condition| Relation::of(draft, condition).unwrap_or_else(|| Relation::is_true(draft, condition));
    Some(negated(draft, condition).map_or_else(|| holding(condition), |inner| holding(inner).negated()))
}

/// The condition that this one is the opposite of.
fn negated(function: &Function, condition: Value) -> Option<Value> {
    let Op::Binary(BinaryOp::Xor, _) = function[condition].op else { return None };
    (function.as_int(function.operand(condition, 1)) == Some(-1)).then(|| function.operand(condition, 0))
}
