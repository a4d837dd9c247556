//! Loops whose work has a closed form, given how often they go round.
//!
//! One that only fills or copies an array becomes `memset` or `memcpy`. One that has no effect, and whose parameters
//! are all counters, starts at its last turn and so runs once.

use rtl::IntCondition::*;
use rtl::{BinaryOp, Conversion, Draft, NoWrap, Op, Primitive, Type, Value};

use crate::analysis::alias::{Aliases, Location};
use crate::analysis::counter::{Counter, ExitTest, Nest, Shape};
use crate::analysis::memory::{Memory, is_pure_call};
use crate::analysis::{cost, graph};
use crate::context::Context;
use crate::edit::{self, binary, by, resize};
use crate::fold::is_small;
use crate::stale::{Ends, Gap};

/// How many operations an address may be made of.
const DEEPEST: u32 = 8;

/// What a loop does apart from counting.
enum Work {
    Nothing,
    /// The store, and the byte or the load whose value it stores.
    Fill(Value, Value),
    Copy(Value, Value),
}

pub(crate) fn run(context: &mut Context) -> bool {
    let may_call =
        !context.traits.no_builtins && !matches!(context.name.bytes(), b"memset" | b"memcpy" | b"memmove");
    let Context { draft, symbols, .. } = context;
    let Some(nest) = Nest::new(draft) else { return false };
    let (mut aliases, mut ends, mut has_changed) = (None, Ends::default(), false);
    for shape in nest.shapes(draft).iter().filter(|shape| shape.is_innermost) {
        let &[exit] = &shape.exits[..] else { continue };
        let Some(test) = nest.exit_test(draft, shape, exit) else { continue };
        let counters: Option<Vec<Counter>> =
            draft.block_params(shape.header).iter().map(|&param| shape.counter(draft, param)).collect();
        let Some((work, counters)) = work(draft, &nest, shape, may_call).zip(counters) else { continue };
        if let Work::Copy(store, load) = work {
            let memory = Memory {
                function: draft,
                symbols,
                aliases: aliases.get_or_insert_with(|| Aliases::new(draft)),
            };
            let [to, from] = [store, load].map(|access| memory.aliases.root(draft, draft.operand(access, 0)));
            if memory.aliases.may_share(symbols, to, from) {
                continue;
            }
        }
        let write = match work {
            Work::Fill(store, source) | Work::Copy(store, source) => {
                Some((store, source, &*aliases.get_or_insert_with(|| Aliases::new(draft))))
            }
            Work::Nothing => None,
        };
        draft.origin = draft[draft.blocks[exit.source].exit].origin;
        edit::reopen(draft, shape.entry.source);
        let Some(passes) = passes(draft, test) else { continue };
        if let Some((store, source, aliases)) = write {
            ends.add(move_block(draft, &nest, shape, aliases, [store, source], passes), store);
        }
        for counter in counters {
            let ty = draft[counter.param].ty;
            let distance = resize(draft, Conversion::ZeroExtend, passes, ty);
            let distance = by(draft, BinaryOp::Mul, distance, counter.step);
            let op = if let Op::Offset { .. } = draft[counter.next].op {
                Op::Offset { in_bounds: false }
            } else {
                Op::Binary(BinaryOp::Add, NoWrap::NONE)
            };
            let (last, arguments) =
                (draft.fold(op, ty, [counter.start, distance]), shape.entry.edge(draft).arguments);
            draft.operands[arguments][counter.position] = last;
        }
        draft.close();
        edit::keep_only_edge(draft, exit.source, exit.position());
        has_changed = true;
    }
    ends.insert(draft);
    has_changed
}

fn work(draft: &mut Draft, nest: &Nest, shape: &Shape, may_call: bool) -> Option<Work> {
    let code = shape.blocks.iter().flat_map(|&block| draft.instructions(block));
    let is_effect = |&value: &Value| {
        let op = draft[value].op;
        !matches!(op, Op::Jump | Op::Branch | Op::Switch(_))
            && (op.has_effect() && !is_pure_call(draft, value) || matches!(op, Op::Lifetime { .. }))
    };
    // A cycle that is no loop might never end.
    let position = |block| nest.flow.dominators.position(block);
    let goes_back = |&block: &base::Block| {
        draft.edges(block).iter().any(|it| {
            it.target != shape.header
                && position(it.target) <= position(block)
                && nest.flow.loops.contains(shape.this, it.target)
        })
    };
    let mut effects = code.filter(is_effect);
    let store = match (effects.next(), effects.next()) {
        _ if shape.blocks.iter().any(goes_back) => return None,
        (None, _) => return Some(Work::Nothing),
        (Some(store), None) if may_call && shape.blocks.len() == 1 => store,
        _ => return None,
    };
    drop(effects);
    let (Op::Store(access, _), &[address, stored]) = (draft[store].op, draft.operands(store)) else {
        return None;
    };
    let ty = Some(draft[stored].ty).filter(|&ty| access.is_plain() && ty.total_bits().is_multiple_of(8))?;
    let is_dense = |address| stride(draft, nest, shape, address, None, DEEPEST) == Some(ty.bytes().into());
    let reads: Vec<Value> = graph::code(draft, shape.header)
        .filter(|&it| matches!(draft[it].op, Op::Load(..) | Op::Call(_)))
        .collect();
    let bits = match draft[stored].op {
        _ if !is_dense(address) => return None,
        Op::Load(..) if reads == [stored] => {
            return is_dense(draft.operand(stored, 0)).then_some(Work::Copy(store, stored));
        }
        _ if !reads.is_empty() || !is_small(ty) => return None,
        _ if ty == Type::I8 && nest.is_invariant(draft, shape, stored) => {
            return Some(Work::Fill(store, stored));
        }
        Op::Int(constant) => constant as u64,
        Op::Float(bits) => bits,
        _ => return None,
    };
    let bytes = bits.to_le_bytes();
    bytes[..ty.bytes() as usize]
        .iter()
        .all(|&byte| byte == bytes[0])
        .then(|| Work::Fill(store, draft.int(Type::I8, bits as i64)))
}

/// What a value grows by on each turn. Under an extension, each operation must promise not to wrap.
fn stride(
    draft: &Draft,
    nest: &Nest,
    shape: &Shape,
    value: Value,
    extension: Option<Conversion>,
    depth: u32,
) -> Option<i64> {
    let is_promised = |no_wrap: NoWrap| match extension {
        None => true,
        Some(Conversion::SignExtend) => no_wrap.signed,
        Some(Conversion::ZeroExtend) => no_wrap.unsigned,
        Some(_) => no_wrap.signed || no_wrap.unsigned && draft[value].op == Op::Param,
    };
    let of = |position, extension| {
        stride(draft, nest, shape, draft.operand(value, position), extension, depth.checked_sub(1)?)
    };
    // Only the whole is known not to be negative, so its parts go by their signs.
    let inner =
        extension.map(|it| if it == Conversion::ExtendNonNegative { Conversion::SignExtend } else { it });
    match draft[value].op {
        _ if nest.is_invariant(draft, shape, value) => Some(0),
        Op::Param => shape
            .counter(draft, value)
            .filter(|counter| is_promised(counter.no_wrap))
            .map(|counter| counter.step),
        Op::Convert(
            conversion @ (Conversion::SignExtend | Conversion::ZeroExtend | Conversion::ExtendNonNegative),
        ) if extension.is_none() => of(0, Some(conversion)),
        op => match op.as_binary().filter(|&(_, no_wrap)| is_promised(no_wrap))?.0 {
            BinaryOp::Add => of(0, inner)?.checked_add(of(1, inner)?),
            BinaryOp::Sub => of(0, inner)?.checked_sub(of(1, inner)?),
            BinaryOp::Mul => {
                of(0, inner)?.checked_mul(draft.as_int(draft.operand(value, 1)).filter(|&factor| factor > 0)?)
            }
            BinaryOp::Shl => of(0, inner)?.checked_mul(
                1 << draft.as_int(draft.operand(value, 1)).filter(|count| (0..32).contains(count))?,
            ),
            _ => None,
        },
    }
}

/// Appends what a value that has a stride is on the first turn.
fn at_start(draft: &mut Draft, nest: &Nest, shape: &Shape, value: Value) -> Value {
    if nest.is_invariant(draft, shape, value) {
        return value;
    } else if let Some(counter) = shape.counter(draft, value) {
        return counter.start;
    }
    debug_assert!(cost::is_speculable(draft, value));
    let operands: Vec<Value> =
        draft.operands(value).to_vec().into_iter().map(|it| at_start(draft, nest, shape, it)).collect();
    draft.emit(draft[value].op, draft[value].ty, &operands)
}

/// Memory is then ahead of the source, until the last turn comes to the place of its store.
fn move_block(
    draft: &mut Draft,
    nest: &Nest,
    shape: &Shape,
    aliases: &Aliases,
    [store, source]: [Value; 2],
    passes: Value,
) -> Gap {
    let Op::Store(access, _) = draft[store].op else { unreachable!("the loop's work is a store") };
    let turns = resize(draft, Conversion::ZeroExtend, passes, draft.word);
    let turns = by(draft, BinaryOp::Add, turns, 1);
    let bytes = by(draft, BinaryOp::Mul, turns, draft[draft.operand(store, 1)].ty.bytes().into());
    let (to, volatile, inline) = (access.align, false, false);
    let (primitive, source) = match draft[source].op {
        Op::Load(from, _) if !nest.is_invariant(draft, shape, source) => {
            let copy = Primitive::CopyMemory { to, from: from.align, may_overlap: false, volatile, inline };
            (copy, at_start(draft, nest, shape, draft.operand(source, 0)))
        }
        _ => (Primitive::FillMemory { to, volatile, inline }, source),
    };
    let address = at_start(draft, nest, shape, draft.operand(store, 0));
    let count = draft.as_int(bytes).and_then(|bytes| u32::try_from(bytes).ok());
    let location = aliases.location(draft, address, count.unwrap_or(Location::ANY_BYTES));
    let gap = Gap::new(draft, &location);
    // A debugger sees all of one origin's code as it was at its start, so the store's begins after the gap opens.
    gap.open(draft);
    draft.origin = draft[store].origin;
    draft.effect(Op::Primitive(primitive), &[address, source, bytes]);
    edit::delete(draft, store);
    gap
}

/// Appends what works out how often a test lets its loop go round, as an unsigned number of the counter's width.
fn passes(draft: &mut Draft, test: ExitTest) -> Option<Value> {
    let (ExitTest { counter, stays, bound, .. }, ty) = (test, draft[test.bound].ty);
    if let Some(passes) = test.passes(draft) {
        return Some(draft.int(ty, passes as i64));
    }
    let (step, rises) = (counter.step.unsigned_abs(), counter.step > 0);
    let is_countable = match stays {
        // A counter that cannot wrap cannot step over its bound either.
        Ne => step == 1 || counter.no_wrap != NoWrap::NONE,
        LtS | LtU | GtS | GtU => {
            (step == 1 && !test.is_stepped || counter.keeps_order(stays))
                && rises == matches!(stays, LtS | LtU)
        }
        LeS | LeU | GeS | GeU => counter.keeps_order(stays) && rises == matches!(stays, LeS | LeU),
        Eq => false,
    };
    if !is_countable || !step.is_power_of_two() {
        return None;
    }
    let first = by(draft, BinaryOp::Add, counter.start, if test.is_stepped { counter.step } else { 0 });
    let distance = if rises {
        binary(draft, BinaryOp::Sub, bound, first)
    } else {
        binary(draft, BinaryOp::Sub, first, bound)
    };
    if stays == Ne {
        return Some(by(draft, BinaryOp::ShrU, distance, step.ilog2().into()));
    }
    let is_strict = matches!(stays, LtS | LtU | GtS | GtU);
    let room = by(draft, BinaryOp::Add, distance, -i64::from(is_strict));
    let more = by(draft, BinaryOp::ShrU, room, step.ilog2().into());
    let passes = by(draft, BinaryOp::Add, more, 1);
    // By single steps the count is also right, as zero, if the first value is the bound. The guard decides that test.
    let is_entered = match test.is_stepped && is_strict && step == 1 {
        true => edit::compare(draft, stays, counter.start, bound),
        false => edit::compare(draft, stays, first, bound),
    };
    let none = draft.int(ty, 0);
    Some(draft.fold(Op::Select, ty, [is_entered, passes, none]))
}
