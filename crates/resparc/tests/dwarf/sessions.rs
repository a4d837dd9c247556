//! Runs the `gdb:` comments of a file, and looks for its `shows:` comments in what each prints.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::Folder;
use crate::support::{RESPARC, directives, outcome, testdata};

const SYSROOT: &str = "/usr/sparc64-linux-gnu";
const SEPARATOR: &str = "<next command>";

struct Emulator(Child);

impl Drop for Emulator {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

fn session(name: &str, flags: &str) {
    let (folder, text) = (Folder::new(), fs::read_to_string(testdata("debug").join(name)).unwrap());
    fs::write(folder.path(name), &text).unwrap();
    folder.run(RESPARC, &format!("build -g {flags} {name} -o program"));
    folder.verify("program");
    let mut qemu = folder.command("qemu-sparc64", &format!("-L {SYSROOT} -g socket program"));
    let mut emulator = Emulator(qemu.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    while !folder.path("socket").exists() {
        assert!(emulator.0.try_wait().unwrap().is_none(), "QEMU has ended");
        std::thread::sleep(Duration::from_millis(20));
    }

    let mut gdb = folder.command("timeout", "300 gdb-multiarch -nx -batch program");
    for setting in [&format!("sysroot {SYSROOT}"), "remotetimeout 100", "filename-display basename"] {
        gdb.arg("-ex").arg(format!("set {setting}"));
    }
    gdb.args(["-ex", "target remote socket"]);
    let mut steps: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in text.lines() {
        if let Some(command) = directives(line, "gdb").next() {
            gdb.arg("-ex").arg(format!("echo {SEPARATOR}")).args(["-ex", command]);
            steps.push((command, Vec::new()));
        } else if let Some(part) = directives(line, "shows").next() {
            steps.last_mut().unwrap().1.push(part);
        }
    }
    let ran = outcome(&mut gdb);
    let mut printed = ran.stdout.split(SEPARATOR).skip(1);
    for (command, parts) in steps {
        let printed = printed.next().unwrap_or_default();
        let is_right = parts.iter().all(|part| printed.contains(part));
        assert!(is_right, "with {flags}, `{command}` should show {parts:?}:\n{}{}", ran.stdout, ran.stderr);
    }
}

#[test]
fn c_types_and_globals() {
    session("types.c", "-O2");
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
