//! The optimiser on C and C++: what programs count on, the options that steer it, and how to watch it.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{RESPARC, outcome};
use crate::{Folder, qemu};

const LEVELS: [&str; 3] = ["-Og", "-O2", "-Os"];

const CUBES: &str = "\
long other(long);
static long cube(long x) { return x * x * x; }
__attribute__((noinline)) long kept(long x) { return x + 1; }
long sum(long a) {
  return cube(a) + kept(a) + other(a);
}
";

impl Folder {
    fn holding(text: &str) -> Folder {
        let folder = Folder::new();
        folder.write("a.c", text);
        folder
    }

    #[track_caller]
    fn assembly_of_c(&self, options: &str) -> String {
        self.cc(&format!("--verify -w {options} -S a.c -o -"))
    }

    #[track_caller]
    fn printed(&self, options: &str) -> String {
        self.cc(&format!("--verify -w {options} a.c"));
        self.emulate("a.out")
    }
}

/// Whether the assembly has `mark` without the option, and with it.
#[track_caller]
fn steers(text: &str, option: &str, mark: &str) -> [bool; 2] {
    let folder = Folder::holding(text);
    ["", option].map(|option| folder.assembly_of_c(&format!("-O2 {option}")).contains(mark))
}

#[test]
fn constants_reach_inquiries_assembly_and_dead_calls() {
    let folder = Folder::holding(
        r#"int printf(const char *, ...);
        void undefined(void);
        __attribute__((error("too wide"))) void refused(void);
        #define INLINE static inline __attribute__((always_inline))
        INLINE int is_known(int x) { return __builtin_constant_p(x); }
        INLINE int add(int x, int n) { asm("add %0, %1, %0" : "+r"(x) : "i"(n * 2)); return x; }
        INLINE void check(int bytes) { if (bytes > 8) refused(); if (bytes == 3) undefined(); }
        static void never_called(void) { undefined(); }
        int main(int count, char **words) {
          int four = 4, off = 0;
          check(four);
          if (off) never_called();
          printf("%d %d %d", is_known(four), is_known(count), add(count, four));
        }"#,
    );
    LEVELS.iter().for_each(|level| assert_eq!(folder.printed(level), "1 0 9", "{level}"));
}

#[test]
fn objects_have_the_sizes_that_clang_finds() {
    let folder = Folder::holding(
        r#"#include <stdio.h>
        #include <stdlib.h>
        static inline long room(void *p) { return __builtin_object_size(p, 0); }
        char global[40];
        int main(int count, char **words) {
          char local[24], *inner = local + 4, *either = count > 1 ? local : global;
          char *fixed = malloc(100), *varying = malloc(count + 6), row[count + 2];
          printf("%ld %ld %ld %ld ", room(inner), room(global + 8), room(fixed), room(words));
          printf("%ld %ld ", __builtin_object_size(either, 0), __builtin_object_size(either, 2));
          printf("%ld %ld", __builtin_dynamic_object_size(varying, 0), __builtin_dynamic_object_size(row, 0));
        }"#,
    );
    for options in ["-O2", "-Os", "-O2 --clang-optimizer"] {
        assert_eq!(folder.printed(options), "20 32 100 -1 40 24 7 3", "{options}");
    }
}

#[test]
fn dynamic_sizes_follow_an_address_through_branches_and_loops() {
    let folder = Folder::holding(
        r#"#include <stdio.h>
        #include <stdlib.h>
        #define SHOW(p) printf("%ld ", (long)__builtin_dynamic_object_size(p, 0))
        char global[40];
        volatile int turns = 5;
        int main(int count, char **words) {
          char local[24], *p = count > 1 ? malloc(30) : calloc(count + 1, 16);
          for (int i = 0; i < turns; i++) {
            SHOW(p);
            if (i == 0) p = local + 4;
            else if (i == 1) p = malloc(i + count);
            else if (i == 2) p = global + count;
            else p += i;
          }
          SHOW(p);
          if (turns > 2) p = puts("") ? *words : p;
          SHOW(p);
        }"#,
    );
    for options in ["-Og", "-O2", "-Os", "-O3 -g", "-O2 --clang-optimizer"] {
        assert_eq!(folder.printed(options), "32 20 2 39 36 32 \n-1 ", "{options}");
    }
}

#[test]
fn quads_and_elementary_functions_of_constants_are_folded() {
    let folder = Folder::holding(
        r#"#include <math.h>
        #include <stdio.h>
        int main(void) {
          long double one = 1, three = 3, range = 4294967295ul;
          printf("%La %La %d ", one / three - range, sqrtl(2 * one), -one < fabsl(-three));
          printf("%lu %ld %a ", (unsigned long)(logl(range + 1) / logl(2)), (long)(one - 3.5), (float)(one / three));
          printf("%a %a %a %a ", log(2), exp(-1), sin(M_PI), 4 * atan(1));
          printf("%g %g %g %g %a", log2(8), log10(1000), log(1), pow(10, 3), cosf(1));
        }"#,
    );
    let expected = folder.printed("-O0 -Wl,--no-as-needed -lm");
    assert!(expected.contains(" 1 32 -2 0x1.555556p-2 0x1.62e42fefa39efp-1 "), "{expected}");
    for options in ["-O2", "-Os -fno-math-errno"] {
        assert_eq!(folder.printed(options), expected, "{options}");
        assert!(!folder.assembly_of_c(options).contains("_Qp_"), "{options}");
    }
}

#[test]
fn one_operation_on_doubles_as_quads_is_done_on_doubles() {
    let folder = Folder::holding(
        r#"int printf(const char *, ...);
        volatile double values[] = {0.1, -3, 0x1.fffffffffffffp1023, 0x1.8p-1070, 0x1.0000000000001p-53, 1, -0.0};
        int main(void) {
          for (int i = 0; i < 49; i++) {
            double a = values[i / 7], b = values[i % 7];
            printf("%a %a %a ", (double)((long double)a + b), (double)((long double)a * b), (double)(a / DIVISOR));
          }
        }"#,
    );
    for (divisor, has_quads) in [("3.0L", false), ("0.1L", true)] {
        let [plain, optimized] = ["-O0", "-O2"].map(|level| format!("{level} -DDIVISOR={divisor}"));
        assert_eq!(folder.printed(&optimized), folder.printed(&plain));
        assert_eq!(folder.assembly_of_c(&optimized).contains("_Qp_"), has_quads);
    }
}

#[test]
fn a_call_stays_if_it_sets_errno_or_follows_the_rounding_mode() {
    let calls = |call: &str, options| {
        let folder = Folder::holding(&format!("#include <math.h>\ndouble f(void) {{ return {call}; }}"));
        folder.assembly_of_c(options).contains(call.split('(').next().unwrap())
    };
    for call in
        ["log(0)", "log(-1)", "sqrt(-1)", "asin(2)", "exp(710)", "expf(-100)", "pow(0, -1)", "pow(9, 400)"]
    {
        assert!(calls(call, "-O2"), "{call}");
    }
    assert_eq!(
        ["-O2", "-O2 -frounding-math", "-O2 -fno-builtin"].map(|it| calls("log(3)", it)),
        [false, true, true]
    );
}

#[test]
fn fortified_calls_stop_an_overflow() {
    let text = "#include <stdlib.h>\n#include <string.h>\nchar *volatile from = \"much too long\", *volatile seen;\n\
                int main(int count, char **words) { char local[4], *to = TO; strcpy(to, from); seen = to; }";
    let folder = Folder::holding(text);
    for (strength, to) in [(2, "local"), (2, "malloc(4)"), (3, "malloc(count+3)")] {
        for level in LEVELS {
            folder.cc(&format!("-w {level} -D_FORTIFY_SOURCE={strength} -DTO={to} a.c"));
            let program = folder.path("a.out");
            let complaint = outcome(qemu::emulator(&program).arg(&program)).stderr;
            assert!(complaint.contains("buffer overflow detected"), "{level} {to}: {complaint}");
        }
    }
}

#[test]
fn options_about_meaning_are_kept_to() {
    let folder = Folder::holding(
        r#"int printf(const char *, ...);
        __attribute__((noinline)) int grows(int x) { return x + 1 > x; }
        __attribute__((noinline)) int pun(int *i, float *f) { *i = 1; *f = 0; return *i; }
        volatile int most = 0x7fffffff;
        int cell, *volatile address = &cell;
        int main(void) { printf("%d %d", grows(most), pun(address, (float *)address)); }"#,
    );
    assert_eq!(folder.printed("-O2"), "1 1");
    assert_eq!(folder.printed("-O2 -fwrapv -fno-strict-aliasing"), "0 0");

    assert_eq!(steers("double f(double x) { return x / 3; }", "-ffast-math", "fdivd"), [true, false]);
    let length = "unsigned long strlen(const char *); long f(void) { return strlen(\"abc\"); }";
    assert_eq!(steers(length, "-fno-builtin", "strlen"), [false, true]);
    assert_eq!(steers(length, "-fno-builtin-strlen", "strlen"), [false, true]);
    let clear = "void f(char *p, long n) { for (long i = 0; i < n; i++) p[i] = 0; }";
    assert_eq!(steers(clear, "-ffreestanding", "memset"), [true, false]);
}

#[test]
fn options_about_the_passes_are_kept_to() {
    assert_eq!(steers(CUBES, "-fno-inline", "cube"), [false, true]);
    assert_eq!(steers(CUBES, "-fno-inline-functions", "cube"), [false, true]);
    let turns = "void g(int); void f(void) { for (int i = 0; i < 3; i++) g(i); }";
    assert_eq!(steers(turns, "-fno-unroll-loops", "cmp"), [false, true]);
    assert_eq!(
        steers("int g(int); int f(int x) { return g(x); }", "-fno-optimize-sibling-calls", "ret"),
        [false, true]
    );
    let table = "int f(int x) { switch (x) { case 0: return 7; case 1: return 90; case 2: return 3; \
                 case 3: return 55; case 4: return 21; default: return 0; } }";
    assert_eq!(steers(table, "-fno-jump-tables", ".rodata"), [true, false]);
}

#[test]
fn a_definition_that_may_be_replaced_is_called() {
    let text = "__attribute__((ATTRIBUTE)) int one(void) { return 1; } int two(void) { return one() + 1; }";
    let folder = Folder::holding(text);
    let calls =
        |options: &str| folder.assembly_of_c(&format!("-O2 -DATTRIBUTE={options}")).contains("call one");
    assert!(calls("weak") && calls(" -fPIC"));
    assert!(!calls("") && !calls(" -fPIC -fno-semantic-interposition"));
}

#[test]
fn volatile_and_atomic_accesses_all_happen() {
    let folder = Folder::holding(
        "static volatile short port; static _Atomic short flag;
        void f(void) { port = 1; port = 1; port; port; while (!flag) {} }",
    );
    for level in LEVELS {
        let listing = folder.assembly_of_c(level);
        let loads = listing.matches("lduh").count() + listing.matches("ldsh").count();
        assert!(listing.matches("sth").count() == 2 && loads >= 3, "{listing}");
    }
}

#[test]
fn a_function_that_calls_setjmp_keeps_its_frame_and_its_stores() {
    let folder = Folder::holding(
        r#"#include <setjmp.h>
        #include <stdio.h>
        static jmp_buf back;
        static int stage;
        static void leave(void) { stage = 2; longjmp(back, 1); }
        static int attempt(int before) {
          volatile int during = 1;
          stage = 1;
          if (setjmp(back)) return before * 100 + during * 10 + stage;
          during = 5;
          leave();
          return 0;
        }
        int main(int count, char **words) { printf("%d", attempt(count + 2)); }"#,
    );
    LEVELS.iter().for_each(|level| assert_eq!(folder.printed(level), "352", "{level}"));
}

#[test]
fn the_stack_protector_follows_the_arrays_that_stay_in_memory() {
    let is_guarded = |text| steers(text, "-fstack-protector-strong", "__stack_chk_fail");
    let inlined = "void g(int *); static void fill(void) { int a[2]; g(a); } void f(void) { fill(); }";
    assert_eq!(is_guarded(inlined), [false, true]);
    assert_eq!(is_guarded("int f(int x) { int a[2] = { x, 2 }; return a[0] * a[1]; }"), [false, false]);
}

#[test]
fn disjoint_scopes_share_stack_at_every_level() {
    let folder =
        Folder::holding("void g(char *); void f(void) { { char a[4000]; g(a); } { char b[4000]; g(b); } }");
    for level in LEVELS.into_iter().chain(["-O0"]) {
        let usage: Value =
            folder.succeed(&format!("show a.c {level} --stage stack --format json")).parse().unwrap();
        assert!((4000..8000).contains(&usage["frame_bytes"].as_u64().unwrap()), "{level}: {usage}");
    }
}

#[test]
fn data_that_nothing_needs_leaves_debug_information_that_links() {
    let folder = Folder::holding(
        "static const int table[] = { 3, 4 }; static int unread; static __thread int unused;
        static int pick(void) { static const char *const name = \"x\"; const int *p = table; return p[1] + !name; }
        int main(void) { unread = unused; return pick() - 4; }",
    );
    assert_eq!(folder.printed("-O2 -g"), "");
    assert!(!folder.readelf("-s a.out").contains(" table\n"));
    assert!(folder.run("llvm-dwarfdump-22", "--verify a.out").contains("No errors"));
    assert!(folder.run("llvm-dwarfdump-22", "--name table a.out").contains("DW_TAG_variable"));
}

#[test]
fn a_file_with_coroutines_goes_to_clangs_optimiser_and_warns_once() {
    let folder = Folder::new();
    let source = folder.write(
        "a.cpp",
        r#"#include <coroutine>
        #warning only once
        extern "C" int printf(const char *, ...);
        struct Task {
          struct promise_type {
            Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
            std::suspend_always initial_suspend() { return {}; }
            std::suspend_never final_suspend() noexcept { return {}; }
            void return_void() {}
            void unhandled_exception() {}
          };
          std::coroutine_handle<> handle;
        };
        Task later(int n) { printf("%d", n); co_return; }
        int main() { Task task = later(2); printf("1"); task.handle.resume(); }"#,
    );
    for level in ["-Og", "-O2"] {
        let mut command = folder.command(RESPARC, &format!("c++ -std=c++20 {level} --explain -x c++ -"));
        let messages = outcome(command.stdin(File::open(&source).unwrap())).stderr;
        assert_eq!(messages.matches("warning: only once").count(), 1, "{messages}");
        assert!(
            messages.contains(
                "<stdin>: clang's optimiser ran in place of resparc's, as the file uses coroutines"
            )
        );
        assert_eq!(folder.emulate("a.out"), "12");
    }
}

#[test]
fn ir_and_rtl_are_optimised_only_on_request() {
    let folder = Folder::new();
    folder.write("a.ll", "define internal i64 @one() {\n  ret i64 1\n}\ndefine i64 @f() {\n  %v = call i64 @one()\n  ret i64 %v\n}\n");
    folder.write("a.rtl", "fn one() -> i64 {\n    return 1\n}\nexport fn f() -> i64 {\n    x: i64 := call one()\n    return x\n}\n");
    for file in ["a.ll", "a.rtl"] {
        for command in ["llc", "build -S", "cc -S -O2"] {
            let calls = |option| folder.succeed(&format!("{command} {option} {file} -o -")).contains("one");
            assert_eq!(
                ["", "--optimize", "--optimize -O0"].map(calls),
                [true, false, true],
                "{command} {file}"
            );
        }
        let is_for_size =
            |level| folder.succeed(&format!("show {file} --stage rtl {level}")).contains("size");
        assert_eq!(["-O2", "-Os", "-Oz"].map(is_for_size), [false, true, true], "{file}");
    }
}

#[test]
fn show_prints_a_function_after_a_pass() {
    let folder = Folder::holding(CUBES);
    let after = |pass| folder.succeed(&format!("show a.c --function sum --after {pass}"));
    assert!(after("expectations").contains("call cube") && !after("inlining").contains("call cube"));
    let all = after("all");
    assert!(all.starts_with("// after expectations\n") && all.contains("\n// after inlining\n"), "{all}");
    folder.refuse("show a.c --after magic", "scalar-replacement");
    folder.refuse("show a.c --after rotation -Og", "did not run");
    folder.refuse("show a.c --after all --clang-optimizer", "the optimiser does not run");

    let code = |option| folder.succeed(&format!("show a.c --stage code {option}"));
    assert!(!code("").contains("cube") && code("--function cube").contains("mulx"));
}

#[test]
fn each_call_says_why_it_was_or_was_not_inlined() {
    let folder = Folder::holding(CUBES);
    let text = folder.succeed("show a.c --inlining");
    let [cube, kept, other] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
    assert!(cube.starts_with("a.c:5:10: `cube` is inlined into `sum`, because "), "{cube}");
    assert_eq!(
        kept,
        "a.c:5:20: `kept` is not inlined into `sum`, because `noinline` or `optnone` forbids it"
    );
    assert_eq!(other, "a.c:5:30: `other` is not inlined into `sum`, because its body is not in this file");
    let first: Value =
        folder.succeed("show a.c --inlining --format json").lines().next().unwrap().parse().unwrap();
    assert_eq!(
        [&first["callee"], &first["inlined"], &first["span"]["end"]["column"]],
        [&json!("cube"), &json!(true), &json!(14)]
    );
}

#[test]
fn a_limit_on_passes_says_where_it_fell() {
    let folder = Folder::holding(CUBES);
    let limited = |limit: u64| {
        outcome(&mut folder.command(RESPARC, &format!("cc -O2 -S a.c -o - --pass-limit {limit}")))
    };
    // `sum` is the third function by name.
    let stopped = limited(2002);
    assert_eq!(stopped.stderr, "a.c: the optimiser stopped after `scalar-replacement` in `sum`\n");
    assert!(stopped.stdout.contains("call cube"));
    let whole = limited(3000);
    assert_eq!((whole.stdout, &*whole.stderr), (folder.assembly_of_c("-O2"), ""));
}

#[test]
fn a_rare_call_is_inlined_if_the_link_counts_on_that() {
    let folder = Folder::new();
    folder.write(
        "a.c",
        "void bad_size(void); int printf(const char *, ...); volatile long cell[3];\n\
         static inline long get(int size) {\n\
             switch (size) {\n\
             case 4: return cell[0] * cell[1] + cell[2] * cell[0] + cell[1] * cell[2] + 4;\n\
             case 8: return cell[0] / (cell[1] + 1) + cell[2] / (cell[0] + 1) + cell[1] + 8;\n\
             }\n\
             return bad_size(), 0;\n\
         }\n\
         __attribute__((cold)) long rare(int n) { return __builtin_expect(n, 0) ? get(4) + get(8) + get(4) : get(8); }\n\
         int main(void) { printf(\"%ld\", rare(1) + get(8)); }",
    );
    for level in ["-O1", "-O2", "-Os"] {
        folder.cc(&format!("{level} a.c"));
        assert_eq!(folder.emulate("a.out"), "24");
    }
}
