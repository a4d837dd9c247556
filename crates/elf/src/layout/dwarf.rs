//! Placing the debug sections, and `.debug_frame` for the functions that `.eh_frame` leaves out.

use std::borrow::Cow;
use std::convert::Infallible;

use gimli::SectionId as Kind;
use gimli::write::{Address, DebugFrame, FrameTable, Relocation, RelocationTarget};
use rtl::Align;
use rtl::unit::{Global, Name, SymbolKind};

use super::eh_frame::{entry, plain_common_entry};
use super::functions::procedure;
use super::{Builder, Contents, Fixup, ItemId, Section, SymbolId};
use crate::section::STRINGS;
use crate::{Dwarf, DwarfSection, RelocationKind, Unit};

/// What relocations are counted from.
struct Anchors {
    functions: Vec<SymbolId>,
    sections: Vec<(Kind, SymbolId)>,
}

impl<'a> Builder<'a> {
    pub(super) fn dwarf(&mut self, unit: &Unit<'a>, dwarf: &'a Dwarf, bodies: &[ItemId]) {
        self.owner = None;
        let mut placed = Vec::new();
        let Ok(()) = dwarf.for_each(|kind, section| {
            placed.extend(
                self.debug_item(kind, section.bytes.slice().into()).map(|item| (kind, item, section)),
            );
            Ok::<_, Infallible>(())
        });
        let frames = debug_frame(unit);
        let item = self.debug_item(Kind::DebugFrame, frames.bytes.slice().to_vec().into());
        placed.extend(item.map(|item| (Kind::DebugFrame, item, &frames)));

        // A function's name might lead to another unit's definition, so these have none.
        let functions = bodies.iter().map(|&body| self.label(body, 0)).collect();
        let sections = placed.iter().map(|&(kind, item, _)| (kind, self.label(item, 0))).collect();
        let anchors = Anchors { functions, sections };
        for (_, item, section) in placed {
            let fixups = section.relocations.iter().map(|each| self.debug_fixup(unit, &anchors, each));
            self.layout.items[item].fixups = fixups.collect();
        }
    }

    fn debug_item(&mut self, kind: Kind, bytes: Cow<'a, [u8]>) -> Option<ItemId> {
        let section = match kind {
            _ if bytes.is_empty() => return None,
            Kind::DebugStr => self.merged_section(kind.name(), STRINGS, 1),
            _ => self.section(Section::named(Name::new(kind.name()), 0)),
        };
        Some(self.item(section, Align::BYTE, bytes.len() as u64, Contents::Bytes(bytes)))
    }

    /// The linker puts the units' sections end to end, so no field is known to be aligned.
    fn debug_fixup(&mut self, unit: &Unit, anchors: &Anchors, relocation: &Relocation) -> Fixup {
        let &Relocation { offset, size, target, mut addend, .. } = relocation;
        let mut kind = RelocationKind::data(size, false);
        let target = match target {
            RelocationTarget::Section(section) => {
                let &(_, start) =
                    anchors.sections.iter().find(|each| each.0 == section).expect("it has contents");
                match self.layout.item_of(start).filter(|_| section == Kind::DebugStr) {
                    // The linker moves each string by itself, so each needs a label.
                    Some((strings, _)) => self.label(strings, std::mem::take(&mut addend) as u64),
                    None => start,
                }
            }
            RelocationTarget::Symbol(index) if index < anchors.functions.len() => anchors.functions[index],
            RelocationTarget::Symbol(index) => {
                let (Global::Data(header, _) | Global::Alias { header, .. }) =
                    unit.globals[index - anchors.functions.len()]
                else {
                    unreachable!("only a definition has an address")
                };
                if header.kind == SymbolKind::ThreadLocal {
                    kind = if size == 8 { RelocationKind::TlsDtpoff64 } else { RelocationKind::TlsDtpoff32 };
                }
                self.symbol(&header.name)
            }
        };
        Fixup { addend, ..Fixup::new(offset as u64, kind, target) }
    }
}

fn debug_frame(unit: &Unit) -> DwarfSection {
    let mut table = FrameTable::default();
    let common = table.add_cie(plain_common_entry(unit.options));
    for (symbol, function) in unit.functions.iter().enumerate() {
        if !function.code.has_unwind_table && !function.code.has_unread_text() {
            table.add_fde(common, entry(&procedure(function.code), Address::Symbol { symbol, addend: 0 }));
        }
    }
    let mut section = DebugFrame(DwarfSection::default());
    table.write_debug_frame(&mut section).expect("offsets are sorted and aligned");
    section.0
}
