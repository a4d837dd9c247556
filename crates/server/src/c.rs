//! An open C or C++ file.
//!
//! Once edits have settled, clang compiles the buffer, and the next edit stops it. Its IR goes to the `back_end`, which
//! finds the hints that are asked for and then the rest. Until then the last analysis stays, moved with the edits.

mod back_end;
mod clang;
mod commands;
mod flags;
mod includer;

use std::mem;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use db::{Database, Stage};
use frontend::Session;
use ide::c::{Analysis, Drift, Shown, Version};
use ide::{Encoding, Lines};
use lsp_types::{TextDocumentContentChangeEvent, TextDocumentItem};
use syntax::{TextRange, TextSize};

pub use self::back_end::Analysed;
use self::back_end::{BackEnd, Step, Task};
use self::clang::{Ir, Job, Run};
pub use self::clang::{Outcome, Runs, Translation};
use self::commands::Command;
use super::buffer::{Buffer, TooLarge};
use super::language::{self, Dialect};
use super::progress::Progress;
use super::recomputed::Work;
use super::settings::{CFiles, Settings};
use super::{from_proto, uri};

/// Long enough to join the edits of one keystroke or command, and those of a key that is held down.
const SETTLING: Duration = Duration::from_millis(40);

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
    /// The requests for hints since the last edit that the latest version has yet to cover.
    wanted: Vec<Wanted>,
    pub saved: Option<Arc<Analysis>>,
    /// Why the latest run gave no analysis.
    pub failure: Option<String>,
    caveats: Vec<String>,
    /// Whether anything but an edit has made it compile since this was last taken.
    pub is_recompiled: bool,
    /// When the latest run started and what clang did in it, until the client has been told.
    started: Option<Instant>,
    front_end: Option<String>,
    /// While it is busy.
    pub progress: Option<Progress>,
}

enum Next {
    Nothing,
    Due(Instant),
    Clang(Run),
    /// It waits for the back end.
    Load(Box<Version>),
}

#[derive(Clone, Copy, PartialEq)]
struct Wanted {
    range: TextRange,
    /// The client can be told to ask again, so the hints of an earlier version will do meanwhile.
    takes_stale: bool,
}

/// What a request needs of a file that is being compiled.
#[derive(Clone, Copy)]
pub enum Need {
    Latest,
    /// Any complete analysis, and the database that goes with it.
    Database,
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
            back_end: BackEnd::default(),
            last: None,
            wanted: Vec::new(),
            saved: None,
            failure: None,
            caveats: Vec::new(),
            is_recompiled: false,
            started: None,
            front_end: None,
            progress: None,
        }
    }

    pub fn change(
        &mut self,
        changes: Vec<TextDocumentContentChangeEvent>,
        version: i32,
    ) -> Result<(), TooLarge> {
        for change in changes {
            let deleted = from_proto::deleted(self, &change)?;
            for drift in self.last.iter_mut().map(|(_, drift)| drift).chain(self.back_end.drift()) {
                drift.edit(&self.text, deleted, &change.text);
            }
            self.text.replace_range(std::ops::Range::<usize>::from(deleted), &change.text);
            self.lines.edit(&self.text, deleted, TextSize::of(&change.text));
        }
        (self.version, self.has_unsaved_edits) = (version, true);
        self.wanted.clear();
        self.compile_at(Instant::now() + SETTLING);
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
        self.is_recompiled = true;
        self.compile_at(Instant::now());
    }

    fn compile_at(&mut self, time: Instant) {
        self.next = Next::Due(time);
        self.back_end.stop_finishing();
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

    /// Whether they can be given. Either way, the latest version will have them first.
    pub fn ask_for_hints(&mut self, range: TextRange, takes_stale: bool) -> bool {
        let is_covered = self.shown().is_some_and(|shown| shown.uncovered(range).is_none());
        if !self.is_busy() || is_covered && self.is_current() {
            return true;
        }
        let wanted = Wanted { range, takes_stale };
        if !self.wanted.contains(&wanted) {
            self.wanted.push(wanted);
        }
        self.back_end.stop_finishing();
        is_covered && takes_stale
    }

    pub fn is_ready(&self, need: Need) -> bool {
        let last_will_do = match need {
            Need::Latest => false,
            Need::Database => self.db().is_some() && self.last.is_some() && !self.is_unfinished(),
        };
        !self.is_busy() || last_will_do
    }

    pub fn diagnostics(&self) -> Vec<ide::Diagnostic> {
        let Some(shown) = self.shown() else { return Vec::new() };
        let caveat = |message: &String| {
            ide::Diagnostic::new(TextRange::default(), ide::Severity::Caveat, message.clone())
        };
        self.caveats.iter().map(caveat).chain(shown.diagnostics()).collect()
    }

    /// Why a file that compiles has no code.
    pub fn lack_of_code(&self) -> String {
        match self.command.as_ref().filter(|command| command.is_includer).and_then(|it| it.file.file_name()) {
            Some(includer) => {
                format!("no code: {} includes this header, and uses no function of it", includer.display())
            }
            None if self.is_header() => {
                "no code: no file that includes this header was found, and by itself it has none".into()
            }
            None => "no code: with these flags the file defines no function that is used or exported".into(),
        }
    }

    /// A rough one, as a step's length is not known beforehand.
    pub fn percentage(&self) -> u32 {
        if !matches!(self.next, Next::Nothing) {
            0
        } else if self.is_current() {
            70
        } else {
            40
        }
    }

    pub fn is_busy(&self) -> bool {
        !matches!(self.next, Next::Nothing) || self.db().is_none() || self.is_unfinished()
    }

    /// Whether no later version than the last analysis's is on its way.
    fn is_current(&self) -> bool {
        matches!(self.next, Next::Nothing) && !self.back_end.is_loading()
    }

    fn is_unfinished(&self) -> bool {
        self.last.as_ref().is_some_and(|(analysis, _)| !analysis.is_complete())
    }

    pub fn shown(&self) -> Option<Shown<'_>> {
        let (analysis, drift) = self.last.as_ref()?;
        Some(Shown { analysis, drift, text: &self.text, lines: &self.lines })
    }

    pub fn db(&self) -> Option<&Database> {
        self.back_end.db()
    }

    /// When its next run may start.
    pub fn due(&self) -> Option<Instant> {
        if let Next::Due(time) = self.next { Some(time) } else { None }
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
        if !self.has_unsaved_edits && self.is_current() && self.failure.is_none() {
            self.saved = self.last.as_ref().map(|(analysis, _)| analysis.clone());
        }
    }

    pub fn start(&mut self, run: Run) {
        (self.next, self.started) = (Next::Clang(run), Some(Instant::now()));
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
        self.back_end = BackEnd::default();
        self.last.take().is_some() | self.failure.take().is_some()
    }

    pub fn take_ir(&mut self, Ir { text, path, source, options, warnings, caveats, work }: Ir) {
        (self.caveats, self.front_end) = (caveats, Some(work));
        self.next = Next::Load(Box::new(Version { ir: text, path, source, options, warnings }));
        self.failure = None;
    }

    /// The back end's next work, if it is idle: a new version, or else the hints that are waited for, or else the rest.
    pub fn next_step(&mut self) -> Option<Step> {
        self.db()?;
        if let Next::Load(_) = self.next
            && let Next::Load(version) = mem::replace(&mut self.next, Next::Nothing)
        {
            let ranges = self.wanted.drain(..).map(|wanted| wanted.range).collect();
            return Some(self.back_end.start(Task::Load(version, ranges), Drift::default()));
        }
        let (shown, is_current) = (self.shown().filter(|_| self.is_unfinished())?, self.is_current());
        let waiting = self.wanted.iter().filter(|wanted| is_current || wanted.takes_stale);
        let ranges: Vec<_> = waiting.filter_map(|wanted| shown.uncovered(wanted.range)).collect();
        let task = if ranges.is_empty() { is_current.then_some(Task::Finish)? } else { Task::Cover(ranges) };
        Some(self.back_end.start(task, shown.drift.clone()))
    }

    /// What the latest version took, once, when it is complete.
    pub fn take_work(&mut self) -> Option<Work> {
        (!self.is_busy() && self.failure.is_none()).then_some(())?;
        let time = self.started.take()?.elapsed();
        Some(Work { account: self.back_end.settle()?, time, front_end: self.front_end.take() })
    }

    /// Whether the step was this file's.
    pub fn end_step(&mut self, analysed: Analysed) -> bool {
        let has_panicked = analysed.has_panicked();
        let Some((analysis, drift)) = self.back_end.end(analysed) else { return false };
        if has_panicked {
            (self.last, self.failure) = (None, Some("internal error".into()));
        } else if let Some(analysis) = analysis {
            self.last = Some((Arc::new(analysis), drift));
            self.keep_as_saved();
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
