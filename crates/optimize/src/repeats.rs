//! Gives an origin of its own to each further place where one source instruction has code.
//!
//! A debugger tells from an instruction's origin what the variables hold there, and where to stop. Rotation, unrolling
//! and threading copy instructions to places where the answers differ.

use base::index_vec;
use rtl::{Op, Origin};

use crate::Body;

/// Nothing may be inlined into the body afterwards, nor the body into anything.
pub(crate) fn separate(body: &mut Body) {
    let Body { function, history, origins, .. } = body;
    let (mut is_taken, mut changes) = (index_vec![false; *origins], Vec::new());
    history.first_repeat = *origins;
    // A debugger's walk meets them in this order too.
    for &block in function.flow().dominators.preorder() {
        // The origin of the instructions just before, and what they got if they needed anything.
        let mut run: Option<(Origin, Option<Origin>)> = None;
        for value in function.instructions(block) {
            let origin = function[value].origin;
            if run.is_none_or(|(last, _)| last != origin) {
                let is_first = origin == Origin::HEADER || !std::mem::replace(&mut is_taken[origin], true);
                run = Some((origin, is_first.then_some(origin)));
            }
            if let Some((_, new)) = run.as_mut().filter(|_| !matches!(function[value].op, Op::Bind(_))) {
                let new = *new.get_or_insert_with(|| {
                    history.repeats.push(origin);
                    Origin::new(*origins + history.repeats.len() - 1)
                });
                changes.extend((new != origin).then_some((value, new)));
            }
        }
    }
    changes.into_iter().for_each(|(value, origin)| function.values[value].origin = origin);
}
