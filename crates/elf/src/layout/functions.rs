//! Placing a function with its jump tables, and giving names to what its code refers to.

use rtl::Align;
use rtl::unit::{Bindings, Name};
use rustc_hash::FxHashMap;

use super::{Builder, Contents, Definition, Fixup, ItemId, SectionId, SymbolId, Unwind};
use crate::assembly::Procedure;
use crate::section::{ALLOCATE, EXECUTE};
use crate::{Code, Function, Relocation, RelocationKind, Target, cfi};

/// Where the parts of one [`Code`] went.
#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub code: &'a Code,
    /// Module-level assembly has neither bindings nor a body.
    pub function: Option<(&'a Bindings, ItemId)>,
    pub jump_tables: Vec<SymbolId>,
    /// The fragments are consecutive items.
    pub first_fragment: ItemId,
}

impl<'a> Builder<'a> {
    pub(super) fn function(&mut self, function: Function<'a>) -> ItemId {
        let Function { header, bindings, code } = function;
        self.owner = Some(&header.name);
        let (name, separate) = (header.section.as_ref(), self.layout.options.function_sections);
        let section = self.section_for(header, name, ".text", ALLOCATE | EXECUTE, separate);
        let section = self.section(section);
        let align = header.align.max(Align::of(4)).max(Align::of(1 << code.align_log2));
        let body = self.item(section, align, code.bytes().into(), Contents::Code(code));
        self.define_item(&header.name, body);
        self.define_blocks(function, body);
        self.unwind(function, body);

        let jump_tables =
            code.jump_tables.iter().map(|table| self.jump_table(function, body, table)).collect();
        let scope = self.scope(code, section, Some((bindings, body)), jump_tables);
        // A function names most of its symbols several times.
        let mut known = vec![None; bindings.symbols.len()];
        let fixup = |relocation: &Relocation| match *relocation {
            Relocation { offset, kind, target: Target::Symbol(symbol), addend }
                if !kind.calls_tls_helper() =>
            {
                let target =
                    known[symbol.index()].get_or_insert_with(|| self.reference(&bindings.symbols[symbol]));
                Fixup { addend, ..Fixup::new(offset.into(), kind, *target) }
            }
            _ => self.fixup(&scope, relocation),
        };
        let fixups = code.relocations.iter().map(fixup).collect();
        self.layout.items[body].fixups = fixups;
        body
    }

    /// Places the rest of what a [`Code`] brings.
    pub(super) fn scope(
        &mut self,
        code: &'a Code,
        own_section: SectionId,
        function: Option<(&'a Bindings, ItemId)>,
        jump_tables: Vec<SymbolId>,
    ) -> Scope<'a> {
        if self.layout.options.is_64_bit() {
            self.used_registers |= code.global_registers;
        }
        self.layout.extension = self.layout.extension.max(code.extension);
        self.capabilities |= code.capabilities;
        let scope = Scope { code, function, jump_tables, first_fragment: self.layout.items.next_idx() };
        if let Some(directives) = &code.directives {
            self.directives(&scope, directives, own_section);
        }
        self.scopes.extend((!code.texts.is_empty()).then(|| scope.clone()));
        scope
    }

    fn define_blocks(&mut self, function: Function<'a>, body: ItemId) {
        let offsets: FxHashMap<_, _> = function.code.block_offsets.iter().copied().collect();
        for (name, block) in &function.bindings.labels {
            if let Some(&offset) = offsets.get(block) {
                let label = self.block_label(&function.header.name, name);
                self.layout.symbols[label].definition = Definition::At { item: body, offset: offset.into() };
            }
        }
    }

    fn unwind(&mut self, function: Function<'a>, body: ItemId) {
        let code = function.code;
        if code.has_unwind_table {
            let handling =
                code.exceptions.as_ref().map(|exceptions| self.handling(function, body, exceptions));
            self.layout.unwinds.push(Unwind { item: body, procedure: procedure(code), handling });
        }
    }

    fn jump_table(&mut self, function: Function<'a>, body: ItemId, entries: &[u32]) -> SymbolId {
        let section =
            self.section_beside(function.header, ".rodata", 0, self.layout.options.function_sections);
        let section = self.section(section);
        let item = self.item(section, Align::of(4), 4 * entries.len() as u64, Contents::ZEROS);
        let table = self.label(item, 0);
        let fixups = entries.iter().zip((0..).step_by(4)).map(|(&entry, offset)| Fixup {
            minus: Some(table),
            ..Fixup::new(offset, RelocationKind::Data32, self.label(body, entry.into()))
        });
        self.layout.items[item].fixups = fixups.collect();
        table
    }

    pub(super) fn fixup(&mut self, scope: &Scope<'a>, relocation: &Relocation) -> Fixup {
        let &Relocation { offset, kind, target, addend } = relocation;
        if kind.calls_tls_helper() {
            // The relocation names the variable, and the linker looks for the helper among the symbols.
            let helper = self.symbol(&Name::new(RelocationKind::TLS_HELPER));
            self.layout.symbols[helper].used = true;
        }
        Fixup { addend, ..Fixup::new(offset.into(), kind, self.target(scope, target)) }
    }

    pub(super) fn target(&mut self, scope: &Scope<'a>, target: Target) -> SymbolId {
        match (target, scope.function) {
            (Target::Symbol(symbol), Some((bindings, _))) => self.reference(&bindings.symbols[symbol]),
            (Target::Code(offset), Some((_, body))) => self.label(body, offset.into()),
            (Target::Named(name), _) => self.symbol(&scope.code.names[name]),
            (Target::Constant(constant), _) => self.constant(&scope.code.constants[constant]),
            (Target::JumpTable(table), _) => scope.jump_tables[table.index()],
            (Target::Fragment { fragment, offset }, _) => {
                self.label(scope.first_fragment + usize::from(fragment), offset.into())
            }
            (Target::Symbol(_) | Target::Code(_) | Target::Label(_), _) => {
                unreachable!("{target:?} has no meaning until it is placed in a function")
            }
        }
    }
}

/// A function's unwind table, with what its inline assembly adds.
pub(super) fn procedure(code: &Code) -> Procedure {
    let mut cfi = cfi::instructions(&code.frame_rows);
    if let Some(directives) = &code.directives {
        cfi.extend(&directives.cfi);
        cfi.sort_by_key(|&(offset, _)| offset);
    }
    Procedure { range: 0..code.bytes(), cfi, signal_frame: false }
}
