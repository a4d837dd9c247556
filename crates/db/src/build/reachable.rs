//! With the optimiser, compiles only what the object needs: what other units can name, and what that refers to once
//! it is optimised.
//!
//! A program may count on that. A function that inlining has left without a user may name a symbol that nothing
//! defines, or have assembly that is valid only with its callers' constants.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rtl::unit::{Bindings, Name};
use rustc_hash::FxHashMap;
use syntax::{ItemKind, Namespace};

use super::locate::Outcome;
use super::schedule::Runner;
use crate::Optimization;
use crate::database::Database;
use crate::input::{Db, Entry, Item};
use crate::lowered::{Part, passed};
use crate::module::{is_optimized, known_target, symbol_item};
use crate::queries::lowered;
use crate::queries::optimizer::{body_digest, surveyed};
use crate::queries::unit::{self, Facts, member};
use crate::stage::Bug;

/// What `compile` gives for each entry that is needed. What is wrong with the text of any other stays wrong.
pub(super) fn outcomes<T: Default + Send>(
    db: &Database,
    runner: Runner,
    compile: impl Fn(&Database, &Entry) -> (Outcome, T) + Sync,
) -> Vec<(Outcome, T)> {
    let entries = db.entries();
    let survey = |db: &Database, entry: &Entry| {
        Bug::catch(|| {
            is_symbol(entry).then(|| member(db, entry.item));
            (entry.outline.kind == ItemKind::Function)
                .then(|| passed(surveyed(db, entry.item)))
                .transpose()
                .map(|_| None)
        })
    };
    let mut outcomes: Vec<_> =
        runner.run(db, entries, survey).into_iter().map(|it| (it, T::default())).collect();
    if outcomes.iter().any(|(outcome, _)| outcome.is_err()) {
        return outcomes;
    }
    fn bindings<T>((outcome, _): &(Outcome, T)) -> Option<&Bindings> {
        match outcome.as_ref().ok()?.as_ref().ok()?.as_deref()? {
            Part::Function { bindings, .. } => Some(bindings),
            Part::Global(_) => None,
        }
    }
    for (position, outcome) in walk(db, runner, compile, bindings) {
        outcomes[position] = outcome;
    }
    outcomes
}

/// The entries that a build compiles, in order. It makes no code.
pub(crate) fn needed(db: &Database) -> Vec<Entry> {
    let entries = db.entries();
    let survey = |db: &Database, entry: &Entry| {
        Bug::catch(|| _ = is_symbol(entry).then(|| member(db, entry.item))).is_ok()
    };
    if db.target().is_err()
        || !is_optimized(db)
        || Runner::EveryThread.run(db, entries, survey).contains(&false)
    {
        return entries.to_vec();
    }
    let bindings = |db: &Database, entry: &Entry| {
        (entry.outline.kind == ItemKind::Function).then_some(())?;
        Bug::catch(|| Some(links(db, entry.item)?.bindings.clone())).ok()?
    };
    let mut found = walk(db, Runner::EveryThread, bindings, Option::as_deref);
    found.sort_unstable_by_key(|&(position, _)| position);
    found.into_iter().map(|(position, _)| entries[position]).collect()
}

/// Whether [`needed`] has a function for its own sake.
pub(crate) fn is_root(db: &Database, function: &Entry) -> bool {
    let may_go = || member(db, function.item).as_ref().is_some_and(|facts| facts.traits.is_discardable);
    function.outline.kind == ItemKind::Function && (!is_optimized(db) || !Bug::catch(may_go).unwrap_or(false))
}

/// How a function's RTL depends on the other items.
#[derive(salsa::SalsaValue)]
pub(crate) struct Links {
    bindings: Arc<Bindings>,
    /// Each once.
    pub inlined: Vec<Item>,
}

/// Unlike the RTL it stays in memory, so that after an edit [`needed`] finishes only the functions that changed.
#[salsa::tracked(no_eq, returns(as_ref))]
pub(crate) fn links(db: &dyn Db, item: Item) -> Option<Links> {
    let lowered = lowered(db, item).ok()?;
    let callees: BTreeSet<&Name> = lowered.history.inlined.iter().map(|copy| &copy.callee).collect();
    let inlined = callees.into_iter().filter_map(|name| symbol_item(db, name)).collect();
    Some(Links { bindings: Arc::new(lowered.bindings.clone()), inlined })
}

fn is_symbol(entry: &Entry) -> bool {
    entry.outline.kind.namespace() == Some(Namespace::Symbol)
}

/// What `visit` gives for each entry that is needed, with its position. `bindings` finds there what a function names.
fn walk<T: Send>(
    db: &Database,
    runner: Runner,
    visit: impl Fn(&Database, &Entry) -> T + Sync,
    bindings: fn(&T) -> Option<&Bindings>,
) -> Vec<(usize, T)> {
    let entries = db.entries();
    let facts: Vec<Option<&Facts>> =
        entries.iter().map(|it| is_symbol(it).then(|| member(db, it.item).as_ref())?).collect();
    optimize_bottom_up(db, runner, &facts);

    let (mut unused, mut found) = (Unused::new(db, &facts), Vec::new());
    let mut wave: Vec<usize> = (0..entries.len()).filter(|&position| !unused.is_unused[position]).collect();
    while !wave.is_empty() {
        let visited =
            runner.run(db, &wave.iter().map(|&position| entries[position]).collect::<Vec<_>>(), &visit);
        for (position, result) in std::mem::take(&mut wave).into_iter().zip(visited) {
            match (bindings(&result), facts[position]) {
                (Some(bindings), _) => {
                    bindings.symbols.iter().for_each(|it| unused.need(it.owner(), &mut wave))
                }
                (_, Some(facts)) if !unit::has_body(db, entries[position].item) => {
                    facts.survey.names().for_each(|name| unused.need(name, &mut wave));
                }
                _ => {}
            }
            unused.need_group(facts[position], &mut wave);
            found.push((position, result));
        }
    }
    let is_left_out =
        |(entry, is_unused): &(&Entry, &bool)| **is_unused && entry.outline.kind == ItemKind::Function;
    let count = entries.iter().zip(&unused.is_unused).filter(is_left_out).count();
    db.ledger().inspect(|ledger| ledger.unused.store(count, Relaxed));
    found
}

/// Those of one height wait for none of each other, so the threads seldom meet, and no query goes deep.
fn optimize_bottom_up(db: &Database, runner: Runner, facts: &[Option<&Facts>]) {
    let program = unit::program(db);
    let functions =
        db.entries().iter().zip(facts).filter(|(entry, _)| entry.outline.kind == ItemKind::Function);
    let mut functions: Vec<_> = functions
        .filter_map(|(entry, &facts)| Some((program.height(&facts?.header.as_ref()?.name), *entry)))
        .collect();
    functions.sort_by_key(|&(height, _)| height);
    for level in functions.chunk_by(|first, second| first.0 == second.0) {
        let entries: Vec<Entry> = level.iter().map(|&(_, entry)| entry).collect();
        // A bug shows again when the function is compiled.
        runner.run(db, &entries, |db, entry| drop(Bug::catch(|| body_digest(db, entry.item))));
    }
}

struct Unused<'a> {
    /// By position among the entries.
    is_unused: Vec<bool>,
    symbols: FxHashMap<&'a Name, usize>,
    /// The linker takes a group whole from one object, so it must have the same members in each.
    groups: FxHashMap<&'a Name, Vec<usize>>,
}

impl<'a> Unused<'a> {
    fn new(db: &Database, facts: &[Option<&'a Facts>]) -> Unused<'a> {
        let mut unused = Unused {
            is_unused: vec![false; facts.len()],
            symbols: Default::default(),
            groups: Default::default(),
        };
        // A debugger may want to see a variable that no code does.
        let keeps_data = known_target(db).optimization == Optimization::Og;
        for (position, (entry, facts)) in db.entries().iter().zip(facts).enumerate() {
            let Some(Facts { header: Some(header), traits, .. }) = facts else { continue };
            let may_go = entry.outline.kind == ItemKind::Function
                || !keeps_data && entry.outline.kind != ItemKind::Declaration;
            if may_go && traits.is_discardable && entry.redefines.is_none() {
                unused.is_unused[position] = true;
                unused.symbols.insert(&header.name, position);
                header
                    .comdat
                    .iter()
                    .for_each(|comdat| unused.groups.entry(&comdat.signature).or_default().push(position));
            }
        }
        unused
    }

    fn need(&mut self, name: &Name, wave: &mut Vec<usize>) {
        wave.extend(
            self.symbols.get(name).filter(|&&position| std::mem::take(&mut self.is_unused[position])),
        );
    }

    fn need_group(&mut self, facts: Option<&Facts>, wave: &mut Vec<usize>) {
        let comdat = facts.and_then(|facts| facts.header.as_ref()?.comdat.as_ref());
        let members = comdat.and_then(|comdat| self.groups.remove(&comdat.signature)).unwrap_or_default();
        wave.extend(members.into_iter().filter(|&position| std::mem::take(&mut self.is_unused[position])));
    }
}
