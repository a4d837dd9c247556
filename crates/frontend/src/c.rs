//! Hands clang only the function bodies that changed.
//!
//! A C function's IR depends on its own tokens and on the declarations around it. So while the declarations stay the
//! same, clang reads a *slice*: the source with a stub for each body that did not change. `obstacles` lists the files
//! for which that does not hold.
//!
//! ```text
//! source ─ outline ─┬─ preprocessor ─ unit ─ edit ─┐
//!                   └─ guess ─ slice ──────────────┴─ another slice, unless the guess held ─ splice
//! ```

mod body;
mod declaration;
mod edit;
mod obstacles;
mod part;
mod positions;
mod record;
mod slice;
pub mod tokens;
mod unit;

use std::path::PathBuf;

use anyhow::Result;
use db::Key;

pub use self::record::Record;
use self::record::State;
use self::unit::Unit;
use crate::files::{Files, Time};
use crate::ir::Module;
use crate::memory::Memory;
use crate::scan::{self, Scan};
use crate::work::Halt;
use crate::{Afterwards, Job, Reason, Translation, Work, clang};

/// The function at the end of a slice that uses what the stubs' bodies did.
pub const TRAILER: &str = "__resparc_uses";

/// The files as they are now, and what the preprocessor made of them.
type Reading = (Files, Scan);

pub fn translate(job: Job, memory: &mut Memory) -> Result<(Translation, Option<Afterwards>)> {
    let key = memory.key(&job);
    let (mut record, mut reading, mut packs) = (Record::take(memory, key), None, Vec::new());
    let attempt =
        record.as_mut().map_or(Err(Reason::FirstBuild), Record::state).map_err(Halt::from).and_then(|old| {
            let attempt = part::translate(&job, old, memory, &mut reading);
            packs.extend(old.packs.iter().filter(|_| old.is_loaded));
            attempt
        });
    // It serves the next edit if this one fails.
    memory.c = record.map(|record| (key, record));
    let reason = match attempt {
        Ok((translation, state)) => {
            return Ok((translation, state.map(|it| keeping(Record::Sliceable(it), key))));
        }
        Err(halt) => halt.reason()?,
    };

    let (mut translation, module, started) = clang::whole(&job, reason.clone())?;
    let afterwards = match module {
        None => None,
        Some(module) if module.is_small() => {
            translation.work = Work::Whole(Reason::Small);
            // The lack of a record says as much, and costs no write.
            (!matches!(reason, Reason::FirstBuild | Reason::Small)).then(|| keeping(Record::Small, key))
        }
        Some(module) => {
            let (messages, headers) = (translation.messages.clone(), translation.headers.clone());
            let (whole, job) =
                (Whole { module, messages, headers, started, packs }, Job { is_stopped: None, ..job });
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
    /// Those that the cache has already.
    packs: Vec<Key>,
}

impl Whole {
    /// `None` if the files may not be as clang read them.
    fn record(self, job: &Job, reading: Option<Reading>) -> Option<Record> {
        let Whole { module, messages, headers, started, packs } = self;
        let read = |headers: &[PathBuf]| {
            let files = Files::read(job, headers.iter().map(PathBuf::as_path), &[])?;
            let (scan, _) = scan::finish(slice::start_scan(job, &files, false).ok()?).ok()??;
            Some((files, scan))
        };
        let (mut files, mut scan) = reading.or_else(|| read(&headers))?;
        // The whole run may not have listed all the headers.
        if !files.are_those(job, &scan.headers) {
            if let Some(what) = obstacles::in_source(job, &files, &scan) {
                return Some(Record::Uses(what));
            }
            (files, scan) = read(&scan.headers)?;
        }
        (files.are_those(job, &scan.headers) && scan.has_all(&headers) && files.are_older_than(started))
            .then_some(())?;
        let unit = Unit::new(&scan.text, &files.sources, module.has_debug_information(), None);
        if let Some(what) =
            obstacles::in_source(job, &files, &scan).or_else(|| obstacles::in_module(&module, &unit))
        {
            return Some(Record::Uses(what));
        }
        let (identity, sources) = (scan.identity, files.sources);
        Some(Record::Sliceable(Box::new(State {
            identity,
            sources,
            unit,
            module,
            messages,
            packs,
            is_loaded: true,
        })))
    }
}
