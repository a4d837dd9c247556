//! Tracks where memory is stale: where it lacks the value that the source gives it, because a write was removed or moved.
//!
//! A pass that does so marks the *gap*, with bindings of a [`CellKind::Stale`] cell. One that names the write's address
//! opens it, and one that names zero closes it. Like any binding they have no say in the code, and are copied and
//! inlined with it, so a callee's gap hides the variable that its caller passed. Whatever goes wrong errs on the safe
//! side: a gap whose end is lost stays open, and one whose address is lost may be about any object.

use std::collections::BTreeMap;
use std::ops::Range;

use base::Block;
use rtl::{Cell, CellKind, Draft, Function, Op, Origin, Passing, Primitive, Slot, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::address::{Address, Base};
use crate::analysis::alias::{Aliases, Location, Root, Usage};
use crate::edit;

/// Every byte, counted from any address.
const EVERYWHERE: Range<i64> = i64::MIN..i64::MAX;

/// The gap for one place. It has no cell for a global, since a debugger cannot be told to hide one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Gap(Option<(Cell, Value)>);

impl Gap {
    pub fn new(draft: &mut Draft, location: &Location) -> Gap {
        // A computed address may die with its write, so its root stands in for it.
        let (base, is_exact) = match (location.root, location.address.base) {
            (Root::Slot(slot), base) => {
                (draft.constant(Op::Slot(slot), draft.word), base == Base::Slot(slot))
            }
            (Root::Param(root) | Root::Fresh(root), base) => (root, base == Base::Other(root)),
            (Root::Unknown, Base::Other(base)) => (base, true),
            _ => return Gap(None),
        };
        let kind = match i32::try_from(location.address.offset) {
            Ok(offset) if is_exact => CellKind::Stale { offset, bytes: location.bytes },
            _ => CellKind::Stale { offset: 0, bytes: Location::ANY_BYTES },
        };
        let word = draft.word;
        Gap(Some((draft.cells.new_cell(word, kind), base)))
    }

    /// Deletes a write, and opens the gap in its place.
    pub fn replace(self, draft: &mut Draft, write: Value) {
        match self.0 {
            Some((cell, base)) => draft.rewrite(write, Op::Bind(cell), &[base]),
            None => edit::delete(draft, write),
        }
    }

    /// Opens it at the end of the body that is being written.
    pub fn open(self, draft: &mut Draft) {
        if let Some((cell, base)) = self.0 {
            draft.effect(Op::Bind(cell), &[base]);
        }
    }

    /// Closes it there.
    pub fn close(self, draft: &mut Draft) {
        self.0.into_iter().for_each(|(cell, _)| close(draft, cell));
    }
}

fn close(draft: &mut Draft, cell: Cell) {
    let zero = draft.int(draft.word, 0);
    draft.effect(Op::Bind(cell), &[zero]);
}

/// The gaps that end after each instruction. A pass notes them as it goes, and inserts them last.
#[derive(Default)]
pub(crate) struct Ends(FxHashMap<Value, SmallVec<[Cell; 2]>>);

impl Ends {
    pub fn add(&mut self, gap: Gap, after: Value) {
        if let Some((cell, _)) = gap.0 {
            self.0.entry(after).or_default().push(cell);
        }
    }

    pub fn insert(self, draft: &mut Draft) {
        for block in edit::blocks(draft).filter(|_| !self.0.is_empty()) {
            if !draft.body(block).iter().any(|value| self.0.contains_key(value)) {
                continue;
            }
            draft.start(block);
            for position in draft.blocks[block].body.range() {
                let value = draft.definitions.items()[position];
                draft.keep(value);
                draft.origin = draft[value].origin;
                self.0.get(&value).into_iter().flatten().for_each(|&cell| close(draft, cell));
            }
            draft.close();
        }
    }
}

/// A binding that opens or closes a gap.
#[derive(Clone, Copy)]
pub(crate) enum Marker {
    Opens(Opening),
    Closes(Cell),
}

#[derive(Clone, Copy)]
pub(crate) struct Opening {
    pub cell: Cell,
    /// Undefined if it is lost.
    pub base: Value,
    pub address: Address,
    bytes: u32,
}

impl Marker {
    #[inline]
    pub fn of(function: &Function, value: Value) -> Option<Marker> {
        let Op::Bind(cell) = function[value].op else { return None };
        let CellKind::Stale { offset, bytes } = function.cells.kind(cell) else { return None };
        let base = function.operand(value, 0);
        let mut address = Address::of(function, base);
        address.offset = address.offset.wrapping_add(offset.into());
        Some(match function[base].op {
            Op::Int(0) => Marker::Closes(cell),
            _ => Marker::Opens(Opening { cell, base, address, bytes }),
        })
    }
}

impl Opening {
    /// Counted from the base of its address.
    pub fn bytes(&self) -> Range<i64> {
        match self.bytes {
            Location::ANY_BYTES => EVERYWHERE,
            bytes => self.address.offset..self.address.offset.saturating_add(bytes.into()),
        }
    }
}

fn markers(function: &Function) -> Vec<(Value, Marker)> {
    if !function.cells.iter().any(|cell| function.cells.is_stale(cell)) {
        return Vec::new();
    }
    let values = edit::blocks(function).flat_map(|block| function.body(block));
    values.filter_map(|&value| Some((value, Marker::of(function, value)?))).collect()
}

/// Completes the gaps once no write will move any more: each starts closed, and needless markers go.
///
/// The gaps for the same bytes of a slot become one, which any write of those bytes closes. That also ends those whose
/// own ends went with an empty block, and those that last until the object's next life.
pub(crate) fn seal(draft: &mut Draft) {
    let markers = markers(draft);
    let (mut in_slots, mut cells) = (BTreeMap::new(), Vec::new());
    for &(value, marker) in &markers {
        let Marker::Opens(opening) = marker else { continue };
        let Range { start, end } = opening.bytes();
        match (opening.address.base, i32::try_from(start)) {
            // The binding would keep the symbol in the object.
            (Base::Symbol(_), _) => edit::delete(draft, value),
            (Base::Slot(slot), Ok(offset)) => {
                let (word, kind) = (draft.word, CellKind::Stale { offset, bytes: opening.bytes });
                let cell =
                    *in_slots.entry((slot, start, end)).or_insert_with(|| draft.cells.new_cell(word, kind));
                let base = draft.constant(Op::Slot(slot), word);
                draft.rewrite(value, Op::Bind(cell), &[base]);
                cells.push(cell);
            }
            _ => cells.push(opening.cell),
        }
    }
    cells.sort_unstable();
    cells.dedup();
    for (value, marker) in markers {
        if matches!(marker, Marker::Closes(cell) if cells.binary_search(&cell).is_err()) {
            edit::delete(draft, value);
        }
    }

    let mut ends = Ends::default();
    for &value in edit::blocks(draft).filter(|_| !in_slots.is_empty()).flat_map(|block| draft.body(block)) {
        let Some((slot, bytes)) = renewed(draft, value) else { continue };
        let within = in_slots.range((slot, bytes.start, i64::MIN)..(slot, bytes.end, i64::MIN));
        for (_, &cell) in within.filter(|&(&(_, _, end), _)| end <= bytes.end) {
            ends.0.entry(value).or_default().push(cell);
        }
    }
    ends.insert(draft);
    if !cells.is_empty() {
        close_at_entry(draft, &cells);
    }
}

/// The bytes of a slot whose earlier contents mean nothing after an instruction.
fn renewed(function: &Function, value: Value) -> Option<(Slot, Range<i64>)> {
    let (address, bytes) = match (function[value].op, function.operands(value)) {
        (Op::Lifetime { slot, starts: true }, _) => return Some((slot, EVERYWHERE)),
        (Op::Store(..), &[address, stored]) => (address, function[stored].ty.bytes().into()),
        (
            Op::Primitive(Primitive::CopyMemory { .. } | Primitive::FillMemory { .. }),
            &[address, _, count],
        ) => (address, function.as_int(count).filter(|&count| count >= 0)?),
        _ => return None,
    };
    let Address { base: Base::Slot(slot), offset } = Address::of(function, address) else { return None };
    Some((slot, offset..offset.checked_add(bytes)?))
}

/// The bindings of the parameters stay first.
fn close_at_entry(draft: &mut Draft, cells: &[Cell]) {
    let body = draft.body(Block::ENTRY).to_vec();
    let header = body.iter().take_while(|&&value| draft[value].origin == Origin::HEADER).count();
    draft.start(Block::ENTRY);
    draft.origin = Origin::HEADER;
    body[..header].iter().for_each(|&value| draft.keep(value));
    cells.iter().for_each(|&cell| close(draft, cell));
    body[header..].iter().for_each(|&value| draft.keep(value));
    draft.close();
}

/// Tells which of a finished function's gaps concern an object.
pub struct StaleMemory<'a> {
    function: &'a Function,
    aliases: Aliases,
    openings: Vec<Opening>,
}

impl<'a> StaleMemory<'a> {
    /// `None` if memory is always up to date.
    pub fn new(function: &'a Function) -> Option<StaleMemory<'a>> {
        let mut seen = FxHashSet::default();
        let openings = markers(function).into_iter().filter_map(|(_, marker)| match marker {
            Marker::Opens(opening) => seen.insert((opening.cell, opening.base)).then_some(opening),
            Marker::Closes(_) => None,
        });
        let openings: Vec<_> = openings.collect();
        (!openings.is_empty()).then(|| StaleMemory { function, aliases: Aliases::new(function), openings })
    }

    /// The bytes from an address on that may be stale, each with the cell that is zero while they are not.
    pub fn gaps(&self, address: Value) -> Vec<(Range<u64>, Cell)> {
        let (function, aliases) = (self.function, &self.aliases);
        let (own, own_root) = (Address::of(function, address), aliases.root(function, address));
        let size = self.bytes_from(address).unwrap_or(u64::MAX);
        let escapes = |root| aliases.usage(root).contains(Usage::ESCAPED);
        let gap = |opening: &Opening| {
            let (root, bytes) = (aliases.root(function, opening.base), opening.bytes());
            let bytes = if opening.address.base == own.base && bytes != EVERYWHERE {
                let from_address = |offset: i64| (offset.saturating_sub(own.offset).max(0) as u64).min(size);
                from_address(bytes.start)..from_address(bytes.end)
            } else {
                let may_share = root == own_root
                    || function[opening.base].op == Op::Undefined
                    || [root, own_root].contains(&Root::Unknown) && escapes(root) && escapes(own_root);
                may_share.then_some(0..size)?
            };
            (!bytes.is_empty()).then_some((bytes, opening.cell))
        };
        self.openings.iter().filter_map(gap).collect()
    }

    /// How far it is from an address to the end of its object, if that is known.
    pub fn bytes_from(&self, address: Value) -> Option<u64> {
        let (function, Address { base, offset }) = (self.function, Address::of(self.function, address));
        let bytes = match base {
            Base::Slot(slot) => function.slots[slot].bytes,
            Base::Other(param) => {
                let position = function.block_params(Block::ENTRY).iter().position(|&it| it == param)?;
                let passing = function.params[function.signature.params].get(position)?.passing;
                let Passing::Copied { bytes, .. } = passing else { return None };
                bytes.into()
            }
            _ => return None,
        };
        bytes.checked_sub(offset.try_into().ok()?)
    }
}
