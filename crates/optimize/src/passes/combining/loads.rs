//! Redundant-load elimination, store-to-load forwarding, and partial redundancy elimination of loads.
//!
//! From a load, the instructions that touch memory are searched backwards for one that has its value, until one may
//! overwrite it. At a join the search goes on in each predecessor, with the address as it is on that edge, and what it
//! finds becomes a parameter. If just one edge into the nearest join lacks the value, the load moves onto that edge.
//! Every search has a budget, so the whole takes linear time.

use std::ops::Range;

use base::{Block, IndexVec, index_vec};
use rtl::{Access, AliasTag, Draft, Function, Op, Primitive, Type, Value, ValueData};
use smallvec::SmallVec;

use super::Combiner;
use crate::analysis::address::{Address, Base};
use crate::analysis::alias::{Aliases, Location};
use crate::analysis::graph::{Entrance, exit_op};
use crate::analysis::memory::{Kind, Touch, always_returns};
use crate::edit;
use crate::fold::is_small;

/// How many instructions and edges one search may look at.
const BUDGET: u32 = 160;

pub(super) struct Loads {
    pub aliases: Aliases,
    /// Those of the blocks that are done, and then the current one's. A load that was replaced stays here.
    touches: Vec<Touch>,
    ranges: IndexVec<Block, Option<Range<u32>>>,
    /// Where the current block's start.
    current: usize,
    /// The loads that are to go on edges, after their addresses.
    inserted: Vec<(Entrance, SmallVec<[Value; 2]>)>,
}

/// Where the value comes from at some point.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Value(Value),
    /// A position in [`Search::joins`].
    Join(usize),
}

struct Join {
    block: Block,
    address: Address,
    /// One for each entrance that may be taken.
    inputs: SmallVec<[(Entrance, Source); 2]>,
    value: Option<Value>,
}

struct Search {
    ty: Type,
    budget: u32,
    joins: Vec<Join>,
    /// Whether the load is sure to run from the point that the search has come to.
    is_anticipated: bool,
}

enum Scan {
    /// This one has all the bytes, from so far into it.
    Found(Touch, u32),
    Overwritten,
    Passed,
}

impl Loads {
    pub fn new(function: &Function) -> Loads {
        let ranges = index_vec![None; function.blocks.len()];
        Loads {
            aliases: Aliases::new(function),
            touches: Vec::new(),
            ranges,
            current: 0,
            inserted: Vec::new(),
        }
    }

    pub fn note(&mut self, touch: Touch) {
        self.touches.push(touch);
    }

    pub fn close(&mut self, block: Block) {
        self.ranges[block] = Some(self.current as u32..self.touches.len() as u32);
        self.current = self.touches.len();
    }

    /// Those of the current block so far.
    pub fn latest(&self) -> &[Touch] {
        &self.touches[self.current..]
    }

    pub fn insert_missing(mut self, draft: &mut Draft) {
        self.inserted.sort_by_key(|(entrance, _)| (entrance.source, entrance.position()));
        for run in self.inserted.chunk_by(|first, second| first.0 == second.0) {
            let block = edit::block_on(draft, run[0].0);
            edit::reopen(draft, block);
            run.iter().flat_map(|(_, values)| values).for_each(|&value| draft.keep(value));
            draft.close();
        }
    }
}

impl Combiner<'_, '_> {
    pub(super) fn note_touch(&mut self, value: Value) {
        if let Some(touch) = self.memory().touch(value) {
            self.loads.note(touch);
        }
    }

    /// What a load would give.
    pub(super) fn available(&mut self, load: &Touch) -> Option<Value> {
        let mut search =
            Search { ty: self.ty(load.value), budget: BUDGET, joins: Vec::new(), is_anticipated: true };
        match self.scan_up(&mut search, &load.location)? {
            Ok((touch, distance)) => self.forward(load, &touch, distance),
            Err(join) if self.may_move => self.merge(search, load, join),
            Err(_) => None,
        }
    }

    pub(super) fn is_there_already(&mut self, store: Value, stored: Value) -> bool {
        let Some(Touch { location, .. }) = self.memory().touch(store) else { return false };
        let mut search =
            Search { ty: self.ty(stored), budget: BUDGET / 8, joins: Vec::new(), is_anticipated: true };
        // A store also gives memory its type, which an equal one of another type has not.
        matches!(self.scan_up(&mut search, &location), Some(Ok((touch, 0)))
            if touch.location.tag == location.tag && self.value_of(&touch, search.ty) == Some(stored))
    }

    /// Goes up through the blocks that have one way in. Gives what it finds, or else the join that it comes to.
    fn scan_up(&self, search: &mut Search, location: &Location) -> Option<Result<(Touch, u32), Block>> {
        let (mut block, mut scan) =
            (self.block, self.scan(search, location, self.loads.latest().iter().copied()));
        loop {
            match scan {
                Scan::Found(touch, distance) => return Some(Ok((touch, distance))),
                Scan::Overwritten => return None,
                Scan::Passed if self.is_made_in(location, block) => return None,
                Scan::Passed => {}
            }
            let mut entrances = self.live_entrances(block);
            let (entrance, None) = (entrances.next()?, entrances.next()) else { return Some(Err(block)) };
            search.is_anticipated &= exit_op(self, entrance.source) == Op::Jump;
            block = entrance.source;
            scan = self.scan_block(search, location, block);
        }
    }

    fn live_entrances(&self, block: Block) -> impl Iterator<Item = Entrance> {
        self.facts.entrances[block].iter().copied().filter(|&entrance| self.facts.is_live(entrance))
    }

    /// Whether the address has no meaning above a block's parameters.
    fn is_made_in(&self, location: &Location, block: Block) -> bool {
        matches!(location.address.base, Base::Other(base) if self.home(base) == block && self[base].op != Op::Param)
    }

    /// From its end.
    fn scan_block(&self, search: &mut Search, location: &Location, block: Block) -> Scan {
        if let Some(range) = self.loads.ranges[block].clone() {
            return self.scan(
                search,
                location,
                self.loads.touches[range.start as usize..range.end as usize].iter().copied(),
            );
        }
        // It lies further round a loop.
        let (done, body) = match block == self.block {
            true => (self.loads.latest(), &self.definitions[self.rest]),
            false => (&[][..], self.body(block)),
        };
        let Some(budget) = search.budget.checked_sub(body.len() as u32 / 4) else { return Scan::Overwritten };
        search.budget = budget;
        let memory = self.memory();
        let rest = body.iter().chain([&self.blocks[block].exit]).filter_map(|&value| memory.touch(value));
        self.scan(search, location, done.iter().copied().chain(rest))
    }

    #[inline]
    fn scan(
        &self,
        search: &mut Search,
        location: &Location,
        touches: impl DoubleEndedIterator<Item = Touch>,
    ) -> Scan {
        let memory = self.memory();
        for touch in touches.rev().map(Some).chain([None]) {
            let Some(budget) = search.budget.checked_sub(1) else { return Scan::Overwritten };
            search.budget = budget;
            let Some(touch) = touch else { break };
            match (touch.kind, touch.location.covers(location)) {
                (Kind::Load, Some(0)) if self.ty(touch.value) == search.ty => return Scan::Found(touch, 0),
                (Kind::Load, _) => {}
                (Kind::Store | Kind::Fill | Kind::Copy, Some(distance)) => {
                    return Scan::Found(touch, distance);
                }
                _ if memory.may_write(&touch, location) => return Scan::Overwritten,
                (Kind::Store, _) => {}
                _ => search.is_anticipated &= always_returns(self, touch.value),
            }
        }
        Scan::Passed
    }

    /// What is at the start of a touch's place afterwards, if that needs no new instruction.
    fn value_of(&mut self, touch: &Touch, ty: Type) -> Option<Value> {
        let value = match touch.kind {
            Kind::Load => touch.value,
            Kind::Store => self.operand(touch.value, 1),
            Kind::Fill => {
                let byte = self.as_int(self.draft.resolved(self.operand(touch.value, 1)))?;
                return self.constant_of(std::iter::repeat(byte as u8), ty);
            }
            _ => return None,
        };
        Some(self.draft.resolved(value)).filter(|&value| self.ty(value) == ty)
    }

    fn forward(&mut self, load: &Touch, touch: &Touch, distance: u32) -> Option<Value> {
        let (ty, is_whole_bytes) =
            (self.ty(load.value), |ty: Type| is_small(ty) && ty.bits().is_multiple_of(8));
        match touch.kind {
            _ if let Some(value) = self.value_of(touch, ty) => Some(value),
            Kind::Store => {
                let stored = self.operand(touch.value, 1);
                (is_whole_bytes(ty) && is_whole_bytes(self.ty(stored)))
                    .then(|| self.part_of(stored, distance, ty))
            }
            Kind::Copy => {
                let from = Address::of(self, self.operand(touch.value, 1));
                let constant = self
                    .constant_at(Address { offset: from.offset.wrapping_add(distance.into()), ..from }, ty);
                constant.or_else(|| {
                    let (address, access) = self.source_of(touch, distance)?;
                    Some(self.make_effect(Op::Load(access, AliasTag::ANY), ty, &[address]))
                })
            }
            _ => None,
        }
    }

    /// The address that a part of a slot was copied from in this block, if that still has the same bytes.
    fn source_of(&mut self, copy: &Touch, distance: u32) -> Option<(Value, Access)> {
        let Op::Primitive(Primitive::CopyMemory { from: align, may_overlap: false, .. }) =
            self[copy.value].op
        else {
            return None;
        };
        let (memory, latest) = (self.memory(), self.loads.latest());
        let since = latest.iter().rev().take(BUDGET as usize).position(|touch| touch.value == copy.value)?;
        let source = memory.block_at(copy.value, 1);
        let is_intact = !latest[latest.len() - since..].iter().any(|touch| memory.may_write(touch, &source));
        let is_temporary =
            matches!(copy.location.address.base, Base::Slot(_)) && source.root != copy.location.root;
        (self.may_move && is_intact && is_temporary).then(|| {
            (
                self.offset(self.operand(copy.value, 1), distance.into()),
                Access::aligned(align).at_offset(distance.into()),
            )
        })
    }

    /// Makes a copy of what was just copied or filled from the first source, so that the temporary may die.
    pub(super) fn forward_copy(&mut self, copy: Value, source: &Location) -> Option<()> {
        let Op::Primitive(Primitive::CopyMemory { to: align, inline, .. }) = self[copy].op else {
            return None;
        };
        let mut search =
            Search { ty: Type::NOTHING, budget: BUDGET / 4, joins: Vec::new(), is_anticipated: true };
        let (touch, distance) = self.scan_up(&mut search, source)?.ok()?;
        let (to, count) = (self.operand(copy, 0), self.operand(copy, 2));
        let (primitive, operand) = match touch.kind {
            Kind::Fill => {
                (Primitive::FillMemory { to: align, volatile: false, inline }, self.operand(touch.value, 1))
            }
            Kind::Copy => {
                let memory = self.memory();
                let is_apart =
                    !memory.may_overlap(&memory.block_at(copy, 0), &memory.block_at(touch.value, 1));
                let (address, access) = is_apart.then(|| self.source_of(&touch, distance))??;
                (
                    Primitive::CopyMemory {
                        to: align,
                        from: access.align,
                        may_overlap: false,
                        volatile: false,
                        inline,
                    },
                    address,
                )
            }
            _ => return None,
        };
        self.make_effect(Op::Primitive(primitive), Type::NOTHING, &[to, operand, count]);
        Some(())
    }

    /// Searches each edge into the nearest join.
    fn merge(&mut self, mut search: Search, load: &Touch, block: Block) -> Option<Value> {
        let may_insert = search.is_anticipated;
        search.joins.push(Join {
            block,
            address: load.location.address,
            inputs: SmallVec::new(),
            value: None,
        });
        let mut missing: SmallVec<[(Entrance, Location); 2]> = SmallVec::new();
        for position in 0..self.facts.entrances[block].len() {
            let (entrance, mark) = (self.facts.entrances[block][position], search.joins.len());
            if !self.facts.is_live(entrance) {
                continue;
            }
            let location = self.translated(&load.location, entrance);
            if let Some(source) = self.at_end(&mut search, &location, entrance.source) {
                search.joins[0].inputs.push((entrance, source));
                continue;
            }
            search.joins.truncate(mark);
            // A parameter that is one slot's address or another's keeps both in memory.
            let frees_slot = matches!(location.address.base, Base::Slot(_))
                && location.address.base != load.location.address.base;
            let is_round =
                self.flow.dominators.position(entrance.source) >= self.flow.dominators.position(block);
            if !may_insert
                || !entrance.is_plain(self)
                || is_round
                || search.budget == 0
                || !missing.is_empty() && !frees_slot
            {
                return None;
            }
            missing.push((entrance, location));
        }
        if search.joins[0].inputs.is_empty() && missing.len() < 2 {
            return None;
        }
        for (entrance, location) in missing {
            let loaded = self.load_on(entrance, load.value, location.address);
            search.joins[0].inputs.push((entrance, Source::Value(loaded)));
        }
        let inputs = search.joins.iter().flat_map(|join| &join.inputs);
        let mut leaves = inputs
            .map(|input| input.1)
            .filter(|&it| matches!(it, Source::Value(value) if value != load.value));
        let only = leaves.next().filter(|&first| leaves.all(|leaf| leaf == first));
        match only {
            // One that was just put on an edge is then on the only way into a loop.
            Some(Source::Value(value)) => Some(value),
            _ => Some(self.materialize(&mut search, Source::Join(0))),
        }
    }

    fn translated(&self, location: &Location, entrance: Entrance) -> Location {
        let (Base::Other(base), block) = (location.address.base, entrance.edge(self).target) else {
            return *location;
        };
        let params = if self.home(base) == block { self.block_params(block) } else { &[] };
        let Some(position) = params.iter().position(|&param| param == base) else { return *location };
        let argument = self.draft.resolved(entrance.argument(self, position));
        let Location { address, root, .. } = self.loads.aliases.location(self, argument, 0);
        Location {
            address: Address { offset: address.offset.wrapping_add(location.address.offset), ..address },
            root,
            ..*location
        }
    }

    fn at_end(&mut self, search: &mut Search, location: &Location, block: Block) -> Option<Source> {
        match self.scan_block(search, location, block) {
            Scan::Found(touch, _) => return self.value_of(&touch, search.ty).map(Source::Value),
            Scan::Passed if block != Block::ENTRY && !self.is_made_in(location, block) => {}
            _ => return None,
        }
        let entrances: SmallVec<[Entrance; 4]> =
            self.live_entrances(block).take(search.budget as usize + 1).collect();
        if let Some(earlier) = search.joins.iter().position(|join| join.block == block) {
            return (search.joins[earlier].address == location.address).then_some(Source::Join(earlier));
        } else if let [only] = entrances[..] {
            return self.at_end(search, &self.translated(location, only), only.source);
        }
        let join = search.joins.len();
        search.joins.push(Join { block, address: location.address, inputs: SmallVec::new(), value: None });
        for entrance in entrances {
            let source = self.at_end(search, &self.translated(location, entrance), entrance.source)?;
            search.joins[join].inputs.push((entrance, source));
        }
        Some(Source::Join(join))
    }

    fn load_on(&mut self, entrance: Entrance, load: Value, address: Address) -> Value {
        let (ValueData { op, ty, .. }, word) = (self[load], self.draft.word);
        let base = match address.base {
            Base::Zero => self.draft.int(word, 0),
            Base::Slot(slot) => self.draft.constant(Op::Slot(slot), word),
            Base::Symbol(symbol) => self.draft.constant(Op::Symbol(symbol, 0), word),
            Base::Other(base) => base,
        };
        let (mut offset, mut operands) =
            (Op::Offset { in_bounds: false }, [base, self.draft.int(word, address.offset)]);
        let mut values = SmallVec::new();
        let address = self.draft.simplify(&mut offset, word, &mut operands).unwrap_or_else(|| {
            values.push(self.draft.unlisted(offset, word, &operands));
            values[0]
        });
        let loaded = self.draft.unlisted(op, ty, &[address]);
        values.push(loaded);
        self.add_uses(base, 1);
        // It has no block yet, so no search may go above it.
        self.set_home(loaded, entrance.edge(self).target);
        self.loads.inserted.push((entrance, values));
        loaded
    }

    fn materialize(&mut self, search: &mut Search, source: Source) -> Value {
        let join = match source {
            Source::Value(value) => return value,
            Source::Join(join) if let Some(value) = search.joins[join].value => return value,
            Source::Join(join) => join,
        };
        let (block, inputs) = (search.joins[join].block, std::mem::take(&mut search.joins[join].inputs));
        let param = edit::add_param(self.draft, block, search.ty);
        search.joins[join].value = Some(param);
        self.set_home(param, block);
        let mut arguments: SmallVec<[(Entrance, Value); 4]> =
            inputs.into_iter().map(|(entrance, input)| (entrance, self.materialize(search, input))).collect();
        let dead = self.facts.entrances[block].iter().filter(|&&entrance| !self.facts.is_live(entrance));
        arguments.extend(dead.map(|&entrance| (entrance, self.draft.undefined(search.ty))));
        for (entrance, argument) in arguments {
            edit::add_argument(self.draft, entrance, argument);
            self.add_uses(argument, 1);
        }
        param
    }
}
