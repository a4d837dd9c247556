//! An open C or C++ file.
//!
//! Once edits have settled, clang compiles the buffer, and the next edit stops it. Its IR goes to another thread
//! with the file's database, and comes back as an analysis. Until then the last analysis stays, moved with the edits.

mod clang;
mod commands;
mod flags;

use std::mem;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use db::{Database, Options, Retention, Stage};
use frontend::Session;
use ide::c::{Analysis, Drift, Shown};
use ide::{Encoding, Lines};
use lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem, Uri};
use syntax::{TextRange, TextSize};

use self::clang::{Ir, Job, Run};
pub use self::clang::{Outcome, Runs, Translation};
use self::commands::Command;
use super::buffer::{Buffer, TooLarge};
use super::language::{self, Dialect};
use super::settings::{CFiles, Settings};
use super::{from_proto, uri};

/// Longer than for IR, since clang starts from the beginning each time.
const SETTLING: Duration = Duration::from_millis(300);

pub struct CFile {
    /// `None` for a buffer that has never been a file.
    path: Option<PathBuf>,
    dialect: Dialect,
    text: String,
    lines: Lines,
    pub version: i32,
    has_unsaved_edits: bool,
    /// `None` until a run has looked for it.
    command: Option<Arc<Command>>,
    /// The user opened its view, and so wants it served whatever it is built for.
    is_asked_for: bool,
    /// The function last viewed by name, which is chosen among the instances of a template.
    viewed: String,
    session: Arc<Mutex<Session>>,
    next: Next,
    back_end: BackEnd,
    last: Option<(Arc<Analysis>, Drift)>,
    pub saved: Option<Arc<Analysis>>,
    /// Why the latest run gave no analysis.
    pub failure: Option<String>,
}

enum Next {
    Nothing,
    Due(Instant),
    Clang(Run),
}

enum BackEnd {
    Idle(Database),
    /// The edits are those since the run's text.
    Analysing {
        run: u64,
        drift: Drift,
    },
}

/// What a request needs of a file that is being compiled.
#[derive(Clone, Copy)]
pub enum Need {
    Latest,
    AnyAnalysis,
    /// Any analysis, and the database that goes with it.
    Database,
}

pub struct Analysed {
    pub uri: Uri,
    run: u64,
    /// `None` after a panic.
    result: Option<(Database, Analysis)>,
}

impl Analysed {
    pub fn has_panicked(&self) -> bool {
        self.result.is_none()
    }
}

impl BackEnd {
    fn new() -> BackEnd {
        BackEnd::Idle(Database::new(Options::default(), Retention::ForEdits))
    }
}

impl CFile {
    pub fn new(item: TextDocumentItem, dialect: Dialect, encoding: Encoding) -> CFile {
        CFile {
            path: uri::path(&item.uri),
            dialect,
            lines: Lines::new(&item.text, encoding),
            text: item.text,
            version: item.version,
            has_unsaved_edits: false,
            command: None,
            is_asked_for: false,
            viewed: String::new(),
            session: Arc::new(Mutex::new(Session::new(None))),
            next: Next::Due(Instant::now()),
            back_end: BackEnd::new(),
            last: None,
            saved: None,
            failure: None,
        }
    }

    pub fn change(
        &mut self,
        changes: Vec<TextDocumentContentChangeEvent>,
        version: i32,
    ) -> Result<(), TooLarge> {
        for change in changes {
            let deleted = from_proto::deleted(self, &change)?;
            if let BackEnd::Analysing { drift, .. } = &mut self.back_end {
                drift.edit(&self.text, deleted, &change.text);
            }
            if let Some((_, drift)) = &mut self.last {
                drift.edit(&self.text, deleted, &change.text);
            }
            self.text.replace_range(std::ops::Range::<usize>::from(deleted), &change.text);
            self.lines.edit(&self.text, deleted, TextSize::of(&change.text));
        }
        (self.version, self.has_unsaved_edits) = (version, true);
        self.next = Next::Due(Instant::now() + SETTLING);
        Ok(())
    }

    pub fn mark_saved(&mut self) {
        (self.has_unsaved_edits, self.saved) = (false, None);
        self.keep_as_saved();
    }

    pub fn is_header(&self) -> bool {
        self.path.as_deref().is_some_and(language::is_header)
    }

    pub fn recompile(&mut self) {
        self.next = Next::Due(Instant::now());
    }

    /// For a change of flags, which also makes the saved file's figures meaningless.
    pub fn reconfigure(&mut self) {
        self.saved = None;
        self.recompile();
    }

    pub fn check_command(&mut self) {
        if self.command.take_if(|command| command.is_outdated()).is_some() {
            self.reconfigure();
        }
    }

    pub fn ask_for_view(&mut self, function: Option<&str>) {
        if !mem::replace(&mut self.is_asked_for, true) && self.last.is_none() {
            self.reconfigure();
        }
        if let Some(function) = function {
            self.viewed = function.into();
        }
    }

    pub fn is_ready(&self, need: Need) -> bool {
        let last_will_do = match need {
            Need::Latest => false,
            Need::AnyAnalysis => true,
            Need::Database => self.db().is_some(),
        };
        !self.is_busy() || last_will_do && self.last.is_some()
    }

    pub fn diagnostics(&self) -> Vec<ide::Diagnostic> {
        self.shown().map(|shown| shown.diagnostics()).unwrap_or_default()
    }

    fn is_busy(&self) -> bool {
        !matches!((&self.next, &self.back_end), (Next::Nothing, BackEnd::Idle(..)))
    }

    pub fn shown(&self) -> Option<Shown<'_>> {
        let (analysis, drift) = self.last.as_ref()?;
        Some(Shown { analysis, drift, text: &self.text, lines: &self.lines })
    }

    pub fn db(&self) -> Option<&Database> {
        if let BackEnd::Idle(db) = &self.back_end { Some(db) } else { None }
    }

    /// When its next run may start.
    pub fn due(&self) -> Option<Instant> {
        if let (Next::Due(time), BackEnd::Idle(..)) = (&self.next, &self.back_end) {
            Some(*time)
        } else {
            None
        }
    }

    pub fn job(&self, settings: &Settings) -> Job {
        Job {
            path: self.path.clone(),
            dialect: self.dialect,
            text: self.text.clone(),
            command: self.command.clone(),
            settings: settings.clone(),
            session: self.session.clone(),
            wanted: match settings.c_files {
                CFiles::Sparc if self.is_asked_for => CFiles::All,
                wanted => wanted,
            },
        }
    }

    fn keep_as_saved(&mut self) {
        let is_current = !self.has_unsaved_edits && !self.is_busy() && self.failure.is_none();
        if is_current {
            self.saved = self.last.as_ref().map(|(analysis, _)| analysis.clone());
        }
    }

    pub fn start(&mut self, run: Run) {
        self.next = Next::Clang(run);
    }

    /// Whether it still wants this run's outcome.
    pub fn end_run(&mut self, run: u64, command: Arc<Command>) -> bool {
        let is_current = matches!(&self.next, Next::Clang(current) if current.id == run);
        if is_current {
            (self.next, self.command) = (Next::Nothing, Some(command));
        }
        is_current
    }

    /// Whether there was anything to forget.
    pub fn forget(&mut self) -> bool {
        self.last.take().is_some() | self.failure.take().is_some()
    }

    /// Lends the database to the work that it gives.
    pub fn start_analysis(&mut self, uri: Uri, run: u64, ir: Ir) -> impl FnOnce() -> Analysed + use<> {
        let analysing = BackEnd::Analysing { run, drift: Drift::default() };
        let BackEnd::Idle(mut db) = mem::replace(&mut self.back_end, analysing) else {
            unreachable!("clang starts only while the back end is idle")
        };
        let analyse = move || {
            db.set_options(ir.options);
            let analysis = ide::c::analyse(&mut db, &ir.text, ir.path, ir.source, &ir.warnings);
            (db, analysis)
        };
        move || Analysed { uri, run, result: panic::catch_unwind(AssertUnwindSafe(analyse)).ok() }
    }

    /// Whether it still wanted the analysis.
    pub fn end_analysis(&mut self, Analysed { run, result, .. }: Analysed) -> bool {
        let drift = match &mut self.back_end {
            BackEnd::Analysing { run: current, drift } if *current == run => mem::take(drift),
            _ => return false,
        };
        if let Some((db, analysis)) = result {
            self.back_end = BackEnd::Idle(db);
            (self.last, self.failure) = (Some((Arc::new(analysis), drift)), None);
            self.keep_as_saved();
        } else {
            (self.back_end, self.last, self.failure) = (BackEnd::new(), None, Some("internal error".into()));
        }
        true
    }
}

impl Buffer for CFile {
    fn text(&self) -> &str {
        &self.text
    }

    fn lines(&self) -> &Lines {
        &self.lines
    }

    fn function_named(&self, name: &str) -> Option<(String, TextRange)> {
        self.shown()?.function_named(name).map(|(name, range)| (name.into(), range))
    }

    fn function_at(&self, offset: TextSize) -> Option<(String, TextRange)> {
        self.shown()?.function_at(offset, &self.viewed).map(|(name, range)| (name.into(), range))
    }

    fn view(&self, function: &str, stage: Stage) -> Result<ide::View, String> {
        match (&self.failure, self.shown().zip(self.db())) {
            (None, Some((shown, db))) => shown.view(db, function, stage),
            (failure, _) => Err(failure.clone().unwrap_or("the file is not compiled".into())),
        }
    }
}
