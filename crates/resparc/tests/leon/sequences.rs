//! The scanner itself, on sequences that GNU as assembles: each rule's faults, and their nearest harmless kin.

use std::fs;
use std::process::Command;

use crate::scanner::{Chip, Rule, scan};
use crate::scratch;
use crate::support::succeed;

#[track_caller]
fn check(rule: Rule, options: &str, faulty: &[&str], harmless: &[&str]) {
    let [source, object] =
        ["s", "o"].map(|extension| scratch("sequences").join(format!("{rule:?}.{extension}")));
    for (sequences, is_faulty) in [(faulty, true), (harmless, false)] {
        for sequence in sequences {
            fs::write(&source, format!(".align 16\n.type f, #function\nf: {sequence}\nunimp\n")).unwrap();
            succeed(
                Command::new("sparc64-linux-gnu-as")
                    .args(["-32", "-Av8plus"])
                    .arg(&source)
                    .arg("-o")
                    .arg(&object),
            );
            let faults = scan(&fs::read(&object).unwrap(), &Chip::new(options));
            assert_eq!(faults.iter().any(|fault| fault.rule == rule), is_faulty, "{sequence}");
        }
    }
}

#[test]
fn instructions_that_the_processor_lacks() {
    let check = |options, faulty, harmless| check(Rule::AbsentInstruction, options, faulty, harmless);
    check(
        "-mcpu=v7",
        &["umul %o0, 3, %o0", "sdiv %o0, 3, %o0", "stbar"],
        &["mulscc %o0, 3, %o0", "rd %y, %o0"],
    );
    check("-mcpu=v8", &["casa [%o0] 10, %o1, %o2"], &["swap [%o0], %o1", "fsmuld %f0, %f1, %f2"]);
    check("-mcpu=ut699", &["swap [%o0], %o1", "fdivs %f0, %f1, %f2", "fmuls %f0, %f1, %f2"], &[]);
    check("-mcpu=v8 -msoft-float", &["ld [%o0], %f0", "fmovs %f0, %f1", "fbe f; nop"], &["ldd [%o0], %o2"]);
    check(
        "-mcpu=leon4",
        &[
            "sllx %o0, 1, %o0",
            "ldx [%o0], %o0",
            "move %icc, 1, %o0",
            "be %icc, f; nop",
            "fmovd %f0, %f2",
            "faddd %f32, %f0, %f0",
            "membar 15",
        ],
        &["casa [%o0] 10, %o1, %o2"],
    );
}

#[test]
fn the_delays_of_every_v8() {
    check(Rule::TransferInSlot, "-mcpu=v8", &["call g; retl; nop"], &["ba,a f; retl; nop"]);
    check(
        Rule::YDelay,
        "-mcpu=v8",
        &[
            "wr %g0, %y; nop; nop; udiv %o0, 3, %o0",
            "1: rd %y, %o0; wr %g0, %y; be 1b; nop",
            "wr %g0, %y; retl; nop",
        ],
        &["wr %g0, %y; nop; nop; nop; udiv %o0, 3, %o0", "wr %g0, %y; nop; retl; nop"],
    );
    check(
        Rule::CompareDelay,
        "-mcpu=v8",
        &["ba 1f; fcmps %f0, %f1; unimp; 1: fbe f; nop", "call g; fcmps %f0, %f1"],
        &["fcmps %f0, %f1; nop; fbe f; nop"],
    );
}

#[test]
fn float_branches_on_a_v7() {
    check(
        Rule::FloatDelay,
        "-mcpu=v7",
        &[
            "fadds %f0, %f1, %f2; fbe f; nop",
            "ld [%o0], %f0; fbe f; nop",
            "ba 1f; fmovs %f0, %f1; unimp; 1: fbe f; nop",
            "be f; st %f0, [%o0]; fbe f; nop",
            "retl; fmuld %f0, %f2, %f0",
        ],
        &[
            "fadds %f0, %f1, %f2; nop; fbe f; fmovs %f0, %f1",
            "ld [%o0], %o0; fbe f; nop",
            "fmovs %f0, %f1; be f; nop",
        ],
    );
}

#[test]
fn stores_that_are_too_close() {
    check(
        Rule::Tn0009,
        "-mcpu=leon3 -mfix-ut700",
        &[
            "stb %o0, [%o1]; nop; st %f0, [%o1]",
            "std %f0, [%o1]; sth %o0, [%o1]",
            "st %o0, [%o1]; be f; st %o0, [%o1]",
            "nop; 1: st %o0, [%o1]; nop; be,a 1b; std %o0, [%o1]",
            "retl; st %o0, [%o1]",
            "st %o0, [%o1]; ld [%l7 + %g1], %g1, %gdop(x); st %o0, [%o1]",
        ],
        &[
            "st %o0, [%o1]; st %o0, [%o1]; st %o0, [%o1]",
            "st %o0, [%o1]; ld [%o1], %o0; st %o0, [%o1]",
            "std %o0, [%o1]; nop; st %o0, [%o1]",
            "st %o0, [%o1]; retl; nop",
            "be,a 1f; std %o0, [%o1]; st %o0, [%o1]; 1: nop",
        ],
    );
}

#[test]
fn atomic_instructions() {
    check(
        Rule::Tn0010,
        "-mcpu=leon3 -mfix-ut700",
        &[
            "ld [%o0], %f0; swap [%o0], %o1",
            "be 1f; ld [%o0], %o1; unimp; 1: ldstub [%o0], %o1",
            "casa [%o0] 10, %o1, %o2",
            "call g; nop; swap [%o0], %o1",
            "jmp %o0; ld [%o0], %o1",
        ],
        &["ld [%o0], %o1; nop; swap [%o0], %o1", "call g; ld [%o0], %o0"],
    );
    check(
        Rule::Tn0011,
        "-mcpu=leon3 -mfix-gr712rc",
        &[
            "nop; swap [%o0], %o1",
            "nop; nop; nop; be f; swap [%o0], %o1",
            ".section .b, \"ax\"; swap [%o0], %o1",
        ],
        &["nop; nop; nop; nop; swap [%o0], %o1"],
    );
}

#[test]
fn float_operations_after_integer_branches() {
    check(
        Rule::Tn0012,
        "-mcpu=leon3 -mfix-gr712rc",
        &["fadds %f0, %f1, %f2; bne f; nop", "fbe 1f; nop; 1: bne f; nop", "nop; bne,a f; fmovs %f0, %f1"],
        &[
            "nop; bne f; fmovs %f0, %f1; fmovs %f0, %f1",
            "fmovs %f0, %f1; fbe,a f; fmovs %f0, %f1",
            "ld [%o0], %f0; bne f; nop",
        ],
    );
}

#[test]
fn divisions_that_are_too_close() {
    let between = |middle: &str| format!("fdivd %f0, %f2, %f4; {middle}; fsqrts %f8, %f9");
    let [faulty, harmless] = [
        [
            "fmovs %f0, %f6; ld [%o0], %f7",
            "fmovs %f0, %f6; nop; fnegs %f0, %f7",
            "fmovs %f0, %f6; retl; fnegs %f0, %f7",
        ],
        ["fmovs %f0, %f6; nop", "fmovs %f5, %f6; ld [%o0], %f7", "fmovs %f0, %f6; nop; nop; fnegs %f0, %f7"],
    ]
    .map(|middles| middles.map(between));
    let [faulty, harmless] = [&faulty, &harmless].map(|sequences| sequences.each_ref().map(String::as_str));
    check(Rule::Tn0013, "-mcpu=leon3 -mfix-ut700", &faulty, &harmless);
}

#[test]
fn the_ut699s_own_errata() {
    check(
        Rule::AccessAfterIntegerLoad,
        "-mcpu=ut699",
        &["ldub [%o0], %o1; ldd [%o0], %o2", "ld [%o0], %o1; st %o2, [%o0]", "retl; ld [%o0], %o0"],
        &[
            "ld [%o0], %o1; ld [%o1], %o2",
            "ld [%o0], %o1; st %o1, [%o0]",
            "ld [%o0], %o1; std %o2, [%o0]",
            "ld [%o0], %o1; ld [%o0], %f0",
        ],
    );
    check(
        Rule::SingleStore,
        "-mcpu=ut699",
        &[
            "ld [%o0], %f1; fadds %f2, %f3, %f0; nop; nop; nop; st %f1, [%o0]",
            "ld [%o0], %f0; ld [%o1], %f1; retl; nop",
        ],
        &[
            "ld [%o0], %f1; fadds %f2, %f3, %f0; nop; nop; nop; nop; st %f1, [%o0]",
            "ld [%o0], %f0; ld [%o1], %f1; st %f1, [%o0]; st %f0, [%o1]",
            "ld [%o0], %f1; ld [%o1], %f2; st %f1, [%o0]",
        ],
    );
    check(
        Rule::UnstoredQuotient,
        "-mcpu=ut699",
        &["fsqrtd %f0, %f2; nop", "fdivd %f0, %f2, %f4; std %f0, [%sp - 8]"],
        &["fdivd %f0, %f2, %f4; std %f4, [%sp - 8]"],
    );
}

#[test]
fn loads_on_the_first_leons() {
    check(
        Rule::OddLoad,
        "-mcpu=at697f",
        &["ld [%o0], %f1; faddd %f0, %f2, %f2", "ld [%o0], %f3; fsqrtd %f2, %f2"],
        &["ld [%o0], %f1; faddd %f0, %f2, %f4", "ld [%o0], %f0; faddd %f0, %f2, %f2"],
    );
    check(
        Rule::AccessAfterLoad,
        "-mcpu=leon -mattr=+insertnopload",
        &["ldd [%o0], %f0; st %o0, [%o1]", "add %l7, %o0, %o0, %tgd_add(x); ld [%o1], %o1"],
        &["ld [%o0], %o0; nop; ld [%o0], %o0"],
    );
}
