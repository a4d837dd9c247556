//! What one process leaves for the next of the optimiser's work. Each key is the result before it, so an edit stops at
//! the first that it leaves equal.
//!
//! | Query | Key | Entry |
//! |---|---|---|
//! | `surveyed` | the function's text | the answers that lowering got, its survey, and the digest of its prepared body |
//! | `optimized` | the prepared body | the answers that the passes got, its summary, and the digest of its optimised body |
//! | `body` | that digest | the body, if callers may take it in |
//! | `compile` | that digest | its names, and the key of its code |

use std::borrow::Cow;
use std::sync::Arc;

use elf::Code;
use optimize::{Body, Summary};
use rtl::Attributes;
use rtl::unit::{Bindings, Name};
use serde::{Deserialize, Serialize};
use syntax::Namespace;

use super::{Answers, NO_BODIES, answers, check, note_failure, rtl_key, settings, text_key};
use crate::hashed::{Hashed, digest};
use crate::input::{Db, Item};
use crate::ledger::{Key, Ledger, Miss, decode};
use crate::lowered::{Lowered, Part};
use crate::module::Read;
use crate::optimized::{Optimized, Surveyed, Topic, checks};

pub(crate) fn surveyed<'db, E>(
    db: &'db dyn Db,
    item: Item,
    survey: impl FnOnce() -> Result<(Surveyed, &'db [Read]), E>,
) -> Result<Surveyed, E> {
    let Some(ledger) = ledger(db) else { return Ok(survey()?.0) };
    let key = text_key("survey", db, ledger, item);
    let recall = |key| {
        let bytes = ledger.bytes(key).ok_or(Miss::Absent)?;
        let (answers, surveyed): (Answers, Surveyed) = decode(&bytes).ok_or(Miss::Absent)?;
        check(db, answers, NO_BODIES).map(|()| surveyed)
    };
    key.map_or(Err(Miss::Absent), recall).or_else(|miss| {
        let (surveyed, reads) = survey().inspect_err(|_| note_failure(db, ledger, item))?;
        if let Some(key) = key {
            ledger.put(key, &(answers(db, reads, NO_BODIES), &surveyed));
        }
        note_miss(db, ledger, item, miss);
        Ok(surveyed)
    })
}

#[derive(Serialize, Deserialize)]
struct Optimization<'a> {
    /// In the order in which they were asked, so that each is asked again only if those before it hold.
    answers: Vec<(Topic, Name, u64)>,
    summary: Cow<'a, Summary>,
    body: u128,
}

/// `answer` digests what the passes would be told.
pub(crate) fn optimized(
    db: &dyn Db,
    item: Item,
    prepared: u128,
    answer: impl Fn(Topic, &Name) -> u128,
    optimize: impl FnOnce() -> (Optimized, Vec<(Topic, Name)>),
) -> Optimized {
    let Some(ledger) = ledger(db) else { return optimize().0 };
    let key = stored_key("optimized", db, ledger, prepared);
    let recall = |key| {
        let Optimization { answers, summary, body } = ledger.get(key).ok_or(Miss::Absent)?;
        match answers.iter().find(|(topic, name, old)| answer(*topic, name) as u64 != *old) {
            None => {
                Ok(Optimized { summary: Hashed::new(summary.into_owned()), body: Hashed::with(body, None) })
            }
            Some((Topic::Summary | Topic::Body, name, _)) if has_read_body(&answers, name) => {
                Err(Miss::Callee(name.bytes().into()))
            }
            Some((Topic::Standing, ..)) => Err(Miss::Users),
            Some((_, name, _)) => Err(Miss::Fact(Namespace::Symbol, name.bytes().into())),
        }
    };
    key.map_or(Err(Miss::Absent), recall).unwrap_or_else(|miss| {
        let (optimized, asked) = optimize();
        if let Some(key) = key {
            let answers =
                asked.into_iter().map(|(topic, name)| (topic, name.clone(), answer(topic, &name) as u64));
            let body = optimized.body.digest();
            ledger.put(
                key,
                &Optimization {
                    answers: answers.collect(),
                    summary: Cow::Borrowed(&optimized.summary),
                    body,
                },
            );
            if optimized.summary.is_inlinable() {
                ledger.put(body_key(ledger, body), &*optimized.body);
            }
        }
        note_miss(db, ledger, item, miss);
        optimized
    })
}

fn has_read_body(answers: &[(Topic, Name, u64)], callee: &Name) -> bool {
    answers.iter().any(|(topic, name, _)| *topic == Topic::Body && name == callee)
}

pub(crate) fn body(db: &dyn Db, digest: u128) -> Option<Arc<Body>> {
    ledger(db).and_then(|ledger| ledger.get::<Option<_>>(body_key(ledger, digest))?)
}

/// The function as an earlier build left it, or else what `compile` makes of it.
pub(crate) fn function<'db, E>(
    db: &'db dyn Db,
    item: Item,
    surveyed: &Surveyed,
    body: u128,
    compile: impl FnOnce() -> Result<(Lowered<'db>, Arc<Code>), E>,
) -> Result<Part, E> {
    let part = |bindings, attributes: &Attributes, code| {
        Part::function(db, surveyed.header.clone(), bindings, attributes, code, surveyed.mentions_checks)
    };
    let stored = ledger(db).and_then(|ledger| Some((ledger, stored_key("finished", db, ledger, body)?)));
    let recall = |(ledger, key): (&Ledger, Key)| {
        let (bindings, attributes, code): (Bindings, Attributes, Key) = ledger.get(key)?;
        Some(part(bindings, &attributes, Arc::new(ledger.get(code)?)))
    };
    if let Some(part) = stored.and_then(recall) {
        return Ok(part);
    }
    let (lowered, code) = compile()?;
    if let Some((ledger, key)) = stored {
        ledger.put(
            key,
            &(&lowered.bindings, &lowered.function.attributes, rtl_key("code", db, ledger, lowered.id)),
        );
    }
    if let Some(ledger) = ledger(db) {
        note_miss(db, ledger, item, Miss::Absent);
        ledger.visit(item.name(db), |visit| visit.code = Some(code.clone()));
    }
    Ok(part(lowered.bindings.clone(), &lowered.function.attributes, code))
}

/// A limit on the passes counts the other functions too, which no key has.
fn ledger(db: &dyn Db) -> Option<&Ledger> {
    db.ledger().filter(|_| checks(db).1.is_none())
}

fn stored_key(query: &str, db: &dyn Db, ledger: &Ledger, subject: u128) -> Option<Key> {
    ledger.has_store().then(|| digest(&(query, ledger.compiler, settings(db), subject)))
}

fn body_key(ledger: &Ledger, body: u128) -> Key {
    digest(&("body", ledger.compiler, body))
}

/// The first tells why.
fn note_miss(db: &dyn Db, ledger: &Ledger, item: Item, miss: Miss) {
    ledger.visit(item.name(db), |visit| _ = visit.miss.get_or_insert(miss));
}
