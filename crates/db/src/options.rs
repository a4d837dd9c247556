//! What the user asks for.

use std::path::PathBuf;

use rtl::{Os, Platform};

use crate::{CodeModel, FramePointer, Language, Optimization, RelocationModel};

/// More than the passes that one function can go through.
pub const STEPS_PER_FUNCTION: u64 = 1000;

/// What is `None` comes from the file, or failing that is llc's default.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub language: Language,
    pub triple: Option<String>,
    /// Replaces the triple's first part.
    pub architecture: Option<String>,
    pub cpu: Option<String>,
    /// Such as `+popc,+reserve-g2`.
    pub features: String,
    pub relocation_model: Option<RelocationModel>,
    pub code_model: Option<CodeModel>,
    pub optimization: Option<Optimization>,
    /// Runs the optimiser at any level but `-O0`. Under `-Og` LLVM IR gets it unasked.
    pub optimize: bool,
    /// Marks every function as one whose size matters more than its speed.
    pub for_size: bool,
    /// Keeps the optimiser from unrolling loops.
    pub no_unrolling: bool,
    /// Lets the optimiser assume that the loader replaces a function only with one that does the same.
    pub no_interposition: bool,
    /// For finding a faulty pass. Going through the functions by name, each counts for [`STEPS_PER_FUNCTION`], and the
    /// optimiser stops after so many of their passes.
    pub pass_limit: Option<u64>,
    pub frame_pointer: Option<FramePointer>,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Whether constructors go in `.ctors` and not `.init_array`. `None` leaves it to the system.
    pub use_ctors: Option<bool>,
    /// Keeps variables that are all zeros out of `.bss`.
    pub stores_zeros: bool,
    /// Leaves all that is not plain in inline assembly to GNU as, so there can be assembly text but no object.
    pub leaves_assembly: bool,
    /// Where `.incbin` and `.include` look. Without any, no file is read.
    pub assembly_folders: Vec<PathBuf>,
    /// For RTL, asks for debug information, and says where a debugger will find the text. LLVM IR brings its own.
    pub debug_path: Option<PathBuf>,
    /// A larger frame gets a warning, unless its function has a limit of its own.
    pub frame_limit: Option<u64>,
    /// Runs the RTL verifier and the allocation checker on every function.
    pub verify: bool,
}

impl Options {
    /// The triple that holds for a file whose own is `own`.
    pub fn triple_over(&self, own: Option<&str>) -> String {
        let triple = self.triple.as_deref().or(own).unwrap_or("sparc64-linux-gnu");
        let Some(architecture) = &self.architecture else { return triple.into() };
        format!("{architecture}-{}", triple.split_once('-').map_or("linux-gnu", |(_, system)| system))
    }
}

pub(crate) const DEFAULT_PLATFORM: Platform = Platform { word_bits: 64, os: Os::Linux };

/// For a triple that a person wrote, and no front end.
pub fn named_platform(triple: &str) -> Result<Platform, String> {
    if !triple.starts_with("sparc") {
        return Err(format!("`{triple}` is not a SPARC target, such as `sparc64-linux-gnu`"));
    }
    lower::platform(triple)
}
