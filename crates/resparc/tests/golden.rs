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
        files(folder, extensions).into_iter().map(move |input: PathBuf| {
            Trial::test(format!("{folder}/{}", input.file_stem().unwrap().display()), move || {
                check(&input);
                Ok(())
            })
        })
    };
    let all = trials("stages", &["ll"], stages)
        .chain(trials("text", &["rtl"], text))
        .chain(trials("assembly", &["ll"], assembly))
        .chain(trials("diagnostics", &["ll", "rtl"], diagnostics));
    libtest_mimic::run(&Arguments::from_args(), all.collect()).exit_code()
}

fn stages(input: &Path) {
    for stage in Stage::ALL.map(Stage::name) {
        let shown = succeed(resparc("show", input).args(["--stage", stage]));
        expect_file![input.with_extension(stage)].assert_eq(&shown);
    }
}

fn text(input: &Path) {
    for (stage, extension) in [("parse", "parse"), ("rtl", "printed")] {
        let shown = succeed(resparc("show", input).args(["--stage", stage]));
        expect_file![input.with_extension(extension)].assert_eq(&shown);
    }
    assembly(input);
}

fn assembly(input: &Path) {
    expect_file![input.with_extension("s")].assert_eq(&succeed(resparc("llc", input).args(["-o", "-"])));
}

fn diagnostics(input: &Path) {
    let outcome = outcome(resparc("llc", input).args(["-o", "-"]));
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
