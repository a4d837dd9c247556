//! The queries between a function's text and its `rtl`, where the optimiser runs.
//!
//! ```text
//! parse ─ lowering ─┬─ surveyed ─ member ─ program ─ standing ─┐
//!                   └─ prepared ───────────────────────────────┴─ optimized ─┬─ summary ─> its callers' `optimized`
//!                                                                            └─ body ────> those that inline it, and `rtl`
//! ```
//!
//! `program` is the only one that reads the whole unit, and a function reads it only through narrow queries (`unit`).

use std::sync::{Arc, Mutex, PoisonError};

use lower::{Definition, SourceMap};
use optimize::{Body, Observer, Summary, Survey};
use rtl::unit::{Header, Linkage, Name};
use rtl::{Finality, Traits};
use rustc_hash::FxHashSet;
use salsa::plumbing::AsId;
use syntax::Language;

use super::unit::{self, Asker};
use super::{lower_text, ready_for_back_end};
use crate::cache;
use crate::hashed::{Hashed, digest};
use crate::input::{Db, Item};
use crate::ledger::storing;
use crate::lowered::{Contents, Faults, mentions_checks, passed};
use crate::module::{Liberties, Question, Read, language, liberties, symbol, symbol_item};
use crate::optimized::{Optimized, Surveyed, Topic, source_map, traits_of_function, with_settings};
use crate::stage::{Stage, Work};

/// What is kept of a function's text.
#[derive(salsa::SalsaValue)]
struct Lowering {
    surveyed: Surveyed,
    source_map: SourceMap,
    reads: Vec<Read>,
    body: Prepared,
}

/// A one-shot build takes it out, so that its memory serves the next.
type Prepared = Arc<Mutex<Option<Body>>>;

#[salsa::tracked(no_eq)]
fn lowering(db: &dyn Db, item: Item) -> Result<Lowering, Faults> {
    let Text { body, header, traits, source_map, reads } = prepare(db, item, None)?;
    let (survey, mentions_checks) =
        (Stage::Rtl.run(|| Survey::of_function(&body)), mentions_checks(item.text(db)));
    let surveyed = Surveyed { header, traits, survey, prepared: fingerprint(db, &body), mentions_checks };
    Ok(Lowering { surveyed, source_map, reads, body: Arc::new(Mutex::new(Some(body))) })
}

/// A one-shot build without a store compares no results, and saves the time.
fn fingerprint(db: &dyn Db, body: &Body) -> u128 {
    if db.is_one_shot() && storing(db).is_none() { 0 } else { digest(body) }
}

struct Text {
    body: Body,
    header: Header,
    traits: Traits,
    source_map: SourceMap,
    reads: Vec<Read>,
}

fn prepare(db: &dyn Db, item: Item, observer: Option<Observer>) -> Result<Text, Faults> {
    lower_text(db, item, |Definition { function, header, bindings }, source_map, module| {
        let traits = match language(db) {
            Language::Llvm => lower::traits(item.text(db), symbol(db, item), &module),
            Language::Rtl => traits_of_function(&function, &header, module.is_shared()),
        };
        let Liberties { no_unrolling, no_interposition } = liberties(db);
        let is_final = no_interposition
            && header.linkage == Linkage::Global
            && traits.finality == Finality::Interposable;
        let traits = Traits {
            no_unrolling,
            finality: if is_final { Finality::Exact } else { traits.finality },
            ..traits
        };
        let body = Body::new(header.name.clone(), function, bindings, traits, source_map.origins.len());
        let body = with_settings(db, item.name(db), observer, |settings| optimize::prepare(body, settings));
        Text { body, header, traits, source_map, reads: module.into_reads() }
    })
}

/// Survives the edits that leave the prepared body equal, such as clang's renumbering.
#[salsa::tracked]
pub(crate) fn surveyed(db: &dyn Db, item: Item) -> Result<Surveyed, Faults> {
    cache::optimizer::surveyed(db, item, || {
        passed(lowering(db, item)).map(|it| (it.surveyed.clone(), &it.reads[..]))
    })
}

#[salsa::tracked]
fn prepared(db: &dyn Db, item: Item) -> Option<Hashed<Prepared>> {
    lowering(db, item).as_ref().ok().map(|it| Hashed::with(it.surveyed.prepared, it.body.clone()))
}

/// `None` for a function that has a fault, which its own `rtl` reports.
#[salsa::tracked]
fn optimized(db: &dyn Db, item: Item) -> Option<Optimized> {
    let surveyed = surveyed(db, item).as_ref().ok()?;
    let answer = |topic, name: &Name| unit::answer(db, item, topic, name);
    Some(cache::optimizer::optimized(db, item, surveyed.prepared, answer, || {
        let (body, summary, asked) = optimize(db, item, prepared_body(db, item), None);
        (
            Optimized {
                summary: Hashed::new(summary),
                body: Hashed::with(fingerprint(db, &body), Some(Arc::new(body))),
            },
            asked,
        )
    }))
}

fn prepared_body(db: &dyn Db, item: Item) -> Body {
    let kept = prepared(db, item).as_ref().and_then(|prepared| {
        let mut body = prepared.lock().unwrap_or_else(PoisonError::into_inner);
        if db.is_one_shot() { body.take() } else { body.clone() }
    });
    kept.unwrap_or_else(|| prepare(db, item, None).ok().expect("a pass that succeeded does so again").body)
}

fn optimize(
    db: &dyn Db,
    item: Item,
    body: Body,
    observer: Option<Observer>,
) -> (Body, Summary, Vec<(Topic, Name)>) {
    let (asker, standing) = (Asker::new(db, item), unit::standing(db, item));
    db.note_run(Work::Optimize, item.as_id());
    let (body, summary) = with_settings(db, item.name(db), observer, |settings| {
        optimize::optimize(body, settings, &asker, standing)
    });
    (body, summary, asker.into_asked())
}

/// Survives each edit to a callee that changes nothing for a caller that does not inline it.
#[salsa::tracked]
pub(super) fn summary(db: &dyn Db, item: Item) -> Option<Hashed<Summary>> {
    optimized(db, item).as_ref().map(|it| it.summary.clone())
}

#[salsa::tracked(returns(copy))]
pub(crate) fn body_digest(db: &dyn Db, item: Item) -> Option<u128> {
    optimized(db, item).as_ref().map(|it| it.body.digest())
}

#[salsa::tracked]
pub(super) fn body(db: &dyn Db, item: Item) -> Option<Hashed<Arc<Body>>> {
    let known = &optimized(db, item).as_ref()?.body;
    let body = (**known).clone().or_else(|| cache::optimizer::body(db, known.digest()));
    Some(Hashed::with(
        known.digest(),
        body.unwrap_or_else(|| Arc::new(optimize(db, item, prepared_body(db, item), None).0)),
    ))
}

/// The source map of a function's own text, before any pass.
pub(crate) fn text_map(db: &dyn Db, item: Item) -> Option<&SourceMap> {
    Some(&lowering(db, item).as_ref().ok()?.source_map)
}

/// The function's RTL, with its source map.
pub(super) fn finished(db: &dyn Db, item: Item) -> Result<Contents, Faults> {
    let text = passed(lowering(db, item))?;
    let body = Body::clone(body(db, item).as_ref().expect("it has no fault"));
    db.note_run(Work::Finish, item.as_id());
    Ok(contents(
        db,
        item,
        text,
        with_settings(db, item.name(db), None, |settings| optimize::finish(body, settings)),
    ))
}

fn contents(db: &dyn Db, item: Item, text: &Lowering, body: Body) -> Contents {
    let marks = |name: &Name| text_map(db, symbol_item(db, name)?)?.marks.as_ref();
    let source_map = source_map(&text.source_map, &body, marks);
    let Body { mut function, bindings, history, .. } = body;
    ready_for_back_end(db, &mut function);
    // Only debug information is kept under these.
    let mut reads = Vec::new();
    if storing(db).is_some() && (source_map.marks.is_some() || source_map.language == Language::Rtl) {
        let read = |question, item: Item| Read { question, name: item.name(db)[..].into() };
        let callees: FxHashSet<&Name> = history.inlined.iter().map(|copy| &copy.callee).collect();
        let callees =
            callees.into_iter().filter_map(|name| Some(read(Question::Text, symbol_item(db, name)?)));
        reads.extend(text.reads.iter().cloned().chain([read(Question::Body, item)]).chain(callees));
    }
    Contents {
        function: Arc::new(function),
        header: text.surveyed.header.clone(),
        bindings,
        source_map,
        history,
        reads,
    }
}

/// Runs all the passes again, and gives each one's name and result to `show`.
pub(crate) fn replay(db: &dyn Db, item: Item, show: &dyn Fn(&'static str, Contents)) -> Result<(), Faults> {
    let text = passed(lowering(db, item))?;
    let observer: Observer = &|pass, body| show(pass, contents(db, item, text, body.clone()));
    let body = optimize(db, item, prepare(db, item, Some(observer))?.body, Some(observer)).0;
    with_settings(db, item.name(db), Some(observer), |settings| optimize::finish(body, settings));
    Ok(())
}
