//! Lends a C file's analyser to another thread, one step at a time.

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use db::{Account, Database, Interrupt};
use ide::c::{Analyser, Analysis, Drift, Version};
use syntax::TextRange;

/// A step may outlive its file, and find another open in its place.
static LAST_STEP: AtomicU64 = AtomicU64::new(0);

pub enum BackEnd {
    Idle(Box<Analyser>),
    Working(Working),
}

/// Dropping it stops the step.
pub struct Working {
    id: u64,
    is_loading: bool,
    is_finishing: bool,
    interrupt: Interrupt,
    /// The edits since the step's version.
    drift: Drift,
}

/// The ranges are those whose hints are wanted.
pub enum Task {
    Load(Box<Version>, Vec<TextRange>),
    Cover(Vec<TextRange>),
    Finish,
}

pub struct Step {
    id: u64,
    task: Task,
    analyser: Box<Analyser>,
    interrupt: Interrupt,
}

pub struct Analysed {
    id: u64,
    is_of_new_version: bool,
    /// `None` after a panic. A step that was stopped has no analysis.
    result: Option<(Box<Analyser>, Option<Analysis>)>,
}

impl Default for BackEnd {
    fn default() -> BackEnd {
        BackEnd::Idle(Box::default())
    }
}

impl BackEnd {
    /// `None` during a step.
    pub fn db(&self) -> Option<&Database> {
        if let BackEnd::Idle(analyser) = self { Some(analyser.db()) } else { None }
    }

    /// What it has compiled since the last call. `None` during a step.
    pub fn settle(&mut self) -> Option<Account> {
        if let BackEnd::Idle(analyser) = self { Some(analyser.settle()) } else { None }
    }

    pub fn is_loading(&self) -> bool {
        matches!(self, BackEnd::Working(Working { is_loading: true, .. }))
    }

    pub fn drift(&mut self) -> Option<&mut Drift> {
        if let BackEnd::Working(working) = self { Some(&mut working.drift) } else { None }
    }

    /// Other steps run on, since a client is waiting for their hints.
    pub fn stop_finishing(&self) {
        if let BackEnd::Working(Working { is_finishing: true, interrupt, .. }) = self {
            interrupt.raise();
        }
    }

    /// It must be idle.
    pub fn start(&mut self, task: Task, drift: Drift) -> Step {
        let (id, interrupt) = (LAST_STEP.fetch_add(1, Relaxed), Interrupt::default());
        let (is_loading, is_finishing) = (matches!(task, Task::Load(..)), matches!(task, Task::Finish));
        let working = Working { id, is_loading, is_finishing, interrupt: interrupt.clone(), drift };
        let BackEnd::Idle(analyser) = mem::replace(self, BackEnd::Working(working)) else {
            unreachable!("a step starts only while the back end is idle")
        };
        Step { id, task, analyser, interrupt }
    }

    /// Gives the step's analysis and the edits since, unless the step is another's.
    pub fn end(&mut self, Analysed { id, result, .. }: Analysed) -> Option<(Option<Analysis>, Drift)> {
        let drift = match self {
            BackEnd::Working(working) if working.id == id => mem::take(&mut working.drift),
            _ => return None,
        };
        let (analyser, analysis) = result.unwrap_or_default();
        *self = BackEnd::Idle(analyser);
        Some((analysis, drift))
    }
}

impl Drop for Working {
    fn drop(&mut self) {
        self.interrupt.raise();
    }
}

impl Step {
    pub fn run(self) -> Analysed {
        let Step { id, task, mut analyser, interrupt } = self;
        let is_of_new_version = matches!(task, Task::Load(..));
        let work = move || {
            let analysis = match task {
                Task::Load(version, ranges) => {
                    analyser.load(*version);
                    analyser.cover(&ranges, &interrupt)
                }
                Task::Cover(ranges) => analyser.cover(&ranges, &interrupt),
                Task::Finish => analyser.finish(&interrupt),
            };
            (analyser, analysis)
        };
        Analysed { id, is_of_new_version, result: panic::catch_unwind(AssertUnwindSafe(work)).ok() }
    }
}

impl Analysed {
    pub fn has_panicked(&self) -> bool {
        self.result.is_none()
    }

    pub fn is_of_new_version(&self) -> bool {
        self.is_of_new_version
    }
}
