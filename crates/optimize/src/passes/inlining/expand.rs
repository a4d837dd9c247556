//! Puts a copy of a callee in place of its call.
//!
//! The call's block is split, and its first half jumps with the arguments into the copy. Each return jumps to the
//! second half, whose parameters are the results.

use base::{Block, IndexVec};
use rtl::{
    Access, AliasTag, Align, Cell, Conversion, Draft, Edge, Extension, Function, Op, Origin, Passing,
    Primitive, Slot, SlotData, SlotRole, Tail, Type, Value,
};
use smallvec::SmallVec;

use super::{Site, handlers, roots};
use crate::context::Context;
use crate::copy::Copier;
use crate::edit::{self, reopen};
use crate::passes::stack_guard;
use crate::{Body, Inlined, Promoted};

type Values = SmallVec<[Value; 8]>;

pub(super) fn expand(context: &mut Context, block: Block, site: &Site, callee: &Body) {
    let origin = context.draft[site.instruction].origin;
    let origin_shift = record(context, site, origin, callee);
    let Context { draft, symbols, .. } = context;
    let safepoint = site.call.safepoint.map(|id| draft.safepoints[id].clone());
    let root_cells = safepoint.as_ref().map_or(&[][..], |safepoint| &safepoint.roots);
    let root_values = Values::from_slice(draft.call_operands(site.instruction).1);
    let first_cell = Cell::new(draft.cells.count());
    let (rest, handler) = match draft[site.instruction].op {
        Op::Invoke(_, landing) => {
            let [normal, unwind] = [0, 1].map(|position| draft.edges(block)[position].target);
            receive_results(draft, unwind, site.instruction, &[draft.word, Type::I32], root_cells);
            (normal, Some((unwind, landing)))
        }
        _ => {
            let position = draft.body(block).iter().rposition(|&value| value == site.instruction);
            (edit::split(draft, block, position.expect("the call is in its block")), None)
        }
    };
    let results: SmallVec<[Type; 4]> =
        draft.params[site.call.signature.results].iter().map(|it| it.ty).collect();
    receive_results(draft, rest, site.instruction, &results, root_cells);

    let (entry, first_slot, first_call) =
        (draft.blocks.next_idx(), draft.slots.next_idx(), draft.calls.len());
    let (first_value, function) = (draft.values.next_idx(), &callee.function);
    let blocks: Vec<Block> = function.blocks.indices().collect();
    Copier::new(function, &callee.bindings.symbols, draft, symbols, origin_shift).copy(
        &blocks,
        &callee.object_names,
        &IndexVec::new(),
    );
    roots::copy_annotations(draft, function, first_cell);
    let copies = || (0..blocks.len()).map(|position| entry + position);
    // An inlined call may be given addresses in its new frame.
    draft.calls.raw[first_call..].iter_mut().for_each(|call| call.tail = Tail::Never);
    draft.attributes.needs_unwind_table |= !function.landings.is_empty();
    stack_guard::adopt(draft, first_slot, copies());

    draft.origin = origin;
    let prelude = draft.new_block();
    draft.start(prelude);
    let (arguments, variadic) = arguments(draft, site, function);
    draft.close();
    draft.set_exit(block, Op::Jump, &[], [Edge::to(prelude)]);
    let mut has_markers: SmallVec<[bool; 8]> =
        draft.slots.raw[first_slot.index()..].iter().map(|it| it.role == SlotRole::Guard).collect();
    let mut allocates = false;
    for value in (first_value.index()..draft.values.len()).map(Value::new) {
        match draft[value].op {
            Op::Lifetime { slot, .. } => has_markers[slot.index() - first_slot.index()] = true,
            Op::Primitive(Primitive::AllocateStack(_)) => allocates = true,
            Op::Primitive(Primitive::VariadicArguments) => {
                variadic.into_iter().for_each(|area| draft.replace(value, area))
            }
            _ => {}
        }
    }
    let mark_lives = |draft: &mut Draft, starts| {
        let unmarked = has_markers.iter().enumerate().filter(|it| !it.1);
        unmarked.for_each(|(position, _)| {
            _ = draft.effect(Op::Lifetime { slot: first_slot + position, starts }, &[])
        });
    };
    draft.start(prelude);
    mark_lives(draft, true);
    edit::keep_body(draft, prelude);
    let mark = allocates.then(|| draft.emit(Op::Primitive(Primitive::SaveStack), draft.word, &[]));
    root_cells
        .iter()
        .zip(root_values)
        .for_each(|(&cell, value)| _ = draft.effect(Op::Assign(cell), &[value]));
    draft.jump(entry, &arguments);

    for copy in copies() {
        let exit = draft.blocks[copy].exit;
        if draft[exit].op == Op::Return {
            let mut values = Values::from_slice(draft.operands(exit));
            draft.origin = draft[exit].origin;
            reopen(draft, copy);
            mark_lives(draft, false);
            mark.into_iter()
                .for_each(|mark| _ = draft.effect(Op::Primitive(Primitive::RestoreStack), &[mark]));
            values.extend(roots::read(draft, root_cells));
            draft.jump(rest, &values);
        }
    }
    if let Some((unwind, landing)) = handler {
        handlers::catch(draft, copies(), unwind, landing, root_cells);
    }
    if let Some(safepoint) = &safepoint {
        roots::thread(draft, draft.blocks.indices().skip(entry.index()), safepoint);
    }
}

/// Notes the copy that is about to be made, with those inside it, and tells how far the numbers of its origins move.
fn record(context: &mut Context, site: &Site, call: Origin, callee: &Body) -> usize {
    let Context { draft, history, origins, object_names, .. } = context;
    let (cells, first_origin) = (draft.cells.count(), *origins);
    *origins += callee.origins;
    object_names.extend(callee.object_names.iter().map(|&cell| cell + cells));
    history.promoted.extend(callee.history.promoted.iter().map(|promoted| Promoted {
        address: promoted.address + cells,
        bytes: promoted.bytes,
        pieces: promoted.pieces.iter().map(|&(offset, cell)| (offset, cell + cells)).collect(),
    }));

    let depth = history.copies_around(call).count() + 1 + usize::from(callee.history.depth);
    history.depth = history.depth.max(depth.try_into().unwrap_or(u8::MAX));
    let own = callee.history.inlined.first().map_or(Origin::new(callee.origins), |inner| inner.origins.start);
    let origins = Origin::new(first_origin)..own + first_origin;
    history.inlined.push(Inlined { callee: site.name.clone(), call, origins, first_cell: Cell::new(cells) });
    history.inlined.extend(callee.history.inlined.iter().map(|inner| Inlined {
        callee: inner.callee.clone(),
        call: inner.call + first_origin,
        origins: inner.origins.start + first_origin..inner.origins.end + first_origin,
        first_cell: inner.first_cell + cells,
    }));
    first_origin
}

/// Makes parameters of the results with which a block starts.
fn receive_results(draft: &mut Draft, block: Block, source: Value, types: &[Type], roots: &[Cell]) {
    draft.origin = draft[source].origin;
    let word = draft.word;
    draft.add_params(block, types.iter().copied().chain(roots.iter().map(|_| word)));
    for position in draft.blocks[block].body.range() {
        let value = draft.definitions.items()[position];
        let Op::Result(index) = draft[value].op else { break };
        draft.replace(value, draft.block_params(block)[index as usize]);
    }
}

fn new_object(draft: &mut Draft, bytes: u64, align: Align) -> Value {
    let slot: Slot = draft.slots.push(SlotData { bytes: bytes.max(1), align, role: SlotRole::Object });
    draft.constant(Op::Slot(slot), draft.word)
}

/// Appends the copies of the objects that are passed by value, and of any variadic arguments that the callee reads.
/// Gives the fixed arguments, and the address of the others.
fn arguments(draft: &mut Draft, site: &Site, callee: &Function) -> (Values, Option<Value>) {
    let mut arguments = Values::from_slice(draft.call_operands(site.instruction).0);
    for (argument, param) in arguments.iter_mut().zip(&callee.params[callee.signature.params]) {
        let Passing::Copied { bytes, align } = param.passing else { continue };
        let (copy, count) = (new_object(draft, bytes.into(), align), draft.int(draft.word, bytes.into()));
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
    let fixed = callee.signature.params.len();
    let variadic: Values = arguments.drain(fixed..).collect();
    if !reads_variadic(callee) {
        return (arguments, None);
    }
    let word = draft.word;
    let bytes: u32 = variadic.iter().map(|&value| draft[value].ty.bytes().max(word.bytes())).sum();
    // `va_arg` rounds the address up for an aligned structure, so each must be as even as it would be in the frame.
    let skipped = fixed as u32 % 2 * word.bytes();
    let slot = new_object(draft, (skipped + bytes).into(), Align::of((2 * word.bytes()).into()));
    let (skipped, mut offset) = (draft.int(word, skipped.into()), 0);
    let area = draft.fold(Op::Offset { in_bounds: true }, word, [slot, skipped]);
    for (position, mut value) in variadic.into_iter().enumerate() {
        let param = draft.params[site.call.signature.params][fixed + position];
        if param.is_narrow(word) {
            let extension = if param.extension == Some(Extension::Zero) {
                Conversion::ZeroExtend
            } else {
                Conversion::SignExtend
            };
            value = edit::resize(draft, extension, value, word);
        }
        let distance = draft.int(word, offset);
        let address = draft.fold(Op::Offset { in_bounds: true }, word, [area, distance]);
        draft.effect(Op::Store(Access::natural(word.bytes()), AliasTag::ANY), &[address, value]);
        offset += i64::from(draft[value].ty.bytes());
    }
    (arguments, Some(area))
}

fn reads_variadic(callee: &Function) -> bool {
    callee.signature.fixed.is_some()
        && callee.values.iter().any(|it| it.op == Op::Primitive(Primitive::VariadicArguments))
}

/// Whether the variadic arguments that the callee may read are all integers and doubles, which lie one after another.
pub(super) fn can_pass_variadic(caller: &Function, site: &Site, callee: &Function) -> bool {
    let is_simple = |param: &rtl::Param| {
        param.passing == Passing::Plain && matches!(param.ty, Type::I32 | Type::I64 | Type::F64)
    };
    let params = &caller.params[site.call.signature.params];
    let has_one_place = |param: &rtl::Param| {
        !matches!(param.passing, Passing::Packed | Passing::StaticChain) && param.ty.bytes() <= 8
    };
    let has_plain_start = || params[..callee.signature.params.len()].iter().all(has_one_place);
    !reads_variadic(callee)
        || has_plain_start() && params[callee.signature.params.len()..].iter().all(is_simple)
}
