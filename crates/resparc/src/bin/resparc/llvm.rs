//! LLVM's own programs: clang makes IR of C and C++, and llvm-dis makes text of bitcode.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use db::{Optimization, RelocationModel};

use crate::diagnostics::FrontEnd;
use crate::flags::Flags;
use crate::language::Language;
use crate::scratch;
use crate::system::System;
use crate::tool::{self, Tool};

pub static CLANG: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_CLANG",
    names: vec!["clang-22".into(), "clang".into()],
    source: "Debian has it in the package clang-22",
    options: Vec::new(),
});

static LLVM_DIS: LazyLock<Tool> = LazyLock::new(|| Tool {
    variable: "RESPARC_LLVM_DIS",
    names: vec!["llvm-dis-22".into(), "llvm-dis".into()],
    source: "Debian has it in the package llvm-22",
    options: Vec::new(),
});

/// What clang leaves beside the IR, whether or not it succeeds.
#[derive(Default)]
pub struct Notes {
    /// In colour, for a stream that strips it.
    pub messages: Vec<u8>,
    /// The files that it included, if this is `Some` beforehand.
    pub headers: Option<Vec<PathBuf>>,
}

/// What clang is told for an optimisation level.
pub fn level_options(level: Optimization) -> &'static [&'static str] {
    match level {
        Optimization::O0 => &["-O0"],
        // At `-O0` clang would forbid inlining, and leave out the bodies of `extern inline` functions.
        Optimization::Og => &[
            "-O1",
            "-Xclang=-disable-llvm-passes",
            // A line's key instruction is mostly its store to a variable, which does not survive.
            "-gno-key-instructions",
            // Only clang's own optimiser would read what these leave out.
            "-Xclang=-disable-lifetime-markers",
            "-Xclang=-relaxed-aliasing",
            "-Xclang=-no-enable-noundef-analysis",
            // Loops then have no metadata, whose numbers a new loop would shift in every later function.
            "-fno-finite-loops",
            "-funroll-loops",
        ],
        Optimization::O1 => &["-O1"],
        Optimization::O2 => &["-O2"],
        Optimization::O3 => &["-O3"],
    }
}

/// What clang is told for one of the back end's `-W` options. It takes no limit after `-Werror=`.
pub fn warning_options(name: &str) -> Vec<String> {
    match name.split('=').collect::<Vec<_>>()[..] {
        ["error", kind, limit] if !limit.is_empty() => {
            vec![format!("-W{kind}={limit}"), format!("-Werror={kind}")]
        }
        [verb @ ("error" | "no-error"), kind, _] => vec![format!("-W{verb}={kind}")],
        [kind, _] if kind.starts_with("no-") && kind != "no-error" => vec![format!("-W{kind}")],
        _ => vec![format!("-W{name}")],
    }
}

/// The IR of a C or C++ file.
pub fn clang(
    source: &Path,
    language: Language,
    flags: &Flags,
    notes: &mut Notes,
) -> Result<(Vec<u8>, FrontEnd)> {
    let level = flags.optimization.unwrap_or(Optimization::O2);
    let system = System::new(&flags.options(db::Language::Llvm), None)?;
    let headers = system.header_options(language.name, &[]);
    let list = notes.headers.is_some().then(scratch::file).transpose()?;
    let (program, (arguments, output)) = CLANG.start(|command| {
        command
            .args(["-S", "-emit-llvm", "-o", "-"])
            .args(system.clang_options())
            .args(headers.iter().flatten());
        command.args(level_options(level)).args(flags.debug.then_some("-g"));
        command.args(flags.warnings.iter().flat_map(|name| warning_options(name)));
        command.args(flags.no_warnings.then_some("-w"));
        command.args(flags.relocation_model.map(|model| match model {
            RelocationModel::Static => "-fno-pic",
            RelocationModel::Pic => "-fPIC",
        }));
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
    Ok((
        with_language(output.stdout, language.name),
        FrontEnd { path: source.into(), arguments, input: None },
    ))
}

/// Notes in clang's IR the language that it was made from, by the name that `-x` takes.
pub fn with_language(mut ir: Vec<u8>, language: &str) -> Vec<u8> {
    ir.extend(lower::language_note(language.contains("++")).bytes());
    ir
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

pub fn disassemble(bitcode: &[u8]) -> Result<Vec<u8>> {
    LLVM_DIS.output(|command| Ok(command.stdin(tool::as_input(bitcode)?)))
}
