//! The code for V8 processors holds nothing that they lack or get wrong, by the judgement of a separate scanner.

mod generator;
mod scanner;
mod sequences;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::scanner::{Chip, Rule, scan};
use self::support::{RESPARC, directives, files, succeed, testdata};

/// Code for these needs no library.
const WORKAROUNDS: [&str; 12] = [
    "-mcpu=gr712rc -mfix-gr712rc",
    "-mcpu=leon3 -mfix-ut699",
    "-mcpu=leon3 -mattr=+hasleoncasa -mfix-ut700",
    "-mcpu=leon4 -mfix-gr712rc -mfix-ut700 -mfix-at697f -mattr=+insertnopload,+fixallfdivsqrt",
    "-mcpu=ut699",
    "-mcpu=at697f",
    "-mcpu=leon3 -mattr=+fix-tn0009",
    "-mcpu=leon3 -mattr=+fix-tn0010",
    "-mcpu=leon4 -mattr=+fix-tn0011",
    "-mcpu=leon3 -mattr=+fix-tn0012",
    "-mcpu=leon3 -mattr=+fix-tn0013",
    "-mcpu=v8",
];

const LESSER_PROCESSORS: [&str; 4] = ["-mcpu=v7", "-mcpu=leon", "-mcpu=leon3v7", "-mcpu=leon3 -msoft-float"];

const MODES: [&str; 5] = [
    "-O2 -relocation-model=static",
    "-O2 -relocation-model=pic",
    "-Og -relocation-model=static",
    "-O2 -relocation-model=static",
    "-O0 -relocation-model=pic",
];

#[test]
fn random_programs_are_clean_and_do_what_gccs_build_does() {
    let seeds = std::env::var("LEON_SEEDS").map_or(4, |count| count.parse().unwrap());
    let mut choices = WORKAROUNDS.iter().cycle().zip(MODES.iter().cycle());
    let support = board_support();
    for seed in 0..seeds {
        let source = random_program("random", seed);
        let expected = boot(&source, &support);
        let ir = ir(&source, &["-fno-math-errno", "-fstack-clash-protection"]);
        for (options, mode) in choices.by_ref().take(WORKAROUNDS.len() / 2) {
            let object = compile(&ir, options, mode);
            assert_clean(&object, options);
            assert_eq!(boot(&object, &support), expected, "seed {seed}: {options} {mode}");
        }
    }
}

#[test]
fn without_the_options_the_scanner_finds_their_errata() {
    let ir = ir(&random_program("unfixed", 0), &["-fno-math-errno"]);
    let object = fs::read(compile(&ir, "-mcpu=leon4", MODES[0])).unwrap();
    let found = |options| scan(&object, &Chip::new(options)).iter().map(|fault| fault.rule).collect();
    assert_eq!(BTreeSet::new(), found("-mcpu=leon4"));
    let plain = Chip::new("-mcpu=leon4").rules;
    for options in
        ["-mcpu=gr712rc -mfix-gr712rc", "-mcpu=leon4 -mfix-ut700 -mfix-at697f -mattr=+insertnopload"]
    {
        assert_eq!(&Chip::new(options).rules - &plain, found(options));
    }
    let mut ut699 = &Chip::new("-mcpu=ut699").rules - &plain;
    ut699.insert(Rule::AbsentInstruction);
    assert_eq!(ut699, found("-mcpu=ut699"));
    for options in ["-mcpu=v8"].into_iter().chain(LESSER_PROCESSORS) {
        let mut rules = &Chip::new(options).rules - &plain;
        rules.insert(Rule::AbsentInstruction);
        assert_eq!(rules, found(options), "{options}");
    }
}

/// They are not booted, as they need a library to multiply.
#[test]
fn random_programs_are_clean_for_a_v7() {
    for (seed, mode) in (0..3).zip(MODES) {
        let source = random_program("v7", seed);
        // A statement may start with a float branch.
        let text = fs::read_to_string(&source).unwrap();
        fs::write(&source, text.replace(r#"volatile("")"#, r#"volatile("fbe 1f; nop; 1:")"#)).unwrap();
        let ir = ir(&source, &["-fno-math-errno"]);
        assert_clean(&compile(&ir, "-mcpu=v7", mode), "-mcpu=v7");
    }
}

/// They have what the random programs lack: exceptions, thread-local variables, long branches and wide types.
#[test]
fn the_test_programs_are_clean() {
    let others = WORKAROUNDS[..3].iter().chain(&LESSER_PROCESSORS).cycle();
    for (source, other) in files("run", &["c", "cpp", "ll", "rtl"]).iter().zip(others) {
        let text = fs::read_to_string(source).unwrap();
        // What assembly does within itself is not the compiler's.
        if directives(&text, "only").any(|only| only != "32-bit")
            || source.to_str().unwrap().contains("assembly")
        {
            continue;
        }
        let copy = scratch("programs").join(source.file_name().unwrap());
        fs::write(&copy, &text).unwrap();
        let flags: Vec<_> = directives(&text, "flags").flat_map(str::split_whitespace).collect();
        let ir = ir(&copy, &flags);
        for (options, mode) in [(WORKAROUNDS[3], MODES[1]), (other, MODES[0])] {
            assert_clean(&compile(&ir, options, mode), options);
        }
    }
}

/// Its files are left behind, to be looked at after a failure.
fn scratch(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("leon").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

fn random_program(folder: &str, seed: u64) -> PathBuf {
    let source = scratch(folder).join(format!("{seed}.c"));
    fs::write(&source, generator::program(seed)).unwrap();
    source
}

fn ir(source: &Path, flags: &[&str]) -> PathBuf {
    if source.extension().is_some_and(|extension| extension == "ll" || extension == "rtl") {
        return source.to_owned();
    }
    let ir = source.with_extension("ll");
    let mut clang = Command::new("clang-22");
    clang.args("--target=sparc64-linux-gnu -m32 -O2 -fPIC -S -emit-llvm -w -ffp-contract=off".split(' '));
    // With no processor in the IR, the back end's holds.
    clang.args(["-Xclang=-target-cpu", "-Xclang="]).args(flags);
    succeed(clang.arg("-I").arg(testdata("run")).arg(source).arg("-o").arg(&ir));
    ir
}

fn compile(ir: &Path, options: &str, mode: &str) -> PathBuf {
    let object = ir.with_extension("o");
    let mut llc = Command::new(RESPARC);
    llc.args(["llc", "-m32", "-verify", "-filetype=obj"]).args(options.split(' ')).args(mode.split(' '));
    succeed(llc.arg(ir).arg("-o").arg(&object));
    object
}

#[track_caller]
fn assert_clean(object: &Path, options: &str) {
    let faults = scan(&fs::read(object).unwrap(), &Chip::new(options));
    assert!(faults.is_empty(), "{} with {options}: {faults:#x?}", object.display());
}

/// The start-up code and the console of the bare-metal example.
fn board_support() -> [PathBuf; 2] {
    ["start", "console"].map(|name| {
        let object = scratch("random").join(name).with_extension("o");
        let mut cc = Command::new(RESPARC);
        cc.args(["cc", "--target=sparc-unknown-elf", "-mcpu=leon3", "-O2", "-ffreestanding", "-c", "-o"]);
        succeed(cc.arg(&object).arg(testdata("examples/leon3").join(name).with_extension("c")));
        object
    })
}

/// Only QEMU's whole LEON3 has `casa`. GCC compiles the input if it is C.
fn boot(input: &Path, support: &[PathBuf]) -> String {
    let program = input.with_extension("exe");
    let mut gcc = Command::new("sparc64-linux-gnu-gcc");
    gcc.args("-m32 -mcpu=leon3 -w -fno-math-errno -fno-pic -no-pie -static -nostdlib -T".split(' '));
    succeed(gcc.arg(testdata("examples/leon3/ram.ld")).args(support).arg(input).arg("-o").arg(&program));
    let board = "60 qemu-system-sparc -M leon3_generic -display none -monitor none -serial stdio -kernel";
    let printed = succeed(Command::new("timeout").args(board.split(' ')).arg(&program));
    assert!(u32::from_str_radix(&printed, 16).is_ok(), "{} printed `{printed}`", program.display());
    printed
}
