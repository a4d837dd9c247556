//! The command line, with a module for each subcommand.

mod advice;
mod batch;
mod build;
mod cache;
mod cc;
mod check;
mod clang;
mod diagnostics;
mod flags;
mod input;
mod link;
mod llc;
mod name;
mod output;
mod project;
mod show;
mod source;
mod stack;
mod summary;
mod traced;
mod watch;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{CommandFactory, Parser};
use clap_complete::Shell;

/// An incremental SPARC compiler back end.
#[derive(Parser)]
#[command(name = "resparc", version, propagate_version = true, args_override_self = true)]
enum Command {
    /// Compile files to assembly or objects, or link them into a program
    Build(build::Build),
    /// Build a program and run it, under QEMU unless this machine is a SPARC
    Run(build::Run),
    /// Print one stage of compilation
    #[command(after_help = project::HELP)]
    Show(show::Show),
    /// Report what is wrong with files, and write nothing
    #[command(after_help = project::HELP)]
    Check(check::Check),
    /// Give the most stack that each function of a whole program can take
    #[command(after_help = project::HELP)]
    Stack(stack::Stack),
    /// Compile one file, taking llc's command line
    Llc(llc::Llc),
    /// Compile and link C, taking GCC's command line
    Cc(cc::Cc),
    /// Compile and link C++, taking GCC's command line
    #[command(name = "c++")]
    Cxx(cc::Cc),
    /// Run clang-scan-deps on a command of `c++`
    #[command(hide = true)]
    ClangScanDeps { arguments: Vec<OsString> },
    /// Serve an editor on standard input and output
    Lsp {
        /// Changes nothing; some clients always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Inspect or empty the cache of compiled functions
    #[command(subcommand)]
    Cache(cache::Command),
    /// Print a shell's completion script
    Completions { shell: Shell },
    /// Write the manual pages into a folder
    Man { folder: PathBuf },
}

pub fn main() -> ExitCode {
    let outcome = match Command::try_parse_from(arguments()) {
        Ok(command) => command.run(),
        Err(mut error) => {
            point_to_cc(&mut error);
            _ = error.print();
            return if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS };
        }
    };
    outcome.unwrap_or_else(|error| {
        diagnostics::failure(&error);
        diagnostics::Status::of(&error).into()
    })
}

impl Command {
    fn run(self) -> Result<ExitCode> {
        match self {
            Command::Build(build) => build.run()?,
            Command::Run(run) => return run.run(),
            Command::Show(show) => show.run()?,
            Command::Check(check) => return check.run(),
            Command::Stack(stack) => stack.run()?,
            Command::ClangScanDeps { arguments } => cc::scan_dependencies(arguments)?,
            Command::Llc(llc) => llc.run()?,
            Command::Cc(cc) => cc.run(false)?,
            Command::Cxx(cc) => cc.run(true)?,
            Command::Lsp { stdio: _ } => return server::run(),
            Command::Cache(cache) => cache.run()?,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Command::command(), "resparc", &mut script);
                output::print(script)?;
            }
            Command::Man { folder } => std::fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(Command::command(), &folder))
                .with_context(|| format!("cannot write to `{}`", folder.display()))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// clap would suggest `--` before an option such as `-D`.
fn point_to_cc(error: &mut clap::Error) {
    if let (ErrorKind::UnknownArgument, Some(ContextValue::String(word))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
        && project::is_for_cc(word)
    {
        let tip = "for GCC's options, such as -D and -I, use `resparc cc`";
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
}

/// As clap can read them.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if let Some(program) = arguments.first_mut() {
        let implied = name::arguments(&std::mem::replace(program, "resparc".into()));
        arguments.splice(1..1, implied);
    }
    if let [_, subcommand, rest @ ..] = &mut arguments[..]
        && subcommand == "llc"
    {
        llc::double_dashes(rest);
    }
    if let Some(subcommand @ ("show" | "check" | "stack")) = arguments.get(1).and_then(|word| word.to_str())
        && let Some(command) = Command::command().find_subcommand(subcommand)
    {
        let rest = arguments.split_off(2);
        arguments.extend(project::set_aside(rest, command));
    }
    arguments
}
