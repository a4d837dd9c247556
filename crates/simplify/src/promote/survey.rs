//! Decides which slots to promote, and into which pieces.

use std::ops::Range;

use base::{IndexVec, index_vec};
use rtl::{Access, Align, BinaryOp, Cell, Effect, Expr, ExprKind, Primitive, Slot, Type};

use crate::draft::{Draft, Role};
use crate::walk;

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

#[derive(Clone)]
pub(super) struct Piece {
    pub bytes: Range<u64>,
    pub cell: Cell,
}

/// A copy or a fill that could be done piece by piece. It is not empty, or it would cut a value that it does not touch.
#[derive(Clone, Copy)]
pub(super) enum Bulk {
    Copy { to: (Expr, Access), from: (Expr, Access), bytes: u64 },
    Fill { to: Expr, byte: u8, bytes: u64 },
}

/// One way in which a slot is read or written. A copy or a fill has no type.
#[derive(Clone, PartialEq, Eq)]
struct Touch {
    bytes: Range<u64>,
    ty: Option<Type>,
}

#[derive(Clone)]
enum Usage {
    Unmentioned,
    /// Without repeats.
    Touched(Vec<Touch>),
    StaysInMemory,
}

struct Survey(IndexVec<Slot, Usage>);

impl Place {
    pub fn further(self, bytes: u64) -> Place {
        Place { offset: self.offset + bytes, ..self }
    }
}

pub(super) fn place(draft: &Draft, address: Expr) -> Option<Place> {
    match draft.kind(address) {
        ExprKind::Slot(slot) => Some(Place { slot, offset: 0 }),
        ExprKind::Binary(BinaryOp::Add, _, left, right) => match (draft.kind(left), draft.kind(right)) {
            (ExprKind::Slot(slot), ExprKind::Int(offset)) => Some(Place { slot, offset: offset as u64 }),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn bulk(draft: &Draft, effect: Effect) -> Option<Bulk> {
    let Effect::Primitive { op, arguments, .. } = effect else { return None };
    let &[to, from, count] = &draft.function.expr_lists[arguments] else { return None };
    let ExprKind::Int(bytes @ 1..) = draft.kind(count) else { return None };
    let (bytes, side) = (bytes as u64, |address, align: Align| (address, Access::aligned(align)));
    match (op, draft.kind(from)) {
        (Primitive::CopyMemory { to: to_align, from: from_align, volatile: false, .. }, _) => {
            Some(Bulk::Copy { to: side(to, to_align), from: side(from, from_align), bytes })
        }
        (Primitive::FillMemory { volatile: false, .. }, ExprKind::Int(byte)) => {
            Some(Bulk::Fill { to, byte: byte as u8, bytes })
        }
        _ => None,
    }
}

/// The integer type of so many bytes.
pub(super) fn integer(bytes: &Range<u64>) -> Type {
    Type::int(8 * (bytes.end - bytes.start) as u32)
}

/// Makes the cells of each slot that is to be promoted.
pub(super) fn pieces(
    draft: &mut Draft,
    is_read: &IndexVec<Cell, bool>,
) -> IndexVec<Slot, Option<Vec<Piece>>> {
    let mut survey = Survey(index_vec![Usage::Unmentioned; draft.function.slots.len()]);
    for block in draft.function.blocks.indices() {
        for position in draft.function.blocks[block].statements.range() {
            survey.effect(draft, draft.statement(position).effect, is_read);
        }
        walk::exit(draft, block, &mut |draft: &mut Draft, expr| survey.expr(draft, expr));
    }
    let word = u64::from(draft.word.bytes());
    let pieces = |usage: &Usage| {
        let Usage::Touched(touches) = usage else { return None };
        let piece = |(bytes, ty)| Piece { bytes, cell: draft.new_cell(ty, Role::Variable) };
        Some(cut(touches, word)?.into_iter().map(piece).collect())
    };
    survey.0.iter().map(pieces).collect()
}

impl Survey {
    fn effect(&mut self, draft: &Draft, effect: Effect, is_read: &IndexVec<Cell, bool>) {
        match (effect, bulk(draft, effect)) {
            (Effect::Assign(cell, value), _)
                if !is_read[cell]
                    && let Some(place) = place(draft, value) =>
            {
                self.touches(place.slot);
            }
            (Effect::Store { address, value, access }, _) if access.is_plain() => {
                self.access(draft, address, draft.ty(value).bytes().into(), Some(draft.ty(value)));
                self.expr(draft, value);
            }
            (_, Some(Bulk::Copy { to, from, bytes })) => {
                [to.0, from.0].into_iter().for_each(|address| self.access(draft, address, bytes, None));
            }
            (_, Some(Bulk::Fill { to, bytes, .. })) => self.access(draft, to, bytes, None),
            _ => {
                for &part in draft.function.parts(&effect) {
                    draft.function.each_root(part, |root| _ = self.expr(draft, root));
                }
            }
        }
    }

    fn expr(&mut self, draft: &Draft, expr: Expr) -> Expr {
        match draft.kind(expr) {
            ExprKind::Slot(slot) => self.0[slot] = Usage::StaysInMemory,
            ExprKind::Load(address, access) if access.is_plain() => {
                self.access(draft, address, draft.ty(expr).bytes().into(), Some(draft.ty(expr)));
            }
            kind => kind.each_operand(&draft.function.expr_lists, |operand| _ = self.expr(draft, operand)),
        }
        expr
    }

    fn access(&mut self, draft: &Draft, address: Expr, bytes: u64, ty: Option<Type>) {
        let Some(Place { slot, offset }) = place(draft, address) else {
            self.expr(draft, address);
            return;
        };
        let Some(touches) = self.touches(slot) else { return };
        let touch = Touch { bytes: offset..offset.saturating_add(bytes), ty };
        if touch.bytes.end > draft.function.slots[slot].bytes || touches.len() > 4 * MOST_PIECES {
            self.0[slot] = Usage::StaysInMemory;
        } else if !touches.contains(&touch) {
            touches.push(touch);
        }
    }

    fn touches(&mut self, slot: Slot) -> Option<&mut Vec<Touch>> {
        if let Usage::Unmentioned = self.0[slot] {
            self.0[slot] = Usage::Touched(Vec::new());
        }
        if let Usage::Touched(touches) = &mut self.0[slot] { Some(touches) } else { None }
    }
}

/// The bytes and type of each piece, unless the object is better left whole.
fn cut(touches: &[Touch], word: u64) -> Option<Vec<(Range<u64>, Type)>> {
    if let [Touch { bytes, ty: Some(ty) }] = touches {
        return Some(vec![(bytes.clone(), *ty)]);
    }
    let mut cuts: Vec<u64> = touches.iter().flat_map(|touch| [touch.bytes.start, touch.bytes.end]).collect();
    cuts.sort_unstable();
    cuts.dedup();

    let (mut pieces, mut passive_bytes) = (Vec::new(), 0);
    for bytes in cuts.windows(2).map(|pair| pair[0]..pair[1]) {
        let covering: Vec<&Touch> =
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
