//! Compiles many files at once, and remembers them for the next time.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use db::{Database, Diagnostic, Retention};
use driver::settings::Settings;
use frontend::Session;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use rayon::ThreadPool;

use crate::cache;
use crate::clang::Notes;
use crate::diagnostics::{self, Report};
use crate::source::{Compiled, Source};
use crate::summary::Summary;

/// Shorter work shows no progress, which would only flicker.
const QUIET_TIME: Duration = Duration::from_millis(500);

const TICK: Duration = Duration::from_millis(100);

pub struct Batch<'a> {
    units: Vec<Unit<'a>>,
    shared: Shared<'a>,
}

struct Shared<'a> {
    settings: &'a Settings,
    form: Form,
    retention: Retention,
    /// The functions of all files share these threads. A lone file that is built once takes as many as it is worth.
    pool: Option<ThreadPool>,
}

#[derive(Clone, Copy)]
pub enum Form {
    Assembly,
    Object,
}

struct Unit<'a> {
    path: &'a Path,
    headers: Vec<PathBuf>,
    session: Option<Session>,
    db: Option<Database>,
    /// `None` until the file, as it is now, has compiled.
    product: Option<Product>,
    /// Those that came with the product.
    warnings: Report,
    summary: Summary,
}

pub struct Product {
    pub bytes: Vec<u8>,
    pub is_pic: bool,
    pub triple: String,
}

enum Event<'a> {
    Started(&'a Path),
    Finished { path: &'a Path, messages: Vec<u8> },
}

impl<'a> Batch<'a> {
    pub fn new(
        paths: Vec<&'a PathBuf>,
        settings: &'a Settings,
        form: Form,
        retention: Retention,
    ) -> Result<Self> {
        let shares = paths.len() > 1 || retention == Retention::ForEdits;
        let pool = shares.then(|| db::thread_pool(settings.jobs())).transpose()?;
        let units = paths.into_iter().map(|path| Unit {
            path,
            headers: Vec::new(),
            session: None,
            db: None,
            product: None,
            warnings: Report::default(),
            summary: Summary::default(),
        });
        Ok(Batch { units: units.collect(), shared: Shared { settings, form, retention, pool } })
    }

    /// Gives a product to each file that has none. Faults are reported in the order of the files.
    pub fn compile(&mut self) -> Result<()> {
        let stale = self.units.iter_mut().filter(|unit| unit.product.is_none());
        let mut jobs: Vec<_> = stale.map(|unit| (unit, Ok(()))).collect();
        let (count, shared) = (jobs.len(), &self.shared);
        let queue = &Mutex::new(jobs.iter_mut());
        let (sender, events) = mpsc::channel();
        // These threads only wait, for clang or for the pool, so their number limits the files in memory.
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, count.min(shared.settings.jobs())) {
                scope.spawn(move || {
                    while let Some((unit, result)) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                        let mut notes = Notes::default();
                        _ = sender.send(Event::Started(unit.path));
                        *result = unit.compile(shared, &mut notes);
                        _ = sender.send(Event::Finished { path: unit.path, messages: notes.messages });
                    }
                });
            }
            show_progress(&events, count);
        });
        let results: Vec<_> = jobs.into_iter().map(|(_, result)| result).collect();
        self.units.iter().filter(|unit| unit.product.is_some()).for_each(|unit| unit.warnings.print());
        diagnostics::all(results.into_iter())?;
        Ok(())
    }

    /// In the order of the files.
    pub fn products(&self) -> impl Iterator<Item = (&Path, &Product)> {
        self.units.iter().filter_map(|unit| Some((unit.path, unit.product.as_ref()?)))
    }

    /// The work since the last call.
    pub fn take_summary(&mut self) -> Summary {
        self.units.iter_mut().map(|unit| unit.summary.take()).sum()
    }

    pub fn headers(&self) -> impl Iterator<Item = &Path> {
        self.units.iter().flat_map(|unit| &unit.headers).map(PathBuf::as_path)
    }

    /// The files that failed, and their headers.
    pub fn unfinished(&self) -> impl Iterator<Item = &Path> {
        self.units.iter().filter(|unit| unit.product.is_none()).flat_map(Unit::inputs)
    }

    pub fn invalidate(&mut self, changed: &BTreeSet<PathBuf>) {
        for unit in &mut self.units {
            if unit.inputs().any(|input| changed.contains(input)) {
                unit.product = None;
            }
        }
    }
}

impl Unit<'_> {
    fn compile(&mut self, shared: &Shared, notes: &mut Notes) -> Result<()> {
        let mut session = self.session.take().unwrap_or_else(|| cache::session(shared.retention));
        notes.wants_headers = shared.retention == Retention::ForEdits;
        let source = Source::load_with_notes(self.path, shared.settings, &mut session, notes);
        self.headers = std::mem::take(&mut notes.headers);
        let result = source.and_then(|source| self.compile_source(source, shared));
        cache::settle_session(&mut session);
        self.session = (shared.retention == Retention::ForEdits).then_some(session);
        result
    }

    fn compile_source(&mut self, source: Source, shared: &Shared) -> Result<()> {
        let &Shared { settings, form, retention, ref pool } = shared;
        let product = |db: &mut Database| {
            Ok(Product { is_pic: db.target()?.is_pic(), triple: db.triple(), bytes: form.of(db)? })
        };
        let Compiled { product, summary, warnings } = match pool {
            None => source.compile_quietly(settings, product)?,
            Some(pool) => pool.install(|| {
                let mut db = self.db.take().unwrap_or_else(|| source.database(settings, retention));
                // An edit can change which optimiser the file needs.
                db.set_options(source.options(settings));
                let product = source.compile_in(&mut db, settings, product);
                self.headers.extend(db.included_files());
                self.db = (retention == Retention::ForEdits).then_some(db);
                product
            })?,
        };
        (self.product, self.summary, self.warnings) = (Some(product), summary, warnings);
        Ok(())
    }

    fn inputs(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(self.path).chain(self.headers.iter().map(PathBuf::as_path))
    }
}

impl Form {
    pub fn of(self, db: &mut Database) -> Result<Vec<u8>, Vec<Diagnostic>> {
        match self {
            Form::Assembly => db.assembly().map(String::into_bytes),
            Form::Object => db.object(),
        }
    }
}

/// Until the last file is done. indicatif draws only on a terminal.
fn show_progress(events: &Receiver<Event>, files: usize) {
    let style = ProgressStyle::with_template("{spinner} {pos}/{len} files, {elapsed}: {wide_msg}");
    let bar = ProgressBar::with_draw_target(Some(files as u64), ProgressDrawTarget::hidden())
        .with_style(style.expect("the template is valid"));
    let (mut running, mut is_shown) = (Vec::new(), false);
    loop {
        match events.recv_timeout(TICK) {
            Ok(Event::Started(path)) => running.push(path),
            Ok(Event::Finished { path, messages }) => {
                running.retain(|&other| other != path);
                bar.inc(1);
                if !messages.is_empty() {
                    bar.suspend(|| _ = anstream::stderr().write_all(&messages));
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return bar.finish_and_clear(),
        }
        if !is_shown && bar.elapsed() >= QUIET_TIME {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            is_shown = true;
        }
        let names: Vec<_> = running.iter().map(|path| path.to_string_lossy()).collect();
        bar.set_message(names.join(", "));
        bar.tick();
    }
}
