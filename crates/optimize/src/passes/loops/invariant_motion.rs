//! Loop-invariant code motion, for what the back end cannot move: loads, divisions and pure calls go before the loop,
//! and stores to one place go after it. Other arithmetic goes along only if one of those needs it, since the back end
//! knows better how many registers a loop can spare.

use base::{Block, IndexVec};
use rtl::{AliasTag, Draft, Effects, Op, Value};
use smallvec::SmallVec;

use crate::analysis::alias::{Aliases, Location};
use crate::analysis::counter::{Nest, Shape};
use crate::analysis::memory::{Kind, Memory, Touch, always_returns, is_pure_call};
use crate::analysis::{cost, graph};
use crate::context::Context;
use crate::edit;
use crate::stale::Gap;
use crate::symbols::Symbols;

/// Each access is checked against each write, so a loop with more writes is left alone.
const MOST_WRITES: usize = 128;

/// How many loads leave one loop. More would be spilled, and loaded again.
const MOST_LOADS: usize = 12;

/// How many operations may lie between an instruction and the invariants that it stands on.
const DEEPEST: u32 = 6;

const MOST_EXITS: usize = 3;

struct Mover<'a> {
    nest: &'a Nest,
    shape: &'a Shape<'a>,
    memory: Memory<'a>,
    homes: &'a mut IndexVec<Value, Block>,
    touches: Vec<(Block, Touch)>,
    writes: Vec<Touch>,
    hoisted: Vec<Value>,
}

pub(crate) fn run(Context { draft, symbols, .. }: &mut Context) -> bool {
    let Some(nest) = Nest::new(draft) else { return false };
    let (aliases, mut homes, mut has_moved) = (Aliases::new(draft), nest.homes.clone(), false);
    let mut sunk = Vec::new();
    for shape in &nest.shapes(draft) {
        let (hoisted, stores) = plan(draft, symbols, &aliases, &nest, shape, &mut homes);
        has_moved |= !hoisted.is_empty() || !stores.is_empty();
        if !hoisted.is_empty() {
            shape
                .blocks
                .iter()
                .for_each(|&block| edit::retain(draft, block, |value| homes[value] != shape.entry.source));
            edit::reopen(draft, shape.entry.source);
            hoisted.into_iter().for_each(|value| draft.keep(value));
            draft.close();
        }
        sunk.extend(stores.into_iter().map(|store| (store, shape.exits.clone())));
    }
    // Last, so that the loops around have seen each store.
    let mut blocks = rustc_hash::FxHashMap::default();
    for (store, exits) in sunk {
        let (data, operands) = (draft[store], [0, 1].map(|position| draft.operand(store, position)));
        let location = aliases.location(draft, operands[0], draft[operands[1]].ty.bytes());
        let gap = Gap::new(draft, &location);
        for exit in exits {
            let block = *blocks
                .entry((exit.source, exit.position()))
                .or_insert_with(|| edit::split_edge(draft, exit));
            // Under its own line, a debugger would show the variables of a turn that never ran.
            draft.origin = draft[draft.blocks[exit.source].exit].origin;
            edit::reopen(draft, block);
            draft.effect(data.op, &operands);
            gap.close(draft);
            draft.close();
        }
        gap.replace(draft, store);
    }
    has_moved
}

/// What goes before the loop, in order, and the stores that go after it.
fn plan(
    draft: &Draft,
    symbols: &Symbols,
    aliases: &Aliases,
    nest: &Nest,
    shape: &Shape,
    homes: &mut IndexVec<Value, Block>,
) -> (Vec<Value>, Vec<Value>) {
    let memory = Memory { function: draft, symbols, aliases };
    let touches_in = |&block: &Block| {
        draft.instructions(block).filter_map(move |value| Some((block, memory.touch(value)?)))
    };
    let touches: Vec<_> = shape.blocks.iter().flat_map(touches_in).collect();
    let writes = touches
        .iter()
        .map(|it| it.1)
        .filter(|touch| touch.kind != Kind::Load && !is_pure_call(draft, touch.value));
    let mut mover =
        Mover { nest, shape, memory, homes, writes: writes.collect(), touches, hoisted: Vec::new() };
    if mover.writes.len() > MOST_WRITES || shape.exits.len() > MOST_WRITES {
        return Default::default();
    }
    mover.hoist_all();
    let stores = mover.sinkable_stores();
    (mover.hoisted, stores)
}

impl Mover<'_> {
    fn is_before_exits(&self, block: Block) -> bool {
        self.shape.exits.iter().all(|exit| self.nest.flow.dominators.dominates(block, exit.source))
    }

    fn hoist_all(&mut self) {
        let (function, mut may_stop, mut loads) = (self.memory.function, false, 0);
        for &block in self.shape.blocks {
            let is_passed = self.is_before_exits(block) && self.nest.is_on_every_turn(self.shape, block);
            for (position, &value) in function.body(block).iter().enumerate() {
                let is_sure = is_passed && !may_stop;
                let may_move = match function[value].op {
                    Op::Load(access, _)
                        if access.is_plain()
                            && loads < MOST_LOADS
                            && self.is_ready(function.operand(value, 0), DEEPEST) =>
                    {
                        let load = self.memory.touch(value).expect("a load touches memory");
                        let is_worth_it = is_sure
                            || function.blocks[block].frequency.is_none()
                                && self.memory.is_speculable(&load)
                                && self.is_light();
                        let may_move = is_worth_it
                            && !self.writes.iter().any(|write| self.memory.may_write(write, &load.location));
                        loads += usize::from(may_move);
                        may_move
                    }
                    Op::Binary(operator, _) => is_sure && operator.divides() && !operator.traps_on_overflow(),
                    Op::Call(call) => {
                        is_sure
                            && is_pure_call(function, value)
                            && (self.writes.is_empty() || function.calls[call].effects == Effects::RETURNS)
                    }
                    _ => false,
                };
                if may_move && function.operands(value).iter().all(|&operand| self.is_ready(operand, DEEPEST))
                {
                    self.hoist(value);
                    edit::results_after(function, block, position).for_each(|result| self.hoist(result));
                }
                may_stop |= !always_returns(function, value);
            }
            may_stop |= !graph::has_plain_exit(function, block);
        }
    }

    /// Whether it has registers to spare for what only some turns need.
    fn is_light(&self) -> bool {
        self.shape.blocks.len() <= 16
    }

    fn is_outside(&self, value: Value) -> bool {
        self.homes.get(value).is_none_or(|&home| !self.nest.flow.loops.contains(self.shape.this, home))
    }

    /// Whether it is before the loop, or can be put there.
    fn is_ready(&self, value: Value, depth: u32) -> bool {
        let function = self.memory.function;
        self.is_outside(value)
            || depth > 0
                && cost::is_speculable(function, value)
                && function.operands(value).iter().all(|&it| self.is_ready(it, depth - 1))
    }

    fn hoist(&mut self, value: Value) {
        if !self.is_outside(value) {
            self.memory.function.operands(value).iter().for_each(|&operand| self.hoist(operand));
            self.homes[value] = self.shape.entry.source;
            self.hoisted.push(value);
        }
    }

    /// Those to one place that nothing else in the loop looks at, and that run before each way out.
    fn sinkable_stores(&self) -> Vec<Value> {
        let (function, exits) = (self.memory.function, &self.shape.exits);
        if !(1..=MOST_EXITS).contains(&exits.len())
            || !exits.iter().all(|exit| exit.is_plain(function))
            || self.touches.len() > 4 * MOST_WRITES
        {
            return Vec::new();
        }
        let is_sinkable = |(block, store): &&(Block, Touch)| {
            let meets = |(_, other): &(Block, Touch)| {
                other.value != store.value
                    && (self.memory.may_read(other, &store.location)
                        || self.memory.may_write(other, &store.location))
            };
            // A later write of another type may give the same memory that type, and must stay later.
            let untyped = Location { tag: AliasTag::ANY, ..store.location };
            let mut later = self.touches.iter().skip_while(|it| it.1.value != store.value).skip(1);
            store.kind == Kind::Store
                && self.nest.flow.loops.innermost(*block) == Some(self.shape.this)
                && self.is_ready(function.operand(store.value, 0), DEEPEST)
                && self.is_before_exits(*block)
                && !self.touches.iter().any(meets)
                && !later.any(|(_, other)| self.memory.may_write(other, &untyped))
        };
        let stores: SmallVec<[_; 4]> =
            self.touches.iter().filter(is_sinkable).map(|(_, store)| store.value).collect();
        stores.into_vec()
    }
}
