//! Decides whether a function's body should replace the calls of it.

use rtl::{
    BinaryOp, Call, Effect, Exit, Expr, ExprKind, Function, Inlining, Param, Passing, Primitive, SlotRole,
    Tail,
};

use crate::draft::Draft;

/// About as many instructions as two calls take, with their arguments and their windows.
const TINY_WEIGHT: u32 = 16;

/// What a tiny function may add to the frames of its callers, which may be recursive.
const TINY_FRAME_BYTES: u64 = 32;

const CALL_WEIGHT: u32 = 3;

/// A body that callers take in. It has no names of locals and no positions, so few edits change it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Inlinable {
    pub(crate) body: Draft,
    /// A guess at its instructions.
    pub(crate) weight: u32,
    pub(crate) is_forced: bool,
}

impl Inlinable {
    /// The body has no garbage, so its arenas tell what it does.
    pub(crate) fn new(mut body: Draft, inlining: Inlining) -> Option<Inlinable> {
        let weight = weight(&body.function);
        let is_wanted = match inlining {
            Inlining::Never => false,
            Inlining::IfTiny => weight <= TINY_WEIGHT && is_ordinary(&body.function),
            Inlining::IfSmall => weight <= 2 * TINY_WEIGHT && is_ordinary(&body.function),
            Inlining::Always => true,
        };
        // A frame has one place for a canary, and that is the caller's.
        body.function.slots.iter_mut().for_each(|slot| slot.role = SlotRole::Object);
        let is_forced = inlining == Inlining::Always;
        (is_wanted && is_movable(&body)).then_some(Inlinable { body, weight, is_forced })
    }

    /// In old C a call need not agree with its callee.
    pub(crate) fn fits(&self, caller: &Function, call: &Call) -> bool {
        let callee = &self.body.function;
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

    pub(crate) fn allocates_stack(&self) -> bool {
        primitives(&self.body.function).any(|op| matches!(op, Primitive::AllocateStack(_)))
    }
}

/// Whether it can mean the same in another function. A handler's selectors are numbered for its own function's table.
fn is_movable(body: &Draft) -> bool {
    let function = &body.function;
    function.signature.fixed.is_none()
        && !function.attributes.naked
        && function.landings.is_empty()
        && body.bindings.labels.is_empty()
        && !function.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Label(_)))
        && !function.calls.iter().any(|call| call.returns_twice || call.tail == Tail::Required)
}

/// Whether nobody could tell that it was inlined, or be harmed by it. Assembly may define a label.
fn is_ordinary(function: &Function) -> bool {
    let uses_frame = |op| {
        matches!(op, Primitive::AllocateStack(_) | Primitive::FrameAddress(_) | Primitive::ReturnAddress(_))
    };
    let copies = function.params[function.signature.params].iter().map(|param| match param.passing {
        Passing::Copied { bytes, .. } => bytes.into(),
        _ => 0,
    });
    let frame_bytes = function.slots.iter().map(|slot| slot.bytes).chain(copies).fold(0, u64::saturating_add);
    function.asms.is_empty()
        && !primitives(function).any(uses_frame)
        && function.slots.iter().all(|slot| slot.role == SlotRole::Object)
        && frame_bytes <= TINY_FRAME_BYTES
}

fn primitives(function: &Function) -> impl Iterator<Item = Primitive> {
    function.statements.items().iter().filter_map(|statement| match statement.effect {
        Effect::Primitive { op, .. } => Some(op),
        _ => None,
    })
}

/// Copies, conversions and constant offsets mostly vanish.
fn weight(function: &Function) -> u32 {
    let is_constant = |expr: Expr| matches!(function.exprs[expr].kind, ExprKind::Int(_));
    let exprs = function.exprs.iter().map(|expr| match expr.kind {
        ExprKind::Binary(BinaryOp::Add, _, _, right) if is_constant(right) => 0,
        ExprKind::Load(..)
        | ExprKind::Unary(..)
        | ExprKind::Binary(..)
        | ExprKind::Compare(..)
        | ExprKind::Select(..)
        | ExprKind::WithLane(..) => expr.ty.lanes(),
        _ => 0,
    });
    let effects = function.statements.items().iter().map(|statement| match statement.effect {
        Effect::Store { .. } => 1,
        Effect::Call(call) => CALL_WEIGHT + function.calls[call].arguments.len() as u32,
        Effect::Primitive { .. } | Effect::Asm(_) => CALL_WEIGHT,
        Effect::Nothing | Effect::Assign(..) | Effect::Parallel(_) => 0,
    });
    let exits = function.blocks.iter().map(|block| match block.exit {
        Exit::Branch { .. } => 1,
        Exit::Switch { cases, .. } => 2 * cases.len() as u32,
        _ => 0,
    });
    exprs.chain(effects).chain(exits).fold(1, u32::saturating_add)
}
