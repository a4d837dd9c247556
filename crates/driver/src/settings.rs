//! How to compile a file, whichever command line said so.

use std::ffi::OsString;
use std::num::NonZeroUsize;

use db::{Language, Options, RelocationModel, WarningOptions};

use crate::level::Level;

pub const RELOCATION_MODELS: [(&str, RelocationModel); 3] = [
    ("static", RelocationModel::Static),
    ("pic", RelocationModel::Pic),
    ("dynamic-no-pic", RelocationModel::Static),
];

#[derive(Clone, Default)]
pub struct Settings {
    /// Their language is that of a file whose name does not tell.
    pub options: Options,
    /// It overrides what `options` say.
    pub level: Option<Level>,
    /// Whether C and C++ go through clang's optimiser in place of resparc's.
    pub clang_optimizes: bool,
    pub debug: bool,
    /// What follows `-W`, in each option that bears on the back end's warnings.
    pub warnings: Vec<String>,
    pub no_warnings: bool,
    pub jobs: Option<NonZeroUsize>,
    pub front_end: FrontEnd,
}

/// What clang is told beyond the other settings. `cc` has its own way to tell it.
#[derive(Clone, Default)]
pub struct FrontEnd {
    pub options: Vec<OsString>,
    /// Those of them that tell GCC where the system's headers are.
    pub sysroot: Vec<OsString>,
    /// It wins over a file's name.
    pub language: Option<crate::language::Language>,
}

impl Settings {
    pub fn jobs(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get)
    }

    pub fn warning_options(&self) -> WarningOptions {
        let mut options = WarningOptions::default();
        options.are_silenced = self.no_warnings;
        self.warnings.iter().for_each(|option| _ = options.apply(option));
        options
    }

    pub fn options_for(&self, language: Language) -> Options {
        let frame_limit = self.warning_options().frame_limit;
        let mut options = Options { language, frame_limit, ..self.options.clone() };
        self.level.inspect(|level| level.apply(&mut options));
        options
    }
}

/// Takes what follows `-W`.
pub fn is_back_end_warning(name: &str) -> bool {
    WarningOptions::default().apply(name)
}
