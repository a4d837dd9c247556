//! Finds calls that only a return follows.

use base::Block;
use rtl::{CallId, Cell, Effect, Exit, ExprKind, Function, Param, Tail};

/// How many statements and blocks may lie between the call and the return.
const REACH: usize = 4;

/// The call that can end this block in place of its exit, and its position among the statements.
pub(super) fn tail_call(function: &Function, block: Block, optional: bool) -> Option<(usize, CallId)> {
    let data = &function.blocks[block];
    if !matches!(data.exit, Exit::Return(_) | Exit::Jump(_)) {
        return None;
    }
    let statements = &function.statements[data.statements];
    let (position, id) =
        statements.iter().enumerate().rev().take(REACH).find_map(|(position, statement)| {
            if let Effect::Call(id) = statement.effect { Some((position, id)) } else { None }
        })?;
    let call = &function.calls[id];
    if !(call.tail == Tail::Required || call.tail == Tail::Allowed && optional) {
        return None;
    }

    let mut holders: Vec<(Cell, usize)> =
        function.cell_lists[call.results].iter().copied().zip(0..).collect();
    let (mut rest, mut exit) = (&statements[position + 1..], data.exit);
    for _ in 0..REACH {
        if rest.len() > REACH {
            return None;
        }
        rest.iter().try_for_each(|statement| follow_copy(function, statement.effect, &mut holders))?;
        match exit {
            Exit::Jump(next) => {
                (rest, exit) =
                    (&function.statements[function.blocks[next].statements], function.blocks[next].exit);
            }
            Exit::Return(values) => {
                let returns_results =
                    function.expr_lists[values].iter().enumerate().all(|(result, &value)| {
                        match function.exprs[value].kind {
                            ExprKind::Cell(cell) => holders.contains(&(cell, result)),
                            kind => kind == ExprKind::Undefined,
                        }
                    });
                let [own, given] =
                    [function.signature, call.signature].map(|it| &function.params[it.results]);
                return (values.is_empty() || returns_results && can_pass_on(given, own))
                    .then_some((position, id));
            }
            _ => return None,
        }
    }
    None
}

/// Whether results that arrive in one form keep all that another promises.
fn can_pass_on(given: &[Param], promised: &[Param]) -> bool {
    let suits = |(given, promised): (&Param, &Param)| {
        *given == Param { extension: promised.extension.or(given.extension), ..*promised }
    };
    given.len() == promised.len() && given.iter().zip(promised).all(suits)
}

/// Tracks which cells hold which result; `None` if the effect is more than a copy.
fn follow_copy(function: &Function, effect: Effect, holders: &mut Vec<(Cell, usize)>) -> Option<()> {
    let before = holders.clone();
    for &part in function.parts(&effect).iter().filter(|&&part| part != Effect::Nothing) {
        let Effect::Assign(cell, value) = part else { return None };
        holders.retain(|&(holder, _)| holder != cell);
        match function.exprs[value].kind {
            ExprKind::Cell(from) => {
                holders
                    .extend(before.iter().filter(|held| held.0 == from).map(|&(_, result)| (cell, result)));
            }
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Undefined => {}
            _ => return None,
        }
    }
    Some(())
}
