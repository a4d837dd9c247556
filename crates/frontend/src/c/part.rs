//! Translates an edited file from its last translation and a slice.

use anyhow::Result;

use super::edit::Edit;
use super::record::State;
use super::slice::{self, Slice};
use super::unit::Unit;
use super::{Reading, obstacles};
use crate::clang::{Output, Run};
use crate::files::Files;
use crate::ir::{self, Module, Splice};
use crate::memory::Memory;
use crate::messages::{self, Message};
use crate::scan::{self, Scan};
use crate::work::Halt;
use crate::{Job, Reason, Translation, Work};

/// A slice shows which bodies it also needed. So many tries are enough for all but chains of tables of functions.
const MOST_SLICES: usize = 3;

/// With more of the bodies' text than this, a slice saves too little to pay for its splice.
const MOST_PERCENT: usize = 75;

struct Outcome {
    /// Or clang's failure.
    module: Result<Module>,
    messages: Vec<u8>,
    work: Work,
}

/// Also gives the new state, if there is one. If it halts, it may leave a `reading` for the whole run's record.
pub fn translate(
    job: &Job,
    old: &mut State,
    memory: &Memory,
    reading: &mut Option<Reading>,
) -> Result<(Translation, Option<Box<State>>), Halt> {
    let files = Files::read_again(job, &old.sources).ok_or(Reason::Includes)?;
    let scanning = slice::start_scan(job, &files, true)?;
    let guess = Edit::guess(old, &files).map(|edit| edit.slice(&[]));
    let guess = guess.map(|slice| slice.start(job, &files, &old.unit).map(|run| (slice, run))).transpose()?;
    let is_loaded = old.load(memory).is_some();
    let (scan, _) = scan::finish(scanning)?.ok_or(Reason::Failure)?;
    files.are_those(job, &scan.headers).then_some(()).ok_or(Reason::Includes)?;

    let unit = Unit::new(&scan.text, &files.sources, old.module.has_debug_information(), Some(&old.unit));
    let slicer = Slicer { job, files: &files, scan: &scan, unit: &unit, old };
    let outcome = if is_loaded { slicer.outcome(guess) } else { Err(Reason::FirstBuild.into()) };
    let is_news = !slicer.has_same_texts();
    let Outcome { module, messages, work } = match outcome {
        Ok(outcome) if files.are_unchanged() => outcome,
        Ok(_) => return Err(Reason::Includes.into()),
        Err(halt) => {
            *reading = Some((files, scan));
            return Err(halt);
        }
    };

    let mut state = None;
    let ir = module.map(|module| {
        let (ir, packs, messages) = (module.print().into_bytes(), old.packs.clone(), messages.clone());
        let (identity, sources) = (scan.identity, files.sources);
        state = Some(Box::new(State { identity, sources, unit, module, messages, packs, is_loaded: true }));
        ir
    });
    let state = state.filter(|_| is_news || work != Work::Nothing);
    Ok((Translation { ir, messages, headers: scan.headers, work }, state))
}

struct Slicer<'a> {
    job: &'a Job,
    files: &'a Files,
    scan: &'a Scan,
    unit: &'a Unit,
    old: &'a State,
}

impl Slicer<'_> {
    fn has_same_texts(&self) -> bool {
        self.files.sources.iter().zip(&self.old.sources).all(|(new, old)| new.digest == old.digest)
    }

    fn outcome(&self, guess: Option<(Slice, Run)>) -> Result<Outcome, Halt> {
        let Slicer { job, files, scan, unit, old } = *self;
        if scan.identity != old.identity {
            return Err(Reason::Clang.into());
        } else if let Some(what) = obstacles::in_source(job, files, scan) {
            return Err(Reason::Uses(what).into());
        }
        let edit = Edit::new(old, unit)?;
        // Messages quote comments and lines, and some depend on where tokens stand.
        let is_quiet = old.messages.is_empty() && scan.messages.is_empty() && old.unit.layout == unit.layout;
        if edit.changed.is_empty() && (is_quiet || self.has_same_texts()) {
            let module = edit.line_map().and_then(|lines| old.module.moved(&lines)).ok_or(Reason::Reach)?;
            return Ok(Outcome { module: Ok(module), messages: old.messages.clone(), work: Work::Nothing });
        }
        self.slice(&edit, guess)
    }

    fn slice(&self, edit: &Edit, mut guess: Option<(Slice, Run)>) -> Result<Outcome, Halt> {
        let Slicer { job, files, scan, unit, old } = *self;
        let mut extra = self.bodies_of(&messages::parse(&scan.messages));
        for _ in 0..MOST_SLICES {
            let slice = edit.slice(&extra);
            let kept = || unit.bodies.iter().zip(&slice.is_kept).filter(|(_, is_kept)| **is_kept);
            let [own, all]: [usize; 2] =
                [kept().map(|(it, _)| it.bytes).sum(), unit.bodies.iter().map(|it| it.bytes).sum()];
            if 100 * own > MOST_PERCENT * all {
                return Err(Reason::Most.into());
            }
            let started = guess.take().filter(|(guessed, _)| *guessed == slice).map(|(_, run)| Ok(run));
            let Output { status, text, messages, .. } =
                started.unwrap_or_else(|| slice.start(job, files, unit))?.finish()?;
            let (parsed, work) =
                (messages::parse(&messages), Work::Slice { bodies: kept().count(), of: unit.bodies.len() });
            if let Err(failure) = status {
                let first = self.bodies_of(&parsed[..parsed.len().min(1)]);
                let will_do = job.is_buffer() && first.iter().any(|at| edit.changed.contains(at));
                return will_do
                    .then_some(Outcome { module: Err(failure), messages, work })
                    .ok_or(Reason::Failure.into());
            } else if !edit.keeps_other_warnings(&parsed) {
                return Err(Reason::Warnings.into());
            }
            // A note may show a line that a stub has changed.
            let quoted: Vec<_> =
                self.bodies_of(&parsed).into_iter().filter(|&at| !slice.is_kept[at]).collect();
            if !quoted.is_empty() {
                extra.extend(quoted);
                continue;
            }
            let (text, lines) = str::from_utf8(&text).ok().zip(edit.line_map()).ok_or(Reason::Reach)?;
            let forced: Vec<_> = slice.forced.iter().map(String::as_str).collect();
            match old
                .module
                .splice(text, &ir::Edit { changed: &edit.names(), forced: &forced, lines: &lines })
            {
                Some(Splice::Done(module, doubts))
                    if edit.settles(&doubts, &module) && obstacles::in_module(&module, unit).is_none() =>
                {
                    return Ok(Outcome { module: Ok(*module), messages, work });
                }
                Some(Splice::Needs(names)) => {
                    extra.extend((0..unit.bodies.len()).filter(|&at| names.contains(&unit.bodies[at].name)));
                }
                _ => break,
            }
        }
        Err(Reason::Reach.into())
    }

    fn bodies_of(&self, messages: &[Message]) -> Vec<usize> {
        messages.iter().flat_map(|message| self.unit.bodies_at(&message.file, message.line)).collect()
    }
}
