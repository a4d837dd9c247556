//! Visits the parts of effects and expressions. A visitor returns the expression that is to stand in each place.

use base::{Block, List};
use rtl::{AsmOperand, Cell, Effect, Exit, Expr, ExprKind, Function};

use crate::draft::Draft;

pub(crate) trait Visitor: FnMut(&mut Draft, Expr) -> Expr {}

impl<T: FnMut(&mut Draft, Expr) -> Expr> Visitor for T {}

/// The same operator on other operands. A vector's lanes are in a pool, and are left to the caller.
pub(crate) fn with_operands(kind: ExprKind, mut map: impl FnMut(Expr) -> Expr) -> ExprKind {
    use ExprKind::*;
    match kind {
        Int(_) | Float(_) | Wide(_) | Undefined | Cell(_) | Symbol(_) | Label(_) | String(_) | Slot(_)
        | Vector(_) => kind,
        Load(address, access) => Load(map(address), access),
        Unary(op, operand) => Unary(op, map(operand)),
        Binary(op, promises, left, right) => Binary(op, promises, map(left), map(right)),
        Convert(conversion, operand) => Convert(conversion, map(operand)),
        Slice(operand, ranges) => Slice(map(operand), ranges),
        Compare(condition, left, right) => Compare(condition, map(left), map(right)),
        SetFlags(left, right) => SetFlags(map(left), map(right)),
        ReadFlags(condition, flags) => ReadFlags(condition, map(flags)),
        Select(condition, if_true, if_false) => Select(map(condition), map(if_true), map(if_false)),
        Lane(vector, lane) => Lane(map(vector), lane),
        WithLane(vector, lane, value) => WithLane(map(vector), lane, map(value)),
    }
}

/// An operator has one user, so it can change in place.
pub(crate) fn operands(draft: &mut Draft, expr: Expr, visit: &mut impl Visitor) {
    match draft.kind(expr) {
        ExprKind::Vector(lanes) => list(draft, lanes, visit),
        kind => draft.function.exprs[expr].kind = with_operands(kind, |operand| visit(draft, operand)),
    }
}

/// The roots of an effect's expressions, in the order of evaluation.
pub(crate) fn effect(draft: &mut Draft, old: Effect, visit: &mut impl Visitor) -> Effect {
    match old {
        Effect::Nothing => {}
        Effect::Assign(cell, value) => return Effect::Assign(cell, visit(draft, value)),
        Effect::Store { address, value, access } => {
            return Effect::Store { address: visit(draft, address), value: visit(draft, value), access };
        }
        Effect::Parallel(effects) => {
            for position in effects.range() {
                let each = draft.function.effects.items()[position];
                draft.function.effects.items_mut()[position] = effect(draft, each, visit);
            }
        }
        Effect::Call(id) => {
            let call = draft.function.calls[id];
            draft.function.calls[id].callee = visit(draft, call.callee);
            list(draft, call.arguments, visit);
        }
        Effect::Asm(id) => {
            let mut operands = std::mem::take(&mut draft.function.asms[id].operands);
            for operand in &mut operands {
                if let AsmOperand::Input { value, .. }
                | AsmOperand::Tied { value, .. }
                | AsmOperand::Memory { address: value } = operand
                {
                    *value = visit(draft, *value);
                }
            }
            draft.function.asms[id].operands = operands;
        }
        Effect::Primitive { arguments, .. } => list(draft, arguments, visit),
    }
    old
}

pub(crate) fn exit(draft: &mut Draft, block: Block, visit: &mut impl Visitor) {
    let mut exit = draft.function.blocks[block].exit;
    match &mut exit {
        Exit::Branch { condition: value, .. }
        | Exit::Switch { value, .. }
        | Exit::ComputedJump { address: value, .. } => *value = visit(draft, *value),
        Exit::Return(values) => list(draft, *values, visit),
        other => _ = effect(draft, effect_of(*other), visit),
    }
    draft.function.blocks[block].exit = exit;
}

/// Every root in a block.
pub(crate) fn block(draft: &mut Draft, block: Block, visit: &mut impl Visitor) {
    for position in draft.function.blocks[block].statements.range() {
        let visited = effect(draft, draft.statement(position).effect, visit);
        draft.replace(position, visited);
    }
    exit(draft, block, visit);
}

fn list(draft: &mut Draft, list: List<Expr>, visit: &mut impl Visitor) {
    for position in list.range() {
        let expr = draft.function.expr_lists.items()[position];
        draft.function.expr_lists.items_mut()[position] = visit(draft, expr);
    }
}

/// What an exit does before it leaves.
pub(crate) fn effect_of(exit: Exit) -> Effect {
    match exit {
        Exit::Invoke { call, .. } => Effect::Call(call),
        Exit::AsmGoto { asm, .. } => Effect::Asm(asm),
        _ => Effect::Nothing,
    }
}

/// The effects that happen at once: those of a parallel one, or else itself.
pub(crate) fn parts<'a>(function: &'a Function, effect: &'a Effect) -> &'a [Effect] {
    match effect {
        Effect::Parallel(effects) => &function.effects[*effects],
        single => std::slice::from_ref(single),
    }
}

/// The cells that get their values from a call, assembly or a primitive.
pub(crate) fn results(function: &Function, effect: Effect, mut visit: impl FnMut(Cell)) {
    match effect {
        Effect::Call(call) => {
            function.cell_lists[function.calls[call].results].iter().copied().for_each(visit)
        }
        Effect::Primitive { results, .. } => function.cell_lists[results].iter().copied().for_each(visit),
        Effect::Asm(asm) => {
            for operand in &function.asms[asm].operands {
                if let AsmOperand::Output { cell, .. } = operand {
                    visit(*cell);
                }
            }
        }
        Effect::Nothing | Effect::Assign(..) | Effect::Store { .. } | Effect::Parallel(_) => {}
    }
}

pub(crate) fn exit_results(function: &Function, exit: Exit, mut visit: impl FnMut(Cell)) {
    results(function, effect_of(exit), &mut visit);
    if let Exit::Invoke { landing, .. } = exit {
        visit(function.landings[landing].exception);
        visit(function.landings[landing].selector);
    }
}

pub(crate) fn reads(function: &Function, expr: Expr, visit: &mut impl FnMut(Cell)) {
    match function.exprs[expr].kind {
        ExprKind::Cell(cell) => visit(cell),
        kind => kind.each_operand(&function.expr_lists, |operand| reads(function, operand, visit)),
    }
}

/// Whether nothing is lost if it is not evaluated.
pub(crate) fn is_pure(function: &Function, expr: Expr) -> bool {
    let kind = function.exprs[expr].kind;
    let mut pure = match kind {
        ExprKind::Load(_, access) => access.is_plain(),
        ExprKind::Binary(op, ..) => !op.traps_on_overflow(),
        _ => true,
    };
    kind.each_operand(&function.expr_lists, |operand| pure &= is_pure(function, operand));
    pure
}
