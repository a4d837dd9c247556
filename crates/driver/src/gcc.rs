//! GCC's command line.
//!
//! One table gives each option a row: its spelling, how it takes a value, which programs get it and what it does to a
//! [`Request`]. As in GCC, the longest spelling that matches wins. `cc` applies whole command lines, the other commands
//! take their `-m` options from it, and the server takes what [`Editor`] allows.

mod effects;
mod request;
mod row;
mod table;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use db::Options;

pub use self::effects::implied_features;
pub use self::request::{Goal, Input, Operand, Request};
pub use self::row::Editor;
use self::row::{Effect, Form, Row};
use self::table::{TABLE, UNKNOWN};

/// An option, and its value if that is an argument of its own.
pub type Words = Vec<OsString>;

pub enum Argument {
    File(PathBuf),
    Flag(Flag),
}

/// An option as it was given, with its row.
#[derive(Clone)]
pub struct Flag {
    row: &'static Row,
    /// The spelling in the row that matched.
    pub name: &'static str,
    /// Whether it lacks `no-`.
    is_on: bool,
    word: OsString,
    /// Where in `word` a joined value starts.
    value_start: usize,
    separate_value: Option<OsString>,
}

pub fn parse(words: impl IntoIterator<Item = OsString>) -> impl Iterator<Item = Argument> {
    let mut words = words.into_iter();
    std::iter::from_fn(move || {
        let word = words.next()?;
        if word == "-" || !word.as_bytes().starts_with(b"-") {
            return Some(Argument::File(word.into()));
        }
        let mut flag = Flag::new(&word);
        if flag.takes_next_word() {
            flag.separate_value = words.next();
        }
        Some(Argument::Flag(flag))
    })
}

/// Of each option with this name.
pub fn values(words: impl IntoIterator<Item = OsString>, name: &str) -> impl Iterator<Item = OsString> {
    parse(words).filter_map(move |argument| match argument {
        Argument::Flag(flag) if flag.name == name => Some(flag.value().into()),
        _ => None,
    })
}

impl Flag {
    /// Looks up one word, without any value that follows it.
    pub fn new(word: &OsStr) -> Flag {
        let flag = |row: &'static Row, name: &'static str, (is_on, value_start): (bool, usize)| Flag {
            row,
            name,
            is_on,
            word: word.into(),
            value_start,
            separate_value: None,
        };
        let spellings = TABLE.iter().flat_map(|row| row.names.split(' ').map(move |name| (row, name)));
        spellings
            .filter_map(|(row, name)| Some(flag(row, name, row.form.read(name, word.as_bytes())?)))
            .filter(|flag| (flag.row.guard)(flag))
            .min_by_key(|flag| Reverse(flag.name.len()))
            .unwrap_or_else(|| flag(&UNKNOWN, "", (true, word.len())))
    }

    /// Takes what follows `-m`, and refuses what does not choose the machine.
    pub fn machine(name: &str) -> Result<Flag, String> {
        let flag = Flag::new(format!("-m{name}").as_ref());
        let chooses_machine = matches!(flag.row.effect, Effect::Machine(_));
        chooses_machine.then_some(flag).ok_or_else(|| match name.split_once('=') {
            Some(("attr" | "triple" | "arch", _)) => {
                format!("only `resparc llc` takes it with one dash; write `--m{name}`")
            }
            _ => format!("resparc does not support the option `-m{name}`"),
        })
    }

    /// Does nothing unless the option chooses the architecture, the processor or its features.
    pub fn choose_machine(&self, options: &mut Options) {
        if let Effect::Machine(choose) = self.row.effect {
            choose(options, self);
        }
    }

    pub fn takes_next_word(&self) -> bool {
        matches!(self.row.form, Form::Separate | Form::JoinedOrSeparate | Form::EqualsOrSeparate)
            && self.word == self.name
    }

    pub fn editor(&self) -> Editor {
        self.row.editor
    }

    /// Whether GCC's driver is given it when asked what `-specs=` does.
    pub fn is_shown_to_gcc(&self) -> bool {
        self.row.is_shown_to_gcc
    }

    /// The first word, with any joined value.
    pub fn text(&self) -> Cow<'_, str> {
        self.word.to_string_lossy()
    }

    /// Joined or separate, and empty if there is none.
    pub fn value(&self) -> &OsStr {
        self.separate_value.as_deref().unwrap_or(OsStr::from_bytes(&self.word.as_bytes()[self.value_start..]))
    }

    pub fn value_text(&self) -> Cow<'_, str> {
        self.value().to_string_lossy()
    }

    /// As it must be given outside the folder that its command runs in.
    pub fn outside(self, directory: &Path) -> Flag {
        let path = directory.join(self.value());
        let is_path = match self.editor() {
            Editor::Folder => true,
            Editor::FolderOrInSysroot => !self.value_text().starts_with('='),
            Editor::Header => path.exists(),
            _ => false,
        };
        if !is_path {
            return self;
        }
        Flag {
            word: self.name.into(),
            value_start: self.name.len(),
            separate_value: Some(path.into()),
            ..self
        }
    }

    pub fn words(&self) -> Words {
        std::iter::once(self.word.clone()).chain(self.separate_value.clone()).collect()
    }

    pub fn is_supported(&self) -> bool {
        (self.row.is_supported)(self)
    }
}

impl Form {
    /// If `word` is the option `name`: whether it lacks `no-`, and where its joined value starts.
    fn read(self, name: &str, word: &[u8]) -> Option<(bool, usize)> {
        let (family, stem) = name.as_bytes().split_at(2);
        let rest = word.strip_prefix(family)?;
        let may_be_negated = matches!(self, Form::Negatable | Form::Feature | Form::Family);
        let negated = rest.strip_prefix(b"no-").filter(|_| may_be_negated);
        let rest = negated.unwrap_or(rest).strip_prefix(stem)?;
        let value = match self {
            _ if rest.is_empty() => rest,
            Form::Exact | Form::Negatable | Form::Separate => return None,
            Form::Feature | Form::EqualsOrSeparate => rest.strip_prefix(b"=")?,
            Form::Joined | Form::JoinedOrSeparate | Form::Family => rest,
        };
        Some((negated.is_none(), word.len() - value.len()))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn the_longest_spelling_wins_and_the_form_finds_the_value() {
        let line = "-undef -u main -Wl,-z -Wall -include-pch p --sysroot=/s -fno-builtin-abs -fvisibility=hidden -fnew a.c";
        let read = parse(line.split(' ').map(OsString::from)).map(|argument| match argument {
            Argument::File(path) => path.display().to_string(),
            Argument::Flag(flag) => format!("{}[{}]", flag.name, flag.value_text()),
        });
        assert_eq!(
            read.collect::<Vec<_>>().join(" "),
            "-undef[] -u[main] -Wl,[-z] -W[all] -include-pch[p] --sysroot[/s] -fbuiltin-[abs] -fvisibility[hidden] [] a.c"
        );
    }

    #[test]
    fn no_row_hides_a_later_one() {
        let mut taken = HashSet::new();
        for row in TABLE {
            for name in row.names.split(' ') {
                // A guard that refuses this value leaves others to the later rows too.
                let flag = Flag { row, name, ..Flag::new(format!("{name}?").as_ref()) };
                let flag = Flag { value_start: name.len(), ..flag };
                assert!(!taken.contains(name), "{name}");
                taken.extend((row.guard)(&flag).then_some(name));
            }
        }
    }
}
