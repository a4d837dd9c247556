//! What the optimiser's queries give, and how its work on a function is led back to the text.

mod marks;

use std::sync::Arc;

use debug::Marks;
use lower::SourceMap;
use optimize::{Body, Level, Observer, Summary, Survey};
use rtl::unit::{Header, Linkage, Name};
use rtl::{Function, Inlining, Traits};
use serde::{Deserialize, Serialize};
use syntax::{ItemKind, Namespace};

use crate::Optimization;
use crate::hashed::Hashed;
use crate::input::{Db, Settings, find_all};
use crate::module::known_target;
use crate::options::STEPS_PER_FUNCTION;
use crate::stage::Stage;

/// All that a build wants of a function before it is optimised.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize, salsa::SalsaValue)]
pub(crate) struct Surveyed {
    pub header: Header,
    pub traits: Traits,
    pub survey: Survey,
    /// The digest of its prepared body.
    pub prepared: u128,
    pub mentions_checks: bool,
}

#[derive(PartialEq, Eq, salsa::SalsaValue)]
pub(crate) struct Optimized {
    pub summary: Hashed<Summary>,
    /// The cache gives only its digest.
    pub body: Hashed<Option<Arc<Body>>>,
}

/// One for each way in which the passes ask about a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Topic {
    /// What the function's own users do.
    Standing,
    Summary,
    Body,
    Object,
    Contents,
}

/// Runs a phase of the optimiser on a function. Under `--verify`, the function is checked after each pass.
pub(crate) fn with_settings<T>(
    db: &dyn Db,
    function: &[u8],
    observer: Option<Observer>,
    phase: impl FnOnce(optimize::Settings) -> T,
) -> T {
    let (target, (verifies, limit)) = (known_target(db), checks(db));
    let verify = |pass: &'static str, body: &Body| {
        if let Err(problem) = rtl::verify(&body.function, target.platform) {
            Stage::Rtl.fail(format!("after `{pass}`: {}", problem.message));
        }
    };
    let level = match target.optimization {
        Optimization::Og => Level::Og,
        Optimization::O0 | Optimization::O1 => Level::O1,
        Optimization::O2 => Level::O2,
        Optimization::O3 => Level::O3,
    };
    let limit = limit.map(|limit| {
        let rank = function_names(db).partition_point(|name| **name < *function) as u64;
        limit.saturating_sub(rank * STEPS_PER_FUNCTION).min(STEPS_PER_FUNCTION) as u32
    });
    let observer = observer.or(verifies.then_some(&verify as _));
    Stage::Rtl.run(|| phase(optimize::Settings { platform: target.platform, level, limit, observer }))
}

/// Whether to verify, and the limit on passes. Other options can change without disturbing its readers.
#[salsa::tracked(returns(copy))]
pub(crate) fn checks(db: &dyn Db) -> (bool, Option<u64>) {
    let options = Settings::get(db).options(db);
    (options.verify, options.pass_limit)
}

/// Sorted.
#[salsa::tracked]
pub(crate) fn function_names(db: &dyn Db) -> Vec<Arc<[u8]>> {
    let functions = find_all(db, Namespace::Symbol).filter(|item| item.kind(db) == ItemKind::Function);
    let mut names: Vec<_> = functions.map(|item| item.name(db).clone()).collect();
    names.sort_unstable();
    names
}

/// What the header of a definition in RTL allows.
pub(crate) fn traits_of(header: &Header, is_shared: bool) -> Traits {
    let is_internal = matches!(header.linkage, Linkage::Private | Linkage::Internal);
    let is_final = is_internal
        || header.linkage == Linkage::Global && lower::rtl_text::implies_local(header, true, is_shared);
    let finality = if is_final { rtl::Finality::Exact } else { rtl::Finality::Interposable };
    // Nothing says that the program has a C library.
    Traits {
        finality,
        is_internal,
        is_discardable: is_internal,
        no_builtins: true,
        no_library: true,
        is_null_valid: true,
        ..Traits::PLAIN
    }
}

pub(crate) fn traits_of_function(function: &Function, header: &Header, is_shared: bool) -> Traits {
    let inlining = if optimize::has_movable_handlers(function) { Inlining::Allowed } else { Inlining::Never };
    Traits { inlining, ..traits_of(header, is_shared) }
}

/// The source map of a function's text, made true of its body. `marks` gives those of a callee's text.
pub(crate) fn source_map<'a>(
    text: &SourceMap,
    body: &Body,
    marks: impl Fn(&Name) -> Option<&'a Marks>,
) -> SourceMap {
    let (mut map, history) = (text.clone(), &body.history);
    if body.is_fixed() {
        return map;
    }
    map.cell_form = None;
    map.labels = history.blocks.iter().filter_map(|&block| text.labels.get(block).copied()).collect();
    for copy in &history.inlined {
        map.origins.resize(copy.origins.end.index(), map.origins[copy.call]);
        if let Some(own) = &mut map.marks {
            marks::add_copy(own, copy, marks(&copy.callee));
        }
    }
    history.repeats.iter().for_each(|&original| _ = map.origins.push(map.origins[original]));
    if let Some(own) = &mut map.marks {
        history.repeats.iter().for_each(|&original| _ = own.locations.push(own.locations[original].clone()));
        own.repeats.clone_from(&history.repeats);
        marks::follow_promotions(own, &history.promoted, &body.function);
        marks::guard_stale_memory(own, &body.function);
    }
    map
}
