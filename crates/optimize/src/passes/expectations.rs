//! Turns `__builtin_expect` into branch weights.
//!
//! One walk in dominance order folds the code as if each expectation were a fact. A branch or a switch that this
//! decides favours the edge that it would take. The expectations then give way to their values.

use base::{IndexVec, index_vec};
use rtl::{Op, Value};

use crate::context::Context;
use crate::{edit, fold};

/// Against one for each other edge.
const EXPECTED_WEIGHT: u32 = 2000;

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    if !draft.values.iter().any(|value| value.op == Op::Expect) {
        return false;
    }
    let mut likely: IndexVec<Value, Option<Value>> = index_vec![None; draft.values.len()];
    let mut expectations = Vec::new();
    for &block in draft.flow().clone().dominators.preorder() {
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            if draft[value].op == Op::Expect {
                likely[value] = Some(draft.operand(value, 1));
                expectations.push(value);
            } else if draft.operands(value).iter().any(|&operand| likely[operand].is_some()) {
                likely[value] = fold::supposing(draft, value, |operand| likely[operand].unwrap_or(operand));
            }
        }
        let value = edit::tested(draft, block).and_then(|tested| draft.as_int(likely[tested]?));
        if let Some(value) = value.filter(|_| draft.edges(block)[0].weight.is_none()) {
            let favoured = edit::edge_taken(draft, block, value);
            for edge in 0..draft.edges(block).len() {
                draft.set_weight(block, edge, Some(if edge == favoured { EXPECTED_WEIGHT } else { 1 }));
            }
        }
    }
    for expectation in expectations {
        draft.replace(expectation, draft.operand(expectation, 0));
    }
    true
}
