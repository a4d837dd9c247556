//! Waits for files to change.
//!
//! An editor may save by writing a new file and renaming it, so the folders are watched, not the files. An
//! event only ends the wait: what changed is decided by comparing each file's stamp with the one before.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use notify::{ErrorKind, Event, RecommendedWatcher, RecursiveMode, Watcher};

/// Lets a save of several steps, or of several files, finish.
const SETTLING_TIME: Duration = Duration::from_millis(30);

/// Linux follows no more, and links may form a loop.
const MAX_LINKS: usize = 40;

pub struct Watch<'a> {
    inputs: &'a [PathBuf],
    /// As each was before the last build read it.
    stamps: BTreeMap<PathBuf, Option<Stamp>>,
    build_start: SystemTime,
    watcher: RecommendedWatcher,
    wakings: Receiver<()>,
}

#[derive(Clone, PartialEq, Eq)]
enum Stamp {
    File {
        inode: u64,
        length: u64,
        changed: SystemTime,
    },
    /// Its names, and not its time, which a build's own temporary files could move for ever.
    Folder(BTreeSet<OsString>),
}

impl<'a> Watch<'a> {
    /// Comes before the first build.
    pub fn new(inputs: &'a [PathBuf]) -> Result<Watch<'a>> {
        let (sender, wakings) = mpsc::sync_channel(1);
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                _ = sender.try_send(());
            }
        });
        let watcher = watcher.context("cannot watch for changes")?;
        let stamps = inputs.iter().map(|path| (path.clone(), Stamp::of(path))).collect();
        Ok(Watch { inputs, stamps, build_start: SystemTime::now(), watcher, wakings })
    }

    /// Comes after each build. A file that `failed` may only lack a header, so a new file beside it is a change.
    pub fn follow<'b>(
        &mut self,
        dependencies: impl Iterator<Item = &'b Path>,
        failed: impl Iterator<Item = &'b Path>,
    ) {
        let earlier = std::mem::take(&mut self.stamps);
        let folders = failed.filter_map(|path| Some(std::path::absolute(path).ok()?.parent()?.to_owned()));
        let files = self.inputs.iter().cloned().chain(dependencies.map(Path::to_owned));
        for path in files.chain(folders).collect::<BTreeSet<_>>() {
            // A new path may have changed since a tool read it. If so, it gets no stamp, and so differs.
            let is_as_read = || path.metadata().is_ok_and(|file| change_time(&file) < self.build_start);
            let stamp =
                earlier.get(&path).cloned().unwrap_or_else(|| Stamp::of(&path).filter(|_| is_as_read()));
            self.stamps.insert(path, stamp);
        }
    }

    /// Waits until there are some.
    pub fn changes(&mut self) -> Result<BTreeSet<PathBuf>> {
        loop {
            self.watch_folders()?;
            self.build_start = SystemTime::now();
            let mut changed = BTreeSet::new();
            for (path, stamp) in &mut self.stamps {
                let now = Stamp::of(path);
                if *stamp != now {
                    *stamp = now;
                    changed.insert(path.clone());
                }
            }
            if !changed.is_empty() {
                return Ok(changed);
            }
            self.wakings.recv().context("cannot watch for changes")?;
            std::thread::sleep(SETTLING_TIME);
        }
    }

    /// A link changes in its own folder and in its target's. A folder that is gone may come back in its parent.
    fn watch_folders(&mut self) -> Result<()> {
        let paths = self.stamps.keys().filter_map(|path| std::path::absolute(path).ok());
        let target = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
        let places = paths.flat_map(|path| std::iter::successors(Some(path), target).take(MAX_LINKS));
        let folders =
            places.filter_map(|path| path.ancestors().find(|each| each.is_dir())?.canonicalize().ok());
        for folder in folders.collect::<BTreeSet<_>>() {
            match self.watcher.watch(&folder, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, ErrorKind::PathNotFound) => {}
                result => result.with_context(|| format!("cannot watch `{}`", folder.display()))?,
            }
        }
        Ok(())
    }
}

impl Stamp {
    fn of(path: &Path) -> Option<Stamp> {
        let file = path.metadata().ok()?;
        Some(if file.is_dir() {
            Stamp::Folder(path.read_dir().ok()?.flatten().map(|entry| entry.file_name()).collect())
        } else {
            Stamp::File { inode: file.ino(), length: file.len(), changed: change_time(&file) }
        })
    }
}

/// Unlike the time of modification, no program can set it back.
fn change_time(file: &Metadata) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32)
}
