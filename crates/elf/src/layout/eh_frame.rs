//! `.eh_frame`, written by gimli.

use gimli::constants::DwEhPe;
use gimli::write::{
    Address, CallFrameInstruction, CommonInformationEntry, EhFrame, EndianVec, FrameDescriptionEntry,
    FrameTable, Writer,
};
use gimli::{BigEndian, Encoding, Format, Register};
use rtl::Align;
use rtl::unit::Name;
use rustc_hash::FxHashMap;

use super::{Builder, Contents, Fixup, POINTER_ENCODING, Section, SymbolId, TABLE_ENCODING};
use crate::assembly::Procedure;
use crate::cfi::{RETURN_ADDRESS, STACK_POINTER};
use crate::section::ALLOCATE;
use crate::{Cfi, Options, RelocationKind};

impl Builder<'_> {
    pub(super) fn eh_frame(&mut self) {
        let unwinds = std::mem::take(&mut self.layout.unwinds);
        if unwinds.is_empty() {
            return;
        }
        let options = self.layout.options;
        let mut table = FrameTable::default();
        let mut common_entries = FxHashMap::default();
        for unwind in &unwinds {
            let key = (unwind.handling.map(|handling| handling.personality), unwind.procedure.signal_frame);
            let common = *common_entries
                .entry(key)
                .or_insert_with(|| table.add_cie(common_entry(options, key.0, key.1)));
            let start = self.label(unwind.item, unwind.procedure.range.start.into());
            let mut entry = entry(&unwind.procedure, address(start));
            entry.lsda = unwind.handling.map(|handling| address(handling.table));
            table.add_fde(common, entry);
        }

        let mut output = EhFrame(Output { bytes: EndianVec::new(BigEndian), fixups: Vec::new() });
        table.write_eh_frame(&mut output).expect("offsets are sorted and aligned");
        let (bytes, fixups) = (output.0.bytes.into_vec(), output.0.fixups);
        self.owner = None;
        let section = self.section(Section::named(Name::new(".eh_frame"), ALLOCATE));
        let align = Align::of(options.word_bytes().into());
        let item = self.item(section, align, bytes.len() as u64, Contents::Bytes(bytes.into()));
        self.layout.items[item].fixups = fixups;
    }
}

pub(super) fn plain_common_entry(options: Options) -> CommonInformationEntry {
    let word = options.word_bytes();
    let encoding = Encoding { address_size: word, format: Format::Dwarf32, version: 1 };
    let mut entry = CommonInformationEntry::new(encoding, 4, -(word as i8), register(RETURN_ADDRESS));
    entry.add_instruction(CallFrameInstruction::Cfa(register(STACK_POINTER), options.stack_bias()));
    entry
}

fn common_entry(
    options: Options,
    personality: Option<SymbolId>,
    signal_frame: bool,
) -> CommonInformationEntry {
    let mut entry = plain_common_entry(options);
    entry.fde_address_encoding = DwEhPe(TABLE_ENCODING);
    entry.signal_trampoline = signal_frame;
    entry.personality = personality.map(|pointer| (DwEhPe(POINTER_ENCODING), address(pointer)));
    entry.lsda_encoding = personality.map(|_| DwEhPe(TABLE_ENCODING));
    entry
}

pub(super) fn entry(procedure: &Procedure, start: Address) -> FrameDescriptionEntry {
    let range = &procedure.range;
    let mut entry = FrameDescriptionEntry::new(start, range.end - range.start);
    for &(offset, cfi) in &procedure.cfi {
        entry.add_instruction(offset - range.start, instruction(cfi));
    }
    entry
}

fn instruction(cfi: Cfi) -> CallFrameInstruction {
    match cfi {
        Cfi::DefineCfa { register: base, offset } => CallFrameInstruction::Cfa(register(base), offset),
        Cfi::CfaRegister(base) => CallFrameInstruction::CfaRegister(register(base)),
        Cfi::CfaOffset(offset) => CallFrameInstruction::CfaOffset(offset),
        Cfi::Offset { register: saved, offset } => CallFrameInstruction::Offset(register(saved), offset),
        Cfi::Register { register: saved, holder } => {
            CallFrameInstruction::Register(register(saved), register(holder))
        }
        Cfi::Restore(saved) => CallFrameInstruction::Restore(register(saved)),
        Cfi::Undefined(saved) => CallFrameInstruction::Undefined(register(saved)),
        Cfi::SameValue(saved) => CallFrameInstruction::SameValue(register(saved)),
        Cfi::RememberState => CallFrameInstruction::RememberState,
        Cfi::RestoreState => CallFrameInstruction::RestoreState,
        // AArch64 reuses the opcode of `DW_CFA_GNU_window_save`.
        Cfi::WindowSave => CallFrameInstruction::NegateRaState,
    }
}

fn register(number: u8) -> Register {
    Register(number.into())
}

fn address(symbol: SymbolId) -> Address {
    Address::Symbol { symbol: symbol.index(), addend: 0 }
}

/// Turns each pointer, all of which are 32-bit distances, into a fixup.
struct Output {
    bytes: EndianVec<BigEndian>,
    fixups: Vec<Fixup>,
}

impl Writer for Output {
    type Endian = BigEndian;

    fn endian(&self) -> BigEndian {
        BigEndian
    }

    fn len(&self) -> usize {
        self.bytes.len()
    }

    fn write(&mut self, bytes: &[u8]) -> gimli::write::Result<()> {
        self.bytes.write(bytes)
    }

    fn write_at(&mut self, offset: usize, bytes: &[u8]) -> gimli::write::Result<()> {
        self.bytes.write_at(offset, bytes)
    }

    fn write_eh_pointer(&mut self, address: Address, _: DwEhPe, _: u8) -> gimli::write::Result<()> {
        let Address::Symbol { symbol, .. } = address else { return Err(gimli::write::Error::InvalidAddress) };
        self.fixups.push(Fixup::new(self.len() as u64, RelocationKind::Disp32, SymbolId::new(symbol)));
        self.write_u32(0)
    }
}
