//! Reads GCC's command line, and sorts it by the program that each part is for.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anstream::ColorChoice;
use anyhow::{Context, Result, bail, ensure};
use driver::language::{Kind, Language};
use driver::llvm;
use driver::switch::{self, Switch};

use super::options::{self, Route};
use super::specs::Words;
use crate::flags;

#[derive(Default)]
pub struct Request {
    /// As they were given.
    pub options: Vec<Words>,
    pub goal: Goal,
    pub question: Option<OsString>,
    pub output: Option<PathBuf>,
    /// In the order given, which matters to the linker.
    pub operands: Vec<Operand>,
    pub front_end: Vec<OsString>,
    /// What the last `-O` tells the front end.
    level: &'static [&'static str],
    /// In the spelling of resparc's other commands.
    pub back_end: Vec<String>,
    pub assembler: Vec<OsString>,
    /// The last of `-fPIC` and its kin, which changes what `%hi` means to the assembler.
    pub addressing: Option<OsString>,
    /// What the assembler gets for a handwritten file, if there is to be debug information.
    pub assembly_debugging: Vec<OsString>,
    pub uses_gnu_as: bool,
    pub keeps_frame_pointer: bool,
    pub probes_stack: bool,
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
    pub fn parse(arguments: Vec<OsString>, is_cxx: bool) -> Result<Request> {
        let mut request = Request { back_end: vec!["-O0".into()], ..Request::default() };
        let (mut arguments, mut language) = (arguments.into_iter(), None);
        while let Some(argument) = arguments.next() {
            let option = argument.to_string_lossy();
            if option == "-" || !option.starts_with('-') {
                request.operands.push(Operand::Input(Input::new(argument.into(), language, is_cxx)));
                continue;
            }
            let needs_value = || format!("`{option}` needs a value");
            let value = options::takes_value(&option).then(|| arguments.next().with_context(needs_value));
            let word = Word { option: &argument, value: value.transpose()? };
            request.options.push(word.arguments().collect());
            if let Some(name) = word.value_of("-x") {
                language = named_language(&name.to_string_lossy())?;
            } else if !request.take_own(&word)? {
                request.pass_on(&word)?;
                request.follow(&word)?;
            }
        }
        let (prefix_headers, has) = (request.prefix_headers(), |start| request.last(start).is_some());
        ensure!(
            !has("-gstrict-dwarf")
                || request.last("-gdwarf-").is_none_or(|last| !last.ends_with(['2', '3', '4'])),
            "resparc does not support the option `-gstrict-dwarf` before DWARF 5"
        );
        request.front_end.splice(..0, prefix_headers);
        request.front_end.splice(..0, request.level.iter().map(OsString::from));
        let cpu = request.back_end.iter().rev().find_map(|option| option.strip_prefix("-mcpu="));
        let features = cpu.and_then(switch::features_in_gcc);
        request.back_end.extend(features.map(|list| format!("--mattr={list}")));
        if request.probes_stack {
            // clang's driver drops the option for SPARC, but its front end marks each function.
            request.front_end.extend(["-Xclang", "-fstack-clash-protection"].map(OsString::from));
        }
        if request.reports_stack {
            // clang then records each function's line, even without `-g`.
            request.front_end.push("-fstack-usage".into());
        }
        Ok(request)
    }

    /// An option in force that adds code to each function, which only a front end can ask for.
    pub fn instrumentation(&self) -> Option<&str> {
        let options = self.options.iter().filter_map(|words| words[0].to_str());
        let guards =
            options.rev().find(|option| option.starts_with("-f") && option.contains("stack-protector"));
        guards.filter(|option| !option.starts_with("-fno-")).or(self.last("-finstrument-functions"))
    }

    /// The options that tell GCC where the system's headers are.
    pub fn sysroot(&self) -> Vec<OsString> {
        let is_root = |option: &str| option.starts_with("--sysroot") || option.starts_with("-isysroot");
        self.options.iter().filter(|words| is_root(&words[0].to_string_lossy())).flatten().cloned().collect()
    }

    fn last(&self, start: &str) -> Option<&str> {
        self.options
            .iter()
            .rev()
            .filter_map(|words| words[0].to_str())
            .find(|option| option.starts_with(start))
    }

    /// GCC searches `include` under each `-B`. clang has its own counterparts of GCC's headers.
    fn prefix_headers(&self) -> Vec<OsString> {
        let folder = |words: &Words| {
            let mut prefix =
                Word { option: &words[0], value: words.get(1).cloned() }.value_of("-B")?.to_owned();
            let is_folder = Path::new(&prefix).is_dir() && !prefix.as_bytes().ends_with(b"/");
            prefix.push(if is_folder { "/include" } else { "include" });
            (Path::new(&prefix).is_dir() && !Path::new(&prefix).join("stddef.h").exists()).then_some(prefix)
        };
        self.options.iter().filter_map(folder).flat_map(|folder| ["-isystem".into(), folder]).collect()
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

    /// Whether the option is one that resparc acts on itself, and is done with.
    fn take_own(&mut self, word: &Word) -> Result<bool> {
        if let Some(path) = word.value_of("-o") {
            self.output = Some(path.into());
        } else if let Some(path) = word.value_of("-MF") {
            self.dependencies.file = Some(path.into());
        } else if word.value_of("-MT").or(word.value_of("-MQ")).is_some() {
            self.dependencies.have_target = true;
            self.front_end.extend(word.arguments());
        } else if let Some(path) = word.value_of("-Wp,-MD,") {
            self.want_dependencies("-MD", Some(path));
        } else if let Some(path) = word.value_of("-Wp,-MMD,") {
            self.want_dependencies("-MMD", Some(path));
        } else if let Some(count) = word.value_of("-fmax-errors=") {
            self.front_end.push(format!("-ferror-limit={}", count.display()).into());
        } else if let Some(level) = word.value_of("-O") {
            self.optimize(&level.to_string_lossy())?;
        } else if let Some(triple) = word.value_of("--target=").or(word.value_of("-target")) {
            self.back_end.push(format!("--mtriple={}", triple.display()));
        } else {
            return Ok(self.take_switch(word.option));
        }
        Ok(true)
    }

    fn take_switch(&mut self, argument: &OsStr) -> bool {
        match &*argument.to_string_lossy() {
            "-c" => self.goal = self.goal.min(Goal::Object),
            "-S" => self.goal = self.goal.min(Goal::Assembly),
            "-E" | "-M" | "-MM" | "-fsyntax-only" => {
                self.goal = Goal::FrontEnd;
                self.front_end.push(argument.into());
            }
            option @ ("-MD" | "-MMD") => self.want_dependencies(option, None),
            "-fpic" | "-fPIC" | "-fpie" | "-fPIE" => self.address(argument, "--relocation-model=pic"),
            "-fno-pic" | "-fno-PIC" | "-fno-pie" | "-fno-PIE" => {
                self.address(argument, "--relocation-model=static")
            }
            option if let Some(is_on) = options::asks_for_debug_information(option) => {
                self.front_end.push(argument.into());
                self.back_end.retain(|option| option != "-g");
                self.back_end.extend(is_on.then(|| "-g".into()));
                let for_gcc = if options::is_gccs_debug_option(option) { option } else { "-g" };
                self.assembly_debugging.push(for_gcc.into());
            }
            option if let Some(Ok(_)) = option.strip_prefix("-m").map(Switch::parse) => {
                self.back_end.push(option.into());
                self.front_end.extend(options::is_in_the_ir(option).then(|| argument.into()));
            }
            option if let Some(register) = options::fixed_register(option) => {
                self.back_end.push(format!("--mattr=+reserve-{register}"));
                self.front_end.push(argument.into());
            }
            option if let Some(Ok(name)) = option.strip_prefix("-W").map(flags::warning_option) => {
                self.front_end.extend(llvm::warning_options(&name).into_iter().map(OsString::from));
                self.back_end.push(option.into());
            }
            "-w" => {
                self.front_end.push(argument.into());
                self.back_end.push("-w".into());
                self.assembler.push(argument.into());
            }
            // One table of latencies serves every processor before V9, and clang lacks some of their names.
            option if option.strip_prefix("-mtune=").is_some_and(switch::is_before_v9) => {}
            "-ffunction-sections" => self.back_end.push("--function-sections=true".into()),
            "-fno-function-sections" => self.back_end.push("--function-sections=false".into()),
            "-fdata-sections" => self.back_end.push("--data-sections=true".into()),
            "-fno-data-sections" => self.back_end.push("--data-sections=false".into()),
            "-fuse-init-array" => self.back_end.push("--use-ctors=false".into()),
            "-fno-use-init-array" => self.back_end.push("--use-ctors=true".into()),
            "-fstack-clash-protection" => self.probes_stack = true,
            "-fno-stack-clash-protection" => self.probes_stack = false,
            "-fstack-usage" => self.reports_stack = true,
            "-fno-stack-usage" => self.reports_stack = false,
            "-fno-integrated-as" => self.uses_gnu_as = true,
            "-fintegrated-as" => self.uses_gnu_as = self.last("-Wa,").or(self.last("-Xassembler")).is_some(),
            "-v" | "--verbose" => self.is_verbose = true,
            "--verify" => self.back_end.push("--verify".into()),
            "--explain" => self.explains = true,
            "--help" | "--version" | "-dumpmachine" | "-dumpversion" => self.question = Some(argument.into()),
            option if option.trim_start_matches('-').starts_with("print-") => {
                self.question = Some(argument.into())
            }
            _ => return false,
        }
        true
    }

    fn pass_on(&mut self, word: &Word) -> Result<()> {
        let value = word.value.as_deref().map(OsStr::to_string_lossy);
        let Some(route) = options::route(&word.option.to_string_lossy(), value.as_deref()) else {
            let words: Vec<_> = word.arguments().collect();
            bail!("resparc does not support the option `{}`", words.join(" ".as_ref()).display());
        };
        if matches!(route, Route::FrontEnd | Route::FrontEndAndLinker) {
            self.front_end.extend(word.arguments());
        }
        if matches!(route, Route::Linker | Route::FrontEndAndLinker) {
            self.operands.extend(word.arguments().map(Operand::ForLinker));
        }
        if route == Route::Assembler {
            self.uses_gnu_as = true;
            self.assembler.extend(word.arguments());
        }
        Ok(())
    }

    /// Does what an option that was passed on asks of the other steps too.
    fn follow(&mut self, word: &Word) -> Result<()> {
        let option = word.option.to_string_lossy();
        match option.split_once('=').unwrap_or((&option, "")) {
            // IR and RTL never meet the front end.
            ("-mcmodel", model) => {
                let name = options::code_model(model);
                let name = name.with_context(|| format!("resparc does not support the option `{option}`"))?;
                self.back_end.push(format!("--code-model={name}"));
            }
            ("-fno-omit-frame-pointer", _) => self.keeps_frame_pointer = true,
            ("-fomit-frame-pointer", _) => self.keeps_frame_pointer = false,
            ("-fdebug-prefix-map" | "-ffile-prefix-map", _) => {
                self.assembly_debugging.push(word.option.into())
            }
            ("-fdiagnostics-color", "auto") => self.colors = Some(ColorChoice::Auto),
            ("-fdiagnostics-color", "never") | ("-fno-diagnostics-color" | "-fno-color-diagnostics", _) => {
                self.colors = Some(ColorChoice::Never)
            }
            ("-fdiagnostics-color" | "-fcolor-diagnostics", _) => self.colors = Some(ColorChoice::Always),
            _ if option.starts_with("-B") => self.assembler.extend(word.arguments()),
            _ => {}
        }
        Ok(())
    }

    fn optimize(&mut self, level: &str) -> Result<()> {
        let (front_end, back_end): (&'static [&str], _) = match (level, level.parse::<u32>()) {
            (_, Ok(0)) => (&["-O0"], "-O0"),
            ("", _) | (_, Ok(1)) => (&["-O1"], "-O1"),
            (_, Ok(2)) => (&["-O2"], "-O2"),
            (_, Ok(_)) => (&["-O3"], "-O3"),
            ("g", _) => (llvm::level_options(db::Optimization::Og), "-Og"),
            ("s", _) => (&["-Os"], "-O2"),
            ("z", _) => (&["-Oz"], "-O2"),
            ("fast", _) => (&["-Ofast", "-Wno-deprecated-ofast"], "-O3"),
            _ => bail!("resparc does not support the option `-O{level}`"),
        };
        self.level = front_end;
        self.back_end.push(back_end.into());
        Ok(())
    }

    fn address(&mut self, argument: &OsStr, model: &'static str) {
        self.front_end.push(argument.into());
        self.back_end.push(model.into());
        self.addressing = Some(argument.into());
    }

    fn want_dependencies(&mut self, option: &str, file: Option<&OsStr>) {
        self.front_end.push(option.into());
        self.dependencies.are_wanted = true;
        if let Some(file) = file {
            self.dependencies.file = Some(file.into());
        }
    }
}

/// An option, with the next argument if that is its value.
struct Word<'a> {
    option: &'a OsStr,
    value: Option<OsString>,
}

impl Word<'_> {
    /// The value, joined or separate, if this is the named option.
    fn value_of(&self, name: &str) -> Option<&OsStr> {
        let joined = self.option.as_bytes().strip_prefix(name.as_bytes())?;
        Some(self.value.as_deref().unwrap_or(OsStr::from_bytes(joined)))
    }

    fn arguments(&self) -> impl Iterator<Item = OsString> {
        std::iter::once(self.option.to_owned()).chain(self.value.clone())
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
