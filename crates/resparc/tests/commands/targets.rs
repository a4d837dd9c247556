//! 32-bit code, its processors and its systems, at the command line.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{RESPARC, directives, outcome, succeed, testdata};
use crate::{Folder, refuse};

pub const DEBIANS_GCC: &str = "sparc64-linux-gnu-gcc";

const ARITHMETIC: &str = "int f(int a, int b) { return a * b; }\nfloat g(float x, float y) { return x / y; }\n\
    int h(int *p) { return __sync_val_compare_and_swap(p, 1, 2); }\n";

impl Folder {
    /// The lines of the ELF header that tell the kinds of SPARC apart.
    fn kind(&self, file: &str) -> String {
        let header = self.readelf(&format!("-h {file}"));
        let fields = header.lines().filter_map(|line| line.trim().split_once(':'));
        let wanted = fields.filter(|field| ["Class", "Machine", "Flags"].contains(&field.0));
        wanted.map(|field| field.1.trim()).collect::<Vec<_>>().join(", ")
    }

    /// Puts a GCC of this name on the path of the command. It notes its arguments in `log`, has `board.h` among
    /// its system's headers, and leaves the work to Debian's.
    fn with_gcc(&self, name: &str, words: &str) -> Command {
        let (root, path) = (self.root().display(), std::env::var("PATH").unwrap());
        fs::create_dir_all(self.path("system")).unwrap();
        self.write("system/board.h", "#define BOARD 740\n");
        let script = format!(
            "#!/bin/sh\necho \"$@\" >>{root}/log\nexec {DEBIANS_GCC} -isystem {root}/system \"$@\"\n"
        );
        self.write(name, script);
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
        let mut command = self.command(RESPARC, words);
        command.env("PATH", format!("{root}:{path}"));
        command
    }
}

#[test]
fn the_object_says_which_processors_can_run_it() {
    let folder = Folder::with_project();
    let (v8, v8_plus, v9) = ("ELF32, Sparc, 0x0", "ELF32, Sparc v8+, 0x100", "ELF64, Sparc v9, 0x0");
    for (words, kind) in [
        ("cc -c -m32 part.c", v8_plus),
        ("cc -c -m32 -mcpu=v8 -mno-v8plus part.c", v8),
        ("cc -c -m32 -m64 part.c", v9),
        ("cc -c --target=sparc-linux-gnu -mcpu=ultrasparc3 part.c", v8_plus),
        ("cc -c -target sparc-unknown-elf part.c", v8),
        ("cc -c --target=sparc-unknown-none-elf -mcpu=v7 part.c", v8),
        ("c++ -c --target=sparc-rtems6 -mcpu=leon -Wno-deprecated part.c", v8),
        ("cc -c -m32 -mcpu=leon3 good.ll", v8),
        ("build -c -m32 --mcpu gr740 part.c", v8),
        ("build -c --target sparc-gaisler-rtems5 -mcpu=ut699 part.c", v8),
        ("build -c --march sparc part.c", v8_plus),
        ("llc -filetype=obj -mtriple=sparc-linux-gnu good.ll", v8),
        ("llc -filetype=obj -m32 -mcpu=v9 good.ll", v8_plus),
    ] {
        folder.succeed(&format!("{words} -o out.o"));
        assert_eq!(folder.kind("out.o"), kind, "{words}");
    }
    let function = |cpu| format!("define void @{cpu}() \"target-cpu\"=\"{cpu}\" {{\n  ret void\n}}\n");
    folder.write("mixed.ll", function("v8") + &function("v9"));
    folder.succeed("build -c -m32 mixed.ll");
    assert_eq!(folder.kind("mixed.o"), v8_plus);
}

#[test]
fn machine_options_reach_c_and_ir_alike() {
    let folder = Folder::with_samples();
    folder.write("f.c", ARITHMETIC);
    succeed(&mut folder.command("clang-22", "--target=sparc-elf -O2 -S -emit-llvm f.c"));
    for (option, gone, instead) in [
        ("-mcpu=v7", "mul ", ".umul"),
        ("-msoft-float", "%f0", "__divsf3"),
        ("-mfix-ut699", "fdivs", "fdivd"),
        ("-mcpu=ut699", "fdivs", "fdivd"),
        ("-mcpu=gr712rc", "__atomic", "casa"),
    ] {
        for command in ["cc -O2 -S f.c", "cc -O2 -S f.ll", "build -S f.c", "llc f.ll"] {
            let assembly = |option| folder.succeed(&format!("{command} --target=sparc-elf {option} -o -"));
            let (without, with) = (assembly("").replace('\t', " "), assembly(option).replace('\t', " "));
            assert!(without.contains(gone) && !without.contains(instead), "{command}:\n{without}");
            assert!(!with.contains(gone) && with.contains(instead), "{command} {option}:\n{with}");
        }
    }
    assert!(folder.cc("-m32 -mcpu=leon3 -O2 -S f.c -o -").contains("casa"), "as in GCC");
}

#[test]
fn each_workaround_changes_the_code_and_is_kept_apart_in_the_cache() {
    let folder = Folder::with_samples();
    let divisions = "double g(double a, double b, double c) { return a / b / c; }";
    folder.write("f.c", format!("void f(volatile int *p) {{ *p = 1; *p = 2; *p = 3; }}\n{divisions}"));
    let options = "-mcpu=leon3,-mcpu=v7,-mfix-gr712rc,-mfix-ut699,-mfix-ut700,-msoft-float,-ffixed-g1,-m64";
    let compile = |option: &str, is_cached: bool| {
        let mut command = folder.command(RESPARC, &format!("cc --target=sparc-elf -O2 -S f.c -o - {option}"));
        command.env("RESPARC_CACHE_DIR", folder.path("cache")).env_remove("RESPARC_NO_CACHE");
        let ran = outcome(command.envs((!is_cached).then_some(("RESPARC_NO_CACHE", "1"))).arg("--explain"));
        assert_eq!(ran.status, Some(0), "{}", ran.stderr);
        (ran.stdout, ran.stderr)
    };
    let (plain, _) = compile("", true);
    for option in options.split(',') {
        let ((first, report), (again, next)) = (compile(option, true), compile(option, true));
        assert!(report.contains("2 compiled") && next.contains("2 reused"), "{option}: {report}{next}");
        assert!(first == again && first == compile(option, false).0, "{option}");
        assert!(first != plain || !option.starts_with("-mfix"), "{option} changes nothing");
    }
}

#[test]
fn fixed_registers_keep_their_values() {
    let folder = Folder::with_samples();
    let source = testdata("run").join("pressure.c");
    for width in ["-m32", "-m64"] {
        let assembly = |options: &str, input: &str| {
            succeed(folder.command(RESPARC, &format!("cc {width} -O2 -S -o - {options}")).arg(input))
        };
        let mut clang = folder.command("clang-22", "--target=sparc64-linux-gnu -O2 -S -emit-llvm -o in.ll");
        succeed(clang.arg(width).arg(&source));
        for input in [source.to_str().unwrap(), "in.ll"] {
            let (free, fixed) = (assembly("", input), assembly("-ffixed-g2 -ffixed-g4 -ffixed-l3", input));
            let uses = |assembly: &str| ["%g2", "%g4", "%l3"].map(|register| assembly.contains(register));
            assert_eq!((uses(&free), uses(&fixed)), ([true; 3], [false; 3]), "{width} {input}");
        }
    }
    folder.write(
        "global.c",
        "int printf(const char *, ...);\nregister int counter __asm__(\"g4\");\n\
         __attribute__((noinline)) void count(int by) { counter += by; }\n\
         int main(int n, char **words) { counter = 40; count(n); count(n); printf(\"%d\", counter); }",
    );
    folder.cc("-m32 -O2 -ffixed-g4 global.c");
    assert_eq!(folder.emulate("a.out"), "42");
}

#[test]
fn reserved_registers_are_never_borrowed() {
    let folder = Folder::with_samples();
    folder.write("pair.c", "register long long r __asm__(\"g2\");\nvoid set(void) { r = 5; }");
    folder.refuse("cc -m32 -ffixed-g2 -c pair.c", "%g3 holds a global variable");
    folder.cc("-m32 -ffixed-g2 -ffixed-g3 -c pair.c");
    folder.write("jump.c", "int jump(int (*to)(void)) { return to(); }");
    folder.refuse(
        "cc -O2 -ffixed-g1 -ffixed-g2 -ffixed-g3 -ffixed-g4 -c jump.c",
        "an indirect tail call needs",
    );
}

#[test]
fn soft_floats_call_the_routines_that_gcc_calls() {
    let folder = Folder::with_samples();
    folder.write("quad.c", "int f(long double a, double b, long long c) { return a + b < c; }");
    for width in ["-m32", "-m64"] {
        let needs = |compiler: &str, words: &str| {
            succeed(
                &mut folder.command(compiler, &format!("{words} {width} -msoft-float -fno-pic -c quad.c")),
            );
            succeed(&mut folder.command("sparc64-linux-gnu-nm", "-u -j quad.o"))
        };
        // The three comparisons answer the same question. A register symbol has no name.
        let [ours, gccs] = [needs(RESPARC, "cc"), needs(DEBIANS_GCC, "")].map(|names| {
            let names = names.lines().filter(|name| !["", "_Q_cmp", "_Q_flt", "__lttf2"].contains(name));
            names.collect::<Vec<_>>().join(" ")
        });
        assert_eq!(ours, gccs, "{width}");
    }
    let add =
        "define float @f(float %x) \"use-soft-float\"=\"true\" {\n%y = fadd float %x, %x\nret float %y\n}";
    folder.write("add.ll", add);
    assert!(folder.succeed("llc add.ll -o -").contains("__addsf3"));
}

#[test]
fn a_soft_float_library_can_test_for_nans_without_calling_itself() {
    let folder = Folder::with_samples();
    let source = "int nan_f(float x, float y) { return __builtin_isunordered(x, y); }
                  int nan_d(double x) { return x != x; }
                  int main(void) {
                      volatile float nan = __builtin_nanf(\"\"), infinity = -__builtin_inff();
                      volatile double tiny_nan = __builtin_nans(\"1\"), large = __builtin_inf();
                      return nan_f(infinity, nan) + 2 * nan_f(infinity, 0) + 4 * nan_d(-tiny_nan) + 8 * nan_d(large) != 5;
                  }";
    folder.write("nan.c", source);
    for width in ["-m32", "-m64"] {
        folder.cc(&format!("{width} -msoft-float -fno-pic -c nan.c"));
        assert!(!succeed(&mut folder.command("sparc64-linux-gnu-nm", "-u -j nan.o")).contains("unord"));
        folder.succeed(&format!("run {width} -msoft-float nan.c"));
    }
}

#[test]
fn only_clangs_pairs_of_integers_are_complex_numbers() {
    let folder = Folder::with_samples();
    let pair = "define { i16, i16 } @f() {\n ret { i16, i16 } { i16 1, i16 2 }\n}\n!llvm.ident = !{!0}\n";
    for (producer, is_packed) in [("Debian clang version 22.1.8", true), ("rustc version 1.95.0", false)] {
        folder.write("pair.ll", format!("{pair}!0 = !{{!\"{producer}\"}}\n"));
        assert_eq!(folder.succeed("llc -m32 pair.ll -o -").contains("%o1"), !is_packed, "{producer}");
    }
}

#[test]
fn a_vector_too_wide_to_travel_whole_is_refused() {
    let folder = Folder::with_samples();
    let bodies = [
        "define void @f(V %x, ptr %p) {\n store V %x, ptr %p\n ret void\n}",
        "define V @f() {\n ret V zeroinitializer\n}",
        "define void @f(ptr %g) {\n call void %g(V zeroinitializer)\n ret void\n}",
        "define void @f(ptr %g) {\n %x = call V %g()\n store V %x, ptr %g\n ret void\n}",
    ];
    for body in bodies {
        folder.write("fits.ll", body.replace('V', "<512 x float>"));
        folder.succeed("check -m32 --verify fits.ll");
        folder.write("wide.ll", body.replace('V', "<1024 x float>"));
        folder.refuse("check -m32 --verify wide.ll", "at most 16384 bits");
    }
}

#[test]
fn constructors_run_in_the_same_order_from_the_array_and_the_older_list() {
    let folder = Folder::with_samples();
    let hooks = [("constructor", 'b'), ("constructor(200)", 'a'), ("constructor", 'c')];
    let hooks = hooks.into_iter().chain([("destructor(200)", 'f'), ("destructor", 'e'), ("destructor", 'd')]);
    let hooks = hooks
        .map(|(kind, name)| format!("__attribute__(({kind})) void {name}(void) {{ putchar('{name}'); }}\n"));
    folder.write("hooks.c", format!("int putchar(int);\n{}int main(void) {{}}", hooks.collect::<String>()));
    let (array, list) = (".init_array.00200", ".ctors.65335");
    for (system, section) in [
        ("linux-gnu", array),
        ("linux-gnu -fno-use-init-array", list),
        ("rtems6", list),
        ("unknown-elf", list),
        ("unknown-elf -fno-use-init-array -fuse-init-array", array),
    ] {
        folder.cc(&format!("--target=sparc-{system} -c hooks.c"));
        assert!(folder.readelf("-SW hooks.o").contains(section), "{system}");
        folder.cc("-m32 -no-pie hooks.o");
        assert_eq!(folder.emulate("a.out"), "abcdef", "{system}");
    }
    folder.write("start.rtl", "fn start() { return }\nconstructors { &start @priority(200) }\n");
    assert!(folder.succeed("llc start.rtl -o -").contains(array));
    assert!(folder.succeed("llc -use-ctors start.rtl -o -").contains(list));
}

#[test]
fn what_is_not_built_is_refused_by_name() {
    let folder = Folder::with_project();
    for (words, cause) in [
        ("cc -c -m32 -munaligned-doubles part.c", "the option `-munaligned-doubles`"),
        ("cc -c -m32 -mfix-tn0018 part.c", "the option `-mfix-tn0018`"),
        ("cc -c -m32 -mno-fix-ut699 part.c", "the option `-mno-fix-ut699`"),
        ("cc -c -m32 -mcpu=leon9 part.c", "unknown processor `leon9`"),
        ("cc -c -mcpu=leon3 part.c", "`leon3` cannot run 64-bit code"),
        ("cc -c -m32 --target=i386-linux-gnu part.c", "`i386-linux-gnu` is not a SPARC target"),
        ("cc -c --target=sparcel-elf part.c", "sparcel"),
        ("build -c -m32 -mmusl part.c", "the option `-mmusl`"),
        ("llc -m32 -mmusl good.ll", "mmusl"),
        ("llc -m32 -mattr=+detectroundchange good.ll", "`detectroundchange`"),
        ("run --target sparc-unknown-elf part.c", "only programs for Linux can be run"),
    ] {
        folder.refuse(words, cause);
    }
}

#[test]
fn questions_are_answered_for_the_chosen_system() {
    let folder = Folder::with_samples();
    folder.write("names.c", "#include <stdbool.h>\n__rtems__ __SIZEOF_LONG_DOUBLE__ true");
    assert_eq!(folder.cc("--target=sparc-rtems6 -mtune=leon -E -P names.c").trim(), "1 8 1");
    assert_eq!(folder.cc("-m32 -dumpmachine"), "sparc-linux-gnu\n");
    assert!(folder.cc("-m32 -print-libgcc-file-name").contains("/32/"));
}

#[test]
fn programs_for_linux_are_linked_and_run() {
    let folder = Folder::with_project();
    for options in
        ["", "-Og -g", "-O2 -mcpu=v7 -fno-pic -no-pie", "-O2 -mcpu=leon3 -static -fno-integrated-as"]
    {
        folder.cc(&format!("-m32 {options} main.c part.c"));
        assert_eq!(folder.emulate("a.out"), "42\n", "{options}");
    }
    folder.write("part.S", ".global part\npart: retl\nadd %o0, 35, %o0\n.section .note.GNU-stack\n");
    folder.cc("-m32 main.c part.S");
    assert_eq!(folder.emulate("a.out"), "42\n");
    assert_eq!(folder.succeed("run -m32 main.c part.S"), "42\n");
    // The file's own triple is enough.
    folder.write("main.rtl", folder.succeed("show --stage rtl -m32 main.c"));
    assert_eq!(folder.succeed("run main.rtl part.S"), "42\n");
}

#[test]
fn a_shared_library_throws_and_keeps_thread_locals() {
    let folder = Folder::with_samples();
    folder.write(
        "library.cc",
        "#include <stdexcept>\nthread_local long long total = 1LL << 32;\nstruct Big { int a[9]; };\n\
         Big add(int n) { total += n; if (n < 0) throw std::range_error(\"negative\"); return {{n}}; }\n",
    );
    folder.write(
        "host.cc",
        "#include <cstdio>\n#include <stdexcept>\nextern thread_local long long total;\nstruct Big { int a[9]; };\n\
         Big add(int);\nint main() {\n\
         try { add(-add(5).a[0] / 2); } catch (std::exception &e) { std::printf(\"%s %llx\", e.what(), total); }\n}\n",
    );
    for options in ["-O0", "-O2 -mcpu=v8"] {
        folder.succeed(&format!("c++ -m32 {options} -fPIC -shared -Wl,-z,text library.cc -o libadd.so"));
        folder.succeed(&format!("c++ -m32 {options} host.cc -L. -ladd"));
        assert_eq!(folder.emulate("a.out"), "negative 100000003", "{options}");
    }
}

#[test]
fn other_systems_use_their_own_gcc_and_name_it_when_it_is_missing() {
    let folder = Folder::with_samples();
    folder
        .write("main.c", "#include <board.h>\n#include <stddef.h>\nsize_t _start(void) { return BOARD; }\n");
    for (triple, gcc, options, chosen) in [
        ("sparc-unknown-none-elf", "sparc-elf-gcc", "-mcpu=ut699", "-mfix-ut699 -mcpu=leon "),
        (
            "sparc-unknown-elf",
            "sparc-gaisler-elf-gcc",
            "-mcpu=gr740 -msoft-float",
            "-msoft-float -mcpu=leon3 ",
        ),
        ("sparc-rtems6", "sparc-rtems6-gcc", "-mcpu=gr712rc -mfix-gr712rc", "-mfix-gr712rc -mcpu=leon3 "),
    ] {
        let words = format!("cc --target={triple} {options} -nostdlib main.c");
        succeed(&mut folder.with_gcc(gcc, &words));
        assert_eq!(folder.kind("a.out"), "ELF32, Sparc, 0x0");
        let log = folder.text("log");
        assert!(log.lines().last().unwrap().contains(chosen), "{log}");
        fs::remove_file(folder.path(gcc)).unwrap();
    }
    for (words, tool) in [
        ("cc --target=sparc-unknown-elf good.ll", "`sparc-elf-gcc` is not installed; a GCC for bare metal"),
        (
            "c++ --target=sparc-rtems6 good.ll",
            "`sparc-rtems6-g++` is not installed; the RTEMS Source Builder",
        ),
        ("build --target=sparc-unknown-rtems5 good.ll", "`sparc-rtems5-gcc` is not installed"),
    ] {
        refuse(folder.command(RESPARC, words).env("PATH", ""), tool);
    }
    // The host's headers are not the target's.
    folder.write("hosted.c", "#include <stdio.h>\n");
    let mut hosted = folder.command(RESPARC, "cc --target=sparc-unknown-elf -c hosted.c");
    refuse(hosted.env("RESPARC_LINKER", "absent-gcc"), "'stdio.h' file not found");
    refuse(&mut hosted, "`absent-gcc` is not installed");
}

#[test]
fn the_bare_metal_example_boots() {
    let (folder, example) = (Folder::with_samples(), testdata("examples/leon3"));
    let main = fs::read_to_string(example.join("main.c")).unwrap();
    for options in ["-O2", "-O0", "-Og -g -mfix-ut699", "-O2 -mfix-gr712rc -mfix-ut700"] {
        let words =
            format!("cc --target=sparc-unknown-elf -mcpu=leon3 {options} --verify -ffreestanding -nostdlib");
        let mut cc = folder.command(RESPARC, &words);
        cc.env("RESPARC_LINKER", DEBIANS_GCC).arg("-T");
        succeed(cc.args(["ram.ld", "start.c", "console.c", "main.c"].map(|name| example.join(name))));
        let board =
            "60 qemu-system-sparc -M leon3_generic -display none -monitor none -serial stdio -kernel a.out";
        let printed = succeed(&mut folder.command("timeout", board));
        assert!(printed.lines().eq(directives(&main, "output")), "with {options}:\n{printed}");
    }
}
