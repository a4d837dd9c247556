//! `resparc check`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use crate::advice::{self, Baseline, Remark};
use crate::diagnostics::{self, Status};
use crate::output;
use crate::project::ProjectFlags;
use crate::source::Source;

#[derive(Args)]
pub struct Check {
    /// LLVM IR, RTL, C or C++; `-` reads standard input
    #[arg(required_unless_present = "compile_commands")]
    files: Vec<PathBuf>,
    /// How to write diagnostics
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    /// Also list the spills in loops and the large frames, worst first
    #[arg(long)]
    advice: bool,
    /// Fail if a function has more of those than in this output of `--advice --format json`
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    flags: ProjectFlags,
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
        let (project, baseline) =
            (self.flags.read()?, self.baseline.as_deref().map(Baseline::read).transpose()?);
        let files = if self.files.is_empty() { project.files() } else { self.files.clone() };
        ensure!(!files.is_empty(), "the compilation database has no file of C or C++");
        let (mut worst, mut remarks) = (Status::Success, Vec::new());
        for file in &files {
            let outcome = project.settings(file).and_then(|settings| {
                let wants_advice = self.advice || baseline.is_some();
                ensure!(
                    !wants_advice || file.as_os_str() != "-",
                    "`--advice` needs a file, and not standard input"
                );
                let compiled = Source::load(file, &settings)?.compile_quietly(&settings, |db| db.object())?;
                if wants_advice {
                    remarks.extend(advice::of_file(file, &settings)?);
                }
                Ok(compiled)
            });
            worst = worst.max(outcome.as_ref().map_or_else(Status::of, |_| Status::Success));
            match (outcome, self.format) {
                (Ok(compiled), Format::Text) => compiled.warnings.print(),
                (Ok(compiled), Format::Json) => output::print(compiled.warnings.json())?,
                (Err(error), Format::Text) => diagnostics::failure(&error),
                (Err(error), Format::Json) => output::print(diagnostics::json(file, &error))?,
            }
        }
        Ok(worst.max(self.list(remarks, baseline)?).into())
    }

    fn list(&self, mut remarks: Vec<Remark>, baseline: Option<Baseline>) -> Result<Status> {
        advice::sort(&mut remarks);
        let exceeded = baseline.map(|baseline| baseline.exceeded(&remarks)).unwrap_or_default();
        let line = |(position, remark): (usize, &Remark)| match (self.format, exceeded.get(position).copied())
        {
            (Format::Json, is_new) => remark.json(is_new),
            (Format::Text, Some(false)) => String::new(),
            (Format::Text, _) => remark.text(),
        };
        output::print(remarks.iter().enumerate().map(line).collect::<String>())?;
        if !exceeded.contains(&true) {
            return Ok(Status::Success);
        }
        diagnostics::failure(&anyhow::anyhow!(
            "there are more spills in loops or large frames than in the baseline"
        ));
        Ok(Status::Refused)
    }
}
