//! `resparc stack`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum};
use db::Database;
use driver::settings::Settings;
use driver::system::System;
use report::stack::{self, Cause, Unit, Usage};

use crate::link::routines::{self, Libgcc};
use crate::project::ProjectFlags;
use crate::source::Source;
use crate::{diagnostics, output};

#[derive(Args)]
#[command(mut_arg("level", |level| level.help("The optimisation level, as for cc [default: 0]")))]
pub struct Stack {
    /// LLVM IR, RTL, C or C++ [default: each file of `-p`]
    files: Vec<PathBuf>,
    /// Read the targets of indirect calls, the depths of recursions and the costs of outside routines from this file
    #[arg(long, value_name = "FILE")]
    assume: Option<PathBuf>,
    /// Print only the deepest path from this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Fail unless that function, or else each, has a bound of at most so many bytes
    #[arg(long, value_name = "BYTES")]
    limit: Option<u64>,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    flags: ProjectFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// For reading
    Text,
    /// One object to a line
    Json,
}

impl Stack {
    pub fn run(self) -> Result<()> {
        let mut project = self.flags.read()?;
        // A bound holds only for the code that is really built.
        project.follows_cc = true;
        let files = if self.files.is_empty() { project.files() } else { self.files.clone() };
        let settings = diagnostics::all(files.iter().map(|file| project.settings(file)))?;
        let first = settings.first().context("no input files")?;
        let mut units = diagnostics::all(files.iter().zip(&settings).map(|(file, settings)| {
            let compiled = Source::load(file, settings)?.compile_quietly(settings, Database::stack_unit)?;
            compiled.warnings.print();
            Ok(compiled.product)
        }))?;
        add_routines(&mut units, first)?;
        let mut frames = stack::link(units);
        if let Some(path) = &self.assume {
            let text =
                std::fs::read_to_string(path).with_context(|| format!("cannot read `{}`", path.display()))?;
            stack::assume(&mut frames, &text)
                .map_err(|(line, message)| anyhow!("{}:{line}: {message}", path.display()))?;
        }
        let usage = Usage::new(frames);
        let function = self.function.as_deref();
        output::print(text(&usage, function, self.format == Format::Json)?)?;

        let Some(limit) = self.limit else { return Ok(()) };
        for (frame, depth) in usage.frames.iter().zip(&usage.depths) {
            let name = frame.function.escape_debug();
            let is_checked = function.is_none_or(|function| function == frame.function);
            ensure!(!is_checked || depth.unbounded.is_empty(), "the stack of `{name}` has no bound");
            ensure!(
                !is_checked || depth.bytes <= limit,
                "`{name}` can take {} bytes of stack, and the limit is {limit}",
                depth.bytes
            );
        }
        Ok(())
    }
}

/// Of each function, or of the deepest path from one.
pub fn text(usage: &Usage, function: Option<&str>, is_json: bool) -> Result<String> {
    let all = 0..usage.frames.len();
    let functions: Vec<_> = match function {
        None => all.collect(),
        Some(name) => {
            let first =
                all.filter(|&id| usage.frames[id].function == name).max_by_key(|&id| usage.depths[id].bytes);
            usage.path(first.with_context(|| format!("no function named `{name}` is defined"))?).collect()
        }
    };
    let functions = functions.into_iter();
    Ok(if is_json { pictures::json::stack_usage(usage, functions) } else { usage.table(functions) })
}

/// Those that the program calls, if its link would take resparc's.
fn add_routines(units: &mut Vec<Unit>, settings: &Settings) -> Result<()> {
    let system = System::new(&settings.options, None)?;
    if !system.is_embedded() || Libgcc::new(&system, &[]).is_suitable {
        return Ok(());
    }
    let (mut left, options) =
        (runtime::routines(&system.target), routines::options_for(&system, &settings.options));
    left.retain(|routine| {
        !units.iter().flat_map(|unit| &unit.exports).any(|export| export.name == routine.name)
    });
    let mut searched = 0;
    while searched < units.len() {
        let calls = units[searched..].iter().flat_map(|unit| &unit.frames).flat_map(|frame| &frame.calls);
        let is_called = |name: &String| {
            calls.clone().any(|call| matches!(&call.callee, Err(Cause::External(callee)) if callee == name))
        };
        let called = left.extract_if(.., |routine| is_called(&routine.name)).collect();
        searched = units.len();
        units.extend(
            routines::compile(called, &options, Database::stack_unit)?.into_iter().map(|(_, unit)| unit),
        );
    }
    Ok(())
}
