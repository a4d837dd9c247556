//! `resparc show`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueEnum};
use db::Stage;

use crate::flags::{self, Flags};
use crate::output;
use crate::source::Source;

#[derive(Args)]
pub struct Show {
    /// LLVM IR, RTL, C or C++; `-` reads standard input
    file: PathBuf,
    /// The stage to print, which `json` and `html` do not need
    #[arg(long, value_parser = flags::one_of(Stage::ALL.map(|stage| (stage.name(), stage))))]
    stage: Option<Stage>,
    /// Print only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For reading
    Text,
    /// For Graphviz: the DAG, the control flow, or for `color` the interference graph
    Dot,
    /// The allocation, one object to a function and a line
    Json,
    /// One page with the stages side by side
    Html,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let function = self.function.as_deref().map(|name| name.strip_prefix('@').unwrap_or(name));
        let (flags, source) = (&self.flags, || Source::load(&self.file, &self.flags));
        let text = match (self.format, self.stage) {
            (Format::Text | Format::Dot, None) => {
                bail!("`--stage` must name one of {}", Stage::ALL.map(Stage::name).join(", "))
            }
            (Format::Text, Some(stage)) => source()?.compile(flags, |db| db.show(stage, function))?,
            (Format::Dot | Format::Html, Some(Stage::Parse)) => {
                bail!("the `parse` stage is only shown as text")
            }
            (Format::Dot, Some(stage)) => source()?.compile(flags, |db| db.graphs(stage, function))?,
            (Format::Json, None | Some(Stage::Color | Stage::Code)) => source()?.compile(flags, |db| {
                db.reports(function).map(|reports| pictures::json::allocations(db.text(), &reports))
            })?,
            (Format::Json, Some(stage)) => {
                bail!(
                    "`--format json` gives the allocation, and the `{}` stage has none: leave out `--stage`",
                    stage.name()
                )
            }
            (Format::Html, stage) => source()?.compile(flags, |db| {
                let title = self.file.file_name().unwrap_or_default().to_string_lossy();
                let functions = db.page(function)?;
                Ok(pictures::page::page(&title, db.text(), &functions, stage.map(Stage::name)))
            })?,
        };
        output::write(Path::new("-"), text.as_bytes())
    }
}
