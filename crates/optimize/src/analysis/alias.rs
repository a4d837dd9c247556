//! Alias analysis: whether two places in memory may overlap.
//!
//! Three tests are tried. Constant offsets from one base are compared. Each address is followed back to its *root*,
//! and roots that are different objects do not overlap; nor does an object whose address never escapes overlap what
//! any unknown pointer reaches. Last come the source's types, by their tags.

use std::cell::Cell;

use base::{Block, IndexVec, index_vec};
use rtl::{AliasTag, Call, CallFlags, Function, Op, Passing, Primitive, Region, Slot, Symbol, Value};

use super::address::Address;
use super::graph;
use crate::symbols::Symbols;

/// Parameters' roots are guessed and then checked round the loops, at most so often.
const MOST_ROUNDS: usize = 4;

/// With more tags than this, answers about pairs of them are not kept.
const MOST_CACHED_TAGS: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Root {
    Slot(Slot),
    Symbol(Symbol),
    /// One of the function's own.
    Param(Value),
    /// What an allocator returned.
    Fresh(Value),
    Unknown,
}

#[derive(Clone, Copy)]
pub(crate) struct Location {
    pub address: Address,
    pub root: Root,
    /// [`Location::ANY_BYTES`] if it may be any part of the root's object.
    pub bytes: u32,
    pub tag: AliasTag,
    pub region: Region,
}

impl Location {
    pub const ANY_BYTES: u32 = u32::MAX;

    /// How far into it another starts, if that lies wholly within it.
    #[inline]
    pub fn covers(&self, other: &Location) -> Option<u32> {
        let distance = u32::try_from(other.address.offset.wrapping_sub(self.address.offset)).ok()?;
        let is_sized = self.bytes != Location::ANY_BYTES;
        (self.address.base == other.address.base
            && is_sized
            && distance.checked_add(other.bytes)? <= self.bytes)
            .then_some(distance)
    }
}

bitflags::bitflags! {
    /// What is done with the addresses that have one root.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Usage: u8 {
        const READ = 1;
        const WRITTEN = 1 << 1;
        /// A copy may be where this analysis does not see it.
        const ESCAPED = 1 << 2;
        /// It escapes, or at least another function sees it.
        const LEAKED = 1 << 3;
    }
}

pub(crate) struct Aliases {
    /// `None` stands for an unknown one, and for a parameter that has had no argument yet.
    roots: IndexVec<Value, Option<Root>>,
    slots: IndexVec<Slot, Usage>,
    symbols: IndexVec<Symbol, Usage>,
    /// For parameters and fresh objects.
    values: IndexVec<Value, Usage>,
    /// The parameters whose objects are reached through them alone.
    unaliased: Vec<Value>,
    tag_count: usize,
    tags: Vec<Cell<Option<bool>>>,
}

impl Aliases {
    /// The function must have no replaced values.
    pub fn new(function: &Function) -> Aliases {
        let tag_count = function.alias_paths.len() + 1;
        let params =
            function.block_params(Block::ENTRY).iter().zip(&function.params[function.signature.params]);
        let copies = params.filter(|(_, param)| matches!(param.passing, Passing::Copied { .. }));
        // After `longjmp`, programs expect their variables as they left them, and not only where C promises it.
        let returns_twice = function.calls.iter().any(|call| call.returns_twice);
        let start = if returns_twice { Usage::all() } else { Usage::empty() };
        let mut aliases = Aliases {
            roots: index_vec![None; function.values.len()],
            slots: index_vec![start; function.slots.len()],
            symbols: index_vec![Usage::empty(); function.symbols.len()],
            values: index_vec![start; function.values.len()],
            unaliased: copies.map(|(&param, _)| param).chain(function.unaliased.iter().copied()).collect(),
            tag_count,
            tags: vec![
                Cell::new(None);
                if tag_count <= MOST_CACHED_TAGS { tag_count * tag_count } else { 0 }
            ],
        };
        for (value, data) in function.values.iter_enumerated() {
            match data.op {
                Op::Slot(slot) => aliases.roots[value] = Some(Root::Slot(slot)),
                Op::Symbol(symbol, _) => aliases.roots[value] = Some(Root::Symbol(symbol)),
                _ => {}
            }
        }
        function.block_params(Block::ENTRY).iter().for_each(|&it| aliases.roots[it] = Some(Root::Param(it)));
        if (0..MOST_ROUNDS).all(|_| aliases.spread_roots(function)) {
            let params = function.blocks.indices().skip(1).flat_map(|block| function.block_params(block));
            params.for_each(|&param| aliases.roots[param] = Some(Root::Unknown));
            aliases.spread_roots(function);
        }
        aliases.find_usage(function);
        aliases
    }

    /// Tells whether a parameter that has been looked at turned out to have another root.
    fn spread_roots(&mut self, function: &Function) -> bool {
        let (dominators, mut is_outdated) = (&function.flow().dominators, false);
        for &block in dominators.preorder() {
            for &value in function.body(block) {
                let root = |position| self.roots[function.operand(value, position)].unwrap_or(Root::Unknown);
                self.roots[value] = Some(match function[value].op {
                    Op::Offset { .. } if !function[value].ty.is_vector() => root(0),
                    Op::Select if root(1) == root(2) => root(1),
                    // An earlier round may have guessed better.
                    Op::Select => Root::Unknown,
                    Op::Result(0) if is_fresh(function, value, block) => Root::Fresh(value),
                    _ => continue,
                });
            }
            for &edge in function.edges(block) {
                for (&param, &argument) in
                    function.block_params(edge.target).iter().zip(function.arguments(edge))
                {
                    let (root, earlier) = (self.roots[argument].unwrap_or(Root::Unknown), self.roots[param]);
                    let met = Some(if earlier.is_none_or(|earlier| earlier == root) {
                        root
                    } else {
                        Root::Unknown
                    });
                    is_outdated |=
                        met != earlier && dominators.position(edge.target) <= dominators.position(block);
                    self.roots[param] = met;
                }
            }
        }
        is_outdated
    }

    #[inline]
    pub fn root(&self, function: &Function, mut address: Value) -> Root {
        loop {
            match function[address].op {
                Op::Slot(slot) => return Root::Slot(slot),
                Op::Symbol(symbol, _) => return Root::Symbol(symbol),
                _ if let Some(&Some(root)) = self.roots.get(address) => return root,
                // Made or replaced since the analysis.
                Op::Copy => address = function.operand(address, 0),
                Op::Offset { .. } if !function[address].ty.is_vector() => {
                    address = function.operand(address, 0)
                }
                _ => return Root::Unknown,
            }
        }
    }

    /// For a new instruction that takes an old one's place. An object stays private only if its addresses keep their root.
    pub fn inherit(&mut self, function: &Function, old: Value, new: Value) {
        if new >= self.values.next_idx() && self.root(function, new) == Root::Unknown {
            self.roots.resize(self.roots.len().max(new.index() + 1), None);
            self.roots[new] = Some(self.root(function, old));
        }
    }

    fn find_usage(&mut self, function: &Function) {
        for &block in function.flow().dominators.preorder() {
            for value in graph::code(function, block).chain([function.blocks[block].exit]) {
                for (position, &operand) in function.operands(value).iter().enumerate() {
                    let root = self.roots[operand].unwrap_or(Root::Unknown);
                    if root != Root::Unknown {
                        let is_kept = self.roots[value] == Some(root);
                        self.note(root, usage(function, value, position, is_kept));
                    }
                }
            }
            for &edge in function.edges(block) {
                for (&param, &argument) in
                    function.block_params(edge.target).iter().zip(function.arguments(edge))
                {
                    let root = self.roots[argument].unwrap_or(Root::Unknown);
                    if self.roots[param] != Some(root) {
                        self.note(root, Usage::all());
                    }
                }
            }
        }
    }

    fn note(&mut self, root: Root, usage: Usage) {
        match root {
            Root::Slot(slot) => self.slots[slot] |= usage,
            Root::Symbol(symbol) => self.symbols[symbol] |= usage,
            Root::Param(value) | Root::Fresh(value) => self.values[value] |= usage,
            Root::Unknown => {}
        }
    }

    /// Within this function.
    #[inline]
    pub fn usage(&self, root: Root) -> Usage {
        match root {
            Root::Slot(slot) => self.slots.get(slot),
            Root::Symbol(symbol) => self.symbols.get(symbol),
            Root::Param(value) | Root::Fresh(value) => self.values.get(value),
            Root::Unknown => None,
        }
        .map_or(Usage::all(), |&usage| usage)
    }

    /// Whether nothing outside this call of the function could point to the object when it began.
    #[inline]
    fn is_local(&self, root: Root) -> bool {
        match root {
            Root::Slot(_) | Root::Fresh(_) => true,
            Root::Param(param) => self.unaliased.contains(&param),
            Root::Symbol(_) | Root::Unknown => false,
        }
    }

    /// Whether it is reached only through the addresses that have this root.
    #[inline]
    pub fn is_private(&self, root: Root) -> bool {
        self.is_local(root) && !self.usage(root).contains(Usage::ESCAPED)
    }

    #[inline]
    pub fn location(&self, function: &Function, address: Value, bytes: u32) -> Location {
        let root = self.root(function, address);
        Location {
            address: Address::of(function, address),
            root,
            bytes,
            tag: AliasTag::ANY,
            region: Region::ANY,
        }
    }

    #[inline]
    pub fn may_overlap(
        &self,
        function: &Function,
        symbols: &Symbols,
        first: &Location,
        second: &Location,
    ) -> bool {
        if first.address.base == second.address.base {
            // Only the low half counts, so that this holds for words of either size.
            let distance = second.address.offset.wrapping_sub(first.address.offset) as u32;
            let is_vague = first.bytes == Location::ANY_BYTES || second.bytes == Location::ANY_BYTES;
            return is_vague || distance < first.bytes || distance.wrapping_neg() < second.bytes;
        }
        self.may_share(symbols, first.root, second.root)
            && first.region.may_alias(second.region)
            && self.may_tags_alias(function, first.tag, second.tag)
    }

    /// Whether two roots may lead to one object.
    #[inline]
    pub fn may_share(&self, symbols: &Symbols, first: Root, second: Root) -> bool {
        let escapes = |symbol| {
            symbols.object(symbol).escapes || self.usage(Root::Symbol(symbol)).contains(Usage::ESCAPED)
        };
        match (first, second) {
            _ if first == second => true,
            (Root::Symbol(first), Root::Symbol(second)) => {
                symbols.object(first).is_alias || symbols.object(second).is_alias
            }
            (Root::Unknown, Root::Symbol(symbol)) | (Root::Symbol(symbol), Root::Unknown) => escapes(symbol),
            (Root::Unknown, other) | (other, Root::Unknown) => !self.is_private(other),
            _ if self.is_local(first) || self.is_local(second) => false,
            (Root::Symbol(symbol), _) | (_, Root::Symbol(symbol)) => escapes(symbol),
            _ => true,
        }
    }

    #[inline]
    fn may_tags_alias(&self, function: &Function, first: AliasTag, second: AliasTag) -> bool {
        if first == second || first == AliasTag::ANY || second == AliasTag::ANY {
            return true;
        }
        let ask =
            || function.alias_paths[first.index() - 1].may_alias(&function.alias_paths[second.index() - 1]);
        let Some(cached) = self.tags.get(first.index() * self.tag_count + second.index()) else {
            return ask();
        };
        let answer = cached.get().unwrap_or_else(ask);
        cached.set(Some(answer));
        answer
    }
}

/// The first result where an `invoke` unwinds is the exception.
fn is_fresh(function: &Function, result: Value, block: Block) -> bool {
    let source = function[function.operand(result, 0)].op;
    let has_returned = || {
        let invoking = function.flow().dominators.parent(block);
        matches!(source, Op::Call(_))
            || function.edges(invoking).first().is_some_and(|edge| edge.target == block)
    };
    source.call().is_some_and(|call| function.calls[call].hints.flags.contains(CallFlags::FRESH_RESULT))
        && has_returned()
}

/// What an instruction does with an operand. `is_kept` says that its result has the same root.
#[inline]
fn usage(function: &Function, value: Value, position: usize, is_kept: bool) -> Usage {
    use Primitive::{CopyMemory, FillMemory, Prefetch};
    match (function[value].op, position) {
        (Op::Load(access, _), _) if access.is_plain() => Usage::READ,
        (Op::Store(access, _), 0) if access.is_plain() => Usage::WRITTEN,
        (Op::Offset { .. }, 0) | (Op::Select, 1..) if is_kept => Usage::empty(),
        (Op::Compare(_) | Op::Inquire(_) | Op::Primitive(Prefetch { .. }), _) => Usage::empty(),
        (Op::Primitive(CopyMemory { volatile: false, .. } | FillMemory { volatile: false, .. }), 0) => {
            Usage::WRITTEN
        }
        (Op::Primitive(CopyMemory { volatile: false, .. }), 1) => Usage::READ,
        (Op::Call(_) | Op::Invoke(..), 0)
            if matches!(function[function.operand(value, 0)].op, Op::Symbol(..)) =>
        {
            Usage::empty()
        }
        (Op::Call(call) | Op::Invoke(call, _), 1..) => {
            argument_usage(function, &function.calls[call], position - 1) | Usage::LEAKED
        }
        _ => Usage::all(),
    }
}

#[inline]
pub(crate) fn argument_usage(function: &Function, call: &Call, position: usize) -> Usage {
    let bit = 1u16.unbounded_shl(position as u32);
    let param = function.params[call.signature.params].get(position);
    if call.hints.unwritten & bit != 0 || param.is_some_and(|it| matches!(it.passing, Passing::Copied { .. }))
    {
        Usage::READ
    } else if call.hints.uncaptured & bit != 0 {
        Usage::READ | Usage::WRITTEN
    } else {
        Usage::all()
    }
}
