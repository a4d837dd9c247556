//! The target that follows from the options and the file.

use rtl::{Os, Platform};

use super::{module_flags, triple, triple_item};
use crate::input::{Db, Item, Settings};
use crate::options::{Options, named_platform};
use crate::{CodeModel, Language, Optimization, RelocationModel, Target};

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct TargetError {
    pub message: String,
    /// `None` if the options are at fault.
    pub item: Option<Item>,
}

/// Survives every edit that leaves the triple and the module's flags alone.
#[salsa::tracked]
pub(crate) fn file_target(db: &dyn Db) -> Result<Target, TargetError> {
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
    target.defers_assembly = options.leaves_assembly || Settings::get(db).defers_assembly(db);
    Ok(target)
}

/// For the queries on items, which nobody asks of a file without one.
pub(crate) fn known_target(db: &dyn Db) -> Target {
    *file_target(db).as_ref().ok().expect("no item is compiled without a target")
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

/// Whether functions go through the optimiser.
#[salsa::tracked(returns(copy))]
pub(crate) fn is_optimized(db: &dyn Db) -> bool {
    let options = Settings::get(db).options(db);
    match options.optimization {
        Some(Optimization::O0) => false,
        Some(Optimization::Og) if options.language == Language::Llvm => true,
        _ => options.optimize,
    }
}

#[salsa::tracked(returns(copy))]
pub(crate) fn is_for_size(db: &dyn Db) -> bool {
    Settings::get(db).options(db).for_size
}

/// The options that tell the optimiser what IR does not.
#[derive(Clone, Copy, PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(crate) struct Liberties {
    pub no_unrolling: bool,
    pub no_interposition: bool,
}

#[salsa::tracked(returns(copy))]
pub(crate) fn liberties(db: &dyn Db) -> Liberties {
    let &Options { no_unrolling, no_interposition, .. } = Settings::get(db).options(db);
    Liberties { no_unrolling, no_interposition }
}

fn platform(own: Option<&str>, options: &Options) -> Result<Platform, String> {
    let triple = options.triple_over(own);
    if options.language == Language::Llvm { lower::platform(&triple) } else { named_platform(&triple) }
}

pub(crate) fn object_options(db: &dyn Db, target: &Target) -> elf::Options {
    let options = Settings::get(db).options(db);
    elf::Options {
        platform: target.platform,
        v9: target.has(sparc::isa::Features::V9),
        position_independent: target.is_pic(),
        stores_zeros: options.stores_zeros,
        function_sections: options.function_sections,
        data_sections: options.data_sections,
        // Their start-up files run only `.ctors`. Where a toolchain runs the array, GNU ld moves the list into it.
        use_ctors: options.use_ctors.unwrap_or(matches!(target.platform.os, Os::Rtems | Os::None)),
    }
}
