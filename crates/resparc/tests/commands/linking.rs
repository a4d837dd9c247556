//! What `cc` adds to a link, and what it refuses: the compiler's routines, bitcode, and code for another processor.

use std::fs;

use crate::support::{RESPARC, outcome, succeed, testdata};
use crate::targets::DEBIANS_GCC;
use crate::{Folder, refuse};

const DIVIDES: &str = "volatile long long a = 84, b = 2; void _start(void) { a /= b; }";

/// Each line must be one of GCC's, for either width: its libraries for each are wrong on a few quads, but never both.
fn check_routines(options: &str, emulator: &str) {
    let folder = Folder::new();
    fs::copy(testdata("systems/routines.c"), folder.path("a.c")).unwrap();
    let expected = [("-m32", "qemu-sparc32plus"), ("-m64", "qemu-sparc64")].map(|(width, emulator)| {
        folder.run(DEBIANS_GCC, &format!("{width} -w -O1 -static a.c -lm"));
        folder.run(emulator, "a.out")
    });
    let mut cc = folder.command(
        RESPARC,
        &format!("cc {options} -O1 -w -fno-math-errno -ffreestanding -nostdlib -static a.c"),
    );
    succeed(cc.env("RESPARC_LINKER", DEBIANS_GCC));
    let printed = folder.run(emulator, "a.out");
    assert_eq!(printed.lines().count(), expected[usize::from(emulator == "qemu-sparc64")].lines().count());
    for line in printed.lines() {
        assert!(expected.iter().any(|lines| lines.lines().any(|each| each == line)), "{line}");
    }
}

#[test]
fn the_routines_agree_with_gccs_on_a_leon() {
    check_routines("--target=sparc-unknown-elf -mlong-double-128 -mcpu=leon3 -mfix-ut699", "qemu-sparc");
}

#[test]
fn the_routines_agree_with_gccs_on_a_flat_v7_without_floats() {
    check_routines("--target=sparc-unknown-elf -mlong-double-128 -mcpu=v7 -msoft-float -mflat", "qemu-sparc");
}

#[test]
fn the_routines_agree_with_gccs_on_a_v9_without_floats() {
    check_routines("--target=sparc64-unknown-elf -msoft-float", "qemu-sparc64");
}

#[test]
fn a_library_for_another_processor_is_passed_over_and_such_an_object_is_refused() {
    let folder = Folder::new();
    folder.write("a.c", DIVIDES);
    folder.write(
        "b.c",
        "int product(int a, int b) { return a * b; }\nlong long wide(long long a) { return a << 40; }",
    );
    let command = |words: &str| {
        let mut command =
            folder.command(RESPARC, &format!("cc --target=sparc-unknown-elf -nostdlib a.c {words}"));
        command
            .env("RESPARC_LINKER", DEBIANS_GCC)
            .env_remove("RESPARC_NO_CACHE")
            .env("RESPARC_CACHE_DIR", folder.path("cache"));
        command
    };
    for words in ["-mcpu=leon3", "-mcpu=leon3 -lgcc"] {
        succeed(&mut command(words));
        assert!(
            !folder.readelf("-h a.out").contains("v8+") && folder.readelf("-s a.out").contains("__divdi3")
        );
    }
    let earlier = folder.read("a.out");
    folder.run(DEBIANS_GCC, "-m32 -O2 -c b.c");
    refuse(&mut command("-mcpu=leon3 b.o"), "a `leon3` cannot run the linked program");
    folder.cc("--target=sparc-unknown-elf -nostdinc -mcpu=v8 -c b.c");
    refuse(&mut command("-mcpu=v7 b.o"), "multiplications");
    assert_eq!(folder.read("a.out"), earlier);
}

#[test]
fn half_precision_links_on_linux() {
    let folder = Folder::new();
    folder.write("a.c", "int printf(const char *, ...); __fp16 h; int main(int n, char **v) { h = n / 3.0; printf(\"%f\", h); }");
    for command in ["cc", "build -O0"] {
        folder.succeed(&format!("{command} a.c"));
        assert_eq!(folder.emulate("a.out"), "0.333252");
    }
}

#[test]
fn bitcode_in_objects_and_archives_is_compiled_once() {
    let folder = Folder::with_project();
    folder.write("other.c", "int unused(void); int other(void) { return unused(); }");
    let link = || {
        folder.run("clang-22", "--target=sparc64-linux-gnu -O2 -flto=thin -fPIC -c main.c part.c other.c");
        folder.run("sparc64-linux-gnu-ar", "rcS libpart.a part.o other.o");
        let mut cc =
            folder.command(RESPARC, "cc --explain main.o libpart.a -Wl,-plugin-opt=O2,-plugin-opt=mcpu=v9");
        let outcome =
            outcome(cc.env_remove("RESPARC_NO_CACHE").env("RESPARC_CACHE_DIR", folder.path("cache")));
        (outcome.stderr.lines().last().unwrap_or_default().to_owned(), folder.emulate("a.out"))
    };
    assert_eq!(link(), ("3 functions: 3 compiled, 0 reused".into(), "42\n".into()));
    assert_eq!(link(), (String::new(), "42\n".into()));
    folder.write("part.c", folder.text("part.c").replace("= 6", "= 7") + "int more(void) { return 1; }");
    assert_eq!(link(), ("2 functions: 1 compiled, 1 reused".into(), "49\n".into()));
    let summary = folder.succeed("build main.o libpart.a --format json");
    assert!(summary.contains(r#""compiled":4"#), "{summary}");
}

#[test]
fn llcs_objects_link_with_lld() {
    let folder = Folder::with_samples();
    folder.succeed("llc -relocation-model=pic -filetype=obj good.ll");
    folder.run("ld.lld-22", "-shared good.o");
    assert!(folder.readelf("-r a.out").contains("R_SPARC_GLOB_DAT"));
}
