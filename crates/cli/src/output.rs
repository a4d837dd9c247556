//! Writes files so that a failure leaves the earlier one intact.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use driver::scratch;

/// To standard output. A reader that has gone is no error.
pub fn print(bytes: impl AsRef<[u8]>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

/// `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o666)
}

pub fn write_executable(path: &Path, bytes: &[u8]) -> Result<()> {
    write_with_mode(path, bytes, 0o777)
}

pub fn spare_inputs<'a>(
    outputs: impl IntoIterator<Item = &'a PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<()> {
    let real = |path: &PathBuf| path.is_file().then(|| path.canonicalize().ok())?;
    let inputs: HashSet<_> = inputs.into_iter().filter_map(real).collect();
    match outputs.into_iter().find(|output| real(output).is_some_and(|output| inputs.contains(&output))) {
        Some(output) => bail!("the output would replace the input `{}`", output.display()),
        None => Ok(()),
    }
}

fn write_with_mode(path: &Path, bytes: &[u8], mode: u32) -> Result<()> {
    if path == Path::new("-") {
        return print(bytes);
    }
    replace(path, bytes, mode).with_context(|| format!("cannot write `{}`", path.display()))
}

fn replace(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    // Renaming would put a plain file in the place of a device, a pipe or a link.
    if path.exists() && !path.is_file() {
        return fs::write(path, bytes);
    }
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path).canonicalize()?;
    let file = scratch::file_in(&folder, fs::Permissions::from_mode(mode));
    // The temporary name in the error would only confuse.
    let mut file = file.map_err(|error| error.kind())?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(&path)?;
    Ok(())
}
