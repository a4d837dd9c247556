//! Widens the narrow unsigned counters that cannot wrap, and that the loop extends to index with.
//!
//! The back end sees through a signed counter's extensions by itself, and does better so.

use rtl::{BinaryOp, Condition, Conversion, Draft, NoWrap, Op, Value};

use crate::analysis::counter::{Counter, Nest, Shape};
use crate::analysis::graph;
use crate::context::Context;
use crate::edit;

/// Each counter takes a walk of its loop.
const MOST_PARAMS: usize = 16;

pub(crate) fn run(Context { draft, .. }: &mut Context) -> bool {
    let Some(nest) = Nest::new(draft) else { return false };
    let mut has_widened = false;
    for shape in nest.shapes(draft).iter().filter(|shape| shape.is_innermost) {
        let params = draft
            .block_params(shape.header)
            .iter()
            .take(MOST_PARAMS)
            .filter(|&&it| draft[it].ty.bits() < draft.word.bits());
        for counter in params.filter_map(|&param| shape.counter(draft, param)).collect::<Vec<_>>() {
            let code = || shape.blocks.iter().flat_map(|&block| graph::code(draft, block));
            let NoWrap { signed, unsigned } = counter.no_wrap;
            if unsigned && !signed && code().any(|value| extended(draft, counter, value).is_some()) {
                widen(draft, &nest, shape, counter);
                has_widened = true;
            }
        }
    }
    has_widened
}

/// Whether a value is the counter's extension to a word: `false` for its parameter's, and `true` for its next value's.
fn extended(draft: &Draft, counter: Counter, value: Value) -> Option<bool> {
    let (Op::Convert(conversion), &[narrow]) = (draft[value].op, draft.operands(value)) else { return None };
    let is_wanted = matches!(conversion, Conversion::ZeroExtend | Conversion::ExtendNonNegative)
        && draft[value].ty == draft.word;
    (is_wanted && [counter.param, counter.next].contains(&narrow)).then_some(narrow == counter.next)
}

fn widen(draft: &mut Draft, nest: &Nest, shape: &Shape, counter: Counter) {
    let word = draft.word;
    let before_loop = |draft: &mut Draft, value| {
        edit::reopen(draft, shape.entry.source);
        let wide = edit::resize(draft, Conversion::ZeroExtend, value, word);
        draft.close();
        wide
    };
    draft.origin = draft[counter.next].origin;
    let (start, param, step) = (
        before_loop(draft, counter.start),
        edit::add_param(draft, shape.header, word),
        draft.int(word, counter.step),
    );
    let next = draft.unlisted(Op::Binary(BinaryOp::Add, NoWrap::BOTH), word, &[param, step]);
    edit::add_argument(draft, shape.entry, start);
    shape.back_edges.iter().for_each(|&edge| edit::add_argument(draft, edge, next));

    let wide = |narrow| {
        [(counter.param, param), (counter.next, next)].into_iter().find(|it| it.0 == narrow).map(|it| it.1)
    };
    for value in shape.blocks.iter().flat_map(|&block| graph::code(draft, block)).collect::<Vec<_>>() {
        if let Some(is_next) = extended(draft, counter, value) {
            draft.replace(value, if is_next { next } else { param });
        } else if let (op @ Op::Compare(Condition::Int(test)), &[left, right]) =
            (draft[value].op, draft.operands(value))
            && !test.is_signed()
            && [left, right].iter().any(|&side| wide(side).is_some())
            && [left, right].iter().all(|&side| wide(side).is_some() || nest.is_invariant(draft, shape, side))
        {
            let operands = [left, right].map(|side| wide(side).unwrap_or_else(|| before_loop(draft, side)));
            draft.rewrite(value, op, &operands);
        }
    }
    // The narrow values are the wide ones' low halves, and the old parameter dies.
    let narrow = draft[counter.param].ty;
    let (unused, params) = (draft.unlisted(Op::Param, narrow, &[]), draft.blocks[shape.header].params);
    draft.definitions[params][counter.position] = unused;
    draft.rewrite(counter.param, Op::Convert(Conversion::Truncate), &[param]);
    draft.rewrite(counter.next, Op::Convert(Conversion::Truncate), &[next]);
    for &block in shape.blocks {
        draft.start(block);
        (block == shape.header).then(|| draft.keep(counter.param));
        for position in draft.blocks[block].body.range() {
            let value: Value = draft.definitions.items()[position];
            (value == counter.next).then(|| draft.keep(next));
            draft.keep(value);
        }
        draft.close();
    }
}
