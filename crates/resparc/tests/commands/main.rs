//! The command line, as a user or a build system meets it.

mod advice;
mod assembly;
mod build;
mod cc;
mod drop_in;
mod engines;
mod flat;
mod instructions;
mod linking;
mod macros;
mod optimizer;
mod options;
mod process;
mod promises;
mod sections;
mod stack;
#[path = "../support/mod.rs"]
mod support;
mod targets;
mod warnings;

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use serde_json::{Value, json};

use self::support::folder::Folder;
use self::support::{RESPARC, directives, files, outcome, qemu, succeed};

const GOOD: &str =
    "@x = global i64 1, align 8\n\ndefine i64 @get() {\n  %v = load i64, ptr @x, align 8\n  ret i64 %v\n}\n";
const BAD: &str = "define i64 @get() {\n  ret i64 %missing\n}\n";

impl Folder {
    /// Holds `good.ll` and `bad.ll`.
    fn with_samples() -> Folder {
        let folder = Folder::new();
        folder.write("good.ll", GOOD);
        folder.write("bad.ll", BAD);
        folder
    }

    #[track_caller]
    fn succeed(&self, words: &str) -> String {
        self.run(RESPARC, words)
    }

    #[track_caller]
    fn refuse(&self, words: &str, cause: &str) {
        refuse(&mut self.command(RESPARC, words), cause);
    }
}

#[track_caller]
fn refuse(command: &mut Command, cause: &str) {
    let outcome = outcome(command);
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{}", outcome.stderr);
    assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
}

#[test]
fn the_examples_run() {
    for example in files("examples", &["ll", "c"]) {
        let text = fs::read_to_string(&example).unwrap();
        let printed = succeed(Command::new(RESPARC).arg("run").arg(&example));
        assert!(printed.lines().eq(directives(&text, "output")), "{printed}");
    }
}

#[test]
fn run_links_several_files_and_passes_on_arguments_and_the_status() {
    let folder = Folder::with_samples();
    folder.write("main.c", "int puts(const char *);\nlong get(void);\nint main(int n, char **v) { puts(v[2]); return n + get(); }");
    folder.succeed("build -c good.ll --relocation-model pic");
    for files in ["main.c good.ll", "main.c good.o"] {
        let run = outcome(&mut folder.command(RESPARC, &format!("run {files} -- one --two")));
        assert_eq!((run.status, &*run.stdout), (Some(4), "--two\n"), "{}", run.stderr);
    }
}

#[test]
fn build_links_a_program_and_keeps_it_when_the_next_link_fails() {
    let folder = Folder::with_samples();
    folder.write("main.ll", "define i32 @main() {\n  ret i32 0\n}\n");
    folder.succeed("build main.ll");
    folder.refuse("build good.ll", "main");
    succeed(&mut folder.command("qemu-sparc64", "-L /usr/sparc64-linux-gnu a.out"));
}

#[test]
fn compiling_ir_needs_no_other_program() {
    let folder = Folder::with_samples();
    succeed(folder.command(RESPARC, "build -S good.ll").env("PATH", ""));
    succeed(folder.command(RESPARC, "build -c good.ll").env("PATH", ""));
    assert!(folder.read("good.s").contains(&b'%') && folder.read("good.o").starts_with(b"\x7fELF"));
    refuse(
        folder.command(RESPARC, "build good.ll").env("PATH", ""),
        "package g++-multilib-sparc64-linux-gnu",
    );
}

#[test]
fn a_failed_build_reports_every_file_and_writes_nothing() {
    let folder = Folder::with_samples();
    folder.write("bad.o", "earlier");
    folder.write("worse.ll", "defin");
    for cause in ["bad.ll:2:11", "worse.ll:1:1"] {
        folder.refuse("build -c good.ll bad.ll worse.ll", cause);
    }
    folder.refuse("llc -filetype=obj bad.ll", "ret i64 %missing");
    assert_eq!(folder.read("bad.o"), b"earlier");
    assert_eq!(folder.names(), ["bad.ll", "bad.o", "good.ll", "worse.ll"]);
}

#[test]
fn outputs_that_would_lose_data_are_refused() {
    let folder = Folder::with_samples();
    folder.write("good.txt", GOOD);
    folder.refuse("llc good.ll -o ./good.ll", "would replace the input");
    folder.refuse("build -c good.ll good.txt", "both be written to `good.o`");
    folder.refuse("build -c good.ll good.txt -o one.o", "`-o` names one file");
    folder.refuse("llc good.ll -o absent/good.s", "cannot write `absent/good.s`: No such file");
    assert_eq!(folder.read("good.ll"), GOOD.as_bytes());
}

#[test]
fn an_output_that_is_a_link_stays_one() {
    let folder = Folder::with_samples();
    folder.write("real.s", "");
    symlink("real.s", folder.path("link.s")).unwrap();
    folder.succeed("llc good.ll -o link.s");
    assert!(folder.path("link.s").is_symlink() && !folder.read("real.s").is_empty());
}

#[test]
fn llc_names_its_output_as_llc_does() {
    let folder = Folder::with_samples();
    folder.write("other.ir", GOOD);
    for words in ["llc good.ll", "llc -filetype=obj good.ll", "llc other.ir", "llc -filetype=null other.ir"] {
        assert_eq!(folder.succeed(words), "");
    }
    assert_eq!(folder.names(), ["bad.ll", "good.ll", "good.o", "good.s", "other.ir", "other.ir.s"]);
    let piped = succeed(folder.command(RESPARC, "llc").stdin(File::open(folder.path("good.ll")).unwrap()));
    assert_eq!(piped.as_bytes(), folder.read("good.s"));
}

#[test]
fn llc_takes_every_spelling_of_an_option() {
    let folder = Folder::with_samples();
    let expected =
        folder.succeed("llc -O1 -relocation-model=pic -mattr=-vis -function-sections good.ll -o -");
    for options in [
        "--O1 --relocation-model=pic --mattr=-vis --function-sections --o -",
        "-O=1 -relocation-model pic -mattr -vis -function-sections=true -data-sections=0 -o=-",
        "-O3 -O1 -relocation-model=static -relocation-model=pic -mattr=+vis -mattr=-vis -function-sections -o -",
    ] {
        assert_eq!(folder.succeed(&format!("llc {options} good.ll")), expected, "{options}");
    }
    symlink(RESPARC, folder.path("resparc-llc")).unwrap();
    let link = folder.path("resparc-llc");
    let words = "-O1 -relocation-model=pic -function-sections good.ll -o -";
    assert_eq!(succeed(&mut folder.command(link.to_str().unwrap(), words)), expected);
}

#[test]
fn llc_options_shape_the_code() {
    let folder = Folder::with_samples();
    folder.write("count.ll", "define i64 @f(i64 %x) {\n  %n = call i64 @llvm.ctpop.i64(i64 %x)\n  ret i64 %n\n}\ndeclare i64 @llvm.ctpop.i64(i64)");
    for (file, option, mark) in [
        ("good.ll", "-relocation-model=pic", "_GLOBAL_OFFSET_TABLE_"),
        ("good.ll", "-code-model=small", "%hi(x)"),
        ("good.ll", "-code-model=large", "%hh(x)"),
        ("good.ll", "-function-sections", ".text.get"),
        ("good.ll", "-data-sections", ".data.x"),
        ("good.ll", "-frame-pointer=all", "save"),
        ("count.ll", "-mattr=+popc", "popc"),
        ("count.ll", "-mcpu=niagara2", "popc"),
    ] {
        assert!(!folder.succeed(&format!("llc {file} -o -")).contains(mark), "{option}");
        assert!(folder.succeed(&format!("llc {file} -o - {option}")).contains(mark), "{option}");
    }
}

#[test]
fn llc_takes_sparc_targets_and_no_others() {
    let folder = Folder::with_samples();
    for target in [
        "-mtriple=sparc64-unknown-freebsd13",
        "-mtriple=sparc64-netbsd",
        "-mtriple=sparc64-openbsd",
        "-march=sparcv9",
    ] {
        folder.succeed(&format!("llc {target} -filetype=obj good.ll"));
        assert_eq!(folder.read("good.o")[18..20], [0, 43], "{target}");
    }
    folder.write("thread.ll", "@x = external thread_local global i32\n");
    folder.refuse("llc -mtriple=sparc64-openbsd thread.ll", "OpenBSD emulates thread-local variables");
    folder.refuse("llc -mtriple=x86_64-linux-gnu good.ll", "--target=sparc64-linux-gnu");
    folder.refuse("llc -mcpu=pentium good.ll", "unknown processor `pentium`");
    folder.refuse("llc -mattr=+avx good.ll", "unknown target feature `avx`");
    folder.refuse("llc -enable-magic good.ll", "enable-magic");
}

#[test]
fn too_many_pieces_of_other_sections_are_refused() {
    let folder = Folder::with_samples();
    let template: String = (0..256).map(|n| format!(".pushsection .data.{n}; .popsection;")).collect();
    let statements = format!("  call void asm sideeffect \"{template}\", \"\"()\n").repeat(257);
    folder.write("many.ll", format!("define void @f() {{\n{statements}  ret void\n}}\n"));
    folder.refuse("llc -filetype=obj many.ll", "at most 65536 times in one function");
}

#[test]
fn arithmetic_that_would_fill_the_memory_is_refused() {
    let folder = Folder::with_samples();
    let wide = "<64 x i16384>";
    folder.write(
        "wide.ll",
        format!("define {wide} @f({wide} %x) {{\n  %y = mul {wide} %x, %x\n  ret {wide} %y\n}}"),
    );
    folder.refuse("llc wide.ll", "at most 2097152 operations");
}

#[test]
fn bitcode_goes_through_llvm_dis() {
    let folder = Folder::with_samples();
    folder.write("named.ll", format!("source_filename = \"named\"\n{GOOD}"));
    succeed(&mut folder.command("llvm-as-22", "named.ll"));
    assert_eq!(folder.succeed("llc named.bc -o -"), folder.succeed("llc named.ll -o -"));
    refuse(folder.command(RESPARC, "llc named.bc").env("PATH", ""), "`llvm-dis named.bc`");
}

#[test]
fn files_as_people_save_them_give_the_same_code() {
    let folder = Folder::with_samples();
    let expected = folder.succeed("llc good.ll -o -");
    for text in
        [GOOD.replace('\n', "\r\n"), format!("\u{feff}{GOOD}"), GOOD.replace(' ', "\t"), GOOD.trim().into()]
    {
        folder.write("größe.ll", &text);
        assert_eq!(folder.succeed("llc größe.ll -o -"), expected, "{text:?}");
    }
}

#[test]
fn unreadable_files_are_refused_with_the_cause() {
    let folder = Folder::with_samples();
    folder.write("latin1.ll", b"\n; gr\xf6\xdfe\n");
    File::create(folder.path("huge.ll")).unwrap().set_len(1 << 32).unwrap();
    folder.refuse("check latin1.ll", "line 2 has the byte 0xf6");
    for units in [GOOD.to_owned(), format!("\u{feff}{GOOD}")].map(|text| Vec::from_iter(text.encode_utf16()))
    {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            folder.write("wide.ll", Vec::from_iter(units.iter().copied().flat_map(order)));
            folder.refuse("check wide.ll", "`wide.ll` is UTF-16");
        }
    }
    folder.write("program", b"\x7fELF\x02\x02\x01\0\xff");
    folder.refuse("run program", "`program` is machine code");
    folder.write("a.c", "int main(void) {}");
    folder.refuse("llc a.c", "`resparc cc` compiles");
    folder.refuse("build -DX a.c", "use `resparc cc`");
    folder.refuse("build -mattr=+popc a.c", "write `--mattr=+popc`");
    folder.refuse("check huge.ll", "limit of 4 GiB");
    folder.refuse("check absent.ll", "cannot read `absent.ll`");
}

#[test]
fn check_is_silent_on_good_files_and_gives_json_on_request() {
    let folder = Folder::with_samples();
    assert_eq!(folder.succeed("check good.ll"), "");
    let checked = outcome(&mut folder.command(RESPARC, "check --format json bad.ll good.ll"));
    let diagnostic: Value = serde_json::from_str(&checked.stdout).unwrap();
    assert_eq!((checked.status, &diagnostic["file"]), (Some(1), &json!("bad.ll")));
    assert_eq!(diagnostic["span"]["start"], json!({ "offset": 30, "line": 2, "column": 11 }));
    assert_eq!(folder.names(), ["bad.ll", "good.ll"]);
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let folder = Folder::with_samples();
    folder.write(
        "flood.ll",
        (0..60).map(|number| BAD.replace("get", &format!("f{number}"))).collect::<String>(),
    );
    folder.refuse("check flood.ll", "and 10 more");
}

#[test]
fn show_prints_one_function_of_a_broken_file() {
    let folder = Folder::with_samples();
    folder.write("both.ll", format!("{GOOD}{}", BAD.replace("get", "broken")));
    let shown = folder.succeed("show both.ll --stage code --function @get");
    assert_eq!(shown, folder.succeed("show good.ll --stage code"));
    folder.refuse("show both.ll --stage code", "%missing");
    folder.refuse("show both.ll --stage code --function put", "no function named `put`");
}
