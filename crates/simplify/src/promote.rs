//! Turns slots into cells.
//!
//! After folding, an address in a slot is spelled `slot` or `slot + n`. A slot is promoted if each such expression is
//! the address of a plain load, store, copy or fill. It is cut wherever one of these begins or ends, so a write always
//! replaces whole pieces, and only a read may have to join several.

mod survey;

use std::ops::Range;

use base::IndexVec;
use rtl::{
    Access, BinaryOp, Cell, Conversion, Effect, Expr, ExprKind, NoWrap, Origin, Slot, Statement, Type,
};

use self::survey::{Bulk, Piece, Place, bulk, integer, place};
use crate::draft::{Draft, Role};
use crate::{Promoted, walk};

struct Promoter {
    /// In the order of their bytes.
    pieces: IndexVec<Slot, Option<Vec<Piece>>>,
    /// The current block's, so far.
    statements: Vec<Statement>,
    origin: Origin,
}

/// Tells whether it promoted any.
pub(crate) fn promote(draft: &mut Draft, is_read: &IndexVec<Cell, bool>) -> bool {
    // After `longjmp`, programs expect their variables as they left them, and not only where C promises it.
    let returns_twice = draft.function.calls.iter().any(|call| call.returns_twice);
    if draft.function.slots.is_empty() || returns_twice || !draft.is_optimized() {
        return false;
    }
    let pieces = survey::pieces(draft, is_read);
    if pieces.iter().all(Option::is_none) {
        return false;
    }
    let mut promoter = Promoter { pieces, statements: Vec::new(), origin: Origin::HEADER };
    for block in draft.function.blocks.indices() {
        for position in draft.function.blocks[block].statements.range() {
            let Statement { origin, effect } = draft.statement(position);
            promoter.origin = origin;
            promoter.effect(draft, effect);
        }
        walk::exit(draft, block, &mut |draft: &mut Draft, expr| promoter.expr(draft, expr));
        draft.function.blocks[block].statements =
            draft.function.statements.list(promoter.statements.drain(..));
    }
    true
}

impl Promoter {
    fn effect(&mut self, draft: &mut Draft, effect: Effect) {
        let effect = walk::effect(draft, effect, &mut |draft: &mut Draft, expr| self.expr(draft, expr));
        match (effect, bulk(draft, effect)) {
            (Effect::Nothing, _) => {}
            (Effect::Assign(cell, value), _) if let Some(place) = self.promoted(draft, value) => {
                self.lose_address(draft, cell, place);
            }
            (Effect::Store { address, value, .. }, _) if let Some(place) = self.promoted(draft, address) => {
                self.write(draft, place, value);
            }
            (_, Some(Bulk::Fill { to, byte, bytes })) if let Some(place) = self.promoted(draft, to) => {
                for Piece { cell, .. } in self.within(place, bytes).to_vec() {
                    let ty = draft.function.cells.ty(cell);
                    let pattern = draft.constant(Type::int(ty.total_bits()), u128::from_ne_bytes([byte; 16]));
                    let value = convert(draft, Conversion::Bits, pattern, ty);
                    self.emit(Effect::Assign(cell, value));
                }
            }
            (_, Some(Bulk::Copy { to, from, bytes }))
                if let Some(place) = self.promoted(draft, to.0).or(self.promoted(draft, from.0)) =>
            {
                self.copy(draft, to, from, place, bytes);
            }
            _ => self.emit(effect),
        }
    }

    fn expr(&self, draft: &mut Draft, expr: Expr) -> Expr {
        if let ExprKind::Load(address, _) = draft.kind(expr)
            && let Some(place) = self.promoted(draft, address)
        {
            return self.read(draft, place, draft.ty(expr));
        }
        walk::operands(draft, expr, &mut |draft: &mut Draft, operand| self.expr(draft, operand));
        expr
    }

    /// Only a debugger could have wanted it.
    fn lose_address(&mut self, draft: &mut Draft, cell: Cell, place: Place) {
        if draft.roles[cell] == Role::Variable {
            let undefined = draft.expr(draft.word, ExprKind::Undefined);
            return self.emit(Effect::Assign(cell, undefined));
        }
        let pieces = self.pieces[place.slot].iter().flatten();
        let pieces = pieces.map(|piece| (piece.bytes.start.wrapping_sub(place.offset) as i64, piece.cell));
        let bytes = draft.function.slots[place.slot].bytes.saturating_sub(place.offset);
        draft.history.promoted.push(Promoted { address: cell, bytes, pieces: pieces.collect() });
    }

    /// Goes by the pieces at `guide`, which is one of the two sides. All reads come first, as the sides may overlap.
    fn copy(
        &mut self,
        draft: &mut Draft,
        to: (Expr, Access),
        from: (Expr, Access),
        guide: Place,
        bytes: u64,
    ) {
        let [target, source] = [to.0, from.0]
            .map(|address| self.promoted(draft, address).ok_or_else(|| self.hold(draft, address)));
        let in_memory = |draft: &mut Draft, base: Cell, offset: u64| {
            let base = draft.read(base);
            draft.with_constant(BinaryOp::Add, base, offset as i64)
        };
        let mut values = Vec::new();
        for piece in self.within(guide, bytes).to_vec() {
            let (offset, ty) = (piece.bytes.start - guide.offset, draft.function.cells.ty(piece.cell));
            let value = match source {
                Ok(place) => self.read(draft, place.further(offset), ty),
                Err(base) => {
                    let address = in_memory(draft, base, offset);
                    draft.expr(ty, ExprKind::Load(address, from.1.at_offset(offset)))
                }
            };
            values.push((offset, piece.cell, self.hold(draft, value)));
        }
        for (offset, cell, held) in values {
            let value = draft.read(held);
            self.emit(match target {
                Ok(_) => Effect::Assign(cell, value),
                Err(base) => Effect::Store {
                    address: in_memory(draft, base, offset),
                    value,
                    access: to.1.at_offset(offset),
                },
            });
        }
    }

    /// The first byte is the most significant.
    fn read(&self, draft: &mut Draft, place: Place, ty: Type) -> Expr {
        let wanted = place.offset..place.offset + u64::from(ty.bytes());
        let pieces = self.within(place, ty.bytes().into());
        if let [only] = pieces
            && only.bytes == wanted
        {
            let value = draft.read(only.cell);
            return convert(draft, Conversion::Bits, value, ty);
        }
        let (whole, mut joined) = (integer(&wanted), None);
        for Piece { bytes, cell } in pieces {
            let shared = bytes.start.max(wanted.start)..bytes.end.min(wanted.end);
            let value = draft.read(*cell);
            let part = extract(draft, value, bytes, &shared);
            let part = convert(draft, Conversion::ZeroExtend, part, whole);
            let part = draft.with_constant(BinaryOp::Shl, part, 8 * (wanted.end - shared.end) as i64);
            let join = |high| draft.expr(whole, ExprKind::Binary(BinaryOp::Or, NoWrap::NONE, high, part));
            joined = Some(joined.map_or(part, join));
        }
        convert(draft, Conversion::Bits, joined.expect("every byte that is read has a piece"), ty)
    }

    fn write(&mut self, draft: &mut Draft, place: Place, value: Expr) {
        let bytes = u64::from(draft.ty(value).bytes());
        if let [Piece { cell, .. }] = *self.within(place, bytes) {
            let value = convert(draft, Conversion::Bits, value, draft.function.cells.ty(cell));
            return self.emit(Effect::Assign(cell, value));
        }
        let held = self.hold(draft, value);
        for piece in self.within(place, bytes).to_vec() {
            let whole = draft.read(held);
            let part = extract(draft, whole, &(place.offset..place.offset + bytes), &piece.bytes);
            let part = convert(draft, Conversion::Bits, part, draft.function.cells.ty(piece.cell));
            self.emit(Effect::Assign(piece.cell, part));
        }
    }

    fn promoted(&self, draft: &Draft, address: Expr) -> Option<Place> {
        place(draft, address).filter(|place| self.pieces[place.slot].is_some())
    }

    /// The pieces that have any of so many bytes.
    fn within(&self, place: Place, bytes: u64) -> &[Piece] {
        let pieces = self.pieces[place.slot].as_deref().unwrap_or_default();
        let rest = &pieces[pieces.partition_point(|piece| piece.bytes.end <= place.offset)..];
        &rest[..rest.partition_point(|piece| piece.bytes.start < place.offset + bytes)]
    }

    fn hold(&mut self, draft: &mut Draft, value: Expr) -> Cell {
        let cell = draft.new_cell(draft.ty(value), Role::Temporary);
        self.emit(Effect::Assign(cell, value));
        cell
    }

    fn emit(&mut self, effect: Effect) {
        self.statements.push(Statement { origin: self.origin, effect });
    }
}

/// As an integer, some of the bytes of a value that has the bytes `whole`.
fn extract(draft: &mut Draft, value: Expr, whole: &Range<u64>, part: &Range<u64>) -> Expr {
    let bits = convert(draft, Conversion::Bits, value, integer(whole));
    let shifted = draft.with_constant(BinaryOp::ShrU, bits, 8 * (whole.end - part.end) as i64);
    convert(draft, Conversion::Truncate, shifted, integer(part))
}

fn convert(draft: &mut Draft, conversion: Conversion, value: Expr, to: Type) -> Expr {
    if draft.ty(value) == to { value } else { draft.expr(to, ExprKind::Convert(conversion, value)) }
}
