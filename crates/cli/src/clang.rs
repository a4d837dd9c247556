//! Runs clang on a C or C++ input of `build`, `run`, `show` or `check`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use driver::language::Language;
use driver::level::Level;
use driver::llvm::{CLANG, Optimizer, relocation_option, warning_options};
use driver::settings::Settings;
use driver::system::System;
use driver::{scratch, tool};

use crate::diagnostics::FrontEnd;

/// What clang leaves beside the IR, whether or not it succeeds.
#[derive(Default)]
pub struct Notes {
    /// In colour, for a stream that strips it.
    pub messages: Vec<u8>,
    /// The files that it included, if this is `Some` beforehand.
    pub headers: Option<Vec<PathBuf>>,
}

/// The IR of a C or C++ file.
pub fn emit_ir(
    source: &Path,
    language: Language,
    settings: &Settings,
    notes: &mut Notes,
) -> Result<(Vec<u8>, FrontEnd)> {
    let level = settings.level.unwrap_or(Level::O2);
    let system = System::new(&settings.options, None)?;
    let headers = system.header_options(language.name, &[]);
    let list = notes.headers.is_some().then(scratch::file).transpose()?;
    let (program, (arguments, output)) = CLANG.start(|command| {
        command
            .args(["-S", "-emit-llvm", "-o", "-"])
            .args(system.clang_options())
            .args(headers.iter().flatten());
        command.args(level.clang_options(settings.clang_optimizes)).args(settings.debug.then_some("-g"));
        command.args(settings.warnings.iter().flat_map(|name| warning_options(name)));
        command.args(settings.no_warnings.then_some("-w"));
        command.args(settings.options.relocation_model.map(relocation_option));
        command.args(["-fcolor-diagnostics", "-x", language.name]).arg(tool::operand(source));
        let arguments = command.get_args().map(OsString::from).collect();
        if let Some(list) = &list {
            // Unlike a rule for make, this list is written even if a header is missing.
            command.args(["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"]);
            command.arg(list.path());
        }
        Ok((arguments, command.output()?))
    })?;
    notes.messages = output.stderr;
    if let Some(list) = list {
        notes.headers = Some(header_paths(&fs::read(list)?));
    }
    tool::ensure_success(&program, output.status).or_else(|failure| headers.and(Err(failure)))?;
    let optimizer = Optimizer::choose(&output.stdout, &system, level, settings.clang_optimizes);
    Ok((output.stdout, FrontEnd { path: source.into(), arguments, input: None, optimizer }))
}

/// One to a line, with a backslash before each quote and backslash.
fn header_paths(list: &[u8]) -> Vec<PathBuf> {
    let path = |line: &[u8]| {
        let mut bytes = line.iter().copied();
        let unescaped =
            || bytes.next().and_then(|byte| if byte == b'\\' { bytes.next() } else { Some(byte) });
        OsString::from_vec(std::iter::from_fn(unescaped).collect()).into()
    };
    list.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(path).collect()
}
