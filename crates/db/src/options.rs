//! What the user asks for, and the target that follows from that and the file.

use std::path::PathBuf;

use rtl::{Os, Platform};

use crate::input::{Item, Settings};
use crate::module::{module_flags, triple, triple_item};
use crate::{CodeModel, Database, Db, FramePointer, Language, Optimization, RelocationModel, Target};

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
    pub frame_pointer: Option<FramePointer>,
    pub function_sections: bool,
    pub data_sections: bool,
    /// Whether constructors go in `.ctors` and not `.init_array`. `None` leaves it to the system.
    pub use_ctors: Option<bool>,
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

impl Database {
    /// The one that the options and the file give.
    pub fn triple(&self) -> String {
        let own = triple_item(self).and_then(|item| triple(self, item));
        Settings::get(self).options(self).triple_over(own.as_deref())
    }
}

pub(crate) const DEFAULT_PLATFORM: Platform = Platform { word_bits: 64, os: Os::Linux };

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct TargetError {
    pub message: String,
    /// `None` if the options are at fault.
    pub item: Option<Item>,
}

/// Survives every edit that leaves the triple and the module's flags alone.
#[salsa::tracked]
pub(crate) fn target(db: &dyn Db) -> Result<Target, TargetError> {
    let (options, flags) = (Settings::get(db).options(db), module_flags(db));
    let of_options = |message| TargetError { message, item: None };
    let platform = match (&options.triple, triple_item(db)) {
        (Some(_), _) => platform(None, options).map_err(of_options)?,
        (None, item) => {
            let triple = item.and_then(|item| triple(db, item));
            platform(triple.as_deref(), options).map_err(|message| TargetError { message, item })?
        }
    };
    let target = Target::new(platform).with_cpu(options.cpu.as_deref().unwrap_or_default());
    let mut target = target.and_then(|target| target.with_features(&options.features)).map_err(of_options)?;

    let relocation_model = options.relocation_model.or(flags.pic.then_some(RelocationModel::Pic));
    let code_model = options.code_model.or(flags.code_model.map(code_model));
    target.relocation_model = relocation_model.unwrap_or(target.relocation_model);
    target.code_model = code_model.filter(|_| target.is_64_bit()).unwrap_or(target.code_model);
    target.optimization = options.optimization.unwrap_or(target.optimization);
    target.frame_pointer = options.frame_pointer.unwrap_or(target.frame_pointer);
    target.defers_assembly = Settings::get(db).defers_assembly(db);
    Ok(target)
}

/// For the queries on items, which nobody asks of a file without one.
pub(crate) fn known_target(db: &dyn Db) -> Target {
    *target(db).as_ref().ok().expect("no item is compiled without a target")
}

/// From LLVM's number for it.
pub(crate) fn code_model(number: u8) -> CodeModel {
    match number {
        0 | 1 => CodeModel::Small,
        2 | 3 => CodeModel::Medium,
        _ => CodeModel::Large,
    }
}

/// A query of its own, so that other options can change without disturbing its readers.
#[salsa::tracked(returns(copy))]
pub(crate) fn language(db: &dyn Db) -> Language {
    Settings::get(db).options(db).language
}

fn platform(own: Option<&str>, options: &Options) -> Result<Platform, String> {
    let triple = options.triple_over(own);
    if options.language == Language::Llvm { lower::platform(&triple) } else { named_platform(&triple) }
}

/// For a triple that a person wrote, and no front end.
pub fn named_platform(triple: &str) -> Result<Platform, String> {
    if !triple.starts_with("sparc") {
        return Err(format!("`{triple}` is not a SPARC target, such as `sparc64-linux-gnu`"));
    }
    lower::platform(triple)
}

pub(crate) fn object_options(db: &dyn Db, target: &Target) -> elf::Options {
    let options = Settings::get(db).options(db);
    elf::Options {
        platform: target.platform,
        v9: target.has(sparc::isa::Features::V9),
        position_independent: target.is_pic(),
        function_sections: options.function_sections,
        data_sections: options.data_sections,
        // Their start-up files run only `.ctors`. Where a toolchain runs the array, GNU ld moves the list into it.
        use_ctors: options.use_ctors.unwrap_or(matches!(target.platform.os, Os::Rtems | Os::None)),
    }
}
