//! Links a program, through the system's GCC.

mod archive;
pub mod bitcode;
pub mod image;
pub mod routines;

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result};
use clap::Args;
use db::RelocationModel;
use driver::settings::Settings;
use driver::system::System;
use driver::tool::{self, operand};

use crate::summary::Summary;

#[derive(Args)]
pub struct Libraries {
    /// Link with this library
    #[arg(short = 'l', value_name = "NAME")]
    names: Vec<String>,
    /// Look for libraries in this folder first
    #[arg(short = 'L', value_name = "FOLDER")]
    folders: Vec<PathBuf>,
}

/// Gives the program, which is in `scratch`, and the work on any bitcode. If `sought` is `Some`, it gets the files outside `scratch` that the linker
/// read or looked for, whether or not the link succeeds.
pub fn program(
    system: &System,
    inputs: &[PathBuf],
    libraries: &Libraries,
    is_pic: bool,
    settings: &Settings,
    scratch: &Path,
    sought: Option<&mut Vec<PathBuf>>,
) -> Result<(PathBuf, Summary)> {
    let (program, is_logged) = (scratch.join("program"), sought.is_some());
    let mut inputs: Vec<OsString> = inputs.iter().map(|input| operand(input).into()).collect();
    let summary = bitcode::replace(&mut inputs, settings, scratch)?;
    let routines = routines::arguments(system, &settings.options, &inputs, scratch)?;
    let (linker, output) = system.gcc(false).start(|command| {
        command.args(&routines.before).args(&inputs).arg("-o").arg(&program);
        let is_static = settings.options.relocation_model == Some(RelocationModel::Static);
        command.args((!is_pic || is_static).then_some("-no-pie"));
        // These two are for the inputs that are assembly.
        command.args(is_static.then_some("-fno-pic")).args(settings.debug.then_some("-g"));
        command.args(libraries.folders.iter().flat_map(|folder| ["-L".into(), operand(folder)]));
        command.args(libraries.names.iter().map(|name| format!("-l{name}"))).args(&routines.after);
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
    tool::ensure_success(&linker, output.status)?;
    image::check(system, &fs::read(&program)?).map(|()| (program, summary))
}

fn attempted_paths(log: &[u8]) -> impl Iterator<Item = PathBuf> {
    log.split(|&byte| byte == b'\n').filter_map(|line| {
        let rest = line.strip_prefix(b"attempt to open ")?;
        let path = rest.strip_suffix(b" succeeded").or(rest.strip_suffix(b" failed"))?;
        Some(OsString::from_vec(path.into()).into())
    })
}

/// The linker's messages name the object, so it is called after its source.
pub fn store_object(scratch: &Path, index: usize, source: &Path, object: &[u8]) -> Result<PathBuf> {
    let path = scratch.join(format!("{index}-{}.o", source.file_name().unwrap_or_default().display()));
    fs::write(&path, object).with_context(|| format!("cannot write `{}`", path.display()))?;
    Ok(path)
}
