//! DWARF from a module's metadata and its functions' code.
//!
//! Each function is first studied by itself, on any thread: its [`scopes`] with their variables, and its
//! [`lines`]. Then one thread gathers the results into gimli's units. A node gets its entry when something first
//! refers to it, and each compile unit has its own entries, so none refers to another.

mod constants;
mod declarations;
mod expressions;
mod files;
mod functions;
mod globals;
mod lines;
mod scopes;
mod types;
mod unit;

use std::ops::Range;

use elf::{Code, DwarfSection};
use gimli::write::{Address, Dwarf};
use gimli::{Encoding, Format};
use rayon::prelude::*;
use rtl::unit::Name;
use rustc_hash::FxHashMap;

use self::expressions::Symbols;
use self::lines::Row;
use self::scopes::Scopes;
use self::unit::Unit;
use crate::Tracks;
use crate::metadata::{Metadata, NodeRef};

/// LLVM's choice for a module that names none.
const DEFAULT_VERSION: u64 = 4;

/// What is known of one of the unit's functions.
pub struct Function<'a> {
    /// `None` if it has no debug information.
    pub tracks: Option<&'a Tracks>,
    /// Sorted by offset.
    pub transfers: Vec<Transfer>,
}

/// An instruction that may send control elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transfer {
    pub offset: u32,
    pub is_call: bool,
    /// Whether the next word belongs to it.
    pub has_delay_slot: bool,
    /// An offset in the same function.
    pub target: Option<u32>,
}

/// `functions` has an element for each of the unit's. `variables` has the text of the item of each global variable.
/// Gives `None` if the metadata asks for nothing.
pub fn write<'a>(
    metadata: &Metadata<'a>,
    object: &elf::Unit,
    functions: &[Function<'a>],
    variables: &[(&Name, &str)],
) -> Result<Option<elf::Dwarf>, gimli::write::Error> {
    let version = metadata.module_flag("Dwarf Version").unwrap_or(DEFAULT_VERSION).clamp(2, 5) as u16;
    let encoding = Encoding { format: Format::Dwarf32, version, address_size: object.options.word_bytes() };
    let symbols = Symbols::new(object);
    let studies = functions.par_iter().enumerate().filter_map(|(symbol, function)| {
        Study::new(metadata, &symbols, symbol, object.functions[symbol].code, function)
    });
    let mut by_unit: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for study in studies.collect::<Vec<_>>() {
        by_unit.entry(study.unit).or_default().push(study);
    }
    let addresses = globals::addresses(metadata, &symbols, variables);

    let mut dwarf = Dwarf::new();
    for node in metadata.named("llvm.dbg.cu").into_iter().flat_map(|list| metadata.fields(list).members()) {
        let (fields, studies) = (metadata.fields(node), by_unit.remove(&node).unwrap_or_default());
        if let Some(mut unit) = Unit::new(metadata, &fields, encoding, &mut dwarf.strings) {
            unit.note_instances(&studies);
            unit.globals(&fields, &addresses);
            unit.functions(studies);
            dwarf.units.add(unit.finish());
        }
    }
    if dwarf.units.count() == 0 {
        return Ok(None);
    }
    let mut sections = elf::Dwarf::new(DwarfSection::default());
    dwarf.write(&mut sections)?;
    // Freeing the entries takes a while, and the object need not wait for it.
    rayon::spawn(|| drop(dwarf));
    symbols.mark_thread_offsets(&mut sections.debug_info)?;
    Ok(Some(sections))
}

/// All that can be said of a function without knowing the others.
struct Study<'a> {
    unit: NodeRef<'a>,
    symbol: usize,
    bytes: u32,
    scopes: Scopes<'a>,
    rows: Vec<Row<'a>>,
}

impl<'a> Study<'a> {
    fn new(
        metadata: &Metadata<'a>,
        symbols: &Symbols,
        symbol: usize,
        code: &Code,
        function: &Function<'a>,
    ) -> Option<Study<'a>> {
        let tracks = function.tracks.filter(|_| !code.words.is_empty())?;
        let node = metadata.node(tracks.marks.subprogram.as_ref()?)?;
        let subprogram = metadata.subprogram(node)?;
        let unit = subprogram.unit?;
        let mut finder = scopes::Finder::new(metadata, &tracks.marks, node);
        let lines = lines::table(&mut finder, &subprogram, code, &function.transfers);
        finder.variables(tracks, |whereabouts| expressions::site(symbols, symbol, whereabouts));
        finder.labels(&lines.starts);
        let scopes = finder.finish();
        Some(Study { unit, symbol, bytes: code.bytes(), scopes, rows: lines.rows })
    }
}

fn address(symbol: usize, offset: u32) -> Address {
    Address::Symbol { symbol, addend: offset.into() }
}

/// Of byte offsets in a function.
type Span = Range<u32>;
