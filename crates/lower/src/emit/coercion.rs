//! Parameters and results that GCC passes as one scalar, where clang's IR has something else.
//!
//! | In C | clang | GCC |
//! |---|---|---|
//! | V8: a `long double` of 8 bytes | `byval(double)`, `sret(double)` | `double` |
//! | V8: a complex integer of up to 8 bytes | `byval({ i16, i16 })`, and `{ i16, i16 }` as a result | One integer |
//! | V9: a union that is laid out as a float, as a result | `%union.u = type { double }` | One integer |
//!
//! clang names every structure's type, so none is mistaken for these. A function keeps the memory that its IR
//! expects in a slot of its own, and a call loads the arguments and stores the result.

use base::Block;
use rtl::{Access, BinaryOp, Conversion, Passing, SlotRole, Type, Value};

use super::Emitter;
use super::call::Site;
use crate::attributes::Flags;
use crate::builder::Members;
use crate::ir::{FunctionHeader, ParamAttributes};
use crate::producer::Producer;
use crate::types::Ty;

/// A result that travels as a scalar.
#[derive(Clone, Copy)]
pub(super) struct CoercedResult {
    pub(super) scalar: Type,
    /// Where the IR has it. Without an address it is an aggregate value.
    memory: Option<(Value, Access)>,
}

/// Of the function that is being defined.
#[derive(Default)]
pub(super) struct Coercions {
    /// Each coerced parameter, with the slot where the IR expects it.
    on_entry: Vec<(Value, Value, Access)>,
    result: Option<CoercedResult>,
    /// What a `musttail` call left for the next return.
    forwarded: Option<Value>,
}

impl Emitter<'_> {
    /// The scalar that travels in place of a `byval` or `sret` pointer.
    fn pointee_scalar(&self, attributes: ParamAttributes, is_named: bool) -> Option<Type> {
        match (attributes.pointee.filter(|_| self.rtl.word == Type::I32)?, attributes.passing) {
            (Ty::Number(Type::F64), _) => Some(Type::F64),
            // clang's `va_arg` reads a complex number through a pointer, just as it would any `int *`.
            (pointee, Passing::Copied { .. }) if is_named => self.complex_integer(pointee),
            _ => None,
        }
    }

    /// The scalar that travels in place of an aggregate result.
    fn result_scalar(&self, ty: Ty) -> Option<Type> {
        if self.rtl.word == Type::I32 {
            // Two words return as one integer would.
            return self.complex_integer(ty).filter(|scalar| scalar.bits() <= 32);
        }
        let name = self.types.name(ty)?.trim_start_matches(['%', '"']);
        let Ty::Number(member @ (Type::F64 | Type::F128)) = self.types.field(ty, 0)?.ty else { return None };
        (name.starts_with("union.") && self.types.member_count(ty) == 1).then(|| Type::int(member.bits()))
    }

    fn complex_integer(&self, ty: Ty) -> Option<Type> {
        let [real, imaginary, more] =
            [0, 1, 2].map(|index| self.types.field(ty, index).map(|field| field.ty));
        let Ty::Number(part @ (Type::I8 | Type::I16 | Type::I32)) = real? else { return None };
        if imaginary != real || more.is_some() || !self.types.is_literal_struct(ty) {
            return None;
        }
        match Producer::of(self.module) {
            Producer::Other => None,
            // In C++ a pointer to a member function has this type too.
            Producer::Clang if part == Type::I32 => None,
            _ => Some(Type::int(2 * part.bits())),
        }
    }

    fn pointee_access(&self, attributes: ParamAttributes) -> Access {
        let natural = attributes.pointee.map(|ty| self.types.layout(ty).align);
        Access::aligned(attributes.align.or(natural).unwrap_or_default())
    }

    /// Adds a parameter to the function's signature if it is coerced, and tells whether it is.
    pub(super) fn coerce_param(&mut self, header: &FunctionHeader, position: usize) -> bool {
        let attributes = header.params[position].attributes;
        let Some(scalar) = self.pointee_scalar(attributes, true) else { return false };
        let is_result = matches!(attributes.passing, Passing::ResultAddress { .. });
        if is_result && (header.result != Ty::Void || self.coercions.result.is_some()) {
            return false;
        }
        let align = self.pointee_access(attributes).align.max(self.types.layout(Ty::Number(scalar)).align);
        let slot = self.rtl.new_slot(scalar.bytes().into(), align, SlotRole::Object);
        let access = Access::aligned(align);
        self.assign(self.pointer(), [slot]);
        if is_result {
            self.coercions.result = Some(CoercedResult { scalar, memory: Some((slot, access)) });
        } else {
            self.add_params(Ty::Number(scalar), ParamAttributes::PLAIN);
            let params = self.rtl.add_params(Block::ENTRY, [scalar]);
            self.coercions.on_entry.push((self.rtl.definitions[params][0], slot, access));
        }
        true
    }

    /// The type in which the function's result travels. It follows the parameters.
    pub(super) fn coerce_own_result(&mut self, ty: Ty) -> Ty {
        if let Some(scalar) = self.result_scalar(ty) {
            self.coercions.result = Some(CoercedResult { scalar, memory: None });
        }
        self.coercions.result.map_or(ty, |result| Ty::Number(result.scalar))
    }

    pub(super) fn receive_coerced_params(&mut self) {
        if !self.flags.contains(Flags::NAKED) {
            for &(param, slot, access) in &self.coercions.on_entry {
                self.rtl.store(slot, param, access);
            }
        }
    }

    /// Turns the operands of a `ret` into what travels.
    pub(super) fn coerce_returned(&mut self, values: &mut Members) {
        let Some(CoercedResult { scalar, memory }) = self.coercions.result else { return };
        let value = match (self.coercions.forwarded.take(), memory) {
            (Some(forwarded), _) => forwarded,
            (None, Some((slot, access))) => self.rtl.load(scalar, slot, access),
            (None, None) => self.pack(values, scalar),
        };
        *values = [value].into_iter().collect();
    }

    /// The first member goes in the high bits.
    fn pack(&mut self, members: &[Value], scalar: Type) -> Value {
        let [real, imaginary] = *members else {
            return self.rtl.convert(Conversion::Bits, members[0], scalar);
        };
        let [high, low] =
            [real, imaginary].map(|part| self.rtl.convert(Conversion::ZeroExtend, part, scalar));
        let high = self.rtl.with_constant(BinaryOp::Shl, high, (scalar.bits() / 2).into());
        self.rtl.binary(BinaryOp::Or, high, low)
    }

    fn unpack(&mut self, value: Value, ty: Ty) -> Members {
        let members = self.types.members(ty);
        let part = members[0].cell_type;
        if members.len() == 1 {
            return [self.rtl.convert(Conversion::Bits, value, part)].into_iter().collect();
        }
        let high = self.rtl.with_constant(BinaryOp::ShrU, value, part.bits().into());
        [high, value].map(|bits| self.rtl.convert(Conversion::Truncate, bits, part)).into_iter().collect()
    }

    /// Makes a call's arguments and result those that travel.
    pub(super) fn coerce_call(&mut self, site: &mut Site) {
        site.coerced = self.result_scalar(site.result).map(|scalar| CoercedResult { scalar, memory: None });
        let (mut result_address, fixed, result) = (None, site.fixed, site.result);
        for (position, argument) in site.call.arguments.iter_mut().enumerate() {
            let is_named = fixed.is_none_or(|fixed| position < fixed);
            let Some(scalar) = self.pointee_scalar(argument.attributes, is_named) else { continue };
            let (address, access) =
                (site.values[argument.first_value], self.pointee_access(argument.attributes));
            if let Passing::Copied { .. } = argument.attributes.passing {
                site.values[argument.first_value] = self.rtl.load(scalar, address, access);
                (argument.ty, argument.attributes) = (Ty::Number(scalar), ParamAttributes::PLAIN);
            } else if result == Ty::Void && result_address.is_none() {
                site.coerced = Some(CoercedResult { scalar, memory: Some((address, access)) });
                result_address = Some(position);
            }
        }
        site.remove_arguments(result_address.as_slice());
    }

    /// Puts a call's coerced result where the IR, in which it has type `ty`, expects it.
    pub(super) fn deliver(&mut self, result: CoercedResult, value: Value, ty: Ty, is_required_tail: bool) {
        let CoercedResult { scalar, memory } = result;
        if is_required_tail && self.coercions.result.is_some_and(|own| own.scalar == scalar) {
            self.coercions.forwarded = Some(value);
            let mut unused = Members::new();
            self.append_undefined(ty, &mut unused);
            self.assign(ty, unused);
        } else if let Some((address, access)) = memory {
            self.rtl.store(address, value, access);
        } else {
            let members = self.unpack(value, ty);
            self.assign(ty, members);
        }
    }
}
