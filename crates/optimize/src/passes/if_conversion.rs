//! If-conversion: a branch whose arms only choose the arguments of their join becomes conditional values.
//!
//! V9 has conditional moves, each of which costs what the branch's delay slot would. V8 has none, so there only the
//! choices that need no move at all are made.

use base::Block;
use rtl::{BinaryOp, Conversion, Draft, Edge, Op, Type, Value};
use smallvec::SmallVec;

use super::test_merging::speculate;
use crate::analysis::cost;
use crate::analysis::graph::{self, exit_op};
use crate::context::Context;
use crate::edit;
use crate::fold::is_small;

/// Of the arms and the moves. More issued more instructions on the benchmarks than the branch did.
const MOST_WEIGHT: u32 = 2;

/// A branch that leans more than this is predicted well, and its rare arm should cost the other nothing.
const MOST_BIAS: u32 = 16;

pub(crate) fn run(context: &mut Context) -> bool {
    let budget = if context.draft.word == Type::I64 { MOST_WEIGHT } else { 1 };
    let draft = &mut context.draft;
    let (entrances, mut has_changed) = (graph::entrances(draft), false);
    for block in edit::blocks(draft).rev() {
        if exit_op(draft, block) == Op::Branch {
            has_changed |= convert(draft, block, budget, |arm| entrances[arm].len() == 1).is_some();
        }
    }
    has_changed
}

fn convert(
    draft: &mut Draft,
    block: Block,
    budget: u32,
    has_one_entrance: impl Fn(Block) -> bool,
) -> Option<()> {
    let edges = [0, 1].map(|position| draft.edges(block)[position]);
    if let [Some(first), Some(second)] = edges.map(|edge| edge.weight)
        && first.max(second) / MOST_BIAS > first.min(second)
    {
        return None;
    }
    let is_arm = |&arm: &Block| {
        has_one_entrance(arm)
            && exit_op(draft, arm) == Op::Jump
            && draft.block_params(arm).is_empty()
            && draft.blocks[arm].frequency.is_none()
    };
    let arms = edges.map(|edge| Some(edge.target).filter(is_arm));
    let [if_true, if_false] = [0, 1].map(|side| arms[side].map_or(edges[side], |arm| draft.edges(arm)[0]));
    if if_true.target != if_false.target {
        return None;
    }
    let mut total = 0;
    for value in arms.into_iter().flatten().flat_map(|arm| graph::code(draft, arm)) {
        total += cost::is_speculable(draft, value).then(|| cost::of(draft, value))?;
        (total <= budget).then_some(())?;
    }
    let pairs = draft
        .arguments(if_true)
        .iter()
        .zip(draft.arguments(if_false))
        .map(|(&first, &second)| [first, second]);
    let pairs: SmallVec<[[Value; 2]; 4]> = pairs.collect();
    for &pair in pairs.iter().filter(|pair| pair[0] != pair[1]) {
        total += choice_cost(draft, pair)?;
    }
    if total > budget {
        return None;
    }

    let exit = draft.blocks[block].exit;
    let condition = draft.operand(exit, 0);
    draft.origin = draft[exit].origin;
    edit::reopen(draft, block);
    arms.into_iter().flatten().for_each(|arm| speculate(draft, arm));
    let chosen = pairs.iter().map(|&[first, second]| choose(draft, condition, first, second));
    let chosen: SmallVec<[Value; 4]> = chosen.collect();
    let edge: Edge = draft.edge(if_true.target, &chosen);
    draft.exit(Op::Jump, &[], [edge]);
    Some(())
}

fn choose(draft: &mut Draft, condition: Value, if_true: Value, if_false: Value) -> Value {
    let (condition, constant) = match [if_true, if_false].map(|value| draft[value].op) {
        [Op::Undefined, _] => return if_false,
        [_, Op::Undefined] => return if_true,
        [Op::Int(constant @ (1 | -1)), Op::Int(0)] => (condition, constant),
        [Op::Int(0), Op::Int(constant @ (1 | -1))] => {
            (edit::by(draft, BinaryOp::Xor, condition, -1), constant)
        }
        _ => return draft.fold(Op::Select, draft[if_true].ty, [condition, if_true, if_false]),
    };
    let extension = if constant == 1 { Conversion::ZeroExtend } else { Conversion::SignExtend };
    edit::resize(draft, extension, condition, draft[if_true].ty)
}

fn choice_cost(draft: &Draft, pair: [Value; 2]) -> Option<u32> {
    let ty = draft[pair[0]].ty;
    let operands = pair.map(|value| cost::of_operand(draft, value));
    match pair.map(|value| draft[value].op) {
        [Op::Undefined, _] | [_, Op::Undefined] => Some(0),
        [Op::Int(0), Op::Int(1 | -1)] | [Op::Int(1 | -1), Op::Int(0)] => Some(1),
        // A condition would have to be put in a register, and tested again.
        _ if ty == Type::BOOL || !is_small(ty) || draft.word != Type::I64 => None,
        _ => Some(1 + operands[0] + operands[1]),
    }
}
