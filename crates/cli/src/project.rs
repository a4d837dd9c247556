//! How `show`, `check` and `stack` take `cc`'s options: from their own command line, and from `compile_commands.json`.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use driver::compile_commands::{self, Entry, NAME, named_triple, normal, programs};
use driver::gcc::{self, Argument, Flag, Request};
use driver::language::{Kind, Language};
use driver::level::{LEVELS, Level};
use driver::response;
use driver::settings::{FrontEnd, Settings, is_back_end_warning};

use crate::diagnostics;
use crate::flags::Flags;

pub const HELP: &str = "The options of `resparc cc`, such as -I, -D, -std= and -fwrapv, work too.";

#[derive(Args)]
pub struct ProjectFlags {
    /// Take each file's options from this compile_commands.json, or from the one in this folder
    #[arg(short = 'p', long, value_name = "PATH")]
    compile_commands: Option<PathBuf>,
    /// A word that [`set_aside`] found
    #[arg(long, hide = true)]
    for_cc: Vec<OsString>,
    #[command(flatten)]
    flags: Flags,
}

pub struct Project<'a> {
    given: &'a ProjectFlags,
    entries: Option<Vec<Entry>>,
    /// Whether a file without an entry gets the defaults of `cc`, and not those of `build`.
    pub follows_cc: bool,
}

/// Hides the options that only `cc` has from clap, which cannot read GCC's forms.
pub fn set_aside(words: Vec<OsString>, command: &clap::Command) -> Vec<OsString> {
    let (mut words, mut kept) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        let text = word.to_string_lossy().into_owned();
        let is_named = |option: &&clap::Arg| {
            let longs = option.get_long().into_iter().chain(option.get_all_aliases().unwrap_or_default());
            let short = option.get_short().map(|short| format!("-{short}"));
            longs.map(|long| format!("--{long}")).chain(short).any(|name| name == text)
        };
        let takes_next =
            |option: &clap::Arg| option.get_action().takes_values() && !option.is_require_equals_set();
        match command.get_arguments().find(is_named) {
            _ if text == "--" => kept.extend([word].into_iter().chain(words.by_ref())),
            _ if text == "-O"
                && words.peek().is_none_or(|next| LEVELS.iter().all(|level| next != level.0)) =>
            {
                kept.push(hidden(word))
            }
            Some(option) if text == "-x" => {
                let value = words.next();
                let is_own = value.as_ref().is_none_or(|value| {
                    option.get_possible_values().iter().any(|own| value == own.get_name())
                });
                kept.extend(
                    [word].into_iter().chain(value).map(|word| if is_own { word } else { hidden(word) }),
                );
            }
            Some(option) => {
                kept.extend([word].into_iter().chain(words.by_ref().take(takes_next(option).into())))
            }
            None if is_for_cc(&text) => {
                let values = words.by_ref().take(Flag::new(&word).takes_next_word().into());
                kept.extend([word].into_iter().chain(values).map(hidden));
            }
            None => kept.push(word),
        }
    }
    kept
}

fn hidden(word: OsString) -> OsString {
    ["--for-cc=".into(), word].into_iter().collect()
}

/// Takes a word that is not by itself the name of one of the command's own options.
pub fn is_for_cc(word: &str) -> bool {
    let Some((start, rest)) = word.split_at_checked(2) else { return false };
    match start {
        _ if word.starts_with('@') => true,
        "--" => ["--sysroot", "--std=", "--param"].iter().any(|name| word.starts_with(name)),
        "-O" => LEVELS.iter().all(|level| level.0 != rest),
        "-m" => Flag::machine(rest).is_err(),
        "-W" => !is_back_end_warning(rest),
        "-x" => !matches!(rest, "ir" | "rtl"),
        "-p" => Flag::new(word.as_ref()).is_supported(),
        // These commands write no file, so clap refuses `-o`.
        "-j" | "-h" | "-V" | "-o" => false,
        _ => word.starts_with('-'),
    }
}

impl ProjectFlags {
    pub fn read(&self) -> Result<Project<'_>> {
        let read = |path: &PathBuf| {
            let path = if path.is_dir() { path.join(NAME) } else { path.clone() };
            let entries = compile_commands::read(&std::path::absolute(&path)?);
            entries.with_context(|| format!("cannot read `{}`", path.display()))
        };
        let entries = self.compile_commands.as_ref().map(read).transpose()?;
        Ok(Project { given: self, entries, follows_cc: false })
    }
}

impl Project<'_> {
    /// Those of C and C++, each once.
    pub fn files(&self) -> Vec<PathBuf> {
        let files = self.entries.iter().flatten().map(|entry| &entry.file);
        let sources = files.filter(|file| Language::of(file).is_some_and(|it| it.kind == Kind::Source));
        report::distinct(sources).into_iter().map(|file| relative(file)).collect()
    }

    /// The command line wins over the file's entry.
    pub fn settings(&self, file: &Path) -> Result<Settings> {
        let (mut request, mut is_cxx, mut directory) = (Request::default(), false, None);
        if let Some(entries) = &self.entries {
            let place = |path: &Path| fs::canonicalize(path).ok();
            let (own, absolute) = (place(file), normal(&std::path::absolute(file)?));
            let entry = entries.iter().find(|entry| entry.file == absolute);
            let entry =
                entry.or_else(|| entries.iter().find(|entry| own.is_some() && place(&entry.file) == own));
            let entry = entry.with_context(|| format!("`{}` has no entry in {NAME}", file.display()))?;
            (is_cxx, directory) = (apply_entry(entry, &mut request)?, Some(entry.directory.clone()));
        }
        for flag in flags(self.given.for_cc.clone(), "".as_ref())? {
            request.apply(&flag)?;
        }
        if self.follows_cc || self.entries.is_some() {
            let Settings { level, options, .. } = &mut request.settings;
            level.get_or_insert(Level::O0);
            // The processor implies features.
            options.cpu = self.given.flags.settings().options.cpu.or(options.cpu.take());
        }
        request.complete();
        let options = &mut request.settings.options;
        options.assembly_folders.splice(..usize::from(directory.is_some()), directory);
        // These commands read the code that they make.
        options.leaves_assembly = false;
        let named = request.language.as_deref().filter(|&name| name != "none").map(|name| {
            let language = Language::named(name).filter(|language| language.kind == Kind::Source);
            language.with_context(|| format!("`-x {name}` is not ir, rtl, c or c++"))
        });
        let language = named.transpose()?.or(Language::of(file).filter(|_| is_cxx).map(Language::as_cxx));
        let front_end = FrontEnd { options: request.front_end, sysroot: request.sysroot, language };
        Ok(self.given.flags.over(Settings { front_end, ..request.settings }))
    }
}

/// Tells whether its compiler is one for C++. That compiler is never run, and may take options that `cc` does not.
fn apply_entry(entry: &Entry, request: &mut Request) -> Result<bool> {
    let words = entry.words()?;
    let programs = programs(&words);
    request.settings.options.triple = named_triple(&programs).map(String::from);
    let mut dropped = Vec::new();
    for flag in flags(words.iter().map(OsString::from).collect(), &entry.directory)? {
        let flag = flag.outside(&entry.directory);
        if flag.name.ends_with("-specs") || request.apply(&flag).is_err() {
            dropped.push(format!("`{}`", flag.text()));
        }
    }
    if !dropped.is_empty() {
        let file = relative(&entry.file);
        diagnostics::warning(&format!("`{}` is compiled without {}", file.display(), dropped.join(", ")));
    }
    Ok(programs.iter().any(|name| name.contains("++")))
}

/// Without those that ask for another product than code.
fn flags(words: Vec<OsString>, directory: &Path) -> Result<Vec<Flag>> {
    let words = response::expand(words, &mut |path| fs::read(directory.join(path)))?;
    let is_for_output = |name: &str| {
        name.starts_with("-M")
            || name.starts_with("-Wp,-M")
            || ["-E", "-fsyntax-only", "-fstack-usage"].contains(&name)
    };
    let flags = gcc::parse(words).filter_map(|argument| match argument {
        Argument::Flag(flag) if !is_for_output(flag.name) => Some(flag),
        _ => None,
    });
    Ok(flags.collect())
}

/// From the current folder, if it is in there, so that what is printed is the same in every checkout.
pub fn relative(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let path = normal(&here.join(path));
    path.strip_prefix(here).unwrap_or(&path).into()
}
