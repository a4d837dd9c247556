//! Finds calls that only a return follows.

use base::{Block, IndexVec, index_vec};
use rtl::{Call, Function, Op, Param, Tail, Value};
use smallvec::SmallVec;

use crate::Machine;

/// How many blocks may lie between the call and the return.
const REACH: usize = 4;

/// For each block, the position in its body of a call that can end it in place of its exit.
pub(super) fn find(function: &Function, machine: &Machine<'_>) -> IndexVec<Block, Option<u32>> {
    let may_choose = machine.optimize
        && machine.homes.pins.is_empty()
        && !function.calls.iter().any(|call| call.returns_twice);
    let is_wanted = |call: &Call| call.tail == Tail::Required || call.tail == Tail::Allowed && may_choose;
    if !function.calls.iter().any(is_wanted) {
        return index_vec![None; function.blocks.len()];
    }
    let last_effect = |block| function.body(block).iter().rposition(|&value| function[value].op.has_effect());
    let last_effects: IndexVec<Block, _> = function.blocks.indices().map(last_effect).collect();
    let tail_call = |block| {
        let position = last_effects[block]?;
        let value = function.body(block)[position];
        let id = function[value].op.call().filter(|&id| machine.homes.carried_by(id).is_empty())?;
        let call = &function.calls[id];
        let returned = is_wanted(call).then(|| returned(function, block, &last_effects))??;
        returns_results(function, value, call, &returned).then_some(position as u32)
    };
    function.blocks.indices().map(tail_call).collect()
}

/// The values that are returned, if nothing more happens after a block's body.
fn returned(
    function: &Function,
    mut block: Block,
    last_effects: &IndexVec<Block, Option<usize>>,
) -> Option<SmallVec<[Value; 2]>> {
    let mut path: SmallVec<[rtl::Edge; REACH]> = SmallVec::new();
    while function[function.blocks[block].exit].op == Op::Jump && path.len() < REACH {
        path.push(function.edges(block)[0]);
        block = path[path.len() - 1].target;
        if last_effects[block].is_some() {
            return None;
        }
    }
    let before = |value, edge: &rtl::Edge| {
        let position = function.block_params(edge.target).iter().position(|&param| param == value);
        position.map_or(value, |position| function.arguments(*edge)[position])
    };
    let exit = function.blocks[block].exit;
    let values = function.operands(exit).iter().map(|&value| path.iter().rev().fold(value, before));
    (function[exit].op == Op::Return).then(|| values.collect())
}

fn returns_results(function: &Function, source: Value, call: &Call, returned: &[Value]) -> bool {
    let is_result = |(&value, position)| match function[value].op {
        Op::Result(own) => own == position && function.operand(value, 0) == source,
        op => op == Op::Undefined,
    };
    let [own, given] = [function.signature, call.signature].map(|it| &function.params[it.results]);
    returned.is_empty() || returned.iter().zip(0..).all(is_result) && can_pass_on(given, own)
}

/// Whether results that arrive in one form keep all that another promises.
fn can_pass_on(given: &[Param], promised: &[Param]) -> bool {
    let suits = |(given, promised): (&Param, &Param)| {
        *given == Param { extension: promised.extension.or(given.extension), ..*promised }
    };
    given.len() == promised.len() && given.iter().zip(promised).all(suits)
}
