//! `show --format`: the report against the assembly, graphs through Graphviz, and the page in Chromium.

mod graphs;
mod loops;
mod page;
mod report;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};
use std::process::Command;

use self::support::{RESPARC, outcome, succeed, testdata};

fn input(name: &str) -> PathBuf {
    testdata("pictures").join(name)
}

fn resparc(subcommand: &str, file: &Path, words: &str) -> Command {
    let mut command = Command::new(RESPARC);
    command.arg(subcommand).arg(file).args(words.split_whitespace());
    command
}

fn show(file: &Path, words: &str) -> String {
    succeed(&mut resparc("show", file, words))
}

#[test]
fn a_format_that_does_not_suit_the_stage_is_refused() {
    for (words, message) in [
        ("", "`--stage` must name one of parse, rtl"),
        ("--format dot", "`--stage` must name"),
        ("--format dot --stage parse", "only shown as text"),
        ("--format json --stage dag", "leave out `--stage`"),
        ("--format html --function missing", "no function named `missing`"),
    ] {
        let outcome = outcome(&mut resparc("show", &input("fates.ll"), words));
        assert_eq!((outcome.status, &*outcome.stdout), (Some(1), ""), "{words}");
        assert!(outcome.stderr.contains(message), "{}", outcome.stderr);
    }
}
