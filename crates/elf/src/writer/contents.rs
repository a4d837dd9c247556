//! The bytes of the layout's sections, and their relocations.

use base::{IndexVec, index_vec};
use object::BigEndian;
use object::elf::RelocationType;
use object::write::elf::{Encoder, Rel};
use rtl::unit::{Linkage, Piece};

use super::symbol_table::{Anchor, SymbolTable};
use crate::RelocationKind;
use crate::layout::{Contents, Layout, Resolution, SectionId, SymbolId};
use crate::section::{MERGE, NOBITS};

pub(super) fn write(layout: &Layout, file: &mut [u8], offset_of: impl Fn(SectionId) -> usize) {
    for item in layout.items.iter().filter(|item| layout.sections[item.section].kind != NOBITS) {
        let bytes = &mut file[offset_of(item.section) + item.offset as usize..];
        write_contents(&item.contents, bytes);
        for fixup in &item.fixups {
            if let Ok(Resolution::Value(value)) = layout.resolve(item, fixup) {
                let field = &mut bytes[fixup.offset as usize..];
                fixup.kind.field().fill(field, value).expect("the layout has checked each value");
            }
        }
    }
}

fn write_contents(contents: &Contents, out: &mut [u8]) {
    let mut copy = |offset: usize, bytes: &[u8]| out[offset..][..bytes.len()].copy_from_slice(bytes);
    match contents {
        Contents::Code(code) => {
            for (bytes, word) in out.as_chunks_mut().0.iter_mut().zip(&code.words) {
                *bytes = word.to_be_bytes();
            }
        }
        Contents::Pieces(pieces) => {
            let mut offset = 0;
            for piece in *pieces {
                if let Piece::Bytes(bytes) = piece {
                    copy(offset, bytes);
                }
                offset += piece.bytes() as usize;
            }
        }
        Contents::Fragment(fragment) => copy(0, &fragment.bytes),
        Contents::Bytes(bytes) => copy(0, bytes),
        Contents::ExceptionTable { bytes, .. } => copy(0, bytes),
    }
}

pub(super) struct Relocations(IndexVec<SectionId, Vec<Entry>>);

#[derive(Clone, Copy)]
struct Entry {
    offset: u32,
    kind: RelocationKind,
    anchor: Anchor,
    addend: i64,
}

impl Relocations {
    pub fn collect(layout: &Layout) -> Relocations {
        let mut sections = index_vec![Vec::new(); layout.sections.len()];
        for item in &layout.items {
            for fixup in &item.fixups {
                if let Ok(Resolution::Relocation { kind, addend }) = layout.resolve(item, fixup) {
                    let (anchor, addend) = anchor(layout, kind, fixup.target, addend);
                    let offset = (item.offset + fixup.offset) as u32;
                    sections[item.section].push(Entry { offset, kind, anchor, addend });
                }
            }
        }
        // Linkers expect the order of the offsets.
        sections.iter_mut().for_each(|entries: &mut Vec<Entry>| entries.sort_by_key(|entry| entry.offset));
        Relocations(sections)
    }

    pub fn count(&self, section: SectionId) -> usize {
        self.0[section].len()
    }

    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.0.iter().flatten().map(|entry| entry.anchor)
    }

    pub fn write(
        &self,
        section: SectionId,
        symbols: &SymbolTable,
        encoder: Encoder<BigEndian>,
        mut out: &mut [u8],
    ) {
        for entry in &self.0[section] {
            let relocation = Rel {
                r_offset: entry.offset.into(),
                r_sym: symbols.index(entry.anchor),
                r_type: RelocationType(entry.kind as u32),
                r_addend: entry.addend,
            };
            encoder.relocation(&mut out, true, &relocation);
        }
    }
}

/// A private symbol gives way to its section where that means the same. In a merged section it does not if
/// there is an addend, which might reach into another entry.
fn anchor(layout: &Layout, kind: RelocationKind, target: SymbolId, addend: i64) -> (Anchor, i64) {
    if layout.symbols[target].linkage() == Linkage::Private
        && layout.is_fixed_place(target)
        && !kind.needs_symbol()
        && let Some((section, offset)) = layout.address_of(target)
        && (addend == 0 || !layout.sections[section].has(MERGE))
    {
        return (Anchor::Section(section), addend.wrapping_add_unsigned(offset));
    }
    (Anchor::Symbol(target), addend)
}
