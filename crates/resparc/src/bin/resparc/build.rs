//! `resparc build` and `resparc run`.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::Args;

use crate::flags::Flags;
use crate::source::{Language, Source};
use crate::{output, report, toolchain};

#[derive(Args)]
pub struct Build {
    /// Where to write [default: a.out, or each input's name with .s or .o, in this folder]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write assembly, and do not link
    #[arg(short = 'S')]
    assembly: bool,
    /// Write objects, and do not link
    #[arg(short = 'c')]
    objects: bool,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Args)]
pub struct Run {
    #[command(flatten)]
    inputs: Inputs,
    /// For the program
    #[arg(last = true, help_heading = None)]
    arguments: Vec<OsString>,
}

#[derive(Args)]
struct Inputs {
    /// LLVM IR, RTL, C or C++; when linking, also assembly, objects and libraries
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Link with this library
    #[arg(short, value_name = "NAME")]
    libraries: Vec<String>,
    #[command(flatten)]
    flags: Flags,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let Inputs { files, flags, .. } = &self.inputs;
        if !self.assembly && !self.objects {
            let path = self.output.unwrap_or("a.out".into());
            output::spare_inputs(&path, files)?;
            let scratch = tempfile::tempdir()?;
            let program = self.inputs.link(scratch.path())?;
            return output::write_executable(&path, &fs::read(program)?);
        }

        ensure!(
            self.output.is_none() || files.len() == 1,
            "`-o` names one file, but each input makes its own"
        );
        let paths: Vec<_> = files.iter().map(|file| self.output_for(file)).collect();
        for (index, path) in paths.iter().enumerate() {
            output::spare_inputs(path, files)?;
            ensure!(
                !paths[..index].contains(path),
                "two inputs would both be written to `{}`",
                path.display()
            );
        }
        let products = all(files.iter().map(|file| {
            let source = Source::load(file, flags)?;
            source.compile(flags, |db| {
                if self.assembly { db.assembly().map(String::into_bytes) } else { db.object() }
            })
        }))?;
        paths.iter().zip(products).try_for_each(|(path, bytes)| output::write(path, &bytes))
    }

    fn output_for(&self, file: &Path) -> PathBuf {
        match (&self.output, file.file_name()) {
            (Some(path), _) => path.clone(),
            (None, Some(name)) if name != "-" => {
                Path::new(name).with_extension(if self.assembly { "s" } else { "o" })
            }
            (None, _) => "-".into(),
        }
    }
}

impl Run {
    /// A program that a signal ends gives the status that a shell would.
    pub fn run(self) -> Result<ExitCode> {
        let scratch = tempfile::tempdir()?;
        let program = self.inputs.link(scratch.path())?;
        let status = toolchain::execute(&program, &self.arguments)?;
        let Some(code) = status.code().or(status.signal().map(|signal| 128 + signal)) else {
            bail!("the program ended with {status}");
        };
        Ok(ExitCode::from(code as u8))
    }
}

impl Inputs {
    fn link(&self, scratch: &Path) -> Result<PathBuf> {
        let mut is_pic = true;
        let objects = all(self.files.iter().enumerate().map(|(index, file)| {
            if Language::of(file) == Language::Linked {
                return Ok(file.clone());
            }
            let source = Source::load(file, &self.flags)?;
            let (target, object) = source.compile(&self.flags, |db| Ok((db.target()?, db.object()?)))?;
            is_pic &= target.is_pic();
            // The linker's messages name the object, so it is called after its source.
            let path = scratch.join(format!("{index}-{}.o", file.file_name().unwrap_or_default().display()));
            fs::write(&path, object)?;
            Ok(path)
        }))?;
        let program = scratch.join("program");
        toolchain::link(&objects, &self.libraries, is_pic, &program)?;
        Ok(program)
    }
}

/// Goes on after a failure, so that every file gets its diagnostics. The last one is the caller's to report.
fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (mut values, mut failure) = (Vec::new(), None);
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(error) => _ = failure.replace(error).map(|earlier| report::failure(&earlier)),
        }
    }
    failure.map_or(Ok(values), Err)
}
