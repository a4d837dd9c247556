//! Marks the calls that cannot use their caller's frame, and turns a function's own tail calls into a loop.
//!
//! The back end makes a jump of a marked call if only a return follows it.

use base::{Block, IndexVec, List, index_vec};
use rtl::{BinaryOp, CallFlags, Draft, Finality, Function, Op, Passing, Primitive, Tail, Value};
use smallvec::SmallVec;

use crate::analysis::alias::{Aliases, Root, Usage};
use crate::analysis::cost;
use crate::analysis::graph::{self, exit_op};
use crate::context::Context;
use crate::edit;

pub(crate) fn mark(Context { draft, traits, .. }: &mut Context) -> bool {
    if traits.no_tail_calls || draft.calls.is_empty() || needs_frame(draft) {
        return false;
    }
    let (aliases, mut is_exposed) = (Aliases::new(draft), index_vec![false; draft.blocks.len()]);
    if !draft.slots.is_empty() {
        find_exposure(draft, &aliases, &mut is_exposed);
    }
    for block in edit::blocks(draft).filter(|&block| !is_exposed[block]) {
        let Some(value) = graph::code(draft, block).rfind(|&value| draft[value].op.has_effect()) else {
            continue;
        };
        let Op::Call(id) = draft[value].op else { continue };
        let is_in_frame = |&argument: &Value| matches!(aliases.root(draft, argument), Root::Slot(_));
        let call = draft.calls[id];
        if call.tail == Tail::Never
            && call.safepoint.is_none()
            && !call.hints.flags.contains(CallFlags::NO_TAIL)
            && !draft.operands(value).iter().any(is_in_frame)
        {
            draft.calls[id].tail = Tail::Allowed;
        }
    }
    false
}

/// Whether something other than its slots may be reached in its frame.
fn needs_frame(function: &Function) -> bool {
    use Primitive::*;
    function.calls.iter().any(|call| call.returns_twice)
        || function.params[function.signature.params]
            .iter()
            .any(|param| matches!(param.passing, Passing::Copied { .. }))
        || function
            .values
            .iter()
            .any(|it| matches!(it.op, Op::Primitive(AllocateStack(_) | VariadicArguments | FrameAddress(_))))
}

/// Finds the blocks at whose end an address in the frame may have escaped.
fn find_exposure(function: &Function, aliases: &Aliases, is_exposed: &mut IndexVec<Block, bool>) {
    let escapes = |&value: &Value| {
        let root = aliases.root(function, value);
        matches!(root, Root::Slot(_)) && aliases.usage(root).contains(Usage::ESCAPED)
    };
    let exposes = |&block: &Block| {
        let operands = graph::code(function, block).chain([function.blocks[block].exit]).flat_map(|value| {
            &function.operands(value)
                [usize::from(matches!(function[value].op, Op::Load(..) | Op::Store(..)))..]
        });
        operands.chain(function.edges(block).iter().flat_map(|&edge| function.arguments(edge))).any(escapes)
    };
    let mut pending: Vec<Block> = edit::blocks(function).filter(exposes).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut is_exposed[block], true) {
            pending.extend(function.edges(block).iter().map(|edge| edge.target));
        }
    }
}

/// A call of the function itself, after which it returns.
struct Recursion {
    block: Block,
    call: Value,
    /// The instruction that joins the result with some other value, as in `n * f(n - 1)`, and that value.
    accumulation: Option<(Value, Value)>,
}

pub(crate) fn eliminate_recursion(context: &mut Context) -> bool {
    let Context { draft, symbols, name, traits, standing, .. } = context;
    let is_plain = |param: &rtl::Param| matches!(param.passing, Passing::Plain | Passing::Packed);
    if !standing.is_recursive
        || traits.no_tail_calls
        || traits.finality == Finality::Interposable
        || draft.signature.fixed.is_some()
        || !draft.params[draft.signature.params].iter().all(is_plain)
        || needs_frame(draft)
    {
        return false;
    }
    let aliases = Aliases::new(draft);
    if draft.slots.indices().any(|slot| aliases.usage(Root::Slot(slot)).contains(Usage::LEAKED)) {
        return false;
    }
    let is_own = |found: &Recursion| {
        let call = &draft.calls[draft[found.call].op.call().expect("it is a call")];
        let agree = |ours, theirs| draft.params[ours] == draft.params[theirs];
        symbols.callee(draft, found.call).is_some_and(|callee| callee.1 == name)
            && !call.hints.flags.contains(CallFlags::NO_TAIL)
            && draft.call_operands(found.call).1.is_empty()
            && agree(call.signature.params, draft.signature.params)
            && agree(call.signature.results, draft.signature.results)
    };
    let mut found: Vec<Recursion> =
        edit::blocks(draft).filter_map(|block| last_call(draft, block)).filter(is_own).collect();
    let operator = |it: &Recursion| Some(draft[it.accumulation?.0].op.as_binary()?.0);
    let accumulator = found.iter().find_map(operator);
    found.retain(|it| operator(it).is_none_or(|own| Some(own) == accumulator));
    if !found.is_empty() {
        make_loop(draft, &found, accumulator);
    }
    !found.is_empty()
}

fn last_call(function: &Function, block: Block) -> Option<Recursion> {
    let stays = |&value: &Value| {
        !cost::is_speculable(function, value) && !matches!(function[value].op, Op::Result(_))
    };
    let call = graph::code(function, block)
        .rfind(stays)
        .filter(|&value| matches!(function[value].op, Op::Call(_)))?;
    let returned: SmallVec<[Value; 2]> = match (exit_op(function, block), function.edges(block)) {
        (Op::Return, _) => function.operands(function.blocks[block].exit).into(),
        (Op::Jump, &[edge])
            if exit_op(function, edge.target) == Op::Return
                && graph::code(function, edge.target).next().is_none() =>
        {
            let position =
                |value| function.block_params(edge.target).iter().position(|&param| param == value);
            let values = function.operands(function.blocks[edge.target].exit).iter();
            values
                .map(|&value| position(value).map_or(value, |position| function.arguments(edge)[position]))
                .collect()
        }
        _ => return None,
    };
    let is_result = |value: Value, position| {
        function[value].op == Op::Result(position) && function.operand(value, 0) == call
    };
    if returned.iter().zip(0..).all(|(&value, position)| is_result(value, position)) {
        return Some(Recursion { block, call, accumulation: None });
    }
    let &[joined] = &returned[..] else { return None };
    let (Op::Binary(BinaryOp::Add | BinaryOp::Mul, _), &[left, right]) =
        (function[joined].op, function.operands(joined))
    else {
        return None;
    };
    let other = [(left, right), (right, left)].into_iter().find(|it| is_result(it.0, 0))?.1;
    let is_later =
        graph::code(function, block).skip_while(|&value| value != call).any(|value| value == other);
    (!is_later && crate::fold::is_small_int(function[joined].ty)).then_some(Recursion {
        block,
        call,
        accumulation: Some((joined, other)),
    })
}

fn make_loop(draft: &mut Draft, found: &[Recursion], accumulator: Option<BinaryOp>) {
    // The old entry becomes the loop's head, so that its parameters keep their uses.
    let (old_blocks, head) = (edit::blocks(draft), draft.new_block());
    let moved = |block| if block == Block::ENTRY { head } else { block };
    draft.blocks.swap(Block::ENTRY, head);
    draft.unaliased.clear();
    draft.origin = rtl::Origin::HEADER;
    let types: SmallVec<[_; 8]> = draft.block_params(head).iter().map(|&param| draft[param].ty).collect();
    let params: List<Value> = draft.add_params(Block::ENTRY, types);
    let mut arguments: SmallVec<[Value; 8]> = draft.definitions[params].into();
    let total = accumulator.map(|operator| {
        let ty = draft.params[draft.signature.results][0].ty;
        arguments.push(draft.int(ty, (operator == BinaryOp::Mul).into()));
        (operator, edit::add_param(draft, head, ty))
    });
    draft.start(Block::ENTRY);
    draft.jump(head, &arguments);

    for Recursion { block, call, accumulation } in found {
        let (block, mut arguments) =
            (moved(*block), SmallVec::<[Value; 8]>::from_slice(&draft.operands(*call)[1..]));
        let position = draft.body(block).iter().position(|value| value == call).expect("it is in its block");
        draft.blocks[block].body = draft.blocks[block].body.split_at(position).0;
        draft.origin = draft[*call].origin;
        edit::reopen(draft, block);
        arguments.extend(total.map(|(operator, total)| {
            accumulation.map_or(total, |(_, other)| edit::binary(draft, operator, total, other))
        }));
        draft.jump(head, &arguments);
    }
    let Some((operator, total)) = total else { return };
    for block in old_blocks.map(moved) {
        let exit = draft.blocks[block].exit;
        if draft[exit].op == Op::Return {
            draft.origin = draft[exit].origin;
            edit::reopen(draft, block);
            let result = edit::binary(draft, operator, total, draft.operand(exit, 0));
            draft.exit(Op::Return, &[result], []);
        }
    }
}
