//! The bytes of the layout's sections, and their relocations.

use base::{IndexVec, index_vec};
use object::BigEndian;
use object::elf::RelocationType;
use object::write::elf::{Encoder, Rel};
use rtl::unit::{Linkage, Piece};

use super::symbol_table::{Anchor, SymbolTable};
use crate::layout::{Contents, Fixup, Item, Layout, Resolution, SectionId, SymbolId};
use crate::section::{MERGE, NOBITS};
use crate::{Field, RelocationKind};

pub(super) fn write(
    layout: &Layout,
    fixups: &Resolved,
    file: &mut [u8],
    offset_of: impl Fn(SectionId) -> usize,
) {
    for item in layout.items.iter().filter(|item| layout.sections[item.section].kind != NOBITS) {
        write_contents(&item.contents, &mut file[offset_of(item.section) + item.offset as usize..]);
    }
    for &Patch { section, offset, field, value } in &fixups.patches {
        let bytes = &mut file[offset_of(section) + offset as usize..];
        field.fill(bytes, value).expect("the layout has checked each value");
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

/// What became of the layout's fixups.
#[derive(Default)]
pub(super) struct Resolved {
    relocations: IndexVec<SectionId, Vec<Entry>>,
    patches: Vec<Patch>,
}

/// A field whose value is known.
struct Patch {
    section: SectionId,
    offset: u32,
    field: Field,
    value: i64,
}

#[derive(Clone, Copy)]
struct Entry {
    offset: u32,
    kind: RelocationKind,
    anchor: Anchor,
    addend: i64,
}

impl Resolved {
    #[inline]
    pub fn add(&mut self, layout: &Layout, item: &Item, fixup: &Fixup, resolution: Resolution) {
        let (section, offset) = (item.section, (item.offset + fixup.offset) as u32);
        match resolution {
            Resolution::Value(value) => {
                self.patches.push(Patch { section, offset, field: fixup.kind.field(), value })
            }
            Resolution::Relocation { kind, addend } => {
                if self.relocations.is_empty() {
                    self.make_room(layout);
                }
                let (anchor, addend) = anchor(layout, kind, fixup.target, addend);
                self.relocations[section].push(Entry { offset, kind, anchor, addend });
            }
        }
    }

    #[cold]
    fn make_room(&mut self, layout: &Layout) {
        let mut counts: IndexVec<SectionId, usize> = index_vec![0; layout.sections.len()];
        layout.items.iter().for_each(|item| counts[item.section] += item.fixups.len());
        self.relocations = counts.into_iter().map(Vec::with_capacity).collect();
    }

    /// Linkers expect relocations in the order of their offsets.
    pub fn sort(&mut self) {
        self.relocations.iter_mut().for_each(|entries| entries.sort_by_key(|entry| entry.offset));
    }

    pub fn count(&self, section: SectionId) -> usize {
        self.relocations.get(section).map_or(0, Vec::len)
    }

    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        self.relocations.iter().flatten().map(|entry| entry.anchor)
    }

    pub fn write(
        &self,
        section: SectionId,
        symbols: &SymbolTable,
        encoder: Encoder<BigEndian>,
        mut out: &mut [u8],
    ) {
        for entry in &self.relocations[section] {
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
