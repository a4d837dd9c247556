//! `stack`, `show --stage stack` and `-fstack-usage`.

use expect_test::expect;
use serde_json::{Value, json};

use crate::Folder;
use crate::support::{RESPARC, outcome, succeed};

const SHAPES: &str = r#"
#define KEEP __attribute__((noinline))
volatile int sink;
int puts(const char *);
KEEP int leaf(int x) { return x * sink; }
KEEP int buffer(int x) { volatile char bytes[1000]; bytes[x] = 1; return leaf(x) + 1; }
int other_name(int) __attribute__((alias("buffer")));
KEEP int nested(int x) { return other_name(x) + leaf(x); }
KEEP int forwards(int x) { return nested(x + 1); }
int odd(int);
KEEP int even(int n) { sink = n; return n ? odd(n - 1) : 1; }
KEEP int odd(int n) { sink = n; return n ? even(n - 1) : buffer(n); }
KEEP int tree(int n) { return n < 2 ? sink : tree(n - 1) / tree(n - 2); }
KEEP int sized(int n) { volatile char bytes[n]; bytes[1] = 1; return leaf(bytes[2]) + 1; }
KEEP int through(int (*f)(int)) { return f(1); }
KEEP int prints(void) { return puts("") + 1; }
KEEP void calls_in_assembly(void) { __asm__ volatile("call buffer\n nop" ::: "o7", "memory"); }
KEEP void pushes(void) { __asm__ volatile("save %sp, -176, %sp\n restore"); }
int all(int n) { return tree(n) + sized(n) + through(leaf) + prints(); }
"#;

/// The deepest function prints how far `%sp` is from where `main` had it.
const MEASURED: &str = r#"
#define KEEP __attribute__((noinline))
#define STACK_POINTER ({ char *sp; __asm__ volatile("mov %%sp, %0" : "=r"(sp)); sp; })
int printf(const char *, ...);
char *volatile lowest;
KEEP int bottom(int x) { volatile char bytes[5000]; bytes[x] = 1; lowest = STACK_POINTER; return bytes[0]; }
KEEP int aligned(int x) { _Alignas(256) volatile char bytes[10]; bytes[x] = 1; return bottom(x) + bytes[0]; }
KEEP int passes_on(int x) { return aligned(x + 1); }
KEEP int shallow(int x) { volatile char bytes[100]; return bytes[x] = 1; }
KEEP int top(int x) { return shallow(x) + passes_on(x); }
int main(int n, char **v) { top(n); printf("%ld", STACK_POINTER - lowest); }
"#;

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_reason_for_no_bound_is_named() {
    let folder = Folder::with_samples();
    folder.write("shapes.c", SHAPES);
    expect![[r#"
        own frame     stack  windows  function
                0         0        0  leaf
             1184      1184        1  buffer
              176      1360        2  nested -> buffer
                0      1360        2  forwards -> nested
                0      1184        1  even -> odd
                0      1184        1  odd -> buffer
              176       176+       1+ tree; unbounded: recursion in `tree`
              176+      176+       1  sized; unbounded: a dynamic frame in `sized`
                0         0+       0+ through; unbounded: an indirect call in `through`
              176       176+       1+ prints; unbounded: `prints` calls the external `puts`
              176      1360        2  calls_in_assembly -> buffer
              176+      176+       1+ pushes; unbounded: inline assembly in `pushes`
              176       352+       2+ all -> tree; unbounded: recursion in `tree`, a dynamic frame in `sized`, an indirect call in `through`, `prints` calls the external `puts`
    "#]].assert_eq(&folder.succeed("show shapes.c --stage stack"));
    let printed = objects(&folder.succeed("show shapes.c --stage stack --format json --function prints"));
    let cause = json!({ "kind": "external-call", "function": "prints", "callee": "puts" });
    let expected = json!({
        "function": "prints", "frame_bytes": 176, "stack_bytes": 176, "windows": 1,
        "deepest_callee": null, "unbounded": [cause],
    });
    assert_eq!(printed, [expected]);
    folder.refuse("show shapes.c --stage stack --function absent", "no function named `absent`");
    folder.refuse("show shapes.c --stage stack --format dot", "only shown as text or JSON");
}

#[test]
fn the_bound_is_what_the_running_program_takes() {
    let folder = Folder::with_samples();
    folder.write("measured.c", MEASURED);
    for level in ["-O0", "-O2"] {
        let shown = format!("show measured.c {level} --stage stack --format json --function top");
        let path = objects(&folder.succeed(&shown));
        assert_eq!(path[0]["stack_bytes"].to_string(), folder.succeed(&format!("run measured.c {level}")));
        assert_eq!(path[0]["unbounded"], json!([]));
        let names: Vec<_> = path.iter().map(|each| &each["function"]).collect();
        assert_eq!(names, ["top", "passes_on", "aligned", "bottom"]);
        assert_eq!(path[0]["windows"], if level == "-O0" { 4 } else { 3 });
    }
}

#[test]
fn a_long_chain_of_calls_is_added_up() {
    let link = |n| format!("define void @f{n}() {{\n  call void @f{}()\n  ret void\n}}\n", n + 1);
    let folder = Folder::with_samples();
    folder
        .write("chain.ll", (0..5000).map(link).collect::<String>() + "define void @f5000() {\n  ret void\n}");
    let first = &objects(&folder.succeed("show chain.ll --stage stack --format json"))[0];
    assert_eq!((&first["stack_bytes"], &first["windows"]), (&json!(176 * 5000), &json!(5000)));
}

#[test]
fn cc_writes_each_frame_where_gcc_does() {
    let source = "int use(void *);\nint fixed(void) { char b[1000]; return use(b); }\n\n\
                  int sized(int n) { char b[n]; return use(b); }\n";
    for words in [
        "-c u.c",
        "-c u.c -o v.w.o",
        "-S u.c -o /dev/null",
        "-shared u.c -o libu.so",
        "-shared u.c",
        "-shared u.c -o u",
    ] {
        let [ours, gccs] = [(RESPARC, "cc"), ("sparc64-linux-gnu-gcc", "")].map(|(program, command)| {
            let folder = Folder::with_samples();
            folder.write("u.c", source);
            succeed(&mut folder.command(program, &format!("{command} -O2 -fPIC -fstack-usage {words}")));
            let name = folder.names().into_iter().find(|name| name.ends_with(".su")).unwrap();
            (folder.text(&name).replace(":5:", ":0:"), name)
        });
        assert_eq!(ours, gccs, "{words}");
    }
}

#[test]
fn stack_usage_places_plain_ir_and_leaves_the_object_alone() {
    let folder = Folder::with_samples();
    folder.succeed("cc -c -fstack-usage good.ll");
    assert_eq!(folder.text("good.su"), "good.ll:3:12:get\t128\tstatic\n");
    folder.write("shapes.c", SHAPES);
    folder.succeed("cc -O2 -c shapes.c -o plain.o");
    folder.succeed("cc -O2 -c shapes.c -fstack-usage");
    assert!(folder.read("shapes.o") == folder.read("plain.o"));
}

#[test]
fn a_loop_with_more_constants_than_registers_spills_none() {
    let folder = Folder::with_samples();
    for (argument, flags) in
        [("\"s#\"", "-fPIC"), ("\"s#\"", "-fno-pic"), ("table + 9000 * #", "-fPIC"), ("p + 9000 * #", "")]
    {
        let case = |n: u32| {
            format!("case {n}: h({}, {}); break;", argument.replace('#', &n.to_string()), n * 104_729)
        };
        let cases: String = (1..=200).map(case).collect();
        let head = "int op(void); void h(const char *, long); extern char table[]; void f(char *p)";
        folder.write("a.c", format!("{head} {{ for (;;) switch (op()) {{ default: return; {cases} }} }}"));
        folder.succeed(&format!("cc -O2 -c -fstack-usage {flags} a.c"));
        assert_eq!(folder.text("a.su").split('\t').nth(1), Some("176"), "{argument} {flags}");
    }
}

/// With `lower.c`. It paints the stack, and prints how much of it `top` has changed.
const UPPER: &str = r#"
int printf(const char *, ...), walk(int), big(int), small(int);
int (*volatile handlers[])(int) = {small, big};
__attribute__((weak)) int hook(int n) { return n; }
__attribute__((noinline)) int dispatch(int n) { return handlers[n & 1](n) + 1; }
__attribute__((noinline)) int top(int n) { return walk(n) + 1; }
int main(void) {
    volatile char *sp, *low;
    __asm__ volatile("mov %%sp, %0" : "=r"(sp));
    for (low = sp - 50000; low < sp; low++) *low = 0x55;
    top(6);
    for (low = sp - 50000; *low == 0x55; low++) {}
    printf("%d", sp - low);
}
"#;

const LOWER: &str = r#"
int dispatch(int), walk(int), outside(int);
volatile int sink;
__attribute__((noinline)) int hook(int n) { volatile char sized[n + 199]; __asm__ volatile("ta 3"); return sized[0] = outside(n); }
__attribute__((noinline)) static int step(int n) { volatile char bytes[40]; bytes[n] = 1; return walk(n - 1) / bytes[n]; }
__attribute__((noinline)) int walk(int n) { return n ? step(n) / (sink + 1) : dispatch(1) / (sink + 2); }
int small(int n) { return n; }
int big(int n) { volatile char bytes[3000]; bytes[n] = 1; return hook(n) + bytes[n]; }
"#;

#[test]
fn a_whole_programs_bound_is_what_it_really_takes() {
    let folder = Folder::new();
    folder.write("upper.c", UPPER);
    folder.write("lower.c", LOWER);
    folder.write("outside.s", ".global outside\noutside: save %sp, -96, %sp; clr [%sp]; ret; restore\n");
    let entry = |file: &str| json!({ "directory": folder.root(), "file": file, "command": format!("resparc-cc -m32 -O2 -c {file}") });
    folder.write("compile_commands.json", json!([entry("upper.c"), entry("lower.c")]).to_string());
    folder.cc("-m32 -O2 -static upper.c lower.c outside.s -Wl,-znoexecstack");
    let used: u64 = folder.emulate("a.out").parse().unwrap();

    let top = |options: &str| {
        objects(&folder.succeed(&format!("stack -p . --function top --format json {options}"))).remove(0)
    };
    let kinds = top("")["unbounded"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["kind"].to_string())
        .collect::<Vec<_>>();
    assert_eq!(kinds.concat(), r#""recursion""indirect-call""#);
    let known = "\u{feff}# What the code does not show.\r\ncalls dispatch small big\r\ndepth\twalk 7\r\nframe hook 200 # sized\r\ncost outside 96 1";
    folder.write("known", known);
    let bound = top("--assume known");
    assert_eq!(bound["unbounded"], json!([]));
    assert_eq!(bound["windows"], 18);
    let bytes = bound["stack_bytes"].as_u64().unwrap();
    assert!((used..used + 16).contains(&bytes), "{used} and {bytes}");

    let limited = |limit| {
        outcome(
            &mut folder
                .command(RESPARC, &format!("stack -p . --assume known --function top --limit {limit}")),
        )
    };
    assert_eq!([bytes, bytes - 1].map(|limit| limited(limit).status), [Some(0), Some(1)]);
    folder.write("known", "\ncalls dispatch tiny");
    folder.refuse("stack -p . --assume known", "known:2: no function is named `tiny`");
}

#[test]
fn a_bound_counts_the_compilers_own_routines() {
    let folder = Folder::new();
    folder.write("a.c", "float f(float a, float b) { return a * b + 1; }");
    let mut command =
        folder.command(RESPARC, "stack a.c --target=sparc-unknown-elf -mcpu=v7 -msoft-float --limit 1000");
    let table = succeed(command.env("RESPARC_LINKER", "sparc64-linux-gnu-gcc"));
    assert!(["__mulsf3", "__addsf3", ".umul"].iter().all(|name| table.contains(name)), "{table}");
}

#[test]
fn a_bound_is_of_the_code_that_cc_makes_of_the_same_flags() {
    let folder = Folder::new();
    folder.write("a.c", "int f(int *p) { return __sync_fetch_and_add(p, 1); }");
    let flags = "a.c --target=sparc-unknown-elf -mcpu=leon3";
    let stack = |words: &str| {
        let mut command = folder.command(RESPARC, &format!("stack --format json {words}"));
        outcome(command.env("RESPARC_LINKER", "sparc64-linux-gnu-gcc"))
    };
    for level in ["", "-O2"] {
        folder.cc(&format!("-c -fstack-usage {flags} {level}"));
        let bound = objects(&stack(&format!("{flags} {level}")).stdout).remove(0);
        assert_eq!(bound["unbounded"], json!([]));
        let usage = String::from_utf8(folder.read("a.su")).unwrap();
        assert!(usage.contains(&format!("\t{}\t", bound["stack_bytes"])), "{level}: {bound}");
    }

    let entry = json!([{ "directory": folder.root(), "file": "a.c", "command": format!("cc -fstack-check {flags}") }]);
    folder.write("compile_commands.json", entry.to_string());
    assert_eq!(stack("-p .").stderr.matches("-fstack-check").count(), 1);
    assert!(stack("-p . -mcpu=leon2").stdout.contains("__atomic_fetch_add_4"));
}
