//! The example language, whose programs run with a collector that poisons whatever it has moved.

use std::fs;
use std::path::{Path, PathBuf};

use resparc::{Compiler, Optimization, Options};

use crate::lambda::{self, UNIT};
use crate::support::folder::Folder;
use crate::support::{RESPARC, gdb, outcome, qemu, testdata};

const TOUR: &str = include_str!("../../examples/lambda/tour.lam");
const TARGETS: [(&str, &str); 2] = [("sparc64-linux-gnu", "-m64"), ("sparc-linux-gnu", "-m32 -mcpu=v8")];

fn options(triple: &str) -> Options {
    Options::new().triple(triple).position_independent(true).verify(true)
}

/// Has the runtime, compiled with these flags.
fn folder(flags: &str) -> Folder {
    let folder = Folder::new();
    folder.write("runtime.c", include_str!("../../examples/lambda/runtime.c"));
    folder.run(RESPARC, &format!("cc -O2 -fexceptions -Wall -Werror {flags} -c runtime.c"));
    folder
}

fn link(folder: &Folder, flags: &str, object: Vec<u8>) -> PathBuf {
    folder.write("program.o", object);
    folder.run(RESPARC, &format!("c++ {flags} program.o runtime.o -o program"));
    folder.path("program")
}

fn compiled(options: Options, path: &Path, source: &str) -> Compiler {
    let mut compiler = Compiler::new(options).unwrap();
    lambda::define(&mut compiler, path.to_str().unwrap(), source).unwrap();
    compiler
}

/// On V9 and V8, with and without the optimiser, and again from the RTL that each prints.
fn check(source: &str, expected: &str) {
    for (triple, flags) in TARGETS {
        let (folder, plain) = (folder(flags), options(triple));
        for options in
            [plain.clone().optimization(Optimization::O0), plain.clone(), plain.clone().optimize(true)]
        {
            let mut compiler = compiled(options.clone(), Path::new("program.lam"), source);
            let (text, mut reader) = (compiler.rtl(UNIT).unwrap(), Compiler::new(plain.clone()).unwrap());
            reader.set_text("printed.rtl", &text).unwrap();
            let reread = reader.object("printed.rtl").unwrap_or_else(|error| panic!("{error} in\n{text}"));
            for object in [compiler.object(UNIT).unwrap(), reread] {
                let program = link(&folder, flags, object);
                let ran = outcome(qemu::emulator(&program).arg(&program));
                assert_eq!(ran.stdout.replace('\n', " ").trim_end(), expected, "{options:?}: {}", ran.stderr);
                assert!(!ran.stderr.starts_with("0 collections"));
            }
        }
    }
}

#[test]
fn closures_exceptions_and_tail_calls() {
    check(TOUR, "5550 338350 1 5105 nil");
}

#[test]
fn roots_move_on_both_edges_and_in_inlined_copies() {
    let source = fs::read_to_string(testdata("library").join("roots.lam")).unwrap();
    check(&source, "87 278 3078 12 20005 uncaught: 42");

    let text =
        compiled(options(TARGETS[0].0).optimize(true), Path::new("roots.lam"), &source).rtl(UNIT).unwrap();
    let turns = text.split("\nfn ").find(|function| function.starts_with("lambda_turns")).unwrap();
    let collects = |line: &&str| line.contains("call lambda_collect") && line.contains(" unwind ");
    assert!(!turns.contains("lambda_box") && turns.lines().filter(collects).count() == 2, "{turns}");
}

#[test]
fn an_edit_compiles_one_function_and_moving_lines_none() {
    for optimize in [false, true] {
        let (path, options) = (Path::new("tour.lam"), options(TARGETS[0].0).optimize(optimize));
        let mut compiler = compiled(options.clone(), path, TOUR);
        assert!(compiler.recompiled(UNIT).unwrap().len() > 10);
        let edited = TOUR.replace("throw range(1, 10", "throw range(1, 11");
        for (source, expected) in [(edited.clone(), &["lambda_guarded"][..]), (format!("\n\n{edited}"), &[])]
        {
            let before = compiler.object(UNIT).unwrap();
            lambda::define(&mut compiler, "tour.lam", &source).unwrap();
            assert_eq!(compiler.recompiled(UNIT).unwrap(), expected);
            let object = compiler.object(UNIT).unwrap();
            assert!(
                object != before && object == compiled(options.clone(), path, &source).object(UNIT).unwrap()
            );
        }
    }
}

#[test]
fn gdb_steps_through_the_source() {
    let source = "\
fn twice(n) =
    let sum = print(n) + n in
    print(sum)

fn main() =
    let kept = 20 in
    let answer = twice(kept) in
    print(kept);
    print(answer);
    0
";
    let script = "break twice\ncontinue\nbacktrace 2\nup\nprint kept\ndown\nbreak 8\ncontinue\nnext\ninfo locals\nwhatis answer";
    let shown = [
        "twice (n=41) at steps.lam:2\n2\t    let sum = print(n) + n in",
        "main () at steps.lam:7",
        "$1 = 41",
        "8\t    print(kept);\n9\t    print(answer);\nanswer = 81\nkept = 41\ntype = value",
    ];
    for (triple, flags) in TARGETS {
        let folder = folder(flags);
        for optimize in [false, true] {
            let mut compiler =
                compiled(options(triple).optimize(optimize), &folder.write("steps.lam", source), source);
            assert_eq!(compiler.rtl(UNIT).unwrap().contains("call lambda_twice"), !optimize);
            let program = link(&folder, flags, compiler.object(UNIT).unwrap());
            folder.run("llvm-dwarfdump-22", "--verify --quiet program");
            let ran = gdb::debug(&program, script);
            assert!(
                shown.iter().all(|part| ran.stdout.contains(part)),
                "{triple} {optimize}:\n{}{}",
                ran.stdout,
                ran.stderr
            );
        }
    }
}

#[test]
fn a_fault_has_its_line_and_column() {
    let fault = |source| lambda::define(&mut crate::compiler(), "a.lam", source).unwrap_err().to_string();
    assert_eq!(fault("fn main() =\n  1 + x"), "2:7: there is no variable `x`");
    assert_eq!(fault("fn main() = if 1 then"), "1:18: expected `<` or `==`, found `then`");
}
