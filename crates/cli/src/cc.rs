//! `resparc cc` and `resparc c++`: clang is the front end, and the system's GCC assembles and links.

mod linking;
mod other_tools;
mod side_files;
mod specs;

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::{self, Read, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Stdio;

use anstream::ColorChoice;
use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use db::{Database, Diagnostic, FramePointer, RelocationModel, Retention};
use driver::gcc::{Goal, Input, Request};
use driver::language::Kind;
use driver::level::Level;
use driver::llvm::CLANG;
use driver::settings::Settings;
use driver::system::System;
use driver::tool;
use driver::{response, scratch};
use frontend::{Job, Session};

pub use self::other_tools::scan_dependencies;
use crate::batch::Form;
use crate::clang::{self, Notes};
use crate::source::{Compiled, Source};
use crate::summary::Summary;
use crate::{cache, diagnostics, output};

const HELP: &str = "\
Compiles C and C++ for SPARC, taking GCC's command line

Usage: resparc cc|c++ [OPTION...] FILE...

  -c, -S, -E       Stop at an object, at assembly, or after preprocessing
  -o FILE          Where to write
  -x LANGUAGE      The language of the files that follow
  -m32, -m64       32-bit or 64-bit code [default: 64-bit]
  --target=TRIPLE  The system, such as sparc-unknown-elf or sparc-rtems6 [default: Linux]
  -mcpu=CPU        The processor, such as leon3 or niagara4
  -Wa,... -Wl,...  Options for the assembler and the linker
  @FILE            More arguments
  --explain        List the functions that were compiled, and why
  --verify         Check each function's RTL and register allocation
  --clang-optimizer
                   Give C and C++ to clang's optimiser in place of resparc's
  --optimize       Run the optimiser on LLVM IR and RTL too
  --pass-limit N   Stop the optimiser after so many steps, to find a faulty pass

GCC's other options work too. One that resparc cannot honour is refused by name.
";

#[derive(Args)]
#[command(disable_help_flag = true, disable_version_flag = true)]
pub struct Cc {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

struct Driver {
    request: Request,
    system: System,
    is_cxx: bool,
}

impl Cc {
    pub fn run(self, is_cxx: bool) -> Result<()> {
        self.driver(is_cxx)?.run()
    }

    fn driver(self, is_cxx: bool) -> Result<Driver> {
        let request = Request::parse(response::expand(self.arguments, &mut |path| fs::read(path))?, is_cxx)?;
        request.colors.into_iter().for_each(ColorChoice::write_global);
        Driver::new(request, is_cxx)
    }
}

impl Driver {
    fn new(mut request: Request, is_cxx: bool) -> Result<Driver> {
        let Settings { options, jobs, .. } = &mut request.settings;
        *jobs = jobs_in_environment()?;
        let system = System::new(options, None)?;
        // GCC's defaults, which its assembler and linker assume of IR inputs too.
        options.cpu.clone_from(&system.cpu);
        if system.is_linux() {
            options.relocation_model.get_or_insert(RelocationModel::Pic);
        }
        Ok(Driver { request, system, is_cxx })
    }

    /// Does a step of one input's compile with the options that `-specs=` gives it.
    fn under_specs<T>(&self, input: &Input, step: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        if !self.request.options.iter().any(|words| specs::is_specs(&words[0])) {
            return step(self);
        }
        let language = match input.kind {
            Kind::Ir(_) => "c",
            _ => self.language(input).trim_end_matches("-header"),
        };
        let options = specs::expand(&self.system.gcc(self.is_cxx), &self.request.options, language)?;
        let driver = Request::parse(options.concat(), self.is_cxx).and_then(|mut request| {
            // The names of side files depend on the inputs.
            request.operands = self.request.operands.clone();
            Driver::new(request, self.is_cxx)
        });
        step(&driver.context("`-specs=` changes the compile")?)
    }

    fn run(&self) -> Result<()> {
        let request = &self.request;
        if let Some(question) = &request.question {
            return output::print(self.answer(question)?);
        }
        let links_options = request.goal == Goal::Program && !request.operands.is_empty();
        if request.inputs().next().is_none() && !links_options {
            ensure!(request.is_verbose || request.is_dry_run, "no input files");
            return Ok(io::stderr().write_all(&self.answer("--version".as_ref())?)?);
        }
        if request.is_dry_run {
            return self.print_commands();
        }
        output::spare_inputs(&request.output, request.inputs().map(|input| &input.path))?;
        if request.goal == Goal::FrontEnd {
            return self.run_front_end();
        }
        ensure!(
            !request.inputs().any(|input| input.is_standard_input() && input.kind == Kind::Linked),
            "standard input needs `-x` to name its language, or `-E`"
        );
        let only_headers = request.inputs().map(|input| input.kind == Kind::Header).min() == Some(true);
        if request.goal == Goal::Program && !only_headers { self.link() } else { self.translate_each() }
    }

    fn answer(&self, question: &OsStr) -> Result<Vec<u8>> {
        let ask_clang =
            |question: &OsStr| CLANG.output(|command| Ok(command.args(self.front_end()).arg(question)));
        Ok(match &*question.to_string_lossy() {
            "--help" => HELP.into(),
            "-dumpmachine" => format!("{}\n", self.system.triple).into(),
            // Build systems take the first version for that of the language's compiler.
            "--version" => {
                let own = concat!(" (resparc ", env!("CARGO_PKG_VERSION"), ")\n");
                String::from_utf8_lossy(&ask_clang(question)?).replacen('\n', own, 1).into()
            }
            "-dumpfullversion" => ask_clang("-dumpversion".as_ref())?,
            "-dumpversion" | "-print-resource-dir" | "-print-file-name=include" => ask_clang(question)?,
            _ => self
                .system
                .gcc(false)
                .output(|command| Ok(command.args(self.linker_options()).arg(question)))?,
        })
    }

    fn run_front_end(&self) -> Result<()> {
        let is_read = |input: &&Input| match input.kind {
            Kind::Source | Kind::Header | Kind::AssemblyWithMacros => true,
            Kind::Linked | Kind::Assembly | Kind::Ir(_) => input.is_standard_input(),
        };
        let inputs = self.used_inputs(is_read)?;
        let texts = diagnostics::all(
            inputs.iter().map(|input| self.under_specs(input, |driver| driver.clang(input, &[]))),
        )?;
        match &self.request.output {
            _ if self.request.front_end.iter().any(|option| option == "-fsyntax-only") => Ok(()),
            path => output::write(path.as_deref().unwrap_or("-".as_ref()), &texts.concat()),
        }
    }

    fn translate_each(&self) -> Result<()> {
        let to_assembly = self.request.goal == Goal::Assembly;
        let inputs = self.used_inputs(|input| match input.kind {
            Kind::Linked => false,
            Kind::Assembly => !to_assembly,
            _ => true,
        })?;
        diagnostics::all(inputs.iter().map(|input| {
            let path = self.request.output.clone().unwrap_or_else(|| match input.kind {
                Kind::Header => input.path.with_added_extension("gch"),
                Kind::Source if self.request.emits_llvm => {
                    input.renamed(if to_assembly { "ll" } else { "bc" })
                }
                _ => input.renamed(if to_assembly { "s" } else { "o" }),
            });
            output::spare_inputs([&path], [&input.path])?;
            output::write(&path, &self.translate(input)?)
        }))?;
        Ok(())
    }

    /// Warns of the others, as GCC does.
    fn used_inputs(&self, is_used: impl Fn(&&Input) -> bool) -> Result<Vec<&Input>> {
        let (used, unused): (Vec<_>, Vec<_>) = self.request.inputs().partition(is_used);
        for Input { path, .. } in unused {
            path.metadata().with_context(|| format!("cannot read `{}`", path.display()))?;
            diagnostics::warning(&format!(
                "`{}` is unused, as the build stops before it is needed",
                path.display()
            ));
        }
        ensure!(
            self.request.output.is_none() || used.len() <= 1,
            "`-o` names one file, but with `-c`, `-S` or `-E` each input makes its own"
        );
        Ok(used)
    }

    /// Assembly if that is the goal, or else an object. A header is precompiled.
    fn translate(&self, input: &Input) -> Result<Vec<u8>> {
        self.under_specs(input, |driver| driver.run_steps(input))
    }

    fn run_steps(&self, input: &Input) -> Result<Vec<u8>> {
        let stops_at_assembly = self.request.goal == Goal::Assembly;
        let needs_assembly = stops_at_assembly || self.request.uses_gnu_as();
        if input.kind == Kind::Source {
            let extension = if input.language.contains("++") { "ii" } else { "i" };
            self.save_temporary(input, extension, || self.clang(input, &["-E", "-w"]))?;
        }
        let assembly = match input.kind {
            Kind::Source if self.request.emits_llvm => {
                return self
                    .clang(input, &[if stops_at_assembly { "-S" } else { "-c" }, "-emit-llvm", "-o", "-"]);
            }
            Kind::Ir(_) if self.request.emits_llvm => {
                bail!("`-emit-llvm` works only on C and C++, and not on `{}`", input.path.display())
            }
            Kind::Header => return self.clang(input, &["-o", "-"]),
            Kind::Assembly | Kind::Linked => return self.assemble(input, None),
            Kind::AssemblyWithMacros => self.clang(input, &["-E"])?,
            Kind::Source | Kind::Ir(_) if needs_assembly => self.compile(input, Form::Assembly)?,
            Kind::Source | Kind::Ir(_) => return self.compile(input, Form::Object),
        };
        if stops_at_assembly {
            return Ok(assembly);
        }
        self.save_temporary(input, "s", || Ok(assembly.clone()))?;
        self.assemble(input, Some(&assembly))
    }

    fn compile(&self, input: &Input, form: Form) -> Result<Vec<u8>> {
        let mut session = cache::session(Retention::OneShot);
        let bytes =
            self.source(input, &mut session).and_then(|source| self.compile_source(input, source, form));
        cache::settle_session(&mut session);
        // Freeing takes a while, and the process need not wait for it.
        rayon::spawn(|| drop(session));
        bytes
    }

    fn source(&self, input: &Input, session: &mut Session) -> Result<Source> {
        match input.kind {
            Kind::Ir(_) if self.request.probes_stack => bail!(
                "`-fstack-clash-protection` works only on C and C++; in `{}`, give each function \
                 `\"probe-stack\"=\"inline-asm\"`, or in RTL `@probe_stack`",
                input.path.display()
            ),
            Kind::Ir(db::Language::Rtl) if let Some(option) = self.request.instrumentation() => {
                bail!("`{option}` works only on C and C++, and `{}` is RTL", input.path.display())
            }
            Kind::Ir(language) => Source::read(&input.path, language, &self.request.settings),
            _ => {
                let (mut job, headers) = self.job(input)?;
                job.options.splice(..0, clang::color_option().map(Into::into));
                let mut notes = Notes::default();
                let translated = clang::translate(job, &self.system, self.level(), session, &mut notes);
                _ = io::stderr().write_all(&notes.messages);
                let (ir, front_end) = translated.or_else(|failure| headers.and(Err(failure)))?;
                Source::from_clang(ir, input.language, front_end)
            }
        }
    }

    fn level(&self) -> Level {
        self.request.settings.level.unwrap_or(Level::O0)
    }

    fn compile_source(&self, input: &Input, mut source: Source, form: Form) -> Result<Vec<u8>> {
        if self.request.records_options {
            let words = self.request.options.concat().join(" ".as_ref());
            source.record(
                &[concat!("resparc ", env!("CARGO_PKG_VERSION"), " ").as_bytes(), words.as_encoded_bytes()]
                    .concat(),
            );
        }
        // In C, each function says so itself.
        let keeps_frame_pointer = self.request.keeps_frame_pointer && matches!(input.kind, Kind::Ir(_));
        let mut settings = self.request.settings.clone();
        settings.options.frame_pointer = keeps_frame_pointer.then_some(FramePointer::All);
        let Compiled { product: (bytes, stack_usage), summary, warnings } =
            source.compile_quietly(&settings, |db| {
                let is_commented = self.request.comments_assembly && matches!(form, Form::Assembly);
                let (bytes, name) = (
                    if is_commented { commented_assembly(db)? } else { form.of(db)? },
                    input.path.to_string_lossy(),
                );
                Ok((bytes, self.request.reports_stack.then(|| db.stack_usage_file(&name)).transpose()?))
            })?;
        warnings.print();
        if let Some(text) = stack_usage {
            output::write(&self.request.side_file(input, "su"), text.as_bytes())?;
        }
        if let Some(option) =
            self.request.profiling.first().filter(|_| self.request.explains && self.level() != Level::O0)
        {
            let note = format!(
                "{}: clang's optimiser ran in place of resparc's, for `{option}`\n",
                input.path.display()
            );
            _ = io::stderr().write_all(note.as_bytes());
        }
        self.explain(&summary);
        Ok(bytes)
    }

    fn clang(&self, input: &Input, action: &[&str]) -> Result<Vec<u8>> {
        let (job, headers) = self.job(input)?;
        let output = CLANG.output(|command| {
            let stdin = match &job.input {
                frontend::Input::Standard(text) => tool::as_input(text)?.into(),
                _ => Stdio::inherit(),
            };
            Ok(command.args(&job.options).args(action).args(["-x", job.language]).arg(&job.path).stdin(stdin))
        });
        output.or_else(|failure| headers.and(Err(failure)))
    }

    /// Also gives what kept the system's headers from being found, which explains a failure better than clang can.
    fn job(&self, input: &Input) -> Result<(Job, Result<()>)> {
        let dependencies = self.dependency_options(input)?;
        let language = self.language(input);
        let headers = self.system.headers_under(&self.request.front_end, language, &self.request.sysroot);
        let mut options = self.front_end();
        options.extend(dependencies.into_iter().chain(headers.iter().flatten().cloned()));
        options.extend(self.request.is_verbose.then(|| "-v".into()));
        options.extend(self.coverage_options(input)?);
        let mut source = frontend::Input::File;
        if input.is_standard_input() || input.path == Path::new("/dev/stdin") {
            // It is kept, since clang runs again to place the back end's diagnostics.
            let mut text = Vec::new();
            io::stdin().read_to_end(&mut text).context("cannot read `<stdin>`")?;
            source = frontend::Input::Standard(text.into());
        }
        let clang_optimizes = self.request.settings.clang_optimizes && self.level() != Level::O0;
        let job = Job {
            options,
            language,
            path: input.path.clone(),
            input: source,
            clang_optimizes,
            lists_headers: false,
            is_stopped: None,
        };
        Ok((job, headers.map(drop)))
    }

    /// Unless `-x` says otherwise, standard input is preprocessed as the driver's own language.
    fn language(&self, input: &Input) -> &'static str {
        let own = if self.is_cxx { "c++" } else { "c" };
        if input.kind == Kind::Linked { own } else { input.language }
    }

    fn front_end(&self) -> Vec<OsString> {
        // GCC says nothing of an option that this step has no use for.
        let own = self.system.clang_options().into_iter().chain(["-Qunused-arguments".into()]);
        own.map(OsString::from).chain(self.request.front_end.iter().cloned()).collect()
    }

    /// clang writes to a pipe, so it cannot derive the rule's file and target from its output's name.
    fn dependency_options(&self, input: &Input) -> Result<Vec<OsString>> {
        let Request { dependencies, output, goal, .. } = &self.request;
        let mut options: Vec<OsString> = Vec::new();
        let mut file = dependencies.file.clone();
        if dependencies.are_wanted {
            let file = file.get_or_insert_with(|| {
                output.as_ref().map_or_else(|| input.renamed("d"), |path| path.with_extension("d"))
            });
            ensure!(
                *goal == Goal::FrontEnd || !["-", "/dev/stdout"].map(Path::new).contains(&&**file),
                "`-MF {}` works only with `-E`, `-M` or `-MM`",
                file.display()
            );
            if !dependencies.have_target {
                let target = output.clone().filter(|_| *goal != Goal::FrontEnd);
                options.extend(["-MQ".into(), target.unwrap_or_else(|| input.renamed("o")).into()]);
            }
        }
        options.extend(file.into_iter().flat_map(|file| ["-MF".into(), file.into()]));
        Ok(options)
    }

    /// For the same reason, it cannot name gcov's files.
    fn coverage_options(&self, input: &Input) -> Result<Vec<OsString>> {
        let mut options = Vec::new();
        for (own, file, extension) in
            [("-ftest-coverage", "notes", "gcno"), ("-fprofile-arcs", "data", "gcda")]
        {
            if self.request.profiling.iter().any(|name| [own, "--coverage", "-coverage"].contains(name)) {
                let path = std::path::absolute(self.request.side_file(input, extension))?;
                options.push(
                    [format!("-Xclang=-coverage-{file}-file=").into(), path.into_os_string()]
                        .into_iter()
                        .collect(),
                );
            }
        }
        Ok(options)
    }

    /// `text` is what an earlier step made of the input.
    fn assemble(&self, input: &Input, text: Option<&[u8]>) -> Result<Vec<u8>> {
        let path = if text.is_some() { Path::new("-") } else { &input.path };
        let object = scratch::file()?;
        self.system.gcc(false).run(|command| {
            if let Some(text) = text {
                command.stdin(tool::as_input(text)?);
            }
            Ok(command.args(self.assembler_arguments(input, path, object.path())))
        })?;
        Ok(fs::read(object.path())?)
    }

    fn assembler_arguments(&self, input: &Input, path: &Path, object: &Path) -> Vec<OsString> {
        let Request { addressing, assembler, assembly_debugging, settings, .. } = &self.request;
        // Compiled code brings its own debug information.
        let is_described = matches!(input.kind, Kind::Assembly | Kind::AssemblyWithMacros) && settings.debug;
        let mut arguments = vec!["-c".into()];
        arguments.extend(
            addressing
                .iter()
                .chain(assembler)
                .chain(assembly_debugging.iter().filter(|_| is_described))
                .cloned(),
        );
        arguments.extend(self.request.include_folders().flat_map(|folder| ["-I".into(), folder]));
        arguments.extend(["-x".into(), "assembler".into(), path.into(), "-o".into(), object.into()]);
        arguments
    }

    /// Under `-save-temps`.
    fn save_temporary(
        &self,
        input: &Input,
        extension: &str,
        make: impl FnOnce() -> Result<Vec<u8>>,
    ) -> Result<()> {
        let Some(option) = self.request.saves_temporaries.filter(|_| !input.is_standard_input()) else {
            return Ok(());
        };
        let path = self.request.side_file(input, extension);
        let path = if option.ends_with("=cwd") { path.file_name().unwrap_or_default().into() } else { path };
        if path.canonicalize().ok() == input.path.canonicalize().ok() {
            Ok(())
        } else {
            output::write(&path, &make()?)
        }
    }

    fn explain(&self, summary: &Summary) {
        if self.request.explains {
            // One write, so that the lines of parallel jobs stay whole.
            _ = io::stderr().write_all(format!("{}{summary}\n", summary.explanation()).as_bytes());
        }
    }
}

/// With each function's figures after its type.
fn commented_assembly(db: &mut Database) -> Result<Vec<u8>, Vec<Diagnostic>> {
    // A unit with assembly that is left unread has a listing, but no known sizes to report.
    let (assembly, reports) = (db.assembly()?, db.reports(None).unwrap_or_default());
    let summaries: HashMap<_, _> =
        reports.iter().map(|report| (&*report.name, &report.allocation.summary)).collect();
    let lines = assembly.split_inclusive('\n').map(|line| {
        let name = line.strip_prefix("\t.type ").and_then(|rest| rest.strip_suffix(", @function\n"));
        let summary = name.and_then(|name| summaries.get(name.trim_matches('"')));
        summary.map_or(line.into(), |summary| format!("{line}\t! {summary}\n"))
    });
    Ok(lines.collect::<String>().into())
}

fn jobs_in_environment() -> Result<Option<NonZeroUsize>> {
    let Some(count) = std::env::var_os("RESPARC_JOBS") else { return Ok(None) };
    let count = count.to_string_lossy();
    count.parse().map(Some).with_context(|| format!("RESPARC_JOBS is `{count}`, and not a number of threads"))
}
