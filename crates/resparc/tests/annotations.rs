//! Each file in `testdata/annotations` is named after an annotation, and shows its effect.

mod support;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use expect_test::expect_file;
use libtest_mimic::{Arguments, Trial};

use self::support::{RESPARC, directives, files, outcome, succeed, testdata};

fn main() -> ExitCode {
    let trial = |name: String, check: Box<dyn FnOnce() + Send>| {
        Trial::test(name, || {
            check();
            Ok(())
        })
    };
    let annotations = files("annotations", &["rtl"]).into_iter().map(|input| {
        trial(input.file_stem().unwrap().display().to_string(), Box::new(move || has_its_effect(&input)))
    });
    let collector =
        ["-O0", "-O2"].map(|level| trial(format!("collector{level}"), Box::new(|| survives(level))));
    libtest_mimic::run(&Arguments::from_args(), annotations.chain(collector).collect()).exit_code()
}

fn has_its_effect(input: &Path) {
    let (text, scratch) = (fs::read_to_string(input).unwrap(), tempfile::tempdir().unwrap());
    let build = |text: &str, flag: &str| {
        fs::write(scratch.path().join("input.rtl"), text).unwrap();
        succeed(resparc("build", scratch.path()).args([flag, "input.rtl", "-o", "output"]));
        fs::read(scratch.path().join("output")).unwrap()
    };
    let plain = without(&text, input.file_stem().unwrap().to_str().unwrap());
    let assembly = String::from_utf8(build(&text, "-S")).unwrap();
    expect_file![input.with_extension("s")].assert_eq(&assembly);
    assert_ne!(assembly.as_bytes(), build(&plain, "-S"));
    if text.contains("// same code") {
        assert_eq!(build(&text, "-c"), build(&plain, "-c"));
    }

    fs::write(scratch.path().join("listing.s"), assembly).unwrap();
    succeed(Command::new("sparc64-linux-gnu-as").args(["-Av9", "listing.s"]).current_dir(scratch.path()));
    let status = directives(&text, "status").next().unwrap().parse().ok();
    for level in ["-O0", "-O2"] {
        let run = outcome(resparc("run", scratch.path()).arg(level).arg(input));
        assert_eq!(run.status, status, "{level}: {}", run.stderr);
    }
}

/// Removes the annotation's last use. None in these files has parentheses within its own.
fn without(text: &str, annotation: &str) -> String {
    let (before, after) = text.rsplit_once(&format!("@{annotation}")).expect("the file uses its annotation");
    before.to_owned() + if after.starts_with('(') { after.split_once(')').unwrap().1 } else { after }
}

fn survives(level: &str) {
    let folder = testdata("examples/collector");
    let text = fs::read_to_string(folder.join("trees.rtl")).unwrap();
    let output = succeed(resparc("run", &folder).args([level, "trees.rtl", "collector.c"]));
    assert!(output.lines().eq(directives(&text, "output")), "{output}");
}

fn resparc(subcommand: &str, folder: &Path) -> Command {
    let mut command = Command::new(RESPARC);
    command.current_dir(folder).args([subcommand, "--verify"]);
    command
}
