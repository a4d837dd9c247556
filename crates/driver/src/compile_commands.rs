//! `compile_commands.json`, which says how each of a project's files is built.

use std::fs;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::language::{Kind, Language};

pub const NAME: &str = "compile_commands.json";

#[derive(Deserialize)]
pub struct Entry {
    pub directory: PathBuf,
    pub file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The entries' paths are absolute if this one is.
pub fn read(database: &Path) -> Result<Vec<Entry>> {
    let bytes = fs::read(database)?;
    let mut entries: Vec<Entry> =
        serde_json::from_str(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'))?;
    for entry in &mut entries {
        entry.directory = normal(&database.with_file_name("").join(&entry.directory));
        entry.file = normal(&entry.directory.join(&entry.file));
    }
    Ok(entries)
}

impl Entry {
    pub fn words(&self) -> Result<Vec<String>> {
        let words = self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?));
        words.with_context(|| format!("the entry for `{}` has no valid command", self.file.display()))
    }
}

/// The compiler's name, after those of any wrappers.
pub fn programs(words: &[String]) -> Vec<&str> {
    let leading = words.iter().take_while(|word| !word.starts_with(['-', '@'])).map(Path::new);
    let is_source =
        |word: &Path| Language::of(word).is_some_and(|it| matches!(it.kind, Kind::Source | Kind::Header));
    leading.filter(|word| !is_source(word)).filter_map(|word| word.file_name()?.to_str()).collect()
}

/// The system that a name such as `sparc-rtems6-gcc` gives.
pub fn named_triple<'a>(programs: &[&'a str]) -> Option<&'a str> {
    programs
        .iter()
        .find_map(|name| Some(name.rsplit_once('-')?.0))
        .filter(|triple| triple.starts_with("sparc"))
}

/// Without `..`.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = normal.pop(),
            _ => normal.push(component),
        }
    }
    normal
}
