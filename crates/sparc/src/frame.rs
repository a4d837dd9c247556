//! Lays out a function's frame. Addresses fall from top to bottom, and both pointers lie lower by the bias.
//!
//! ```text
//!         the caller's argument slots       Area::Incoming
//!         the caller's window save area
//! %fp ->
//!         scratch, refuge and spill slots   nearest, so that 13 bits reach them
//!         the stack protector's guard
//!         objects                           the smallest first, unless there is a guard
//!         what `alloca` takes               Area::Dynamic
//!         argument slots for callees        Area::Outgoing
//!         this window's save area
//! %sp ->
//! ```

use base::{IndexVec, index_vec};
use regalloc::Allocation;
use rtl::{Origin, Problem, Slot, SlotRole};

use crate::isa::{Reg, Simm13};
use crate::selected::{Area, Selected};

const LARGEST_FRAME: u64 = (1 << 31) - (1 << 16);

/// So many spill slots are surely within 13 bits of `%fp`.
const SLOTS_IN_REACH: usize = 256;

/// Each offset is a depth below the frame's top.
pub(crate) struct Frame {
    pub bytes: u32,
    base: Reg,
    bias: i64,
    arguments_offset: i64,
    /// What lies below the dynamic area.
    bottom_bytes: i64,
    is_fixed: bool,
    refuge_depth: u32,
    objects: IndexVec<Slot, u32>,
    spills: IndexVec<regalloc::Slot, u32>,
}

/// A register and an offset, which may not fit an instruction.
pub(crate) type Address = (Reg, i64);

impl Frame {
    pub fn new(selected: &Selected, allocation: &Allocation) -> Result<Frame, Problem> {
        let needs = &selected.frame;
        let scratch_bytes = if needs.has_scratch { 8 } else { 0 };
        let refuge_depth = scratch_bytes + if allocation.slots().len() > SLOTS_IN_REACH { 8 } else { 0 };
        let mut depth = u64::from(refuge_depth);
        let mut add = |bytes: u64, align: u64| {
            depth = depth.saturating_add(bytes).min(LARGEST_FRAME + 1).next_multiple_of(align);
            depth as u32
        };
        let spills = allocation.slots().iter().map(|slot| add(slot.size.into(), slot.align.into())).collect();

        let mut order: Vec<_> =
            needs.objects.iter_enumerated().filter_map(|(slot, data)| Some((slot, (*data)?))).collect();
        order.sort_by_key(|(_, data)| (data.role == SlotRole::Guard, data.bytes));
        if order.last().is_some_and(|(_, data)| data.role == SlotRole::Guard) {
            // An overrun buffer then reaches the guard before it reaches anything smaller.
            order.reverse();
        }
        let mut objects = index_vec![0; needs.objects.len()];
        order.into_iter().for_each(|(slot, data)| objects[slot] = add(data.bytes.max(1), data.align.bytes()));

        // Inline assembly may make a call.
        let outgoing = needs.outgoing_bytes.or((!selected.tables.statements.is_empty()).then_some(0));
        let abi = selected.target.abi();
        let outgoing = outgoing.map_or(0, |bytes| bytes.max(abi.register_slot_bytes));
        let bottom_bytes = u64::from(abi.arguments_offset + outgoing).next_multiple_of(abi.stack_align);
        let bytes = add(bottom_bytes, abi.stack_align);
        if u64::from(bytes) > LARGEST_FRAME {
            return Err(Problem::new(Origin::HEADER, "the stack frame is too large: the limit is 2 GiB"));
        }
        let (bias, is_fixed) = (selected.target.stack_bias().into(), !needs.moves_stack_pointer);
        let arguments_offset = abi.arguments_offset.into();
        Ok(Frame {
            bytes,
            base: selected.target.frame_base,
            bias,
            arguments_offset,
            bottom_bytes: bottom_bytes as i64,
            is_fixed,
            refuge_depth,
            objects,
            spills,
        })
    }

    pub fn address(&self, area: Area, offset: i32) -> Address {
        let offset = i64::from(offset);
        match area {
            Area::Object(slot) => self.below_top(i64::from(self.objects[slot]) - offset),
            Area::Pointer => (self.base, offset),
            Area::Scratch => self.below_top(8),
            Area::Incoming => (self.base, self.bias + self.arguments_offset + offset),
            Area::Outgoing => (Reg::SP, self.bias + self.arguments_offset + offset),
            Area::Dynamic => (Reg::SP, self.bias + self.bottom_bytes),
        }
    }

    /// Keeps a register's value while that register is borrowed to reach a far spill slot. The scratch space will
    /// not do, as a value may be passing through it.
    pub fn refuge(&self) -> Address {
        self.below_top(self.refuge_depth.into())
    }

    pub fn spill(&self, slot: regalloc::Slot) -> Address {
        self.below_top(self.spills[slot].into())
    }

    pub fn spill_from_top(&self, slot: regalloc::Slot) -> i64 {
        -i64::from(self.spills[slot])
    }

    pub fn object_from_top(&self, slot: Slot) -> i64 {
        -i64::from(self.objects[slot])
    }

    fn below_top(&self, depth: i64) -> Address {
        let (from_top, from_bottom) = (self.bias - depth, self.bias - depth + i64::from(self.bytes));
        let prefers_bottom = Simm13::new(from_top).is_none() && Simm13::new(from_bottom).is_some();
        if prefers_bottom && self.is_fixed { (Reg::SP, from_bottom) } else { (self.base, from_top) }
    }
}
