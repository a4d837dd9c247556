//! Moves debug information to the lines where an edit left its source.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use memchr::memmem::Finder;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Module, Symbol, Text, import, text};

/// Each file that has tokens, by its absolute path.
#[derive(Default)]
pub struct LineMap(pub Vec<(PathBuf, Shifts)>);

/// From each of these old lines on, how far lines have moved. Before the first they have not.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Shifts(pub Vec<(u32, i32)>);

/// Those in a function's own metadata. Most edits move them all alike, which leaves its text as it is.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Lines {
    files: Vec<u32>,
    first: u32,
    last: u32,
    /// What is still to be added to each.
    pub shift: i32,
}

impl Shifts {
    fn at(&self, line: u32) -> i32 {
        self.0[..self.0.partition_point(|&(start, _)| start <= line)].last().map_or(0, |&(_, shift)| shift)
    }

    fn is_even(&self, first: u32, last: u32) -> bool {
        let rank = |line| self.0.partition_point(|&(start, _)| start <= line);
        rank(first) == rank(last)
    }
}

impl LineMap {
    pub fn moves_any(&self) -> bool {
        self.0.iter().any(|(_, shifts)| !shifts.0.is_empty())
    }

    /// Options may have changed the start of the path, so the longest match of its end counts.
    fn find(&self, path: &Path) -> Option<&Shifts> {
        let likeness =
            |other: &Path| path.iter().rev().zip(other.iter().rev()).take_while(|(a, b)| a == b).count();
        let best = self.0.iter().map(|(other, _)| likeness(other)).max().filter(|&best| best > 0)?;
        let mut matches =
            self.0.iter().filter(|(other, _)| likeness(other) == best).map(|(_, shifts)| shifts);
        matches.next().filter(|first| matches.all(|other| other == *first))
    }
}

impl Lines {
    pub fn of(metadata: &str) -> Lines {
        static FILE: LazyLock<Finder> = LazyLock::new(|| Finder::new(" file: !"));
        let bytes = metadata.as_bytes();
        let mut files: Vec<_> =
            FILE.find_iter(bytes).map(|at| text::number(bytes, &mut (at + FILE.needle().len()))).collect();
        files.sort_unstable();
        files.dedup();
        let (first, last) = lines(metadata)
            .fold((u32::MAX, 0), |(first, last), (_, _, line)| (first.min(line), last.max(line)));
        Lines { files, first, last, shift: 0 }
    }
}

impl Module {
    /// `None` if it is not clear which file a line is in.
    pub(super) fn move_lines(&mut self, map: &LineMap) -> Option<()> {
        if !map.moves_any() {
            return Some(());
        }
        let files = self.metadata.nodes.iter().filter(|(_, node)| text::kind(node) == "DIFile");
        let files = files.filter_map(|(&number, file)| {
            let [directory, name] = ["directory", "filename"].map(|name| text::string_field(file, name));
            Some((number, map.find(&Path::new(&directory?).join(name?))?))
        });
        let files: FxHashMap<_, _> = files.collect();
        for node in self.metadata.nodes.values_mut().filter(|node| lines(node).next().is_some()) {
            let (shifts, mut moved) = (files.get(&text::node_field(node, "file")?)?, String::new());
            copy_moved(node, &mut moved, |line| shifts.at(line));
            *node = moved;
        }
        self.symbols.iter_mut().try_for_each(|symbol| symbol.move_lines(&files))
    }
}

impl Symbol {
    fn move_lines(&mut self, files: &FxHashMap<u32, &Shifts>) -> Option<()> {
        let Lines { first, last, shift, .. } = self.lines;
        let (first, last) = (first.wrapping_add_signed(shift), last.wrapping_add_signed(shift));
        let all = self.lines.files.iter().map(|file| files.get(file).copied()).collect::<Option<Vec<_>>>()?;
        match all[..] {
            [] => {}
            [one, ..]
                if all.iter().all(|each| each.is_even(first, last) && each.at(first) == one.at(first)) =>
            {
                self.lines.shift += one.at(first);
            }
            [only] => {
                let (code, mut metadata) = (self.text.code.clone(), String::new());
                copy_moved(&self.text.metadata, &mut metadata, |line| {
                    shift + only.at(line.wrapping_add_signed(shift))
                });
                (self.lines, self.digest) = (Lines::of(&metadata), import::digest(&code, &metadata));
                self.text = Arc::new(Text { code, metadata });
            }
            _ => return None,
        }
        Some(())
    }
}

pub fn copy_moved(metadata: &str, out: &mut String, shift: impl Fn(u32) -> i32) {
    let mut done = 0;
    for (start, end, line) in lines(metadata) {
        out.push_str(&metadata[done..start]);
        text::push_number(out, line.wrapping_add_signed(shift(line)));
        done = end;
    }
    out.push_str(&metadata[done..]);
}

/// The start, end and value of each `line:` and `scopeLine:`. Zero is no line.
fn lines(metadata: &str) -> impl Iterator<Item = (usize, usize, u32)> {
    static FIELD: LazyLock<Finder> = LazyLock::new(|| Finder::new("ine: "));
    let bytes = if metadata.starts_with("!DIFile(") { &[] } else { metadata.as_bytes() };
    FIELD.find_iter(bytes).filter_map(move |at| {
        let start = at + FIELD.needle().len();
        let mut end = start;
        let line = text::number(bytes, &mut end);
        (line != 0 && matches!(bytes[..at], [.., b'(' | b' ', b'l'] | [.., b'e', b'L']))
            .then_some((start, end, line))
    })
}
