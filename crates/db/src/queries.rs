//! The pipeline, one query to a stage.
//!
//! ```text
//! Item ─ parse ─ rtl ─┬─ RtlId ─ dag ─ select ─ liveness ─ color ─ code ─┐
//!                     └─ names and the source map ───────────────────────┴─ compile
//! ```
//!
//! With the optimiser, `rtl` stands on the queries in `optimizer`.
//!
//! The stages up to `rtl` are keyed by the item. The rest are keyed by the [`RtlId`], and read nothing else, so
//! they survive any edit that leaves the RTL equal. Only the last results are small and often asked for. Those
//! before `code` are [`Transient`] and have an `lru`, and are computed again if someone wants an old one.

pub(crate) mod optimizer;
pub(crate) mod unit;

use std::sync::Arc;

use ::dag::Dag;
use ::rtl::{Origin, Problem};
use base::IndexVec;
use elf::Code;
use lower::{Definition, SourceMap};
use optimize::History;
use regalloc::{Allocation, Liveness};
use salsa::plumbing::AsId;
use sparc::Selected;
use syntax::{ItemKind, Language, TextRange};

use crate::input::{Db, Item, Settings};
use crate::ledger::storing;
use crate::lowered::{Contents, Faults, Lowered, Part, RtlId, passed};
use crate::module::{Module, is_for_size, is_optimized, known_target, language, symbol_item};
use crate::stage::{Stage, Work};
use crate::transient::{self, Transient};
use crate::{Optimization, cache};

#[salsa::tracked(lru = 8, no_eq)]
fn parse(db: &dyn Db, item: Item) -> Transient<Parse> {
    Transient::new(Parse::new(db, item))
}

/// Survives edits to everything but the function's own text and the facts that it asks the module for, which with
/// the optimiser include its callees' summaries and the bodies that it inlines.
#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn rtl<'db>(db: &'db dyn Db, item: Item) -> Result<RtlMemo<'db>, Faults> {
    let contents = lower_function(db, item)?;
    let id = RtlId::of(db, &contents.function);
    Ok(RtlMemo {
        id,
        origins: contents.source_map.origins.clone(),
        history: History {
            inlined: contents.history.inlined.clone(),
            repeats: contents.history.repeats.clone(),
            first_repeat: contents.history.first_repeat,
            ..History::default()
        },
        contents: Transient::new(Contents { function: id.share(db, contents.function), ..contents }),
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn dag<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Staged<Dag> {
    Staged::new(db, id, |db, id| {
        run(db, Stage::Dag, id, || sparc::build_dag(&id.function(db), id.target(db)))
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn select<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Staged<Selected> {
    Staged::new(db, id, |db, id| {
        let dag = result_of(dag, db, id)?;
        run(db, Stage::Select, id, || sparc::select(&id.function(db), &dag, id.target(db)))
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn liveness<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Staged<Liveness> {
    Staged::new(db, id, |db, id| {
        let selected = result_of(select, db, id)?;
        Ok(run(db, Stage::Liveness, id, || sparc::liveness(&selected)))
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn color<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Staged<Allocation> {
    Staged::new(db, id, |db, id| {
        let (selected, liveness) = (result_of(select, db, id)?, result_of(liveness, db, id)?);
        let allocation = run(db, Stage::Color, id, || sparc::color(&selected, &liveness))?;
        if *id.verify(db)
            && let Err(message) = sparc::check_allocation(&selected, &allocation)
        {
            Stage::Color.fail(message);
        }
        Ok(allocation)
    })
}

#[salsa::tracked(no_eq)]
pub(crate) fn code<'db>(db: &'db dyn Db, id: RtlId<'db>) -> Result<Arc<Code>, Problem> {
    cache::code(db, id, || {
        let (selected, allocation) = (result_of(select, db, id)?, result_of(color, db, id)?);
        run(db, Stage::Code, id, || sparc::code(&id.function(db), &selected, &allocation, id.target(db)))
    })
}

/// An item's part of the object, if it has one, or else what is wrong with it.
#[salsa::tracked(no_eq, returns(clone))]
pub(crate) fn compile(db: &dyn Db, item: Item) -> Result<Option<Arc<Part>>, Faults> {
    if item.kind(db) != ItemKind::Function {
        return global(db, item);
    }
    let generate = || {
        let lowered = lowered(db, item)?;
        let code = passed(code(db, lowered.id)).map_err(|problem| lowered.locate(&problem, item.text(db)))?;
        Ok((lowered, code.clone()))
    };
    let function = if is_optimized(db) {
        let surveyed = passed(optimizer::surveyed(db, item))?;
        let body = optimizer::body_digest(db, item).expect("it has no fault");
        cache::optimizer::function(db, item, surveyed, body, generate)
    } else {
        cache::function(db, item, generate)
    };
    function.map(|part| Some(Arc::new(part)))
}

/// What [`compile`] gives for any item but a function.
pub(crate) fn global(db: &dyn Db, item: Item) -> Result<Option<Arc<Part>>, Faults> {
    let (text, module) = (item.text(db), Module::of(db));
    let global = Stage::Rtl.run(|| match language(db) {
        Language::Llvm => lower::global(item.kind(db), text, &module).map_err(|fault| vec![fault]),
        Language::Rtl => lower::rtl_text::global(&syntax::rtl::parse(text), &module),
    });
    Ok(global.map_err(Faults)?.map(|global| Arc::new(Part::Global(global))))
}

/// Salsa evicts only between revisions, and until then each use of an `lru` takes a lock that all threads share.
pub(crate) fn never_evict(db: &mut dyn Db) {
    parse::set_lru_capacity(db, 0);
    rtl::set_lru_capacity(db, 0);
    dag::set_lru_capacity(db, 0);
    select::set_lru_capacity(db, 0);
    liveness::set_lru_capacity(db, 0);
    color::set_lru_capacity(db, 0);
}

fn run<T>(db: &dyn Db, stage: Stage, subject: impl AsId, pass: impl FnOnce() -> T) -> T {
    db.note_run(Work::Stage(stage), subject.as_id());
    stage.run(pass)
}

pub(crate) enum Parse {
    Llvm(syntax::llvm::Parse),
    Rtl(syntax::rtl::Parse),
}

impl Parse {
    pub fn of(db: &dyn Db, item: Item) -> Arc<Parse> {
        parse(db, item).get(|| Parse::new(db, item))
    }

    fn new(db: &dyn Db, item: Item) -> Parse {
        run(db, Stage::Parse, item, || match language(db) {
            Language::Llvm => Parse::Llvm(syntax::llvm::parse(&**item.text(db))),
            Language::Rtl => Parse::Rtl(syntax::rtl::parse(item.text(db))),
        })
    }
}

/// Keeps the little that a build may want of a function after its code is made: where to
/// point a warning.
#[derive(salsa::SalsaValue)]
pub(crate) struct RtlMemo<'db> {
    pub id: RtlId<'db>,
    pub origins: IndexVec<Origin, TextRange>,
    /// Only what tells where an origin came from.
    history: History,
    contents: Transient<Contents>,
}

/// For an origin in an inlined copy, the callee and the range in its text.
pub(crate) fn inlined_from(db: &dyn Db, item: Item, origin: Origin) -> Option<(Item, TextRange)> {
    let (Some(callee), origin) = written_at(db, item, origin)? else { return None };
    Some((callee, *optimizer::text_map(db, callee)?.origins.get(origin)?))
}

/// The inlined callee that an origin stems from, if any, and its origin in the text that has it.
pub(crate) fn written_at(db: &dyn Db, item: Item, origin: Origin) -> Option<(Option<Item>, Origin)> {
    let history = &rtl(db, item).as_ref().ok()?.history;
    let origin = history.original(origin);
    let Some(copy) = history.copy_of(origin).map(|copy| &history.inlined[copy]) else {
        return Some((None, origin));
    };
    let callee = symbol_item(db, &copy.callee).filter(|item| item.kind(db) != ItemKind::Variable)?;
    Some((Some(callee), Origin::new(origin.index() - copy.origins.start.index())))
}

/// The whole result of `rtl`.
pub(crate) fn lowered(db: &dyn Db, item: Item) -> Result<Lowered<'_>, Faults> {
    let RtlMemo { id, contents, .. } = passed(rtl(db, item))?;
    let contents = contents.get(|| {
        let contents = lower_function(db, item).ok().expect("a pass that succeeded does so again");
        Contents { function: id.share(db, contents.function), ..contents }
    });
    Ok(Lowered { id: *id, contents })
}

fn lower_function(db: &dyn Db, item: Item) -> Result<Contents, Faults> {
    if is_optimized(db) {
        return optimizer::finished(db, item);
    }
    lower_text(db, item, |Definition { mut function, header, bindings }, source_map, module| {
        ready_for_back_end(db, &mut function);
        let (function, history) = (Arc::new(function), Default::default());
        Contents { function, header, bindings, source_map, history, reads: module.into_reads() }
    })
}

/// The last steps on a function's RTL, with or without the optimiser.
pub(crate) fn ready_for_back_end(db: &dyn Db, function: &mut ::rtl::Function) {
    let target = known_target(db);
    ::rtl::share_slots(function);
    if target.optimization != Optimization::O0 {
        ::rtl::hoist_and_share(function, target.platform.word());
    }
}

/// Gives a function what the unit's options and its shared assembly add.
pub(crate) fn adapt_to_unit(db: &dyn Db, function: &mut ::rtl::Function) {
    function.attributes.optimize_for_size |= is_for_size(db);
    for asm in &mut function.asms {
        asm.context = sparc::assembler::shared::needed(Settings::get(db).assembly(db), &asm.template);
    }
}

/// Lowers a function, and goes on with the result.
fn lower_text<T>(
    db: &dyn Db,
    item: Item,
    then: impl FnOnce(Definition, SourceMap, Module) -> T,
) -> Result<T, Faults> {
    // The tokens are several times the size of the text, and later stages can use their memory.
    let (parse, module) = (transient::briefly(|| Parse::of(db, item)), Module::of(db));
    let module = if storing(db).is_some() { module.noting_reads() } else { module };
    run(db, Stage::Rtl, item, || {
        let mut lowered = match &*parse {
            Parse::Llvm(parse) => lower::function(parse, &module),
            Parse::Rtl(parse) => lower::rtl_text::function(parse, &module),
        };
        let mut definition = lowered.definition.ok_or(Faults(lowered.diagnostics))?;
        let forms = lowered.source_map.cell_form.as_deref_mut().into_iter().chain([&mut definition.function]);
        forms.for_each(|function| adapt_to_unit(db, function));
        Ok(then(definition, lowered.source_map, module))
    })
}

/// The result of a stage between `rtl` and `code`, and the way to get it again.
pub(crate) struct Staged<T> {
    result: Result<Transient<T>, Problem>,
    pass: Pass<T>,
}

type Pass<T> = for<'db> fn(&'db dyn Db, RtlId<'db>) -> Result<T, Problem>;

impl<T: 'static> Staged<T> {
    fn new<'db>(db: &'db dyn Db, id: RtlId<'db>, pass: Pass<T>) -> Staged<T> {
        Staged { result: pass(db, id).map(Transient::new), pass }
    }
}

pub(crate) fn result_of<'db, T: 'static>(
    query: fn(&'db dyn Db, RtlId<'db>) -> &'db Staged<T>,
    db: &'db dyn Db,
    id: RtlId<'db>,
) -> Result<Arc<T>, Problem> {
    let Staged { result, pass } = query(db, id);
    Ok(passed(result)?.get(|| pass(db, id).expect("a pass that succeeded does so again")))
}
