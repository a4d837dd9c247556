//! Debug information, as LLVM's verifier, GNU as and gdb see it.

mod damage;
mod edits;
mod generator;
mod sessions;
#[path = "../support/mod.rs"]
mod support;
mod values;

use std::fs;
use std::path::Path;

use self::support::folder::Folder;
use self::support::{RESPARC, directives, files, gdb, outcome, succeed, testdata};

impl Folder {
    /// Makes `input.ll`.
    fn clang(&self, source: &Path, flags: &str) -> String {
        let words = format!("--target=sparc64-linux-gnu -S -emit-llvm -w -o input.ll {flags}");
        let text = fs::read_to_string(source).unwrap();
        let own = directives(&text, "flags").flat_map(str::split_whitespace);
        succeed(self.command("clang-22", &words).args(own).arg(source));
        fs::read_to_string(self.path("input.ll")).unwrap()
    }

    #[track_caller]
    fn verify(&self, object: &str) {
        let verdict = outcome(self.command("llvm-dwarfdump-22", "--verify").arg(object));
        assert!(verdict.status == Some(0) && !verdict.stdout.contains("warning"), "{}", verdict.stdout);
    }

    /// Without the first line, which names the file.
    fn dump(&self, program: &str, words: &str) -> String {
        self.run(program, words).trim_start().split_once('\n').unwrap().1.to_owned()
    }
}

/// Each way takes every third C program, and all the C++.
fn every_program(way: usize, front_end: &str, back_end: &str) {
    let cxx = [files("run", &["cpp"]), files("debug", &["cpp"])].concat();
    for source in files("run", &["c"]).into_iter().skip(way).step_by(3).chain(cxx) {
        let other_width = if front_end.contains("-m32") { "64-bit" } else { "32-bit" };
        if directives(&fs::read_to_string(&source).unwrap(), "only").any(|width| width == other_width) {
            continue;
        }
        println!("{}", source.display());
        let folder = Folder::new();
        folder.clang(&source, front_end);
        folder.run("opt-22", "-strip-debug -S input.ll -o bare.ll");
        for words in ["input.ll -filetype=obj", "bare.ll -filetype=obj", "input.ll"] {
            folder.run(RESPARC, &format!("llc --verify -relocation-model=pic {back_end} {words}"));
        }
        folder.verify("input.o");
        let code = |object| folder.dump("llvm-objdump-22", &format!("-dr {object}"));
        assert!(code("input.o") == code("bare.o"), "debug information changes the code");

        let width = if front_end.contains("-m32") { "-32" } else { "-64" };
        folder.run(
            "sparc64-linux-gnu-as",
            &format!("{width} -Av9d -K PIC --fatal-warnings input.s -o assembled.o"),
        );
        let dwarf = |object| folder.dump("llvm-dwarfdump-22", &format!("--debug-info --debug-line {object}"));
        assert!(dwarf("input.o").contains("DW_TAG_subprogram"));
        assert!(dwarf("input.o") == dwarf("assembled.o"), "GNU as makes other DWARF of the assembly");
    }
}

#[test]
fn optimised_programs_are_described() {
    every_program(0, "-O2 -g -fPIC", "");
}

#[test]
fn unoptimised_programs_are_described() {
    every_program(1, "-O0 -g -fPIC", "-O0");
}

#[test]
fn programs_for_debugging_are_described() {
    every_program(0, "-O1 -Xclang -disable-llvm-passes -g -fPIC", "-Og");
}

#[test]
fn programs_in_many_sections_are_described_in_version_4() {
    every_program(
        2,
        "-O2 -Xclang -disable-llvm-passes -gdwarf-4 -fPIC",
        "-optimize -function-sections -data-sections",
    );
}

#[test]
fn programs_for_v8_are_described() {
    every_program(1, "-m32 -mcpu=v8 -O2 -g -fPIC", "");
}

#[test]
fn the_version_and_the_kind_are_those_asked_for() {
    let (folder, source) = (Folder::new(), testdata("debug/steps.c"));
    let dump = |flags: &str| {
        succeed(folder.command(RESPARC, &format!("cc -O2 -c -o out.o {flags}")).arg(&source));
        folder.verify("out.o");
        folder.run("llvm-dwarfdump-22", "out.o")
    };
    for version in 2..=5 {
        assert!(dump(&format!("-gdwarf-{version}")).contains(&format!("version = 0x000{version}")));
    }
    let minimal = dump("-gline-tables-only");
    assert!(minimal.contains("DW_TAG_inlined_subroutine") && !minimal.contains("DW_AT_type"), "{minimal}");
    assert!(!dump("-g -g0").contains("DW_TAG"));
}

#[test]
fn older_versions_get_the_spellings_that_they_define() {
    let folder = Folder::new();
    for (source, name, versions) in [
        ("bits.c", "DW_AT_bit_offset", 2..=3),
        ("bits.c", "DW_TAG_restrict_type", 3..=5),
        ("bits.c", "DW_TAG_atomic_type", 5..=5),
        ("classes.cpp", "DW_AT_linkage_name", 4..=5),
    ] {
        for version in 2..=5 {
            let words = format!("cc -gdwarf-{version} -c -o out.o");
            succeed(folder.command(RESPARC, &words).arg(testdata("debug").join(source)));
            let has_it = folder.run("llvm-dwarfdump-22", "out.o").contains(name);
            assert_eq!(has_it, versions.contains(&version), "{name} in version {version}");
        }
    }
}

#[test]
fn rtl_is_described_only_on_request() {
    let folder = Folder::new();
    for source in [files("examples", &["rtl"]), files("run", &["rtl"])].concat() {
        let build = |words: &str| {
            succeed(folder.command(RESPARC, &format!("{words} -o out.o")).arg(&source));
            folder.verify("out.o");
            (
                folder.run("llvm-dwarfdump-22", "out.o").contains("DW_TAG_variable"),
                folder.run("llvm-objdump-22", "-dr out.o"),
            )
        };
        for command in ["cc -c", "llc -filetype=obj"] {
            let ((plain, code), (described, same)) = (build(command), build(&format!("{command} -g")));
            assert!(!plain && described && code == same, "{command} {}", source.display());
        }
        assert!(!build("cc -c -g -g0").0);
    }
}

#[test]
fn each_call_has_the_line_and_column_of_its_source() {
    let (folder, source) = (Folder::new(), testdata("debug/steps.c"));
    let text = fs::read_to_string(&source).unwrap();
    let calls = text.lines().zip(1..).filter(|(line, _)| line.starts_with(' '));
    let mut expected: Vec<_> =
        calls.filter_map(|(line, number)| Some(format!("{number}:{}", line.find("at(")? + 1))).collect();
    expected.sort();
    for level in ["-O0", "-O2"] {
        succeed(folder.command(RESPARC, &format!("build -g {level} -c -o out.o")).arg(&source));
        let code = folder.run("llvm-objdump-22", "-dr out.o");
        let offsets = code
            .lines()
            .filter(|line| line.ends_with("\tat"))
            .map(|line| line.split(':').next().unwrap().trim());
        let offsets = offsets.map(|offset| u32::from_str_radix(offset, 16).unwrap());
        // The delay slot counts too.
        let addresses = offsets.flat_map(|offset| [offset, offset + 4]).map(|offset| offset.to_string());
        let places =
            succeed(folder.command("llvm-symbolizer-22", "--obj=out.o --no-inlines").args(addresses));
        let mut found: Vec<_> =
            places.lines().filter_map(|line| Some(line.split_once("steps.c:")?.1)).collect();
        found.sort();
        found.dedup();
        assert_eq!(found, expected, "at {level}");
    }
}
