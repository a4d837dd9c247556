//! The program among others: signals, pipes, and what an installation needs.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::{fs, io};

use super::Folder;
use super::support::{RESPARC, succeed};

#[test]
fn ctrl_c_leaves_the_earlier_output_and_no_temporary_file() {
    // The linker interrupts its process group, as a terminal would. The second one outlives the signal.
    for (command, linker) in [("build", "kill -INT 0"), ("cc", "trap '' INT; kill -INT 0; sleep 1; exit 1")] {
        let folder = Folder::with_samples();
        folder.write("a.out", "earlier");
        folder.write("linker", format!("#!/bin/sh\ncase \"$*\" in *' -o '*) {linker};; esac\n"));
        fs::set_permissions(folder.path("linker"), fs::Permissions::from_mode(0o755)).unwrap();
        let before = folder.names();
        // A test that runs in the background inherits an ignored signal.
        let mut build = folder.command("env", "--default-signal=INT");
        build.args([RESPARC, command, "good.ll"]).process_group(0);
        let output = build.env("RESPARC_LINKER", "./linker").env("TMPDIR", folder.path("")).output().unwrap();
        assert_eq!((output.status.signal(), &*output.stderr), (Some(2), &b""[..]), "{command}");
        assert_eq!((folder.names(), folder.read("a.out")), (before, b"earlier".to_vec()));
    }
}

#[test]
fn a_closed_pipe_changes_no_status() {
    let folder = Folder::with_samples();
    let commands =
        ["llc good.ll -o -", "show good.ll --stage code", "cache stats", "completions bash", "--help"];
    let more =
        ["cc --version", "cc -dumpmachine", "build -c good.ll --format json", "check bad.ll --format json"];
    for words in commands.into_iter().chain(more) {
        let (_, closed) = io::pipe().unwrap();
        let output = folder.command(RESPARC, words).stdout(closed).output().unwrap();
        let status = i32::from(words.contains("bad"));
        assert_eq!((output.status.code(), &*output.stderr), (Some(status), &b""[..]), "{words}");
    }
}

#[test]
fn completions_and_manual_pages_know_the_commands() {
    let folder = Folder::with_samples();
    folder.write("script", folder.succeed("completions bash"));
    let complete = ". ./script; COMP_WORDS=(resparc build --wa); COMP_CWORD=2; _resparc resparc --wa build; echo $COMPREPLY";
    assert_eq!(succeed(folder.command("bash", "-c").arg(complete)), "--watch\n");
    folder.succeed("man pages");
    assert!(String::from_utf8(folder.read("pages/resparc-build.1")).unwrap().contains(r"\-\-watch"));
}
