//! Compiles whole documents in the background, for their diagnostics.
//!
//! A sweep goes in waves, one at a time. Between them no snapshot exists, so the loop can free the intermediate
//! results. After a small edit, a sweep only confirms what the database already knows.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use anyhow::Result;
use db::Database;
use ide::{Diagnostic, Severity};
use lsp_types::notification::{Progress, PublishDiagnostics};
use lsp_types::request::WorkDoneProgressCreate;
use lsp_types::{
    ProgressParams, ProgressParamsValue, ProgressToken, PublishDiagnosticsParams, Uri, WorkDoneProgress,
    WorkDoneProgressBegin, WorkDoneProgressCreateParams, WorkDoneProgressEnd, WorkDoneProgressReport,
};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::client::Client;
use super::document::Document;
use super::{Event, Phase, Server, to_proto};
use db::STACK_BYTES;

/// A burst of typing has the processor to itself.
const SETTLING: Duration = Duration::from_millis(100);

/// A shorter sweep shows no progress.
const NOTICEABLE: Duration = Duration::from_millis(300);

/// A wave gives each thread about this much text. A request for no more than this does not wait for a sweep.
pub const CHUNK_BYTES: u32 = 256 << 10;

/// Each thread holds the stages of a chunk, so this bounds the memory.
const MOST_THREADS: usize = 8;

pub struct Sweeper {
    threads: ThreadPool,
    events: Sender<Event>,
    has_wave: bool,
    last_sweep: i32,
}

impl Sweeper {
    /// Leaves a core to the loop.
    pub fn new(events: Sender<Event>) -> Result<Sweeper> {
        let count = (std::thread::available_parallelism()?.get() - 1).clamp(1, MOST_THREADS);
        let threads = ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build()?;
        Ok(Sweeper { threads, events, has_wave: false, last_sweep: 0 })
    }

    /// Runs work in the background, and gives the loop its result.
    pub(super) fn spawn(&self, work: impl FnOnce() -> Event + Send + 'static) {
        let events = self.events.clone();
        self.threads.spawn(move || _ = events.send(work()));
    }
}

pub enum Sweep {
    Due(Instant),
    Running(Running),
    /// In the order of the text.
    Done(Vec<Diagnostic>),
}

pub struct Running {
    id: i32,
    started: Instant,
    tasks: VecDeque<Task>,
    total: usize,
    found: Vec<Diagnostic>,
    shows_progress: bool,
}

enum Task {
    /// Positions among the database's entries.
    Chunk(Range<usize>),
    Unit,
}

pub struct Wave {
    uri: Uri,
    sweep: i32,
    /// `None` if it was cancelled, or panicked.
    found: Option<Vec<Diagnostic>>,
}

impl Sweep {
    pub fn due() -> Sweep {
        Sweep::Due(Instant::now() + SETTLING)
    }

    pub fn restart(&mut self, client: &mut Client) {
        if let Sweep::Running(running) = mem::replace(self, Sweep::due()) {
            running.end_progress(client);
        }
    }
}

fn internal_error() -> Diagnostic {
    let message = "internal error: part of the file could not be checked".into();
    Diagnostic { range: Default::default(), severity: Severity::Error, message, related: None }
}

/// From the focus on, and around.
fn tasks(Document { db, focus, .. }: &Document) -> VecDeque<Task> {
    let entries = db.entries();
    let first = entries.partition_point(|entry| entry.outline.range.end() < *focus);
    let mut tasks = VecDeque::new();
    for Range { mut start, end } in [first..entries.len(), 0..first] {
        while start < end {
            let distance =
                |entry: &db::Entry| entry.outline.range.start() - entries[start].outline.range.start();
            let count = entries[start..end].partition_point(|entry| distance(entry) < CHUNK_BYTES.into());
            tasks.push_back(Task::Chunk(start..start + count));
            start += count;
        }
    }
    tasks.push_back(Task::Unit);
    tasks
}

impl Running {
    fn new(document: &Document, id: i32) -> Running {
        let notice = panic::catch_unwind(AssertUnwindSafe(|| ide::target_notice(&document.db)));
        let notice = notice.unwrap_or_else(|_| Some(internal_error()));
        let tasks = if notice.is_some() { VecDeque::new() } else { tasks(document) };
        let (started, total) = (Instant::now(), tasks.len());
        Running { id, started, tasks, total, found: Vec::from_iter(notice), shows_progress: false }
    }

    /// The unit needs every entry, and so has a wave to itself.
    fn next_wave(&mut self, threads: usize) -> Vec<Task> {
        let count = self.tasks.len().saturating_sub(1).clamp(1, threads).min(self.tasks.len());
        let is_sound = self.found.iter().all(|each| each.severity != Severity::Error);
        self.tasks.drain(..count).filter(|task| is_sound || matches!(task, Task::Chunk(_))).collect()
    }

    fn show_progress(&mut self, client: &mut Client) {
        let percentage = Some((100 - 100 * self.tasks.len() / self.total.max(1)) as u32);
        if self.shows_progress {
            self.progress(
                client,
                WorkDoneProgress::Report(WorkDoneProgressReport { percentage, ..Default::default() }),
            );
        } else if self.started.elapsed() > NOTICEABLE && client.can("/window/workDoneProgress") {
            self.shows_progress = true;
            client.ask::<WorkDoneProgressCreate>(WorkDoneProgressCreateParams {
                token: ProgressToken::Number(self.id),
            });
            let begin = WorkDoneProgressBegin { title: "Compiling".into(), percentage, ..Default::default() };
            self.progress(client, WorkDoneProgress::Begin(begin));
        }
    }

    fn end_progress(&self, client: &mut Client) {
        if self.shows_progress {
            self.progress(client, WorkDoneProgress::End(WorkDoneProgressEnd::default()));
        }
    }

    fn progress(&self, client: &mut Client, progress: WorkDoneProgress) {
        let (token, value) = (ProgressToken::Number(self.id), ProgressParamsValue::WorkDone(progress));
        client.notify::<Progress>(ProgressParams { token, value });
    }
}

impl Server {
    pub(super) fn next_settling(&self) -> Option<Instant> {
        let times = self.documents.values().filter_map(|document| match document.sweep {
            Sweep::Due(time) => Some(time),
            _ => None,
        });
        times.min()
    }

    pub(super) fn settle(&mut self) {
        let mut settled = Vec::new();
        for (uri, document) in &mut self.documents {
            if matches!(document.sweep, Sweep::Due(time) if time <= Instant::now()) {
                self.sweeper.last_sweep += 1;
                document.sweep = Sweep::Running(Running::new(document, self.sweeper.last_sweep));
                settled.push(uri.clone());
            }
        }
        settled.iter().for_each(|uri| self.refresh_views(uri));
    }

    /// Frees memory, and starts a wave for the document that settled last.
    pub(super) fn use_idle_time(&mut self) {
        if self.sweeper.has_wave || self.phase != Phase::Serving {
            return;
        }
        self.documents.values_mut().flat_map(Document::databases).for_each(Database::trim);
        let running = self.documents.iter_mut().filter_map(|(uri, document)| match &mut document.sweep {
            Sweep::Running(running) => Some((uri, &document.db, running)),
            _ => None,
        });
        let Some((uri, db, running)) = running.max_by_key(|(.., running)| running.id) else { return };
        let tasks = running.next_wave(self.sweeper.threads.current_num_threads());
        let (uri, snapshot, sweep) = (uri.clone(), db.clone(), running.id);
        self.sweeper.has_wave = true;
        self.sweeper.spawn(move || {
            let found = tasks.into_par_iter().map_with(snapshot, |db, task| match task {
                Task::Chunk(entries) => ide::diagnostics(db, &db.entries()[entries]),
                Task::Unit => ide::unit_diagnostics(db),
            });
            let found = panic::catch_unwind(AssertUnwindSafe(|| found.flatten().collect())).ok();
            Event::Swept(Wave { uri, sweep, found })
        });
    }

    pub(super) fn finish_wave(&mut self, Wave { uri, sweep, found }: Wave) {
        self.sweeper.has_wave = false;
        let Some(document) = self.documents.get_mut(&uri) else { return };
        let Sweep::Running(running) = &mut document.sweep else { return };
        // Whatever cancels a wave also restarts its sweep.
        if running.id != sweep {
            return;
        }
        running.found.extend(found.unwrap_or_else(|| vec![internal_error()]));
        running.found.sort_by_key(|each| each.range.start());
        let is_done = running.tasks.is_empty();
        // A new document shows its first findings early. Later, a partial list would hide the rest for a moment.
        let found =
            (is_done || !document.has_published && !running.found.is_empty()).then(|| running.found.clone());
        if is_done {
            running.end_progress(&mut self.client);
            document.sweep = Sweep::Done(mem::take(&mut running.found));
        } else {
            running.show_progress(&mut self.client);
        }
        if let Some(found) = found.filter(|_| !self.client.pulls_diagnostics()) {
            let (diagnostics, version) =
                (to_proto::diagnostics(&self.settings, &uri, document, &found), Some(document.version));
            self.client.notify::<PublishDiagnostics>(PublishDiagnosticsParams::new(
                uri.clone(),
                diagnostics,
                version,
            ));
            document.has_published = true;
        }
        if is_done {
            self.resume(&uri);
        }
    }
}
