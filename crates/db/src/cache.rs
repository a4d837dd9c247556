//! What one process leaves for the next. These queries look here before they do any work, as do
//! those of the `optimizer`:
//!
//! | Query | Key | Entry | A hit skips |
//! |---|---|---|---|
//! | `compile` | the function's text | its names, the answers that lowering got, and the key of its code | everything |
//! | `code` | the function's RTL | its [`Code`] | the back end |
//! | `tracks` | the function's text | the same answers, its [`Marks`], and the key of its places | everything |
//! | `places` | the function's RTL | its [`Places`] | the back end |
//!
//! All keys include the settings and the build of the compiler. An entry for a text holds if the module
//! still gives the same answers. Asking for them also tells salsa what the function depends on, so a result from
//! the disk follows later edits as a computed one does.

pub(crate) mod optimizer;

use std::borrow::Cow;
use std::sync::Arc;

use debug::{Marks, Places, Tracks};
use elf::Code;
use rtl::Attributes;
use rtl::unit::{Bindings, Header, Name};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::hashed::digest;
use crate::input::{Db, Item, Settings};
use crate::ledger::{Key, Ledger, Miss, decode, storing};
use crate::lowered::{Lowered, Part, RtlId, mentions_checks};
use crate::module::{BodyDigest, Module, Question, Read, is_optimized, known_target, language};

/// An entry that is keyed by a function's text.
#[derive(Serialize, Deserialize)]
struct Lowering<'a> {
    #[serde(borrow)]
    answers: Answers<'a>,
    header: Cow<'a, Header>,
    bindings: Cow<'a, Bindings>,
    attributes: Cow<'a, Attributes>,
    mentions_checks: bool,
    code: Key,
}

/// Another, for debug information.
#[derive(Serialize, Deserialize)]
struct Tracking<'a> {
    #[serde(borrow)]
    answers: Answers<'a>,
    tracks: Option<(Cow<'a, Marks>, Vec<Option<Name>>)>,
    places: Key,
}

/// Each question that lowering asked, with the name that it was about and a digest of the answer.
type Answers<'a> = Vec<(Question, &'a [u8], u64)>;

/// The function as an earlier build left it, or else what `compile` makes of it.
pub(crate) fn function<'db, E>(
    db: &'db dyn Db,
    item: Item,
    compile: impl FnOnce() -> Result<(Lowered<'db>, Arc<Code>), E>,
) -> Result<Part, E> {
    let text = item.text(db);
    let part = |lowered: &Lowered, code, mentions_checks| {
        let (header, bindings) = (lowered.header.clone(), lowered.bindings.clone());
        Part::function(db, header, bindings, &lowered.function.attributes, code, mentions_checks)
    };
    let Some(ledger) = db.ledger() else {
        return compile().map(|(lowered, code)| part(&lowered, code, mentions_checks(text)));
    };
    let key = text_key("text", db, ledger, item);
    let miss = match key.map_or(Err(Miss::Absent), |key| recall(db, ledger, key)) {
        Ok(part) => return Ok(part),
        Err(miss) => miss,
    };
    let mentions_checks = mentions_checks(text);
    let (lowered, code) = compile().inspect_err(|_| note_failure(db, ledger, item))?;
    if let Some(key) = key {
        let entry = Lowering {
            answers: answers(db, &lowered.reads, NO_BODIES),
            header: Cow::Borrowed(&lowered.header),
            bindings: Cow::Borrowed(&lowered.bindings),
            attributes: Cow::Borrowed(&lowered.function.attributes),
            mentions_checks,
            code: rtl_key("code", db, ledger, lowered.id),
        };
        ledger.put(key, &entry);
    }
    ledger.visit(item.name(db), |visit| (visit.miss, visit.code) = (Some(miss), Some(code.clone())));
    Ok(part(&lowered, code, mentions_checks))
}

/// The file's history holds only the texts that compiled.
fn note_failure(db: &dyn Db, ledger: &Ledger, item: Item) {
    ledger.visit(item.name(db), |visit| visit.text = None);
}

/// Lowering asks for none.
const NO_BODIES: BodyDigest = |_, _| None;

/// Notes the visit too. `None` if there is no store.
fn text_key(query: &str, db: &dyn Db, ledger: &Ledger, item: Item) -> Option<Key> {
    let text = if ledger.keeps_history { xxh3_128(item.text(db).as_bytes()) } else { 0 };
    ledger.visit(item.name(db), |visit| visit.text = Some(text));
    ledger.has_store().then(|| digest(&(query, ledger.compiler, settings(db), text)))
}

fn recall(db: &dyn Db, ledger: &Ledger, key: Key) -> Result<Part, Miss> {
    let bytes = ledger.bytes(key).ok_or(Miss::Absent)?;
    let entry: Lowering = decode(&bytes).ok_or(Miss::Absent)?;
    check(db, entry.answers, NO_BODIES)?;
    let code = Arc::new(ledger.get(entry.code).ok_or(Miss::Absent)?);
    let (header, bindings) = (entry.header.into_owned(), entry.bindings.into_owned());
    Ok(Part::function(db, header, bindings, &entry.attributes, code, entry.mentions_checks))
}

/// The code that an earlier build made of this RTL, or else what `generate` makes of it.
pub(crate) fn code<E>(
    db: &dyn Db,
    id: RtlId,
    generate: impl FnOnce() -> Result<Code, E>,
) -> Result<Arc<Code>, E> {
    let Some(ledger) = db.ledger() else { return generate().map(Arc::new) };
    let key = rtl_key("code", db, ledger, id);
    if let Some(code) = ledger.get(key) {
        return Ok(Arc::new(code));
    }
    let code = Arc::new(generate()?);
    ledger.put(key, &*code);
    ledger.journal().made.insert(Arc::as_ptr(&code).addr(), code.clone());
    Ok(code)
}

/// The tracks that an earlier build left, or else what `follow` makes.
pub(crate) fn tracks<'db, E>(
    db: &'db dyn Db,
    item: Item,
    bodies: BodyDigest,
    follow: impl FnOnce() -> Result<(Lowered<'db>, Option<Tracks>), E>,
) -> Result<Option<Tracks>, E> {
    let Some(ledger) = storing(db) else { return Ok(follow()?.1) };
    let key = digest(&("tracks", ledger.compiler, settings(db), xxh3_128(item.text(db).as_bytes())));
    let recall = || {
        let bytes = ledger.bytes(key)?;
        let Tracking { answers, tracks, places } = decode(&bytes)?;
        check(db, answers, bodies).ok()?;
        let Some((marks, symbols)) = tracks else { return Some(None) };
        Some(Some(Tracks { marks: marks.into_owned(), symbols, places: ledger.get(places)? }))
    };
    if let Some(tracks) = recall() {
        return Ok(tracks);
    }
    let (lowered, found) = follow()?;
    let tracks = found.as_ref().map(|tracks| (Cow::Borrowed(&tracks.marks), tracks.symbols.clone()));
    let places = rtl_key("places", db, ledger, lowered.id);
    ledger.put(key, &Tracking { answers: answers(db, &lowered.reads, bodies), tracks, places });
    Ok(found)
}

/// The places that an earlier build found for this RTL, or else what `find` gives.
pub(crate) fn places<E>(
    db: &dyn Db,
    id: RtlId,
    find: impl FnOnce() -> Result<Places, E>,
) -> Result<Arc<Places>, E> {
    let Some(ledger) = db.ledger() else { return find().map(Arc::new) };
    let key = rtl_key("places", db, ledger, id);
    if let Some(places) = ledger.get(key) {
        return Ok(places);
    }
    let places = find()?;
    ledger.put(key, &places);
    Ok(Arc::new(places))
}

fn rtl_key(query: &str, db: &dyn Db, ledger: &Ledger, id: RtlId) -> Key {
    digest(&(query, ledger.compiler, id.digest(db), id.target(db), id.verify(db)))
}

fn answers<'a>(db: &dyn Db, reads: &'a [Read], bodies: BodyDigest) -> Answers<'a> {
    let module = Module::of(db);
    let answer =
        |read: &'a Read| (read.question, &*read.name, module.answer(read.question, &read.name, bodies));
    reads.iter().map(answer).collect()
}

fn check(db: &dyn Db, answers: Answers, bodies: BodyDigest) -> Result<(), Miss> {
    let module = Module::of(db);
    match answers
        .into_iter()
        .find(|&(question, name, answer)| module.answer(question, name, bodies) != answer)
    {
        None => Ok(()),
        Some((question, name, _)) => Err(Miss::Fact(question.namespace(), name.into())),
    }
}

/// All that lowering knows without asking about a name.
#[salsa::tracked(returns(copy))]
pub(crate) fn settings(db: &dyn Db) -> u128 {
    let (target, module) = (known_target(db), Module::of(db));
    digest(&(
        target,
        module.is_shared(),
        crate::module::wide_integer_align(db),
        language(db),
        is_optimized(db),
        crate::module::is_for_size(db),
        crate::module::liberties(db),
        Settings::get(db).options(db).verify,
        Settings::get(db).assembly(db),
    ))
}
