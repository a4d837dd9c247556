//! Scalar replacement of aggregates: turns slots into SSA values.
//!
//! A slot is promoted if each address in it is a constant offset that only plain loads, stores, copies and fills use.
//! It is cut wherever one of those begins or ends (`partition`), and each piece becomes a cell. So a write always
//! replaces whole pieces, and only a read may have to join several. [`rtl::ssa::rename`] does the rest.

mod crowding;
mod partition;

use std::ops::Range;

use base::{Groups, IndexVec};
use rtl::{
    Access, AliasTag, BinaryOp, CellKind, Conversion, Draft, NoWrap, Op, Slot, Type, Value, ValueData,
};
use smallvec::SmallVec;

use self::partition::{Bulk, Partition, Piece, Place, bulk, integer, place};
use crate::Promoted;
use crate::analysis::address::Base;
use crate::context::Context;
use crate::fold::constant;
use crate::stale::{Marker, Opening};

struct Rewriter<'a> {
    is_promoted: &'a IndexVec<Slot, bool>,
    /// In the order of their bytes.
    pieces: Groups<Slot, Piece>,
}

pub(crate) fn run(Context { draft, is_promoted, object_names, history, .. }: &mut Context) -> bool {
    is_promoted.resize(draft.slots.len(), false);
    // After `longjmp`, programs expect their variables as they left them, and not only where C promises it.
    if is_promoted.iter().all(|&it| it) || draft.calls.iter().any(|call| call.returns_twice) {
        return false;
    }
    let Some(Partition { pieces }) = Partition::new(draft, is_promoted) else { return false };
    let rewriter = Rewriter { is_promoted, pieces };
    object_names.retain(|&address| {
        let CellKind::Name(value, _) = draft.cells.kind(address) else { return false };
        let Some(Place { slot, offset }) = rewriter.promoted(draft, value) else { return true };
        let pieces =
            rewriter.pieces[slot].iter().map(|piece| (piece.start.wrapping_sub(offset) as i64, piece.cell));
        let bytes = draft.slots[slot].bytes.saturating_sub(offset);
        history.promoted.push(Promoted { address, bytes, pieces: pieces.collect() });
        draft.cells.set_kind(address, CellKind::Temporary);
        false
    });
    for &block in draft.flow().clone().dominators.preorder() {
        draft.start(block);
        for position in draft.blocks[block].body.range() {
            rewriter.instruction(draft, draft.definitions.items()[position]);
        }
        draft.close();
    }
    rtl::ssa::rename(draft);
    true
}

impl Rewriter<'_> {
    fn instruction(&self, draft: &mut Draft, value: Value) {
        let ValueData { op, ty, origin, .. } = draft[value];
        draft.origin = origin;
        match op {
            Op::Lifetime { slot, .. } if self.is_promoted[slot] => {}
            Op::Bind(_) if let Some(Marker::Opens(opening)) = Marker::of(draft, value) => {
                self.open_gap(draft, value, &opening)
            }
            Op::Load(..) if let Some(place) = self.promoted(draft, draft.operand(value, 0)) => {
                if let Some(piece) = self.exact(draft, place, ty) {
                    draft.rewrite(value, Op::Read(piece.cell), &[]);
                    return draft.keep(value);
                }
                let loaded = self.read(draft, place, ty);
                draft.replace(value, loaded);
            }
            Op::Store(..) if let Some(place) = self.promoted(draft, draft.operand(value, 0)) => {
                let stored = draft.resolved(draft.operand(value, 1));
                if let Some(piece) = self.exact(draft, place, draft[stored].ty) {
                    draft.rewrite(value, Op::Assign(piece.cell), &[stored]);
                    return draft.keep(value);
                }
                self.write(draft, place, stored);
            }
            _ => match bulk(draft, value) {
                Some(Bulk::Fill { to, byte, bytes }) if let Some(place) = self.promoted(draft, to) => {
                    for piece in self.within(place, bytes) {
                        let pattern =
                            constant(draft, integer(&piece.bytes()), u128::from_ne_bytes([byte; 16]));
                        assign(draft, piece, pattern);
                    }
                }
                Some(Bulk::Copy { to, from, bytes })
                    if let Some(place) = self.promoted(draft, to.0).or(self.promoted(draft, from.0)) =>
                {
                    self.copy(draft, to, from, place, bytes);
                }
                _ => draft.keep(value),
            },
        }
    }

    /// The pieces that a removed write would have assigned have no known value, until the write that made it dead.
    fn open_gap(&self, draft: &mut Draft, marker: Value, opening: &Opening) {
        if let Base::Slot(slot) = opening.address.base
            && self.is_promoted[slot]
        {
            let [start, end] = [opening.bytes().start, opening.bytes().end].map(|at| at.max(0) as u64);
            let pieces = self.within(Place { slot, offset: start }, end - start);
            return pieces.iter().for_each(|piece| forget(draft, piece));
        }
        draft.keep(marker);
        if draft[opening.base].op == Op::Undefined {
            let pieces = self.is_promoted.indices().flat_map(|slot| &self.pieces[slot]);
            pieces.for_each(|piece| forget(draft, piece));
        }
    }

    /// Goes by the pieces at `guide`, which is one of the two sides. All reads come first, as the sides may overlap.
    fn copy(&self, draft: &mut Draft, to: (Value, Access), from: (Value, Access), guide: Place, bytes: u64) {
        let address = |draft: &mut Draft, base: Value, offset: u64| {
            let offset = draft.int(draft.word, offset as i64);
            draft.fold(Op::Offset { in_bounds: true }, draft.word, [base, offset])
        };
        let (pieces, mut values) = (self.within(guide, bytes), SmallVec::<[Value; 8]>::new());
        for piece in pieces {
            let (offset, ty) = (piece.start - guide.offset, draft.cells.ty(piece.cell));
            values.push(match self.promoted(draft, from.0) {
                Some(place) => self.read(draft, place.further(offset), ty),
                None => {
                    let address = address(draft, from.0, offset);
                    draft.emit(Op::Load(from.1.at_offset(offset), AliasTag::ANY), ty, &[address])
                }
            });
        }
        for (piece, value) in pieces.iter().zip(values) {
            if self.promoted(draft, to.0).is_some() {
                assign(draft, piece, value);
            } else {
                let offset = piece.start - guide.offset;
                let address = address(draft, to.0, offset);
                draft.effect(Op::Store(to.1.at_offset(offset), AliasTag::ANY), &[address, value]);
            }
        }
    }

    /// The first byte is the most significant.
    fn read(&self, draft: &mut Draft, place: Place, ty: Type) -> Value {
        let wanted = place.offset..place.offset + u64::from(ty.bytes());
        let (whole, mut joined) = (integer(&wanted), None);
        for piece in self.within(place, ty.bytes().into()) {
            let value = draft.emit(Op::Read(piece.cell), draft.cells.ty(piece.cell), &[]);
            if piece.bytes() == wanted {
                return convert(draft, Conversion::Bits, value, ty);
            }
            let shared = piece.start.max(wanted.start)..piece.end.min(wanted.end);
            let part = extract(draft, value, &piece.bytes(), &shared);
            let part = convert(draft, Conversion::ZeroExtend, part, whole);
            let part = shift(draft, BinaryOp::Shl, part, wanted.end - shared.end);
            let join = |high| draft.emit(Op::Binary(BinaryOp::Or, NoWrap::NONE), whole, &[high, part]);
            joined = Some(joined.map_or(part, join));
        }
        convert(draft, Conversion::Bits, joined.expect("every byte that is read has a piece"), ty)
    }

    fn write(&self, draft: &mut Draft, place: Place, value: Value) {
        let bytes = u64::from(draft[value].ty.bytes());
        match self.within(place, bytes) {
            [only] => assign(draft, only, value),
            pieces => {
                for piece in pieces {
                    let part = extract(draft, value, &(place.offset..place.offset + bytes), &piece.bytes());
                    assign(draft, piece, part);
                }
            }
        }
    }

    #[inline]
    fn promoted(&self, draft: &Draft, address: Value) -> Option<Place> {
        place(draft, address).filter(|place| self.is_promoted[place.slot])
    }

    /// The piece that is just what an access wants, as most are.
    fn exact(&self, draft: &Draft, place: Place, ty: Type) -> Option<&Piece> {
        self.pieces[place.slot]
            .iter()
            .find(|piece| piece.start == place.offset && draft.cells.ty(piece.cell) == ty)
    }

    /// The pieces that have any of so many bytes.
    fn within(&self, place: Place, bytes: u64) -> &[Piece] {
        let pieces = &self.pieces[place.slot];
        let rest = &pieces[pieces.partition_point(|piece| piece.end <= place.offset)..];
        &rest[..rest.partition_point(|piece| piece.start < place.offset + bytes)]
    }
}

/// The value has the piece's size, and any type.
fn assign(draft: &mut Draft, piece: &Piece, value: Value) {
    let value = convert(draft, Conversion::Bits, value, draft.cells.ty(piece.cell));
    draft.effect(Op::Assign(piece.cell), &[value]);
}

/// For debuggers only. The code still reads what was last assigned.
fn forget(draft: &mut Draft, piece: &Piece) {
    let undefined = draft.undefined(draft.cells.ty(piece.cell));
    draft.effect(Op::Bind(piece.cell), &[undefined]);
}

/// As an integer, some of the bytes of a value that has the bytes `whole`.
fn extract(draft: &mut Draft, value: Value, whole: &Range<u64>, part: &Range<u64>) -> Value {
    let bits = convert(draft, Conversion::Bits, value, integer(whole));
    let shifted = shift(draft, BinaryOp::ShrU, bits, whole.end - part.end);
    convert(draft, Conversion::Truncate, shifted, integer(part))
}

fn convert(draft: &mut Draft, conversion: Conversion, value: Value, to: Type) -> Value {
    if draft[value].ty == to { value } else { draft.emit(Op::Convert(conversion), to, &[value]) }
}

fn shift(draft: &mut Draft, operator: BinaryOp, value: Value, bytes: u64) -> Value {
    if bytes == 0 {
        return value;
    }
    let ty = draft[value].ty;
    let count = constant(draft, ty, (8 * bytes).into());
    draft.emit(Op::Binary(operator, NoWrap::NONE), ty, &[value, count])
}
