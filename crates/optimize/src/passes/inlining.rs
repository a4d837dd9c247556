//! Inlining, from the outside in: the calls in a new copy are looked at in their turn.
//!
//! The call's block is split, and its first half jumps with the arguments into a copy of the callee. Each return jumps
//! to the second half, whose parameters are the results. If the call has a handler, so does each call in the copy.

use base::{Block, IndexVec, List};
use rtl::unit::{Name, Reference};
use rtl::{
    Call, Cell, Draft, Edge, Effects, LandingId, Op, Origin, Passing, Primitive, SlotData, SlotRole, Type,
    Value,
};
use smallvec::SmallVec;

use crate::context::Context;
use crate::copy::{Copier, Interned};
use crate::{Inlinable, Inlined, Promoted};

/// What one call of the function's own may grow to, through tiny functions that call others.
const MOST_WEIGHT: u32 = 64;

/// These bound what must always be inlined, which could otherwise double at each level. Calls past them stay calls.
const DEEPEST: usize = 64;
const MOST_CELLS: usize = 1 << 20;

type Values = SmallVec<[Value; 8]>;

struct Inliner<'a, 'b> {
    context: &'b mut Context<'a>,
    /// Made for the first call that is replaced.
    interned: Option<Interned>,
}

/// A call that is to be replaced.
struct Site<'a> {
    instruction: Value,
    call: Call,
    origin: Origin,
    name: Name,
    callee: &'a Inlinable,
}

pub(crate) fn run(context: &mut Context) -> bool {
    let mut inliner = Inliner { context, interned: None };
    let mut block = Block::ENTRY;
    while block < inliner.context.draft.blocks.next_idx() {
        inliner.block(block);
        block += 1;
    }
    let Some(interned) = inliner.interned else { return false };
    context.bindings.symbols = interned.references;
    true
}

impl<'a> Inliner<'a, '_> {
    fn block(&mut self, mut block: Block) {
        let mut position = 0;
        while let Some(&value) = self.context.draft.body(block).get(position) {
            position += 1;
            if let Some(site) = self.site(value) {
                let rest = split(&mut self.context.draft, block, position - 1);
                self.expand(site, block, rest, None);
                (block, position) = (rest, 0);
            }
        }
        let exit = self.context.draft.blocks[block].exit;
        if let Some(site) = self.site(exit)
            && let Op::Invoke(_, landing) = self.context.draft[exit].op
        {
            let draft = &mut self.context.draft;
            let [normal, unwind] = [0, 1].map(|position| draft.edges(block)[position].target);
            let types = [draft.word, Type::I32];
            receive_results(draft, unwind, exit, &types);
            self.expand(site, block, normal, Some((unwind, landing)));
        }
    }

    fn site(&self, instruction: Value) -> Option<Site<'a>> {
        let Context { draft, history, .. } = &*self.context;
        let (call, origin) = (draft.calls[draft[instruction].op.call()?], draft[instruction].origin);
        let Op::Symbol(symbol, 0) = draft[draft.operand(instruction, 0)].op else { return None };
        let references = self.interned.as_ref().map_or(&self.context.bindings.symbols, |it| &it.references);
        let Reference::Symbol(name) = &references[symbol] else { return None };
        let around = || history.copies_around(origin);
        let is_recursive =
            name == self.context.name || around().any(|copy| history.inlined[copy].callee == *name);
        let is_too_much = around().count() == DEEPEST || draft.cells.count() > MOST_CELLS;
        if call.no_inline || is_recursive || is_too_much {
            return None;
        }
        let callee = (self.context.callees)(name)?;
        let growth = around().last().map_or(0, |outermost| self.context.growth[outermost]);
        let is_wanted = callee.is_forced
            || self.context.may_optimize
                && growth + callee.weight <= MOST_WEIGHT
                && callee.stays_small(self.context.callees);
        (is_wanted && callee.fits(draft, &call)).then(|| Site {
            instruction,
            call,
            origin,
            name: name.clone(),
            callee,
        })
    }

    /// Ends `block` with a jump into a copy of the callee, which goes on to `rest`.
    fn expand(&mut self, site: Site, block: Block, rest: Block, handler: Option<(Block, LandingId)>) {
        let origin_shift = self.record(&site);
        let Context { draft, bindings, .. } = &mut *self.context;
        let interned =
            self.interned.get_or_insert_with(|| Interned::of(draft, std::mem::take(&mut bindings.symbols)));
        let results: SmallVec<[Type; 4]> =
            draft.params[site.call.signature.results].iter().map(|it| it.ty).collect();
        receive_results(draft, rest, site.instruction, &results);

        let (callee, entry) = (site.callee, draft.blocks.next_idx());
        let blocks: Vec<Block> = callee.function.blocks.indices().collect();
        let mut copier = Copier::new(&callee.function, &callee.bindings, draft, interned, origin_shift);
        copier.copy(&blocks, &callee.object_names, &IndexVec::new());

        draft.origin = site.origin;
        reopen(draft, block);
        let arguments = arguments(draft, &site);
        let mark = callee
            .allocates_stack()
            .then(|| draft.emit(Op::Primitive(Primitive::SaveStack), draft.word, &[]));
        draft.jump(entry, &arguments);

        for copy in (0..blocks.len()).map(|position| entry + position) {
            let exit = draft.blocks[copy].exit;
            if draft[exit].op == Op::Return {
                let values = Values::from_slice(draft.operands(exit));
                draft.origin = draft[exit].origin;
                reopen(draft, copy);
                if let Some(mark) = mark {
                    draft.effect(Op::Primitive(Primitive::RestoreStack), &[mark]);
                }
                draft.jump(rest, &values);
            }
            if let Some((unwind, landing)) = handler {
                catch_calls(draft, copy, unwind, landing);
            }
        }
    }

    /// Notes the copy that is about to be made, and tells how far the numbers of its origins move.
    fn record(&mut self, Site { callee, name, origin, .. }: &Site) -> usize {
        let Context { draft, history, growth, origins, object_names, .. } = &mut *self.context;
        let (cells, first_origin) = (draft.cells.count(), *origins);
        *origins += callee.origins;
        object_names.extend(callee.object_names.iter().map(|&cell| cell + cells));
        history.promoted.extend(callee.promoted.iter().map(|promoted| Promoted {
            address: promoted.address + cells,
            bytes: promoted.bytes,
            pieces: promoted.pieces.iter().map(|&(offset, cell)| (offset, cell + cells)).collect(),
        }));

        let outermost = history.copies_around(*origin).last().unwrap_or(growth.len());
        growth.push(0);
        growth[outermost] += if callee.is_forced { 0 } else { callee.weight };
        history.inlined.push(Inlined {
            callee: name.clone(),
            call: *origin,
            origins: Origin::new(first_origin)..Origin::new(*origins),
            first_cell: Cell::new(cells),
        });
        first_origin
    }
}

/// Takes one instruction out of a block, and moves what follows it to a new one. The first half is left without edges.
fn split(draft: &mut Draft, block: Block, position: usize) -> Block {
    let (old, rest) = (draft.blocks[block], draft.new_block());
    draft.blocks.swap(block, rest);
    let first = &mut draft.blocks[block];
    (first.params, first.body, first.frequency) = (old.params, old.body.split_at(position).0, old.frequency);
    let second = &mut draft.blocks[rest];
    (second.params, second.body, second.frequency) = (List::EMPTY, old.body.split_at(position + 1).1, None);
    rest
}

/// Starts a new body for a block with all of its old one.
fn reopen(draft: &mut Draft, block: Block) {
    draft.start(block);
    for position in draft.blocks[block].body.range() {
        draft.keep(draft.definitions.items()[position]);
    }
}

/// Makes parameters of the results with which a block starts.
fn receive_results(draft: &mut Draft, block: Block, source: Value, types: &[Type]) {
    draft.origin = draft[source].origin;
    draft.add_params(block, types.iter().copied());
    for position in draft.blocks[block].body.range() {
        let value = draft.definitions.items()[position];
        let Op::Result(index) = draft[value].op else { break };
        draft.replace(value, draft.block_params(block)[index as usize]);
    }
}

/// Appends the copies of the objects that are passed by value.
fn arguments(draft: &mut Draft, site: &Site) -> Values {
    let mut arguments = Values::from_slice(&draft.operands(site.instruction)[1..]);
    let callee = &site.callee.function;
    for (argument, param) in arguments.iter_mut().zip(&callee.params[callee.signature.params]) {
        let Passing::Copied { bytes, align } = param.passing else { continue };
        let slot = draft.slots.push(SlotData { bytes: bytes.max(1).into(), align, role: SlotRole::Object });
        let (copy, count) = (draft.constant(Op::Slot(slot), draft.word), draft.int(draft.word, bytes.into()));
        let op = Primitive::CopyMemory {
            to: align,
            from: align,
            may_overlap: false,
            volatile: false,
            inline: false,
        };
        draft.effect(Op::Primitive(op), &[copy, *argument, count]);
        *argument = copy;
    }
    arguments
}

/// Gives each call of a block that may unwind an edge of its own towards `handler`, which takes the exception and
/// its selector as parameters.
fn catch_calls(draft: &mut Draft, mut block: Block, handler: Block, landing: LandingId) {
    let unwinding = |draft: &Draft, (position, &value): (usize, &Value)| {
        let call =
            draft[value].op.call().filter(|&call| draft.calls[call].effects.contains(Effects::UNWINDS))?;
        Some((position, value, call))
    };
    while let Some((position, value, call)) =
        draft.body(block).iter().enumerate().find_map(|it| unwinding(draft, it))
    {
        draft.origin = draft[value].origin;
        let (normal, pad) = (split(draft, block, position), draft.new_block());
        // The call itself becomes the exit, so that its results stay its own.
        draft.values[value].op = Op::Invoke(call, landing);
        draft.blocks[block].exit = value;
        draft.set_edges(block, [Edge::to(normal), Edge::to(pad)]);
        draft.start(pad);
        let caught = draft.results(value, [draft.word, Type::I32]);
        draft.jump(handler, &caught);
        block = normal;
    }
}
