//! Rules for loads, stores, copies and fills.

use rtl::{Access, AliasTag, Align, BinaryOp, Conversion, Op, Primitive, Type, Value, ValueData};

use super::Combiner;
use crate::analysis::address::{Address, Base};
use crate::analysis::alias::Root;
use crate::analysis::memory::Memory;
use crate::fold::is_small;
use crate::unit::Contents;

/// No instruction has a use for more.
const MOST_ALIGN: Align = Align::of(8);

impl<'a> Combiner<'_, 'a> {
    /// Takes an instruction that is not numbered, and puts it in the new body if it stays.
    pub(super) fn effect(&mut self, value: Value) {
        let outcome = match self[value].op {
            Op::Load(access, tag) if access.is_plain() => return self.load(value, access, tag),
            Op::Store(access, tag) if access.is_plain() => self.store(value, access, tag),
            Op::Primitive(Primitive::CopyMemory { volatile: false, .. }) => self.copy(value),
            Op::Primitive(Primitive::FillMemory { volatile: false, .. }) => self.fill(value),
            Op::Call(_) => self.call(value),
            Op::Result(position)
                if let Some(result) = self.calls.result(self.operand(value, 0), position) =>
            {
                return self.replace(value, result);
            }
            Op::Nothing => return,
            _ => None,
        };
        if outcome.is_some() {
            self.has_changed = true;
            return;
        }
        self.draft.keep(value);
        self.facts.define(self.draft, value);
        self.note_touch(value);
    }

    /// Emits a new one, unless something simpler will do.
    pub(super) fn make_effect(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.draft.unlisted(op, ty, operands);
        operands.iter().for_each(|&operand| self.add_uses(operand, 1));
        self.set_home(value, self.block);
        self.effect(value);
        self.draft.resolved(value)
    }

    pub(super) fn memory(&self) -> Memory<'_> {
        Memory { function: self.draft, symbols: self.symbols, aliases: &self.loads.aliases }
    }

    fn align_of(&self, address: Value) -> Align {
        Align::of(1u64.unbounded_shl(self.known(address).trailing_zeros())).min(MOST_ALIGN)
    }

    fn load(&mut self, value: Value, access: Access, tag: AliasTag) {
        let ValueData { ty, .. } = self[value];
        let address = self.operand(value, 0);
        self.draft.values[value].op =
            Op::Load(Access { align: access.align.max(self.align_of(address)), ..access }, tag);
        if let Some(constant) = self.constant_at(Address::of(self, address), ty) {
            return self.replace(value, constant);
        } else if let (Op::Select, &[condition, if_true, if_false]) =
            (self[address].op, self.operands(address))
            && [if_true, if_false].iter().all(|&arm| self.is_in_slot(arm, ty, access.align))
        {
            // As after `std::min`. The two objects may then leave memory.
            let [if_true, if_false] =
                [if_true, if_false].map(|arm| self.make_effect(Op::Load(access, AliasTag::ANY), ty, &[arm]));
            let chosen = self.select(condition, if_true, if_false);
            return self.replace(value, chosen);
        }
        let touch = self.memory().touch(value).expect("a load touches memory");
        match self.available(&touch) {
            Some(earlier) => self.replace(value, earlier),
            None => {
                self.draft.keep(value);
                self.facts.define(self.draft, value);
            }
        }
        self.loads.note(touch);
    }

    fn is_in_slot(&self, address: Value, ty: Type, align: Align) -> bool {
        let location = self.loads.aliases.location(self, address, ty.bytes());
        matches!(location.address.base, Base::Slot(_))
            && self.memory().is_dereferenceable(&location)
            && self.align_of(address) >= align
    }

    pub(super) fn contents_at(&self, address: Address) -> Option<(&'a Contents, u64)> {
        let Base::Symbol(symbol) = address.base else { return None };
        let name = self.symbols.name(symbol).filter(|_| self.symbols.object(symbol).is_constant)?;
        Some((self.symbols.unit.contents(name)?, u64::try_from(address.offset).ok()?))
    }

    pub(super) fn constant_at(&mut self, address: Address, ty: Type) -> Option<Value> {
        let (contents, offset) = self.contents_at(address)?;
        if let Some((reference, facts, addend)) =
            contents.address_at(offset, ty.bytes()).filter(|_| ty == self.draft.word)
        {
            let symbol = self.symbols.intern(self.draft, reference, facts);
            return Some(self.draft.constant(Op::Symbol(symbol, addend.try_into().ok()?), ty));
        }
        self.constant_of(contents.bytes_from(offset), ty)
    }

    /// From its bytes in memory, if there are enough.
    pub(super) fn constant_of(&mut self, mut bytes: impl Iterator<Item = u8>, ty: Type) -> Option<Value> {
        if !is_small(ty) || !ty.bits().is_multiple_of(8) {
            return None;
        }
        let bits = (0..ty.bytes()).try_fold(0u64, |bits, _| Some(bits << 8 | u64::from(bytes.next()?)))?;
        Some(self.draft.constant(if ty.is_float() { Op::Float(bits) } else { Op::Int(bits as i64) }, ty))
    }

    /// This and the next two give `Some` if the instruction is not needed any more.
    fn store(&mut self, value: Value, access: Access, tag: AliasTag) -> Option<()> {
        let (address, stored) = (self.operand(value, 0), self.operand(value, 1));
        self.draft.values[value].op =
            Op::Store(Access { align: access.align.max(self.align_of(address)), ..access }, tag);
        let is_idle = match self[stored].op {
            Op::Undefined => true,
            Op::Load(..) | Op::Int(_) => self.may_move && self.is_there_already(value, stored),
            _ => false,
        };
        is_idle.then_some(())
    }

    /// Raises a slot's alignment if that lets a block be moved in wider pieces.
    fn widen_slot(&mut self, address: Value, bytes: i64, wanted: Align) -> Align {
        let Address { base: Base::Slot(slot), offset } = Address::of(self, address) else {
            return self.align_of(address);
        };
        let widest = Align::of(1 << bytes.clamp(1, self.draft.word.bytes().into()).ilog2());
        let data = &mut self.draft.slots[slot];
        data.align = data.align.max(wanted.min(widest).at_offset(offset as u64));
        data.align.at_offset(offset as u64).min(MOST_ALIGN)
    }

    /// The integer that one instruction moves, if the count is its size.
    fn as_one_access(&self, bytes: Option<i64>, align: Align) -> Option<Type> {
        let bytes = bytes.filter(|&bytes| matches!(bytes, 1 | 2 | 4 | 8))?;
        (align.bytes() >= bytes as u64).then(|| Type::int(8 * bytes as u32))
    }

    fn copy(&mut self, value: Value) -> Option<()> {
        let Op::Primitive(Primitive::CopyMemory {
            to: to_align, from: from_align, may_overlap, inline, ..
        }) = self[value].op
        else {
            return None;
        };
        let &[to, from, count] = self.operands(value) else { return None };
        let bytes = self.as_int(count);
        if bytes == Some(0) || to == from {
            return Some(());
        }
        let is_slot = |address| matches!(Address::of(self, address).base, Base::Slot(_));
        let wanted = if is_slot(from) { MOST_ALIGN } else { from_align.max(self.align_of(from)) };
        let to_align = to_align.max(self.widen_slot(to, bytes.unwrap_or(1), wanted));
        let from_align = from_align.max(self.widen_slot(from, bytes.unwrap_or(1), to_align));
        if let Some(ty) = self.as_one_access(bytes, to_align.min(from_align)) {
            let loaded = self.make_effect(Op::Load(Access::aligned(from_align), AliasTag::ANY), ty, &[from]);
            self.make_effect(
                Op::Store(Access::aligned(to_align), AliasTag::ANY),
                Type::NOTHING,
                &[to, loaded],
            );
            return Some(());
        }
        let memory = self.memory();
        let source = memory.block_at(value, 1);
        let is_constant =
            matches!(source.root, Root::Symbol(symbol) if self.symbols.object(symbol).is_constant);
        let may_overlap =
            may_overlap && !is_constant && memory.may_overlap(&memory.block_at(value, 0), &source);
        let op =
            Primitive::CopyMemory { to: to_align, from: from_align, may_overlap, volatile: false, inline };
        self.draft.values[value].op = Op::Primitive(op);
        self.may_move.then(|| self.forward_copy(value, &source))?
    }

    fn fill(&mut self, value: Value) -> Option<()> {
        let Op::Primitive(Primitive::FillMemory { to: align, inline, .. }) = self[value].op else {
            return None;
        };
        let &[to, byte, count] = self.operands(value) else { return None };
        let bytes = self.as_int(count);
        if bytes == Some(0) {
            return Some(());
        }
        let align = align.max(self.widen_slot(to, bytes.unwrap_or(1), MOST_ALIGN));
        self.draft.values[value].op =
            Op::Primitive(Primitive::FillMemory { to: align, volatile: false, inline });
        let pattern =
            self.constant_of(std::iter::repeat(self.as_int(byte)? as u8), self.as_one_access(bytes, align)?)?;
        self.make_effect(Op::Store(Access::aligned(align), AliasTag::ANY), Type::NOTHING, &[to, pattern]);
        Some(())
    }

    /// Some of the bytes of a scalar. The first is the most significant.
    pub(super) fn part_of(&mut self, whole: Value, distance: u32, ty: Type) -> Value {
        let from = self.ty(whole);
        let bits = self.convert(Conversion::Bits, whole, Type::int(from.bits()));
        let shifted = self.by(BinaryOp::ShrU, bits, (from.bits() - ty.bits() - 8 * distance).into());
        let part = self.convert(Conversion::Truncate, shifted, Type::int(ty.bits()));
        self.convert(Conversion::Bits, part, ty)
    }
}
