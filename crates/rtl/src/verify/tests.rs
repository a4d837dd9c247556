//! Each rule of SSA form, broken once.

use crate::{
    BinaryOp, Block, Call, Draft, Edge, Landing, NoWrap, Op, Os, Param, Platform, Type, Value, verify,
};

const WORD: Type = Type::I64;
const ADD: Op = Op::Binary(BinaryOp::Add, NoWrap::NONE);

/// The body gets a draft whose entry is started, and the function's one parameter.
#[track_caller]
fn refuses(fault: &str, body: impl FnOnce(&mut Draft, Value)) {
    let mut draft = Draft::new(WORD);
    draft.signature.params = draft.params.list([Param::plain(WORD)]);
    let entry = draft.new_block();
    draft.add_params(entry, [WORD]);
    let param = draft.block_params(entry)[0];
    body(&mut draft, param);
    draft.close();
    let message = verify(&draft, Platform { word_bits: 64, os: Os::Linux }).unwrap_err().message;
    assert!(message.contains(fault), "{message}");
}

#[test]
fn instructions() {
    refuses("with 1 operands", |draft, x| _ = draft.emit(ADD, WORD, &[x]));
    refuses("expected i64 for the result", |draft, x| _ = draft.emit(ADD, Type::I32, &[x, x]));
    refuses("Copy", |draft, x| _ = draft.emit(Op::Copy, WORD, &[x]));
    refuses("listed twice", |draft, x| draft.keep(x));
    refuses("overlap", |draft, x| {
        let [first, second] = [(); 2].map(|()| draft.emit(ADD, WORD, &[x, x]));
        draft.values[second].operands = draft[first].operands;
    });
}

#[test]
fn dominance() {
    refuses("does not dominate", |draft, x| {
        let later = draft.unlisted(ADD, WORD, &[x, x]);
        draft.emit(ADD, WORD, &[x, later]);
        draft.keep(later);
    });
    refuses("does not dominate", |draft, x| {
        let ([side, join], condition) = ([(); 2].map(|()| draft.new_block()), draft.undefined(Type::BOOL));
        draft.exit(Op::Branch, &[condition], [side, join].map(Edge::to));
        draft.start(side);
        let sum = draft.emit(ADD, WORD, &[x, x]);
        draft.jump(join, &[]);
        draft.start(join);
        let cell = draft.cells.new_cell(WORD, crate::CellKind::Variable);
        draft.effect(Op::Bind(cell), &[sum]);
    });
}

#[test]
fn edges() {
    refuses("leads to the entry", |draft, x| draft.jump(Block::ENTRY, &[x]));
    refuses("gets 1 arguments", |draft, x| {
        let target = draft.new_block();
        draft.jump(target, &[x]);
    });
    refuses("another way in", |draft, x| {
        let (call, target) = (draft.calls.push(Call::new(Default::default())), draft.new_block());
        let landing = draft.landings.push(Landing { clauses: Vec::new(), cleanup: true });
        draft.exit(Op::Invoke(call, landing), &[x], [Edge::to(target); 2]);
    });
}

#[test]
fn results() {
    for (fault, is_apart) in [("has no result 0", false), ("out of place", true)] {
        refuses(fault, |draft, x| {
            let call = draft.calls.push(Call::new(Default::default()));
            let source = draft.effect(Op::Call(call), &[x]);
            is_apart.then(|| draft.effect(Op::Nothing, &[]));
            draft.results(source, [WORD]);
        });
    }
}
