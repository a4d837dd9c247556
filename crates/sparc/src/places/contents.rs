//! What the values that cells hold are made of: the allocator's values, constants and addresses.

use base::{IndexVec, index_vec};
use dag::{Area, Dag, History, Node, Op};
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
    legal: &'a Dag,
    selected: &'a Selected,
    frame: &'a Frame,
    /// Whether some cell is made of the value.
    pub is_wanted: IndexVec<Value, bool>,
}

impl<'a> Contents<'a> {
    pub fn new(
        function: &'a Function,
        legal: &'a Dag,
        selected: &'a Selected,
        frame: &'a Frame,
    ) -> Contents<'a> {
        let is_wanted = index_vec![false; selected.function.value_count()];
        Contents { function, legal, selected, frame, is_wanted }
    }

    pub fn add_history(&mut self, history: &History, places: &mut Places) {
        let mut numbers: IndexVec<rtl::Value, Option<Option<u32>>> =
            index_vec![None; self.function.values.len()];
        let mut held: IndexVec<Cell, Option<u32>> = index_vec![None; self.function.cells.count()];
        for (&(cell, value), time) in history.changes.iter().zip(1..) {
            let content = value.and_then(|value| {
                *numbers[value]
                    .get_or_insert_with(|| Some(add(self.function[value].ty, &self.parts(value)?, places)))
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

    /// A value that the code never has in a register may still follow from one that it does.
    fn parts(&self, mut value: rtl::Value) -> Option<Parts> {
        let mut addend = 0i64;
        for _ in 0..REACH {
            let ty = self.function[value].ty;
            if let Some(mut parts) = self.own_parts(value) {
                parts[0].addend = parts[0].addend.wrapping_add(addend);
                return Some(parts);
            }
            match (self.function[value].op, self.function.operands(value)) {
                (op, &[_, right]) if matches!(op.as_binary(), Some((BinaryOp::Add, _))) => {
                    addend = addend.wrapping_add(self.function.as_int(right)?);
                }
                (rtl::Op::Convert(Conversion::Truncate), _) => {}
                _ => return None,
            }
            value = self.function.operand(value, 0);
            if ty.is_vector() || self.function[value].ty.bits() > self.word_bits() {
                return None;
            }
        }
        None
    }

    fn own_parts(&self, value: rtl::Value) -> Option<Parts> {
        let (ty, word_bits) = (self.function[value].ty, self.word_bits());
        let one = |base, addend| Some(smallvec![Part { base, addend }]);
        match self.function[value].op {
            _ if !matches!(ty.class(), Class::Int | Class::Float) => None,
            rtl::Op::Wide(limbs) => {
                let words = self.function.words(limbs, ty.bits(), word_bits);
                Some(words.map(|addend| Part { base: Base::Zero, addend }).collect())
            }
            rtl::Op::Int(constant) => {
                let shifts = (0..ty.bits()).step_by(word_bits as usize);
                Some(
                    shifts
                        .map(|shift| Part { base: Base::Zero, addend: constant >> shift.min(63) })
                        .collect(),
                )
            }
            rtl::Op::Float(bits) => one(Base::Zero, bits as i64),
            rtl::Op::Symbol(symbol, offset) if self.function.symbols[symbol].tls.is_none() => {
                one(Base::Symbol(symbol), offset.into())
            }
            rtl::Op::Slot(slot) => {
                let (offset, align) = (self.object(slot)?, self.function.slots[slot].align.bytes());
                let align_log2 =
                    if align > self.selected.target.abi().stack_align { align.ilog2() as u8 } else { 0 };
                one(Base::Frame { offset, align_log2 }, 0)
            }
            _ => {
                let parts = Some(self.legal.handles.of(value)).filter(|parts| !parts.is_empty())?;
                parts.iter().map(|&part| self.legal_part(part, ty)).collect()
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
