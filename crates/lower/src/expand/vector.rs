//! Lanes that are chosen at run time, reductions, and memory under a mask.

use rtl::{Access, Align, BinaryOp, IntCondition, Op, SlotRole, Type, Value};

use crate::builder::{Builder, Members};

/// Up to this many lanes, choosing among them beats a trip through memory.
const SELECTED_LANES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LaneAddresses {
    Consecutive,
    /// Consecutive, counting only the lanes that the mask enables.
    Packed,
    /// A vector holds them.
    Separate,
}

impl Builder {
    /// A scalar stands for each of its lanes.
    pub(crate) fn lane(&mut self, value: Value, lane: u32) -> Value {
        let ty = self.ty(value);
        if ty.is_vector() { self.emit(Op::Lane(lane), ty.element(), &[value]) } else { value }
    }

    /// Applies a scalar expansion to each lane of the first operand's shape.
    pub(crate) fn lanewise<const N: usize>(
        &mut self,
        operands: [Value; N],
        mut expand: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Value {
        let shape = self.ty(operands[0]);
        let results = (0..shape.lanes()).map(|lane| {
            let operands = operands.map(|operand| self.lane(operand, lane));
            expand(self, operands)
        });
        let results = results.collect();
        self.gathered(shape, results)
    }

    pub(super) fn gathered(&mut self, shape: Type, lanes: Members) -> Value {
        if shape.is_vector() { self.vector(shape.with_element(self.ty(lanes[0])), lanes) } else { lanes[0] }
    }

    /// Combines the lanes from first to last.
    pub(crate) fn reduce(
        &mut self,
        start: Option<Value>,
        vector: Value,
        combine: impl Fn(&mut Builder, Value, Value) -> Value,
    ) -> Value {
        let first = start.unwrap_or_else(|| self.lane(vector, 0));
        (u32::from(start.is_none())..self.ty(vector).lanes()).fold(first, |so_far, lane| {
            let lane = self.lane(vector, lane);
            combine(self, so_far, lane)
        })
    }

    /// An index past the end gives an unspecified value.
    pub(crate) fn lane_at(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        match self.as_unsigned(index) {
            Some(lane) if lane < ty.lanes().into() => return self.lane(vector, lane as u32),
            Some(_) => return self.undefined(ty.element()),
            None => {}
        }
        let index = self.unsigned_word(index);
        if ty.lanes() <= SELECTED_LANES || !ty.bits().is_multiple_of(8) {
            return (1..ty.lanes()).fold(self.lane(vector, 0), |otherwise, lane| {
                let is_chosen = self.compare_constant(IntCondition::Eq, index, lane.into());
                let lane = self.lane(vector, lane);
                self.select(is_chosen, lane, otherwise)
            });
        }
        let (stride, room) = (u64::from(ty.element().bytes()), u64::from(ty.lanes().next_power_of_two()));
        let access = self.word_access();
        let slot = self.new_slot(stride * room, access.align, SlotRole::Object);
        self.store(slot, vector, access);
        let index = self.with_constant(BinaryOp::And, index, room as i64 - 1);
        let offset = self.scale(index, stride);
        let address = self.apply(Op::Offset { in_bounds: true }, [slot, offset]);
        self.load(ty.element(), address, access.at_offset(stride))
    }

    pub(crate) fn with_lane_at(&mut self, vector: Value, index: Value, value: Value) -> Value {
        let ty = self.ty(vector);
        match self.as_unsigned(index) {
            Some(lane) if lane < ty.lanes().into() => {
                self.emit(Op::WithLane(lane as u32), ty, &[vector, value])
            }
            Some(_) => self.undefined(ty),
            None => {
                let index = self.unsigned_word(index);
                let positions = (0..ty.lanes()).map(|lane| self.constant(self.word, lane.into())).collect();
                let (index, positions) = (self.splat(ty, index), self.gathered(ty, positions));
                let (is_chosen, value) =
                    (self.compare(IntCondition::Eq, index, positions), self.splat(ty, value));
                self.select(is_chosen, value, vector)
            }
        }
    }

    /// Where each lane of a vector of type `ty` is. A disabled lane gets a spare slot, which needs no branch.
    pub(crate) fn masked_places(
        &mut self,
        layout: LaneAddresses,
        mut address: Value,
        align: Align,
        mask: Value,
        ty: Type,
    ) -> Vec<(Value, Access)> {
        let stride = u64::from(ty.element().bytes());
        let access = Access::aligned(align.at_offset(stride));
        let spare = self.new_slot(stride, access.align, SlotRole::Object);
        let places = (0..ty.lanes()).map(|lane| {
            let is_enabled = self.lane(mask, lane);
            let place = match layout {
                LaneAddresses::Consecutive => self.displace(address, stride * u64::from(lane), false),
                LaneAddresses::Separate => self.lane(address, lane),
                LaneAddresses::Packed => {
                    let after = self.displace(address, stride, false);
                    let next = self.select(is_enabled, after, address);
                    std::mem::replace(&mut address, next)
                }
            };
            (self.select(is_enabled, place, spare), access)
        });
        places.collect()
    }

    pub(crate) fn load_lanes(&mut self, places: &[(Value, Access)], ty: Type) -> Value {
        let lanes =
            places.iter().map(|&(address, access)| self.load(ty.element(), address, access)).collect();
        self.gathered(ty, lanes)
    }

    pub(crate) fn store_lanes(&mut self, places: &[(Value, Access)], vector: Value) {
        for (lane, &(address, access)) in (0..).zip(places) {
            let value = self.lane(vector, lane);
            self.store(address, value, access);
        }
    }
}
