//! The attributes of each kind of node. Where code and data are is added elsewhere.

use gimli::constants::*;
use gimli::leb128::write::Leb128;
use gimli::write::{AttributeValue, Expression, UnitEntryId};

use super::constants;
use super::unit::Unit;
use crate::metadata::Fields;

impl<'m, 'a> Unit<'m, 'a> {
    pub fn describe(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        if node.kind == "DILexicalBlock" {
            return;
        }
        let declaration = node.node("declaration").filter(|_| !self.is_minimal);
        self.set_reference(entry, DW_AT_specification, declaration);
        self.set_string(entry, DW_AT_name, node.string("name").filter(|_| declaration.is_none()).as_deref());
        let linkage_name = if self.tree.version() < 4 { DW_AT_MIPS_linkage_name } else { DW_AT_linkage_name };
        self.set_string(entry, linkage_name, node.string("linkageName").as_deref());
        if let Some(line) = node.number("line").filter(|&line| line != 0) {
            let file = self.file(node.node("file"));
            self.set(entry, DW_AT_decl_file, AttributeValue::FileIndex(Some(file)));
            self.set_number(entry, DW_AT_decl_line, Some(line));
        }
        if self.is_minimal {
            return;
        }
        for (name, value) in node.flags("flags").chain(node.flags("spFlags")).filter_map(constants::flag) {
            self.set(entry, name, value.map_or(AttributeValue::FlagPresent, AttributeValue::Data1));
        }
        self.set_number(
            entry,
            DW_AT_alignment,
            node.number("align").map(|bits: u64| bits / 8).filter(|&bytes| bytes != 0),
        );

        match node.kind {
            "DILocalVariable" | "DITemplateTypeParameter" => self.set_type(entry, node.node("type")),
            "DIGlobalVariable" => {
                self.set_type(entry, node.node("type"));
                self.set_flag(entry, DW_AT_external, !node.is_true("isLocal"));
                self.set_flag(entry, DW_AT_declaration, node.text("isDefinition") == Some("false"));
            }
            "DISubprogram" => self.subprogram(entry, node),
            "DINamespace" => self.set_flag(entry, DW_AT_export_symbols, node.is_true("exportSymbols")),
            "DIImportedEntity" => self.set_reference(entry, DW_AT_import, node.node("entity")),
            "DITemplateValueParameter" => self.template_value(entry, node),
            _ => self.describe_type(entry, node),
        }
        if !node.kind.starts_with("DITemplate") {
            self.template_parameters(entry, node, "templateParams");
        }
    }

    fn subprogram(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        let is_definition = match node.text("spFlags") {
            Some(_) => node.has("spFlags", "DISPFlagDefinition"),
            None => node.text("isDefinition") != Some("false"),
        };
        let is_local = node.has("spFlags", "DISPFlagLocalToUnit") || node.is_true("isLocal");
        self.set_flag(entry, DW_AT_external, !is_local);
        self.set_flag(entry, DW_AT_declaration, !is_definition);
        if let Some(signature) = node.child("type") {
            // A definition's parameters are its variables.
            self.signature(entry, &signature, !is_definition);
        }
        if let Some(index) = node.number("virtualIndex").filter(|_| !is_definition) {
            // gdb knows only this form, which gimli would shorten.
            let slot = Expression::raw([&[DW_OP_constu.0], Leb128::unsigned(index).bytes()].concat());
            self.set(entry, DW_AT_vtable_elem_location, AttributeValue::Exprloc(slot));
            self.set_reference(entry, DW_AT_containing_type, node.node("containingType"));
        }
    }

    /// Takes a `DISubroutineType`.
    pub fn signature(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>, has_parameters: bool) {
        let mut types = node.child("types").into_iter().flat_map(Fields::slots);
        self.set_type(entry, types.next().flatten());
        for ty in types.filter(|_| has_parameters) {
            let tag = if ty.is_some() { DW_TAG_formal_parameter } else { DW_TAG_unspecified_parameters };
            let parameter = self.tree.add(entry, tag);
            self.set_type(parameter, ty);
            let is_this = ty.is_some_and(|ty| self.metadata.fields(ty).has("flags", "DIFlagArtificial"));
            self.set_flag(parameter, DW_AT_artificial, is_this);
        }
    }

    fn template_parameters(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>, field: &str) {
        let is_in_pack = self.tree.get(entry).tag() == DW_TAG_GNU_template_parameter_pack;
        for parameter in node.list(field).map(|parameter| self.metadata.fields(parameter)) {
            if let Some(tag) = constants::tag(&parameter).filter(|_| parameter.kind.starts_with("DITemplate"))
                && !(is_in_pack && tag == DW_TAG_GNU_template_parameter_pack)
            {
                let part = self.part(entry, tag, &parameter);
                self.set_flag(part, DW_AT_default_value, parameter.is_true("defaulted"));
            }
        }
    }

    fn template_value(&mut self, entry: UnitEntryId, node: &Fields<'m, 'a>) {
        let tag = self.tree.get(entry).tag();
        if tag == DW_TAG_GNU_template_parameter_pack {
            self.template_parameters(entry, node, "value");
        } else if tag == DW_TAG_GNU_template_template_param {
            self.set_string(entry, DW_AT_GNU_template_name, node.string("value").as_deref());
        } else {
            self.set_type(entry, node.node("type"));
            self.set(entry, DW_AT_const_value, self.constant(node, "value", node.node("type")));
        }
    }
}
