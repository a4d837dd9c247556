//! Decides which slots to promote, and into which pieces.

use std::ops::Range;

use base::{Groups, IndexVec};
use rtl::{Access, Align, Cell, CellKind, Draft, Function, Op, Primitive, Slot, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::crowding;
use crate::analysis::address::{Address, Base};

/// More would crowd out each other in the registers.
const MOST_PIECES: usize = 16;

/// The widest value that is taken apart or put together.
const MOST_JOINED_BYTES: u64 = 16;

/// An object with more bytes than this that are only ever copied is better copied in memory.
const MOST_PASSIVE_BYTES: u64 = 32;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub slot: Slot,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: u64,
    pub end: u64,
    pub cell: Cell,
}

pub(super) struct Partition {
    pub pieces: Groups<Slot, Piece>,
}

/// A copy or a fill that could be done piece by piece. It is not empty, or it would cut a value that it does not touch.
#[derive(Clone, Copy)]
pub(super) enum Bulk {
    Copy { to: (Value, Access), from: (Value, Access), bytes: u64 },
    Fill { to: Value, byte: u8, bytes: u64 },
}

/// One way in which a slot is read or written. A copy or a fill has no type.
#[derive(Clone, PartialEq, Eq)]
struct Touch {
    bytes: Range<u64>,
    ty: Option<Type>,
}

struct Survey<'a> {
    function: &'a Function,
    /// Without repeats. `None` for a slot that is not to be promoted.
    touches: IndexVec<Slot, Option<SmallVec<[Touch; 1]>>>,
    /// Whether each instruction so far gives a place.
    is_place: IndexVec<Value, bool>,
}

impl Place {
    pub fn further(self, bytes: u64) -> Place {
        Place { offset: self.offset + bytes, ..self }
    }
}

impl Piece {
    pub fn bytes(&self) -> Range<u64> {
        self.start..self.end
    }
}

#[inline]
pub(super) fn place(function: &Function, address: Value) -> Option<Place> {
    let Address { base: Base::Slot(slot), offset } = Address::of(function, address) else { return None };
    Some(Place { slot, offset: offset as u64 })
}

#[inline]
pub(super) fn bulk(function: &Function, value: Value) -> Option<Bulk> {
    let Op::Primitive(primitive) = function[value].op else { return None };
    let &[to, from, count] = function.operands(value) else { return None };
    let Op::Int(bytes @ 1..) = function[count].op else { return None };
    let (bytes, side) = (bytes as u64, |address, align: Align| (address, Access::aligned(align)));
    match (primitive, function[from].op) {
        (Primitive::CopyMemory { to: to_align, from: from_align, volatile: false, .. }, _) => {
            Some(Bulk::Copy { to: side(to, to_align), from: side(from, from_align), bytes })
        }
        (Primitive::FillMemory { volatile: false, .. }, Op::Int(byte)) => {
            Some(Bulk::Fill { to, byte: byte as u8, bytes })
        }
        _ => None,
    }
}

/// The integer type of so many bytes.
pub(super) fn integer(bytes: &Range<u64>) -> Type {
    Type::int(8 * (bytes.end - bytes.start) as u32)
}

impl Partition {
    /// Marks more slots as promoted and makes their cells, unless there are no such slots.
    pub fn new(draft: &mut Draft, is_promoted: &mut IndexVec<Slot, bool>) -> Option<Partition> {
        let touches = is_promoted.iter().map(|&is_gone| (!is_gone).then(SmallVec::new)).collect();
        let mut survey =
            Survey { function: draft, touches, is_place: base::index_vec![false; draft.values.len()] };
        for &block in draft.order().iter() {
            draft.instructions(block).for_each(|value| survey.instruction(value));
            draft.edges(block).iter().for_each(|&edge| survey.escape(draft.arguments(edge)));
        }
        let (mut touches, word) = (survey.touches, u64::from(draft.word.bytes()));
        crowding::excess(draft, |slot| touches[slot].is_some())
            .into_iter()
            .for_each(|slot| touches[slot] = None);
        let (mut pieces, mut has_promoted) = (Groups::with_capacity(touches.len(), touches.len()), false);
        for (slot, touches) in touches.iter_enumerated() {
            if let Some(cuts) = touches.as_ref().and_then(|touches| cut(touches, word)) {
                (is_promoted[slot], has_promoted) = (true, true);
                pieces.extend(cuts.into_iter().map(|(Range { start, end }, ty)| Piece {
                    start,
                    end,
                    cell: draft.cells.new_cell(ty, CellKind::Variable),
                }));
            }
            pieces.close();
        }
        has_promoted.then_some(Partition { pieces })
    }
}

impl Survey<'_> {
    #[inline]
    fn instruction(&mut self, value: Value) {
        let function = self.function;
        match (function[value].op, function.operands(value)) {
            (Op::Bind(_), _) => {}
            (_, operands) if !operands.iter().any(|&operand| self.may_be_place(operand)) => {}
            (Op::Load(access, _), &[address]) if access.is_plain() => {
                self.access(address, function[value].ty)
            }
            (Op::Store(access, _), &[address, stored]) if access.is_plain() => {
                self.access(address, function[stored].ty);
                self.escape(&[stored]);
            }
            (Op::Binary(..) | Op::Offset { .. }, _) if place(function, value).is_some() => {
                self.is_place[value] = true
            }
            (_, operands) => match bulk(function, value) {
                Some(Bulk::Copy { to, from, bytes }) => {
                    [to.0, from.0].into_iter().for_each(|it| self.touch(it, bytes, None))
                }
                Some(Bulk::Fill { to, bytes, .. }) => self.touch(to, bytes, None),
                None => self.escape(operands),
            },
        }
    }

    #[inline]
    fn may_be_place(&self, value: Value) -> bool {
        self.is_place[value] || matches!(self.function[value].op, Op::Slot(_))
    }

    #[inline]
    fn escape(&mut self, values: &[Value]) {
        for &value in values {
            if self.may_be_place(value)
                && let Some(Place { slot, .. }) = place(self.function, value)
            {
                self.touches[slot] = None;
            }
        }
    }

    fn access(&mut self, address: Value, ty: Type) {
        self.touch(address, ty.bytes().into(), Some(ty));
    }

    fn touch(&mut self, address: Value, bytes: u64, ty: Option<Type>) {
        let Some(Place { slot, offset }) = place(self.function, address) else { return };
        let Some(touches) = &mut self.touches[slot] else { return };
        let touch = Touch { bytes: offset..offset.saturating_add(bytes), ty };
        if touch.bytes.end > self.function.slots[slot].bytes || touches.len() > 4 * MOST_PIECES {
            self.touches[slot] = None;
        } else if !touches.contains(&touch) {
            touches.push(touch);
        }
    }
}

/// The bytes and type of each piece.
type Cuts = SmallVec<[(Range<u64>, Type); 4]>;

/// `None` if the object is better left whole.
fn cut(touches: &[Touch], word: u64) -> Option<Cuts> {
    if let [Touch { bytes, ty: Some(ty) }] = touches {
        return Some(smallvec![(bytes.clone(), *ty)]);
    }
    let mut cuts: Vec<u64> = touches.iter().flat_map(|touch| [touch.bytes.start, touch.bytes.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();

    let (mut pieces, mut passive_bytes) = (SmallVec::new(), 0);
    for bytes in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
        let covering: SmallVec<[&Touch; 8]> =
            touches.iter().filter(|touch| touch.bytes.contains(&bytes.start)).collect();
        let mut types = covering.iter().filter_map(|touch| touch.ty);
        if covering.len() > 1 && types.clone().any(|ty| !can_be_joined(ty)) {
            return None;
        }
        if types.next().is_some() {
            let exact = covering.iter().filter(|touch| touch.bytes == bytes).find_map(|touch| touch.ty);
            pieces.push((bytes.clone(), exact.unwrap_or_else(|| integer(&bytes))));
        } else if !covering.is_empty() {
            passive_bytes += bytes.end - bytes.start;
            if passive_bytes > MOST_PASSIVE_BYTES {
                return None;
            }
            pieces.extend(aligned_runs(bytes, word).map(|run| (run.clone(), integer(&run))));
        }
    }
    (pieces.len() <= MOST_PIECES).then_some(pieces)
}

fn can_be_joined(ty: Type) -> bool {
    ty.total_bits().is_multiple_of(8) && u64::from(ty.bytes()) <= MOST_JOINED_BYTES
}

/// Covers the bytes with the fewest aligned runs whose lengths are powers of two, up to a word.
fn aligned_runs(mut bytes: Range<u64>, word: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let (start, longest) = (bytes.start, 1 << (bytes.end - bytes.start).checked_ilog2()?);
        bytes.start += Align::of(start).bytes().min(word).min(longest);
        Some(start..bytes.start)
    })
}
