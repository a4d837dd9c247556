//! What a release promises to keep. A change to a file in `testdata/promises` may only add to it.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use expect_test::expect_file;
use serde_json::Value;

use crate::support::{RESPARC, outcome, succeed};

#[test]
fn the_commands_and_their_options() {
    let commands =
        ["", "build", "run", "show", "check", "llc", "lsp", "cache", "completions", "man", "stack"];
    let help = |command: &str| {
        succeed(Command::new(RESPARC).args(command.split_whitespace()).arg("-h").env_remove("RESPARC_JOBS"))
    };
    expect_file!["../../../../testdata/promises/commands.txt"]
        .assert_eq(&commands.map(help).join("\n---\n\n"));
}

#[test]
fn the_fields_of_the_json() {
    let folder = tempfile::tempdir().unwrap();
    let calls = "declare void @g()\ndefine void @f() {\n  call void @g()\n  call void @h()\n  ret void\n}\n\
                 define void @h() {\n  %room = alloca i8\n  store volatile i8 0, ptr %room\n  ret void\n}\n";
    fs::write(folder.path().join("good.ll"), calls).unwrap();
    fs::write(folder.path().join("twice.ll"), calls.repeat(2)).unwrap();
    fs::write(folder.path().join("small.c"), "int f(void) { return 1; }\n").unwrap();
    let describe = |words: &str| {
        let mut command = Command::new(RESPARC);
        command.current_dir(folder.path()).env("RESPARC_NO_CACHE", "1");
        let printed = outcome(command.args(words.split(' ')).args(["--format", "json"])).stdout;
        let mut fields = BTreeSet::new();
        printed.lines().for_each(|line| add_fields(&serde_json::from_str(line).unwrap(), "", &mut fields));
        format!("{words}\n{}", String::from_iter(fields))
    };
    let commands = [
        "build -c good.ll --explain",
        "check twice.ll absent.ll",
        "show good.ll --stage stack",
        "show good.ll --optimize --inlining",
        "build -c small.c --explain",
    ];
    expect_file!["../../../../testdata/promises/json.txt"].assert_eq(&commands.map(describe).join("\n"));
}

fn add_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(members) => {
            return members
                .iter()
                .for_each(|(name, member)| add_fields(member, &format!("{path}.{name}"), fields));
        }
        Value::Array(items) => {
            return items.iter().for_each(|item| add_fields(item, &format!("{path}[]"), fields));
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    fields.insert(format!("  {path}: {kind}\n"));
}
