//! Decides whether a function's body should replace the calls of it.

use rtl::unit::{Bindings, Reference};
use rtl::{Call, Cell, Function, Inlining, Op, Param, Passing, Primitive, SlotRole, Tail, Value};

use crate::address::constant_sum;
use crate::compact::{Compacted, compact};
use crate::context::Context;
use crate::{Callees, Promoted};

/// About as many instructions as two calls take, with their arguments and their windows.
const TINY_WEIGHT: u32 = 16;

/// What a tiny function may add to the frames of its callers, which may be recursive.
const TINY_FRAME_BYTES: u64 = 32;

const CALL_WEIGHT: u32 = 3;

/// How many levels of `always_inline` calls are weighed with their caller.
const DEEPEST_WEIGHED: u32 = 3;

/// A body that callers take in. It has no names of locals and no positions, so few edits change it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inlinable {
    pub(crate) function: Function,
    pub(crate) bindings: Bindings,
    pub(crate) origins: usize,
    pub(crate) object_names: Vec<Cell>,
    pub(crate) promoted: Vec<Promoted>,
    /// A guess at its instructions.
    pub(crate) weight: u32,
    pub(crate) is_forced: bool,
    /// What it may weigh and still be inlined.
    most_weight: u32,
}

impl Inlinable {
    pub(crate) fn new(context: Context, inlining: Inlining) -> Option<Inlinable> {
        let weights =
            context.draft.flow().dominators.preorder().iter().flat_map(|&it| context.draft.instructions(it));
        let weight = weights.map(|value| weight(&context.draft, value)).fold(1, u32::saturating_add);
        let most_weight = match inlining {
            Inlining::Never => 0,
            Inlining::IfTiny => TINY_WEIGHT,
            Inlining::IfSmall => 2 * TINY_WEIGHT,
            Inlining::Always => u32::MAX,
        };
        // Without garbage, its arenas tell what it does.
        let Compacted { mut function, bindings, .. } = (weight <= most_weight).then(|| compact(&context))?;
        let is_forced = inlining == Inlining::Always;
        if !(is_forced || is_ordinary(&function)) || !is_movable(&function, &bindings) {
            return None;
        }
        // A frame has one place for a canary, and that is the caller's.
        function.slots.iter_mut().for_each(|slot| slot.role = SlotRole::Object);
        // An inlined call may be given addresses in its new frame.
        function.calls.iter_mut().for_each(|call| call.tail = Tail::Never);
        let Context { origins, object_names, history, .. } = context;
        Some(Inlinable {
            function,
            bindings,
            origins,
            object_names,
            promoted: history.promoted,
            weight,
            is_forced,
            most_weight,
        })
    }

    /// In old C a call need not agree with its callee.
    pub(crate) fn fits(&self, caller: &Function, call: &Call) -> bool {
        let callee = &self.function;
        let form = |param: &Param| (param.ty, param.passing);
        let agree =
            |ours, theirs| callee.params[ours].iter().map(form).eq(caller.params[theirs].iter().map(form));
        let (ours, theirs) = (&callee.attributes, &caller.attributes);
        agree(callee.signature.params, call.signature.params)
            && agree(callee.signature.results, call.signature.results)
            && call.tail != Tail::Required
            && !call.returns_twice
            && (self.is_forced || ours.stack_align <= theirs.stack_align)
            && (self.is_forced || (&ours.cpu, &ours.features) == (&theirs.cpu, &theirs.features))
    }

    /// Whether it is still small once it has taken in the bodies that it must. Those get half as much again, so that a
    /// thin wrapper costs no call.
    pub(crate) fn stays_small(&self, callees: Callees) -> bool {
        self.full_weight(callees, self.most_weight.saturating_add(self.most_weight / 2), DEEPEST_WEIGHED)
            .is_some()
    }

    fn full_weight(&self, callees: Callees, most: u32, depth: u32) -> Option<u32> {
        let (function, mut total) = (&self.function, Some(self.weight).filter(|&weight| weight <= most)?);
        for value in function.values.indices().filter(|_| depth > 0) {
            if let Op::Call(_) = function[value].op
                && let Op::Symbol(symbol, 0) = function[function.operand(value, 0)].op
                && let Reference::Symbol(name) = &self.bindings.symbols[symbol]
                && let Some(callee) = callees(name).filter(|callee| callee.is_forced)
            {
                total -= weight(function, value);
                total += callee.full_weight(callees, most - total, depth - 1)?;
            }
        }
        Some(total)
    }

    pub(crate) fn allocates_stack(&self) -> bool {
        self.function
            .values
            .iter()
            .any(|value| matches!(value.op, Op::Primitive(Primitive::AllocateStack(_))))
    }
}

/// Whether it can mean the same in another function. A handler's selectors are numbered for its own function's table.
fn is_movable(function: &Function, bindings: &Bindings) -> bool {
    function.signature.fixed.is_none()
        && !function.attributes.naked
        && function.landings.is_empty()
        && bindings.labels.is_empty()
        && !function.values.iter().any(|value| matches!(value.op, Op::Label(_)))
        && !function.calls.iter().any(|call| call.returns_twice || call.tail == Tail::Required)
}

/// Whether nobody could tell that it was inlined, or be harmed by it. Assembly may define a label.
fn is_ordinary(function: &Function) -> bool {
    use Primitive::*;
    let uses_frame = |op| matches!(op, Op::Primitive(AllocateStack(_) | FrameAddress(_) | ReturnAddress(_)));
    let copies = function.params[function.signature.params].iter().map(|param| match param.passing {
        Passing::Copied { bytes, .. } => bytes.into(),
        _ => 0,
    });
    let frame_bytes = function.slots.iter().map(|slot| slot.bytes).chain(copies).fold(0, u64::saturating_add);
    function.asms.is_empty()
        && !function.values.iter().any(|value| uses_frame(value.op))
        && function.slots.iter().all(|slot| slot.role == SlotRole::Object)
        && frame_bytes <= TINY_FRAME_BYTES
}

/// Conversions and constant offsets mostly vanish.
fn weight(function: &Function, value: Value) -> u32 {
    use Op::*;
    match function[value].op {
        _ if constant_sum(function, value).is_some() => 0,
        Load(..) | Unary(_) | Binary(..) | Offset { .. } | Compare(_) | Select | WithLane(_) => {
            function[value].ty.lanes()
        }
        Store(..) | Branch => 1,
        Call(call) => CALL_WEIGHT + function.calls[call].signature.params.len() as u32,
        Primitive(_) | Asm(_) => CALL_WEIGHT,
        Switch(cases) => 2 * cases.len() as u32,
        _ => 0,
    }
}
