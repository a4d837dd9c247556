//! Which fixups have a value already, and which need the linker.

use rtl::unit::{Linkage, SymbolKind};

use super::{Builder, Definition, Fixup, Item, Layout, SymbolId};
use crate::section::MERGE;
use crate::{Error, ErrorKind, RelocationKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resolution {
    Value(i64),
    /// Against the fixup's target.
    Relocation {
        kind: RelocationKind,
        addend: i64,
    },
}

impl Layout<'_> {
    #[inline]
    pub fn resolve(&self, item: &Item, fixup: &Fixup) -> Result<Resolution, ErrorKind> {
        let Fixup { mut kind, addend, .. } = *fixup;
        let here = item.offset.wrapping_add(fixup.offset);
        let value = |to: u64, from: u64| addend.wrapping_add_unsigned(to.wrapping_sub(from));

        if let Some(minus) = fixup.minus {
            let (section, from) = self.address_of(minus).ok_or(ErrorKind::DifferenceAcrossSections)?;
            return match self.address_of(fixup.target) {
                Some((other, to)) if other == section && self.move_together(fixup.target, minus) => {
                    Ok(Resolution::Value(value(to, from)))
                }
                _ if section == item.section => {
                    let kind = RelocationKind::distance(kind.field().bytes());
                    Ok(Resolution::Relocation { kind, addend: value(here, from) })
                }
                _ => Err(ErrorKind::DifferenceAcrossSections),
            };
        }
        // Inline assembly may use a number that other assembly text gave a name.
        let (root, further) = self.root_of(fixup.target);
        if let Definition::Absolute(number) = self.symbols[root].definition
            && self.symbols[fixup.target].linkage() != Linkage::Weak
            && let Some(part) = kind.part_of(number.wrapping_add(further).wrapping_add(addend))
        {
            return Ok(Resolution::Value(part));
        }
        if kind.is_distance() && self.is_fixed_place(fixup.target) {
            match self.address_of(fixup.target) {
                Some((section, to)) if section == item.section => {
                    return Ok(Resolution::Value(value(to, here)));
                }
                _ if kind == RelocationKind::Wplt30 => kind = RelocationKind::Wdisp30,
                _ => {}
            }
        }
        Ok(Resolution::Relocation { kind, addend })
    }

    /// Whether the symbol means its own definition, whatever else is linked and loaded.
    pub(crate) fn is_fixed_place(&self, symbol: SymbolId) -> bool {
        let symbol = &self.symbols[symbol];
        symbol.is_local() && symbol.kind != Some(SymbolKind::IndirectFunction)
    }

    /// Whether the linker keeps the distance between two symbols of one section.
    fn move_together(&self, target: SymbolId, minus: SymbolId) -> bool {
        let item = |symbol| self.item_of(symbol).map(|(item, _)| item);
        let is_merged = item(target).is_some_and(|item| self.sections[self.items[item].section].has(MERGE));
        item(target) == item(minus) || !is_merged && self.symbols[target].linkage() != Linkage::Weak
    }

    fn check(&self, item: &Item, fixup: &Fixup) -> Result<Resolution, ErrorKind> {
        for symbol in [Some(fixup.target), fixup.minus].into_iter().flatten() {
            let symbol = &self.symbols[symbol];
            let Some(name) = &symbol.name else { continue };
            if symbol.definition == Definition::Undefined && symbol.is_local() {
                return Err(ErrorKind::Undefined(name.clone()));
            }
            if symbol.is_ambiguous {
                return Err(ErrorKind::DefinedTwice(name.clone()));
            }
        }
        let resolution = self.resolve(item, fixup)?;
        if let Resolution::Value(value) = resolution {
            fixup.kind.field().encode(value)?;
        }
        Ok(resolution)
    }
}

impl Builder<'_> {
    pub(super) fn check_fixups(&mut self, mut resolved: impl FnMut(&Layout, &Item, &Fixup, Resolution)) {
        let layout = &mut self.layout;
        for fixup in layout.items.iter_mut().flat_map(|item| &mut item.fixups) {
            // An alias that only renames an undefined symbol cannot be in the symbol table itself.
            if let Definition::Alias { target, addend } = layout.symbols[fixup.target].definition
                && matches!(layout.symbols[target].definition, Definition::Undefined | Definition::Common(_))
            {
                fixup.target = target;
                fixup.addend = fixup.addend.wrapping_add(addend);
            }
            let target = &mut layout.symbols[fixup.target];
            (target.used, target.is_in_fixup) = (true, true);
            if fixup.kind.is_thread_local() {
                target.kind = Some(SymbolKind::ThreadLocal);
            }
        }

        let mut errors = Vec::new();
        for item in &layout.items {
            for fixup in &item.fixups {
                match layout.check(item, fixup) {
                    Ok(resolution) => resolved(layout, item, fixup, resolution),
                    Err(kind) => errors.push(Error { symbol: item.owner.cloned(), kind }),
                }
            }
        }
        layout.errors.append(&mut errors);
    }
}
