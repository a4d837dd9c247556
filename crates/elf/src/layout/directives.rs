//! Placing what assembly text put in sections or said about symbols.

use rtl::Align;
use rtl::unit::{Linkage, Name, SymbolKind};

use super::functions::Scope;
use super::{Builder, Contents, Definition, Fixup, ItemId, Section, SectionId, Unwind};
use crate::assembly::{Directives, Fragment, SectionRequest, SymbolDirective};
use crate::section::{GROUP, STRINGS};
use crate::{Code, ErrorKind, RelocationKind, Target};

impl<'a> Builder<'a> {
    pub(super) fn module_assembly(&mut self, code: &'a Code) {
        let text = self.section(Section::named(Name::new(".text"), 0));
        self.scope(code, text, None, Vec::new());
    }

    pub(super) fn directives(&mut self, scope: &Scope<'a>, directives: &'a Directives, own: SectionId) {
        for fragment in &directives.fragments {
            let section =
                fragment.section.as_ref().map_or(own, |request| self.requested_section(request, own));
            let bytes = fragment.bytes.len() as u64 + u64::from(fragment.zeros);
            let item =
                self.item(section, Align::of(1 << fragment.align_log2), bytes, Contents::Fragment(fragment));
            let unwinds = fragment.procedures.iter().cloned();
            self.layout.unwinds.extend(unwinds.map(|procedure| Unwind { item, procedure, handling: None }));
        }
        for (index, fragment) in directives.fragments.iter().enumerate() {
            self.fragment_fixups(scope, fragment, scope.first_fragment + index);
        }
        for &(name, directive) in &directives.symbols {
            self.symbol_directive(scope, &scope.code.names[name], directive);
        }
        self.layout.identities.extend(directives.identities.iter().map(Vec::as_slice));
        for &(number, is_scratch) in &directives.registers {
            if self.layout.registers.insert(number, is_scratch) == Some(!is_scratch) {
                self.fail(ErrorKind::DefinedTwice(Name::new(format!("%g{number}"))));
            }
        }
    }

    /// `.comment` starts with an empty string.
    pub(super) fn comment(&mut self) {
        let strings = std::mem::take(&mut self.layout.identities);
        if !strings.is_empty() {
            let bytes = [&[0][..], &strings.join(&0), &[0]].concat();
            let section = self.merged_section(".comment", STRINGS, 1);
            self.item(section, Align::BYTE, bytes.len() as u64, Contents::Bytes(bytes.into()));
        }
    }

    /// A request with the group flag and no group joins the group of `own`, if that has one.
    fn requested_section(&mut self, request: &SectionRequest, own: SectionId) -> SectionId {
        let mut wanted = Section::named(request.name.clone(), request.flags.unwrap_or(0));
        let inherited = self.layout.sections[own].group.filter(|_| wanted.has(GROUP));
        wanted.group = self.group(request.group.as_ref()).or(inherited);
        wanted.entry_bytes = request.entry_bytes;
        let known = self.sections.get(&wanted.key()).copied();
        match known {
            Some(section) if request.flags.is_none() => section,
            _ => {
                let known_kind = known.map(|section| self.layout.sections[section].kind);
                self.section(Section { kind: request.kind.or(known_kind).unwrap_or(wanted.kind), ..wanted })
            }
        }
    }

    fn fragment_fixups(&mut self, scope: &Scope<'a>, fragment: &Fragment, item: ItemId) {
        for (relocation, minus) in &fragment.relocations {
            let minus = minus.map(|minus| self.target(scope, minus));
            let mut fixup = Fixup { minus, ..self.fixup(scope, relocation) };
            let item = &mut self.layout.items[item];
            // Only now is it known where in its section the fragment starts.
            let bytes = fixup.kind.field().bytes();
            if fixup.kind == RelocationKind::data(bytes, true) {
                let aligned = (item.offset + fixup.offset).is_multiple_of(bytes.into());
                fixup.kind = RelocationKind::data(bytes, aligned);
            }
            item.fixups.push(fixup);
        }
    }

    fn symbol_directive(&mut self, scope: &Scope<'a>, name: &Name, directive: SymbolDirective) {
        let id = self.symbol(name);
        let symbol = &mut self.layout.symbols[id];
        match directive {
            SymbolDirective::Define { target, addend } => {
                let is_place = matches!(target, Target::Code(_) | Target::Fragment { .. }) && addend == 0;
                let target = self.target(scope, target);
                let place = self.layout.symbols[target].definition;
                self.define(name, if is_place { place } else { Definition::Alias { target, addend } });
            }
            // Each statement may set a name for its own use.
            SymbolDirective::Absolute(value) => match symbol.definition {
                Definition::Absolute(earlier) => symbol.is_ambiguous |= earlier != value,
                _ => _ = self.define(name, Definition::Absolute(value)),
            },
            SymbolDirective::Common { bytes, align_log2 } => {
                let symbol = self.define_common(name, bytes, Align::of(1 << align_log2));
                symbol.stated_linkage = Some(Linkage::Common);
                symbol.kind = Some(SymbolKind::Object);
            }
            SymbolDirective::Global => {
                symbol.used = true;
                if !matches!(symbol.stated_linkage, Some(Linkage::Weak | Linkage::Common)) {
                    symbol.stated_linkage = Some(Linkage::Global);
                }
            }
            SymbolDirective::Weak => symbol.stated_linkage = Some(Linkage::Weak),
            SymbolDirective::Local => symbol.stated_linkage = Some(Linkage::Internal),
            SymbolDirective::Visibility(visibility) => symbol.visibility = visibility,
            SymbolDirective::Kind(kind) => symbol.kind = Some(kind),
            SymbolDirective::Size(bytes) => symbol.bytes = Some(bytes),
            SymbolDirective::Version(versioned) => {
                self.layout.versions.push((id, &scope.code.names[versioned]))
            }
        }
    }
}
