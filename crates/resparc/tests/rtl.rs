//! `.rtl` files at the command line, and the examples in their manual.

mod support;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use self::support::{RESPARC, directives, files, outcome, succeed, testdata};

/// Runs it if it says what it prints.
fn check_example(path: &Path) {
    let expected: String =
        directives(&fs::read_to_string(path).unwrap(), "output").map(|line| format!("{line}\n")).collect();
    let command = if expected.is_empty() { "check" } else { "run" };
    assert_eq!(succeed(Command::new(RESPARC).args([command, "--verify"]).arg(path)), expected);
}

#[test]
fn the_examples_run() {
    for name in ["checksum.rtl", "matrix.rtl"] {
        check_example(&testdata("examples").join(name));
    }
    let mut run = Command::new(RESPARC);
    run.arg("run").arg(testdata("examples").join("checksum.rtl")).args(["--", "Wikipedia"]);
    assert_eq!(succeed(&mut run), "adaac02e 11e60398 Wikipedia\n");
}

#[test]
fn the_manuals_examples_compile() {
    let (manual, scratch) = (include_str!("../../../docs/rtl.md"), tempfile::tempdir().unwrap());
    let examples: Vec<_> =
        manual.split("```rtl\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 8);
    for (number, example) in examples.iter().enumerate() {
        let path = scratch.path().join(format!("example{number}.rtl"));
        fs::write(&path, example).unwrap();
        check_example(&path);
    }
}

#[test]
fn a_flag_gives_the_language_of_standard_input() {
    let path = testdata("stages").join("dot.rtl");
    let from_input = |flags: &[&str]| {
        outcome(Command::new(RESPARC).arg("llc").args(flags).stdin(File::open(&path).unwrap()))
    };
    let from_file = succeed(Command::new(RESPARC).arg("llc").arg(&path).args(["-x", "ir", "-o", "-"]));
    assert_eq!(from_input(&["-x", "rtl"]).stdout, from_file);
    assert_eq!(from_input(&[]).status, Some(1));
}

/// The `.global` lines, whose order means nothing, and the others. RTL declares the routines that IR only implies.
fn in_parts(assembly: &str) -> (BTreeSet<&str>, Vec<&str>) {
    let (globals, others): (Vec<_>, _) = assembly.lines().partition(|line| line.starts_with("\t.global "));
    (globals.into_iter().collect(), others)
}

#[test]
fn printed_ir_compiles_to_the_same_assembly() {
    let scratch = tempfile::tempdir().unwrap();
    let printed = scratch.path().join("printed.rtl");
    for ir in ["stages", "assembly", "run"].into_iter().flat_map(|folder| files(folder, &["ll"])) {
        let resparc = |words: &[&str], input: &Path| {
            succeed(Command::new(RESPARC).args(words).arg("--relocation-model=pic").arg(input))
        };
        fs::write(&printed, resparc(&["show", "--stage=rtl"], &ir)).unwrap();
        let [direct, indirect] =
            [&ir, &printed].map(|input| resparc(&["build", "-S", "--verify", "-o", "-"], input));
        assert!(in_parts(&direct) == in_parts(&indirect), "{} compiles differently as RTL", ir.display());
    }
}

#[test]
fn the_printer_avoids_every_word_that_the_parser_reserves() {
    let scratch = tempfile::tempdir().unwrap();
    let [ir, printed] = ["words.ll", "words.rtl"].map(|name| scratch.path().join(name));
    let functions = syntax::rtl::RESERVED.iter().chain(&["mem"]).map(|word| {
        format!(
            "define i64 @cell.{word}(i64 %{word}) {{\n  ret i64 %{word}\n}}\n\
             define void @label.{word}() {{\n  br label %{word}\n{word}:\n  br label %{word}\n}}\n"
        )
    });
    fs::write(&ir, functions.collect::<String>()).unwrap();
    fs::write(&printed, succeed(Command::new(RESPARC).args(["show", "--stage=rtl"]).arg(&ir))).unwrap();
    check_example(&printed);
}

#[test]
fn cell_info_names_the_register_of_a_dedicated_cell() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("dedicated.rtl");
    let text = "export fn f(a: i64) -> i64 @print_cellinfo {\n\
        p: i64 @dedicated @mark_reg(\"pointer\") := a + 8\nreturn mem.i64[p]\n}\n";
    fs::write(&path, text).unwrap();
    let assembly = succeed(Command::new(RESPARC).args(["build", "-S", "-o", "-"]).arg(&path));
    assert!(assembly.contains("%l7: pointer") && assembly.contains("[%l7]"), "{assembly}");
    assert!(!assembly.contains("%l6"), "{assembly}");
}
