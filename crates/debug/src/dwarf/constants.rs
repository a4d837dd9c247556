//! From the words of LLVM's metadata to DWARF's numbers.

use gimli::constants::*;

use crate::metadata::Fields;

/// The tag of a node's entry, if it is a kind that has one.
pub fn tag(node: &Fields) -> Option<DwTag> {
    let written = node.text("tag").and_then(|tag| tag.strip_prefix("DW_TAG_"));
    Some(match (node.kind, written) {
        ("DILocalVariable", _) if node.number("arg").is_some_and(|arg: u32| arg != 0) => {
            DW_TAG_formal_parameter
        }
        ("DILocalVariable" | "DIGlobalVariable", _) => DW_TAG_variable,
        ("DILexicalBlock", _) => DW_TAG_lexical_block,
        ("DISubprogram", _) => DW_TAG_subprogram,
        ("DILabel", _) => DW_TAG_label,
        ("DINamespace", _) => DW_TAG_namespace,
        ("DIModule", _) => DW_TAG_module,
        ("DISubroutineType", _) => DW_TAG_subroutine_type,
        ("DISubrange", _) => DW_TAG_subrange_type,
        ("DIEnumerator", _) => DW_TAG_enumerator,
        ("DITemplateTypeParameter", _) => DW_TAG_template_type_parameter,
        ("DITemplateValueParameter", Some("GNU_template_parameter_pack")) => {
            DW_TAG_GNU_template_parameter_pack
        }
        ("DITemplateValueParameter", Some("GNU_template_template_param")) => {
            DW_TAG_GNU_template_template_param
        }
        ("DITemplateValueParameter", _) => DW_TAG_template_value_parameter,
        ("DIImportedEntity", Some("imported_module")) => DW_TAG_imported_module,
        ("DIImportedEntity", Some("imported_declaration")) => DW_TAG_imported_declaration,
        ("DIBasicType", None | Some("base_type")) => DW_TAG_base_type,
        ("DIDerivedType", Some(tag)) if let Some(tag) = derived_tag(tag) => tag,
        ("DICompositeType", Some(tag)) if let Some(tag) = composite_tag(tag) => tag,
        // Without a type, a variable would seem to be `void`.
        (kind, _) if kind.ends_with("Type") => DW_TAG_unspecified_type,
        _ => return None,
    })
}

fn derived_tag(name: &str) -> Option<DwTag> {
    Some(match name {
        "member" => DW_TAG_member,
        "variable" => DW_TAG_variable,
        "inheritance" => DW_TAG_inheritance,
        "friend" => DW_TAG_friend,
        "typedef" => DW_TAG_typedef,
        "template_alias" => DW_TAG_template_alias,
        "pointer_type" => DW_TAG_pointer_type,
        "reference_type" => DW_TAG_reference_type,
        "rvalue_reference_type" => DW_TAG_rvalue_reference_type,
        "ptr_to_member_type" => DW_TAG_ptr_to_member_type,
        "const_type" => DW_TAG_const_type,
        "volatile_type" => DW_TAG_volatile_type,
        "restrict_type" => DW_TAG_restrict_type,
        "atomic_type" => DW_TAG_atomic_type,
        "immutable_type" => DW_TAG_immutable_type,
        _ => return None,
    })
}

fn composite_tag(name: &str) -> Option<DwTag> {
    Some(match name {
        "structure_type" => DW_TAG_structure_type,
        "class_type" => DW_TAG_class_type,
        "union_type" => DW_TAG_union_type,
        "enumeration_type" => DW_TAG_enumeration_type,
        "array_type" => DW_TAG_array_type,
        "variant_part" => DW_TAG_variant_part,
        _ => return None,
    })
}

pub fn is_type(node: &Fields) -> bool {
    node.kind.ends_with("Type")
}

/// Each is a number, or the name that DWARF gives it.
pub fn language(text: &str) -> Option<DwLang> {
    text.parse()
        .ok()
        .or_else(|| (0..=0x8001).find(|&code| DwLang(code).static_string() == Some(text)))
        .map(DwLang)
}

pub fn encoding(text: &str) -> Option<DwAte> {
    text.parse()
        .ok()
        .or_else(|| (0..=0xff).find(|&code| DwAte(code).static_string() == Some(text)))
        .map(DwAte)
}

/// An operation that has no operands and works on the stack alone.
pub fn arithmetic(text: &str) -> Option<DwOp> {
    let codes = (DW_OP_swap.0..=DW_OP_swap.0).chain(DW_OP_abs.0..=DW_OP_xor.0).map(DwOp);
    codes.filter(|&code| code != DW_OP_plus_uconst).find(|code| code.static_string() == Some(text))
}

/// The attribute that a flag such as `DIFlagArtificial` becomes, with its value unless it is just present.
pub fn flag(name: &str) -> Option<(DwAt, Option<u8>)> {
    Some(match name.strip_prefix("DIFlag").or(name.strip_prefix("DISPFlag"))? {
        "Public" => (DW_AT_accessibility, Some(DW_ACCESS_public.0)),
        "Protected" => (DW_AT_accessibility, Some(DW_ACCESS_protected.0)),
        "Private" => (DW_AT_accessibility, Some(DW_ACCESS_private.0)),
        "Virtual" => (DW_AT_virtuality, Some(DW_VIRTUALITY_virtual.0)),
        "PureVirtual" => (DW_AT_virtuality, Some(DW_VIRTUALITY_pure_virtual.0)),
        "TypePassByValue" => (DW_AT_calling_convention, Some(DW_CC_pass_by_value.0)),
        "TypePassByReference" => (DW_AT_calling_convention, Some(DW_CC_pass_by_reference.0)),
        "BigEndian" => (DW_AT_endianity, Some(DW_END_big.0)),
        "LittleEndian" => (DW_AT_endianity, Some(DW_END_little.0)),
        "FwdDecl" => (DW_AT_declaration, None),
        "Artificial" => (DW_AT_artificial, None),
        "Explicit" => (DW_AT_explicit, None),
        "Prototyped" => (DW_AT_prototyped, None),
        "Vector" => (DW_AT_GNU_vector, None),
        "LValueReference" => (DW_AT_reference, None),
        "RValueReference" => (DW_AT_rvalue_reference, None),
        "ExportSymbols" => (DW_AT_export_symbols, None),
        "NoReturn" => (DW_AT_noreturn, None),
        "EnumClass" => (DW_AT_enum_class, None),
        "MainSubprogram" => (DW_AT_main_subprogram, None),
        "Deleted" => (DW_AT_deleted, None),
        _ => return None,
    })
}
