//! Leaves and operators.

use base::{Block, sign_extend};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::error::{require, same_type, storable};
use super::{Builder, Error, Formula, Result};
use crate::unit::Reference;
use crate::verify::{converts, sliced, unary_applies};
use crate::{
    Access, AliasTag, BinaryOp, Cell, Condition, Conversion, NoWrap, Op, Slot, SlotData, Symbol, SymbolFacts,
    Type, UnaryOp,
};

impl Builder {
    pub fn ty(&self, value: Formula) -> Type {
        self.formulas[value].ty
    }

    /// Whether it is a scalar number.
    pub fn is_constant(&self, value: Formula) -> bool {
        matches!(self.formulas[value].op, Op::Int(_) | Op::Float(_) | Op::Wide(_))
    }

    /// An integer that fits the type as a signed or as an unsigned number. A vector has it in every lane.
    pub fn int(&mut self, ty: Type, value: i128) -> Result<Formula> {
        require!(ty.is_int(), "an integer constant cannot have the type `{ty}`");
        require!(fits(value, ty.bits()), "{value} does not fit in `{}`", ty.element());
        let limbs: Vec<u64> =
            (0..ty.bits().div_ceil(64)).map(|limb| value.unbounded_shr(limb * 64) as u64).collect();
        self.bits(ty, &limbs)
    }

    pub fn bool(&mut self, value: bool) -> Formula {
        self.formula(Type::BOOL, Op::Int(-i64::from(value)), &[])
    }

    /// The nearest number that the type has.
    pub fn float(&mut self, ty: Type, value: f64) -> Result<Formula> {
        fn rounded<F: Float>(value: f64) -> u128
        where
            Double: FloatConvert<F>,
        {
            Double::from_bits(value.to_bits().into()).convert(&mut false).value.to_bits()
        }
        let bits = match ty.element() {
            Type::F16 => rounded::<Half>(value),
            Type::F32 => rounded::<Single>(value),
            Type::F64 => value.to_bits().into(),
            Type::F128 => rounded::<Quad>(value),
            _ => return Err(Error::new(format!("a float constant cannot have the type `{ty}`"))),
        };
        self.bits(ty, &[bits as u64, (bits >> 64) as u64])
    }

    /// An integer or a float from its bits, the lowest 64 first. Missing ones are zero and extra ones are dropped.
    pub fn bits(&mut self, ty: Type, limbs: &[u64]) -> Result<Formula> {
        storable(ty)?;
        let spare = ty.bits().next_multiple_of(64) - ty.bits();
        let mut limbs = limbs.to_vec();
        limbs.resize(ty.bits().div_ceil(64) as usize, 0);
        *limbs.last_mut().expect("a type has bits") &= u64::MAX >> spare;
        let op = match limbs[..] {
            [bits] if ty.is_float() => Op::Float(bits),
            [bits] => Op::Int(sign_extend(bits as i64, ty.bits())),
            _ => Op::Wide(self.draft.limbs.list(limbs)),
        };
        let lane = self.formula(ty.element(), op, &[]);
        if ty.is_vector() { self.vector(&vec![lane; ty.lanes() as usize]) } else { Ok(lane) }
    }

    pub fn undefined(&mut self, ty: Type) -> Formula {
        self.formula(ty, Op::Undefined, &[])
    }

    pub fn read(&mut self, cell: Cell) -> Formula {
        self.formula(self.cell_type(cell), Op::Read(cell), &[])
    }

    /// Numbers a symbol at its first mention, and keeps the facts given then.
    pub fn symbol(&mut self, reference: Reference, facts: SymbolFacts) -> Symbol {
        *self.symbols.entry(reference).or_insert_with_key(|reference| {
            self.bindings.symbols.push(reference.clone());
            self.draft.symbols.push(facts)
        })
    }

    pub fn symbol_address(&mut self, symbol: Symbol) -> Formula {
        self.formula(self.word(), Op::Symbol(symbol, 0), &[])
    }

    pub fn label_address(&mut self, block: Block) -> Formula {
        self.formula(self.word(), Op::Label(block), &[])
    }

    /// The address of these bytes, read-only and followed by a zero.
    pub fn string(&mut self, bytes: &[u8]) -> Formula {
        let bytes = self.draft.strings.list(bytes.iter().copied());
        self.formula(self.word(), Op::String(bytes), &[])
    }

    pub fn new_slot(&mut self, slot: SlotData) -> Slot {
        self.draft.slots.push(slot)
    }

    pub fn slot_address(&mut self, slot: Slot) -> Formula {
        self.formula(self.word(), Op::Slot(slot), &[])
    }

    pub fn load(&mut self, ty: Type, address: Formula, access: Access) -> Result<Formula> {
        self.expect(address, self.word(), 0).and(storable(ty))?;
        Ok(self.formula(ty, Op::Load(access, AliasTag::ANY), &[address]))
    }

    pub fn unary(&mut self, op: UnaryOp, value: Formula) -> Result<Formula> {
        let ty = self.ty(value);
        applies(op.name(), ty, unary_applies(op, ty))?;
        Ok(self.formula(ty, Op::Unary(op), &[value]))
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        no_wrap: NoWrap,
        left: Formula,
        right: Formula,
    ) -> Result<Formula> {
        let ty = self.pair(left, right)?;
        applies(op.name(), ty, if op.is_float() { ty.is_float() } else { ty.is_int() })?;
        Ok(self.formula(ty, Op::Binary(op, no_wrap), &[left, right]))
    }

    pub fn convert(&mut self, conversion: Conversion, value: Formula, to: Type) -> Result<Formula> {
        use Conversion::{ExtendNonNegative, SignExtend, Truncate, ZeroExtend};
        let from = self.ty(value);
        // So that the same text can resize a `word` on every target.
        let resizes = matches!(conversion, SignExtend | ZeroExtend | ExtendNonNegative | Truncate);
        if resizes && from == self.word() && to == from {
            return Ok(value);
        }
        require!(converts(conversion, from, to), "`{}` cannot make `{to}` from `{from}`", conversion.name());
        Ok(self.formula(to, Op::Convert(conversion), &[value]))
    }

    /// Joins ranges of bits, each given as its highest and lowest, with the first most significant.
    pub fn slice(&mut self, value: Formula, ranges: &[(u32, u32)]) -> Result<Formula> {
        let ty = sliced(self.ty(value), ranges).map_err(Error::new)?;
        let ranges = self.draft.bit_ranges.list(ranges.iter().copied());
        Ok(self.formula(ty, Op::Slice(ranges), &[value]))
    }

    pub fn compare(&mut self, condition: Condition, left: Formula, right: Formula) -> Result<Formula> {
        let ty = self.pair(left, right)?;
        applies(condition.name(), ty, ty.class() == condition.class())?;
        Ok(self.formula(ty.with_element(Type::BOOL), Op::Compare(condition), &[left, right]))
    }

    pub fn set_flags(&mut self, left: Formula, right: Formula) -> Result<Formula> {
        let ty = self.pair(left, right)?;
        require!(storable(ty).is_ok() && !ty.is_vector(), "comparing `{ty}` sets no condition codes");
        Ok(self.formula(ty.flags(), Op::SetFlags, &[left, right]))
    }

    pub fn read_flags(&mut self, condition: Condition, flags: Formula) -> Result<Formula> {
        applies(condition.name(), self.ty(flags), condition.reads(self.ty(flags)))?;
        Ok(self.formula(Type::BOOL, Op::ReadFlags(condition), &[flags]))
    }

    pub fn select(&mut self, condition: Formula, if_true: Formula, if_false: Formula) -> Result<Formula> {
        let ty = self.ty(if_true);
        let shape = if self.ty(condition).is_vector() { ty } else { Type::BOOL };
        self.expect(condition, shape.with_element(Type::BOOL), 0).and(self.expect(if_false, ty, 2))?;
        Ok(self.formula(ty, Op::Select, &[condition, if_true, if_false]))
    }

    pub fn vector(&mut self, lanes: &[Formula]) -> Result<Formula> {
        let most = Type::MAX_LANES;
        require!((1..=most as usize).contains(&lanes.len()), "a vector has from 1 to {most} lanes");
        let element = self.ty(lanes[0]).element();
        storable(element)?;
        lanes.iter().enumerate().try_for_each(|(position, &lane)| self.expect(lane, element, position))?;
        Ok(self.formula(element.vector(lanes.len() as u32), Op::Vector, lanes))
    }

    pub fn lane(&mut self, vector: Formula, lane: u32) -> Result<Formula> {
        let ty = self.vector_with(vector, lane)?;
        Ok(self.formula(ty.element(), Op::Lane(lane), &[vector]))
    }

    pub fn with_lane(&mut self, vector: Formula, lane: u32, value: Formula) -> Result<Formula> {
        let ty = self.vector_with(vector, lane)?;
        self.expect(value, ty.element(), 1)?;
        Ok(self.formula(ty, Op::WithLane(lane), &[vector, value]))
    }

    pub(super) fn expect(&self, value: Formula, expected: Type, operand: usize) -> Result {
        same_type(self.ty(value), expected, operand)
    }

    fn pair(&self, left: Formula, right: Formula) -> Result<Type> {
        self.expect(right, self.ty(left), 1).and(Ok(self.ty(left)))
    }

    fn vector_with(&self, vector: Formula, lane: u32) -> Result<Type> {
        let ty = self.ty(vector);
        require!(ty.is_vector() && lane < ty.lanes(), "`{ty}` has no lane {lane}");
        Ok(ty)
    }
}

/// As a signed or as an unsigned number.
pub(super) fn fits(value: i128, bits: u32) -> bool {
    value.unbounded_shr(bits) == 0 || value.unbounded_shr(bits - 1) == -1
}

fn applies(name: &str, ty: Type, it_does: bool) -> Result {
    require!(it_does, "`{name}` does not apply to `{ty}`");
    Ok(())
}
