//! `show --stage stack` and `-fstack-usage`.

use expect_test::expect;
use serde_json::{Value, json};

use crate::Folder;
use crate::support::{RESPARC, succeed};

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
