//! `resparc cc` and `resparc c++` do what build systems expect of GCC.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use crate::support::{RESPARC, outcome, succeed};
use crate::{Folder, qemu, refuse};

const MAIN: &str =
    "#include <stdio.h>\n#include \"part.h\"\nint main(void) { printf(\"%d\\n\", part(FACTOR)); }\n";
const PART: &str = "int base = 6;\nint part(int n) { return base * n; }\n";

impl Folder {
    /// `main.c`, `part.c` and `part.h` make a program that prints 42.
    pub fn with_project() -> Folder {
        let folder = Folder::with_samples();
        folder.write("main.c", MAIN);
        folder.write("part.c", PART);
        folder.write("part.h", "#define FACTOR 7\nint part(int);\n");
        folder
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// What the program prints.
    #[track_caller]
    pub fn emulate(&self, program: &str) -> String {
        let mut emulator = qemu::emulator(&self.path(program));
        succeed(emulator.current_dir(self.root()).args(["-E", "LD_LIBRARY_PATH=.", program]))
    }

    /// configure takes any message for a failure.
    #[track_caller]
    pub fn cc(&self, words: &str) -> String {
        let outcome = outcome(&mut self.command(RESPARC, &format!("cc {words}")));
        assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""), "{words}");
        outcome.stdout
    }

    pub fn readelf(&self, words: &str) -> String {
        succeed(self.command("sparc64-linux-gnu-readelf", words).arg("-W"))
    }
}

#[test]
fn outputs_are_named_after_their_inputs_in_the_current_folder() {
    let folder = Folder::with_project();
    fs::create_dir(folder.path("deep")).unwrap();
    folder.write("deep/größe v1.2.c", PART);
    succeed(folder.command(RESPARC, "cc -c main.c").arg("deep/größe v1.2.c"));
    succeed(folder.command(RESPARC, "cc main.o").arg("größe v1.2.o"));
    assert_eq!(folder.emulate("a.out"), "42\n");
}

#[test]
fn the_code_is_resparcs_own() {
    let folder = Folder::with_project();
    folder.cc("-O2 -c part.c -occ.o");
    folder.succeed("build -c part.c -o build.o");
    assert_eq!(folder.read("cc.o"), folder.read("build.o"));
    assert_eq!(folder.cc("-S part.c -o -"), folder.succeed("build -O0 -S part.c -o -"));
}

#[test]
fn each_step_reads_what_the_one_before_wrote() {
    for model in ["-fPIC", "-fno-pic -no-pie"] {
        let folder = Folder::with_project();
        folder.cc(&format!("{model} -E main.c -o main.i"));
        fs::remove_file(folder.path("part.h")).unwrap();
        folder.cc(&format!("{model} -O2 -c -S -Iunused main.i part.c"));
        folder.cc(&format!("{model} -c main.s"));
        folder.cc(&format!("{model} main.o part.s -o program"));
        assert_eq!(folder.emulate("program"), "42\n", "{model}");
    }
}

#[test]
fn preprocessing_takes_macros_and_folders() {
    let folder = Folder::with_project();
    fs::create_dir(folder.path("include")).unwrap();
    folder.write("include/one.h", "ONE");
    folder.write("text.c", "#include <one.h>\nTWO THREE FACTOR __sparc__\n");
    let text = folder.cc("-E -P -I include -DONE -D TWO=2 -DTHREE -UTHREE -include part.h text.c");
    assert!(text.split_whitespace().eq("int part(int); 1 2 THREE 7 1".split(' ')), "{text}");
    assert_eq!(folder.cc("-fsyntax-only main.c part.c"), "");
}

#[test]
fn a_language_holds_until_the_next_and_names_standard_input() {
    let folder = Folder::with_project();
    folder.write("main.txt", MAIN);
    folder.cc("-c part.c");
    folder.cc("-x c main.txt -xnone part.o -o named");
    let piped = |words| {
        let mut command = folder.command(RESPARC, words);
        command.stdin(File::open(folder.path("main.c")).unwrap());
        command
    };
    succeed(&mut piped("cc part.o -xc - -o piped"));
    assert_eq!(folder.emulate("named") + &folder.emulate("piped"), "42\n42\n");
    assert!(succeed(&mut piped("cc -E -")).contains("part(7)"));
    refuse(&mut piped("cc -c -"), "needs `-x`");
    folder.refuse("cc -x fortran main.txt", "`-x fortran`");
}

#[test]
fn rules_for_make_have_gccs_names_and_targets() {
    let folder = Folder::with_project();
    folder.write("use.c", "#include \"part.h\"\n");
    fs::create_dir(folder.path("out")).unwrap();
    for (words, file) in [
        ("-c -MMD", "use.d"),
        ("-S -MMD", "use.d"),
        ("-E -MMD", "use.d"),
        ("-c -MMD -o out/$x.obj", "out/$x.d"),
        ("-c -MMD -MP -MT one -MQ $two -MF rule", "rule"),
        ("-c -Wp,-MMD,rule", "rule"),
        ("-MM -MFrule", "rule"),
        ("-MM -o rule", "rule"),
    ] {
        let rules = [(RESPARC, "cc"), ("sparc64-linux-gnu-gcc", "")].map(|(program, subcommand)| {
            succeed(&mut folder.command(program, &format!("{subcommand} {words} use.c")));
            let rule = folder.text(file).split_whitespace().collect::<Vec<_>>().join(" ");
            fs::remove_file(folder.path(file)).unwrap();
            rule
        });
        assert_eq!(rules[0], rules[1], "{words}");
    }
    folder.cc("-c -MD main.c");
    assert!(folder.text("main.d").contains("stdio.h") && folder.cc("-M main.c").contains("stdio.h"));
    assert_eq!(folder.cc("-MM main.c"), "main.o: main.c part.h\n");
}

#[test]
fn libraries_are_shared_or_static() {
    let folder = Folder::with_project();
    folder.cc("-O2 -fPIC -shared part.c -Wl,-soname,libpart.so -o libpart.so");
    folder.cc("main.c -L . -l part -Xlinker -rpath -Xlinker /nowhere -o shared");
    let dynamic = folder.readelf("-d shared");
    assert!(dynamic.contains("[libpart.so]") && dynamic.contains("[/nowhere]"), "{dynamic}");

    folder.cc("-c part.c");
    succeed(&mut folder.command("sparc64-linux-gnu-ar", "rcs libpart.a part.o"));
    folder.cc("-static main.c -L. -lpart -o static");
    assert!(folder.readelf("-d static").contains("no dynamic section"));
    assert_eq!(folder.emulate("shared") + &folder.emulate("static"), "42\n42\n");
    folder.refuse("cc -static -L. -lpart main.c", "undefined reference to `part'");
}

#[test]
fn assembly_is_preprocessed_and_the_assembler_gets_its_options() {
    let folder = Folder::with_project();
    fs::create_dir(folder.path("include")).unwrap();
    folder.write("include/return.s", "retl\n");
    folder.write("part.S", ".global part\npart:\n.include \"return.s\"\nadd %o0, SOME + more, %o0\n");
    folder.cc("main.c part.S -DSOME=30 -I include -Wa,--defsym,more=5,--noexecstack");
    assert_eq!(folder.emulate("a.out"), "42\n");
    folder.cc("-c part.c -Xassembler --defsym=marker=1");
    assert!(folder.readelf("-s part.o").contains("marker"));
}

#[test]
fn the_assembler_reads_addresses_as_the_compiler_meant_them() {
    let folder = Folder::with_samples();
    folder.write("main.c", "#include <stdio.h>\nlong get(void);\nint main(void) { printf(\"%ld\", get()); }");
    for model in ["", "-no-pie", "-fno-pie -no-pie", "-fPIC -fno-pie -no-pie", "-fno-pic -fPIE"] {
        folder.cc(&format!("-fno-integrated-as {model} main.c good.ll"));
        assert_eq!(folder.emulate("a.out"), "1", "{model}");
    }
}

#[test]
fn options_shape_the_code() {
    let folder = Folder::with_samples();
    folder.write(
        "f.c",
        "long x = 1;\nint f(void) { return __builtin_popcountl(x); }\ndouble g(double y) { return y + 1; }\n",
    );
    for (before, option, mark) in [
        ("-fno-pic", "-fPIC", "_GLOBAL_OFFSET_TABLE_"),
        ("-fno-pic", "-mcmodel=medlow", "%hi(x)"),
        ("-ffunction-sections -fno-function-sections", "-ffunction-sections", ".text.f"),
        ("", "-fdata-sections", ".data.x"),
        ("", "-fno-omit-frame-pointer", "save"),
        ("", "-fstack-protector-all", "__stack_chk_fail"),
        ("", "-fvisibility=hidden", ".hidden"),
        ("", "-mcpu=niagara2", "popc"),
        ("-msoft-float -mhard-float", "-msoft-float", "__adddf3"),
    ] {
        assert!(!folder.cc(&format!("-O2 -S f.c -o - {before}")).contains(mark), "{option}");
        assert!(folder.cc(&format!("-O2 -S f.c -o - {before} {option}")).contains(mark), "{option}");
    }
}

#[test]
fn the_flags_of_distributions_are_taken() {
    let folder = Folder::with_project();
    folder.cc("-g -O2 -pipe -mcpu=ultrasparc -mtune=niagara4 -fno-plt -fno-common -fno-strict-aliasing \
        -ffile-prefix-map=/build=. -fstack-protector-strong -fstack-clash-protection -Wformat \
        -Werror=format-security -Wdate-time -D_FORTIFY_SOURCE=2 -Wl,-O1,--as-needed,-z,relro,-z,now main.c part.c");
    assert_eq!(folder.emulate("a.out"), "42\n");

    folder.write("f.c", "int f(long x) { return __builtin_popcountl(x); }");
    assert!(!folder.cc("-O2 -mtune=niagara4 -S f.c -o -").contains("popc\t"));
    folder.refuse("cc -c -mtune=pentium f.c", "pentium");
    folder.write(
        "f.ll",
        "define void @f() \"tune-cpu\"=\"niagara4\" \"probe-stack\"=\"inline-asm\" {\n  ret void\n}\n",
    );
    let rtl = folder.succeed("show --stage rtl f.ll");
    assert!(rtl.contains("@probe_stack @tune_cpu(\"niagara4\")"), "{rtl}");
    folder.write("f.rtl", &rtl);
    assert_eq!(folder.succeed("show --stage rtl f.rtl"), rtl);
}

#[test]
fn loads_are_reordered_unless_they_are_volatile_or_fenced() {
    let folder = Folder::with_samples();
    let keeps_order = |qualifier: &str, fence: &str| {
        let body = format!("long a = p[1]; {fence} long b = p[2]; return (((b >> 3) ^ 5) << 7 | 9) + a;");
        folder.write("f.c", format!("long f({qualifier} long *p) {{ {body} }}"));
        let assembly = folder.cc("-O2 -S f.c -o -");
        assembly.find("+8]").expect(&assembly) < assembly.find("+16]").expect(&assembly)
    };
    assert!(!keeps_order("", ""));
    assert!(keeps_order("volatile", ""));
    assert!(keeps_order("", "__atomic_signal_fence(__ATOMIC_SEQ_CST);"));
    assert!(keeps_order("", r#"__asm__ volatile("" ::: "memory");"#));
}

#[test]
fn position_independent_code_for_an_ultrasparc_does_without_rd_pc() {
    let folder = Folder::with_samples();
    folder.write(
        "f.c",
        r#"
        int printf(const char *, ...);
        int counter = 39;
        __attribute__((noinline)) int leaf(void) { return ++counter; }
        __attribute__((noinline)) int jumpy(int n) {
            void *volatile to = n ? &&one : &&two;
            goto *to;
            one: return 1;
            two: return 2;
        }
        int main(int count, char **words) { printf("%d\n", leaf() + jumpy(count - 1)); }
        "#,
    );
    assert!(folder.cc("-O2 -fPIC -S f.c -o -").contains("%pc,"));
    assert!(!folder.cc("-O2 -fPIC -mtune=ultrasparc3 -S f.c -o -").contains("%pc,"));
    folder.cc("-O2 -fPIC -mtune=ultrasparc3 f.c");
    assert_eq!(folder.emulate("a.out"), "42\n");
}

#[test]
fn og_optimises_without_clang_and_yields_to_a_later_level() {
    let folder = Folder::with_samples();
    folder.write(
        "f.c",
        r#"
        int printf(const char *, ...);
        void nowhere(void);
        static void unused(void) { nowhere(); }
        extern inline __attribute__((gnu_inline, always_inline)) int twice(int n) { return 2 * n; }
        int main(void) {
            int half = 21, sum = 0;
            if (!__builtin_constant_p(half) || !__OPTIMIZE__) unused();
            for (int turn = 0; turn < 1000; turn++) sum += 7;
            printf("%d %d\n", twice(half), sum);
        }
        "#,
    );
    folder.cc("-Og f.c");
    assert_eq!(folder.emulate("a.out"), "42 7000\n");
    assert!(folder.cc("-O2 -Og -S f.c -o -").contains("cmp"));
    assert!(!folder.cc("-Og -O2 -S f.c -o -").contains("cmp"));
}

/// Runs one case on a stack of 256 KiB, below which lie a guard page and then writable memory.
const CLASH: &str = r#"
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#define APART __attribute__((noinline))
APART long use(volatile char *bytes) { return *bytes = 1; }
#define FIXED(name, size) APART long name(long n) { if (!n) return 0; char bytes[size]; return use(bytes) + n; }
FIXED(small, 3000) FIXED(medium, 4000) FIXED(large, 100000) FIXED(huge, 400000)
APART long varying(long n) { char bytes[n]; return use(bytes) + n; }
void *run(void *which) {
    switch (*(char *)which) {
    case 'f': return (void *)huge(1);
    case 'v': return (void *)varying(400000);
    default: return (void *)(small(1) + medium(2) + large(3) + large(0) + varying(1) + varying(4096) + varying(100000));
    }
}
int main(int count, char **arguments) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    char *stack = (char *)mmap(0, 1 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + (3 << 18);
    mprotect(stack - 8192, 8192, PROT_NONE);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, 1 << 18);
    pthread_t thread;
    void *result;
    pthread_create(&thread, &attributes, run, arguments[1]);
    pthread_join(thread, &result);
    printf("%ld", (long)result);
}
"#;

#[test]
fn stack_clash_protection_stops_at_the_guard_page() {
    let folder = Folder::with_samples();
    folder.write("clash.c", CLASH);
    let results = |options: &str| {
        folder.cc(&format!("--verify -pthread clash.c -fstack-clash-protection {options}"));
        ["sound", "fixed", "varying"].map(|case| {
            let run = outcome(folder.command("qemu-sparc64", "-L /usr/sparc64-linux-gnu a.out").arg(case));
            if run.status.is_some() { run.stdout } else { "killed".into() }
        })
    };
    assert_eq!(results("-O2 -fno-stack-clash-protection"), ["104109", "2", "400001"]);
    for options in ["-O0", "-O2", "-O2 -fno-integrated-as"] {
        assert_eq!(results(options), ["104109", "killed", "killed"], "{options}");
    }
    folder.refuse("cc -c -fstack-clash-protection good.ll", "works only on C and C++");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let folder = Folder::with_project();
    let options = "-Oq,-mmusl,-fanalyzer,-fsanitize=address,-fcf-protection,-fstack-check,-fsignaling-nans,\
        -mllvm,-Xclang -fsplit-stack,-gsplit-dwarf,-fno-toplevel-reorder,-fnonsense,-é";
    for option in options.split(',') {
        folder.refuse(&format!("cc -c part.c {option}"), &format!("the option `{option}`"));
    }
    folder.refuse("cc -c part.c --target=x86_64-linux-gnu", "`x86_64-linux-gnu`");
    assert!(!folder.path("part.o").exists());
}

#[test]
fn response_files_quote_nest_and_outgrow_the_command_line() {
    let folder = Folder::with_project();
    folder.write("outer", "\u{feff}-E\r\n'-DA=a  b' \"-DB='c'\"\t-DC=d\\ #e @inner");
    folder.write("inner", "-P text.c");
    folder.write("text.c", "A B C");
    assert_eq!(folder.cc("@outer").trim(), "a b 'c' d #e");

    let padding = format!("-L{}\n", "x".repeat(200)).repeat(400);
    folder.cc("-c part.c -o \"a\\b.o");
    folder.write("long", format!("{padding} main.c \\\"a\\\\b.o"));
    folder.cc("@long");
    assert_eq!(folder.emulate("a.out"), "42\n");

    folder.write("loop", "@loop");
    folder.refuse("cc @loop", "nest more than");
    folder.refuse("cc @absent", "response file `absent`");
}

#[test]
fn questions_are_answered() {
    let folder = Folder::with_samples();
    assert_eq!(folder.cc("-dumpmachine"), "sparc64-linux-gnu\n");
    let version = folder.cc("--version");
    assert!(
        version.lines().take(1).any(|line| line.contains("clang version") && line.contains(" (resparc ")),
        "{version}"
    );
    assert!(folder.cc("-dumpversion").starts_with(|first: char| first.is_ascii_digit()));
    assert!(fs::exists(folder.cc("-print-libgcc-file-name").trim()).unwrap());
    assert!(folder.cc("--help").contains("-Wl,"));
    let verbose = outcome(&mut folder.command(RESPARC, "cc -v"));
    assert_eq!((verbose.status, verbose.stderr), (Some(0), version));
}

#[test]
fn a_failure_gives_status_one_and_keeps_the_earlier_output() {
    let folder = Folder::with_project();
    folder.write("wrong.c", "int f(void) { return missing; }");
    folder.write("warns.c", "void f(void) { int unused; }");
    folder.write("opcode.c", "void f(void) { __asm__(\"frob %g1\"); }");
    folder.write("out", "earlier");
    for (words, cause) in [
        ("-c wrong.c", "wrong.c:1:22"),
        ("-c -Wall -Werror warns.c", "unused variable"),
        ("-c opcode.c", "frob"),
        ("main.c", "undefined reference to `part'"),
        ("-c absent.c", "absent.c"),
        ("-c main.c part.c", "`-o` names one file"),
        ("", "no input files"),
        ("main.c -I", "`-I` needs a value"),
    ] {
        folder.refuse(&format!("cc -o out {words}"), cause);
    }
    folder.refuse("cc part.c -o part.c", "would replace the input");
    assert_eq!(folder.text("out") + &folder.text("part.c"), format!("earlier{PART}"));

    folder.refuse("cc -c wrong.c part.c", "missing");
    let warned = outcome(&mut folder.command(RESPARC, "cc -Wall -c warns.c part.o"));
    assert_eq!(warned.status, Some(0));
    assert!(warned.stderr.contains("unused variable") && warned.stderr.contains("`part.o` is unused"));
}

#[test]
fn a_missing_tool_is_named_with_its_package() {
    let folder = Folder::with_project();
    for (words, tool, package) in [
        ("cc -c main.c", "clang-22", "clang-22"),
        ("cc good.ll", "sparc64-linux-gnu-gcc", "g++-multilib-sparc64-linux-gnu"),
        ("c++ good.ll", "sparc64-linux-gnu-g++", "g++-multilib-sparc64-linux-gnu"),
    ] {
        let message = format!("`{tool}` is not installed; Debian has it in the package {package}");
        refuse(folder.command(RESPARC, words).env("PATH", ""), &message);
    }
}

#[test]
fn links_choose_the_language_and_its_library() {
    let folder = Folder::with_project();
    folder.write(
        "throws.c",
        "extern \"C\" int part(int), printf(const char *, ...);\n\
         int main() { try { throw part(7); } catch (int n) { printf(\"%d\\n\", n); } }\n",
    );
    for (link, words) in [("resparc-cc", "-c part.c"), ("resparc-c++", "-Wno-deprecated throws.c part.o")] {
        symlink(RESPARC, folder.path(link)).unwrap();
        succeed(&mut folder.command(folder.path(link).to_str().unwrap(), words));
    }
    assert_eq!(folder.emulate("a.out"), "42\n");
}

#[test]
fn a_precompiled_header_is_used() {
    let folder = Folder::with_project();
    folder.write("bare.c", "int f(void) { return part(FACTOR); }");
    folder.cc("part.h");
    assert!(folder.cc("-include-pch part.h.gch -S bare.c -o -").contains("part"));
}
