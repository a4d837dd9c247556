//! Open C and C++ files.
//!
//! Once edits have settled, clang compiles the buffer, and the next edit stops it. Its IR goes to another thread
//! with the file's database, and comes back as an analysis. Until then the last analysis stays, moved with the edits.

mod clang;
mod commands;
mod flags;
pub mod requests;

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use db::{Database, Options, Retention};
use ide::c::{Analysis, Drift, Shown};
use ide::{Encoding, Lines};
use lsp_types::notification::{LogMessage, PublishDiagnostics};
use lsp_types::{
    LogMessageParams, MessageType, PublishDiagnosticsParams, TextDocumentContentChangeEvent,
    TextDocumentItem, Uri,
};
use syntax::TextSize;

use self::clang::{Job, Outcome, Run};
pub use self::clang::{Runs, Translation};
use self::commands::Command;
pub use self::commands::normal;
pub use self::flags::Dialect;
use super::document::Buffer;
use super::settings::{CFiles, Settings};
use super::{Event, Server, from_proto, to_proto};

/// Longer than for IR, since clang starts from the beginning each time.
const SETTLING: Duration = Duration::from_millis(300);

/// How often compilation databases are checked for changes.
const WATCHING: Duration = Duration::from_secs(1);

pub struct CFile {
    /// `None` for a buffer that has never been a file.
    path: Option<PathBuf>,
    dialect: Dialect,
    text: String,
    lines: Lines,
    version: i32,
    has_unsaved_edits: bool,
    /// `None` until a run has looked for it.
    command: Option<Arc<Command>>,
    /// The user opened its view, and so wants it served whatever it is built for.
    is_asked_for: bool,
    /// The function last viewed by name, which is chosen among the instances of a template.
    viewed: String,
    next: Next,
    back_end: BackEnd,
    last: Option<(Arc<Analysis>, Drift)>,
    saved: Option<Arc<Analysis>>,
    /// Why the latest run gave no analysis.
    failure: Option<String>,
}

enum Next {
    Nothing,
    Due(Instant),
    Clang(Run),
}

enum BackEnd {
    Idle(Database, Box<Options>),
    /// The edits are those since the run's text.
    Analysing {
        run: u64,
        drift: Drift,
    },
}

pub struct Analysed {
    uri: Uri,
    run: u64,
    /// `None` after a panic.
    result: Option<(Database, Options, Analysis)>,
}

impl BackEnd {
    fn new() -> BackEnd {
        BackEnd::Idle(Database::new(Options::default(), Retention::ForEdits), Box::default())
    }
}

impl CFile {
    pub fn new(item: TextDocumentItem, dialect: Dialect, encoding: Encoding) -> CFile {
        CFile {
            path: from_proto::path(&item.uri),
            dialect,
            lines: Lines::new(&item.text, encoding),
            text: item.text,
            version: item.version,
            has_unsaved_edits: false,
            command: None,
            is_asked_for: false,
            viewed: String::new(),
            next: Next::Due(Instant::now()),
            back_end: BackEnd::new(),
            last: None,
            saved: None,
            failure: None,
        }
    }

    /// Fails if the text would pass [`db::MAX_FILE_BYTES`].
    pub fn change(&mut self, changes: Vec<TextDocumentContentChangeEvent>, version: i32) -> Result<(), ()> {
        for change in changes {
            let deleted = from_proto::deleted(self, &change).ok_or(())?;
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

    /// For a change of flags, which also makes the saved file's figures meaningless.
    pub fn reconfigure(&mut self) {
        (self.next, self.saved) = (Next::Due(Instant::now()), None);
    }

    fn is_busy(&self) -> bool {
        !matches!((&self.next, &self.back_end), (Next::Nothing, BackEnd::Idle(..)))
    }

    fn shown(&self) -> Option<Shown<'_>> {
        let (analysis, drift) = self.last.as_ref()?;
        Some(Shown { analysis, drift, text: &self.text, lines: &self.lines })
    }

    fn db(&self) -> Option<&Database> {
        if let BackEnd::Idle(db, _) = &self.back_end { Some(db) } else { None }
    }

    /// When its next run may start.
    fn due(&self) -> Option<Instant> {
        if let (Next::Due(time), BackEnd::Idle(..)) = (&self.next, &self.back_end) {
            Some(*time)
        } else {
            None
        }
    }

    fn job(&self, settings: &Settings) -> Job {
        Job {
            path: self.path.clone(),
            dialect: self.dialect,
            text: self.text.clone(),
            command: self.command.clone(),
            options: settings.options(db::Language::Llvm),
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

    fn diagnostics(&self, settings: &Settings, uri: &Uri) -> Vec<lsp_types::Diagnostic> {
        to_proto::diagnostics(
            settings,
            uri,
            self,
            &self.shown().map(|shown| shown.diagnostics()).unwrap_or_default(),
        )
    }
}

impl Buffer for CFile {
    fn text(&self) -> &str {
        &self.text
    }

    fn lines(&self) -> &Lines {
        &self.lines
    }
}

impl Server {
    pub(super) fn save_c(&mut self, uri: &Uri) {
        let Some(file) = self.c_files.get_mut(uri) else { return };
        (file.has_unsaved_edits, file.saved) = (false, None);
        file.keep_as_saved();
        if file.path.as_deref().is_some_and(flags::is_header) {
            let others = self.c_files.iter_mut().filter(|(other, _)| *other != uri);
            others.for_each(|(_, other)| other.next = Next::Due(Instant::now()));
        }
    }

    pub(super) fn next_c_work(&self) -> Option<Instant> {
        let due = self.c_files.values().filter_map(CFile::due).filter(|_| self.runs.has_room());
        due.chain((!self.c_files.is_empty()).then_some(self.last_watch + WATCHING)).min()
    }

    /// Starts the runs that are due, the latest first.
    pub(super) fn settle_c(&mut self) {
        if self.last_watch.elapsed() >= WATCHING {
            self.last_watch = Instant::now();
            for file in self.c_files.values_mut() {
                if file.command.take_if(|command| command.is_outdated()).is_some() {
                    file.reconfigure();
                }
            }
        }
        while self.runs.has_room() {
            let due = self
                .c_files
                .iter_mut()
                .filter(|(_, file)| file.due().is_some_and(|due| due <= Instant::now()));
            let Some((uri, file)) = due.max_by_key(|(_, file)| file.due()) else { break };
            file.next = Next::Clang(self.runs.start(uri.clone(), file.job(&self.settings)));
        }
    }

    pub(super) fn finish_translation(&mut self, Translation { uri, run, command, outcome }: Translation) {
        self.runs.finish(run);
        let Some(file) = self.c_files.get_mut(&uri) else { return };
        if !matches!(&file.next, Next::Clang(current) if current.id == run) {
            return;
        }
        let (fault, had_any) = (command.fault.clone(), file.last.is_some() || file.failure.is_some());
        (file.next, file.command) = (Next::Nothing, Some(command));
        match outcome {
            Outcome::Ir { ir, path, source, options } => {
                let analysing = BackEnd::Analysing { run, drift: Drift::default() };
                let BackEnd::Idle(mut db, before) = std::mem::replace(&mut file.back_end, analysing) else {
                    unreachable!("clang starts only while the back end is idle")
                };
                self.sweeper.spawn(move || {
                    let result = panic::catch_unwind(AssertUnwindSafe(move || {
                        if options != *before {
                            db.set_options(options.clone());
                        }
                        let analysis = ide::c::analyse(&mut db, &ir, path, source);
                        (db, options, analysis)
                    }));
                    Event::Analysed(Box::new(Analysed { uri, run, result: result.ok() }))
                });
            }
            Outcome::Unwanted => {
                (file.last, file.failure) = (None, None);
                return if had_any { self.announce(&uri) } else { self.resume(&uri) };
            }
            Outcome::Rejected(error) => {
                let message = format!("{} does not compile for SPARC: {error}", uri.as_str());
                self.client.notify::<LogMessage>(LogMessageParams { typ: MessageType::INFO, message });
                file.failure = Some(error);
                self.announce(&uri);
            }
            Outcome::Unavailable(error) => {
                self.client.warn_once(format!("resparc cannot show C or C++ files: {error}"));
                file.failure = Some(error);
                self.announce(&uri);
            }
        }
        fault.into_iter().for_each(|fault| self.client.warn_once(fault));
    }

    pub(super) fn finish_analysis(&mut self, Analysed { uri, run, result }: Analysed) {
        let Some(file) = self.c_files.get_mut(&uri) else { return };
        let drift = match &mut file.back_end {
            BackEnd::Analysing { run: current, drift } if *current == run => std::mem::take(drift),
            _ => return,
        };
        if let Some((db, options, analysis)) = result {
            file.back_end = BackEnd::Idle(db, Box::new(options));
            (file.last, file.failure) = (Some((Arc::new(analysis), drift)), None);
            file.keep_as_saved();
        } else {
            (file.back_end, file.last, file.failure) = (BackEnd::new(), None, Some("internal error".into()));
            self.report_panic();
        }
        self.announce(&uri);
    }

    fn announce(&mut self, uri: &Uri) {
        if !self.client.pulls_diagnostics() {
            let file = &self.c_files[uri];
            let diagnostics = file.diagnostics(&self.settings, uri);
            let params = PublishDiagnosticsParams::new(uri.clone(), diagnostics, Some(file.version));
            self.client.notify::<PublishDiagnostics>(params);
        }
        self.resume(uri);
        self.refresh_views(uri);
        self.refresh_all();
    }
}
