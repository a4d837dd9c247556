//! Debug sections as gimli writes them, with their addresses still open.

use gimli::BigEndian;
use gimli::write::{EndianVec, RelocateWriter, Relocation, Sections};

/// An address's symbol is a position in the unit's functions, followed by its globals. That of a thread-local
/// variable stands for its offset in the thread's block.
pub type Dwarf = Sections<DwarfSection>;

#[derive(Clone, Debug)]
pub struct DwarfSection {
    pub bytes: EndianVec<BigEndian>,
    pub relocations: Vec<Relocation>,
}

impl Default for DwarfSection {
    fn default() -> DwarfSection {
        DwarfSection { bytes: EndianVec::new(BigEndian), relocations: Vec::new() }
    }
}

impl RelocateWriter for DwarfSection {
    type Writer = EndianVec<BigEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}
