//! Loads, stores and objects in the frame.

use base::Block;
use rtl::{Access, Align, BinaryOp, Conversion, Op, Ordering, Primitive, SlotRole, Type, Value};
use syntax::llvm::SyntaxKind as K;

use crate::Result;
use crate::builder::Members;
use crate::read::{Reader, Wanted};
use crate::types::{Member, Ty};

impl Reader<'_> {
    pub(super) fn load(&mut self) -> Result {
        let (is_atomic, volatile) = (self.cursor.eat(K::Atomic), self.cursor.eat(K::Volatile));
        let ty = self.value_type()?;
        self.cursor.expect(K::Comma)?;
        let address = self.address()?;
        let access = self.access(ty, volatile, is_atomic.then_some(Ordering::Release))?;
        if let Some(shape) = ty.cell_type() {
            let value = self.rtl.load(shape, address, access);
            self.assign(ty, [value]);
            return Ok(());
        }
        if let Some(whole) = self.as_one_access(ty, access) {
            let whole = self.rtl.load(whole, address, access);
            let values = self.unpack_members(ty, whole);
            self.assign(ty, values);
            return Ok(());
        }
        let mut values = Members::new();
        for member in self.types.members(ty) {
            let address = self.rtl.offset(address, member.offset);
            values.push(self.rtl.load(member.cell_type, address, access.at_offset(member.offset)));
        }
        self.assign(ty, values);
        Ok(())
    }

    pub(super) fn store(&mut self) -> Result {
        let (is_atomic, volatile) = (self.cursor.eat(K::Atomic), self.cursor.eat(K::Volatile));
        let (ty, values) = self.typed_value()?;
        self.cursor.expect(K::Comma)?;
        let address = self.address()?;
        let access = self.access(ty, volatile, is_atomic.then_some(Ordering::Acquire))?;
        if ty.cell_type().is_some() {
            self.rtl.store(address, values[0], access);
            return Ok(());
        }
        if let Some(whole) = self.as_one_access(ty, access) {
            let whole = self.pack_members(ty, &values, whole);
            self.rtl.store(address, whole, access);
            return Ok(());
        }
        for (member, value) in self.types.members(ty).into_iter().zip(values) {
            if self.rtl.op(value) != Op::Undefined || volatile {
                let address = self.rtl.offset(address, member.offset);
                self.rtl.store(address, value, access.at_offset(member.offset));
            }
        }
        Ok(())
    }

    /// The integer as which a volatile aggregate is moved, if one instruction can do that.
    fn as_one_access(&self, ty: Ty, access: Access) -> Option<Type> {
        let bytes = self.types.layout(ty).bytes;
        let fits = access.volatile && matches!(bytes, 2 | 4 | 8) && access.align.bytes() >= bytes;
        (fits && self.types.members(ty).len() > 1).then(|| Type::int(bytes as u32 * 8))
    }

    fn unpack_members(&mut self, ty: Ty, whole: Value) -> Members {
        let mut values = Members::new();
        for member in self.types.members(ty) {
            let shift = bits_below(member, self.rtl.ty(whole));
            let field = self.rtl.with_constant(BinaryOp::ShrU, whole, shift);
            let bits = self.rtl.resize(Conversion::ZeroExtend, field, member.cell_type.total_bits());
            values.push(self.rtl.convert(Conversion::Bits, bits, member.cell_type));
        }
        values
    }

    /// Padding and undefined members are zero.
    fn pack_members(&mut self, ty: Ty, values: &[Value], whole: Type) -> Value {
        let mut packed = self.rtl.constant(whole, 0);
        for (member, &value) in self.types.members(ty).into_iter().zip(values) {
            if self.rtl.op(value) != Op::Undefined {
                let bits =
                    self.rtl.convert(Conversion::Bits, value, Type::int(member.cell_type.total_bits()));
                let field = self.rtl.resize(Conversion::ZeroExtend, bits, whole.bits());
                let field = self.rtl.with_constant(BinaryOp::Shl, field, bits_below(member, whole));
                packed = self.rtl.binary(BinaryOp::Or, packed, field);
            }
        }
        packed
    }

    /// What follows the address. An atomic access names the one-way ordering that it cannot have.
    #[inline]
    fn access(&mut self, ty: Ty, volatile: bool, atomic_without: Option<Ordering>) -> Result<Access> {
        let mut access = Access { volatile, ..Access::default() };
        if let Some(excluded) = atomic_without {
            self.atomic_shape(ty)?;
            self.scope()?;
            access.atomic = Some(self.ordering(&[excluded, Ordering::AcquireRelease])?);
        }
        access.align = self.stated_alignment()?.unwrap_or_else(|| self.types.layout(ty).align);
        Ok(access)
    }

    #[inline]
    pub(super) fn stated_alignment(&mut self) -> Result<Option<Align>> {
        self.cursor.eat_pair(K::Comma, K::Align).then(|| self.alignment()).transpose()
    }

    pub(super) fn alloca(&mut self) -> Result {
        let mark = self.cursor.mark();
        let (_, layout) = self.sized_type()?;
        let count = match self.cursor.peek_ahead(1) == K::IntType && self.cursor.eat(K::Comma) {
            true => self.typed(Wanted::Int)?.1,
            false => self.rtl.constant(self.rtl.word, 1),
        };
        let align = self.stated_alignment()?.unwrap_or(layout.align);
        if self.cursor.eat_pair(K::Comma, K::AddrSpace) {
            self.cursor.skip()?;
        }
        let address = match self.rtl.as_unsigned(count) {
            Some(count) if self.text_block() == Block::ENTRY => {
                let bytes = layout.bytes.saturating_mul(count);
                self.require_object_size(mark, bytes)?;
                // Even an empty object has an address of its own.
                self.rtl.new_slot(bytes.max(1), align, SlotRole::Object)
            }
            _ => {
                let count = self.rtl.unsigned_word(count);
                let bytes = self.rtl.scale(count, layout.bytes);
                self.rtl.primitive_value(Primitive::AllocateStack(align), self.rtl.word, &[bytes])
            }
        };
        self.assign(self.pointer(), [address]);
        Ok(())
    }

    /// `va_arg`
    pub(super) fn next_argument(&mut self) -> Result {
        let list = self.address()?;
        self.cursor.expect(K::Comma)?;
        let (ty, shape) = self.cell_type(Wanted::OneCell)?;
        let argument = self.rtl.primitive_value(Primitive::NextArgument, shape, &[list]);
        self.assign(ty, [argument]);
        Ok(())
    }
}

/// How far a member lies from the low end of the integer that holds its aggregate.
fn bits_below(member: Member, whole: Type) -> i64 {
    8 * (i64::from(whole.bytes() - member.cell_type.bytes()) - member.offset as i64)
}
