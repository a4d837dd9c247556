//! The options and the names with which `cc` stands in for GCC without a wrapper.

use std::fs;
use std::os::unix::fs::symlink;

use crate::Folder;
use crate::support::{RESPARC, outcome, qemu, succeed};
use crate::targets::DEBIANS_GCC;

/// Those of GCC's options for optimisation that change what a program means, or that ask for a report.
const NOT_TUNING: &str = "-fhandle-exceptions -fharden-compares -fharden-conditional-branches -fkeep-gc-roots-live \
    -flive-patching -fnon-call-exceptions -fopt-info -freg-struct-return -fsave-optimization-record -fsignaling-nans \
    -fsingle-precision-constant -fstack-protector-explicit -fstrict-volatile-bitfields";

#[test]
fn gccs_options_for_optimisation_are_taken_or_else_refused_together() {
    let folder = Folder::with_project();
    let help = folder.run(DEBIANS_GCC, "--help=optimizers");
    let names = help.lines().filter_map(|line| line.strip_prefix("  -f")?.split(' ').next());
    let names = names.filter(|name| !name.contains(['=', '<', '[']) && !name.ends_with('-'));
    let (refused, taken): (Vec<_>, Vec<_>) = names
        .map(|name| format!("-f{name}"))
        .partition(|name| NOT_TUNING.split(' ').any(|each| each == name));
    assert!(taken.len() > 200);
    folder.cc(&format!(
        "-O2 -w -c part.c {} --param max-unrolled-insns=9 -flto=auto -falign-loops=16",
        taken.join(" ")
    ));
    let message =
        outcome(&mut folder.command(RESPARC, &format!("cc -c part.c {}", refused.join(" ")))).stderr;
    assert_eq!(message.lines().count(), 1);
    assert!(refused.iter().all(|name| message.contains(&format!("`{name}`"))), "{message}");
}

#[test]
fn options_for_registers_keep_code_out_of_them() {
    let folder = Folder::new();
    let sums: String = (0..30).map(|index| format!("long s{index} = p[{index}];")).collect();
    let uses: String = (0..30).map(|index| format!("p[{index}] = s{index};")).collect();
    folder.write("a.c", format!("void f(volatile long *p) {{ {sums} {uses} }}"));
    for (option, registers) in [
        ("-m64 -mno-app-regs", "%g2 %g3"),
        ("-m32 -mno-app-regs", "%g2 %g3 %g4"),
        ("-m64 -fcall-saved-g4", "%g4"),
        ("-m64 -fcall-used-l3", "%l3"),
    ] {
        let (usual, changed) = (
            folder.cc(&format!("-O2 -S -o - a.c {}", &option[..4])),
            folder.cc(&format!("-O2 -S -o - a.c {option}")),
        );
        assert!(registers.split(' ').all(|name| usual.contains(name) && !changed.contains(name)), "{option}");
    }
    folder.refuse("cc -c a.c -fcall-saved-o3", "`-fcall-saved-o3`");
}

#[test]
fn options_that_change_meaning_show_in_the_assembly() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "int zero = 0; int size(void) { return sizeof(long double); }\n\
         int swap(int *p) { return __sync_val_compare_and_swap(p, 1, 2); }\n\
         void clear(char *p, int n) { while (n--) *p++ = 0; }\n",
    );
    for (options, usual, changed) in [
        ("-mno-user-mode", "] 0xa,", "] 0xb,"),
        ("-mlong-double-128", "mov 8, %o0", "mov 16, %o0"),
        ("-fno-zero-initialized-in-bss", ".bss", ".data"),
        ("-fno-tree-loop-distribute-patterns", "memset", "stb %g0"),
        ("-fverbose-asm", "@function\nsize:", "! 2 instructions, leaf"),
        ("-frecord-gcc-switches", "-frecord", ".GCC.command.line"),
    ] {
        let assembly = |options| {
            folder.cc(&format!("--target=sparc-elf -nostdinc -mcpu=leon3 -O2 -S -o - a.c {options}"))
        };
        let (before, after) = (assembly(""), assembly(options));
        assert!(
            !before.contains(changed) && after.contains(changed) && !after.contains(usual),
            "{options}: {before} {after}"
        );
    }
    assert!(folder.cc("-m32 -mlong-double-64 -O2 -S -o - a.c").contains("mov 8, %o0"));
    folder.refuse("cc -mlong-double-64 -c a.c", "only for 32-bit code");
    folder.cc("-frecord-gcc-switches -O1 -c a.c");
    assert!(folder.readelf("-p .GCC.command.line a.o").contains("-frecord-gcc-switches -O1"));
}

#[test]
fn later_processors_have_their_instructions() {
    let folder = Folder::new();
    folder.write("a.c", "long f(long a) { __asm__(\"revbytesx %0, %0\" : \"+r\"(a)); return a; }");
    folder.cc("-mcpu=m8 -mtune=niagara7 -c a.c");
    folder.refuse("cc -mcpu=niagara7 -c a.c", "revbytesx");
}

#[test]
fn rounding_follows_the_mode_at_run_time() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "#include <fenv.h>\n#include <stdio.h>\n\
         static double third(double x) { return x / 3; }\n\
         int main(int n, char **v) { fesetround(FE_UPWARD); double a = third(1), b = third(n); fesetround(FE_DOWNWARD);\n\
         double c = third(1), d = third(n); printf(\"%d %d\", a > c, b > d); }",
    );
    folder.cc("-O2 -frounding-math a.c -lm");
    assert_eq!(folder.emulate("a.out"), "1 1");
}

#[test]
fn the_steps_can_be_seen_and_kept() {
    let folder = Folder::with_project();
    let before = folder.names();
    let commands = outcome(&mut folder.command(RESPARC, "cc -### -DMARK main.c part.c -lm")).stderr;
    assert!(
        commands.contains("\"-DMARK\"") && commands.contains("\"main.o\" \"part.o\" \"-lm\""),
        "{commands}"
    );
    assert_eq!(folder.names(), before);

    folder.cc("-save-temps main.c part.c -o program");
    assert_eq!(folder.emulate("program"), "42\n");
    assert!(
        folder.text("program-main.i").contains("part(7)") && folder.text("program-part.s").contains("part:")
    );
    assert!(folder.read("program-part.o").starts_with(b"\x7fELF"));

    folder.cc("-O2 -emit-llvm -S main.c");
    folder.cc("-O2 -emit-llvm -c part.c");
    folder.cc("main.ll part.bc");
    assert_eq!(folder.emulate("a.out"), "42\n");
    assert_eq!(folder.cc("-dumpfullversion"), folder.cc("-dumpversion"));
}

#[test]
fn instrumentation_runs_or_its_missing_library_is_named() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "int main(int n, char **v) {\n#pragma omp parallel\nv[0] = 0;\nreturn n + 0x7fffffff == 1; }",
    );
    let run = |options: &str| {
        folder.cc(&format!("-O2 a.c {options}"));
        outcome(qemu::emulator(&folder.path("a.out")).current_dir(folder.root()).arg("a.out"))
    };
    assert_eq!(run("-pg").status, Some(0));
    assert!(folder.run("sparc64-linux-gnu-gprof", "-b a.out").contains("Flat profile"));
    assert!(run("-fsanitize=undefined").stderr.contains("a.c:4:10: runtime error: signed integer overflow"));
    assert_ne!(run("-fsanitize=undefined -fsanitize-trap=all").status, Some(0));
    for (option, library) in [
        ("--coverage", "libclang_rt.profile"),
        ("-fprofile-generate", "libclang_rt.profile"),
        ("-fopenmp", "libomp"),
    ] {
        folder.cc(&format!("-O2 -c a.c {option}"));
        folder.refuse(&format!("cc a.o {option}"), library);
    }
    assert!(folder.read("a.gcno").len() > 12);
}

#[test]
fn a_link_acts_as_the_compiler_that_it_is_named_after() {
    let folder = Folder::with_project();
    fs::create_dir(folder.path("bin")).unwrap();
    let path = format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap());
    let run = |name: &str, words: &str| {
        _ = symlink(RESPARC, folder.path(&format!("bin/{name}")));
        succeed(folder.command(name, words).env("PATH", &path))
    };
    assert_eq!(run("sparc-rtems6-gcc", "-dumpmachine"), "sparc-rtems6\n");
    assert_eq!(run("sparc-gaisler-elf-g++-13.2", "-dumpmachine"), "sparc-gaisler-elf\n");
    assert!(
        run("c++", "-dM -E part.c").contains("__cplusplus")
            && !run("cc", "-dM -E part.c").contains("__cplusplus")
    );
    // It must then find the real one, further along the path.
    run(DEBIANS_GCC, "main.c part.c");
    assert_eq!(folder.emulate("a.out"), "42\n");
}

#[test]
fn assembly_shares_macros_and_follows_the_files_that_it_includes() {
    let folder = Folder::new();
    folder.write("data/twice.inc", ".macro twice r\nadd \\r, \\r, \\r\n.endm\n");
    folder.write(
        "a.c",
        r#"int printf(const char *, ...);
        __asm__(".include \"twice.inc\"\n.section .rodata\nblob: .incbin \"blob\"\n.byte 0\n.text");
        extern char blob[];
        int main(int n, char **v) { __asm__("twice %0" : "+r"(n)); printf("%s %d", blob, n); }"#,
    );
    for (text, options) in [("one", ""), ("two", ""), ("three", "-fno-integrated-as")] {
        folder.write("data/blob", text);
        let mut cc = folder.command(RESPARC, &format!("cc -O2 -Idata a.c {options}"));
        succeed(cc.env_remove("RESPARC_NO_CACHE").env("RESPARC_CACHE_DIR", folder.path("cache")));
        assert_eq!(folder.emulate("a.out"), format!("{text} 2"));
    }
    fs::remove_file(folder.path("data/blob")).unwrap();
    folder.refuse("cc -Idata -c a.c", "`blob`");
    folder.refuse("cc -c a.c", "`twice.inc` cannot be read");
}
