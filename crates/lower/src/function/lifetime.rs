//! Lets objects whose lifetimes never overlap share a slot, which keeps frames small.
//!
//! An object that has a `llvm.lifetime.start` is dead until one is reached. It may then be alive on every path
//! up to a `llvm.lifetime.end`.

use std::cmp::Reverse;
use std::collections::VecDeque;

use base::{Block, Graph, IndexVec, index_vec};
use rtl::{Cell, Expr, ExprKind, Function, Slot};
use rustc_hash::FxHashMap;

use crate::attributes::Flags;
use crate::read::Reader;

/// Only the largest objects take part, one for each bit, so the work grows with the function's length alone.
type Objects = u128;

#[derive(Default)]
pub(super) struct Lifetimes {
    /// By the cell that holds the address.
    pub(super) objects: FxHashMap<Cell, Slot>,
    /// In the order of the text.
    markers: Vec<Marker>,
    /// Some marker might be about any object.
    has_vague_marker: bool,
}

struct Marker {
    block: Block,
    slot: Slot,
    starts: bool,
}

impl Reader<'_> {
    pub(super) fn mark_lifetime(&mut self, address: Expr, starts: bool) {
        let (block, lifetimes) = (self.text_block(), &mut self.body.lifetimes);
        let ExprKind::Cell(cell) = self.rtl.kind(address) else { return };
        match lifetimes.objects.get(&cell) {
            Some(&slot) => lifetimes.markers.push(Marker { block, slot, starts }),
            None => lifetimes.has_vague_marker = true,
        }
    }

    pub(super) fn share_slots(&mut self) {
        let (lifetimes, function) = (&self.body.lifetimes, &mut self.rtl.function);
        let mut slots: Vec<Slot> =
            lifetimes.markers.iter().filter(|it| it.starts).map(|it| it.slot).collect();
        slots.sort_unstable_by_key(|&slot| (Reverse(function.slots[slot].bytes), slot));
        slots.dedup();
        slots.truncate(Objects::BITS as usize);
        // `longjmp` follows an edge that the graph lacks.
        let is_safe = || !lifetimes.has_vague_marker && !function.calls.iter().any(|call| call.returns_twice);
        if slots.len() > 1 && !self.body.flags.contains(Flags::NO_OPTIMIZATION) && is_safe() {
            let overlaps =
                overlaps(&slots, &lifetimes.markers, &self.body.flow.graph(), function.slots.len());
            merge(function, &slots, &overlaps);
        }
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
    for expr in &mut function.exprs {
        if let ExprKind::Slot(slot) = &mut expr.kind {
            let home = homes[*slot];
            *slot = *renumbered[home].get_or_insert_with(|| function.slots.push(old_slots[home]));
        }
    }
}
