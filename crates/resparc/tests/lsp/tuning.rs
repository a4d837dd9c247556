//! What someone who tunes code relies on: answers that are true or say why not, and the costs.

use serde_json::{Value, json};

use crate::c_files::{labels, titles};
use crate::client::{Client, range};
use crate::support::folder::Folder;

const KERNELS: &str = include_str!("../../../../testdata/editor/kernels.c");

fn built_by(folder: &Folder, command: &str) {
    let entry = json!([{ "directory": folder.root(), "file": "a.c", "command": command }]);
    folder.write("compile_commands.json", entry.to_string());
}

fn messages(client: &mut Client) -> Vec<String> {
    client.diagnostics().iter().map(|each| each["message"].as_str().unwrap().to_owned()).collect()
}

/// Each function with its last stage and its reason.
fn recomputed(client: &mut Client) -> Vec<String> {
    let report = client.wait_for("resparc/recomputed");
    assert!(report["milliseconds"].is_u64() && report["message"].as_str().unwrap().ends_with(" ms"));
    let line =
        |each: &Value| ["function", "through", "reason"].map(|key| each[key].as_str().unwrap()).join(" ");
    report["recomputed"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn an_edit_of_c_says_what_it_recomputed() {
    let text = "static long half(long x) { return x / 2; }\nlong f(long a) { return half(a); }\nlong g(long a) { return -a; }";
    let mut client = Client::start(json!({ "experimental": { "resparcRecomputed": true } })).open("c", text);
    assert!(recomputed(&mut client).contains(&"g code first-build".into()));
    client.change(range(2, 24, 2, 25), "~");
    assert_eq!(recomputed(&mut client), ["g code text"]);
    client.change(range(0, 0, 0, 0), "// A comment.\n");
    assert_eq!(recomputed(&mut client), [""; 0]);
    client.change(range(1, 38, 1, 39), "3");
    assert_eq!(recomputed(&mut client), ["f code uses", "half rtl text"]);
}

#[test]
fn an_edit_of_ir_says_so_too_and_other_clients_get_a_line_in_the_log() {
    let text = "define i64 @f(i64 %a) { ret i64 %a }\ndefine i64 @g() { ret i64 1 }";
    let mut client =
        Client::start(json!({ "experimental": { "resparcRecomputed": true } })).open("llvm", text);
    assert_eq!(recomputed(&mut client), ["f code first-build", "g code first-build"]);
    client.change(range(1, 26, 1, 27), "2");
    assert_eq!(recomputed(&mut client), ["g code text"]);
    client.change(range(0, 23, 0, 23), " ");
    assert_eq!(recomputed(&mut client), ["f rtl text"]);

    let line = Client::with(text).wait_for("window/logMessage")["message"].take();
    assert!(line.as_str().unwrap().contains(": recomputed f, g through code in "), "{line}");
}

#[test]
fn spills_and_frames_are_ranked() {
    let text = "double weigh(long); void fill(char *);
        void large(void) { char buffer[9000]; fill(buffer); }
        double flat(long n) { double all = 0; while (n--) all += weigh(n); return all; }
        double deep(long n) { double all = 0; while (n--) for (long i = n; i; i--) all += weigh(i); return all; }";
    let found = Client::start(json!({})).open("c", text).diagnostics();
    let row = |each: &Value| json!([each["range"]["start"]["line"], each["severity"], each["data"]["rank"]]);
    let rows: Vec<_> = found.iter().map(row).collect();
    assert_eq!(rows.first(), Some(&json!([1, 3, found.len()])));
    assert_eq!(rows.last(), Some(&json!([3, 3, 1])));
    assert!(found.last().unwrap()["message"].as_str().unwrap().starts_with("[1/"));
}

#[test]
fn hints_are_short_and_each_loop_has_a_lens() {
    let mut client = Client::start(json!({})).open("c", KERNELS);
    assert!(labels(&mut client).iter().all(|label| label.chars().count() <= 30));
    assert!(titles(&mut client).iter().any(|title| title.starts_with("each turn: ")));

    let mut client = Client::with(include_str!("../../../../testdata/examples/gcd.ll"));
    assert!(titles(&mut client)[1].starts_with("each turn: "), "{:?}", titles(&mut client));
}

#[test]
fn a_line_directive_moves_nothing() {
    let text = "long unrelated(long x) { return x; }\n#line 1\nlong same(long a, long b) { return b; }\n\
                #line 70 \"parser.y\"\ndouble other(double c) { return c; }";
    let hints = Client::start(json!({})).open("c", text).hints();
    let expected = [(0, 21, "%o0"), (2, 16, "optimised out"), (2, 24, "%o1 → %o0"), (4, 21, "%f0+%f1")];
    assert_eq!(hints, expected.map(|(line, column, label)| (line, column, label.into())));
}

#[test]
fn a_header_is_served_through_a_file_that_includes_it() {
    let (folder, header) =
        (Folder::new(), "#ifdef IMPLEMENT\nNUMBER twice(NUMBER x) { return x + x; }\n#endif\n");
    folder.write("twice.h", header);
    let open = || folder.open(Client::start(json!({})), "twice.h", header);
    assert!(titles(&mut open())[0].starts_with("no code: no file that includes this header"));
    folder.write("a.c", "#include \"twice.h\"\n");
    assert!(titles(&mut open())[0].starts_with("no code: a.c includes this header"));
    folder.write("b.c", "#define IMPLEMENT\n#define NUMBER double\n#include \"twice.h\"\n");
    assert_eq!(labels(&mut open()), ["%f0+%f1"]);
}

#[test]
fn the_view_has_the_builds_flags_or_says_which_it_lacks() {
    let text = "extern long far; void fill(char *);\nlong f(void) { char b[20000]; fill(b); return far; }";
    let folder = Folder::new();
    folder.write("a.c", text);
    folder.write("flags", "-fno-pic -mcmodel=medany");
    for flags in ["-fstack-clash-protection", "-fno-pic -mcmodel=medlow", "@flags"] {
        built_by(&folder, &format!("resparc-cc -O2 {flags} -c a.c"));
        let mut client = folder.open(Client::start(json!({})), "a.c", text);
        let view = client.about("resparc/view", json!({ "function": "f" }));
        let mut build = std::process::Command::new(env!("CARGO_BIN_EXE_resparc"));
        build.current_dir(folder.root()).args(["cc", "-O2", "-S", "-o", "-", "a.c"]).args(flags.split(' '));
        let lines = view["text"].as_str().unwrap().lines();
        let shown: String =
            lines.map(|line| line.split(" ! ").next().unwrap().trim_end().to_owned() + "\n").collect();
        assert!(
            String::from_utf8(build.output().unwrap().stdout).unwrap().contains(&shown),
            "{flags}: {shown}"
        );
        assert!(client.diagnostics().iter().all(|each| each["code"] != "other-build"), "{flags}");
    }

    std::os::unix::fs::symlink(crate::support::RESPARC, folder.root().join("sparc-rtems6-gcc")).unwrap();
    built_by(&folder, "./sparc-rtems6-gcc -O2 -c a.c");
    assert_eq!(messages(&mut folder.open(Client::start(json!({})), "a.c", "void f(void) {}")), [""; 0]);

    built_by(&folder, "sparc64-linux-gnu-gcc -O2 -fno-such-pass @missing -c a.c");
    assert_eq!(
        messages(&mut folder.open(Client::start(json!({})), "a.c", "void f(void) {}")),
        [
            "`sparc64-linux-gnu-gcc` builds this file, and what is shown is resparc's code for it",
            "what is shown is compiled without `-fno-such-pass`, `@missing`"
        ]
    );
}

#[test]
fn a_slow_compile_shows_progress() {
    let folder = Folder::new();
    let gate = folder.path("gate").display().to_string();
    let clang =
        folder.script("clang", &format!("until test -e {gate}; do sleep 0.05; done; exec clang-22 \"$@\""));
    let mut client = Client::spawn_with(&[("RESPARC_CLANG", clang.as_ref())])
        .initialize(json!({ "capabilities": { "window": { "workDoneProgress": true } } }))
        .open("c", "void f(void) {}");
    assert_eq!(client.wait_for("$/progress")["value"]["kind"], "begin");
    folder.write("gate", "");
    while client.wait_for("$/progress")["value"]["kind"] != "end" {}
    assert_eq!(titles(&mut client), ["2 instructions, leaf, 0 spills"]);
}
