//! Visits the parts of effects and expressions. A visitor returns the expression that is to stand in each place.

use base::{Block, List};
use rtl::{AsmOperand, Cell, Effect, Exit, Expr, ExprKind, Function};

use crate::draft::Draft;

pub(crate) trait Visitor: FnMut(&mut Draft, Expr) -> Expr {}

impl<T: FnMut(&mut Draft, Expr) -> Expr> Visitor for T {}

/// An operator has one user, so it can change in place.
pub(crate) fn operands(draft: &mut Draft, expr: Expr, visit: &mut impl Visitor) {
    match draft.kind(expr) {
        ExprKind::Vector(lanes) => list(draft, lanes, visit),
        kind => draft.function.exprs[expr].kind = kind.map_operands(|operand| visit(draft, operand)),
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
        other => _ = effect(draft, other.effect(), visit),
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

pub(crate) fn exit_results(function: &Function, exit: Exit, mut visit: impl FnMut(Cell)) {
    function.each_assigned(exit.effect(), &mut visit);
    if let Exit::Invoke { landing, .. } = exit {
        function.landings[landing].cells().into_iter().for_each(visit);
    }
}

/// Whether nothing is lost if it is not evaluated.
pub(crate) fn is_pure(function: &Function, expr: Expr) -> bool {
    let kind = function.exprs[expr].kind;
    let mut pure = !kind.is_observable();
    kind.each_operand(&function.expr_lists, |operand| pure &= is_pure(function, operand));
    pure
}
