//! What a callee would weigh in its caller.
//!
//! Its ranges are propagated from the arguments. What becomes constant is free, and so are the blocks that cannot run.

use base::Block;
use rtl::{Effects, Function, Op, Topic, Value};

use crate::analysis::address::{Address, Base};
use crate::analysis::facts::Facts;
use crate::analysis::known::Known;
use crate::analysis::{cost, graph};
use crate::edit;
use crate::fold::is_small_int;

/// What a call through a pointer is thought to gain by becoming direct.
const DIRECT_CALL_BONUS: u32 = 12;

pub(super) struct Estimate {
    pub weight: u32,
    /// Whether the arguments rule out a call that [`is_bare_call`] takes.
    pub drops_bare_call: bool,
}

/// With no arguments and no results. C often has such a call, of a function that exists nowhere, assert that an argument
/// is one of a few constants.
pub(super) fn is_bare_call(function: &Function, value: Value) -> bool {
    let Op::Call(call) = function[value].op else { return false };
    let call = &function.calls[call];
    function.operands(value).len() == 1
        && function.params[call.signature.results].is_empty()
        && call.effects.contains(Effects::RETURNS)
}

pub(super) fn has_telling_arguments(caller: &Function, call: Value) -> bool {
    caller.operands(call)[1..]
        .iter()
        .any(|&argument| !matches!(Address::of(caller, argument).base, Base::Other(_)))
}

pub(super) fn weigh_alone(callee: &Function) -> u32 {
    let asks = callee.values.iter().any(|value| value.op == Op::Inquire(Topic::IsConstant));
    if asks { weigh(callee, Facts::new(callee, true), &[]).weight } else { cost::of_function(callee) }
}

pub(super) fn weigh_at(callee: &Function, caller: &Function, call: Value) -> Estimate {
    let (mut facts, mut bases) = (Facts::new(callee, false), Vec::new());
    for (&param, &argument) in callee.block_params(Block::ENTRY).iter().zip(&caller.operands(call)[1..]) {
        let base = Address::of(caller, argument).base;
        bases.push((param, base));
        if is_small_int(callee[param].ty) && !matches!(base, Base::Other(_)) {
            let non_null = Known::within(crate::analysis::range::Range::all_but(0, callee[param].ty.bits()));
            facts.set(
                param,
                caller.as_int(argument).map_or(non_null, |it| Known::exactly(it, callee[param].ty.bits())),
            );
        }
    }
    weigh(callee, facts, &bases)
}

fn weigh(callee: &Function, mut facts: Facts, bases: &[(Value, Base)]) -> Estimate {
    let base_of = |address: Value| {
        let Base::Other(param) = Address::of(callee, address).base else { return None };
        bases.iter().find(|it| it.0 == param).map(|it| it.1)
    };
    let (mut weight, mut bonus, mut drops_bare_call) = (0u32, 0, false);
    for &block in callee.flow().dominators.preorder() {
        if !facts.enter(callee, block) {
            drops_bare_call |= graph::code(callee, block).any(|value| is_bare_call(callee, value));
            continue;
        }
        for value in graph::code(callee, block) {
            facts.define(callee, value);
            let first = || callee.operand(value, 0);
            match callee[value].op {
                Op::Inquire(Topic::IsConstant) => {
                    let is_constant = facts.constant(first()).is_some();
                    facts.set(value, Known::exactly(is_constant.into(), callee[value].ty.bits()));
                }
                _ if facts.constant(value).is_some() => {}
                // The object may leave memory.
                Op::Load(..) | Op::Store(..) if matches!(base_of(first()), Some(Base::Slot(_))) => {}
                Op::Call(_) if matches!(base_of(first()), Some(Base::Symbol(_))) => bonus = DIRECT_CALL_BONUS,
                _ => weight = weight.saturating_add(cost::of(callee, value)),
            }
        }
        let taken = edit::tested(callee, block)
            .and_then(|it| facts.constant(it))
            .map(|it| edit::edge_taken(callee, block, it));
        if taken.is_none() {
            weight = weight.saturating_add(cost::of(callee, callee.blocks[block].exit));
        }
        facts.leave(callee, block, taken);
    }
    Estimate { weight: weight.saturating_sub(bonus), drops_bare_call }
}
