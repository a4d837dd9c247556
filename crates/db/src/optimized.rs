//! The passes that run between lowering and `dag`, under `-Og`.

mod marks;

use debug::Marks;
use lower::{Definition, LoweredFunction, Module as _, SourceMap};
use optimize::{History, Inlinable, Optimized, Source};
use rtl::{Function, Inlining};

use crate::input::{Db, Settings};
use crate::module::Module;
use crate::stage::Stage;

/// What the callers of a function take in.
#[derive(PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(crate) struct Callee {
    body: Inlinable,
    marks: Option<Marks>,
}

/// Replaces the function's RTL, if the module asks for that, and keeps the source map true.
pub(crate) fn optimize<'a>(
    db: &dyn Db,
    lowered: &mut LoweredFunction,
    module: &Module,
    callees: impl Fn(&[u8]) -> Option<&'a Callee>,
) -> History {
    let Some(definition) = lowered.definition.take_if(|_| module.is_optimized()) else {
        return History::default();
    };
    let header = definition.header.clone();
    let Optimized { function, bindings, history } =
        with_source(db, definition, &lowered.source_map, module, |source| {
            optimize::optimize(source, &|name| callees(name.bytes()).map(|callee| &callee.body))
        });

    let map = &mut lowered.source_map;
    map.labels = history.blocks.iter().filter_map(|&block| map.labels.get(block).copied()).collect();
    for copy in &history.inlined {
        map.origins.resize(copy.origins.end.index(), map.origins[copy.call]);
        if let Some(marks) = &mut map.marks {
            let callee = callees(copy.callee.bytes());
            marks::add_copy(marks, copy, callee.and_then(|callee| callee.marks.as_ref()));
        }
    }
    if let Some(marks) = &mut map.marks {
        marks::follow_promotions(marks, &history.promoted, &function);
    }
    lowered.definition = Some(Definition { function, header, bindings });
    history
}

/// `None` if the function has a fault, or should not be inlined after all.
pub(crate) fn callee(
    db: &dyn Db,
    lowered: LoweredFunction,
    inlining: Inlining,
    module: &Module,
) -> Option<Callee> {
    let LoweredFunction { definition, source_map, .. } = lowered;
    let body =
        with_source(db, definition?, &source_map, module, |source| optimize::inlinable(source, inlining))?;
    Some(Callee { body, marks: source_map.marks })
}

/// Under `--verify`, the function is checked after each pass.
fn with_source<T>(
    db: &dyn Db,
    Definition { function, header, bindings }: Definition,
    map: &SourceMap,
    module: &Module,
    run: impl FnOnce(Source) -> T,
) -> T {
    let platform = module.platform();
    let verify = |pass: &str, function: &Function| {
        if let Err(problem) = rtl::verify(function, platform) {
            Stage::Rtl.fail(format!("after `{pass}`: {}", problem.message));
        }
    };
    let observer = Settings::get(db).options(db).verify.then_some(&verify as _);
    run(Source { name: &header.name, function, bindings, origins: map.origins.len(), platform, observer })
}
