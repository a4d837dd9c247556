//! A function's exception table (its LSDA), which the personality routine reads:
//!
//! ```text
//! header       encodings, the distance to the end of the types, the size of the call sites
//! call sites   start, length, landing pad, first action
//! actions      chains of (selector, distance to the next)
//! types        in reverse: selector 1 is the last
//! filters      lists of selectors, each ended by zero; selector -1 is the first byte
//! ```

use gimli::constants::{DW_EH_PE_indirect, DW_EH_PE_omit, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_uleb128};
use gimli::leb128::write::Leb128;
use rtl::unit::{Comdat, Linkage, Name, SymbolKind, Visibility};
use rtl::{Align, Clause};

use super::{Builder, Contents, Definition, Distance, Fixup, Handling, ItemId, Section, SymbolId};
use crate::section::ALLOCATE;
use crate::{Actions, CallSite, Exceptions, Function, RelocationKind};

/// How tables name a personality routine or a type: by the distance to a word that holds its address. That
/// keeps them read-only and serves every relocation model and code model alike.
pub const POINTER_ENCODING: u8 = DW_EH_PE_indirect.0 | TABLE_ENCODING;

/// How `.eh_frame` names a function or its exception table: by a 32-bit distance.
pub const TABLE_ENCODING: u8 = DW_EH_PE_pcrel.0 | DW_EH_PE_sdata4.0;

/// A place in the function, or in the table that is being written.
type Place = (ItemId, u64);

/// A run of bytes, some of which are distances between places.
#[derive(Default)]
struct Table {
    bytes: Vec<u8>,
    distances: Vec<(u64, Place, Place)>,
}

impl<'a> Builder<'a> {
    pub(super) fn handling(
        &mut self,
        function: Function<'a>,
        body: ItemId,
        exceptions: &Exceptions,
    ) -> Handling {
        let mut pointer_to = |symbol: rtl::Symbol| {
            let symbol = self.reference(&function.bindings.symbols[symbol]);
            self.shared_pointer(symbol)
        };
        let personality = pointer_to(exceptions.personality);
        let types: Vec<_> = exceptions.catch_types.iter().rev().map(|ty| ty.map(&mut pointer_to)).collect();

        let item = self.layout.items.next_idx();
        let (table, types_offset) = write_table(exceptions, body, item);
        let distances = table.distances.iter().map(|&(offset, to, from)| Distance {
            offset,
            bytes: Leb128::unsigned(to.1 - from.1).len() as u8,
            to: self.label(to.0, to.1),
            from: self.label(from.0, from.1),
        });
        let distances = distances.collect();

        let separate = self.layout.options.function_sections;
        let section = self.section_beside(function.header, ".gcc_except_table", ALLOCATE, separate);
        let (section, bytes) = (self.section(section), table.bytes.len() as u64);
        self.item(section, Align::BYTE, bytes, Contents::ExceptionTable { bytes: table.bytes, distances });
        self.layout.items[item].fixups = (types.into_iter().zip((types_offset..).step_by(4)))
            .filter_map(|(ty, offset)| Some(Fixup::new(offset, RelocationKind::Disp32, ty?)))
            .collect();
        Handling { personality, table: self.label(item, 0) }
    }

    /// The word that holds a symbol's address. For a global symbol all objects share one, `DW.ref.NAME`.
    fn shared_pointer(&mut self, target: SymbolId) -> SymbolId {
        if let Some(&pointer) = self.pointers.get(&target) {
            return pointer;
        }
        let symbol = &self.layout.symbols[target];
        let pointer = match &symbol.name {
            Some(name) if !symbol.is_local() => {
                self.global_pointer(Name::new([b"DW.ref.", name.bytes()].concat()), target)
            }
            _ => {
                let section = self.section(Section::named(Name::new(".data.rel.ro"), 0));
                let item = self.pointer(section, target);
                self.label(item, 0)
            }
        };
        self.pointers.insert(target, pointer);
        pointer
    }

    fn global_pointer(&mut self, name: Name, target: SymbolId) -> SymbolId {
        let pointer = self.symbol(&name);
        if self.layout.symbols[pointer].definition == Definition::Undefined {
            let group = self.group(Some(&Comdat { signature: name.clone(), deduplicate: true }));
            let section_name = Name::new([b".data.rel.ro.", name.bytes()].concat());
            let section = self.section(Section { group, ..Section::named(section_name, 0) });
            let item = self.pointer(section, target);
            let symbol = self.define_item(&name, item);
            symbol.stated_linkage = Some(Linkage::Weak);
            symbol.visibility = Visibility::Hidden;
            symbol.kind = Some(SymbolKind::Object);
        }
        pointer
    }
}

/// Also returns the offset of the types, which are left zero.
fn write_table(exceptions: &Exceptions, body: ItemId, item: ItemId) -> (Table, u64) {
    let mut actions = Vec::new();
    let mut filters = Vec::new();
    let first_actions: Vec<_> =
        exceptions.actions.iter().map(|each| write_actions(each, &mut actions, &mut filters)).collect();
    let sites = write_call_sites(&exceptions.calls, &first_actions, body);
    let sites_bytes = sites.len();
    let types_bytes = 4 * exceptions.catch_types.len();

    // Each size is counted from just after its own field.
    let mut table = Table { bytes: vec![DW_EH_PE_omit.0], distances: Vec::new() };
    let write_size = |table: &mut Table, size: u64| {
        let from = table.len() + Leb128::unsigned(size).len() as u64;
        table.distance((item, from + size), (item, from));
    };
    if types_bytes == 0 && filters.is_empty() {
        table.bytes.push(DW_EH_PE_omit.0);
    } else {
        table.bytes.push(POINTER_ENCODING);
        let besides_sites = 1 + Leb128::unsigned(sites_bytes).len() + actions.len() + types_bytes;
        write_size(&mut table, sites_bytes + besides_sites as u64);
    }
    table.bytes.push(DW_EH_PE_uleb128.0);
    write_size(&mut table, sites_bytes);
    table.append(sites);
    table.bytes.extend(actions);
    let types_offset = table.len();
    table.bytes.resize(table.bytes.len() + types_bytes, 0);
    table.bytes.extend(filters);
    (table, types_offset)
}

/// Neighbouring calls with one handler share a record. Those with none need theirs too: to C++, a call that
/// is not listed must not throw.
fn write_call_sites(calls: &[CallSite], first_actions: &[u64], body: ItemId) -> Table {
    let mut sites = Table::default();
    let at = |offset: u32| (body, u64::from(offset));
    for run in calls.chunk_by(|one, next| one.handler == next.handler) {
        let (first, last) = (run[0], run[run.len() - 1]);
        sites.distance(at(first.offset), at(0));
        sites.distance(at(last.end), at(first.offset));
        match first.handler {
            Some(handler) => {
                sites.distance(at(handler.landing_pad), at(0));
                sites.bytes.extend(Leb128::unsigned(first_actions[handler.actions as usize]).bytes());
            }
            None => sites.bytes.extend([0, 0]),
        }
    }
    sites
}

/// Appends a chain, and returns its position counted from one, or zero for a plain cleanup.
fn write_actions(landing: &Actions, actions: &mut Vec<u8>, filters: &mut Vec<u8>) -> u64 {
    if landing.clauses.is_empty() {
        return 0;
    }
    let first = actions.len() as u64 + 1;
    let selectors = landing.clauses.iter().map(|clause| match clause {
        Clause::Catch(ty) => i64::from(*ty) + 1,
        Clause::Filter(types) => {
            let selector = -1 - filters.len() as i64;
            for &ty in types {
                filters.extend(Leb128::unsigned(u64::from(ty) + 1).bytes());
            }
            filters.push(0);
            selector
        }
    });
    let mut selectors = selectors.chain(landing.cleanup.then_some(0)).peekable();
    while let Some(selector) = selectors.next() {
        actions.extend(Leb128::signed(selector).bytes());
        // The next record starts one byte after this link.
        actions.push(selectors.peek().is_some().into());
    }
    first
}

impl Table {
    fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn distance(&mut self, to: Place, from: Place) {
        self.distances.push((self.len(), to, from));
        self.bytes.extend(Leb128::unsigned(to.1 - from.1).bytes());
    }

    fn append(&mut self, other: Table) {
        let start = self.len();
        self.distances.extend(other.distances.iter().map(|&(offset, to, from)| (start + offset, to, from)));
        self.bytes.extend(other.bytes);
    }
}
