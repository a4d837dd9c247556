//! The outside programs, which do what is not a back end's job.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use db::{Optimization, RelocationModel};
use signal_hook::consts::SIGINT;

use crate::flags::Flags;
use crate::scratch;
use crate::source::Language;
use crate::system::System;

pub struct Tool {
    /// Names another program to use.
    pub variable: &'static str,
    /// In order of preference.
    pub names: Vec<OsString>,
    /// Where to get it.
    pub source: &'static str,
    /// What it is always told first.
    pub options: Vec<String>,
}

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

#[derive(Args)]
pub struct Libraries {
    /// Link with this library
    #[arg(short = 'l', value_name = "NAME")]
    names: Vec<String>,
    /// Look for libraries in this folder first
    #[arg(short = 'L', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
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

/// The IR of a C or C++ file.
pub fn clang(source: &Path, flags: &Flags, notes: &mut Notes) -> Result<Vec<u8>> {
    let level = flags.optimization.unwrap_or(Optimization::O2);
    let system = System::new(&flags.options(db::Language::Llvm), None)?;
    let headers = system.header_options(if Language::of(source) == Language::Cxx { "c++" } else { "c" });
    let list = notes.headers.is_some().then(scratch::file).transpose()?;
    let (program, output) = CLANG.start(|command| {
        command
            .args(["-S", "-emit-llvm", "-o", "-"])
            .args(system.clang_options())
            .args(headers.iter().flatten());
        command.args(level_options(level)).args(flags.debug.then_some("-g"));
        command.args(flags.relocation_model.map(|model| match model {
            RelocationModel::Static => "-fno-pic",
            RelocationModel::Pic => "-fPIC",
        }));
        if let Some(list) = &list {
            // Unlike a rule for make, this list is written even if a header is missing.
            command.args(["-Xclang", "-sys-header-deps", "-Xclang", "-header-include-file", "-Xclang"]);
            command.arg(list.path());
        }
        command.arg("-fcolor-diagnostics").arg(operand(source)).output()
    })?;
    notes.messages = output.stderr;
    if let Some(list) = list {
        notes.headers = Some(header_paths(&fs::read(list)?));
    }
    check(&program, output.status).or_else(|failure| headers.and(Err(failure)))?;
    Ok(output.stdout)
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
    LLVM_DIS.output(|command| Ok(command.stdin(as_input(bitcode)?)))
}

/// For a program's standard input. A pipe would need a thread to fill it.
pub fn as_input(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// The linker's messages name the object, so it is called after its source.
pub fn store_object(scratch: &Path, index: usize, source: &Path, object: &[u8]) -> Result<PathBuf> {
    let path = scratch.join(format!("{index}-{}.o", source.file_name().unwrap_or_default().display()));
    fs::write(&path, object).with_context(|| format!("cannot write `{}`", path.display()))?;
    Ok(path)
}

/// Gives the program, which is in `scratch`. If `sought` is `Some`, it gets the files outside `scratch` that the linker
/// read or looked for, whether or not the link succeeds.
pub fn link(
    system: &System,
    inputs: &[PathBuf],
    libraries: &Libraries,
    is_pic: bool,
    scratch: &Path,
    sought: Option<&mut Vec<PathBuf>>,
) -> Result<PathBuf> {
    let (program, is_logged) = (scratch.join("program"), sought.is_some());
    let (linker, output) = system.gcc(false).start(|command| {
        command.args(inputs.iter().map(|input| operand(input))).arg("-o").arg(&program);
        command.args((!is_pic).then_some("-no-pie"));
        command.args(libraries.folders.iter().flat_map(|folder| ["-L".into(), operand(folder)]));
        command.args(libraries.names.iter().map(|name| format!("-l{name}")));
        // IR does not say which language it came from.
        if system.is_linux() {
            command.args(["-shared-libgcc", "-Wl,--as-needed", "-lstdc++", "-lm", "-latomic"]);
        }
        if is_logged {
            // Unlike a rule for make, this log has the misses too, and outlives a failure.
            command.arg("-Wl,--verbose").env("LC_ALL", "C").env("TMPDIR", scratch);
        }
        command.stderr(Stdio::inherit()).output()
    })?;
    if let Some(sought) = sought {
        *sought = attempted_paths(&output.stdout).filter(|path| !path.starts_with(scratch)).collect();
    }
    check(&linker, output.status).map(|()| program)
}

fn attempted_paths(log: &[u8]) -> impl Iterator<Item = PathBuf> {
    log.split(|&byte| byte == b'\n').filter_map(|line| {
        let rest = line.strip_prefix(b"attempt to open ")?;
        let path = rest.strip_suffix(b" succeeded").or(rest.strip_suffix(b" failed"))?;
        Some(OsString::from_vec(path.into()).into())
    })
}

pub fn execute(system: &System, program: &Path, arguments: &[OsString]) -> Result<ExitStatus> {
    if cfg!(target_arch = "sparc64") {
        return Ok(Command::new(program).args(arguments).status()?);
    }
    Ok(system.emulator().start(|command| command.arg(program).args(arguments).status())?.1)
}

/// Keeps a file's name from being read as an option or a response file.
fn operand(path: &Path) -> PathBuf {
    let is_ambiguous = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_ambiguous { Path::new(".").join(path) } else { path.to_owned() }
}

fn check(program: &OsStr, status: ExitStatus) -> Result<()> {
    // Ctrl-C reaches the program too, and its end may be noticed first.
    if status.signal() == Some(SIGINT) {
        scratch::interrupt();
    }
    ensure!(status.success(), "`{}` failed ({status})", program.display());
    Ok(())
}

impl Tool {
    /// What it writes to standard output. Its messages go straight to the user.
    pub fn output(&self, prepare: impl Fn(&mut Command) -> io::Result<&mut Command>) -> Result<Vec<u8>> {
        let (program, output) = self.start(|command| prepare(command)?.stderr(Stdio::inherit()).output())?;
        check(&program, output.status)?;
        Ok(output.stdout)
    }

    /// It shares the user's input and output.
    pub fn run(&self, prepare: impl Fn(&mut Command) -> io::Result<&mut Command>) -> Result<()> {
        let (program, status) = self.start(|command| prepare(command)?.status())?;
        check(&program, status)
    }

    /// Also says which program ran.
    pub fn start<T>(&self, run: impl Fn(&mut Command) -> io::Result<T>) -> Result<(OsString, T)> {
        let Tool { variable, names, source, options } = self;
        let names = std::env::var_os(variable).map_or_else(|| names.clone(), |name| vec![name]);
        for name in &names {
            match run(Command::new(name).args(options)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error).context(format!("cannot run `{}`", name.display())),
                Ok(result) => return Ok((name.clone(), result)),
            }
        }
        bail!("`{}` is not installed; {source}, or {variable} can name another", names[0].display())
    }
}
