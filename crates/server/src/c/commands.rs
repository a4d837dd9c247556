//! Finds the command that builds a file, in `compile_commands.json`.

use std::cmp::Reverse;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use driver::compile_commands::{self, Entry, NAME};
use driver::response;

use super::includer;
use crate::language::{self, Dialect};

/// Response files can name each other, and come with a folder that may not be trusted.
const MOST_FILES: usize = 500;
const MOST_RESPONSE_BYTES: u64 = 1 << 20;

/// It has no words if no database gives any.
#[derive(Default)]
pub struct Command {
    pub words: Vec<String>,
    /// Absolute, like `file`.
    pub directory: PathBuf,
    /// What it compiles, which may be a neighbour of the file that was asked about.
    pub file: PathBuf,
    /// Whether that file includes the one that was asked about.
    pub is_includer: bool,
    /// Why the database could not be read.
    pub fault: Option<String>,
    /// Each place that was tried, and what was there.
    sought: Vec<(PathBuf, Option<Stamp>)>,
}

type Stamp = (SystemTime, u64);

impl Command {
    /// As clangd does, it takes the first database in a folder above the file, or in that folder's `build`.
    pub fn find(file: Option<&Path>) -> Command {
        let Some(file) = file else { return Command::default() };
        let mut sought = Vec::new();
        for path in
            file.ancestors().skip(1).flat_map(|folder| [folder.join(NAME), folder.join("build").join(NAME)])
        {
            let stamp = stamp(&path);
            sought.push((path.clone(), stamp));
            if stamp.is_some() {
                let command =
                    read(&path, file).map(|command| command.expanded(&mut sought)).unwrap_or_else(|error| {
                        let fault = format!(
                            "resparc uses default flags, as it cannot read `{}`: {error}",
                            path.display()
                        );
                        Command { fault: Some(fault), ..Command::default() }
                    });
                return Command { sought, ..command };
            }
        }
        let neighbours = if language::is_header(file) { includer::neighbours(file) } else { Vec::new() };
        let includer = includer::choose(file, neighbours.iter().map(PathBuf::as_path));
        Command {
            sought,
            is_includer: includer.is_some(),
            file: includer.unwrap_or("".as_ref()).into(),
            ..Command::default()
        }
    }

    /// With the words of its response files. If one cannot be read, the `@` words stay, and are never passed on.
    fn expanded(self, sought: &mut Vec<(PathBuf, Option<Stamp>)>) -> Command {
        let mut read = |path: &Path| {
            let path = self.directory.join(path);
            let stamp = stamp(&path);
            sought.push((path.clone(), stamp));
            let is_fair =
                sought.len() < MOST_FILES && stamp.is_some_and(|(_, bytes)| bytes < MOST_RESPONSE_BYTES);
            if is_fair { fs::read(path) } else { Err(ErrorKind::InvalidInput.into()) }
        };
        let Ok(words) = response::expand(self.words.iter().map(Into::into).collect(), &mut read) else {
            return self;
        };
        Command { words: words.iter().map(|word| word.to_string_lossy().into()).collect(), ..self }
    }

    pub fn is_outdated(&self) -> bool {
        self.sought.iter().any(|(path, seen)| stamp(path) != *seen)
    }
}

/// `None` for a pipe too, which could be read for ever.
fn stamp(path: &Path) -> Option<Stamp> {
    let facts = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some((facts.modified().ok()?, facts.len()))
}

fn read(database: &Path, file: &Path) -> Result<Command> {
    let mut entries = compile_commands::read(database)?;
    // Of equals, the first.
    entries.sort_by_cached_key(|entry| Reverse(likeness(&entry.file, file)));
    let files = entries.iter().map(|entry| entry.file.as_path());
    let includer =
        entries.first().filter(|best| best.file != file).and_then(|_| includer::choose(file, files.clone()));
    let position = includer.and_then(|includer| files.clone().position(|other| other == includer));
    let Some(entry) = entries.into_iter().nth(position.unwrap_or(0)) else { return Ok(Command::default()) };
    let (words, Entry { directory, file, .. }) = (entry.words()?, entry);
    Ok(Command { words, directory, file, is_includer: position.is_some(), ..Command::default() })
}

/// A file with no entry borrows that of its namesake, or else of the nearest file, in its own language if it can.
fn likeness(other: &Path, file: &Path) -> impl Ord + use<> {
    let is_link =
        || fs::canonicalize(other).is_ok_and(|other| fs::canonicalize(file).is_ok_and(|file| file == other));
    let is_same = other == file || other.file_name() == file.file_name() && is_link();
    let shared = other.components().zip(file.components()).take_while(|(one, other)| one == other).count();
    let is_source = Dialect::of(other).is_some();
    (is_same, is_source, other.file_stem() == file.file_stem(), other.extension() == file.extension(), shared)
}
