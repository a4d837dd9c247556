//! Redundant-load elimination and store-to-load forwarding, within extended basic blocks.
//!
//! A walk of the dominator tree keeps the last few loads and stores whose values are still in memory. A block
//! inherits them if it has one predecessor. A store drops those that it may overlap, and any other write drops all.

use rtl::{Draft, Effects, Op, Type, Value};

use crate::address::{Address, Base};
use crate::context::Context;
use crate::edit::Scopes;
use crate::fold;

/// How many places in memory are remembered, which bounds the work for each access.
const REMEMBERED: usize = 12;

/// What is known to be in memory.
#[derive(Clone, Copy)]
struct Available {
    address: Address,
    ty: Type,
    value: Value,
}

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let flow = draft.flow().clone();
    let (mut scopes, mut saved, mut memory) = (Scopes::default(), Vec::new(), Vec::new());
    let mut has_replaced = false;
    for &block in flow.dominators.preorder() {
        let inherited = scopes.enter(&flow.dominators, block, &mut saved);
        memory.clear();
        if flow.graph.predecessors(block).len() == 1 {
            memory.extend_from_slice(&saved[inherited..]);
        }
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            // A forwarded value may settle the next address.
            if !(has_replaced && fold::instruction(draft, value)) {
                has_replaced |= step(draft, value, &mut memory);
            }
        }
        step(draft, draft.blocks[block].exit, &mut memory);
        saved.extend_from_slice(&memory);
    }
    has_replaced
}

/// Tells whether it replaced the instruction. The oldest in `memory` comes first.
#[inline]
fn step(draft: &mut Draft, instruction: Value, memory: &mut Vec<Available>) -> bool {
    let available = |value: Value| Available {
        address: Address::of(draft, draft.operand(instruction, 0)),
        ty: draft[value].ty,
        value,
    };
    match draft[instruction].op {
        Op::Load(access, _) if access.is_plain() => {
            let loaded = available(instruction);
            if let Some(known) = memory.iter().find(|it| (it.address, it.ty) == (loaded.address, loaded.ty)) {
                draft.replace(instruction, known.value);
                return true;
            }
            remember(memory, loaded);
        }
        Op::Store(access, _) if access.is_plain() => {
            let stored = available(draft.operand(instruction, 1));
            memory.retain(|other| is_apart(other, &stored));
            remember(memory, stored);
        }
        Op::Call(call) | Op::Invoke(call, _)
            if !draft.calls[call].effects.intersects(Effects::WRITES_ARGUMENTS | Effects::WRITES_OTHER) => {}
        Op::Jump | Op::Branch | Op::Switch(_) => {}
        op if op.has_effect() => memory.clear(),
        _ => {}
    }
    false
}

fn remember(memory: &mut Vec<Available>, available: Available) {
    if memory.len() == REMEMBERED {
        memory.remove(0);
    }
    memory.push(available);
}

/// Two symbols may be names for one object.
fn is_apart(first: &Available, second: &Available) -> bool {
    match (first.address.base, second.address.base) {
        (base, other) if base == other => {
            // Only the low half counts, so that this holds for words of either size.
            let distance = second.address.offset.wrapping_sub(first.address.offset) as u32;
            distance >= first.ty.bytes() && distance.wrapping_neg() >= second.ty.bytes()
        }
        (Base::Slot(_), Base::Slot(_) | Base::Symbol(_)) | (Base::Symbol(_), Base::Slot(_)) => true,
        _ => false,
    }
}
