//! Types and their parts.
#![allow(non_upper_case_globals, reason = "DWARF's names are matched as the standard spells them")]

use gimli::constants::*;
use gimli::write::{AttributeValue, Expression, UnitEntryId};

use super::constants;
use super::unit::Unit;
use crate::metadata::{Fields, MAX_DEPTH, NodeRef};

impl<'m, 'a> Unit<'m, 'a> {
    pub fn describe_type(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        let tag = self.tree.get(entry).tag();
        let bytes = node.number("size").map(|bits: u64| bits.div_ceil(8));
        match tag {
            DW_TAG_unspecified_type => return,
            DW_TAG_friend => return self.set_reference(entry, DW_AT_friend, node.node("baseType")),
            _ => self.set_type(entry, node.node("baseType")),
        }
        match tag {
            DW_TAG_base_type => self.base_type(entry, node),
            DW_TAG_member | DW_TAG_variable | DW_TAG_inheritance => self.member(entry, node),
            DW_TAG_ptr_to_member_type => {
                self.set_reference(entry, DW_AT_containing_type, node.node("extraData"))
            }
            DW_TAG_subroutine_type => {
                // C's `int ()` has no parameters but unspecified ones.
                let parameters = node.child("types").into_iter().flat_map(Fields::slots).skip(1);
                self.set_flag(entry, DW_AT_prototyped, !parameters.eq([None]));
                self.signature(entry, node, true);
            }
            DW_TAG_array_type => {
                self.set_number(entry, DW_AT_byte_size, bytes.filter(|_| node.has("flags", "DIFlagVector")));
                self.elements(entry, node);
            }
            DW_TAG_structure_type | DW_TAG_class_type | DW_TAG_union_type | DW_TAG_enumeration_type => {
                let is_complete = !node.has("flags", "DIFlagFwdDecl");
                let bytes = bytes.filter(|_| is_complete || tag == DW_TAG_enumeration_type);
                self.set_number(entry, DW_AT_byte_size, bytes.or(is_complete.then_some(0)));
                self.set_reference(entry, DW_AT_containing_type, node.node("vtableHolder"));
                self.elements(entry, node);
            }
            DW_TAG_variant_part => self.variants(entry, node),
            DW_TAG_subrange_type => self.bounds(entry, node),
            DW_TAG_enumerator => {
                let value =
                    node.number("value").map(|value| integer(value, 128, !node.is_true("isUnsigned")));
                self.set(entry, DW_AT_const_value, value);
            }
            _ => {}
        }
    }

    fn base_type(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        let encoding = node.text("encoding").and_then(constants::encoding);
        self.set(entry, DW_AT_encoding, encoding.map(AttributeValue::Encoding));
        let size: u64 = node.number("size").unwrap_or(0);
        let (bytes, bits) = (size.div_ceil(8), node.number("dataSize").unwrap_or(size));
        self.set_number(entry, DW_AT_byte_size, Some(bytes));
        // Bits count from the most significant, so the padding comes first.
        if let padding @ 1.. = bytes.saturating_mul(8).saturating_sub(bits) {
            self.set_number(entry, DW_AT_bit_size, Some(bits));
            // gdb reads only the newer attribute, whatever the version.
            self.set_number(entry, DW_AT_data_bit_offset, Some(padding));
            self.set_number(entry, DW_AT_bit_offset, (self.tree.version() < 4).then_some(padding));
        }
    }

    fn elements(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        for element in node.list("elements") {
            let fields = self.metadata.fields(element);
            match constants::tag(&fields) {
                // Something else may refer to these, and their scope says where they go.
                _ if fields.has("flags", "DIFlagStaticMember") => _ = self.entry(element),
                Some(
                    tag @ (DW_TAG_member | DW_TAG_inheritance | DW_TAG_friend | DW_TAG_enumerator
                    | DW_TAG_subrange_type),
                ) => _ = self.part(entry, tag, &fields),
                _ => _ = self.entry(element),
            }
        }
    }

    fn member(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        let offset = node.number("offset").unwrap_or(0);
        if node.has("flags", "DIFlagStaticMember") {
            self.set_flag(entry, DW_AT_external, true);
            self.set_flag(entry, DW_AT_declaration, true);
            self.set(entry, DW_AT_const_value, self.constant(node, "extraData", node.node("baseType")));
        } else if node.has("flags", "DIFlagBitField") {
            self.bit_field(entry, offset, node.number("size").unwrap_or(0));
        } else if node.has("flags", "DIFlagVirtual") {
            self.set(entry, DW_AT_data_member_location, AttributeValue::Exprloc(virtual_base(offset)));
        } else {
            self.set_member_offset(entry, offset / 8);
        }
    }

    fn bit_field(&mut self, entry: UnitEntryId, first_bit: u64, bits: u64) {
        self.set_number(entry, DW_AT_bit_size, Some(bits));
        if self.tree.version() >= 4 {
            return self.set_number(entry, DW_AT_data_bit_offset, Some(first_bit));
        }
        // Earlier versions count within an object that holds the field, here the bytes that it touches.
        let lead = first_bit % 8;
        self.set_number(entry, DW_AT_byte_size, Some(bits.saturating_add(lead).div_ceil(8)));
        self.set_number(entry, DW_AT_bit_offset, Some(lead));
        self.set_member_offset(entry, first_bit / 8);
    }

    fn set_member_offset(&mut self, entry: UnitEntryId, bytes: u64) {
        if self.tree.version() > 2 {
            return self.set_number(entry, DW_AT_data_member_location, Some(bytes));
        }
        let mut address = Expression::new();
        address.op_plus_uconst(bytes);
        self.set(entry, DW_AT_data_member_location, AttributeValue::Exprloc(address));
    }

    /// The cases of a Rust enumeration.
    fn variants(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        let is_member = |fields: &Fields| constants::tag(fields) == Some(DW_TAG_member);
        let discriminator = node.child("discriminator").filter(is_member);
        if let Some(discriminator) = &discriminator {
            let member = self.part(entry, DW_TAG_member, discriminator);
            self.set(entry, DW_AT_discr, AttributeValue::UnitRef(member));
        }
        let ty = discriminator.and_then(|discriminator| discriminator.node("baseType"));
        for member in node.list("elements").map(|member| self.metadata.fields(member)).filter(is_member) {
            let variant = self.tree.add(entry, DW_TAG_variant);
            self.set(variant, DW_AT_discr_value, self.constant(&member, "extraData", ty));
            self.part(variant, DW_TAG_member, &member);
        }
    }

    fn bounds(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        for (field, name) in
            [("lowerBound", DW_AT_lower_bound), ("upperBound", DW_AT_upper_bound), ("count", DW_AT_count)]
        {
            match node.number(field) {
                // The array is incomplete.
                Some(-1) if name == DW_AT_count => {}
                Some(bound) => self.set(entry, name, integer(bound, 64, bound < 0)),
                None => self.set_reference(entry, name, node.node(field)),
            }
        }
    }

    /// A field such as `i8 -1` or `double 1.5`, as a value of the given type.
    pub fn constant(
        &self,
        node: &Fields<'m, 'a>,
        field: &str,
        ty: Option<NodeRef<'a>>,
    ) -> Option<AttributeValue> {
        let (kind, digits) = node.text(field)?.split_once(' ')?;
        let double = || match digits.strip_prefix("0x") {
            Some(bits) => u64::from_str_radix(bits, 16).ok().map(f64::from_bits),
            None => digits.parse().ok(),
        };
        Some(match kind {
            "double" => AttributeValue::Block(double()?.to_be_bytes().into()),
            "float" => AttributeValue::Block((double()? as f32).to_be_bytes().into()),
            "fp128" => {
                // LLVM writes the low half first.
                let bits = u128::from_str_radix(digits.strip_prefix("0xL")?, 16).ok()?;
                AttributeValue::Block(bits.rotate_left(64).to_be_bytes().into())
            }
            _ => {
                let bits = kind.strip_prefix('i')?.parse().ok().filter(|bits| (1..=128).contains(bits))?;
                integer(node.number(field)?, bits, self.is_signed(ty))
            }
        })
    }

    fn is_signed(&self, ty: Option<NodeRef<'a>>) -> bool {
        let types = std::iter::successors(ty.map(|ty| self.metadata.fields(ty)), |ty| ty.child("baseType"));
        let encoding = types.take(MAX_DEPTH).find_map(|ty| ty.text("encoding"));
        encoding.is_some_and(|encoding| encoding.starts_with("DW_ATE_signed"))
    }
}

/// From an object's address to its base's. The distance is in the virtual table, so many bytes before its address.
fn virtual_base(bytes_before: u64) -> Expression {
    let mut address = Expression::new();
    address.op(DW_OP_dup);
    address.op_deref();
    address.op_constu(bytes_before);
    address.op(DW_OP_minus);
    address.op_deref();
    address.op(DW_OP_plus);
    address
}

/// LLVM writes integers of every type as signed.
fn integer(value: i128, bits: u32, is_signed: bool) -> AttributeValue {
    let unsigned = value as u128 & u128::MAX >> (128 - bits);
    let short = match is_signed {
        true => value.try_into().map(AttributeValue::Sdata),
        false => unsigned.try_into().map(AttributeValue::Udata),
    };
    short.unwrap_or_else(|_| AttributeValue::Block(value.to_be_bytes().into()))
}
