//! Runs clang on a buffer, on a thread that stops it when its result is no longer wanted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use anyhow::{Result, ensure};
use db::{MAX_FILE_BYTES, Options, WarningOptions};
use driver::level::Level;
use driver::llvm::{Optimizer, with_language};
use frontend::{Input, Session, Stopped};
use ide::c::{Sections, shifted};
use lsp_types::Uri;

use super::commands::Command;
use super::flags::Flags;
use crate::language::Dialect;
use crate::settings::{CFiles, Settings};

/// Saving a header makes every open file due at once.
const MOST_RUNS: usize = 4;

/// Where clang sees a buffer that has never been a file. No folder has this name, so nothing lies beside it.
const UNTITLED: &str = "/resparc-untitled/untitled";

/// One process does all the work, so stopping it stops everything. It writes nothing but its output.
const ALWAYS: &str = "-g -fdebug-compilation-dir=/ -fintegrated-cc1 -fno-crash-diagnostics \
    -Wno-everything -Qunused-arguments -ferror-limit=1 -fno-caret-diagnostics -fno-color-diagnostics";

pub struct Job {
    pub path: Option<PathBuf>,
    pub dialect: Dialect,
    pub text: String,
    pub command: Option<Arc<Command>>,
    pub settings: Settings,
    pub wanted: CFiles,
    /// The file's own, which remembers its last translation.
    pub session: Arc<Mutex<Session>>,
}

pub struct Translation {
    pub uri: Uri,
    pub run: u64,
    pub command: Arc<Command>,
    pub outcome: Outcome,
}

pub enum Outcome {
    Ir(Box<Ir>),
    /// With clang's first error.
    Rejected(String),
    /// clang could not be run.
    Unavailable(String),
    Unwanted,
}

pub struct Ir {
    pub text: String,
    /// Where clang saw the source.
    pub path: PathBuf,
    pub source: String,
    pub options: Options,
    pub warnings: WarningOptions,
    /// How what is shown may differ from the real build.
    pub caveats: Vec<String>,
    /// How much clang did.
    pub work: String,
}

/// Dropping it stops clang.
pub struct Run {
    pub id: u64,
    is_stopped: Arc<AtomicBool>,
}

impl Drop for Run {
    fn drop(&mut self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }
}

/// Dropping it waits for each thread to remove its files, so every [`Run`] must go first.
#[derive(Default)]
pub struct Runs {
    threads: BTreeMap<u64, JoinHandle<()>>,
    last_id: u64,
}

impl Runs {
    pub fn has_room(&self) -> bool {
        self.threads.len() < MOST_RUNS
    }

    pub fn start(&mut self, uri: Uri, job: Job, deliver: impl FnOnce(Translation) + Send + 'static) -> Run {
        self.last_id += 1;
        let (is_stopped, run) = (Arc::<AtomicBool>::default(), self.last_id);
        let handle = Run { id: run, is_stopped: is_stopped.clone() };
        let thread = thread::spawn(move || {
            let command = job.command.clone().unwrap_or_else(|| Arc::new(Command::find(job.path.as_deref())));
            let outcome = translate(job, &command, is_stopped);
            let outcome = outcome.unwrap_or_else(|error| Outcome::Unavailable(format!("{error:#}")));
            deliver(Translation { uri, run, command, outcome });
        });
        self.threads.insert(run, thread);
        handle
    }

    pub fn finish(&mut self, run: u64) {
        self.threads.remove(&run);
    }
}

impl Drop for Runs {
    fn drop(&mut self) {
        std::mem::take(&mut self.threads).into_values().for_each(|thread| _ = thread.join());
    }
}

fn translate(job: Job, command: &Command, is_stopped: Arc<AtomicBool>) -> Result<Outcome> {
    let path = job.path.clone().unwrap_or(UNTITLED.into());
    let main = if command.is_includer { &command.file } else { &path };
    let known = job.path.as_ref().map(|_| main.as_path());
    let flags = Flags::new(
        command,
        known,
        Dialect::of(main).filter(|_| command.is_includer).unwrap_or(job.dialect),
        &job.settings,
    )?;
    if job.wanted == CFiles::None || job.wanted == CFiles::Sparc && !flags.is_for_sparc {
        return Ok(Outcome::Unwanted);
    }
    let Flags { arguments, options, system, level, clang_optimizes, warnings, is_cxx, caveats, .. } = flags;
    let (sections, language) = (Sections::new(&job.text), if is_cxx { "c++" } else { "c" });
    let translated = job.session.lock().unwrap_or_else(PoisonError::into_inner).translate(frontend::Job {
        options: ALWAYS
            .split_whitespace()
            .map(Into::into)
            .chain(arguments.into_iter().map(Into::into))
            .collect(),
        language,
        path: main.clone(),
        input: Input::Buffer { path: path.clone(), text: sections.named(&job.text).as_bytes().into() },
        clang_optimizes: clang_optimizes && level != Level::O0,
        lists_headers: true,
        is_stopped: Some(is_stopped),
    });
    let frontend::Translation { ir, messages, work, .. } = match translated {
        Err(error) if error.is::<Stopped>() => return Ok(Outcome::Unwanted),
        translated => translated?,
    };
    let finished = ir.and_then(|ir| {
        let optimizer = Optimizer::choose(&ir, &system, level, clang_optimizes);
        Ok((optimizer.finish(ir)?, matches!(optimizer, Optimizer::Own)))
    });
    let (ir, optimize) = match finished {
        Ok(finished) => finished,
        Err(failure) => {
            let error = first_error(&String::from_utf8_lossy(&messages), &path, &sections);
            return Ok(Outcome::Rejected(error.unwrap_or(failure.to_string())));
        }
    };
    ensure!(
        ir.len() as u64 <= MAX_FILE_BYTES,
        "the IR of `{}` is larger than the limit of 4 GiB",
        path.display()
    );
    let (text, options) = (String::from_utf8(with_language(ir, language))?, Options { optimize, ..options });
    Ok(Outcome::Ir(Box::new(Ir {
        text,
        path,
        source: job.text,
        options,
        warnings,
        caveats,
        work: work.to_string(),
    })))
}

fn first_error(messages: &str, path: &Path, sections: &Sections) -> Option<String> {
    let (place, message) = messages.lines().find_map(|line| line.split_once("error: "))?;
    let place = place.trim_end_matches("fatal ");
    let own_line = || {
        let [_, _, line, file] = place.rsplitn(4, ':').collect::<Vec<_>>()[..] else { return None };
        Some(shifted(line.parse().ok()?, sections.shift(path, file.as_ref())?))
    };
    Some(own_line().map_or(format!("{place}{message}"), |line| format!("line {line}: {message}")))
}
