//! `resparc show`.

mod optimizer;

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Args, ValueEnum};
use db::Stage;
use driver::settings::Settings;

use crate::project::ProjectFlags;
use crate::source::Source;
use crate::{flags, output, traced};

#[derive(Args)]
pub struct Show {
    /// LLVM IR, RTL, C or C++; `-` reads standard input
    file: PathBuf,
    /// The stage to print, which `json` and `html` do not need
    #[arg(long, value_parser = flags::one_of(Shown::all()))]
    stage: Option<Shown>,
    /// Print RTL as this pass of the optimiser leaves it; `all` means each pass that changes it
    #[arg(long, value_name = "PASS", conflicts_with = "stage", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(db::pass_names().into_iter().chain([optimizer::EVERY_PASS])))]
    after: Option<String>,
    /// Say of each call why it was or was not inlined
    #[arg(long, conflicts_with_all = ["stage", "after"])]
    inlining: bool,
    /// Print only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    flags: ProjectFlags,
}

#[derive(Clone, Copy)]
enum Shown {
    Stage(Stage),
    Stack,
}

impl Shown {
    fn all() -> [(&'static str, Shown); Stage::ALL.len() + 1] {
        let stage = |stage: &Stage| (stage.name(), Shown::Stage(*stage));
        std::array::from_fn(|index| Stage::ALL.get(index).map_or(("stack", Shown::Stack), stage))
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// For reading
    Text,
    /// For Graphviz: the DAG, the control flow, or for `color` the interference graph
    Dot,
    /// The allocation, the stack usage or the inlining, one object to a line
    Json,
    /// One page with the stages side by side
    Html,
}

impl Show {
    pub fn run(self) -> Result<()> {
        let function = self.function.as_deref().map(|name| name.strip_prefix('@').unwrap_or(name));
        let text = match self.stage {
            _ if self.inlining => self.inlining(function)?,
            _ if let Some(pass) = &self.after => self.after(pass, function)?,
            None => self.stage(None, function)?,
            Some(Shown::Stage(stage)) => self.stage(Some(stage), function)?,
            Some(Shown::Stack) => self.stack(function)?,
        };
        output::print(text)
    }

    fn settings(&self) -> Result<Settings> {
        self.flags.read()?.settings(&self.file)
    }

    fn stack(&self, function: Option<&str>) -> Result<String> {
        let is_json = matches!(self.format, Format::Json);
        ensure!(is_json || matches!(self.format, Format::Text), "`stack` is only shown as text or JSON");
        let settings = &self.settings()?;
        let usage = Source::load(&self.file, settings)?.compile(settings, |db| db.stack_usage())?;
        crate::stack::text(&usage, function, is_json)
    }

    fn stage(&self, stage: Option<Stage>, function: Option<&str>) -> Result<String> {
        let settings = &self.settings()?;
        let source = || Source::load(&self.file, settings);
        Ok(match (self.format, stage) {
            (Format::Text | Format::Dot, None) => {
                bail!("`--stage` must name one of {}", Shown::all().map(|(name, _)| name).join(", "))
            }
            (Format::Text, Some(stage)) => source()?.compile(settings, |db| db.show(stage, function))?,
            (Format::Dot | Format::Html, Some(Stage::Parse)) => {
                bail!("the `parse` stage is only shown as text")
            }
            (Format::Dot, Some(stage)) => source()?.compile(settings, |db| db.graphs(stage, function))?,
            (Format::Json, None | Some(Stage::Color | Stage::Code)) => source()?.compile(settings, |db| {
                db.reports(function).map(|reports| pictures::json::allocations(db.text(), &reports))
            })?,
            (Format::Json, Some(stage)) => {
                bail!(
                    "`--format json` gives the allocation, and the `{}` stage has none: leave out `--stage`",
                    stage.name()
                )
            }
            (Format::Html, stage) => {
                let functions = if traced::is_c(&self.file, settings) {
                    traced::compile(&self.file, settings, |db, text| {
                        ide::c::page(db, function, text, &traced::read)
                    })?
                } else {
                    source()?.compile(settings, |db| db.page(function))?
                };
                let title = self.file.file_name().unwrap_or_default().to_string_lossy();
                pictures::page::page(&title, &functions, stage.map(Stage::name))
            }
        })
    }
}
