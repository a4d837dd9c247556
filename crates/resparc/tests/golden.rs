//! Compares what resparc prints with the files beside each input. `just bless` rewrites them.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use db::Stage;
use expect_test::expect_file;
use libtest_mimic::{Arguments, Trial};

use self::support::{RESPARC, directives, files, outcome, succeed};

fn main() -> ExitCode {
    let trials = |folder: &'static str, extensions: &[&str], check: fn(&Path)| {
        let is_printed = |path: &PathBuf| is_rtl(path) && path.with_extension("ll").exists();
        files(folder, extensions).into_iter().filter(move |path| !is_printed(path)).map(
            move |input: PathBuf| {
                Trial::test(format!("{folder}/{}", input.file_stem().unwrap().display()), move || {
                    check(&input);
                    Ok(())
                })
            },
        )
    };
    let all = trials("stages", &["ll", "rtl"], stages)
        .chain(trials("assembly", &["ll", "rtl"], assembly))
        .chain(trials("diagnostics", &["ll", "rtl"], diagnostics));
    libtest_mimic::run(&Arguments::from_args(), all.collect()).exit_code()
}

fn is_rtl(path: &Path) -> bool {
    path.extension() == Some("rtl".as_ref())
}

fn stages(input: &Path) {
    for stage in Stage::ALL.map(Stage::name) {
        let shown = succeed(resparc("show", input).args(["--stage", stage]));
        let extension = if stage == "rtl" && is_rtl(input) { "printed" } else { stage };
        expect_file![input.with_extension(extension)].assert_eq(&shown);
    }
}

fn assembly(input: &Path) {
    expect_file![input.with_extension("s")].assert_eq(&succeed(resparc("llc", input).args(["-o", "-"])));
    if is_rtl(input) {
        let printed = succeed(resparc("show", input).arg("--stage=rtl"));
        expect_file![input.with_extension("printed")].assert_eq(&printed);
    }
}

fn diagnostics(input: &Path) {
    let outcome = outcome(resparc("llc", input).args(["-filetype=obj", "-o", "-"]));
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{}", outcome.stderr);
    expect_file![input.with_extension("stderr")].assert_eq(&outcome.stderr);
}

/// Runs beside the input, so that messages hold no folder.
fn resparc(subcommand: &str, input: &Path) -> Command {
    let text = fs::read_to_string(input).unwrap();
    let mut command = Command::new(RESPARC);
    command.current_dir(input.parent().unwrap()).env("NO_COLOR", "1");
    command.args([subcommand, "--verify"]).arg(input.file_name().unwrap());
    command.args(directives(&text, "flags").flat_map(str::split_whitespace));
    command
}
