//! Runs clang on a buffer, on a thread that stops it when its result is no longer wanted.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, bail};
use db::{MAX_FILE_BYTES, Options, WarningOptions};
use driver::llvm::{CLANG, Optimizer};
use lsp_types::Uri;
use serde_json::json;

use super::commands::Command;
use super::flags::Flags;
use crate::language::Dialect;
use crate::settings::{CFiles, Settings};

/// Saving a header makes every open file due at once.
const MOST_RUNS: usize = 4;

const POLLING: Duration = Duration::from_millis(5);

/// One process does all the work, so stopping it stops everything. It writes nothing but its output.
const ALWAYS: &str = "-S -emit-llvm -g -fdebug-compilation-dir=/ -fintegrated-cc1 -fno-crash-diagnostics \
    -Wno-everything -Qunused-arguments -ferror-limit=1 -fno-caret-diagnostics -fno-color-diagnostics";

pub struct Job {
    pub path: Option<PathBuf>,
    pub dialect: Dialect,
    pub text: String,
    pub command: Option<Arc<Command>>,
    pub settings: Settings,
    pub wanted: CFiles,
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
}

/// Dropping it stops clang.
pub struct Run {
    pub id: u64,
    _interest: Sender<()>,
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
        let ((_interest, interest), run) = (mpsc::channel(), self.last_id);
        let thread = thread::spawn(move || {
            let command = job.command.clone().unwrap_or_else(|| Arc::new(Command::find(job.path.as_deref())));
            let outcome = translate(job, &command, &interest);
            let outcome = outcome.unwrap_or_else(|error| Outcome::Unavailable(format!("{error:#}")));
            deliver(Translation { uri, run, command, outcome });
        });
        self.threads.insert(run, thread);
        Run { id: run, _interest }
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

fn translate(job: Job, command: &Command, interest: &Receiver<()>) -> Result<Outcome> {
    let flags = Flags::new(command, job.path.as_deref(), job.dialect, &job.settings)?;
    if job.wanted == CFiles::None || job.wanted == CFiles::Sparc && !flags.is_for_sparc {
        return Ok(Outcome::Unwanted);
    }
    let scratch = driver::scratch::folder()?;
    let [buffer, overlay, output, errors, empty] =
        ["buffer", "overlay", "output", "errors", "empty"].map(|name| scratch.path().join(name));
    // clang sees the buffer in the file's own place, so that it includes what the saved file would.
    let path = job.path.unwrap_or_else(|| scratch.path().join("untitled"));
    let root = json!({ "type": "file", "name": path, "external-contents": buffer });
    fs::write(&overlay, json!({ "version": 0, "use-external-names": false, "roots": [root] }).to_string())?;
    fs::write(&buffer, &job.text)?;
    fs::create_dir(&empty)?;

    let (program, child) = CLANG.start(|clang| {
        clang.args(ALWAYS.split_whitespace()).args(&flags.arguments).arg("-ivfsoverlay").arg(&overlay);
        // The driver wants an input that is really there.
        if path.is_file() {
            clang.arg(&path);
        } else {
            clang.args(["-Xclang", "-include", "-Xclang"]).arg(&path).arg("/dev/null");
        }
        // Given a file named `@x`, clang takes options from `x` in its own folder.
        clang.current_dir(&empty).args(["-o", "-"]).stdin(Stdio::null());
        clang.stdout(File::create(&output)?).stderr(File::create(&errors)?).spawn()
    })?;
    let Some(mut status) = wait(child, interest)? else { return Ok(Outcome::Unwanted) };
    let optimizer = Optimizer::choose(&fs::read(&output)?, &flags.system, flags.level, flags.clang_optimizes);
    if let Optimizer::ForCoroutines(arguments) = &optimizer
        && status.success()
    {
        let unsplit = scratch.path().join("unsplit");
        fs::rename(&output, &unsplit)?;
        let (_, child) = CLANG.start(|clang| {
            clang.args(["-fintegrated-cc1", "-fno-crash-diagnostics"]).args(arguments).current_dir(&empty);
            clang
                .stdin(File::open(&unsplit)?)
                .stdout(File::create(&output)?)
                .stderr(File::create(&errors)?)
                .spawn()
        })?;
        let Some(last) = wait(child, interest)? else { return Ok(Outcome::Unwanted) };
        status = last;
    }
    if !status.success() {
        let error = first_error(&String::from_utf8_lossy(&fs::read(errors)?), &path);
        return Ok(Outcome::Rejected(error.unwrap_or(format!("`{}` failed ({status})", program.display()))));
    } else if fs::metadata(&output)?.len() > MAX_FILE_BYTES {
        bail!("the IR of `{}` is larger than the limit of 4 GiB", path.display());
    }
    let Flags { options, warnings, is_cxx, .. } = flags;
    let options = Options { optimize: matches!(optimizer, Optimizer::Own), ..options };
    let text = fs::read_to_string(output)? + &lower::language_note(is_cxx);
    Ok(Outcome::Ir(Box::new(Ir { text, path, source: job.text, options, warnings })))
}

/// `None` if it was stopped.
fn wait(mut clang: Child, interest: &Receiver<()>) -> Result<Option<ExitStatus>> {
    while interest.recv_timeout(POLLING) == Err(RecvTimeoutError::Timeout) {
        if let Some(status) = clang.try_wait()? {
            return Ok(Some(status));
        }
    }
    clang.kill()?;
    clang.wait()?;
    Ok(None)
}

fn first_error(messages: &str, path: &Path) -> Option<String> {
    let (place, message) = messages.lines().find_map(|line| line.split_once("error: "))?;
    let place = place.trim_end_matches("fatal ");
    Some(match place.strip_prefix(&format!("{}:", path.display())).and_then(|rest| rest.split_once(':')) {
        Some((line, _)) => format!("line {line}: {message}"),
        None => format!("{place}{message}"),
    })
}
