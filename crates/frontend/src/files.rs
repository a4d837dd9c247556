//! The files that a translation read.

use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::Job;
use crate::outline::Outline;

/// When a file last changed, in seconds and nanoseconds. No program can set it back.
pub type Time = (i64, i64);

/// What is remembered of one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Source {
    /// As clang spells it.
    path: OsString,
    pub digest: u128,
    pub outline: Arc<Outline>,
}

/// The main file and then the headers, each once.
pub struct Files {
    pub sources: Vec<Source>,
    pub texts: Vec<Vec<u8>>,
    /// `None` for a buffer.
    stamps: Vec<Option<Stamp>>,
}

#[derive(PartialEq, Eq)]
struct Stamp {
    inode: u64,
    length: u64,
    changed: Time,
}

impl Source {
    pub fn path(&self) -> &Path {
        self.path.as_ref()
    }
}

impl Files {
    /// Outlines those that differ from what is `known`. `None` if one cannot be read.
    pub fn read<'a>(
        job: &'a Job,
        headers: impl Iterator<Item = &'a Path>,
        known: &[Source],
    ) -> Option<Files> {
        let mut files = Files { sources: Vec::new(), texts: Vec::new(), stamps: Vec::new() };
        for (index, path) in distinct(job, headers).enumerate() {
            let (text, stamp) = match job.buffer(path) {
                Some(text) => (text.to_vec(), None),
                None => read(path).map(|(text, stamp)| (text, Some(stamp)))?,
            };
            let digest = xxh3_128(&text);
            let old = known.get(index).filter(|old| old.digest == digest).map(|old| old.outline.clone());
            let outline = old.unwrap_or_else(|| match job.language {
                "c" => Arc::new(Outline::new(&text)),
                _ => Arc::new(Outline::without_bodies(&text)),
            });
            files.sources.push(Source { path: path.into(), digest, outline });
            files.texts.push(text);
            files.stamps.push(stamp);
        }
        Some(files)
    }

    pub fn read_again(job: &Job, known: &[Source]) -> Option<Files> {
        Files::read(job, known.iter().map(Source::path), known)
    }

    pub fn are_those(&self, job: &Job, headers: &[PathBuf]) -> bool {
        distinct(job, headers.iter().map(PathBuf::as_path)).eq(self.sources.iter().map(Source::path))
    }

    /// How many of the files these are, if they are the first.
    pub fn leading(&self, job: &Job, headers: &[PathBuf]) -> Option<usize> {
        let paths: Vec<_> = distinct(job, headers.iter().map(PathBuf::as_path)).collect();
        self.sources
            .iter()
            .map(Source::path)
            .take(paths.len())
            .eq(paths.iter().copied())
            .then_some(paths.len())
    }

    /// Whether a run that started then, and has ended, read these very texts.
    pub fn are_older_than(&self, started: Time) -> bool {
        self.stamps.iter().flatten().all(|stamp| stamp.changed <= started) && self.are_unchanged()
    }

    /// Since they were read.
    pub fn are_unchanged(&self) -> bool {
        let is_unchanged = |(source, stamp): (&Source, &Option<Stamp>)| {
            stamp.is_none() || source.path().metadata().ok().map(|file| Stamp::of(&file)) == *stamp
        };
        self.sources.iter().zip(&self.stamps).all(is_unchanged)
    }
}

impl Stamp {
    fn of(file: &Metadata) -> Stamp {
        Stamp { inode: file.ino(), length: file.len(), changed: (file.ctime(), file.ctime_nsec()) }
    }
}

fn distinct<'a>(job: &'a Job, headers: impl Iterator<Item = &'a Path>) -> impl Iterator<Item = &'a Path> {
    let mut seen = FxHashSet::default();
    std::iter::once(job.path.as_path()).chain(headers).filter(move |&path| seen.insert(path))
}

/// Opening a pipe would wait for ever, and offsets have 32 bits.
fn read(path: &Path) -> Option<(Vec<u8>, Stamp)> {
    let before = path.metadata().ok().filter(|file| file.is_file() && file.len() < 1 << 30)?;
    let mut text = Vec::new();
    File::open(path).ok()?.read_to_end(&mut text).ok()?;
    Some((text, Stamp::of(&before)))
}
