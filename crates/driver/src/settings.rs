//! How to compile a file, whichever command line said so.

use std::num::NonZeroUsize;

use db::{Language, Optimization, Options, RelocationModel, WarningOptions};

/// The names that the command line and the editor's settings share.
pub const LEVELS: [(&str, Optimization); 5] = [
    ("0", Optimization::O0),
    ("1", Optimization::O1),
    ("2", Optimization::O2),
    ("3", Optimization::O3),
    ("g", Optimization::Og),
];

pub const RELOCATION_MODELS: [(&str, RelocationModel); 3] = [
    ("static", RelocationModel::Static),
    ("pic", RelocationModel::Pic),
    ("dynamic-no-pic", RelocationModel::Static),
];

#[derive(Clone, Default)]
pub struct Settings {
    /// Their language is that of a file whose name does not tell.
    pub options: Options,
    pub debug: bool,
    /// What follows `-W`, in each option that bears on the back end's warnings.
    pub warnings: Vec<String>,
    pub no_warnings: bool,
    pub jobs: Option<NonZeroUsize>,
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
        Options { language, frame_limit: self.warning_options().frame_limit, ..self.options.clone() }
    }
}

/// Takes what follows `-W`.
pub fn is_back_end_warning(name: &str) -> bool {
    WarningOptions::default().apply(name)
}
