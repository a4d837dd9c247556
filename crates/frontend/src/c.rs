//! Hands clang only the function bodies that changed.
//!
//! A C function's IR depends on its own tokens and on the declarations around it. So while the declarations stay the
//! same, clang reads a *slice*: the source with a stub for each body that did not change.
//!
//! ```text
//! source ─ outline ─┬─ preprocessor ─ unit ─ edit ─┐
//!                   └─ guess ─ slice ──────────────┴─ another slice, unless the guess held ─ splice
//! ```

mod body;
mod declaration;
mod edit;
mod positions;
mod record;
mod slice;
mod tokens;
mod unit;

use std::path::PathBuf;

use anyhow::Result;
use db::Key;
use rustc_hash::FxHashSet;

use self::edit::Edit;
pub use self::record::Record;
use self::record::State;
use self::slice::Slice;
use self::unit::Unit;
use crate::clang::{self, Output, Run};
use crate::files::{Files, Time};
use crate::ir::{self, Module, Splice};
use crate::memory::Memory;
use crate::scan::{self, Scan};
use crate::{Afterwards, Job, Reason, Translation, Work, messages};

/// The function at the end of a slice that uses what the stubs' bodies did.
pub const TRAILER: &str = "__resparc_uses";

/// With less IR than this in its functions, a whole run takes no longer than the preprocessor's and a slice's.
const SMALL_BYTES: usize = 400 << 10;

/// A slice shows which bodies it also needed. So many tries are enough for all but chains of tables of functions.
const MOST_SLICES: usize = 3;

/// The files as they are now, and what the preprocessor made of them.
struct Reading {
    files: Files,
    scan: Scan,
    unit: Unit,
}

/// The translation of an edit, or else why it takes the whole run.
type Attempt<T> = Result<Result<T, Reason>>;

pub fn translate(job: Job, memory: &mut Memory) -> Result<(Translation, Option<Afterwards>)> {
    let key = memory.key(&job);
    let (mut record, mut reading) = (Record::take(memory, key), None);
    let attempt = match record.as_mut().map_or(Err(Reason::FirstBuild), Record::state) {
        Ok(old) => in_part(&job, old, memory, &mut reading),
        Err(reason) => Ok(Err(reason)),
    };
    let packs =
        record.as_mut().and_then(|it| it.state().ok()).filter(|it| it.is_loaded).map(|it| it.packs.clone());
    // It serves the next edit if this one fails.
    memory.c = record.map(|record| (key, record));
    let reason = match attempt? {
        Ok((translation, state)) => {
            return Ok((translation, state.map(|it| keeping(Record::Sliceable(it), key))));
        }
        Err(reason) => reason,
    };

    let (mut translation, module, started) = clang::whole(&job, reason.clone())?;
    let afterwards = match module {
        None => None,
        // The lack of a record says as much, and costs no write.
        Some(module) if module.code_bytes() < SMALL_BYTES => {
            translation.work = Work::Whole(Reason::Small);
            (!matches!(reason, Reason::FirstBuild | Reason::Small)).then(|| keeping(Record::Small, key))
        }
        Some(module) => {
            let whole = Whole {
                module,
                messages: translation.messages.clone(),
                headers: translation.headers.clone(),
                started,
                packs: packs.unwrap_or_default(),
            };
            let job = Job { is_stopped: None, ..job };
            Some(Box::new(move |memory: &mut Memory| {
                whole.record(&job, reading).into_iter().for_each(|record| record.keep(memory, key));
            }) as Afterwards)
        }
    };
    Ok((translation, afterwards))
}

fn keeping(record: Record, key: Key) -> Afterwards {
    Box::new(move |memory| record.keep(memory, key))
}

/// What a whole run left.
struct Whole {
    module: Module,
    messages: Vec<u8>,
    headers: Vec<PathBuf>,
    started: Time,
    packs: Vec<Key>,
}

impl Whole {
    /// `None` if the files may not be as clang read them.
    fn record(self, job: &Job, reading: Option<Reading>) -> Option<Record> {
        let Whole { module, messages, headers, started, packs } = self;
        let (files, scan) = match reading {
            Some(Reading { files, scan, .. }) => (files, scan),
            None => {
                let files = Files::read(job, headers.iter().map(PathBuf::as_path), &[])?;
                let (scan, _) = scan::finish(slice::start_scan(job, &files, false).ok()?).ok()??;
                (files, scan)
            }
        };
        (files.are_those(job, &headers) && scan.headers == headers && files.are_older_than(started))
            .then_some(())?;
        let unit = Unit::new(&scan.text, &files.sources, module.has_debug_information(), None);
        Some(match obstacle(job, &files, &scan).or_else(|| misfit(&module, &unit)) {
            Some(what) => Record::Uses(what),
            None => {
                let (identity, sources) = (scan.identity, files.sources);
                Record::Sliceable(Box::new(State {
                    identity,
                    sources,
                    unit,
                    module,
                    messages,
                    packs,
                    is_loaded: true,
                }))
            }
        })
    }
}

fn obstacle(job: &Job, files: &Files, scan: &Scan) -> Option<String> {
    let is_dated = files.sources.iter().any(|source| source.outline.is_dated);
    unit::obstacle(&scan.text, job.has_passes()).or_else(|| is_dated.then(|| "`__TIMESTAMP__`".into()))
}

/// What keeps the module's parts from being matched with the source's.
fn misfit(module: &Module, unit: &Unit) -> Option<String> {
    let names: FxHashSet<_> =
        unit.bodies.iter().map(|body| &body.name).chain(&unit.other_functions).collect();
    let renamed = module.functions().find(|name| !names.contains(name));
    let renamed = renamed.map(|name| format!("`{name}` as the symbol of a function that has another name"));
    renamed.or_else(|| {
        module.is_ambiguous().then(|| "unnamed types or objects that cannot be told apart".into())
    })
}

/// Also gives the new state, if there is one. It leaves the `reading` for a whole run to use.
fn in_part(
    job: &Job,
    old: &mut State,
    memory: &Memory,
    reading: &mut Option<Reading>,
) -> Attempt<(Translation, Option<Box<State>>)> {
    let Some(files) = Files::read_again(job, &old.sources) else { return Ok(Err(Reason::Includes)) };
    let scanning = slice::start_scan(job, &files, true)?;
    let guess = Edit::guess(old, &files).map(|edit| edit.slice(&[]));
    let guess = guess.map(|slice| slice.start(job, &files, &old.unit).map(|run| (slice, run))).transpose()?;
    let is_loaded = old.load(memory).is_some();
    let Some((scan, _)) = scan::finish(scanning)? else { return Ok(Err(Reason::Errors)) };
    if !files.are_those(job, &scan.headers) {
        return Ok(Err(Reason::Includes));
    }
    let unit = Unit::new(&scan.text, &files.sources, old.module.has_debug_information(), Some(&old.unit));
    let Reading { files, scan, unit } = reading.insert(Reading { files, scan, unit });
    let reason = match obstacle(job, files, scan) {
        _ if !is_loaded => Some(Reason::FirstBuild),
        _ if scan.identity != old.identity => Some(Reason::Clang),
        obstacle => obstacle.map(Reason::Uses),
    };
    let edit = match reason.map_or_else(|| Edit::new(old, unit), Err) {
        Ok(edit) => edit,
        Err(reason) => return Ok(Err(reason)),
    };

    let is_same = files.sources.iter().zip(&old.sources).all(|(new, old)| new.digest == old.digest);
    let is_quiet = old.messages.is_empty() && scan.messages.is_empty() && old.unit.layout == unit.layout;
    let outcome = if !edit.changed.is_empty() || !is_same && !is_quiet {
        Slicer { job, files, scan, unit, edit: &edit, old }.run(guess)?
    } else {
        let module = edit.line_map().and_then(|lines| old.module.moved(&lines)).ok_or(Reason::Reach);
        module.map(|module| (Ok(module), old.messages.clone(), Work::Nothing))
    };
    let (module, messages, work) = match outcome {
        Ok(outcome) if files.are_unchanged() => outcome,
        Ok(_) => return Ok(Err(Reason::Includes)),
        Err(reason) => return Ok(Err(reason)),
    };
    let is_news = !is_same || work != Work::Nothing;
    let Reading { files, scan, unit } = reading.take().expect("it was put there above");
    let (ir, state) = match module {
        Err(failure) => (Err(failure), None),
        Ok(module) => {
            let (ir, packs, messages) = (module.print().into_bytes(), old.packs.clone(), messages.clone());
            let (identity, sources) = (scan.identity, files.sources);
            (
                Ok(ir),
                Some(Box::new(State { identity, sources, unit, module, messages, packs, is_loaded: true })),
            )
        }
    };
    Ok(Ok((Translation { ir, messages, headers: scan.headers, work }, state.filter(|_| is_news))))
}

struct Slicer<'a> {
    job: &'a Job,
    files: &'a Files,
    scan: &'a Scan,
    unit: &'a Unit,
    edit: &'a Edit<'a>,
    old: &'a State,
}

impl Slicer<'_> {
    /// Gives the module or clang's failure, and its messages.
    fn run(&self, mut guess: Option<(Slice, Run)>) -> Attempt<(Result<Module>, Vec<u8>, Work)> {
        let Slicer { job, files, scan, unit, edit, old } = *self;
        let bodies_at = |all: &[messages::Message]| -> Vec<_> {
            all.iter().flat_map(|message| unit.bodies_at(&message.file, message.line)).collect()
        };
        let mut extra = bodies_at(&messages::parse(&scan.messages));
        for _ in 0..MOST_SLICES {
            let slice = edit.slice(&extra);
            let kept = || unit.bodies.iter().zip(&slice.is_kept).filter(|(_, is_kept)| **is_kept);
            if 4 * kept().map(|(body, _)| body.bytes).sum::<usize>()
                > 3 * unit.bodies.iter().map(|it| it.bytes).sum::<usize>()
            {
                return Ok(Err(Reason::Most));
            }
            let started = guess.take().filter(|(guessed, _)| *guessed == slice).map(|(_, run)| Ok(run));
            let Output { status, text, messages, .. } =
                started.unwrap_or_else(|| slice.start(job, files, unit))?.finish()?;
            let (parsed, work) =
                (messages::parse(&messages), Work::Slice { bodies: kept().count(), of: unit.bodies.len() });
            if let Err(failure) = status {
                let is_own =
                    bodies_at(&parsed[..parsed.len().min(1)]).iter().any(|at| edit.changed.contains(at));
                return Ok(if job.is_buffer() && is_own {
                    Ok((Err(failure), messages, work))
                } else {
                    Err(Reason::Errors)
                });
            } else if !edit.keeps_other_warnings(&parsed) {
                return Ok(Err(Reason::Warnings));
            }
            // A note may show a line that a stub has changed.
            let quoted: Vec<_> = bodies_at(&parsed).into_iter().filter(|&at| !slice.is_kept[at]).collect();
            if !quoted.is_empty() {
                extra.extend(quoted);
                continue;
            }
            let forced: Vec<_> = slice.forced.iter().map(String::as_str).collect();
            let splice = edit.line_map().zip(str::from_utf8(&text).ok()).and_then(|(lines, text)| {
                old.module.splice(text, &ir::Edit { changed: &edit.names(), forced: &forced, lines: &lines })
            });
            match splice {
                Some(Splice::Done(module, doubts))
                    if edit.settles(&doubts, &module) && misfit(&module, unit).is_none() =>
                {
                    return Ok(Ok((Ok(*module), messages, work)));
                }
                Some(Splice::Needs(names)) => {
                    extra.extend((0..unit.bodies.len()).filter(|&at| names.contains(&unit.bodies[at].name)));
                }
                _ => break,
            }
        }
        Ok(Err(Reason::Reach))
    }
}
