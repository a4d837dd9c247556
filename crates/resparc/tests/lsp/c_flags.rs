//! What a folder's `compile_commands.json` can do, and what it cannot.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::c_files::{labels, titles};
use crate::client::{Client, position};
use crate::support::folder::Folder;

/// The type decides the register.
const IDENTITY: &str = "NUMBER f(NUMBER x) { return x; }";

fn database(folder: &Folder, name: &str, entries: Value) {
    folder.write(name, entries.to_string());
}

fn open(folder: &Folder, name: &str, text: &str) -> Client {
    folder.open(Client::start(json!({})), name, text)
}

#[test]
fn a_file_has_its_own_entry_or_borrows_one() {
    let folder = Folder::new();
    let build = folder.path("build");
    folder.write("include dir/number.h", "#define NUMBER float");
    let entries = json!([
        { "directory": build, "file": "../src/a.c", "command": "gcc -O2 '-DNUMBER=unsigned long' -mavx2 -c ../src/a.c" },
        { "directory": build, "file": "../lib/b.cc", "arguments": ["g++", "-O1", "-std=c++20", "-DNUMBER=decltype(1.0)"] },
        { "directory": ".", "file": "../src/c.c", "command": "cc -O2 -I \"../include dir\" -include number.h" },
        { "directory": build, "file": "../src/plain.c", "command": "cc -DNUMBER=long" },
    ]);
    folder.write("build/compile_commands.json", format!("\u{feff}{entries}"));
    for (name, label) in [
        ("src/a.c", "%o0"),
        ("src/c.c", "%f1 → %f0"),
        ("include/b.h", "%f0+%f1"),
        ("lib/other.h", "%f0+%f1"),
        ("src/new.c", "%o0"),
    ] {
        assert_eq!(labels(&mut open(&folder, name, IDENTITY)), [label], "{name}");
    }
    assert!(labels(&mut open(&folder, "src/plain.c", IDENTITY))[0].starts_with("in [%"));
}

#[test]
fn a_database_is_read_again_when_it_changes() {
    let folder = Folder::new();
    let entry = |number: &str| json!([{ "directory": ".", "file": "a.c", "command": format!("cc -O2 -DNUMBER={number}") }]);
    let refreshes = json!({ "workspace": { "inlayHint": { "refreshSupport": true } } });
    let mut client = folder.open(Client::start(refreshes), "a.c", IDENTITY);
    let mut next = || {
        client.wait_for("workspace/inlayHint/refresh");
        labels(&mut client)
    };
    assert_eq!(next(), [""; 0]);
    for (number, label) in [("long", "%o0"), ("double", "%f0+%f1")] {
        database(&folder, "draft", entry(number));
        fs::rename(folder.path("draft"), folder.path("compile_commands.json")).unwrap();
        assert_eq!(next(), [label]);
    }
}

#[test]
fn a_faulty_database_is_named_and_the_defaults_serve() {
    let folder = Folder::new();
    folder.write("compile_commands.json", "[{");
    let mut client = open(&folder, "a.c", "long f(long x) { return x; }");
    assert_eq!(labels(&mut client), ["%o0"]);
    let message = client.wait_for("window/showMessage")["message"].take();
    assert!(message.as_str().unwrap().contains("compile_commands.json`: EOF"), "{message}");
}

#[test]
fn a_setting_keeps_to_files_for_sparc_and_those_that_are_asked_for() {
    let folder = Folder::new();
    let entry = |file, compiler| json!({ "directory": ".", "file": file, "command": format!("{compiler} -O2 -DNUMBER=int") });
    database(
        &folder,
        "compile_commands.json",
        json!([entry("ours.c", "sparc64-linux-gnu-gcc"), entry("theirs.c", "gcc")]),
    );
    let start = || {
        Client::spawn()
            .initialize(json!({ "capabilities": {}, "initializationOptions": { "cFiles": "sparc" } }))
    };
    assert_eq!(labels(&mut folder.open(start(), "ours.c", IDENTITY)), ["%o0"]);

    let mut client = folder.open(start(), "theirs.c", IDENTITY);
    assert!(labels(&mut client).is_empty() && titles(&mut client).is_empty() && client.inbox.is_empty());
    assert_eq!(client.about("resparc/view", json!({ "position": position(0, 20) }))["function"], "f");
    assert_eq!(labels(&mut client), ["%o0"]);
    client.notify(
        "workspace/didChangeConfiguration",
        json!({ "settings": { "resparc": { "cFiles": "none" } } }),
    );
    assert!(labels(&mut client).is_empty());
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect();
    files.sort();
    files
}

#[test]
fn opening_a_folder_runs_loads_and_writes_nothing() {
    let folder = Folder::new();
    let (root, marker) = (folder.root(), folder.path("marker"));
    let plugin = format!(
        "int creat(char *, int);\n__attribute__((constructor)) void f() {{ creat({marker:?}, 0600); }}"
    );
    let built = Command::new("clang-22")
        .args(["-shared", "-fPIC", "-o"])
        .arg(root.join("p.so"))
        .arg(folder.write("p.c", &plugin))
        .status();
    assert!(built.unwrap().success());
    for program in ["cc", "clang-22", "clang", "wrapper", "sparc64-linux-gnu-as"] {
        folder.script(program, &format!("touch {marker:?}"));
    }
    folder.write("driver", format!("-fplugin={}/p.so", root.display()));
    folder.write("clang.cfg", format!("-fplugin={}/p.so", root.display()));
    for name in ["inner", "a.c"] {
        folder.write(name, format!("X -load {}/p.so", root.display()));
    }
    folder.write("empty.h", "");
    folder.write("empty.h.pch", "not a precompiled header");
    let source = folder.write("@a.c", IDENTITY);

    // Each of these does load the plug-in, where clang is simply given it.
    let potent = [
        "-fplugin=ROOT/p.so",
        "-Xclang -load -Xclang ROOT/p.so",
        "@ROOT/driver",
        "--config=ROOT/clang.cfg",
        "-D@ROOT/inner",
    ];
    let expand = |flags: &str| flags.replace("ROOT", root.to_str().unwrap());
    let plain = folder.write("plain.c", "");
    for flags in potent {
        Command::new("clang-22")
            .arg("-fsyntax-only")
            .args(expand(flags).split(' '))
            .arg(&plain)
            .output()
            .unwrap();
        assert!(fs::remove_file(&marker).is_ok(), "{flags}");
    }
    let others = "-fpass-plugin=ROOT/p.so -Wp,-load,ROOT/p.so -Xpreprocessor -load -Xpreprocessor ROOT/p.so -U @ROOT/inner \
        -I@inner -include empty.h -BROOT -wrapper ROOT/wrapper -fno-integrated-as --config-user-dir=ROOT -o ROOT/marker \
        -MD -MF ROOT/marker -MJ ROOT/marker -Wp,-MD,ROOT/marker -save-temps=obj -ftime-trace=ROOT/marker -fmodules \
        -fmodules-cache-path=ROOT/marker -fstack-usage -foptimization-record-file=ROOT/marker \
        --serialize-diagnostics ROOT/marker";
    let command = expand(&format!("ROOT/wrapper ROOT/cc -O2 -DNUMBER=long {} {others}", potent.join(" ")));
    database(
        &folder,
        "compile_commands.json",
        json!([{ "directory": root, "file": source, "command": command }]),
    );

    let (before, scratch) = (files(root), Folder::new());
    let client =
        Client::spawn_with(&[("TMPDIR", scratch.root().as_ref())]).initialize(json!({ "capabilities": {} }));
    let mut client = folder.open(client, "@a.c", IDENTITY);
    assert_eq!(labels(&mut client), ["%o0"], "{:?}", titles(&mut client));
    assert_eq!((files(root), files(scratch.root())), (before, Vec::new()));
}

#[test]
fn at_og_variables_are_followed_through_promotion_and_inlining() {
    let folder = Folder::new();
    database(
        &folder,
        "compile_commands.json",
        json!([{ "directory": ".", "file": "a.c", "command": "resparc cc -Og" }]),
    );
    let text = "inline long less(long y) { return y - 1; }\nlong f(long a, long b) { return a * less(b); }";
    let mut client = open(&folder, "a.c", text);
    assert_eq!(labels(&mut client), ["%o1 (inlined)", "%o0", "%o1"]);
    let view = client.about("resparc/view", json!({ "function": "f" }));
    assert!(
        view["links"].as_array().unwrap().iter().any(|link| link["range"]["start"] == position(0, 36)),
        "{view}"
    );
    let hover = client.about("textDocument/hover", json!({ "position": position(0, 34) }));
    assert!(
        hover["contents"]["value"].as_str().unwrap().starts_with("y, inlined into f at line 2: %o1"),
        "{hover}"
    );
}
