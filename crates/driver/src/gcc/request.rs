//! What GCC's command line asks for, sorted by the program that each part is for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anstream::ColorChoice;
use anyhow::{Context, Result, bail, ensure};

use super::row::{Effect, Program};
use super::{Argument, Flag, Words, implied_features};
use crate::language::{Kind, Language};
use crate::level::Level;
use crate::settings::Settings;

#[derive(Default)]
pub struct Request {
    /// As they were given.
    pub options: Vec<Words>,
    pub goal: Goal,
    pub question: Option<OsString>,
    pub output: Option<PathBuf>,
    /// The value of the last `-x`.
    pub language: Option<String>,
    /// In the order given, which matters to the linker.
    pub operands: Vec<Operand>,
    /// For the back end.
    pub settings: Settings,
    pub front_end: Vec<OsString>,
    /// The options that tell GCC where the system's headers are.
    pub sysroot: Vec<OsString>,
    /// The value of each `-B`.
    pub(super) prefixes: Vec<OsString>,
    pub assembler: Vec<OsString>,
    /// The last of `-fPIC` and its kin, which changes what `%hi` means to the assembler.
    pub addressing: Option<OsString>,
    /// What the assembler gets for a handwritten file, if there is to be debug information.
    pub assembly_debugging: Vec<OsString>,
    pub(super) dwarf_version: Option<u32>,
    pub(super) is_dwarf_strict: bool,
    pub(super) prefers_gnu_as: bool,
    pub(super) has_assembler_options: bool,
    /// The options in force, by name.
    pub(super) stack_protector: Option<&'static str>,
    pub(super) function_hooks: Option<&'static str>,
    pub keeps_frame_pointer: bool,
    pub probes_stack: bool,
    pub(super) rounds_at_run_time: bool,
    /// Whether loops must not become calls of `memset` and its kin, as where they define those.
    pub(super) keeps_loops: bool,
    /// The options in force that make or use a profile.
    pub profiling: Vec<&'static str>,
    pub sanitizes: bool,
    pub uses_openmp: bool,
    pub emits_llvm: bool,
    /// The option, by name.
    pub saves_temporaries: Option<&'static str>,
    pub comments_assembly: bool,
    pub records_options: bool,
    pub is_dry_run: bool,
    /// What `-Wl,-plugin-opt=` asks for.
    pub(super) bitcode_level: Option<Level>,
    pub reports_stack: bool,
    pub dependencies: Dependencies,
    pub is_verbose: bool,
    pub explains: bool,
    pub colors: Option<ColorChoice>,
}

/// Where to stop. Of several, the earliest counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Goal {
    /// Preprocessed text, dependencies or only diagnostics.
    FrontEnd,
    Assembly,
    Object,
    #[default]
    Program,
}

#[derive(Default)]
pub struct Dependencies {
    pub are_wanted: bool,
    pub file: Option<PathBuf>,
    pub have_target: bool,
}

#[derive(Clone)]
pub enum Operand {
    Input(Input),
    ForLinker(OsString),
}

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// As `-x` names it.
    pub language: &'static str,
    pub kind: Kind,
}

impl Request {
    /// A whole command line, with GCC's defaults for what it leaves out.
    pub fn parse(words: Vec<OsString>, is_cxx: bool) -> Result<Request> {
        let (mut request, mut language, mut refused) = (Request::default(), None, Vec::new());
        for argument in super::parse(words) {
            match argument {
                Argument::Flag(flag) if !flag.is_supported() => refused.push(flag),
                Argument::File(path) => {
                    request.operands.push(Operand::Input(Input::new(path, language, is_cxx)))
                }
                Argument::Flag(flag) => {
                    request.apply(&flag)?;
                    language = named_language(request.language.as_deref().unwrap_or("none"))?;
                }
            }
        }
        refuse(&refused)?;
        ensure!(
            !(request.is_dwarf_strict && matches!(request.dwarf_version, Some(2..=4))),
            "resparc does not support the option `-gstrict-dwarf` before DWARF 5"
        );
        request.complete();
        let Settings { level, clang_optimizes, .. } = &mut request.settings;
        let level_options = level.get_or_insert(Level::O0).clang_options(*clang_optimizes);
        request.front_end.splice(..0, level_options.into_iter().map(OsString::from));
        Ok(request)
    }

    /// Adds what follows from the options together, once all are applied.
    pub fn complete(&mut self) {
        self.front_end.splice(..0, self.prefix_headers());
        self.front_end.extend(self.derived_options().map(OsString::from));
        self.settings.clang_optimizes |= self.emits_llvm || !self.profiling.is_empty();
        if self.bitcode_level.is_some() {
            // rustc asks for lld to compile the bitcode. That is done by then, and lld lacks much of SPARC.
            self.operands
                .retain(|operand| !matches!(operand, Operand::ForLinker(option) if option == "-fuse-ld=lld"));
        }
        let folders = [".".into()].into_iter().chain(self.include_folders().map(PathBuf::from)).collect();
        let leaves_assembly = self.prefers_gnu_as;
        let options = &mut self.settings.options;
        (options.assembly_folders, options.leaves_assembly) = (folders, leaves_assembly);
        options.features.insert_str(0, implied_features(options.cpu.as_deref()));
        if self.reports_stack {
            // clang then records each function's line, even without `-g`.
            self.front_end.push("-fstack-usage".into());
        }
    }

    /// What clang must be told in words of its own. None of them comes from the user.
    pub fn derived_options(&self) -> impl Iterator<Item = &'static str> + use<> {
        let options = [
            // clang's driver drops these two for SPARC, but its front end obeys them.
            (self.probes_stack, "-Xclang -fstack-clash-protection"),
            (self.rounds_at_run_time, "-Xclang -fexperimental-strict-floating-point"),
            (
                self.keeps_loops,
                "-fno-builtin-memset -fno-builtin-memcpy -fno-builtin-memmove -fno-builtin-strlen",
            ),
            // GCC lacks this check, and so does its run-time library.
            (self.sanitizes, "-fno-sanitize=function"),
        ];
        options.into_iter().filter(|option| option.0).flat_map(|option| option.1.split(' '))
    }

    /// Only records the option: it reads no file and runs nothing. One that is refused changes nothing.
    pub fn apply(&mut self, flag: &Flag) -> Result<()> {
        if !flag.is_supported() {
            return refuse(std::slice::from_ref(flag));
        }
        ensure!(!flag.takes_next_word() || flag.separate_value.is_some(), "`{}` needs a value", flag.name);
        self.options.push(flag.words());
        for program in flag.row.programs {
            match program {
                Program::FrontEnd => self.front_end.extend(flag.words()),
                Program::Assembler => self.assembler.extend(flag.words()),
                Program::Linker => self.operands.extend(flag.words().into_iter().map(Operand::ForLinker)),
            }
        }
        match flag.row.effect {
            Effect::Machine(effect) => effect(&mut self.settings.options, flag),
            Effect::Request(effect) => effect(self, flag),
        }
        Ok(())
    }

    /// The `-I` options, which `.include` and `.incbin` search too.
    pub fn include_folders(&self) -> impl Iterator<Item = OsString> {
        super::values(self.front_end.iter().cloned(), "-I")
    }

    /// For the bitcode in a link. It has had only the first half of LLVM's optimiser, and each function may be unused.
    pub fn bitcode_settings(&self) -> Settings {
        let mut settings = self.settings.clone();
        let options = &mut settings.options;
        (options.optimize, options.function_sections, options.data_sections) = (true, true, true);
        let is_asked = self.options.iter().any(|words| Flag::new(&words[0]).name == "-O");
        settings.level = self.bitcode_level.or(settings.level.filter(|_| is_asked)).or(Some(Level::O2));
        settings
    }

    pub fn uses_gnu_as(&self) -> bool {
        self.prefers_gnu_as || self.has_assembler_options || self.saves_temporaries.is_some()
    }

    /// An option in force that adds code to each function, which only a front end can ask for.
    pub fn instrumentation(&self) -> Option<&str> {
        let checks = self.sanitizes.then_some("-fsanitize");
        self.stack_protector.or(self.function_hooks).or(checks).or(self.profiling.first().copied())
    }

    /// GCC searches `include` under each `-B`. clang has its own counterparts of GCC's headers.
    fn prefix_headers(&self) -> Vec<OsString> {
        let folder = |mut prefix: OsString| {
            let is_folder = Path::new(&prefix).is_dir() && !prefix.as_bytes().ends_with(b"/");
            prefix.push(if is_folder { "/include" } else { "include" });
            (Path::new(&prefix).is_dir() && !Path::new(&prefix).join("stddef.h").exists()).then_some(prefix)
        };
        self.prefixes
            .iter()
            .cloned()
            .filter_map(folder)
            .flat_map(|folder| ["-isystem".into(), folder])
            .collect()
    }

    /// Where GCC puts a file that comes with an input's code.
    pub fn side_file(&self, input: &Input, extension: &str) -> PathBuf {
        let own = input.renamed(extension);
        let output =
            self.output.as_deref().filter(|path| *path != Path::new("-") && !path.starts_with("/dev"));
        if self.goal != Goal::Program {
            return output.map_or(own, |path| path.with_extension(extension));
        }
        let program = output.unwrap_or("a".as_ref());
        if self.inputs().count() == 1 && program.file_name() == own.file_stem() {
            return program.with_added_extension(extension);
        }
        [program.as_os_str(), "-".as_ref(), own.as_os_str()].into_iter().collect::<OsString>().into()
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Input> {
        self.operands.iter().filter_map(|operand| match operand {
            Operand::Input(input) => Some(input),
            Operand::ForLinker(_) => None,
        })
    }
}

fn refuse(flags: &[Flag]) -> Result<()> {
    let names: Vec<_> =
        flags.iter().map(|flag| format!("`{}`", flag.words().join(OsStr::new(" ")).display())).collect();
    match &names[..] {
        [] => Ok(()),
        [name] => bail!("resparc does not support the option {name}"),
        [first @ .., last] => bail!("resparc does not support the options {} and {last}", first.join(", ")),
    }
}

/// `None` leaves it to each file's name.
fn named_language(name: &str) -> Result<Option<Language>> {
    let language = Language::named(name);
    let language =
        language.with_context(|| format!("resparc does not support the language in `-x {name}`"))?;
    Ok(Some(language).filter(|&language| language != Language::LINKED))
}

impl Input {
    fn new(path: PathBuf, chosen: Option<Language>, is_cxx: bool) -> Input {
        let implied = Language::of(&path).map(|language| if is_cxx { language.as_cxx() } else { language });
        let Language { name, kind } = chosen.or(implied).unwrap_or(Language::LINKED);
        Input { path, language: name, kind }
    }

    pub fn is_standard_input(&self) -> bool {
        self.path == Path::new("-")
    }

    /// The file in the current folder that is named after this one.
    pub fn renamed(&self, extension: &str) -> PathBuf {
        Path::new(self.path.file_name().unwrap_or_default()).with_extension(extension)
    }
}
