//! The directives around contents: sections, alignment, symbols' attributes and unwind information.

use std::fmt::{self, Display};

use elf::layout::{Definition, Item, POINTER_ENCODING, SectionId, SymbolId, TABLE_ENCODING, Unwind};
use elf::{Cfi, section};
use rtl::unit::{Linkage, Name, SymbolKind, Visibility};

use super::data::string;
use super::names::is_plain;
use super::{Listing, line};

impl Listing<'_> {
    pub(super) fn preamble(&mut self) {
        if let Some(file) = self.layout.source_file {
            line(&mut self.out, format_args!(".file {}", string(file.bytes())));
        }
        for (number, &is_scratch) in &self.layout.registers {
            let role = if is_scratch { "scratch" } else { "ignore" };
            line(&mut self.out, format_args!(".register %g{number}, #{role}"));
        }
        for id in self.layout.symbols.indices() {
            if let Some(stand_in) = self.names.stand_in(id) {
                line(&mut self.out, format_args!(".weakref {stand_in}, {}", self.names.symbol(id)));
            }
        }
    }

    pub(super) fn section(&mut self, id: SectionId) {
        let section = &self.layout.sections[id];
        let name = section.name.bytes();
        if matches!(name, b".text" | b".data" | b".bss")
            && section::conventional(name) == (section.kind, section.flags)
        {
            return line(&mut self.out, format_args!("{}", section.name));
        }
        let letters: String = section::FLAG_LETTERS
            .iter()
            .filter(|&&(_, flag)| section.has(flag))
            .map(|&(letter, _)| letter)
            .chain(section.associated.map(|_| 'o'))
            .collect();
        let kind = section::KIND_NAMES.iter().find(|&&(_, kind)| kind == section.kind);
        let kind = kind.map_or_else(|| section.kind.to_string(), |&(name, _)| name.into());
        let mut arguments = format!("{}, \"{letters}\", @{kind}", section_name(&section.name));
        if section.has(section::MERGE) {
            arguments += &format!(", {}", section.entry_bytes);
        }
        if let Some(symbol) = section.associated {
            arguments += &format!(", {}", self.names.symbol(symbol));
        }
        if let Some(group) = section.group.map(|group| &self.layout.groups[group]) {
            arguments += &format!(", {}", section_name(&group.signature));
            arguments += if group.deduplicate { ", comdat" } else { "" };
        }
        line(&mut self.out, format_args!(".section {arguments}"));
    }

    pub(super) fn align(&mut self, item: &Item) {
        let bytes = item.align.bytes();
        // Left to itself, the assembler pads code with instructions.
        let fill =
            if bytes > 4 && self.layout.sections[item.section].has(section::EXECUTE) { ", 0" } else { "" };
        if bytes > 1 {
            line(&mut self.out, format_args!(".align {bytes}{fill}"));
        }
    }

    pub(super) fn attributes(&mut self, id: SymbolId) {
        let symbol = &self.layout.symbols[id];
        let name = self.names.symbol(id);
        let binding = match symbol.linkage() {
            Linkage::Global if self.has_unread_text && symbol.definition == Definition::Undefined => None,
            Linkage::Global => Some("global"),
            Linkage::Weak => Some("weak"),
            Linkage::Private | Linkage::Internal | Linkage::Common => None,
        };
        let visibility = match symbol.visibility {
            Visibility::Default => None,
            Visibility::Hidden => Some("hidden"),
            Visibility::Protected => Some("protected"),
        };
        for directive in binding.into_iter().chain(visibility) {
            line(&mut self.out, format_args!(".{directive} {name}"));
        }
        let kind = match symbol.kind {
            Some(SymbolKind::IndirectFunction) => "gnu_indirect_function",
            _ if symbol.linkage() == Linkage::Private => return,
            Some(SymbolKind::Function) => "function",
            Some(SymbolKind::Object) => "object",
            Some(SymbolKind::ThreadLocal) => "tls_object",
            None => return,
        };
        line(&mut self.out, format_args!(".type {name}, @{kind}"));
    }

    pub(super) fn size(&mut self, id: SymbolId, ends_here: bool) {
        let name = self.names.symbol(id);
        match self.layout.symbols[id].bytes.filter(|_| self.layout.is_in_symbol_table(id)) {
            Some(_) if ends_here => line(&mut self.out, format_args!(".size {name}, .-{name}")),
            Some(bytes) => line(&mut self.out, format_args!(".size {name}, {bytes}")),
            None => {}
        }
    }

    /// An alias, a common or absolute symbol, or one that is defined elsewhere or by text.
    pub(super) fn symbol_without_place(&mut self, id: SymbolId) {
        let symbol = &self.layout.symbols[id];
        if symbol.is_defined_by_text {
            // A declaration outside the text may have asked for these.
            if symbol.linkage() == Linkage::Weak || symbol.visibility != Visibility::Default {
                self.attributes(id);
            }
            return;
        }
        let root = self.layout.symbols[self.layout.root_of(id).0].definition;
        let is_defined = matches!(root, Definition::At { .. } | Definition::Absolute(_));
        if !is_defined && !self.layout.is_in_symbol_table(id) {
            return;
        }
        self.attributes(id);
        let name = self.names.symbol(id).to_string();
        match symbol.definition {
            Definition::Alias { target, addend } => {
                line(
                    &mut self.out,
                    format_args!(".set {name}, {}{}", self.names.symbol(target), plus(addend)),
                );
                // Without a size of its own, an alias would take its target's.
                if self.layout.is_in_symbol_table(id) {
                    line(&mut self.out, format_args!(".size {name}, {}", symbol.bytes.unwrap_or(0)));
                }
            }
            Definition::Absolute(value) => line(&mut self.out, format_args!(".set {name}, {value}")),
            Definition::Common(align) => {
                let bytes = symbol.bytes.unwrap_or(0);
                line(&mut self.out, format_args!(".comm {name}, {bytes}, {}", align.bytes()));
            }
            Definition::Undefined | Definition::At { .. } => {}
        }
    }

    pub(super) fn start_procedure(&mut self, unwind: &Unwind) {
        line(&mut self.out, format_args!(".cfi_startproc"));
        if unwind.procedure.signal_frame {
            line(&mut self.out, format_args!(".cfi_signal_frame"));
        }
        if let Some(handling) = unwind.handling {
            let (personality, table) =
                (self.names.symbol(handling.personality), self.names.symbol(handling.table));
            line(&mut self.out, format_args!(".cfi_personality {POINTER_ENCODING:#x}, {personality}"));
            line(&mut self.out, format_args!(".cfi_lsda {TABLE_ENCODING:#x}, {table}"));
        }
    }

    pub(super) fn cfi(&mut self, cfi: Cfi) {
        let mut say = |text: fmt::Arguments| line(&mut self.out, format_args!(".cfi_{text}"));
        match cfi {
            Cfi::DefineCfa { register, offset } => say(format_args!("def_cfa {register}, {offset}")),
            Cfi::CfaRegister(register) => say(format_args!("def_cfa_register {register}")),
            Cfi::CfaOffset(offset) => say(format_args!("def_cfa_offset {offset}")),
            Cfi::Offset { register, offset } => say(format_args!("offset {register}, {offset}")),
            Cfi::Register { register, holder } => say(format_args!("register {register}, {holder}")),
            Cfi::Restore(register) => say(format_args!("restore {register}")),
            Cfi::Undefined(register) => say(format_args!("undefined {register}")),
            Cfi::SameValue(register) => say(format_args!("same_value {register}")),
            Cfi::RememberState => say(format_args!("remember_state")),
            Cfi::RestoreState => say(format_args!("restore_state")),
            Cfi::WindowSave => say(format_args!("window_save")),
        }
    }
}

/// An addend with its sign, or nothing for zero.
pub(super) fn plus(addend: i64) -> impl Display {
    fmt::from_fn(move |f| if addend == 0 { Ok(()) } else { write!(f, "{addend:+}") })
}

fn section_name(name: &Name) -> impl Display {
    fmt::from_fn(move |f| if is_plain(name.bytes()) { name.fmt(f) } else { string(name.bytes()).fmt(f) })
}
