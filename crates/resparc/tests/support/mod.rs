//! What the test programs share.

#![allow(dead_code, reason = "each test program uses only a part")]

pub mod folder;
pub mod gdb;
pub mod qemu;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const RESPARC: &str = env!("CARGO_BIN_EXE_resparc");

pub fn testdata(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata").join(folder).canonicalize().unwrap()
}

/// In the order of their names.
pub fn files(folder: &str, extensions: &[&str]) -> Vec<PathBuf> {
    let paths = fs::read_dir(testdata(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        paths.filter(|path| extensions.iter().any(|each| path.extension() == Some(each.as_ref()))).collect();
    assert!(!paths.is_empty(), "testdata/{folder} has no tests");
    paths.sort();
    paths
}

/// The values of the comments that read `key: value`.
pub fn directives<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| {
        let comment = line.strip_prefix("// ").or(line.strip_prefix("; "))?;
        let value = comment.strip_prefix(key)?.strip_prefix(':')?;
        Some(value.strip_prefix(' ').unwrap_or(value))
    })
}

pub struct Outcome {
    /// `None` after a signal.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn outcome(command: &mut Command) -> Outcome {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}; `just setup` installs the tools"));
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Outcome { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

/// Gives its standard output.
#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let Outcome { status, stdout, stderr } = outcome(command);
    assert!(status == Some(0), "{command:?} gave {status:?}:\n{stderr}");
    stdout
}
