//! The options that every command takes. Their names are llc's, but for GCC's `-m` and `-W`.

use std::num::NonZeroUsize;

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args};
use db::{CodeModel, FramePointer, Language, Options, RelocationModel};
use driver::gcc;
use driver::level::{LEVELS, Level};
use driver::settings::{RELOCATION_MODELS, Settings, is_back_end_warning};

#[derive(Args)]
#[command(next_help_heading = "Code generation")]
pub struct Flags {
    /// The language of standard input and of files with no known extension [default: ir]
    #[arg(short = 'x', long, value_name = "LANGUAGE", value_parser = one_of(LANGUAGES))]
    language: Option<Language>,
    /// The optimisation level; g is for debugging, and s and z for small code [default: 2]
    #[arg(short = 'O', value_name = "LEVEL", value_parser = one_of(LEVELS))]
    level: Option<Level>,
    /// Run the optimiser on LLVM IR and RTL too
    #[arg(long)]
    optimize: bool,
    /// Give C and C++ to clang's optimiser in place of resparc's
    #[arg(long)]
    clang_optimizer: bool,
    /// Stop the optimiser after so many steps, to find a faulty pass
    #[arg(long, value_name = "N")]
    pass_limit: Option<u64>,
    /// Add debug information for C, C++ and RTL; LLVM IR brings its own
    #[arg(short = 'g')]
    debug: bool,
    /// The target, such as sparc64-linux-gnu or sparc-unknown-elf [default: the file's]
    #[arg(long, value_name = "TRIPLE", visible_alias = "target")]
    mtriple: Option<String>,
    /// Replaces the target's architecture
    #[arg(long, value_name = "ARCH", value_parser = ["sparc64", "sparcv9", "sparc"])]
    march: Option<String>,
    /// The processor, for functions that name none
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to add or remove, such as +popc,-vis,+reserve-g2
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// One of GCC's machine options, such as -m32, -mcpu=leon3, -msoft-float or -mfix-gr712rc
    #[arg(short = 'm', value_name = "OPTION", value_parser = gcc::Flag::machine)]
    machine: Vec<gcc::Flag>,
    /// Absolute or position-independent code [default: static for llc, otherwise as the file says]
    #[arg(long, value_name = "MODEL", value_parser = one_of(RELOCATION_MODELS))]
    relocation_model: Option<RelocationModel>,
    /// Whether absolute addresses have 32, 44 or 64 bits [default: the file's, or medium]
    #[arg(long, value_name = "MODEL", value_parser = one_of(CODE_MODELS))]
    code_model: Option<CodeModel>,
    /// Which functions must keep a frame pointer
    #[arg(long, value_name = "WHICH", value_parser = one_of(FRAME_POINTERS))]
    frame_pointer: Option<FramePointer>,
    /// Give each function its own section
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    function_sections: Option<bool>,
    /// Give each variable its own section
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    data_sections: Option<bool>,
    /// List constructors in .ctors, not .init_array [default: for bare metal and RTEMS]
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "true", value_parser = BoolishValueParser::new())]
    use_ctors: Option<bool>,
    /// One of GCC's warning options, such as -Werror, -Wno-attribute-warning or -Wframe-larger-than=1024
    #[arg(short = 'W', value_name = "OPTION", value_parser = warning_option)]
    warnings: Vec<String>,
    /// Give no warnings
    #[arg(short = 'w')]
    no_warnings: bool,
    /// Check each function's RTL and register allocation
    #[arg(long, alias = "verify-machineinstrs")]
    verify: bool,
    /// The number of threads [default: all cores]
    #[arg(short, long, value_name = "N", env = "RESPARC_JOBS")]
    jobs: Option<NonZeroUsize>,
}

const LANGUAGES: [(&str, Language); 2] = [("ir", Language::Llvm), ("rtl", Language::Rtl)];

const CODE_MODELS: [(&str, CodeModel); 3] =
    [("small", CodeModel::Small), ("medium", CodeModel::Medium), ("large", CodeModel::Large)];

const FRAME_POINTERS: [(&str, FramePointer); 3] =
    [("none", FramePointer::None), ("non-leaf", FramePointer::NonLeaf), ("all", FramePointer::All)];

impl Flags {
    pub fn settings(&self) -> Settings {
        self.over(Settings::default())
    }

    /// What is not given stays as it is in `base`.
    pub fn over(&self, base: Settings) -> Settings {
        let old = base.options;
        let features = Some(old.features.clone()).filter(|features| !features.is_empty());
        let mut options = Options {
            language: self.language.unwrap_or_default(),
            triple: self.mtriple.clone().or(old.triple),
            architecture: self.march.clone().or(old.architecture),
            cpu: self.mcpu.clone().or(old.cpu),
            features: features.into_iter().chain(self.mattr.clone()).collect::<Vec<_>>().join(","),
            relocation_model: self.relocation_model.or(old.relocation_model),
            code_model: self.code_model.or(old.code_model),
            optimize: self.optimize || old.optimize,
            pass_limit: self.pass_limit.or(old.pass_limit),
            frame_pointer: self.frame_pointer.or(old.frame_pointer),
            function_sections: self.function_sections.unwrap_or(old.function_sections),
            data_sections: self.data_sections.unwrap_or(old.data_sections),
            use_ctors: self.use_ctors.or(old.use_ctors),
            verify: self.verify || old.verify,
            assembly_folders: if old.assembly_folders.is_empty() {
                vec![".".into()]
            } else {
                old.assembly_folders
            },
            ..old
        };
        self.machine.iter().for_each(|flag| flag.choose_machine(&mut options));
        Settings {
            options,
            level: self.level.or(base.level),
            clang_optimizes: self.clang_optimizer || base.clang_optimizes,
            debug: self.debug || base.debug,
            warnings: [base.warnings, self.warnings.clone()].concat(),
            no_warnings: self.no_warnings || base.no_warnings,
            jobs: self.jobs,
            front_end: base.front_end,
        }
    }
}

/// Takes what follows `-W`, and refuses what is not about the back end's warnings.
fn warning_option(name: &str) -> Result<String, String> {
    is_back_end_warning(name)
        .then(|| name.into())
        .ok_or_else(|| format!("the back end has no warning option `-W{name}`"))
}

pub fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let named = move |name: String| {
        choices.iter().find(|choice| choice.0 == name).map(|choice| choice.1).ok_or("unknown")
    };
    PossibleValuesParser::new(choices.map(|choice| choice.0)).try_map(named)
}
