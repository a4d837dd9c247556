//! What the nodes that cells hold are made of: the allocator's values, constants and addresses.

use base::{IndexVec, index_vec};
use dag::{Area, CellValue, Dag, History, Node, Op, Reference};
use debug::{Base, Change, Content, Part, Places, Storage};
use regalloc::{Location, Value};
use rtl::{BinaryOp, Cell, Class, Conversion, Function, Type};
use smallvec::{SmallVec, smallvec};

use super::homes::Homes;
use crate::Selected;
use crate::frame::Frame;
use crate::registers::{class_of, unit};
use crate::selected::underlying;

/// How many additions and truncations may lie between a lost value and the one that it is worked out from.
const REACH: usize = 8;

type Parts = SmallVec<[Part; 2]>;

pub(super) struct Contents<'a> {
    function: &'a Function,
    generic: &'a Dag,
    legal: &'a Dag,
    selected: &'a Selected,
    frame: &'a Frame,
    /// For each generic node, the legal handles from its first on.
    handles: IndexVec<Node, &'a [CellValue]>,
    /// Whether some cell is made of the value.
    pub is_wanted: IndexVec<Value, bool>,
}

impl<'a> Contents<'a> {
    pub fn new(
        function: &'a Function,
        generic: &'a Dag,
        legal: &'a Dag,
        selected: &'a Selected,
        frame: &'a Frame,
    ) -> Contents<'a> {
        let mut handles = index_vec![&[][..]; generic.nodes.len()];
        for (position, handle) in legal.cell_values.iter().enumerate().rev() {
            handles[handle.generic] = &legal.cell_values[position..];
        }
        let is_wanted = index_vec![false; selected.function.value_count()];
        Contents { function, generic, legal, selected, frame, handles, is_wanted }
    }

    pub fn add_history(&mut self, history: &History, places: &mut Places) {
        let mut numbers: IndexVec<Node, Option<Option<u32>>> = index_vec![None; self.generic.nodes.len()];
        let mut held: IndexVec<Cell, Option<u32>> = index_vec![None; self.function.cells.count()];
        for (&(cell, node), time) in history.changes.iter().zip(1..) {
            let content = node.and_then(|node| {
                *numbers[node]
                    .get_or_insert_with(|| Some(add(self.generic[node].ty, &self.parts(node)?, places)))
            });
            if std::mem::replace(&mut held[cell], content) != content {
                places.changes.push(Change { cell, time, content });
            }
        }
        for part in &places.parts {
            if let Base::Value(value) = part.base {
                self.is_wanted[Value::from_raw(value)] = true;
            }
        }
    }

    /// A pinned cell is always in its register. It gets a value of its own, numbered after the allocator's.
    pub fn add_pins(&self, homes: &mut Homes, places: &mut Places) {
        for cell in (0..self.function.cells.count()).map(Cell::new).filter(|_| !self.selected.pins.is_empty())
        {
            let Some(register) = self.selected.pins.home(cell).and_then(|home| home.first()) else {
                continue;
            };
            let (ty, value) = (self.function.cells.ty(cell), self.is_wanted.len() as u32 + cell.raw());
            if ty.total_bits() <= 64 && !ty.is_vector() {
                homes.hold(value, class_of(ty), Location::Reg(unit(register)), 0..u32::MAX, places);
                let content = Some(add(ty, &[Part { base: Base::Value(value), addend: 0 }], places));
                places.changes.push(Change { cell, time: 0, content });
            }
        }
    }

    /// A node that the code never has in a register may still follow from one that it does.
    fn parts(&self, mut node: Node) -> Option<Parts> {
        let mut addend = 0i64;
        for _ in 0..REACH {
            let ty = self.generic[node].ty;
            if let Some(mut parts) = self.own_parts(node) {
                parts[0].addend = parts[0].addend.wrapping_add(addend);
                return Some(parts);
            }
            node = match self.generic.as_binary_constant(node, BinaryOp::Add) {
                Some((left, right)) => {
                    addend = addend.wrapping_add(right);
                    left
                }
                None if self.generic[node].op == Op::Convert(Conversion::Truncate) => {
                    self.generic.operand(node, 0)
                }
                None => return None,
            };
            if ty.is_vector() || self.generic[node].ty.bits() > self.word_bits() {
                return None;
            }
        }
        None
    }

    fn own_parts(&self, node: Node) -> Option<Parts> {
        let (ty, word_bits) = (self.generic[node].ty, self.word_bits());
        let one = |base, addend| Some(smallvec![Part { base, addend }]);
        match self.generic[node].op {
            _ if !matches!(ty.class(), Class::Int | Class::Float) => None,
            Op::Constant(value) if !ty.is_vector() => {
                let shifts = (0..ty.bits()).step_by(word_bits as usize);
                Some(shifts.map(|shift| Part { base: Base::Zero, addend: value >> shift.min(63) }).collect())
            }
            Op::FloatConstant(bits) if ty.total_bits() <= 64 && !ty.is_vector() => {
                one(Base::Zero, bits as i64)
            }
            Op::Address(Reference::Symbol(symbol), offset) if self.function.symbols[symbol].tls.is_none() => {
                one(Base::Symbol(symbol), offset.into())
            }
            Op::Frame(Area::Slot(slot)) => {
                let (offset, align) = (self.object(slot)?, self.generic.slots[slot].align.bytes());
                let align_log2 =
                    if align > self.selected.target.abi().stack_align { align.ilog2() as u8 } else { 0 };
                one(Base::Frame { offset, align_log2 }, 0)
            }
            _ => {
                let is_float = self.legal[self.handles[node].first()?.node].ty.is_float();
                let count = ty.lanes() * if is_float { 1 } else { ty.bits().div_ceil(word_bits) };
                self.handles[node][..count as usize]
                    .iter()
                    .map(|handle| self.legal_part(handle.node, ty))
                    .collect()
            }
        }
    }

    fn legal_part(&self, node: Node, whole: Type) -> Option<Part> {
        let node = underlying(self.legal, node);
        let (base, addend) = match self.legal[node].op {
            Op::Constant(value) => (Base::Zero, value),
            Op::FloatConstant(bits) | Op::LoadConstant(bits) => (Base::Zero, bits as i64),
            Op::Frame(Area::Slot(slot)) => (Base::Frame { offset: self.object(slot)?, align_log2: 0 }, 0),
            Op::LoadInvariant(memory) if let Some(offset) = self.argument(self.legal.operand(node, 0)) => {
                (Base::Stored(Storage::Frame { offset, bytes: memory.bytes }), 0)
            }
            // A quad arrives in doubles. A debugger can read them there, as long as it need not compute.
            Op::Convert(Conversion::Bits)
                if whole.is_float() && self.legal[self.legal.operand(node, 0)].ty.is_float() =>
            {
                return self.legal_part(self.legal.operand(node, 0), whole);
            }
            _ if let Some(offset) = self.argument(node) => (Base::Frame { offset, align_log2: 0 }, 0),
            _ => (Base::Value(self.selected.node_value(self.legal, node)?.raw()), 0),
        };
        Some(Part { base, addend })
    }

    fn object(&self, slot: rtl::Slot) -> Option<i64> {
        self.selected.frame.objects[slot].map(|_| self.frame.object_from_top(slot))
    }

    /// How far above the frame an address is, if it is among the caller's argument slots.
    fn argument(&self, address: Node) -> Option<i64> {
        let Op::Frame(Area::Incoming(offset)) = self.legal[address].op else { return None };
        Some(i64::from(self.selected.target.abi().arguments_offset + offset))
    }

    fn word_bits(&self) -> u32 {
        self.selected.target.word().bits()
    }
}

fn add(ty: Type, parts: &[Part], places: &mut Places) -> u32 {
    let first = places.parts.len() as u32;
    places.parts.extend(parts);
    let parts = first..places.parts.len() as u32;
    places.contents.push(Content { bits: ty.bits(), lanes: ty.lanes(), is_float: ty.is_float(), parts });
    places.contents.len() as u32 - 1
}
