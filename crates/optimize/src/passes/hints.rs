//! Takes out what only the optimiser had a use for, so that functions with the same code are equal.

use base::{Block, index_vec};
use rtl::{CallFlags, CallHints, NoWrap, Op, Topic};

use crate::analysis::address::{Address, Base};
use crate::analysis::graph;
use crate::context::Context;
use crate::copy::catch_position;
use crate::{edit, stale};

pub(crate) fn run(Context { draft, unpassed, .. }: &mut Context) -> bool {
    stale::seal(draft);
    let mut is_used = index_vec![false; draft.symbols.len()];
    for block in edit::blocks(draft) {
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            match draft[value].op {
                Op::Binary(operator, NoWrap::BOTH) if operator.is_float() => {
                    draft.values[value].op = Op::Binary(operator, NoWrap::NONE)
                }
                Op::Inquire(Topic::Selector) => {
                    let descriptor = if let Op::Symbol(symbol, _) = draft[draft.operand(value, 0)].op {
                        Some(symbol)
                    } else {
                        None
                    };
                    let position = catch_position(draft, descriptor);
                    let selector = draft.int(draft[value].ty, i64::from(position) + 1);
                    draft.replace(value, selector);
                }
                Op::Call(call) if draft.calls[call].hints.flags.contains(CallFlags::RESUMES) => {
                    draft.values[value].operands = draft[value].operands.split_at(2).0;
                    draft.calls[call].signature.params = draft.calls[call].signature.params.split_at(1).0;
                }
                _ => {}
            }
        }
        let operands = graph::code(draft, block)
            .chain([draft.blocks[block].exit])
            .flat_map(|value| draft.operands(value));
        for &operand in operands.chain(draft.edges(block).iter().flat_map(|&edge| draft.arguments(edge))) {
            if let Op::Symbol(symbol, _) = draft[operand].op {
                is_used[symbol] = true;
            }
        }
    }
    draft.calls.iter_mut().for_each(|call| call.hints = CallHints::default());

    // A debugger must not be shown an argument that no caller passes, nor keep a symbol in the object.
    let params = draft.block_params(Block::ENTRY).iter().zip(0..u16::BITS);
    let unpassed: Vec<_> =
        params.filter(|(_, bit)| *unpassed >> bit & 1 != 0).map(|(&param, _)| param).collect();
    for block in edit::blocks(draft) {
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            if !matches!(draft[value].op, Op::Bind(cell) if !draft.cells.is_stale(cell)) {
                continue;
            }
            let mut sources =
                std::iter::successors(Some(value), |&it| draft.operands(it).first().copied()).take(6);
            let is_unused = matches!(Address::of(draft, draft.operand(value, 0)).base, Base::Symbol(symbol) if !is_used[symbol]);
            if is_unused || !unpassed.is_empty() && sources.any(|source| unpassed.contains(&source)) {
                edit::forget(draft, value);
            }
        }
    }
    false
}
