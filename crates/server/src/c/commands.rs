//! Finds the command that builds a file, in `compile_commands.json`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::language::Dialect;
use crate::uri::normal;

const NAME: &str = "compile_commands.json";

/// It has no words if no database gives any.
#[derive(Default)]
pub struct Command {
    pub words: Vec<String>,
    /// Absolute, like `file`.
    pub directory: PathBuf,
    /// What it compiles, which may be a neighbour of the file that was asked about.
    pub file: PathBuf,
    /// Why the database could not be read.
    pub fault: Option<String>,
    /// Each place that was tried, and what was there.
    sought: Vec<(PathBuf, Option<Stamp>)>,
}

type Stamp = (SystemTime, u64);

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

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
                let command = read(&path, file).unwrap_or_else(|error| {
                    let fault = format!(
                        "resparc uses default flags, as it cannot read `{}`: {error}",
                        path.display()
                    );
                    Command { fault: Some(fault), ..Command::default() }
                });
                return Command { sought, ..command };
            }
        }
        Command { sought, ..Command::default() }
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
    let bytes = fs::read(database)?;
    let mut entries: Vec<Entry> =
        serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))?;
    for entry in &mut entries {
        entry.directory = normal(&database.with_file_name("").join(&entry.directory));
        entry.file = normal(&entry.directory.join(&entry.file));
    }
    // Of equals, the first.
    let Some(Entry { directory, file, arguments, command }) =
        entries.into_iter().rev().max_by_key(|entry| likeness(&entry.file, file))
    else {
        return Ok(Command::default());
    };
    let words = arguments.or_else(|| shlex::split(&command?));
    let words = words.with_context(|| format!("the entry for `{}` has no valid command", file.display()))?;
    Ok(Command { words, directory, file, ..Command::default() })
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
