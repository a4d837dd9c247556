//! Runs the `gdb:` comments of a file, and looks for its `shows:` comments in what each prints.

use std::fs;

use crate::support::{RESPARC, directives, testdata};
use crate::{Folder, gdb};

const SEPARATOR: &str = "<next command>";

fn session(name: &str, flags: &str) {
    session_after(&format!("build -g {flags}"), name);
}

fn session_after(command: &str, name: &str) {
    let (folder, text) = (Folder::new(), fs::read_to_string(testdata("debug").join(name)).unwrap());
    fs::write(folder.path(name), &text).unwrap();
    folder.run(RESPARC, &format!("{command} {name} -o program"));
    folder.verify("program");
    let (mut script, mut steps) = (String::new(), Vec::<(&str, Vec<&str>)>::new());
    for line in text.lines() {
        if let Some(command) = directives(line, "gdb").next() {
            script += &format!("echo {SEPARATOR}\n{command}\n");
            steps.push((command, Vec::new()));
        } else if let Some(part) = directives(line, "shows").next() {
            steps.last_mut().unwrap().1.push(part);
        }
    }
    let ran = gdb::debug(&folder.path("program"), &script);
    let mut printed = ran.stdout.split(SEPARATOR).skip(1);
    for (step, parts) in steps {
        let printed = printed.next().unwrap_or_default();
        let is_right = parts.iter().all(|part| printed.contains(part));
        assert!(is_right, "after `{command}`, `{step}` should show {parts:?}:\n{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn a_clients_source_in_rtl() {
    session("client.rtl", "-O2");
    session("client.rtl", "-O0");
}

#[test]
fn c_types_and_globals() {
    session("types.c", "-O2");
}

#[test]
fn bits_and_qualifiers_in_every_version() {
    (2..=5).for_each(|version| session_after(&format!("cc -O1 -gdwarf-{version}"), "bits.c"));
}

#[test]
fn cxx_classes() {
    session("classes.cpp", "-O0");
    session("classes.cpp", "-O2 --function-sections");
}

#[test]
fn rust_enumerations() {
    session("variants.ll", "");
}

#[test]
fn breakpoints_steps_and_backtraces() {
    session("steps.c", "-O0");
    session("steps.c", "-Og");
    session("steps.c", "-O2");
}

#[test]
fn promoted_variables_and_inlined_calls() {
    session("promoted.c", "-Og");
}

#[test]
fn rtl_lines_and_cells() {
    session("cells.rtl", "");
}

#[test]
fn thirty_two_bit_code() {
    session("steps.c", "-m32 -mcpu=v8 -Og");
    session("pairs.c", "-m32 -mcpu=v8 -O0");
    session("pairs.c", "-m32 -mcpu=v8 -O2");
}

#[test]
fn variables_in_a_register_a_slot_and_a_callers_window() {
    session("variables.c", "-O2");
}
