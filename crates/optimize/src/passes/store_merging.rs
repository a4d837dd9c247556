//! Makes one store of neighbouring stores of constants, where the address is aligned for it.

use base::{sign_extend, zero_extend};
use rtl::{Access, AliasTag, Align, Draft, Op, Type, Value};

use crate::analysis::address::Address;
use crate::analysis::alias::Aliases;
use crate::analysis::cost::is_immediate;
use crate::context::Context;
use crate::edit;
use crate::stale::{Ends, Gap};

/// How many stores in a row are looked at together.
const LONGEST_RUN: usize = 64;

#[derive(Clone, Copy)]
struct Store {
    value: Value,
    address: Address,
    bytes: u32,
    align: Align,
    bits: u64,
}

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let (mut run, mut has_merged) = (Vec::<Store>::new(), false);
    let (mut aliases, mut ends) = (None, Ends::default());
    for block in edit::blocks(draft) {
        for position in draft.blocks[block].body.range() {
            let value = draft.definitions.items()[position];
            let (Op::Store(access, _), &[address, stored]) = (draft[value].op, draft.operands(value)) else {
                if draft[value].op.has_effect()
                    || matches!(draft[value].op, Op::Load(..) | Op::Lifetime { .. })
                {
                    run.clear();
                }
                continue;
            };
            let (address, ty) = (Address::of(draft, address), draft[stored].ty);
            // An earlier store moves down to a later one, so it must pass only other members of its structure.
            let is_apart = |other: &Store| {
                let distance = address.offset.wrapping_sub(other.address.offset) as u32;
                other.address.base == address.base
                    && distance >= other.bytes
                    && distance.wrapping_neg() >= ty.bytes()
            };
            run.retain(|other| access.is_plain() && is_apart(other));
            let bits = match draft[stored].op {
                Op::Int(constant) if ty.bits().is_multiple_of(8) => zero_extend(constant, ty.bits()),
                Op::Float(0) => 0,
                _ => continue,
            };
            if access.is_plain() && run.len() < LONGEST_RUN {
                let mut store = Store { value, address, bytes: ty.bytes(), align: access.align, bits };
                while let Some((position, merged)) =
                    run.iter().enumerate().find_map(|(at, &it)| Some((at, merged(draft, it, store)?)))
                {
                    let (earlier, aliases) =
                        (run.swap_remove(position), aliases.get_or_insert_with(|| Aliases::new(draft)));
                    let location = aliases.location(draft, draft.operand(earlier.value, 0), earlier.bytes);
                    let gap = Gap::new(draft, &location);
                    store = widen(draft, earlier, store, merged);
                    gap.replace(draft, earlier.value);
                    ends.add(gap, store.value);
                    has_merged = true;
                }
                run.push(store);
            }
        }
        run.clear();
    }
    ends.insert(draft);
    has_merged
}

fn merged(draft: &Draft, earlier: Store, later: Store) -> Option<Store> {
    let (low, high) =
        if earlier.address.offset < later.address.offset { (earlier, later) } else { (later, earlier) };
    let bytes = 2 * low.bytes;
    let fits = low.bytes == high.bytes
        && bytes <= draft.word.bytes()
        && low.align.bytes() >= bytes.into()
        && bytes.is_power_of_two();
    if !fits || high.address.offset != low.address.offset.wrapping_add(low.bytes.into()) {
        return None;
    }
    let store = Store { value: later.value, bytes, bits: low.bits << (8 * low.bytes) | high.bits, ..low };
    (cost(store) <= cost(low) + cost(high)).then_some(store)
}

/// Of making its constant.
fn cost(store: Store) -> u32 {
    match sign_extend(store.bits as i64, 8 * store.bytes) {
        0 => 0,
        constant if is_immediate(constant) => 1,
        constant if i32::try_from(constant).is_ok() => 2,
        _ => 5,
    }
}

/// Makes the later store do the work of both.
fn widen(draft: &mut Draft, earlier: Store, later: Store, merged: Store) -> Store {
    let lower = if merged.address == earlier.address { earlier } else { later };
    let operands =
        [draft.operand(lower.value, 0), draft.int(Type::int(8 * merged.bytes), merged.bits as i64)];
    draft.rewrite(later.value, Op::Store(Access::aligned(merged.align), AliasTag::ANY), &operands);
    merged
}
