//! One routine for each thing that finishing does.

use std::fmt::Write;

use elf::{Code, Frame, RelocationKind};
use expect_test::{Expect, expect};

use super::*;
use crate::finish::finish;
use crate::isa::{FloatCond, Position, RegCond, Symbolic, decode};
use crate::routine::Fragment;

const I0: Reg = Reg::i(0);
const I1: Reg = Reg::i(1);
const L0: Reg = Reg::l(0);
const O0: Reg = Reg::o(0);
const G1: Reg = Reg::g(1);

/// Each word with its offset. A `|` marks those that the unwind table says run in the window.
pub fn text(code: &Code, target: &Target) -> String {
    let mut text = String::new();
    for (&word, offset) in code.words.iter().zip((0..).step_by(4)) {
        let mut inst = decode(word, target.features()).expect("an instruction");
        if let Some(relocation) = code.relocations.iter().find(|relocation| relocation.offset == offset) {
            let addend = relocation.addend as i32;
            inst = inst.marked(Symbolic { kind: relocation.kind, target: relocation.target, addend });
        }
        let row = code.frame_rows.iter().rfind(|row| row.offset <= offset);
        let mark = if row.is_some_and(|row| row.frame == Frame::Window) { '|' } else { ':' };
        writeln!(text, "{offset:02}{mark} {inst}").unwrap();
    }
    text
}

pub fn check(write: impl FnOnce(&mut Routine), expected: Expect) -> Code {
    check_on(&target(64), write, expected)
}

pub fn check_on(target: &Target, write: impl FnOnce(&mut Routine), expected: Expect) -> Code {
    let mut routine = new_routine(target);
    write(&mut routine);
    let code = finish(routine).unwrap();
    expected.assert_eq(&text(&code, target));
    code
}

fn call(routine: &mut Routine, number: usize) -> Action {
    Action::Call(routine.add_call(symbol(number), &[O0]))
}

fn load(base: Reg, rd: Reg) -> Action {
    op(Op::Ldx, base, Reg::G0, rd)
}

fn is_zero(register: Reg) -> Test {
    Test::Register(RegCond::Eq, register)
}

#[test]
fn a_leaf_trades_its_locals_for_spare_registers() {
    let steps = [op(Op::Ldx, Reg::FP, imm(2047 + 176), L0), op(Op::Add, I0, L0, I0)];
    let code = check(
        |routine| _ = routine.add(1.0, &steps, RETURN),
        expect![[r#"
        00: ldx [%sp+2223], %g1
        04: retl
        08: add %o0, %g1, %o0
    "#]],
    );
    assert!(!code.windowed);
}

#[test]
fn restore_and_return_take_the_last_step() {
    let ending = |last: Action, is_private| {
        move |routine: &mut Routine| {
            routine.flags.frame_is_private = is_private;
            let steps = [mov(I1, O0), call(routine, 0), last];
            routine.add(1.0, &steps, RETURN);
        }
    };
    check(
        ending(op(Op::Sub, O0, imm(1), I0), true),
        expect![[r#"
        00: save %sp, -176, %sp
        04| call sym0
        08| mov %i1, %o0
        12| ret
        16| restore %o0, -1, %o0
    "#]],
    );
    check(
        ending(load(I1, I0), true),
        expect![[r#"
        00: save %sp, -176, %sp
        04| call sym0
        08| mov %i1, %o0
        12| return %i7+8
        16: ldx [%o1], %o0
    "#]],
    );
    check(
        ending(load(I1, I0), false),
        expect![[r#"
        00: save %sp, -176, %sp
        04| call sym0
        08| mov %i1, %o0
        12| ldx [%i1], %i0
        16| ret
        20| restore
    "#]],
    );
}

#[test]
fn a_large_frame_is_taken_in_two_parts() {
    let write = |routine: &mut Routine| {
        routine.frame_bytes = 100_016;
        routine.add(1.0, &[op(Op::Add, Reg::FP, imm(7), I0)], RETURN);
    };
    assert_eq!(
        check(
            write,
            expect![[r#"
        00: save %sp, -1712, %sp
        04| sethi %hi(0x18000), %o7
        08| sub %sp, %o7, %sp
        12| ret
        16| restore %fp, 7, %o0
    "#]]
        )
        .frame_bytes,
        100_016
    );
}

#[test]
fn an_early_exit_skips_the_window() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[], branch(is_zero(I0), 0.4, 2, 1));
        let steps = [load(I0, O0), call(routine, 0), mov(O0, I0)];
        routine.add(0.6, &steps, jump(2));
        routine.add(1.0, &[], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: brnz,a,pt %o0, .+16
        04: save %sp, -176, %sp
        08: retl
        12: nop
        16| call sym0
        20| ldx [%i0], %o0
        24| ret
        28| restore %g0, %o0, %o0
    "#]],
    );
}

#[test]
fn sibling_calls() {
    let ending = |callee, needs_window| {
        move |routine: &mut Routine| {
            routine.flags.needs_window = needs_window;
            let exit = Exit::TailCall(routine.add_call(callee, &[I0]));
            routine.add(1.0, &[op(Op::Add, I0, imm(8), I0)], exit);
        }
    };
    check(
        ending(symbol(0), true),
        expect![[r#"
        00: save %sp, -176, %sp
        04| call sym0
        08| restore %i0, 8, %o0
    "#]],
    );
    check(
        ending(symbol(0), false),
        expect![[r#"
        00: add %o0, 8, %o0
        04: mov %o7, %g1
        08: call sym0
        12: mov %g1, %o7
    "#]],
    );
    check(
        ending(Callee::Register(I1), false),
        expect![[r#"
        00: jmp %o1
        04: add %o0, 8, %o0
    "#]],
    );
}

#[test]
fn a_loop_is_rotated_and_its_slot_filled_from_the_top() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[], jump(1));
        routine.add(20.0, &[], branch(is_zero(I1), 0.05, 3, 2));
        routine.add(19.0, &[op(Op::Ldx, I1, imm(8), G1), op(Op::Add, I0, G1, I0), load(I1, I1)], jump(1));
        routine.add(1.0, &[], RETURN);
    };
    check(
        write,
        expect![[r#"
            00: ba,a .+12
            04: ldx [%o1], %o1
            08: add %o0, %g1, %o0
            12: brnz,a,pt %o1, .-8
            16: ldx [%o1+8], %g1
            20: retl
            24: nop
        "#]],
    );
}

#[test]
fn one_conditional_step_becomes_an_annulled_slot() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[], branch(is_zero(I1), 0.5, 2, 1));
        routine.add(0.5, &[load(I1, I0)], jump(2));
        routine.add(1.0, &[op(Op::Add, I0, I0, I0), op(Op::Xor, I0, I1, I0)], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: brnz,a,pt %o1, .+8
        04: ldx [%o1], %o0
        08: add %o0, %o0, %o0
        12: retl
        16: xor %o0, %o1, %o0
    "#]],
    );
}

#[test]
fn compares_are_folded_and_reused() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[op(Op::Sub, I0, I1, I0), cmp(I0, imm(0))], branch(when(IntCond::Lt), 0.1, 3, 1));
        routine.add(0.9, &[cmp(I0, I1)], branch(when(IntCond::Eq), 0.1, 3, 2));
        routine.add(0.8, &[cmp(I0, I1), op(Op::Addx, I0, imm(0), I0)], RETURN);
        routine.add(0.2, &[], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: subcc %o0, %o1, %o0
        04: bneg,pn %xcc, .+24
        08: cmp %o0, %o1
        12: be,pn %xcc, .+16
        16: nop
        20: retl
        24: addx %o0, 0, %o0
        28: retl
        32: nop
    "#]],
    );
}

#[test]
fn a_difference_that_may_overflow_keeps_its_compare() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[op(Op::Sub, I0, I1, I0), cmp(I0, imm(0))], branch(when(IntCond::Gt), 0.5, 2, 1));
        routine.add(0.5, &[mov(imm(0), I0)], RETURN);
        routine.add(0.5, &[], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: sub %o0, %o1, %o0
        04: cmp %o0, 0
        08: bg,pt %xcc, .+16
        12: nop
        16: retl
        20: mov 0, %o0
        24: retl
        28: nop
    "#]],
    );
}

#[test]
fn cold_tails_are_shared() {
    let write = |routine: &mut Routine| {
        routine.flags.needs_window = true;
        routine.add(1.0, &[], branch(is_zero(I0), 0.001, 3, 1));
        routine.add(1.0, &[], branch(is_zero(I1), 0.001, 4, 2));
        routine.add(1.0, &[], RETURN);
        for number in [1, 2] {
            let steps = [mov(imm(number), L0), load(L0, O0), call(routine, 0), call(routine, 1)];
            routine.add(0.001, &steps, Exit::Unreachable);
        }
    };
    check(
        write,
        expect![[r#"
        00: save %sp, -176, %sp
        04| brz,pn %i0, .+24
        08| mov 1, %l0
        12| brz,pn %i1, .+16
        16| mov 2, %l0
        20| ret
        24| restore
        28| call sym0
        32| ldx [%l0], %o0
        36| call sym1
        40| nop
    "#]],
    );
}

#[test]
fn tails_are_shared_whatever_their_order() {
    let write = |routine: &mut Routine| {
        let (first, second) = (op(Op::Add, I1, imm(1), I1), op(Op::Xor, I1, G1, I1));
        routine.add(1.0, &[load(I1, G1)], branch(is_zero(I0), 0.5, 1, 2));
        routine.add(0.5, &[first, second, mov(imm(1), I0)], jump(3));
        routine.add(0.5, &[first, mov(imm(2), I0), second], jump(3));
        routine.add(1.0, &[op(Op::Sub, I0, I1, I0)], RETURN);
    };
    check(
        write,
        expect![[r#"
            00: ldx [%o1], %g1
            04: brnz,pt %o0, .+12
            08: mov 2, %o0
            12: mov 1, %o0
            16: add %o1, 1, %o1
            20: xor %o1, %g1, %o1
            24: retl
            28: sub %o0, %o1, %o0
        "#]],
    );
}

#[test]
fn a_step_that_both_successors_start_with_fills_the_slot() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[], branch(is_zero(I0), 0.5, 1, 2));
        routine.add(0.5, &[load(I1, G1), op(Op::Add, G1, imm(1), I0)], RETURN);
        routine.add(0.5, &[load(I1, G1), op(Op::Sub, G1, I0, I0)], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: brnz,pt %o0, .+16
        04: ldx [%o1], %g1
        08: retl
        12: add %g1, 1, %o0
        16: retl
        20: sub %g1, %o0, %o0
    "#]],
    );
}

#[test]
fn a_frequent_jump_becomes_a_copy_of_its_target() {
    let write = |routine: &mut Routine| {
        routine.add(1.0, &[], jump(1));
        routine.add(100.0, &[load(I1, G1)], branch(is_zero(G1), 0.5, 2, 3));
        routine.add(50.0, &[op(Op::Add, I0, imm(1), I0), op(Op::Sllx, I0, imm(2), I0)], jump(4));
        routine.add(50.0, &[op(Op::Xor, I0, G1, I0), op(Op::Sra, I0, imm(2), I0)], jump(4));
        routine.add(100.0, &[op(Op::Ldx, I1, imm(8), I1)], branch(is_zero(I1), 0.01, 5, 1));
        routine.add(1.0, &[], RETURN);
    };
    check(
        write,
        expect![[r#"
        00: ldx [%o1], %g1
        04: brnz,pt %g1, .+28
        08: ldx [%o1+8], %o1
        12: add %o0, 1, %o0
        16: brnz,pt %o1, .-16
        20: sllx %o0, 2, %o0
        24: retl
        28: nop
        32: xor %o0, %g1, %o0
        36: brnz,pt %o1, .-36
        40: sra %o0, 2, %o0
        44: retl
        48: nop
    "#]],
    );
}

#[test]
fn annotations_hold_steps_and_blocks_in_place() {
    let annotated = |annotate: fn(&mut Routine)| {
        move |routine: &mut Routine| {
            routine.add(1.0, &[mov(imm(1), I0)], branch(is_zero(I1), 0.1, 1, 2));
            routine.add(0.1, &[], jump(3));
            routine.add(0.9, &[load(I1, I0)], RETURN);
            routine.add(0.1, &[], RETURN);
            annotate(routine);
        }
    };
    check(
        annotated(|routine| routine.blocks[0].keep_order = true),
        expect![[r#"
        00: mov 1, %o0
        04: brnz,pt %o1, .+16
        08: nop
        12: retl
        16: nop
        20: retl
        24: ldx [%o1], %o0
    "#]],
    );
    check(
        annotated(|routine| routine.blocks[1].keep = true),
        expect![[r#"
        00: brz,pn %o1, .+16
        04: mov 1, %o0
        08: retl
        12: ldx [%o1], %o0
        16: retl
        20: nop
    "#]],
    );
    check(
        annotated(|routine| routine.flags.no_optimization = true),
        expect![[r#"
        00: save %sp, -176, %sp
        04| mov 1, %i0
        08| brz,pn %i1, .+12
        12| nop
        16| ba,a .+8
        20| ba,a .+16
        24| ldx [%i1], %i0
        28| ret
        32| restore
        36| ret
        40| restore
    "#]],
    );
}

#[test]
fn a_fragment_is_renamed_in_a_leaf_and_left_alone_in_a_naked_function() {
    let with_fragment = |naked| {
        move |routine: &mut Routine| {
            let code = Code { words: vec![Inst::mov(I1, I0).encode()], ..Code::default() };
            let (reads, writes) = (RegSet::of(I1), RegSet::of(I0));
            let fragment = routine.fragments.push(Fragment { code, reads, writes, renamable: true });
            routine.flags.naked = naked;
            routine.add(1.0, &[Action::Fragment(fragment)], RETURN);
        }
    };
    check(
        with_fragment(false),
        expect![[r#"
        00: mov %o1, %o0
        04: retl
        08: nop
    "#]],
    );
    check(
        with_fragment(true),
        expect![[r#"
        00: mov %i1, %i0
        04: retl
        08: nop
    "#]],
    );
}

#[test]
fn v8_reads_the_program_counter_by_a_call_and_follows_a_structure_call_with_unimp() {
    let write = |routine: &mut Routine| {
        let address = Action::LoadAddress { target: routine.code.named("table"), rd: O0, scratch: G1 };
        let call = routine.add_call(symbol(0), &[O0]);
        (routine.calls[call].result_bytes, routine.frame_bytes) = (Some(24), 96);
        routine.add(1.0, &[address, Action::Call(call), op(Op::Xor, I0, I1, I0)], RETURN);
    };
    check_on(
        &target(32),
        write,
        expect![[r#"
        00: save %sp, -96, %sp
        04| sethi %pc22(name0-4), %o0
        08| call .+8
        12| add %o0, %pc10(name0+4), %o0
        16| add %o0, %o7, %o0
        20| call sym0
        24| nop
        28| unimp 24
        32| xor %i0, %i1, %i0
        36| ret
        40| restore
    "#]],
    );
}

#[test]
fn v8_waits_for_y_and_for_float_compares() {
    let write = |routine: &mut Routine| {
        let steps = [
            op(Op::WrY, Reg::G0, Reg::G0, Reg::G0),
            mov(imm(1), G1),
            op(Op::Udiv, I0, I1, I0),
            Action::Inst(Inst::compare(Op::Fcmps, Reg::f(0), Reg::f(1))),
        ];
        routine.add(1.0, &steps, branch(Test::Float(FloatCond::L), 0.5, 0, 1));
        routine.add(1.0, &[], Exit::Return { reads: RegSet::of(I0), skips_unimp: true });
    };
    check_on(
        &target(32),
        write,
        expect![[r#"
            00: wr %g0, %g0, %y
            04: fcmps %f0, %f1
            08: mov 1, %g1
            12: fbl .-12
            16: udiv %o0, %o1, %o0
            20: jmp %o7+12
            24: nop
        "#]],
    );
}

#[test]
fn v8_waits_for_an_ancillary_register() {
    let write = |routine: &mut Routine| {
        let write = Inst::compare(Op::WrAsr, I0, Reg::G0).with(Position::Rd.bits(), 17);
        let read = Inst::unary(Op::RdAsr, Reg::G0, I0).with(Position::Rs1.bits(), 17);
        routine.add(1.0, &[write, read].map(Action::Inst), RETURN);
    };
    check_on(
        &target(32),
        write,
        expect![[r#"
            00: wr %o0, %g0, %asr17
            04: nop
            08: nop
            12: nop
            16: rd %asr17, %o0
            20: retl
            24: nop
        "#]],
    );
}

#[test]
fn code_says_which_extension_it_uses() {
    let extension = |op| {
        let mut routine = new_routine(&target(64).with_cpu("niagara4").unwrap());
        routine.add(1.0, &[Action::Inst(Inst::unary(op, Reg::G0, Reg::f(0)))], RETURN);
        finish(routine).unwrap().extension
    };
    assert_eq!(extension(Op::Ldf), elf::Extension::None);
    assert_eq!(extension(Op::Fzeros), elf::Extension::UltraSparc1);
    assert_eq!(extension(Op::Movwtos), elf::Extension::UltraSparc3);
}

#[test]
fn the_slot_of_a_tls_call_stays_empty() {
    let mut routine = new_routine(&target(64));
    let marker = Symbolic::new(RelocationKind::TlsGdCall, elf::Target::Symbol(Symbol::new(0)));
    let steps = [mov(I0, O0), Action::Call(routine.add_call(Callee::Tls(marker), &[O0]))];
    routine.add(1.0, &steps, Exit::Unreachable);
    assert_eq!(finish(routine).unwrap().words.last(), Some(&Inst::<Reg>::nop().encode()));
}

#[test]
fn tables_hold_the_final_offsets() {
    let write = |routine: &mut Routine| {
        routine.personality = Some(Symbol::new(9));
        let landing = routine.landings.push(elf::Actions { clauses: Vec::new(), cleanup: true });
        let table = routine.jump_tables.push(routine.block_lists.list([1, 2].map(Block::new)));
        let label = Action::LoadLabel { block: Block::new(0), rd: L0, scratch: G1 };
        routine.add(1.0, &[label], Exit::Switch { base: I0, index: I1, table }).label = Some(Block::new(7));
        routine.name_block(Block::new(0));
        let steps = [mov(L0, O0), call(routine, 0)];
        routine.add(0.5, &steps, Exit::Invoke { normal: Block::new(2), unwind: Block::new(3), landing });
        routine.add(1.0, &[], RETURN);
        let steps = [mov(I0, O0), call(routine, 1)];
        routine.add(0.001, &steps, Exit::Unreachable);
    };
    let code = check(
        write,
        expect![[r#"
        00: save %sp, -176, %sp
        04| sethi %hi(0x0), %l0
        08| rd %pc, %g1
        12| xor %l0, -4, %l0
        16| add %l0, %g1, %l0
        20| jmp %i0+%i1
        24| nop
        28| call sym0
        32| mov %l0, %o0
        36| ret
        40| restore
        44| call sym1
        48| mov %i0, %o0
    "#]],
    );
    let calls = &code.exceptions.unwrap().calls;
    let calls: Vec<_> =
        calls.iter().map(|call| (call.offset, call.handler.map(|it| it.landing_pad))).collect();
    expect!["[[28, 36]] [(b7, 4)] [(28, Some(44)), (44, None)]"]
        .assert_eq(&format!("{:?} {:?} {calls:?}", code.jump_tables.raw, code.block_offsets));
}

/// Branches over so many words, with a slot that must be annulled.
fn branching_over(words: usize) -> Result<Code, rtl::Problem> {
    let mut routine = new_routine(&target(64));
    let code = Code { words: vec![Inst::<Reg>::nop().encode(); words], ..Code::default() };
    let (reads, writes) = (RegSet::EMPTY, RegSet::EMPTY);
    let padding = routine.fragments.push(Fragment { code, reads, writes, renamable: false });
    routine.flags.needs_window = true;
    routine.add(1.0, &[], branch(is_zero(I1), 0.01, 2, 1));
    routine.add(0.99, &[Action::Fragment(padding)], RETURN);
    routine.add(0.01, &[load(I0, I0), load(I0, I0)], RETURN);
    finish(routine)
}

#[test]
fn a_branch_out_of_reach_is_relaxed() {
    let start = |words| {
        let mut code = branching_over(words).unwrap();
        code.words.truncate(5);
        text(&code, &target(64))
    };
    expect![[r#"
        00: save %sp, -176, %sp
        04| brz,a,pn %i1, .+131068
        08| ldx [%i0], %i0
        12| nop
        16| nop
    "#]]
    .assert_eq(&start(32_763));
    expect![[r#"
        00: save %sp, -176, %sp
        04| brnz,pt %i1, .+16
        08| nop
        12| ba .+131072
        16| ldx [%i0], %i0
    "#]]
    .assert_eq(&start(32_764));
    assert!(branching_over(1 << 21).unwrap_err().message.contains("too large"));
}
