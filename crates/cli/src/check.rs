//! `resparc check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, ValueEnum};

use crate::diagnostics::{self, Status};
use crate::flags::Flags;
use crate::output;
use crate::source::Source;

#[derive(Args)]
pub struct Check {
    /// LLVM IR, RTL, C or C++; `-` reads standard input
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// How to write diagnostics
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// With source lines, on standard error
    Text,
    /// One object to a line, on standard output
    Json,
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let (mut worst, settings) = (Status::Success, self.flags.settings());
        for file in &self.files {
            let source = Source::load(file, &settings);
            let outcome = source.and_then(|source| source.compile_quietly(&settings, |db| db.object()));
            worst = worst.max(outcome.as_ref().map_or_else(Status::of, |_| Status::Success));
            match (outcome, self.format) {
                (Ok(compiled), Format::Text) => compiled.warnings.print(),
                (Ok(compiled), Format::Json) => output::print(compiled.warnings.json())?,
                (Err(error), Format::Text) => diagnostics::failure(&error),
                (Err(error), Format::Json) => output::print(diagnostics::json(file, &error))?,
            }
        }
        Ok(worst.into())
    }
}
