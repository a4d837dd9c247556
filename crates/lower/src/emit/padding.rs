//! Drops the false padding from clang's variadic calls on V9.
//!
//! A structure with 16-byte alignment starts in an even slot, and clang passes an `i64 undef` before one that would
//! not. But clang 22 miscounts the slots: it gives none to a `float` or a short vector, and overlooks the one
//! that is skipped before a 16-byte scalar. It then pads a structure that is in an even slot already, and `va_arg`
//! looks in the wrong place. A named parameter keeps its padding, since the callee has the same.

use rtl::{Op, Passing, Type};

use super::Emitter;
use super::call::Site;
use crate::ir::Argument;
use crate::producer::Producer;
use crate::types::Ty;

const SLOT_BITS: u32 = 64;

impl Emitter<'_> {
    pub(super) fn drop_false_padding(&self, site: &mut Site) {
        let Some(fixed) = site.fixed.filter(|_| self.rtl.word == Type::I64) else { return };
        // Where the next argument starts within a pair of slots, in bits: truly, and by clang's count.
        let (mut offset, mut counted, mut pads) = (0, 0, Vec::new());
        for (position, argument) in site.arguments.iter().enumerate() {
            let Some(ty) = argument.ty.cell_type() else { return };
            let bits = ty.total_bits();
            let is_packed = argument.attributes.passing == Passing::Packed;
            let taken = if is_packed { bits } else { bits.next_multiple_of(SLOT_BITS) };
            if position >= fixed && (offset, counted) == (0, SLOT_BITS) && self.may_be_padding(site, position)
            {
                pads.push(position);
            } else {
                offset = (if bits > SLOT_BITS { 0 } else { offset } + taken) % (2 * SLOT_BITS);
            }
            let is_overlooked = !is_packed && bits < SLOT_BITS && (ty.is_float() || ty.is_vector());
            counted = (counted + if is_overlooked { 0 } else { taken }) % (2 * SLOT_BITS);
        }
        if !pads.is_empty() && Producer::of(self.module) != Producer::Other {
            site.remove_arguments(&pads);
        }
    }

    /// Whether it is an `i64 undef`, and the two slots after it may hold a structure.
    fn may_be_padding(&self, site: &Site, position: usize) -> bool {
        // Only scalars are `noundef`, or narrow without being packed.
        let may_be_member = |argument: &&Argument| {
            let is_whole =
                argument.ty.cell_type().is_some_and(|ty| ty.bits() >= SLOT_BITS && !ty.is_vector());
            (is_whole || argument.attributes.passing == Passing::Packed) && !argument.attributes.no_undef
        };
        let pad = &site.arguments[position];
        let members = site.arguments[position..].iter().take_while(may_be_member);
        let ends = members.scan(0, |end, member| {
            *end += member.ty.cell_type()?.total_bits();
            Some(*end)
        });
        pad.ty == Ty::Number(Type::I64)
            && self.rtl.op(site.values[pad.first_value]) == Op::Undefined
            && ends.take_while(|&end| end <= 3 * SLOT_BITS).last() == Some(3 * SLOT_BITS)
    }
}
