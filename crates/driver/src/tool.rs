//! Runs an outside program, which does what is not a back end's job.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use anyhow::{Context, Result, bail, ensure};
use signal_hook::consts::SIGINT;

use crate::scratch;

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

impl Tool {
    /// What it writes to standard output. Its messages go straight to the user.
    pub fn output(&self, prepare: impl Fn(&mut Command) -> io::Result<&mut Command>) -> Result<Vec<u8>> {
        let (program, output) = self.start(|command| prepare(command)?.stderr(Stdio::inherit()).output())?;
        ensure_success(&program, output.status)?;
        Ok(output.stdout)
    }

    /// It shares the user's input and output.
    pub fn run(&self, prepare: impl Fn(&mut Command) -> io::Result<&mut Command>) -> Result<()> {
        let (program, status) = self.start(|command| prepare(command)?.status())?;
        ensure_success(&program, status)
    }

    /// The program that would run, and its options.
    pub fn start_of_command(&self) -> Vec<OsString> {
        let names = self.candidates();
        let program = names.iter().find_map(|name| which::which(locate(name)?).ok());
        let program = program.map_or_else(|| names[0].clone(), PathBuf::into_os_string);
        [program].into_iter().chain(self.options.iter().map(Into::into)).collect()
    }

    fn candidates(&self) -> Vec<OsString> {
        std::env::var_os(self.variable).map_or_else(|| self.names.clone(), |name| vec![name])
    }

    /// Also says which program ran.
    pub fn start<T>(&self, run: impl Fn(&mut Command) -> io::Result<T>) -> Result<(OsString, T)> {
        let (Tool { variable, source, options, .. }, names) = (self, self.candidates());
        for name in &names {
            let Some(program) = locate(name) else { continue };
            match run(Command::new(program).args(options)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => return Err(error).context(format!("cannot run `{}`", name.display())),
                Ok(result) => return Ok((name.clone(), result)),
            }
        }
        bail!("`{}` is not installed; {source}, or {variable} can name another", names[0].display())
    }
}

/// Passes over the links to resparc, which may bear the name of the very GCC that it needs.
fn locate(name: &OsStr) -> Option<OsString> {
    if !name.as_encoded_bytes().ends_with(b"cc") && !name.as_encoded_bytes().ends_with(b"++") {
        return Some(name.into());
    }
    let own = std::env::current_exe().ok();
    let mut found = which::which_all(name).ok()?;
    found.find(|path| path.canonicalize().ok() != own).map(PathBuf::into_os_string)
}

/// Whether a word of a command that runs in this folder leads to resparc, perhaps through a link of another name.
pub fn is_resparc(program: &str, folder: &Path) -> bool {
    let is_named =
        |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"resparc"));
    let found = || which::which_in(program, std::env::var_os("PATH"), folder).ok()?.canonicalize().ok();
    is_named(program.as_ref()) || found().is_some_and(|path| is_named(&path))
}

/// For a program's standard input. A pipe would need a thread to fill it.
pub fn as_input(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// Keeps a file's name from being read as an option or a response file.
pub fn operand(path: &Path) -> PathBuf {
    let is_ambiguous = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_ambiguous { Path::new(".").join(path) } else { path.to_owned() }
}

pub fn ensure_success(program: &OsStr, status: ExitStatus) -> Result<()> {
    // Ctrl-C reaches the program too, and its end may be noticed first.
    if status.signal() == Some(SIGINT) {
        scratch::interrupt();
    }
    ensure!(status.success(), "`{}` failed ({status})", program.display());
    Ok(())
}
