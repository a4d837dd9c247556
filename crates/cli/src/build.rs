//! `resparc build` and `resparc run`.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};
use db::Retention;
use driver::language::Language;
use driver::scratch;
use driver::system::System;

use crate::batch::{Batch, Form};
use crate::flags::Flags;
use crate::link::{self, Libraries};
use crate::summary::Summary;
use crate::watch::Watch;
use crate::{diagnostics, output};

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
    /// Build again whenever an input, a header or a library changes
    #[arg(long)]
    watch: bool,
    /// List the functions that were recomputed, from which stage and why
    #[arg(long)]
    explain: bool,
    /// How to write the summary and that list
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
    #[command(flatten)]
    inputs: Inputs,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// On standard error
    Text,
    /// One object for each build, on standard output
    Json,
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
    #[command(flatten)]
    libraries: Libraries,
    #[command(flatten)]
    flags: Flags,
}

impl Build {
    pub fn run(self) -> Result<()> {
        let (files, settings) = (&self.inputs.files, self.inputs.flags.settings());
        let outputs = self.outputs()?;
        let form = if self.assembly { Form::Assembly } else { Form::Object };
        let retention = if self.watch { Retention::ForEdits } else { Retention::OneShot };
        let sources: Vec<_> =
            if self.links() { self.inputs.sources().collect() } else { files.iter().collect() };
        let mut batch = Batch::new(sources, &settings, form, retention)?;
        if !self.watch {
            return self.build(&mut batch, &outputs, None);
        }

        ensure!(!files.contains(&"-".into()), "`--watch` cannot follow standard input");
        let (mut watch, mut sought) = (Watch::new(files)?, Vec::new());
        loop {
            if let Err(error) = self.build(&mut batch, &outputs, Some(&mut sought)) {
                diagnostics::failure(&error);
            }
            watch.follow(batch.headers().chain(sought.iter().map(PathBuf::as_path)), batch.unfinished());
            batch.invalidate(&watch.changes()?);
        }
    }

    fn build(&self, batch: &mut Batch, outputs: &[PathBuf], sought: Option<&mut Vec<PathBuf>>) -> Result<()> {
        batch.compile()?;
        let mut of_bitcode = Summary::default();
        if self.links() {
            let scratch = scratch::folder()?;
            let (program, summary) = self.inputs.link(batch, scratch.path(), sought)?;
            of_bitcode = summary;
            output::write_executable(&outputs[0], &fs::read(program)?)?;
        } else {
            for (path, (_, product)) in outputs.iter().zip(batch.products()) {
                output::write(path, &product.bytes)?;
            }
        }
        let summary: Summary = [batch.take_summary(), of_bitcode].into_iter().sum();
        if self.format == Format::Json {
            return output::print(summary.json(self.explain) + "\n");
        }
        let explanation = if self.explain { summary.explanation() } else { String::new() };
        _ = io::stderr().write_all(format!("{explanation}{summary}\n").as_bytes());
        Ok(())
    }

    fn links(&self) -> bool {
        !self.assembly && !self.objects
    }

    /// The program, or else a file for each input.
    fn outputs(&self) -> Result<Vec<PathBuf>> {
        let files = &self.inputs.files;
        let paths = if self.links() {
            vec![self.output.clone().unwrap_or("a.out".into())]
        } else {
            ensure!(
                self.output.is_none() || files.len() == 1,
                "`-o` names one file, but each input makes its own"
            );
            files.iter().map(|file| self.output_for(file)).collect()
        };
        let mut seen = HashSet::new();
        for path in &paths {
            ensure!(seen.insert(path), "two inputs would both be written to `{}`", path.display());
            ensure!(
                self.format == Format::Text || path != Path::new("-"),
                "`--format json` needs standard output, so `-o` must name a file"
            );
        }
        output::spare_inputs(&paths, files)?;
        Ok(paths)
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
        let (inputs, settings) = (&self.inputs, self.inputs.flags.settings());
        let mut batch = Batch::new(inputs.sources().collect(), &settings, Form::Object, Retention::OneShot)?;
        batch.compile()?;
        let (system, scratch) = (inputs.system(&batch)?, scratch::folder()?);
        ensure!(system.is_linux(), "only programs for Linux can be run, and this is for `{}`", system.triple);
        let (program, _) = inputs.link(&batch, scratch.path(), None)?;
        let status = system.execute(&program, &self.arguments)?;
        let Some(code) = status.code().or(status.signal().map(|signal| 128 + signal)) else {
            bail!("the program ended with {status}");
        };
        Ok(ExitCode::from(code as u8))
    }
}

impl Inputs {
    /// `batch` holds the files that are not for the linker alone.
    fn link(
        &self,
        batch: &Batch,
        scratch: &Path,
        sought: Option<&mut Vec<PathBuf>>,
    ) -> Result<(PathBuf, Summary)> {
        let (mut products, mut is_pic) = (batch.products().peekable(), true);
        let objects = self.files.iter().enumerate().map(|(index, file)| {
            let Some((_, product)) = products.next_if(|(source, _)| source == file) else {
                return Ok(file.clone());
            };
            is_pic &= product.is_pic;
            link::store_object(scratch, index, file, &product.bytes)
        });
        let objects = objects.collect::<Result<Vec<_>>>()?;
        let settings = self.flags.settings();
        link::program(&self.system(batch)?, &objects, &self.libraries, is_pic, &settings, scratch, sought)
    }

    /// The first compiled file decides, unless the options do.
    fn system(&self, batch: &Batch) -> Result<System> {
        let own = batch.products().next().map(|(_, product)| &*product.triple);
        System::new(&self.flags.settings().options, own)
    }

    fn sources(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| !Language::of(file).is_some_and(Language::needs_no_compiler))
    }
}
