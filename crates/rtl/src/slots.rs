//! Lets objects whose lifetimes never overlap share a slot, which keeps frames small.
//!
//! An object that has [`Op::Lifetime`] markers is dead until one starts its life. It may then be alive on every path
//! up to one that ends it.

use std::cmp::Reverse;
use std::collections::VecDeque;

use base::{Block, Graph, IndexVec, index_vec};

use crate::{Function, Op, Slot};

/// Only the largest objects take part, one for each bit, so the work grows with the function's length alone.
type Objects = u128;

struct Marker {
    block: Block,
    slot: Slot,
    starts: bool,
}

/// Takes the markers out, since they would be untrue of a shared slot.
pub fn share_slots(function: &mut Function) {
    if function.slots.is_empty() {
        return;
    }
    let mut markers = Vec::new();
    for (block, data) in function.blocks.iter_mut_enumerated() {
        data.body = function.definitions.retain(data.body, |value| {
            let Op::Lifetime { slot, starts } = function.values[value].op else { return true };
            function.values[value].op = Op::Nothing;
            markers.push(Marker { block, slot, starts });
            false
        });
    }
    let mut slots: Vec<Slot> = markers.iter().filter(|it| it.starts).map(|it| it.slot).collect();
    slots.sort_unstable_by_key(|&slot| (Reverse(function.slots[slot].bytes), slot));
    slots.dedup();
    slots.truncate(Objects::BITS as usize);
    // `longjmp` follows an edge that the graph lacks.
    let is_safe = || !function.calls.iter().any(|call| call.returns_twice);
    if slots.len() > 1 && is_safe() {
        let overlaps = overlaps(&slots, &markers, &function.flow().graph, function.slots.len());
        merge(function, &slots, &overlaps);
    }
}

/// For each object, those that may be alive when it starts.
fn overlaps(slots: &[Slot], markers: &[Marker], graph: &Graph, slot_count: usize) -> Vec<Objects> {
    let mut positions: IndexVec<Slot, Option<usize>> = index_vec![None; slot_count];
    slots.iter().enumerate().for_each(|(position, &slot)| positions[slot] = Some(position));
    let mut in_block: IndexVec<Block, &[Marker]> = index_vec![&[][..]; graph.block_count()];
    markers
        .chunk_by(|first, second| first.block == second.block)
        .for_each(|run| in_block[run[0].block] = run);

    let mut overlaps = vec![0; slots.len()];
    let mut alive_before: IndexVec<Block, Option<Objects>> = index_vec![None; graph.block_count()];
    // A block comes back only when its set has grown, so at most once for each object.
    let mut pending = VecDeque::from([Block::ENTRY]);
    while let Some(block) = pending.pop_front() {
        let mut alive = alive_before[block].unwrap_or(0);
        for marker in in_block[block] {
            match positions[marker.slot] {
                Some(object) if marker.starts => {
                    overlaps[object] |= alive;
                    alive |= 1 << object;
                }
                Some(object) => alive &= !(1 << object),
                None => {}
            }
        }
        for &next in graph.successors(block) {
            let grown = Some(alive_before[next].unwrap_or(0) | alive);
            if std::mem::replace(&mut alive_before[next], grown) != grown {
                pending.push_back(next);
            }
        }
    }
    overlaps
}

/// Moves each object into the first larger one's slot where it meets no other.
fn merge(function: &mut Function, slots: &[Slot], overlaps: &[Objects]) {
    struct Host {
        slot: Slot,
        guests: Objects,
        overlaps: Objects,
    }
    let mut hosts: Vec<Host> = Vec::new();
    let mut homes: IndexVec<Slot, Slot> = function.slots.indices().collect();
    for (object, (&slot, &overlaps)) in slots.iter().zip(overlaps).enumerate() {
        let guest = 1 << object;
        match hosts.iter_mut().find(|host| host.guests & overlaps == 0 && host.overlaps & guest == 0) {
            Some(host) => {
                (host.guests, host.overlaps, homes[slot]) =
                    (host.guests | guest, host.overlaps | overlaps, host.slot);
                function.slots[host.slot].align =
                    function.slots[host.slot].align.max(function.slots[slot].align);
            }
            None => hosts.push(Host { slot, guests: guest, overlaps }),
        }
    }

    let old_slots = std::mem::take(&mut function.slots);
    let mut renumbered: IndexVec<Slot, Option<Slot>> = index_vec![None; old_slots.len()];
    for value in &mut function.values {
        if let Op::Slot(slot) = &mut value.op {
            let home = homes[*slot];
            *slot = *renumbered[home].get_or_insert_with(|| function.slots.push(old_slots[home]));
        }
    }
}
