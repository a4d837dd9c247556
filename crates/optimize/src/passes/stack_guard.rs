//! Keeps the stack protector where there is something to protect. Lowering gave it to each function whose locals
//! asked for one, before any had left memory.

use base::Block;
use rtl::{Access, Draft, Op, Primitive, Slot, SlotRole};

use crate::analysis::graph;
use crate::context::Context;
use crate::edit;

pub(crate) fn run(Context { draft, traits, .. }: &mut Context) -> bool {
    let Some(guard) =
        draft.slots.position(|slot| slot.role == SlotRole::Guard).filter(|_| !traits.is_always_guarded)
    else {
        return false;
    };
    let is_object = |&operand: &rtl::Value| matches!(draft[operand].op, Op::Slot(slot) if slot != guard);
    let has_objects = edit::blocks(draft).any(|block| {
        let uses_object = |value| {
            matches!(draft[value].op, Op::Primitive(Primitive::AllocateStack(_)))
                || draft.operands(value).iter().any(is_object)
        };
        graph::code(draft, block).chain([draft.blocks[block].exit]).any(uses_object)
            || draft.edges(block).iter().flat_map(|&edge| draft.arguments(edge)).any(is_object)
    });
    if !has_objects {
        remove(draft, guard, edit::blocks(draft));
    }
    !has_objects
}

/// Takes the slots and blocks of an inlined copy. A frame has one place for a canary, and the first to ask has it.
pub(crate) fn adopt(draft: &mut Draft, first_slot: Slot, blocks: impl Iterator<Item = Block>) {
    let is_guard = |slot: &Slot| draft.slots[*slot].role == SlotRole::Guard;
    let Some(guard) = (first_slot.index()..draft.slots.len()).map(Slot::new).find(is_guard) else { return };
    let Some(own) = (0..first_slot.index()).map(Slot::new).find(is_guard) else { return };
    let is_set = |value| {
        matches!(draft[value].op, Op::Store(..)) && draft[draft.operand(value, 0)].op == Op::Slot(own)
    };
    if graph::code(draft, Block::ENTRY).any(is_set) {
        remove(draft, guard, blocks);
    }
    draft.slots[guard].role = SlotRole::Object;
}

/// The accesses stop being volatile, and each check finds the canary whole.
fn remove(draft: &mut Draft, guard: Slot, blocks: impl Iterator<Item = Block>) {
    draft.slots[guard].role = SlotRole::Object;
    for block in blocks {
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            let is_guard = |address| draft[address].op == Op::Slot(guard);
            let is_kept =
                |value| matches!(draft[value].op, Op::Load(..)) && is_guard(draft.operand(value, 0));
            let loads = match (draft[value].op, draft.operands(value)) {
                (Op::Store(..), &[address, canary]) if is_guard(address) => {
                    edit::delete(draft, value);
                    [canary; 2]
                }
                (Op::Compare(rtl::Condition::Int(test)), &[left, right])
                    if is_kept(left) || is_kept(right) =>
                {
                    let outcome = draft.int(rtl::Type::BOOL, test.holds(0, 0).into());
                    draft.replace(value, outcome);
                    [left, right]
                }
                _ => continue,
            };
            for load in loads {
                if let Op::Load(access, tag) = draft[load].op {
                    draft.values[load].op = Op::Load(Access { volatile: false, ..access }, tag);
                }
            }
        }
    }
}
