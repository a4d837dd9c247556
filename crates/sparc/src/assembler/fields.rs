//! Putting an expression's value in a field, or else choosing the relocation that will.

use elf::RelocationKind as Kind;

use super::expression::Expression;
use super::sections::Place;
use super::value::{Address, Base, Value};
use super::{Assembler, Result, fail};
use crate::isa::Bits;

pub(super) struct Field {
    /// Of the instruction or datum.
    pub place: Place,
    pub slot: Slot,
    pub expression: Expression,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Datum {
        bytes: u8,
        is_aligned: bool,
    },
    Immediate(Bits),
    Displacement(Bits),
    /// An extra operand that tells the linker what the instruction is for.
    Marker,
}

/// `plus - minus + addend`, for the linker or the layout to work out.
pub(super) struct Unresolved {
    pub kind: Kind,
    pub plus: Address,
    pub minus: Option<Address>,
    pub addend: i64,
}

impl Assembler<'_> {
    pub(super) fn field(&mut self, place: Place, slot: Slot, expression: Expression) -> Result<()> {
        let field = Field { place, slot, expression };
        if self.number_so_far(&field.expression).is_some() {
            return self.settle(&field).map(drop);
        }
        self.waiting.push(field);
        Ok(())
    }

    /// Fills the field if its value is known.
    pub(super) fn settle(&mut self, field: &Field) -> Result<Option<Unresolved>> {
        let at = field.expression.at;
        let value = self.value(&field.expression)?;
        let number = match (field.slot, value) {
            (Slot::Datum { .. } | Slot::Immediate(_), _) => value.number(),
            (Slot::Displacement(_), Value { part: None, plus: Some(plus), minus: None, addend }) => {
                let is_replaceable =
                    matches!(plus.base, Base::Symbol(id) if self.symbols.get(id).is_replaceable);
                let offset = plus.offset_in(field.place.stream).filter(|_| !is_replaceable);
                offset.map(|offset| offset.wrapping_add(addend).wrapping_sub(field.place.offset.into()))
            }
            _ => None,
        };
        match (number, value.plus) {
            (Some(number), _) => self.fill(field, number).map(|()| None),
            (None, Some(plus)) => match self.relocation(field, plus, value) {
                Some(unresolved) => Ok(Some(unresolved)),
                None => fail(at, "no relocation can put this value in this field"),
            },
            (None, None) => fail(at, "expected a label or a symbol, with at most a number added"),
        }
    }

    fn fill(&mut self, field: &Field, number: i64) -> Result<()> {
        let at = field.expression.at;
        let bytes = &mut self.streams.all[field.place.stream].fragment.bytes[field.place.offset as usize..];
        let filled = match field.slot {
            Slot::Datum { bytes: size, .. } => elf::Field::Data(size).fill(bytes, number),
            Slot::Displacement(bits) => elf::Field::Displacement(bits.width()).fill(bytes, number),
            Slot::Immediate(bits) => {
                // In 32-bit code, 0xffffffff is another way to write -1.
                let wraps = !self.target.is_64_bit() && u32::try_from(number).is_ok();
                let number = if wraps { (number as i32).into() } else { number };
                if !bits.fits(number) {
                    let (least, most) = bits.range().into_inner();
                    return fail(at, format!("{number} is not between {least} and {most}"));
                }
                elf::Field::Data(4).fill(bytes, bits.place(number as i32).into())
            }
            Slot::Marker => unreachable!("a marker is always a relocation"),
        };
        filled.or_else(|error| fail(at, error.to_string()))
    }

    fn relocation(&self, field: &Field, plus: Address, value: Value) -> Option<Unresolved> {
        let Value { part, minus, addend, .. } = value;
        let kind = part.or_else(|| whole_address(field.slot))?;
        let fits = match (field.slot, kind.field()) {
            (Slot::Datum { bytes, .. }, own) => own == elf::Field::Data(bytes),
            (Slot::Immediate(Bits::IMM22), elf::Field::Imm22) => true,
            (Slot::Immediate(Bits::SIMM13), elf::Field::Signed(13)) => true,
            (Slot::Marker, elf::Field::Marker) => true,
            _ => part.is_none(),
        };
        if !fits {
            return None;
        }
        let Some(minus) = minus else {
            return Some(Unresolved { kind: self.for_relocation_model(kind, plus), plus, minus, addend });
        };
        let is_datum = matches!(field.slot, Slot::Datum { .. }) && part.is_none();
        let Some(from) = minus.offset_in(field.place.stream) else {
            return is_datum.then_some(Unresolved { kind, plus, minus: Some(minus), addend });
        };
        let kind = match kind {
            Kind::Hi22 => Kind::Pc22,
            Kind::Lo10 => Kind::Pc10,
            _ if is_datum => Kind::distance(kind.field().bytes()),
            _ => return None,
        };
        let addend = addend.wrapping_add(field.place.offset.into()).wrapping_sub(from);
        Some(Unresolved { kind, plus, minus: None, addend })
    }

    /// In position-independent code, the usual spellings mean entries of the GOT and the PLT.
    fn for_relocation_model(&self, kind: Kind, address: Address) -> Kind {
        let is_table = matches!(address.base, Base::Symbol(id)
            if self.symbols.get(id).name.bytes() == b"_GLOBAL_OFFSET_TABLE_");
        match kind {
            _ if !self.target.is_pic() => kind,
            Kind::Hi22 if is_table => Kind::Pc22,
            Kind::Lo10 if is_table => Kind::Pc10,
            Kind::Hi22 => Kind::Got22,
            Kind::Lo10 => Kind::Got10,
            Kind::Simm13 => Kind::Got13,
            Kind::Wdisp30 => Kind::Wplt30,
            _ => kind,
        }
    }
}

/// The relocation for an address that is written without an operator.
fn whole_address(slot: Slot) -> Option<Kind> {
    Some(match slot {
        Slot::Datum { bytes, is_aligned } => Kind::data(bytes, is_aligned),
        Slot::Displacement(Bits::DISP30) => Kind::Wdisp30,
        Slot::Displacement(Bits::DISP22) => Kind::Wdisp22,
        Slot::Displacement(Bits::DISP19) => Kind::Wdisp19,
        Slot::Displacement(Bits::DISP16) => Kind::Wdisp16,
        Slot::Displacement(_) => Kind::Wdisp10,
        Slot::Immediate(bits) => match bits.mask() {
            0x3f_ffff => Kind::Imm22,
            0x1fff => Kind::Simm13,
            0x7ff => Kind::Simm11,
            0x3ff => Kind::Simm10,
            0x7f | 0xff => Kind::Imm7,
            0x3f => Kind::Imm6,
            0x1f => Kind::Imm5,
            _ => return None,
        },
        Slot::Marker => return None,
    })
}
