//! Compiles a whole document in the background, for its diagnostics.
//!
//! A sweep goes in waves, one at a time. Between them no snapshot exists, so the loop can free the intermediate
//! results. After a small edit, a sweep only confirms what the database already knows.

use std::collections::VecDeque;
use std::mem;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use db::Database;
use ide::{Diagnostic, Severity};
use lsp_types::Uri;
use rayon::prelude::*;
use syntax::TextSize;

use super::client::Client;
use super::progress::Progress;

/// A burst of typing has the processor to itself.
const SETTLING: Duration = Duration::from_millis(100);

/// A wave gives each thread about this much text. A request for no more than this does not wait for a sweep.
pub const CHUNK_BYTES: u32 = 256 << 10;

pub enum Sweep {
    Due(Instant),
    Running(Running),
    /// In the order of the text.
    Done(Vec<Diagnostic>),
}

pub struct Running {
    pub id: i32,
    tasks: VecDeque<Task>,
    total: usize,
    found: Vec<Diagnostic>,
    pub progress: Progress,
}

enum Task {
    /// Positions among the database's entries.
    Chunk(Range<usize>),
    Unit,
}

pub struct Wave {
    pub uri: Uri,
    pub sweep: i32,
    pub found: Vec<Diagnostic>,
    pub time: Duration,
}

impl Sweep {
    pub fn after_settling() -> Sweep {
        Sweep::Due(Instant::now() + SETTLING)
    }

    pub fn restart(&mut self, client: &mut Client) {
        if let Sweep::Running(running) = mem::replace(self, Sweep::after_settling()) {
            running.progress.end(client);
        }
    }

    pub fn due(&self) -> Option<Instant> {
        if let Sweep::Due(time) = *self { Some(time) } else { None }
    }

    pub fn running(&mut self) -> Option<&mut Running> {
        if let Sweep::Running(running) = self { Some(running) } else { None }
    }

    pub fn is_done(&self) -> bool {
        matches!(self, Sweep::Done(_))
    }

    /// So far.
    pub fn found(&self) -> &[Diagnostic] {
        match self {
            Sweep::Due(_) => &[],
            Sweep::Running(Running { found, .. }) | Sweep::Done(found) => found,
        }
    }

    /// Takes what a wave found. The last one ends the sweep.
    pub fn add(&mut self, found: Vec<Diagnostic>, client: &mut Client) {
        let Some(running) = self.running() else { return };
        running.found.extend(found);
        running.found.sort_by_key(|each| each.range.start());
        if running.tasks.is_empty() {
            running.progress.end(client);
            *self = Sweep::Done(mem::take(&mut running.found));
        } else {
            running.progress.report(client, (100 - 100 * running.tasks.len() / running.total) as u32);
        }
    }
}

impl Running {
    /// It starts at `focus`.
    pub fn new(db: &Database, focus: TextSize, id: i32) -> Running {
        let notice = panic::catch_unwind(AssertUnwindSafe(|| ide::target_notice(db)));
        let notice = notice.unwrap_or_else(|_| Some(internal_error()));
        let tasks = if notice.is_some() { VecDeque::new() } else { tasks(db, focus) };
        Running { id, total: tasks.len(), tasks, found: Vec::from_iter(notice), progress: Progress::new(id) }
    }

    /// Gives the work of the next wave, for so many threads.
    pub fn next_wave(
        &mut self,
        uri: Uri,
        snapshot: Database,
        threads: usize,
    ) -> impl FnOnce() -> Wave + use<> {
        // The unit needs every entry, and so has a wave to itself.
        let count = self.tasks.len().saturating_sub(1).clamp(1, threads).min(self.tasks.len());
        let tasks: Vec<_> = self.tasks.drain(..count).collect();
        let sweep = self.id;
        move || {
            let start = Instant::now();
            let found = tasks.into_par_iter().map_with(snapshot, |db, task| match task {
                Task::Chunk(entries) => ide::diagnostics(db, &db.entries()[entries]),
                Task::Unit => ide::unit_diagnostics(db),
            });
            // A cancelled wave unwinds too, but nobody reads what it found.
            let found = panic::catch_unwind(AssertUnwindSafe(|| found.flatten().collect()));
            Wave {
                uri,
                sweep,
                found: found.unwrap_or_else(|_| vec![internal_error()]),
                time: start.elapsed(),
            }
        }
    }
}

fn internal_error() -> Diagnostic {
    let message = "internal error: part of the file could not be checked".into();
    Diagnostic::new(Default::default(), Severity::Error, message)
}

/// From the focus on, and around.
fn tasks(db: &Database, focus: TextSize) -> VecDeque<Task> {
    let entries = db.entries();
    let first = entries.partition_point(|entry| entry.outline.range.end() < focus);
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
