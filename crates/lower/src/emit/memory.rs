//! Loads, stores and objects in the frame.

use base::Block;
use rtl::{Access, AliasPath, AliasTag, Align, BinaryOp, Conversion, Op, Primitive, SlotRole, Type, Value};
use syntax::TextRange;

use super::Emitter;
use crate::builder::Members;
use crate::ir::Operand;
use crate::types::{Member, Ty};
use crate::{Result, limits};

impl Emitter<'_> {
    #[inline]
    pub(super) fn load(&mut self, ty: Ty, address: &Operand, access: Access, alias: Option<&AliasPath>) {
        let address = self.scalar(address);
        let Some(shape) = ty.cell_type() else { return self.load_members(ty, address, access) };
        let op = Op::Load(access, self.alias_tag(alias));
        let value = self.rtl.emit(op, shape, &[address]);
        self.assign(ty, [value]);
    }

    #[inline]
    pub(super) fn store(
        &mut self,
        ty: Ty,
        value: &Operand,
        address: &Operand,
        access: Access,
        alias: Option<&AliasPath>,
    ) {
        if ty.cell_type().is_none() {
            let (values, address) = (self.members(value), self.scalar(address));
            return self.store_members(ty, values, address, access);
        }
        let (value, address, tag) = (self.scalar(value), self.scalar(address), self.alias_tag(alias));
        self.rtl.effect(Op::Store(access, tag), &[address, value]);
    }

    #[inline]
    fn alias_tag(&mut self, path: Option<&AliasPath>) -> AliasTag {
        let Some(path) = path else { return AliasTag::ANY };
        if let Some(&tag) = self.alias_tags.get(path) {
            return tag;
        }
        self.rtl.alias_paths.push(path.clone());
        *self.alias_tags.entry(path.clone()).or_insert(AliasTag::new(self.rtl.alias_paths.len()))
    }

    fn load_members(&mut self, ty: Ty, address: Value, access: Access) {
        if let Some(whole) = self.as_one_access(ty, access) {
            let whole = self.rtl.load(whole, address, access);
            let values = self.unpack_members(ty, whole);
            self.assign(ty, values);
            return;
        }
        let mut values = Members::new();
        for member in self.types.members(ty) {
            let address = self.rtl.offset(address, member.offset);
            values.push(self.rtl.load(member.cell_type, address, access.at_offset(member.offset)));
        }
        self.assign(ty, values);
    }

    fn store_members(&mut self, ty: Ty, values: Members, address: Value, access: Access) {
        if let Some(whole) = self.as_one_access(ty, access) {
            let whole = self.pack_members(ty, &values, whole);
            self.rtl.store(address, whole, access);
            return;
        }
        for (member, value) in self.types.members(ty).into_iter().zip(values) {
            if self.rtl.op(value) != Op::Undefined || access.volatile {
                let address = self.rtl.offset(address, member.offset);
                self.rtl.store(address, value, access.at_offset(member.offset));
            }
        }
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

    pub(super) fn alloca(
        &mut self,
        element_bytes: u64,
        count: &Operand,
        align: Align,
        range: TextRange,
    ) -> Result {
        let count = self.scalar(count);
        let address = match self.rtl.as_unsigned(count) {
            Some(count) if self.text_block == Block::ENTRY => {
                let bytes = element_bytes.saturating_mul(count);
                limits::require_object_size(self.module.platform(), bytes, range)?;
                // Even an empty object has an address of its own.
                self.rtl.new_slot(bytes.max(1), align, SlotRole::Object)
            }
            _ => {
                let count = self.rtl.unsigned_word(count);
                let bytes = self.rtl.scale(count, element_bytes);
                self.rtl.primitive_value(Primitive::AllocateStack(align), self.rtl.word, &[bytes])
            }
        };
        self.assign(self.pointer(), [address]);
        Ok(())
    }
}

/// How far a member lies from the low end of the integer that holds its aggregate.
fn bits_below(member: Member, whole: Type) -> i64 {
    8 * (i64::from(whole.bytes() - member.cell_type.bytes()) - member.offset as i64)
}
