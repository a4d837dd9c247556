//! C and C++ files: what they show, and how they follow edits.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use lsp_server::ErrorCode;
use serde_json::{Value, json};

use crate::client::{Client, about, position, range};
use crate::support::folder::Folder;

const SUM: &str = "double weigh(long);
double total(long count, double scale) {
\tdouble /* 😀 */ größe = 0;
\tfor (long i = 0; i < count; i++)
\t\tgröße += weigh(i) * scale;
\treturn größe;
}
";

impl Folder {
    pub fn script(&self, name: &str, commands: &str) -> PathBuf {
        let path = self.write(name, format!("#!/bin/sh\n{commands}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// The file need not exist.
    pub fn open(&self, mut client: Client, name: &str, text: &str) -> Client {
        let escaped: String = name.bytes().map(|byte| format!("%{byte:02X}")).collect();
        client.uri = format!("file://{}/{}", self.root().display(), escaped.replace("%2F", "/"));
        client.open("c", text)
    }
}

pub fn labels(client: &mut Client) -> Vec<String> {
    client.hints().into_iter().map(|(.., label)| label).collect()
}

pub fn titles(client: &mut Client) -> Vec<String> {
    client.lenses().iter().map(|lens| lens["title"].as_str().unwrap().to_owned()).collect()
}

fn with_clang(clang: &Path, capabilities: Value) -> Client {
    Client::spawn_with(&[("RESPARC_CLANG", clang.as_ref())])
        .initialize(json!({ "capabilities": capabilities }))
}

fn wait_until(holds: impl Fn() -> bool) {
    assert!((0..3000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(20)), false).1));
}

#[test]
fn hints_hovers_lenses_advice_and_the_view_speak_of_the_source() {
    let mut client = Client::start(json!({})).open("c", SUM);
    let hints = client.hints();
    let places: Vec<_> = hints.iter().map(|&(line, column, _)| (line, column)).collect();
    assert_eq!(places, [(1, 23), (1, 37), (2, 22), (3, 12)]);
    assert!(hints[0].2 == "%i0" && hints[2].2.contains("spill"), "{hints:?}");

    let hover = client.about("textDocument/hover", json!({ "position": position(4, 23) }));
    let words = hover["contents"]["value"].as_str().unwrap();
    assert!(words.starts_with("scale: ") && words.contains("live across the call to weigh"), "{words}");
    assert!(titles(&mut client)[0].contains("windowed"));

    let [advice] = &client.diagnostics()[..] else { panic!() };
    assert_eq!((&advice["code"], &advice["range"]), (&json!("spill-in-loop"), &range(3, 1, 3, 4)));
    assert_eq!(client.wait_for("textDocument/publishDiagnostics")["diagnostics"][0], *advice);

    let view = client.about("resparc/view", json!({ "position": position(5, 0) }));
    let call = view["text"].as_str().unwrap().lines().position(|line| line.contains("call weigh")).unwrap();
    let link = view["links"].as_array().unwrap().iter().find(|link| link["line"] == call).unwrap();
    assert_eq!((&link["range"], &view["range"]), (&range(4, 11, 4, 16), &range(1, 0, 6, 1)));
}

#[test]
fn the_view_is_what_a_build_writes() {
    let folder = Folder::new();
    let mut build = Command::new(env!("CARGO_BIN_EXE_resparc"));
    let built =
        build.args(["build", "-S", "-o", "-"]).arg(folder.write("sum.c", SUM)).output().unwrap().stdout;
    let view = folder
        .open(Client::start(json!({})), "sum.c", SUM)
        .about("resparc/view", json!({ "function": "total" }));
    let lines = view["text"].as_str().unwrap().lines();
    let text: String =
        lines.map(|line| line.split(" ! ").next().unwrap().trim_end().to_owned() + "\n").collect();
    assert!(text.contains("call weigh") && str::from_utf8(&built).unwrap().contains(&text), "{text}");
}

#[test]
fn what_clangd_does_is_left_to_it() {
    let mut client = Client::start(json!({})).open("cpp", "int f(int a) { return a + missing; }");
    assert!(client.diagnostics().iter().all(|each| each["severity"] != 1));
    let params =
        json!({ "position": position(0, 22), "context": { "includeDeclaration": true, "triggerKind": 1 } });
    for feature in
        ["definition", "references", "completion", "semanticTokens/full", "documentSymbol", "foldingRange"]
    {
        let answer = client.about(&format!("textDocument/{feature}"), params.clone());
        assert_eq!(answer, json!(null));
    }
    let unknown = client.request("textDocument/formatting", about(json!({})));
    assert_eq!(unknown, Err(ErrorCode::MethodNotFound as i32));
    assert_eq!(client.ask("workspace/symbol", json!({ "query": "" })), json!([]));
    assert_eq!(
        titles(&mut client),
        ["not compiled for SPARC: line 1: use of undeclared identifier 'missing'"]
    );
}

#[test]
fn the_last_good_hints_move_until_the_buffer_compiles_again() {
    let mut client = Client::start(json!({})).open("c", "long f(long a,\r\n  long b) { return a - b; }");
    assert_eq!(client.hints(), [(0, 13, "%o0".into()), (1, 8, "%o1".into())]);
    client.change(range(0, 7, 0, 7), "\r\nlong é😀 ");
    assert_eq!(client.hints(), [(1, 15, "%o0?".into()), (2, 8, "%o1?".into())]);
    assert!(titles(&mut client)[0].ends_with("(when the file last compiled)"));
    let view = client.about("resparc/view", json!({ "function": "f" }));
    assert!(view["error"].as_str().unwrap().starts_with("line 2: "), "{view}");

    client.change(range(1, 6, 1, 8), ",");
    client.change(range(2, 24, 2, 24), " + 1");
    assert_eq!(labels(&mut client), ["optimised out", "%o1", "%o2"]);
    assert!(titles(&mut client)[0].contains("(since saving: +1 instruction"), "{:?}", titles(&mut client));
}

#[test]
fn hints_in_any_range_and_then_all_else_equal_a_fresh_servers() {
    let function = |n: usize| {
        let call = if n.is_multiple_of(3) { "get(a)".into() } else { format!("f{}(a + {n})", n - 1) };
        let linkage = if n % 3 == 2 { "" } else { "static " };
        format!(
            "{linkage}double f{n}(long a) {{\n  double b = {call};\n  while (a--) b += get(a);\n  return b;\n}}\n"
        )
    };
    let text: String = ["double get(long);\n".into()].into_iter().chain((0..12).map(function)).collect();
    let insertions = ["\n", "/* c */", "{ volatile int v = 1; }", "a *= 3;", "get(a);", "\tif (a) return 0;"];
    let mut lines: Vec<String> = text.lines().map(String::from).collect();
    let (mut random, mut client) = (fastrand::Rng::with_seed(0), Client::start(json!({})).open("c", &text));
    for _ in 0..8 {
        let mut hints = Vec::new();
        for _ in 0..random.usize(1..4) {
            let statements = (0..lines.len()).filter(|&line| lines[line].starts_with("  "));
            let line = random.choice(statements.collect::<Vec<_>>()).unwrap();
            let inserted = insertions[random.usize(..insertions.len())];
            client.change(range(line, 2, line, 2), inserted);
            lines[line].insert_str(2, inserted);
            lines = lines.join("\n").lines().map(String::from).collect();
            hints = [line, random.usize(..lines.len())]
                .map(|line| json!({ "range": range(line, 0, line + 2, 0) }))
                .map(|params| (client.about("textDocument/inlayHint", params.clone()), params))
                .into();
        }
        let all = |client: &mut Client| {
            let titles: Vec<_> =
                titles(client).iter().map(|it| it.split(" (").next().unwrap().to_owned()).collect();
            let hover = client.about("textDocument/hover", json!({ "position": position(1, 22) }));
            let view = client.about("resparc/view", json!({ "function": "f11" }));
            (titles, client.hints(), client.diagnostics(), hover, view)
        };
        let mut fresh = Client::start(json!({})).open("c", &lines.join("\n"));
        assert_eq!(all(&mut client), all(&mut fresh));
        for (hints, params) in hints {
            assert_eq!(hints, fresh.about("textDocument/inlayHint", params));
        }
    }
}

#[test]
fn includes_resolve_as_for_the_saved_file() {
    let folder = Folder::new();
    folder.write("src/types.h", "typedef double number;");
    folder.write("src/é \"odd\";.c", "#error the saved text");
    let text = "#include \"types.h\"\nnumber f(number x) { return x; }";
    for name in ["src/é \"odd\";.c", "src/never saved.c"] {
        assert_eq!(labels(&mut folder.open(Client::start(json!({})), name, text)), ["%f0+%f1"], "{name}");
    }

    let client = folder.open(Client::start(json!({})), "src/a.c", text);
    let source = client.uri.clone();
    let mut client = folder.open(client, "src/types.h", "typedef long number;");
    let header = std::mem::replace(&mut client.uri, source);
    assert_eq!(labels(&mut client), ["%f0+%f1"]);
    folder.write("src/types.h", "typedef long number;");
    client.notify("textDocument/didSave", json!({ "textDocument": { "uri": header } }));
    assert_eq!(labels(&mut client), ["%o0"]);
}

#[test]
fn a_uri_may_leave_brackets_bare() {
    let (folder, mut client) = (Folder::new(), Client::start(json!({})));
    folder.write("[a|b] é/types.h", "typedef double number;");
    client.uri = format!("file://{}/[a|b]%20é/a.c", folder.root().display());
    let mut client = client.open("c", "#include \"types.h\"\nnumber f(number x) { return x; }");
    assert_eq!(labels(&mut client), ["%f0+%f1"]);
}

#[test]
fn a_slow_clang_holds_nothing_up_and_an_edit_stops_it() {
    let folder = Folder::new();
    let [runs, stall] = ["runs", "stall"].map(|name| folder.path(name).display().to_string());
    let clang = format!("echo $$ >> {runs}; test -e {stall} && exec sleep 600; exec clang-22 \"$@\"");
    let refreshes = json!({ "workspace": { "inlayHint": { "refreshSupport": true } } });
    let mut client =
        with_clang(&folder.script("clang", &clang), refreshes).open("c", "long f(long a) { return a; }");
    let runs = || {
        fs::read_to_string(&runs).unwrap().lines().map(|id| Path::new("/proc").join(id)).collect::<Vec<_>>()
    };
    assert_eq!(client.hints(), [(0, 13, "%o0".into())]);
    client.wait_for("workspace/inlayHint/refresh");

    fs::write(&stall, "").unwrap();
    (0..20).for_each(|_| client.change(range(0, 0, 0, 0), "\n"));
    assert_eq!(client.hints(), [(20, 13, "%o0".into())]);
    wait_until(|| runs().len() == 2 && fs::read(runs()[1].join("comm")).is_ok_and(|name| name == b"sleep\n"));
    assert_eq!(client.hints(), [(20, 13, "%o0".into())]);

    fs::remove_file(&stall).unwrap();
    client.change(range(20, 7, 20, 7), "long first, ");
    client.wait_for("workspace/inlayHint/refresh");
    assert_eq!(labels(&mut client), ["optimised out", "%o1 → %o0"]);
    wait_until(|| !runs()[1].exists());
    assert_eq!(runs().len(), 3);

    fs::write(&stall, "").unwrap();
    client.change(range(0, 0, 0, 0), "\n");
    client.hints();
    wait_until(|| runs().len() == 4);
    client.exit();
    assert!(!runs()[3].exists());
}

#[test]
fn a_missing_clang_is_told_of_once() {
    let mut client = with_clang("/no/such/clang".as_ref(), json!({})).open("c", SUM);
    for _ in 0..2 {
        assert_eq!(client.hints(), []);
        client.change(range(0, 0, 0, 0), " ");
    }
    client.hints();
    let message = client.wait_for("window/showMessage")["message"].take();
    assert!(
        message.as_str().unwrap().contains("`/no/such/clang` is not installed; Debian has it"),
        "{message}"
    );
    client.hints();
    assert!(client.inbox.iter().all(|(method, _)| method != "window/showMessage"));
}

#[test]
fn other_clients_get_a_file_with_the_lines_of_the_source() {
    let mut client =
        Client::start(json!({ "window": { "showDocument": { "support": true } } })).open("c", SUM);
    let command = client.lenses().remove(0);
    client.ask("workspace/executeCommand", command);
    let shown = client.wait_for("window/showDocument");
    let read =
        || fs::read_to_string(shown["uri"].as_str().unwrap().strip_prefix("file://").unwrap()).unwrap();
    assert!(read().contains("! line 5") && !read().contains("fdivd"));
    client.change(range(4, 20, 4, 21), "/");
    client.lenses();
    assert!(read().contains("fdivd"));
}

#[test]
fn the_back_ends_warnings_follow_the_files_command() {
    let text = "void seldom(void) __attribute__((warning(\"slow\"))), use(char *);
static void unused(void) { asm(\"frob\"); seldom(); }
void f(void) { char b[500]; int n = 0; if (n) unused(); use(b); seldom(); }
asm(\"nop\");
asm(\"frob\");
";
    let found = |options: &str| {
        let folder = Folder::new();
        let entry = json!({ "directory": folder.root(), "file": "a.c", "command": format!("resparc-cc {options} -c a.c") });
        folder.write("compile_commands.json", json!([entry]).to_string());
        let found = folder.open(Client::start(json!({})), "a.c", text).diagnostics();
        found.iter().map(|each| json!([each["range"], each["severity"], each["code"]])).collect::<Vec<_>>()
    };
    let (frame, call, assembly) =
        (range(2, 5, 2, 6), range(2, 64, 2, 70), json!([range(4, 0, 4, 3), 1, null]));
    assert_eq!(
        found("-Og -Wframe-larger-than=400 -Werror=attribute-warning"),
        [json!([frame, 2, "frame-larger-than"]), json!([call, 1, null]), assembly.clone()]
    );
    assert_eq!(found("-O2 -Wno-attribute-warning"), [assembly]);
}

#[test]
fn coroutines_are_split_and_either_optimiser_can_be_chosen() {
    let text = "#include <coroutine>
struct Task { struct promise_type {
  Task get_return_object(); std::suspend_always initial_suspend(), final_suspend() noexcept;
  void return_void(), unhandled_exception();
}; };
Task later() { co_return; }";
    let folder = Folder::new();
    let entry = json!([{ "directory": folder.root(), "file": "a.cpp", "command": "resparc-c++ -std=c++20 -O2 -c a.cpp" }]);
    folder.write("compile_commands.json", entry.to_string());
    let mut client = folder.open(Client::start(json!({})), "a.cpp", text);
    assert!(titles(&mut client).iter().any(|title| title.contains("instructions")));
    assert!(client.diagnostics().iter().all(|each| each["severity"] != 1));

    // Only clang's optimiser reads the pragma.
    let text = "void g(int);\nvoid f(int n) {\n#pragma unroll 4\nfor (int i = 0; i < n; i++) g(i); }";
    let calls = [false, true].map(|is_on| {
        let options = json!({ "capabilities": {}, "initializationOptions": { "clangOptimizer": is_on } });
        let mut client = Client::spawn_with(&[]).initialize(options).open("c", text);
        let view = client.about("resparc/view", json!({ "position": position(3, 0) }));
        view["text"].as_str().unwrap().matches("call g").count()
    });
    assert!(calls[0] == 1 && calls[1] >= 4, "{calls:?}");
}
