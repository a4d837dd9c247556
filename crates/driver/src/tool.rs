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
