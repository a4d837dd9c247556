//! Small programs whose answers are written out, for cases that random ones seldom reach.

use resparc_sparc::Target;
use rtl::builder::Formula;
use rtl::{
    Access, Align, AtomicOp, BinaryOp, Block, Conversion, NoWrap, Ordering, Param, Passing, Primitive,
    SymbolFacts, Tail, Type,
};

use crate::draft::{Draft, Finished};
use crate::machine::{self, Ending};
use crate::program::{PLATFORM, Program, callee_name, check};

#[test]
fn atomics_ignore_the_bits_above_an_odd_width() {
    let atomic = |bytes| Access { atomic: Some(Ordering::Sequential), ..Access::aligned(Align::of(bytes)) };
    let found = run(vec![], &[0xff; 16], |draft| {
        let (address, one) = (place(draft, 1), draft.int(Type::int(5), 1));
        let old = draft.builder.new_cell(Type::int(5));
        draft.primitive(Primitive::Atomic(AtomicOp::Sub, atomic(1)), &[address, one], Some(old));

        let ty = Type::int(60);
        let arguments = [place(draft, 8), draft.int(ty, (1 << 60) - 1), draft.int(ty, 7)];
        let old = draft.builder.new_cell(ty);
        draft.primitive(Primitive::CompareSwap(atomic(8)), &arguments, Some(old));
    });
    assert_eq!(found, [[0xff, 0x1e, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], 7u64.to_be_bytes()].concat());
}

#[test]
fn a_long_inline_move_may_overlap_either_way() {
    let bytes: Vec<u8> = (0..=100).collect();
    for (to, from) in [(0, 1), (1, 0)] {
        let found = run(vec![], &bytes, |draft| {
            let arguments = [place(draft, to), place(draft, from), draft.int(Type::I64, 100)];
            let (to, from) = (Align::BYTE, Align::BYTE);
            let op = Primitive::CopyMemory { to, from, may_overlap: true, volatile: false, inline: true };
            draft.primitive(op, &arguments, None);
        });
        assert_eq!(found[to as usize..][..100], bytes[from as usize..][..100]);
    }
}

#[test]
fn a_broken_promise_spares_the_other_lanes() {
    let found = run(vec![], &[0xff; 8], |draft| {
        let lanes = [draft.int(Type::I32, 0x0002_0004), overflowed(draft)];
        let vector = draft.vector(&lanes);
        let halves = draft.convert(Conversion::Bits, vector, Type::I16.vector(4));
        store(draft, halves);
    });
    assert_eq!(found[..4], [0, 2, 0, 4]);
}

#[test]
fn a_broken_promise_spares_the_argument_that_shares_its_register() {
    let (params, results) =
        ([Param { passing: Passing::Packed, ..Param::plain(Type::I32) }; 2], [Param::plain(Type::I32)]);
    let mut first = Draft::new(Type::I64, &params, &results);
    let value = first.first_param();
    first.statement().ret(&[value]).unwrap();

    let found = run(vec![first.finish()], &[0xff; 8], |draft| {
        let callee = draft.symbol(&callee_name(0), SymbolFacts::default());
        let arguments = [draft.int(Type::I32, 6), overflowed(draft)];
        let returned = draft.call(callee, &params, &arguments, &results, Tail::Never);
        store(draft, returned[0]);
    });
    assert_eq!(found[..4], 6u32.to_be_bytes());
}

#[test]
fn a_shift_by_the_largest_count_compiles() {
    let found = run(vec![], &[0xff; 8], |draft| {
        let word = load(draft, Type::I64);
        let byte = draft.convert(Conversion::Truncate, word, Type::I8);
        let extended = draft.convert(Conversion::SignExtend, byte, Type::I64);
        let lanes = [draft.int(Type::I64, 9), draft.with_int(BinaryOp::Shl, extended, i64::MAX as u64)];
        let lanes = lanes.map(|lane| draft.convert(Conversion::Truncate, lane, Type::I8));
        let vector = draft.vector(&lanes);
        store(draft, vector);
    });
    assert_eq!(found[0], 9);
}

#[test]
fn an_annotated_block_may_end_in_the_only_computed_jump() {
    let found = run(vec![], &[0], |draft| {
        let target = draft.new_block();
        let address = draft.builder.label_address(target);
        draft.statement().computed_jump(address, &[target]).unwrap();
        draft.make_cold(Block::ENTRY);
        draft.enter(target);
        let mark = draft.int(Type::I8, 1);
        store(draft, mark);
    });
    assert_eq!(found, [1]);
}

/// What the buffer holds after a run on the machine, with which the interpreter must agree.
fn run(mut functions: Vec<Finished>, buffer: &[u8], body: impl FnOnce(&mut Draft)) -> Vec<u8> {
    let mut entry = Draft::new(Type::I64, &[Param::plain(Type::I64)], &[]);
    body(&mut entry);
    functions.push(entry.finish());
    let (programs, target) = ([Program { functions, cases: vec![buffer.into()] }], Target::new(PLATFORM));
    assert_eq!(check(&programs, &target, "a known answer"), 1);
    let (ending, found) = machine::run(&programs, &[(0, buffer)], &target, "a known answer").remove(0);
    assert_eq!(ending, Ending::Returned);
    found
}

fn place(draft: &mut Draft, offset: u64) -> Formula {
    let buffer = draft.first_param();
    draft.with_int(BinaryOp::Add, buffer, offset)
}

fn load(draft: &mut Draft, ty: Type) -> Formula {
    let address = place(draft, 0);
    draft.load(ty, address, Access::aligned(Align::of(8)))
}

fn store(draft: &mut Draft, value: Formula) {
    let address = place(draft, 0);
    draft.store(address, value, Access::aligned(Align::of(8)));
}

/// An addition that is promised not to wrap, and does.
fn overflowed(draft: &mut Draft) -> Formula {
    let (largest, one) = (load(draft, Type::I32), draft.int(Type::I32, 1));
    draft.builder.binary(BinaryOp::Add, NoWrap { signed: false, unsigned: true }, largest, one).unwrap()
}
