//! What clang is asked to translate.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::Reason;
use crate::ir::Module;

/// With these, messages or the preprocessor's output take another form, or a function's IR has more in it than its own
/// tokens.
const OBSTACLES: &str = "-H -v -P -C -CC -dD -dI -dM -MG -include-pch -fpch-preprocess -Wdocumentation -Weverything \
    -Wunused-macros -Wdocumentation-pedantic -fdiagnostics-format -fdiagnostics-absolute-paths -fdiagnostics-parseable-fixits \
    -fminimize-whitespace -frewrite-includes -fdirectives-only -traditional-cpp -fkeep-static-consts -fsanitize -fopenmp \
    -fopenmp-simd --coverage -coverage -ftest-coverage -fprofile-arcs -fprofile-generate -fprofile-instr-generate \
    -fprofile-use -fprofile-instr-use -fmodule-file -fmodule-output -fprebuilt-module-path -fno-eliminate-unused-debug-types";

/// With this, a call depends on what clang has learnt from its callee's body.
const OBSTACLE_IN_C: &str = "-fexceptions";

#[derive(Clone)]
pub struct Job {
    /// All but the input and what to make of it.
    pub options: Vec<OsString>,
    /// As `-x` takes it.
    pub language: &'static str,
    pub path: PathBuf,
    pub input: Input,
    /// Whether clang's own optimiser runs, at a level above `-O0`.
    pub clang_optimizes: bool,
    /// Whether the translation must have the list of its headers.
    pub lists_headers: bool,
    /// Once it is set, clang is stopped.
    pub is_stopped: Option<Arc<AtomicBool>>,
}

#[derive(Clone)]
pub enum Input {
    File,
    Standard(Arc<[u8]>),
    /// It stands in for the file or one of its headers, which need not exist. Every path must be absolute, and only the
    /// first error counts.
    Buffer {
        path: PathBuf,
        text: Arc<[u8]>,
    },
}

impl Job {
    /// The IR that clang made of the whole file, as a session would give it.
    pub fn canonical(&self, ir: Vec<u8>) -> Vec<u8> {
        self.module(&ir).map_or(ir, |module| module.print().into_bytes())
    }

    pub(crate) fn module(&self, ir: &[u8]) -> Option<Module> {
        Module::new(str::from_utf8(ir).ok().filter(|_| !self.clang_optimizes)?, !self.language.contains("++"))
    }

    pub(crate) fn is_buffer(&self) -> bool {
        matches!(self.input, Input::Buffer { .. })
    }

    pub(crate) fn may_describe(&self) -> bool {
        self.options
            .iter()
            .any(|option| option.as_encoded_bytes().starts_with(b"-g") && option != "-gno-key-instructions")
    }

    /// If one stands in for this file.
    pub(crate) fn buffer(&self, file: &Path) -> Option<&[u8]> {
        let Input::Buffer { path, text } = &self.input else { return None };
        let is_namesake = file.file_name() == path.file_name();
        (file == path || is_namesake && file.canonicalize().ok() == Some(path.canonicalize().ok()?))
            .then_some(text)
    }

    /// Whether clang inlines, as it does at `-O0` where a function demands it.
    pub(crate) fn has_passes(&self) -> bool {
        !self.options.iter().any(|option| option == "-Xclang=-disable-llvm-passes")
    }

    /// What keeps it from ever being translated in part.
    pub(crate) fn obstacle(&self) -> Option<Reason> {
        let is_file = self.is_buffer() || matches!(self.input, Input::File) && self.path.is_file();
        if !is_file || !matches!(self.language, "c" | "c++") || !crate::clang::can_replace(&self.path) {
            return Some(Reason::Input);
        } else if self.clang_optimizes && self.language == "c" {
            return Some(Reason::Option("--clang-optimizer".into()));
        }
        let options: Vec<_> = self.options.iter().map(|option| option.to_string_lossy()).collect();
        let words = options.iter().flat_map(|option| option.split([',', '=']));
        let is_obstacle = |word: &&str| {
            OBSTACLES.split_whitespace().any(|it| it == *word)
                || *word == OBSTACLE_IN_C && self.language == "c"
        };
        // clang takes a precompiled header in place of the one that `-include` names.
        let is_precompiled = |header: &str| {
            ["gch", "pch"].iter().any(|it| Path::new(header).with_added_extension(it).exists())
        };
        let headers = options.windows(2).filter(|pair| pair[0] == "-include").map(|pair| &*pair[1]);
        let mut headers = headers.chain(options.iter().filter_map(|option| option.strip_prefix("-include")));
        let precompiled = headers.any(is_precompiled).then_some("-include-pch");
        words.chain(precompiled).find(is_obstacle).map(|option| Reason::Option(option.into()))
    }
}
