//! The pipeline, one query to a stage.
//!
//! ```text
//! Item ─ parse ─ rtl ─┬─ Body ─ dag ─ select ─ liveness ─ color ─ code ─┐
//!                     └─ names and the source map ──────────────────────┴─ compile
//! ```
//!
//! The stages up to `rtl` are keyed by the item. The rest are keyed by the [`Body`], and read nothing else, so
//! they survive any edit that leaves the RTL equal. Only the first and last results are small and often asked
//! for: those in between are [`Transient`] or have an `lru`, and are computed again if someone wants an old one.

use std::sync::Arc;

use ::dag::Dag;
use ::rtl::unit::{Bindings, Global, Header};
use ::rtl::{Attributes, Problem};
use elf::Code;
use lower::{Definition, SourceMap};
use optimize::History;
use regalloc::{Allocation, Liveness};
use sparc::Selected;
use syntax::{Diagnostic, ItemKind, Language};

use crate::cache::{self, Ledger};
use crate::hashed::Hashed;
use crate::input::{Item, Settings};
use crate::module::{Module, Read};
use crate::options::{known_target, language};
use crate::transient::Transient;
use crate::{Db, Stage, Target, optimized};

#[salsa::tracked(lru = 8, no_eq)]
fn parse(db: &dyn Db, item: Item) -> Transient<Parse> {
    Transient::new(Parse::new(db, item))
}

/// Survives edits to everything but the function's own text and the facts that it asks the module for, which under
/// `-Og` include the bodies that it inlines.
#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn rtl<'db>(db: &'db dyn Db, item: Item) -> Result<Lowered<'db>, Faults> {
    let (target, module) = (known_target(db), Module::of(db));
    let module = if db.ledger().is_some_and(Ledger::wants_reads) { module.noting_reads() } else { module };
    let mut lowered = Stage::Rtl.run(|| match &*Parse::of(db, item) {
        Parse::Llvm(parse) => lower::function(parse, &module),
        Parse::Rtl(parse) => lower::text::function(parse, &module),
    });
    let history = Stage::Rtl.run(|| optimized::optimize(db, &mut lowered, &module));
    let Definition { mut function, header, bindings } =
        lowered.definition.ok_or(Faults(lowered.diagnostics))?;
    ::rtl::share_slots(&mut function);
    let verify = Settings::get(db).options(db).verify;
    if verify && let Err(problem) = ::rtl::verify(&function, target.platform) {
        Stage::Rtl.fail(problem.message);
    }
    Ok(Lowered {
        body: Body::new(db, Hashed::new(function), target, verify),
        header,
        bindings,
        source_map: lowered.source_map,
        history,
        reads: module.into_reads(),
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn dag<'db>(db: &'db dyn Db, body: Body<'db>) -> Staged<Dag> {
    Staged::new(db, body, |db, body| Stage::Dag.run(|| sparc::build_dag(body.function(db), body.target(db))))
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn select<'db>(db: &'db dyn Db, body: Body<'db>) -> Staged<Selected> {
    Staged::new(db, body, |db, body| {
        let dag = result_of(dag, db, body)?;
        Stage::Select.run(|| sparc::select(body.function(db), &dag, body.target(db)))
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn liveness<'db>(db: &'db dyn Db, body: Body<'db>) -> Staged<Liveness> {
    Staged::new(db, body, |db, body| {
        let selected = result_of(select, db, body)?;
        Ok(Stage::Liveness.run(|| sparc::liveness(&selected)))
    })
}

#[salsa::tracked(lru = 8, no_eq)]
pub(crate) fn color<'db>(db: &'db dyn Db, body: Body<'db>) -> Staged<Allocation> {
    Staged::new(db, body, |db, body| {
        let (selected, liveness) = (result_of(select, db, body)?, result_of(liveness, db, body)?);
        let allocation = Stage::Color.run(|| sparc::color(&selected, &liveness))?;
        if *body.verify(db)
            && let Err(message) = sparc::check_allocation(&selected, &allocation)
        {
            Stage::Color.fail(message);
        }
        Ok(allocation)
    })
}

#[salsa::tracked(no_eq)]
pub(crate) fn code<'db>(db: &'db dyn Db, body: Body<'db>) -> Result<Arc<Code>, Problem> {
    cache::code(db, body, || {
        let (selected, allocation) = (result_of(select, db, body)?, result_of(color, db, body)?);
        Stage::Code.run(|| sparc::code(body.function(db), &selected, &allocation, body.target(db)))
    })
}

/// All that an item adds to the object file, or else what is wrong with it. The result refers to nothing in
/// the database, so it outlives the stages behind it.
#[salsa::tracked(no_eq, returns(clone))]
pub(crate) fn compile(db: &dyn Db, item: Item) -> Result<Option<Arc<Part>>, Faults> {
    let kind = item.kind(db);
    if kind != ItemKind::Function {
        let (text, module) = (item.text(db), Module::of(db));
        let global = Stage::Rtl.run(|| match language(db) {
            Language::Llvm => lower::global(kind, text, &module).map_err(|fault| vec![fault]),
            Language::Rtl => lower::text::global(&syntax::rtl::parse(text), &module),
        });
        return Ok(global.map_err(Faults)?.map(|global| Arc::new(Part::Global(global))));
    }
    let function = cache::function(db, item, || {
        let lowered = passed(rtl(db, item))?;
        let code =
            passed(code(db, lowered.body)).map_err(|problem| lowered.locate(&problem, item.text(db)))?;
        Ok((lowered, code))
    });
    function.map(|part| Some(Arc::new(part)))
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

pub(crate) enum Parse {
    Llvm(syntax::llvm::Parse),
    Rtl(syntax::rtl::Parse),
}

impl Parse {
    pub fn of(db: &dyn Db, item: Item) -> Arc<Parse> {
        parse(db, item).get(|| Parse::new(db, item))
    }

    fn new(db: &dyn Db, item: Item) -> Parse {
        Stage::Parse.run(|| match language(db) {
            Language::Llvm => Parse::Llvm(syntax::llvm::parse(&**item.text(db))),
            Language::Rtl => Parse::Rtl(syntax::rtl::parse(item.text(db))),
        })
    }
}

/// The result of a stage between `rtl` and `code`, and the way to get it again.
pub(crate) struct Staged<T> {
    result: Result<Transient<T>, Problem>,
    pass: Pass<T>,
}

type Pass<T> = for<'db> fn(&'db dyn Db, Body<'db>) -> Result<T, Problem>;

impl<T: 'static> Staged<T> {
    fn new<'db>(db: &'db dyn Db, body: Body<'db>, pass: Pass<T>) -> Staged<T> {
        Staged { result: pass(db, body).map(Transient::new), pass }
    }
}

pub(crate) fn result_of<'db, T: 'static>(
    query: fn(&'db dyn Db, Body<'db>) -> &'db Staged<T>,
    db: &'db dyn Db,
    body: Body<'db>,
) -> Result<Arc<T>, Problem> {
    let Staged { result, pass } = query(db, body);
    Ok(passed(result)?.get(|| pass(db, body).expect("a pass that succeeded does so again")))
}

/// All that a function's code depends on. Equal bodies share their stages, whether they come from one function
/// before and after a renaming, or from two instances of a template. Salsa frees a body, with its stages,
/// once a few revisions have not used it.
#[salsa::interned]
pub(crate) struct Body<'db> {
    #[returns(deref)]
    pub function: Hashed<::rtl::Function>,
    pub target: Target,
    pub verify: bool,
}

#[derive(salsa::SalsaValue)]
pub(crate) struct Lowered<'db> {
    pub body: Body<'db>,
    pub header: Header,
    pub bindings: Bindings,
    pub source_map: SourceMap,
    /// Empty except under `-Og`.
    pub history: History,
    /// Noted only for the cache.
    pub reads: Vec<Read>,
}

impl Lowered<'_> {
    pub fn locate(&self, problem: &Problem, text: &str) -> Faults {
        Faults(vec![self.source_map.locate(problem, text)])
    }
}

/// What is wrong with one item, at places that count from its start.
#[derive(Clone, salsa::SalsaValue)]
pub(crate) struct Faults(pub Vec<Diagnostic>);

pub(crate) enum Part {
    Function { header: Header, bindings: Bindings, code: Arc<Code>, target: Target },
    Global(Global),
}

impl Part {
    pub fn function(
        db: &dyn Db,
        header: Header,
        bindings: Bindings,
        attributes: &Attributes,
        code: Arc<Code>,
    ) -> Part {
        let unit_target = known_target(db);
        Part::Function {
            header,
            bindings,
            code,
            target: unit_target.for_function(attributes).unwrap_or(unit_target),
        }
    }
}

pub(crate) fn passed<T, E: Clone>(stage: &Result<T, E>) -> Result<&T, E> {
    stage.as_ref().map_err(E::clone)
}
