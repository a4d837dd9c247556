//! `resparc build` on many files, at a terminal, and with `--watch`.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{RESPARC, outcome, succeed, testdata};
use crate::{BAD, Folder, GOOD};

/// A program whose messages go to the file `log`, and which ends with the test.
pub struct Background(Child);

impl Background {
    pub fn start(command: &mut Command, folder: &Folder) -> Background {
        let log = File::create(folder.path("log")).unwrap();
        let child = command.stdin(Stdio::null()).stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Background(child.expect("`just setup` installs the tools"))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// The limit only keeps a failing test from hanging.
#[track_caller]
pub fn eventually(folder: &Folder, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "still waiting, after:\n{}", folder.text("log"));
        std::thread::sleep(Duration::from_millis(50));
    }
}

impl Folder {
    /// With no cache on disk, whatever is reused was kept in memory.
    fn watch(&self, words: &str) -> Background {
        let mut command = self.command(RESPARC, &format!("build --watch {words}"));
        Background::start(command.env("RESPARC_NO_CACHE", "1"), self)
    }

    #[track_caller]
    fn await_text(&self, name: &str, part: &str) {
        eventually(self, || fs::read_to_string(self.path(name)).is_ok_and(|text| text.contains(part)));
    }

    #[track_caller]
    fn await_program(&self, printed: &str) {
        eventually(self, || self.path("a.out").exists() && self.emulate("a.out") == printed);
    }

    fn save_by_renaming(&self, name: &str, contents: &str) {
        self.write("draft", contents);
        fs::rename(self.path("draft"), self.path(name)).unwrap();
    }
}

fn returning(number: u32) -> String {
    format!("{GOOD}define i64 @number() {{\n  ret i64 {number}\n}}\n")
}

#[test]
fn watching_survives_every_way_of_saving_and_faults() {
    let folder = Folder::with_samples();
    folder.write("f.ll", returning(1001));
    let _watch = folder.watch("-S f.ll");
    folder.await_text("f.s", "1001");
    for number in [1002, 1003] {
        folder.save_by_renaming("f.ll", &returning(number));
        folder.await_text("f.s", &number.to_string());
    }
    folder.write("f.ll", returning(1004));
    folder.await_text("f.s", "1004");

    fs::rename(folder.path("f.ll"), folder.path("f.ll~")).unwrap();
    folder.await_text("log", "cannot read `f.ll`");
    folder.save_by_renaming("f.ll", BAD);
    folder.await_text("log", "%missing");
    assert!(folder.text("f.s").contains("1004"));
    folder.write("f.ll", returning(1005));
    folder.await_text("f.s", "1005");
    assert_eq!(folder.text("f.s"), folder.succeed("build -S f.ll -o -"));
}

#[test]
fn watching_compiles_only_the_edited_function() {
    let folder = Folder::with_samples();
    folder.write("f.ll", returning(1001));
    let _watch = folder.watch("-c good.ll f.ll --explain --format json");
    let summary = |build: usize| -> Value {
        eventually(&folder, || folder.text("log").matches('\n').count() > build);
        serde_json::from_str(folder.text("log").lines().nth(build).unwrap()).unwrap()
    };
    assert_eq!(summary(0)["compiled"], 3);
    folder.save_by_renaming("f.ll", &returning(1002));
    let second = summary(1);
    assert_eq!([&second["functions"], &second["compiled"], &second["reused"]], [3, 1, 2]);
    assert_eq!([&second["recomputed"][0]["file"], &second["recomputed"][0]["function"]], ["f.ll", "number"]);
}

#[test]
fn watching_follows_edits_to_debug_metadata() {
    let folder = Folder::with_samples();
    let text = fs::read_to_string(testdata("debug/variants.ll")).unwrap();
    folder.write("f.ll", &text);
    let _watch = folder.watch("-S f.ll --explain");
    folder.await_text("f.s", "Maybe");
    folder.save_by_renaming("f.ll", &text.replace("Maybe", "Perhaps"));
    folder.await_text("f.s", "Perhaps");
    folder.await_text("log", "0 compiled");
    assert_eq!(folder.text("f.s"), folder.succeed("build -S f.ll -o -"));
}

#[test]
fn build_and_cc_say_what_they_compiled() {
    let folder = Folder::with_project();
    let said = |words| {
        let outcome = outcome(folder.command(RESPARC, words).env("RESPARC_CACHE_DIR", folder.path("cache")));
        assert_eq!(outcome.status, Some(0), "{}", outcome.stderr);
        outcome.stderr
    };
    assert_eq!(said("build main.c part.c"), "2 functions: 2 compiled, 0 reused\n");
    folder.write("part.c", folder.text("part.c") + "int more(void) { return 1; }\n");
    let explained = said("cc -O2 -c part.c --explain");
    assert!(explained.contains("too small to gain from less\npart.c: `more` compiled"), "{explained}");
    assert!(explained.ends_with("\n2 functions: 1 compiled, 1 reused\n"), "{explained}");
    assert!(said("build main.c part.c --explain").ends_with("less\n3 functions: 0 compiled, 3 reused\n"));
    folder.refuse("build -S good.ll -o - --format json", "needs standard output");
}

#[test]
fn watching_follows_headers_that_come_and_go() {
    let folder = Folder::with_project();
    let _watch = folder.watch("main.c part.c");
    folder.await_program("42\n");
    fs::create_dir(folder.path("größe 2")).unwrap();
    folder.write("größe 2/outer.h", "#include \"inner.h\"\n");
    folder.save_by_renaming("part.h", "#include \"größe 2/outer.h\"\nint part(int);\n");
    folder.await_text("log", "'inner.h' file not found");
    folder.write("größe 2/inner.h", "#define FACTOR 8\n");
    folder.await_program("48\n");
    folder.save_by_renaming("größe 2/inner.h", "#define FACTOR 9\n");
    folder.await_program("54\n");
}

#[test]
fn watching_follows_what_assembly_includes() {
    let folder = Folder::new();
    folder.write(
        "main.c",
        "int puts(const char *); extern char blob[];\nint main(void) { puts(blob); }\n\
        __asm__(\".section .rodata\\nblob: .incbin \\\"text\\\"\\n.byte 0\\n.text\");\n",
    );
    let _watch = folder.watch("main.c");
    folder.await_text("log", "`text` cannot be read");
    for text in ["one", "another"] {
        folder.save_by_renaming("text", text);
        folder.await_program(&format!("{text}\n"));
    }
}

#[test]
fn watching_finds_a_header_that_appears_while_the_build_is_failing() {
    let folder = Folder::with_project();
    fs::rename(folder.path("part.h"), folder.path("later.h")).unwrap();
    folder.write("clang", "#!/bin/sh\nclang-22 \"$@\" || { mv later.h part.h; exit 1; }\n");
    fs::set_permissions(folder.path("clang"), Permissions::from_mode(0o755)).unwrap();
    let mut command = folder.command(RESPARC, "build --watch -j1 part.c main.c");
    let _watch = Background::start(command.env("RESPARC_CLANG", "./clang"), &folder);
    folder.await_program("42\n");
}

#[test]
fn watching_follows_a_link_into_a_folder_that_is_replaced() {
    let folder = Folder::with_samples();
    symlink("real/f.ll", folder.path("f.ll")).unwrap();
    let _watch = folder.watch("-S f.ll");
    for number in [1001, 1002] {
        fs::create_dir(folder.path("real")).unwrap();
        for number in [number, number + 1000] {
            folder.write("real/f.ll", returning(number));
            folder.await_text("f.s", &number.to_string());
        }
        fs::remove_dir_all(folder.path("real")).unwrap();
    }
    folder.refuse("build --watch -S -", "standard input");
}

#[test]
fn files_compile_at_once_and_show_progress_only_at_a_terminal() {
    let folder = Folder::with_samples();
    succeed(&mut folder.command("mkfifo", "first.ll second.ll"));
    let build = "build -j2 -c first.ll second.ll";
    let mut terminal = folder.command("script", "-qefc");
    terminal.args([&format!("stty cols 100; \"$RESPARC\" {build}"), "/dev/null"]);
    let mut running = Background::start(terminal.env("RESPARC", RESPARC).env("TERM", "xterm"), &folder);
    // The second file is done while the first still waits for its text.
    folder.await_text("log", "0/2 files");
    folder.write("second.ll", GOOD);
    folder.await_text("log", "1/2 files");
    folder.write("first.ll", GOOD);
    assert!(running.0.wait().unwrap().success());

    let mut running = Background::start(&mut folder.command(RESPARC, build), &folder);
    folder.write("second.ll", GOOD);
    std::thread::sleep(Duration::from_secs(1));
    folder.write("first.ll", GOOD);
    assert!(running.0.wait().unwrap().success());
    assert!(!folder.text("log").contains("/2 files"));
}

#[test]
fn watching_follows_libraries_that_appear_change_and_are_shadowed() {
    let folder = Folder::with_project();
    let archive = |place: &str, result: u32| {
        folder.write("part.c", format!("int part(int n) {{ return {result}; }}"));
        folder.succeed("build -c part.c");
        succeed(&mut folder.command("sparc64-linux-gnu-ar", "rcs new.a part.o"));
        fs::create_dir_all(folder.path(place)).unwrap();
        fs::rename(folder.path("new.a"), folder.path(place).join("libpart.a")).unwrap();
    };
    let _watch = folder.watch("main.c -L first -Lgröße/second -lpart");
    folder.await_text("log", "cannot find -lpart");
    for (place, result) in [("größe/second", 1), ("größe/second", 2), ("first", 3)] {
        archive(place, result);
        folder.await_program(&format!("{result}\n"));
    }
    fs::remove_dir_all(folder.path("first")).unwrap();
    folder.await_program("2\n");
    assert!(!folder.text("log").contains("attempt to open"));
}

#[test]
fn the_linker_drops_a_duplicate_function_with_its_stack_maps_and_notes() {
    let folder = Folder::with_samples();
    folder.write(
        "mapped.rtl",
        "extern fn pause()\nweak fn read(object: i64 @mark_reg(\"pointer\")) -> i64 @gc_info @comdat(read) {\n\
         call pause() @gc_safepoint(\"here\")\nreturn mem.i64[object]\n}\n",
    );
    folder.write(
        "noted.cc",
        r#"__attribute__((used)) inline void noted() {
            asm("1: nop; .pushsection notes, \"a?\", @progbits; .word 1b - .; .popsection");
        }"#,
    );
    folder.write(
        "main.c",
        "extern int __start_resparc_gc_maps[], __stop_resparc_gc_maps[], __start_notes[], __stop_notes[];\n\
         int printf(const char *, ...);\nvoid pause(void) {}\n\
         int main(void) { int *map = __start_resparc_gc_maps;\n\
         printf(\"%ld %ld\", (__stop_resparc_gc_maps - map) * 4 / map[1], __stop_notes - __start_notes); }\n",
    );
    for (flag, files) in [("-c", "mapped.o noted.o"), ("-S", "mapped.s noted.s")] {
        folder.succeed(&format!("build {flag} --relocation-model=pic mapped.rtl noted.cc"));
        folder.succeed(&format!("cc main.c {files} {files}"));
        assert_eq!(folder.emulate("a.out"), "1 1", "{flag}");
    }
}
