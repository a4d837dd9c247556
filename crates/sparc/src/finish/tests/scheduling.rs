//! What may move to cover a latency, and what may not.

use expect_test::expect;

use super::examples::{check, check_on};
use super::*;
use crate::finish::finish;
use crate::isa::decode;

const I0: Reg = Reg::i(0);
const I1: Reg = Reg::i(1);
const I2: Reg = Reg::i(2);
const G1: Reg = Reg::g(1);
const G2: Reg = Reg::g(2);

/// Whether `second` is moved above `first`, where that would save waiting for it.
fn passes(first: Action, second: Action) -> bool {
    let steps = [first, second, op(Op::Add, G1, G1, I0)];
    let mut routine = new_routine(&target(64));
    routine.add(1.0, &steps, Exit::Unreachable);
    let code = finish(routine).unwrap();
    let Action::Inst(second) = second else { panic!("not an instruction") };
    code.words[0] == second.map(Reg::in_callers_window).encode()
}

#[test]
fn a_load_passes_only_what_cannot_change_its_bytes_or_see_its_order() {
    let load = op(Op::Ldx, I0, imm(8), G1);
    assert!(passes(op(Op::Ldx, I1, imm(0), G2), load));
    assert!(passes(op(Op::Stx, I0, imm(0), I2), load));
    assert!(passes(op(Op::Stb, I0, imm(16), I2), load));
    assert!(!passes(op(Op::Stb, I0, imm(15), I2), load));
    assert!(!passes(op(Op::Stx, I1, imm(0), I2), load));
    assert!(!passes(op(Op::Stx, I0, I1, I2), load));
    assert!(!passes(op(Op::Swap, I0, imm(0), I2), load));
    assert!(!passes(ordered(Op::Ldx, I1, imm(0), G2), load));
    assert!(!passes(ordered(Op::Stx, I0, imm(0), I2), load));
    assert!(!passes(op(Op::Ldx, I1, imm(0), G2), ordered(Op::Ldx, I0, imm(8), G1)));
    assert!(!passes(Action::Inst(Inst::membar(1)), load));
    assert!(!passes(op(Op::Udivx, I1, I2, G2), load));
    assert!(!passes(op(Op::Add, G1, I2, G2), load));
}

#[test]
fn offsets_from_a_register_that_changes_say_nothing() {
    let steps = [
        op(Op::Stx, I0, imm(8), I1),
        op(Op::Add, I0, imm(8), I0),
        op(Op::Ldx, I0, imm(0), G1),
        op(Op::Add, G1, G1, I0),
    ];
    check(
        |routine| _ = routine.add(1.0, &steps, RETURN),
        expect![[r#"
        00: stx %o1, [%o0+8]
        04: add %o0, 8, %o0
        08: ldx [%o0+0], %g1
        12: retl
        16: add %g1, %g1, %o0
    "#]],
    );
}

#[test]
fn float_chains_are_interleaved_and_each_word_keeps_its_source() {
    let [f0, f2, f4, f6] = [0, 2, 4, 6].map(Reg::f);
    let actions = [
        op(Op::Lddf, I0, imm(0), f0),
        op(Op::Fmuld, f0, f4, f0),
        op(Op::Stdf, I0, imm(0), f0),
        op(Op::Lddf, I0, imm(8), f2),
        op(Op::Fmuld, f2, f6, f2),
        op(Op::Stdf, I0, imm(8), f2),
    ];
    let write = |routine: &mut Routine| {
        routine.add(1.0, &actions, RETURN);
        routine.steps.items_mut().iter_mut().zip(1..).for_each(|(step, at)| step.source.position = at);
    };
    let code = check(
        write,
        expect![[r#"
        00: ldd [%o0+0], %f0
        04: ldd [%o0+8], %f2
        08: fmuld %f0, %f4, %f0
        12: fmuld %f2, %f6, %f2
        16: std %f0, [%o0+0]
        20: retl
        24: std %f2, [%o0+8]
    "#]],
    );
    for &(offset, position) in code.positions.iter().filter(|&&(_, position)| position > 0) {
        let Action::Inst(inst) = actions[position as usize - 1] else { panic!("not an instruction") };
        assert_eq!(code.words[offset as usize / 4], inst.map(Reg::in_callers_window).encode());
    }
    assert_eq!(code.positions.len(), 7);
}

#[test]
fn the_processor_decides_what_is_worth_covering() {
    let steps = [op(Op::Add, I1, I1, I1), op(Op::Mulx, I0, I2, G1), op(Op::Add, G1, I1, I0)];
    let first = |cpu, keep_order| {
        let target = target(64).with_cpu(cpu).unwrap();
        let mut routine = new_routine(&target);
        routine.add(1.0, &steps, Exit::Unreachable).keep_order = keep_order;
        decode(finish(routine).unwrap().words[0], target.features()).unwrap().op
    };
    assert_eq!(first("ultrasparc3", false), Op::Mulx);
    assert_eq!(first("ultrasparc", false), Op::Add);
    assert_eq!(first("ultrasparc3", true), Op::Add);
}

#[test]
fn an_argument_is_loaded_in_the_slot_of_a_call_through_a_loaded_address() {
    let write = |routine: &mut Routine| {
        let call = Action::Call(routine.add_call(Callee::Register(G1), &[Reg::o(0)]));
        routine.add(1.0, &[op(Op::Ldx, I0, imm(8), Reg::o(0)), op(Op::Ldx, I1, imm(8), G1), call], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: save %sp, -176, %sp
        04| ldx [%i1+8], %g1
        08| call %g1
        12| ldx [%i0+8], %o0
        16| ret
        20| restore
    "#]],
    );
}

#[test]
fn an_ultrasparc_reads_the_program_counter_by_a_call() {
    let write = |needs_window| {
        move |routine: &mut Routine| {
            routine.flags.needs_window = needs_window;
            let address = Action::LoadAddress { target: routine.code.named("table"), rd: I0, scratch: I1 };
            routine.add(1.0, &[address], RETURN);
        }
    };
    let target = target(64).with_cpu("ultrasparc3").unwrap();
    check_on(
        &target,
        write(true),
        expect![[r#"
        00: save %sp, -176, %sp
        04| sethi %pc22(name0-4), %i0
        08| call .+8
        12| add %i0, %pc10(name0+4), %i0
        16| add %i0, %o7, %i0
        20| ret
        24| restore
    "#]],
    );
    let leaf = check_on(
        &target,
        write(false),
        expect![[r#"
        00: mov %o7, %o1
        04: sethi %pc22(name0-4), %o0
        08: call .+8
        12: add %o0, %pc10(name0+4), %o0
        16: add %o0, %o7, %o0
        20: mov %o1, %o7
        24: retl
        28: nop
    "#]],
    );
    let rows: Vec<_> = leaf.frame_rows.iter().map(|row| (row.offset, row.frame)).collect();
    let kept = elf::Frame::Leaf { return_register: Reg::o(1).number() };
    assert_eq!(rows, [(4, kept), (24, elf::Frame::ENTRY)]);
    assert!(!target.with_features("-slow-rdpc").unwrap().reads_pc_by_call());
}
