//! Has clang translate a C or C++ input.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use anyhow::Result;
use driver::language::Language;
use driver::level::Level;
use driver::llvm::{Optimizer, relocation_option, warning_options};
use driver::settings::Settings;
use driver::system::System;
use driver::tool;
use frontend::{Input, Job, Session, Translation};

use crate::diagnostics::FrontEnd;

/// What clang leaves beside the IR, whether or not it succeeds.
#[derive(Default)]
pub struct Notes {
    /// In colour, for a stream that strips it.
    pub messages: Vec<u8>,
    pub wants_headers: bool,
    /// The files that it included, if they are wanted.
    pub headers: Vec<PathBuf>,
}

/// For `build`, `run`, `show` and `check`.
pub fn emit_ir(
    source: &Path,
    language: Language,
    settings: &Settings,
    session: &mut Session,
    notes: &mut Notes,
) -> Result<(Vec<u8>, FrontEnd)> {
    let level = settings.level.unwrap_or(Level::O2);
    let system = System::new(&settings.options, None)?;
    let headers =
        system.headers_under(&settings.front_end.options, language.name, &settings.front_end.sysroot);
    let mut options: Vec<OsString> = system.clang_options().into_iter().map(Into::into).collect();
    options.extend(headers.iter().flatten().cloned());
    options.extend(level.clang_options(settings.clang_optimizes).into_iter().map(Into::into));
    options.extend(settings.front_end.options.iter().cloned());
    options.extend(settings.debug.then(|| "-g".into()));
    options.extend(settings.warnings.iter().flat_map(|name| warning_options(name)).map(Into::into));
    options.extend(settings.no_warnings.then(|| "-w".into()));
    options.extend(settings.options.relocation_model.map(|model| relocation_option(model).into()));
    options.extend(["-Qunused-arguments", "-fcolor-diagnostics"].map(Into::into));
    let job = Job {
        options,
        language: language.name,
        path: tool::operand(source),
        input: Input::File,
        clang_optimizes: settings.clang_optimizes && level != Level::O0,
        lists_headers: notes.wants_headers,
        is_stopped: None,
    };
    let (ir, front_end) =
        translate(job, &system, level, session, notes).or_else(|failure| headers.and(Err(failure)))?;
    Ok((ir, FrontEnd { path: source.into(), ..front_end }))
}

pub fn translate(
    job: Job,
    system: &System,
    level: Level,
    session: &mut Session,
    notes: &mut Notes,
) -> Result<(Vec<u8>, FrontEnd)> {
    let Translation { ir, messages, headers, work } = session.translate(job.clone())?;
    (notes.messages, notes.headers) = (messages, headers);
    let ir = ir?;
    let optimizer = Optimizer::choose(&ir, system, level, job.clang_optimizes);
    Ok((ir, FrontEnd { path: job.path.clone(), job, optimizer, work }))
}

/// clang's messages come through a pipe, so it cannot tell by itself. The user's own options must follow this.
pub fn color_option() -> Option<&'static str> {
    let is_wanted = anstream::AutoStream::choice(&std::io::stderr()) != anstream::ColorChoice::Never;
    (is_wanted && std::io::stderr().is_terminal()).then_some("-fcolor-diagnostics")
}
