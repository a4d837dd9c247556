//! The passes that run between lowering and `dag`, under `-Og`.

mod marks;

use std::mem;

use debug::Marks;
use lower::{Definition, LoweredFunction, Module as _};
use rtl::Inlining;
use simplify::{History, Inlinable, Simplified, Source};

use crate::hashed::Hashed;
use crate::input::Item;
use crate::module::{Module, symbol};
use crate::queries::Parse;
use crate::{Db, Stage};

/// What the callers of a function take in.
#[derive(PartialEq, Eq, Hash, salsa::SalsaValue)]
pub(crate) struct Callee {
    body: Inlinable,
    marks: Option<Marks>,
}

/// Replaces the function's RTL, if the module asks for that, and keeps the source map true.
pub(crate) fn simplify(lowered: &mut LoweredFunction, module: &Module) -> History {
    let Some(definition) = lowered.definition.take_if(|_| module.is_simplified()) else {
        return History::default();
    };
    let header = definition.header.clone();
    let Simplified { function, bindings, history } =
        simplify::simplify(&header.name, source(definition, lowered, module), &|name| {
            module.inlinable(name.bytes()).map(|callee| &callee.body)
        });

    let map = &mut lowered.source_map;
    map.labels = history.blocks.iter().filter_map(|&block| map.labels.get(block).copied()).collect();
    for copy in &history.inlined {
        map.origins.resize(copy.origins.end.index(), map.origins[copy.call]);
        if let Some(marks) = &mut map.marks {
            let callee = module.inlinable(copy.callee.bytes());
            marks::add_copy(marks, copy, callee.and_then(|callee| callee.marks.as_ref()));
        }
    }
    if let Some(marks) = &mut map.marks {
        marks::follow_promotions(marks, &history.promoted, &function);
    }
    lowered.definition = Some(Definition { function, header, bindings });
    history
}

/// The body that replaces calls of an item. It reads no other body, so recursion makes no cycle among the queries.
/// Callers survive any edit that leaves it equal, such as one to a function that is too large to inline.
///
/// A body with a fault is not inlined. The item's own queries report that.
#[salsa::tracked]
pub(crate) fn inlinable(db: &dyn Db, item: Item) -> Option<Hashed<Callee>> {
    let module = Module::of(db);
    let inlining = Some(lower::inlining(item.text(db), symbol(db, item), &module));
    let inlining = inlining.filter(|&inlining| inlining != Inlining::Never)?;
    let Parse::Llvm(parse) = &*Parse::of(db, item) else { return None };
    Stage::Rtl.run(|| {
        let mut lowered = lower::function(parse, &module);
        let source = source(lowered.definition.take()?, &mut lowered, &module);
        let body = simplify::inlinable(source, inlining)?;
        Some(Hashed::new(Callee { body, marks: lowered.source_map.marks }))
    })
}

fn source(
    Definition { function, bindings, .. }: Definition,
    rest: &mut LoweredFunction,
    module: &Module,
) -> Source {
    let (hints, origins) = (mem::take(&mut rest.hints), rest.source_map.origins.len());
    Source { function, bindings, hints, origins, platform: module.platform() }
}
