//! C files for tests, which clang compiles.

use std::io::Write;
use std::process::{Command, Stdio};

use db::{Interrupt, Options};
use driver::level::Level;
use expect_test::Expect;
use syntax::{TextRange, TextSize};

use super::{Analyser, Analysis, Drift, Sections, Shown, Version};
use crate::{Encoding, Lines, fixture};

pub struct File {
    pub analyser: Analyser,
    pub analysis: Analysis,
    pub text: String,
    pub lines: Lines,
    drift: Drift,
}

impl File {
    pub fn new(arguments: &str, text: &str) -> File {
        let mut analyser = Analyser::default();
        analyser.load(version(arguments, text));
        File::finished(analyser, text)
    }

    pub fn finished(mut analyser: Analyser, text: &str) -> File {
        let analysis = analyser.finish(&Interrupt::default()).unwrap();
        File::with(analyser, analysis, text)
    }

    pub fn with(analyser: Analyser, analysis: Analysis, text: &str) -> File {
        File {
            analyser,
            analysis,
            text: text.into(),
            lines: Lines::new(text, Encoding::Utf8),
            drift: Drift::default(),
        }
    }

    pub fn shown(&self) -> Shown<'_> {
        Shown { analysis: &self.analysis, drift: &self.drift, text: &self.text, lines: &self.lines }
    }

    pub fn offset(&self, context: &str) -> TextSize {
        TextSize::new(self.text.find(context).unwrap() as u32)
    }

    /// An edit that clang never sees.
    pub fn replace(&mut self, old: &str, new: &str) {
        self.drift.edit(&self.text, TextRange::at(self.offset(old), TextSize::of(old)), new);
        self.text = self.text.replacen(old, new, 1);
        self.lines = Lines::new(&self.text, Encoding::Utf8);
    }
}

/// With `-O3` among the arguments, clang optimises.
pub fn version(arguments: &str, text: &str) -> Version {
    let mut clang = Command::new("clang-22");
    clang.args("--target=sparc64-linux-gnu -g -w -fdebug-compilation-dir=/ -S -emit-llvm -o -".split(' '));
    let level = if arguments.contains("-O0") { Level::O0 } else { Level::O2 };
    let clang_optimizes = level == Level::O0 || arguments.contains("-O3");
    clang.args(level.clang_options(clang_optimizes));
    clang.args(arguments.split(' ')).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut clang = clang.spawn().expect("`just setup` installs clang");
    clang.stdin.take().unwrap().write_all(Sections::new(text).named(text).as_bytes()).unwrap();
    let output = clang.wait_with_output().unwrap();
    assert!(output.status.success());

    Version {
        ir: String::from_utf8(output.stdout).unwrap(),
        path: "/<stdin>".into(),
        source: text.into(),
        options: Options { optimize: !clang_optimizes, ..Options::default() },
        warnings: Default::default(),
    }
}

pub fn check_marks(arguments: &str, fixture: Expect, marks: impl Fn(&File) -> Vec<(TextRange, String)>) {
    fixture::check_text_marks(fixture, |text| marks(&File::new(arguments, text)));
}
